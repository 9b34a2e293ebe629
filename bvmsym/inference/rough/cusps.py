"""The highest points of a density that lie where it is not smooth."""

from itertools import combinations

import numpy as np

from bvmsym.arrays import Array
from bvmsym.inference.centre import Frame
from bvmsym.inference.rough.landmarks import Landmarks
from bvmsym.inference.rough.modes import vertices
from bvmsym.inference.rough.ridges import Formulas, flushed

MOST_CUSPS = 36


def inner_poles(formulas: Formulas, rough: Landmarks, centre: Array) -> Array:
    """Points inside the domain at which the density is infinite."""
    normals, there = rough.forms[:, 1:], rough.forms @ np.append(1, centre)
    feet = flushed(centre - (there / np.square(normals).sum(axis=1))[:, None] * normals, np.abs(centre))
    points = np.vstack([vertices(formulas, rough), feet])
    return points[(formulas.plain_value(points) == -np.inf) & (formulas.slack(points) > 0).all(axis=1)]


def highest_on_cusps(formulas: Formulas, rough: Landmarks, frames: list[Frame]) -> Array:
    """The highest point on the planes where the density is not smooth, which Newton's method cannot follow.

    It is sought at their vertices, and up to three unknowns by a shrinking search on each flat that they make.
    """
    p, planes, rng = formulas.size, np.vstack([rough.forms, formulas.constraints]), np.random.default_rng(0)
    found = [corners := vertices(formulas, rough)]
    corners = corners[np.argsort(formulas.rough_value(corners))[:3]]
    starts, axes = np.vstack([*(frame.origin for frame in frames[:3]), corners]), frames[0].axes
    lengths = np.linalg.norm(planes[:, 1:] @ axes, axis=1)
    planes = planes / lengths[:, None]
    cusps = np.argsort(np.abs(planes[: len(rough)] @ np.append(1, starts[0])))[: MOST_CUSPS // p]
    for count in range(1, p if p <= 3 else 0):
        nearest = [*cusps, *range(len(rough), len(planes))][:MOST_CUSPS]
        sets = np.array([s for s in combinations(nearest, count) if s[0] < len(rough)], dtype=int).reshape(-1, count)
        flats = np.repeat(planes[sets], len(starts), axis=0)
        if not len(flats):
            continue
        back = axes @ np.linalg.pinv(flats[:, :, 1:] @ axes, rcond=1e-10)
        best, every = np.tile(starts, (len(sets), 1)), np.arange(len(flats))
        for size in np.geomspace(30, 1e-9, 50):
            trials = best + size * np.append(0, np.ones(24))[:, None, None] * (rng.normal(size=(25, 1, p)) @ axes.T)
            misses = flats[:, :, 0] + np.einsum("fcp,tfp->tfc", flats[:, :, 1:], trials)
            trials = flushed(trials - np.einsum("fpc,tfc->tfp", back, misses), np.abs(trials))
            values = formulas.rough_value(trials)
            best, values = trials[values.argmin(axis=0), every], values.min(axis=0)
            if size < 0.1 and len(every) > 8:
                kept = np.argsort(values)[: max(8, len(every) // 2)]
                best, flats, back, every = best[kept], flats[kept], back[kept], every[: len(kept)]
        found.append(best)
    points = np.vstack(found)
    values = formulas.rough_value(points)
    return points[np.isfinite(values) & (values == values.min(initial=np.inf))][:1]
