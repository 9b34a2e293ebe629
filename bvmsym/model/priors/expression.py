"""A prior whose g is any smooth formula, plus any multiples of the absolute values of affine forms."""

import re
from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import numpy as np
import sympy

from bvmsym.errors import InputError, ShapeError
from bvmsym.formulas.terms import Terms
from bvmsym.inputs.given import ScalarLike
from bvmsym.inputs.parser import unknown_name
from bvmsym.inputs.reading import Reading
from bvmsym.inputs.table import Table, exact_scalar
from bvmsym.model.noise.links import smooth
from bvmsym.model.priors.prior import Kinks, Prior
from bvmsym.symbols import OwnSymbol

ON_KINKS = "\nAn absolute value must be a term of its own, with a positive weight, around an affine form."
SHAPES = 12  # of terms, past which each power of a linear form shares one formula with its like


class ExpressionPrior(Prior):
    """g in x1..xp, or in the model's own names. Terms of one shape are kept as one sum."""

    def __init__(self, g: ScalarLike, x: tuple[sympy.Symbol, ...]) -> None:
        self.given, self._x = exact_scalar(g, "the prior"), x
        self.arguments = {"g": self.given}
        places = {f"x{i + 1}": i for i in range(len(x))} | {unknown_name(symbol.name): i for i, symbol in enumerate(x)}
        named = {symbol: unknown_name(symbol.name) for symbol in self.given.free_symbols}
        unknowns = {symbol: places[name] for symbol, name in named.items() if name in places}
        for name in sorted(set(named.values()) - places.keys()):
            if re.fullmatch(r"x\d*", name):
                raise ShapeError(f"The prior holds {name}, but the unknowns are x1 to x{len(x)}.")
        if named and not unknowns:
            raise InputError(
                f"The prior {self.given} holds none of the unknowns x1 to x{len(x)}. Use a formula in them."
            )
        parameters = sorted(named.keys() - unknowns.keys(), key=str)
        self.tables = (Table("the prior's parameters", parameters, 1),) if parameters else ()
        self._constants = tuple(
            OwnSymbol(f"k{i}", **({"real": True} | p.assumptions0)) for i, p in enumerate(parameters)
        )
        self._sums: dict[sympy.Expr, list[list[int]]] = defaultdict(list)
        self._kinks: list[tuple[list[int], list[sympy.Expr]]] = []
        """For each, its unknowns; and then their coefficients, its level and its weight."""
        for term in _terms(self.given):
            own = sorted({unknowns[symbol] for symbol in term.free_symbols & unknowns.keys()})
            renamed = {symbol: variable(own.index(i)) for symbol, i in unknowns.items() if i in own}
            formula = term.xreplace(renamed | dict(zip(parameters, self._constants, strict=True)))
            if own and (kink := _as_kink(formula, tuple(map(variable, range(len(own)))))):
                self._kinks.append((own, kink))
            elif own:
                self._sums[smooth(formula, "The prior", ON_KINKS)].append(own)
        self._powers: dict[tuple[int, int], list[tuple[list[int], list[sympy.Expr]]]] = defaultdict(list)
        """By their power and their count of unknowns, terms whose numbers are kept as those of the kinks are."""
        for formula in list(self._sums) if len(self._sums) > SHAPES else ():
            size = len(self._sums[formula][0])
            if found := _as_even_power(formula, tuple(map(variable, range(size)))):
                self._powers[found[0], size] += [(own, found[1]) for own in self._sums.pop(formula)]

    def with_values(self, values: Mapping[sympy.Symbol, sympy.Expr]) -> "ExpressionPrior":
        return ExpressionPrior(self.given.xreplace(values), self._x)

    def _values(self, read: Reading) -> dict[sympy.Symbol, Any]:
        return dict(zip(self._constants, read.entries(self.tables[0]), strict=True)) if self.tables else {}

    def kinks(self, read: Reading, p: int) -> tuple[Kinks, ...]:
        values, found = self._values(read), []
        for own, formulas in self._kinks:
            numbers = np.concatenate([read.formula(formula, values) for formula in formulas])
            found.append(Kinks(np.zeros(len(own), int), np.array(own), numbers[:-2], numbers[-2:-1], numbers[-1:]))
        return tuple(found)

    def terms(self, read: Reading, x: tuple[sympy.Symbol, ...]) -> tuple[Terms, ...]:
        values = self._values(read)
        return tuple(
            Terms(
                formula,
                tuple(map(variable, range(len(index[0])))),
                np.array(index),
                {
                    symbol: np.repeat(np.array([value]), len(index))
                    for symbol, value in values.items()
                    if formula.has(symbol)
                },
            )
            for formula, index in self._sums.items()
        ) + tuple(_power_terms(power, rows, read) for (power, _), rows in self._powers.items())


def _as_kink(term: sympy.Expr, variables: tuple[sympy.Symbol, ...]) -> list[sympy.Expr] | None:
    weight, rest = term.as_independent(*variables, as_Add=False)
    if not isinstance(rest, sympy.Abs) or weight.is_negative:
        return None
    slopes = [rest.args[0].diff(z) for z in variables]
    if any(slope.has(*variables) for slope in slopes):
        return None
    return [*slopes, -rest.args[0].xreplace(dict.fromkeys(variables, sympy.S.Zero)), weight]


def _as_even_power(term: sympy.Expr, variables: tuple[sympy.Symbol, ...]) -> tuple[int, list[sympy.Expr]] | None:
    """The power, and then the form's coefficients, its constant and the weight, where all are rational."""
    weight, rest = term.as_coeff_Mul()
    if not (weight > 0 and rest.is_Pow and rest.exp.is_Integer and rest.exp.is_even and rest.exp > 0):
        return None
    parts = rest.base.as_coefficients_dict()
    numbers = [sympy.S(parts.get(key, 0)) for key in (*variables, sympy.S.One)] + [weight]
    is_linear = parts.keys() <= {*variables, sympy.S.One} and all(number.is_Rational for number in numbers)
    return (int(rest.exp), numbers) if is_linear else None


def _power_terms(power: int, rows: list[tuple[list[int], list[sympy.Expr]]], read: Reading) -> Terms:
    variables = tuple(map(variable, range(len(rows[0][0]))))
    slopes, weight = [OwnSymbol(f"a{k}", real=True) for k in range(len(variables) + 1)], OwnSymbol("w", positive=True)
    form = sympy.Add(*(slope * z for slope, z in zip(slopes, (*variables, 1), strict=True)))
    columns = (np.concatenate([read.formula(own[k], {}) for _, own in rows]) for k in range(len(slopes) + 1))
    constants = dict(zip((*slopes, weight), columns, strict=True))
    return Terms(weight * form**power, variables, np.array([own for own, _ in rows]), constants)


def variable(k: int) -> sympy.Symbol:
    return OwnSymbol(f"z{k}", real=True)


def _terms(g: sympy.Expr) -> list[sympy.Expr]:
    """With constant factors spread over sums, so that each term holds few unknowns."""
    terms = []
    for term in sympy.Add.make_args(g):
        factor, rest = term.as_coeff_Mul()
        if len(sums := [part for part in sympy.Mul.make_args(rest) if part.is_Add and part.has(sympy.Abs)]) == 1:
            factor, rest = term / sums[0], sums[0]
        terms += [factor * part for part in _terms(rest)] if rest.is_Add else [term]
    return terms
