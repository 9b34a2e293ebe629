"""x* for a quadratic prior: one programme, solved exactly."""

from bvmsym.algebra.cones.cone import Cone
from bvmsym.algebra.matrix import Matrix, stack
from bvmsym.algebra.programmes.optimise import minimise
from bvmsym.algebra.programmes.programme import Programme
from bvmsym.formulas.terms import gradient
from bvmsym.inputs.phrases import direction_of
from bvmsym.model.truth import Truth
from bvmsym.theory.solution import Solution
from bvmsym.theory.x_star.refusals import falls_for_ever


def solve(truth: Truth, q: Matrix | None = None) -> Solution:
    """For a quadratic prior. `q` stands in for its slope at the origin."""
    model = truth.model
    A, C, d, P = truth.spanning, model.C, model.d, model.P
    assert P is not None
    q = gradient(model.g, A.zeros(A.width)) if q is None else q
    programme = Programme(P, q, A, A @ truth.x_true, C, d)
    if (optimum := minimise(programme)) is None:
        raise falls_for_ever(direction_of(falling_ray(programme)), is_quadratic=True)
    return Solution(optimum.x, P @ optimum.x + q, P, optimum.zeta, ~(C @ optimum.x - d).nonzero_rows())


def falling_ray(programme: Programme) -> Matrix:
    """For a programme that is feasible and has no optimum, a direction along which it falls without bound."""
    assert programme.P is not None
    ray = Cone(stack(programme.C, -programme.q.T), stack(programme.A, programme.P)).ray(rising=-programme.q.T)
    assert ray is not None
    return ray
