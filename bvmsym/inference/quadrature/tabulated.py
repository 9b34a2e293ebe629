"""A law whose density is known by quadrature, as a polynomial on each of some panels."""

from collections.abc import Callable
from functools import cached_property

import numpy as np
from numpy.polynomial import legendre
from numpy.typing import ArrayLike
from scipy.special import xlogy

from bvmsym.arrays import Array
from bvmsym.errors import PrecisionError
from bvmsym.inference.quadrature.panels import NODES, ORDER, POWER, TO_INTEGRAL, WEIGHTS, Panels, evaluated, inverted
from bvmsym.inference.quadrature.region import LOST, Region
from bvmsym.inference.quadrature.rule import integrate
from bvmsym.inputs.arguments import reals
from bvmsym.laws.estimate import Estimate
from bvmsym.laws.scalar import EDGE, Affine, ScalarLaw

AT_NODES = legendre.legvander(NODES, ORDER - 1) * WEIGHTS[:, None]
SLIGHT = 1e-5


class Tabulated(ScalarLaw):
    method = "quadrature"

    def __init__(
        self,
        panels: Panels,
        support: tuple[float, float],
        inherited: float = 0.0,
        log_density: Callable[[float], float] | None = None,
    ) -> None:
        """The panels need not be normalised. `inherited` is any further error, as a share of their mass.

        `log_density` works out one point afresh, in the panels' units.
        """
        self._log_density = log_density
        self.panels, self.support, self.inherited = panels, support, inherited + LOST
        total = panels.mass.sum()
        self.series, self.errors, self.masses = panels.series / total, panels.error / total, panels.mass / total
        self.error = 2 * float(self.errors.sum()) + self.inherited
        self.before = np.concatenate([[0], np.cumsum(self.masses)])
        self.starts = np.maximum.accumulate(panels.point(-panels.side))
        self.ends = float(self.starts[0]), float(panels.point(panels.side)[-1])

    def mean(self) -> Estimate:
        offset, error = self._moment(1, self._middle)
        return Estimate(self._middle + offset, error + self.error * abs(offset) + 10 * self.inherited * self.spread())

    def var(self) -> Estimate:
        variance, error = self._moment(2, float(self.mean()))
        return Estimate(variance, error + (self.error + 100 * self.inherited) * variance)

    @cached_property
    def _middle(self) -> float:
        return float(self.panels.point(np.zeros(1))[np.searchsorted(self.before, 0.5) - 1])

    def _moment(self, order: int, centre: float) -> tuple[float, float]:
        panels, power = self.panels, self.panels.kind == POWER
        start = panels.origin - centre
        with np.errstate(all="ignore"):
            values = (start + panels.side * panels.distance(NODES[:, None])) ** order
            means = [panels.side**k * np.exp(k * panels.a) * panels.b / (panels.b - k) for k in (1, 2)]
            exact = start + means[0] if order == 1 else start**2 + 2 * start * means[0] + means[1]
            parts = np.where(power, self.masses * exact, (AT_NODES @ self.series.T * values).sum(axis=0))
            sizes = np.where(
                power, np.abs(exact) * (1 + np.abs(panels.b / (panels.b - order))), np.abs(values).max(axis=0)
            )
            found = parts[self.masses != 0].sum(), (self.errors * sizes)[self.masses != 0].sum()
        if not np.isfinite(found).all():
            raise PrecisionError("This moment is finite, but lies past the range of double precision.")
        return found

    def _located(self, t: Array) -> tuple[Array, Panels, Array, Array]:
        which = np.clip(np.searchsorted(self.starts, t, side="right") - 1, 0, len(self.starts) - 1)
        panel = self.panels[which]
        distance = panel.side * (t - panel.origin)
        return which, panel, distance, panel.local(distance)

    def _pdf(self, t: Array) -> Array:
        which, panel, distance, x = self._located(t)
        with np.errstate(all="ignore"):
            height = np.maximum(evaluated(self.series[which], x), 0) / panel.stretch(x, distance)
            power = self.masses[which] * np.abs(panel.b) * np.exp(panel.b * panel.a - xlogy(panel.b + 1, distance))
        height = np.nan_to_num(np.where(panel.kind == POWER, power, height), posinf=np.inf)
        return np.where((t < self.ends[0]) | (t > self.ends[1]), 0, height)

    def logpdf(self, t: ArrayLike) -> Array:
        """The panels have an absolute accuracy, and so say nothing of the logarithm where the density is slight."""
        t = reals("t", t)
        values = np.array(super().logpdf(t))
        if self._log_density is not None:
            slight = (values < np.log(SLIGHT / self.spread())) & (t > self.support[0]) & (t < self.support[1])
            values[slight] = np.array([*map(self._log_density, t[slight])]) - np.log(self.panels.mass.sum())
        return values[()]

    def _cdf(self, t: Array) -> Array:
        which, panel, _, x = self._located(t)
        within = evaluated(self.series[which] @ TO_INTEGRAL, x)
        inside = np.clip(np.where(panel.side > 0, self.before[which] + within, self.before[which + 1] - within), 0, 1)
        return np.where(t <= self.ends[0], 0, np.where(t >= self.ends[1], 1, inside))

    def _cdf_error(self, t: Array) -> Array:
        return np.full(t.shape, self.error)

    def _ppf(self, q: Array) -> Array:
        which = np.clip(np.searchsorted(self.before, q) - 1, 0, len(self.masses) - 1)
        panel = self.panels[which]
        mass = np.where(panel.side > 0, q - self.before[which], self.before[which + 1] - q)
        return panel.point(inverted(self.series[which], mass))

    def _shortest_tail(self, level: float, low: float, high: float) -> float:
        """The law may have several modes, so the best of many intervals is found first."""
        tails = np.linspace(low, high, 400)
        best = int(np.diff(self._quantiles(np.array([tails, tails + level])), axis=0).argmin())
        return super()._shortest_tail(level, tails[max(best - 1, 0)], tails[min(best + 1, len(tails) - 1)])


