"""x* as formulas in the symbols, from the constraints that bind at one point."""

from bvmsym.algebra.matrix import stack
from bvmsym.algebra.programmes.programme import Programme
from bvmsym.arrays import Mask
from bvmsym.errors import InputError
from bvmsym.formulas.terms import gradient, hessian
from bvmsym.model.truth import Truth
from bvmsym.theory.geometry import Geometry
from bvmsym.theory.solution import Solution
from bvmsym.theory.x_star.start import inner_solution


def with_same_constraints(truth: Truth, known: Geometry, equations: Mask | None = None) -> Solution:
    """The solution that has the same binding constraints, and the same positive multipliers, as the known one.

    The constraints that are marked as `equations` need no multiplier.
    """
    if truth.model.prior_is_fixed:
        return inner_solution(truth)
    model, active, pressed = truth.model, known.solution.active, known.multipliers.zeta.nonzero_rows()
    A, C, d, x = truth.equations, model.C, model.d, None
    if model.P is not None:
        found = Programme(model.P, gradient(model.g, A.zeros(A.width)), A, A @ truth.x_true, C, d).stationary(active)
        x = None if found is None else found.x
    elif stack(A, C[active]).rank == A.width:
        x = stack(A, C[active]).solve(stack(A @ truth.x_true, d[active]))
    if x is None:
        raise InputError(
            "With a prior that is not quadratic, x* solves equations that have no formula in the symbols here.\n"
            "Put numbers in their place."
        )
    (C @ x - d).record_signs()
    slope = gradient(model.g, x)
    free, pressed = (A, pressed) if equations is None else (stack(A, C[equations]), pressed & ~equations)
    zeta = stack(free, C[pressed]).T.divide(slope)[free.height :]
    zeta.record_signs()
    return Solution(x, slope, hessian(model.g, x), zeta.scattered(pressed, C.height), active)
