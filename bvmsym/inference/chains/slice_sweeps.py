"""The compiled inner loop of the general sampler: slice sampling along fixed directions, inside the constraints."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numba
import numpy as np
import sympy
from numba import types

from bvmsym.arrays import Array
from bvmsym.formulas.compiled import jitted
from bvmsym.formulas.remainder import AGREES, Remainder, integral_form

VECTOR = types.float64[::1]
INDICES = types.int64[::1]
SIGNATURE = types.float64(VECTOR, VECTOR, types.float64, INDICES, VECTOR)
"""The remainders' sum at h + t move, from (h, move, t, packed indices, packed numbers)."""

Shape = tuple[sympy.Expr, tuple[sympy.Symbol, ...], tuple[sympy.Symbol, ...]]
WINDOW = 9.0  # standard deviations


def _can_cache() -> bool:
    """numba refuses to cache where it finds no folder that it may write to."""
    try:
        numba.njit(cache=True)(_can_cache)
    except RuntimeError:
        return False
    return True


CAN_CACHE = _can_cache()


def packed(remainders: list[tuple[Remainder, int]]) -> tuple[Any, Any, Array]:
    """The compiled sum of remainders, each with the place in h at which its own vector starts, and its two tables."""
    header: list[int] = []
    indices, values, shapes = [np.zeros(0, dtype=int)], [np.zeros(0)], []
    for remainder, start in remainders:
        terms = remainder.terms
        header += [len(terms.index), 3 * len(remainders) + sum(map(len, indices)), sum(map(len, values))]
        indices.append((terms.index + start).ravel())
        columns = (*remainder.points, *remainder.slopes, *terms.constants.values(), remainder.base, remainder.floor)
        values.append(np.append(remainder.weight, np.column_stack(columns)))
        shapes.append((terms.formula, terms.variables, tuple(terms.constants)))
    return _compiled(tuple(shapes)), np.concatenate([header, *indices]).astype(np.int64), np.concatenate(values)


@lru_cache(maxsize=64)
def _compiled(shapes: tuple[Shape, ...]) -> Any:
    total = _nothing
    for number, shape in enumerate(shapes):
        total = _with_sum(total, number, *shape)
    return numba.cfunc(SIGNATURE, error_model="numpy", cache=not shapes and CAN_CACHE)(total.py_func)


@numba.njit(inline="always")
def _nothing(h: Array, move: Array, t: float, indices: Any, values: Array) -> float:
    return 0.0


def _with_sum(earlier: Callable[..., float], number: int, formula: sympy.Expr, variables: Any, constants: Any) -> Any:
    k, width = len(variables), 2 * len(variables) + len(constants) + 2
    h, move, indices, values = map(sympy.IndexedBase, ("h", "move", "indices", "values"))
    t, (i, j) = sympy.Symbol("t"), sympy.symbols("i j", integer=True)
    steps = [h[indices[i + a]] + t * move[indices[i + a]] for a in range(k)]
    known = {symbol: values[j + a] for a, symbol in enumerate(variables)}
    known |= {symbol: values[j + 2 * k + a] for a, symbol in enumerate(constants)}
    arguments = (h, move, t, indices, values, i, j)
    small, symbols = integral_form(formula, variables)
    moved = {symbol: known[symbol] + step for symbol, step in zip(variables, steps, strict=True)}
    there = jitted(formula, arguments, known | moved, constants)
    tangent = jitted(values[j + width - 2] + sum(values[j + k + a] * steps[a] for a in range(k)), arguments, {}, ())
    integral = jitted(small, arguments, known | dict(zip(symbols, steps, strict=True)), constants)

    def with_sum(h: Array, move: Array, t: float, indices: Any, values: Array) -> float:
        total, first = 0.0, indices[3 * number + 2]
        for row in range(indices[3 * number]):
            i, j = indices[3 * number + 1] + k * row, first + 1 + width * row
            plain = there(h, move, t, indices, values, i, j) - tangent(h, move, t, indices, values, i, j)
            if abs(plain) < values[j + width - 1]:
                better = integral(h, move, t, indices, values, i, j)
                plain = better if abs(better - plain) < AGREES * values[j + width - 1] else plain
            total += plain
        return values[first] * total + earlier(h, move, t, indices, values)

    return numba.njit(with_sum, error_model="numpy", inline="always")


MATRIX = types.float64[:, ::1]


@numba.njit(
    types.void(
        types.FunctionType(SIGNATURE), INDICES, VECTOR, MATRIX, VECTOR, VECTOR, types.int64[::1], VECTOR,
        types.int64, MATRIX, numba.typeof(np.random.default_rng(0)),
    ),
    cache=CAN_CACHE, nogil=True, error_model="numpy",
)  # fmt: skip
def sweeps(
    remainders: Any, indices: Any, values: Array, moves: Array, slopes: Array, curvatures: Array, ends: Any,
    state: Array, thin: int, out: Array, rng: np.random.Generator,
) -> None:  # fmt: skip
    """Fill `out` with every thin-th sweep.

    The state and each move hold four vectors, which stop at `ends`: the point, the slacks, the residuals of the
    squares, and the arguments of the remainders.
    """
    point, constraints, squares = ends[0], ends[1], ends[2]
    h = state[squares:]
    current = remainders(h, h, 0.0, indices, values)
    for draw in range(len(out)):
        for _ in range(thin):
            for k in range(len(moves)):
                move = moves[k]
                slope, along = slopes[k], move[squares:]
                for i in range(constraints, squares):
                    slope += state[i] * move[i]
                # A rare wider window lets the chain cross a heavy tail.
                chance = rng.random()
                width = WINDOW if chance < 0.95 else WINDOW * 10 if chance < 0.995 else WINDOW * 300
                low = -width * rng.random()
                high = low + width
                for i in range(point, constraints):
                    if state[i] + low * move[i] < 0:
                        low = min(-state[i] / move[i], 0.0) if move[i] > 0 else low
                    if state[i] + high * move[i] < 0:
                        high = max(-state[i] / move[i], 0.0) if move[i] < 0 else high
                level = current + rng.standard_exponential()
                for _ in range(100):
                    t = low + (high - low) * rng.random()
                    curved = remainders(h, along, t, indices, values)
                    if -np.inf < curved + t * (slope + curvatures[k] * t / 2) <= level:
                        current = curved
                        for i in range(len(state)):
                            state[i] += t * move[i]
                        break
                    if t < 0:
                        low = t
                    else:
                        high = t
        out[draw] = state[:point]
