"""One chain's sweeps, compiled. Each unknown in turn takes one of two Metropolis-Hastings moves.

The paper's move is a random walk in √x. The fast move fits a simple law to the unknown's conditional law at a fixed
anchor, so that the fit does not depend on the unknown itself, and then jumps to about the opposite quantile. Such
over-relaxation carries the chain along ridges. The likelihood's change comes from four power sums, and the prior's from
chords, both with bounds on their errors. The true values are taken only when those bounds leave the decision open. So
both moves are exact.
"""

import math
from typing import Any, NamedTuple

import numba

from bvmsym.arrays import Array
from bvmsym.inference.chains.caching import CAN_CACHE
from bvmsym.inference.sparse.chords import cell

compiled = numba.njit(error_model="numpy", nogil=True, cache=CAN_CACHE)
summing = numba.njit(error_model="numpy", nogil=True, cache=CAN_CACHE, fastmath={"reassoc", "contract"})
REST = 2


class Tuning(NamedTuple):
    anchor: Array
    variance: Array
    """Over which an edge's pull is averaged in the fit."""
    step: Array
    """Of the walk in √x."""
    walk_every: Array
    """An unknown takes the walk in one sweep out of so many."""
    rests: Array
    """The unknowns that mix so well that one fresh draw in every `REST` sweeps is enough."""
    jitter: float
    """Added to the opposite quantile: 0 reflects the start, and 1 forgets it."""


@summing
def _series_sums(T: Any, j: int, mu: Array, shift: float) -> tuple[float, float, float, float]:
    """s₁ to s₄, where a step d of one unknown adds Σ sₖ(-d)ᵏ/k to its rows. For counts, sₖ = Σ weight (a/μ)ᵏ."""
    s1 = s2 = s3 = s4 = 0.0
    if T.gaussian:
        for k in range(T.starts[j], T.starts[j + 1]):
            s1 -= T.weights[k] * T.entries[k] * mu[T.rows[k]]
            s2 += T.weights[k] * T.entries[k] ** 2
        return s1 - s2 * shift, s2, s3, s4
    for k in range(T.starts[j], T.starts[j + 1]):
        share = T.entries[k] / (mu[T.rows[k]] + T.entries[k] * shift)
        first, square = T.weights[k] * share, share * share
        s1, s2, s3, s4 = s1 + first, s2 + first * share, s3 + first * square, s4 + first * share * square
    return s1, s2, s3, s4


@summing
def _rise_of_rows(T: Any, j: int, mu: Array, step: float) -> float:
    """For counts."""
    rise = 0.0
    for k in range(T.starts[j], T.starts[j + 1]):
        rise -= T.weights[k] * math.log(1 + T.entries[k] * step / mu[T.rows[k]])
    return rise


@compiled
def _relaxed(x: float, slope: float, curvature: float, soft: float, jitter: float, rng: Any) -> tuple[float, float]:
    """A move on x ≥ 0 that is reversible for a law near exp(-slope x - curvature x²/2), and the rise in its -log.

    That law is exponential or logistic, whose tails are heavy enough not to trap the chain. It is wider by the `soft`
    share of the curvature, which fades far out.
    """
    noise = jitter * (2 * rng.random() - 1)
    if slope > 0 and slope * slope > curvature:
        rate = (slope + math.sqrt(slope * slope + (4 - 3 * soft) * curvature)) / 2
        new = -math.log(_opposite(math.exp(-rate * x), noise)) / rate
        return new, rate * (new - x)
    centre, scale = -slope / curvature, (0.58 + 0.2 * soft) / math.sqrt(curvature)
    z, inside = (x - centre) / scale, 1 / (1 + math.exp(-centre / scale))
    small = math.exp(-abs(z))
    above = inside * _opposite((small if z > 0 else 1) / (1 + small) / inside, noise)
    return centre + scale * math.log(1 / above - 1), -abs(z) - math.log(above * (1 - above) * (1 + small) ** 2)


