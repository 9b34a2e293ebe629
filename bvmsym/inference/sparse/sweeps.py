"""One chain's sweeps, compiled. Each unknown in turn takes one of two Metropolis-Hastings moves.

The paper's move is a random walk in √x. The fast move fits a simple law to the unknown's conditional law at a fixed
anchor, so that the fit does not depend on the unknown itself, and then jumps to about the opposite quantile. Such
over-relaxation carries the chain along ridges. The likelihood's change comes from four power sums with a bound on the
remainder, and its logarithms are taken only when that bound leaves the decision open. Both moves are exact.
"""

import math
from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numba
import sympy

from bvmsym.arrays import Array
from bvmsym.formulas.compiled import jitted
from bvmsym.formulas.stable import stable
from bvmsym.formulas.terms import derivative
from bvmsym.inference.sparse.target import COUNTED
from bvmsym.model.noise.links import eta
from bvmsym.model.noise.noise import y
from bvmsym.model.priors.markov import delta
from bvmsym.model.priors.prior import s, t

compiled = numba.njit(error_model="numpy", nogil=True)
summing = numba.njit(error_model="numpy", nogil=True, fastmath={"reassoc", "contract"})
_log_part = jitted(COUNTED, (eta, y), {}, ())


class Tuning(NamedTuple):
    anchor: Array
    variance: Array
    """Over which an edge's pull is averaged in the fit."""
    step: Array
    """Of the walk in √x."""
    walk_every: Array
    """An unknown takes the walk in one sweep out of so many."""
    rests: Array
    """The unknowns that mix so well that they sit out every second sweep."""
    jitter: float
    """Added to the opposite quantile: 0 reflects the start, and 1 forgets it."""


def _series_sums(row: sympy.Expr) -> Callable[..., tuple[float, float, float, float]]:
    """s₁ to s₄, where a step d of one unknown adds Σ sₖ(-d)ᵏ/k to its rows. For counts, sₖ = Σ weight (a/μ)ᵏ."""
    a, ratio = sympy.symbols("a ratio", real=True)
    terms = ((-a) ** k * row.diff(eta, k) / math.factorial(k - 1) for k in range(1, 5))
    # Written in a/μ, the four terms share one division.
    shortest = (min(term, term.subs(a, ratio * eta), key=sympy.count_ops) for term in terms)
    t1, t2, t3, t4 = (jitted(term, (a, ratio, eta, y), {}, ()) for term in shortest)

    @summing
    def sums(T: Any, j: int, mu: Array, shift: float) -> tuple[float, float, float, float]:
        s1 = s2 = s3 = s4 = 0.0
        for k in range(T.starts[j], T.starts[j + 1]):
            entry, weight = T.entries[k], T.weights[k]
            mean = mu[T.rows[k]] + entry * shift
            share = entry / mean
            s1 += t1(entry, share, mean, weight)
            s2 += t2(entry, share, mean, weight)
            s3 += t3(entry, share, mean, weight)
            s4 += t4(entry, share, mean, weight)
        return s1, s2, s3, s4

    return sums


@summing
def _exact_rise(T: Any, j: int, mu: Array, step: float) -> float:
    rise = 0.0
    for k in range(T.starts[j], T.starts[j + 1]):
        rise += _log_part(1 + T.entries[k] * step / mu[T.rows[k]], T.weights[k])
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


@cache
def sweeper(row: sympy.Expr, potential: sympy.Expr) -> Callable[..., None]:
    """A function that fills `out` with every `thin`-th state, and counts the moves accepted of each kind."""
    value, force = (jitted(derivative(stable(potential), *[s] * k), (s, t, delta), {}, ()) for k in (0, 1))

    series_sums = _series_sums(row)
    springs = potential != s * t  # otherwise the edges are those of a quadratic prior, and are linear in each end

    @compiled
    def sweeps(
        T: Any, tuning: Any, x: Array, mu: Array, out: Array, thin: int, first: int, taken: Array, rng: Any
    ) -> None:
        for sweep in range(len(out) * thin):
            for j in range(len(x)):
                if T.fixed[j] or (tuning.rests[j] and (first + sweep + j) % 2):
                    continue
                old, anchor, low = x[j], tuning.anchor[j], T.low[j]
                walk = not T.gaussian and (first + sweep + j) % tuning.walk_every[j] == 0
                rows, doubt = 0.0, math.inf
                if walk:
                    new = (math.sqrt(old) + tuning.step[j] * rng.standard_normal()) ** 2
                    allowed = math.log(new / old) / 2
                else:
                    s1, s2, s3, s4 = series_sums(T, j, mu, anchor - old)
                    slope, curvature = T.linear[j] + T.square[j] * anchor - s1, s2 + T.square[j]
                    for k in range(T.edge_starts[j], T.edge_starts[j + 1]):
                        other = x[T.others[k]]
                        if springs:
                            length = math.sqrt((anchor - other) ** 2 + tuning.variance[j])
                            spring = T.edge_weights[k] * force(length, 0.0, T.width) / length
                            slope, curvature = slope + spring * (anchor - other), curvature + spring
                        else:
                            slope += T.edge_weights[k] * force(anchor, other, T.width)
                    slope, soft = slope - curvature * (anchor - low), 1 - (s2 + T.square[j]) / (curvature + 1e-300)
                    new, allowed = _relaxed(old - low, slope, curvature, soft, tuning.jitter, rng)
                    new, doubt, largest = new + low, 0.0, math.sqrt(math.sqrt(s4 / T.least_weight))
                    for sign, d in ((1.0, new - anchor), (-1.0, old - anchor)):
                        rows -= sign * d * (s1 - d * (s2 / 2 - d * (s3 / 3 - d * s4 / 4)))
                        reach = largest * abs(d)
                        doubt += s4 * d**4 * reach / (5 - 5 * reach) if reach < 1 else math.inf
                if not low < new < math.inf:
                    continue
                step = new - old
                allowed += rng.standard_exponential() - step * (T.linear[j] + T.square[j] * (new + old) / 2)
                for k in range(T.edge_starts[j], T.edge_starts[j + 1]):
                    other = x[T.others[k]]
                    allowed -= T.edge_weights[k] * (value(new, other, T.width) - value(old, other, T.width))
                if abs(rows - allowed) < doubt:
                    rows = _exact_rise(T, j, mu, step)
                if rows < allowed:
                    x[j] = new
                    taken[int(walk), j] += 1
                    for k in range(T.starts[j], T.starts[j + 1]):
                        mu[T.rows[k]] += T.entries[k] * step
            if (sweep + 1) % thin == 0:
                for j in range(len(x)):
                    out[sweep // thin, j] = x[j]

    return sweeps
