"""What draws from two densities say of the ratio of their masses, and of their distance."""

import numpy as np
from scipy import linalg, optimize, special

from bvmsym.arrays import Array
from bvmsym.inference.chains.slicing import NEAR
from bvmsym.inference.neg_log_density import NegLogDensity
from bvmsym.laws.estimate import Estimate, batch_error, batches


def log_ratio(at_first: Array, at_second: Array) -> float:
    """log(Z₁/Z₂) by bridge sampling, from log(p₁/p₂), unnormalised, at draws from the first and from the second."""

    def imbalance(ratio: float) -> float:
        return float(special.expit(ratio - at_first).mean() - special.expit(at_second - ratio).mean())

    both = np.concatenate([at_first, at_second])
    finite = both[np.isfinite(both)]
    low, high = (finite.min() - 50, finite.max() + 50) if len(finite) else (0.0, 0.0)
    if not imbalance(low) < 0 < imbalance(high):
        return low if imbalance(low) >= 0 else high
    return float(optimize.brentq(imbalance, low, high, xtol=1e-13, maxiter=500))


def sampled_distance(at_first: Array, at_second: Array) -> Estimate:
    """Total variation, as the mean of |p₁ - p₂|/(p₁ + p₂) under the even mixture. The arguments are `log_ratio`'s."""

    def distance(first: Array, second: Array) -> float:
        ratio = log_ratio(first, second)
        return float(sum(np.abs(np.tanh((values - ratio) / 2)).mean() for values in (first, second)) / 2)

    each = [distance(*pair) for pair in zip(batches(at_first), batches(at_second), strict=True)]
    # No batch can speak for a region that none of the draws has reached.
    unseen = 14 / min(len(at_first), len(at_second))
    return Estimate(distance(at_first, at_second), batch_error(each) + unseen)


def sampled_log_mass(exponent: NegLogDensity, draws: Array, rng: np.random.Generator) -> Estimate:
    """log ∫exp(-E), by a bridge to a Gaussian fitted to the cube roots of the near slacks, which are nearly normal."""
    near = np.linalg.norm(exponent.constraints, axis=1) * NEAR > exponent.slack
    rows = exponent.constraints[near] / exponent.slack[near, None]
    axes, rank, order = np.eye(exponent.size), 0, np.zeros(0, dtype=int)
    if len(rows):
        axes, R, order = linalg.qr(rows.T, pivoting=True)
        rank = int((np.abs(R.diagonal()) > 0.1).sum())
    change = np.vstack([rows[order[:rank]], axes[:, rank:].T])

    def forward(w: Array) -> Array:
        z = w @ change.T
        return np.hstack([np.cbrt(z[:, :rank] + 1), z[:, rank:]])

    fitting, judged = np.array_split(draws, 2)
    mean, root = forward(fitting).mean(axis=0), np.linalg.cholesky(np.atleast_2d(np.cov(forward(fitting).T)))
    z = mean + rng.standard_normal(judged.shape) @ root.T
    proposed = np.linalg.solve(change, np.hstack([z[:, :rank] ** 3 - 1, z[:, rank:]]).T).T

    def excess(w: Array) -> Array:
        z = forward(w)
        standard = linalg.solve_triangular(root, (z - mean).T, lower=True)
        log_q = -(standard**2).sum(axis=0) / 2 - np.log(root.diagonal() * np.sqrt(2 * np.pi)).sum()
        return -exponent.on_domain(w) - log_q + np.log(3 * z[:, :rank] ** 2).sum(axis=1) - np.linalg.slogdet(change)[1]

    first, second = excess(judged), excess(proposed)
    each = [log_ratio(*pair) for pair in zip(batches(first), batches(second), strict=True)]
    return Estimate(log_ratio(first, second), batch_error(each))
