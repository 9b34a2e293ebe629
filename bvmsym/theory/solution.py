"""x*, the least point of g on the solution set: (9) and (10)."""

from dataclasses import dataclass

from bvmsym.algebra.cone import Cone
from bvmsym.algebra.field import Mask
from bvmsym.algebra.matrix import Matrix, stack
from bvmsym.algebra.optimise import minimise
from bvmsym.algebra.programme import Programme
from bvmsym.errors import NoSolutionError
from bvmsym.model.phrases import direction_of, vector_text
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
        direction = direction_of(descent)
        raise NoSolutionError(
            f"x* does not exist: g falls without bound along {vector_text(direction)}, which A does not see and the "
            "domain allows.\nUse a prior that grows in that direction, bound the domain, or add a row to A.",
            direction,
        )
    return Solution(optimum.x, P @ optimum.x + q, P, optimum.zeta, ~(C @ optimum.x - d).nonzero_rows())
