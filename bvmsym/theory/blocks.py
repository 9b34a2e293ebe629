"""The four blocks of coordinates, each with its scale, its cut and its term. Everything else reads this list.

Near x* the posterior is held by four things in turn, from the strongest: the likelihood's slope, its curvature, the
prior's slope, and its curvature. Each cuts the cone of directions down to the face on which it says nothing. The
directions that it removes form its block, on whose scale it contributes one term to the limit's exponent φ.
"""

from collections.abc import Callable, Sequence
from enum import IntEnum
from typing import NamedTuple, Self

import sympy

from bvmsym.algebra.cones.cone import Cone
from bvmsym.algebra.matrix import Matrix, stack
from bvmsym.algebra.quadratic import gram
from bvmsym.model.truth import Truth
from bvmsym.symbols import OwnSymbol, gamma, sigma
from bvmsym.theory.solution import Solution

Dims = tuple[int, int, int, int]
"""The number of coordinates in each block."""
Cut = Callable[[Cone, Truth, Solution], Cone]
Coefficients = Callable[[Matrix, Truth, Solution], Matrix]
"""Of a term, from its block's columns W."""


# A sum of non-negative terms vanishes when each of them does. So the prior's cut needs only the constraints with
# ζ > 0, and no gradient.
def _level_likelihood(cone: Cone, truth: Truth, solution: Solution) -> Cone:
    return cone.cut(truth.sloping)


def _same_data(cone: Cone, truth: Truth, solution: Solution) -> Cone:
    return cone.cut(truth.model.A[truth.curved])


def _level_prior(cone: Cone, truth: Truth, solution: Solution) -> Cone:
    face, K = cone.face(solution.zeta[solution.active].nonzero_rows()), truth.model.K
    if not solution.met.any():
        return face
    return Cone(stack(face.rows, solution.one_sided(K)), stack(face.equations, K[solution.sides == 0]))


def _flat_prior(cone: Cone, truth: Truth, solution: Solution) -> Cone:
    return cone.cut(solution.B)


def _data_slope(W: Matrix, truth: Truth, solution: Solution) -> Matrix:
    """∇fᵀW."""
    return truth.slope_terms @ W


def _data_curvature(W: Matrix, truth: Truth, solution: Solution) -> Matrix:
    """Ω = WᵀAᵀHAW."""
    loading = truth.loading(W)
    return gram(loading, loading * truth.H)


def _prior_slope(W: Matrix, truth: Truth, solution: Solution) -> Matrix:
    """∇gᵀW."""
    return solution.grad_g.T @ W


def _prior_curvature(W: Matrix, truth: Truth, solution: Solution) -> Matrix:
    """WᵀBW."""
    return gram(W, solution.B @ W)


class Term(NamedTuple):
    """½uᵀ(curvature)u + (the sum of the slope's rows)u, at c = 1 and ξ = 0."""

    curvature: Coefficients | None = None
    slope: Coefficients | None = None


class Block(IntEnum):
    """Its number is the paper's subscript, and its place among the coordinates, as in (20)."""

    scale: sympy.Expr
    cut: Cut
    term: Term

    DATA_CURVATURE = 0, sigma, _same_data, Term(_data_curvature, _prior_slope)
    PRIOR_CURVATURE = 1, gamma, _flat_prior, Term(_prior_curvature)
    DATA_SLOPE = 2, sigma**2, _level_likelihood, Term(slope=_data_slope)
    PRIOR_SLOPE = 3, gamma**2, _level_prior, Term(slope=_prior_slope)

    def __new__(cls, number: int, *definition: object) -> Self:
        block = int.__new__(cls, number)
        block._value_ = number
        vars(block).update(zip(("scale", "cut", "term"), definition, strict=True))
        return block

    @property
    def is_gaussian(self) -> bool:
        return self.term.curvature is not None

    @property
    def is_set_by_data(self) -> bool:
        return bool(self.scale.has(sigma))

    def scale_under(self, prior_is_fixed: bool) -> sympy.Expr:
        """A fixed prior leaves block 1 on the scale 1."""
        return sympy.S.One if prior_is_fixed and not self.is_set_by_data else self.scale

    def label(self, prior_is_fixed: bool = False) -> str:
        """The scale, as text."""
        if self.scale_under(prior_is_fixed) == 1:
            return "1"
        return ("σ" if self.is_set_by_data else "γ") + ("" if self.is_gaussian else "²")

    def size(self, sigma_value: float, gamma_value: float) -> float:
        """The scale, as a number."""
        return (sigma_value if self.is_set_by_data else gamma_value) ** (1 if self.is_gaussian else 2)


DATA_CURVATURE, PRIOR_CURVATURE, DATA_SLOPE, PRIOR_SLOPE = Block

NESTED = (DATA_SLOPE, DATA_CURVATURE, PRIOR_SLOPE, PRIOR_CURVATURE)
"""In the order of their cuts, which is that of their scales from the smallest."""


def coordinate_symbols(stem: str, dims: Sequence[int]) -> tuple[sympy.Symbol, ...]:
    """u0 for a block of one, and u2_1, u2_2 for a wider one."""
    return tuple(
        OwnSymbol(f"{stem}{block}" if dims[block] == 1 else f"{stem}{block}_{i + 1}")
        for block in Block
        for i in range(dims[block])
    )
