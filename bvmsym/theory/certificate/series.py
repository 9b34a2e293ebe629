"""SymPy's series and limits of the raw posterior's terms."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
import sympy

from bvmsym.algebra.field import Mask
from bvmsym.algebra.matrix import Matrix
from bvmsym.model.links import eta
from bvmsym.model.noise import at_mean, y
from bvmsym.model.setting import Setting
from bvmsym.symbols import c, gamma, sigma

Orders = tuple[int, ...]


@lru_cache(maxsize=1024)
def taylor(formula: sympy.Expr, variables: tuple[sympy.Symbol, ...]) -> dict[Orders, sympy.Expr]:
    """The coefficients of formula(v + h) of degree 1 and 2 in h, by the variables whose steps they multiply."""
    size, steps = sympy.Dummy(positive=True), [sympy.Dummy(real=True) for _ in variables]
    moved = formula.xreplace({v: v + size * h for v, h in zip(variables, steps, strict=True)})
    if not moved.is_polynomial(size):
        moved = moved.replace(
            lambda part: part.has(size) and not _is_arithmetic(part), lambda part: _series(part, size)
        )
    coefficients = {}
    for (order, *powers), coefficient in sympy.Poly(moved, size, *steps, domain="EX").terms():
        if order in (1, 2):
            coefficients[tuple(np.repeat(range(len(steps)), powers).tolist())] = coefficient
    return coefficients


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


def expand_prior(setting: Setting, x: Matrix) -> Expansion:
    field = x.field
    parts: dict[int, list[Any]] = {1: [], 2: []}
    for terms in setting.g:
        for orders, coefficient in taylor(terms.formula, terms.variables).items():
            parts[len(orders)].append((tuple(terms.index[:, k] for k in orders), terms.at(coefficient, x)))
    return Expansion(*(x.like(field.accumulate((x.height,) * order, parts[order])) for order in (1, 2)))


@dataclass(frozen=True, eq=False)
class RowExpansion:
    """Each row of f̃_Y(η + h) - f̃_Y(η), with Y = y + σ√var ξ: slope h + half h² + mixed σξh, and a remainder."""

    slope: Matrix
    half: Matrix
    mixed: list[sympy.Expr]
    curved: Mask
    """The rows in which the remainder may be other than zero."""


def expand_likelihood(setting: Setting, predictor: Matrix) -> RowExpansion:
    noise, field, n = setting.noise, predictor.field, predictor.height
    slope, half, mixed, curved = field.zeros(n), field.zeros(n), [sympy.S.Zero] * n, np.zeros(n, dtype=bool)
    means, spread = (setting.per_row(formula, predictor, range(n)) for formula in (noise.mean, noise.variance))
    # A datum with no variance is known, and goes into the formula before it is expanded.
    data = [mean if noise.bounds and field.vanishes(var) else y for mean, var in zip(means, spread, strict=True)]
    for datum in set(data):
        rows = [j for j in range(n) if data[j] == datum]
        loss = noise.loss.xreplace({y: datum})
        coefficients = {key: at_mean(value, noise.mean) for key, value in taylor(loss, (eta, y)).items()}
        for target, key in ((slope, (0,)), (half, (0, 0))):
            target[rows] = setting.in_field(coefficients.get(key, sympy.S.Zero), predictor, rows)
        for j, value in zip(
            rows, setting.per_row(coefficients.get((0, 1), sympy.S.Zero), predictor, rows), strict=True
        ):
            mixed[j] = value * sympy.sqrt(spread[j])
        curved[rows] = not (loss.is_polynomial(eta) and sympy.degree(loss, eta) <= 1)
    return RowExpansion(predictor.like(slope), predictor.like(half), mixed, curved)
