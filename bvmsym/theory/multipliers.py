"""The multipliers of (14): one fixed choice, and the freedom that is left."""

from dataclasses import dataclass

import numpy as np

from bvmsym.algebra.field import Mask
from bvmsym.algebra.float_programmes import combination
from bvmsym.algebra.floats import Floats
from bvmsym.algebra.matrix import Matrix, beside, stack
from bvmsym.algebra.optimise import optimum_of
from bvmsym.algebra.programme import Programme
from bvmsym.algebra.quadratic import residual

LEAST_UP_TO = 30  # unknowns, past which a derivation in floats takes any valid ζ


@dataclass(frozen=True, eq=False)
class Multipliers:
    """∇g = Aᵀλ + Cᵀζ, with the ζ of least sum, then lexicographically least, and then the λ of least norm."""

    lam: Matrix
    zeta: Matrix
    lam_is_unique: bool
    zeta_is_unique: bool
    zeta_moves: Matrix
    """Columns that span the changes to ζ which keep (14) true, while ζ stays non-negative."""


def least_multipliers(A: Matrix, C: Matrix, grad_g: Matrix, carrying: Mask) -> Multipliers:
    """`carrying` marks the rows of C on which some valid ζ is positive: those that vanish on F₁."""
    n = A.height
    moves = beside(A.T, C[carrying].T).null_space
    rows = np.flatnonzero(carrying)
    zeta_moves = moves[n:, moves[n:].T.independent_rows()].scattered(carrying, C.height)
    freedom = moves[:n].is_zero(), not zeta_moves.width, zeta_moves
    if isinstance(A.field, Floats) and A.width > LEAST_UP_TO:
        lam, some = map(A.like, combination(A.floats, C.floats[rows], grad_g.floats[:, 0], A.field.tolerance))
        return Multipliers(lam, some.scattered(rows, C.height), *freedom)
    zeta: Matrix | None = None
    for aim in (None, *rows) if not moves[n:].is_zero() else ():
        if zeta is not None and aim in rows and not zeta[[aim]].nonzero_rows().item():
            rows = rows[rows != aim]
        elif aim is None or aim in rows:
            cost = np.ones(len(rows), dtype=int) if aim is None else (rows == aim).astype(int)
            best = optimum_of(_cheapest(A, C[rows], grad_g, Matrix.of(A.field, cost)))
            zeta = best.x[n:].scattered(rows, C.height)
            rows = rows[~best.zeta.nonzero_rows()]  # the optimal face is where these reduced costs vanish
        if stack(A, C[rows]).rank == A.rank + len(rows):
            break
    both = beside(A.T, C[rows].T).divide(grad_g)
    lam = residual(both[:n], A.T.null_space)
    return Multipliers(lam, both[n:].scattered(rows, C.height), *freedom)


def _cheapest(A: Matrix, C: Matrix, grad_g: Matrix, cost: Matrix) -> Programme:
    n, m = A.height, C.height
    bounds = beside(A.zeros(m, n), A.identity(m))
    return Programme(None, stack(A.zeros(n), cost), beside(A.T, C.T), grad_g, bounds, A.zeros(m))
