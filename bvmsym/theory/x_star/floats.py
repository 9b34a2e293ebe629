"""x* in floats, for any prior."""

from contextlib import suppress
from dataclasses import replace
from typing import cast

import numpy as np

from bvmsym.algebra.cones.cone import Cone
from bvmsym.algebra.fields.elimination import TOLERANCE, Elimination, Sized, undecided
from bvmsym.algebra.fields.field import Entries
from bvmsym.algebra.fields.floats import DRIFT, Floats
from bvmsym.algebra.matrix import Matrix, stack
from bvmsym.algebra.programmes.descent import Face, Ray, Region, descend
from bvmsym.arrays import Mask
from bvmsym.errors import NonUniqueSolutionError, OtherOrderError, PrecisionError
from bvmsym.inputs.phrases import float_direction
from bvmsym.model.truth import Truth
from bvmsym.theory.geometry import Geometry
from bvmsym.theory.kinks import lifted
from bvmsym.theory.problem import Problem
from bvmsym.theory.solution import Solution
from bvmsym.theory.x_star.float_checks import check_flat, check_kkt, check_range, check_steady, check_ties, check_truth
from bvmsym.theory.x_star.float_guess import guess
from bvmsym.theory.x_star.penalty import Penalty
from bvmsym.theory.x_star.refusals import check_convex_at, falls_for_ever, not_smooth_at
from bvmsym.theory.x_star.start import smooth_start, solution_cone

LARGE = 24  # unknowns
SKEW = 1e-5  # the least pivot of equations that are used as they are
FINE = 1e-12
GUESS_FROM = 20  # free directions, from which a guess at the binding constraints saves time
TIDY_UP_TO = 300  # unknowns, up to which ∇g is cleared of rounding through its multipliers


def in_floats(problem: Problem) -> Geometry:
    """The multipliers of constraints that bind on the whole solution set are left at zero, as they decide no face."""
    truth = lifted(truth_in_floats(problem))
    field = cast(Floats, truth.model.field)
    model, x_true, given = truth.model, truth.x_true, truth.x_true.floats[:, 0]
    directions, g = solution_cone(truth), Penalty(model.g, given, np.arange(len(given)), model.P is not None)
    if not g.is_smooth(given) and g.is_smooth(given, "mpmath"):
        raise undecided("g or its derivatives at x_true are past their range")
    start = smooth_start(truth, directions, lambda point: g.is_smooth(point.floats[:, 0])).floats[:, 0]

    x, zeta, active = Sized.of(given), Sized.of(np.zeros(model.C.height)), truth.active.copy()
    face, flat = None, x_true[:, :0]
    if directions.dimension:
        moving, constraints = directions.span.nonzero_rows(), (model.C @ directions.span).nonzero_rows()
        part = replace(g, moving=np.flatnonzero(moving))
        face = _least(field, part, _region(truth, directions, moving, constraints), start[moving])
        point, pressure, active[constraints] = _decided(face, field)
        x, zeta = x.replaced(moving, point), zeta.replaced(np.flatnonzero(constraints)[face.binding], pressure)
        flat = x_true.like(face.flat).scattered(moving, len(moving))

    x_star = x_true.like(x.values)
    if not g.is_smooth(x.values):
        raise not_smooth_at(x_star)
    if face is not None:
        check_kkt(truth, face, x.values, moving)
        check_ties(face, part, field)
    B = g.hessian(x_star) if model.P is None else model.P
    check_convex_at(model, x_star, B)
    slope = _gradient(field, truth, directions, g, x, B, zeta)
    geometry = _with_four_scales(truth, g, Solution(x_star, x_star.like(slope), B, x_star.like(zeta.values), active))
    if face is not None:
        check_flat(g, x_star, flat.floats)
        check_steady(face)
    return geometry


def truth_in_floats(problem: Problem) -> Truth:
    # A tolerance above the default says that the input is that rough, so all that lies within it is zero.
    field = Floats(problem.tolerance, strict=problem.tolerance <= TOLERANCE, large=problem.model.p > LARGE)
    if problem.has_truth:
        model, x_true = problem.read(field)
        check_truth(model, x_true.floats[:, 0], field)
    truth = Truth(model, x_true) if problem.has_truth else problem.truth(field)
    if truth.is_fitted:
        check_range(truth)
    return truth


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


def _with_four_scales(truth: Truth, g: Penalty, solution: Solution) -> Geometry:
    """A refusal of a flat direction stands only if the flatness is not made by rounding."""
    geometry = Geometry(truth, solution)
    try:
        geometry.require_four_scales()
        return geometry
    except (NonUniqueSolutionError, OtherOrderError) as refusal:
        z = np.array([] if refusal.direction is None else refusal.direction, dtype=float)
        if z.any() and not Sized.of(z).mapped(truth.equations.floats).flushed(TOLERANCE).any():
            check_flat(g, solution.x_star, z)
        raise


def _region(truth: Truth, directions: Cone, moving: Mask, constraints: Mask) -> Region:
    """The solution set, in the unknowns that can move on it."""
    x, C, d = truth.x_true.floats[:, 0], truth.model.C.floats[constraints], truth.model.d.floats[constraints, 0]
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


def _least(field: Floats, g: Penalty, region: Region, start: Entries) -> Face:
    """Later steps take x* and its active rows as found. So a small problem's can be judged well below the tolerance."""
    found = None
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


def _gradient(field: Floats, truth: Truth, directions: Cone, g: Penalty, x: Sized, B: Matrix, zeta: Sized) -> Entries:
    """∇g(x*). Where an entry comes from large terms that cancel, Aᵀλ + Cᵀζ gives it better, and keeps its ties."""
    own = g.objective.slope(x.values)
    slope = own - x.with_values(0 * x.values).mapped(B.floats)
    if not np.isfinite(slope.sizes).all():
        raise undecided("the prior's slope at x* is past their range")
    if len(x.values) > TIDY_UP_TO:
        return slope.flushed(0)
    truth.equations.record_rank()
    with field.unrecorded():
        A, bound = truth.equations[truth.equations.independent_rows()], directions.rows[directions.vanishing]
        rows = stack(A, bound[bound.independent_rows(A)]).floats
    target = slope - zeta.mapped(truth.model.C.floats.T)
    both = Elimination(rows.T, field.tolerance).lightest(target.sizes).solve(target[:, None])[:, 0]
    weights = np.concatenate([both[: A.height].flushed(0), field.decided(both[A.height :], "a multiplier at x*")])
    again = Sized.of(weights).mapped(rows.T) - Sized.of(-zeta.values).mapped(truth.model.C.floats.T)
    change = slope.with_values(slope.values - again.values)
    is_slight = (np.abs(change.values) <= 100 * TOLERANCE * own.sizes) | (again.flushed(0) == 0)
    is_better = (again.sizes < slope.sizes) & change.is_noise(DRIFT) & is_slight
    return np.where(is_better, again.flushed(0), slope.flushed(0))
