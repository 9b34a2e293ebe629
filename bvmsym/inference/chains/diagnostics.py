"""Rank-normalised split R-hat and effective sample sizes (Vehtari, Gelman, Simpson, Carpenter and Bürkner 2021).

Each function takes draws of shape (chains, draws, quantities), and gives one value for each quantity.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy import fft, special

from bvmsym.arrays import Array

R_HAT = 1.01
ESS = 400
"""A run has converged when every quantity has an R-hat up to `R_HAT`, and a bulk ESS of at least `ESS`."""
ODD_R_HAT, ODD_SHARE = 1.03, 100
"""Among many, some pass `R_HAT` by chance. So one in every `ODD_SHARE` may go up to `ODD_R_HAT`."""
AT_ONCE = 2_000_000


@dataclass(frozen=True, eq=False)
class Diagnostics:
    ess: Array
    r_hat: Array
    is_finished: bool = True

    @property
    def converged(self) -> bool:
        agree = self.r_hat.max() <= ODD_R_HAT and self.odd <= len(self.r_hat) // ODD_SHARE
        return bool(self.is_finished and self.ess.min() >= ESS and agree)

    @property
    def odd(self) -> int:
        return int((self.r_hat > R_HAT).sum())

    def without(self, fixed: Array, draws: int) -> "Diagnostics":
        """For a run in which some quantities are constant by design, and so need no judging."""
        return replace(self, ess=np.where(fixed, draws, self.ess), r_hat=np.where(fixed, 1, self.r_hat))


def diagnose(draws: Array) -> Diagnostics:
    if draws.shape[1] < 8:
        return Diagnostics(np.full(draws.shape[2], np.nan), np.full(draws.shape[2], np.nan))
    width = max(1, AT_ONCE // (draws.shape[0] * draws.shape[1]))
    parts = []
    for first in range(0, draws.shape[2], width):
        halves = _halves(draws[..., first : first + width])
        scores = _normal_scores(halves)
        folded = _normal_scores(np.abs(halves - np.median(halves, axis=(1, 2), keepdims=True)))
        parts.append((_ess(scores), np.maximum(split_r_hat(*_moments(scores)), split_r_hat(*_moments(folded)))))
    ess, r_hat = np.concatenate(parts, axis=1)
    return Diagnostics(ess, r_hat)


def effective_size(draws: Array) -> Array:
    """For the mean of the values as they are."""
    return _ess(_halves(draws))


def _halves(draws: Array) -> Array:
    """Shape (quantities, 2 chains, draws/2)."""
    half = draws.shape[1] // 2
    return np.ascontiguousarray(np.concatenate([draws[:, :half], draws[:, -half:]]).transpose(2, 0, 1), dtype=float)


def _normal_scores(halves: Array) -> Array:
    flat = halves.reshape(len(halves), -1)
    order, scores = np.argsort(flat, axis=1), np.empty(flat.shape)
    table = special.ndtri((np.arange(flat.shape[1]) + 5 / 8) / (flat.shape[1] + 1 / 4))
    # Tied values, which a rejected move leaves, all take the score of the first of them.
    fresh = np.diff(np.take_along_axis(flat, order, axis=1), axis=1, prepend=-np.inf) > 0
    np.put_along_axis(scores, order, table[np.maximum.accumulate(fresh * np.arange(flat.shape[1]), axis=1)], axis=1)
    return scores.reshape(halves.shape)


def split_r_hat(means: Array, variances: Array, length: int) -> Array:
    """From the mean and the variance of each half of each chain, along the last axis."""
    within, pooled = _variances(means, variances, length)
    return np.sqrt(pooled) / np.sqrt(within)


def _variances(means: Array, variances: Array, length: int) -> tuple[Array, Array]:
    within = variances.mean(axis=1)
    pooled = within * (1 - 1 / length) + means.var(axis=1, ddof=1)
    return np.maximum(within, 1e-300), np.maximum(pooled, 1e-300)


def _moments(halves: Array) -> tuple[Array, Array, int]:
    return halves.mean(axis=2), halves.var(axis=2, ddof=1), halves.shape[2]


def _ess(halves: Array) -> Array:
    """With Geyer's initial monotone sequence."""
    _, chains, length = halves.shape
    size = fft.next_fast_len(2 * length, real=True)
    spectrum = np.abs(fft.rfft(halves - halves.mean(axis=2, keepdims=True), size)) ** 2
    covariance = fft.irfft(spectrum.mean(axis=1), size)[:, : length // 2 * 2] / length
    within, pooled = _variances(*_moments(halves))
    correlation = 1 - (within[:, None] - covariance) / pooled[:, None]
    correlation[:, 0] = 1
    pairs = np.maximum(np.minimum.accumulate(correlation[:, ::2] + correlation[:, 1::2], axis=1), 0)
    sizes = chains * length / np.maximum(2 * pairs.sum(axis=1) - 1, 1 / np.log10(chains * length))
    return np.where(np.ptp(halves, axis=2).max(axis=1) > 0, sizes, 1.0)  # a chain that never moved holds one draw
