"""The paper's construction (15)-(22), and the verdict on its Theorem 1."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
import sympy

from bvmsym.algebra.cones.cone import distinct_directions, simplicial_generators
from bvmsym.algebra.cones.polyhedra import implied
from bvmsym.algebra.matrix import Matrix, stack
from bvmsym.algebra.quadratic import pseudo_inverse
from bvmsym.arrays import Indices
from bvmsym.errors import NoConstructionError
from bvmsym.model.truth import Truth
from bvmsym.theory.basis import Basis, orthonormal_block
from bvmsym.theory.blocks import DATA_CURVATURE, DATA_SLOPE, NESTED, PRIOR_CURVATURE, PRIOR_SLOPE, Block, Dims
from bvmsym.theory.faces import Faces
from bvmsym.theory.limit import ConeLaw, collected, law_in
from bvmsym.theory.solution import Solution

Verdict = Literal["not applicable", "no construction", "degenerate", "support too large", "holds"]

NOT_ORTHANT = "The paper's construction is for the orthant x ≥ 0, and this domain is another set."
MISFIT = "The paper's exact data are the model's own mean, and no point of the domain gives these."
WEIGHTED = "The paper's prior is smooth, and this one puts a weight on some constraints."
FIXED = "The paper's Theorem 1 lets γ tend to 0, and here it is held fixed."
KINKED = "The paper's prior is smooth, and this one has kinks."
NO_Z2 = (
    "Definition 1's Z₂ does not exist: the rows of A in Z generate a cone with more edges than dimensions, so no "
    "independent set of them gives all the others with non-negative weights."
)


@dataclass(frozen=True, eq=False)
class Construction:
    """The parts that need no choice of ζ: the dimensions, Definition 1's sets, and the verdict."""

    truth: Truth
    solution: Solution
    faces: Faces

    @property
    def applies(self) -> bool:
        return self.outside_scope is None

    @property
    def outside_scope(self) -> str | None:
        if not self.truth.is_fitted:
            return MISFIT
        if self.truth.model.prior_is_fixed:
            return FIXED
        if self.truth.model.K.height:
            return KINKED
        return WEIGHTED if self.truth.model.weighted.any() else None if self.is_orthant else NOT_ORTHANT

    @cached_property
    def is_orthant(self) -> bool:
        """Whether the domain, as a set, is the orthant."""
        C, d = self.truth.model.C, self.truth.model.d
        if self.truth.model.E.rank or (C.signs() < 0).any() or (d.signs() > 0).any():
            return False
        unbounded = ~C.pattern[(C.pattern.sum(axis=1) == 1) & ~d.nonzero_rows()].any(axis=0)
        return bool(implied(C, d, C.identity(C.width)[unbounded], C.zeros(unbounded.sum())).all())

    @cached_property
    def dims(self) -> Dims:
        """(16)."""
        if self.outside_scope:
            raise NoConstructionError(self.outside_scope)
        A = self.truth.model.A
        rank = A.rank
        if self.faces.dims[PRIOR_SLOPE]:  # g then has a slope that A does not see, however slight it is beside ∇g
            with_gradient = rank + 1
        else:
            with A.field.unrecorded():  # the signs of ζ settle it
                is_plain = not (A.field.rounds or A.field.has_parameters)  # ∇g less Aᵀλ is then far shorter
                slope = self.truth.model.C.T @ self.solution.zeta if is_plain else self.solution.grad_g
                with_gradient = stack(A, slope.T).rank if rank < A.width else rank
        p2 = A[self.truth.Z].rank
        return A.rank - p2, A.width - with_gradient, p2, with_gradient - A.rank

    @cached_property
    def _Z2(self) -> Indices | None:
        Z = np.flatnonzero(self.truth.Z)
        Z = Z[distinct_directions(self.truth.inward_A[Z])]
        edges = simplicial_generators(self.truth.inward_A[Z])
        return None if edges is None else Z[edges]

    @property
    def obstacle(self) -> str | None:
        """Why U cannot be built, or None where it can."""
        return self.outside_scope or (NO_Z2 if self._Z2 is None else None)

    def require(self) -> None:
        if self.obstacle:
            raise NoConstructionError(f"{self.obstacle}\nThe true limit, d.limit, needs no such construction.")

    @property
    def Z2(self) -> Indices:
        self.require()
        assert self._Z2 is not None
        return self._Z2

    @cached_property
    def Z0(self) -> Indices:
        A, order = self.truth.model.A, self.truth.row_order
        others = order[~self.truth.Z[order]]
        return np.sort(others[A[others].independent_rows(A[self.Z2])])

    def verdict(self, c_is_positive: bool) -> Verdict:
        if not self.applies:
            return "not applicable"
        if self._Z2 is None:
            return "no construction"
        # When c > 0, σ and γ² have the same order, so blocks 0 and 3 may trade dimensions.
        compared = (PRIOR_CURVATURE, DATA_SLOPE) if c_is_positive else tuple(Block)
        if any(self.dims[k] != self.faces.dims[k] for k in compared):
            return "degenerate"
        # With equal dimensions the two cones agree outside block 2, where the paper has only v₂ ≥ 0.
        on_v2 = self.truth.inward_A[self.Z2].T.divide(self.faces.rows[self.faces.levels == DATA_SLOPE].T)
        return "holds" if on_v2.nonnegative().all() else "support too large"


