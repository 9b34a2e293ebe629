"""Exact rational numbers, on FLINT."""

from typing import cast

import numpy as np
import sympy
from flint import fmpq, fmpq_mat, nmod_mat
from numpy.typing import NDArray
from sympy.ntheory import factor_

from bvmsym.algebra.fields.field import Entries, Field, OutsideFieldError
from bvmsym.arrays import Mask
from bvmsym.errors import FloatRangeError

# Rows that are independent modulo a prime are independent. The converse is never assumed.
PRIME = 2**61 - 1
SMALL = 400  # entries, up to which plain elimination beats the modular route


def _mend_long_roots() -> None:
    """With FLINT installed, SymPy 1.14 crashes on the root of a square past 1e616, for want of this `int`."""
    original = factor_.iroot

    def whole_root(n: int, order: int) -> tuple[int, bool]:
        root, is_exact = original(n, order)
        return int(root), is_exact

    factor_.iroot = whole_root


_mend_long_roots()


class Rationals(Field):
    zero = fmpq(0)
    one = fmpq(1)

    def element(self, value: object) -> fmpq:
        if isinstance(value, fmpq):
            return value
        if isinstance(value, sympy.Rational):
            return fmpq(value.p, value.q)
        if isinstance(value, sympy.Expr):
            if not value.is_finite and value.is_number:
                raise ZeroDivisionError(value)
            raise OutsideFieldError(value)
        return fmpq(cast(int, value))

    def contains(self, value: sympy.Expr) -> bool:
        return bool(value.is_Rational)

    def to_sympy(self, element: fmpq) -> sympy.Rational:
        return sympy.Rational.from_coprime_ints(int(element.p), int(element.q)) if element else sympy.S.Zero

    def to_floats(self, entries: Entries) -> NDArray[np.float64]:
        floats, filled = np.zeros(entries.shape), entries.astype(bool)
        try:
            floats[filled] = [int(entry.p) / int(entry.q) for entry in entries[filled]]
        except OverflowError:
            raise FloatRangeError from None
        return floats

    def signs(self, entries: Entries) -> NDArray[np.int8]:
        filled = entries.astype(bool)
        signs = filled.astype(np.int8)
        signs[filled] = np.where(entries[filled] > self.zero, 1, -1)
        return signs

    def nonzero(self, entries: Entries) -> Mask:
        return entries.astype(bool)

    def product(self, left: Entries, right: Entries) -> Entries:
        return _entries(_flint(left) * _flint(right))

    def echelon(self, entries: Entries) -> tuple[Entries, list[int]]:
        reduced, rank = _flint(entries).rref()
        rows = _entries(reduced)[:rank]
        return rows, rows.astype(bool).argmax(axis=1).tolist() if rank else []

    def rank(self, entries: Entries) -> int:
        matrix = _flint(entries)
        least = _modular(matrix).rank()
        return least if least == min(entries.shape) else matrix.rref()[1]

    def some_pivots(self, entries: Entries) -> list[int]:
        return super().some_pivots(entries) if entries.size <= SMALL else _pivots(_modular(_flint(entries)))

    def solve(self, left: Entries, right: Entries) -> Entries | None:
        if left.size <= SMALL:
            return super().solve(left, right)
        matrix, target = _flint(left), _flint(right)
        image = _modular(matrix)
        columns = _pivots(image)
        if len(columns) == left.shape[0] == left.shape[1]:
            return _solved(matrix, target)
        rows = _pivots(image.transpose())
        solution = self.zeros(left.shape[1], right.shape[1])
        if columns:
            solution[columns] = _solved(_flint(left[np.ix_(rows, columns)]), _flint(right[rows]))
        if len(rows) == len(left) or matrix * _flint(solution) == target:
            return solution
        return super().solve(left, right)

    def determinant(self, entries: Entries) -> fmpq:
        return _flint(entries).det()

    def __reduce__(self) -> str:
        return "RATIONALS"


def _flint(entries: Entries) -> fmpq_mat:
    height, width = entries.shape
    return fmpq_mat(height, width, entries.ravel().tolist())


def _entries(matrix: fmpq_mat) -> Entries:
    shape = matrix.nrows(), matrix.ncols()
    return np.fromiter(matrix.entries(), object, shape[0] * shape[1]).reshape(shape)


def _solved(matrix: fmpq_mat, target: fmpq_mat) -> Entries:
    """FLINT clears denominators row by row, which would carry a column's long ones into the whole matrix."""
    if target.ncols() > 1:
        return _entries(matrix.solve(target))
    whole, denominator = target.numer_denom()
    return _entries(matrix.solve(fmpq_mat(whole)) / denominator)


def _modular(matrix: fmpq_mat) -> nmod_mat:
    return nmod_mat(matrix.numer_denom()[0], PRIME)


def _pivots(matrix: nmod_mat) -> list[int]:
    reduced, rank = matrix.rref()
    pivots: list[int] = []
    for column in range(matrix.ncols()):
        if len(pivots) < rank and reduced[len(pivots), column]:
            pivots.append(column)
    return pivots


RATIONALS = Rationals()


def simplest(low: fmpq, high: fmpq) -> fmpq:
    """The fraction of least denominator in [low, high], for high ≥ 0, by continued fractions."""
    p, q, last_p, last_q = 1, 0, 0, 1
    while (whole := max(int(low.ceil()), 0)) > high:
        whole -= 1
        p, q, last_p, last_q = whole * p + last_p, whole * q + last_q, p, q
        low, high = 1 / (high - whole), 1 / (low - whole)
    return fmpq(whole * p + last_p, whole * q + last_q)
