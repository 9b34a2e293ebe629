"""Programmes in floats, by solvers that stay quick and steady on large, degenerate problems."""

import numpy as np

from bvmsym.algebra.field import Entries, Mask
from bvmsym.algebra.floats import balanced
from bvmsym.algebra.matrix import Matrix
from bvmsym.errors import PrecisionError

RIDGE = 1e-7


def steady_kernel(equations: Matrix) -> Matrix:
    """A basis of the null space from singular vectors. The echelon form's can be too skew to compute with."""
    from scipy import linalg

    moving = equations.null_space.nonzero_rows()
    core, width = equations.floats[:, moving], equations.null_space.width
    scaled, _, columns = balanced(core[core.any(axis=1)])
    vectors = linalg.svd(scaled, full_matrices=len(scaled) < moving.sum())[2] if scaled.size else np.eye(width)
    return equations.like(columns[:, None] * vectors[len(vectors) - width :].T).scattered(moving, equations.width)


def stuck_rows(rows: Entries, tolerance: float) -> Mask:
    """The rows that vanish on all of {rows @ z ≥ 0}.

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
    from scipy.optimize import nnls

    try:
        return np.asarray(nnls(system, target, maxiter=30 * system.shape[1] + 100)[0])
    except RuntimeError:
        raise PrecisionError("A step could not be settled in floats.\nTry another tolerance.") from None


def best_step(P: Entries, q: Entries, walls: Entries, slack: Entries) -> tuple[Entries, Entries]:
    """Minimise ½tᵀPt + qᵀt with walls @ t + slack ≥ 0, for a definite P and slack ≥ 0. Gives t and the multipliers.

    It becomes a least-distance problem, and that a non-negative least squares one (Lawson and Hanson, 1974).
    """
    from scipy import linalg

    root = linalg.cholesky(P, lower=True)
    pull, normals = (linalg.solve_triangular(root, M, lower=True) for M in (q, walls.T))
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
