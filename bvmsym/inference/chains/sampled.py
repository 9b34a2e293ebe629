"""A law known from draws."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from bvmsym.arrays import Array
from bvmsym.inference.chains.diagnostics import effective_size
from bvmsym.inputs.arguments import probability
from bvmsym.laws.estimate import STANDARD_ERRORS, Estimate, batches
from bvmsym.laws.heavy import too_heavy
from bvmsym.laws.scalar import ScalarLaw

UNEVEN = 15
"""The kurtosis, or its like for a mean, past which an imprecise average may also have missed most of a tail."""


class Sampled(ScalarLaw):
    method = "sampling"
    caution = 1.0
    """How many times the draws' own skewness is allowed for."""

    def __init__(self, draws: Array, support: tuple[float, float] = (-np.inf, np.inf)) -> None:
        """Draws of shape (chains, draws)."""
        self.draws, self.support = draws, support

    @cached_property
    def sorted(self) -> Array:
        return np.sort(self.draws, axis=None)

    @cached_property
    def ess(self) -> float:
        """The least effective size, among those for the mean and for three quantiles."""
        below = self.draws[..., None] <= np.quantile(self.sorted, [0.05, 0.5, 0.95])
        return float(effective_size(np.concatenate([self.draws[..., None], below], axis=2)).min())

    def mean(self) -> Estimate:
        return _average(self.draws, self.caution)

    def var(self) -> Estimate:
        return _average((self.draws - self.draws.mean()) ** 2, self.caution)

    def _pdf(self, t: Array) -> Array:
        """A histogram's, smoothed."""
        heights, edges = np.histogram(self.sorted, max(10, round(2.5 * self.ess ** (1 / 3))), density=True)
        ends = np.maximum(1.5 * heights[[0, -1]] - 0.5 * heights[[1, -2]], 0)  # the slope goes on to each end
        inside = np.interp(t, [edges[0], *(edges[1:] + edges[:-1]) / 2, edges[-1]], [ends[0], *heights, ends[1]])
        return np.where((t < edges[0]) | (t > edges[-1]), 0, inside)

    def _cdf(self, t: Array) -> Array:
        return np.asarray(np.searchsorted(self.sorted, t, side="right") / len(self.sorted))

    def _cdf_error(self, t: Array) -> Array:
        return proportion_error(self._cdf(t), self.ess)

    def _ppf(self, q: Array) -> Array:
        return np.asarray(np.interp(q * len(self.sorted) - 0.5, np.arange(len(self.sorted)), self.sorted))

    def shortest_interval(self, level: float = 0.95) -> tuple[Estimate, Estimate]:
        level = probability("level", level)
        ends = _shortest(self.sorted, level)
        each = np.array([_shortest(np.sort(batch), level) for batch in batches(self.draws.ravel())])
        # The ends converge only as the cube root of the number of draws.
        errors = STANDARD_ERRORS * each.std(axis=0, ddof=1) / len(each) ** (1 / 3)
        for side, draw in ((0, self.sorted[0]), (1, self.sorted[-1])):
            if np.isfinite(self.support[side]) and ends[side] == draw:
                ends[side] = self.support[side]
        return Estimate(ends[0], errors[0]), Estimate(ends[1], errors[1])


class HeavySampled(Sampled):
    """For a law that need not be log-concave. It draws only when it must, since its tails may settle a moment."""

    caution = 3.0

    def __init__(self, draw: Callable[[], Array], support: tuple[float, float], is_light: bool = False) -> None:
        self._draw, self.support, self._is_light = draw, support, is_light

    @cached_property
    def draws(self) -> Array:  # type: ignore[override]
        return self._draw()

    def mean(self) -> Estimate:
        self._check(1, "mean")
        return super().mean()

    def var(self) -> Estimate:
        self._check(2, "variance")
        return super().var()

    def _check(self, order: int, name: str) -> None:
        """Every moment may be finite, and yet lie mostly where so many draws do not reach."""
        terms = np.abs(self.draws - self.draws.mean()) ** order
        size = _average(terms, self.caution)
        if not self._is_light and np.mean(terms**2) > UNEVEN * size**2 and size.error > size / 5:
            raise too_heavy(name)


def proportion_error(share: Array | float, size: float) -> Array:
    """The farther end of Wilson's interval, which is not zero at 0 or 1."""
    z = STANDARD_ERRORS**2 / size
    return (np.abs(0.5 - share) * z + np.sqrt(z * share * (1 - share) + z**2 / 4)) / (1 + z)


def _average(values: Array, caution: float) -> Estimate:
    """Skewed terms have a mean and a spread that fall short together, which Edgeworth's first term allows for."""
    root, spread = np.sqrt(effective_size(values[..., None])[0]), values.std()
    skewness = abs(np.mean(((values - values.mean()) / (spread or 1)) ** 3))
    widening = caution * skewness * (2 * STANDARD_ERRORS**2 + 1) / (6 * root)
    return Estimate(values.mean(), (STANDARD_ERRORS + widening) * spread / root)


def _shortest(ordered: Array, level: float) -> Array:
    span = min(int(np.ceil(level * len(ordered))), len(ordered) - 1)
    first = int((ordered[span:] - ordered[: len(ordered) - span]).argmin())
    return ordered[[first, first + span]]
