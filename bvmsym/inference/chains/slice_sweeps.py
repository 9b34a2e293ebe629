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
from bvmsym.inference.chains.caching import CAN_CACHE
from bvmsym.inference.neg_log_density import TINY

VECTOR = types.float64[::1]
INDICES = types.int64[::1]
SIGNATURE = types.float64(VECTOR, VECTOR, types.float64, INDICES, VECTOR)
"""The remainders' sum at h + t move, from (h, move, t, packed indices, packed numbers)."""

Shape = tuple[sympy.Expr, tuple[sympy.Symbol, ...], tuple[sympy.Symbol, ...]]
WINDOW, REACH, FAR = 9.0, 3.0, 40.0
"""In standard deviations: a slice's window, how far past the centre a step from a pole goes, and the farthest pole."""
TRIES = 100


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


inlined = numba.njit(inline="always", error_model="numpy")


@inlined
def _chord(state: Array, move: Array, first: int, last: int) -> tuple[float, int, float, int]:
    """How far the line runs each way within some constraints, and which of them ends it."""
    low, below, high, above = -np.inf, -1, np.inf, -1
    for i in range(first, last):
        if move[i] > 0 and state[i] + low * move[i] < 0:
            low, below = min(-state[i] / move[i], 0.0), i
        elif move[i] < 0 and state[i] + high * move[i] < 0:
            high, above = max(-state[i] / move[i], 0.0), i
    return low, below, high, above


@inlined
def _weight_rise(state: Array, move: Array, t: float, first: int, powers: Array, but: int) -> float:
    rise = 0.0
    for j in range(len(powers)):
        if move[first + j] != 0 and first + j != but:
            rise -= powers[j] * np.log1p(t * move[first + j] / state[first + j])
    return rise


@inlined
def _kink_rise(state: Array, move: Array, t: float, first: int, sides: Array) -> float:
    rise = 0.0
    for j in range(len(sides)):
        before, after = state[first + j], state[first + j] + t * move[first + j]
        rise += (abs(after) - sides[j] * after) - (abs(before) - sides[j] * before)
    return rise


@numba.njit(
    types.void(
        types.FunctionType(SIGNATURE), INDICES, VECTOR, MATRIX, VECTOR, VECTOR, types.int64[::1], VECTOR, VECTOR,
        VECTOR, VECTOR, types.int64, MATRIX, numba.typeof(np.random.default_rng(0)),
    ),
    cache=CAN_CACHE, nogil=True, error_model="numpy",
)  # fmt: skip
def sweeps(
    remainders: Any, indices: Any, values: Array, moves: Array, slopes: Array, curvatures: Array, ends: Any,
    sides: Array, powers: Array, centre: Array, state: Array, thin: int, out: Array, rng: np.random.Generator,
) -> None:  # fmt: skip
    """Fill `out` with the point and the weighted slacks of every thin-th sweep. `centre` is the state at the origin.

    The state and each move hold six vectors, which stop at `ends`: the point, the slacks that carry `powers`, the
    other slacks, the residuals of the squares, and the arguments of the kinks and of the remainders.

    A slice cannot reach into a pole, where the density is infinite. So a line that ends in one also takes a
    Metropolis-Hastings step, whose proposal is half the pole's own power law and half uniform.
    """
    point, weighted, constraints, squares, kinks = ends[0], ends[1], ends[2], ends[3], ends[4]
    h = state[kinks:]
    current = remainders(h, h, 0.0, indices, values)
    for draw in range(len(out)):
        for _ in range(thin):
            for k in range(len(moves)):
                move = moves[k]
                slope, along, pole = slopes[k], move[kinks:], -1
                for i in range(constraints, squares):
                    slope += state[i] * move[i]
                start, below, stop, above = _chord(state, move, point, constraints)
                if len(powers):
                    side = rng.random()
                    end = below if side < 0.4 else above if side < 0.8 else -1
                    if point <= end < weighted and powers[end - point] < 0 and centre[end] < FAR * abs(move[end]):
                        pole = end
                if pole >= 0:
                    alpha, rate = 1 + powers[pole - point], abs(move[pole])
                    reach = min(stop - start, centre[pole] / rate + REACH) * rate
                    old, new = state[pole] / reach, rng.random() ** (1 / alpha if rng.random() < 0.5 else 1.0)
                    t = (new - old) * reach / move[pole]
                    curved = remainders(h, along, t, indices, values)
                    rise = curved - current + t * (slope + curvatures[k] * t / 2)
                    rise += _weight_rise(state, move, t, point, powers, pole) + _kink_rise(
                        state, move, t, squares, sides
                    )
                    rise += np.log((alpha + new ** (1 - alpha)) / (alpha + old ** (1 - alpha)))
                    if old <= 1 and -np.inf < rise < rng.standard_exponential():
                        current = curved
                        for i in range(len(state)):
                            state[i] += t * move[i]
                        state[pole] = max(new * reach, TINY)
                    continue
                # A rare wider window lets the chain cross a heavy tail.
                chance = rng.random()
                width = WINDOW if chance < 0.95 else WINDOW * 10 if chance < 0.995 else WINDOW * 300
                low = -width * rng.random()
                low, high = max(low, start), min(low + width, stop)
                level = current + rng.standard_exponential()
                for _ in range(TRIES):
                    t = low + (high - low) * rng.random()
                    curved = remainders(h, along, t, indices, values)
                    rest = t * (slope + curvatures[k] * t / 2) + _weight_rise(state, move, t, point, powers, -1)
                    if -np.inf < curved + rest + _kink_rise(state, move, t, squares, sides) <= level:
                        current = curved
                        for i in range(len(state)):
                            state[i] += t * move[i]
                        break
                    if t < 0:
                        low = t
                    else:
                        high = t
        out[draw] = state[:weighted]
