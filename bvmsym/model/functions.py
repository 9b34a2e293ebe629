"""A model's f and g, and their derivatives, as numerical functions."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np
import sympy

from bvmsym.arrays import Array
from bvmsym.errors import ShapeError
from bvmsym.formulas.compiled import vectorised
from bvmsym.formulas.terms import Terms, derivative, numeric_derivative
from bvmsym.inputs.backends import Backend, check_backend, numbers
from bvmsym.inputs.given import TableLike
from bvmsym.inputs.reading import NumericReading
from bvmsym.inputs.table import Table
from bvmsym.model.noise.links import eta
from bvmsym.model.noise.noise import Noise, y
from bvmsym.model.priors.prior import Prior, kink_entries


class ModelFunctions:
    """Each takes points along the last axis of an array of any shape.

    With the mpmath backend the model is read at the precision in force when this object first uses it.
    """

    def __init__(
        self,
        tables: Mapping[str, Table],
        noise: Noise,
        prior: Prior,
        x: tuple[sympy.Symbol, ...],
        backend: Backend = "numpy",
    ) -> None:
        check_backend(backend)
        self.tables, self.noise, self.prior, self.x, self.backend = tables, noise, prior, x, backend
        self.n, self.p = tables["A"].shape
        self.read = NumericReading(backend=backend)
        self.A = self.read.operator(tables["A"])
        self.offset = self.read.entries(tables["offset"])

    @cached_property
    def g_terms(self) -> tuple[Terms, ...]:
        return self.prior.terms(self.read, self.x)

    @cached_property
    def weight(self) -> tuple[Array, Array, Array]:
        """The rows of C that carry a power, their entries of d, and the powers α - 1."""
        C, d = self.read.operator(self.tables["C"]), self.read.entries(self.tables["d"])
        powers = self.read.entries(self.tables["alpha"]) - 1 if "alpha" in self.tables else 0 * d
        return dense(C[powers != 0]), d[powers != 0], powers[powers != 0]

    @cached_property
    def kinks(self) -> tuple[Any, Array]:
        """K and k, where g holds Σ |Kx - k| beside `g_terms`. With NumPy, K is sparse unless it is empty."""
        found = kink_entries(self.prior.kinks(self.read, self.p), numbers([], self.backend))
        if self.backend == "numpy" and len(found.levels):
            from scipy import sparse

            shape = len(found.levels), self.p
            return sparse.csr_array((found.values, (found.rows, found.columns)), shape=shape), found.levels
        K = np.zeros((len(found.levels), self.p), dtype=found.levels.dtype)
        K[found.rows, found.columns] = found.values
        return K, found.levels

    def _kinks_at(self, x: Any) -> Any:
        return _along(self.kinks[0], self._x(x)) - self.kinks[1]

    def log_weight(self, x: TableLike) -> Any:
        """log w(x), on the domain."""
        rows, levels, powers = self.weight
        logs = vectorised(y * sympy.log(abs(eta)), (eta, y), self.backend)
        return logs(self._x(x) @ rows.T - levels, powers).sum(axis=-1)

    @cached_property
    def design(self) -> tuple[Any, Any]:
        """A and the offset, for rows whose errors are independent."""
        return self.noise.whitened(self.read, self.A), self.noise.whitened(self.read, self.offset)

    def likelihood(self, data: Any) -> Terms:
        """f̃, as a sum over the rows of `design`."""
        noise, n = self.noise, self.n
        observed = noise.whitened(self.read, self.points(data, n, "y").T).T
        return Terms(noise.loss, (eta,), np.arange(n)[:, None], {y: observed, **noise.constants(self.read, n)})

    def points(self, values: Any, size: int, name: str) -> Any:
        array = numbers(values, self.backend)
        if array.shape == (size, 1) and size > 1:
            array = array[:, 0]
        if array.shape == () and size == 1:
            array = array.reshape(1)
        if array.shape[-1:] != (size,):
            raise ShapeError(f"{name} has shape {array.shape}, but its last axis needs {size} entries.")
        return array

    def mean(self, x: Any) -> Any:
        """The data's mean."""
        predictor = _along(self.A, self._x(x)) + self.offset
        return vectorised(self.noise.mean, (eta,), self.backend)(predictor)

    def f(self, x: Any, y: Any) -> Any:
        """f_y(x) of (7)."""
        return self._rows(0, x, y).sum(axis=-1)

    def grad_f(self, x: Any, y: Any) -> Any:
        return _along(self.design[0].T, self._rows(1, x, y))

    def hess_f(self, x: Any, y: Any) -> Any:
        A = dense(self.design[0])
        return (A.T * self._rows(2, x, y)[..., None, :]) @ A

    def g(self, x: Any) -> Any:
        smooth = numeric_derivative(self.g_terms, 0, self._x(x), self.backend)
        return np.asarray(smooth + np.abs(self._kinks_at(x)).sum(axis=-1))[()]

    def grad_g(self, x: Any) -> Any:
        """A kink that x lies on adds nothing."""
        slope = numeric_derivative(self.g_terms, 1, self._x(x), self.backend)
        return slope + _along(self.kinks[0].T, np.sign(self._kinks_at(x))) if len(self.kinks[1]) else slope

    def hess_g(self, x: Any) -> Any:
        return numeric_derivative(self.g_terms, 2, self._x(x), self.backend)

    def _x(self, x: Any) -> Any:
        return self.points(x, self.p, "x")

    def _rows(self, order: int, x: Any, data: Any) -> Any:
        terms = self.likelihood(data).stabilised()
        predictor = _along(self.design[0], self._x(x)) + self.design[1]
        return terms.numeric(derivative(terms.formula, *[eta] * order), [predictor], self.backend)


def dense(matrix: Any) -> Array:
    return matrix if isinstance(matrix, np.ndarray) else matrix.toarray()


def _along(matrix: Any, points: Any) -> Any:
    """The matrix, dense or sparse, applied along the last axis."""
    return (matrix @ points.reshape(-1, points.shape[-1]).T).T.reshape(*points.shape[:-1], matrix.shape[0])
