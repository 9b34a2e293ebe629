"""A density exp(-E(w)) on a polyhedron, expanded about the origin of its coordinates.

Every posterior and every limit law takes this one form, so that one optimiser, one quadrature and one sampler serve
them all. E is a sum of parts whose scales may differ by many orders. They are kept apart, as square roots, and
meet only in coordinates where each has a size near 1.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from scipy import sparse

from bvmsym.arrays import Array
from bvmsym.formulas.remainder import Remainder
from bvmsym.formulas.terms import Terms

TINY = 1e-300


@dataclass(frozen=True, eq=False)
class Summand:
    """tiltᵀh + the remainders at h, where h = shift + maps @ w. With no remainders, tiltᵀh + ½|h|²."""

    maps: Array
    shift: Array
    tilt: Array
    remainders: tuple[Remainder, ...] = ()

    @classmethod
    def square(cls, root: Array, residual: Array | None = None) -> Summand:
        """½|residual + root @ w|², less its constant."""
        return cls(root, np.zeros(len(root)), np.zeros(len(root)) if residual is None else residual)

    @classmethod
    def beyond_linear(cls, sums: Sequence[Terms], point: Array, maps: Array, weight: float) -> Summand:
        remainders = tuple(Remainder(terms, point, weight) for terms in sums if len(terms.index))
        return cls(maps, np.zeros(len(point)), np.zeros(len(point)), remainders)

    def with_slope(self) -> Summand:
        """The same part, with the terms' own linear part put back."""
        tilt = self.tilt.copy()
        for remainder in self.remainders:
            for k, slope in enumerate(remainder.slopes):
                tilt += remainder.weight * np.bincount(remainder.terms.index[:, k], slope, len(tilt))
        return replace(self, tilt=tilt)

    def holding(self, columns: Array) -> Summand:
        """Without the terms that some coordinates do not move, which need not even be defined here."""
        moving = np.count_nonzero(self.maps[:, columns], axis=1) > 0
        remainders = tuple(remainder.holding(moving) for remainder in self.remainders)
        return replace(self, tilt=np.where(moving, self.tilt, 0), remainders=remainders)

    def curved(self, w: Array) -> Array:
        h = w @ self.maps.T + self.shift
        if not self.remainders:
            return np.einsum("...i,...i->...", h, h) / 2
        return sum((remainder.value(h) for remainder in self.remainders[1:]), self.remainders[0].value(h))

    @cached_property
    def slope(self) -> Array:
        """The gradient in h, at w = 0."""
        return self.tilt + (sum(r.gradient(self.shift) for r in self.remainders) if self.remainders else self.shift)

    @cached_property
    def root(self) -> Array:
        """Rows whose squares sum to the Hessian at w = 0, with any negative curvature made positive."""
        if not self.remainders:
            return self.maps
        curvature = self._curvature
        return (
            np.sqrt(np.abs(curvature))[:, None] * self.maps
            if curvature.ndim == 1
            else square_root(curvature) @ self.maps
        )

    def hessian(self, axes: Array) -> Array:
        """At w = 0, along some axes, with any negative curvature as it is."""
        maps = self.maps @ axes
        return maps.T @ (self._curvature[:, None] * maps if self._curvature.ndim == 1 else self._curvature @ maps)

    @cached_property
    def _curvature(self) -> Array:
        """The Hessian in h, or its diagonal where it has no other entries."""
        rank = 1 + any(len(remainder.points) > 1 for remainder in self.remainders)
        total = np.zeros((len(self.shift),) * rank) if self.remainders else np.ones(len(self.shift))
        for places, values in (entry for r in self.remainders for entry in r.curvatures(self.shift)):
            np.add.at(total, places[:rank], np.where(np.isfinite(values), values, 0))
        return total


