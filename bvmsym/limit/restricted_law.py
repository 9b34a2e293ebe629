"""One factor of a fixed prior on the solution set, as numbers."""

from collections import defaultdict
from dataclasses import replace
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
import sympy
from scipy import stats

from bvmsym.algebra.quadratic import negative_direction
from bvmsym.arrays import Array
from bvmsym.errors import ImproperPosteriorError
from bvmsym.formulas.terms import Terms, numeric_derivative, singular_parts
from bvmsym.frozen import work_out
from bvmsym.inference.centre import round_frame
from bvmsym.inference.density import Density, Effort
from bvmsym.inference.mode import Expansions
from bvmsym.inference.neg_log_density import Kinks, NegLogDensity, Powers, Summand, square_root
from bvmsym.inference.rough.density import rough_density
from bvmsym.inference.rough.ridges import Formulas, prior_ridges
from bvmsym.inference.rough.tails import tails
from bvmsym.inference.weighted import is_rough, with_kinks, with_weight
from bvmsym.laws.estimate import Estimate
from bvmsym.limit.component_laws import ComponentLaw
from bvmsym.limit.restricted import PriorFactor, prior_factors
from bvmsym.model.priors.prior import s, t, weight
from bvmsym.theory.restricted import Restricted, improper_along


class OnSolutionSet(ComponentLaw):
    """In closed form where the factor has a name."""

    def __init__(self, factor: PriorFactor) -> None:
        self.factor, self.prior, self.inner = factor, factor.density, factor.restricted.inner.floats[factor.own, 0]
        self.axes = factor.restricted.W.floats[:, factor.own]
        self.origin = factor.restricted.solution.x_star.floats[:, 0] - self.axes @ self.inner
        self.strength, one = float(factor.restricted.strength.floats.item()), self.prior.Q.ones(1)
        self.line = factor.law_of(one, one.zeros(1)) if factor.size == 1 else None

    @property
    def method(self) -> str:  # type: ignore[override]
        return self.density.method if self.factor.kind == "prior" else "closed form"

    @property
    def order(self) -> float:  # type: ignore[override]
        return self.density.order if self.factor.kind == "prior" else np.inf

    @cached_property
    def _curved(self) -> list[Terms]:
        """Terms of one formula are joined again, so that it is compiled once."""
        sums: dict[sympy.Expr, list[Terms]] = defaultdict(list)
        for terms, _ in self.prior.curved:
            sums[terms.formula].append(terms.in_floats(self.prior.Q.field))
        return [
            replace(
                first,
                index=np.vstack([terms.index for terms in (first, *rest)]),
                constants={
                    k: np.concatenate([terms.constants[k] for terms in (first, *rest)]) for k in first.constants
                },
            )
            for first, *rest in sums.values()
        ]

    @cached_property
    def _quadratic(self) -> list[Terms]:
        Q, slope, each = self.prior.Q.floats, self.prior.slope.floats[:, 0], np.arange(len(self.inner))[:, None]
        pairs = np.argwhere(np.triu(Q, 1))
        sums = [
            Terms(weight * s**2 / 2, (s,), each, {weight: Q.diagonal()}),
            Terms(weight * s * t, (s, t), pairs, {weight: Q[tuple(pairs.T)]}),
            Terms(weight * s, (s,), each, {weight: slope}),
        ]
        return [terms.some(terms.constants[weight] != 0) for terms in sums]

    @cached_property
    def _is_convex(self) -> bool:
        return negative_direction(self.prior.Q) is None

    def _expand(self, u: Array) -> NegLogDensity:
        prior, size, point = self.prior, len(u), np.append(u, 1)
        parts = [Summand.square(square_root(prior.Q.floats))]
        if not self._is_convex:
            parts = [Summand.beyond_linear(self._quadratic, u, np.eye(size), 1.0)]
        if self._curved:
            curved = Summand.beyond_linear(self._curved, self.origin + self.axes @ u, self.axes, self.strength)
            parts.append(curved.with_slope().holding(np.arange(size)))
        forms, kinks, bounds = ((M.floats[:, :-1], M.floats @ point) for M in (prior.forms, prior.kinks, prior.bounds))
        parts += [*Powers.of(*forms, prior.powers.floats[:, 0]), *Kinks.of(*kinks)]
        return NegLogDensity(prior.Q.floats @ u + prior.slope.floats[:, 0], tuple(parts), *bounds)

    def _value(self, u: Array) -> float:
        """The written exponent."""
        prior, x = self.prior, self.origin + self.axes @ u
        smooth = u @ (prior.Q.floats @ u / 2 + prior.slope.floats[:, 0])
        curved = self.strength * numeric_derivative(self._curved, 0, x)
        return float(smooth + curved + np.abs(prior.kinks.floats @ np.append(u, 1)).sum())

    @cached_property
    def _centre(self) -> Array:
        return self.density.frame.origin if self.factor.kind == "prior" else np.asarray(self.moments[0], dtype=float)

    @cached_property
    def exponent(self) -> NegLogDensity:
        """As a function of u itself."""
        about = replace(self._expand(self._centre), constant=self._value(self._centre))
        return about.reframed(-self._centre)

    @cached_property
    def formulas(self) -> Formulas:
        prior, size = self.prior, len(self.inner)
        curved = Formulas(
            (), prior_ridges(self._curved, len(self.origin), self.strength), np.zeros((0, len(self.origin) + 1))
        )
        sums = curved.substituted(self.origin, self.axes).prior + prior_ridges(self._quadratic, size, 1.0)
        formulas = Formulas((), sums, np.roll(prior.bounds.floats, 1, axis=1), self.factor.restricted.model.g_is_convex)
        formulas = with_weight(
            formulas, prior.forms.floats[:, :-1], prior.forms.floats[:, -1], prior.powers.floats[:, 0]
        )
        return with_kinks(formulas, prior.kinks.floats[:, :-1], prior.kinks.floats[:, -1])

    @cached_property
    def density(self) -> Density:
        model, powers, effort = self.factor.restricted.model, self.prior.powers.floats, Effort()
        is_concave = bool((model.g_is_convex or (self._is_convex and not self._curved)) and (powers > 0).all())
        is_analytic = not any(singular_parts(terms.formula) for terms in self._curved)
        if is_concave and is_analytic and not is_rough(powers, len(self.inner), effort):
            if not self.factor.restricted.is_proved_proper:
                tails(self.formulas, self.inner).require_proper(self.axes, decided=False)
            return Density(Expansions(self._expand), round_frame(self._expand, self.inner), effort)
        return rough_density(self.formulas, Expansions(self._expand), self.inner, effort, self.axes, is_concave)

    @cached_property
    def log_mass(self) -> float:
        """From the density's height at one point."""
        u, factor = self._centre, self.factor
        if self.line is not None:
            height = float(self.line.logpdf(u[0]))
        elif factor.kind == "Normal":
            height = np.linalg.slogdet(self.prior.Q.floats / (2 * np.pi))[1] / 2
        elif factor.kind == "Dirichlet":
            corners, shapes = self._dirichlet
            height = stats.dirichlet.logpdf(shapes / shapes.sum(), shapes) - np.linalg.slogdet(corners)[1]
        else:
            return Estimate(float(-self.exponent.value(u) - self.density.logpdf(u)), self.density.log_mass.error)
        return float(-self.exponent.value(u) - height)

    @cached_property
    def _dirichlet(self) -> tuple[Array, Array]:
        assert self.factor.vertices is not None
        return self.factor.vertices.floats, np.array(self.factor.shapes, dtype=float)

    @cached_property
    def moments(self) -> tuple[Any, Any]:
        if self.line is not None:
            return np.reshape(self.line.mean(), 1), np.reshape(self.line.var(), (1, 1))
        if self.factor.kind == "Normal":
            return -self.prior.Q.divide(self.prior.slope).floats[:, 0], self.prior.Q.inverse().floats
        if self.factor.kind == "Dirichlet":
            corners, shapes = self._dirichlet
            mean = corners[:-1] @ shapes / shapes.sum()
            steps = corners[:-1] - mean[:, None]
            return mean, steps * shapes @ steps.T / (shapes.sum() * (shapes.sum() + 1))
        unit = np.eye(len(self.inner))
        return self.density.mean(unit), self.density.cov(unit)

    @property
    def mode(self) -> Array:
        return self._expand(self.inner).reframed(-self.inner).snapped(*self.density.mode)

    def draw(self, count: int, rng: np.random.Generator) -> Array:
        if self.line is not None:
            return np.reshape(self.line.rvs(count, rng), (count, 1))
        if self.factor.kind == "Normal":
            return rng.multivariate_normal(*self.moments, count, method="cholesky")
        if self.factor.kind == "Dirichlet":
            return np.asarray(rng.dirichlet(self._dirichlet[1], count) @ self._dirichlet[0][:-1].T)
        return self.density.rvs(count, rng)


@lru_cache(maxsize=64)
def on_solution_set(factor: PriorFactor) -> OnSolutionSet:
    return OnSolutionSet(factor)


def require_proper(restricted: Restricted) -> None:
    """Where that was not proved exactly, each factor's tails and poles are read from its formulas, in floats."""
    for factor in prior_factors(restricted):
        try:
            work_out(on_solution_set(factor), "density")
        except ImproperPosteriorError as error:
            if error.direction is not None and "does not fall off" in str(error):
                raise improper_along(error.direction) from None
            raise ImproperPosteriorError(f"Restrict the prior to the points that fit the data. {error}") from None
