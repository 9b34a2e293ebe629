"""Total variation, sup |P(E) - Q(E)|, between two densities."""

import numpy as np

from bvmsym.arrays import Array
from bvmsym.inference.chains.bridge import sampled_distance
from bvmsym.inference.density import Density
from bvmsym.inference.neg_log_density import NegLogDensity
from bvmsym.inference.quadrature.region import LOST, Region, enclosing
from bvmsym.inference.quadrature.rule import integrate
from bvmsym.inference.quadrature.tabulated import standard_range
from bvmsym.laws.estimate import STANDARD_ERRORS, Estimate, error_of
from bvmsym.laws.scalar import ScalarLaw


def by_quadrature(
    first: NegLogDensity,
    first_mass: float,
    second: NegLogDensity,
    second_mass: float,
    start: Array,
    tolerance: float | None,
) -> Estimate:
    """1 - ∫min(p, q), over the domain that they share. The masses are logarithms."""
    frame = Density.of(first + second, start).frame.turned(np.sqrt(2) * np.eye(first.size))
    p, q = (exponent.reframed(frame.origin, frame.axes) for exponent in (first, second))

    def exponents(v: Array) -> Array:
        return np.array([p.value(v) + first_mass, q.value(v) + second_mass]) - frame.log_volume

    region = enclosing(lambda v: exponents(v).max(axis=0), frame.exponent.constraints, frame.exponent.slack)
    region = region.with_kinks(frame.exponent.kinks.maps, frame.exponent.kinks.shift)
    integral = integrate(lambda v: np.exp(-exponents(v)), region, tolerance, least=True)
    error = integral.error[0] + error_of(first_mass) + error_of(second_mass) + 10 * LOST
    return Estimate(np.clip(1 - integral.total[0], 0, 1), error)


def by_sampling(first: NegLogDensity, first_draws: Array, second: NegLogDensity, second_draws: Array) -> Estimate:
    # A draw lies inside its own constraints, whatever rounding says.
    at_first = second.on_domain(first_draws) - first.value(first_draws)
    return sampled_distance(at_first, second.value(second_draws) - first.on_domain(second_draws))


def on_the_line(first: ScalarLaw, second: ScalarLaw) -> Estimate:
    if not first.spread() or not second.spread():
        return Estimate(1.0)
    if "sampling" in (first.method, second.method):
        return _binned(first, second)
    narrow = min(first, second, key=lambda law: law.spread())
    centre, unit = float(narrow.median()), narrow.spread()
    ranges = np.array([standard_range(law, centre, unit) for law in (first, second)])
    low, high = ranges[:, :1].max(axis=0), ranges[:, 1:].min(axis=0)
    error = 10 * LOST + sum(float(error_of(law.cdf(centre))) for law in (first, second))
    if low >= high:
        return Estimate(1.0, error)
    region = Region(np.zeros((0, 1)), np.zeros(0), low, high)
    integral = integrate(
        lambda v: unit * np.array([law.pdf(centre + unit * v[..., 0]) for law in (first, second)]),
        region,
        1e-9,
        least=True,
    )
    return Estimate(np.clip(1 - integral.total[0], 0, 1), error + integral.error[0])


def _binned(first: ScalarLaw, second: ScalarLaw) -> Estimate:
    """Over bins of about equal mass. The error allows for noise, which inflates the sum, and for coarse bins."""
    size = (
        sum(
            1 / (STANDARD_ERRORS / 2 / law.cdf(law.median()).error) ** 2
            for law in (first, second)
            if law.method == "sampling"
        )
        ** -1
    )
    bins = max(4, round(size ** (1 / 3) / 2))
    levels = np.arange(1, bins) / bins
    edges = np.sort(np.concatenate([np.asarray(law.ppf(levels)) for law in (first, second)]))
    gaps = np.concatenate([[0], np.asarray(first.cdf(edges)) - np.asarray(second.cdf(edges)), [0]])
    fine, coarse = (
        np.abs(np.diff(gaps)).sum() / 2,
        np.abs(np.diff(gaps[::2] if len(gaps) % 2 else np.append(gaps[::2], 0))).sum() / 2,
    )
    noise = (np.sqrt(2 * bins / (2 * np.pi)) + STANDARD_ERRORS / 2) / np.sqrt(size)
    return Estimate(fine, noise + fine - coarse)
