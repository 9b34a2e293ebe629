"""Taylor's series of the likelihood and of the prior in a law's coordinates, and what survives of them."""

import math
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import sympy
from numpy.polynomial import Polynomial

from bvmsym.algebra.fields.field import Field
from bvmsym.algebra.matrix import Matrix, affine
from bvmsym.formulas.terms import gradient
from bvmsym.model.in_field import absolute
from bvmsym.model.noise.links import eta
from bvmsym.model.truth import Truth
from bvmsym.symbols import c, gamma, numbered, sigma
from bvmsym.teaching.steps.checks import CLOSE, number, require, require_equal
from bvmsym.teaching.steps.substitution import Series, Substituted, substituted
from bvmsym.theory.blocks import PRIOR_SLOPE
from bvmsym.theory.expansion.exponent import Exponent
from bvmsym.theory.expansion.monomials import Monomial
from bvmsym.theory.expansion.terms import Term, grouped
from bvmsym.theory.limit import ConeLaw

ORDER = 2  # up to which terms are written, where γ counts once and σ twice
RATIO = sigma / gamma**2


@dataclass(frozen=True)
class Row:
    """One row of the data. Each series holds a constant and a multiple of σ."""

    datum: Series
    derivatives: list[Series]
    """Of its loss at that datum, from the first."""


@dataclass(frozen=True)
class Kink:
    form: sympy.Expr
    value: Substituted
    side: int
    """The one sign that it has in the limit, or 0."""
    is_met: bool


@dataclass(frozen=True)
class Expansion:
    rows: list[Row]
    predictors: list[Substituted]
    likelihood: Series
    slope: sympy.Expr
    """∇g·z, with the kinks that keep one sign."""
    curvature: sympy.Expr
    """½zᵀ∇²g z."""
    rise: Series
    """∇g·z again, in the coordinates."""
    prior: Series
    is_whole: tuple[bool, bool]
    """Whether each of the two series has no further term."""
    kinks: list[Kink]
    exponent: sympy.Expr


@lru_cache(maxsize=4)  # the likelihood and the prior are separate steps
def expansion(law: ConeLaw) -> Expansion:
    truth, model, exponent = law.truth, law.truth.model, Exponent(law)
    field, is_fixed = model.field, model.prior_is_fixed
    rows = _rows(truth, law.xi)
    degree = len(rows[0].derivatives)
    terms = [term for k in range(1, degree + 1) for term in exponent.likelihood(k)]
    terms += exponent.noise(degree) if degree < 3 else ()
    likelihood, is_whole = _written(terms, law)
    predictors = substituted(law, model.design, model.design_offset)
    _check_likelihood(rows, predictors, likelihood, field)
    loss = model.noise.loss
    is_quadratic_loss = loss.is_polynomial(eta) and sympy.degree(loss, eta) <= degree
    is_whole &= bool(is_quadratic_loss or not (truth.curved.any() or truth.derivatives(2)))

    z, slope = numbered("z", law.origin.height), law.solution.grad_g
    prior, is_quadratic = ({}, True) if is_fixed else _written((t for k in (1, 2) for t in exponent.prior(k)), law)
    linear = slope.T.times(z)[0]
    square = sympy.expand(sympy.Add(*(a * b for a, b in zip(z, law.solution.B.times(z), strict=True))) / 2)
    kinks = [] if is_fixed else _kinks(law)
    if not is_fixed:
        _check_prior(law, prior)
    parts = [likelihood.get(sympy.S.One, 0), prior.get(sympy.S.One, 0), sympy.expand(c * prior.get(RATIO, 0))]
    parts += [absolute(kink.value.limit(PRIOR_SLOPE)) for kink in kinks if not kink.side]
    phi = law.exponent.xreplace({c: 0} if is_fixed else {})
    along = law.restricted.whole.exponent if law.restricted else 0
    require_equal(sympy.Add(*parts, along), phi, field, "the limit's exponent")
    rise = {} if is_fixed else substituted(law, slope.T)[0].steps
    whole = is_whole, is_quadratic and model.P is not None
    return Expansion(rows, predictors, likelihood, linear, square, rise, prior, whole, kinks, phi)


