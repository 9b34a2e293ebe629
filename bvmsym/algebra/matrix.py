"""Matrices over any field. A vector is a matrix of one column."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
import sympy
from flint import fmpq
from numpy.typing import NDArray

from bvmsym.algebra.fields.field import Entries, Field
from bvmsym.algebra.fields.rationals import RATIONALS
from bvmsym.arrays import Indices, Mask
from bvmsym.frozen import work_out

PEEL_FROM = 150  # entries, below which a search for one-entry rows costs more than it saves
TALL_FROM = 12  # rows
SOLVE_FROM = 5000  # entries


class Matrix:
    """An immutable matrix. `M[rows]` and `M[rows, columns]` take masks, lists or slices, and keep both axes."""

    def __init__(self, field: Field, entries: Entries) -> None:
        self.field = field
        self.entries = entries if entries.ndim == 2 else entries.reshape(-1, 1)
        self.height, self.width = self.entries.shape

    @classmethod
    def of(cls, field: Field, values: object) -> Matrix:
        return cls(field, field.array(values))

    def like(self, entries: Entries) -> Matrix:
        return Matrix(self.field, entries)

    def zeros(self, height: int, width: int = 1) -> Matrix:
        return self.like(self.field.zeros(height, width))

    def ones(self, height: int) -> Matrix:
        return self.like(self.field.zeros(height, 1) + self.field.one)

    def identity(self, size: int) -> Matrix:
        entries = self.field.zeros(size, size)
        np.fill_diagonal(entries, self.field.one)
        return self.like(entries)

    def from_floats(self, floats: NDArray[np.float64]) -> Matrix:
        """The floats' exact values."""
        exact = [self.field.element(fmpq(*value.as_integer_ratio())) for value in floats.ravel().tolist()]
        return self.like(np.fromiter(exact, self.field.dtype, floats.size).reshape(floats.shape))

    def __getitem__(self, key: Any) -> Matrix:
        rows, columns = key if isinstance(key, tuple) else (key, slice(None))
        part = self.like(self.entries[rows][:, columns])
        if "pattern" in self.__dict__:
            part.__dict__["pattern"] = self.pattern[rows][:, columns]
        return part

    def scattered(self, rows: Any, height: int) -> Matrix:
        """A taller matrix that holds these rows at the given places, and zeros elsewhere."""
        entries = self.field.zeros(height, self.width)
        entries[rows] = self.entries
        return self.like(entries)

    @property
    def T(self) -> Matrix:
        return self.like(self.entries.T)

    def __neg__(self) -> Matrix:
        return self._where_filled(np.negative)

    def __add__(self, other: Matrix) -> Matrix:
        return self.like(self.field.add(self.entries, other.entries))

    def __sub__(self, other: Matrix) -> Matrix:
        return self.like(self.field.add(self.entries, other.entries, subtract=True))

    def __mul__(self, other: Matrix) -> Matrix:
        """The product entry by entry, broadcasting a row or a column."""
        return self._where_filled(np.multiply, other.entries)

    def __truediv__(self, other: Matrix) -> Matrix:
        return self._where_filled(np.divide, other.entries)

    def __matmul__(self, other: Matrix) -> Matrix:
        if not (self.entries.size and other.entries.size):
            return self.zeros(self.height, other.width)
        if self.entries.size >= PEEL_FROM and self.pattern.sum(axis=1).max() <= 1:
            picked = self.pattern.argmax(axis=1)
            return other[picked] * self.like(self.entries[np.arange(self.height), picked])
        return self.like(self.field.product(self.entries, other.entries))

    @cached_property
    def pattern(self) -> Mask:
        """The entries that are not identically zero. This saves work, and decides nothing."""
        return self.entries.astype(bool)

    @cached_property
    def floats(self) -> NDArray[np.float64]:
        return self.field.to_floats(self.entries)

    def signs(self) -> NDArray[np.int8]:
        return self.field.signs(self.entries)

    def record_signs(self) -> None:
        """Make these entries' signs part of the condition under which formulas with parameters hold."""
        self.signs()

    def record_rank(self) -> None:
        """Decide the rank now, under the field's full scrutiny, as a later free choice would pass a near tie."""
        work_out(self, "rank")

    def nonzero_rows(self) -> Mask:
        return self.field.any_nonzero(self.entries)

    def nonnegative(self) -> Mask:
        return self.field.nonnegative(self.entries)

    def is_zero(self) -> bool:
        return not self.field.any_nonzero(self.entries.reshape(1, -1)).item()

    def is_constant(self) -> bool:
        return not self.field.has_parameters or bool(self.field.is_constant(self.entries).all())

    def least(self) -> Indices:
        """The places at which a column takes its least value."""
        values = self
        while (lower := (values - values[[values.height // 2]]).signs()[:, 0] < 0).any():
            values = values[lower]
        return np.flatnonzero(~(self - values[[values.height // 2]]).nonzero_rows())

    def to_sympy(self) -> sympy.ImmutableMatrix:
        return sympy.ImmutableMatrix(self.height, self.width, [self.field.to_sympy(e) for e in self.entries.flat])

    def times(self, symbols: Sequence[sympy.Expr]) -> list[sympy.Expr]:
        """The product with a column of symbols: one linear form for each row."""
        used = np.flatnonzero(self.pattern.any(axis=0)).tolist()
        if self.field.rounds and all(symbols[j].is_Number for j in used):
            values = self.floats[:, used] @ np.array([symbols[j] for j in used], dtype=float)
            return [sympy.Float(value) if value else sympy.S.Zero for value in values]
        to_sympy = self.field.to_sympy
        return [
            sympy.Add(*(to_sympy(row[j]) * symbols[j] for j in np.flatnonzero(filled).tolist()))
            for row, filled in zip(self.entries, self.pattern, strict=True)
        ]

    @cached_property
    def rank(self) -> int:
        fixed, _, core = self._core
        return int(fixed.sum()) + (self.field.rank(core) if core.size else 0)

    def independent_rows(self, given: Matrix | None = None) -> Indices:
        """The first rows that extend the row space of `given` as far as all the rows do."""
        whole = self if given is None else stack(given, self)
        if whole.rank == whole.height:
            return np.arange(self.height)
        skipped = whole.height - self.height
        pivots = np.array(self.field.some_pivots(whole.entries.T), dtype=np.intp) - skipped
        if len(pivots) < whole.rank or (given is not None and (pivots < 0).sum() < given.rank):
            if self.field.dtype is float and given is not None:  # floats may pass over a small pivot among `given`
                return (self @ given.null_space).independent_rows()
            pivots = np.array(self.field.echelon(whole.entries.T)[1], dtype=np.intp) - skipped
        return pivots[pivots >= 0]

    @cached_property
    def enough_rows(self) -> Indices:
        """Rows that span the others. Where a rank hangs on rounding or on a parameter, or little is saved, all."""
        is_tall = self.height > max(2 * self.width, TALL_FROM)
        is_sure = not (self.field.rounds or self.field.has_parameters)
        return self.independent_rows() if is_tall and is_sure else np.arange(self.height)

    @cached_property
    def null_space(self) -> Matrix:
        """The basis, in columns, that the reduced row echelon form gives."""
        fixed, used, core = self._core
        bound, reduced = fixed.copy(), None
        columns = np.flatnonzero(used)
        if core.shape[0] >= core.shape[1] and (not core.size or self.rank == (fixed | used).sum()):
            bound |= used
        else:
            reduced, pivots = self.field.echelon(core)
            bound[columns[pivots]] = True
        free = np.flatnonzero(~bound)
        basis = self.field.zeros(self.width, len(free))
        basis[free, np.arange(len(free))] = self.field.one
        if reduced is not None:
            basis[np.ix_(columns[pivots], used[free])] = -reduced[:, ~bound[columns]]
        return self.like(basis)

    def loose(self) -> Mask:
        """The unknowns that move in the null space. One solution shows that for nearly all, and far sooner."""
        if self.entries.size > SOLVE_FROM and self.field is RATIONALS and "null_space" not in self.__dict__:
            some = self.solve(self.zeros(self.height), near=Matrix.of(self.field, range(1, self.width + 1)))
            if some is not None and (some.pattern[:, 0] | self._core[0]).all():
                return some.pattern[:, 0]
        return self.null_space.nonzero_rows()

    def solve(self, right: Matrix, near: Matrix | None = None) -> Matrix | None:
        """A solution of self @ x = right, or None. Unknowns that are left free take their values from `near`."""
        if near is not None:
            step = self.solve(right - self @ near)
            return None if step is None else near + step
        if not self.entries.size:
            return self.zeros(self.width, right.width) if right.is_zero() else None
        if self.entries.size >= PEEL_FROM:
            rows, columns = self._singletons()
            if len(rows):
                known = right[rows] / self.like(self.entries[rows, columns])
                other_rows, others = _others(rows, self.height), _others(columns, self.width)
                rest = self[other_rows, others].solve(right[other_rows] - self[other_rows, columns] @ known)
                return None if rest is None else _interleaved(known, columns, rest, others)
            columns, rows = self.T._singletons()
            if len(rows):
                other_rows, others = _others(rows, self.height), _others(columns, self.width)
                rest = self[other_rows, others].solve(right[other_rows])
                if rest is None:
                    return None
                last = (right[rows] - self[rows, others] @ rest) / self.like(self.entries[rows, columns])
                return _interleaved(last, columns, rest, others)
        solution = self.field.solve(self.entries, right.entries)
        return None if solution is None else self.like(solution)

    def divide(self, right: Matrix) -> Matrix:
        """`solve`, for a system that is known to have a solution."""
        solution = self.solve(right)
        if solution is None:
            raise self.field.contradiction("a linear system that has a solution seems to have none")
        return solution

    def inverse(self) -> Matrix:
        return self.divide(self.identity(self.height))

    def volume(self) -> Any:
        """The size of an invertible matrix's determinant, as an element."""
        determinant = self.field.determinant(self.entries)
        return determinant if self.field.signs(np.array([determinant], self.field.dtype))[0] > 0 else -determinant

    def _where_filled(self, operation: np.ufunc, *others: Entries) -> Matrix:
        result = self.field.zeros(self.height, self.width)
        operation(self.entries, *others, out=result, where=self.pattern)
        return self.like(result)

    def _singletons(self) -> tuple[Indices, Indices]:
        """Rows with one entry, each in a column of its own, and those columns. Bounds on x give many."""
        rows = np.flatnonzero(self.pattern.sum(axis=1) == 1)
        columns, first = np.unique(self.pattern[rows].argmax(axis=1), return_index=True)
        entries = self.entries[rows[first], columns]
        usable = self.field.is_constant(entries)
        usable[usable] = self.field.nonzero(entries[usable])
        return rows[first][usable], columns[usable]

    @cached_property
    def _core(self) -> tuple[Mask, Mask, Entries]:
        """Columns that a one-entry row fixes at zero, the other columns in use, and the rows' entries in those."""
        fixed = np.zeros(self.width, dtype=bool)
        if self.entries.size >= PEEL_FROM:
            fixed[self._singletons()[1]] = True
        left = self.pattern & ~fixed
        used = np.asarray(left.any(axis=0))
        return fixed, used, self.entries[left.any(axis=1)][:, used]


def stack(*parts: Matrix) -> Matrix:
    """The matrices, one above the other."""
    return parts[0].like(np.concatenate([part.entries for part in parts], axis=0))


def beside(*parts: Matrix) -> Matrix:
    """The matrices, side by side."""
    return parts[0].like(np.concatenate([part.entries for part in parts], axis=1))


def affine(M: Matrix, x: Matrix, *constants: Matrix) -> Matrix:
    """M @ x plus some columns. In floats it is one sum, as a part that has cancelled would hide its own rounding."""
    if M.field.dtype is float:
        return beside(M, *constants) @ stack(x, x.ones(len(constants)))
    return sum(constants, M @ x)


def diagonal(*parts: Matrix) -> Matrix:
    """The matrices, as blocks along a diagonal."""
    entries = parts[0].field.zeros(sum(part.height for part in parts), sum(part.width for part in parts))
    row = column = 0
    for part in parts:
        entries[row : row + part.height, column : column + part.width] = part.entries
        row, column = row + part.height, column + part.width
    return parts[0].like(entries)


def _others(indices: Indices, count: int) -> Mask:
    mask = np.ones(count, dtype=bool)
    mask[indices] = False
    return mask


def _interleaved(some: Matrix, places: Indices, rest: Matrix, others: Mask) -> Matrix:
    entries = some.field.zeros(len(others), some.width)
    entries[places], entries[others] = some.entries, rest.entries
    return some.like(entries)
