"""A user's vector or matrix: checked once, kept as given, and read exactly or as floats on demand."""

from __future__ import annotations

import numbers
from collections.abc import Mapping
from decimal import Decimal
from functools import cached_property
from typing import Any

import numpy as np
import sympy
from flint import fmpq, fmpz
from numpy.typing import NDArray

from bvmsym.algebra.fields.field import Entries
from bvmsym.arrays import Indices
from bvmsym.errors import BvmError, InputError, NotSymmetricError, ShapeError, TooLargeError
from bvmsym.inputs import caps
from bvmsym.inputs.containers import gather, size_text
from bvmsym.inputs.floats import FLOATS, as_rounded, asymmetry_is_rounding, read_float
from bvmsym.inputs.given import ScalarLike
from bvmsym.inputs.parser import parse, quoted


class Table:
    """`given` is a copy of the input: a NumPy array of numbers or of `scalar`s, or a SciPy CSR array."""

    def __init__(self, name: str, values: object, axes: int) -> None:
        self.name = self.source = name
        """`source` is what the user called the numbers that it was made from."""
        self.given: Any = values.given.copy() if isinstance(values, Table) else gather(name, values, axes)
        self.shape: tuple[int, ...] = self.given.shape
        self.is_sparse = not isinstance(self.given, np.ndarray)
        if self.given.dtype == object:
            for place, value in np.ndenumerate(self.given):
                if type(value) is not int or value.bit_length() > 64:
                    self.given[place] = scalar(value, self.label(place))
        elif self.given.dtype.kind == "f" and not np.isfinite(self.given.data if self.is_sparse else self.given).all():
            *places, values = self.filled()
            bad = np.isfinite(values).argmin()
            scalar(values[bad], self.label(tuple(axis[bad] for axis in places)))

    def label(self, place: tuple[int, ...]) -> str:
        """An entry's name, counted from 1."""
        if self.shape == (1,):
            return self.name
        if len(self.shape) == 1:
            return f"entry {place[0] + 1} of {self.name}"
        return f"row {place[0] + 1}, column {place[1] + 1} of {self.name}"

    def filled(self) -> tuple[Any, ...]:
        """The places of the non-zero entries, an array for each axis, and then those entries as given."""
        if self.is_sparse:
            entries = self.given.tocoo()
            return entries.row, entries.col, entries.data
        places: tuple[Indices, ...] = np.nonzero(self.given != 0)
        return *places, self.given[places]

    @cached_property
    def _read(self) -> tuple[Entries, list[tuple[tuple[int, ...], Any]]]:
        exact, noisy = np.full(self.shape, fmpq(0), dtype=object), []
        *places, values = self.filled()
        known: dict[tuple[type, Any], tuple[Any, bool, Any]] = {}
        readings = []
        for i, value in enumerate(values if values.dtype.kind == "f" else values.tolist()):
            key = type(value), value
            if key not in known:
                is_float = isinstance(value, FLOATS)
                known[key] = (*read_float(value), as_rounded(value)) if is_float else (_exact(value), False, value)
            reading, is_noisy, given = known[key]
            readings.append(reading)
            if is_noisy:
                noisy.append((tuple(int(axis[i]) for axis in places), given))
        exact[tuple(places)] = np.fromiter(readings, object, len(readings))
        exact.flags.writeable = False
        return exact, noisy

    @property
    def exact(self) -> Entries:
        """FLINT rationals, with SymPy expressions for the entries that are not rational."""
        return self._read[0]

    @property
    def noisy(self) -> list[tuple[tuple[int, ...], Any]]:
        """The place and value of each float whose last digits look like rounding."""
        return self._read[1]

    @cached_property
    def expressions(self) -> set[sympy.Expr]:
        """The entries that are not rational numbers."""
        if self.given.dtype != object:
            return set()
        return {value for value in self.given.flat if isinstance(value, sympy.Expr)}

    def require_numbers(self) -> None:
        if symbols := sorted(str(symbol) for value in self.expressions for symbol in value.free_symbols):
            raise InputError(f"{self.source} holds the symbol {symbols[0]}, and this needs numbers. Give it a value.")

    @cached_property
    def floats(self) -> Any:
        """Double-precision values: a sparse array where the input was sparse."""
        self.require_numbers()
        try:
            floats: NDArray[np.float64] = self.given.astype(float, copy=not self.is_sparse)
        except OverflowError:
            floats = np.array(np.inf)
        if not np.isfinite(floats.data if self.is_sparse else floats).all():
            raise InputError(f"{self.source} holds a number too large for floating point. Change its units.")
        return floats

    def to_sympy(self) -> sympy.ImmutableMatrix:
        entries = [to_sympy(value) for value in self.exact.flat]
        return sympy.ImmutableMatrix(self.shape[0], self.shape[1] if len(self.shape) == 2 else 1, entries)

    def with_values(self, values: Mapping[sympy.Symbol, sympy.Expr]) -> Table:
        if not self.expressions:
            return self
        given = [value.xreplace(values) if isinstance(value, sympy.Expr) else value for value in self.given.flat]
        return Table(self.name, np.fromiter(given, object).reshape(self.shape), len(self.shape))

    def times_rows(self, factors: NDArray[Any]) -> Table:
        given = self.given.multiply(factors[:, None]) if self.is_sparse else (self.given.T * factors).T
        return Table(self.name, given, len(self.shape))

    def require(self, shape: tuple[int, ...], reason: str) -> None:
        if self.shape != shape:
            raise ShapeError(f"{self.name} has {size_text(self.shape)}, but needs {size_text(shape)}: {reason}.")


