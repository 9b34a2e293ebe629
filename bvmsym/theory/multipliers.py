"""The multipliers of (14): one fixed choice, and the freedom that is left."""

from dataclasses import dataclass, replace

import numpy as np

from bvmsym.algebra.fields.elimination import TOLERANCE, Elimination, Sized, undecided
from bvmsym.algebra.matrix import Matrix, beside, stack
from bvmsym.algebra.programmes.least_squares import combination
from bvmsym.algebra.programmes.optimise import optimum_of
from bvmsym.algebra.programmes.programme import Programme
from bvmsym.algebra.quadratic import least_norm, residual
from bvmsym.arrays import Indices, Mask

LEAST_UP_TO = 30  # unknowns, past which a derivation in floats takes any valid ζ
CORRECTIONS = 4
INVALID = "the multipliers that they find do not meet the KKT conditions"


@dataclass(frozen=True, eq=False)
class Multipliers:
    """∇g = Aᵀλ + Cᵀζ, with the ζ of least sum, then lexicographically least, and then the λ of least norm."""

    lam: Matrix
    zeta: Matrix
    lam_is_unique: bool
    zeta_is_unique: bool
    zeta_moves: Matrix
    """Columns that span the changes to ζ which keep (14) true, while ζ stays non-negative."""
    kappa: Matrix | None = None
    """With kinks, ∇g stands for the smooth part's gradient plus Kᵀκ, where κₖ is a slope of |·| at Kₖx* - kₖ."""

    def of_kinks(self, sides: Indices) -> "Multipliers":
        """From those of the lifted problem, whose first 2m constraints are the two sides of each kink."""
        m, field = len(sides), self.zeta.field
        moves = self.zeta_moves[2 * m :]
        moves = moves[:, moves.T.independent_rows()]
        kappa = self.zeta[:m] - self.zeta[m : 2 * m]
        if field.working:
            kappa = kappa.like(np.where(sides != 0, field.array(sides.tolist()), kappa.entries[:, 0]))
        return Multipliers(self.lam, self.zeta[2 * m :], self.lam_is_unique, not moves.width, moves, kappa)


def least_multipliers(A: Matrix, C: Matrix, grad_g: Matrix, carrying: Mask) -> Multipliers:
    """`carrying` marks the rows of C on which some valid ζ is positive: those that vanish on F₁."""
    if len(A.enough_rows) < A.height:
        short = A[A.enough_rows]
        found = least_multipliers(short, C, grad_g, carrying)
        lam = _projected(found.lam.scattered(A.enough_rows, A.height), A[:, short.T.independent_rows()])
        return replace(found, lam=lam, lam_is_unique=False)
    n = A.height
    moves = beside(A.T, C[carrying].T).null_space
    rows = np.flatnonzero(carrying)
    zeta_moves = moves[n:, moves[n:].T.independent_rows()].scattered(carrying, C.height)
    freedom = moves[:n].is_zero(), not zeta_moves.width, zeta_moves
    if A.field.rounds and A.width > LEAST_UP_TO:
        with A.field.unrecorded():
            lam, some = _any_multipliers(A, C[rows], grad_g)
        return Multipliers(lam, some.scattered(rows, C.height), *freedom)
    zeta: Matrix | None = None
    for aim in (None, *rows) if not moves[n:].is_zero() else ():
        if zeta is not None and aim in rows and not zeta[[aim]].nonzero_rows().item():
            rows = rows[rows != aim]
        elif aim is None or aim in rows:
            cost = np.ones(len(rows), dtype=int) if aim is None else (rows == aim).astype(int)
            best = optimum_of(_cheapest(*_without_lambda(A, C[rows], grad_g), Matrix.of(A.field, cost)))
            zeta = best.x[best.x.height - len(rows) :].scattered(rows, C.height)
            rows = rows[~best.zeta.nonzero_rows()]  # the optimal face is where these reduced costs vanish
        if stack(A, C[rows]).rank == A.rank + len(rows):
            break
    both = beside(A.T, C[rows].T).divide(grad_g)
    zeta = both[n:].scattered(rows, C.height)
    if A.field.rounds:
        return Multipliers(_shortest(A, C, grad_g, both[:n], zeta), zeta, *freedom)
    if n > 2 * A.rank:  # the same projection, through the smaller of the two spaces
        return Multipliers(_projected(both[:n], A[:, A.T.independent_rows()]), zeta, *freedom)
    return Multipliers(residual(both[:n], A.T.null_space), zeta, *freedom)


def _projected(lam: Matrix, columns: Matrix) -> Matrix:
    """Onto the span of independent columns of A, which gives the λ of least norm."""
    return lam - residual(lam, columns)


def _shortest(A: Matrix, C: Matrix, grad_g: Matrix, lam: Matrix, zeta: Matrix) -> Matrix:
    """λ of least norm in floats, once it meets (14) entry by entry. A small entry may need the λ that was given."""
    with A.field.unrecorded():
        for choice in (least_norm(A.T, A.T @ lam), lam) if A.rank < A.height else (lam,):
            if _are_valid(A, C, grad_g, choice, zeta):
                return choice
    raise undecided(INVALID)


def _any_multipliers(A: Matrix, C: Matrix, grad_g: Matrix) -> tuple[Matrix, Matrix]:
    """Least squares proposes them, and they are then corrected to meet (14) entry by entry."""
    n = A.height
    lam, zeta = map(A.like, combination(A.floats, C.floats, grad_g.floats[:, 0], A.field.tolerance))
    if A.field.tolerance > TOLERANCE:  # A's rank is then cut short, and (14) can hold only as a whole
        terms = stack(A * lam, C * zeta, -grad_g.T).floats
        if A.field.negligible(terms.sum(axis=0), np.abs(terms).sum(axis=0)):
            return lam, zeta
    for _ in range(CORRECTIONS):
        if _are_valid(A, C, grad_g, lam, zeta):
            return lam, zeta
        used = zeta.signs()[:, 0] > 0
        rows, near = stack(A, C[used]).floats.T, stack(lam, zeta[used]).floats
        mended = Elimination(rows, A.field.tolerance).corrected(near, Sized.of(grad_g.floats)).flushed(0)
        lam, zeta = A.like(mended[:n]), A.like(mended[n:]).scattered(used, C.height)
    both = optimum_of(_cheapest(A, C, grad_g, A.ones(C.height))).x
    if not _are_valid(A, C, grad_g, both[:n], both[n:]):
        raise undecided(INVALID)
    return both[:n], both[n:]


def _are_valid(A: Matrix, C: Matrix, grad_g: Matrix, lam: Matrix, zeta: Matrix) -> bool:
    return bool((stack(A, C, -grad_g.T).T @ stack(lam, zeta, A.ones(1))).is_zero() and zeta.nonnegative().all())


def _without_lambda(A: Matrix, C: Matrix, grad_g: Matrix) -> tuple[Matrix, Matrix, Matrix]:
    """Where A sees whole unknowns, λ can match any slope in them, so their equations may go."""
    unseen = A.null_space.pattern.any(axis=1) if A.field.exact and not A.field.has_parameters else None
    if unseen is None or unseen.all() or not unseen.any():
        return A, C, grad_g
    rest = A[:, unseen]
    return rest[rest.pattern.any(axis=1)], C[:, unseen], grad_g[unseen]


def _cheapest(A: Matrix, C: Matrix, grad_g: Matrix, cost: Matrix) -> Programme:
    n, m = A.height, C.height
    bounds = beside(A.zeros(m, n), A.identity(m))
    return Programme(None, stack(A.zeros(n), cost), beside(A.T, C.T), grad_g, bounds, A.zeros(m))
