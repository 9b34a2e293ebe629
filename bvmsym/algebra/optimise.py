"""Solve a convex programme: guess in floats, prove in the field, and pivot where the guess fails."""

import numpy as np

from bvmsym.algebra.floats import Floats
from bvmsym.algebra.guess import guess
from bvmsym.algebra.pivoting import pivot
from bvmsym.algebra.programme import Optimum, Programme
from bvmsym.errors import PrecisionError

PIVOT_UP_TO = 12  # unknowns and inequalities together, up to which pivoting is quicker than loading a solver

# At a tie both the slack and the multiplier vanish. Such a row is best left out, so the first try asks for more.
FIRMNESS = (3.0, 0.0)


def minimise(programme: Programme) -> Optimum | None:
    """A proved optimum, or None where the programme is proved infeasible or unbounded."""
    field = programme.q.field
    with field.unrecorded():
        optimum = _search(programme)
    if optimum is not None and field.has_parameters:
        programme.note_equations(optimum)
        programme.accepts(optimum)
    return optimum


def _search(programme: Programme) -> Optimum | None:
    m = programme.C.height
    hint = guess(programme) if m and programme.q.height + m > PIVOT_UP_TO else None
    if hint is None:
        return pivot(programme, np.arange(0), np.arange(m))
    near = Optimum(*map(programme.q.from_floats, (hint.x, hint.lam, hint.zeta)))
    for count in dict.fromkeys(int((hint.firmness > level).sum()) for level in FIRMNESS):
        order = np.argsort(-hint.firmness, kind="stable")
        if programme.q.field.has_parameters:  # the guess's own digits must not enter the formulas
            break
        binding = np.isin(np.arange(m), order[:count])
        candidate = programme.stationary(binding, near)
        if candidate is not None and isinstance(programme.q.field, Floats):
            candidate = programme.stationary(binding, _without_dust(programme, candidate))
        if candidate is not None and programme.accepts(candidate):
            return candidate
    return pivot(programme, order[:count], order[count:])


def optimum_of(programme: Programme) -> Optimum:
    """`minimise`, for a programme that is known to be feasible and bounded."""
    optimum = minimise(programme)
    if optimum is None and isinstance(programme.q.field, Floats):
        raise PrecisionError("This step could not be settled in floats.\nTry another tolerance, or exact arithmetic.")
    if optimum is None:
        raise ArithmeticError("a programme that should have an optimum has none")
    return optimum


def _without_dust(programme: Programme, found: Optimum) -> Optimum:
    """Rounding leaves traces of the guess where a value should be zero. Solving again from here restores real ones."""
    field = programme.q.field
    x, duals = found.x.floats, np.abs(np.vstack([found.lam.floats, found.zeta.floats]))
    sizes = np.abs(x).max(), duals.max(), max(duals.max(), np.abs(programme.q.floats).max())
    parts = found.x, found.lam, found.zeta
    kept = (np.abs(part.floats) > field.tolerance * size for part, size in zip(parts, sizes, strict=True))
    return Optimum(*(part.like(part.floats * mask) for part, mask in zip(parts, kept, strict=True)))
