"""Quadratic priors."""

from typing import Any

import numpy as np
import sympy

from bvmsym.algebra.fields.field import Entries
from bvmsym.formulas.terms import Terms
from bvmsym.inputs.given import TableLike
from bvmsym.inputs.reading import NumericReading, Reading
from bvmsym.inputs.table import Table, symmetric
from bvmsym.model.priors.prior import Prior, s, s0, t, t0, weight


class GaussianPrior(Prior):
    """g = ½(x - x0)ᵀB(x - x0), as in Section 2.2.

    Parameters
    ----------
    x0 : the centre, with one entry for each unknown.
    B : a symmetric positive semi-definite matrix, which may be singular. The identity by default.
    """

    def __init__(self, x0: TableLike, B: TableLike | None = None) -> None:
        self._x0 = Table("x0", x0, 1)
        self._B = None if B is None else symmetric(Table("B", B, 2))
        self.tables = (self._x0,) if self._B is None else (self._x0, self._B)
        self.arguments = {"x0": self._x0, "B": self._B}
        self.notation = "½‖x − x₀‖²" if B is None else "½(x − x₀)ᵀB(x − x₀)"
        if self._B is not None:
            self._B.require(self._x0.shape * 2, f"x0 has {self._x0.shape[0]} entries")

    @property
    def x0(self) -> sympy.ImmutableMatrix:
        return self._x0.to_sympy()

    @property
    def B(self) -> sympy.ImmutableMatrix:
        return sympy.ImmutableMatrix.eye(self._x0.shape[0]) if self._B is None else self._B.to_sympy()

    def terms(self, read: Reading, x: tuple[sympy.Symbol, ...]) -> tuple[Terms, ...]:
        centre = read.entries(self._x0)
        if self._B is None:
            return (Terms((s - s0) ** 2 / 2, (s,), np.arange(len(x))[:, None], {s0: centre}),)
        return _quadratic_form(read, self._B, centre)

    def growth(self, read: NumericReading, p: int) -> tuple[Any, Any] | None:
        """Its slope vanishes wherever B does, whatever rounding makes of Bx₀."""
        held = super().growth(read, p)
        return held and (held[0], np.zeros(p))


class QuadraticPrior(Prior):
    """g = ½xᵀPx + qᵀx, with P symmetric and positive semi-definite. q is zero by default."""

    notation = "½xᵀPx + qᵀx"

    def __init__(self, P: TableLike, q: TableLike | None = None) -> None:
        self._P = symmetric(Table("P", P, 2))
        self._q = Table("q", np.zeros(self._P.shape[0], dtype=int) if q is None else q, 1)
        self._q.require(self._P.shape[:1], f"P has {self._P.shape[0]} rows")
        self.tables, self.arguments = (self._P, self._q), {"P": self._P, "q": self._q}

    @property
    def P(self) -> sympy.ImmutableMatrix:
        return self._P.to_sympy()

    @property
    def q(self) -> sympy.ImmutableMatrix:
        return self._q.to_sympy()

    def terms(self, read: Reading, x: tuple[sympy.Symbol, ...]) -> tuple[Terms, ...]:
        linear = Terms(weight * s, (s,), np.arange(len(x))[:, None], {weight: read.entries(self._q)})
        return (*_quadratic_form(read, self._P, read.constant(0, len(x))), linear)


def _quadratic_form(read: Reading, matrix: Table, centre: Entries) -> tuple[Terms, ...]:
    """Only the upper triangle is read, so that floats which differ by rounding still give one symmetric matrix."""
    i, j, values = read.filled(matrix)
    on, above = i == j, i < j
    squares = Terms(weight * (s - s0) ** 2 / 2, (s,), i[on, None], {weight: values[on], s0: centre[i[on]]})
    constants = {weight: values[above], s0: centre[i[above]], t0: centre[j[above]]}
    return squares, Terms(weight * (s - s0) * (t - t0), (s, t), np.column_stack([i, j])[above], constants)
