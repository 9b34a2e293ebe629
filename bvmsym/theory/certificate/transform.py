"""The moment generating function of a linear form under an exponential density on a cone, as a power series."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import accumulate, product
from operator import add

from bvmsym.algebra.cones.triangulation import triangulate
from bvmsym.algebra.matrix import Matrix
from bvmsym.theory.certificate.arithmetic import require
from bvmsym.theory.certificate.closed_forms import Element
from bvmsym.theory.certificate.parts import Part

Series = list[Element]
Shape = Element | int


@dataclass(frozen=True)
class GammaSums:
    """A mixture. Each part has a weight, and the scales and shapes of the independent Gamma variables that it sums."""

    parts: Sequence[tuple[Element, Sequence[tuple[Element, Shape]]]]
    poles: int
    """A bound on the degrees of the generating function, which is rational where the shapes are whole.

    Otherwise its logarithm's derivative is, and twice this bounds the degrees of that.
    """

    def converted(self, number: Callable[[Element], Element], length: Element) -> "GammaSums":
        """The law of `length` times the variable, in another kind of number."""
        parts = [
            (number(weight), [(length * number(s), k if isinstance(k, int) else number(k)) for s, k in gammas])
            for weight, gammas in self.parts
        ]
        return GammaSums(parts, self.poles)

    def each_times(self, series: Series) -> list[Series]:
        """The series times each part's weight Π (1 − θs)^(−shape)."""
        products = []
        for weight, gammas in self.parts:
            own = [weight * term for term in series]
            for scale, shape in gammas:
                own = _times_power(own, scale, shape)
            products.append(own)
        return products


def _times_power(series: Series, scale: Element, shape: Shape) -> Series:
    """The series times (1 − θs)^(−shape)."""
    if isinstance(shape, int) and shape < len(series):
        for _ in range(shape):
            series = list(accumulate(series, lambda before, term: term + scale * before))
        return series
    binomial: Series = [scale**0]
    for n in range(1, len(series)):
        binomial.append(binomial[-1] * scale * (shape + (n - 1)) / n)
    return [reduce(add, (series[k - n] * binomial[n] for n in range(k + 1))) for k in range(len(series))]


def terms_of_sum(laws: Sequence[GammaSums], one: Element, order: int) -> list[Series]:
    """For each power of s below `order`, terms that add up to its coefficient for the sum of independent laws."""
    terms: list[Series] = [[one], *([] for _ in range(order - 1))]
    for law in laws:
        terms = list(map(list, zip(*law.each_times([sum(row, 0 * one) for row in terms]), strict=True)))
    return terms


def on_cone(part: Part, rates: Matrix, form: Matrix) -> GammaSums:
    """The law of form·z under the weight times exp(-rates·z). On a simplicial cone, each edge gives a Gamma."""
    rows, one = part.rows, part.rows.field.one
    if part.forms.height and (ratio := rates.solve(form.T)) is not None:
        return GammaSums([(one, [(ratio.entries.item(), part.shape)])], 1)
    found = triangulate(rows)
    require(found is not None, "laws", "The cone has too many edges for its law to be checked.")
    assert found is not None
    edges, simplices = found
    _check_triangulation(rows, edges, simplices)
    edges = edges / (rates.T @ edges)
    steps, heights = (form @ edges).entries[0], part.forms @ edges
    shapes, factors = [1] * edges.width, []
    for height, filled, power in zip(heights.entries, heights.pattern, part.powers.entries[:, 0], strict=True):
        if len(simplices) == filled.sum() == 1:
            shapes[filled.argmax()] += power
        else:
            degree = rows.field.to_sympy(power)
            require(degree.is_Number and degree > 0 and float(degree).is_integer(), "laws", "The law has no such name.")
            factors += [height] * int(degree)
    masses = [
        (mass, [(steps[i], shapes[i] + k) for i, k in zip(simplex, raised, strict=True)])
        for simplex in simplices
        for raised, mass in _integrated(edges[:, simplex].volume(), simplex, shapes, factors).items()
    ]
    total = sum((mass for mass, _ in masses), 0 * one)
    return GammaSums([(mass / total, own) for mass, own in masses], int(steps.astype(bool).sum()) * (1 + len(factors)))


def _integrated(
    volume: Element, simplex: list[int], shapes: Sequence[Shape], factors: Sequence[Sequence[Element]]
) -> dict[tuple[int, ...], Element]:
    """Each linear factor in turn raises one edge's shape by 1, as ∫t Gamma(k) = k Gamma(k + 1)."""
    masses = {(0,) * len(simplex): volume}
    for heights in factors:
        before, masses = masses, defaultdict(lambda: 0 * volume)
        for (raised, mass), (k, edge) in product(before.items(), enumerate(simplex)):
            if heights[edge]:
                key = tuple(n + (j == k) for j, n in enumerate(raised))
                masses[key] = mass * heights[edge] * (shapes[edge] + raised[k]) + masses[key]
    return masses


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
