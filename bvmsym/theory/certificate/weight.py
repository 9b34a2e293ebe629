"""The limit of the prior's weight, and the proof that a claimed product of powers is that limit."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import sympy

from bvmsym.algebra.crowding import crowded_rows
from bvmsym.algebra.matrix import Matrix, beside, stack
from bvmsym.model.in_field import ModelInField
from bvmsym.model.noise.families import PoissonNoise
from bvmsym.theory.certificate.arithmetic import Scalars, require
from bvmsym.theory.certificate.claimed import claimed_constraints, in_field
from bvmsym.theory.certificate.limit import ProvedLimit
from bvmsym.theory.certificate.names import Powers
from bvmsym.theory.certificate.rescaled import Blocks, Constraints, limit_constraints


def limit_of_weight(
    model: ModelInField, x_star: Matrix, W: Blocks, counts: Sequence[int] = ()
) -> tuple[Constraints, Matrix]:
    """The forms and their powers. A factor that is positive at x* tends to a constant.

    N counts where the mean μ is zero at x* multiply the Poisson likelihood by μ to the power N.
    """
    rows, powers, seen = model.C[model.weighted], model.powers[model.weighted], np.flatnonzero(counts).tolist()
    tight = ~(rows @ x_star - model.d[model.weighted]).nonzero_rows()
    rows, powers = rows[tight], powers[tight]
    if len(seen):
        is_dark = (model.A[seen] @ x_star + model.offset[seen]).is_zero() and model.A[seen].nonzero_rows().all()
        require(is_dark and model.noise.loss == PoissonNoise().loss, "weight", "A row with counts is not dark.")
        rows, powers = stack(rows, model.A[seen]), stack(powers, Matrix.of(model.field, [counts[j] for j in seen]))
    forms = limit_constraints(rows, W)
    is_integrable = ((powers + powers.ones(powers.height)).signs() > 0).all() and crowded_rows(
        forms.fixed, powers
    ) is None
    require(is_integrable, "weight", "The rescaled weight is not shown to stay integrable.")
    return forms, powers


def check_weight(limit: ProvedLimit, claimed: Powers, step: str, only_at_zero: bool = False) -> None:
    if not (claimed or limit.powers.height):
        return
    theirs = claimed_constraints([form for form, _ in claimed], limit.u, limit.factors, limit.field, step)
    rows = stack(*(part.fixed if only_at_zero else beside(part.fixed, part.moving) for part in (limit.forms, theirs)))
    check_same_weight(rows, [*limit.powers.to_sympy(), *(-power for _, power in claimed)], step)


def check_same_weight(rows: Matrix, powers: Sequence[sympy.Expr], step: str) -> None:
    """The true forms have their powers, and the claimed ones the opposites. In each direction they must cancel."""
    directions: dict[bytes, dict[int, list[sympy.Expr]]] = defaultdict(dict)
    for i, power in enumerate(powers):
        alike = directions[rows.pattern[i].tobytes()]
        alike.setdefault(next((j for j in alike if is_multiple(rows[[i]], rows[[j]])), i), []).append(power)
    number = Scalars.beside(rows.field)
    for own in (own for alike in directions.values() for own in alike.values()):
        is_equal = number.cancel(in_field(own, number.field, step), number(1))
        require(is_equal, step, "The weight is not the limit of the prior's.")


def is_multiple(first: Matrix, second: Matrix) -> bool:
    with first.field.unrecorded():
        is_positive = (first @ second.T).signs().item() > 0
    j = int(first.pattern.argmax())
    return bool(is_positive and not (first * second[:, [j]] - second * first[:, [j]]).pattern.any())