@dataclass(frozen=True, eq=False)
class Powers(Summand):
    """-Σ powers log h: a weight on the constraints h ≥ 0. A negative power makes the density infinite on its own."""

    powers: Array = field(kw_only=True)

    @classmethod
    def of(cls, rows: Array, slack: Array, powers: Array) -> tuple[Powers, ...]:
        """Nothing, where no power varies."""
        kept = (powers != 0) & rows.any(axis=1)
        return (cls(rows[kept], slack[kept], 0 * slack[kept], powers=powers[kept]),) if kept.any() else ()

    def curved(self, w: Array) -> Array:
        return -np.log(np.maximum(np.abs(w @ self.maps.T + self.shift), TINY)) @ self.powers

    @cached_property
    def slope(self) -> Array:
        return -self.powers / self.shift

    @cached_property
    def root(self) -> Array:
        return (np.sqrt(np.abs(self.powers)) / self.shift)[:, None] * self.maps

    @cached_property
    def _curvature(self) -> Array:
        return self.powers / self.shift**2


@dataclass(frozen=True, eq=False)
class Kinks(Summand):
    """tiltᵀh + Σ |h| - sides·h. The sum is exactly zero while each h keeps its side.

    Newton's method sees |h| as the least value of r - μ log(r² - h²): the barrier problem for r ≥ |h|.
    """

    sides: Array = field(kw_only=True)
    softness: float = field(default=1.0, kw_only=True)
    """μ."""
    is_soft: bool = field(default=False, kw_only=True)
    """Whether its values are softened too."""

    @classmethod
    def of(cls, rows: Array, shift: Array, sides: Array | None = None) -> tuple[Kinks, ...]:
        """Σ |shift + rows @ w|, less a constant. With `sides`, less also the linear term that they give."""
        kept, own = rows.any(axis=1), np.sign(shift) if sides is None else sides
        tilt = own * (sides is None)
        return (cls(rows[kept], shift[kept], 1.0 * tilt[kept], sides=1.0 * own[kept]),) if kept.any() else ()

    def curved(self, w: Array) -> Array:
        h = w @ self.maps.T + self.shift
        total = np.abs(h) - self.sides * h
        if self.is_soft:
            root = np.hypot(self.softness, h)
            total = total + self.softness * (self.softness / (root + np.abs(h)) - np.log(self.softness + root))
        return np.asarray(total @ np.ones(len(self.shift)))

    @cached_property
    def slope(self) -> Array:
        return self.tilt - self.sides + self.shift / (self.softness + np.hypot(self.softness, self.shift))

    @cached_property
    def root(self) -> Array:
        return np.sqrt(self._curvature)[:, None] * self.maps

    @cached_property
    def _curvature(self) -> Array:
        root = np.hypot(self.softness, self.shift)
        return self.softness / root / (self.softness + root)


