"""The true posterior in the coordinates of a limit law, accurate however small σ is.

The linear terms, which cancel between huge parts, come from the exact derivation. Only the remainders are floats.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import sympy

from bvmsym.algebra.digits import precision
from bvmsym.errors import ImpossibleDataError
from bvmsym.model.compiled import numbers
from bvmsym.model.functions import ModelFunctions
from bvmsym.model.links import eta
from bvmsym.model.noise import y
from bvmsym.model.terms import Terms, derivative
from bvmsym.numeric.centre import inner_point
from bvmsym.numeric.data import check_range
from bvmsym.numeric.density import Density, Effort
from bvmsym.numeric.energy import Energy, Part, square_root
from bvmsym.numeric.estimate import Array
from bvmsym.numeric.mode import Expansions
from bvmsym.numeric.posterior import posterior_formulas
from bvmsym.numeric.rough.density import rough_density
from bvmsym.numeric.rough.tails import tails
from bvmsym.theory.derive import Derived
from bvmsym.theory.law import ConeLaw


@dataclass(frozen=True, eq=False)
class Coordinates:
    """x = x* + W(scales u), for one law's W. Each array is an exact product, rounded once."""

    derived: Derived
    law: ConeLaw

    @cached_property
    def factors(self) -> Array:
        return np.array([float(factor) for factor in self.law.basis.factors])

    @cached_property
    def W(self) -> Array:
        return self.law.basis.whole.floats * self.factors

    @cached_property
    def inverse(self) -> Array:
        return self.law.basis.whole.inverse().floats / self.factors[:, None]

    @cached_property
    def x_star(self) -> Array:
        return self.law.solution.x_star.floats[:, 0]

    @cached_property
    def functions(self) -> ModelFunctions:
        return ModelFunctions(self.derived.model)

    @cached_property
    def walls(self) -> tuple[Array, Array]:
        setting = self.law.problem.setting
        slack = setting.C @ self.law.solution.x_star - setting.d
        return (setting.C @ self.law.basis.whole).floats * self.factors, slack.floats[:, 0]

    @cached_property
    def _products(self) -> tuple[Array, Array, Array]:
        W, problem = self.law.basis.whole, self.law.problem
        rows = problem.design @ W, problem.grad_f.T @ W, self.law.solution.grad_g.T @ W
        return tuple(row.floats * self.factors for row in rows)  # type: ignore[return-value]

    def scales(self, sigma: float, gamma: float) -> Array:
        return np.repeat([sigma, gamma, sigma**2, gamma**2], self.law.basis.dims)

    def prior(self, gamma: float, scales: Array) -> Energy:
        """[g(x) - g(x*)]/γ², with no walls."""
        steps, p = self.W * scales, len(scales)
        if self.derived.model.prior_is_quadratic:
            part = Part.square(self._prior_root @ steps / gamma)
        else:
            part = Part.beyond_linear(self.functions.prior, self.x_star, steps, gamma**-2)
        return Energy(self._products[2][0] * scales / gamma**2, (part,), np.zeros((0, p)), np.zeros(0))

    def posterior(self, sigma: float, gamma: float, xi: Array, scales: Array | None = None) -> Energy:
        """[h_Y(x) - h_Y(x*)]/σ² on the domain, for the data Y = y + σ√var ξ."""
        scales = self.scales(sigma, gamma) if scales is None else scales
        AW, grad_f, _ = self._products
        terms, predictor, change = self.likelihood(sigma, xi)
        part = Part.beyond_linear([terms], predictor, AW * scales, sigma**-2)
        if terms.is_quadratic:
            part = Part.square(part.root)
        walls, slack = self.walls
        likelihood = Energy((grad_f[0] + change @ AW) * scales / sigma**2, (part,), walls * scales, slack)
        return likelihood + self.prior(gamma, scales)

    def density(
        self, energy: Energy, scales: Array, gamma: float, effort: Effort, data: tuple[float, Array] | None = None
    ) -> Density:
        """Of the posterior for σ and ξ, or without them of the prior, in the coordinates that have a scale."""
        model, setting, axes = self.derived.model, self.law.problem.setting, (self.W * scales)[:, scales > 0]
        terms = self.likelihood(*data)[0] if data else None
        # Under a link, a datum at the end of its range can leave the likelihood level far out.
        at_end = (
            terms
            and model.noise.mean != eta
            and np.isin(terms.constants[y], numbers(model.noise.closed_ends, "numpy")).any()
        )
        is_concave = setting.g_is_convex and (not data or model.noise.is_convex)
        if is_concave and not at_end:
            return Density.of(energy, np.ones(energy.size), effort)
        whole = posterior_formulas(self.functions, terms, data[0] if data else 1.0, gamma, np.zeros((0, model.p + 1)))
        formulas = replace(
            whole.substituted(self.x_star, axes), constraints=np.column_stack([energy.slack, energy.walls])
        )
        start = inner_point(energy.walls, energy.slack)
        if is_concave:
            tails(formulas, start).require_proper(axes, decided=False)
            return Density.of(energy, start, effort)
        return rough_density(formulas, Expansions(energy.reframed), start, effort, axes)

    def standardised(self, data: Array, sigma: float) -> Array:
        """ξ for observed data."""
        mean, sd = (numbers(values, "numpy") for values in self._exact_data)
        observed = self.derived.model.noise.whitened(self.functions.read, data)
        return np.divide(observed - mean, sigma * sd, out=np.zeros(len(sd)), where=sd > 0)

    def data(self, sigma: float, xi: Array) -> Array:
        """The data, for rows whose errors are independent."""
        return self.likelihood(sigma, xi)[0].constants[y]

    @cached_property
    def _prior_root(self) -> Array:
        return square_root(self.law.solution.B.floats)

    @cached_property
    def _exact_data(self) -> tuple[list[sympy.Expr], list[sympy.Expr]]:
        problem = self.law.problem
        return list(problem.independent_mean), [sympy.sqrt(variance) for variance in problem.variance]

    def likelihood(self, sigma: float, xi: Array) -> tuple[Terms, Array, Array]:
        """f̃ for the noisy data, the predictor at x*, and the change that the noise makes to ∇f̃ there."""
        model, n = self.derived.model, len(xi)
        constants = model.noise.constants(self.functions.read, n)
        predictor = self.law.problem.independent_predictor
        with precision(30 + max(0, int(-np.log10(sigma)))):
            exact, sd = (numbers(values, "mpmath") for values in self._exact_data)
            noisy = exact + sd * numbers(xi, "mpmath") * sigma
            both = Terms(model.noise.loss, (eta,), np.arange(n)[:, None], {y: np.array([noisy, exact]), **constants})
            slope = derivative(both.stabilised().formula, eta)
            slopes = (
                both.numeric(slope, [numbers(predictor.to_sympy(), "mpmath")[:, 0]], "mpmath")
                if xi.any()
                else np.zeros((2, n))
            )
            change = (slopes[0] - slopes[1]).astype(float)
        observed = np.where(np.abs(noisy.astype(float)) < 1e-13 * np.abs(exact.astype(float)), 0, noisy.astype(float))
        try:
            check_range(model, observed, "Y = y + sigma sqrt(var) xi")
        except ImpossibleDataError as error:
            raise ImpossibleDataError(f"{error}\nUse a smaller sigma or xi.") from None
        return Terms(both.formula, (eta,), both.index, {y: observed, **constants}), predictor.floats[:, 0], change
