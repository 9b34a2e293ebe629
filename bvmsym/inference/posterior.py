"""The posterior for observed data, in the unknowns themselves."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from bvmsym.algebra.fields.scaling import balanced
from bvmsym.algebra.matrix import stack
from bvmsym.arrays import Array
from bvmsym.errors import ConvergenceError, ImproperPosteriorError, InputError, PrecisionError, TooLargeError
from bvmsym.formulas.convexity import is_convex_by_form, is_norm, singularities
from bvmsym.formulas.terms import Terms, derivative, numeric_derivative
from bvmsym.inference.bounds import coordinate_bounds, domain_rows, equality_rows
from bvmsym.inference.centre import inner_point, round_frame
from bvmsym.inference.chains.diagnostics import diagnose
from bvmsym.inference.chains.draws import Draws
from bvmsym.inference.density import Density, Effort
from bvmsym.inference.hull import affine_hull
from bvmsym.inference.law import DensityLaw
from bvmsym.inference.mode import Expansions
from bvmsym.inference.neg_log_density import Kinks, NegLogDensity, Powers, Summand, square_root, within
from bvmsym.inference.propriety import check_proper, is_semidefinite
from bvmsym.inference.rough.density import rough_density
from bvmsym.inference.rough.ridges import Formulas, Ridges, prior_ridges
from bvmsym.inference.rough.tails import tails
from bvmsym.inference.weighted import is_rough, with_kinks, with_weight
from bvmsym.model.data import Observation, check_possible
from bvmsym.model.functions import ModelFunctions, dense
from bvmsym.model.model import Model
from bvmsym.model.noise.links import eta
from bvmsym.model.noise.noise import softness, y

DENSE_UP_TO = 1000


class RawPosterior:
    """w(x) exp(-f_y(x)/σ² - g(x)/γ²) on the domain. It uses nothing of the theory."""

    def __init__(self, model: Model, data: Observation, effort: Effort, cut: tuple[Any, Array] | None = None) -> None:
        """A `cut` is further rows and levels of Cx ≥ d."""
        self.model, self.data, self.effort, self.functions = model, data, effort, model.lambdify()
        self.likelihood = self.functions.likelihood(data.y)
        self.C, self.d = domain_rows(self.functions)
        self.hull = affine_hull(model) if self.fits_densely else None
        """Where it is not None, `density`, `formulas` and `domain` are in its coordinates."""
        self.weight, self.equalities = self.functions.weight, equality_rows(model.domain, model.p)
        if self.hull is not None:
            region = self.hull.region
            self.C, self.d = sparse.csr_array(region.C.floats), region.d.floats[:, 0]
            own = region.weighted
            self.weight = region.C.floats[own], self.d[own], region.powers.floats[own, 0]
            self.equalities = (
                sparse.csr_array(stack(region.E, -region.E).floats),
                stack(region.e, -region.e).floats[:, 0],
            )
        if cut is not None:
            self.C, self.d = sparse.vstack([self.C, cut[0]], format="csr"), np.append(self.d, cut[1])
        self.size = model.p if self.hull is None else self.hull.axes.shape[1]
        check_possible(self.functions, data.y, None if self.hull is None else (self.hull.origin, self.hull.axes))
        self.is_concave = self._prior_is_convex and model.noise.is_convex and all(self.weight[2] > 0)
        """Whether the density is proved log-concave. No other is given to the methods that rely on that."""

    def require_proper(self) -> None:
        """All that needs the posterior's mass calls this first."""
        if self._impropriety is not None:
            raise self._impropriety

    @cached_property
    def _impropriety(self) -> ImproperPosteriorError | None:
        rows = sparse.vstack([self.C, self.equalities[0]], format="csr")
        try:
            if not (self.is_concave and check_proper(self.functions, self.data.y, rows)) and self.fits_densely:
                tails(self.formulas, self.start).require_proper(self.axes, decided=not self.is_concave)
        except ImproperPosteriorError as error:
            return error
        return None

    @cached_property
    def has_one_mode(self) -> bool:
        """Log-concave, perhaps with cusps such as the group lasso's, which `is_concave` leaves out."""
        if self.is_concave or not (self.model.noise.is_convex and all(self.weight[2] > 0)):
            return self.is_concave
        return is_convex_by_form([g for g in self.functions.g_terms if not is_norm(g.formula, g.variables)])

    @property
    def fits_densely(self) -> bool:
        return self.model.p <= DENSE_UP_TO

    @cached_property
    def has_cusps(self) -> bool:
        """Whether a formula may fail to be smooth. The prior's `kinks` are not among them."""
        return self.model.noise.has_kink or any(any(singularities(terms.formula)) for terms in self.functions.g_terms)

    @property
    def axes(self) -> Array:
        return np.eye(self.model.p) if self.hull is None else self.hull.axes

    def placed(self, z: Array) -> Array:
        """The unknowns at points of `density`, with any that rounding has put past a bound moved onto it."""
        return np.clip(z if self.hull is None else self.hull.placed(z), *coordinate_bounds(self.C, self.d))

    def law(self, density: Density, exponent: NegLogDensity, origin: Array) -> DensityLaw:
        """Of the unknowns, for a density of the step from a point in its coordinates."""
        if self.hull is None:
            return DensityLaw(density, exponent, origin)
        return DensityLaw(density, exponent, self.hull.placed(origin), self.hull.axes, has_density=True)

    @cached_property
    def _prior_is_convex(self) -> bool:
        if self.fits_densely:
            return self.model.prior_is_convex()
        if is_convex_by_form(self.functions.g_terms):
            return True
        held = self.model.prior_is_quadratic and self.model.prior.growth(self.functions.read, self.model.p)
        return bool(held and is_semidefinite(held[0]))

    def log_density(self, x: Any) -> Any:
        """Unnormalised."""
        x = self.functions.points(x, self.model.p, "x")
        with np.errstate(all="ignore"):
            value = -self.functions.f(x, self.data.y) / self.data.sigma**2 - self.functions.g(x) / self.data.gamma**2
            value = value + np.log(np.abs(x @ self.weight[0].T - self.weight[1])) @ self.weight[2]
        inside = within(x, self.C, -self.d) & within(x, self.equalities[0], -self.equalities[1])
        return np.where(inside & ~np.isnan(value), value, -np.inf)[()]

    @cached_property
    def expansions(self) -> Expansions:
        smoothed = None if self.model.noise.smoothed is None else self._expand
        whole = Expansions(self._expand, smoothed, self._likelihood)
        return whole if self.hull is None else whole.along(self.hull.origin, self.hull.axes)

    @cached_property
    def density(self) -> Density:
        self.require_proper()
        noise, expansions = self.model.noise, self.expansions
        is_smooth = not (self.has_cusps or is_rough(self.weight[2], self.size, self.effort))
        if self.is_concave and (is_smooth or self.size > self.effort.quadrature_up_to):
            frame = round_frame(expansions.smooth, self.start, expansions.true)
            if noise.mean != eta or not all(terms.is_quadratic for terms in self.functions.g_terms):
                self.formulas.check_near(frame.origin, frame.axes)
            return Density(expansions, frame, self.effort)
        return rough_density(self.formulas, expansions, self.start, self.effort, self.axes, self.is_concave)

    @cached_property
    def formulas(self) -> Formulas:
        constraints = np.column_stack([-self.d, self._dense[1]])
        formulas = posterior_formulas(
            self.functions, self.functions.g_terms, self.likelihood, self.data.sigma, self.data.gamma, constraints
        )
        rows, levels, powers = self.weight
        formulas = replace(
            with_weight(formulas, rows, -levels, powers), is_light=self._prior_is_convex and self.model.noise.is_convex
        )
        return formulas if self.hull is None else formulas.substituted(self.hull.origin, self.hull.axes)

    def _expand(self, x: Array, share: float = 0.0) -> NegLogDensity:
        """With a `share`, a loss that has a kink or a flat bottom is smoothed over that share of its width."""
        C, gamma, linear = self._dense[1], self.data.gamma, np.zeros(len(x))
        if self.model.prior_is_quadratic and self._quadratic is not None:
            P, q, root = self._quadratic
            linear, part = (P @ x + q) / gamma**2, Summand.square(root / gamma)
        else:
            part = Summand.beyond_linear(self.functions.g_terms, x, np.eye(len(x)), gamma**-2).with_slope()
        rows, levels, powers = self.weight
        weight = Powers.of(rows, rows @ x - levels, powers)
        K = dense(self.functions.kinks[0])
        kinks = Kinks.of(K / gamma**2, (K @ x - self.functions.kinks[1]) / gamma**2)
        return self._likelihood(x, share) + NegLogDensity(linear, (part, *weight, *kinks), C, C @ x - self.d)

    def _likelihood(self, x: Array, share: float = 0.0) -> NegLogDensity:
        A, sigma, terms = self._dense[0], self.data.sigma, self.likelihood
        predictor = A @ x + self.functions.design[1]
        if share:
            terms = replace(
                terms,
                formula=self.model.noise.smoothed,
                constants={**terms.constants, softness: np.full(len(A), self.model.noise.width(sigma) * share)},
            )
        if terms.is_quadratic and self.model.noise.data_range.is_open:
            slope, curvature = (terms.numeric(derivative(terms.formula, *[eta] * k), [predictor]) for k in (1, 2))
            part = Summand.square(np.sqrt(curvature)[:, None] * A / sigma, slope / np.sqrt(curvature) / sigma)
        else:
            part = Summand.beyond_linear([terms], predictor, A, sigma**-2).with_slope()
        return NegLogDensity(np.zeros(len(x)), (part,), np.zeros((0, len(x))), np.zeros(0))

    @cached_property
    def domain(self) -> NegLogDensity:
        """The constraints alone."""
        domain = NegLogDensity(np.zeros(self.model.p), (), self._dense[1], -self.d)
        return domain if self.hull is None else domain.reframed(self.hull.origin, self.hull.axes)

    def mode(self) -> Array:
        """In the coordinates of `density`."""
        return self.domain.snapped(*self.density.mode)

    def second_order(self, x: Array) -> NegLogDensity:
        """The expansion about x, with its linear term kept, on the same domain. It is a function of the step from x."""
        exponent = self.density.expansions.true(x)
        met = np.abs(exponent.kinks.shift) < 1e-9 * np.linalg.norm(
            exponent.kinks.maps @ self.density.frame.axes, axis=1
        )
        exponent = exponent.on_piece(met)
        slope, squares = exponent.gradient(np.eye(len(x))), tuple(Summand.square(part.root) for part in exponent.parts)
        if self.model.noise.has_kink:
            slope = slope + self._slope_between_kinks(self.placed(x)) @ self.axes
        if met.any() or not np.isfinite(slope).all():
            raise InputError("The posterior is not smooth at its mode, so it has no second-order expansion there.")
        if not self.is_concave:
            axes = self.density.frame.axes
            hessian = exponent.hessian(axes)
            if np.linalg.eigvalsh(hessian)[0] < -1e-9:
                raise InputError(
                    "At its mode, on the boundary, -log posterior curves downwards, so its second-order expansion "
                    "is no density.\nUse the posterior itself."
                )
            squares = (Summand.square(square_root(hessian) @ np.linalg.inv(axes)),)
        return NegLogDensity(slope, squares, exponent.constraints, exponent.slack)

    def _slope_between_kinks(self, x: Array) -> Array:
        """The likelihood's, which its expansion leaves out. It is NaN on a datum at which the curvature is infinite."""
        (A, offset), terms, width = (
            (self._dense[0], self.functions.design[1]),
            self.likelihood,
            self.model.noise.width(self.data.sigma),
        )
        data, predictor, formula = terms.constants[y], A @ x + offset, derivative(terms.formula, eta)
        near, far = (terms.numeric(formula, [data + share * width]) / share for share in (1e-4, 1e-2))
        is_sharp = (np.abs(predictor - data) < 1e-5 * width) & (near > 1.001 * far)
        return np.asarray(np.where(is_sharp, np.nan, terms.numeric(formula, [predictor])) @ A / self.data.sigma**2)

    @cached_property
    def _dense(self) -> tuple[Array, Array]:
        if not self.fits_densely:
            raise TooLargeError(
                f"The general sampler is limited to {DENSE_UP_TO:,} unknowns, and this model has {self.model.p:,}. "
                "So is the mode of a posterior that is not proved log-concave.\n"
                "Larger ones need Poisson noise, a non-negative A, the orthant, and a flat, Gaussian or pairwise prior."
            )
        return dense(self.functions.design[0]), self.C.toarray()

    @cached_property
    def _quadratic(self) -> tuple[Array, Array, Array] | None:
        """P, q and a square root of P, unless g curves downwards."""
        P, q = (numeric_derivative(self.functions.g_terms, order, np.zeros(self.model.p)) for order in (2, 1))
        return (P, q, square_root(P)) if self._prior_is_convex else None

    @cached_property
    def start(self) -> Array:
        """The likeliest of some inner points at very different scales, as the units are not known."""
        A, C, d = (
            self._dense[0] if self.hull is None else self._dense[0] @ self.axes,
            self.domain.constraints,
            -self.domain.slack,
        )
        simple = (np.count_nonzero(C, axis=1) == 1).all()
        # The columns' own units, as the constraints show them, and the data where those do not.
        columns = balanced(np.vstack([np.column_stack([d, C]), np.column_stack([self.data.y, A])]))[2]
        own, points = columns[1:] / columns[0], []
        for unit in 10.0 ** np.arange(-60, 61) if simple else 10.0 ** np.arange(-9, 10, 3):
            with suppress(PrecisionError):
                points.append(own * inner_point(C * own, -d, unit))
        if not points:
            inner_point(C * own, -d)
        with np.errstate(divide="ignore", invalid="ignore"):
            room = np.log(np.array(points) @ C.T - d).sum(axis=1) * (
                1 if self.is_concave else min(1, self.size / max(len(C), 1))
            )
            scores = self.log_density(self.placed(np.array(points))) + room
        return points[int(np.where(np.isfinite(scores), scores, -np.inf).argmax())]


