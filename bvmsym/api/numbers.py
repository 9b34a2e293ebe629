"""The numerical methods of a derivation. Each loads what it needs when it is first called."""

from concurrent.futures import Executor
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import sympy

from bvmsym.accuracy.path import along
from bvmsym.api.functional import Functional
from bvmsym.errors import InputError
from bvmsym.frozen import extended
from bvmsym.inputs.arguments import count, generator, positive, probability, read_xi
from bvmsym.inputs.backends import Backend
from bvmsym.inputs.given import Loss, ScalarLike, Seed, TableLike
from bvmsym.inputs.table import Table
from bvmsym.present.laws import paper_name
from bvmsym.progress import bar
from bvmsym.theory.derivation import Derivation

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from bvmsym.api.bound import Proposition3
    from bvmsym.api.studies import Convergence, RepeatedSampling
    from bvmsym.inference.law import DensityLaw
    from bvmsym.limit.on_solutions import SolutionSetLaw
    from bvmsym.studies.comparison import Distance, Rescaled
    from bvmsym.studies.cross_check import CrossCheck
    from bvmsym.studies.functions import DerivedFunctions
    from bvmsym.studies.rescaled import Coordinates

DRAWS = 20_000


class Default(float):
    """A value that was not asked for, and so gives way: to a fixed prior's own γ, or to what floats can resolve."""


PICTURED, CHECKED, FAINT = Default(0.45), Default(3e-5), Default(1e-9)


