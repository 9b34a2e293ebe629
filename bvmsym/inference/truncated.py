"""The mass and moments of a Gaussian on a polyhedron, by randomised quasi-Monte Carlo. The Gaussian may be flat.

In axes that make the constraints triangular, each coordinate is drawn in turn from its own interval (Genz 1992).
The constraints still to come act on it as Gaussian factors, fitted by expectation propagation (Minka 2001), and a
weight makes up the difference. Coordinates that no constraint touches are integrated in closed form.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

import numpy as np
from scipy import special

from bvmsym.arrays import Array
from bvmsym.inference.neg_log_density import NegLogDensity
from bvmsym.laws.estimate import batch_error

MOST_SIZE, MOST_ROWS = 30, 200
FAR = 45  # widths, past which a constraint holds back no mass
FLAT = 1e-6  # a curvature, in the density's own widths
GOAL = 9e-4  # for each mean in standard deviations, and each covariance in their product
BATCHES, WORK, FIRST, AT_ONCE = 12, 16_000_000, 2048, 8192  # the work counts coordinates drawn
SHARES = ((0.03, 1), (0.6, 1.5))
"""Of a wide slab's fitted curvature, each with a handicap: the more it keeps, the lighter the proposal's tails."""
NODES = (np.arange(200) + 0.5) / 200


@dataclass(frozen=True, eq=False)
class Moments:
    """By batch, along the first axis."""

    log_mass: Array
    mean: Array
    covariance: Array


@dataclass(frozen=True, eq=False)
class Slabs:
    """low ≤ rows @ v ≤ high, for rows of unit length."""

    rows: Array
    low: Array
    high: Array


def truncated_moments(exponent: NegLogDensity, axes: Array, seed: int) -> Moments | None:
    """Of axes @ v, for an exponent in its own frame. None where it is no Gaussian, or the method would serve badly."""
    if len(exponent.squares) < len(exponent.parts) or (slabs := _slabs(exponent)) is None:
        return None
    zero, unit = np.zeros(exponent.size), np.eye(exponent.size)
    H, h = exponent.hessian(unit), exponent.gradient(unit)
    curvatures, centres, slopes = _propagated(H, h, slabs)
    basis, size = _triangular_basis(slabs.rows[_order(H, slabs.rows, curvatures)])
    if size > MOST_SIZE:
        return None
    bound, free = basis[:, :size], basis[:, size:]
    spread = np.linalg.inv(free.T @ H @ free)
    origin, along = -free @ spread @ (free.T @ h), bound - free @ spread @ (free.T @ H @ bound)
    level = np.linalg.slogdet(2 * math.pi * spread)[1] / 2 - float(exponent.value(zero)) - h @ origin / 2
    rest = axes @ free @ spread @ (axes @ free).T
    own = Slabs(slabs.rows @ bound, slabs.low, slabs.high)

    def rounds(share: float) -> Iterator[Moments]:
        kept = curvatures * np.where(slabs.high - slabs.low < 6, 1, share)
        for sums in _refined(Proposal(along.T @ H @ along, h @ along, own, kept, slopes - kept * centres), seed):
            mass, mean = sums[:, 0, 0], sums[:, 0, 1:] / sums[:, :1, 0]
            covariance = sums[:, 1:, 1:] / sums[:, :1, :1] - mean[:, :, None] * mean[:, None]
            covariance = axes @ along @ covariance @ (axes @ along).T + rest
            yield Moments(np.log(mass) + level, (origin + mean @ along.T) @ axes.T, covariance)

    with np.errstate(all="ignore"):
        trials = [(next(run), run, handicap) for share, handicap in SHARES for run in [rounds(share)]]
        found, run, _ = min(trials, key=lambda trial: _relative_error(trial[0]) * trial[2])
        while _relative_error(found) > GOAL and (finer := next(run, None)) is not None:
            found = finer
        return found if _relative_error(found) < 0.02 else None


def _relative_error(found: Moments) -> float:
    sd = np.sqrt(found.covariance.mean(axis=0).diagonal())
    errors = np.append(batch_error(found.mean) / sd, batch_error(found.covariance) / np.outer(sd, sd))
    return float(np.nan_to_num(errors.max(), nan=np.inf))


def _slabs(exponent: NegLogDensity) -> Slabs | None:
    """The near constraints, with parallel ones paired."""
    lengths = np.linalg.norm(exponent.constraints, axis=1)
    near = exponent.slack < FAR * lengths
    if near.sum() > MOST_ROWS:
        return None
    rows, slack = exponent.constraints[near] / lengths[near, None], exponent.slack[near] / lengths[near]
    same, opposite = (np.abs(rows[:, None] - side * rows).max(axis=2, initial=0) < 1e-12 for side in (1, -1))
    first = ~np.tril(same | opposite, -1).any(axis=1)
    low, high = (np.where(pairs[first], slack, np.inf).min(axis=1, initial=np.inf) for pairs in (same, opposite))
    return Slabs(rows[first], -low, high)


def _propagated(H: Array, h: Array, slabs: Slabs) -> tuple[Array, Array, Array]:
    """Each slab's factor, as a curvature, the mean of its row, and a slope there."""
    rows, curvatures, linear = slabs.rows, slabs.low**-2 + slabs.high**-2, 1 / slabs.low + 1 / slabs.high
    for _ in range(60):
        across = np.linalg.solve(H + (rows.T * curvatures) @ rows, rows.T)
        variances, means = np.einsum("ij,ji->i", rows, across), -(h + linear @ rows) @ across
        others = np.maximum(1 / variances - curvatures, FLAT), -means / variances - linear
        t = _on_interval(*others, slabs.low, slabs.high, NODES[:, None])[0]
        fitted = np.maximum(1 / t.var(axis=0) - others[0], FLAT)
        linear += 0.3 * (-t.mean(axis=0) * (fitted + others[0]) - others[1] - linear)
        curvatures += 0.3 * (fitted - curvatures)
    return curvatures, means, linear + curvatures * means


