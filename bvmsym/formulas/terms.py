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

from bvmsym.algebra.fields.digits import precision
from bvmsym.algebra.fields.field import Entries, Field
from bvmsym.algebra.matrix import Matrix
from bvmsym.arrays import Indices, Mask
from bvmsym.formulas.compiled import vectorised
from bvmsym.formulas.stable import stable
from bvmsym.inputs.backends import Backend, numbers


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
            formula = derivative(self.formula, *(self.variables[k] for k in sorted(which)))
            if formula != 0:
                yield tuple(self.index[:, k] for k in which), formula

    @property
    def is_quadratic(self) -> bool:
        """Whether the formula is written as a polynomial of degree at most 2."""
        return _degree(self.formula, frozenset(self.variables)) <= 2

    def stabilised(self) -> Terms:
        return replace(self, formula=stable(self.formula))

    def some(self, rows: Indices | Mask | list[int]) -> Terms:
        constants = {key: values[rows] for key, values in self.constants.items()}
        return replace(self, index=self.index[rows], constants=constants)

    def in_floats(self, field: Field) -> Terms:
        return replace(self, constants={symbol: field.to_floats(values) for symbol, values in self.constants.items()})

    def in_mpmath(self) -> Terms:
        return replace(self, constants={symbol: numbers(values, "mpmath") for symbol, values in self.constants.items()})

    def columns(self, x: Any) -> list[Any]:
        """Each variable's values, for points that lie along the last axis."""
        return [x[..., self.index[:, k]] for k in range(len(self.variables))]

    def numeric(self, formula: sympy.Expr, columns: Sequence[Any], backend: Backend = "numpy") -> Any:
        """`at`, in floats or in mpmath."""
        data = tuple(self.constants)
        return vectorised(formula, self.variables + data, backend, data)(*columns, *self.constants.values())

    def written_out(self, x: tuple[sympy.Symbol, ...], field: Field) -> sympy.Expr:
        return sympy.Add(*(self.written(r, x, field) for r in range(len(self.index))))

    def written(self, r: int, x: Sequence[sympy.Expr], field: Field) -> sympy.Expr:
        values = {symbol: field.to_sympy(column[r]) for symbol, column in self.constants.items()}
        values |= {v: x[i] for v, i in zip(self.variables, self.index[r], strict=True)}
        for part in self.formula.atoms(sympy.log):  # SymPy takes long to find that it cannot simplify these
            if isinstance(part.args[0], sympy.cosh) and (inner := part.args[0].xreplace(values)).free_symbols:
                values[part] = sympy.log(inner, evaluate=False)
        return self.formula.xreplace(values)


@lru_cache(maxsize=4096)
def derivative(formula: sympy.Expr, *variables: sympy.Symbol) -> sympy.Expr:
    return derivative(formula, *variables[:-1]).diff(variables[-1]) if variables else formula


@lru_cache(maxsize=4096)
def _degree(part: sympy.Expr, variables: frozenset[sympy.Symbol]) -> float:
    if not part.free_symbols & variables:
        return 0
    if part.is_Add or part.is_Mul:
        return (max if part.is_Add else sum)(_degree(inner, variables) for inner in part.args)
    if part.is_Pow and part.exp.is_Integer and part.exp > 0:
        return _degree(part.base, variables) * int(part.exp)
    return 1 if part.is_Symbol else np.inf


def gradient(sums: Iterable[Terms], x: Matrix) -> Matrix:
    return _in_field(sums, 1, x)


def hessian(sums: Iterable[Terms], x: Matrix) -> Matrix:
    return _in_field(sums, 2, x)


def _in_field(sums: Iterable[Terms], order: int, x: Matrix) -> Matrix:
    prepared = [terms if x.field.exact else terms.stabilised() for terms in sums]
    parts = [(places, terms.at(formula, x)) for terms in prepared for places, formula in terms.derivatives(order)]
    return x.like(x.field.accumulate((x.height,) * order, parts))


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


def sparse_hessian(sums: Iterable[Terms], x: Any) -> Any:
    from scipy import sparse

    total = sparse.csr_array((len(x), len(x)))
    for terms in sums:
        for places, formula in terms.stabilised().derivatives(2):
            values = np.broadcast_to(terms.numeric(formula, terms.columns(x)), len(terms.index))
            total = total + sparse.coo_array((values.copy(), places), shape=total.shape)
    return total


def evaluate(formula: sympy.Expr, values: Mapping[sympy.Symbol, Entries], field: Field, count: int) -> Entries:
    """A formula's value in the field, for each of `count` settings of its symbols."""

    if not field.exact and formula.free_symbols and not formula.is_rational_function(*values):
        symbols, columns = tuple(values), list(values.values())
        if field.rounds:
            return _finite(vectorised(formula, symbols)(*columns))
        with precision(field.working):
            return field.array(vectorised(formula, symbols, "mpmath")(*(numbers(c, "mpmath") for c in columns)))

    def value(part: sympy.Expr) -> Entries:
        if part in values:
            return values[part]
        if not part.free_symbols & values.keys():
            return np.repeat(field.array([part]), count)
        if part.is_Add or part.is_Mul:
            return reduce(field.add if part.is_Add else operator.mul, map(value, part.args))
        if part.is_Pow and part.exp.is_Integer:
            return value(part.base) ** int(part.exp)
        if isinstance(part, sympy.sinh | sympy.cosh):  # one constant then serves for both, and for their ratio
            rising = field.array([sympy.exp(field.to_sympy(z)) for z in value(part.args[0])])
            return (rising + (1 if isinstance(part, sympy.cosh) else -1) / rising) / 2
        arguments = zip(*map(value, part.args), strict=True)
        return field.array([part.func(*map(field.to_sympy, row)) for row in arguments])

    with np.errstate(all="ignore"):
        return _finite(value(formula)) if field.dtype is float else value(formula)


def _finite(values: Entries) -> Entries:
    if not np.isfinite(values).all():
        raise ZeroDivisionError("a value that is not finite")
    return values


def singular_parts(formula: sympy.Basic) -> list[sympy.Expr]:
    """The bases of its roots and quotients, and its logarithms' arguments. It is analytic wherever none is zero."""
    roots = [power.base for power in formula.atoms(sympy.Pow) if not (power.exp.is_Integer and power.exp > 0)]
    parts = roots + [log.args[0] for log in formula.atoms(sympy.log)]
    return [part for part in parts if not part.is_positive]
