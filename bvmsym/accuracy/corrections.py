"""A functional's limit at one σ and γ, with the first-order corrections to its mean and its quantiles."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from bvmsym.accuracy.first_order import Change
from bvmsym.accuracy.prediction import Prediction, Predictor
from bvmsym.arrays import Array
from bvmsym.errors import BvmError, InputError, NoPredictionError
from bvmsym.frozen import work_out
from bvmsym.inputs.arguments import probability, reals
from bvmsym.laws.estimate import Estimate, batch_error, error_of, estimated
from bvmsym.laws.scalar import ScalarLaw
from bvmsym.limit.functional import Marginal
from bvmsym.limit.scaled_back import ScaledBack
from bvmsym.theory.blocks import DATA_CURVATURE, PRIOR_SLOPE


class Corrected(ScaledBack):
    """The limit's law of wᵀx. The corrections start from `following`, the limit with c = σ/γ² exactly."""

    def __init__(
        self, law: ScalarLaw, marginal: Marginal, predictor: Predictor, following: Callable[[], ScalarLaw]
    ) -> None:
        super().__init__(law, marginal, predictor.sigma, predictor.gamma)
        self._marginal, self._predictor, self._following = marginal, predictor, following

    @property
    def predicted_distance(self) -> Prediction:
        """Of the whole posterior from its limit, which bounds the error of every probability."""
        return self._predictor.prediction

    def corrected_mean(self) -> Estimate:
        mean = self._following().mean()
        shifts = self._change.of(self._rows[0], lambda t: t - float(mean)) + self._drift
        if (posterior := self._predictor.posterior) is not None:  # a little mass far away can carry the mean with it
            true = posterior.density.marginal(np.add(*self._rows)).mean()
            near = self.predicted_distance.value * self._following().spread() + abs(shifts.mean()) / 2
            if not abs(true - mean - shifts.mean()) <= near + error_of(true) + batch_error(shifts) < np.inf:
                raise NoPredictionError("The first-order term is no guide to the mean, which mass far from x* moves.")
        return self._placed(mean, shifts)

    def corrected_ppf(self, q: ArrayLike) -> Any:
        levels = reals("q", q)
        if not ((levels > 0) & (levels < 1)).all():
            raise InputError(f"A corrected quantile needs a probability between 0 and 1, and was given {levels}.")
        found = [self._quantile(level) for level in levels.ravel().tolist()]
        return estimated(np.reshape(found, levels.shape), np.reshape([each.error for each in found], levels.shape))

    def corrected_interval(self, level: float = 0.95) -> tuple[Estimate, Estimate]:
        """With equal tails."""
        level = probability("level", level)
        return self._quantile((1 - level) / 2), self._quantile((1 + level) / 2)

    def _quantile(self, level: float) -> Estimate:
        law, row = self._following(), self._rows[0]
        t = law.ppf(level)
        tail, density = min(level, 1 - level), float(law.pdf(t))
        # The change has no mass in all, so the nearer tail alone gives it, with the smaller error.
        gained = self._change.of(row, (lambda own: own <= t) if level < 0.5 else (lambda own: -1.0 * (own > t)))
        moved = self._drift - gained / density
        nodes = self._change.table.nodes
        seen = ((row @ nodes.u <= t) == (level < 0.5)).sum()
        if seen < 100 or abs(moved.mean()) * density > tail:
            raise NoPredictionError(f"The {level:g} quantile is too far in the tail for a first-order correction.")
        return self._placed(t, moved)

    def _placed(self, value: float, shifts: Array) -> Estimate:
        found = self.shift + self.scale * (value + shifts.mean())
        return Estimate(found, self.scale * (error_of(value) + batch_error(shifts)) + 4e-16 * abs(found))

    @cached_property
    def _change(self) -> Change:
        own = self._predictor
        exact = replace(own, c=None, tolerance=own.tolerance / 4)
        work_out(exact, "prediction")
        return exact.change

    @cached_property
    def _rows(self) -> tuple[Array, Array]:
        """wᵀ(x - x*)/scale as rows on u: the part that the limit keeps, and the rest."""
        marginal, basis = self._marginal, self._predictor.law.basis
        whole = float(marginal.length) * (marginal.w.T @ basis.whole).floats[0] * self._change.table.factors
        whole = whole * basis.sizes(self._predictor.sigma, self._predictor.gamma) / self.scale
        kept = np.isin(basis.block_of, [marginal.block, *[DATA_CURVATURE] * (marginal.block is PRIOR_SLOPE)])
        return whole * kept, whole * ~kept

    @property
    def _drift(self) -> Array:
        """The corrected mean of the rest, which in the limit is independent of the part that is kept."""
        nodes, rest = self._change.table.nodes, self._rows[1]
        limit = (nodes.weights * (rest @ nodes.u).reshape(nodes.weights.shape)).sum(axis=1)
        return np.asarray(limit + self._change.of(rest, lambda t: t))

    def __repr__(self) -> str:
        try:
            error = f"Predicted {self.predicted_distance!r}. Corrected mean {self.corrected_mean()!r}"
        except BvmError as refusal:
            error = f"Its error is not predicted. {str(refusal).splitlines()[0]}"
        return f"{super().__repr__()[:-1]}.\n {error}>"