def _rows(truth: Truth, xi: tuple[sympy.Symbol, ...]) -> list[Row]:
    """With the third derivative too, where that is rational and finite."""
    n, field = truth.design.height, truth.model.field
    found = [(truth.slope, truth.derivatives(1, True)), (truth.H, truth.derivatives(2, True))]
    if not field.holds_irrationals or field.has_parameters:
        with suppress(ZeroDivisionError):
            found += [(third, None)] if isinstance(third := truth.derivatives(3), Matrix) else []
    errors = [value * sympy.sqrt(variance) for value, variance in zip(xi, truth.variance, strict=True)]

    def listed(values: Matrix | list[sympy.Expr] | None) -> list[sympy.Expr]:
        return list(values.to_sympy()) if isinstance(values, Matrix) else values or [sympy.S.Zero] * n

    columns = [(truth.independent_mean, [1] * n), *(tuple(map(listed, pair)) for pair in found)]
    series = [[{sympy.S.One: a[j], sigma: b[j] * errors[j]} for a, b in columns] for j in range(n)]
    return [Row(own[0], own[1:]) for own in series]


def _written(terms: Iterable[Term], law: ConeLaw) -> tuple[Series, bool]:
    """Up to `ORDER`, and whether that is all."""
    groups = grouped(term for term in terms if term.length)
    sums = {
        size.written: sympy.Add(*(term.written(law, c, law.xi) for term in own))
        for size, own in groups.items()
        if size.order <= ORDER
    }
    return {size: value for size, value in sums.items() if value != 0}, all(size.order <= ORDER for size in groups)


def _kinks(law: ConeLaw) -> list[Kink]:
    model, solution = law.truth.model, law.solution
    own = zip(model.written_kinks(), substituted(law, model.K, -model.k), solution.sides, solution.met, strict=True)
    return [Kink(form, value, int(side), bool(is_met)) for form, value, side, is_met in own]


def _in_gamma(series: Series, field: Field, shift: int = 0) -> Polynomial:
    """At one point u, along σ = γ²/2, and times a power of γ."""
    total = Polynomial([0.0])
    for size, value in series.items():
        own = Monomial(*(int(size.as_coeff_exponent(s)[1]) for s in (sigma, gamma)))
        total += Polynomial.basis(own.order + shift) * float(number(sympy.S(value), field)) / 2**own.sigma
    return total


def _require_same_start(terms: list[Polynomial], shift: int, field: Field, what: str) -> None:
    """That they sum to zero, up to `ORDER`."""
    values = np.array([np.resize(np.append(term.coef, np.zeros(20)), shift + ORDER + 1) for term in terms])
    require((np.abs(values.sum(axis=0)) <= CLOSE * np.abs(values).sum(axis=0).max()).all(), field, what)


def _check_likelihood(rows: list[Row], predictors: list[Substituted], series: Series, field: Field) -> None:
    terms = [
        4 * _in_gamma(derivative, field) * _in_gamma(predictor.steps, field) ** k / math.factorial(k)
        for row, predictor in zip(rows, predictors, strict=True)
        for k, derivative in enumerate(row.derivatives, 1)
    ]
    _require_same_start([*terms, -_in_gamma(series, field, 4)], 4, field, "the likelihood's series")


def _check_prior(law: ConeLaw, series: Series) -> None:
    model, solution = law.truth.model, law.solution
    field, p = model.field, law.origin.height
    slope = affine(model.K.T, Matrix.of(field, solution.sides.tolist()), gradient(model.g, law.origin)).floats[:, 0]
    z = [_in_gamma(own.steps, field) for own in substituted(law, law.origin.identity(p))]
    terms = [z[i] * slope[i] for i in range(p)]
    terms += [z[i] * z[j] * solution.B.floats[i, j] / 2 for i, j in np.argwhere(solution.B.pattern)]
    _require_same_start([*terms, -_in_gamma(series, field, 2)], 2, field, "the prior's series")