def standard_range(law: ScalarLaw, centre: float, unit: float) -> Array:
    """The ends of a law's support, or points beyond which it has next to no mass, in the given units."""
    ends = law._quantiles(np.array([EDGE, 1 - EDGE]))
    near = np.abs(np.array(law.support) - ends) < 5 * law.spread()
    return (np.where(near, law.support, ends) - centre) / unit


def convolved(first: ScalarLaw, second: ScalarLaw) -> ScalarLaw:
    """The law of a sum of two independent variables."""
    narrow, wide = sorted((first, second), key=lambda law: float(law.var()))
    (m, s), (n, t) = ((float(law.mean()), float(law.std())) for law in (narrow, wide))
    (a, b), (c, d) = standard_range(narrow, m, s), standard_range(wide, n, t)
    ratio, narrow_pdf, wide_pdf = s / t, _quick_pdf(narrow, m, s, a, b), _quick_pdf(wide, n, t, c, d)

    def density(v: Array) -> Array:  # of the standardised sum, and the standardised narrow term
        return (narrow_pdf(v[..., 1]) * wide_pdf(v[..., 0] - ratio * v[..., 1]))[None]

    constraints = np.array([[1, -ratio], [-1, ratio]])
    region = Region(constraints, np.array([-c, d]), np.array([c + ratio * a, a]), np.array([d + ratio * b, b]))
    inherited = sum(float(law._cdf_error(np.array(0.0)) or 0) for law in (first, second))
    low, high = (np.add(first.support, second.support) - m - n) / t
    return Affine(Tabulated(integrate(density, region).panels, (low, high), inherited), m + n, t)


def _quick_pdf(law: ScalarLaw, mean: float, sd: float, low: float, high: float) -> Callable[[Array], Array]:
    """Of the standardised variable. One that is slow to evaluate is tabulated first."""

    def pdf(v: Array) -> Array:
        return sd * law._pdf(mean + sd * v)

    if not law.is_slow:
        return pdf
    region = Region(np.zeros((0, 1)), np.zeros(0), np.array([low]), np.array([high]))
    panels = integrate(lambda v: pdf(v[..., 0])[None], region.with_kinks(np.ones((1, 1)), np.array([mean / sd]))).panels
    return Tabulated(panels, (low, high), 0.0)._pdf
