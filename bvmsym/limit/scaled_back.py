"""A functional's limit, scaled back to a law of wᵀx at one σ and γ. It knows only the constraints that x* meets."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from scipy.optimize import linprog

from bvmsym.algebra.fields.scaling import balanced
from bvmsym.arrays import Array
from bvmsym.errors import FloatRangeError, OutsideDomainError
from bvmsym.inputs.arguments import reals
from bvmsym.laws.scalar import Affine, ScalarLaw
from bvmsym.limit.functional import Marginal

NEGLIGIBLE = 1e-3  # mass on impossible values, up to which the scaled limit is given
WAY_OUT = "Use the true posterior, bvm.posterior(model, y, sigma, gamma).functional(w), or a smaller sigma and gamma."


class ScaledBack(Affine):
    """It refuses to put more than a negligible mass, or any quantile, on values that wᵀx cannot take."""

    def __init__(self, law: ScalarLaw, marginal: Marginal, sigma: float, gamma: float) -> None:
        super().__init__(law, float(marginal.centre), marginal.size(sigma, gamma))
        in_domain, steps = allowed_steps(marginal)
        self._steps, self._sets = (
            steps / self.scale,
            np.where(steps == in_domain, "in the domain", "on the solution set"),
        )
        self._where = f"At sigma = {sigma:g} and gamma = {gamma:g} the limit"
        tails = zip((law.cdf, law.sf), self._steps, strict=True)
        outside = sum(float(tail(end)) for tail, end in tails if np.isfinite(end))
        if outside > NEGLIGIBLE:
            raise self._refusal(f"puts {100 * outside:.3g}% of its mass")

    def ppf(self, q: ArrayLike) -> Any:
        found, levels = super().ppf(q), reals("q", q)
        self._require_inside(self.law._quantiles(levels[(levels > 0) & (levels < 1)]))
        return found

    def shortest_interval(self, level: float = 0.95) -> tuple[Any, Any]:
        self._require_inside(np.array(self.law.shortest_interval(level), dtype=float))
        return super().shortest_interval(level)

    def _require_inside(self, steps: Array) -> None:
        if ((steps < self._steps[0]) | (steps > self._steps[1])).any():
            raise self._refusal("puts a quantile this far in its tail")

    def _refusal(self, what: str) -> OutsideDomainError:
        ends = self.shift + self.scale * self._steps
        ends[np.abs(ends) <= 1e-9 * abs(self.shift)] = 0
        sides = zip(("at least", "at most"), ends, self._sets, strict=True)
        bounds = " and ".join(f"{side} {end:.6g} {where}" for side, end, where in sides if np.isfinite(end))
        return OutsideDomainError(f"{self._where} {what} past a bound of wᵀx, which is {bounds}.\n{WAY_OUT}")


def allowed_steps(marginal: Marginal) -> tuple[Array, Array]:
    """The least and greatest wᵀ(x - x*) in the domain, and those that the limit must keep to.

    A functional that the prior fixes moves along the solution set, and so also stops where that set does. That end
    counts unless x* lies on it: the limit then knows of it, and crosses it only as far as the noise allows.
    """
    law = marginal.factorisation.law
    model, solution = law.truth.model, law.solution
    if solution.active.all():
        return (np.array([-np.inf, np.inf]),) * 2
    w, C, A = float(marginal.length) * marginal.w.floats.T, model.C.floats, law.truth.equations.floats
    slack = (model.C @ solution.x_star - model.d).floats[:, 0] * ~solution.active
    steps = _reach(w, C, slack, model.E.floats)
    along = steps if marginal.fixed_by_data else _reach(w, C, slack, A[A.any(axis=1)])
    return steps, np.where((along == 0) | np.isclose(along, steps, 1e-9, 0), steps, along)


def _reach(w: Array, C: Array, slack: Array, A: Array) -> Array:
    """The least and greatest wz with Cz + slack ≥ 0 and Az = 0. It is balanced first, so that units do not matter."""
    scaled, rows, _ = balanced(np.vstack([w, C, A]))
    cost, constraints, equations = np.split(scaled, [1, 1 + len(C)])
    room = slack * rows[1 : 1 + len(C)]
    if not (room > 0).any():
        raise FloatRangeError
    unit = room[room > 0].min()
    problem = sparse.csr_array(-constraints), room / unit, sparse.csr_array(equations), np.zeros(len(A)), (None, None)
    ends = []
    for side in (-1, 1):
        best = linprog(-side * cost[0], *problem)
        ends.append(side * np.inf if best.status else -side * best.fun * (abs(best.fun) > 1e-9))  # z = 0 is feasible
    return np.array(ends) * unit / rows[0]
