"""Choose the kind of number for a problem without parameters: the simplest in which it can be settled."""

from collections.abc import Callable
from functools import partial

import numpy as np
from flint import fmpq

from bvmsym.algebra.approximate import Approximate
from bvmsym.algebra.cone import Cone
from bvmsym.algebra.field import Field, Mask, OutsideFieldError
from bvmsym.algebra.matrix import Matrix, stack
from bvmsym.algebra.quadratic import negative_direction
from bvmsym.algebra.rationals import RATIONALS
from bvmsym.algebra.symbolic import Symbolic
from bvmsym.errors import PrecisionError
from bvmsym.model.phrases import float_direction, vector_text
from bvmsym.model.terms import Terms, gradient
from bvmsym.theory.analysis import Analysis, analyse
from bvmsym.theory.problem import Problem
from bvmsym.theory.rounding import outcome
from bvmsym.theory.simple import bold_guess, proved_at, simple_entries, with_curvature_at
from bvmsym.theory.smooth import rounded, search, shaken
from bvmsym.theory.solution import Solution, solve

Pose = Callable[[Field], Problem]
DOUBLINGS = 4


def settled(pose: Pose, is_quadratic: bool, digits: int) -> Analysis:
    """Exact where x* and the curvatures have exact forms that stay short, and otherwise good to `digits`."""
    if is_quadratic and (exact := _exactly(pose, solve)) is not None:
        return exact
    working, doubt = 2 * digits + 20, "a rank or a sign"
    earlier: Analysis | None = None
    for _ in range(DOUBLINGS):
        problem = pose(Approximate(digits, working))
        if is_quadratic:
            found, other = solve(problem), None
        else:
            found = search(problem, None if earlier is None else earlier.solution.x_star)
            other = shaken(problem, found)
            simple, guess = simple_entries(problem, found, other)
            is_vertex = stack(problem.setting.A, problem.setting.C[found.active]).rank == guess.height
            point = guess if simple.all() or is_vertex else bold_guess(problem, found)
            if point is not None and (exact := _exactly(pose, partial(_at_guess, point, found))) is not None:
                return exact
            found = with_curvature_at(problem, found, simple, guess)
            other = other and with_curvature_at(problem, other, simple, guess)
        analysis = Analysis(problem, found)
        unsettled = near_tie(analysis, other, fmpq(1, 10 ** (working // 2)), is_quadratic)
        if unsettled is None and earlier is not None and not outcome(earlier).differs(outcome(analysis)):
            return analyse(problem, found)
        working, earlier, doubt = 2 * working, analysis, unsettled or doubt
    raise PrecisionError(
        f"x* has no exact form here, and at {working // 2} digits there is still a tie in {doubt}.\n"
        "Move the input off the tie, or ask for more digits with derive(..., digits=...)."
    )


def near_tie(analysis: Analysis, other: Solution | None, blur: fmpq, is_quadratic: bool) -> str | None:
    """What rounding could alter, or None where nothing is that close.

    A number counts as known when it stands clear of its terms by the share `blur`, and `other`, a solution with other
    rounding, repeats it.
    """
    setting, solution = analysis.problem.setting, analysis.solution
    C, d, x = setting.C, setting.d, solution.x_star
    if other is None and not is_quadratic:
        return "whether g has a least point"
    other = other or solution

    def is_known(first: Matrix, second: Matrix) -> Mask:
        return np.asarray(np.abs((first - second).entries) < np.abs(first.entries) * blur)[:, 0]

    slack, terms = C @ x - d, C.like(np.abs(C.entries)) @ x.like(np.abs(x.entries))
    clear = is_known(slack, C @ other.x_star - d) & (slack.entries > terms.entries * blur)[:, 0]
    for row in np.flatnonzero(~solution.active & ~clear):
        return f"whether x* lies on {setting.slack(row)} = 0"
    if is_quadratic:
        return None
    firm = is_known(solution.zeta, other.zeta)[solution.active]
    face: Cone = analysis.faces.F3.face(firm)
    doubtful = ~face.vanishing & (_proved_level(analysis, face).vanishing if not face.vanishing.all() else True)
    for row in np.flatnonzero(solution.active)[doubtful]:
        return f"whether the prior presses on {setting.slack(row)} ≥ 0"
    span = face.span
    B = solution.B
    floor = B.like(np.abs((B - other.B).entries.diagonal()) * (1 / blur) + np.abs(B.entries.diagonal()) * blur)
    assert isinstance(x.field, Approximate)
    # Short numbers make the test quick, and what their rounding changes is far below the floor.
    lowered = rounded(B - B.identity(B.height) * floor, x.field.working)
    if span.width and (z := negative_direction(rounded(span.T @ (lowered @ span), x.field.working))) is not None:
        return f"whether g is curved along {vector_text(float_direction((span @ z).floats[:, 0]))}"
    return None


def _proved_level(analysis: Analysis, face: Cone) -> Cone:
    """The part of the face on which ∇g·z is proved zero, as it moves only unknowns whose slopes are exact rationals."""
    setting, x = analysis.problem.setting, analysis.solution.x_star
    pinned = ~stack(setting.A, face.rows).null_space.nonzero_rows()
    exact, point = pinned.copy(), Matrix(RATIONALS, x.entries)
    for terms in setting.g:
        for r, places in enumerate(terms.index):
            if exact[places].any() and not (pinned[places].all() and _has_rational_slope(terms.one(r), point)):
                exact[places] = False
    return face.cut(stack(x.identity(x.height)[~exact], analysis.solution.grad_g.T))


def _has_rational_slope(term: Terms, x: Matrix) -> bool:
    try:
        gradient([term], x)
    except OutsideFieldError:
        return False
    return True


def _exactly(pose: Pose, find: Callable[[Problem], Solution | None]) -> Analysis | None:
    for field in (RATIONALS, Symbolic()):
        try:
            problem = pose(field)
            solution = find(problem)
            return None if solution is None else analyse(problem, solution)
        except OutsideFieldError:
            continue
    return None


def _at_guess(guess: Matrix, found: Solution, problem: Problem) -> Solution | None:
    setting = problem.setting
    # The guess is put back on the exact constraints, which may hold irrational numbers.
    rows, levels = stack(setting.A, setting.C[found.active]), stack(setting.A @ problem.x_true, setting.d[found.active])
    x = rows.solve(levels, near=problem.x_true.like(guess.entries))
    try:
        return None if x is None else proved_at(problem, x)
    except ZeroDivisionError:
        return None
