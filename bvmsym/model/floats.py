"""What a user means by a float."""

import math
from typing import Any

import numpy as np
from flint import fmpq

ULPS = 4
DENOMINATOR = 1000


def read_float(value: Any) -> tuple[fmpq, bool]:
    """The number that a finite float stands for, and whether its last digits look like rounding.

    A whole number is itself. Any other float is the simplest fraction with a denominator up to 1,000 within 4 ulps
    at its own precision, or else the shortest decimal that near.
    """
    exact = fmpq(*value.as_integer_ratio())
    if exact.q == 1:
        return exact, False
    reach = fmpq(*np.spacing(abs(value)).as_integer_ratio()) * ULPS
    size = abs(exact)
    sign = 1 if value > 0 else -1
    fraction = _simplest(size - reach, size + reach)
    if fraction is not None:
        return sign * fraction, False
    exponent = math.floor(math.log10(abs(value)))
    digits = 1
    while abs((decimal := _rounded(size, digits - 1 - exponent)) - size) > reach:
        digits += 1
    return sign * decimal, digits > np.finfo(type(value)).precision - 3


def rounding_reach(value: Any) -> float:
    """The relative error that a few thousand operations can leave in a float of this type."""
    return float(np.finfo(type(value)).eps) ** 0.75


def _rounded(value: fmpq, places: int) -> fmpq:
    unit = fmpq(10) ** places
    return (value * unit + fmpq(1, 2)).floor() / unit


def _simplest(low: fmpq, high: fmpq) -> fmpq | None:
    """The fraction of least denominator in [low, high], by continued fractions; None past `DENOMINATOR`."""
    p, q, last_p, last_q = 1, 0, 0, 1
    while q <= DENOMINATOR:
        whole = max(int(low.ceil()), 0)
        if whole <= high:
            return fmpq(whole * p + last_p, whole * q + last_q) if whole * q + last_q <= DENOMINATOR else None
        whole -= 1
        p, q, last_p, last_q = whole * p + last_p, whole * q + last_q, p, q
        low, high = 1 / (high - whole), 1 / (low - whole)
    return None
