"""The derivation in floats: x* for any prior, and how close its decisions were."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from bvmsym.algebra.cone import Cone
from bvmsym.algebra.field import Entries
from bvmsym.algebra.float_programmes import best_step, steady_kernel
from bvmsym.algebra.floats import Floats, balanced
from bvmsym.errors import NoSolutionError, PrecisionError
from bvmsym.model.convexity import not_convex
from bvmsym.model.phrases import float_direction
from bvmsym.model.terms import gradient, numeric_derivative
from bvmsym.theory.analysis import Analysis, analyse
from bvmsym.theory.problem import Problem
from bvmsym.theory.solution import Solution

STEPS = 200
LEAST_DAMPING = 1e-5
CLEAR = 100  # the factor by which a pivot must clear the tolerance


@dataclass(frozen=True)
class Margins:
    tolerance: float
    nearest_tie: float
    """The least positive slack or multiplier at x*, as a share of the largest of its kind."""
    rank_margin: float
    """The least factor by which a pivot stood clear of the tolerance."""

    @property
    def rank_is_ambiguous(self) -> bool:
        return bool(self.rank_margin < CLEAR)


def margins(analysis: Analysis) -> Margins:
    setting, solution = analysis.problem.setting, analysis.solution
    assert isinstance(setting.field, Floats)
    _ = analysis.faces.dims, analysis.construction.applies and analysis.construction.dims  # every rank
    lists = (np.abs(M.floats[M.floats != 0]) for M in (setting.C @ solution.x_star - setting.d, solution.zeta))
    tie = min((values.min() / values.max() for values in lists if len(values)), default=1)
    return Margins(setting.field.tolerance, float(tie), float(setting.field.rank_margin))


def in_floats(problem: Problem) -> Analysis:
    """The multipliers of constraints that bind on the whole solution set are left at zero, as they decide no face."""
    setting, x = problem.setting, problem.x_true
    C, d = setting.C, setting.d
    directions, zeta = Cone(C[~(C @ x - d).nonzero_rows()], setting.A), C.zeros(C.height)
    if directions.dimension:
        span = steady_kernel(directions.equations)
        moving = (C @ span).nonzero_rows()
        point, multipliers = _search(problem, span.floats, C.floats[moving], d.floats[moving, 0])
        x, zeta = x.like(point), x.like(multipliers).scattered(moving, C.height)
    if setting.P is None:
        slope, B = (x.like(numeric_derivative(setting.g, order, x.floats[:, 0])) for order in (1, 2))
    else:
        slope, B = gradient(setting.g, x), setting.P
    return analyse(problem, Solution(x, slope, B, zeta, ~(C @ x - d).nonzero_rows()))


def _search(problem: Problem, span: Entries, C: Entries, d: Entries) -> tuple[Entries, Entries]:
    """Damped Newton steps within the span of the solution set, in units that the problem itself fixes."""
    setting, x = problem.setting, problem.x_true.floats[:, 0]
    g, tolerance = partial(numeric_derivative, setting.g), setting.field.tolerance
    curvature = g(2, x if setting.P is not None else 0 * x).diagonal()
    units = curvature**-0.5 if ((curvature > 0) & (curvature < np.inf)).all() else balanced(setting.A.floats)[2]
    N = span @ np.linalg.inv(np.linalg.qr(span / units[:, None], mode="r"))
    start, walls, damping, direction = x, C @ N, 1e-3, 0 * x
    for count in range(STEPS):
        slope, B = g(1, x), N.T @ g(2, x) @ N
        bent, steep = np.abs(B).max(), np.abs(slope * units).max()
        if not count:
            size = max(np.abs(x / units).max(), min(steep / bent, 1e3 * steep) if bent else 0) or 1
        scale = bent + steep / size or 1
        try:
            t, zeta = best_step(B + damping * scale * np.eye(len(B)), N.T @ slope, walls, np.maximum(C @ x - d, 0))
        except np.linalg.LinAlgError:
            raise not_convex(x, N @ np.linalg.eigh(B)[1][:, 0]) from None
        direction, length = N @ t, np.abs(t).max() / size
        if not g(0, x + direction) <= g(0, x) + (length < 1e-4) * tolerance * scale * size**2:
            damping *= 8
            continue
        x = x + direction
        # Where x is far smaller than the prior's reach, it is judged on its own scale.
        reach = max(np.abs(x / units).max(), np.abs(start / units).max(), 1e-5 * size)
        if length * size <= tolerance * reach / 10 or (count > 25 and length * damping <= tolerance / 10):
            x[np.abs(x / units) <= tolerance * reach] = 0
            if start.any() and np.abs(start / units).max() <= tolerance * reach:
                raise PrecisionError("x_true is too small beside the prior's centre for floats.\nUse exact arithmetic.")
            return x, zeta * (zeta * np.linalg.norm(walls, axis=1) > tolerance * scale * size)
        # A quadratic prior that is still moving has a direction of slight curvature, which damping would hold back.
        damping = max(damping / 6, tolerance if setting.P is not None and count > 8 else LEAST_DAMPING)
    raise NoSolutionError(
        "x* was not found: g still falls along a direction that A does not see.\n"
        "Use a prior that has a strict minimum on the solution set, or add a row to A.",
        float_direction(direction),
    )
