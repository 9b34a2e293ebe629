"""One term of a series: a monomial in σ and γ times a sum of products of linear forms."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations_with_replacement, product
from typing import Any

import numpy as np
import sympy

from bvmsym.algebra.matrix import Matrix
from bvmsym.arrays import Array, Indices
from bvmsym.theory.basis import Basis
from bvmsym.theory.blocks import Block
from bvmsym.theory.expansion.monomials import SCALES, Monomial
from bvmsym.theory.limit import ConeLaw, Forms

Pieces = list[tuple[Monomial, Matrix]]
"""Linear forms in x - x*, as a sum over the blocks that they hold. Each piece has a column for every coordinate."""

ROUNDING = 1e-12  # of a term, below which what is left of a sum of floats is taken for zero


@dataclass(frozen=True, eq=False)
class Term:
    """size × Σᵣ coefficientᵣ ∏ₖ (factorₖ v)ᵣ, where v is u times the basis's factors."""

    cause: str
    size: Monomial
    coefficients: Matrix
    factors: tuple[Matrix, ...]
    noisy: Indices | None = None
    """The data whose errors ξ√var multiply the coefficients."""
    divisor: Forms | None = None
    """A constraint's limit, which divides each factor."""
    common: sympy.Expr = sympy.S.One
    """A further factor, which need not lie in the field."""

    @property
    def length(self) -> int:
        """At most how many products of coordinates it has, when it is multiplied out."""
        counts = [
            [float(math.comb(int(n) + k - 1, k)) for n in factor.pattern.sum(axis=1)]
            for factor, k in Counter(self.factors).items()
        ]
        return int(np.prod(counts, axis=0) @ self.coefficients.pattern[:, 0])

    def written(self, law: ConeLaw, c: sympy.Expr, xi: Sequence[sympy.Expr]) -> sympy.Expr:
        """Without its size, in u."""
        v = [symbol * factor for symbol, factor in zip(law.u, law.basis.factors, strict=True)]
        rows, field = np.flatnonzero(self.coefficients.pattern[:, 0]).tolist(), self.coefficients.field
        products: dict[tuple[int, ...], Any] = defaultdict(lambda: field.zero)  # by the noisy row, then the coordinates
        for r in (r for r in rows if self.noisy is None or xi[self.noisy[r]] != 0):
            for places in product(*(np.flatnonzero(factor.pattern[r]).tolist() for factor in self.factors)):
                entries = (factor.entries[r, j] for factor, j in zip(self.factors, places, strict=True))
                key = -1 if self.noisy is None else int(self.noisy[r]), *sorted(places)
                share = math.prod(entries, start=self.coefficients.entries[r, 0])
                products[key] += share
                if field.rounds and abs(products[key]) < ROUNDING * abs(share):
                    products[key] = 0
        noise = {j: xi[j] * sympy.sqrt(law.truth.variance[j]) if j >= 0 else 1 for j, *_ in products}
        total = sympy.Add(
            *(
                sympy.Mul(field.to_sympy(value), self.common, noise[j], *(v[i] for i in places))
                for (j, *places), value in products.items()
            )
        )
        if self.divisor is None:
            return total
        return total / law.written_forms(self.divisor, c, np.arange(1))[0] ** len(self.factors)


class AtPoints:
    """Terms as numbers, at points u that lie along the first axis."""

    def __init__(self, law: ConeLaw, c: float, xi: Array, u: Array) -> None:
        self.law, self.c, self.u = law, c, u
        self.v = u * np.array(law.basis.factors, dtype=float)[:, None]
        self.errors = xi * np.sqrt(np.array(law.truth.variance, dtype=float)) if xi.any() else xi
        self._products: dict[tuple[Matrix, ...], Array] = {}

    def _product(self, factors: tuple[Matrix, ...]) -> Array:
        if len(factors) > 1:
            return self._product(factors[:-1]) * self._product(factors[-1:])
        if factors not in self._products:
            self._products[factors] = factors[0].floats @ self.v
        return self._products[factors]

    def value(self, term: Term, absolute: bool = False) -> Array:
        """With `absolute`, no two rows cancel."""
        weights = term.coefficients.floats[:, 0] * (1 if term.noisy is None else self.errors[term.noisy])
        weights = weights * float(term.common)
        if not weights.any():
            return np.zeros(self.u.shape[1])
        total = (
            np.abs(weights) @ np.abs(self._product(term.factors)) if absolute else weights @ self._product(term.factors)
        )
        if term.divisor is not None:
            total = total / (self.law.floats_at(term.divisor, self.c)[0] @ self.u) ** len(term.factors)
        return np.asarray(np.abs(total) if absolute else total)

    def by_size(self, terms: Iterable[Term]) -> dict[Monomial, Array]:
        return {size: np.sum([self.value(term) for term in own], axis=0) for size, own in grouped(terms).items()}


def grouped(terms: Iterable[Term]) -> dict[Monomial, list[Term]]:
    """From the largest monomial down."""
    groups = defaultdict(list)
    for term in terms:
        groups[term.size].append(term)
    return dict(sorted(groups.items()))


def pieces(rows: Matrix, basis: Basis, blocks: Iterable[Block] = Block, unit: Monomial | None = None) -> Pieces:
    """Of rows that act on the basis's coordinates. The sizes are in units of `unit`."""
    found, field = [], rows.field
    filled = rows.pattern if field.exact or field.rounds else field.nonzero(rows.entries)
    for block in blocks:
        if filled[:, own := basis.places(block)].any():
            entries = field.zeros(rows.height, rows.width)
            entries[:, own] = rows.entries[:, own]
            found.append((SCALES[block] / unit if unit else SCALES[block], rows.like(entries)))
    return found


def taylor(
    cause: str,
    unit: Monomial,
    derivatives: Matrix | list[sympy.Expr],
    variables: Sequence[tuple[Pieces, int]],
    noisy: Indices | None = None,
    divisor: Forms | None = None,
) -> Iterator[Term]:
    """One partial derivative's terms, with each variable raised to its power and multiplied out by blocks.

    x* and the limit needed no such derivative, so the field may not hold it. Each row is then a term of its own.
    """
    if isinstance(derivatives, list):
        for r, value in enumerate(derivatives):
            rows = [([(size, form[[r]]) for size, form in own], power) for own, power in variables]
            if value != 0 and (first := variables[0][0]):
                terms = taylor(cause, unit, first[0][1].ones(1), rows, None if noisy is None else noisy[[r]])
                yield from (replace(term, common=value) for term in terms)
        return
    for choice in product(*(combinations_with_replacement(own, power) for own, power in variables)):
        repeats = math.prod(math.factorial(k) for own in choice for k in Counter(size for size, _ in own).values())
        sizes, factors = zip(*(piece for own in choice for piece in own), strict=True)
        if np.logical_and.reduce([factor.pattern.any(axis=1) for factor in factors]).any():
            share = derivatives / Matrix.of(derivatives.field, [repeats])
            yield Term(cause, math.prod(sizes, start=unit), share, factors, noisy, divisor)
