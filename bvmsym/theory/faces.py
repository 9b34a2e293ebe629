"""The nested faces of the tangent cone at x*, which fix the four scales."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from bvmsym.algebra.cone import Cone
from bvmsym.algebra.field import Mask
from bvmsym.algebra.matrix import Matrix
from bvmsym.errors import NonUniqueSolutionError, OtherOrderError
from bvmsym.model.phrases import direction_of, vector_text
from bvmsym.theory.problem import Problem
from bvmsym.theory.solution import Solution

Dims = tuple[int, int, int, int]


@dataclass(frozen=True, eq=False)
class Faces:
    """F₀ ⊇ F₃ ⊇ F₁, with the spans L₀ ⊇ L₃ ⊇ L₁."""

    F0: Cone
    F3: Cone
    F1: Cone

    @property
    def rows(self) -> Matrix:
        """The constraints that are active at x*."""
        return self.F0.rows

    @cached_property
    def levels(self) -> NDArray[np.int_]:
        """For each active constraint, the block of coordinates that it binds."""
        return np.select([self.F0.vanishing, self.F3.vanishing, self.F1.vanishing], [2, 0, 3], default=1)

    @cached_property
    def dims(self) -> Dims:
        L0, L3, L1 = self.F0.dimension, self.F3.dimension, self.F1.dimension
        return L0 - L3, L1, self.rows.width - L0, L3 - L1

    def leading_blocks(self, w: Matrix | None = None) -> NDArray[np.int_]:
        """For each row of w, or each unknown, the block of the largest scale on which it moves."""
        blocks = np.full(self.rows.width if w is None else w.height, 2)
        for block, face in ((1, self.F1), (3, self.F3), (0, self.F0)):
            if face.dimension and (blocks == 2).any():
                blocks[(blocks == 2) & (face.span if w is None else w @ face.span).nonzero_rows()] = block
        return blocks


def nested_faces(problem: Problem, solution: Solution) -> Faces:
    """The faces on which the likelihood's slope, the data and the prior's slope say nothing, in turn.

    On the tangent cone ∇f·z sums the non-negative terms of the rows in Z, and where Az = 0, ∇g·z sums those of the
    constraints with ζ > 0. A sum vanishes when each term does, so the cuts need no gradient, only those two sets.
    """
    A = problem.setting.A
    tangent = Cone(problem.setting.C[solution.active])
    level_likelihood = tangent.cut(A[problem.Z])
    same_data = level_likelihood.cut(A[~problem.Z])
    level_prior = same_data.face(solution.zeta[solution.active].nonzero_rows())
    return Faces(level_likelihood, same_data, level_prior)


def check_unique(faces: Faces, solution: Solution, is_quadratic: bool) -> None:
    """B must vanish on no ray of F₁."""
    flat = faces.F1.cut(solution.B).ray() if faces.F1.dimension else None
    if flat is None:
        return
    direction = direction_of(flat)
    cure = "Use a prior that is strictly convex in that direction, or add a row to A."
    if is_quadratic:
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
