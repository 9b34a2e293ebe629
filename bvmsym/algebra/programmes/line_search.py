"""How far to follow a direction along which a convex function falls. Only its slope is used, which has no units."""

import math
from collections.abc import Callable
from fractions import Fraction
from typing import TypeVar

Length = TypeVar("Length", float, Fraction)

LENGTHS = (1, 2, 3, 5, 7, *(2**2**k for k in range(2, 10)))
"""A step of k - 1 times Newton's reaches the bottom of a k-th power at once."""
LEVEL = 0.05


def step_length(rate: Callable[[Length], float], one: Length, longest: Length | None, halvings: int) -> Length | None:
    """A length at which the function is nearly level, or `longest`. None where it falls for ever.

    `rate` gives the slope as a multiple of its size at 0, so that it starts from -1. It is infinite where the function
    is not defined.
    """
    low, level = 0 * one, None
    for length in LENGTHS:
        high = one * length if longest is None else min(one * length, longest)
        slope = rate(high)
        if slope > 0 and level is not None:
            return level
        if 0 < abs(slope) <= (LEVEL if length == 1 else LEVEL**4 * (length <= 7)):
            return high
        if slope > 0 and 1 <= low < 7:  # a plain step lets the quadratic unknowns settle, so that a long one can follow
            return low
        if slope > 0:
            break
        if high == longest:
            return high
        # A slope of zero may be a minimum, or a fall that has become too slow to see.
        low, level = high, high if level is None and not slope else level
    else:
        return longest

    shrink = 2
    for _ in range(halvings):
        if not low:
            middle, shrink = high / shrink, min(shrink**2, 2**64)
        else:
            middle = low * 2 ** (int(math.log2(high / low)) // 2) if high > 4 * low else (low + high) / 2
        if middle in (low, high):
            break
        slope = rate(middle)
        if abs(slope) <= LEVEL:
            return middle
        low, high = (middle, high) if slope < 0 else (low, middle)
    return low
