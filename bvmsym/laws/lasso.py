"""The laws that one kink leaves: the asymmetric Laplace law, and a normal law with a Laplace factor."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import sympy

from bvmsym.arrays import Array
from bvmsym.laws.gammas import Gammas
from bvmsym.laws.named import NamedLaw, Notation
from bvmsym.laws.normal import Normal, TruncatedNormal


class AsymmetricLaplace(Gammas):
    """The difference of two exponential variables."""

    @classmethod
    def of(cls, above: sympy.Expr, below: sympy.Expr) -> Self:
        """From the rates on the two sides of 0."""
        terms = (1 / above, 1, below / (above + below)), (-1 / below, 1, above / (above + below))
        return cls(frozenset(terms), frozenset({-1 / below}))

    @property
    def notation(self) -> Notation:
        below, above = sorted((scale for scale, _, _ in self.terms), key=lambda scale: scale not in self.negative)
        return laplace_notation(1 / above, -1 / below)


def laplace_notation(above: sympy.Expr, below: sympy.Expr) -> Notation:
    """From the rates on the two sides of 0."""
    if above != below:
        return "asymmetric Laplace(rate ", above, " above 0, rate ", below, " below)"
    return ("Laplace",) if above == 1 else ("Laplace(scale ", 1 / above, ")")


@dataclass(frozen=True)
class Lasso(NamedLaw):
    """The density of N(centre, variance) times exp(-rate |t|). On each side of 0 it is a truncated normal."""

    centre: sympy.Expr
    variance: sympy.Expr
    rate: sympy.Expr
    name = "lasso"

    @property
    def notation(self) -> Notation:
        return "lasso: ", *Normal(self.centre, self.variance).notation, " with a kink of rate ", self.rate

    @cached_property
    def _halves(self) -> list[TruncatedNormal]:
        return [
            TruncatedNormal(self.centre - side * self.rate * self.variance, self.variance, side) for side in (1, -1)
        ]

    @cached_property
    def _exact_shares(self) -> list[sympy.Expr]:
        """The density is continuous at 0, so each side's mass is in inverse proportion to its own height there."""
        masses = [1 / half.inside(sympy.S.Zero) for half in self._halves]
        return [mass / sum(masses) for mass in masses]

    @property
    def exact_mean(self) -> sympy.Expr:
        if self.centre == 0:
            return sympy.S.Zero
        return self.centre - self.rate * self.variance * (self._exact_shares[0] - self._exact_shares[1])

    @property
    def exact_variance(self) -> sympy.Expr:
        """By Stein's identity, E t(t - centre)/variance + rate E|t| = 1."""
        size = sum(
            share * half.side * half.exact_mean for share, half in zip(self._exact_shares, self._halves, strict=True)
        )
        return self.variance * (1 - self.rate * size) + self.exact_mean * (self.centre - self.exact_mean)

    def density(self, t: sympy.Expr) -> sympy.Expr:
        above, below = (share * half.inside(t) for share, half in zip(self._exact_shares, self._halves, strict=True))
        return sympy.Piecewise((above, t >= 0), (below, True))

    @cached_property
    def _shares(self) -> Array:
        logs = np.array([half.line.log_mass for half in self._halves])
        return np.asarray(np.exp(logs - np.logaddexp(*logs)))

    @cached_property
    def _moments(self) -> tuple[float, float]:
        means, variances = np.transpose([(half.mean(), half.var()) for half in self._halves])
        mean = float(self._shares @ means)
        return mean, float(self._shares @ (variances + (means - mean) ** 2))

    def _pdf(self, t: Array) -> Array:
        return np.where(t >= 0, *(share * half._pdf(t) for share, half in zip(self._shares, self._halves, strict=True)))

    def _cdf(self, t: Array) -> Array:
        return np.asarray(sum(share * half._cdf(t) for share, half in zip(self._shares, self._halves, strict=True)))

    def _sf(self, t: Array) -> Array:
        return np.asarray(sum(share * half._sf(t) for share, half in zip(self._shares, self._halves, strict=True)))
