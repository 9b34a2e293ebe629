"""Laws on an interval, and named laws that are moved along the line."""

from abc import abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import sympy

from bvmsym.arrays import Array
from bvmsym.laws.estimate import to_float
from bvmsym.laws.named import NamedLaw, Notation, spelt
from bvmsym.laws.normal import Normal
from bvmsym.laws.scalar import Affine

if TYPE_CHECKING:
    from bvmsym.laws.half_line import HalfLine

NODES = 120
NEGLIGIBLE = -45.0  # the logarithm of a tail that no moment sees


@dataclass(frozen=True)
class OnInterval(NamedLaw):
    low: sympy.Expr
    high: sympy.Expr

    @cached_property
    def support(self) -> tuple[float, float]:  # type: ignore[override]
        return to_float(self.low), to_float(self.high)

    @property
    def _interval(self) -> Notation:
        return " on [", self.low, ", ", self.high, "]"

    @abstractmethod
    def inside(self, t: sympy.Expr) -> sympy.Expr: ...

    def density(self, t: sympy.Expr) -> sympy.Expr:
        return sympy.Piecewise((self.inside(t), (t >= self.low) & (t <= self.high)), (0, True))


@dataclass(frozen=True)
class Beta(OnInterval):
    """Its density goes as (t - low)^(alpha - 1) (high - t)^(beta - 1)."""

    alpha: sympy.Expr
    beta: sympy.Expr

    @property
    def name(self) -> str:
        return spelt(self.notation)

    @property
    def notation(self) -> Notation:
        if self.alpha == self.beta == 1:
            return "Uniform(", self.low, ", ", self.high, ")"
        return "Beta(", self.alpha, ", ", self.beta, ")", *self._interval * ((self.low, self.high) != (0, 1))

    @property
    def exact_mean(self) -> sympy.Expr:
        return (self.beta * self.low + self.alpha * self.high) / (self.alpha + self.beta)

    @property
    def exact_variance(self) -> sympy.Expr:
        total = self.alpha + self.beta
        return (self.high - self.low) ** 2 * self.alpha * self.beta / (total**2 * (total + 1))

    def inside(self, t: sympy.Expr) -> sympy.Expr:
        a, b = self.alpha, self.beta
        mass = sympy.gamma(a) * sympy.gamma(b) / sympy.gamma(a + b) * (self.high - self.low) ** (a + b - 1)
        return (t - self.low) ** (a - 1) * (self.high - t) ** (b - 1) / mass

    @cached_property
    def _frozen(self) -> Any:
        from scipy import stats

        return stats.beta(float(self.alpha), float(self.beta), self.support[0], self.support[1] - self.support[0])

    def _pdf(self, t: Array) -> Array:
        with np.errstate(divide="ignore"):
            return np.asarray(np.exp(self._frozen.logpdf(t)))

    def _cdf(self, t: Array) -> Array:
        return np.asarray(self._frozen.cdf(t))

    def _sf(self, t: Array) -> Array:
        return np.asarray(self._frozen.sf(t))

    def _ppf(self, q: Array) -> Array:
        return np.asarray(self._frozen.ppf(q))

    def _shortest_tail(self, level: float, low: float, high: float) -> float:
        """With a pole at each end, the shortest interval starts from one of them."""
        if self.alpha < 1 and self.beta < 1:
            return low if self.alpha <= self.beta else high
        return super()._shortest_tail(level, low, high)


