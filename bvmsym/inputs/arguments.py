"""The scalar arguments that many functions share, checked."""

import numpy as np
import sympy

from bvmsym.arrays import Array
from bvmsym.errors import InputError, TooLargeError
from bvmsym.inputs.given import ScalarLike, Seed, TableLike
from bvmsym.inputs.table import Table, exact_scalar, scalar


def read_c(c: ScalarLike) -> sympy.Expr:
    """c, exactly. A symbol stands for any c > 0."""
    value = exact_scalar(c, "c")
    if value.is_negative:
        raise InputError(f"c is {value}, but it is the limit of sigma/gamma**2, and so must be at least 0.")
    return value


def positive(name: str, value: object) -> float:
    """A scale such as sigma, whose square and inverse square must both fit in a float."""
    if value is None:
        raise InputError(f"{name} is needed here, and has no default.")
    number = real(name, value)
    if not 1e-100 <= number <= 1e100:
        cause = "must be positive" if number <= 0 else "must lie between 1e-100 and 1e100"
        raise InputError(f"{name} is {value}, but {cause}.")
    return number


def real(name: str, value: object) -> float:
    return float(Table(name, [scalar(value, name)], 1).floats[0])


def reals(name: str, values: object) -> Array:
    """Of any shape. Infinities are allowed, as the ends of a law's support."""
    try:
        if not np.iscomplexobj(array := np.asarray(values)):
            return array.astype(float, copy=False)
    except (TypeError, ValueError):
        if isinstance(values, str):
            return np.asarray(real(name, values))
    raise InputError(f"{name} must be a real number, or an array of them.")


def probability(name: str, value: object) -> float:
    number = real(name, value)
    if not 0 < number < 1:
        raise InputError(f"{name} is {value}, but must lie strictly between 0 and 1, as 0.95 does.")
    return number


def count(name: str, value: object, least: int = 1, most: int = 10**9) -> int:
    number = real(name, value)
    if not number.is_integer() or number < least:
        raise InputError(f"{name} is {value}, but must be a whole number of at least {least}.")
    if number > most:
        raise TooLargeError(f"{name} is {value}, which is past the limit of {most:,}.")
    return int(number)


def flag(name: str, value: object) -> bool:
    if not (isinstance(value, int | np.bool_ | np.integer) and value in (0, 1)):
        raise InputError(f"{name} is {value!r}, but must be true or false, without quotes.")
    return bool(value)


def generator(seed: Seed) -> np.random.Generator:
    """A random generator from a seed, or the generator that was given."""
    try:
        return np.random.default_rng(seed.randint(2**31) if isinstance(seed, np.random.RandomState) else seed)
    except (TypeError, ValueError):
        raise InputError(f"The seed is {seed!r}, but must be a whole number of at least 0, or a Generator.") from None


def read_xi(xi: TableLike, n: int) -> tuple[sympy.Expr, ...]:
    """ξ, exactly, with an entry for each row. One number stands for all rows."""
    table = Table("xi", xi, 1)
    if table.shape != (1,):
        table.require((n,), "one for each row of A")
    values = table.to_sympy()
    # A computed float gains nothing from being a long fraction, and costs much.
    for (place,), value in table.noisy:
        values = values.as_mutable()
        values[place] = sympy.Float(value)
    return tuple(values) * (n // len(values))
