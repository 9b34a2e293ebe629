"""A quick guess at x* and its binding constraints, for large problems in floats. Nothing here is trusted."""

import numpy as np

from bvmsym.algebra.fields.field import Entries
from bvmsym.algebra.fields.scaling import balanced
from bvmsym.algebra.programmes.descent import Region
from bvmsym.algebra.programmes.least_squares import best_step
from bvmsym.arrays import Indices
from bvmsym.formulas.terms import numeric_derivative
from bvmsym.theory.x_star.penalty import Penalty

STEPS = 60
CLOSE = 1e-7


def guess(g: Penalty, region: Region, x: Entries) -> tuple[Entries, Indices]:
    """Damped Newton steps within the solution set, each of which may cross many faces."""
    from scipy import linalg

    curvature, (_, _, units) = g.curvature(0 * x).diagonal(), balanced(np.vstack([region.A, region.C]))
    units = curvature**-0.5 if ((curvature > 0) & (curvature < np.inf)).all() else units
    N = units[:, None] * linalg.qr((region.A * units).T)[0][:, len(region.A) :]
    constraints, damping, binding, size = region.C @ N, 1e-3, np.arange(0), 0.0

    def value(point: Entries) -> float:
        return float(numeric_derivative(g.g, 0, g.whole(point)))

    for _ in range(STEPS):
        slope, B = g.objective.slope(x).values, N.T @ g.objective.curvature(x) @ N
        if not (np.isfinite(slope).all() and np.isfinite(B).all()):
            break
        bent, steep = np.abs(B).max(), np.abs(slope * units).max()
        size = size or max(np.abs(x / units).max(), min(steep / bent, 1e3 * steep) if bent else 0) or 1
        scale, slack = bent + steep / size or 1, np.maximum(region.C @ x - region.d.values, 0)
        t, zeta = best_step(B + damping * scale * np.eye(len(B)), N.T @ slope, constraints, slack)
        length = np.abs(t).max() / size
        if length > CLOSE and not value(x + N @ t) <= value(x):
            damping *= 8
            continue
        x, binding = x + N @ t, np.flatnonzero(zeta * np.linalg.norm(constraints, axis=1) > CLOSE**2 * scale * size)
        if length <= CLOSE:
            break
        damping = max(damping / 6, CLOSE)
    return x, binding
