"""x* for a prior that is not quadratic: Newton's method, in which each step is an exact quadratic programme.

The constraints then hold exactly at every iterate, and the last step's multipliers show which of them bind.
"""

from fractions import Fraction

import mpmath
import numpy as np
from flint import fmpq

from bvmsym.algebra.approximate import Approximate
from bvmsym.algebra.cone import Cone
from bvmsym.algebra.matrix import Matrix, stack
from bvmsym.algebra.optimise import minimise, optimum_of
from bvmsym.algebra.programme import Programme
from bvmsym.algebra.quadratic import negative_direction
from bvmsym.errors import InputError, NoSolutionError
from bvmsym.model.compiled import numbers
from bvmsym.model.convexity import not_convex
from bvmsym.model.phrases import float_direction, vector_text
from bvmsym.model.terms import gradient, hessian
from bvmsym.theory.problem import Problem
from bvmsym.theory.solution import Solution

STEPS = 250
FAR = 10**9  # times the size of the start, past which the iterates are taken to have run away
LENGTHS = [fmpq(k) for k in (1, 2, 3, 5, 7, 16, 64)]
"""A step of k - 1 times Newton's reaches the bottom of a k-th power at once."""


def search(problem: Problem, start: Matrix | None = None) -> Solution:
    """In an `Approximate` field, to nearly its working precision."""
    setting, field = problem.setting, problem.setting.field
    assert isinstance(field, Approximate)
    x = _start(problem) if start is None else problem.x_true.like(start.entries)
    size, damping, digits = _size(x) + 1, fmpq(1, 10**6), 20 if start is None else field.working
    goal = fmpq(1, 10 ** (field.working * 3 // 4))
    for _ in range(STEPS):
        # Early steps need few digits, and short numbers make the programme quick.
        rough = Approximate(digits, digits)
        near = Matrix(rough, _rounded(x, digits).entries)
        slope, B = (x.like(derivative(setting.g, near).entries) for derivative in (gradient, hessian))
        scale = _size(B) + _size(slope) / size or fmpq(1)
        ridge = _rounded(x.like(np.array([scale * damping])), 3)
        P = B + B.identity(B.height) * ridge
        if (z := negative_direction(P)) is not None:
            raise not_convex(x.floats[:, 0], z.floats[:, 0])
        q = slope - P @ x.like(near.entries)
        best = optimum_of(_programme(problem, P, q))
        step = _size(best.x - x) / size
        if step <= goal and digits == field.working:
            active = ~(setting.C @ best.x - setting.d).nonzero_rows()
            return Solution(best.x, P @ best.x + q, hessian(setting.g, best.x), best.zeta, active)
        x = _along(problem, x, best.x, digits) if step > goal else best.x
        if _size(x) > FAR * size:
            break
        gained = max(0, len(str(step.q)) - len(str(step.p))) if step else field.working
        digits = min(field.working, max(digits, 20 + 4 * gained))
        damping = max(min(damping / 4, step**2), fmpq(1, 10 ** (digits - 8)))
    direction = float_direction((x - problem.x_true).floats[:, 0] + 1e-300)
    raise NoSolutionError(
        f"x* was not found: g still falls along {vector_text(direction)}, which A does not see.\n"
        "Use a prior that has a strict minimum on the solution set, or add a row to A.",
        direction,
    )


def simple_guess(problem: Problem, found: Solution) -> Matrix | None:
    """A point that x* may equal exactly: the vertex that the binding constraints fix, or a nearby simple fraction."""
    field = problem.setting.field
    assert isinstance(field, Approximate)
    if stack(problem.setting.A, problem.setting.C[found.active]).rank == found.x_star.height:
        return found.x_star
    given = [Fraction(int(value.p), int(value.q)) for value in found.x_star.entries.flat]
    simple = [value.limit_denominator(10 ** (field.working // 4)) for value in given]
    if max(abs(a - b) for a, b in zip(given, simple, strict=True)) > Fraction(1, 10 ** (field.working * 2 // 3)):
        return None
    return Matrix.of(field, [fmpq(value.numerator, value.denominator) for value in simple])


def proved_at(problem: Problem, x: Matrix) -> Solution | None:
    """The solution, where x meets the KKT conditions exactly."""
    setting = problem.setting
    slope, B, slack = gradient(setting.g, x), hessian(setting.g, x), setting.C @ x - setting.d
    if not ((setting.A @ (x - problem.x_true)).is_zero() and (slack.signs() >= 0).all()):
        return None
    active = ~slack.nonzero_rows()
    steps = Programme(None, slope, setting.A, x.zeros(setting.A.height), setting.C[active], x.zeros(int(active.sum())))
    best = minimise(steps)
    return None if best is None else Solution(x, slope, B, best.zeta.scattered(active, len(active)), active)


def _programme(problem: Problem, P: Matrix, q: Matrix) -> Programme:
    setting = problem.setting
    return Programme(P, q, setting.A, setting.A @ problem.x_true, setting.C, setting.d)


def _start(problem: Problem) -> Matrix:
    """x_true, or a point further inside the solution set where g's slope is infinite there."""
    setting, x = problem.setting, problem.x_true
    inward = Cone(setting.C[~(setting.C @ x - setting.d).nonzero_rows()], setting.A).inner_point()
    for length in (0, *(fmpq(1, 8**k) for k in range(12))):
        point = x + inward * Matrix.of(x.field, [length])
        if ((setting.C @ point - setting.d).signs() >= 0).all() and _is_smooth(problem, point):
            return point
    raise InputError("g or its derivatives are not finite at x_true, or near it on the solution set. Use a smooth g.")


def _is_smooth(problem: Problem, x: Matrix) -> bool:
    try:
        gradient(problem.setting.g, x), hessian(problem.setting.g, x)
    except (ZeroDivisionError, OverflowError):
        return False
    return bool(mpmath.isfinite(_value(problem, x)))


def _value(problem: Problem, x: Matrix) -> mpmath.mpf:
    point = numbers(x.entries[:, 0], "mpmath")
    total = mpmath.fsum(
        value
        for terms in problem.setting.g
        for value in terms.in_mpmath().numeric(terms.formula, terms.columns(point), "mpmath")
    )
    return mpmath.inf if mpmath.isnan(total) else total


def _along(problem: Problem, x: Matrix, target: Matrix, digits: int) -> Matrix:
    """The best of some points on the line to the target, further on if g keeps falling, and nearer if it rises."""
    setting = problem.setting

    def at(length: fmpq) -> Matrix:
        return x + (target - x) * Matrix.of(x.field, [length])

    with mpmath.workdps(4 * digits):
        best, lowest = x, _value(problem, x)
        for length in LENGTHS:
            point = at(length)
            if (
                not ((setting.C @ point - setting.d).signs() >= 0).all()
                or not (value := _value(problem, point)) < lowest
            ):
                break
            best, lowest = point, value
        if best is not x and (setting.prior.known_convex or _is_smooth(problem, best)):
            return best
        for halvings in range(1, 200):
            if (value := _value(problem, point := at(fmpq(1, 2**halvings)))) < _value(problem, x) and _is_smooth(
                problem, point
            ):
                return point
    return target


def _rounded(x: Matrix, digits: int) -> Matrix:
    with mpmath.workdps(digits):
        rounded = x.field.array(numbers(x.entries, "mpmath"))
    return x.like(np.where(np.vectorize(fmpq.height_bits)(x.entries) <= 3 * digits, x.entries, rounded))


def _size(M: Matrix) -> fmpq:
    return np.abs(M.entries).max()
