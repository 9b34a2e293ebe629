"""The normal law, on the line and on a half-line."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import sympy

from bvmsym.arrays import Array
from bvmsym.laws.estimate import to_float
from bvmsym.laws.named import NamedLaw, Notation, OneSided

if TYPE_CHECKING:
    from bvmsym.laws.half_line import HalfLine


@dataclass(frozen=True)
class Normal(NamedLaw):
    centre: sympy.Expr
    variance: sympy.Expr
    name = "Normal"

    @property
    def notation(self) -> Notation:
        return "N(", self.centre, ", ", self.variance, ")"

    @property
    def exact_mean(self) -> sympy.Expr:
        return self.centre

    @property
    def exact_variance(self) -> sympy.Expr:
        return self.variance

    def density(self, t: sympy.Expr) -> sympy.Expr:
        return sympy.exp(-((t - self.centre) ** 2) / (2 * self.variance)) / sympy.sqrt(2 * sympy.pi * self.variance)

    def _score(self, t: Array) -> Array:
        return (t - self.mean()) / self.std()

    def _pdf(self, t: Array) -> Array:
        return np.exp(-(self._score(t) ** 2) / 2) / (self.std() * math.sqrt(2 * math.pi))

    def _cdf(self, t: Array) -> Array:
        from scipy import special

        return special.ndtr(self._score(t))

    def _sf(self, t: Array) -> Array:
        return Normal(-self.centre, self.variance)._cdf(-t)

    def _ppf(self, q: Array) -> Array:
        from scipy import special

        return self.mean() + self.std() * special.ndtri(q)


@dataclass(frozen=True)
class TruncatedNormal(OneSided):
    """N(centre, variance), restricted to the half-line on which side * t ≥ 0."""

    centre: sympy.Expr
    variance: sympy.Expr
    side: int = 1

    @property
    def name(self) -> str:
        return "half-normal" if self.centre == 0 else "truncated normal"

    @property
    def notation(self) -> Notation:
        line = "[0, ∞)" if self.side > 0 else "(−∞, 0]"
        return "half-normal: " * (self.centre == 0), *Normal(self.centre, self.variance).notation, f" on {line}"

    @property
    def exact_mean(self) -> sympy.Expr:
        return self.centre + self.side * self.variance * self.inside(sympy.S.Zero)

    @property
    def exact_variance(self) -> sympy.Expr:
        return self.variance - self.exact_mean * (self.exact_mean - self.centre)

    def density(self, t: sympy.Expr) -> sympy.Expr:
        return sympy.Piecewise((self.inside(t), self.side * t >= 0), (0, True))

    def inside(self, t: sympy.Expr) -> sympy.Expr:
        mass = sympy.erfc(-self.side * self.centre / sympy.sqrt(2 * self.variance)) / 2
        return Normal(self.centre, self.variance).density(t) / mass

    @cached_property
    def line(self) -> "HalfLine":
        from bvmsym.laws.half_line import HalfLine

        return HalfLine(to_float(1 / self.variance), to_float(-self.side * self.centre / self.variance))

    @cached_property
    def _moments(self) -> tuple[float, float]:
        """Far in the tail the formulas cancel."""
        return self.side * float(self.line.mean), float(self.line.variance)

    def _radial(self, r: Array) -> tuple[Array, Array, Array]:
        log_sf = np.minimum(self.line.log_sf(r), 0)
        return np.exp(self.line.log_pdf(r)), 0.0 - np.expm1(log_sf), np.exp(log_sf)

    def _ppf(self, q: Array) -> Array:
        return self.side * self.line.inverse_log_sf(np.log1p(-q) if self.side > 0 else np.log(q))
