"""The mode of a density on a polyhedron: along the barrier's path, and then by Newton's method on its own face."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from scipy import linalg

from bvmsym.arrays import Array
from bvmsym.inference.centre import Expand, Frame, follow
from bvmsym.inference.neg_log_density import NegLogDensity

EPSILON = float(np.finfo(float).eps)
TOUCHING = 1e-6
FLAT = 1e-12
"""Both in the density's own widths."""


@dataclass(frozen=True, eq=False)
class Expansions:
    """A negative log density about any point. `smoothed` rounds its kinks off, over a share of their own width."""

    true: Expand
    smoothed: Callable[[Array, float], NegLogDensity] | None = None
    likelihood: Expand | None = None
    """The likelihood's part alone, where that can be had."""

    def smooth(self, point: Array, share: float = 1.0) -> NegLogDensity:
        return self.true(point) if self.smoothed is None else self.smoothed(point, share)

    def restricted(self, origin: Array, columns: Array) -> Expansions:
        """As a function of some coordinates, with the others held at the origin's."""
        rest = origin.copy()
        rest[columns] = 0
        return self.along(rest, np.eye(len(origin))[:, columns])

    def along(self, origin: Array, axes: Array) -> Expansions:
        """As a function of z, at the points origin + axes @ z."""
        held = partial(partial, _along, origin, axes)
        return Expansions(
            held(self.true), self.smoothed and held(self.smoothed), self.likelihood and held(self.likelihood)
        )


def _along(origin: Array, axes: Array, expand: Callable[..., NegLogDensity], z: Array, *share: float) -> NegLogDensity:
    exponent = expand(origin + axes @ z, *share)
    parts = tuple(part.holding(np.flatnonzero(axes.any(axis=1))) for part in exponent.parts)
    return replace(exponent, parts=parts).reframed(0 * origin, axes)


def mode(expansions: Expansions, frame: Frame, margin: float = 0.0, barrier: float = 1.0) -> tuple[Array, Array]:
    """The mode near a frame, and the constraints that it lies on. Where several points tie, the central one.

    A margin keeps it so many widths inside the constraints, where the density may be infinite.
    """
    lengths, v = np.linalg.norm(frame.exponent.constraints, axis=1), np.zeros(len(frame.origin))

    def inside(exponent: NegLogDensity) -> NegLogDensity:
        return replace(exponent, slack=exponent.slack - margin * lengths)

    for share in (1.0,) if expansions.smoothed is None else (1e-1, 1e-3, 1e-5, 1e-7):
        exponent = inside(expansions.smooth(frame.origin, share)).reframed(0 * v, frame.axes)
        v = follow(exponent.reframed, 0.999 * v, 1e-13, 1e-3, first=barrier)[0]
    point, touching = frame.origin + frame.axes @ v, exponent.slack + exponent.constraints @ v < TOUCHING * lengths
    if expansions.smoothed is not None:
        return point, touching
    kinks = exponent.reframed(v).kinks
    met = np.abs(kinks.shift) < TOUCHING * np.linalg.norm(kinks.maps, axis=1)
    near = np.concatenate([touching, np.ones(2 * met.sum(), dtype=bool)])
    point, active = _on_face(lambda x: inside(expansions.true(x)).on_piece(met), point, frame.axes, near)
    if met.any():  # the lasso's zeros are exact
        point = np.where(np.abs(point) < 1e-13 * np.linalg.norm(frame.axes, axis=1), 0.0, point)
    return point, active[: len(touching)]


@np.errstate(invalid="ignore")
def _on_face(expand: Expand, start: Array, axes: Array, near: Array) -> tuple[Array, Array]:
    """An active-set method. The barrier leaves a mode uncertain by a millionth of a width, which may be all of it."""
    point, active, released = start, near.copy(), np.zeros(len(near), dtype=bool)
    for _ in range(30 + 2 * int(near.sum())):
        exponent = expand(point)
        slope, root = exponent.gradient(axes), np.vstack([axes[:0], *(part.root for part in exponent.parts)])
        if not (np.isfinite(slope).all() and np.isfinite(root).all()):
            return start, np.zeros_like(near)
        lengths = np.maximum(np.linalg.norm(exponent.constraints @ axes, axis=1), 1e-300)
        constraints, slack, R = exponent.constraints @ axes / lengths[:, None], exponent.slack / lengths, root @ axes
        H = exponent.hessian(axes)
        step = _newton_step(H, slope, constraints[active], slack[active])
        if np.linalg.norm(step) > 1e3 * TOUCHING:
            break
        rates = constraints @ step
        room = np.divide(np.maximum(slack, 0), -rates, out=np.full(len(slack), np.inf), where=~active & (rates < 0))
        length = room.min(initial=1.0)
        active |= room <= length
        move = length * axes @ step
        point, settled = (
            point + move,
            (np.abs(move) <= 1e-13 * np.abs(point) + 1e-12 * np.abs(axes) @ np.abs(step)).all(),
        )
        alone = active & (np.count_nonzero(exponent.constraints, axis=1) == 1)
        rows, columns = np.nonzero(exponent.constraints[alone])
        point[columns] += (
            -(exponent.slack + exponent.constraints @ move)[alone][rows] / exponent.constraints[alone][rows, columns]
        )
        sizes = sum(np.abs(part.slope) @ np.abs(part.maps) for part in exponent.parts) + np.abs(exponent.linear)
        noise = 8 * EPSILON * np.linalg.norm(sizes @ np.abs(axes) + np.abs(R).T @ (np.abs(root) @ np.abs(point)))
        if length == 1 and (settled or np.linalg.norm(R @ step) <= noise):
            multipliers = np.zeros(len(slack))
            multipliers[active] = np.linalg.lstsq(constraints[active].T, slope + H @ step)[0]
            if (multipliers := np.where(released, 0, multipliers)).min(initial=0) >= -noise:
                break
            active[multipliers.argmin()], released[multipliers.argmin()] = False, True
    return point, active


def _newton_step(H: Array, slope: Array, constraints: Array, slack: Array) -> Array:
    """To the least point of a quadratic on some constraints. It does not move along a flat or falling direction."""
    onto = -np.linalg.lstsq(constraints, slack, rcond=1e-10)[0]
    along = linalg.null_space(constraints, rcond=1e-10) if len(constraints) else np.eye(len(slope))
    values, vectors = np.linalg.eigh(along.T @ H @ along)
    curved = along @ vectors[:, values > FLAT] / np.sqrt(values[values > FLAT])
    return onto - curved @ (curved.T @ (slope + H @ onto))