def _order(H: Array, rows: Array, curvatures: Array) -> list[int]:
    """Each next slab is the one that most holds its own row, and through it the others."""
    covariance = rows @ np.linalg.solve(H + (rows.T * curvatures) @ rows, rows.T)
    order: list[int] = []
    for _ in rows:
        scores = curvatures * (np.square(covariance) @ curvatures)
        scores[order] = -1
        order.append(i := int(scores.argmax()))
        covariance = covariance - np.outer(covariance[i], covariance[i]) / max(covariance[i, i], 1e-12)
    return order


def _triangular_basis(rows: Array) -> tuple[Array, int]:
    """Orthonormal axes, of which each row in turn needs at most one more, and how many the rows need."""
    found = np.zeros((rows.shape[1], 0))
    for row in rows:
        for _ in range(2):
            row = row - found @ (row @ found)
        if (length := np.linalg.norm(row)) > 1e-10:
            found = np.column_stack([found, row / length])
    return np.hstack([found, np.linalg.qr(found, mode="complete")[0][:, found.shape[1] :]]), found.shape[1]


class Proposal:
    """For exp(-½bᵀHb - hᵀb) on triangular slabs, whose factors are exp(-½ curvature t² - linear t)."""

    def __init__(self, H: Array, h: Array, slabs: Slabs, curvatures: Array, linear: Array) -> None:
        self.H, self.h, self.slabs, self.size = H, h, slabs, len(h)
        self.last = ((np.abs(slabs.rows) > 1e-10) * np.arange(self.size)).max(axis=1, initial=0)
        self.steps: list[tuple[float, Array, float]] = []
        """For each coordinate, its curvature, and its slope as an affine function of the earlier ones."""
        for k in reversed(range(self.size)):
            self.steps.insert(0, (max(H[k, k], FLAT), H[k, :k], h[k]))
            own = self.last == k
            rows = slabs.rows[own, : k + 1]
            H, h = H + (rows.T * curvatures[own]) @ rows, h + linear[own] @ rows
            H, h = H[:k, :k] - np.outer(H[k, :k], H[k, :k]) / H[k, k], h[:k] - H[k, :k] * h[k] / H[k, k]

    def weighed(self, chances: Array) -> tuple[Array, Array]:
        """Points as columns under a row of ones, and their weights, from a row of chances for each coordinate."""
        points, logs = np.ones((1 + self.size, chances.shape[1])), np.zeros(chances.shape[1])
        b, slabs = points[1:], self.slabs
        for k, (curvature, pull, slope) in enumerate(self.steps):
            low, high = np.array([[-np.inf], [np.inf]])
            for i in np.flatnonzero(self.last == k):
                earlier, own = slabs.rows[i, :k] @ b[:k], slabs.rows[i, k]
                first, second = (slabs.low[i], slabs.high[i])[:: 1 if own > 0 else -1]
                low, high = np.maximum(low, (first - earlier) / own), np.minimum(high, (second - earlier) / own)
            b[k], density = _on_interval(curvature, slope + pull @ b[:k], low, np.maximum(high, low), chances[k])
            logs -= density
        return points, np.exp(logs - np.einsum("ij,ij->j", b, self.H @ b / 2 + self.h[:, None]))


@np.errstate(all="ignore")
def _on_interval(curvature: Array | float, slope: Array, low: Array, high: Array, chance: Array) -> tuple[Array, Array]:
    """Quantiles of exp(-½ curvature t² - slope t) on an interval, and the log density there."""
    root = np.sqrt(curvature)
    first, second = (root * end + slope / root for end in (low, high))
    flipped = first + second > 0  # so that the interval lies in the lower tail, where probabilities keep their digits
    sign = 1.0 - 2 * flipped
    first, second, chance = sign * first, sign * second, flipped + sign * chance
    first, second = np.minimum(first, second), np.maximum(first, second)
    if second.min(initial=0) > -30:
        below = special.ndtr(first)
        mass = special.ndtr(second) - below
        z, log_mass = special.ndtri(below + chance * mass), np.log(mass)
    else:
        top = special.log_ndtr(second)
        share = -np.expm1(special.log_ndtr(first) - top)
        z, log_mass = special.ndtri_exp(top + np.log1p((chance - 1) * share)), top + np.log(share)
    t = np.minimum(np.maximum((sign * z - slope / root) / root, low), high)
    return t, np.log(root / math.sqrt(2 * math.pi)) - z * z / 2 - log_mass


def _refined(proposal: Proposal, seed: int) -> Iterator[Array]:
    """By batch, the mean weighted products of (1, b), from twice as many points each time."""
    if not (size := proposal.size):
        yield np.ones((BATCHES, 1, 1))
        return
    from scipy.stats import qmc

    nets = [qmc.Sobol(size, rng=rng) for rng in np.random.default_rng(seed).spawn(BATCHES)]
    total, count = np.zeros((BATCHES, size + 1, size + 1)), 0
    while BATCHES * size * 2 * count <= WORK:
        more = count or FIRST
        for (net, own), _ in product(zip(nets, total, strict=True), range(0, more, AT_ONCE)):
            points, weights = proposal.weighed(np.add(net.random(min(more, AT_ONCE)).T, 2.0**-31, order="C"))
            own += (points * weights) @ points.T
        count += more
        yield total / count
