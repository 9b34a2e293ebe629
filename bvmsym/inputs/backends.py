"""Exact numbers as NumPy's floats, or as mpmath's."""

from typing import Any, Literal

import mpmath
import numpy as np
import sympy
from flint import fmpq

from bvmsym.errors import InputError

Backend = Literal["numpy", "mpmath"]


def check_backend(backend: str) -> None:
    if backend not in ("numpy", "mpmath"):
        raise InputError(f'The backend {backend!r} is not known. Use "numpy" or "mpmath".')


def numbers(values: Any, backend: Backend) -> Any:
    """An array of floats, or of mpmath numbers at the current precision."""
    if isinstance(values, sympy.MatrixBase):
        values = np.array(values.tolist(), dtype=object).reshape(values.shape)
    if backend == "numpy":
        return np.asarray(values, dtype=float)
    return np.asarray(np.frompyfunc(_mpf, 1, 1)(np.asarray(values, dtype=object)), dtype=object)


def _mpf(value: Any) -> Any:
    if isinstance(value, mpmath.mpf | int | float | str):
        return mpmath.mpf(value)
    if isinstance(value, fmpq):
        return mpmath.mpf(int(value.p)) / int(value.q)
    return mpmath.mpf(sympy.sympify(value, strict=True).evalf(mpmath.mp.dps + 5))
