"""The posterior less its limit, to first order: the signed measure -(ψ + b) p on the cone, and m p on its facets."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
import sympy

from bvmsym.accuracy.nodes import COUNTS, SMOOTHED_UP_TO, Nodes, OnFacet, nodes, on_facet
from bvmsym.arrays import Array
from bvmsym.laws.estimate import BATCHES, Estimate, batch_error
from bvmsym.limit.components import Factorisation
from bvmsym.limit.law import LimitLaw
from bvmsym.theory.expansion.monomials import Monomial
from bvmsym.theory.expansion.series import Series
from bvmsym.theory.expansion.terms import AtPoints, Term

Sizes = Callable[[Monomial], float]
MOST_VALUES = 2 * 10**7  # nodes times rows or coordinates, which bounds the memory


@dataclass(frozen=True, eq=False)
class Table:
    """Every term at every node, so that each σ and γ costs one sum."""

    series: Series
    c: float
    xi: tuple[float, ...]
    count: int

    @cached_property
    def law(self) -> LimitLaw:
        c, *xi = (sympy.Float(value) if value else sympy.S.Zero for value in (self.c, *self.xi))
        return LimitLaw(Factorisation(self.series.law, c, tuple(xi)))

    @cached_property
    def nodes(self) -> Nodes:
        return nodes(self.law, self.count)

    def at(self, batches: int = BATCHES) -> AtPoints:
        """The nodes of the first batches."""
        return AtPoints(self.series.law, self.c, np.array(self.xi), self.nodes.u[:, : batches * self.count])

    @cached_property
    def psi(self) -> dict[Monomial, Array]:
        return self.at().by_size(self.series.first_order)

    def row(self, term: Term) -> Array:
        """Of a linear term, as it acts on u."""
        return np.asarray(term.factors[0].floats[0] * self.factors)

    @cached_property
    def factors(self) -> Array:
        return np.array(self.series.law.basis.factors, dtype=float)

    @cached_property
    def facets(self) -> list[OnFacet]:
        law = self.series.law
        return [on_facet(self.law, self.nodes, law.floats_at(f.limit, self.c)[0]) for f in self.series.bounds.facets]

    def change(self, sizes: Sizes) -> "Change":
        moves, zero = [], np.zeros(len(self.factors))
        for facet, own in zip(self.series.bounds.facets, self.facets, strict=True):
            rows = (sum((sizes(term.size) * self.row(term) for term in move), zero) for move in facet.moves)
            moves.append(np.min([own.values(row, self.nodes.u) for row in rows], axis=0))
        return Change(self, summed(self.psi, sizes, self.nodes.weights.shape), moves)


def summed(values: Mapping[Monomial, Array], sizes: Sizes, shape: tuple[int, ...]) -> Array:
    return sum((sizes(size) * own.reshape(shape) for size, own in values.items()), np.zeros(shape))


@dataclass(frozen=True, eq=False)
class Change:
    """Each array has a row for each batch."""

    table: Table
    psi: Array
    moves: list[Array]

    @cached_property
    def on_facets(self) -> list[Array]:
        return [facet.weights * move for facet, move in zip(self.table.facets, self.moves, strict=True)]

    @cached_property
    def inside(self) -> Array:
        weights = self.table.nodes.weights
        b = (sum(self.on_facets) - weights * self.psi).sum(axis=1, keepdims=True)
        return np.asarray(-weights * (self.psi + b))

    @cached_property
    def distances(self) -> Array:
        return np.sum([np.abs(masses).sum(axis=1) for masses in (self.inside, *self.on_facets)], axis=0) / 2

    @cached_property
    def distance(self) -> Estimate:
        """A weight's pole gives ψ a heavy tail, of which the batches' spread says too little."""
        value, count = float(self.distances.mean()), self.psi.size
        poles = [float(corner.power) for corner in self.table.series.bounds.corners if corner.is_weighted]
        unseen = sum(count ** (1 / power - 1) for power in poles)
        return Estimate(value, batch_error(self.distances) + (unseen + 1e-12) * value)

    def of(self, row: Array, h: Callable[[Array], Array]) -> Array:
        """The change in the mean of h(row @ u), for each batch."""
        u = self.table.nodes.u
        total = (self.inside * h((row @ u).reshape(self.psi.shape))).sum(axis=1)
        for facet, masses in zip(self.table.facets, self.on_facets, strict=True):
            total += (masses * h(facet.values(row, u))).sum(axis=1)
        return np.asarray(total)


def refined(series: Series, c: float, xi: tuple[float, ...], sizes: Sizes, tolerance: float) -> Change:
    """By finer rules in turn, until the distance has that relative error or the nodes would not fit in memory."""
    law = series.law
    width = max(len(law.u), len(xi), *(term.coefficients.height for term in series.first_order))
    counts = [count for count in COUNTS if BATCHES * count * width <= MOST_VALUES] or COUNTS[:1]
    for count in counts[int(len(law.u) <= SMOOTHED_UP_TO and len(counts) > 1) :]:
        change = table_of(series, c if series.depends_on_c else 0.0, xi, count).change(sizes)
        if change.distance.error <= tolerance * change.distance:
            break
    return change


table_of = lru_cache(maxsize=6)(Table)
