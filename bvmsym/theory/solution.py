"""x*, the least point of g on the solution set: (9) and (10)."""

from collections.abc import Callable
from dataclasses import dataclass

import sympy
from flint import fmpq

from bvmsym.algebra.cone import Cone
from bvmsym.algebra.field import Mask
from bvmsym.algebra.matrix import Matrix, stack
from bvmsym.algebra.optimise import minimise
from bvmsym.algebra.programme import Programme
from bvmsym.algebra.quadratic import negative_direction
from bvmsym.errors import InputError, NoSolutionError, OtherOrderError
from bvmsym.model.convexity import not_convex
from bvmsym.model.phrases import direction_of, vector_text
from bvmsym.model.setting import Setting
from bvmsym.model.terms import gradient
from bvmsym.theory.problem import Problem


@dataclass(frozen=True, eq=False)
class Solution:
    """x*, with ∇g and B = ∇²g there, and one choice of the multipliers in (14)."""

    x_star: Matrix
    grad_g: Matrix
    B: Matrix
    zeta: Matrix
    active: Mask
    """The rows of C that hold with equality at x*."""


def solve(problem: Problem, q: Matrix | None = None) -> Solution:
    """For a quadratic prior. `q` stands in for its slope at the origin."""
    setting = problem.setting
    A, C, d, P = setting.A, setting.C, setting.d, setting.P
    assert P is not None
    q = gradient(setting.g, A.zeros(A.width)) if q is None else q
    optimum = minimise(Programme(P, q, A, A @ problem.x_true, C, d))
    if optimum is None:
        descent = Cone(stack(C, -q.T), stack(A, P)).ray(rising=-q.T)
        assert descent is not None
        raise falls_for_ever(direction_of(descent), is_quadratic=True)
    return Solution(optimum.x, P @ optimum.x + q, P, optimum.zeta, ~(C @ optimum.x - d).nonzero_rows())


def solution_cone(problem: Problem) -> Cone:
    """The directions in which the solution set leaves x_true."""
    return Cone(problem.setting.C[problem.active], problem.setting.A)


def smooth_start(problem: Problem, directions: Cone, is_smooth: Callable[[Matrix], bool]) -> Matrix:
    """x_true, or another point of the solution set where g or its derivatives are not finite there."""
    x, C, d = problem.x_true, problem.setting.C, problem.setting.d
    if is_smooth(x):
        return x
    if directions.dimension:
        inward, span = directions.inner_point(), directions.span
        across = span @ Matrix.of(x.field, range(1, span.width + 1))
        for direction in (inward, across, -across):
            rates = C @ direction
            lengths = (d - C @ x)[rates.signs()[:, 0] < 0] / rates[rates.signs()[:, 0] < 0]
            step = direction * lengths[lengths.least()[:1]] if lengths.height else direction
            for k in range(0, 100, 4):
                if is_smooth(point := x + step * Matrix.of(x.field, [fmpq(1, 3 * 2**k)])):
                    return point
    raise InputError("g or its derivatives are not finite at x_true, or near it on the solution set. Use a smooth g.")


def check_convex_at(setting: Setting, x: Matrix, B: Matrix) -> None:
    if not setting.g_is_convex and (z := negative_direction(B)) is not None:
        raise not_convex(x.floats[:, 0], z.floats[:, 0])


def not_smooth_at(x: Matrix) -> OtherOrderError:
    where = vector_text([sympy.Float(value, 6) if value else sympy.S.Zero for value in x.floats[:, 0]])
    return OtherOrderError(
        f"g is least at {where}, where its slope or its curvature is not finite, so the scale there may be none of "
        "the four.\nUse a g that is smooth at x*, or use bvm.posterior, which needs no derivation."
    )


def falls_for_ever(direction: sympy.ImmutableMatrix, is_quadratic: bool) -> NoSolutionError:
    return NoSolutionError(
        f"x* does not exist: g {'falls without bound' if is_quadratic else 'never stops falling'} along "
        f"{vector_text(direction)}, which A does not see and the domain allows.\n"
        "Use a prior that grows in that direction, bound the domain, or add a row to A.",
        direction,
    )
