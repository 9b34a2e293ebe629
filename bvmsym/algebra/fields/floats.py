"""Floats with a tolerance.

A sum, a solution or a pivot that is within the tolerance of its own size becomes exactly zero. So signs need no
threshold, and a change of units changes no decision.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

import numpy as np
import sympy
from numpy.typing import NDArray

from bvmsym.algebra.fields.elimination import ROUNDING, SMALL, TOLERANCE, Elimination, Sized, undecided
from bvmsym.algebra.fields.field import Entries, Field
from bvmsym.arrays import Mask
from bvmsym.errors import PrecisionError

DRIFT = 10  # times ROUNDING, for what a chain of steps may leave of a zero
SPARE_DIGITS = 60  # for a formula that may cancel or underflow in floats
_SEARCHING = ContextVar("searching", default=False)


class Floats(Field):
    dtype = float
    exact = False
    rounds = True
    zero = 0.0
    one = 1.0

    def __init__(self, tolerance: float = TOLERANCE, strict: bool = False, large: bool = False) -> None:
        self.tolerance, self.strict, self.large = tolerance, strict, large
        self.rounding = ROUNDING * (DRIFT**2 if large else 1)

    def afresh(self) -> "Floats":
        return Floats(self.tolerance)

    def require_digits(self, weights: Entries) -> None:
        if np.abs(weights).sum() > 1e7:
            raise undecided("two rates of the law are too close for its formula, yet differ")

    def contradiction(self, cause: str) -> PrecisionError:
        return undecided(cause)

    @contextmanager
    def unrecorded(self) -> Iterator[None]:
        token = _SEARCHING.set(True)
        try:
            yield
        finally:
            _SEARCHING.reset(token)

    def decided(self, numbers: Sized, name: str, drift: float = 1, tolerance: float | None = None) -> Entries:
        """The values, with exact zeros."""
        values = numbers.flushed(tolerance or self.tolerance)
        if self.strict and not _SEARCHING.get():
            if numbers.is_noise(DRIFT)[values != 0].any() and self.tolerance >= TOLERANCE:
                raise undecided(f"it is so ill-conditioned that {name} is lost in rounding")
            doubtful = (values == 0) & (np.abs(numbers.values) > drift * self.rounding * numbers.sizes)
            if doubtful.any():
                share = (np.abs(numbers.values[doubtful]) / numbers.sizes[doubtful]).max()
                raise PrecisionError(
                    f"Floats cannot decide whether {name} is zero: it cancels to {share:.1g} of its terms, which is "
                    "more than rounding, yet too little to trust.\n"
                    f"Use exact arithmetic. A tolerance of {10 * TOLERANCE:g} drops it, and a fine one may keep it."
                )
        return values

    def negligible(self, values: Entries, sizes: Entries) -> bool:
        return bool(np.abs(values).max(initial=0) <= 100 * self.tolerance * np.abs(sizes).max(initial=0))

    def element(self, value: Any) -> float:
        return float(value)

    def array(self, values: object) -> Entries:
        return np.asarray(values, dtype=float)

    def contains(self, value: sympy.Expr) -> bool:
        return bool(value.is_number)

    def to_sympy(self, element: float) -> sympy.Expr:
        return sympy.Integer(int(element)) if element in (-1, 0, 1) else sympy.Float(element)

    def to_floats(self, entries: Entries) -> NDArray[np.float64]:
        return entries

    def is_rational(self, entries: Entries) -> Mask:
        return np.zeros(entries.shape, dtype=bool)

    def signs(self, entries: Entries) -> NDArray[np.int8]:
        return np.sign(entries).astype(np.int8)

    def equal(self, first: sympy.Expr, second: sympy.Expr) -> bool:
        return not self.add(self.array([first]), self.array([second]), subtract=True).item()

    @np.errstate(over="ignore", invalid="ignore")  # `_sum` refuses what has overflowed
    def add(self, left: Entries, right: Entries, subtract: bool = False) -> Entries:
        return self._sum(super().add(left, right, subtract), np.abs(left) + np.abs(right))

    @np.errstate(over="ignore", invalid="ignore")
    def accumulate(self, shape: tuple[int, ...], parts: Iterable[tuple[Any, Entries]]) -> Entries:
        parts = list(parts)
        sizes = super().accumulate(shape, [(places, np.abs(values)) for places, values in parts])
        return self._sum(super().accumulate(shape, parts), sizes)

    @np.errstate(over="ignore", invalid="ignore")
    def product(self, left: Entries, right: Entries) -> Entries:
        return self._sum(left @ right, np.abs(left) @ np.abs(right))

    def merged(self, entries: Entries) -> Entries:
        order = np.argsort(entries, axis=None)
        values = entries.ravel()[order]
        starts = np.flatnonzero(np.diff(values, prepend=-np.inf) > self.tolerance / 1000 * np.abs(values))
        merged = np.empty(entries.size)
        merged[order] = np.repeat(values[starts], np.diff(starts, append=len(values)))
        return merged.reshape(entries.shape)

    def rank(self, entries: Entries) -> int:
        return len(self.some_pivots(entries))

    def some_pivots(self, entries: Entries) -> list[int]:
        return self.eliminated(entries).pivots.tolist()

    def echelon(self, entries: Entries) -> tuple[Entries, list[int]]:
        block = self.eliminated(entries)
        reduced = np.zeros((len(block.pivots), entries.shape[1]))
        reduced[np.arange(len(block.pivots)), block.pivots] = 1
        reduced[:, np.setdiff1d(np.arange(entries.shape[1]), block.pivots)] = -self._computed(
            block.kernel[block.pivots]
        )
        return reduced, block.pivots.tolist()

    def solve(self, left: Entries, right: Entries) -> Entries | None:
        block, target = self.eliminated(left), Sized.of(right)
        found = block.solve(target)
        if len(block.pivots) < len(left):
            if self._computed(block.left_over(target, found.flushed(0))).any():
                return None
            if right.shape[1] == 1:
                found = block.lightest((target - Sized.of(found.flushed(0)).mapped(left)).sizes[:, 0]).solve(target)
        return self._computed(found)

    def determinant(self, entries: Entries) -> float:
        return float(np.linalg.det(entries))

    def eliminated(self, entries: Entries) -> Elimination:
        if not np.isfinite(entries).all():
            raise undecided("a number in it is past their range")
        block = Elimination(entries, self.tolerance)
        if not _SEARCHING.get():
            shares = block.shares if self.large else np.append(block.shares, block.left_out)
            self.decided(Sized.of(shares, np.ones_like(shares)), "a pivot", 1 if self.large else DRIFT)
            if self.strict and not self.large and block.left_out > self.tolerance:
                raise undecided("a rank hangs on a pivot that is tiny beside both the matrix and its own terms")
            with np.errstate(divide="ignore"):
                margin = np.exp(np.abs(np.log(shares / self.tolerance)).min(initial=np.inf))
            self.rank_margin = min(self.rank_margin, margin)
        return block

    def _sum(self, values: Entries, sizes: Entries) -> Entries:
        if not np.isfinite(sizes).all():
            raise undecided("a number in it is past their range")
        if values.size <= SMALL**2:
            return self._computed(Sized.of(values, sizes))
        values[np.abs(values) <= self.tolerance * sizes] = 0
        return values

    def _computed(self, numbers: Sized) -> Entries:
        """In large matrices, rounding can grow until it cannot be told from a near tie."""
        if self.large or max(numbers.values.shape, default=0) > SMALL:
            return numbers.flushed(self.tolerance)
        return self.decided(numbers, "a sum", DRIFT)
