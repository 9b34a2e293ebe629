"""What every law on the line offers."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from bvmsym.arrays import Array
from bvmsym.errors import InputError
from bvmsym.inputs.arguments import generator, probability, reals
from bvmsym.inputs.given import Loss, Seed
from bvmsym.laws.estimate import error_of, estimated
from bvmsym.laws.estimators import on_quantiles, read_loss
from bvmsym.laws.losses import QuantileLoss

EDGE = 1e-13


class ScalarLaw(ABC):
    """A law on the line, in the manner of a frozen scipy.stats one. A numerical value carries an `error`."""

    method: str
    """One of "closed form", "quadrature" and "sampling"."""
    support: tuple[float, float] = (-np.inf, np.inf)
    order = np.inf
    """The moments of any lower order are finite."""
    caveat = ""
    """What the numbers rest on that was not proved."""
    is_slow = False
    """Whether its density is evaluated point by point."""

    @abstractmethod
    def _pdf(self, t: Array) -> Array: ...

    @abstractmethod
    def _cdf(self, t: Array) -> Array: ...

    @abstractmethod
    def mean(self) -> float: ...

    @abstractmethod
    def var(self) -> float: ...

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
        lower, upper = (self._quantiles(np.clip(q + side * error, 0, 1)) for side in (-1, 1))
        with np.errstate(invalid="ignore"):
            return np.where((q == 0) | (q == 1), 0, np.maximum(np.abs(upper - t), np.abs(t - lower)) + _rounding(t))

    def _quantiles(self, q: Array) -> Array:
        inner = (q > 0) & (q < 1)
        return np.where(
            inner, np.clip(self._ppf(np.where(inner, q, 0.5)), *self.support), np.where(q > 0, *self.support[::-1])
        )

    def pdf(self, t: ArrayLike) -> Any:
        return self._pdf(reals("t", t))[()]

    def logpdf(self, t: ArrayLike) -> Any:
        with np.errstate(divide="ignore"):
            return np.log(self.pdf(t))

    def cdf(self, t: ArrayLike) -> Any:
        t = reals("t", t)
        return _with(self._cdf(t), self._cdf_error(t))

    def sf(self, t: ArrayLike) -> Any:
        t = reals("t", t)
        return _with(self._sf(t), self._cdf_error(t))

    def ppf(self, q: ArrayLike) -> Any:
        q = reals("q", q)
        if not ((q >= 0) & (q <= 1)).all():
            raise InputError(f"A probability must lie between 0 and 1, and ppf was given {q}.")
        t = self._quantiles(q)
        return _with(t, self._ppf_error(q, t))

    def std(self) -> float:
        variance = self.var()
        root = float(variance) ** 0.5
        return _with(root, error_of(variance) / (2 * root) if hasattr(variance, "error") and root else None)

    def median(self) -> float:
        return self.ppf(0.5)

    def interval(self, level: float = 0.95) -> tuple[float, float]:
        """With equal tails."""
        level = probability("level", level)
        return self.ppf((1 - level) / 2), self.ppf((1 + level) / 2)

    def spread(self) -> float:
        """A width that every law has: the standard deviation of a normal law with the same quartiles."""
        return float(np.diff(self._quantiles(np.array([0.25, 0.75])))[0] / 1.349)

    def shortest_interval(self, level: float = 0.95) -> tuple[float, float]:
        """It may end on a boundary. Where the law has several modes, it may hold the valleys between them."""
        level = probability("level", level)
        ends = 1e-10 * (1 - level), (1 - 1e-10) * (1 - level)
        tail = self._shortest_tail(level, *ends)
        if tail == ends[0] and np.isfinite(self.support[0]):
            return self.ppf(0.0), self.ppf(level)
        if tail == ends[1] and np.isfinite(self.support[1]):
            return self.ppf(1 - level), self.ppf(1.0)
        low, high = self.ppf(tail), self.ppf(tail + level)
        if not hasattr(low, "error"):
            return low, high
        # The length is flat about its least value, so the ends are less sure than quantiles are.
        doubt = self._tail_doubt(tail, level, low.error + high.error)
        moved = np.abs(self._quantiles(np.clip(doubt[:, None] + [0, level], *ends[:1], 1 - ends[0])) - [low, high])
        return estimated(low, low.error + moved[:, 0].max()), estimated(high, high.error + moved[:, 1].max())

    def _shortest_tail(self, level: float, low: float, high: float) -> float:
        """The mass below the shortest interval, for a law with one mode: the density is the same at both ends."""
        from scipy.optimize import brentq

        def imbalance(tail: float) -> float:
            return float(-np.diff(self._pdf(self._quantiles(np.array([tail, tail + level]))))[0])

        return (
            low if imbalance(low) >= 0 else high if imbalance(high) <= 0 else brentq(imbalance, low, high, xtol=1e-14)
        )

    def _tail_doubt(self, tail: float, level: float, error: float) -> Array:
        """The nearby tails whose intervals are as short, to within an error."""
        steps = np.geomspace(1e-12, 0.01, 21) * (1 - level)
        tails = np.clip(tail + np.concatenate([[0], steps, -steps]), EDGE, 1 - level - EDGE)
        lengths = np.diff(self._quantiles(np.array([tails, tails + level])), axis=0)[0]
        return tails[lengths <= lengths[0] + error]

    def rvs(self, size: int | tuple[int, ...] | None = None, random_state: Seed = 0) -> Any:
        return self._quantiles(np.asarray(generator(random_state).random(size)))[()]

    def estimate(self, loss: Loss = "mean") -> float:
        """The Bayes estimator for "mean", "median", "mode", a `QuantileLoss`, or a convex function of the error."""
        loss, is_sampled = read_loss(loss), self.method == "sampling"
        if isinstance(loss, QuantileLoss):
            return self.ppf(loss.level)
        if isinstance(loss, str):
            return self.mean() if loss == "mean" else self._mode((0.2, 0.1) if is_sampled else (1e-4, 1e-6))
        best, error = on_quantiles(
            loss, self._quantiles, float(self.median()), self.spread(), self.order / (1 + is_sampled)
        )
        best = np.clip(best, *self.support)
        return estimated(best, error + error_of(self.ppf(np.clip(float(self.cdf(best)), 0.01, 0.99))))

    def _mode(self, levels: tuple[float, float]) -> float:
        """Where the shortest interval shrinks to."""
        wide, narrow = map(self.shortest_interval, levels)
        ends = [end for end in narrow if end in self.support]
        return estimated(
            ends[0] if ends else sum(narrow) / 2, abs(sum(wide) - sum(narrow)) + max(map(error_of, narrow))
        )

    def __repr__(self) -> str:
        heavy = self.order <= 4
        figures = f"median {self.median()}" if heavy else f"mean {self.mean()}, standard deviation {self.std()}"
        return f"<law by {self.method}: {figures}{self.caveat and '. '}{self.caveat}>"


class Affine(ScalarLaw):
    """The law of shift + scale * t, for a positive scale."""

    def __init__(self, law: ScalarLaw, shift: float, scale: float, support: tuple[float, float] | None = None) -> None:
        """`support` gives the ends that the shift would otherwise round."""
        self.law, self.shift, self.scale, self.method = law, shift, scale, law.method
        self.order, self.caveat = law.order, law.caveat
        self.support = support or (shift + scale * law.support[0], shift + scale * law.support[1])

    def _back(self, t: Array) -> Array:
        return (t - self.shift) / self.scale

    def _moved(self, value: float, shift: float, scale: float) -> float:
        moved = shift + scale * float(value)
        return _with(moved, scale * value.error + _rounding(moved) if hasattr(value, "error") else None)

    def _pdf(self, t: Array) -> Array:
        return self.law._pdf(self._back(t)) / self.scale

    def logpdf(self, t: ArrayLike) -> Array:
        return self.law.logpdf(self._back(reals("t", t))) - np.log(self.scale)

    def _cdf(self, t: Array) -> Array:
        return self.law._cdf(self._back(t))

    def _sf(self, t: Array) -> Array:
        return self.law._sf(self._back(t))

    def _cdf_error(self, t: Array) -> Any:
        return self.law._cdf_error(self._back(t))

    def _ppf(self, q: Array) -> Array:
        return self.shift + self.scale * self.law._ppf(q)

    def mean(self) -> float:
        return self._moved(self.law.mean(), self.shift, self.scale)

    def var(self) -> float:
        return self._moved(self.law.var(), 0, self.scale**2)

    def shortest_interval(self, level: float = 0.95) -> tuple[float, float]:
        ends = zip(self.law.shortest_interval(level), self.law.support, (0.0, 1.0), strict=True)
        low, high = (
            self.ppf(q) if end == bound else self._moved(end, self.shift, self.scale) for end, bound, q in ends
        )
        return low, high


def _rounding(value: float | Array) -> Any:
    return 4e-16 * np.abs(np.nan_to_num(value, posinf=0, neginf=0))


def _with(value: Any, error: Any) -> Any:
    if error is not None:
        return estimated(value, error)
    return value if np.ndim(value) else float(value)
