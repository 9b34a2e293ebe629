"""Numbers that carry their errors."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
import sympy
from numpy.typing import ArrayLike

from bvmsym.arrays import Array
from bvmsym.errors import FloatRangeError

CONFIDENCE = 0.999
"""A Monte Carlo error is the half-width of an interval at this level."""
STANDARD_ERRORS = 3.29
BATCHES = 16


class Estimate(float):
    """A float with an `error`: a quadrature's estimated bound, or a Monte Carlo 99.9% half-width."""

    error: float

    def __new__(cls, value: float, error: float = 0.0) -> Estimate:
        estimate = super().__new__(cls, value)
        estimate.error = float(error)
        return estimate

    @property
    def value(self) -> float:
        return float(self)

    def __repr__(self) -> str:
        if not (0 < self.error < math.inf and math.isfinite(self) and self):
            return f"{self.value:.10g}" + (f" ± {self.error:.1g}" if self.error else "")
        digits = math.floor(math.log10(abs(self))) - math.floor(math.log10(self.error)) + 2
        return f"{self.value:.{min(max(digits, 1), 12)}g} ± {self.error:.2g}"


class Estimates(np.ndarray):
    """An array with an `error` of the same shape. Arithmetic on it gives plain arrays."""

    error: Array | None = None

    def __array_wrap__(self, array: Array, context: object = None, return_scalar: bool = False) -> Any:
        return array[()] if return_scalar else np.asarray(array)

    def __getitem__(self, key: Any) -> Any:
        value = np.asarray(self)[key]
        return value if self.error is None else estimated(value, self.error[key])

    def __reduce__(self) -> Any:
        return estimated, (np.asarray(self), self.error)

    def __repr__(self) -> str:
        return repr(np.asarray(self)) + ("" if self.error is None else f" ± {self.error.max(initial=0):.2g}")

    def __str__(self) -> str:
        return str(np.asarray(self)) + ("" if self.error is None else f" ± {self.error.max(initial=0):.2g}")


def estimated(value: ArrayLike, error: ArrayLike | None) -> Any:
    """An `Estimate` for a number, and `Estimates` for an array."""
    if np.ndim(value) == 0:
        return Estimate(float(np.asarray(value)), float(np.asarray(error)))
    array = np.array(value, dtype=float).view(Estimates)
    array.error = np.broadcast_to(np.asarray(error, dtype=float), array.shape)
    return array


def to_float(value: sympy.Expr) -> float:
    """An exact number, unless it would overflow, or underflow to nothing."""
    if not math.isfinite(number := float(value)) or (abs(number) < 1e-300 and value.is_zero is False):
        raise FloatRangeError
    return number


def error_of(value: ArrayLike) -> Any:
    error = getattr(value, "error", None)
    return np.zeros(np.shape(value))[()] if error is None else error


def batch_error(values: ArrayLike) -> Any:
    """The error of a statistic of all the draws, from its values on independent batches along the first axis."""
    from scipy.special import stdtrit

    values = np.asarray(values)
    batches = len(values)
    return stdtrit(batches - 1, (1 + CONFIDENCE) / 2) * np.std(values, axis=0, ddof=1) / math.sqrt(batches)


def batches(draws: Array) -> list[Array]:
    """Consecutive runs of draws, which are long enough to count as independent."""
    return np.array_split(draws, BATCHES)
