"""The moment generating function of a linear form under an exponential density on a cone, as a power series."""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from bvmsym.algebra.cones.triangulation import triangulate
from bvmsym.algebra.matrix import Matrix
from bvmsym.theory.certificate.arithmetic import require
from bvmsym.theory.certificate.closed_forms import Element

Series = list[Element]


@dataclass(frozen=True)
class GammaSums:
    """A mixture. Each part has a weight, and the scales and shapes of the independent Gamma variables that it sums."""

    parts: Sequence[tuple[Element, Sequence[tuple[Element, int]]]]
    poles: int
    """A bound on the degrees of the generating function, which is rational."""

    def converted(self, number: Callable[[Element], Element], length: Element) -> "GammaSums":
        """The law of `length` times the variable, in another kind of number."""
        parts = [(number(weight), [(length * number(s), k) for s, k in gammas]) for weight, gammas in self.parts]
        return GammaSums(parts, self.poles)

    def each_times(self, series: Series) -> list[Series]:
        """The series times each part's weight Π (1 − θs)^(−shape)."""
        products = []
        for weight, gammas in self.parts:
            product = [weight * term for term in series]
            for scale in (scale for scale, shape in gammas for _ in range(shape)):
                for k in range(1, len(product)):
                    product[k] = product[k] + scale * product[k - 1]
            products.append(product)
        return products


def terms_of_sum(laws: Sequence[GammaSums], one: Element, order: int) -> list[Series]:
    """For each power of s below `order`, terms that add up to its coefficient for the sum of independent laws."""
    terms: list[Series] = [[one], *([] for _ in range(order - 1))]
    for law in laws:
        terms = list(map(list, zip(*law.each_times([sum(row, 0 * one) for row in terms]), strict=True)))
    return terms


def on_cone(rows: Matrix, rates: Matrix, form: Matrix) -> GammaSums:
    """The law of form·z under exp(-rates·z) on a solid pointed cone. On a simplicial one, each edge gives an Exp."""
    found = triangulate(rows)
    require(found is not None, "laws", "The cone has too many edges for its law to be checked.")
    assert found is not None
    edges, simplices = found
    _check_triangulation(rows, edges, simplices)
    decay, steps = (row.entries[0] for row in (rates.T @ edges, form @ edges))
    masses = [edges[:, simplex].volume() / math.prod(decay[simplex]) for simplex in simplices]
    total = sum(masses[1:], masses[0])
    parts = [
        (mass / total, [(steps[i] / decay[i], 1) for i in simplex])
        for mass, simplex in zip(masses, simplices, strict=True)
    ]
    return GammaSums(parts, int(steps.astype(bool).sum()))


def _check_triangulation(rows: Matrix, edges: Matrix, simplices: list[list[int]]) -> None:
    """The derivation uses the same search, so what it found is proved to cover the cone exactly once.

    That is so if each facet of a part lies in the cone's boundary or has one other part on its far side, and some
    point inside lies in one part alone.
    """
    heights, apexes = (rows @ edges).signs(), defaultdict(list)
    for simplex in simplices:
        for i in simplex:
            apexes[frozenset(simplex) - {i}].append(i)
    centre = edges[:, simplices[0]] @ edges.ones(len(simplices[0]))

    def fits(simplex: list[int]) -> bool:
        if not len(simplex) == edges[:, simplex].rank == rows.width:
            return False
        inverse = edges[:, simplex].inverse()
        for k, i in enumerate(simplex):
            facet = frozenset(simplex) - {i}
            far_sides = (inverse[[k]] @ edges[:, [j for j in apexes[facet] if j != i]]).signs()[0].tolist()
            if far_sides != ([] if (heights[:, sorted(facet)] == 0).all(axis=1).any() else [-1]):
                return False
        return simplex is simplices[0] or not (inverse @ centre).nonnegative().all()

    covers = (heights >= 0).all() and all(map(fits, simplices))
    require(covers, "laws", "The simplicial parts of the cone do not cover it exactly once.")
