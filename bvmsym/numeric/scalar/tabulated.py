"""A law whose density is known by quadrature, as a polynomial on each of some panels."""

from typing import Any

import numpy as np
from numpy.polynomial import legendre

from bvmsym.numeric.estimate import Array, Estimate
from bvmsym.numeric.quadrature import NODES, ORDER, TO_INTEGRAL, WEIGHTS, Integral, integrate
from bvmsym.numeric.region import LOST, Region
from bvmsym.numeric.scalar.base import EDGE, Affine, ScalarLaw


class Tabulated(ScalarLaw):
    method = "quadrature"

    def __init__(self, integral: Integral, bounded: tuple[bool, bool], inherited: float = 0.0) -> None:
        """`bounded` says which ends of the panels are ends of the support, and not cuts through a tail."""
        self.starts, self.halves = integral.starts, (integral.stops - integral.starts) / 2
        self.series = integral.series / integral.total[0]
        self.error = 2 * float(integral.error[0] / integral.total[0]) + LOST + inherited
        self.running = self.series @ TO_INTEGRAL * self.halves[:, None]
        self.before = np.concatenate([[0], np.cumsum(2 * self.halves * self.series[:, 0])])
        self.ends = float(integral.starts[0]), float(integral.stops[-1])
        self.support = (self.ends[0] if bounded[0] else -np.inf, self.ends[1] if bounded[1] else np.inf)
        points = (self.starts + self.halves)[:, None] + self.halves[:, None] * NODES
        masses = self.series @ legendre.legvander(NODES, ORDER - 1).T * WEIGHTS * self.halves[:, None]
        self._mean = float((points * masses).sum())
        self._variance = float(((points - self._mean) ** 2 * masses).sum())

    def mean(self) -> Any:
        return Estimate(self._mean, self.error * 10 * self._variance**0.5)

    def var(self) -> Any:
        return Estimate(self._variance, self.error * 100 * self._variance)

    def _local(self, t: Array, coefficients: Array) -> tuple[Any, Array]:
        panel = np.clip(np.searchsorted(self.starts, t, side="right") - 1, 0, len(self.starts) - 1)
        local = np.clip((t - self.starts[panel]) / self.halves[panel] - 1, -1, 1)
        return panel, legendre.legval(local, np.moveaxis(coefficients[panel], -1, 0), tensor=False)

    def _pdf(self, t: Array) -> Array:
        return np.where((t < self.ends[0]) | (t > self.ends[1]), 0, np.maximum(self._local(t, self.series)[1], 0))

    def _cdf(self, t: Array) -> Array:
        panel, within = self._local(t, self.running)
        return np.where(
            t <= self.ends[0], 0, np.where(t >= self.ends[1], 1, np.clip(self.before[panel] + within, 0, 1))
        )

    def _cdf_error(self, t: Array) -> Any:
        return np.full(t.shape, self.error)


def standard_range(law: ScalarLaw, centre: float, unit: float) -> Array:
    """The ends of a law's support, or points beyond which it has next to no mass, in the given units."""
    ends = np.array(getattr(law, "ends", None) or law._quantiles(np.array([EDGE, 1 - EDGE])))
    near = np.abs(np.array(law.support) - ends) < 5 * float(law.std())
    return (np.where(near, law.support, ends) - centre) / unit


def convolved(first: ScalarLaw, second: ScalarLaw) -> ScalarLaw:
    """The law of a sum of two independent variables."""
    narrow, wide = sorted((first, second), key=lambda law: float(law.var()))
    (m, s), (n, t) = ((float(law.mean()), float(law.std())) for law in (narrow, wide))
    (a, b), (c, d) = standard_range(narrow, m, s), standard_range(wide, n, t)
    ratio = s / t

    def density(v: Array) -> Array:  # of the standardised sum, and the standardised narrow term
        return (s * t * narrow._pdf(m + s * v[..., 1]) * wide._pdf(n + t * (v[..., 0] - ratio * v[..., 1])))[None]

    walls = np.array([[1, -ratio], [-1, ratio]])
    region = Region(walls, np.array([-c, d]), np.array([c + ratio * a, a]), np.array([d + ratio * b, b]))
    inherited = sum(float(law._cdf_error(np.array(0.0)) or 0) for law in (first, second))
    bounded = np.isfinite(np.add(first.support, second.support))
    return Affine(Tabulated(integrate(density, region), (bounded[0], bounded[1]), inherited), m + n, t)
