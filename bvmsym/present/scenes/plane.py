"""The posterior, the domain and the solution set in the plane of two unknowns: as a slice through x*, or a shadow."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from contourpy import contour_generator

from bvmsym.algebra.cones.cone import Cone
from bvmsym.algebra.cones.hull import Hull, Vector
from bvmsym.algebra.fields.rationals import RATIONALS
from bvmsym.algebra.matrix import Matrix, beside
from bvmsym.arrays import Array
from bvmsym.errors import PrecisionError
from bvmsym.inference.density import Density
from bvmsym.inference.neg_log_density import NegLogDensity
from bvmsym.studies.comparison import Rescaled
from bvmsym.theory.atlas.family import forms
from bvmsym.theory.geometry import Geometry

Plane = tuple[int, int]

GRID = np.sinh(np.linspace(-1, 1, 61) * 2.9) * 1.3
"""Standard deviations, closer together near the middle."""
NEAR = np.mgrid[-1:1:21j, -1:1:21j].reshape(2, -1).T
BINS = np.linspace(-7, 7, 71)
BLUR = 1.5  # bins
LEVELS = (4.5, 2.0, 0.5)
"""Falls in log density: three, two and one standard deviations of a Gaussian."""


class Surface(NamedTuple):
    """A grid of points that fits the posterior, and the fall in log density from the mode to each."""

    points: Array
    falls: Array


def sliced(posterior: Rescaled, plane: Plane) -> Surface:
    """With any other unknowns held at x*."""
    coordinates, chosen = posterior.coordinates, list(plane)
    steps = coordinates.W * coordinates.law.basis.sizes(posterior.sigma, posterior.gamma)
    if (p := len(steps)) == 2:
        density, axes, centre = posterior.density, steps[chosen], coordinates.origin
    else:
        centre = coordinates.law.solution.x_star.floats[:, 0]
        model, active = coordinates.law.truth.model, coordinates.law.solution.active
        if Cone(model.C[active][:, chosen]).dimension < 2:
            raise PrecisionError("The slice through x* misses the domain's interior.")
        axes, moving = np.eye(2) * min(posterior.sigma, posterior.gamma), model.C[:, chosen].nonzero_rows()
        foot = np.linalg.solve(steps, centre - coordinates.origin)
        exponent = posterior.exponent.reframed(foot, np.linalg.solve(steps, np.eye(p)[:, chosen] @ axes))
        exponent = exponent.with_weight(exponent.weight.maps, exponent.weight.shift, exponent.weight.powers)
        density = Density.of(replace(exponent, constraints=exponent.constraints[moving], slack=exponent.slack[moving]))
    frame, grid = density.frame, _square(GRID)
    values = frame.exponent.value(grid)
    # An infinite density has no top to measure from, so its centre serves.
    least = frame.exponent.value(np.zeros(2)) if frame.exponent.has_poles else _least(frame.exponent, grid, values)
    points = centre[chosen] + density.placed(grid) @ axes.T
    return Surface(points, np.minimum(values - least, 1e6))


def _least(exponent: NegLogDensity, grid: Array, values: Array) -> float:
    """On the domain, by finer and finer grids about the best point so far."""
    best = grid.reshape(-1, 2)[np.where(exponent.inside(grid), values, np.inf).argmin()]
    for reach in (0.5, 0.1, 0.02):
        near = best + reach * NEAR
        values = exponent.on_domain(near)
        best = near[values.argmin()]
    return float(values.min())


def integrated(posterior: Rescaled, plane: Plane) -> Surface:
    """With the other unknowns integrated out: a smoothed histogram of draws."""
    from scipy.ndimage import gaussian_filter

    coordinates, density, chosen = posterior.coordinates, posterior.density, list(plane)
    steps = coordinates.W * coordinates.law.basis.sizes(posterior.sigma, posterior.gamma)
    draws = density.draws.reshape(-1, density.size) @ steps[chosen].T
    centred, centre = draws - draws.mean(axis=0), coordinates.origin[chosen] + draws.mean(axis=0)
    root = np.transpose(np.linalg.qr(centred, mode="r")) / np.sqrt(len(draws))
    across, up = np.linalg.solve(root, centred.T)
    counts = np.histogram2d(up, across, bins=BINS)[0]
    points = centre + _square((BINS[1:] + BINS[:-1]) / 2) @ root.T
    # Smoothing across an edge of the domain would halve the density there, and move the mode off the edge.
    view = np.column_stack([points.min(axis=(0, 1)), points.max(axis=(0, 1))])
    shadow = outline(coordinates.derivation.geometry, plane, view, solutions=False, marginal=True)
    room = _share_inside(np.linalg.solve(root, (shadow - centre).T).T)
    heights = gaussian_filter(counts, BLUR) / np.maximum(gaussian_filter(room, BLUR), 1e-3)
    return Surface(points, -np.log(heights / heights[room >= 0.5].max() + 1e-9))


def outline(geometry: Geometry, plane: Plane, view: Array, solutions: bool, marginal: bool) -> Array:
    """The corners of the domain or the solution set within the view: of its slice through x*, or of its shadow.

    The set is taken as x* + span @ t. It is solid in t, so it survives the rounding of irrational entries.
    """
    model, x = geometry.truth.model, geometry.solution.x_star
    if not (solutions or marginal or model.E.height):
        rows = model.C.floats[:, list(plane)]
        return clipped(view, rows, (model.C @ x - model.d).floats[:, 0] - rows @ x.floats[list(plane), 0])
    cone, unit = geometry.faces.F3 if solutions else Cone(geometry.faces.rows, model.E), x.identity(x.height)
    span = (cone if marginal else cone.cut(unit[np.setdiff1d(range(x.height), plane)])).span
    constraints = beside(x.zeros(model.C.height, 2), model.C @ span, model.C @ x - model.d)
    position = beside(-x.identity(2), span[list(plane)], x[list(plane)])
    hull = Hull.space(span.width + 3).cut((0,) * (span.width + 2) + (1,)).meet(*_forms(position))
    return corners(hull.cut(*_forms(constraints)), (0, 1), view)


def clipped(view: Array, rows: Array, slack: Array) -> Array:
    """The corners of the part of the view where rows @ point + slack ≥ 0."""
    polygon = view.ravel()[[[0, 2], [1, 2], [1, 3], [0, 3]]]
    for row, room in zip(rows, slack, strict=True):
        heights = polygon @ row + room
        if (heights < 0).any():
            ends = zip(polygon, heights, np.roll(polygon, -1, axis=0), np.roll(heights, -1), strict=True)
            kept = ([a] * int(h >= 0) + ([a + (b - a) * h / (h - k)] if h * k < 0 else []) for a, h, b, k in ends)
            polygon = np.reshape([point for own in kept for point in own], (-1, 2))
    return polygon


def below(surface: Surface, levels: Sequence[float]) -> list[list[Array]]:
    """For each level, the rings that bound the region where the fall is less."""
    x, y = surface.points.T
    lines = contour_generator(x, y, surface.falls.T, fill_type="ChunkCombinedOffset")
    found: list[Any] = [lines.filled(-np.inf, level) for level in levels]
    return [[] if points is None else np.split(points, starts[1:-1]) for (points,), (starts,) in found]


def corners(hull: Hull, axes: tuple[int, ...], view: Array) -> Array:
    """A polyhedron's shadow on some axes, cut to the view, with its corners in order. One axis lies along y = 0."""
    size = len(hull.forms[0])
    for axis, ends in zip(axes, view, strict=True):
        for side, end in zip((1, -1), ends, strict=True):
            above, below = float(end).as_integer_ratio()
            hull = hull.cut((*(side * below * (k == axis) for k in range(size - 1)), -side * above))
    points = sorted({(*(ray[k] / ray[-1] for k in axes), 0.0)[:2] for ray, _ in hull.rays if ray[-1]})
    chain: list[tuple[float, ...]] = []
    for half in (points, points[::-1]):  # Andrew's monotone chain
        start = len(chain)
        for point in half:
            while len(chain) > start + 1 and np.linalg.det(np.subtract([chain[-1], point], chain[-2])) <= 0:
                chain.pop()
            chain.append(point)
        chain = chain[:-1]
    return np.reshape(chain or points, (-1, 2))


def _square(ticks: Array) -> Array:
    return np.stack(np.meshgrid(ticks, ticks), axis=-1)


def _share_inside(polygon: Array) -> Array:
    """For each cell of the histogram, about how much of it lies in a convex polygon."""
    cells, edges = _square((BINS[1:] + BINS[:-1]) / 2), np.roll(polygon, -1, axis=0) - polygon
    normals = edges[:, ::-1] * (1, -1) / np.linalg.norm(edges, axis=1)[:, None]
    normals *= np.sign(((polygon.mean(axis=0) - polygon) * normals).sum(axis=1))[:, None]
    depth = (cells @ normals.T - (polygon * normals).sum(axis=1)).min(axis=-1)
    return np.clip(0.5 + depth / (BINS[1] - BINS[0]), 0, 1)


def _forms(rows: Matrix) -> list[Vector]:
    rational = Matrix(RATIONALS, rows.field.to_rationals(rows.entries))
    return [form for form in forms(rational) if any(form)] if rows.height else []
