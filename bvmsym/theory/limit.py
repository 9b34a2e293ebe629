"""A density on a cone: a weight times exp(-φ), with φ quadratic in blocks 0 and 1 and linear in blocks 2 and 3.

The true limit and the paper's μ* both have this form. They differ in their basis and their constraints.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import sympy

from bvmsym.algebra.cones.cone import distinct_directions, facets, one_sign, summed_by_direction, unit_leading
from bvmsym.algebra.fields.simplified import plain_number
from bvmsym.algebra.matrix import Matrix, affine, beside, diagonal, stack
from bvmsym.arrays import Array, Indices
from bvmsym.model.in_field import absolute
from bvmsym.model.truth import Truth
from bvmsym.symbols import OwnSymbol, c, numbered
from bvmsym.theory.basis import Basis
from bvmsym.theory.blocks import DATA_CURVATURE, DATA_SLOPE, PRIOR_CURVATURE, PRIOR_SLOPE, Block, coordinate_symbols
from bvmsym.theory.restricted import Restricted
from bvmsym.theory.solution import Solution


@dataclass(frozen=True, eq=False)
class Forms:
    """Linear forms in u at c = 1, each with the block that it belongs to."""

    rows: Matrix
    levels: Indices


@dataclass(frozen=True, eq=False)
class Weight(Forms):
    """∏ (rows @ u)^powers. Each row is the limit of a tight constraint, so is non-negative on the cone."""

    powers: Matrix


@dataclass(frozen=True, eq=False)
class ConeLaw:
    """The matrices act on the coordinates of the basis's columns in the field, which are u times `basis.factors`."""

    stem: str
    basis: Basis
    truth: Truth
    solution: Solution
    rows: Matrix
    """The constraints at c = 1."""
    levels: Indices
    weight: Weight
    kinks: Forms
    """φ holds their absolute values."""
    is_solid: bool = False
    """Whether the cone is known to have full dimension."""
    counts: tuple[int, ...] = ()
    """For each row of A, the counts that `weight` takes in."""
    extra: int = 0
    """The last coordinates that stand for kinks."""
    restricted: Restricted | None = None
    """With a fixed prior, the law of block 1. The other fields then say nothing of that block."""

    @property
    def origin(self) -> Matrix:
        """x at u = 0."""
        return self.solution.x_star if self.restricted is None else self.restricted.origin

    @cached_property
    def lifted(self) -> "ConeLaw":
        """A law without kinks, of which this is the marginal. Each has a further coordinate r ≥ |kink| in block 3."""
        K, m = self.kinks.rows, self.kinks.rows.height
        if not m:
            return self
        last, rows, forms = (
            beside(M, K.zeros(M.height, m)) for M in (self.basis.blocks[-1], self.rows, self.weight.rows)
        )
        return replace(
            self,
            basis=replace(self.basis, blocks=(*self.basis.blocks[:3], last)),
            rows=stack(rows, beside(K, K.identity(m)), beside(-K, K.identity(m))),
            levels=np.concatenate([self.levels, self.kinks.levels, self.kinks.levels]),
            weight=replace(self.weight, rows=forms),
            kinks=Forms(rows[:0], self.levels[:0]),
            extra=m,
        )

    @cached_property
    def u(self) -> tuple[sympy.Symbol, ...]:
        return coordinate_symbols(self.stem, self.basis.dims)

    @cached_property
    def xi(self) -> tuple[sympy.Symbol, ...]:
        return numbered("xi", self.truth.model.A.height)

    @cached_property
    def loading(self) -> Matrix:
        """AW₀."""
        return self.truth.loading(self.basis.blocks[DATA_CURVATURE])

    @cached_property
    def curvatures(self) -> tuple[Matrix, ...]:
        """For each block, the Hessian of its term. The first two are Ω and B₁₁."""
        return tuple(
            block.term.curvature(W, self.truth, self.solution) if block.term.curvature else W.zeros(W.width, W.width)
            for block, W in zip(Block, self.basis.blocks, strict=True)
        )

    @cached_property
    def precision(self) -> Matrix:
        """The Hessian of φ."""
        return diagonal(*self.curvatures)

    @cached_property
    def sandwich(self) -> tuple[sympy.ImmutableMatrix, sympy.ImmutableMatrix] | None:
        """Ω⁻¹, and the covariance Ω⁻¹ Cov(s) Ω⁻¹ of u₀'s centre as the data vary. None where u₀ is constrained."""
        if not self.loading.width or self.rows.pattern[:, self.basis.places(DATA_CURVATURE)].any():
            return None
        inverse = self.curvatures[DATA_CURVATURE].inverse()
        gains, squares = self.loading @ inverse, [sympy.expand(unit**2) for unit in self.truth.response]
        return inverse.to_sympy(), (gains.T @ (gains * Matrix.of(gains.field, squares))).to_sympy()

    @cached_property
    def slope_terms(self) -> Matrix:
        """Rows that sum to `slopes`."""
        terms = [
            block.term.slope(W, self.truth, self.solution) if block.term.slope else W.zeros(0, W.width)
            for block, W in zip(Block, self.basis.blocks, strict=True)
        ]
        if self.rows.field.rounds and self.is_solid and not self.solution.met.any():
            # The true limit's W₃ lies in the solution set, on which ∇g is Cᵀζ. Each constraint keeps its own row.
            pressed, zeta = self.solution.zeta.pattern[:, 0], self.solution.zeta
            terms[PRIOR_SLOPE] = self.truth.model.C[pressed] @ self.basis.blocks[PRIOR_SLOPE] * zeta[pressed]
        unit = self.rows.identity(self.extra)
        return stack(diagonal(*terms), beside(unit.zeros(self.extra, self.rows.width - self.extra), unit))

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
        noise = [value * unit for value, unit in zip(xi, self.truth.response, strict=True)]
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
        terms += [self.restricted.whole.exponent] if self.restricted else []
        return sympy.Add(*terms, *map(absolute, self.written_forms(self.kinks, c, np.arange(self.kinks.rows.height))))

    @property
    def moves_with_c(self) -> bool:
        """Whether the cone, the weight or a kink does. A row of level 3 binds block 0 too, as σ is of order γ²."""
        return any(
            (part.rows.pattern != self.at(part, False).pattern).any() for part in (self, self.weight, self.kinks)
        )

    def at(self, part: "ConeLaw | Forms", c_is_positive: bool) -> Matrix:
        """The rows of the cone or of the weight, at c = 0 or 1."""
        entries = part.rows.entries.copy()
        entries[(part.levels == PRIOR_SLOPE) & (not c_is_positive), self.basis.places(DATA_CURVATURE)] = (
            part.rows.field.zero
        )
        return part.rows.like(entries)

    def floats_at(self, part: "ConeLaw | Forms", c_value: float) -> Array:
        """The same for any c, as they act on u."""
        rows = part.rows.floats * [float(factor) for factor in self.basis.factors]
        rows[part.levels == PRIOR_SLOPE, self.basis.places(DATA_CURVATURE)] *= c_value
        return np.asarray(rows)

    def inequalities(self, c_value: sympy.Expr = c) -> tuple[sympy.Expr, ...]:
        """Expressions that are non-negative on the cone, without repeats."""
        kept = distinct_directions(self.at(self, c_value != 0))
        own = tuple(map(_tidy, self.written_forms(self, c_value, kept)))
        return own + self.restricted.whole.support if self.restricted else own

    def weighted_forms(
        self, c_value: sympy.Expr = c, which: Indices | None = None
    ) -> tuple[tuple[sympy.Expr, sympy.Expr], ...]:
        """Each form of the weight with its power, without repeats."""
        powers: dict[sympy.Expr, sympy.Expr] = {}
        along = self.restricted.whole.weighted_forms if self.restricted and which is None else ()
        which = np.arange(self.weight.rows.height) if which is None else which
        forms = self.written_forms(self.weight, c_value, which) if len(which) else ()
        for form, power in zip(forms, self.weight.powers[which].to_sympy(), strict=True):
            powers[form] = powers.get(form, 0) + plain_number(power)
        return tuple((form, power) for form, power in powers.items() if power != 0) + along

    def written_weight(self, c_value: sympy.Expr = c) -> sympy.Expr:
        return sympy.Mul(*(form**power for form, power in self.weighted_forms(c_value)))

    def written_forms(self, part: "ConeLaw | Forms", c_value: sympy.Expr, which: Iterable[int]) -> list[sympy.Expr]:
        scaled = [symbol * factor for symbol, factor in zip(self.u, self.basis.factors, strict=True)]
        first = self.basis.dims[DATA_CURVATURE]
        moving = [symbol * c_value for symbol in self.u[:first]] + scaled[first:]
        return [part.rows[[i]].times(moving if part.levels[i] == PRIOR_SLOPE else scaled)[0] for i in which]


