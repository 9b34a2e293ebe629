"""Where to break the lines of a nested integral: at the vertices that landmarks and constraints make in each slice.

A point is held as the values of all the linear forms there, and each value as a sum of parts: one at an anchor, and
one for each step from it. Parts that cancel become exactly zero. So a form keeps its relative accuracy within 1e-100
of a pole, and on a narrow ridge 1e100 away.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np

from bvmsym.arrays import Array
from bvmsym.inference.quadrature.panels import Columns
from bvmsym.inference.rough.landmarks import KINK, SINGULAR, SMOOTH, Landmarks, parallel
from bvmsym.inference.rough.ridges import flushed, product

MOST_VERTICES = (600, 60, 40)
"""That landmarks may make in one slice, with one, two and three coordinates left."""
MODE_WIDTHS = 2.5


@dataclass(frozen=True, eq=False)
class Arms(Columns):
    """Stretches of lines, each from an anchor to halfway to the next, or to infinity."""

    line: Array
    parts: Array
    """Of the forms' values at the anchor, with shape (arms, parts, forms)."""
    side: Array
    length: Array
    width: Array
    reach: Array
    """Beyond this distance nothing more is expected to happen."""
    is_singular: Array
    gap: Array
    """A label that it shares with the arm that comes to meet it."""
    zero: Array
    """The place among the forms of a curved sum that vanishes at the anchor, or -1."""


class Arrangement:
    """Forms in (1, t): the coordinates, then the planes that make anchors, and last those that are only `carried`."""

    def __init__(
        self, constraints: Array, landmarks: Landmarks, modes: list[Array], reach: float, carried: Array
    ) -> None:
        """The landmarks come with the most telling first. A mode is p forms that are standard normal about it.

        Landmarks that were left out lie within `reach` of the first mode, in its units.
        """
        self.size = p = constraints.shape[1] - 1
        bounds = [tightest(constraints)]
        for depth in range(p - 1, 0, -1):
            bounds.insert(0, _eliminated(bounds[0], depth))
        bounds = [rows[rows[:, 1 + depth] != 0] for depth, rows in enumerate(bounds)]
        groups = [np.eye(p, p + 1, 1), constraints, landmarks.forms, *bounds, *map(_triangular, modes)]
        places = np.split(np.arange(sum(map(len, groups))), np.cumsum([len(rows) for rows in groups])[:-1])
        self.constraints, self.landmarks, self.bounds, self.modes = (
            places[1],
            places[2],
            places[3 : 3 + p],
            places[3 + p :],
        )
        self.planes, self.forms = sum(map(len, groups)), np.vstack([*groups, carried])
        self.widths, self.reaches, self.kinds = np.zeros((3, self.planes))
        self.widths[self.landmarks], self.reaches[self.landmarks] = landmarks.widths, landmarks.reaches
        self.widths[np.concatenate(self.modes)], self.reaches[self.modes[0]] = MODE_WIDTHS, reach
        self.kinds[np.concatenate([self.constraints, *self.bounds])] = KINK
        self.kinds[self.landmarks] = landmarks.kinds
        self.levels = [_Level(self, depth) for depth in range(p)]

    @property
    def origin(self) -> Array:
        return self.forms[None, None, :, 0]


