"""Weighted points that integrate against a limit law, on its cone and on the cone's facets."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from bvmsym.arrays import Array
from bvmsym.laws.estimate import BATCHES
from bvmsym.laws.half_line import HalfLine
from bvmsym.limit.law import LimitLaw

COUNTS = (127, 509, 2039, 8191, 32749)
"""Primes: the points in a batch, from the coarsest rule to the finest."""
SMOOTHED_UP_TO = 4  # dimensions, past which crowding the points into the tails costs more than it gains


@dataclass(frozen=True, eq=False)
class Nodes:
    """Independent batches, whose spread gives the error of any integral."""

    u: Array
    """Of shape (coordinates, batches × count)."""
    weights: Array
    """Of shape (batches, count)."""


def nodes(law: LimitLaw, count: int) -> Nodes:
    """From randomly shifted copies of one lattice. Each batch's weights sum to 1."""
    rng = np.random.default_rng(0)
    chances = ((_lattice(count, law.size)[:, None] + rng.random((law.size, BATCHES, 1))) % 1).reshape(law.size, -1)
    logs = np.zeros(chances.shape[1])
    if law.size <= SMOOTHED_UP_TO:
        logs, chances = np.log(chances * (1 - chances)).sum(axis=0), chances**2 * (3 - 2 * chances)
    u, tilts = law.from_uniform(np.clip(chances, 1e-15, 1 - 1e-15), rng)
    weights = np.exp((logs + tilts) - (logs + tilts).max()).reshape(BATCHES, count)
    return Nodes(u, weights / weights.sum(axis=1, keepdims=True))


@cache
def _lattice(count: int, size: int) -> Array:
    """Korobov's, with the best of some generators for smooth functions of the first few coordinates."""

    def points(generator: int, size: int) -> Array:
        return np.outer([pow(generator, k, count) for k in range(size)], np.arange(count)) % count / count

    def error(generator: int) -> float:
        t = points(generator, min(size, 10))
        return float((1 + 2 * (t * t - t + 1 / 6)).prod(axis=0).sum())

    return points(min(np.linspace(2, count // 2, 24, dtype=int).tolist(), key=error), size)


@dataclass(frozen=True, eq=False)
class OnFacet:
    """Each node slides back along `direction` by its `height`, onto a facet. The weights then give ∫ p dS there."""

    direction: Array
    heights: Array
    weights: Array
    steepness: Array
    """How fast the density changes on leaving the facet, relative to itself."""

    def values(self, row: Array, u: Array) -> Array:
        """Of a linear form."""
        return np.asarray(row @ u - (row @ self.direction) * self.heights).reshape(self.weights.shape)


def on_facet(law: LimitLaw, inside: Nodes, row: Array) -> OnFacet:
    """A node's weight is multiplied by the density, at the facet, of the law on the ray through that node."""
    exponent, u, shape = law.exponent, inside.u, inside.weights.shape
    rows, (square,) = exponent.constraints, exponent.squares
    direction, heights = _inwards(rows, row, u.std(axis=1)), row @ u
    turn = square.maps @ direction
    curvature = float(turn @ turn)
    slopes = exponent.linear @ direction + (turn @ square.maps) @ u - curvature * heights
    density = np.exp(-HalfLine(curvature, slopes).log_mass) if curvature else slopes

    def shrunk(forms: Array) -> Array:
        return np.asarray(1 - np.outer(forms @ direction, heights) / (forms @ u))

    others = rows[np.abs(rows @ direction) * heights.std() > 1e-12 * (np.abs(rows) @ u.std(axis=1))]
    density = density * (shrunk(others) > -1e-9).all(axis=0)
    if len(exponent.weight.powers):
        density = density * np.exp(exponent.weight.powers @ np.log(np.maximum(shrunk(exponent.weight.maps), 1e-12)))
    steepness = np.abs(slopes) + np.sqrt(curvature)
    return OnFacet(direction, heights, inside.weights * density.reshape(shape), steepness.reshape(shape))


def _inwards(rows: Array, row: Array, spreads: Array) -> Array:
    """A direction of the cone along which the row rises by 1, and the other facets as little as they can."""
    rows, length = rows * spreads, np.linalg.norm(row * spreads)
    rows, row = rows / np.linalg.norm(rows, axis=1, keepdims=True), row * spreads / length
    own = np.abs(rows - row).max(axis=1) < 1e-12
    direction = np.linalg.lstsq(rows, 1.0 * own)[0]
    if not np.allclose(rows @ direction, own, rtol=0, atol=1e-12):
        from scipy.optimize import linprog

        direction = linprog(rows.sum(axis=0), -rows, np.zeros(len(rows)), row[None], [1], (None, None)).x
    return np.asarray(direction * spreads / length)
