"""A bounded polytope in a few dimensions that holds all but a negligible part of a log-concave density."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import combinations, product

import numpy as np

from bvmsym.arrays import Array
from bvmsym.errors import ImproperPosteriorError

DEPTH = 32.0
"""How far above its least value the negative log density stands where the region ends."""
LOST = 1e-11
"""A bound on the share of the mass outside, for a log-concave density in three dimensions."""
MOST_CONSTRAINTS = 24

RADII = 1.3 ** np.arange(-2, 16)
MARKS = np.concatenate([[0, 4], 9 * 2.0 ** np.arange(120)])


@dataclass(frozen=True, eq=False)
class Region:
    """{slack + constraints @ v ≥ 0}, within the box from `low` to `high`."""

    constraints: Array
    slack: Array
    low: Array
    high: Array
    is_cut: bool = False
    """Whether the box cuts through a tail. A corner can poke out between the rays that set it."""
    kinks: Array | None = None
    """Planes along which the integrand bends, each as its normal and then its offset."""

    def widened(self) -> "Region":
        return replace(self, low=1.6 * self.low, high=1.6 * self.high)

    @property
    def size(self) -> int:
        return len(self.low)

    @cached_property
    def _faces(self) -> tuple[Array, Array]:
        unit, cutting = np.eye(self.size), self.cutting
        return np.vstack([self.constraints[cutting], unit, -unit]), np.concatenate(
            [self.slack[cutting], -self.low, self.high]
        )

    @cached_property
    def planes(self) -> tuple[Array, Array]:
        """The faces, and then the kinks that pass through the box."""
        normals, offsets = self._faces
        if self.kinks is None:
            return normals, offsets
        ends = np.array([self.kinks[:, :-1] * self.low, self.kinks[:, :-1] * self.high])
        least, most = (self.kinks[:, -1] + end.sum(axis=1) for end in (ends.min(axis=0), ends.max(axis=0)))
        kinks = self.kinks[(least < 0) & (most > 0)]
        return np.vstack([normals, kinks[:, :-1]]), np.append(offsets, kinks[:, -1])

    def with_kinks(self, rows: Array, shift: Array) -> "Region":
        kept = rows.any(axis=1)
        planes = np.column_stack([rows, shift])[kept] / np.linalg.norm(rows[kept], axis=1)[:, None]
        return replace(self, kinks=planes) if kept.any() else self

    @property
    def is_simple(self) -> bool:
        """Whether it has few enough corners for quadrature."""
        return self.size == 1 or len(self.planes[1]) - 2 * self.size <= MOST_CONSTRAINTS

    @property
    def cutting(self) -> Array:
        """The constraints that pass through the box."""
        return self.slack + np.minimum(self.constraints * self.low, self.constraints * self.high).sum(axis=1) < 0

    @cached_property
    def _corners(self) -> list[tuple[Array, Array]]:
        """For each depth, the sets of faces that fix the remaining coordinates, and their inverses."""
        constraints, corners = self.planes[0], []
        for depth in range(self.size):
            sets = np.array(list(combinations(range(len(constraints)), self.size - depth)))
            blocks = constraints[sets][:, :, depth:]
            regular = np.abs(np.linalg.det(blocks)) > 1e-13
            corners.append((sets[regular], np.linalg.inv(blocks[regular])))
        return corners

    def breaks(self, prefix: Array) -> Array:
        """For each setting of the first coordinates, sorted values of the next between which the slice is smooth.

        They are the slice's vertices, and marks at the density's own scale. Unused places repeat an end.
        """
        depth, (constraints, slack), faces = prefix.shape[1], self.planes, len(self._faces[1])
        room = slack + prefix @ constraints[:, :depth].T
        sets, inverses = self._corners[depth]
        vertices = -np.einsum("sij,bsj->bsi", inverses, room[:, sets])
        margins = room[:, None, :faces] + vertices @ constraints[:faces, depth:].T
        real = (margins >= -1e-12 * (1 + np.abs(vertices).max(axis=2, keepdims=True))).all(axis=2)
        first = vertices[:, :, 0]
        start = np.where(real, first, self.high[depth]).min(axis=1, keepdims=True)
        stop = np.maximum(np.where(real, first, -np.inf).max(axis=1, keepdims=True), start)
        marks = np.concatenate([-MARKS[1:][MARKS[1:] < -0.8 * self.low[depth]], MARKS[MARKS < 0.8 * self.high[depth]]])
        values = np.hstack([np.where(real, first, start), np.broadcast_to(marks, (len(prefix), len(marks)))])
        return np.sort(np.clip(values, start, stop), axis=1)


def enclosing(exponent: Callable[[Array], Array], constraints: Array, slack: Array) -> Region:
    """For a density that is round about the origin: a box around the rays' ends, cut by the constraints."""
    rays = _rays(constraints.shape[1])
    lengths = np.linalg.norm(constraints, axis=1)
    constraints, slack = (
        constraints[lengths > 0] / lengths[lengths > 0, None],
        slack[lengths > 0] / lengths[lengths > 0],
    )
    rates = -(rays @ constraints.T)
    reach = np.divide(slack, rates, out=np.full(rates.shape, np.inf), where=rates > 1e-200).min(axis=1, initial=np.inf)
    ends, level = np.full(len(rays), np.nan), np.inf
    for stage in range(5):
        open_rays = np.flatnonzero(np.isnan(ends))
        if not len(open_rays):
            break
        radii = np.minimum(RADII * 1.3 ** (len(RADII) * stage), reach[open_rays, None] * (1 - 1e-9))
        values = exponent(radii[:, :, None] * rays[open_rays, None, :])
        level = min(level, values.min() + DEPTH)
        beyond = values >= level
        done = beyond[:, -1] | (radii[:, -1] >= reach[open_rays] * (1 - 2e-9))
        last = np.minimum((~beyond * np.arange(1, len(RADII) + 1)).max(axis=1), len(RADII) - 1)
        ends[open_rays[done]] = radii[done, last[done]]
    if np.isnan(ends).any():
        raise ImproperPosteriorError(
            "The posterior is improper: its density does not fall off. Use a prior, or bound the domain."
        )
    tips = ends[:, None] * rays
    low, high = 1.15 * tips.min(axis=0) - 0.1, 1.15 * tips.max(axis=0) + 0.1
    return Region(constraints, slack, low, high, is_cut=True)


@cache
def _rays(size: int) -> Array:
    side = {1: 1, 2: 12, 3: 7}[size]
    points = np.array([p for p in product(range(-side, side + 1), repeat=size) if max(map(abs, p)) == side])
    return points / np.linalg.norm(points, axis=1, keepdims=True)
