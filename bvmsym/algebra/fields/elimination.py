"""Ranks and solutions in floats, entry by entry.

Each computed number comes with its size: how far it would move if every input moved by its own value, which is
Skeel's bound. A change of units scales a number and its size alike, and a small unknown keeps a small size beside a
large one. So a number's share of its size tells whether it is zero.
"""

from __future__ import annotations

import copy
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from flint import arb_mat, ctx

from bvmsym.algebra.fields.digits import precision
from bvmsym.algebra.fields.field import Entries
from bvmsym.algebra.fields.scaling import balanced
from bvmsym.arrays import Indices, Mask
from bvmsym.errors import PrecisionError

TOLERANCE = 1e-9
ROUNDING = 2e-14  # the share of its size that rounding alone may leave of a zero
SMALL = 64  # up to this many pivots are the first that will do, as in exact work; rows or columns, judged one by one
EXACT_UP_TO = 40  # pivots, up to which an inverse that floats get wrong is computed with more digits
BITS = 2048  # enough that an inverse's errors lie below the least float
CLEAR = 1000  # the factor by which a pivot that is tiny beside the matrix must clear the tolerance


def undecided(cause: str) -> PrecisionError:
    return PrecisionError(f"Floats cannot decide this problem: {cause}.\nUse exact arithmetic, or another tolerance.")


@dataclass(frozen=True)
class Sized:
    """Numbers with their `sizes`, which bound their rounding, and the `scales` on which a tolerance applies.

    The two differ only for an ill-conditioned system, where the tolerance times the sizes would swallow the solution.
    """

    values: Entries
    sizes: Entries
    scales: Entries

    @classmethod
    def of(cls, values: Entries, sizes: Entries | None = None) -> Sized:
        sizes = np.abs(values) if sizes is None else sizes
        return cls(values, sizes, sizes)

    def __getitem__(self, key: object) -> Sized:
        return Sized(self.values[key], self.sizes[key], self.scales[key])  # type: ignore[call-overload]

    def __sub__(self, other: Sized) -> Sized:
        return Sized(self.values - other.values, self.sizes + other.sizes, self.scales + other.scales)

    def with_values(self, values: Entries) -> Sized:
        return Sized(values, self.sizes, self.scales)

    def replaced(self, places: Mask | Indices, part: Sized) -> Sized:
        whole = np.array([self.values, self.sizes, self.scales])
        whole[:, places] = part.values, part.sizes, part.scales
        return Sized(*whole)

    def mapped(self, M: Entries) -> Sized:
        """M @ self."""
        lengths = np.abs(M)
        return Sized(M @ self.values, lengths @ self.sizes, lengths @ self.scales)

    def flushed(self, tolerance: float) -> Entries:
        """The values, with zero for those within the tolerance of it, or within rounding that is harmless to drop."""
        least = np.maximum(tolerance * self.scales, np.minimum(ROUNDING * self.sizes, TOLERANCE * self.scales))
        return np.where(np.abs(self.values) <= least, 0, self.values)

    def is_noise(self, drift: float = 1) -> Mask:
        """The values that rounding alone could have made."""
        return np.abs(self.values) <= drift * ROUNDING * self.sizes


