"""Laws of a vector, in the manner of a frozen scipy.stats one."""

from abc import ABC, abstractmethod
from functools import cached_property
from typing import Any

import numpy as np

from bvmsym.errors import InputError, ShapeError
from bvmsym.model.arguments import count, generator
from bvmsym.model.table import Table
from bvmsym.numeric.density import MOST_VALUES, Density
from bvmsym.numeric.diagnostics import Diagnostics
from bvmsym.numeric.energy import Energy
from bvmsym.numeric.estimate import Array, Estimate, error_of, estimated
from bvmsym.numeric.estimators import estimate
from bvmsym.numeric.limit_law import NumericLaw
from bvmsym.numeric.scalar.base import Affine, ScalarLaw
from bvmsym.numeric.scalar.closed import Point
from bvmsym.theory.functional import Marginal


class VectorLaw(ABC):
    """A numerical value carries an `error`."""

    size: int

    @property
    def order(self) -> float:
        """The moments of any lower order are finite."""
        return np.inf

    @property
    def caveat(self) -> str:
        """What the numbers rest on that was not proved."""
        return ""

    @property
    @abstractmethod
    def method(self) -> str:
        """One of "closed form", "quadrature" and "sampling"."""

    @abstractmethod
    def mean(self) -> Any: ...

    @abstractmethod
    def cov(self) -> Any: ...

    @abstractmethod
    def _logpdf(self, points: Array) -> tuple[Array, float]: ...

    @abstractmethod
    def _draw(self, count: int, rng: np.random.Generator) -> Array: ...

    @abstractmethod
    def mode(self) -> Array:
        """Where several points tie, the most central."""

    @abstractmethod
    def coordinate(self, i: int) -> ScalarLaw:
        """The law of one coordinate, counted from 0."""

    @abstractmethod
    def constraints(self) -> tuple[Array, Array]:
        """Walls and slacks: the support is {slack + walls @ point ≥ 0}."""

    def var(self) -> Any:
        return estimated(np.diagonal(np.asarray(self.cov())), np.diagonal(error_of(self.cov())))

    def std(self) -> Any:
        root = np.sqrt(self.var())
        return estimated(root, np.divide(error_of(self.var()), 2 * root, out=np.zeros(self.size), where=root > 0))

    def logpdf(self, points: Any) -> Any:
        """At points along the last axis."""
        points = np.asarray(points, dtype=float)
        points = points[..., None] if self.size == 1 and points.shape[-1:] != (1,) else points
        if points.shape[-1:] != (self.size,):
            raise ShapeError(f"The points have shape {points.shape}, but the last axis needs {self.size} entries.")
        value, error = self._logpdf(points)
        return estimated(value, error) if error else value[()]

    def pdf(self, points: Any) -> Any:
        logs = self.logpdf(points)
        return estimated(np.exp(logs), np.exp(logs) * np.expm1(logs.error)) if hasattr(logs, "error") else np.exp(logs)

    def rvs(self, size: Any = None, random_state: Any = 0) -> Array:
        """Draws of shape (*size, dimension)."""
        sizes = () if size is None else size if isinstance(size, tuple | list) else (size,)
        shape = tuple(count("size", length, least=0) for length in sizes)
        total = count("The number of draws", int(np.prod(shape, dtype=object)), 0, MOST_VALUES // self.size)
        return self._draw(total, generator(random_state)).reshape(*shape, self.size)

    def intervals(self, level: float = 0.95) -> Any:
        """Each coordinate's equal-tailed interval, with shape (size, 2)."""
        ends = [self.coordinate(i).interval(level) for i in range(self.size)]
        return estimated(ends, [list(map(error_of, pair)) for pair in ends])

    def estimate(self, loss: Any = "mean", seed: Any = 0) -> Any:
        """The Bayes estimator for "mean", "median", "mode", a `QuantileLoss`, or a convex function of the error."""
        return estimate(self, loss, seed)

    def __repr__(self) -> str:
        coordinates = f"{self.size} coordinate{'s' * (self.size > 1)}"
        return f"<{type(self).__name__} of {coordinates}, by {self.method}{self.caveat and '. '}{self.caveat}>"


class LimitLaw(VectorLaw):
    """The law of the rescaled coordinates in the limit, for numerical c and ξ."""

    def __init__(self, law: NumericLaw) -> None:
        self._law, self.size = law, law.size

    @property
    def method(self) -> str:
        return self._law.method

    @property
    def log_normalising_constant(self) -> Estimate:
        """log ∫exp(-φ) over the cone."""
        if self._law.is_singular:
            raise InputError("This law lies on a set of no volume, so it has no density.")
        return self._law.log_mass

    @property
    def normalising_constant(self) -> Estimate:
        log = self.log_normalising_constant
        with np.errstate(over="ignore"):
            return Estimate(np.exp(log), np.exp(log) * np.expm1(log.error) if log.error else 0)

    def mean(self) -> Any:
        return self._law.moments[0]

    def cov(self) -> Any:
        return self._law.moments[1]

    def _logpdf(self, points: Array) -> tuple[Array, float]:
        constant = self.log_normalising_constant
        return -self._law.energy.walled(points) - constant, constant.error

    def _draw(self, count: int, rng: np.random.Generator) -> Array:
        return self._law.draw(count, rng)

    def mode(self) -> Array:
        return self._law.mode

    def coordinate(self, i: int) -> ScalarLaw:
        split = self._law.split
        law = self._law.marginal(Marginal(split, self._rows[[i]].T))
        return Affine(law, 0.0, 1 / float(split.law.basis.factors[i]))

    def constraints(self) -> tuple[Array, Array]:
        return self._law.energy.walls, self._law.energy.slack

    @cached_property
    def _rows(self) -> Any:
        return self._law.split.law.basis.whole.inverse()


class DensityLaw(VectorLaw):
    """The law of origin + axes @ w, where w has a density. With no axes, the law of origin + w."""

    def __init__(self, density: Density | None, energy: Energy, origin: Array, axes: Array | None = None) -> None:
        self.density, self._energy, self._origin, self._axes = density, energy, origin, axes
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

    def mean(self) -> Any:
        steps = estimated(0 * self._origin, 0) if self.density is None else self.density.mean(self._map)
        return estimated(self._origin + steps, steps.error)

    def cov(self) -> Any:
        return estimated(np.zeros((self.size, self.size)), 0) if self.density is None else self.density.cov(self._map)

    def var(self) -> Any:
        return super().var() if self.density is None else self.density.var(self._map)

    def _logpdf(self, points: Array) -> tuple[Array, float]:
        if self.density is None or self._axes is not None:
            raise InputError("This law lies on a set of no volume, so it has no density. Ask for a functional's.")
        w = points - self._origin
        return np.where(self._energy.inside(w), self.density.logpdf(w), -np.inf), self.density.log_mass.error

    def _draw(self, count: int, rng: np.random.Generator) -> Array:
        steps = np.zeros((count, 0)) if self.density is None else self.density.draw(count, rng)
        return self._origin + steps @ self._map.T

    def mode(self) -> Array:
        if self.density is None:
            return self._origin
        point, touching = self.density.mode
        return self._origin + self._map @ self._energy.snapped(point, touching)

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
        walls = self._energy.walls if self._axes is None else self._energy.walls @ np.linalg.pinv(self._axes)
        return walls, self._energy.slack - walls @ self._origin
