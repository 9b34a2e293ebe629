"""Sums of one SymPy formula over many rows or edges, and their derivatives."""

from __future__ import annotations

import operator
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache, reduce
from itertools import product

import numpy as np
import sympy

from bvmsym.algebra.field import Entries, Field, Indices
from bvmsym.algebra.matrix import Matrix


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

    def written_out(self, x: tuple[sympy.Symbol, ...], field: Field) -> sympy.Expr:
        return sympy.Add(*(self._term(r, x, field) for r in range(len(self.index))))

    def _term(self, r: int, x: tuple[sympy.Symbol, ...], field: Field) -> sympy.Expr:
        values = {symbol: field.to_sympy(column[r]) for symbol, column in self.constants.items()}
        return self.formula.xreplace(values | {v: x[i] for v, i in zip(self.variables, self.index[r], strict=True)})


@lru_cache(maxsize=4096)
def derivative(formula: sympy.Expr, *variables: sympy.Symbol) -> sympy.Expr:
    return derivative(formula, *variables[:-1]).diff(variables[-1]) if variables else formula


def gradient(sums: Iterable[Terms], x: Matrix) -> Matrix:
    total = x.field.zeros(x.height)
    for terms in sums:
        for k, variable in enumerate(terms.variables):
            np.add.at(total, terms.index[:, k], terms.at(derivative(terms.formula, variable), x))
    return x.like(total)


def hessian(sums: Iterable[Terms], x: Matrix) -> Matrix:
    total = x.field.zeros(x.height, x.height)
    for terms in sums:
        for (k, first), (m, second) in product(enumerate(terms.variables), repeat=2):
            if (formula := derivative(terms.formula, first, second)) != 0:
                np.add.at(total, (terms.index[:, k], terms.index[:, m]), terms.at(formula, x))
    return x.like(total)


def evaluate(formula: sympy.Expr, values: Mapping[sympy.Symbol, Entries], field: Field, count: int) -> Entries:
    """A formula's value in the field, for each of `count` settings of its symbols."""

    def value(part: sympy.Expr) -> Entries:
        if part in values:
            return values[part]
        if not part.free_symbols & values.keys():
            return np.repeat(field.array([part]), count)
        if part.is_Add or part.is_Mul:
            return reduce(operator.add if part.is_Add else operator.mul, map(value, part.args))
        if part.is_Pow and part.exp.is_Integer:
            return value(part.base) ** int(part.exp)
        arguments = zip(*map(value, part.args), strict=True)
        return field.array([part.func(*map(field.to_sympy, row)) for row in arguments])

    return value(formula)
