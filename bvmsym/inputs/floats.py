"""What a user means by a float."""

import math
import re
from bisect import bisect_left
from decimal import Decimal
from typing import Any, TypeAlias

import numpy as np
from flint import fmpq

from bvmsym.arrays import Indices, Mask

Float: TypeAlias = float | np.floating[Any]
FLOATS = (float, np.floating)
ULPS = 4
DENOMINATOR = 1000
CONDITIONED = 2000  # rows, up to which a matrix's condition number is worked out
FULL = 15  # significant digits: R and spreadsheets print this many of a double, and other programs more
DECIMAL = re.compile(r"[-+]?(?=.*[.eE])([0-9]*\.?[0-9]*)(?:[eE][-+]?[0-9]{1,3})?")


def read_float(value: Float) -> tuple[fmpq, bool]:
    """The number that a finite float stands for, and whether its last digits look like rounding.

    A whole number is itself. Any other float is the simplest fraction with a denominator up to 1,000 within 4 ulps
    at its own precision, or else the shortest decimal that near.
    """
    exact = fmpq(*value.as_integer_ratio())
    if exact.q == 1:
        return exact, False
    reach = fmpq(*np.spacing(np.abs(value)).as_integer_ratio()) * ULPS
    size = abs(exact)
    sign = 1 if value > 0 else -1
    fraction = _simplest(size - reach, size + reach)
    if fraction is not None:
        return sign * fraction, False
    exponent = math.floor(math.log10(np.abs(value)))
    digits = 1 + bisect_left(range(40), True, key=lambda k: abs(_rounded(size, k - exponent) - size) <= reach)
    decimal = _rounded(size, digits - 1 - exponent)
    return sign * decimal, digits > np.finfo(type(value)).precision - 3


def as_rounded(value: Float) -> Float:
    """The float in whose last digits this one was rounded: a double that fills a float32's digits may be one, widened.

    A short sum of powers of two, such as 1 - 2⁻²², is taken as meant.
    """
    bits = abs(value.as_integer_ratio()[0])
    is_single = 20 <= bits.bit_length() <= 24 and (bits ^ 3 * bits).bit_count() > 4 and 1e-30 < math.fabs(value) < 2**16
    return np.float32(value) if is_single else value


def printed_float(text: str) -> float | None:
    """The double of which a long decimal is the printout. None for any other text, which then means what it says."""
    match = DECIMAL.fullmatch(text) if FULL < len(text) < 100 else None
    digits = match[1].replace(".", "").lstrip("0") if match else ""
    if len(digits.rstrip("0")) < FULL or not math.isfinite(value := float(text)):
        return None
    if Decimal(text) not in (Decimal(repr(value)), Decimal(f"{value:.{len(digits) - 1}e}")):
        return None
    if len(digits) == FULL:  # too few to fix the last bits, which a simple fraction needs
        size, half = fmpq(*abs(value).as_integer_ratio()), fmpq(10) ** (Decimal(text).adjusted() - FULL + 1) / 2
        fraction = _simplest(size - half, size + half)
        return value if fraction is None else math.copysign(int(fraction.p) / int(fraction.q), value)
    return value


def rounding_reach(value: Float) -> float:
    """The relative error that a few thousand operations can leave in a float of this type."""
    return float(np.finfo(type(value)).eps) ** 0.75


def asymmetry_is_rounding(matrix: Any, i: Indices, j: Indices) -> Mask:
    """Which of these entries differ from their mirror images by no more than floats can explain.

    On the scale that the diagonal sets, that is half of a float's digits, or what inverting so ill-conditioned a matrix
    loses. Two exact entries must be equal.
    """
    if matrix.dtype == object:
        eps = np.frompyfunc(lambda x: np.finfo(type(x)).eps if isinstance(x, FLOATS) else 0, 1, 1)(matrix).astype(float)
        matrix, eps = np.frompyfunc(_float_or_nan, 1, 1)(matrix).astype(float), np.maximum(eps[i, j], eps[j, i])
    else:
        eps = np.full(len(i), np.finfo(matrix.dtype).eps if matrix.dtype.kind == "f" else 0, dtype=float)
        matrix = matrix.astype(float)
    root = np.sqrt(np.nan_to_num(abs(matrix.diagonal())))
    gap, size = abs(matrix[i, j] - matrix[j, i]), np.fmax(abs(matrix[i, j]), root[i] * root[j])
    rounding = (eps > 0) & (gap <= np.sqrt(eps) * size)
    if not rounding.all() and eps.any() and root.all() and len(root) <= CONDITIONED:
        scaled = (matrix if isinstance(matrix, np.ndarray) else matrix.toarray()) / root / root[:, None]
        spectrum = np.linalg.eigvalsh((scaled + scaled.T) / 2) if np.isfinite(scaled).all() else [0]
        if spectrum[0] > 10 * eps.max() * spectrum[-1]:  # a singular matrix is no inverse
            rounding |= gap <= eps * spectrum[-1] / spectrum[0] * size
    return np.asarray(rounding)


def _float_or_nan(value: Any) -> float:
    try:
        return float(value)
    except (TypeError, OverflowError):
        return math.nan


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
