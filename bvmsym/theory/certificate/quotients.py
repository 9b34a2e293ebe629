"""Ratios of sparse polynomials whose denominators stay as products, since a gcd is too slow at high degree."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import reduce
from operator import add, mul

from flint import fmpq_mpoly

CANCEL_UP_TO = 2000  # degree, up to which a gcd is quick


@dataclass(frozen=True)
class Factor:
    """A monic polynomial, as a key."""

    polynomial: fmpq_mpoly

    def __hash__(self) -> int:
        return hash(self.polynomial.monomial(0))


@dataclass(frozen=True)
class Quotient:
    above: fmpq_mpoly
    below: Counter[Factor] = field(default_factory=Counter)

    @property
    def denominator(self) -> fmpq_mpoly:
        return self._expanded(self.below)

    def inverse(self) -> Quotient:
        monomial = self.above.term_content()
        below = Counter({Factor(t): int(k) for t, k in zip(monomial.context().gens(), monomial.degrees(), strict=True)})
        rest = self.above / monomial
        below[Factor(rest / rest.leading_coefficient())] += not rest.is_constant()
        return Quotient(self.denominator / rest.leading_coefficient(), +below)._cancelled()

    def __pow__(self, power: int) -> Quotient:
        if power < 0:
            return self.inverse() ** -power
        return Quotient(self.above**power, Counter({factor: k * power for factor, k in self.below.items()}))

    @staticmethod
    def sum(terms: Sequence[Quotient]) -> Quotient:
        below: Counter[Factor] = Counter()
        for term in terms:
            below |= term.below
        return Quotient(
            reduce(add, (term.above * term._expanded(below - term.below) for term in terms)), below
        )._cancelled()

    @staticmethod
    def product(factors: Sequence[Quotient]) -> Quotient:
        below = sum((factor.below for factor in factors), Counter())
        return Quotient(reduce(mul, (factor.above for factor in factors)), below)._cancelled()

    def _expanded(self, factors: Counter[Factor]) -> fmpq_mpoly:
        return math.prod((f.polynomial**k for f, k in factors.items()), start=self.above.context().constant(1))

    def _cancelled(self) -> Quotient:
        if (
            sum(f.polynomial.total_degree() * k for f, k in self.below.items()) + self.above.total_degree()
            > CANCEL_UP_TO
        ):
            return self
        above, below = self.above, Counter[Factor]()
        for factor in self.below.elements():
            common = above.gcd(factor.polynomial)
            above, factor = above / common, Factor(factor.polynomial / common)
            below[factor] += not factor.polynomial.is_one()
        return Quotient(above, +below)
