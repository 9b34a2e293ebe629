"""Repeated sampling: how a Bayes estimator varies with the data, and how often credible intervals cover."""

from concurrent.futures import Executor
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import sympy
from numpy.typing import ArrayLike

from bvmsym.arrays import Array
from bvmsym.inference.chains.sampled import proportion_error
from bvmsym.inference.law import DensityLaw
from bvmsym.inputs.given import Loss
from bvmsym.laws.estimate import Estimate, Estimates, estimated
from bvmsym.laws.scalar import ScalarLaw
from bvmsym.limit.functional import Marginal
from bvmsym.progress import spread
from bvmsym.studies.comparison import Rescaled
from bvmsym.studies.rescaled import Coordinates
from bvmsym.theory.derivation import Derivation

DRAWS = 2000  # for each replicate that needs sampling
GROUP = 10


@dataclass(frozen=True, eq=False)
class Design:
    derivation: Derivation
    marginal: Marginal | None
    """The functional that is estimated, or None for all the limit's coordinates."""
    sigma: float
    gamma: float
    loss: Loss
    level: float


@dataclass(frozen=True, eq=False)
class Replicates:
    """Arrays with a row for each replicate, on the limit's scale: of wᵀ(x - x*)/scale, or else of u."""

    design: Design
    estimates: Array
    intervals: Array
    """Equal-tailed, with the two ends along the last axis."""
    limit_estimates: Array
    """The same estimator under the limit law, for the same data: Theorem 2's approximation."""
    limit_intervals: Array
    truth: Array
    """x_true on that scale, or x* where there is no truth. x* is at zero."""

    @property
    def coverage(self) -> Estimate | Estimates:
        """The share of the posterior's intervals that hold the true value."""
        return _share_holding(self.intervals, self.truth)

    @property
    def coverage_of_x_star(self) -> Estimate | Estimates:
        return _share_holding(self.intervals, 0 * self.truth)

    @property
    def limit_coverage(self) -> Estimate | Estimates:
        return _share_holding(self.limit_intervals, self.truth)


def _share_holding(intervals: Array, target: Array) -> Estimate | Estimates:
    share = ((intervals[..., 0] <= target) & (target <= intervals[..., 1])).mean(axis=0)
    return estimated(share, proportion_error(share, len(intervals)))


def repeat(design: Design, replicates: int, rng: np.random.Generator, executor: Executor | None) -> Replicates:
    derivation = design.derivation
    law = derivation.geometry.limit
    if law.restricted and (design.marginal is None or design.marginal.scale == 1):
        derivation.require_truth()
    coordinates = Coordinates(derivation, law)
    mean = np.broadcast_to(np.array(law.truth.y_exact, dtype=float), (replicates, derivation.model.n))
    data = derivation.model.noise.draw(mean, design.sigma, rng)
    # Counts repeat, and so need not be analysed twice.
    distinct, which = np.unique(data, axis=0, return_inverse=True)
    tasks = list(zip(distinct, rng.integers(2**62, size=len(distinct)).tolist(), strict=True))
    groups = [tasks[first : first + GROUP] for first in range(0, len(tasks), GROUP)]
    done: Array = np.concatenate(spread(partial(_analyse, design), groups, "replicates", executor))[which.ravel()]

    bias = (law.truth.x_true if law.truth.is_given else law.solution.x_star) - law.origin
    scales = design.sigma, design.gamma
    if design.marginal is None:
        truth = law.basis.whole.divide(bias).floats[:, 0] / (coordinates.factors * law.basis.sizes(*scales))
    else:
        truth, done = (
            -float(design.marginal.bias) * law.truth.is_given / design.marginal.size(*scales),
            done[:, :, 0],
        )
    return Replicates(design, done[:, 0, ..., 0], done[:, 0, ..., 1:], done[:, 1, ..., 0], done[:, 1, ..., 1:], truth)


def _analyse(design: Design, tasks: list[tuple[Array, int]]) -> Array:
    """With shape (replicates, posterior or limit, quantities, estimate and two ends)."""
    coordinates, results = Coordinates(design.derivation, design.derivation.geometry.limit), []
    for data, seed in tasks:
        true = Rescaled(
            coordinates, design.sigma, design.gamma, coordinates.standardised(data, design.sigma), seed, DRAWS
        )
        limit = true.limit(sympy.Float(design.sigma / design.gamma**2))
        if design.marginal is None:
            vectors = DensityLaw(true.density, true.exponent, np.zeros(limit.size)), limit
            intervals: list[ArrayLike] = [law.intervals(design.level) for law in vectors]
            estimates: list[ArrayLike] = [law.estimate(design.loss, seed) for law in vectors]
        else:
            marginal = replace(design.marginal, factorisation=limit.factorisation)
            laws: list[ScalarLaw] = [true.marginal(marginal), limit.marginal(marginal)]
            intervals = [[law.interval(design.level)] for law in laws]
            estimates = [[law.estimate(design.loss)] for law in laws]
        results.append(
            np.concatenate([np.array(estimates, dtype=float)[..., None], np.array(intervals, dtype=float)], axis=2)
        )
    return np.array(results)
