"""Lists in which an infinite entry means that something is absent: a bound, a datum or a prior."""

from typing import Any

import numpy as np

from bvmsym.errors import ShapeError
from bvmsym.inputs.floats import FLOATS
from bvmsym.inputs.table import Table


def finite_part(name: str, given: object, open_end: float, filler: int) -> tuple[Table, list[bool]]:
    """The entries, with `filler` for each None or `open_end`, and which of them were given."""
    given = given.given if isinstance(given, Table) else given
    given = np.ravel(given) if isinstance(given, np.ndarray) and given.size in given.shape else given
    values: list[Any] = list(given) if np.iterable(given) and not isinstance(given, str) else [given]
    if any(np.ndim(value) for value in values):
        raise ShapeError(f"{name} must be one number, or a list of them.")
    present = [not (value is None or (_is_infinite(value) and float(value) == open_end)) for value in values]
    return Table(name, [value if there else filler for value, there in zip(values, present, strict=True)], 1), present


def with_infinities(table: Table, present: list[bool], open_end: str = "inf") -> list[Any]:
    """As it is stored."""
    return [value if there else open_end for value, there in zip(table.exact, present, strict=True)]


def _is_infinite(value: object) -> bool:
    if isinstance(value, str):
        return value.strip().lstrip("+-") == "inf"
    return bool(np.isinf(value)) if isinstance(value, FLOATS) else getattr(value, "is_infinite", False) is True
