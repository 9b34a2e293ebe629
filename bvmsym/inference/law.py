"""The law of a vector that has a density, or of an affine image of one."""

from functools import cached_property
from typing import Any

import numpy as np
from scipy import linalg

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
        self,
        density: Density | None,
        exponent: NegLogDensity,
        origin: Array,
        axes: Array | None = None,
        has_density: bool = False,
    ) -> None:
        """With `has_density`, the axes span the domain, and densities are by area on it."""
        self._has_density = has_density or axes is None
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
        if self.density is None or not self._has_density:
            raise InputError("This law lies on a set of no volume, so it has no density. Ask for a functional's.")
        w, inside, area = points - self._origin, True, 0.0
        if self._axes is not None:
            w, area = w @ np.linalg.pinv(self._axes).T, np.linalg.slogdet(self._axes.T @ self._axes)[1] / 2
            w = np.where(np.abs(w) > 1e-14 * np.abs(points).max(axis=-1, keepdims=True), w, 0)
            inside = np.abs(self._origin + w @ self._axes.T - points).max(axis=-1) <= 1e-12 * np.abs(points).max(
                axis=-1
            )
        return np.where(
            inside & self._exponent.inside(w), self.density.logpdf(w) - area, -np.inf
        ), self.density.log_mass.error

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
        slack = self._exponent.slack - constraints @ self._origin
        if self._axes is None or not self._has_density:
            return constraints, slack
        across = linalg.null_space(self._axes.T).T
        return np.vstack([constraints, across, -across]), np.concatenate(
            [slack, -across @ self._origin, across @ self._origin]
        )
