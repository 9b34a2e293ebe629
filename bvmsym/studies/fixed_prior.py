"""Section 4.2's other limit: with γ held fixed, the prior restricted to the solution set."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import sympy

from bvmsym.arrays import Array
from bvmsym.errors import InputError
from bvmsym.inference.centre import inner_point
from bvmsym.inference.density import DRAWS, Density, Effort
from bvmsym.inference.neg_log_density import NegLogDensity
from bvmsym.inference.weighted import quadratic_density
from bvmsym.studies.comparison import Distance, Rescaled, between
from bvmsym.studies.rescaled import Coordinates


@dataclass(frozen=True, eq=False)
class FixedPrior:
    """Blocks 1 and 3 span the solution set. Across it, blocks 0 and 2 keep their limit at c = 0."""

    coordinates: Coordinates
    gamma: float

    @cached_property
    def along(self) -> Any:
        return np.repeat([False, True, False, True], self.coordinates.law.basis.dims)

    @cached_property
    def exponent(self) -> NegLogDensity:
        """In all p coordinates, though it depends on those along the solution set alone, which it measures in γ."""
        scales = self.gamma * self.along
        constraints, slack = self.coordinates.constraints
        moved = (constraints * scales).any(axis=1)
        prior = self.coordinates.prior(self.gamma, scales).with_weight(*self.coordinates.weight(scales))
        return replace(prior, constraints=(constraints * scales)[moved], slack=slack[moved])

    @cached_property
    def restricted(self) -> NegLogDensity:
        return self.exponent.reframed(np.zeros(len(self.along)), np.eye(len(self.along))[:, self.along])

    @cached_property
    def density(self) -> Density | None:
        """None where the solution set is one point."""
        if not self.along.any():
            return None
        return self.coordinates.density(self.restricted, self.gamma * self.along, self.gamma, Effort())

    @property
    def axes(self) -> Array:
        """x = x* + axes @ t, for the density's t."""
        return self.gamma * self.coordinates.W[:, self.along]

    def distance(self, sigma: float, xi: Array, seed: Any = 0, draws: int = DRAWS) -> Distance:
        scales = np.where(self.along, self.gamma, self.coordinates.law.basis.sizes(sigma, self.gamma))
        true = self.coordinates.posterior(sigma, self.gamma, xi, scales)
        across = Rescaled(self.coordinates, sigma, self.gamma, xi).limit(sympy.S.Zero).exponent
        across = across.reframed(np.zeros(len(scales)), np.diag(1.0 * ~self.along))
        across = across.with_weight(across.weight.maps, across.weight.shift, across.weight.powers)
        binding = across.constraints.any(axis=1)
        limit = self.exponent + replace(across, constraints=across.constraints[binding], slack=across.slack[binding])
        if not self.coordinates.law.truth.model.g_is_convex and self.along.any():
            raise InputError("This distance needs a prior that is proved convex. Compare functionals' laws instead.")
        posterior = self.coordinates.density(true, scales, self.gamma, Effort(seed, draws), (sigma, xi))
        if limit.has_poles:
            if not self.coordinates.derivation.model.prior_is_quadratic:
                raise InputError("With α < 1 this distance needs a quadratic prior. Compare functionals' laws instead.")
            start = inner_point(limit.constraints, limit.slack)
            return between(true, posterior, limit, quadratic_density(limit, start, Effort(seed, draws)))
        return between(true, posterior, limit, Density.of(limit))
