"""Tables, read into one kind of number."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import sympy

from bvmsym.algebra.fields.field import Entries, Field
from bvmsym.algebra.fields.rationals import RATIONALS
from bvmsym.algebra.matrix import Matrix
from bvmsym.arrays import Indices, Mask
from bvmsym.errors import InputError
from bvmsym.inputs.backends import Backend, numbers
from bvmsym.inputs.table import Table


@dataclass(frozen=True)
class Reading:
    """Reads tables into `kind`. `instead` gives other entries for some, by name, and `values` replaces symbols."""

    kind: Field = RATIONALS
    instead: Mapping[str, Entries] = field(default_factory=dict)
    values: Mapping[sympy.Symbol, sympy.Expr] = field(default_factory=dict)

    def entries(self, table: Table) -> Entries:
        exact = self.instead.get(table.name, table.exact)
        if not table.expressions:
            return exact
        try:
            given = [value.xreplace(self.values) if isinstance(value, sympy.Expr) else value for value in exact.flat]
            return self.kind.array(given).reshape(exact.shape)
        except ZeroDivisionError:
            raise InputError(f"An entry of {table.name} is not a finite real number at this point.") from None

    def is_positive(self, entries: Entries) -> Mask:
        return self.kind.signs(entries) > 0

    def matrix(self, table: Table) -> Matrix:
        return Matrix(self.kind, self.entries(table))

    def filled(self, table: Table) -> tuple[Indices, Indices, Entries]:
        """The rows, columns and values of a matrix's non-zero entries."""
        rows, columns, _ = table.filled()
        return rows, columns, self.entries(table)[rows, columns]

    def constant(self, value: sympy.Expr | int, count: int) -> Entries:
        return np.repeat(self.kind.array([value]), count)

    def formula(self, formula: sympy.Expr, values: Mapping[sympy.Symbol, Any]) -> Entries:
        """Its value, as one entry, where its symbols stand for entries that were read."""
        return self.constant(formula.xreplace({s: self.kind.to_sympy(values[s]) for s in formula.free_symbols}), 1)


@dataclass(frozen=True)
class BlankReading(Reading):
    """Reads every entry as 1, for what depends on the formulas alone."""

    def entries(self, table: Table) -> Entries:
        return np.broadcast_to(1.0, table.shape)

    def constant(self, value: sympy.Expr | int, count: int) -> Entries:
        return np.ones(count)

    def formula(self, formula: sympy.Expr, values: Mapping[sympy.Symbol, Any]) -> Entries:
        return np.ones(1)

    def filled(self, table: Table) -> tuple[Indices, Indices, Entries]:
        rows, columns, _ = table.filled()
        return rows, columns, np.ones(len(rows))


@dataclass(frozen=True)
class NumericReading(Reading):
    """Reads tables as floats, leaving sparse ones sparse, or as mpmath numbers."""

    backend: Backend = "numpy"

    def entries(self, table: Table) -> Entries:
        if self.backend == "mpmath":
            table.require_numbers()
            return numbers(table.exact, "mpmath")
        return table.floats.toarray() if table.is_sparse else table.floats

    def is_positive(self, entries: Entries) -> Mask:
        return np.asarray(entries > 0)

    def operator(self, table: Table) -> Any:
        return table.floats if self.backend == "numpy" else self.entries(table)

    def filled(self, table: Table) -> tuple[Indices, Indices, Entries]:
        rows, columns, _ = table.filled()
        return rows, columns, self.operator(table)[rows, columns] if len(rows) else numbers([], self.backend)

    def constant(self, value: sympy.Expr | int, count: int) -> Entries:
        return np.repeat(numbers([value], self.backend), count)
