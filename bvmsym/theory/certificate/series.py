"""SymPy's series and limits of the raw posterior's terms."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import sympy

from bvmsym.algebra.fields.approximate import Approximate
from bvmsym.algebra.fields.field import Entries, Field
from bvmsym.algebra.matrix import Matrix
from bvmsym.arrays import Indices, Mask
from bvmsym.formulas.terms import evaluate
from bvmsym.model.in_field import ModelInField
from bvmsym.model.noise.links import eta, mu
from bvmsym.model.noise.noise import at_mean, y
from bvmsym.symbols import c, gamma, sigma
from bvmsym.theory.certificate.arithmetic import require
from bvmsym.theory.certificate.closed_forms import ClosedForms

Orders = tuple[int, ...]
LONG = Approximate(15, 400)
"""Digits enough that all which cancellation loses lies below the least float."""


@lru_cache(maxsize=1024)
def taylor(formula: sympy.Expr, variables: tuple[sympy.Symbol, ...]) -> dict[Orders, sympy.Expr]:
    """The coefficients of formula(v + h) of degree 1 and 2 in h, by the variables whose steps they multiply."""
    size, steps = sympy.Dummy(positive=True), [sympy.Dummy(real=True) for _ in variables]
    moved = formula.xreplace({v: v + size * h for v, h in zip(variables, steps, strict=True)})
    points: dict[sympy.Expr, sympy.Expr] = {}

    def shortened(power: sympy.Expr) -> sympy.Expr:  # multiplied out, a high power has thousands of terms
        points[name := sympy.Dummy()] = point = power.base.xreplace({size: 0})
        step = power.base - point
        return sympy.Add(*(sympy.binomial(power.exp, k) * name ** (power.exp - k) * step**k for k in range(3)))

    moved = moved.replace(lambda part: _is_high(part) and part.has(size), shortened)
    if not moved.is_polynomial(size):
        moved = moved.replace(
            lambda part: part.has(size) and not _is_arithmetic(part), lambda part: _series(part, size)
        )
    coefficients = {}
    for (order, *powers), coefficient in sympy.Poly(moved, size, *steps, domain="EX").terms():
        if order in (1, 2):
            coefficients[tuple(np.repeat(range(len(steps)), powers).tolist())] = coefficient
    for name in reversed(points):
        coefficients = {orders: value.xreplace({name: points[name]}) for orders, value in coefficients.items()}
    return coefficients


def _is_high(part: sympy.Expr) -> bool:
    return bool(part.is_Pow and part.exp.is_Integer and part.exp > 4)


def _is_arithmetic(part: sympy.Expr) -> bool:
    return bool(part.is_Atom or part.is_Add or part.is_Mul or (part.is_Pow and part.exp.is_Integer and part.exp > 0))


def _series(part: sympy.Expr, size: sympy.Symbol) -> sympy.Expr:
    """One function's series about a generic point, composed with the polynomials that are its arguments."""
    if part.is_Pow and part.exp.has(size):
        return _series(sympy.exp(part.exp * _series(sympy.log(part.base), size), evaluate=False), size)
    if not part.has(size):
        return part
    inner, *rest = part.args
    point = inner.xreplace({size: 0})
    return _function_series(part.func, tuple(rest)).xreplace({_POINT: point, _STEP: inner - point})


_POINT, _STEP = sympy.Dummy("point", positive=True), sympy.Dummy("step", positive=True)


@lru_cache(maxsize=256)
def _function_series(function: type, rest: tuple[sympy.Expr, ...]) -> sympy.Expr:
    return function(_POINT + _STEP, *rest).nseries(_STEP, n=3).removeO()


@lru_cache(maxsize=256)
def tends_to(ratio: sympy.Expr) -> sympy.Expr | None:
    """The limit of a monomial in σ and γ along every path of (28), in c; None where some path has no finite one."""
    along = ratio.xreplace({sigma: c * gamma**2})
    if not along.is_polynomial(c, gamma):
        return None
    return sympy.limit(along, gamma, 0) if along.has(gamma) else along


@dataclass(frozen=True, eq=False)
class Expansion:
    """A function near a point: slopeᵀh + hᵀ half h + O(|h|³)."""

    slope: Matrix
    half: Matrix


def expand_prior(model: ModelInField, x: Matrix) -> Expansion:
    field = x.field
    parts: dict[int, list[tuple[tuple[Indices, ...], Entries]]] = {1: [], 2: []}
    for terms in model.g:
        values = {**terms.constants, **dict(zip(terms.variables, terms.columns(x.entries[:, 0]), strict=True))}
        for orders, coefficient in taylor(terms.formula, terms.variables).items():
            places = tuple(terms.index[:, k] for k in orders)
            parts[len(orders)].append((places, _values(coefficient, values, field, len(terms.index))))
    return Expansion(*(x.like(field.accumulate((x.height,) * order, parts[order])) for order in (1, 2)))


