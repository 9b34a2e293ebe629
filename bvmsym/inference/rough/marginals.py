"""A density whose moments may not exist."""

from __future__ import annotations

from functools import cached_property, partial
from itertools import combinations

import numpy as np

from bvmsym.arrays import Array
from bvmsym.inference.chains.sampled import HeavySampled
from bvmsym.inference.density import Density, sample_moments
from bvmsym.inference.rough.ridges import Formulas
from bvmsym.laws.estimate import Estimate, Estimates, error_of, estimated
from bvmsym.laws.heavy import Orders, WithTails
from bvmsym.laws.point import Point
from bvmsym.laws.scalar import ScalarLaw


class ByMarginals(Density):
    """Each moment comes from the law of one linear function, which knows whether that moment exists."""

    formulas: Formulas

    def orders(self, row: Array) -> Orders:
        raise NotImplementedError

    @property
    def order(self) -> float:  # type: ignore[override]
        return min(self.orders(side * row)[0] for row in np.eye(self.size) for side in (1, -1))

    def _marginal(self, row: Array) -> ScalarLaw:
        return HeavySampled(partial(self._draws_of, row), self.support(row), self.formulas.is_light)

    def _draws_of(self, row: Array) -> Array:
        return self.draws @ row

    @cached_property
    def _marginals(self) -> dict[bytes, ScalarLaw]:
        return {}

    def marginal(self, row: Array) -> ScalarLaw:
        if (key := row.tobytes()) not in self._marginals and row.any():
            law = self._marginal(row)
            caveat = self.caveat if law.method == "sampling" else ""
            self._marginals[key] = WithTails(law, self.orders(-row), self.orders(row), caveat)
        return self._marginals.get(key) or Point(0.0)

    def mean(self, M: Array) -> Estimates:
        return _stacked([self.marginal(row).mean() for row in M])

    def var(self, M: Array) -> Estimates:
        return _stacked([self.marginal(row).var() for row in M])

    def cov(self, M: Array) -> Estimates:
        """Where a variance is infinite, the covariances beside it are NaN, or 0 for independent unknowns with means."""
        variances = self.var(M)
        value, error = np.diag(variances), np.diag(error_of(variances))
        sampled = sample_moments(self.draws @ M.T)[1] if self.method == "sampling" else None
        for i, j in combinations(range(len(M)), 2):
            if self._independent(M[i], M[j]):
                found = Estimate(0.0 if np.isfinite(self.mean(M[[i, j]])).all() else np.nan)
            elif not np.isfinite(variances[[i, j]]).all():
                found = Estimate(np.nan)
            elif sampled is not None:
                found = sampled[i, j]
            else:
                ratio = 2.0 ** np.round(np.log2(variances[i] / variances[j]) / 2)
                both = self.marginal(M[i] + ratio * M[j]).var()
                found = Estimate(
                    (both - variances[i] - ratio**2 * variances[j]) / (2 * ratio),
                    (error_of(both) + error[i, i] + ratio**2 * error[j, j]) / (2 * ratio),
                )
            value[i, j] = value[j, i] = found
            error[i, j] = error[j, i] = found.error
        return estimated(value, error)

    def _independent(self, first: Array, second: Array) -> bool:
        return not (first.any() and second.any())


def _stacked(values: list[float]) -> Estimates:
    return estimated(values, list(map(error_of, values)))