@dataclass(frozen=True, eq=False)
class NegLogDensity:
    """E(w) = linearᵀw + the parts, on {slack + constraints @ w ≥ 0}."""

    linear: Array
    parts: tuple[Summand, ...]
    constraints: Array
    slack: Array
    constant: float = 0.0

    @property
    def size(self) -> int:
        return len(self.linear)

    @cached_property
    def weight(self) -> Powers:
        """All its powers, as one part."""
        own = [part for part in self.parts if isinstance(part, Powers)]
        rows = np.vstack([np.zeros((0, self.size)), *(part.maps for part in own)])
        slack, powers = (np.concatenate([[], *(getattr(part, name) for part in own)]) for name in ("shift", "powers"))
        return Powers(rows, slack, 0 * slack, powers=powers)

    @cached_property
    def kinks(self) -> Kinks:
        """All its kinks, as one part."""
        own = [part for part in self.parts if isinstance(part, Kinks)]
        rows = np.vstack([np.zeros((0, self.size)), *(part.maps for part in own)])
        shift, tilt, sides = (
            np.concatenate([[], *(getattr(part, name) for part in own)]) for name in ("shift", "tilt", "sides")
        )
        return Kinks(rows, shift, tilt, sides=sides)

    def softened(self, softness: float) -> NegLogDensity:
        if not any(isinstance(part, Kinks) for part in self.parts):
            return self
        parts = (replace(p, softness=softness, is_soft=True) if isinstance(p, Kinks) else p for p in self.parts)
        return replace(self, parts=tuple(parts))

    def on_piece(self, met: Array) -> NegLogDensity:
        """Near w = 0, with each marked kink held at zero by two constraints, and the others as linear terms."""
        kinks = self.kinks
        slopes = kinks.tilt - kinks.sides + np.sign(kinks.shift) * ~met
        return NegLogDensity(
            self.linear + slopes @ kinks.maps,
            tuple(part for part in self.parts if not isinstance(part, Kinks)),
            np.vstack([self.constraints, kinks.maps[met], -kinks.maps[met]]),
            np.concatenate([self.slack, kinks.shift[met], -kinks.shift[met]]),
        )

    def unweighted(self) -> NegLogDensity:
        return self.with_weight(np.zeros((0, self.size)), np.zeros(0), np.zeros(0))

    def with_weight(self, rows: Array, slack: Array, powers: Array) -> NegLogDensity:
        """With this weight in place of its own."""
        others = tuple(part for part in self.parts if not isinstance(part, Powers))
        return replace(self, parts=others + Powers.of(rows, slack, powers))

    @property
    def squares(self) -> list[Summand]:
        return [part for part in self.parts if type(part) is Summand and not part.remainders]

    @property
    def has_poles(self) -> bool:
        return bool((self.weight.powers < 0).any())

    @cached_property
    def tilt(self) -> Array:
        """All that is linear in w."""
        return sum((part.tilt @ part.maps for part in self.parts), self.linear)

    def value(self, w: Array) -> Array:
        """E at points along the last axis, with no regard to the constraints."""
        with np.errstate(all="ignore"):
            total = sum((part.curved(w) for part in self.parts), w @ self.tilt + self.constant)
        return np.where(np.isfinite(total), total, np.inf)

    def inside(self, w: Array) -> Array:
        return within(w, self.constraints, self.slack)

    def on_domain(self, w: Array) -> Array:
        return np.where(self.inside(w), self.value(w), np.inf)

    def snapped(self, w: Array, touching: Array) -> Array:
        """The point, put exactly on those of the marked constraints that bound one coordinate."""
        w = w.copy()
        for row in np.flatnonzero(np.logical_and(touching, np.count_nonzero(self.constraints, axis=1) == 1)):
            column = np.flatnonzero(self.constraints[row])[0]
            w[column] = 0.0 - self.slack[row] / self.constraints[row, column]
        return w

    def reframed(self, origin: Array, axes: Array | None = None) -> NegLogDensity:
        """The same negative log density as a function of v, where w = origin + axes @ v."""

        def turned(rows: Array) -> Array:
            return rows if axes is None else rows @ axes

        parts = tuple(replace(p, maps=turned(p.maps), shift=p.shift + p.maps @ origin) for p in self.parts)
        slack = self.slack + self.constraints @ origin
        return NegLogDensity(
            turned(self.linear), parts, turned(self.constraints), slack, self.constant + float(self.tilt @ origin)
        )

    def hessian(self, axes: Array) -> Array:
        return sum((part.hessian(axes) for part in self.parts), np.zeros((axes.shape[1],) * 2))

    def gradient(self, axes: Array) -> Array:
        """At w = 0, along each of the axes."""
        return sum((part.slope @ (part.maps @ axes) for part in self.parts), self.linear @ axes)

    def __add__(self, other: NegLogDensity) -> NegLogDensity:
        constraints, slack = np.vstack([self.constraints, other.constraints]), np.concatenate([self.slack, other.slack])
        return NegLogDensity(
            self.linear + other.linear, self.parts + other.parts, constraints, slack, self.constant + other.constant
        )


def square_root(form: Array) -> Array:
    """Rows R with RᵀR = |form|, for a symmetric matrix. Directions that are flat up to rounding stay exactly flat."""
    size = np.sqrt(np.abs(form.diagonal()))
    if not np.count_nonzero(form - np.diag(form.diagonal())):
        return np.diag(size)[size > 0]
    size[size == 0] = 1
    values, vectors = np.linalg.eigh(form / np.outer(size, size))
    kept = np.abs(values) > 4 * len(form) * np.finfo(float).eps * np.abs(values).max()
    return (vectors[:, kept] * np.sqrt(np.abs(values[kept]))).T * size


def within(points: Array, constraints: Array | sparse.csr_array, slack: Array) -> Array:
    """Whether slack + constraints @ point ≥ 0, up to the rounding of that sum. The constraints may be sparse."""
    flat = points.reshape(-1, points.shape[-1]).T
    room = constraints @ flat + 1e-14 * (abs(constraints) @ np.abs(flat)) + slack[:, None]
    return (room >= 0).all(axis=0).reshape(points.shape[:-1])
