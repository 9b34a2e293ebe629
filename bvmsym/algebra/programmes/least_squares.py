"""Programmes in floats, by solvers that stay quick and steady on large, degenerate problems."""

from contextlib import suppress
from itertools import product
from typing import cast

import numpy as np

from bvmsym.algebra.fields.elimination import Sized, undecided
from bvmsym.algebra.fields.field import Entries
from bvmsym.algebra.fields.floats import DRIFT, Floats
from bvmsym.algebra.fields.scaling import balanced
from bvmsym.algebra.matrix import Matrix
from bvmsym.algebra.programmes.descent import Quadratic, Ray, Region, descend
from bvmsym.arrays import Indices, Mask
from bvmsym.errors import PrecisionError

RIDGE = 1e-7
PIVOT_UP_TO = 24  # rows of a cone


def stuck_rows(rows: Matrix, equations: Matrix) -> Mask:
    """In floats, the rows that vanish on all of {rows @ z ≥ 0, equations @ z = 0}."""
    field, on_span = cast(Floats, rows.field), rows @ equations.null_space
    stuck = ~on_span.nonzero_rows()
    if (~stuck).sum() > PIVOT_UP_TO:
        stuck[~stuck] = _stuck_by_projection(_on_steady_basis(rows[~stuck], equations), field.tolerance)
    else:
        stuck[~stuck] = _stuck_by_pivots(on_span.floats[~stuck], field)
    return stuck


def _on_steady_basis(rows: Matrix, equations: Matrix) -> Entries:
    """The rows on an orthonormal basis of the null space, in balanced units. The echelon form's can be too skew."""
    from scipy import linalg

    moving, width = equations.null_space.nonzero_rows(), equations.null_space.width
    core = equations.floats[:, moving]
    core = core[core.any(axis=1)]
    scaled = balanced(np.vstack([core, rows.floats[:, moving]]))[0]
    if not len(core):
        return scaled
    return np.asarray(
        scaled[len(core) :] @ linalg.svd(scaled[: len(core)], full_matrices=len(core) < moving.sum())[2][-width:].T
    )


def _stuck_by_pivots(rows: Entries, field: Floats) -> Mask:
    """Raise one row at a time. A row whose proof is in doubt may be settled by another's, or by a finer search."""
    stuck, free = np.zeros((2, len(rows)), dtype=bool)
    for tolerance, row in product((field.tolerance, DRIFT * field.rounding), range(len(rows))):
        if not (stuck | free)[row]:
            try:
                is_free, settled = _raised(rows, row, field, tolerance)
                (free if is_free else stuck)[[row, *settled]] = True
            except PrecisionError as error:
                doubt = error
    if not (stuck | free).all():
        raise doubt
    if (stuck & free).any():
        raise undecided("a constraint seems both to bind on a whole cone and to leave it")
    return stuck


def _raised(rows: Entries, row: int, field: Floats, tolerance: float) -> tuple[bool, Indices]:
    """Either a ray frees the row and others, or its multipliers show which rows hold it at zero.

    The search passes over signs within its tolerance, so the field judges any that would void the proof.
    """
    origin, name = np.zeros(rows.shape[1]), "a constraint's slope or multiplier on a cone"
    cone = Region(rows[:0], Sized.of(origin[:0]), rows, Sized.of(np.zeros(len(rows))))
    found = descend(Quadratic(np.outer(origin, origin), Sized.of(-rows[row])), cone, origin, np.arange(0), tolerance)
    if isinstance(found, Ray):
        slopes = Sized.of(found.direction).mapped(rows)
        field.decided(slopes[(slopes.values < 0) | (np.arange(len(rows)) == row)], name, DRIFT)
        return True, np.flatnonzero(slopes.flushed(field.tolerance) > 0)
    zeta = found.zeta
    if field.decided(found.slope - zeta.mapped(found.rows.T), name, DRIFT).any():
        raise undecided("the multipliers that they find for a cone do not meet their equations")
    # A finer search may be stopped by rounding alone, and its multipliers are then small beside their sizes.
    field.decided(
        zeta[zeta.values < 0] if tolerance == field.tolerance else Sized.of(zeta.values, zeta.sizes), name, DRIFT
    )
    return False, found.binding[zeta.flushed(field.tolerance) > 0]