class Elimination:
    """A largest invertible block of a matrix: its `rows`, and its columns, which are the `pivots`."""

    def __init__(self, entries: Entries, tolerance: float) -> None:
        from scipy import linalg

        self.entries, self.tolerance = entries, tolerance
        self._scaled, self._down, self._across = balanced(entries)
        self.pivots: Indices = np.arange(0)
        self.shares = np.zeros(0)
        """For each pivot that was kept or dropped, its share of the largest."""
        self.left_out = 0.0
        """In a small matrix, the largest share that a dropped one has of its own size."""
        if not entries.any():
            return
        R, order = linalg.qr(self._scaled, mode="r", pivoting=True, check_finite=False)
        self.shares = np.abs(R.diagonal()) / abs(R[0, 0])
        rank = int((self.shares > tolerance).sum())
        self.pivots = np.sort(order[:rank])
        if rank <= SMALL and rank < len(order):
            self.pivots = _in_order(self._scaled, self.pivots)
        if rank < min(entries.shape) and max(entries.shape) <= SMALL:
            self._extend()
            self.shares = np.delete(self.shares, range(rank, len(self.pivots)))

    @cached_property
    def rows(self) -> Indices:
        return _steady_rows(self._scaled[:, self.pivots])

    @cached_property
    @np.errstate(over="ignore", invalid="ignore")
    def inverse(self) -> Entries:
        """Of the block."""
        try:
            inverse = _inverse(self._scaled[np.ix_(self.rows, self.pivots)])
        except (np.linalg.LinAlgError, ZeroDivisionError):
            raise undecided("a rank is in doubt") from None
        inverse = self._across[self.pivots, None] * inverse * self._down[self.rows]
        if not np.isfinite(inverse).all():
            raise undecided("the inverse of a matrix in it is past their range")
        return inverse

    @property
    def influence(self) -> Entries:
        """How each target moves each unknown. A large inverse has no exact zeros, so slight entries are left out."""
        scaled = np.abs(self.inverse) / self._across[self.pivots, None] / self._down[self.rows]
        least = 0 if len(scaled) <= EXACT_UP_TO else scaled.max() / CLEAR
        whole = np.zeros(self.entries.shape[::-1])
        whole[np.ix_(self.pivots, self.rows)] = self.inverse * (scaled > least)
        return whole

    def solve(self, target: Sized) -> Sized:
        """For columns of targets: the solutions of the block's equations, with the other unknowns at zero."""
        block, inverse, aim = self.entries[np.ix_(self.rows, self.pivots)], self.inverse, target[self.rows]
        first = inverse @ aim.values
        values = first + inverse @ (aim.values - block @ first)
        values += inverse @ (aim.values - block @ values)
        # What rounding leaves of a zero in the first try bounds what it leaves in the last.
        sizes = np.abs(inverse) @ (np.abs(block) @ np.maximum(np.abs(first), np.abs(values)) + aim.sizes)
        across = self._across[self.pivots, None]
        largest = np.maximum(
            (np.abs(values) / across).max(axis=0, initial=0),
            (aim.scales * self._down[self.rows, None]).max(axis=0, initial=0),
        )
        whole = np.zeros((3, self.entries.shape[1], values.shape[1]))
        whole[:, self.pivots] = values, sizes, np.minimum(largest * across, sizes)
        return Sized(*whole)

    def corrected(self, near: Entries, target: Sized) -> Sized:
        """`solve`, with the other unknowns as they are in `near`."""
        others = near.copy()
        others[self.pivots] = 0
        return self.solve(target - Sized.of(others).mapped(self.entries)) - Sized.of(-others)

    @cached_property
    def kernel(self) -> Sized:
        """The null space's basis that the reduced row echelon form gives."""
        free = np.setdiff1d(np.arange(self.entries.shape[1]), self.pivots)
        basis = self.solve(Sized.of(-self.entries[:, free]))
        for part in (basis.values, basis.sizes, basis.scales):
            part[free, np.arange(len(free))] = 1
        return basis

    def left_over(self, target: Sized, solution: Entries) -> Sized:
        """The residuals of the rows outside the block. They vanish where the whole system has a solution."""
        others = np.setdiff1d(np.arange(len(self.entries)), self.rows)
        residual = target - Sized.of(solution).mapped(self.entries)
        weights = Sized.of(self.inverse).mapped(self.entries[np.ix_(others, self.pivots)]).flushed(0)
        carried = np.abs(weights) @ residual.sizes[self.rows]
        own = residual[others]
        return Sized(own.values - weights @ residual.values[self.rows], own.sizes + carried, own.scales + carried)

    def lightest(self, terms: Entries) -> Elimination:
        """The same pivots, in the rows with the least terms: small unknowns are best read where no large one stands."""
        if len(self.pivots) > SMALL or len(self.pivots) == len(terms):
            return self
        other, order = copy.copy(self), np.argsort(terms * self._down, kind="stable")
        other.rows = np.sort(order[_in_order(self._scaled[np.ix_(order, self.pivots)].T, np.argsort(order)[self.rows])])
        vars(other).pop("inverse", None)
        return other

    def _extend(self) -> None:
        """Add the pivots that are small beside the matrix, yet clear of their own sizes."""
        while len(self.pivots) < min(self.entries.shape):
            whole = Sized.of(self.entries)
            rest = self.left_over(whole, self.solve(whole).flushed(0))
            shares = np.divide(np.abs(rest.values), rest.sizes, out=np.zeros_like(rest.sizes), where=rest.sizes > 0)
            shares[:, self.pivots] = 0
            row, column = np.unravel_index(shares.argmax(), shares.shape)
            if shares.max() <= CLEAR * self.tolerance:  # a tiny entry of the input may itself be rough
                self.left_out = shares.max()
                return
            self.rows = np.sort([*self.rows, np.setdiff1d(np.arange(len(self.entries)), self.rows)[row]])
            self.pivots = np.sort([*self.pivots, column])
            del self.inverse


def _in_order(scaled: Entries, steady: Indices) -> Indices:
    """Independent columns from the left, unless they are far more skew than the `steady` ones."""
    left, pivots = scaled.copy(), []
    for _ in steady:
        lengths = np.linalg.norm(left, axis=0)
        pivots.append(int((lengths >= 1e-3 * lengths.max()).argmax()))
        unit = left[:, pivots[-1]] / (lengths[pivots[-1]] or 1)
        left -= np.outer(unit, unit @ left)
        left[:, pivots] = 0
    if set(pivots) == set(steady.tolist()):
        return steady
    first, best = (np.linalg.svd(scaled[:, columns], compute_uv=False)[-1] for columns in (pivots, steady))
    return np.sort(pivots) if first > 1e-3 * best else steady


def _steady_rows(columns: Entries) -> Indices:
    """The rows that partial pivoting picks for independent columns."""
    from scipy import linalg

    height, width = columns.shape
    if width in (0, height):
        return np.arange(width)
    return np.flatnonzero(linalg.lu(columns, p_indices=True, check_finite=False)[0] < width)


def _inverse(block: Entries) -> Entries:
    """Where it is small, right in each entry, and with exact zeros."""
    if len(block) > EXACT_UP_TO:
        return np.linalg.inv(block)
    unit, lengths = np.eye(len(block)), np.abs(block)
    try:
        first = np.linalg.inv(block)
    except np.linalg.LinAlgError:
        first = 0 * unit
    refined = Sized.of(first + first @ (unit - block @ first), np.abs(first) @ lengths @ np.abs(first)).flushed(0)
    if (np.abs(unit - block @ refined) <= 100 * ROUNDING * (lengths @ np.abs(refined))).all():
        return refined
    with precision(), ctx.workprec(BITS):
        balls = arb_mat(block.tolist()).solve(arb_mat(unit.tolist()), algorithm="lu").entries()
    inverse = np.reshape([0 if ball.contains(0) else float(ball) for ball in balls], block.shape)
    return Sized.of(inverse, np.abs(inverse) @ lengths @ np.abs(inverse)).flushed(0)
