"""f(p + h) - f(p) - ∇f(p)·h for a sum of terms, without the cancellation that ruins it when h is tiny."""

from collections.abc import Iterator
from functools import cached_property, lru_cache
from itertools import product

import numpy as np
import sympy

from bvmsym.arrays import Array, Indices
from bvmsym.formulas.compiled import vectorised
from bvmsym.formulas.special import LogCosh
from bvmsym.formulas.terms import Terms, derivative

# Where the difference is below this share of the numbers subtracted, Taylor's integral form takes over.
CANCELS = 1e-5
NEGLIGIBLE = 1e-11
EPSILON = float(np.finfo(float).eps)
AGREES = 100 * EPSILON / CANCELS
"""That form can miss a sharp bend, so it is taken only where it agrees with the difference up to rounding."""


class Remainder:
    """The remainder of `weight` times the terms, about a point."""

    def __init__(self, terms: Terms, point: Array, weight: float) -> None:
        self.terms, self.weight = terms.stabilised(), weight
        self.point, self.points = point, terms.columns(point)
        self.base = self._at(self.terms.formula, self.points)
        # A formula with a kink has no Taylor series to lean on. All of its change counts as remainder.
        self.is_smooth = not terms.formula.has(sympy.Abs)
        slopes = (derivative(self.terms.formula, v) * int(self.is_smooth) for v in terms.variables)
        self.slopes = [self._at(slope, self.points) for slope in slopes]

    def holding(self, entries: Array) -> "Remainder":
        """The terms that hold any of the marked entries."""
        return Remainder(
            self.terms.some(np.flatnonzero(entries[self.terms.index].any(axis=1))), self.point, self.weight
        )

    @cached_property
    def floor(self) -> Array:
        """For each term, the size below which the plain difference has lost too many digits."""
        parts = sympy.Add.make_args(self.terms.formula)  # a part that a zero datum switches off has no size
        size = sum(np.nan_to_num(self._at(_rounding(part), self.points), nan=0, posinf=0) for part in parts)
        return np.where(self.weight * EPSILON * size > NEGLIGIBLE, CANCELS * size * self.is_smooth, 0.0)

    def value(self, h: Array) -> Array:
        """For steps along the last axis."""
        steps = self.terms.columns(h)
        plain = self._at(self.terms.formula, [p + step for p, step in zip(self.points, steps, strict=True)]) - self.base
        for slope, step in zip(self.slopes, steps, strict=True):
            plain -= slope * step
        if self.floor.any() and (lost := np.abs(plain) < self.floor).any():
            formula, symbols = integral_form(self.terms.formula, self.terms.variables)
            data = tuple(self.terms.constants)
            small = vectorised(formula, self.terms.variables + symbols + data, "numpy", data)
            better = small(*self.points, *steps, *self.terms.constants.values())
            plain = np.where(lost & (np.abs(better - plain) < AGREES * self.floor), better, plain)
        return self.weight * (plain @ np.ones(plain.shape[-1]))

    def gradient(self, h: Array) -> Array:
        total, steps = np.zeros(len(h)), self.terms.columns(h)
        if not h.any():
            return total
        moved = [p + step for p, step in zip(self.points, steps, strict=True)]
        change = [
            self._at(derivative(self.terms.formula, v), moved) - s
            for v, s in zip(self.terms.variables, self.slopes, strict=True)
        ]
        tiny = np.all([np.abs(step) < 1e-7 * np.abs(p) for p, step in zip(self.points, steps, strict=True)], axis=0)
        for k, variable in enumerate(self.terms.variables):
            if tiny.any():
                row = (
                    self._at(derivative(self.terms.formula, variable, other), moved) for other in self.terms.variables
                )
                change[k] = np.where(tiny, sum(a * b for a, b in zip(row, steps, strict=True)), change[k])
            total += np.bincount(self.terms.index[:, k], change[k], len(h))
        return self.weight * total

    def curvatures(self, h: Array) -> Iterator[tuple[tuple[Indices, ...], Array]]:
        """The Hessian's entries, with their places."""
        moved = [p + step for p, step in zip(self.points, self.terms.columns(h), strict=True)]
        for places, formula in self.terms.derivatives(2):
            yield places, self.weight * self._at(formula, moved)

    def _at(self, formula: sympy.Expr, columns: list[Array]) -> Array:
        return self.terms.numeric(formula, columns)


@lru_cache(maxsize=256)
def integral_form(
    formula: sympy.Expr, variables: tuple[sympy.Symbol, ...]
) -> tuple[sympy.Expr, tuple[sympy.Symbol, ...]]:
    """∫(1 - t) hᵀ∇²f(p + th)h dt by Gauss's three-point rule for that weight, and the symbols for h."""
    steps = tuple(sympy.Dummy(real=True) for _ in variables)
    if formula.has(sympy.Abs):
        return sympy.S.Zero, steps
    nodes = np.roots([35, -45, 15, -1])  # the cubic that is orthogonal under the weight 1 - t
    weights = np.linalg.solve(np.vander(nodes, increasing=True).T, [1 / 2, 1 / 6, 1 / 12])
    parts = []
    for node, weight in zip(nodes.tolist(), weights.tolist(), strict=True):
        there = {v: v + node * h for v, h in zip(variables, steps, strict=True)}
        for (a, ha), (b, hb) in product(zip(variables, steps, strict=True), repeat=2):
            parts += [
                sympy.Float(weight, 17) * ha * hb * t.xreplace(there)
                for t in sympy.Add.make_args(derivative(formula, a, b))
            ]
    return sympy.Add(*parts), steps


@lru_cache(maxsize=1024)
def _rounding(formula: sympy.Expr) -> sympy.Expr:
    """A first-order bound on the formula's rounding error, in units of the machine's precision."""
    size = sympy.Abs(formula, evaluate=False)
    if formula.is_number or formula.is_Symbol:
        return size
    if formula.is_Add:
        return sympy.Add(*map(_rounding, formula.args))
    inputs = sympy.symbols(f"i:{len(formula.args)}", cls=sympy.Dummy, real=True)
    varying = {name: part for name, part in zip(inputs, formula.args, strict=True) if not part.is_number}
    outer = formula.func(*(name if name in varying else part for name, part in zip(inputs, formula.args, strict=True)))
    carried = (
        sympy.Abs(outer.diff(name).xreplace(varying), evaluate=False) * _rounding(part)
        for name, part in varying.items()
    )
    return sympy.Add(size, int(isinstance(formula, LogCosh)), *carried)