def scalar(value: object, label: str) -> int | float | np.floating | fmpq | sympy.Expr:
    """One entry, checked. Floats stay floats, so that their precision is known when they are read."""
    if type(value) is fmpq:
        return _bounded(value, label)
    if isinstance(value, str | Decimal):
        try:
            return parse(str(value))
        except BvmError as error:
            raise type(error)(f"In {label}: {error}") from None
    if hasattr(value, "_mpf_") and not isinstance(value, sympy.Basic):
        value = sympy.sympify(value, strict=True)
    if isinstance(value, sympy.Float):
        return scalar(float(value) if value._prec <= 53 else str(value), label)
    if isinstance(value, FLOATS):
        if not np.isfinite(value):
            raise InputError(f"{capital(label)} is {value}. Every entry must be a finite number.")
        return value
    if isinstance(value, numbers.Integral | np.bool_ | fmpz):
        return _bounded(fmpq(int(value)), label)
    if isinstance(value, numbers.Rational | fmpq):
        return _bounded(fmpq(int(value.numerator), int(value.denominator)), label)
    if isinstance(value, sympy.Expr) and not value.is_Matrix:
        if value.has(sympy.nan, sympy.zoo, sympy.oo, -sympy.oo, sympy.I) or value.is_real is False:
            raise InputError(f"{capital(label)} is {value}. Every entry must be a finite real number.")
        return value.xreplace({part: exact_scalar(part, label) for part in value.atoms(sympy.Float)})
    raise InputError(f"{capital(label)} is {quoted(str(value))}, of type {type(value).__name__}, not a real number.")


def exact_scalar(value: object, label: str) -> sympy.Expr:
    """One number or formula, as SymPy's exact reading of it."""
    checked = scalar(value, label)
    return to_sympy(read_float(checked)[0] if isinstance(checked, FLOATS) else _exact(checked))


def to_sympy(value: fmpq | sympy.Expr) -> sympy.Expr:
    return sympy.Rational(int(value.p), int(value.q)) if isinstance(value, fmpq) else value


def capital(label: str) -> str:
    """A label at the start of a sentence. A bare name, such as sigma, keeps its case."""
    return label[0].upper() + label[1:] if " " in label else label


def _exact(value: int | fmpq | sympy.Expr) -> fmpq | sympy.Expr:
    return fmpq(value) if isinstance(value, int) else value


def _bounded(value: fmpq, label: str) -> fmpq:
    if value.height_bits() * 0.30103 > caps.DIGITS + 1:
        raise TooLargeError(f"{capital(label)} is past the limit of {caps.DIGITS:,} digits for one number.")
    return value


def symmetric(table: Table) -> Table:
    """The table as one symmetric matrix. Floats that differ from their mirror images by rounding are averaged."""
    if table.shape[0] != table.shape[1]:
        raise ShapeError(f"{table.name} has shape {table.shape[0]} × {table.shape[1]}, but must be square.")
    given = table.given.tolil() if table.is_sparse else table.given.copy()
    i, j = (table.given != table.given.T).nonzero()
    i, j = i[i < j], j[i < j]
    if not len(i):
        return table
    above, below = table.given[i, j], table.given[j, i]
    rounded = asymmetry_is_rounding(table.given, i, j)
    for k in np.flatnonzero(~rounded):
        first, second = (exact_scalar(value, table.name) for value in (above[k], below[k]))
        if sympy.expand(first - second) != 0:
            raise NotSymmetricError(
                f"{table.name} is not symmetric: row {i[k] + 1}, column {j[k] + 1} is {first}, but row {j[k] + 1}, "
                f"column {i[k] + 1} is {second}.\nIf the quadratic form is what you mean, give the mean of "
                f"{table.name} and its transpose."
            )
    given[i, j] = given[j, i] = list(map(_meant, above, below)) if given.dtype == object else above / 2 + below / 2
    return Table(table.name, given, 2)


def _meant(a: Any, b: ScalarLike) -> Any:
    """Beside a float, an exact entry is the one that was meant."""
    return a if not isinstance(a, FLOATS) else b if not isinstance(b, FLOATS) else a / 2 + b / 2


def nonnegative_entries(table: Table) -> Table:
    for place, value in np.ndenumerate(table.given):
        if exact_scalar(value, table.name).is_negative:
            raise InputError(f"{capital(table.label(place))} is {value}, but must be at least 0.")
    return table


def positive_entries(table: Table) -> Table:
    """The table, once its numbers are known to be positive. Those with symbols are checked at their point."""
    for place, value in np.ndenumerate(table.given):
        if value.is_positive is False if isinstance(value, sympy.Expr) else value <= 0:
            raise InputError(f"{capital(table.label(place))} is {value}, but must be positive.")
    return table
