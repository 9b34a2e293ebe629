"""The true posterior in the coordinates of a limit law, accurate however small σ is.

The linear terms, which cancel between huge parts, come from the exact derivation. Only the remainders are floats.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import sympy

from bvmsym.algebra.fields.digits import precision
from bvmsym.algebra.matrix import affine
from bvmsym.arrays import Array
from bvmsym.errors import ImpossibleDataError
from bvmsym.formulas.terms import Terms, derivative, gradient, singular_parts
from bvmsym.inference.centre import inner_point
from bvmsym.inference.density import Density, Effort
from bvmsym.inference.mode import Expansions
from bvmsym.inference.neg_log_density import Kinks, NegLogDensity, Summand, square_root
from bvmsym.inference.posterior import posterior_formulas
from bvmsym.inference.rough.density import rough_density
from bvmsym.inference.rough.tails import tails
from bvmsym.inference.weighted import is_rough, with_weight
from bvmsym.inputs.backends import numbers
from bvmsym.model.data import check_range
from bvmsym.model.functions import ModelFunctions
from bvmsym.model.noise.links import eta
from bvmsym.model.noise.noise import y
from bvmsym.model.region import inner_point_of
from bvmsym.theory.blocks import PRIOR_CURVATURE
from bvmsym.theory.derivation import Derivation
from bvmsym.theory.limit import ConeLaw


@dataclass(frozen=True, eq=False)
class Coordinates:
    """x = x* + W(scales u), for one law's W. Each array is an exact product, rounded once."""

    derivation: Derivation
    law: ConeLaw

    @cached_property
    def factors(self) -> Array:
        return np.array([float(factor) for factor in self.law.basis.factors])

    @cached_property
    def W(self) -> Array:
        return self.law.basis.whole.floats * self.factors

    @cached_property
    def inverse(self) -> Array:
        return self.law.basis.dual.floats / self.factors[:, None]

    @cached_property
    def origin(self) -> Array:
        """x at u = 0."""
        return self.law.origin.floats[:, 0]

    @cached_property
    def functions(self) -> ModelFunctions:
        return self.derivation.model.lambdify()

    @cached_property
    def constraints(self) -> tuple[Array, Array]:
        model = self.law.truth.model
        slack = affine(model.C, self.law.origin, -model.d)
        return (model.C @ self.law.basis.whole).floats * self.factors, slack.floats[:, 0]

    @cached_property
    def _products(self) -> tuple[Array, Array, Array]:
        W, truth = self.law.basis.whole, self.law.truth
        rows = truth.design @ W, truth.grad_f.T @ W, self.law.solution.grad_g.T @ W
        return tuple(row.floats * self.factors for row in rows)  # type: ignore[return-value]

    def prior(self, gamma: float, scales: Array) -> NegLogDensity:
        """[g(x) - g(x*)]/γ², with no constraints."""
        if self.law.basis.prior_is_fixed:
            return self._fixed_prior(gamma, scales)
        steps, p = self.W * scales, len(scales)
        if self.derivation.model.prior_is_quadratic:
            part = Summand.square(self._prior_root @ steps / gamma)
        else:
            part = Summand.beyond_linear(self.functions.g_terms, self.origin, steps, gamma**-2)
        rows, shift = self._kinks
        kinks = Kinks.of(rows * scales / gamma**2, shift / gamma**2, self.law.solution.sides)
        return NegLogDensity(self._products[2][0] * scales / gamma**2, (part, *kinks), np.zeros((0, p)), np.zeros(0))

    def _fixed_prior(self, gamma: float, scales: Array) -> NegLogDensity:
        """g may have no slope on the solution set, so it is expanded about a point inside the domain."""
        model, steps, (rows, shift), p = self.law.truth.model, self.W * scales, self._kinks, len(scales)
        if model.P is not None and model.g_is_convex:
            linear = (gradient(model.g, self.law.origin).T @ self.law.basis.whole).floats[0] * scales / gamma**2
            smooth = NegLogDensity(
                linear, (Summand.square(square_root(model.P.floats) @ steps / gamma),), np.zeros((0, p)), np.zeros(0)
            )
        else:
            x = self.law.solution.x_star.floats[:, 0]
            if any(singular_parts(terms.formula) for terms in model.g):
                x = x + (inner_point_of(model).floats[:, 0] - x) / 17
            part = Summand.beyond_linear(self._g_terms, x, np.eye(len(x)), gamma**-2).with_slope()
            smooth = NegLogDensity(0 * x, (part,), np.zeros((0, len(x))), np.zeros(0)).reframed(self.origin - x, steps)
        return replace(smooth, parts=smooth.parts + Kinks.of(rows * scales / gamma**2, shift / gamma**2))

    @cached_property
    def _g_terms(self) -> list[Terms]:
        """Without the logarithms that a fixed γ turns into weights."""
        return [terms.in_floats(self.law.rows.field) for terms in self.law.truth.model.g]

    @cached_property
    def _kinks(self) -> tuple[Array, Array]:
        model = self.law.truth.model
        shift = affine(model.K, self.law.origin, -model.k).floats[:, 0]
        shift[np.flatnonzero(self.law.solution.met)] = 0
        return (model.K @ self.law.basis.whole).floats * self.factors, shift

    def posterior(self, sigma: float, gamma: float, xi: Array) -> NegLogDensity:
        """[h_Y(x) - h_Y(x*)]/σ² on the domain, for the data Y = y + σ√var ξ."""
        scales = self.law.basis.sizes(sigma, gamma)
        return (self._fit(sigma, xi, scales) + self.prior(gamma, scales)).with_weight(*self.weight(scales))

    def _fit(self, sigma: float, xi: Array, scales: Array) -> NegLogDensity:
        """The likelihood's part, with the domain."""
        AW, grad_f, _ = self._products
        terms, predictor, change = self.likelihood(sigma, xi)
        part = Summand.beyond_linear([terms], predictor, AW * scales, sigma**-2)
        if terms.is_quadratic:
            part = Summand.square(part.root)
        constraints, slack = self.constraints
        return NegLogDensity((grad_f[0] + change @ AW) * scales / sigma**2, (part,), constraints * scales, slack)

    def weight(self, scales: Array) -> tuple[Array, Array, Array]:
        """The forms that carry a power, as rows and slacks of a size near 1, and the powers. Dark counts give some."""
        model, (rows, slack), counts = self.law.truth.model, self.constraints, np.array(self.law.counts, dtype=float)
        rows = np.vstack([rows, self._products[0][: len(counts)]]) * scales
        slack, powers = np.append(slack, 0 * counts), np.append(model.powers.floats, counts)
        sizes = np.maximum(np.abs(rows).max(axis=1, initial=0), slack)
        kept = (powers != 0) & (sizes > 0)
        return rows[kept] / sizes[kept, None], slack[kept] / sizes[kept], powers[kept]

    def density(self, exponent: NegLogDensity, sigma: float, gamma: float, xi: Array, effort: Effort) -> Density:
        """Of the posterior, whose `exponent` has been found."""
        model, axes = self.law.truth.model, self.W * self.law.basis.sizes(sigma, gamma)
        terms = self.likelihood(sigma, xi)[0]
        # Under a link, a datum at the end of its range can leave the likelihood level far out.
        at_end = (
            model.noise.mean != eta and np.isin(terms.constants[y], numbers(model.noise.closed_ends, "numpy")).any()
        )
        weight, is_concave = exponent.weight, not (model.is_local or exponent.has_poles)
        is_smooth = not is_rough(weight.powers, exponent.size, effort)
        if self.law.basis.prior_is_fixed and exponent.size <= effort.quadrature_up_to:
            is_smooth &= not any(singular_parts(terms.formula) for terms in model.g)
        if is_concave and is_smooth and not at_end:
            return Density.of(exponent, self._start(exponent), effort)
        whole = posterior_formulas(self.functions, self._g_terms, terms, sigma, gamma, np.zeros((0, len(model.x) + 1)))
        formulas = replace(
            whole.substituted(self.origin, axes),
            constraints=np.column_stack([exponent.slack, exponent.constraints]),
            is_light=not model.is_local,
        )
        formulas = with_weight(formulas, weight.maps, weight.shift, weight.powers)
        start = self._start(exponent) if self.law.restricted else inner_point(exponent.constraints, exponent.slack)
        if is_concave and is_smooth:
            tails(formulas, start).require_proper(axes, decided=False)
            return Density.of(exponent, start, effort)
        fit = self._fit(sigma, xi, self.law.basis.sizes(sigma, gamma))
        return rough_density(
            formulas, Expansions(exponent.reframed, None, fit.reframed), start, effort, axes, is_concave
        )

    def _start(self, exponent: NegLogDensity) -> Array:
        start = np.ones(exponent.size)
        if (restricted := self.law.restricted) is None:
            return start
        start *= 0
        start[self.law.basis.places(PRIOR_CURVATURE)] = restricted.inner.floats[:, 0]
        across = np.array(self.law.basis.block_of) != PRIOR_CURVATURE
        rows, slack = exponent.constraints[:, across], exponent.slack + exponent.constraints @ start
        if across.any():
            start[across] = inner_point(rows, slack)
        return start

    def standardised(self, data: Array, sigma: float) -> Array:
        """ξ for observed data."""
        mean, sd = (numbers(values, "numpy") for values in self._exact_data)
        observed = self.derivation.model.noise.whitened(self.functions.read, data)
        return np.divide(observed - mean, sigma * sd, out=np.zeros(len(sd)), where=sd > 0)

    def data(self, sigma: float, xi: Array) -> Array:
        """The data, for rows whose errors are independent."""
        return self.likelihood(sigma, xi)[0].constants[y]

    @cached_property
    def _prior_root(self) -> Array:
        return square_root(self.law.solution.B.floats)

    @cached_property
    def _exact_data(self) -> tuple[list[sympy.Expr], list[sympy.Expr]]:
        truth = self.law.truth
        return list(truth.independent_mean), [sympy.sqrt(variance) for variance in truth.variance]

    def likelihood(self, sigma: float, xi: Array) -> tuple[Terms, Array, Array]:
        """f̃ for the noisy data, the predictor at x*, and the change that the noise makes to ∇f̃ there."""
        model, n = self.derivation.model, len(xi)
        constants = model.noise.constants(self.functions.read, n)
        predictor = self.law.truth.independent_predictor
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