@dataclass(frozen=True)
class Parameters:
    """Of Theorem 1: Section 5.2, with the sign of a₀ mended."""

    Omega00: sympy.ImmutableMatrix
    B11: sympy.ImmutableMatrix
    a: sympy.ImmutableMatrix
    b: sympy.ImmutableMatrix
    a0: sympy.ImmutableMatrix


@dataclass(frozen=True, eq=False)
class Transform:
    """U of (19), its inverse V, the sets (22), and the law μ* of Theorem 1 with the sign of a₀ mended."""

    construction: Construction
    zeta: Matrix
    """With one entry for each unknown."""

    @cached_property
    def S_star(self) -> Indices:
        return np.flatnonzero(~self.construction.solution.x_star.nonzero_rows())

    @cached_property
    def rows(self) -> tuple[Matrix, Matrix, Matrix, Matrix]:
        """(19), with a rational basis of span V₁ for U₁. The other blocks of V depend on that span alone."""
        paper = self.construction
        A = paper.truth.inward_A
        U0, U2, U3 = A[paper.Z0], A[paper.Z2], self.zeta.T[: paper.dims[PRIOR_SLOPE]]
        # With the unknowns of S last, the elimination divides by an entry of ζ, which a parameter cannot make zero.
        order = np.argsort(self.zeta.pattern[:, 0] & A.field.has_parameters, kind="stable")
        return U0, stack(A, U3)[:, order].null_space[np.argsort(order)].T, U2, U3

    @cached_property
    def rational_V(self) -> Basis:
        U0, U1, U2, U3 = self.rows
        seen = stack(U0, U2, U3)
        # The columns outside block 1 invert these rows, and are orthogonal to V₁: they lie in the rows' own span.
        with seen.field.unrecorded():  # the ranks of (16) make them independent
            dual = pseudo_inverse(seen)
        stack(U0, U2).record_rank()
        p0, _, p2, _ = self.construction.dims
        return Basis((dual[:, :p0], U1.T, dual[:, p0 : p0 + p2], dual[:, p0 + p2 :]))

    @cached_property
    def V(self) -> Basis:
        """With V₁ orthonormal, as (18) asks."""
        basis, bounds = self.rational_V, self._bounds
        with bounds.field.unrecorded():  # any orthonormal basis will do
            return orthonormal_block(basis, stack(self.construction.truth.model.A, self.rows[PRIOR_SLOPE]), bounds)

    @cached_property
    def sets(self) -> dict[int, Indices]:
        """S₀, S₁ and S₃ of (22), by their subscripts."""
        left, sets = self.S_star, dict[int, Indices]()
        for k in NESTED[:0:-1]:
            moves = self.rational_V.blocks[k][left].nonzero_rows()
            sets[k], left = left[moves], left[~moves]
        return sets

    @cached_property
    def law(self) -> ConeLaw:
        """On V* of Proposition 2(4), which lies within v₂ ≥ 0 and v₃ ≥ 0."""
        paper, (_, _, U2, U3) = self.construction, self.rows
        unit = U2.identity(U2.width)
        parts = [(unit[self.sets[k]], k) for k in (DATA_CURVATURE, PRIOR_CURVATURE)]
        parts += [(U2, DATA_SLOPE), (U3, PRIOR_SLOPE), (unit[self.sets[PRIOR_SLOPE]], PRIOR_SLOPE)]
        levels = np.concatenate([np.full(rows.height, level) for rows, level in parts])
        return law_in("v", self.V, stack(*(rows for rows, _ in parts)), levels, paper.truth, paper.solution)

    @cached_property
    def parameters(self) -> Parameters:
        law, V = self.law, self.V
        Omega, B11, *_ = law.curvatures
        factors, slopes = sympy.diag(*V.factors[V.places(PRIOR_CURVATURE)]), law.slopes.to_sympy()
        a0 = [collected(-entry) for entry in Omega.inverse().times(law.linear)]
        a, b = slopes[V.places(DATA_SLOPE), :], slopes[V.places(PRIOR_SLOPE), :]
        return Parameters(
            Omega.to_sympy(),
            sympy.ImmutableMatrix(factors * B11.to_sympy() * factors),
            a,
            b,
            sympy.ImmutableMatrix(len(a0), 1, a0),
        )

    def U(self, k: int) -> sympy.ImmutableMatrix:
        return self.V.to_sympy(k).T if k == PRIOR_CURVATURE else self.rows[k].to_sympy()

    @property
    def _bounds(self) -> Matrix:
        return self.zeta.identity(self.zeta.height)[self.S_star]
