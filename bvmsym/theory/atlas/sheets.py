"""The solution for one set of binding constraints, as affine forms in the parameters, and the walk between such sets.

This is the quick way to a cell, for points at which x* and ζ are unique.
"""

from functools import cached_property

import numpy as np
from flint import fmpq_mat, fmpz, fmpz_mat
from flint.utils.flint_exceptions import DomainError

from bvmsym.algebra.cones.hull import Vector, dot, primitive
from bvmsym.algebra.matrix import Matrix, beside, stack
from bvmsym.theory.atlas.family import Family

Binding = frozenset[int]
Sheet = list[Vector]
"""For each constraint, its multiplier where it binds and its slack where it does not."""

Exchange = tuple[fmpz_mat, fmpz]
"""A table and its denominator."""

STEPS = 200
KEPT = 1_000_000  # entries of the tables that are remembered


class Sheets:
    """Each sheet is one exchange away from a neighbour, in a table of whole numbers that needs no fractions."""

    def __init__(self, family: Family) -> None:
        self.family, self.model = family, family.model
        self.size, self.count = family.q.width, family.model.C.height
        self._tables: dict[Binding, Exchange] = {}
        self._sheets: dict[Binding, Sheet | None] = {}
        self._last: dict[Binding, Vector] = {}

    @cached_property
    def data(self) -> tuple[Matrix, Matrix]:
        """Independent rows of A, and their values on the solution set."""
        A, b = self.family.equations
        return A[kept := A.independent_rows()], b[kept]

    def is_independent(self, rows: Binding) -> bool:
        A = self.data[0]
        return self._sheets.get(rows) is not None or stack(A, self.model.C[sorted(rows)]).rank == A.height + len(rows)

    def fixes_x(self, rows: Binding) -> bool:
        P = self.model.P
        assert P is not None
        return P.rank == P.width or stack(P, self.data[0], self.model.C[sorted(rows)]).rank == P.width

    def walk(self, binding: Binding, point: Vector) -> tuple[Binding, Sheet, Binding] | None:
        """Follow the segment to the point, exchanging each row as it turns negative. None where that is blocked.

        Returns the binding set, its sheet, and the rows whose forms are zero at the point.
        """
        if binding not in self._sheets:
            self._remember(binding, self._table(binding))
        origin = self._last.get(binding, point)
        for _ in range(STEPS):
            if (sheet := self._sheets[binding]) is None:
                return None
            values = [dot(form, point) for form in sheet]
            if min(values, default=0) >= 0:
                ties = frozenset(row for row, value in enumerate(values) if not value)
                if not ties or binding not in self._last:
                    self._last[binding] = point
                return binding, sheet, ties
            row, soonest = -1, (1, 0)
            for i, value in enumerate(values):
                if value < 0 and (before := dot(sheet[i], origin)) * soonest[1] < soonest[0] * -value:
                    row, soonest = i, (before, -value)
            if binding ^ {row} not in self._sheets:
                self._remember(binding ^ {row}, self._exchanged(binding, row))
            binding ^= {row}
        return None

    def _remember(self, binding: Binding, table: Exchange | None) -> None:
        self._sheets[binding] = None
        if table is not None:
            entries = list(map(int, (table[0] * self._forms).entries()))
            self._sheets[binding] = [primitive(entries[k : k + self.size]) for k in range(0, len(entries), self.size)]
            self._tables[binding] = table
            if len(self._tables) * self.count**2 > KEPT:
                del self._tables[next(iter(self._tables))]

    @cached_property
    def _forms(self) -> fmpz_mat:
        return fmpz_mat(np.eye(self.count + self.size, self.size, -self.count, dtype=int).tolist())

    def _table(self, binding: Binding) -> Exchange | None:
        """Each row's basic quantity, in the others and in the parameters, over one denominator."""
        if self.family.data_may_disagree or not (self.count and self.is_independent(binding) and self.fixes_x(binding)):
            return None
        (A, b), P, C, d = self.data, self.model.P, self.model.C, self.family.constant(self.model.d)
        assert P is not None
        bound, unit = np.isin(np.arange(self.count), sorted(binding)), C.identity(self.count)
        rows = stack(A, C[bound])
        system = stack(beside(P, -rows.T), beside(rows, A.zeros(rows.height, rows.height)))
        pushes = C.T * Matrix.of(C.field, [(~bound).astype(int)])
        right = stack(beside(pushes, -self.family.q), beside(A.zeros(A.height, self.count), b), beside(unit, d)[bound])
        solved = system.divide(right)
        table = (C @ solved[: A.width] - beside(A.zeros(self.count, self.count), d)).entries
        table[bound] = solved[A.width + A.height :].entries
        whole, denominator = fmpq_mat(table.tolist()).numer_denom()
        # Over the system's determinant, every later exchange divides exactly.
        scale = int((system.volume() / denominator).p)
        return whole * scale, denominator * scale

    def _exchanged(self, binding: Binding, row: int) -> Exchange | None:
        """The principal pivot on one row."""
        known = self._tables.get(binding) or self._table(binding)
        assert known is not None
        table, denominator = known
        if not (pivot := table[row, row]):
            return None
        column, line = fmpz_mat(self.count, 1), fmpz_mat(1, table.ncols())
        for i in range(self.count):
            column[i, 0] = table[i, row]
        for j in range(table.ncols()):
            line[0, j] = table[row, j]
        column[row, 0] += denominator
        line[0, row] -= denominator
        whole = table * pivot - column * line
        try:
            return whole / denominator, pivot
        except DomainError:  # fractions in the input can spoil that
            return (fmpq_mat(whole) / (pivot * denominator)).numer_denom()