@compiled
def _opposite(level: float, noise: float) -> float:
    """A symmetric move on (0, 1)."""
    return 1 - abs(1 - abs(1 - level + noise))


@compiled
def sweeps(
    T: Any, potential: Any, tuning: Any, x: Array, mu: Array, out: Array, thin: int, first: int, taken: Array, rng: Any
) -> None:
    """Fill `out` with every `thin`-th state, and count the moves accepted of each kind."""
    for sweep in range(len(out) * thin):
        for j in range(len(x)):
            if T.fixed[j] or (tuning.rests[j] and (first + sweep + j) % REST):
                continue
            old, anchor, low = x[j], tuning.anchor[j], T.low[j]
            walk = not T.gaussian and (first + sweep + j) % tuning.walk_every[j] == 0
            rows = doubt = 0.0
            if walk:
                new = (math.sqrt(old) + tuning.step[j] * rng.standard_normal()) ** 2
                allowed, rows = math.log(new / old) / 2, _rise_of_rows(T, j, mu, new - old)
            else:
                s1, s2, s3, s4 = _series_sums(T, j, mu, anchor - old)
                slope, curvature = T.linear[j] + T.square[j] * anchor - s1, s2 + T.square[j]
                for k in range(T.edge_starts[j], T.edge_starts[j + 1]):
                    other = x[T.others[k]]
                    if T.springs:
                        length = math.sqrt((anchor - other) ** 2 + tuning.variance[j])
                        spring = T.edge_weights[k] * T.chords[cell(length, T.top), 1] / length
                        slope, curvature = slope + spring * (anchor - other), curvature + spring
                    else:
                        slope += T.edge_weights[k] * other
                slope, soft = slope - curvature * (anchor - low), 1 - (s2 + T.square[j]) / (curvature + 1e-300)
                jitter = 1.0 if tuning.rests[j] else tuning.jitter
                new, allowed = _relaxed(old - low, slope, curvature, soft, jitter, rng)
                new, largest = new + low, math.sqrt(math.sqrt(s4 / T.least_weight))
                for sign, d in ((1.0, new - anchor), (-1.0, old - anchor)):
                    rows -= sign * d * (s1 - d * (s2 / 2 - d * (s3 / 3 - d * s4 / 4)))
                    reach = largest * abs(d)
                    doubt += s4 * d**4 * reach / (5 - 5 * reach) if reach < 1 else math.inf
            if not low < new < math.inf:
                continue
            step, edges, unsure = new - old, 0.0, 0.0
            allowed += rng.standard_exponential() - step * (T.linear[j] + T.square[j] * (new + old) / 2)
            for k in range(T.edge_starts[j], T.edge_starts[j + 1]):
                other, weight = x[T.others[k]], T.edge_weights[k]
                if T.springs:
                    for sign, length in ((1.0, abs(new - other)), (-1.0, abs(old - other))):
                        i = cell(length, T.top)
                        edges += sign * weight * (T.chords[i, 0] + T.chords[i, 1] * length)
                        unsure += weight * T.chords[i, 2]
                else:
                    edges += weight * step * other
            if doubt and not abs(rows + edges - allowed) > doubt + unsure:
                rows, doubt = _rise_of_rows(T, j, mu, step), 0.0
            if unsure and not abs(rows + edges - allowed) > doubt + unsure:
                edges = 0.0
                for k in range(T.edge_starts[j], T.edge_starts[j + 1]):
                    other = x[T.others[k]]
                    edges += T.edge_weights[k] * (potential(new, other, T.width) - potential(old, other, T.width))
            if rows + edges < allowed:
                x[j] = new
                taken[int(walk), j] += 1
                for k in range(T.starts[j], T.starts[j + 1]):
                    mu[T.rows[k]] += T.entries[k] * step
        if (sweep + 1) % thin == 0:
            for j in range(len(x)):
                out[sweep // thin, j] = x[j]
