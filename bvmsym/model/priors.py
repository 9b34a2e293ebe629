"""Priors exp(-g/γ²), as in (6). Each gives g as sums of one SymPy formula; all derivatives come from those."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np
import sympy

from bvmsym.algebra.field import Entries
from bvmsym.model.frozen import Frozen
from bvmsym.model.reading import NumericReading, Reading
from bvmsym.model.table import Table, symmetric
from bvmsym.model.terms import Terms, numeric_derivative
from bvmsym.symbols import OwnSymbol, numbered

s, t = OwnSymbol("s", real=True), OwnSymbol("t", real=True)
s0, t0, weight = OwnSymbol("s0", real=True), OwnSymbol("t0", real=True), OwnSymbol("w", real=True)


class Prior(Frozen, ABC):
    """A prior gives its `terms`. Whether it is quadratic or convex is read from them, and never declared."""

    notation = ""
    """g in the paper's letters."""

    tables: tuple[Table, ...] = ()

    positive: tuple[Table, ...] = ()
    """The tables whose entries must be positive."""

    def fitted(self, x: tuple[sympy.Symbol, ...]) -> "Prior":
        """The prior, once it is known to suit these unknowns."""
        for table in self.tables:
            table.require((len(x),) * len(table.shape), f"A has {len(x)} columns, one for each unknown")
        return self

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: g = {self.notation or self.arguments.get('g', '...')}>"

    @abstractmethod
    def terms(self, read: Reading, x: tuple[sympy.Symbol, ...]) -> tuple[Terms, ...]:
        """The sums that make up g."""

    def growth(self, read: NumericReading, p: int) -> tuple[Any, Any] | None:
        """Sparse rows M and a vector q: g grows without bound along z unless Mz = 0 and qᵀz ≤ 0. None if unknown."""
        from scipy import sparse

        origin, terms = np.zeros(p), self.terms(read, numbered("x", p))
        if not all(part.is_quadratic for part in terms):
            return None
        entries = [(*at, part.numeric(f, part.columns(origin))) for part in terms for at, f in part.derivatives(2)]
        rows, columns, values = map(np.concatenate, zip(*entries, strict=True)) if entries else ([], [], [])
        P = sparse.csr_array((values, (rows, columns)), shape=(p, p))
        P.eliminate_zeros()
        return P, numeric_derivative(terms, 1, origin) * (not isinstance(self, GaussianPrior))


class FlatPrior(Prior):
    """g = 0: the posterior is the likelihood, restricted to the domain."""

    notation = "0"

    def terms(self, read: Reading, x: tuple[sympy.Symbol, ...]) -> tuple[Terms, ...]:
        return ()


class GaussianPrior(Prior):
    """g = ½(x - x0)ᵀB(x - x0), as in Section 2.2.

    Parameters
    ----------
    x0 : the centre, with one entry for each unknown.
    B : a symmetric positive semi-definite matrix, which may be singular. The identity by default.
    """

    def __init__(self, x0: Any, B: Any = None) -> None:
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


class QuadraticPrior(Prior):
    """g = ½xᵀPx + qᵀx, with P symmetric and positive semi-definite. q is zero by default."""

    notation = "½xᵀPx + qᵀx"

    def __init__(self, P: Any, q: Any = None) -> None:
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