def law_in(stem: str, basis: Basis, constraints: Matrix, levels: Indices, truth: Truth, solution: Solution) -> ConeLaw:
    """With no weight and no kinks."""
    rows = _limits(basis, constraints, levels)
    none = rows[:0], levels[:0]
    return ConeLaw(stem, basis, truth, solution, rows, levels, Weight(*none, rows.zeros(0)), Forms(*none))


def true_limit(law: ConeLaw) -> ConeLaw:
    """The cone keeps its facets alone, in the order of the blocks. The weight keeps every tight constraint's power."""
    model, active, kept = law.truth.model, law.solution.active, []
    for group in ((DATA_CURVATURE, PRIOR_SLOPE), (PRIOR_CURVATURE,), (DATA_SLOPE,)):
        members = np.flatnonzero(np.isin(law.levels, group))
        kept += members[facets(law.rows[members])].tolist()
    kept.sort(key=lambda row: (law.levels[row], row))
    weighted = active & model.weighted
    weight = limit_weight(
        law.basis, model.C[weighted], law.levels[np.flatnonzero(weighted[active])], model.powers[weighted]
    )
    law = replace(law, rows=_ending_in_one(law.rows[kept]), levels=law.levels[kept], weight=weight, is_solid=True)
    return _with_kinks(law) if law.solution.met.any() else law


