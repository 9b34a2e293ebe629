"""The paper's assumptions (Sections 3.1 and 5.1, and Proposition 1's rank condition), decided for one problem."""

from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Literal

import numpy as np
import sympy

from bvmsym.algebra.cone import Cone
from bvmsym.algebra.matrix import Matrix, stack
from bvmsym.errors import PrecisionError
from bvmsym.model.links import Bound, eta, inside
from bvmsym.model.noise import at_mean, rises_without_bound, y
from bvmsym.model.phrases import direction_of, vector_text
from bvmsym.model.terms import derivative, gradient
from bvmsym.theory.analysis import Analysis
from bvmsym.theory.certificate.closed_forms import ClosedForms

Status = Literal["proved", "fails", "not established"]


@dataclass(frozen=True)
class Finding:
    statement: str
    status: Status
    reason: str
    witness: Any = None


def assumptions(analysis: Analysis) -> dict[str, Finding]:
    noise = analysis.problem.setting.noise
    concentrates: tuple[Status, str] = ("proved", "The variance is σ² times a finite function of the mean.")
    if not noise.is_distribution:
        concentrates = ("not established", "b and c give a likelihood, but no law of the data is known for them.")
    return {
        "1": Finding("The data tend to their mean", *concentrates),
        "2": Finding("Exact data are fitted best by their own mean", *_identifiable(analysis)),
        "P": Finding("The posterior is proper for almost all data", *_proper(analysis)),
        "S": Finding("Third derivatives are bounded near x*", *_smooth(analysis)),
        "C": Finding("The derivatives are continuous in the data", *_continuous(analysis)),
        "L": Finding("The mass far from x* vanishes", *_localised(analysis)),
        "rank": Finding("[B : AᵀA] has rank p", *_rank(analysis)),
    }


def _identifiable(analysis: Analysis) -> tuple[Any, ...]:
    problem = analysis.problem
    noise = problem.setting.noise
    if _falls_to_the_datum(noise.loss, noise.mean, noise.variance, noise.bounds):
        return "proved", "The loss's slope has the sign of the mean less the datum, and the link is strictly monotone."
    descent = Cone(stack(analysis.faces.rows, -problem.grad_f.T))
    if not descent.vanishing[-1]:
        ray = descent.ray(rising=-problem.grad_f.T)
        assert ray is not None
        return "fails", f"With exact data, f falls from x* along {vector_text(direction_of(ray))}.", direction_of(ray)
    return "not established", "The loss is not known to rise steadily as the mean leaves the datum."


@lru_cache(maxsize=256)
def _falls_to_the_datum(loss: sympy.Expr, mean: sympy.Expr, variance: sympy.Expr, bounds: tuple[Bound, ...]) -> bool:
    """Whether the loss's slope in the mean is a positive multiple of mean − y.

    In an exponential family the multiple is 1/variance. That identity is proved around one point, and so holds
    wherever the formulas are analytic.
    """
    ends = [next((bound.level for bound in bounds if bound.side == side), -side * sympy.oo) for side in (1, -1)]
    predictor, gap = inside(sympy.Interval(*ends)), (mean - y) * mean.diff(eta)
    point = dict.fromkeys(sympy.Tuple(loss, variance).free_symbols, sympy.Rational(2, 7))
    field = ClosedForms(point | {eta: predictor.xreplace(dict.fromkeys(predictor.free_symbols, sympy.Rational(3, 7)))})
    with suppress(ZeroDivisionError, PrecisionError):
        if not field.element(loss.diff(eta) * variance - gap) and field.sign(field.element(variance)) > 0:
            return True
    multiple = (loss.diff(eta) / gap).xreplace({y: mean + sympy.Dummy(real=True)})
    return bool(sympy.factor(multiple).subs(eta, predictor).is_positive)


