"""What every law on the line offers."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import Any

import numpy as np

from bvmsym.errors import InputError
from bvmsym.model.arguments import generator, probability
from bvmsym.numeric.estimate import Array, error_of, estimated
from bvmsym.numeric.estimators import estimate_scalar

EDGE = 1e-13


class ScalarLaw(ABC):
    """A law on the line, in the manner of a frozen scipy.stats one. A numerical value carries an `error`."""

    method: str
    """One of "closed form", "quadrature" and "sampling"."""
    support: tuple[float, float] = (-np.inf, np.inf)

    @abstractmethod
    def _pdf(self, t: Array) -> Array: ...

    @abstractmethod
    def _cdf(self, t: Array) -> Array: ...

    @abstractmethod
    def mean(self) -> Any: ...

    @abstractmethod
    def var(self) -> Any: ...

    def _sf(self, t: Array) -> Array:
        return 1 - self._cdf(t)

    def _cdf_error(self, t: Array) -> Any:
        return None

    def _ppf(self, q: Array) -> Array:
        """By Newton's method, kept within a bracket. Chebyshev's inequality gives the first one."""
        mean, sd = float(self.mean()), float(self.std())
        low = np.maximum(mean - sd * np.sqrt((1 - q) / q), self.support[0])
        high = np.minimum(mean + sd * np.sqrt(q / (1 - q)), self.support[1])
        t = np.clip(mean, low, high)
        for _ in range(200):
            miss = np.where(q < 0.5, self._cdf(t) - q, 1 - q - self._sf(t))
            low, high = np.where(miss < 0, t, low), np.where(miss > 0, t, high)
            with np.errstate(all="ignore"):
                newton = t - miss / self._pdf(t)
            last, t = t, np.where((newton >= low) & (newton <= high), newton, (low + high) / 2)
            if (np.abs(t - last) <= 1e-13 * (np.abs(t - mean) + 1e-2 * sd) + 4e-16 * np.abs(t)).all():
                break
        return t

    def _ppf_error(self, q: Array, t: Array) -> Any:
        error = self._cdf_error(t)
        if error is None:
            return None
        lower, upper = (self._quantiles(np.clip(q + side * error, EDGE, 1 - EDGE)) for side in (-1, 1))
        return np.where((q == 0) | (q == 1), 0, np.maximum(np.abs(upper - t), np.abs(t - lower)))

    def _quantiles(self, q: Array) -> Array:
        inner = (q > 0) & (q < 1)
        return np.where(inner, self._ppf(np.where(inner, q, 0.5)), np.where(q > 0, *self.support[::-1]))

    def pdf(self, t: Any) -> Any:
        return self._pdf(np.asarray(t, dtype=float))[()]

    def logpdf(self, t: Any) -> Any:
        with np.errstate(divide="ignore"):
            return np.log(self.pdf(t))

    def cdf(self, t: Any) -> Any:
        t = np.asarray(t, dtype=float)
        return _with(self._cdf(t), self._cdf_error(t))

    def sf(self, t: Any) -> Any:
        t = np.asarray(t, dtype=float)
        return _with(self._sf(t), self._cdf_error(t))

    def ppf(self, q: Any) -> Any:
        q = np.asarray(q, dtype=float)
        if not ((q >= 0) & (q <= 1)).all():
            raise InputError(f"A probability must lie between 0 and 1, and ppf was given {q}.")
        t = self._quantiles(q)
        return _with(t, self._ppf_error(q, t))

    def std(self) -> Any:
        variance = self.var()
        root = float(variance) ** 0.5
        return _with(root, error_of(variance) / (2 * root) if hasattr(variance, "error") and root else None)

    def median(self) -> Any:
        return self.ppf(0.5)

    def interval(self, level: float = 0.95) -> tuple[Any, Any]:
        """With equal tails."""
        level = probability("level", level)
        return self.ppf((1 - level) / 2), self.ppf((1 + level) / 2)

    def shortest_interval(self, level: float = 0.95) -> tuple[Any, Any]:
        """For a law with one mode, as every log-concave one has. It may end on a boundary."""
        from scipy.optimize import brentq

        level = probability("level", level)

        def imbalance(tail: float) -> float:
            low, high = self._pdf(self._quantiles(np.array([tail, tail + level])))
            return float(low - high)

        ends = 1e-10 * (1 - level), (1 - 1e-10) * (1 - level)
        tail = (
            0.0
            if imbalance(ends[0]) >= 0
            else 1 - level
            if imbalance(ends[1]) <= 0
            else brentq(imbalance, *ends, xtol=1e-14)
        )
        if not np.isfinite(self._quantiles(np.array([tail, min(tail + level, 1)]))).all():
            tail = float(np.clip(tail, *ends))
        return self.ppf(tail), self.ppf(1.0 if tail == 1 - level else tail + level)

    def rvs(self, size: Any = None, random_state: Any = 0) -> Any:
        return self._quantiles(np.asarray(generator(random_state).random(size)))[()]

    def estimate(self, loss: Any = "mean") -> Any:
        """The Bayes estimator for "mean", "median", "mode", a `QuantileLoss`, or a convex function of the error."""
        return estimate_scalar(self, loss)

    def __repr__(self) -> str:
        return f"<law by {self.method}: mean {self.mean()}, standard deviation {self.std()}>"


class Affine(ScalarLaw):
    """The law of shift + scale * t, for a positive scale."""

    def __init__(self, law: ScalarLaw, shift: float, scale: float) -> None:
        self.law, self.shift, self.scale, self.method = law, shift, scale, law.method
        self.support = (shift + scale * law.support[0], shift + scale * law.support[1])

    def _back(self, t: Array) -> Array:
        return (t - self.shift) / self.scale

    def _moved(self, value: Any, shift: float, scale: float) -> Any:
        return _with(
            shift + scale * np.asarray(value, dtype=float), scale * value.error if hasattr(value, "error") else None
        )

    def _pdf(self, t: Array) -> Array:
        return self.law._pdf(self._back(t)) / self.scale

    def _cdf(self, t: Array) -> Array:
        return self.law._cdf(self._back(t))

    def _sf(self, t: Array) -> Array:
        return self.law._sf(self._back(t))

    def _cdf_error(self, t: Array) -> Any:
        return self.law._cdf_error(self._back(t))

    def _ppf(self, q: Array) -> Array:
        return self.shift + self.scale * self.law._ppf(q)

    def mean(self) -> Any:
        return self._moved(self.law.mean(), self.shift, self.scale)

    def var(self) -> Any:
        return self._moved(self.law.var(), 0, self.scale**2)

    def shortest_interval(self, level: float = 0.95) -> tuple[Any, Any]:
        low, high = (self._moved(end, self.shift, self.scale) for end in self.law.shortest_interval(level))
        return low, high


def _with(value: Any, error: Any) -> Any:
    if error is not None:
        return estimated(value, error)
    return value if np.ndim(value) else float(value)
