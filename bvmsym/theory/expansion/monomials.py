"""Products of powers of σ and γ, and which of them can lead as the noise vanishes."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass

import sympy

from bvmsym import symbols
from bvmsym.theory.blocks import Block


@dataclass(frozen=True)
class Monomial:
    """By its two powers."""

    sigma: int = 0
    gamma: int = 0

    def __mul__(self, other: Monomial) -> Monomial:
        return Monomial(self.sigma + other.sigma, self.gamma + other.gamma)

    def __truediv__(self, other: Monomial) -> Monomial:
        return Monomial(self.sigma - other.sigma, self.gamma - other.gamma)

    def __lt__(self, other: Monomial) -> bool:
        return (self.order, self.sigma) < (other.order, other.sigma)

    @property
    def order(self) -> int:
        """Its power of γ, once σ is written as cγ²."""
        return 2 * self.sigma + self.gamma

    def swamps(self, other: Monomial) -> bool:
        """Whether the other is of smaller order on every path that (28) allows."""
        return other.sigma >= self.sigma and other.order > self.order > 0

    @property
    def written(self) -> sympy.Expr:
        return symbols.sigma**self.sigma * symbols.gamma**self.gamma

    def at(self, sigma: float, gamma: float) -> float:
        return math.exp(min(self.sigma * math.log(sigma) + self.gamma * math.log(gamma), 300))


ONE, C = Monomial(), Monomial(1, -2)
SCALES = {
    block: Monomial(*(int(block.scale.as_coeff_exponent(s)[1]) for s in (symbols.sigma, symbols.gamma)))
    for block in Block
}


def unswamped(sizes: Iterable[Monomial], by: Iterable[Monomial]) -> list[Monomial]:
    larger = set(by)
    return sorted(size for size in set(sizes) if not any(other.swamps(size) for other in larger))
