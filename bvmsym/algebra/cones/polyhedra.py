"""What follows from a system of linear inequalities."""

import numpy as np

from bvmsym.algebra.matrix import Matrix
from bvmsym.algebra.programmes.optimise import minimise
from bvmsym.algebra.programmes.programme import Programme
from bvmsym.arrays import Mask


def implied(C: Matrix, d: Matrix, rows: Matrix, levels: Matrix) -> Mask:
    """Which of the inequalities rows @ x ≥ levels hold on the whole of the non-empty polyhedron Cx ≥ d."""
    if not rows.height:
        return np.zeros(0, dtype=bool)
    # By Farkas's lemma a row is implied when it is a non-negative combination. Try all rows in one basis first.
    simple = np.flatnonzero(C.pattern.sum(axis=1) == 1)
    is_box = C.field.rounds and C.pattern[simple].any(axis=0).all()  # floats would choose their pivots by size
    basis = simple[C[simple].independent_rows()] if is_box else C.independent_rows()
    weights = C[basis].T.solve(rows.T)
    holds = np.zeros(rows.height, dtype=bool)
    if weights is not None:
        holds = weights.nonnegative().all(axis=0) & (weights.T @ d[basis] - levels).nonnegative()[:, 0]
        if len(basis) == C.height:
            return holds
    for i in np.flatnonzero(~holds):
        lowest = minimise(Programme(None, rows[[i]].T, C[:0], d[:0], C, d))
        holds[i] = lowest is not None and (rows[[i]] @ lowest.x - levels[[i]]).nonnegative().item()
    return holds