class _Level:
    """The anchors along one coordinate. Each is where a set of planes meet, one for each coordinate that is left."""

    def __init__(self, whole: Arrangement, depth: int) -> None:
        self.whole, self.depth, left = whole, depth, whole.size - depth
        self.rates, self.slopes = whole.forms[:, 1 + depth], whole.forms[:, 1 + depth :]
        moving = np.count_nonzero(self.slopes[: whole.planes], axis=1) > 0
        across = moving & ~self.slopes[: whole.planes, 1:].any(axis=1)
        constraints, marks = (
            rows[moving[rows] & ~across[rows]].tolist() for rows in (whole.constraints, whole.landmarks)
        )
        vertices = list(combinations(constraints, left))
        for count, mark in enumerate(marks):
            if len(vertices) > MOST_VERTICES[left - 1]:
                break
            vertices += [(*others, mark) for others in combinations(constraints + marks[:count], left - 1)]
        # A plane that lies across this coordinate needs no partners, and nor does a mode. Neither need be a vertex.
        alone = [*whole.bounds[depth], *whole.landmarks[across[whole.landmarks]][: MOST_VERTICES[0]]]
        free = [(plane, *range(depth + 1, whole.size)) for plane in alone] + [tuple(m[depth:]) for m in whole.modes]
        sets = np.array(vertices + free, dtype=int).reshape(-1, left)
        inverses, regular = _inverses(self.slopes[sets])
        self.sets, self.inverses = sets[regular], inverses[regular]
        self.is_vertex = (np.arange(len(sets)) < len(vertices))[regular]
        self.kinds = whole.kinds[self.sets].max(axis=1)
        with np.errstate(invalid="ignore"):
            sizes = np.abs(self.inverses[:, 0])
            widths, reaches = (np.nansum(sizes * of[self.sets], axis=1) for of in (whole.widths, whole.reaches))
        self.widths = np.where(widths > 0, widths, np.inf)
        self.reaches = np.maximum(reaches, np.where(np.isfinite(widths), widths, 0))

    @cached_property
    def _moves(self) -> Array:
        """How each form changes as the planes of each set are brought to zero, with shape (sets, planes, forms)."""
        return product(self.slopes, self.inverses).transpose(0, 2, 1)

    def arms(self, parts: Array, merged: bool) -> Arms:
        """For the slices through some points, whose parts have the shape (points, parts, forms).

        `merged` lets one arm serve two anchors that lie within their widths of each other.
        """
        whole, bounds = self.whole, self.whole.bounds[self.depth]
        checked = np.concatenate([[self.depth], bounds, whole.constraints])
        own = parts[:, :, self.sets].transpose(0, 2, 1, 3)
        there = _moved(parts[:, None, :, checked], own, self._moves[:, :, checked])
        inside = flushed(there.sum(axis=2), np.abs(there).sum(axis=2))[..., 1:] >= 0
        active = inside[..., : len(bounds)].all(axis=2) & (inside.all(axis=2) | ~self.is_vertex)
        t = there[..., 0]
        gaps = flushed(t[:, None] - t[:, :, None], np.abs(t[:, None]) + np.abs(t[:, :, None])).sum(axis=3)
        apart, order = np.abs(gaps), np.arange(len(self.sets))
        # Beside a pole, even one outside the domain, the distance to it is the only scale.
        scales = apart + np.where((self.kinds == SINGULAR) & (apart > 0), 0, self.widths)
        widths, reaches = scales.min(axis=2), (apart + self.reaches).max(axis=2)
        singular = ((gaps == 0) & (self.kinds == SINGULAR)).any(axis=2)
        # An anchor gives way to a rougher one at the same place, and a smooth one to any finer one within its width.
        rank = np.argsort(np.lexsort((order, self.widths, self.kinds == SMOOTH)))
        near = apart <= np.where(self.kinds == SMOOTH, self.widths, 0)[:, None]
        active &= ~(near & active[:, None] & (rank < rank[:, None])).any(axis=2)
        line, anchor = np.nonzero(active)
        gaps, found = np.where(active[line], gaps[line, anchor], 0), []
        at = _moved(parts[line], own[line, anchor], self._moves[anchor])
        for side in (1, -1):
            ahead = np.where(side * gaps > 0, side * gaps, np.inf)
            length, other = ahead.min(axis=1), ahead.argmin(axis=1)
            width, is_singular = widths[line, anchor], singular[line, anchor]
            short = (length < 2 * np.minimum(width, widths[line, other])) & ~is_singular & ~singular[line, other]
            length = np.where(short & merged, length if side > 0 else 0, length / 2)
            length[np.isinf(length) & (side * self.rates[bounds] < 0).any()] = 0
            sides, zero = np.full(len(line), side), np.full(len(line), -1)
            gap = line * (len(order) + 1) + (anchor if side > 0 else np.where(np.isinf(length), len(order), other))
            arms = Arms(line, at, sides, length, width, reaches[line, anchor], is_singular, gap, zero)
            found.append(arms[length > 0])
        return Arms.joined(found)


def _moved(parts: Array, own: Array, moves: Array) -> Array:
    return flushed(parts - own @ moves, np.abs(parts) + np.abs(own) @ np.abs(moves))


def _inverses(blocks: Array) -> tuple[Array, Array]:
    """By cofactors, which are right entry by entry whatever the units. Also says which blocks have an inverse."""
    size = blocks.shape[1]
    padded = np.tile(np.eye(3), (len(blocks), 1, 1))
    padded[:, :size, :size] = blocks
    first, second = (np.roll(padded, (-1, -k), (1, 2)) * np.roll(padded, (-2, k - 3), (1, 2)) for k in (1, 2))
    cofactors = flushed(first - second, np.abs(first) + np.abs(second))
    terms = cofactors[:, 0] * padded[:, 0]
    determinants = flushed(terms.sum(axis=1), np.abs(terms).sum(axis=1))
    inverses = cofactors.transpose(0, 2, 1) / np.where(determinants, determinants, 1)[:, None, None]
    return inverses[:, :size, :size], determinants != 0


def _eliminated(rows: Array, coordinate: int) -> Array:
    """The constraints of a polyhedron's shadow, by Fourier and Motzkin's method."""
    rates = rows[:, 1 + coordinate, None]
    below, above = (rows[side[:, 0]] / np.abs(rates[side[:, 0]]) for side in (rates > 0, rates < 0))
    sums = flushed(below[:, None] + above, np.abs(below[:, None]) + np.abs(above)).reshape(-1, rows.shape[1])
    return tightest(np.vstack([rows[rates[:, 0] == 0], sums]))


def tightest(rows: Array) -> Array:
    """Of the constraints that face the same way, the one that binds."""
    rows = rows[rows[:, 1:].any(axis=1)]
    if not len(rows):
        return rows
    scale, groups = parallel(rows[:, 1:])
    order = np.argsort(rows[:, 0] / np.abs(scale))
    return rows[order[np.unique((2 * groups + (scale > 0))[order], return_index=True)[1]]]


def _triangular(forms: Array) -> Array:
    """The same normal law, by forms that hold one more coordinate each."""
    return np.asarray(np.linalg.qr(forms[np.argsort(-np.abs(forms[:, -1]))][:, ::-1], mode="r"))[::-1, ::-1]
