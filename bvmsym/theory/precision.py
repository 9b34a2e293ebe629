"""Choose the kind of number for a problem without parameters: the simplest in which it can be settled."""

from collections.abc import Callable

import numpy as np
from flint import fmpq

from bvmsym.algebra.approximate import Approximate
from bvmsym.algebra.cone import Cone
from bvmsym.algebra.field import Field, OutsideFieldError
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
from bvmsym.theory.smooth import proved_at, search, simple_guess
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
        found = (
            solve(problem) if is_quadratic else search(problem, None if earlier is None else earlier.solution.x_star)
        )
        if not is_quadratic and (guess := simple_guess(problem, found)) is not None:
            point = _exactly(pose, lambda exact, guess=guess, found=found: _at_guess(exact, guess, found))  # type: ignore[misc]
            if point is not None:
                return point
        analysis = Analysis(problem, found)
        unsettled = near_tie(analysis, fmpq(1, 10 ** (working // 2)), is_quadratic)
        if unsettled is None and earlier is not None and not outcome(earlier).differs(outcome(analysis)):
            return analyse(problem, found)
        working, earlier, doubt = 2 * working, analysis, unsettled or doubt
    raise PrecisionError(
        f"x* has no exact form here, and at {working // 2} digits there is still a tie in {doubt}.\n"
        "Move the input off the tie, or ask for more digits with derive(..., digits=...)."
    )


def near_tie(analysis: Analysis, blur: fmpq, exact_multipliers: bool) -> str | None:
    """What a change of relative size `blur` in x* or ∇g could alter, or None where nothing is that close."""
    setting, solution = analysis.problem.setting, analysis.solution
    slack, zeta = (setting.C @ solution.x_star - setting.d).entries[:, 0], solution.zeta.entries[:, 0]
    reach = blur * (1 + np.abs(solution.x_star.entries).max())
    for row in np.flatnonzero(~solution.active & (slack < reach)):
        return f"whether x* lies on {setting.slack(row)} = 0"
    if exact_multipliers:
        return None
    firm = zeta[solution.active] > blur * np.abs(np.append(solution.grad_g.entries, solution.B.entries)).max()
    face: Cone = analysis.faces.F3.face(firm)
    doubtful = ~face.vanishing & (_proved_level(analysis, face).vanishing if not face.vanishing.all() else True)
    for row in np.flatnonzero(solution.active)[doubtful]:
        return f"whether the prior presses on {setting.slack(row)} ≥ 0"
    span = face.span
    floor = Matrix.of(span.field, [blur * (1 + np.abs(solution.B.entries).max())])
    if span.width and (z := negative_direction(span.T @ (solution.B @ span - span * floor))) is not None:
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


def _at_guess(problem: Problem, guess: Matrix, found: Solution) -> Solution | None:
    setting = problem.setting
    # The guess is put back on the exact constraints, which may hold irrational numbers.
    rows, levels = stack(setting.A, setting.C[found.active]), stack(setting.A @ problem.x_true, setting.d[found.active])
    x = rows.solve(levels, near=problem.x_true.like(guess.entries))
    try:
        return None if x is None else proved_at(problem, x)
    except ZeroDivisionError:
        return None
