"""Laws of a vector, in the manner of a frozen scipy.stats one."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from bvmsym.arrays import Array
from bvmsym.errors import ShapeError
from bvmsym.inputs.arguments import count, generator, reals
from bvmsym.inputs.caps import DRAWN_VALUES
from bvmsym.inputs.given import Loss, Seed
from bvmsym.laws.estimate import Estimates, error_of, estimated
from bvmsym.laws.estimators import on_draws, read_loss
from bvmsym.laws.losses import QuantileLoss
from bvmsym.laws.scalar import ScalarLaw

DRAWS = 20_000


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
    def mean(self) -> Estimates: ...

    @abstractmethod
    def cov(self) -> Estimates: ...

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
        """Rows and slacks: the support is {slack + rows @ point ≥ 0}."""

    def var(self) -> Estimates:
        return estimated(np.diagonal(np.asarray(self.cov())), np.diagonal(error_of(self.cov())))

    def std(self) -> Estimates:
        root = np.sqrt(self.var())
        return estimated(root, np.divide(error_of(self.var()), 2 * root, out=np.zeros(self.size), where=root > 0))

    def logpdf(self, points: ArrayLike) -> Any:
        """At points along the last axis."""
        points = reals("Each point", points)
        points = points[..., None] if self.size == 1 and points.shape[-1:] != (1,) else points
        if points.shape[-1:] != (self.size,):
            raise ShapeError(f"The points have shape {points.shape}, but the last axis needs {self.size} entries.")
        value, error = self._logpdf(points)
        return estimated(value, error) if error else value[()]

    def pdf(self, points: ArrayLike) -> Any:
        logs = self.logpdf(points)
        return estimated(np.exp(logs), np.exp(logs) * np.expm1(logs.error)) if hasattr(logs, "error") else np.exp(logs)

    def rvs(self, size: int | Sequence[int] | None = None, random_state: Seed = 0) -> Array:
        """Draws of shape (*size, dimension)."""
        sizes = () if size is None else size if isinstance(size, tuple | list) else (size,)
        shape = tuple(count("size", length, least=0) for length in sizes)
        total = count("The number of draws", int(np.prod(shape, dtype=object)), 0, DRAWN_VALUES // self.size)
        return self._draw(total, generator(random_state)).reshape(*shape, self.size)

    def intervals(self, level: float = 0.95) -> Estimates:
        """Each coordinate's equal-tailed interval, with shape (size, 2)."""
        ends = [self.coordinate(i).interval(level) for i in range(self.size)]
        return estimated(ends, [list(map(error_of, pair)) for pair in ends])

    def estimate(self, loss: Loss = "mean", seed: Seed = 0) -> Array:
        """The Bayes estimator for "mean", "median", "mode", a `QuantileLoss`, or a convex function of the error."""
        loss = read_loss(loss)
        if isinstance(loss, str):
            return self.mean() if loss == "mean" else self.mode()
        constraints, slack = self.constraints()
        if isinstance(loss, QuantileLoss):
            each = [self.coordinate(i).ppf(loss.level) for i in range(self.size)]
            if (slack + constraints @ np.array(each) >= 0).all():
                return estimated(each, list(map(error_of, each)))
        return on_draws(loss, self.rvs(DRAWS, seed), constraints, slack, self.order)

    def __repr__(self) -> str:
        coordinates = f"{self.size} coordinate{'s' * (self.size > 1)}"
        return f"<{type(self).__name__} of {coordinates}, by {self.method}{self.caveat and '. '}{self.caveat}>"