@dataclass(frozen=True, eq=False)
class RowExpansion:
    """Each row of f̃_Y(η + h) - f̃_Y(η), with Y = y + σ√var ξ: slope h + half h² + mixed σξh, and a remainder."""

    slope: Matrix
    half: Matrix
    mixed: list[sympy.Expr]
    curved: Mask
    """The rows in which the remainder may be other than zero."""
    slope_size: Matrix | None = None
    """For misfit data in an inexact field, how large the terms are that cancel in each slope."""


def expand_likelihood(model: ModelInField, predictor: Matrix) -> RowExpansion:
    noise, field, n = model.noise, predictor.field, predictor.height
    slope, half, mixed, curved = field.zeros(n), field.zeros(n), [sympy.S.Zero] * n, np.zeros(n, dtype=bool)
    # A datum whose mean is at an end of its range is known, and goes into the formula before it is expanded.
    data = np.full(n, y, dtype=object)
    for bound in (bound for bound in noise.bounds if bound.mean is None or bound.mean in noise.closed_ends):
        data[~(predictor - Matrix.of(field, [bound.level])).nonzero_rows()] = bound.mean
    for datum in set(data):
        require(datum is not None, "KKT", "x_true gives a mean that the family does not have.")
        rows = [j for j in range(n) if data[j] == datum]
        values = {key: column[rows] for key, column in {eta: predictor.entries[:, 0], **model.row_constants}.items()}
        loss = noise.loss.xreplace({y: datum})
        coefficients = defaultdict(lambda: sympy.S.Zero, taylor(loss, (eta, y)))
        first, second, response = (at_mean(coefficients[key], noise.mean) for key in ((0,), (0, 0), (0, 1)))
        if field.exact or not _is_zero_near(first, model, predictor, rows[0]):
            slope[rows] = _values(first, values, field, len(rows))
        half[rows] = _values(second, values, field, len(rows))
        weight = response * sympy.sqrt(noise.variance)
        if field.rounds:
            weights = [field.to_sympy(value) for value in _values(weight, values, field, len(rows))]
        else:
            weights = model.per_row(weight, predictor, rows)
        for j, value in zip(rows, weights, strict=True):
            mixed[j] = value
        curved[rows] = not (loss.is_polynomial(eta) and sympy.degree(loss, eta) <= 1)
    return RowExpansion(predictor.like(slope), predictor.like(half), mixed, curved)


def expand_misfit(model: ModelInField, predictor: Matrix, observed: Matrix) -> RowExpansion:
    """For exact data that need not be the mean."""
    noise, field, n = model.noise, predictor.field, predictor.height
    slope, half, mixed, curved = field.zeros(n), field.zeros(n), [sympy.S.Zero] * n, np.zeros(n, dtype=bool)
    data = np.full(n, y, dtype=object)
    for end in noise.closed_ends:
        data[~(observed - Matrix.of(field, [end] * n)).nonzero_rows()] = end
    columns = {eta: predictor.entries[:, 0], y: observed.entries[:, 0], **model.row_constants}
    for datum in set(data):
        rows, loss = [j for j in range(n) if data[j] == datum], noise.loss.xreplace({y: datum})
        values = {key: column[rows] for key, column in columns.items()}
        coefficients = defaultdict(lambda: sympy.S.Zero, taylor(loss, (eta, y)))
        formulas = *(coefficients[key] for key in ((0,), (0, 0), (0, 1))), noise.variance_in_mean.xreplace({mu: y})
        slope[rows], half[rows], response, variance = (_values(f, values, field, len(rows)) for f in formulas)
        for j, rate, square in zip(rows, response, variance, strict=True):
            mixed[j] = field.to_sympy(rate) * field.root(field.to_sympy(square))
        curved[rows] = not (loss.is_polynomial(eta) and sympy.degree(loss, eta) <= 1)
    size = None if field.exact else predictor.like(np.abs(slope) + np.abs(2 * half * predictor.entries[:, 0]))
    return RowExpansion(predictor.like(slope), predictor.like(half), mixed, curved, size)


def _values(formula: sympy.Expr, values: Mapping[sympy.Symbol, Entries], field: Field, count: int) -> Entries:
    """A series' coefficient. As SymPy writes it, it may overflow or cancel in floats, as 1 − sinh²/cosh² does."""
    if not field.rounds or formula.is_polynomial():
        return evaluate(formula, values, field, count)
    long = {symbol: field.to_rationals(column) for symbol, column in values.items()}
    return LONG.to_floats(evaluate(formula, long, LONG, count))


def _is_zero_near(formula: sympy.Expr, model: ModelInField, predictor: Matrix, row: int) -> bool:
    """Rounding would leave a trace of a formula that is identically zero, and a slope decides a scale."""
    point = {symbol: sympy.Rational(model.per_row(symbol, predictor, [row])[0]) for symbol in formula.free_symbols}
    return not ClosedForms(point).element(formula)
