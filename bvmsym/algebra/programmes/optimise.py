"""Solve a convex programme: guess in floats, prove in the field, and pivot where the guess fails."""

import numpy as np

from bvmsym.algebra.fields.elimination import Sized
from bvmsym.algebra.programmes.descent import Quadratic, Ray, Region, descend, feasible
from bvmsym.algebra.programmes.guess import guess
from bvmsym.algebra.programmes.pivoting import pivot
from bvmsym.algebra.programmes.programme import Optimum, Programme
from bvmsym.arrays import Indices

PIVOT_UP_TO = 12  # unknowns and inequalities together, up to which pivoting is quicker than loading a solver
DESCEND_UP_TO = 60  # the same for floats, in which a guess blurs the smaller unknowns

# At a tie both the slack and the multiplier vanish. Such a row is best left out, so the first try asks for more.
CONFIDENCES = (3.0, 0.0)


def minimise(programme: Programme, may_give_up: bool = False) -> Optimum | None:
    """A proved optimum, or None where the programme is proved infeasible or unbounded.

    With `may_give_up`, it is None also where floats find it infeasible, which is slow to prove.
    """
    field = programme.q.field
    with field.unrecorded():
        optimum = _search(programme, may_give_up)
    if optimum is not None and field.has_parameters:
        programme.record_equations(optimum)
        programme.accepts(optimum)
    return optimum


def _search(programme: Programme, may_give_up: bool) -> Optimum | None:
    m = programme.C.height
    unaided = DESCEND_UP_TO if programme.q.field.rounds else PIVOT_UP_TO
    hint = guess(programme) if m and programme.q.height + m > unaided else None
    if hint is None:
        return _unaided(programme, np.arange(0), np.arange(m))
    if may_give_up and hint.looks_infeasible:
        return None
    near = Optimum(*map(programme.q.from_floats, (hint.x, hint.lam, hint.zeta)))
    for count in dict.fromkeys(int((hint.confidence > level).sum()) for level in CONFIDENCES):
        order = np.argsort(-hint.confidence, kind="stable")
        if programme.q.field.has_parameters:  # the guess's own digits must not enter the formulas
            break
        binding = np.isin(np.arange(m), order[:count])
        candidate = programme.stationary(binding, near)
        if candidate is not None and programme.q.field.rounds:
            candidate = programme.stationary(binding, _without_dust(programme, candidate))
        if candidate is not None and programme.accepts(candidate):
            return candidate
    return _unaided(programme, order[:count], order[count:])


def _unaided(programme: Programme, likely: Indices, others: Indices) -> Optimum | None:
    """Lemke's method adds one unknown to all rows, whatever their sizes, so floats descend instead."""
    field = programme.q.field
    if not field.rounds:
        return pivot(programme, likely, others)
    A, q, kept = programme.A, programme.q, programme.A.independent_rows()
    b, d = (Sized.of(column.floats[:, 0]) for column in (programme.b[kept], programme.d))
    region, fitted = Region(A.floats[kept], b, programme.C.floats, d), A.solve(programme.b)
    x = None if fitted is None else feasible(region, fitted.floats[:, 0], field.tolerance)
    if x is None:
        return None
    P = q.zeros(q.height, q.height) if programme.P is None else programme.P
    best = descend(Quadratic(P.floats, Sized.of(q.floats[:, 0])), region, x, np.arange(0), field.tolerance)
    if isinstance(best, Ray):
        return None
    point, both = (q.like(part.flushed(field.tolerance)) for part in (best.point, best.multipliers))
    lam, zeta = both[: len(kept)], both[len(kept) :]
    return Optimum(point, lam.scattered(kept, A.height), zeta.scattered(best.binding, programme.C.height))


def optimum_of(programme: Programme) -> Optimum:
    """`minimise`, for a programme that is known to be feasible and bounded."""
    optimum = minimise(programme)
    if optimum is None:
        raise programme.q.field.contradiction("a programme that has an optimum seems to have none")
    return optimum


def _without_dust(programme: Programme, found: Optimum) -> Optimum:
    """Rounding leaves traces of the guess where a value should be zero. Solving again from here restores real ones."""
    field = programme.q.field
    x, duals = found.x.floats, np.abs(np.vstack([found.lam.floats, found.zeta.floats]))
    sizes = np.abs(x).max(), duals.max(), max(duals.max(), np.abs(programme.q.floats).max())
    parts = found.x, found.lam, found.zeta
    kept = (np.abs(part.floats) > field.tolerance * size for part, size in zip(parts, sizes, strict=True))
    return Optimum(*(part.like(part.floats * mask) for part, mask in zip(parts, kept, strict=True)))
