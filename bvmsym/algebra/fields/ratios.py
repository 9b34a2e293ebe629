"""Ratios of polynomials in parameters and irrational constants. A constant one is a plain FLINT rational."""

from __future__ import annotations

import copyreg
from collections.abc import Mapping
from typing import Any

from flint import fmpq, fmpq_mpoly, fmpq_mpoly_ctx

GENERATORS = 32
RING = fmpq_mpoly_ctx.get(("t", GENERATORS), "deglex")
ONE = RING.constant(1)

Squares = Mapping[int, fmpq_mpoly]
"""t² - p, for each generator t that is the square root of a prime p."""


class Ratio:
    """In lowest terms, with a monic denominator that is free of square roots. So equal ratios look alike."""

    __slots__ = ("above", "below", "squares")

    def __init__(self, above: fmpq_mpoly, below: fmpq_mpoly, squares: Squares) -> None:
        self.above, self.below, self.squares = above, below, squares

    def __add__(self, other: Ratio | fmpq) -> Ratio | fmpq:
        above, below = _parts(other)
        if below == self.below:
            return reduced(self.above + above, below, self.squares)
        return reduced(self.above * below + above * self.below, self.below * below, self.squares)

    def __mul__(self, other: Ratio | fmpq) -> Ratio | fmpq:
        if not isinstance(other, Ratio):
            return Ratio(self.above * other, self.below, self.squares) if other else fmpq(0)
        return reduced(self.above * other.above, self.below * other.below, self.squares)

    def __rtruediv__(self, other: fmpq | int) -> Ratio | fmpq:
        return reduced(self.below * other, self.above, self.squares)

    def __pow__(self, power: int) -> Ratio | fmpq:
        return (1 / self) ** -power if power < 0 else reduced(self.above**power, self.below**power, self.squares)

    def __neg__(self) -> Ratio:
        return Ratio(-self.above, self.below, self.squares)

    def __sub__(self, other: Ratio | fmpq) -> Ratio | fmpq:
        return self + -other

    def __rsub__(self, other: Ratio | fmpq) -> Ratio | fmpq:
        return -self + other

    def __truediv__(self, other: Ratio | fmpq) -> Ratio | fmpq:
        return self * (fmpq(1) / other)

    __radd__, __rmul__ = __add__, __mul__

    @property
    def degrees(self) -> list[int]:
        """In each generator."""
        return [int(max(pair)) for pair in zip(self.above.degrees(), self.below.degrees(), strict=True)]

    @property
    def shape(self) -> tuple[str, int]:
        """What it shares with its rational multiples, and about how much a product with it lengthens a formula."""
        length = max(len(self.above), len(self.below)) + sum(map(bool, self.degrees)) - 1
        return f"{self.above / self.above.leading_coefficient()}/{self.below}", length

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Ratio) and self.above == other.above and self.below == other.below

    def __hash__(self) -> int:
        return hash((str(self.above), str(self.below)))


def reduced(above: fmpq_mpoly, below: fmpq_mpoly, squares: Squares) -> Ratio | fmpq:
    for place, square in squares.items():
        below = below % square
        if below.degrees()[place] > 0:
            conjugate = below - 2 * RING.gen(place) * below.derivative(place)
            above, below = above * conjugate, below * conjugate % square
    for square in squares.values():
        above, below = above % square, below % square
    if above.is_zero():
        return fmpq(0)
    if not below.is_constant():
        common = above.gcd(below)
        above, below = above / common, below / common
    leading = below.leading_coefficient()
    if above.is_constant() and below.is_constant():
        return above.leading_coefficient() / leading
    return Ratio(above / leading, below / leading, squares)


def _parts(value: Ratio | fmpq) -> tuple[fmpq_mpoly | fmpq, fmpq_mpoly]:
    return (value.above, value.below) if isinstance(value, Ratio) else (value, ONE)


def _polynomial(names: tuple[str, ...], ordering: str, terms: dict[tuple[int, ...], fmpq]) -> fmpq_mpoly:
    return fmpq_mpoly_ctx.get(names, ordering).from_dict(terms)


def _pickled(polynomial: fmpq_mpoly) -> tuple[Any, ...]:
    ring = polynomial.context()
    terms = {tuple(map(int, powers)): value for powers, value in polynomial.terms()}
    return _polynomial, (ring.names(), ring.ordering().value, terms)


# FLINT's polynomials cannot be pickled by themselves, and a derivation must reach worker processes.
copyreg.pickle(fmpq_mpoly, _pickled)
