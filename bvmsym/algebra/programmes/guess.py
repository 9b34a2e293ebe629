"""A floating-point guess at a programme's solution. Nothing here is trusted."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from bvmsym.algebra.programmes.programme import Programme

Floats = NDArray[np.float64]
TINY = 1e-300


@dataclass(frozen=True)
class Guess:
    x: Floats
    lam: Floats
    zeta: Floats
    confidence: Floats
    """For each inequality, log10 of its multiplier over its slack: large where it binds, near 0 at a tie."""
    looks_infeasible: bool = False


def guess(programme: Programme) -> Guess | None:
    """An interior-point solution, which lies inside the optimal face. None where floats give nothing."""
    try:
        P = None if programme.P is None else programme.P.floats
        q, A, b, C, d = (part.floats for part in (programme.q, programme.A, programme.b, programme.C, programme.d))
    except OverflowError:
        return None
    with np.errstate(all="ignore"):
        return interior_point(P, q.ravel(), A, b.ravel(), C, d.ravel())


def interior_point(P: Floats | None, q: Floats, A: Floats, b: Floats, C: Floats, d: Floats) -> Guess | None:
    """Clarabel's solution, after the rows, the unknowns and the objective are brought to unit size."""
    import clarabel
    from scipy import sparse

    rows = np.vstack([A, -C])
    row_size = _size(np.abs(rows).max(axis=1, initial=0))
    levels = np.concatenate([b, -d]) / row_size
    curvature = 0.0 if P is None else np.abs(P).max()
    unit = float(_size(np.abs(levels).max(initial=0) or (np.abs(q).max() / curvature if curvature else 0)))
    cost = float(_size(max(np.abs(q).max(), curvature * unit)))
    if not np.isfinite([unit, cost]).all():
        return None

    settings = clarabel.DefaultSettings()
    settings.verbose = False
    settings.max_threads = 1
    settings.tol_gap_abs = settings.tol_gap_rel = 1e-12
    settings.tol_feas = 1e-10
    solution = clarabel.DefaultSolver(
        sparse.csc_matrix((len(q), len(q)) if P is None else np.triu(P) * (unit / cost)),
        q / cost,
        sparse.csc_matrix(rows / row_size[:, None]),
        levels / unit,
        [clarabel.ZeroConeT(len(b)), clarabel.NonnegativeConeT(len(d))],
        settings,
    ).solve()

    n, dual, slack = len(b), np.array(solution.z), np.array(solution.s)
    x, multipliers = np.array(solution.x) * unit, dual * cost / row_size
    if not (np.isfinite(x).all() and np.isfinite(multipliers).all()):
        return None
    confidence = np.log10(np.maximum(dual[n:], TINY)) - np.log10(np.maximum(slack[n:], TINY))
    return Guess(
        x, -multipliers[:n], multipliers[n:], confidence, solution.status == clarabel.SolverStatus.PrimalInfeasible
    )


def _size(value: Floats | float) -> Floats:
    return np.where(value > 0, value, 1.0)
