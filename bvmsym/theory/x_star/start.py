"""Where a search for x* can start, and how far it can step."""

from collections.abc import Callable

from flint import fmpq

from bvmsym.algebra.cones.cone import Cone
from bvmsym.algebra.matrix import Matrix
from bvmsym.errors import InputError
from bvmsym.model.truth import Truth
from bvmsym.theory.solution import Solution


def longest_step(truth: Truth, x: Matrix, direction: Matrix) -> Matrix | None:
    """The multiple of the direction that reaches the domain's boundary, or None where none does."""
    C, d = truth.model.C, truth.model.d
    rates = C @ direction
    falling = rates.signs()[:, 0] < 0
    lengths = (d - C @ x)[falling] / rates[falling]
    return lengths[lengths.least()[:1]] if falling.any() else None


def solution_cone(truth: Truth) -> Cone:
    """The directions in which the solution set leaves x_true."""
    return Cone(truth.model.C[truth.active], truth.spanning)


def inner_solution(truth: Truth) -> Solution:
    """x°, in the relative interior of the solution set, as the x* of a prior that has no slope and no curvature."""
    directions, x, active = solution_cone(truth), truth.x_true, truth.active.copy()
    active[active] = directions.vanishing
    if not directions.vanishing.all():
        with x.field.unrecorded():  # no result depends on which point it is
            step = directions.inner_point()
            room = longest_step(truth, x, step)
            x = x + (step if room is None else step * room * Matrix.of(x.field, [fmpq(1, 2)]))
    return Solution(x, x.zeros(x.height), x.zeros(x.height, x.height), x.zeros(len(active)), active)


def smooth_start(truth: Truth, directions: Cone, is_smooth: Callable[[Matrix], bool]) -> Matrix:
    """x_true, or another point of the solution set where g or its derivatives are not finite there."""
    x = truth.x_true
    if is_smooth(x):
        return x
    if directions.dimension:
        inward, span = directions.inner_point(), directions.span
        across = span @ Matrix.of(x.field, range(1, span.width + 1))
        for direction in (inward, across, -across):
            room = longest_step(truth, x, direction)
            step = direction if room is None else direction * room
            for k in range(0, 100, 4):
                if is_smooth(point := x + step * Matrix.of(x.field, [fmpq(1, 3 * 2**k)])):
                    return point
    raise InputError("g or its derivatives are not finite at x_true, or near it on the solution set. Use a smooth g.")
