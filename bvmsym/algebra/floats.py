"""Floats with a tolerance.

A sum that cancels to within the tolerance of its terms becomes exactly zero, and ranks are taken after rows and
columns are brought to a common size. So signs need no threshold, and a change of units changes no decision.
"""

from collections.abc import Iterable
from typing import Any

import numpy as np
import sympy
from numpy.typing import NDArray

from bvmsym.algebra.field import Entries, Field

TOLERANCE = 1e-9
IN_ORDER_UP_TO = 64  # pivots, up to which they are the first that will do, as in exact work, and not the largest


class Floats(Field):
    dtype = float
    exact = False
    zero = 0.0
    one = 1.0

    def __init__(self, tolerance: float = TOLERANCE) -> None:
        self.tolerance = tolerance
        self.rank_margin = np.inf
        """The least factor by which a pivot has stood clear of the tolerance, above it or below."""

    def afresh(self) -> "Floats":
        return Floats(self.tolerance)

    def negligible(self, values: Entries, sizes: Entries) -> bool:
        return bool(np.abs(values).max(initial=0) <= 100 * self.tolerance * np.abs(sizes).max(initial=0))

    def element(self, value: Any) -> float:
        return float(value)

    def array(self, values: Any) -> Entries:
        return np.asarray(values, dtype=float)

    def contains(self, value: sympy.Expr) -> bool:
        return bool(value.is_number)

    def to_sympy(self, element: float) -> sympy.Expr:
        return sympy.Integer(int(element)) if element in (-1, 0, 1) else sympy.Float(element)

    def to_floats(self, entries: Entries) -> NDArray[np.float64]:
        return entries

    def signs(self, entries: Entries) -> NDArray[np.int8]:
        return np.sign(entries).astype(np.int8)

    def equal(self, first: sympy.Expr, second: sympy.Expr) -> bool:
        return not self.add(self.array([first]), self.array([second]), subtract=True).item()

    def add(self, left: Entries, right: Entries, subtract: bool = False) -> Entries:
        return self._flushed(super().add(left, right, subtract), np.abs(left) + np.abs(right))

    def accumulate(self, shape: tuple[int, ...], parts: Iterable[tuple[Any, Entries]]) -> Entries:
        parts = list(parts)
        sizes = super().accumulate(shape, [(places, np.abs(values)) for places, values in parts])
        return self._flushed(super().accumulate(shape, parts), sizes)

    def product(self, left: Entries, right: Entries) -> Entries:
        return self._flushed(left @ right, np.abs(left) @ np.abs(right))

    def rank(self, entries: Entries) -> int:
        return len(self.some_pivots(entries))

    def some_pivots(self, entries: Entries) -> list[int]:
        return self._pivots(balanced(entries)[0])

    def echelon(self, entries: Entries) -> tuple[Entries, list[int]]:
        scaled, _, columns = balanced(entries)
        pivots = self._pivots(scaled)
        reduced = np.zeros((len(pivots), scaled.shape[1]))
        others = np.setdiff1d(np.arange(scaled.shape[1]), pivots)
        reduced[np.arange(len(pivots)), pivots] = 1
        reduced[:, others] = self._fit(scaled[:, pivots], scaled[:, others])
        return reduced * columns[pivots, None] / columns, pivots

    def solve(self, left: Entries, right: Entries) -> Entries | None:
        scaled, rows, columns = balanced(left)
        pivots, target = self._pivots(scaled), right * rows[:, None]
        solution = np.zeros((left.shape[1], right.shape[1]))
        solution[pivots] = self._fit(scaled[:, pivots], target)
        if len(pivots) < len(left):
            size = np.maximum(np.abs(solution).max(axis=0, initial=0), np.abs(target).max(axis=0, initial=0))
            if (np.abs(scaled @ solution - target) > 10 * self.tolerance * size).any():
                return None
        return solution * columns[:, None]

    def determinant(self, entries: Entries) -> float:
        return float(np.linalg.det(entries))

    def _flushed(self, values: Entries, sizes: Entries) -> Entries:
        values[np.abs(values) <= self.tolerance * sizes] = 0
        return values

    def _fit(self, basis: Entries, target: Entries) -> Entries:
        """The weights of independent columns, by least squares."""
        from scipy import linalg

        if not (basis.size and target.size):
            return np.zeros((basis.shape[1], target.shape[1]))
        projected, R = linalg.qr_multiply(basis, target.T, mode="right")
        weights = linalg.solve_triangular(R, projected.T)
        return self._flushed(weights, np.abs(weights).max(axis=0))

    def _pivots(self, scaled: Entries) -> list[int]:
        from scipy import linalg

        if not scaled.size:
            return []
        R, order = linalg.qr(scaled, mode="r", pivoting=True, check_finite=False)
        sizes = np.abs(R.diagonal())
        rank = int((sizes > self.tolerance).sum())
        with np.errstate(divide="ignore"):
            self.rank_margin = min(self.rank_margin, np.exp(np.abs(np.log(sizes / self.tolerance)).min()))
        if 0 < rank <= IN_ORDER_UP_TO:
            left, pivots = scaled.copy(), []
            for _ in range(rank):
                lengths = np.linalg.norm(left, axis=0)
                pivots.append(int((lengths >= 1e-4 * lengths.max()).argmax()))
                unit = left[:, pivots[-1]] / lengths[pivots[-1]]
                left -= np.outer(unit, unit @ left)
            return sorted(pivots)
        return sorted(order[:rank].tolist())


def balanced(entries: Entries) -> tuple[Entries, Entries, Entries]:
    """The matrix with rows and then columns of unit length, and the factors applied to each.

    The logarithms of its entries are centred first. That step undoes any scaling of rows and columns, so the result
    does not depend on one.
    """
    filled = (entries != 0).astype(float)
    logs = np.log(np.abs(entries), out=np.zeros_like(filled), where=filled > 0)
    by_row, by_column = logs.sum(axis=1), logs.sum(axis=0)
    in_row, in_column = np.maximum(filled.sum(axis=1), 1), np.maximum(filled.sum(axis=0), 1)
    rows, columns = np.zeros(len(by_row)), np.zeros(len(by_column))
    for _ in range(200):
        last, rows = rows, -(by_row + filled @ columns) / in_row
        columns = -(by_column + rows @ filled) / in_column
        if np.abs(rows - last).max(initial=0) < 0.01:
            break
    rows, columns = np.exp(rows), np.exp(columns)
    squares = np.square(entries * rows[:, None] * columns)
    across = np.ones(len(columns))
    for _ in range(8):
        down = 1 / np.where((sums := squares @ across) > 0, sums, 1)
        across = 1 / np.where((sums := down @ squares) > 0, sums, 1)
    rows, columns = rows * np.sqrt(down), columns * np.sqrt(across)
    return entries * rows[:, None] * columns, rows, columns
