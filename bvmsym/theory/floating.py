"""The derivation in floats: x* for any prior, and how close its decisions were."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from bvmsym.algebra.cone import Cone
from bvmsym.algebra.descent import Face, Ray, Region, descend
from bvmsym.algebra.elimination import Elimination, Sized, undecided
from bvmsym.algebra.field import Entries, Mask
from bvmsym.algebra.floats import TOLERANCE, Floats
from bvmsym.algebra.matrix import Matrix, stack
from bvmsym.errors import NonUniqueSolutionError, OtherOrderError, PrecisionError
from bvmsym.model.phrases import float_direction
from bvmsym.theory.analysis import Analysis, analyse
from bvmsym.theory.float_checks import check_flat, check_kkt, check_steady, check_ties
from bvmsym.theory.float_guess import guess
from bvmsym.theory.penalty import Penalty
from bvmsym.theory.problem import Problem
from bvmsym.theory.solution import Solution, check_convex_at, falls_for_ever, not_smooth_at, smooth_start, solution_cone

CLEAR = 100  # the factor by which a pivot must clear the tolerance
LARGE = 24  # unknowns
GUESS_FROM = 20  # free directions, from which a guess at the binding constraints saves time
TIDY_UP_TO = 300  # unknowns, up to which ∇g is cleared of rounding through its multipliers


@dataclass(frozen=True)
class Margins:
    tolerance: float
    nearest_tie: float
    """The least positive slack or multiplier at x*, as a share of the largest of its kind."""
    rank_margin: float
    """The least factor by which a pivot stood clear of the tolerance."""

    @property
    def rank_is_ambiguous(self) -> bool:
        return bool(self.rank_margin < CLEAR)


def margins(analysis: Analysis) -> Margins:
    setting, solution = analysis.problem.setting, analysis.solution
    assert isinstance(setting.field, Floats)
    _ = analysis.faces.dims, analysis.construction.applies and analysis.construction.dims  # every rank
    slack = (setting.C.floats @ solution.x_star.floats - setting.d.floats)[~solution.active]
    lists = (np.abs(values[values != 0]) for values in (slack, solution.zeta.floats))
    tie = min((values.min() / values.max() for values in lists if len(values)), default=1)
    return Margins(setting.field.tolerance, float(tie), float(setting.field.rank_margin))


def float_field(tolerance: float, p: int) -> Floats:
    """A tolerance above the default says that the input is that rough, so all that lies within it is zero."""
    return Floats(tolerance, strict=tolerance <= TOLERANCE, large=p > LARGE)


def in_floats(problem: Problem) -> Analysis:
    """The multipliers of constraints that bind on the whole solution set are left at zero, as they decide no face."""
    setting, field, truth = problem.setting, problem.setting.field, problem.x_true.floats[:, 0]
    assert isinstance(field, Floats)
    C, d, everything = setting.C.floats, setting.d.floats[:, 0], np.arange(len(truth))
    x, zeta = Sized.of(truth), Sized.of(np.zeros(len(C)))
    _check_truth(problem, field)
    directions, active = solution_cone(problem), problem.active.copy()
    g, face = Penalty(setting.g, truth, everything, setting.P is not None), None
    if not g.is_smooth(truth) and g.is_smooth(truth, "mpmath"):
        raise undecided("g or its derivatives at x_true are past their range")
    start = smooth_start(problem, directions, lambda point: g.is_smooth(point.floats[:, 0])).floats[:, 0]

    if directions.dimension:
        moving, walls = directions.span.nonzero_rows(), (setting.C @ directions.span).nonzero_rows()
        part = Penalty(setting.g, truth, everything[moving], g.is_quadratic)
        face = _least(problem, part, _region(problem, directions, moving, walls), start[moving])
        x = x.replaced(moving, face.point.with_values(field.decided(face.point, "an entry of x*")))
        pressure = face.zeta.with_values(field.decided(face.zeta, "a multiplier at x*"))
        zeta = zeta.replaced(np.flatnonzero(walls)[face.binding], pressure)
        active[walls] = field.decided(face.region.slack(face.point), "a constraint's slack at x*") == 0
        field.decided(face.slope.mapped(face.flat.T), "the prior's slope along a flat direction")
        for row in np.flatnonzero(active & walls & (setting.C.pattern.sum(axis=1) == 1)):
            x.values[C[row] != 0] = d[row] / C[row].sum()

    point = problem.x_true.like(x.values)
    if not g.is_smooth(x.values):
        raise not_smooth_at(point)
    B = g.hessian(point) if setting.P is None else setting.P
    check_convex_at(setting, point, B)
    slope = _gradient(problem, directions, g, x, B, zeta)
    try:
        analysis = analyse(problem, Solution(point, point.like(slope), B, point.like(zeta.values), active))
    except (NonUniqueSolutionError, OtherOrderError) as refusal:
        z = np.array([] if refusal.direction is None else refusal.direction, dtype=float)
        if z.any() and not Sized.of(z).mapped(setting.A.floats).flushed(TOLERANCE).any():
            check_flat(g, point, z)
        raise
    if face is not None:
        check_kkt(problem, face, x.values, moving)
        check_flat(g, point, point.like(face.flat).scattered(moving, len(moving)).floats)
        check_steady(face)
        check_ties(problem, face, part, field)
    return analysis


def _check_truth(problem: Problem, field: Floats) -> None:
    """These sums come straight from the input, so a near tie can be told from rounding at any size."""
    setting, x = problem.setting, Sized.of(problem.x_true.floats)
    own = len(setting.own_rows)
    field.decided(x.mapped(setting.C.floats[:own]) - Sized.of(setting.d.floats[:own]), "a constraint's slack at x_true")
    predictor = x.mapped(setting.A.floats) - Sized.of(-setting.offset.floats)
    for bound in setting.noise.bounds:
        field.decided(predictor - Sized.of(field.array([bound.level])), "a mean's distance from its bound")


def _region(problem: Problem, directions: Cone, moving: Mask, walls: Mask) -> Region:
    """The solution set, in the unknowns that can move on it."""
    x, C, d = problem.x_true.floats[:, 0], problem.setting.C.floats[walls], problem.setting.d.floats[walls, 0]
    equations = directions.equations[:, moving]
    rows = equations.floats[equations.nonzero_rows()]
    if len(rows) > moving.sum() - directions.dimension:
        rows = rows[Elimination(rows, equations.field.tolerance).lightest(np.abs(rows) @ np.abs(x[moving])).rows]
    levels = Sized.of(d) - Sized.of(x[~moving]).mapped(C[:, ~moving])
    return Region(rows, Sized.of(x[moving]).mapped(rows), C[:, moving], levels)


def _least(problem: Problem, g: Penalty, region: Region, start: Entries) -> Face:
    tolerance, found = problem.setting.field.tolerance, None
    if len(start) - len(region.A) >= GUESS_FROM:
        with suppress(PrecisionError, np.linalg.LinAlgError):
            found = descend(g.objective, region, *guess(g, region, start), tolerance)
    found = found or descend(g.objective, region, start, np.arange(0), tolerance)
    if isinstance(found, Ray):
        direction = np.zeros(len(g.rest))
        direction[g.moving] = found.direction
        raise falls_for_ever(float_direction(direction), g.is_quadratic)
    return found


def _gradient(problem: Problem, directions: Cone, g: Penalty, x: Sized, B: Matrix, zeta: Sized) -> Entries:
    """∇g(x*). Where an entry comes from large terms that cancel, Aᵀλ + Cᵀζ gives it better, and keeps its ties."""
    setting, field = problem.setting, problem.setting.field
    assert isinstance(field, Floats)
    slope = g.objective.slope(x.values) - x.with_values(0 * x.values).mapped(B.floats)
    if not np.isfinite(slope.sizes).all():
        raise undecided("the prior's slope at x* is past their range")
    if len(x.values) > TIDY_UP_TO:
        return slope.flushed(0)
    with field.unrecorded():
        A, bound = setting.A[setting.A.independent_rows()], directions.rows[directions.vanishing]
        rows = stack(A, bound[bound.independent_rows(A)]).floats
    target = slope - zeta.mapped(setting.C.floats.T)
    both = Elimination(rows.T, field.tolerance).lightest(target.sizes).solve(target[:, None])[:, 0]
    weights = np.concatenate([both[: A.height].flushed(0), field.decided(both[A.height :], "a multiplier at x*")])
    again = Sized.of(weights).mapped(rows.T) - Sized.of(-zeta.values).mapped(setting.C.floats.T)
    return np.where(again.sizes < slope.sizes, again.flushed(0), slope.flushed(0))