def _with_kinks(law: ConeLaw) -> ConeLaw:
    """A kink that vanishes on F₁ adds |K(W₃u₃ + cW₀u₀)| to φ. One that has one sign on the cone is a linear term."""
    K, sides, own = law.truth.model.K, law.solution.sides.copy(), np.flatnonzero(law.solution.sides == 0)
    rows = _limits(law.basis, K[own], np.full(len(own), PRIOR_SLOPE))
    own, rows = own[rows.nonzero_rows()], rows[rows.nonzero_rows()]
    signs = one_sign(law.rows, rows)
    sides[own] = signs
    slope = affine(K[own].T, Matrix.of(K.field, signs.tolist()), law.solution.grad_g)
    kinks = summed_by_direction(rows[signs == 0])
    solution = replace(law.solution, grad_g=slope, sides=sides)
    return replace(law, solution=solution, kinks=Forms(kinks, np.full(kinks.height, PRIOR_SLOPE)))


def limit_weight(basis: Basis, constraints: Matrix, levels: Indices, powers: Matrix) -> Weight:
    return Weight(_ending_in_one(_limits(basis, constraints, levels)), levels, powers)


def _limits(basis: Basis, constraints: Matrix, levels: Indices) -> Matrix:
    return limits_of(basis, constraints @ basis.whole, levels)


def limits_of(basis: Basis, constraints: Matrix, levels: Indices) -> Matrix:
    """For rows on the basis's coordinates. Each binds its own block, and one of level 3 binds block 0 too."""
    rows = constraints.entries.copy()
    for block in Block:
        binds = (levels == block) | ((levels == PRIOR_SLOPE) & (block is DATA_CURVATURE))
        rows[~binds, basis.places(block)] = constraints.field.zero
    return constraints.like(rows)


def _ending_in_one(rows: Matrix) -> Matrix:
    return unit_leading(rows[:, ::-1])[:, ::-1]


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
