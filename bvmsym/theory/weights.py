"""Weights on the constraints: the condition under which they keep the scales, and counts in dark rows."""

from dataclasses import replace

import numpy as np

from bvmsym.algebra.crowding import crowded_rows
from bvmsym.algebra.matrix import Matrix, affine, stack
from bvmsym.errors import ImpossibleDataError, InputError, OtherOrderError
from bvmsym.inputs.phrases import listed
from bvmsym.inputs.table import Table
from bvmsym.model.noise.families import PoissonNoise
from bvmsym.model.noise.links import eta
from bvmsym.model.truth import Truth
from bvmsym.theory.blocks import DATA_SLOPE, NESTED, Block
from bvmsym.theory.faces import Faces
from bvmsym.theory.limit import ConeLaw, Weight, limit_weight
from bvmsym.theory.solution import Solution


def check_weights(faces: Faces, truth: Truth, solution: Solution) -> None:
    """Constraints that differ may have limits that do not. At c = 0, their joint weight must stay integrable."""
    model, tight = truth.model, np.flatnonzero(solution.active)
    for block in Block if model.weighted[tight].any() else ():
        own = tight[(faces.levels == block) & model.weighted[tight]]
        if len(own) > 1 and (found := crowded_rows(model.C[own] @ faces.span(block), model.powers[own])) is not None:
            raise OtherOrderError(
                f"The weights on {listed([f'{model.slack(row)} ≥ 0' for row in own[found]])} may change the scale. On "
                f"the scale {block.scale} those constraints depend on one another, and their 1 - α add up to at least "
                "their rank.\nRaise some α, or use bvm.posterior, which needs no limit."
            )


def with_counts(law: ConeLaw, counts: Table) -> ConeLaw:
    """N counts in a dark row j multiply the posterior by (Aⱼx + offsetⱼ)^N, which is a weight."""
    truth, A, values = law.truth, law.truth.model.A, counts.floats
    for row in np.flatnonzero((values < 0) | (values != np.rint(values))):
        raise InputError(f"Row {row + 1} has {values[row]:g} counts, but needs a whole number of at least 0.")
    if not (seen := values > 0).any():
        return law
    if not (isinstance(truth.model.noise, PoissonNoise) and truth.model.noise.mean == eta):
        raise InputError("Counts in dark rows need Poisson noise with the identity link. Other data enter through xi.")
    for row in np.flatnonzero(seen & affine(A, law.solution.x_star, truth.model.offset).nonzero_rows()):
        raise InputError(
            f"Row {row + 1} has counts, and is not dark: its exact mean is not zero.\nLeave its count out. Its data "
            f"enter through xi."
        )
    for row in np.flatnonzero(seen & ~(A @ law.basis.whole).nonzero_rows()):
        raise ImpossibleDataError(f"Row {row + 1} has counts, but its mean is zero on the whole domain.")
    counted = Matrix.of(A.field, list(counts.to_sympy()))
    moves = [(A[seen] @ law.basis.blocks[block]).nonzero_rows() for block in NESTED[:0:-1]]
    levels = np.select(moves, NESTED[:0:-1], default=DATA_SLOPE)
    old, new = law.weight, limit_weight(law.basis, A[seen], levels, counted[seen])
    weight = Weight(stack(old.rows, new.rows), np.append(old.levels, new.levels), stack(old.powers, new.powers))
    return replace(law, weight=weight, counts=tuple(map(int, counts.to_sympy())))
