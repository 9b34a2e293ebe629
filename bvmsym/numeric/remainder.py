"""f(p + h) - f(p) - ∇f(p)·h for a sum of terms, without the cancellation that ruins it when h is tiny."""

from collections.abc import Iterator
from functools import cached_property, lru_cache
from itertools import product
from typing import Any

import numpy as np
import sympy

from bvmsym.model.compiled import vectorised
from bvmsym.model.terms import Terms, derivative
from bvmsym.numeric.estimate import Array

# Where the difference is below this share of the numbers subtracted, Taylor's integral form takes over.
CANCELS = 1e-5
NEGLIGIBLE = 1e-11
EPSILON = float(np.finfo(float).eps)


class Remainder:
    """The remainder of `weight` times the terms, about a point."""

    def __init__(self, terms: Terms, point: Array, weight: float) -> None:
        self.terms, self.weight = terms.stabilised(), weight
        self.points = terms.columns(point)
        self.base = self._at(self.terms.formula, self.points)
        self.slopes = [self._at(derivative(self.terms.formula, v), self.points) for v in terms.variables]

    @cached_property
    def floor(self) -> Array:
        """For each term, the size below which the plain difference has lost too many digits."""
        size: Any = sum(np.abs(self._at(part, self.points)) for part in sympy.Add.make_args(self.terms.formula))
        size = size + sum(np.abs(slope * point) for slope, point in zip(self.slopes, self.points, strict=True))
        return np.where(self.weight * EPSILON * size > NEGLIGIBLE, CANCELS * size, 0.0)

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
            plain = np.where(lost, small(*self.points, *steps, *self.terms.constants.values()), plain)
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

    def curvatures(self, h: Array) -> Iterator[tuple[tuple[Any, ...], Array]]:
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
