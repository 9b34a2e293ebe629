"""g in floats, with the size of each slope: how far rounding in its formula and in x can move it."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
import sympy

from bvmsym.algebra.fields.digits import precision
from bvmsym.algebra.fields.elimination import TOLERANCE, Sized
from bvmsym.algebra.fields.field import Entries
from bvmsym.algebra.fields.floats import SPARE_DIGITS
from bvmsym.algebra.matrix import Matrix
from bvmsym.algebra.programmes.descent import Objective, Quadratic
from bvmsym.arrays import Indices
from bvmsym.formulas.terms import Terms, numeric_derivative
from bvmsym.inputs.backends import Backend, numbers

PRECISE_UP_TO = 200  # terms, up to which their curvatures at x* are found in mpmath


@dataclass(frozen=True, eq=False)
class Penalty:
    """g as a function of the `moving` unknowns, with the others held at `rest`."""

    g: tuple[Terms, ...]
    rest: Entries
    moving: Indices
    is_quadratic: bool

    def whole(self, x: Entries) -> Entries:
        point = self.rest.copy()
        point[self.moving] = x
        return point

    def slope(self, x: Entries) -> Sized:
        point, sizes = self.whole(x), np.zeros(len(self.rest))
        for terms, places, formula in each_derivative(self.g, 1):
            np.add.at(sizes, places, _size(formula, terms, terms.columns(point)))
        return Sized.of(numeric_derivative(self.g, 1, point), sizes)[self.moving]

    def curvature(self, x: Entries) -> Entries:
        return numeric_derivative(self.g, 2, self.whole(x))[np.ix_(self.moving, self.moving)]

    @cached_property
    def objective(self) -> Objective:
        origin = np.zeros(len(self.moving))
        return Quadratic(self.curvature(origin), self.slope(origin)) if self.is_quadratic else self

    def is_smooth(self, x: Entries, backend: Backend = "numpy") -> bool:
        """Whether g and its first two derivatives are finite. In mpmath they cannot overflow."""
        g = self.g if backend == "numpy" else [terms.in_mpmath() for terms in self.g]
        parts = (part for order in range(0 if self.is_quadratic else 3) for part in each_derivative(g, order))
        with precision(15):
            point = numbers(self.whole(x), backend)
            return all(
                (np.abs(terms.numeric(f, terms.columns(point), backend)) < np.inf).all() for terms, _, f in parts
            )

    def hessian(self, x: Matrix) -> Matrix:
        each = each_derivative(self.g, 2)
        parts = [(places, _curvatures(terms, formula, x).astype(float)) for terms, places, formula in each]
        with x.field.unrecorded():
            return x.like(x.field.accumulate((x.height, x.height), parts))

    def curves_along(self, x: Matrix, z: Entries) -> bool:
        """Whether g has curvature along z, from its terms one by one, and however slight."""
        parts: list[float] = []
        for terms in map(Terms.stabilised, self.g):
            each = np.array([_curvatures(terms, formula, x) * z[i] * z[j] for (i, j), formula in terms.derivatives(2)])
            if each.size:
                totals = each.sum(axis=0)
                parts += list(totals[np.abs(totals) > TOLERANCE * np.abs(each).sum(axis=0)])
        return bool(abs(sum(parts)) > TOLERANCE * sum(map(abs, parts)))

    @np.errstate(invalid="ignore")  # a third derivative may be infinite at 0, where it adds nothing
    def least_terms(self, x: Entries) -> Entries:
        """For each slope, its least part that is not zero: a term, or what one gains from its next two derivatives."""
        point, least = self.whole(0 * x if self.is_quadratic else x), np.full(len(self.rest), np.inf)
        for order in (1,) if self.is_quadratic else (1, 2, 3):
            for terms, places, formula in each_derivative(self.g, order):
                columns = terms.columns(point)
                values = np.abs(Sized.of(terms.numeric(formula, columns), _size(formula, terms, columns)).flushed(0))
                if order == 2 and not formula.is_rational_function():  # a zero is then one that floats have lost
                    values = np.maximum(values, 1e-200)
                for along in places[1:]:
                    values = values * np.abs(point[along])
                np.minimum.at(least, places[0], np.where(values > 0, values, np.inf))
        return least[self.moving]


def each_derivative(g: Iterable[Terms], order: int) -> Iterator[tuple[Terms, tuple[Indices, ...], sympy.Expr]]:
    """Each sum's derivatives of that order, in stable form, with the unknowns that they are taken in."""
    for terms in g:
        for places, formula in terms.stabilised().derivatives(order):
            yield terms, places, formula


def _curvatures(terms: Terms, formula: sympy.Expr, x: Matrix) -> Entries:
    """With exact zeros where the formula is rational. Any other may lose its digits in floats, or underflow."""
    if formula.is_rational_function():
        return terms.at(formula, x)
    if len(terms.index) > PRECISE_UP_TO:
        return np.asarray(terms.numeric(formula, terms.columns(x.floats[:, 0])))
    with precision(SPARE_DIGITS):
        return np.asarray(
            terms.in_mpmath().numeric(formula, terms.columns(numbers(x.floats[:, 0], "mpmath")), "mpmath")
        )


def _size(formula: sympy.Expr, terms: Terms, columns: list[Entries]) -> Entries:
    """The running error bound: each part adds its own value, and passes on its arguments' sizes."""
    known: Mapping[sympy.Symbol, Entries] = {**terms.constants, **dict(zip(terms.variables, columns, strict=True))}

    def value(part: sympy.Expr) -> Entries:
        if part.is_Atom:
            return np.abs(known[part] if part in known else float(part))
        return np.abs(terms.numeric(part, columns))

    def size(part: sympy.Expr) -> Entries:
        if part.is_Add:
            return np.asarray(sum(map(size, part.args)))
        passed = (np.nan_to_num(value(rate) * size(inner), posinf=0) for inner, rate in _partials(part))
        return np.asarray(value(part) + sum(passed))

    with np.errstate(all="ignore"):
        return size(formula)


@lru_cache(maxsize=4096)
def _partials(part: sympy.Expr) -> list[tuple[sympy.Expr, sympy.Expr]]:
    """Each argument that holds a symbol, with the part's derivative in it."""
    t, args = sympy.Dummy(real=True), part.args
    return [
        (inner, part.func(*args[:k], t, *args[k + 1 :]).diff(t).xreplace({t: inner}))
        for k, inner in enumerate(args)
        if inner.free_symbols
    ]
