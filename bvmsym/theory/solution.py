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
    programme = Programme(P, q, A, A @ problem.x_true, C, d)
    if (optimum := minimise(programme)) is None:
        raise falls_for_ever(direction_of(falling_ray(programme)), is_quadratic=True)
    return Solution(optimum.x, P @ optimum.x + q, P, optimum.zeta, ~(C @ optimum.x - d).nonzero_rows())


def falling_ray(programme: Programme) -> Matrix:
    """For a programme that is feasible and has no optimum, a direction along which it falls without bound."""
    assert programme.P is not None
    ray = Cone(stack(programme.C, -programme.q.T), stack(programme.A, programme.P)).ray(rising=-programme.q.T)
    assert ray is not None
    return ray


def longest_step(problem: Problem, x: Matrix, direction: Matrix) -> Matrix | None:
    """The multiple of the direction that reaches the domain's boundary, or None where none does."""
    C, d = problem.setting.C, problem.setting.d
    rates = C @ direction
    falling = rates.signs()[:, 0] < 0
    lengths = (d - C @ x)[falling] / rates[falling]
    return lengths[[int(lengths.entries.argmin())]] if falling.any() else None


def solution_cone(problem: Problem) -> Cone:
    """The directions in which the solution set leaves x_true."""
    return Cone(problem.setting.C[problem.active], problem.setting.A)


def smooth_start(problem: Problem, directions: Cone, is_smooth: Callable[[Matrix], bool]) -> Matrix:
    """x_true, or another point of the solution set where g or its derivatives are not finite there."""
    x = problem.x_true
    if is_smooth(x):
        return x
    if directions.dimension:
        inward, span = directions.inner_point(), directions.span
        across = span @ Matrix.of(x.field, range(1, span.width + 1))
        for direction in (inward, across, -across):
            room = longest_step(problem, x, direction)
            step = direction if room is None else direction * room
            for k in range(0, 100, 4):
                if is_smooth(point := x + step * Matrix.of(x.field, [fmpq(1, 3 * 2**k)])):
                    return point
    raise InputError("g or its derivatives are not finite at x_true, or near it on the solution set. Use a smooth g.")


def check_convex_at(setting: Setting, x: Matrix, B: Matrix) -> None:
    if not setting.g_is_convex and (z := negative_direction(B)) is not None:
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
