"""The refusals that every search for x* shares."""

import sympy

from bvmsym.algebra.matrix import Matrix
from bvmsym.algebra.quadratic import negative_direction
from bvmsym.errors import NoSolutionError, OtherOrderError
from bvmsym.formulas.convexity import not_convex
from bvmsym.inputs.phrases import vector_text
from bvmsym.model.in_field import ModelInField


def check_convex_at(model: ModelInField, x: Matrix, B: Matrix) -> None:
    if not model.g_is_convex and (z := negative_direction(B)) is not None:
        raise not_convex(x.floats[:, 0], z.floats[:, 0])


def point_text(x: Matrix) -> str:
    return vector_text([value.evalf(6) if value else value for value in x.to_sympy()])


def not_smooth_at(x: Matrix) -> OtherOrderError:
    return OtherOrderError(
        f"g is least at {point_text(x)}, where its slope or its curvature is not finite, so the scale there "
        "may be none of the four.\nUse a g that is smooth at x*, or use bvm.posterior, which needs no derivation."
    )


def falls_for_ever(direction: sympy.ImmutableMatrix, is_quadratic: bool) -> NoSolutionError:
    return NoSolutionError(
        f"x* does not exist: g {'falls without bound' if is_quadratic else 'never stops falling'} along "
        f"{vector_text(direction)}, which A does not see and the domain allows.\n"
        "Use a prior that grows in that direction, bound the domain, or add a row to A.",
        direction,
    )