class Numbers(Derivation):
    """A given xi means the data Y = y + σ√var ξ. It is one number for all rows, or one for each."""

    def functional(
        self, w: TableLike, c: ScalarLike | None = None, xi: TableLike = 0, counts: TableLike | None = None
    ) -> Functional:
        """The limit law of wᵀ(x - x*)/scale. c is 0 by default. c and xi may be symbols.

        `counts` has one for each row: zero, except in dark rows, whose exact Poisson mean is zero.
        """
        return Functional(self, w, c, xi, counts)

    def lambdify(self, backend: Backend = "numpy") -> "DerivedFunctions":
        """f, g and their derivatives, the KKT residual, the change of variables, the support and the limit density."""
        from bvmsym.studies.functions import DerivedFunctions

        self.require_numbers()
        return DerivedFunctions(self, backend)

    def posterior(
        self, sigma: ScalarLike, gamma: ScalarLike | None = None, xi: TableLike = 0, seed: Seed = 0, draws: int = DRAWS
    ) -> "DensityLaw":
        """The true posterior of u, with the same methods as `limit.at`."""
        from bvmsym.inference.law import DensityLaw

        rescaled = self._rescaled(sigma, gamma, xi, seed, draws)
        return DensityLaw(rescaled.density, rescaled.exponent, np.zeros(rescaled.exponent.size))

    def distance(
        self,
        sigma: ScalarLike,
        gamma: ScalarLike | None = None,
        xi: TableLike = 0,
        c: ScalarLike | None = None,
        law: str = "limit",
        seed: Seed = 0,
        draws: int = DRAWS,
        counts: TableLike | None = None,
    ) -> "Distance":
        """Total variation between the true posterior and the limit, or with law="paper" the paper's μ*.

        c is sigma/gamma**2 by default. Up to three unknowns it is found by quadrature, and beyond that from draws.
        With α < 1 it is always found from draws. Here and in every figure, μ* has the sign of a₀ mended.
        """
        from bvmsym.studies.rescaled import Coordinates

        if law not in ("limit", "paper"):
            raise InputError(f'The law {law!r} is not known. Use "limit" or "paper".')
        rescaled = self._rescaled(sigma, gamma, xi, seed, draws)
        value = sympy.Float(rescaled.sigma / rescaled.gamma**2) if c is None else self.read_c(c)
        given = self.limit_law(counts)
        if law == "limit":
            return (replace(rescaled, coordinates=Coordinates(self, given)) if given.counts else rescaled).distance(
                value
            )
        if given.counts:
            raise InputError("The paper's law takes no counts in dark rows. Leave them out, or compare with the limit.")
        return rescaled.distance_to_paper(value, Coordinates(self, self.geometry.transform.law))

    def convergence(
        self,
        sigmas: TableLike | None = None,
        c: ScalarLike | None = None,
        gamma: ScalarLike | None = None,
        xi: TableLike = 0,
        seed: Seed = 0,
        draws: int = DRAWS,
        executor: Executor | None = None,
    ) -> "Convergence":
        """The distances to the limit and to the paper's law along a path, and the rate that they fit.

        The path is γ = √(σ/c) for c > 0, and γ = σ^(1/3) by default. `gamma` gives another: a formula in sigma, or
        a number, which holds γ fixed and compares with Section 4.2's limit, as a derivation with a fixed prior does.
        """
        from bvmsym.api.studies import Convergence
        from bvmsym.studies.convergence import study

        options = self._xi(xi), _seed(seed), count("draws", draws, least=100)
        derivation, path = along(self, c, gamma)
        found = study(derivation, sigmas, path, *options, executor)
        return extended(Convergence, found, paper_name=paper_name(self.geometry.construction))

    def bound(
        self, sigma: ScalarLike, gamma: ScalarLike | None = None, xi: TableLike = 0, seed: Seed = 0
    ) -> "Proposition3":
        """Proposition 3's side conditions and its bound on `distance`, under a repaired reading, with the best δ's."""
        from bvmsym.api.bound import Proposition3
        from bvmsym.paper.bound.constants import Setup
        from bvmsym.paper.bound.proposition import proposition_3
        from bvmsym.studies.rescaled import Coordinates

        rescaled = self._rescaled(sigma, gamma, xi, seed, DRAWS)
        setup = Setup(replace(rescaled, coordinates=Coordinates(self, self.geometry.transform.law)))
        return extended(Proposition3, proposition_3(setup, generator(seed)))

    def plot_bound(self, sigmas: TableLike | None = None, c: ScalarLike = 1, xi: TableLike = 0) -> "Figure":
        """That bound and its terms beside the measured distance, along γ = √(σ/c), or σ^(1/3) for c = 0."""
        from bvmsym.accuracy.path import read_path
        from bvmsym.present.figures.bound import bound_figure
        from bvmsym.studies.convergence import Study, read_sigmas

        path, values = read_path(c), read_sigmas(sigmas)
        bounds = [self.bound(value, path.at(value), xi) for value in bar("bound", values)]
        distances = tuple(self.distance(value, path.at(value), xi) for value in values)
        return bound_figure(Study(path.gamma, path.c, values, distances, None), bounds)

    def fixed_prior_limit(self, gamma: ScalarLike | None = None) -> "SolutionSetLaw":
        """The law of x as σ → 0 with γ held fixed: the prior, restricted to the solution set (Section 4.2)."""
        from bvmsym.limit.on_solutions import SolutionSetLaw

        self.require_numbers()
        scale = self.prior_scale(gamma)
        return SolutionSetLaw(self if self.prior_is_fixed else self.with_fixed_prior(scale if gamma is None else gamma))

    def repeated_sampling(
        self,
        sigma: ScalarLike,
        gamma: ScalarLike | None = None,
        w: TableLike | None = None,
        loss: Loss = "mean",
        level: float = 0.95,
        replicates: int = 200,
        seed: Seed = 0,
        executor: Executor | None = None,
    ) -> "RepeatedSampling":
        """Simulate data, and record each time the Bayes estimator and the credible interval of wᵀx, or else of u."""
        from bvmsym.api.studies import RepeatedSampling
        from bvmsym.laws.estimators import read_loss
        from bvmsym.studies.repeated import Design, repeat

        rescaled = self._rescaled(sigma, gamma, 0, 0, DRAWS)
        read_loss(loss)
        marginal = None if w is None else self.functional(w)._marginal
        design = Design(self, marginal, rescaled.sigma, rescaled.gamma, loss, probability("level", level))
        found = repeat(design, count("replicates", replicates, 2, 10**6), generator(seed), executor)
        return extended(RepeatedSampling, found)

    def cross_check(
        self,
        sigma: ScalarLike = FAINT,
        gamma: ScalarLike = CHECKED,
        xi: TableLike = 0,
        draws: int = 4000,
        seed: Seed = 0,
    ) -> "CrossCheck":
        """Compare draws from the raw posterior, which uses nothing of the derivation, with draws from the limit."""
        from bvmsym.studies.cross_check import cross_check, is_resolved

        s, g = positive("sigma", sigma), self.prior_scale(self._asked(gamma))
        while isinstance(sigma, Default) and s < 1e-3 and not is_resolved(self._coordinates, s, g):
            s, g = 10 * s, g * 10**0.5 if isinstance(gamma, Default) and not self.prior_is_fixed else g
        return cross_check(self, s, g, self._xi(xi), count("draws", draws, least=100), generator(seed))

    @cached_property
    def _coordinates(self) -> "Coordinates":
        from bvmsym.studies.rescaled import Coordinates

        self.require_numbers()
        return Coordinates(self, self.geometry.limit)

    def _asked(self, gamma: ScalarLike) -> ScalarLike | None:
        return None if isinstance(gamma, Default) and self.prior_is_fixed else gamma

    def _xi(self, xi: TableLike) -> np.ndarray:
        self.require_numbers()
        return Table("xi", read_xi(xi, self.model.n), 1).floats

    def _rescaled(self, sigma: ScalarLike, gamma: ScalarLike, xi: TableLike, seed: Seed, draws: int) -> "Rescaled":
        from bvmsym.studies.comparison import Rescaled

        scales = positive("sigma", sigma), self.prior_scale(gamma)
        return Rescaled(self._coordinates, *scales, self._xi(xi), _seed(seed), count("draws", draws, least=100))


def _seed(seed: Seed) -> int:
    """A whole number, so that each use of it starts afresh, on any executor."""
    return int(generator(seed).integers(2**62))