def _stuck_by_projection(rows: Entries, tolerance: float) -> Mask:
    """For many rows, by non-negative least squares.

    The rows' sum, projected on that cone, is zero only if they all do. Otherwise the rows that are positive there can
    be made as large as one likes, and so are dropped.
    """
    from scipy import linalg

    stuck = np.ones(len(rows), dtype=bool)
    while len(left := np.flatnonzero(stuck & rows.any(axis=1))):
        # Only the space of the rows' values matters, and an orthonormal basis of it rounds least.
        values = linalg.orth(rows[left] / np.linalg.norm(rows[left], axis=1, keepdims=True), rcond=tolerance)
        # Without the ridge, vast weights on the stuck rows would turn their rounding errors into a direction.
        system = np.vstack([values.T, RIDGE * np.eye(len(left))])
        weights = 1 + _nonnegative_fit(system, np.concatenate([-values.sum(axis=0), np.zeros(len(left))]))
        free = values @ (weights @ values) > 100 * tolerance * np.linalg.norm(weights)
        if not free.any():
            break
        stuck[left[free]] = False
    return stuck


def _nonnegative_fit(system: Entries, target: Entries) -> Entries:
    """Non-negative least squares. SciPy's quick solver can stop short, so its KKT conditions are checked."""
    from scipy.optimize import lsq_linear, nnls

    def is_least(weights: Entries) -> bool:
        slope = (system @ weights - target) @ system
        size = np.linalg.norm(system, axis=0) * np.linalg.norm(np.abs(system) @ weights + np.abs(target))
        return bool((np.where(weights > 0, np.abs(slope), -slope) <= 1e-10 * size).all() and weights.min() >= 0)

    with suppress(RuntimeError):
        if is_least(weights := nnls(system, target, maxiter=30 * system.shape[1] + 100)[0]):
            return np.asarray(weights)
    if is_least(weights := np.maximum(lsq_linear(system, target, (0, np.inf), "bvls", tol=1e-14).x, 0)):
        return np.asarray(weights)
    raise undecided("a least squares problem does not settle")


def best_step(P: Entries, q: Entries, constraints: Entries, slack: Entries) -> tuple[Entries, Entries]:
    """Minimise ½tᵀPt + qᵀt with constraints @ t + slack ≥ 0, for a definite P and slack ≥ 0. Gives t and multipliers.

    It becomes a least-distance problem, and that a non-negative least squares one (Lawson and Hanson, 1974).
    """
    from scipy import linalg

    root = linalg.cholesky(P, lower=True)
    pull, normals = (linalg.solve_triangular(root, M, lower=True) for M in (q, constraints.T))
    size, lengths, multipliers = np.linalg.norm(pull), np.linalg.norm(normals, axis=0), np.zeros(len(slack))
    if size and len(slack):
        levels = (pull @ normals - slack) / lengths / size
        system, target = np.vstack([normals / lengths, levels]), np.eye(1, len(q) + 1, len(q))[0]
        weights = _nonnegative_fit(system, target)
        multipliers = size * weights / lengths / (1 - levels @ weights)
    return linalg.solve_triangular(root.T, normals @ multipliers - pull), multipliers


def combination(A: Entries, C: Entries, target: Entries, tolerance: float) -> tuple[Entries, Entries]:
    """λ and ζ ≥ 0 with Aᵀλ + Cᵀζ = target, where they are known to exist."""
    from scipy import linalg

    scaled, rows, columns = balanced(A)
    unseen, zeta = linalg.null_space(scaled, rcond=tolerance).T, np.zeros(len(C))
    if len(unseen) and len(C):
        # A slight ridge keeps ζ small where a positive combination of C's rows is also one of A's.
        lengths, aim = np.linalg.norm(C * columns, axis=1), target * columns
        system = np.vstack([unseen @ (C * columns).T / lengths, RIDGE * np.eye(len(C))])
        weights = _nonnegative_fit(system, np.concatenate([unseen @ aim, zeta]))
        zeta = weights * (weights > tolerance * np.abs(aim).max()) / lengths
    return rows * linalg.lstsq(scaled.T, columns * (target - C.T @ zeta), cond=tolerance)[0], zeta
