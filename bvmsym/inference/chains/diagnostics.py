"""Rank-normalised split R-hat and effective sample sizes (Vehtari, Gelman, Simpson, Carpenter and Bürkner 2021).

Each function takes draws of shape (chains, draws, quantities), and gives one value for each quantity.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy import fft, special

from bvmsym.arrays import Array

R_HAT = 1.01
ESS = 400
"""A run has converged when every quantity has an R-hat up to `R_HAT`, and bulk and tail ESS of at least `ESS`."""
ODD_R_HAT, ODD_SHARE = 1.03, 100
"""Among many, some pass `R_HAT` by chance. So one in every `ODD_SHARE` may go up to `ODD_R_HAT`."""
AT_ONCE = 100_000  # values, which then stay in the processor's cache
TAIL = 1.645  # the normal score of the 95% quantile


@dataclass(frozen=True, eq=False)
class Diagnostics:
    ess: Array
    tail_ess: Array
    r_hat: Array
    is_finished: bool = True

    @property
    def converged(self) -> bool:
        agree = self.r_hat.max() <= ODD_R_HAT and self.odd <= len(self.r_hat) // ODD_SHARE
        return bool(self.is_finished and self.least_ess >= ESS and agree)

    @property
    def least_ess(self) -> float:
        return float(np.minimum(self.ess, self.tail_ess).min())

    @property
    def odd(self) -> int:
        return int((self.r_hat > R_HAT).sum())

    def without(self, fixed: Array, draws: int) -> "Diagnostics":
        """For a run in which some quantities are constant by design, and so need no judging."""
        ess, tail_ess = np.where(fixed, draws, [self.ess, self.tail_ess])
        return replace(self, ess=ess, tail_ess=tail_ess, r_hat=np.where(fixed, 1, self.r_hat))

    def __str__(self) -> str:
        sizes = f"least ESS {self.ess.min():.0f} in the bulk and {self.tail_ess.min():.0f} in the tails"
        odd = f", {self.odd} above {R_HAT}" * (len(self.r_hat) >= ODD_SHARE)
        return f"{sizes}, largest R-hat {self.r_hat.max():.3f}{odd}"


def diagnose(draws: Array) -> Diagnostics:
    if draws.shape[1] < 8:
        return Diagnostics(*np.full((3, draws.shape[2]), np.nan))
    width = max(1, AT_ONCE // (draws.shape[0] * draws.shape[1]))
    parts = []
    for first in range(0, draws.shape[2], width):
        halves = _halves(draws[..., first : first + width])
        scores = _normal_scores(halves)
        folded = _normal_scores(np.abs(halves - np.median(halves, axis=(1, 2), keepdims=True)))
        r_hat = np.maximum(split_r_hat(*_moments(scores)), split_r_hat(*_moments(folded)))
        parts.append((_ess(scores), np.minimum(_tail_ess(scores < -TAIL), _tail_ess(scores > TAIL)), r_hat))
    ess, tail_ess, r_hat = np.concatenate(parts, axis=1, dtype=float)
    return Diagnostics(ess, tail_ess, r_hat)


def _tail_ess(beyond: Array) -> Array:
    """Where tied values fill a whole tail, there is nothing to estimate."""
    is_tied = beyond.all(axis=(1, 2)) | ~beyond.any(axis=(1, 2))
    return np.where(is_tied, beyond[0].size, _ess(beyond.astype(np.float32)))


def effective_size(draws: Array) -> Array:
    """For the mean of the values as they are."""
    return _ess(_halves(draws))


def _halves(draws: Array) -> Array:
    """Shape (quantities, 2 chains, draws/2)."""
    half = draws.shape[1] // 2
    return np.ascontiguousarray(np.concatenate([draws[:, :half], draws[:, -half:]]).transpose(2, 0, 1), dtype=float)


def _normal_scores(halves: Array) -> Array:
    flat = halves.reshape(len(halves), -1)
    order, scores = np.argsort(flat, axis=1), np.empty(flat.shape, dtype=np.float32)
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
    return np.maximum(within, 1e-300, dtype=float), np.maximum(pooled, 1e-300, dtype=float)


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
