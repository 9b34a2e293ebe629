"""How far the true posterior is from a limit law, at a given σ and γ."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import sympy

from bvmsym.numeric.density import DRAWS, Density, Effort
from bvmsym.numeric.distance import by_quadrature, by_sampling, on_the_line
from bvmsym.numeric.energy import Energy
from bvmsym.numeric.estimate import Array, Estimate
from bvmsym.numeric.limit_law import NumericLaw
from bvmsym.numeric.rescaled import Coordinates
from bvmsym.numeric.scalar.base import ScalarLaw
from bvmsym.theory.functional import Marginal
from bvmsym.theory.pieces import Split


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

    @cached_property
    def energy(self) -> Energy:
        return self.coordinates.posterior(self.sigma, self.gamma, self.xi)

    @cached_property
    def density(self) -> Density:
        scales, effort = (
            self.coordinates.scales(self.sigma, self.gamma),
            Effort(self.seed, self.draws, self.quadrature_up_to),
        )
        return self.coordinates.density(self.energy, scales, self.gamma, effort, (self.sigma, self.xi))

    def marginal(self, marginal: Marginal) -> ScalarLaw:
        """The law of wᵀ(x - x*) on its scale in the limit."""
        row = (
            float(marginal.length)
            * (marginal.w.T @ self.coordinates.law.basis.whole).floats[0]
            * self.coordinates.factors
        )
        unit = (self.sigma, self.gamma, self.sigma**2, self.gamma**2)[marginal.block]
        return self.density.marginal(row * self.coordinates.scales(self.sigma, self.gamma) / unit)

    def limit(self, c: sympy.Expr, coordinates: Coordinates | None = None) -> NumericLaw:
        xi = tuple(sympy.Float(value) if value else sympy.S.Zero for value in self.xi)
        return NumericLaw(Split((coordinates or self.coordinates).law, c, xi))

    def distance(self, c: sympy.Expr) -> Distance:
        law = self.limit(c)
        return between(self.energy, self.density, law.energy, law)

    def distance_to_paper(self, c: sympy.Expr, paper: Coordinates) -> Distance:
        law = self.limit(c, paper)
        if not law.is_singular:
            return replace(self, coordinates=paper).distance(c)
        rows, marginals = paper.law.basis.whole.inverse(), {}
        for i, symbol in enumerate(paper.law.u):
            marginal = Marginal(law.split, rows[[i]].T)
            true = self.marginal(marginal) if marginal.touched else None
            marginals[str(symbol)] = Estimate(1.0) if true is None else on_the_line(true, law.marginal(marginal))
        return Distance(1.0, 0.0, "singular", marginals)


def between(energy: Energy, density: Density, other: Energy, law: NumericLaw | Density) -> Distance:
    """Each energy with the object that integrates it or draws from it."""
    if density.method == "quadrature" and law.method != "sampling":
        found = by_quadrature(energy, density.log_mass, other, law.log_mass, density.frame.origin)
        return Distance(found.value, found.error, "quadrature")
    draws = density.draws.reshape(-1, density.size)
    others = law.draw(len(draws), np.random.default_rng(density.effort.seed).spawn(9)[-1])
    found = by_sampling(energy, draws, other, others)
    return Distance(found.value, found.error, "sampling")
