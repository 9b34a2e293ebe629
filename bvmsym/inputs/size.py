"""The size limits for derivations."""

import math
from collections.abc import Iterable

import numpy as np
from flint import fmpq

from bvmsym.errors import TooLargeError
from bvmsym.inputs import caps
from bvmsym.inputs.table import Table

WAY_OUT = 'Use derive(..., arithmetic="float")'


def check_exact_size(p: int, tables: Iterable[Table], kinks: int = 0) -> None:
    """Refuse input whose exact derivation would not end in reasonable time. Shapes go first, as they cost nothing."""
    tables = list(tables)
    if p + kinks > caps.EXACT_UNKNOWNS:
        raise TooLargeError(
            f"Exact work is limited to {caps.EXACT_UNKNOWNS} unknowns, and A has {p:,}.{_counted(kinks)}\n{WAY_OUT}."
        )
    for table in tables:
        if table.shape[0] > caps.EXACT_ROWS:
            raise TooLargeError(
                f"Exact work is limited to {caps.EXACT_ROWS:,} rows, and {table.name} has {table.shape[0]:,}.\n"
                f"{WAY_OUT}."
            )
    allowed = caps.EXACT_DIGITS // p
    for table in tables:
        if table.given.dtype.kind in "biu":
            continue
        for row in np.atleast_2d(table.exact):
            if _longer_than(row, allowed):
                raise TooLargeError(
                    f"With {p} unknowns, exact work is limited to rows of {allowed:,} digits once their denominators "
                    f"are cleared, and {table.name} is past that.\n{WAY_OUT}, or round the entries."
                )


def _longer_than(row: np.ndarray, digits: int) -> bool:
    values = [value for value in row[row.astype(bool)] if isinstance(value, fmpq)]
    bits, common = digits / math.log10(2), 1
    for denominator in {int(value.q) for value in values}:
        common = math.lcm(common, denominator)
        if common.bit_length() > bits:
            return True
    return bool(values) and (max(map(abs, values)) * common).height_bits() > bits


def _counted(kinks: int) -> str:
    return f" Each of the prior's {kinks:,} kinks counts as one more unknown." * bool(kinks)


def check_float_size(n: int, p: int, kinks: int = 0) -> None:
    if (p + kinks) * max(n, p + 2 * kinks) > caps.FLOAT_ENTRIES:
        raise TooLargeError(
            f"A derivation in floats holds dense matrices, and is limited to {caps.FLOAT_ENTRIES:,} entries in each. "
            f"A has shape {n:,} × {p:,}.{_counted(kinks)}\n"
            "For a sparse Poisson model, bvm.posterior works at this size."
        )
