"""The distance from the posterior to its limit at a given σ and γ, with no posterior computed."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np
import sympy

from bvmsym.accuracy.doubt import AT_CORNERS, doubts
from bvmsym.accuracy.first_order import Change, refined
from bvmsym.accuracy.leading import vanishes
from bvmsym.errors import BvmError, NoPredictionError
from bvmsym.inference.density import Density
from bvmsym.laws.estimate import Estimate
from bvmsym.theory.expansion.monomials import C, Monomial
from bvmsym.theory.expansion.series import Series, series_of
from bvmsym.theory.limit import ConeLaw

TOLERANCE = 0.01
TRUSTED = 0.4  # the share of the first-order term that what it leaves out may reach
NEGLIGIBLE = 1e-6  # mass past far bounds, up to which a limit with no other error is given the distance 0
ROUNDING = 1e-12  # a doubt that no user could mind
FAR_AWAY = "mass far from x*, as the posterior is not log-concave"


@dataclass(frozen=True)
class Prediction:
    """The first-order total variation. `error` is its integrals' own, and `doubt` the size of what it leaves out."""

    value: float
    error: float
    doubt: float
    method: str
    """It is "first order"; or, with the value 0, "exact" or "beyond all orders"."""

    def __float__(self) -> float:
        return self.value

    def __repr__(self) -> str:
        if self.method == "exact":
            return "total variation 0: the limit is exact"
        if self.method != "first order":
            return f"total variation below {self.doubt:.1g}: it falls faster than any power of sigma and gamma"
        found = Estimate(self.value, self.error)
        return f"total variation {found!r} to first order, which leaves out about {self.doubt:.1g}"


class Posterior(Protocol):
    """The true posterior of the limit's coordinates."""

    @property
    def density(self) -> Density: ...

    def measured(self, c: float) -> Estimate: ...


@dataclass(frozen=True, eq=False)
class Predictor:
    law: ConeLaw
    sigma: float
    gamma: float
    xi: tuple[float, ...]
    c: float | None = None
    """The limit's own, where that is not σ/γ²."""
    tolerance: float = TOLERANCE
    posterior_at: Callable[[float, float], Posterior] | None = None
    """Given where f or g may not be convex. No derivative at x* then shows a second mode, or a plateau."""

    @cached_property
    def held(self) -> float | None:
        if self.law.basis.prior_is_fixed:
            return 0.0
        return None if self.c is None or np.isclose(self.c, C.at(self.sigma, self.gamma), 1e-14, 0) else self.c

    @cached_property
    def series(self) -> Series:
        return series_of(self.law, None if self.held is None else self.held > 0)

    def size(self, monomial: Monomial) -> float:
        return monomial.at(self.sigma, self.gamma) - (monomial == C) * (self.held or 0)

    @property
    def _c(self) -> float:
        return C.at(self.sigma, self.gamma) if self.held is None else self.held

    @cached_property
    def change(self) -> Change:
        with np.errstate(over="ignore", invalid="ignore"):
            return refined(self.series, self._c, self.xi, self.size, self.tolerance)

    @cached_property
    def doubts(self) -> dict[str, float]:
        return doubts(self.change, self.size, self.sigma, self.gamma)

    @cached_property
    def posterior(self) -> Posterior | None:
        return self.posterior_at(self.sigma, self.gamma) if self.posterior_at else None

    @cached_property
    def prediction(self) -> Prediction:
        if not vanishes(self.series, tuple(map(sympy.Rational, self.xi))):
            distance = self.change.distance
            doubt = self._doubt(distance, max(TRUSTED * distance.value, ROUNDING))
            return Prediction(distance.value, distance.error, doubt, "first order")
        if self.series.far_bounds[0].height:
            return Prediction(0.0, 0.0, max(self._doubt(Estimate(0.0), NEGLIGIBLE), 1e-300), "beyond all orders")
        return Prediction(0.0, 0.0, 0.0, "exact")

    def _doubt(self, distance: Estimate, allowed: float) -> float:
        causes = dict(self.doubts)
        if (near := sum(causes.values())) <= allowed and self.posterior is not None:
            try:
                measured = self.posterior.measured(self._c)
            except BvmError as refusal:
                raise NoPredictionError(
                    f"The posterior may not be log-concave, and its mass far from x* could not be checked. {refusal}"
                ) from None
            causes[FAR_AWAY] = max(measured - measured.error - distance - distance.error - near, 0.0)
        if not (doubt := sum(causes.values())) <= allowed < np.inf:
            cause = max(causes, key=causes.__getitem__)
            raise NoPredictionError(
                f"At sigma = {self.sigma:g} and gamma = {self.gamma:g} the first-order term is no guide: it leaves out "
                f"too much, chiefly {cause}.",
                sympy.Add(*{corner.order for corner in self.series.bounds.corners}) if cause == AT_CORNERS else None,
            )
        return doubt
