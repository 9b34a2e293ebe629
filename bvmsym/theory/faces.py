"""The nested faces of the tangent cone at x*, which fix the four scales."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
import sympy

from bvmsym.algebra.cones.cone import Cone
from bvmsym.algebra.matrix import Matrix
from bvmsym.algebra.quadratic import negative_direction
from bvmsym.arrays import Indices, Mask
from bvmsym.errors import NonUniqueSolutionError, OtherOrderError
from bvmsym.inputs.phrases import direction_of, vector_text
from bvmsym.model.truth import Truth
from bvmsym.theory.blocks import DATA_CURVATURE, NESTED, PRIOR_CURVATURE, PRIOR_SLOPE, Block, Dims
from bvmsym.theory.solution import Solution


@dataclass(frozen=True, eq=False)
class Faces:
    """The tangent cone T at x*, and its faces F₀ ⊇ F₃ ⊇ F₁, whose spans are L₀ ⊇ L₃ ⊇ L₁."""

    cones: Mapping[Block, Cone]
    """For each block, the cone that its cut acts on."""
    prior_is_fixed: bool = False

    @property
    def F0(self) -> Cone:
        return self.cones[DATA_CURVATURE]

    @property
    def F3(self) -> Cone:
        return self.cones[PRIOR_SLOPE]

    @property
    def F1(self) -> Cone:
        return self.cones[PRIOR_CURVATURE]

    @property
    def rows(self) -> Matrix:
        """The constraints that are active at x*."""
        return self.F0.rows

    def span(self, block: Block) -> Matrix:
        """Of the directions that move on the block's scale or a larger one. T is solid in the domain's own span."""
        return self.cones[block].cuts.null_space if block is NESTED[0] else self.cones[block].span

    @property
    def dimension(self) -> int:
        """Of the domain."""
        return self.rows.width - self.cones[NESTED[0]].cuts.rank

    @cached_property
    def fixed(self) -> Mask:
        """The unknowns that the domain's equalities leave no room to move."""
        is_solid = self.dimension == self.rows.width
        return np.zeros(self.rows.width, dtype=bool) if is_solid else ~self.span(NESTED[0]).nonzero_rows()

    @cached_property
    def levels(self) -> Indices:
        """For each active constraint, the block that it binds: the first whose cut makes it vanish."""
        vanishing = [self.cones[block].vanishing[: self.rows.height] for block in NESTED[1:]]
        return np.select(vanishing, NESTED[:-1], default=NESTED[-1])

    @property
    def bounds(self) -> tuple[Matrix, Indices]:
        """`rows` and `levels`, and then the kinks that bind block 1 as constraints do."""
        kinks = self.F1.rows.height - self.rows.height
        return self.F1.rows, np.append(self.levels, np.full(kinks, PRIOR_CURVATURE))

    @cached_property
    def dims(self) -> Dims:
        before = [self.dimension, *(self.cones[block].dimension for block in NESTED[1:]), 0]
        q0, q1, q2, q3 = (before[NESTED.index(block)] - before[NESTED.index(block) + 1] for block in Block)
        return q0, q1, q2, q3

    def leading_blocks(self, w: Matrix | None = None) -> Indices:
        """For each row of w, or each unknown, the block of the largest scale on which it moves."""
        blocks = np.full(self.rows.width if w is None else w.height, NESTED[0])
        for block in NESTED[:0:-1]:
            if (face := self.cones[block]).dimension and (left := blocks == NESTED[0]).any():
                blocks[left & (face.equations.loose() if w is None else (w @ face.span).nonzero_rows())] = block
        return blocks

    @property
    def scales(self) -> tuple[sympy.Expr, ...]:
        """For each unknown, the scale on which it approaches x*, or 0 if it is fixed."""
        pairs = zip(self.leading_blocks(), self.fixed, strict=True)
        return tuple(sympy.S.Zero if is_fixed else Block(k).scale_under(self.prior_is_fixed) for k, is_fixed in pairs)


def nested_faces(truth: Truth, solution: Solution) -> Faces:
    """The faces on which the likelihood's slope, the data and the prior's slope say nothing, in turn."""
    cones = {NESTED[0]: Cone(truth.model.C[solution.active], truth.model.E)}
    for block, following in pairwise(NESTED):
        cones[following] = block.cut(cones[block], truth, solution)
    return Faces(cones, truth.model.prior_is_fixed)


def check_unique(faces: Faces, truth: Truth, solution: Solution) -> None:
    """The last cut must leave nothing: B vanishes on no ray of F₁."""
    flat = PRIOR_CURVATURE.cut(faces.F1, truth, solution).ray() if faces.F1.dimension else None
    if flat is None:
        return
    direction = direction_of(flat)
    cure = (
        "Use a prior that is strictly convex in that direction, or add a row to A. Or hold the prior fixed, as in "
        "derive(..., gamma=1): that limit spreads over all the points that fit."
    )
    if truth.model.P is not None:
        cause = f"x* is not unique: the prior is flat along {vector_text(direction)}, which A does not see."
        raise NonUniqueSolutionError(f"{cause}\n{cure}", direction)
    raise OtherOrderError(
        f"g has no curvature at x* along {vector_text(direction)}, which A does not see. Either x* is not unique, or "
        f"the scale there is larger than gamma.\n{cure}",
        direction,
    )


def check_curved(faces: Faces, A: Matrix, flat: Mask) -> None:
    """H must be positive on each row of A that moves on F₀."""
    moved = A @ faces.F0.span
    for row in np.flatnonzero(flat & moved.nonzero_rows()):
        direction = direction_of(faces.F0.span[:, [int(moved[[row]].T.nonzero_rows().argmax())]])
        raise OtherOrderError(
            f"The likelihood has neither slope nor curvature in row {row + 1}, so the scale along "
            f"{vector_text(direction)} is larger than sigma.\nUse a link whose slope is not zero there.",
            direction,
        )


def check_held(faces: Faces, truth: Truth) -> None:
    """With misfit data an entry of H may be negative. AᵀHA must still be positive on F₀, outside F₃."""
    span = faces.F0.span
    loading = truth.loading(span)
    moving = loading[truth.curved].T.independent_rows()
    Omega = loading[:, moving].T @ (loading[:, moving] * truth.H)
    if (z := negative_direction(Omega)) is not None or Omega.rank < Omega.height:
        direction = direction_of(span[:, moving] @ (Omega.null_space[:, :1] if z is None else z))
        so = "the scale there is not sigma" + ", or there are better fits to each side" * (
            not truth.model.noise.is_convex
        )
        raise OtherOrderError(
            f"At the fit that was found, the likelihood has neither slope nor positive curvature along "
            f"{vector_text(direction)}, so {so}.\nUse bvm.posterior, which needs no limit.",
            direction,
        )
