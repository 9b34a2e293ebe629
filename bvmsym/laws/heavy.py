"""A law whose tails have been read from its formulas, so that a moment is given only where it exists."""

import numpy as np

from bvmsym.errors import ConvergenceError, PrecisionError
from bvmsym.laws.estimate import Estimate
from bvmsym.laws.scalar import Affine, ScalarLaw

Orders = tuple[float, float]
"""Bounds on the order up to which one tail has moments."""


class WithTails(Affine):
    """An infinite moment is `inf`. A mean that is infinite on both sides, as Cauchy's is, is NaN."""

    def __init__(self, law: ScalarLaw, left: Orders, right: Orders, caveat: str = "") -> None:
        super().__init__(law, 0.0, 1.0)
        self.tails, self.order, self.caveat = (left, right), min(left[0], right[0]), caveat

    def mean(self) -> float:
        left, right = self._infinite(1, "mean")
        return Estimate(np.nan if left and right else np.inf * (right - left)) if left or right else self.law.mean()

    def var(self) -> float:
        return Estimate(np.inf) if any(self._infinite(2, "variance")) else self.law.var()

    def _infinite(self, order: int, name: str) -> list[int]:
        infinite = [int(most <= order) for _, most in self.tails]
        if any(least <= order < most for least, most in self.tails) and not (order == 2 and any(infinite)):
            raise PrecisionError(
                f"The tails may be heavy, and whether the {name} is finite could not be read from the formulas.\n"
                "Use quantiles, or bound the domain."
            )
        if self.method == "sampling" and not any(infinite) and self.order <= 2 * order:
            raise too_heavy(name)
        return infinite


def too_heavy(name: str) -> ConvergenceError:
    return ConvergenceError(
        f"The {name} is finite, but the tails are too heavy for draws to estimate it with a known error.\n"
        "Use quantiles, such as a functional's median and interval, or a prior with lighter tails."
    )
