"""Whether an x* that is known only to many digits stands clear of every tie."""

import numpy as np
from flint import fmpq

from bvmsym.algebra.cones.cone import Cone
from bvmsym.algebra.fields.field import OutsideFieldError
from bvmsym.algebra.fields.rationals import RATIONALS
from bvmsym.algebra.matrix import Matrix, stack
from bvmsym.algebra.quadratic import negative_direction
from bvmsym.arrays import Mask
from bvmsym.formulas.terms import Terms, gradient
from bvmsym.inputs.phrases import float_direction, vector_text
from bvmsym.theory.geometry import Geometry
from bvmsym.theory.solution import Solution
from bvmsym.theory.x_star.smooth import rounded


def near_tie(geometry: Geometry, other: Solution | None, blur: fmpq, is_quadratic: bool) -> str | None:
    """What rounding could alter, or None where nothing is that close.

    A number counts as known when it stands clear of its terms by the share `blur`, and `other`, a solution with other
    rounding, repeats it.
    """
    model, solution = geometry.truth.model, geometry.solution
    C, d, x = model.C, model.d, solution.x_star
    if other is None and not is_quadratic:
        return "whether g has a least point"
    other = other or solution

    def is_known(first: Matrix, second: Matrix) -> Mask:
        return np.asarray(np.abs((first - second).entries) < np.abs(first.entries) * blur)[:, 0]

    slack, terms = C @ x - d, C.like(np.abs(C.entries)) @ x.like(np.abs(x.entries))
    clear = is_known(slack, C @ other.x_star - d) & (slack.entries > terms.entries * blur)[:, 0]
    for row in np.flatnonzero(~solution.active & ~clear):
        return f"whether x* lies on {model.slack(row)} = 0"
    if is_quadratic:
        return None
    pressed = is_known(solution.zeta, other.zeta)[solution.active]
    face: Cone = geometry.faces.F3.face(pressed)
    doubtful = ~face.vanishing & (_proved_level(geometry, face).vanishing if not face.vanishing.all() else True)
    for row in np.flatnonzero(solution.active)[doubtful]:
        return f"whether the prior presses on {model.slack(row)} ≥ 0"
    span = face.span
    B = solution.B
    floor = B.like(np.abs((B - other.B).entries.diagonal()) * (1 / blur) + np.abs(B.entries.diagonal()) * blur)
    # Short numbers make the test quick, and what their rounding changes is far below the floor.
    lowered = rounded(B - B.identity(B.height) * floor, x.field.working)
    if span.width and (z := negative_direction(rounded(span.T @ (lowered @ span), x.field.working))) is not None:
        return f"whether g is curved along {vector_text(float_direction((span @ z).floats[:, 0]))}"
    return None


def _proved_level(geometry: Geometry, face: Cone) -> Cone:
    """The part of the face on which ∇g·z is proved zero, as it moves only unknowns whose slopes are exact rationals."""
    model, x = geometry.truth.model, geometry.solution.x_star
    pinned = ~stack(geometry.truth.spanning, face.rows).null_space.nonzero_rows()
    exact, point = pinned.copy(), Matrix(RATIONALS, x.entries)
    for terms in model.g:
        for r, places in enumerate(terms.index):
            if exact[places].any() and not (pinned[places].all() and _has_rational_slope(terms.some([r]), point)):
                exact[places] = False
    return face.cut(stack(x.identity(x.height)[~exact], geometry.solution.grad_g.T))


def _has_rational_slope(term: Terms, x: Matrix) -> bool:
    try:
        gradient([term], x)
    except OutsideFieldError:
        return False
    return True
