"""The MAP, by a quasi-Newton method and by Green's (1990) one-step-late EM."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import optimize

from bvmsym.arrays import Array
from bvmsym.errors import ConvergenceError
from bvmsym.formulas.compiled import vectorised
from bvmsym.inference.sparse.target import COUNTED, Target
from bvmsym.model.noise.links import eta
from bvmsym.model.noise.noise import y
from bvmsym.progress import bar

GOAL, ACCEPTED = 1e-5, 1e-3
SURE, TOLERATED = 3e-3, 0.1  # a mode's doubt
FLOOR = 1e-2  # of a row's count or last mean, below which the search continues its logarithm as a parabola
_of_gain = vectorised(COUNTED.subs(eta, 1 + eta), (eta, y))
"""A row's rise when its mean grows by a share of itself, whatever that mean."""


@dataclass(frozen=True, eq=False)
class Mode:
    x: Array
    kkt_residual: float
    """The largest projected Newton step of any one unknown, in its standard deviations given the others."""
    iterations: int
    doubt: float = 0.0
    """The same step in the widths that the prior alone gives, which are those along any null space."""


def residual(target: Target, x: Array) -> float:
    spread = target.spread(x)
    return float(np.abs(np.minimum(x / spread, target.slope(x) * spread) * ~target.fixed).max())


def one_step_late(target: Target, iterations: int) -> Mode:
    x = _level(target)
    for _ in bar("EM", range(iterations)):
        below = target.linear + target.prior_slope(x)
        if below[~target.fixed].min() <= 0:
            raise ConvergenceError(
                "One-step-late EM breaks down here, as the prior's slope outweighs the data's.\nUse the default method."
            )
        x = np.divide(
            x * (target.A.T @ -target.on_rows(target.A @ x + target.offset, 1)), below, x, where=~target.fixed
        )
    return Mode(x, residual(target, x), iterations)


def quasi_newton(target: Target) -> Mode:
    """Total variation's kinks are rounded off, ever less, down to a thousandth of their own width."""
    found = Mode(_level(target), np.inf, 0)
    for width in [target.width] if target.width else target.kink_width * np.array([1, 0.1, 0.01, 0.001]):
        found = _descended(replace(target, width=width), found.x, found.iterations)
    return found


def _descended(target: Target, x: Array, iterations: int) -> Mode:
    """L-BFGS-B, in units of each unknown's spread, which are found afresh at each restart."""
    for most in (15, 60, 300, 1000, 3000, 6000, 6000):
        units, start, free = target.spread(x), target.A @ x + target.offset, ~target.fixed
        found = optimize.minimize(
            _exponent, np.zeros(len(x)), (target, x, units, start, target.on_edges(x).data), "L-BFGS-B", jac=True,
            bounds=optimize.Bounds(-x / units * free, np.where(free, np.inf, 0)),
            options={"maxiter": most, "ftol": 0, "gtol": GOAL / 10},
        )  # fmt: skip
        moved = np.where((found.x <= -x / units) & free, 0, x + units * found.x)
        x = moved if (target.A @ moved + target.offset > 0).all() else (x + moved) / 2
        iterations += found.nit
        if (left := residual(target, x)) <= GOAL:
            break
    if not left <= ACCEPTED:
        raise ConvergenceError(f"The MAP was not found: the KKT residual is still {left:.2g}.\nUse a stronger prior.")
    return Mode(x, left, iterations, _doubt(target, x))


def _doubt(target: Target, x: Array) -> float:
    inside, curvature = (x > 0) & ~target.fixed, target.prior_curvature(x).diagonal()
    slopes, widths = np.abs(target.slope(x)) * inside, np.minimum(np.maximum(curvature, 1e-300) ** -0.5, x.max())
    doubt = float((slopes * widths).max())
    if inside.sum() > target.A.shape[0] and (typical := np.median(curvature[inside])) > 0:
        # Along a null space, a weak prior moves the mode far while it hardly changes the density.
        return max(doubt, min(10 * slopes.max() / typical / x.max(), TOLERATED))
    return doubt


def _exponent(z: Array, target: Target, origin: Array, units: Array, start: Array, edges: Array) -> tuple[float, Array]:
    """Each term is taken less its value at the origin, so that rounding does not hide small gains."""
    step = units * z
    x, gain = origin + step, target.A @ step / start
    kept = np.maximum(gain, FLOOR * np.minimum(target.weights / start, 1) - 1)
    past, slope, curvature = gain - kept, target.on_rows(1 + kept, 1), target.on_rows(1 + kept, 2)
    value = (target.linear + target.square * (origin + step / 2)) @ step + (target.on_edges(x).data - edges).sum() / 2
    value += (_of_gain(kept, target.weights) + past * (slope + past * curvature / 2)).sum()
    pull = target.A.T @ ((slope + past * curvature) / start)
    return value, units * (target.linear + target.prior_slope(x) + pull)


def _level(target: Target) -> Array:
    """About the right total: as a flat image, or with equal counts from each unknown, whichever is likelier."""
    total, sums = max(target.weights.sum(), 1), np.abs(target.linear)
    flat = np.full(len(sums), total / (sums.sum() or 1))
    even = np.divide(total / len(sums), sums, out=flat.copy(), where=sums > 0)
    is_idle = (sums == 0) & (target.square == 0) & (np.diff(target.edges.indptr) == 0)
    flat, even = (np.where(target.fixed | is_idle, target.low, x) for x in (flat, even))
    start, edges = target.A @ flat + target.offset, target.on_edges(flat).data
    return even if _exponent(even - flat, target, flat, np.ones(len(sums)), start, edges)[0] < 0 else flat
