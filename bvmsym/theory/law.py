"""A density exp(-φ) on a cone, with φ quadratic in blocks 0 and 1 and linear in blocks 2 and 3.

The true limit and the paper's μ* both have this form. They differ in their basis and their constraints.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import sympy

from bvmsym.algebra.cone import distinct_directions, facets, unit_leading
from bvmsym.algebra.field import Indices
from bvmsym.algebra.floats import Floats
from bvmsym.algebra.matrix import Matrix, diagonal
from bvmsym.algebra.quadratic import gram
from bvmsym.symbols import OwnSymbol, blocks, c, numbered
from bvmsym.theory.basis import Basis
from bvmsym.theory.problem import Problem
from bvmsym.theory.solution import Solution


@dataclass(frozen=True, eq=False)
class ConeLaw:
    """The matrices act on the coordinates of the basis's columns in the field, which are u times `basis.factors`."""

    stem: str
    basis: Basis
    problem: Problem
    solution: Solution
    rows: Matrix
    """The constraints at c = 1."""
    levels: Indices
    is_solid: bool = False
    """Whether the cone is known to have full dimension."""

    @cached_property
    def u(self) -> tuple[sympy.Symbol, ...]:
        return blocks(self.stem, self.basis.dims)

    @cached_property
    def xi(self) -> tuple[sympy.Symbol, ...]:
        return numbered("xi", self.problem.setting.A.height)

    @cached_property
    def loading(self) -> Matrix:
        """AW₀."""
        with self.rows.field.unrecorded():  # no decision rests on its zeros
            return self.problem.design @ self.basis.blocks[0]

    @cached_property
    def Omega(self) -> Matrix:
        return gram(self.loading, self.loading * self.problem.H)

    @cached_property
    def B11(self) -> Matrix:
        W1 = self.basis.blocks[1]
        return gram(W1, self.solution.B @ W1)

    @cached_property
    def precision(self) -> Matrix:
        """The Hessian of φ."""
        flat = sum(self.basis.dims[2:])
        return diagonal(self.Omega, self.B11, self.Omega.zeros(flat, flat))

    @cached_property
    def slope_terms(self) -> Matrix:
        """Rows that sum to `slopes`. In floats each datum and constraint has its own, so that none hides another."""
        (W0, W1, W2, W3), problem, grad_g = self.basis.blocks, self.problem, self.solution.grad_g
        is_rounded, zeta = isinstance(W0.field, Floats), self.solution.zeta
        data = problem.setting.A[problem.Z] @ W2 * problem.slope[problem.Z] if is_rounded else problem.grad_f.T @ W2
        # The true limit's W₃ lies in the solution set, on which ∇g is Cᵀζ.
        pressed = zeta.pattern[:, 0]
        prior = problem.setting.C[pressed] @ W3 * zeta[pressed] if is_rounded and self.is_solid else grad_g.T @ W3
        return diagonal(grad_g.T @ W0, W1.zeros(0, W1.width), data, prior)

    @cached_property
    def slopes(self) -> Matrix:
        """The gradient of φ at u = 0, for c = 1 and ξ = 0."""
        return self.slope_terms.T @ self.rows.ones(self.slope_terms.height)

    @cached_property
    def linear(self) -> tuple[sympy.Expr, ...]:
        """The gradient of φ at u = 0, in c and ξ."""
        return self.linear_at(c, self.xi)

    def linear_at(self, c_value: sympy.Expr, xi: Sequence[sympy.Expr]) -> tuple[sympy.Expr, ...]:
        slopes = list(self.slopes.to_sympy())
        noise = [value * unit for value, unit in zip(xi, self.problem.response, strict=True)]
        noise = [value.evalf(30) if value.has(sympy.Float) else value for value in noise]
        moved = [j for j, value in enumerate(noise) if value != 0]
        score = self.loading[moved].T.times([noise[j] for j in moved])
        return (*(c_value * slope - s for slope, s in zip(slopes, score, strict=False)), *slopes[len(score) :])

    @cached_property
    def exponent(self) -> sympy.Expr:
        Q, to_sympy, factors, u = self.precision, self.rows.field.to_sympy, self.basis.factors, self.u
        terms = [
            sympy.Mul(to_sympy(Q.entries[i, j]) * factors[i] * factors[j] / (2 if i == j else 1), u[i], u[j])
            for i, j in np.argwhere(np.triu(Q.pattern))
        ]
        terms += [part * u[i] for i, slope in enumerate(self.linear) for part in sympy.Add.make_args(slope)]
        return sympy.Add(*terms)

    def rows_at(self, c_value: object) -> Matrix:
        """The constraints for a c in the field: it weighs block 0 in the rows of level 3."""
        entries = self.rows.entries.copy()
        entries[self.levels == 3, self.basis.places(0)] *= c_value
        return self.rows.like(entries)

    def inequalities(self, c_value: sympy.Expr = c) -> tuple[sympy.Expr, ...]:
        """Expressions that are non-negative on the cone, without repeats."""
        scaled = [symbol * factor for symbol, factor in zip(self.u, self.basis.factors, strict=True)]
        weighted = [symbol * c_value for symbol in self.u[self.basis.places(0)]] + scaled[self.basis.dims[0] :]
        rows = self.rows_at(self.rows.field.zero) if c_value == 0 else self.rows
        forms = [rows[[i]].times(weighted if self.levels[i] == 3 else scaled)[0] for i in distinct_directions(rows)]
        return tuple(map(_tidy, forms))


def law_in(
    stem: str, basis: Basis, constraints: Matrix, levels: Indices, problem: Problem, solution: Solution
) -> ConeLaw:
    """The law on the cone in which each constraint binds its own block, and one of level 3 binds block 0 too."""
    rows = (constraints @ basis.whole).entries
    for k in range(4):
        rows[(levels != k) & ((levels != 3) | (k != 0)), basis.places(k)] = constraints.field.zero
    return ConeLaw(stem, basis, problem, solution, constraints.like(rows), levels)


def pruned(law: ConeLaw) -> ConeLaw:
    """The same law, for a solid cone, with its facets alone, in the order of the blocks."""
    kept = []
    for group in ((0, 3), (1,), (2,)):
        members = np.flatnonzero(np.isin(law.levels, group))
        kept += members[facets(law.rows[members])].tolist()
    kept.sort(key=lambda row: (law.levels[row], row))
    rows = unit_leading(law.rows[kept][:, ::-1])[:, ::-1]
    return ConeLaw(law.stem, law.basis, law.problem, law.solution, rows, law.levels[kept], is_solid=True)


def collected(value: sympy.Expr) -> sympy.Expr:
    """Expanded in c and ξ, with each coefficient in the parameters factored."""
    value = sympy.expand(value)
    own = sorted((symbol for symbol in value.free_symbols if isinstance(symbol, OwnSymbol)), key=str)
    return value if len(own) == len(value.free_symbols) else sympy.collect(value, own, sympy.factor)


def _tidy(form: sympy.Expr) -> sympy.Expr:
    """The form without a common positive factor."""
    if form.is_Add:
        return form.primitive()[1]
    factor, symbol = form.as_independent(*form.free_symbols, as_Add=False)
    return sympy.sign(factor) * symbol
