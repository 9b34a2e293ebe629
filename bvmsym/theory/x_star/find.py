"""x*, in the simplest kind of number in which it can be settled."""

import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial

from flint import fmpq

from bvmsym.algebra.fields.approximate import Approximate
from bvmsym.algebra.fields.field import OutsideFieldError
from bvmsym.algebra.fields.rationals import RATIONALS
from bvmsym.algebra.fields.symbolic import Symbolic
from bvmsym.algebra.matrix import Matrix, stack
from bvmsym.errors import PrecisionError
from bvmsym.frozen import work_out
from bvmsym.model.truth import Truth
from bvmsym.theory.best_fit.fit import NoExactFitError
from bvmsym.theory.geometry import Geometry
from bvmsym.theory.kinks import in_own_unknowns, lifted, unlifted
from bvmsym.theory.problem import Problem
from bvmsym.theory.solution import Solution
from bvmsym.theory.x_star.floats import in_floats, truth_in_floats
from bvmsym.theory.x_star.outcome import outcome
from bvmsym.theory.x_star.quadratic import solve
from bvmsym.theory.x_star.simple import bold_guess, proved_at, simple_entries, with_curvature_at
from bvmsym.theory.x_star.smooth import search, shaken
from bvmsym.theory.x_star.start import inner_solution
from bvmsym.theory.x_star.ties import near_tie

DOUBLINGS = 4


def find_x_star(problem: Problem) -> Geometry:
    """In floats where those were asked for. Otherwise exactly, where x* and the curvatures have short exact forms."""
    if problem.gamma is not None:
        return _with_fixed_prior(problem)
    with in_own_unknowns(problem.model):
        if problem.arithmetic == "float":
            return unlifted(in_floats(problem))
        try:
            return unlifted(_short(problem))
        except PrecisionError:
            if not _is_long(problem):
                raise
        return unlifted(_short(replace(problem, longest=math.inf)))  # exact numbers can settle a tie


def _short(problem: Problem) -> Geometry:
    exact = _exactly(problem, solve) if problem.model.prior_is_quadratic else None
    return exact or _to_many_digits(problem)


def _is_long(problem: Problem) -> bool:
    with suppress(OutsideFieldError, NoExactFitError):
        return problem.truth(Symbolic()).law_length > problem.longest
    return False


def _with_fixed_prior(problem: Problem) -> Geometry:
    """The prior chooses no point, so any inner point of the solution set stands in for x*."""
    if problem.arithmetic == "float":
        truth = truth_in_floats(problem)
    elif exact := _exactly(problem, inner_solution):
        return exact
    else:
        truth = problem.truth(Approximate(problem.digits, 2 * problem.digits + 20))
    return Geometry(truth, inner_solution(truth))


def _to_many_digits(problem: Problem) -> Geometry:
    """The precision doubles until two runs agree and no tie is near. A guess at an exact x* is kept if it is proved."""
    digits, is_quadratic = problem.digits, problem.model.prior_is_quadratic
    working, doubt = 2 * digits + 20, "a rank or a sign"
    earlier: Geometry | None = None
    for _ in range(DOUBLINGS):
        truth = lifted(problem.truth(Approximate(digits, working)))
        if is_quadratic:
            found, other = solve(truth), None
        else:
            found = search(truth, None if earlier is None else earlier.solution.x_star)
            other = shaken(truth, found)
            simple, guess = simple_entries(truth, found, other)
            is_vertex = stack(truth.spanning, truth.model.C[found.active]).rank == guess.height
            point = guess if simple.all() or is_vertex else bold_guess(truth, found)
            if point is not None and (exact := _exactly(problem, partial(_at_guess, point, found))) is not None:
                return exact
            found = with_curvature_at(truth, found, simple, guess)
            other = other and with_curvature_at(truth, other, simple, guess)
        geometry = Geometry(truth, found)
        unsettled = near_tie(geometry, other, fmpq(1, 10 ** (working // 2)), is_quadratic)
        if unsettled is None and earlier is not None and not outcome(earlier).differs(outcome(geometry)):
            return geometry
        working, earlier, doubt = 2 * working, geometry, unsettled or doubt
    raise PrecisionError(
        f"x* has no exact form here, and at {working // 2} digits there is still a tie in {doubt}.\n"
        "Move the input off the tie, or ask for more digits with derive(..., digits=...)."
    )


def _exactly(problem: Problem, find: Callable[[Truth], Solution | None]) -> Geometry | None:
    for field in (RATIONALS, Symbolic()):
        try:
            truth = lifted(problem.truth(field))
            work_out(truth, "slope", "H")  # the likelihood's derivatives must lie in the field too
            if (truth.law_length > problem.longest and not problem.parameters) or (solution := find(truth)) is None:
                return None
            return Geometry(truth, solution)
        except NoExactFitError:
            return None
        except OutsideFieldError:
            continue
    return None


def _at_guess(guess: Matrix, found: Solution, truth: Truth) -> Solution | None:
    model = truth.model
    # The guess is put back on the exact constraints, which may hold irrational numbers.
    rows, levels = (
        stack(truth.spanning, model.C[found.active]),
        stack(truth.spanning @ truth.x_true, model.d[found.active]),
    )
    x = rows.solve(levels, near=truth.x_true.like(guess.entries))
    try:
        return None if x is None else proved_at(truth, x)
    except ZeroDivisionError:
        return None
