"""Programmes in floats, by solvers that stay quick and steady on large, degenerate problems."""

import numpy as np

from bvmsym.algebra.field import Entries, Mask
from bvmsym.algebra.floats import balanced
from bvmsym.errors import PrecisionError


def stuck_rows(rows: Entries, tolerance: float) -> Mask:
    """The rows that vanish on all of {rows @ z ≥ 0}: maximise Σt with rows @ z ≥ t and 0 ≤ t ≤ 1."""
    from scipy import linalg, optimize, sparse

    filled, stuck = rows.any(axis=1), np.ones(len(rows), dtype=bool)
    if not filled.any():
        return stuck
    # Only the space of the rows' values matters, and an orthonormal basis of it suits the solver best.
    values = linalg.orth(rows[filled] / np.linalg.norm(rows[filled], axis=1, keepdims=True), rcond=tolerance)
    m, p = values.shape
    below = sparse.hstack([sparse.csr_array(-values), sparse.eye_array(m)])
    found = optimize.linprog([0] * p + [-1] * m, below, np.zeros(m), bounds=[(-1e6, 1e6)] * p + [(0, 1)] * m)
    if found.status:
        raise PrecisionError("A face of the cone could not be settled in floats.\nTry another tolerance.")
    stuck[filled] = found.x[p:] < 0.5
    return stuck


def best_step(P: Entries, q: Entries, walls: Entries, slack: Entries) -> tuple[Entries, Entries]:
    """Minimise ½tᵀPt + qᵀt with walls @ t + slack ≥ 0, for a definite P and slack ≥ 0. Gives t and the multipliers.

    It becomes a least-distance problem, and that a non-negative least squares one (Lawson and Hanson, 1974).
    """
    from scipy import linalg, optimize

    root = linalg.cholesky(P, lower=True)
    pull, normals = (linalg.solve_triangular(root, M, lower=True) for M in (q, walls.T))
    size, lengths, multipliers = np.linalg.norm(pull), np.linalg.norm(normals, axis=0), np.zeros(len(slack))
    if size and len(slack):
        levels = (pull @ normals - slack) / lengths / size
        system, target = np.vstack([normals / lengths, levels]), np.eye(1, len(q) + 1, len(q))[0]
        weights = optimize.nnls(system, target, maxiter=30 * len(slack) + 100)[0]
        multipliers = size * weights / lengths / (1 - levels @ weights)
    return linalg.solve_triangular(root.T, normals @ multipliers - pull), multipliers


def combination(A: Entries, C: Entries, target: Entries, tolerance: float) -> tuple[Entries, Entries]:
    """λ and ζ ≥ 0 with Aᵀλ + Cᵀζ = target, where they are known to exist."""
    from scipy import linalg, optimize

    scaled, rows, columns = balanced(A)
    unseen, zeta = linalg.null_space(scaled, rcond=tolerance).T * columns, np.zeros(len(C))
    if len(unseen) and len(C):
        seen_too = np.linalg.norm(unseen @ C.T, axis=0) <= tolerance * np.linalg.norm(C * columns, axis=1)
        if not seen_too.all():
            zeta[~seen_too] = optimize.nnls(unseen @ C[~seen_too].T, unseen @ target, maxiter=30 * len(C) + 100)[0]
        zeta[zeta * np.linalg.norm(C * columns, axis=1) <= tolerance * np.abs(target * columns).max()] = 0
    return rows * linalg.lstsq(scaled.T, columns * (target - C.T @ zeta), cond=tolerance)[0], zeta
