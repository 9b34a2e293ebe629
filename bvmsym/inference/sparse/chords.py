"""An even, convex potential as a table of its chords, each with a bound on its error.

A move is decided from the chords wherever that bound allows, and from the potential itself otherwise.
"""

import math
from functools import cache
from typing import Any

import numba
import numpy as np
import sympy

from bvmsym.arrays import Array
from bvmsym.formulas.compiled import jitted, vectorised
from bvmsym.formulas.stable import stable
from bvmsym.model.priors.markov import delta
from bvmsym.model.priors.prior import s, t

CELLS = 2048
"""They are even in the square root of the difference, so that one table serves many scales."""


def chords(potential: sympy.Expr, width: float, top: float) -> Array:
    """For each cell up to `top`, a row of the chord's intercept, slope and error. The last reaches to infinity."""
    ends = top * np.linspace(0, 1, CELLS + 1) ** 2
    at_ends, midway = (
        vectorised(stable(potential), (s, t, delta))(points, 0.0, width)
        for points in (ends, ends[1:] - np.diff(ends) / 2)
    )
    with np.errstate(invalid="ignore"):
        slopes = np.diff(at_ends) / np.diff(ends)
        # A concave gap that is zero at both ends is nowhere more than twice its value midway.
        errors = np.abs(at_ends[:-1] + at_ends[1:] - 2 * midway) + 1e-15 * np.abs(at_ends[1:])
        table = np.column_stack([at_ends[:-1] - slopes * ends[:-1], slopes, errors])
    last = max(int(np.isfinite(table).all(axis=1).sum()) - 1, 0)
    table[last:] = *table[last, :2], np.inf
    return table


@numba.njit(inline="always", error_model="numpy")
def cell(length: float, top: float) -> int:
    return int(math.sqrt(length / top) * CELLS) if length < 0.9999 * top else CELLS - 1


@cache
def compiled_potential(potential: sympy.Expr) -> Any:
    """A C function of the two ends and the width. Passing it by address lets the sweeps be compiled once for all."""
    value: Any = jitted(stable(potential), (s, t, delta), {}, ())
    return numba.cfunc("f8(f8, f8, f8)", error_model="numpy")(value.py_func)
