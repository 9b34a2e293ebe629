"""Sums of one SymPy formula over many rows or edges, and their derivatives."""

from __future__ import annotations

import operator
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, reduce
from itertools import product
from typing import Any

import numpy as np
import sympy

from bvmsym.algebra.field import Entries, Field, Indices
from bvmsym.algebra.matrix import Matrix
from bvmsym.model.compiled import Backend, vectorised
from bvmsym.model.stable import stable


@dataclass(frozen=True, eq=False)
class Terms:
    """Σ_r formula(x[index[r]]; constants[r]). One small formula stands for any number of terms."""

    formula: sympy.Expr
    variables: tuple[sympy.Symbol, ...]
    index: Indices
    constants: Mapping[sympy.Symbol, Entries]

    def at(self, formula: sympy.Expr, x: Matrix) -> Entries:
        """A formula in the variables and constants, for each term."""
        values = {symbol: x.entries[self.index[:, k], 0] for k, symbol in enumerate(self.variables)}
        return evaluate(formula, {**self.constants, **values}, x.field, len(self.index))

    def derivatives(self, order: int) -> Iterator[tuple[tuple[Indices, ...], sympy.Expr]]:
        """Each derivative of that order which is not zero, with the unknowns that it is taken in."""
        for which in product(range(len(self.variables)), repeat=order):
            formula = derivative(self.formula, *(self.variables[k] for k in which))
            if formula != 0:
                yield tuple(self.index[:, k] for k in which), formula

    def stabilised(self) -> Terms:
        return replace(self, formula=stable(self.formula))

    def columns(self, x: Any) -> list[Any]:
        """Each variable's values, for points that lie along the last axis."""
        return [x[..., self.index[:, k]] for k in range(len(self.variables))]

    def numeric(self, formula: sympy.Expr, columns: Sequence[Any], backend: Backend = "numpy") -> Any:
        """`at`, in floats or in mpmath."""
        data = tuple(self.constants)
        return vectorised(formula, self.variables + data, backend, data)(*columns, *self.constants.values())

    def written_out(self, x: tuple[sympy.Symbol, ...], field: Field) -> sympy.Expr:
        return sympy.Add(*(self._term(r, x, field) for r in range(len(self.index))))

    def _term(self, r: int, x: tuple[sympy.Symbol, ...], field: Field) -> sympy.Expr:
        values = {symbol: field.to_sympy(column[r]) for symbol, column in self.constants.items()}
        return self.formula.xreplace(values | {v: x[i] for v, i in zip(self.variables, self.index[r], strict=True)})


@lru_cache(maxsize=4096)
def derivative(formula: sympy.Expr, *variables: sympy.Symbol) -> sympy.Expr:
    return derivative(formula, *variables[:-1]).diff(variables[-1]) if variables else formula


def gradient(sums: Iterable[Terms], x: Matrix) -> Matrix:
    parts = [(places, terms.at(formula, x)) for terms in sums for places, formula in terms.derivatives(1)]
    return x.like(x.field.accumulate((x.height,), parts))


def hessian(sums: Iterable[Terms], x: Matrix) -> Matrix:
    parts = [(places, terms.at(formula, x)) for terms in sums for places, formula in terms.derivatives(2)]
    return x.like(x.field.accumulate((x.height, x.height), parts))


def numeric_derivative(sums: Iterable[Terms], order: int, x: Any, backend: Backend = "numpy") -> Any:
    """The sum itself, its gradient or its Hessian, at points that lie along the last axis."""
    total = np.zeros(x.shape[:-1] + x.shape[-1:] * order, dtype=x.dtype)
    for terms in sums:
        columns = terms.columns(x)
        for places, formula in terms.stabilised().derivatives(order):
            values = terms.numeric(formula, columns, backend)
            if order:
                where: Any = (..., *places)
                np.add.at(total, where, values)
            else:
                total = total + values.sum(axis=-1)
    return np.asarray(total)


def evaluate(formula: sympy.Expr, values: Mapping[sympy.Symbol, Entries], field: Field, count: int) -> Entries:
    """A formula's value in the field, for each of `count` settings of its symbols."""

    def value(part: sympy.Expr) -> Entries:
        if part in values:
            return values[part]
        if not part.free_symbols & values.keys():
            return np.repeat(field.array([part]), count)
        if part.is_Add or part.is_Mul:
            return reduce(field.add if part.is_Add else operator.mul, map(value, part.args))
        if part.is_Pow and part.exp.is_Integer:
            return value(part.base) ** int(part.exp)
        arguments = zip(*map(value, part.args), strict=True)
        return field.array([part.func(*map(field.to_sympy, row)) for row in arguments])

    return value(formula)
