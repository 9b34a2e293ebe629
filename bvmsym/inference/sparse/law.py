"""A law of many unknowns, known from converged draws."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from bvmsym.arrays import Array
from bvmsym.errors import ConvergenceError, InputError, TooLargeError
from bvmsym.inference.chains.diagnostics import Diagnostics, diagnose
from bvmsym.inference.chains.draws import Draws
from bvmsym.inference.chains.sampled import Sampled
from bvmsym.inputs import caps
from bvmsym.inputs.table import Table
from bvmsym.laws.estimate import batch_error, batches, estimated
from bvmsym.laws.point import Point
from bvmsym.laws.scalar import ScalarLaw
from bvmsym.laws.vector import VectorLaw


class DrawnLaw(VectorLaw):
    method = "sampling"

    def __init__(self, run: Callable[[], Draws], mode: Array | None, low: Array, fixed: Array | None = None) -> None:
        self._fixed = np.zeros(len(low), dtype=bool) if fixed is None else fixed
        self._run, self._mode, self._low, self.size = run, mode, low, len(low)

    @cached_property
    def draws(self) -> Array:
        found = self._run()
        if not found.converged:
            error = ConvergenceError("The sampler was interrupted. Its draws so far are this error's `draws`.")
            error.draws = found
            raise error
        return found.x

    @cached_property
    def diagnostics(self) -> Diagnostics:
        return diagnose(self.draws).without(self._fixed, self.draws[..., 0].size)

    def mean(self) -> Any:
        return self._statistic(lambda x: x.mean(axis=0))

    def var(self) -> Any:
        centre = self.draws.mean(axis=(0, 1))
        return self._statistic(lambda x: np.square(x - centre).mean(axis=0))

    def functional(self, w: Any) -> Any:
        table = Table("w", w, 1)
        table.require((self.size,), "one for each coordinate")
        row, used = table.floats, np.flatnonzero(table.floats)
        if not len(used):
            raise InputError("w is zero, so it has no law. Give a w with a non-zero entry.")
        end = float(row[used] @ self._low[used])
        if not (moving := row[~self._fixed]).any():
            return Point(end)
        support = end if (moving >= 0).all() else -np.inf, end if (moving <= 0).all() else np.inf
        return Sampled(self.draws[..., used] @ row[used], support)

    def coordinate(self, i: int) -> ScalarLaw:
        return Point(self._low[i]) if self._fixed[i] else Sampled(self.draws[..., i], (self._low[i], np.inf))

    def mode(self) -> Array:
        if self._mode is None:
            raise InputError("This law is known only from its draws, and its mode is not computed.")
        return self._mode

    def constraints(self) -> tuple[Array, Array]:
        self._require_dense()
        bounded = np.isfinite(self._low)
        return np.eye(self.size)[bounded], -self._low[bounded]

    def cov(self) -> Any:
        self._require_dense()
        centre = self.draws.mean(axis=(0, 1))
        return self._statistic(lambda x: (x - centre).T @ (x - centre) / len(x))

    def _require_dense(self) -> None:
        if 4 * self.size**2 > caps.FLOAT_ENTRIES:
            raise TooLargeError(f"This needs a dense matrix of {self.size:,} × {self.size:,}. Ask for a functional.")

    def _statistic(self, of: Callable[[Array], Array]) -> Any:
        each = np.array([of(batch) for batch in batches(self.draws.reshape(-1, self.size))])
        return estimated(each.mean(axis=0), batch_error(each))

    def _logpdf(self, points: Array) -> tuple[Array, float]:
        raise TooLargeError("The normalising constant is not computed at this size. log_density is unnormalised.")

    def _draw(self, count: int, rng: np.random.Generator) -> Array:
        """Taken at random from the stored draws."""
        return np.asarray(rng.choice(self.draws.reshape(-1, self.size), count))