def _continuous(analysis: Analysis) -> tuple[Any, ...]:
    """(24), for the rows whose datum varies. One whose mean is at an end of its range is always that mean."""
    problem = analysis.problem
    setting, noise, rows = problem.setting, problem.setting.noise, np.ones(problem.predictor.height, dtype=bool)
    for bound in (bound for bound in noise.bounds if bound.mean in noise.closed_ends):
        rows &= (problem.predictor - Matrix.of(setting.field, [bound.level])).nonzero_rows()
    formulas = sympy.Tuple(*(derivative(noise.loss, *[eta] * order) for order in range(3)))
    if all(formula.is_polynomial(y) for formula in formulas):
        return "proved", "The loss is a polynomial in the datum, and a datum whose mean is on a bound does not vary."
    jumps = [part.args[0] for part in formulas.atoms(sympy.sign, sympy.Heaviside, sympy.DiracDelta)]
    for inner in (inner for inner in (*_singular_parts(formulas), *jumps) if inner.has(y)):
        values = setting.in_field(at_mean(inner, noise.mean), problem.independent_predictor, np.flatnonzero(rows))
        if not setting.field.nonzero(values).all():
            return "not established", "The loss or a derivative has a kink, a root or a pole at the exact data."
    if any(part.has(y) for part in formulas.atoms(sympy.Piecewise, sympy.floor, sympy.ceiling)):
        return "not established", "The loss is given in pieces, which may not join."
    return "proved", "The loss is analytic in the datum near the exact data."


def _proper(analysis: Analysis) -> tuple[Any, ...]:
    """Data at an end of their range have positive chance, and may leave the likelihood flat along a ray."""
    setting = analysis.problem.setting
    noise, A, C = setting.noise, setting.A, setting.C
    if setting.is_local:
        return "not established", "f or g is not known to be convex."
    flat = [(end, side) for end in noise.closed_ends for side in (-1, 1) if not rises_without_bound(noise, end, side)]
    if not flat:
        return "proved", "f and g are convex, f grows wherever Ax moves, and x* is unique."
    if setting.P is not None:
        level = Cone(stack(C, -gradient(setting.g, A.zeros(A.width)).T), setting.P)
    elif hasattr(setting.prior, "edges"):
        unit, edges = A.identity(A.width), setting.prior.edges(A.width)
        level = Cone(C, unit[edges[:, 0]] - unit[edges[:, 1]])
    else:
        return "not established", "Some data leave f flat along a ray, and g's growth there is not known."
    rows = [A * Matrix.of(A.field, [side]) for _, side in flat] if len(flat) == 1 else []
    ray = Cone(stack(level.rows, *rows), level.cuts).ray()
    if ray is None:
        return "proved", "f and g are convex, and g grows along each ray on which some data leave f flat."
    ends = {side: end for end, side in flat}
    data = [ends.get(int(sign), flat[0][0]) for sign in (A @ ray).signs()[:, 0]]
    along = vector_text(direction_of(ray))
    reason = f"The data {vector_text(data)} have positive chance, and leave the posterior flat along {along}."
    return "fails", reason, (sympy.ImmutableMatrix(data), direction_of(ray))


def _smooth(analysis: Analysis) -> tuple[Any, ...]:
    """A formula is analytic wherever no base of a root or a quotient, and no logarithm's argument, is zero."""
    problem, x = analysis.problem, analysis.solution.x_star
    setting = problem.setting
    for terms in setting.g:
        for inner in _singular_parts(terms.formula):
            if not x.field.nonzero(terms.at(inner, x)).all():
                return "not established", "g holds a root or a logarithm of something that is zero at x*."
    for local, rows in problem.groups:
        for inner in _singular_parts(local.curvature):
            if (
                inner.has(eta)
                and not x.field.nonzero(setting.in_field(inner, problem.independent_predictor, rows)).all()
            ):
                return "not established", "The link holds a root of something that is zero at x*."
    return "proved", "f and g are analytic near x*."


def _singular_parts(formula: sympy.Basic) -> list[sympy.Expr]:
    roots = [power.base for power in formula.atoms(sympy.Pow) if not (power.exp.is_Integer and power.exp > 0)]
    parts = roots + [log.args[0] for log in formula.atoms(sympy.log)]
    return [part for part in parts if not part.is_positive]


def _localised(analysis: Analysis) -> tuple[Any, ...]:
    if analysis.problem.setting.is_local:
        return "not established", "f or g is not known to be convex."
    return "proved", "The exponent is convex with its least value near x*, so the mass beyond falls exponentially."


def _rank(analysis: Analysis) -> tuple[Any, ...]:
    shared = stack(analysis.solution.B, analysis.problem.setting.A).null_space
    if not shared.width:
        return "proved", "No direction is flat for both A and B."
    direction = direction_of(shared[:, :1])
    return "fails", f"Both are flat along {vector_text(direction)}. The domain alone makes x* unique.", direction