def posterior_formulas(
    functions: ModelFunctions, g: Sequence[Terms], likelihood: Terms, sigma: float, gamma: float, constraints: Array
) -> Formulas:
    predictors = np.column_stack([functions.design[1], dense(functions.design[0])])
    rows = Ridges.of(likelihood, predictors, sigma**-2)
    formulas = Formulas((rows,) if rows else (), prior_ridges(g, functions.p, gamma**-2), constraints)
    return with_kinks(formulas, dense(functions.kinks[0]) / gamma**2, -functions.kinks[1] / gamma**2)


def converged_draws(raw: RawPosterior, density: Density, draws: int, chains: int, rng: np.random.Generator) -> Draws:
    names = tuple(map(str, raw.model.x))
    try:
        run = density.run(draws, chains, rng) if chains > 1 else density.run(-(-draws // 4), 4, rng)
    except ConvergenceError as error:
        error.draws = error.draws and replace(error.draws, x=raw.placed(error.draws.x), names=names)
        raise
    run = replace(run, x=raw.placed(run.x), names=names)
    if raw.hull is not None:  # the free unknowns were judged, and the others follow from them
        found = diagnose(run.x).without(np.abs(raw.hull.axes).sum(axis=1) == 0, int(np.prod(run.run_shape)))
        run = replace(run, diagnostics=found)
        if not run.converged:
            return converged_draws(raw, density, 2 * run.x.shape[1] * (4 if chains == 1 else 1), chains, rng).last(
                draws, chains
            )
    return run.last(draws, chains)
