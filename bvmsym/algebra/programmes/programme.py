"""A convex programme, its KKT conditions, and the solution that goes with a set of binding rows."""

from dataclasses import dataclass

from bvmsym.algebra.matrix import Matrix, beside, stack
from bvmsym.arrays import Mask


@dataclass(frozen=True)
class Optimum:
    """A point with its multipliers: Px + q = Aᵀ lam + Cᵀ zeta."""

    x: Matrix
    lam: Matrix
    zeta: Matrix


@dataclass(frozen=True)
class Programme:
    """Minimise ½xᵀPx + qᵀx subject to Ax = b and Cx ≥ d. P is positive semi-definite, or None for zero."""

    P: Matrix | None
    q: Matrix
    A: Matrix
    b: Matrix
    C: Matrix
    d: Matrix

    def stationary(self, binding: Mask, near: Optimum | None = None) -> Optimum | None:
        """Solve the KKT equations with the given rows binding and no multiplier on the others."""
        p, n = self.q.height, self.A.height
        rows, levels = stack(self.A, self.C[binding]), stack(self.b, self.d[binding])
        near_x, near_dual = (None, None) if near is None else (near.x, stack(near.lam, near.zeta[binding]))
        if self.P is None:
            x = rows.solve(levels, near_x)
            dual = None if x is None else rows.T.solve(self.q, near_dual)
        else:
            system = stack(beside(self.P, -rows.T), beside(rows, rows.zeros(rows.height, rows.height)))
            start = None if near_x is None or near_dual is None else stack(near_x, near_dual)
            both = system.solve(stack(-self.q, levels), start)
            x, dual = (None, None) if both is None else (both[:p], both[p:])
        if x is None or dual is None:
            return None
        return Optimum(x, dual[:n], dual[n:].scattered(binding, self.C.height))

    def accepts(self, candidate: Optimum) -> bool:
        """Whether a solution of the KKT equations also meets the inequalities, which proves it optimal."""
        return bool(candidate.zeta.nonnegative().all() and (self.C @ candidate.x - self.d).nonnegative().all())

    def record_equations(self, optimum: Optimum) -> None:
        """Have a field with parameters note what the KKT equations need: finite values, and no residual."""
        x, lam, zeta = optimum.x, optimum.lam, optimum.zeta
        slope = self.q if self.P is None else self.P @ x + self.q
        x.field.record_finite(stack(x, lam, zeta).entries)
        stack(
            slope - self.A.T @ lam - self.C.T @ zeta, self.A @ x - self.b, zeta * (self.C @ x - self.d)
        ).record_signs()
