"""The law of a vector that has a density, or of an affine image of one."""

from functools import cached_property
from typing import Any

import numpy as np

from bvmsym.arrays import Array
from bvmsym.errors import InputError
from bvmsym.inference.chains.diagnostics import Diagnostics
from bvmsym.inference.density import Density
from bvmsym.inference.neg_log_density import NegLogDensity
from bvmsym.inputs.table import Table
from bvmsym.laws.estimate import Estimates, estimated
from bvmsym.laws.point import Point
from bvmsym.laws.scalar import Affine, ScalarLaw
from bvmsym.laws.vector import VectorLaw


class DensityLaw(VectorLaw):
    """The law of origin + axes @ w, where w has a density. With no axes, the law of origin + w."""

    def __init__(
        self, density: Density | None, exponent: NegLogDensity, origin: Array, axes: Array | None = None
    ) -> None:
        self.density, self._exponent, self._origin, self._axes = density, exponent, origin, axes
        self.size = len(origin)

    @property
    def method(self) -> str:
        return "closed form" if self.density is None else self.density.method

    @property
    def diagnostics(self) -> Diagnostics | None:
        """Of the draws behind the summaries, where there are any."""
        return self.density.summary_run.diagnostics if self.density and self.method == "sampling" else None

    @property
    def caveat(self) -> str:
        return self.density.caveat if self.density and self.method == "sampling" else ""

    @property
    def order(self) -> float:
        return np.inf if self.density is None else self.density.order

    @cached_property
    def _map(self) -> Array:
        return np.eye(self.size) if self._axes is None else self._axes

    def mean(self) -> Estimates:
        steps = estimated(0 * self._origin, 0) if self.density is None else self.density.mean(self._map)
        return estimated(self._origin + steps, steps.error)

    def cov(self) -> Estimates:
        return estimated(np.zeros((self.size, self.size)), 0) if self.density is None else self.density.cov(self._map)

    def var(self) -> Estimates:
        return super().var() if self.density is None else self.density.var(self._map)

    def _logpdf(self, points: Array) -> tuple[Array, float]:
        if self.density is None or self._axes is not None:
            raise InputError("This law lies on a set of no volume, so it has no density. Ask for a functional's.")
        w = points - self._origin
        return np.where(self._exponent.inside(w), self.density.logpdf(w), -np.inf), self.density.log_mass.error

    def _draw(self, count: int, rng: np.random.Generator) -> Array:
        steps = np.zeros((count, 0)) if self.density is None else self.density.rvs(count, rng)
        return self._origin + steps @ self._map.T

    def mode(self) -> Array:
        if self.density is None:
            return self._origin
        point, touching = self.density.mode
        return self._origin + self._map @ self._exponent.snapped(point, touching)

    def functional(self, w: Any) -> ScalarLaw:
        """The law of the product of w with this vector."""
        table = Table("w", w, 1)
        table.require((self.size,), "one for each coordinate")
        row = table.floats
        if not row.any():
            raise InputError("w is zero, so it has no law. Give a w with a non-zero entry.")
        along = row @ self._map
        if self.density is None or (np.abs(along) <= 1e-13 * (np.abs(row) @ np.abs(self._map))).all():
            return Point(float(row @ self._origin))
        return Affine(self.density.marginal(along), float(row @ self._origin), 1.0)

    def coordinate(self, i: int) -> ScalarLaw:
        return self.functional(np.eye(self.size)[i])

    def constraints(self) -> tuple[Array, Array]:
        constraints = (
            self._exponent.constraints
            if self._axes is None
            else self._exponent.constraints @ np.linalg.pinv(self._axes)
        )
        return constraints, self._exponent.slack - constraints @ self._origin
