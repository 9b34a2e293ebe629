"""The derivation in floats: x* for any prior, and how close its decisions were."""

from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from bvmsym.algebra.cone import Cone
from bvmsym.algebra.descent import Face, Ray, Region, descend
from bvmsym.algebra.elimination import Elimination, Sized, undecided
from bvmsym.algebra.field import Entries, Mask
from bvmsym.algebra.floats import DRIFT, TOLERANCE, Floats
from bvmsym.algebra.matrix import Matrix, stack
from bvmsym.errors import NonUniqueSolutionError, OtherOrderError, PrecisionError
from bvmsym.model.phrases import float_direction
from bvmsym.model.setting import Setting
from bvmsym.theory.analysis import Analysis, analyse
from bvmsym.theory.float_checks import check_flat, check_kkt, check_steady, check_ties, check_truth
from bvmsym.theory.float_guess import guess
from bvmsym.theory.penalty import Penalty
from bvmsym.theory.problem import Problem
from bvmsym.theory.solution import Solution, check_convex_at, falls_for_ever, not_smooth_at, smooth_start, solution_cone

CLEAR = 100  # the factor by which a pivot must clear the tolerance
LARGE = 24  # unknowns
SKEW = 1e-5  # the least pivot of equations that are used as they are
FINE = 1e-12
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


def in_floats(setting: Setting, x_true: Matrix) -> Analysis:
    """The multipliers of constraints that bind on the whole solution set are left at zero, as they decide no face."""
    field, truth = setting.field, x_true.floats[:, 0]
    assert isinstance(field, Floats)
    check_truth(setting, truth, field)
    problem = Problem(setting, x_true)
    directions, g = solution_cone(problem), Penalty(setting.g, truth, np.arange(len(truth)), setting.P is not None)
    if not g.is_smooth(truth) and g.is_smooth(truth, "mpmath"):
        raise undecided("g or its derivatives at x_true are past their range")
    start = smooth_start(problem, directions, lambda point: g.is_smooth(point.floats[:, 0])).floats[:, 0]

    x, zeta, active = Sized.of(truth), Sized.of(np.zeros(setting.C.height)), problem.active.copy()
    face, flat = None, x_true[:, :0]
    if directions.dimension:
        moving, walls = directions.span.nonzero_rows(), (setting.C @ directions.span).nonzero_rows()
        part = replace(g, moving=np.flatnonzero(moving))
        face = _least(problem, part, _region(problem, directions, moving, walls), start[moving])
        point, pressure, active[walls] = _decided(face, field)
        x, zeta = x.replaced(moving, point), zeta.replaced(np.flatnonzero(walls)[face.binding], pressure)
        flat = x_true.like(face.flat).scattered(moving, len(moving))

    x_star = x_true.like(x.values)
    if not g.is_smooth(x.values):
        raise not_smooth_at(x_star)
    if face is not None:
        check_kkt(problem, face, x.values, moving)
        check_ties(face, part, field)
    B = g.hessian(x_star) if setting.P is None else setting.P
    check_convex_at(setting, x_star, B)
    slope = _gradient(problem, directions, g, x, B, zeta)
    analysis = _analysed(problem, g, Solution(x_star, x_star.like(slope), B, x_star.like(zeta.values), active))
    if face is not None:
        check_flat(g, x_star, flat.floats)
        check_steady(face)
    return analysis


def _decided(face: Face, field: Floats) -> tuple[Sized, Sized, Mask]:
    """x*, exactly on the bounds that it meets; the binding rows' multipliers; and the active rows."""
    C, d = face.region.C, face.region.d.flushed(0)
    x = field.decided(face.point, "an entry of x*", tolerance=face.tolerance)
    zeta = field.decided(face.zeta, "a multiplier at x*")
    active = field.decided(face.region.slack(face.point), "a constraint's slack at x*", tolerance=face.tolerance) == 0
    field.decided(face.slope.mapped(face.flat.T), "the prior's slope along a flat direction")
    for row in np.flatnonzero(active & (np.count_nonzero(C, axis=1) == 1)):
        x[C[row] != 0] = d[row] / C[row].sum()
    return face.point.with_values(x + 0.0), face.zeta.with_values(zeta), active


def _analysed(problem: Problem, g: Penalty, solution: Solution) -> Analysis:
    """`analyse`, whose refusal of a flat direction stands only if the flatness is not made by rounding."""
    try:
        return analyse(problem, solution)
    except (NonUniqueSolutionError, OtherOrderError) as refusal:
        z = np.array([] if refusal.direction is None else refusal.direction, dtype=float)
        if z.any() and not Sized.of(z).mapped(problem.setting.A.floats).flushed(TOLERANCE).any():
            check_flat(g, solution.x_star, z)
        raise


def _region(problem: Problem, directions: Cone, moving: Mask, walls: Mask) -> Region:
    """The solution set, in the unknowns that can move on it."""
    x, C, d = problem.x_true.floats[:, 0], problem.setting.C.floats[walls], problem.setting.d.floats[walls, 0]
    equations = directions.equations[:, moving]
    rows = equations.floats[equations.nonzero_rows()]
    block, point = Elimination(rows, equations.field.tolerance), Sized.of(x[moving])
    if block.shares[: len(block.pivots)].min(initial=1) > SKEW:
        rows = rows[block.lightest(np.abs(rows) @ point.sizes).rows]
        data = point.mapped(rows)
    else:  # the KKT equations would square this condition, and the reduced echelon form has none
        reduced = block.solve(Sized.of(rows))[block.pivots]
        rows = reduced.flushed(0)
        data = replace(point.mapped(rows), sizes=reduced.sizes @ point.sizes / DRIFT**2)
    return Region(rows, data, C[:, moving], Sized.of(d) - Sized.of(x[~moving]).mapped(C[:, ~moving]))


def _least(problem: Problem, g: Penalty, region: Region, start: Entries) -> Face:
    """Later steps take x* and its active rows as found. So a small problem's can be judged well below the tolerance."""
    field, found = problem.setting.field, None
    assert isinstance(field, Floats)
    tolerance = min(field.tolerance, FINE) if field.strict and not field.large else field.tolerance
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
    _ = setting.A.rank  # it is remembered, so it must be judged before the choice of rows, which is free
    with field.unrecorded():
        A, bound = setting.A[setting.A.independent_rows()], directions.rows[directions.vanishing]
        rows = stack(A, bound[bound.independent_rows(A)]).floats
    target = slope - zeta.mapped(setting.C.floats.T)
    both = Elimination(rows.T, field.tolerance).lightest(target.sizes).solve(target[:, None])[:, 0]
    weights = np.concatenate([both[: A.height].flushed(0), field.decided(both[A.height :], "a multiplier at x*")])
    again = Sized.of(weights).mapped(rows.T) - Sized.of(-zeta.values).mapped(setting.C.floats.T)
    is_better = (again.sizes < slope.sizes) & slope.with_values(slope.values - again.values).is_noise(DRIFT)
    return np.where(is_better, again.flushed(0), slope.flushed(0))
