"""Priors exp(-g/γ²), as in (6). Each gives g as sums of one SymPy formula; all derivatives come from those."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np
import sympy

from bvmsym.formulas.terms import Terms, numeric_derivative
from bvmsym.frozen import Frozen
from bvmsym.inputs.reading import NumericReading, Reading
from bvmsym.inputs.table import Table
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
        return P, numeric_derivative(terms, 1, origin)


class FlatPrior(Prior):
    """g = 0: the posterior is the likelihood, restricted to the domain."""

    notation = "0"

    def terms(self, read: Reading, x: tuple[sympy.Symbol, ...]) -> tuple[Terms, ...]:
        return ()
