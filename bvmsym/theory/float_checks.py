"""What an x* in floats must pass before it is returned. Each failure is a `PrecisionError`."""

import numpy as np

from bvmsym.algebra.descent import Face
from bvmsym.algebra.elimination import EXACT_UP_TO, ROUNDING, Sized, undecided
from bvmsym.algebra.field import Entries, Mask
from bvmsym.algebra.floats import DRIFT, TOLERANCE, Floats
from bvmsym.algebra.matrix import Matrix
from bvmsym.theory.penalty import Penalty
from bvmsym.theory.problem import Problem


def check_kkt(problem: Problem, face: Face, x: Entries, moving: Mask) -> None:
    """Each of the KKT conditions, beside its own terms, for the numbers as they are returned."""
    setting, tolerance = problem.setting, 10 * max(face.tolerance, TOLERANCE)
    point, multipliers = Sized.of(x), Sized.of(face.multipliers.flushed(face.tolerance))
    misfit = (point - Sized.of(problem.x_true.floats[:, 0])).mapped(setting.A.floats)
    slack = face.region.slack(point[moving]).flushed(tolerance)
    conditions = {
        "does not fit the data": misfit.flushed(tolerance),
        "is outside the domain": slack < 0,
        "is off a constraint that binds it": slack[face.binding],
        "has a negative multiplier": multipliers.values[len(face.region.A) :] < 0,
        "is not stationary": (face.objective.slope(x[moving]) - multipliers.mapped(face.rows.T)).flushed(tolerance),
    }
    for fault, found in conditions.items():
        if found.any():
            raise undecided(f"the x* that they find {fault}")


def check_steady(face: Face) -> None:
    """Kantorovich's condition: the curvature barely changes over the distance by which rounding can move x*."""
    if face.objective.is_quadratic:
        return
    blur, B = ROUNDING * face.point.sizes, face.objective.curvature(face.x)
    shift = blur * np.random.default_rng(0).uniform(0.5, 1, len(blur)) * (face.point.flushed(0) != 0)
    for moved in (face.x + shift, face.x - shift, face.x + blur):
        change = np.zeros((len(face.system.entries), 1))
        change[: len(blur), 0] = np.abs(face.objective.curvature(moved) - B) @ blur
        if not (face.system.solve(Sized.of(0 * change, change)).sizes[: len(blur), 0] <= blur / 100).all():
            raise undecided("g is too flat near x* for its least point to be found")


def check_ties(problem: Problem, face: Face, g: Penalty, field: Floats) -> None:
    """A tie stands only if each number of the input that bears on it is large enough to have shown."""
    system, region, p = face.system, face.region, len(face.x)
    if not field.strict or len(system.pivots) > EXACT_UP_TO:
        return
    truth, solved = problem.x_true.floats[g.moving, 0], np.zeros_like(system.entries)
    solved[np.ix_(system.pivots, system.rows)] = system.inverse
    data = np.abs(region.A * truth)
    levels = np.abs(region.d.flushed(0))
    least = np.concatenate(
        [g.least_terms(face.x), data.min(axis=1, initial=np.inf, where=data > 0), levels[face.binding]]
    )
    slacks = Sized.of(solved[:p]).mapped(region.C).flushed(field.tolerance)
    watched = (face.point, solved[:p]), (region.slack(face.point), slacks), (face.zeta, solved[p + len(region.A) :])
    for numbers, influence in watched:
        parts = np.abs(influence) * np.where(least < np.inf, least, 0)
        lost = (parts > 0) & (parts <= DRIFT * ROUNDING * numbers.sizes[:, None])
        if lost[numbers.flushed(field.tolerance) == 0].any():
            raise undecided("a tie at x* rests on a term that is lost in the rounding of larger ones")


def check_flat(g: Penalty, x: Matrix, directions: Entries) -> None:
    """A direction of no curvature must be one for each term of g, and not just for their sum in floats."""
    if any(g.curves_along(x, z) for z in directions.T):
        raise undecided("g's curvature at x* is lost in rounding, along a direction that A does not see")
