"""Bounds on a formula's true value at points given in floats, whatever rounds, cancels or overflows on the way."""

from collections.abc import Mapping
from functools import reduce
from typing import NamedTuple

import numpy as np
import sympy

from bvmsym.arrays import Array
from bvmsym.formulas.compiled import vectorised
from bvmsym.formulas.special import Log1p, LogAddExp, LogCosh, LogExponentialCdf, Times
from bvmsym.formulas.stable import guarded, stable

LARGEST = float(np.finfo(float).max)
SMALLEST = float(np.finfo(float).tiny)
ROUNDING = float(np.finfo(float).eps)
EVEN = (sympy.Abs, sympy.cosh, LogCosh)
DEFINED_FROM = {sympy.log: 0.0, LogExponentialCdf: 0.0, Log1p: -1.0}
_z = sympy.Dummy(real=True)


class Enclosure(NamedTuple):
    """Both ends are NaN where the formula is not defined."""

    low: Array
    high: Array


def enclosure(formula: sympy.Expr, values: Mapping[sympy.Symbol, Array], data: tuple[sympy.Symbol, ...]) -> Enclosure:
    """By interval arithmetic, on the formula as it is compiled. The values broadcast."""
    known = {symbol: Enclosure(*[np.asarray(value, dtype=float)] * 2) for symbol, value in values.items()}

    def of(part: sympy.Expr) -> Enclosure:
        if part not in known:
            found = (np.float64(part),) * 2 if part.is_number else _applied(part, [of(inner) for inner in part.args])
            known[part] = _widened(*found) if not part.is_Integer else Enclosure(*found)
        return known[part]

    with np.errstate(all="ignore"):
        whole = of(guarded(stable(formula), data))
    shape = np.broadcast_shapes(*map(np.shape, values.values()))
    return Enclosure(*(np.broadcast_to(end, shape) for end in whole))


def _widened(low: Array, high: Array) -> Enclosure:
    """An infinite result says only that the value is past the largest float."""
    low, high = np.minimum(low, LARGEST), np.maximum(high, -LARGEST)
    return Enclosure(low - ROUNDING * np.abs(low), high + ROUNDING * np.abs(high) + SMALLEST * (high == 0))


def _applied(part: sympy.Expr, inner: list[Enclosure]) -> tuple[Array, Array]:
    lows, highs = zip(*inner, strict=True)
    if part.is_Add:
        return reduce(lambda a, b: _widened(a.low + b.low, a.high + b.high), inner)
    if part.is_Mul:
        return reduce(_product, inner)
    if isinstance(part, Times):
        off = (lows[0] <= 0) & (highs[0] >= 0)
        return tuple(np.where(off, 0.0, end) for end in _product(*inner))  # type: ignore[return-value]
    if isinstance(part, LogAddExp):
        return np.logaddexp(*lows), np.logaddexp(*highs)
    if part.is_Pow and not part.exp.is_number:
        return _monotone(sympy.exp(_z), _product(inner[1], Enclosure(*_monotone(sympy.log(_z), inner[0], 0.0))))
    if part.is_Pow:
        return _power(inner[0], part.exp)
    low, high = inner[0]
    if isinstance(part, sympy.sin | sympy.cos):
        value = np.nan_to_num(vectorised(part.func(_z), (_z,))(low))
        return np.maximum(value - (high - low), -1), np.minimum(value + (high - low), 1)
    if isinstance(part, sympy.tan):
        low, high = _widened(low, high)
        across = (high - low > 1) | (np.tan(low) > np.tan(high))
        return np.where(across, -np.inf, np.tan(low)), np.where(across, np.inf, np.tan(high))
    argument = _size(inner[0]) if isinstance(part, EVEN) else inner[0]
    return _monotone(part.func(_z), argument, DEFINED_FROM.get(part.func))


def _product(first: Enclosure, second: Enclosure) -> Enclosure:
    # An infinite end stands for a finite value, whose product with zero is zero.
    corners = [np.where((a == 0) | (b == 0), np.sign(a) * np.sign(b), a * b) for a in first for b in second]
    return Enclosure(reduce(np.minimum, corners), reduce(np.maximum, corners))


def _size(z: Enclosure) -> Enclosure:
    return Enclosure(np.maximum(np.maximum(z.low, -z.high), 0), np.maximum(-z.low, z.high))


def _power(z: Enclosure, exponent: sympy.Expr) -> tuple[Array, Array]:
    if not exponent.is_Integer:
        return _monotone(_z**exponent, z, 0.0)
    if exponent.is_even:
        return _monotone(_z**exponent, _size(z))
    low, high = _monotone(_z**exponent, z)
    across = (z.low < 0) & (z.high >= 0) & bool(exponent < 0)
    return np.where(across, -np.inf, low), np.where(across, np.inf, high)


def _monotone(function: sympy.Expr, z: Enclosure, least: float | None = None) -> tuple[Array, Array]:
    """`least` is where the function's domain starts."""
    low = z.low if least is None else np.where(z.high >= least, np.maximum(z.low, least), z.low)
    ends = [vectorised(function, (_z,))(end) for end in (low, z.high)]
    return np.minimum(*ends), np.maximum(*ends)
