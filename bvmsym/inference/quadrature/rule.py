"""Nested adaptive Gauss-Legendre quadrature over a polytope, vectorised at every depth."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
from numpy.polynomial import chebyshev, legendre

from bvmsym.arrays import Array
from bvmsym.inference.quadrature.panels import LINEAR, NODES, ORDER, TO_INTEGRAL, TO_SERIES, WEIGHTS, Panels
from bvmsym.inference.quadrature.region import Region

Integrand = Callable[[Array], Array]
"""From points of shape (..., size) to values of shape (outputs, ...)."""

# At scattered points a Chebyshev series is the quicker to sum, as it needs no recurrence.
_SAMPLES = chebyshev.chebpts1(ORDER + 1)
TO_CHEBYSHEV = np.linalg.solve(chebyshev.chebvander(_SAMPLES, ORDER), legendre.legvander(_SAMPLES, ORDER)).T
DERIVATIVES = [np.pad(chebyshev.chebder(np.eye(ORDER + 1), k, axis=1), ((0, 0), (0, k))) for k in (1, 2)]
GRID = np.linspace(-1, 1, 33)
ON_GRID = legendre.legvander(GRID, ORDER).T

HALVINGS = 24
WIDENINGS = 4
LEAK = 1e-11
LINES = 1500  # handled at once, which bounds the memory
TOLERANCE = {1: 1e-12, 2: 1e-8, 3: 3e-6}


@dataclass(frozen=True, eq=False)
class Integral:
    """The totals with their errors, and the first output's integral over all but the first coordinate, in panels."""

    total: Array
    error: Array
    panels: Panels


def integrate(integrand: Integrand, region: Region, tolerance: float | None = None, least: bool = False) -> Integral:
    """With `least`, the integral of the lesser of two outputs, whose crossings are found along each line."""
    for _ in range(WIDENINGS):
        rule = _Rule(integrand, region, tolerance or TOLERANCE[region.size], least)
        _, starts, stops, series, totals, errors = rule.panels(np.zeros((1, 0)))
        leak = max(rule.on_faces, default=0.0) * float(np.prod(region.high - region.low))
        if leak <= max(rule.tolerance, LEAK * totals[0].sum()):
            break
        region = region.widened()
    count, heights = len(starts), series[0] * (stops - starts)[:, None] / 2
    panels = Panels(np.full(count, LINEAR), starts, stops, np.zeros(count), np.ones(count), heights, errors[0])
    return Integral(totals.sum(axis=1), errors.sum(axis=1) + leak, panels[np.argsort(starts)])


@dataclass(frozen=True)
class _Rule:
    integrand: Integrand
    region: Region
    tolerance: float
    least: bool
    on_faces: list[float] = field(default_factory=list)
    """The integrand's greatest values where the region cuts through it."""

    def panels(self, prefix: Array) -> tuple[Array, ...]:
        """The accepted panels along the next coordinate: owner, start, stop, series, integral and error."""
        breaks = self.region.breaks(prefix)
        owner, place = np.nonzero(np.diff(breaks, axis=1) > 1e-13)
        if not len(owner):  # every slice is empty: one panel of no width gives the shapes
            owner, start, stop = np.zeros(1, dtype=int), breaks[:1, 0], breaks[:1, 0]
        else:
            start, stop = breaks[owner, place], breaks[owner, place + 1]
        innermost, budget = prefix.shape[1] == self.region.size - 1, 40 * len(owner) + 400
        accepted = []
        for halvings in range(HALVINGS + 1):
            half = (stop - start) / 2
            points = np.empty((len(owner), ORDER, prefix.shape[1] + 1))
            points[..., :-1], points[..., -1] = prefix[owner, None], (start + half)[:, None] + half[:, None] * NODES
            values, inherited = (self.integrand(points), None) if innermost else self._slices(points)
            if self.region.is_cut and not halvings:
                self._note_faces(values.min(axis=0) if self.least else values[0], start, stop, prefix.shape[1])
            series = values @ TO_SERIES
            total, error = 2 * half * series[..., 0], 2 * half * np.abs(series[..., -2:]).sum(axis=-1)
            if innermost and self.least:
                total, error = _lesser(series) * half[None], error.sum(axis=0, keepdims=True)
                series = series[:1]
            inner = 0 if inherited is None else half * (inherited @ WEIGHTS)
            budget -= len(owner)
            good = (error <= self.tolerance + inner).all(axis=0) | (halvings == HALVINGS) | (budget < 0)
            accepted.append(
                (owner[good], start[good], stop[good], series[:, good], total[:, good], (error + inner)[:, good])
            )
            if good.all():
                break
            # Along the outermost coordinate a round costs more than its points do, so its panels split in four.
            parts = 4 if not prefix.shape[1] and self.region.size < 3 else 2
            cuts = np.linspace(start[~good], stop[~good], parts + 1)
            owner, start, stop = np.tile(owner[~good], parts), cuts[:-1].ravel(), cuts[1:].ravel()
        return tuple(np.concatenate(part, axis=int(part[0].ndim > 1)) for part in zip(*accepted, strict=True))

    def _note_faces(self, values: Array, start: Array, stop: Array, depth: int) -> None:
        first, last = start <= self.region.low[depth] + 1e-9, stop >= self.region.high[depth] - 1e-9
        across = np.prod((self.region.high - self.region.low)[depth + 1 :])
        self.on_faces.append(max(values[first, 0].max(initial=0), values[last, -1].max(initial=0)) / across)

    def _slices(self, points: Array) -> tuple[Array, Array]:
        """The integral over the remaining coordinates, and its error, at each point."""
        flat, results = points.reshape(-1, points.shape[-1]), []
        chunk = LINES if flat.shape[1] == self.region.size - 1 else LINES // 20
        for first in range(0, len(flat), chunk):
            prefix = flat[first : first + chunk]
            owner, _, _, _, *both = self.panels(prefix)
            results.append([[np.bincount(owner, row, len(prefix)) for row in part] for part in both])
        totals, errors = np.concatenate(results, axis=2).reshape(2, -1, *points.shape[:-1])
        return totals, errors


def _lesser(series: Array) -> Array:
    """∫ min(p, q) over [-1, 1] for pairs of Legendre series, as ½∫(p + q) - ½∫|p - q|."""
    difference = series[0] - series[1]
    antiderivative = difference @ TO_INTEGRAL
    values, running = difference @ ON_GRID[:ORDER], antiderivative @ ON_GRID
    components = np.abs(np.diff(running, axis=1))
    panel, cell = np.nonzero(values[:, :-1] * values[:, 1:] < 0)
    left, right = values[panel, cell], values[panel, cell + 1]
    # An error in the root enters the integral squared, so a secant and a Newton step are enough.
    root = GRID[cell] + (GRID[1] - GRID[0]) * left / (left - right)
    running_series = antiderivative[panel] @ TO_CHEBYSHEV
    basis = _chebyshev(root)
    miss, slope = ((basis * (running_series @ derivative)).sum(axis=1) for derivative in DERIVATIVES)
    root = np.clip(root - miss / np.where(slope == 0, np.inf, slope), GRID[cell], GRID[cell + 1])
    there = (_chebyshev(root) * running_series).sum(axis=1)
    components[panel, cell] = np.abs(there - running[panel, cell]) + np.abs(running[panel, cell + 1] - there)
    return (series[0, :, 0] + series[1, :, 0] - components.sum(axis=1) / 2)[None]


def _chebyshev(points: Array) -> Array:
    return np.cos(np.arccos(points)[:, None] * np.arange(ORDER + 1))
