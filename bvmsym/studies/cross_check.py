"""Draws from the raw posterior, which knows nothing of the theory, against draws from the derived limit."""

from dataclasses import dataclass

import numpy as np
import sympy

from bvmsym.arrays import Array
from bvmsym.errors import PrecisionError
from bvmsym.inference.chains.diagnostics import effective_size
from bvmsym.inference.density import Effort
from bvmsym.inference.posterior import RawPosterior
from bvmsym.laws.estimate import CONFIDENCE
from bvmsym.model.data import Observation
from bvmsym.model.functions import dense
from bvmsym.studies.comparison import Rescaled
from bvmsym.studies.rescaled import Coordinates
from bvmsym.theory.derivation import Derivation

RESOLVED = 1e13  # the most by which x* may exceed a scale


@dataclass(frozen=True, eq=False)
class CrossCheck:
    """Arrays with an entry for each coordinate of u."""

    mean_gaps: Array
    """The posterior's mean less the limit's, in the limit's standard deviations."""
    sd_ratios: Array
    distances: Array
    """Kolmogorov-Smirnov distances."""
    thresholds: Array
    """What sampling alone would keep every distance below, 999 times in 1,000."""

    @property
    def agrees(self) -> bool:
        return bool((self.distances <= self.thresholds).all())

    def __repr__(self) -> str:
        worst = int((self.distances / self.thresholds).argmax())
        return (
            f"<{len(self.distances)} coordinates {'agree' if self.agrees else 'DO NOT AGREE'} within sampling error: "
            f"worst Kolmogorov-Smirnov distance {self.distances[worst]:.3f} (threshold {self.thresholds[worst]:.3f}), "
            f"means within {np.abs(self.mean_gaps).max():.3f} sd, "
            f"sd ratios {self.sd_ratios.min():.3f} to {self.sd_ratios.max():.3f}>"
        )


def is_resolved(coordinates: Coordinates, sigma: float, gamma: float) -> bool:
    """Whether floats, in the unknowns themselves, can tell the draws apart. An equality spreads their rounding."""
    sizes = np.abs(coordinates.origin)
    sizes = np.maximum(sizes, sizes.max() * (len(coordinates.inverse) < len(sizes)))
    return bool((np.abs(coordinates.inverse) @ sizes <= RESOLVED * coordinates.law.basis.sizes(sigma, gamma)).all())


def cross_check(
    derivation: Derivation, sigma: float, gamma: float, xi: Array, draws: int, rng: np.random.Generator
) -> CrossCheck:
    coordinates = Coordinates(derivation, derivation.geometry.limit)
    if not is_resolved(coordinates, sigma, gamma):
        raise PrecisionError(
            f"At sigma = {sigma:g} and gamma = {gamma:g}, the raw posterior is lost in the rounding of x*.\n"
            "Use larger ones, or d.distance, which loses no digits."
        )
    mixing = dense(derivation.model.noise.whitened(coordinates.functions.read, np.eye(len(xi))))
    data = Observation(np.linalg.solve(mixing, coordinates.data(sigma, xi)), sigma, gamma)
    raw = RawPosterior(derivation.model, data, Effort())
    x = raw.placed(raw.density.run(-(-draws // 4), 4, rng).x)
    u = (x - coordinates.origin) @ coordinates.inverse.T / coordinates.law.basis.sizes(sigma, gamma)
    limit = Rescaled(coordinates, sigma, gamma, xi).limit(sympy.Float(sigma / gamma**2)).rvs(draws, rng)

    size = 1 / (1 / effective_size(u) + 1 / draws)
    flat, limit = np.sort(u.reshape(-1, u.shape[2]), axis=0), np.sort(limit, axis=0)
    steps = np.arange(1, len(flat) + 1) / len(flat)
    distances = np.array(
        [np.abs(np.searchsorted(b, a) / draws - steps).max() for a, b in zip(flat.T, limit.T, strict=True)]
    )
    thresholds = np.sqrt(np.log(2 * len(size) / (1 - CONFIDENCE)) / (2 * size))
    spread = limit.std(axis=0)
    return CrossCheck(
        (flat.mean(axis=0) - limit.mean(axis=0)) / spread, flat.std(axis=0) / spread, distances, thresholds
    )
