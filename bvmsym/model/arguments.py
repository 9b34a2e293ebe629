"""The scalar arguments that many functions share, checked."""

from typing import Any

import sympy

from bvmsym.errors import InputError
from bvmsym.model.table import exact_scalar


def read_c(c: Any) -> sympy.Expr:
    """c, exactly. A symbol stands for any c > 0."""
    value = exact_scalar(c, "c")
    if value.is_negative:
        raise InputError(f"c is {value}, but it is the limit of sigma/gamma**2, and so must be at least 0.")
    return value