@dataclass(frozen=True)
class Truncated(OnInterval):
    """The density exp(-slope t - curvature t²/2): a normal or an exponential law, cut to an interval."""

    curvature: sympy.Expr
    slope: sympy.Expr

    @property
    def name(self) -> str:
        return "truncated exponential" if self.curvature == 0 else "truncated normal"

    @property
    def notation(self) -> Notation:
        whole = ("Exp(", self.slope, ")") if self.curvature == 0 else self._normal.notation
        return *whole, *self._interval

    @property
    def _normal(self) -> Normal:
        return Normal(-self.slope / self.curvature, 1 / self.curvature)

    def inside(self, t: sympy.Expr) -> sympy.Expr:
        if self.curvature == 0:
            low, there, high = (sympy.exp(-self.slope * (point - self.low)) for point in (self.low, t, self.high))
            return self.slope * there / (low - high)
        centre, width = self._normal.centre, sympy.sqrt(2 * self._normal.variance)
        # Beside the centre, the difference is taken in the tail that keeps its digits.
        side = 1 if (self.low - centre).is_positive else -1 if (centre - self.high).is_positive else 0
        low, high = (
            -side * sympy.erfc(side * (end - centre) / width) if side else sympy.erf((end - centre) / width)
            for end in (self.low, self.high)
        )
        return 2 * self._normal.density(t) / (high - low)

    @property
    def _is_rounded(self) -> bool:
        """The formulas can cancel, so floats do not go through them."""
        return bool(sympy.Tuple(self.low, self.high, self.curvature, self.slope).has(sympy.Float))

    @property
    def exact_mean(self) -> sympy.Expr:
        """By parts, E[h(t)(slope + curvature t)] = E h'(t) + h p at the low end - h p at the high end."""
        if self._is_rounded:
            return sympy.Float(self.mean())
        if self.curvature == 0:
            return (1 + self._at_ends(1)) / self.slope
        return (self._at_ends(0) - self.slope) / self.curvature

    @property
    def exact_variance(self) -> sympy.Expr:
        if self._is_rounded:
            return sympy.Float(self.var())
        if self.curvature == 0:
            length = self.high - self.low
            return 1 / self.slope**2 - (length / (2 * sympy.sinh(self.slope * length / 2))) ** 2
        return (1 + self._at_ends(1) - self.slope * self.exact_mean) / self.curvature - self.exact_mean**2

    def _at_ends(self, power: int) -> sympy.Expr:
        return self.low**power * self.inside(self.low) - self.high**power * self.inside(self.high)

    @cached_property
    def _from_top(self) -> tuple[float, int, "HalfLine", float]:
        """The end of higher density, the way in from it, the law of the distance without the far end, and its mass."""
        from bvmsym.laws.half_line import HalfLine

        side = 1 if to_float(self.slope + self.curvature * (self.low + self.high) / 2) >= 0 else -1
        end = self.low if side > 0 else self.high
        line = HalfLine(to_float(self.curvature), side * to_float(self.slope + self.curvature * end))
        return float(end), side, line, float(-np.expm1(line.log_sf(to_float(self.high - self.low))))

    @cached_property
    def _is_flat(self) -> bool:
        """Whether the density varies so little that differences of its tails would cancel."""
        line, length = self._from_top[2], self.support[1] - self.support[0]
        return bool(length * (abs(line.slope) + line.curvature * length) < 1)

    def _heights(self, r: Array) -> Array:
        line = self._from_top[2]
        return np.asarray(np.exp(-r * (line.slope + line.curvature * r / 2)))

    def _flat_mass(self, start: Array | float, stop: Array | float) -> Array:
        nodes, weights = np.polynomial.legendre.leggauss(12)
        half = np.asarray(stop - start) / 2
        return np.asarray(half * (self._heights((start + half)[..., None] + half[..., None] * nodes) @ weights))

    @cached_property
    def _moments(self) -> tuple[float, float]:
        end, side, line, _ = self._from_top
        length = self.support[1] - self.support[0]
        stop = min(length, float(line.inverse_log_sf(NEGLIGIBLE)))
        start = max(0.0, 2 * float(line.mean) - stop) if stop < length and line.slope < 0 else 0.0
        nodes, weights = np.polynomial.legendre.leggauss(NODES)
        r = start + (stop - start) * (nodes + 1) / 2
        shares = weights * (self._heights(r) if self._is_flat else np.exp(line.log_pdf(r)))
        mean = np.average(r, weights=shares)
        return float(end + side * mean), float(np.average((r - mean) ** 2, weights=shares))

    def _distance(self, t: Array) -> Array:
        end, side, _, _ = self._from_top
        return side * (np.clip(t, *self.support) - end)

    def _pdf(self, t: Array) -> Array:
        _, _, line, mass = self._from_top
        r, (low, high) = self._distance(t), self.support
        inside = self._heights(r) / self._flat_mass(0, high - low) if self._is_flat else np.exp(line.log_pdf(r)) / mass
        return np.where((t >= low) & (t <= high), inside, 0)

    def _chances(self, t: Array) -> tuple[Array, Array]:
        """Of a value below t, and of one above."""
        _, side, line, mass = self._from_top
        r, length = self._distance(t), self.support[1] - self.support[0]
        if self._is_flat:
            near, far = np.array([self._flat_mass(0, r), self._flat_mass(r, length)]) / self._flat_mass(0, length)
        else:
            here, last = np.minimum(line.log_sf(r), 0), line.log_sf(length)
            near, far = np.clip([-np.expm1(here) / mass, -np.exp(here) * np.expm1(last - here) / mass], 0, 1)
        return (near, far) if side > 0 else (far, near)

    def _cdf(self, t: Array) -> Array:
        return self._chances(t)[0]

    def _sf(self, t: Array) -> Array:
        return self._chances(t)[1]


@dataclass(frozen=True)
class Shifted(NamedLaw):
    law: NamedLaw
    shift: sympy.Expr

    @property
    def name(self) -> str:
        return spelt((self.shift, " + ", self.law.name)).replace("+ -", "- ")

    @property
    def notation(self) -> Notation:
        first, *rest = (part for part in self.law.notation if part != "")
        return self.shift, f" + {first}".replace("+ −", "− "), *rest

    @property
    def exact_mean(self) -> sympy.Expr:
        return self.shift + self.law.exact_mean

    @property
    def exact_variance(self) -> sympy.Expr:
        return self.law.exact_variance

    def density(self, t: sympy.Expr) -> sympy.Expr:
        return self.law.density(t - self.shift)

    @cached_property
    def _numbers(self) -> Affine:
        return Affine(self.law, to_float(self.shift), 1.0)

    @cached_property
    def support(self) -> tuple[float, float]:  # type: ignore[override]
        return self._numbers.support

    @cached_property
    def _moments(self) -> tuple[float, float]:
        return self._numbers.mean(), self._numbers.var()

    def _pdf(self, t: Array) -> Array:
        return self._numbers._pdf(t)

    def _cdf(self, t: Array) -> Array:
        return self._numbers._cdf(t)

    def _sf(self, t: Array) -> Array:
        return self._numbers._sf(t)

    def _ppf(self, q: Array) -> Array:
        return self._numbers._ppf(q)


def shifted(law: NamedLaw, shift: sympy.Expr) -> NamedLaw:
    return law if shift == 0 else Shifted(law, shift)
