"""Taylor's series of the likelihood and of the prior about x*, in the limit's coordinates."""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations_with_replacement

import numpy as np
import sympy

from bvmsym.algebra.fields.field import OutsideFieldError
from bvmsym.algebra.matrix import Matrix, affine
from bvmsym.arrays import Mask
from bvmsym.errors import NoPredictionError
from bvmsym.formulas.terms import Terms, derivative, gradient, hessian, singular_parts
from bvmsym.theory.blocks import DATA_CURVATURE, DATA_SLOPE
from bvmsym.theory.expansion.monomials import ONE, Monomial
from bvmsym.theory.expansion.terms import Pieces, Term, pieces, taylor
from bvmsym.theory.limit import ConeLaw

SHAPES = {1: "slope", 2: "curvature", 3: "skewness", 4: "kurtosis"}
PIECEWISE = (sympy.Max, sympy.Min, sympy.Piecewise)


def shape(degree: int) -> str:
    return SHAPES.get(degree, "higher derivatives")


@dataclass(frozen=True, eq=False)
class Exponent:
    """A term may have coefficients that are all zero. None is given past a polynomial's degree."""

    law: ConeLaw

    def likelihood(self, degree: int) -> Iterator[Term]:
        """Of f_Y/σ². It is linear in the data, whose errors give one further series. There ξ adds 1 to the degree."""
        truth, basis = self.law.truth, self.law.basis
        cause, unit = f"the likelihood's {shape(degree)}", Monomial(-2)
        if degree == 1:
            yield from taylor(
                cause, unit, truth.H.ones(1), [(pieces(truth.grad_f.T @ basis.whole, basis, [DATA_SLOPE]), 1)]
            )
        elif (found := truth.derivatives(degree)) is not None:
            yield from taylor(cause, unit, found, [(self._loadings, degree)])
        yield from self.noise(degree - 1) if degree > 1 else ()

    def noise(self, degree: int) -> Iterator[Term]:
        """What the data's errors add to the likelihood's terms of that degree."""
        if (found := self.law.truth.derivatives(degree, in_data=True)) is not None:
            cause, rows = f"the noise in the likelihood's {shape(degree)}", np.arange(self.law.truth.design.height)
            yield from taylor(cause, Monomial(-1), found, [(self._loadings, degree)], rows)

    def prior(self, degree: int) -> Iterator[Term]:
        """Of g/γ²."""
        basis, cause = self.law.basis, f"the prior's {shape(degree)}"
        W, (strength, unit) = basis.whole, self._strength
        if degree == 1:
            yield from taylor(cause, unit, strength, [(pieces(self._slope.T @ W, basis), 1)])
        elif degree == 2:
            sides = [(pieces(rows, basis), 1) for rows in (W, self.curvature @ W)]
            yield from taylor(cause, unit, W.ones(W.height) * strength / Matrix.of(W.field, [2]), sides)
        yield from self.curved(degree)

    def curved(self, degree: int) -> Iterator[Term]:
        """Of the terms of g that are not quadratic, beyond what `curvature` and the slope hold."""
        for terms, moves in self._curved if degree > 2 or self.law.basis.prior_is_fixed else ():
            for which in combinations_with_replacement(range(len(moves)), degree):
                if (formula := derivative(terms.formula, *(terms.variables[k] for k in which))) != 0:
                    yield from self._of_derivative(terms, formula, [(moves[k], n) for k, n in Counter(which).items()])

    def _of_derivative(self, terms: Terms, formula: sympy.Expr, variables: list[tuple[Pieces, int]]) -> Iterator[Term]:
        cause, (strength, unit) = f"the prior's {shape(sum(power for _, power in variables))}", self._strength
        values: Matrix | list[sympy.Expr]
        try:
            values = strength.like(terms.at(formula, self.law.origin)) * strength
        except OutsideFieldError:
            values = [value * strength.to_sympy()[0] for value in self._written(terms, formula)]
        return taylor(cause, unit, values, variables)

    def _written(self, terms: Terms, formula: sympy.Expr) -> list[sympy.Expr]:
        """At x*, for each of the terms."""
        own, x = replace(terms, formula=formula), self.law.origin
        point = list(x.to_sympy())
        return [own.written(r, point, x.field) for r in range(len(own.index))]

    def _vanishes_somewhere(self, terms: Terms, formula: sympy.Expr) -> bool:
        try:
            return not self.law.origin.like(terms.at(formula, self.law.origin)).nonzero_rows().all()
        except OutsideFieldError:
            return any(value.is_zero is not False for value in self._written(terms, formula))

    def weight(self, degree: int) -> Iterator[Term]:
        """Of -log w, over the constraints that x* does not meet."""
        model, basis = self.law.truth.model, self.law.basis
        if (own := model.weighted & ~self.law.solution.active).any():
            rows = (model.C[own] @ basis.whole) / affine(model.C[own], self.law.origin, -model.d[own])
            derivatives = log_derivatives(model.powers[own], degree)
            yield from taylor(f"the weight's {shape(degree)}", ONE, derivatives, [(pieces(rows, basis), degree)])

    @cached_property
    def curvature(self) -> Matrix:
        """∇²g. With a fixed prior it is that of the quadratic terms alone, as the slope is."""
        model = self.law.truth.model
        return hessian(self._quadratic, self.law.origin) if model.prior_is_fixed else self.law.solution.B

    @cached_property
    def kinks(self) -> Matrix:
        """Kx* - k."""
        model = self.law.truth.model
        return affine(model.K, self.law.origin, -model.k)

    @cached_property
    def met(self) -> Mask:
        """The kinks that x* lies on."""
        return self.law.solution.met if len(self.law.solution.met) else ~self.kinks.nonzero_rows()

    @cached_property
    def smooth_part(self) -> list[Terms]:
        """The terms of g that move. Each must have a power series at x*."""
        moving, found = np.asarray(self.law.basis.whole.pattern.any(axis=1)), []
        for terms in self.law.truth.model.g:
            terms = terms.some(np.flatnonzero(moving[terms.index].any(axis=1)))
            parts = [] if terms.is_quadratic else singular_parts(terms.formula)
            bends = [part.args[0] for part in terms.formula.atoms(sympy.Abs, sympy.sign)]
            if terms.formula.has(*PIECEWISE) or any(self._vanishes_somewhere(terms, part) for part in parts + bends):
                raise NoPredictionError("g has no power series at x*, so the limit's error has none either.")
            found += [terms] * bool(len(terms.index))
        return found

    @property
    def _quadratic(self) -> list[Terms]:
        return [terms for terms in self.smooth_part if terms.is_quadratic]

    @cached_property
    def _curved(self) -> list[tuple[Terms, list[Pieces]]]:
        basis = self.law.basis
        return [
            (
                terms if basis.whole.field.exact else terms.stabilised(),
                [pieces(basis.whole[places], basis) for places in terms.index.T],
            )
            for terms in self.smooth_part
            if not terms.is_quadratic
        ]

    @cached_property
    def _slope(self) -> Matrix:
        model = self.law.truth.model
        if not model.prior_is_fixed:
            return self.law.solution.grad_g
        sides = Matrix.of(model.field, self.kinks.signs())
        return affine(model.K.T, sides, gradient(self._quadratic, self.law.origin))

    @cached_property
    def _strength(self) -> tuple[Matrix, Monomial]:
        """1/γ², which is a number where the prior is fixed."""
        one, gamma = self.law.origin.ones(1), self.law.truth.model.gamma
        return (one, Monomial(0, -2)) if gamma is None else (one / (gamma * gamma), ONE)

    @cached_property
    def _loadings(self) -> Pieces:
        basis = self.law.basis
        return pieces(self.law.truth.loading(basis.whole), basis, (DATA_CURVATURE, DATA_SLOPE))


def log_derivatives(powers: Matrix, degree: int) -> Matrix:
    """Of -powers log(1 + t) at 0."""
    return powers * Matrix.of(powers.field, [(-1) ** degree * math.factorial(degree - 1)])
