"""Polyhedral domains {x : Cx ≥ d, Ex = e}."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np

from bvmsym.arrays import Indices
from bvmsym.errors import InputError
from bvmsym.frozen import Frozen
from bvmsym.inputs.arguments import flag
from bvmsym.inputs.given import TableLike
from bvmsym.inputs.infinite import finite_part, with_infinities
from bvmsym.inputs.table import Table


class Domain(Frozen, ABC):
    @abstractmethod
    def inequalities(self, p: int) -> tuple[Table, Table]:
        """C and d, for p unknowns."""

    def equalities(self, p: int) -> tuple[Table, ...]:
        """E and e, where it has any."""
        return ()

    def __repr__(self) -> str:
        return f"{type(self).__name__}()"


class Polyhedron(Domain):
    """{x : Cx ≥ d and Ex = e}. d and e are zero by default, and either kind of constraint may be left out."""

    def __init__(
        self,
        C: TableLike | None = None,
        d: TableLike | None = None,
        E: TableLike | None = None,
        e: TableLike | None = None,
    ) -> None:
        self._inequalities, self._equalities = _system("C", C, "d", d), _system("E", E, "e", e)
        self.arguments = {table.name: table for table in self._inequalities + self._equalities}

    def inequalities(self, p: int) -> tuple[Table, Table]:
        C, d = _fitted(self._inequalities, p) or Reals().inequalities(p)
        return C, d

    def equalities(self, p: int) -> tuple[Table, ...]:
        return _fitted(self._equalities, p)


class Orthant(Domain):
    """x ≥ 0: the paper's domain, and the default."""

    def inequalities(self, p: int) -> tuple[Table, Table]:
        every = np.arange(p)
        return _rows((p, p), every, every, np.ones(p, dtype=int)), Table("d", np.zeros(p, dtype=int), 1)


class Simplex(Domain):
    """x ≥ 0 with Σx = 1: proportions."""

    def inequalities(self, p: int) -> tuple[Table, Table]:
        return Orthant().inequalities(p)

    def equalities(self, p: int) -> tuple[Table, ...]:
        return Table("E", np.ones((1, p), dtype=int), 2), Table("e", [1], 1)


class Reals(Domain):
    """All of ℝᵖ."""

    def inequalities(self, p: int) -> tuple[Table, Table]:
        return Table("C", np.zeros((0, p), dtype=int), 2), Table("d", np.zeros(0, dtype=int), 1)


class Box(Domain):
    """lower ≤ x ≤ upper. Each is one value for all unknowns, or a list; None or an infinity means no bound.

    Equal ends fix an unknown.
    """

    def __init__(self, lower: TableLike | None = None, upper: TableLike | None = None) -> None:
        self._sides = (finite_part("lower", lower, -np.inf, 0), finite_part("upper", upper, np.inf, 0))

    @property
    def arguments(self) -> dict[str, Any]:  # type: ignore[override]
        """An unknown that has no bound on one side has an infinite one."""
        return {"lower": with_infinities(*self._sides[0], "-inf"), "upper": with_infinities(*self._sides[1])}

    def inequalities(self, p: int) -> tuple[Table, Table]:
        columns, signs, levels = [], [], []
        for sign, (table, present) in zip((1, -1), self._sides, strict=True):
            if table.shape != (1,):
                table.require((p,), f"A has {p} columns, one for each unknown")
            bounded = np.flatnonzero(np.broadcast_to(present, p))
            columns += bounded.tolist()
            signs += [sign] * len(bounded)
            levels += [bound if sign > 0 else -bound for bound in np.broadcast_to(table.given, p)[bounded]]
        (ends := Table("d", levels, 1)).source = "The box"
        return _rows((len(signs), p), np.arange(len(signs)), columns, signs), ends


class Monotone(Domain):
    """x1 ≤ x2 ≤ ... ≤ xp, or the reverse. With `nonnegative`, the least of them is at least 0."""

    def __init__(self, increasing: bool = True, nonnegative: bool = False) -> None:
        self.increasing, self.nonnegative = flag("increasing", increasing), flag("nonnegative", nonnegative)
        self.arguments = {"increasing": self.increasing, "nonnegative": self.nonnegative}

    def inequalities(self, p: int) -> tuple[Table, Table]:
        order = np.arange(p) if self.increasing else np.arange(p)[::-1]
        first = int(not self.nonnegative)
        rows = np.concatenate([np.arange(first, p), np.arange(1, p)]) - first
        columns = np.concatenate([order[first:], order[:-1]])
        C = _rows((p - first, p), rows, columns, [1] * (p - first) + [-1] * (p - 1))
        return C, Table("d", np.zeros(p - first, dtype=int), 1)


def _system(name: str, rows: TableLike | None, level_name: str, levels: TableLike | None) -> tuple[Table, ...]:
    if rows is None:
        if levels is not None:
            raise InputError(f"{level_name} is given without {name}.")
        return ()
    left = Table(name, rows, 2)
    right = Table(level_name, np.zeros(left.shape[0], dtype=int) if levels is None else levels, 1)
    right.require(left.shape[:1], f"one for each row of {name}")
    return left, right


def _fitted(system: tuple[Table, ...], p: int) -> tuple[Table, ...]:
    for rows in system[:1]:
        rows.require((rows.shape[0], p), f"A has {p} columns, one for each unknown")
    return system


def _rows(
    shape: tuple[int, int], rows: Indices | list[int], columns: Indices | list[int], values: Indices | list[int]
) -> Table:
    """C from its non-zero entries. Small ones are dense, which spares loading SciPy."""
    if shape[1] > 500 and shape[0]:
        from scipy import sparse

        return Table("C", sparse.coo_array((values, (rows, columns)), shape=shape), 2)
    C = np.zeros(shape, dtype=int)
    C[rows, np.array(columns, dtype=int)] = values
    return Table("C", C, 2)
