"""What an x* in floats must pass before it is returned. Each failure is a `PrecisionError`."""

import numpy as np

from bvmsym.algebra.fields.elimination import ROUNDING, TOLERANCE, Sized, undecided
from bvmsym.algebra.fields.field import Entries
from bvmsym.algebra.fields.floats import DRIFT, Floats
from bvmsym.algebra.matrix import Matrix
from bvmsym.algebra.programmes.descent import Face
from bvmsym.arrays import Mask
from bvmsym.model.in_field import ModelInField
from bvmsym.model.truth import Truth
from bvmsym.theory.x_star.penalty import Penalty


def check_kkt(truth: Truth, face: Face, x: Entries, moving: Mask) -> None:
    """Each of the KKT conditions, beside its own terms, for the numbers as they are returned."""
    tolerance = 100 * max(face.tolerance, TOLERANCE)
    point, multipliers = Sized.of(x), Sized.of(face.multipliers.flushed(face.tolerance))
    if face.tolerance > TOLERANCE:  # what the user lets count as zero is then missing from the sums
        point = point.replaced(moving, face.point.with_values(x[moving]))
        multipliers = face.multipliers.with_values(multipliers.values)
    misfit = (point - Sized.of(truth.x_true.floats[:, 0])).mapped(truth.equations.floats)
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


def check_truth(model: ModelInField, x: Entries, field: Floats) -> None:
    """The constraints and means at x_true. These sums come straight from the input, so they are judged at any size."""
    own, offset = len(model.own_rows), model.offset.floats
    sums = [(model.C.floats[:own], -model.d.floats[:own], "a constraint's slack at x_true")]
    for bound in model.noise.bounds:
        constants = np.hstack([offset, np.full_like(offset, -float(bound.level))])
        sums.append((model.A.floats, constants, "a mean's distance from its bound"))
    for rows, constants, name in sums:
        total = Sized.of(rows @ x + constants.sum(axis=1), np.abs(rows) @ np.abs(x) + np.abs(constants).sum(axis=1))
        tied = (field.decided(total, name) == 0) & (total.sizes > 0)
        _check_seen(np.hstack([rows[tied] * x, constants[tied]]), total.sizes[tied], field)


def check_range(truth: Truth) -> None:
    """A derivative of the likelihood that underflowed or overflowed would read as a scale of another order."""
    predictor = truth.independent_predictor
    sizes = np.abs(predictor.floats[:, 0])
    for local, rows in truth.groups:
        ordered = sorted(rows[sizes[rows] > 0], key=sizes.__getitem__)
        for formula in (local.slope, local.curvature):
            for value in truth.model.per_row(formula, predictor, ordered[:1] + ordered[-1:]):
                if value.is_Float and value and not 1e-300 < abs(value) < 1e300:
                    raise undecided("the likelihood's derivatives at the exact data are past their range")


def check_ties(face: Face, g: Penalty, field: Floats) -> None:
    """The ties at x*, against the least term of each KKT equation that bears on them."""
    system, region, p = face.system, face.region, len(face.x)
    slack, loose = region.slack(face.point), ~np.isin(np.arange(len(region.C)), face.binding)
    touching, idle, zero = (part.flushed(face.tolerance) == 0 for part in (slack, face.zeta, face.point))
    touching, zero = touching & loose, zero & ~region.C[face.binding].any(axis=0)
    if not (touching.any() or idle.any() or zero.any()):
        return

    data, levels = np.abs(region.A * g.rest[g.moving]), np.abs(region.d.flushed(0))
    # In a large problem, some term of a smooth g is always too slight to see, and few ties depend on it.
    slopes = np.zeros(p) if field.large and not g.is_quadratic else g.least_terms(face.point.flushed(0))
    least = np.concatenate([slopes, data.min(axis=1, initial=np.inf, where=data > 0), levels[face.binding]])
    parts = system.influence * np.where(least < np.inf, least, 0)
    own = Sized.of(parts[:p]).mapped(region.C[touching]).flushed(field.tolerance)
    _check_seen(np.column_stack([own, levels[touching]]), slack.sizes[touching], field)
    _check_seen(parts[p + len(region.A) :][idle], face.zeta.sizes[idle], field)
    _check_seen(parts[:p][zero], face.point.sizes[zero], field)


def _check_seen(terms: Entries, sizes: Entries, field: Floats) -> None:
    """Each row of terms sums to a tie. It stands only if each of them is large enough to have broken it."""
    if field.strict and ((terms != 0) & (np.abs(terms) <= DRIFT * field.rounding * sizes[:, None])).any():
        raise undecided("a tie rests on a term that is lost in the rounding of larger ones")


def check_flat(g: Penalty, x: Matrix, directions: Entries) -> None:
    """A direction of no curvature must be one for each term of g, and not just for their sum in floats."""
    if any(g.curves_along(x, z) for z in directions.T):
        raise undecided("g's curvature at x* is lost in rounding, along a direction that A does not see")
