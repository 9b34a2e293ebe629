"""A density on the line in panels, each a polynomial in a local coordinate on [-1, 1]."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Self

import numpy as np
from numpy.polynomial import legendre

from bvmsym.arrays import Array

LINEAR, LOGARITHMIC, POWER = range(3)


@dataclass(frozen=True, eq=False)
class Columns:
    """Arrays with an entry for each of some things, which are selected and joined together."""

    def __len__(self) -> int:
        return len(getattr(self, fields(self)[0].name))

    def __getitem__(self, which: Array | slice) -> Self:
        return type(self)(*(getattr(self, field.name)[which] for field in fields(self)))

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        return cls(*(np.concatenate([getattr(part, field.name) for part in parts]) for field in fields(cls)))


@dataclass(frozen=True, eq=False)
class Spans(Columns):
    """Ranges of a distance, which rises with the local coordinate.

    It runs from a to b, or its logarithm does. In a `POWER` span it runs from eᵃ to infinity if b > 0, or from zero to
    eᵃ if b < 0, in such a way that a mass in proportion to distance⁻ᵇ lies evenly in the local coordinate.
    """

    kind: Array
    a: Array
    b: Array

    def distance(self, x: Array) -> Array:
        """For local coordinates with the spans along the last axis."""
        with np.errstate(all="ignore"):
            even = self.a + (self.b - self.a) * (x + 1) / 2
            power = self.a - np.log((1 - np.sign(self.b) * x) / 2) / self.b
            return np.where(self.kind == LINEAR, even, np.exp(np.where(self.kind == POWER, power, even)))

    def local(self, distance: Array) -> Array:
        with np.errstate(all="ignore"):
            even = np.where(self.kind == LINEAR, distance, np.log(np.maximum(distance, 0))) - self.a
            power = np.sign(self.b) * (1 - 2 * np.exp(-self.b * even))
            return np.clip(np.where(self.kind == POWER, power, 2 * even / (self.b - self.a) - 1), -1, 1)

    def stretch(self, x: Array, distance: Array) -> Array:
        """The distance's derivative in the local coordinate."""
        with np.errstate(all="ignore"):
            even = (self.b - self.a) / 2 * np.where(self.kind == LINEAR, 1, distance)
            return np.where(self.kind == POWER, distance / (np.abs(self.b) - self.b * x), even)


def evaluated(series: Array, x: Array) -> Array:
    """Legendre series, one in each row, each at its own point."""
    return legendre.legval(x, np.moveaxis(series, -1, 0), tensor=False)


def inverted(series: Array, mass: Array) -> Array:
    """Where each density's integral from -1 reaches the given mass. Newton's method, kept within a bracket."""
    running = legendre.legint(series, lbnd=-1, axis=-1)
    low, high = np.full(mass.shape, -1.0), np.ones(mass.shape)
    with np.errstate(all="ignore"):
        x = np.clip(np.nan_to_num(mass / series[..., 0] - 1), -1, 1)
        for _ in range(60):
            miss = evaluated(running, x) - mass
            low, high = np.where(miss < 0, x, low), np.where(miss > 0, x, high)
            newton = x - miss / evaluated(series, x)
            done = np.abs(miss) <= 1e-15 * series[..., 0]
            last, x = x, np.where(done, x, np.where((newton >= low) & (newton <= high), newton, (low + high) / 2))
            if (np.abs(x - last) <= 1e-15).all():
                break
    return x


@dataclass(frozen=True, eq=False)
class Panels(Spans):
    """Each holds the points origin + side * distance, in order along the line."""

    origin: Array
    side: Array
    series: Array
    """The density in the local coordinate, as a Legendre series."""
    error: Array
    """Of the panel's mass."""

    @property
    def mass(self) -> Array:
        return 2 * self.series[:, 0]

    def point(self, x: Array) -> Array:
        return self.origin + self.side * self.distance(x)


ORDER = 18


NODES, WEIGHTS = legendre.leggauss(ORDER)


TO_SERIES = legendre.legvander(NODES, ORDER - 1) * WEIGHTS[:, None] * (np.arange(ORDER) + 0.5)


TO_INTEGRAL = legendre.legint(np.eye(ORDER), lbnd=-1, axis=1)
