"""How far the true posterior is from a limit law, at a given σ and γ."""

from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
import sympy

from bvmsym.accuracy.prediction import TOLERANCE, Predictor
from bvmsym.arrays import Array
from bvmsym.inference.density import DRAWS, Density, Effort
from bvmsym.inference.neg_log_density import NegLogDensity
from bvmsym.inference.rough.marginals import ByMarginals
from bvmsym.laws.estimate import Estimate
from bvmsym.laws.scalar import Affine, ScalarLaw
from bvmsym.limit.components import Factorisation
from bvmsym.limit.functional import Marginal
from bvmsym.limit.law import LimitLaw
from bvmsym.studies.distance import by_quadrature, by_sampling, on_the_line
from bvmsym.studies.rescaled import Coordinates
from bvmsym.theory.derivation import Derivation
from bvmsym.theory.limit import ConeLaw


@dataclass(frozen=True)
class Distance:
    """Total variation, sup |P(E) - Q(E)|, in [0, 1]. The paper's norm is twice this."""

    value: float
    error: float
    method: str
    """One of "quadrature", "sampling", and "singular" for a law on a set of no volume, whose distance is 1."""
    marginals: dict[str, Estimate] = field(default_factory=dict)
    """For the paper's law where it is singular, the distance for each of its coordinates alone."""

    def __float__(self) -> float:
        return self.value

    def __repr__(self) -> str:
        if self.method != "singular":
            return f"total variation {Estimate(self.value, self.error)!r}, by {self.method}"
        each = "".join(f"\n  {name}: {value!r}" for name, value in self.marginals.items())
        return f"total variation 1: the paper's law is singular. For each coordinate alone:{each}"


@dataclass(frozen=True, eq=False)
class Rescaled:
    """The true posterior of one law's coordinates."""

    coordinates: Coordinates
    sigma: float
    gamma: float
    xi: Array
    seed: Any = 0
    draws: int = DRAWS
    quadrature_up_to: int = 3
    tolerance: float | None = None

    @cached_property
    def exponent(self) -> NegLogDensity:
        return self.coordinates.posterior(self.sigma, self.gamma, self.xi)

    @cached_property
    def density(self) -> Density:
        effort = Effort(self.seed, self.draws, self.quadrature_up_to, self.tolerance)
        return self.coordinates.density(self.exponent, self.sigma, self.gamma, self.xi, effort)

    def marginal(self, marginal: Marginal) -> ScalarLaw:
        """The law of wᵀ(x - x*) on its scale in the limit."""
        row = (
            float(marginal.length)
            * (marginal.w.T @ self.coordinates.law.basis.whole).floats[0]
            * self.coordinates.factors
        )
        unit = marginal.size(self.sigma, self.gamma)
        law = self.density.marginal(row * self.coordinates.law.basis.sizes(self.sigma, self.gamma) / unit)
        return Affine(law, float(marginal.length) * marginal.offset.floats.item(), 1.0) if marginal.scale == 1 else law

    def limit(self, c: sympy.Expr, coordinates: Coordinates | None = None) -> LimitLaw:
        xi = tuple(sympy.Float(value) if value else sympy.S.Zero for value in self.xi)
        law = (coordinates or self.coordinates).law
        return LimitLaw(Factorisation(law, sympy.S.Zero if law.basis.prior_is_fixed else c, xi))

    def distance(self, c: sympy.Expr) -> Distance:
        return self.distance_to(self.limit(c))

    def distance_to(self, law: LimitLaw) -> Distance:
        is_tame = not (law.factorisation.law.restricted and isinstance(self.density, ByMarginals))
        return between(self.exponent, self.density, law.exponent, law, is_tame)

    def measured(self, c: float) -> Estimate:
        found = self.distance(sympy.Float(c) if c else sympy.S.Zero)
        return Estimate(found.value, found.error)

    def distance_to_paper(self, c: sympy.Expr, paper: Coordinates) -> Distance:
        law = self.limit(c, paper)
        if not law.is_singular:
            return replace(self, coordinates=paper).distance(c)
        rows, marginals = paper.law.basis.dual, {}
        for i, symbol in enumerate(paper.law.u):
            marginal = Marginal(law.factorisation, rows[[i]].T)
            true = self.marginal(marginal) if marginal.touched else None
            marginals[str(symbol)] = Estimate(1.0) if true is None else on_the_line(true, law.marginal(marginal))
        return Distance(1.0, 0.0, "singular", marginals)


def predictor(
    derivation: Derivation,
    law: ConeLaw,
    scales: tuple[float, float],
    xi: tuple[float, ...],
    c: float | None,
    tolerance: float = TOLERANCE,
) -> Predictor:
    """It is held against the posterior where that may have mass far from x*."""
    true = partial(Rescaled, Coordinates(derivation, law), xi=np.array(xi)) if law.truth.model.is_local else None
    return Predictor(law, *scales, xi, c, tolerance, true)


def between(
    exponent: NegLogDensity, density: Density, other: NegLogDensity, law: LimitLaw | Density, is_tame: bool = True
) -> Distance:
    """Each negative log density with the object that integrates it or draws from it.

    Unless `is_tame`, both may have several modes or heavy tails, which the quadrature of their overlap would miss.
    """
    is_bounded = is_tame and not (exponent.has_poles or other.has_poles)
    if (
        is_bounded
        and density.size <= density.effort.quadrature_up_to
        and "sampling" not in (density.method, law.method)
    ):
        found = by_quadrature(
            exponent, density.log_mass, other, law.log_mass, density.frame.origin, density.effort.tolerance
        )
        return Distance(found.value, found.error, "quadrature")
    draws = density.draws.reshape(-1, density.size)
    others = law.rvs(len(draws), np.random.default_rng(density.effort.seed).spawn(9)[-1])
    found = by_sampling(exponent, draws, other, others)
    return Distance(found.value, found.error, "sampling")
