"""Numerical values in a document, with their errors."""

import math

import sympy

from bvmsym.present.documents.document import Math
from bvmsym.present.documents.notation import SUPERSCRIPT


def rounded(value: float, digits: int = 4) -> str:
    """As notation."""
    mantissa, _, power = f"{value + 0.0:.{digits}g}".replace("inf", "∞").replace("-", "−").partition("e")
    return f"{mantissa} × 10{str(int(power.replace('−', '-'))).translate(SUPERSCRIPT)}" if power else mantissa


def number(value: float | sympy.Expr, error: float | None = None) -> Math:
    """An exact value as it is, and a numerical one to the digits that its error allows."""
    if not isinstance(value, float):
        return Math(value)
    error = getattr(value, "error", 0.0) if error is None else error
    if not (error and math.isfinite(value)):
        return Math(rounded(value, 6))
    digits = math.floor(math.log10(max(abs(value), error))) - math.floor(math.log10(error)) + 2
    if digits > 7:  # the rounding to seven digits is then the larger error
        digits, error = 7, error + 10.0 ** (math.floor(math.log10(abs(value))) - 6) / 2
    return Math(rounded(value, digits), " ± ", rounded(error, 2))
