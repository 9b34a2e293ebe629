"""Priors w exp(-g/γ²), and their products. Each gives g as sums of one formula, and w as powers of constraints."""

import copy
from abc import ABC, abstractmethod
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import sympy

from bvmsym.algebra.fields.field import Entries
from bvmsym.arrays import Indices
from bvmsym.formulas.terms import Terms, numeric_derivative
from bvmsym.frozen import Frozen, with_values
from bvmsym.inputs.reading import NumericReading, Reading
from bvmsym.inputs.table import Table
from bvmsym.model.domains import Domain
from bvmsym.symbols import OwnSymbol, numbered

s, t = OwnSymbol("s", real=True), OwnSymbol("t", real=True)
s0, t0, weight = OwnSymbol("s0", real=True), OwnSymbol("t0", real=True), OwnSymbol("w", real=True)
Powers = dict[int, sympy.Expr]
"""α - 1, for some rows of the domain's C."""


class Kinks(NamedTuple):
    """Σₖ weightsₖ |Dₖx - levelsₖ|, with D given by the places and values of its non-zero entries."""

    rows: Indices
    columns: Indices
    values: Entries
    levels: Entries
    weights: Entries


def kink_entries(sums: Sequence[Kinks], nothing: Entries) -> Kinks:
    """Several sums as one, with each weight multiplied into its row. `nothing` is an empty array of their kind."""
    firsts = np.cumsum([0, *(len(part.levels) for part in sums)])
    parts = [
        (rows + first, columns, values * weights[rows], levels * weights, weights)
        for (rows, columns, values, levels, weights), first in zip(sums, firsts, strict=False)
    ]
    return Kinks(*map(np.concatenate, zip((firsts[:0], firsts[:0], nothing, nothing, nothing), *parts, strict=True)))


class Prior(Frozen, ABC):
    """A prior gives its `terms`. Whether it is quadratic or convex is read from them, and never declared."""

    notation = ""
    """g in the paper's letters."""

    tables: tuple[Table, ...] = ()

    positive: tuple[Table, ...] = ()
    """The tables whose entries must be positive."""

    has_scale = False
    """Whether it is given in the unknowns' own units, so that γ is 1 by default."""

    domain: Domain | None = None
    """Its own, where that is not the orthant."""

    def powers(self, C: Table, d: Table) -> Powers:
        """Those of its weight on the domain Cx ≥ d."""
        return {}

    def kinks(self, read: Reading, p: int) -> tuple[Kinks, ...]:
        """The absolute values in g."""
        return ()

    def __mul__(self, other: "Prior | str | sympy.Expr") -> "Prior":
        return ProductPrior(self, other) if isinstance(other, Prior | str | sympy.Expr) else NotImplemented

    def __rmul__(self, other: str | sympy.Expr) -> "Prior":
        return ProductPrior(other, self) if isinstance(other, str | sympy.Expr) else NotImplemented

    def fitted(self, x: tuple[sympy.Symbol, ...]) -> "Prior":
        """The prior, once it is known to suit these unknowns."""
        for table in self.tables:
            table.require((len(x),) * len(table.shape), f"A has {len(x)} columns, one for each unknown")
        return self

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: g = {self.notation or self.arguments.get('g', '...')}>"

    @abstractmethod
    def terms(self, read: Reading, x: tuple[sympy.Symbol, ...]) -> tuple[Terms, ...]:
        """The sums that make up the smooth part of g."""

    def growth(self, read: NumericReading, p: int) -> tuple[Any, Any] | None:
        """Sparse rows M and a vector q, or None: g's smooth part grows along z unless Mz = 0 and qᵀz ≤ 0."""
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


class ProductPrior(Prior):
    """`prior * prior`: their g add, and their weights multiply. A table whose name is taken is numbered, as x0 (2)."""

    def __init__(self, *given: Prior | str | sympy.Expr) -> None:
        """A formula waits in `given` until a model names the unknowns."""
        self.given: tuple[Prior | str | sympy.Expr, ...] = tuple(
            part for factor in given for part in (factor.given if isinstance(factor, ProductPrior) else (factor,))
        )
        self.factors = tuple(factor for factor in self.given if isinstance(factor, Prior))
        taken: Counter[str] = Counter()
        self._renamed = [{table: _numbered(table, taken) for table in factor.tables} for factor in self.factors]
        self.tables = tuple(table for own in self._renamed for table in own.values())
        self.positive = tuple(own[t] for own, f in zip(self._renamed, self.factors, strict=True) for t in f.positive)
        self.domain = next((factor.domain for factor in self.factors if factor.domain is not None), None)
        self.has_scale = all(factor.has_scale or factor.notation == "0" for factor in self.factors)
        terms = [factor.notation for factor in self.factors if factor.notation != "0"]
        self.notation = (" + ".join(terms) or "0") if all(terms) and max(taken.values(), default=1) == 1 else ""

    def with_values(self, values: Mapping[sympy.Symbol, sympy.Expr]) -> Prior:
        return ProductPrior(*with_values(self.factors, values))

    def terms(self, read: Reading, x: tuple[sympy.Symbol, ...]) -> tuple[Terms, ...]:
        return tuple(terms for factor, own in self._readings(read) for terms in factor.terms(own, x))

    def kinks(self, read: Reading, p: int) -> tuple[Kinks, ...]:
        return tuple(kinks for factor, own in self._readings(read) for kinks in factor.kinks(own, p))

    def _readings(self, read: Reading) -> Iterator[tuple[Prior, Reading]]:
        """Each factor reads its tables under the names that it gave them."""
        for factor, own in zip(self.factors, self._renamed, strict=True):
            instead = {table.name: read.instead[new.name] for table, new in own.items() if new.name in read.instead}
            yield factor, replace(read, instead=instead)

    def powers(self, C: Table, d: Table) -> Powers:
        total: Powers = defaultdict(int)
        for factor in self.factors:
            for row, power in factor.powers(C, d).items():
                total[row] += power
        return total

    def growth(self, read: NumericReading, p: int) -> tuple[Any, Any] | None:
        from scipy import sparse

        held = [found for factor in self.factors if (found := factor.growth(read, p))]
        if len(held) < len(self.factors):
            return None
        return sparse.vstack([rows for rows, _ in held], format="csr"), sum(slope for _, slope in held)

    def __repr__(self) -> str:
        return " * ".join(map(repr, self.given))


def _numbered(table: Table, taken: Counter[str]) -> Table:
    taken[table.name] += 1
    other = copy.copy(table)
    other.name += f" ({taken[table.name]})" * (taken[table.name] > 1)
    return other
