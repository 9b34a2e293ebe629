"""Values, as error messages show them."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar

import sympy

from bvmsym.algebra.matrix import Matrix
from bvmsym.arrays import Array

SHOWN = 12
_UNKNOWNS: ContextVar[int | None] = ContextVar("unknowns", default=None)


@contextmanager
def hiding(unknowns: int) -> Iterator[None]:
    """A block whose messages leave out a vector's entries past so many: those that are the library's own."""
    token = _UNKNOWNS.set(unknowns)
    try:
        yield
    finally:
        _UNKNOWNS.reset(token)


def number_text(value: sympy.Expr) -> str:
    if value.is_Rational and max(abs(value.p), value.q) > 10**12:
        return f"about {value.evalf(6)}"
    return str(value.evalf(6) if value.is_Float else value)


def vector_text(vector: Sequence[sympy.Expr]) -> str:
    """A vector in full, or the first non-zero entries of a long one."""
    vector = list(vector)[: _UNKNOWNS.get()]
    if len(vector) <= SHOWN:
        return "(" + ", ".join(map(number_text, vector)) + ")"
    filled = [f"{number_text(value)} at entry {i + 1}" for i, value in enumerate(vector) if value != 0]
    return f"the vector with {listed(filled)}, and zeros elsewhere"


def listed(items: Sequence[str], most: int = SHOWN) -> str:
    """a, b and c."""
    shown = [*items[:most], f"{len(items) - most} more"] if len(items) > most + 1 else list(items)
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def direction_of(z: Matrix) -> sympy.ImmutableMatrix:
    """A positive multiple of z, in whole numbers with no common factor where z is rational."""
    column = z.to_sympy()
    if all(value.is_Rational for value in column):
        return column / abs(sympy.gcd([*column, 0]))
    return column


def float_direction(z: Array) -> sympy.ImmutableMatrix:
    """z scaled to a largest entry of 1, and rounded."""
    unit = (z / abs(z).max()).round(4)
    return sympy.ImmutableMatrix(
        [int(value) if value.is_integer() else sympy.Float(value, 4) for value in unit.tolist()]
    )
