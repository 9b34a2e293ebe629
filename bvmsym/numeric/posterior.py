"""The posterior for observed data, in the unknowns themselves."""

from dataclasses import replace
from functools import cached_property, partial
from typing import Any

import numpy as np
from scipy import sparse

from bvmsym.errors import PrecisionError, TooLargeError
from bvmsym.model.functions import ModelFunctions, dense
from bvmsym.model.links import eta
from bvmsym.model.specification import Model
from bvmsym.model.terms import derivative, numeric_derivative
from bvmsym.numeric.centre import Frame, inner_point, mode, round_frame
from bvmsym.numeric.data import Observation, check_possible
from bvmsym.numeric.energy import Energy, Part, square_root, within
from bvmsym.numeric.estimate import Array
from bvmsym.numeric.propriety import check_proper

DENSE_UP_TO = 1000


class RawPosterior:
    """exp(-f_y(x)/σ² - g(x)/γ²) on the domain. It uses nothing of the theory."""

    def __init__(self, model: Model, data: Observation) -> None:
        self.model, self.data, self.functions = model, data, ModelFunctions(model)
        self.likelihood = self.functions.likelihood(data.y)
        self.C, self.d = domain_rows(self.functions)
        check_possible(self.functions, data.y)
        if model.p <= DENSE_UP_TO:
            model.checked()
        check_proper(self.functions, data.y, self.C)

    def log_density(self, x: Any) -> Any:
        """Unnormalised."""
        x = self.functions.points(x, self.model.p, "x")
        with np.errstate(all="ignore"):
            value = -self.functions.f(x, self.data.y) / self.data.sigma**2 - self.functions.g(x) / self.data.gamma**2
        return np.where(within(x, self.C, -self.d) & ~np.isnan(value), value, -np.inf)[()]

    def expand(self, x: Array, width: float | None = None) -> Energy:
        """With a `width`, a loss that has a kink or a flat bottom is smoothed on that scale."""
        smoothed = width and self.model.noise.smoothed(width)
        likelihood = replace(self.likelihood, formula=smoothed) if smoothed else self.likelihood
        A, C = self._dense
        predictor, sigma, gamma = A @ x + self.functions.design[1], self.data.sigma, self.data.gamma
        if (
            not smoothed
            and derivative(self.likelihood.formula, eta, eta, eta) == 0
            and self.model.noise.data_range.is_open
        ):
            slope, curvature = (
                self.likelihood.numeric(derivative(self.likelihood.formula, *[eta] * k), [predictor]) for k in (1, 2)
            )
            parts = [Part.square(np.sqrt(curvature)[:, None] * A / sigma, slope / np.sqrt(curvature) / sigma)]
        else:
            parts = [Part.beyond_linear([likelihood], predictor, A, sigma**-2).with_slope()]
        linear = np.zeros(len(x))
        if self.model.prior.is_quadratic:
            linear = (self._quadratic[0] @ x + self._quadratic[1]) / gamma**2
            parts.append(Part.square(self._quadratic[2] / gamma))
        else:
            parts.append(Part.beyond_linear(self.functions.prior, x, np.eye(len(x)), gamma**-2).with_slope())
        return Energy(linear, tuple(parts), C, C @ x - self.d)

    @cached_property
    def frame(self) -> Frame:
        frame = round_frame(partial(self.expand, width=self.data.sigma), self._start(), self.expand)
        # Each part's slope is huge where they balance one another. Rounding in them must not tilt the law.
        energy = self.expand(frame.origin, self.data.sigma)
        noise = sum(np.abs(part.slope) @ np.abs(part.maps) for part in energy.parts) @ np.abs(frame.axes)
        blur = np.abs(np.linalg.inv(frame.axes)) @ np.abs(frame.origin)
        if np.finfo(float).eps * max(noise.max(), blur.max()) > 0.02:
            raise PrecisionError(
                f"At sigma = {self.data.sigma:g} the posterior is narrower than double precision can place.\n"
                "Use a larger sigma, or work in the limit's coordinates with d.posterior."
            )
        return frame

    @cached_property
    def domain(self) -> Energy:
        """The walls alone."""
        return Energy(np.zeros(self.model.p), (), self._dense[1], -self.d)

    def mode(self) -> Array:
        frame = self.frame
        if self.model.noise.smoothed(1) is None:
            point, touching = mode(frame.energy.reframed, np.zeros(self.model.p))
        else:
            point, power = np.zeros(self.model.p), float(getattr(self.model.noise, "beta", 2)) / 2
            for shrink in (1e-1, 1e-3, 1e-5, 1e-7):
                energy = self.expand(frame.origin, self.data.sigma * shrink**power).reframed(0 * point, frame.axes)
                point, touching = mode(energy.reframed, 0.999 * point)
        return self.domain.snapped(frame.origin + frame.axes @ point, touching)

    def clipped(self, x: Array) -> Array:
        """Draws, with any that rounding has put past a bound moved onto it."""
        return np.clip(x, *coordinate_bounds(self.C, self.d))

    def second_order(self, x: Array) -> Energy:
        """The expansion about x, with its linear term kept, on the same domain. It is a function of the step from x."""
        energy = self.expand(x)
        squares = tuple(Part.square(part.root) for part in energy.parts)
        return Energy(energy.gradient(np.eye(len(x))), squares, energy.walls, energy.slack)

    @cached_property
    def _dense(self) -> tuple[Array, Array]:
        if self.model.p > DENSE_UP_TO:
            raise TooLargeError(
                f"The general sampler is limited to {DENSE_UP_TO:,} unknowns, and this model has {self.model.p:,}.\n"
                "Larger ones need Poisson noise, a non-negative A, the orthant, and a flat, Gaussian or pairwise prior."
            )
        return dense(self.functions.design[0]), self.C.toarray()

    @cached_property
    def _quadratic(self) -> tuple[Array, Array, Array]:
        P, q = (numeric_derivative(self.functions.prior, order, np.zeros(self.model.p)) for order in (2, 1))
        return P, q, square_root(P)

    def _start(self) -> Array:
        """The likeliest of some inner points at very different scales, as the units are not known."""
        C = self._dense[1]
        simple = (np.count_nonzero(C, axis=1) == 1).all()
        units = 10.0 ** np.arange(-30, 31) if simple else 10.0 ** np.arange(-9, 10, 3)
        points = []
        for unit in units:
            try:
                points.append(inner_point(C, -self.d, unit))
            except PrecisionError:
                if unit == units[-1] and not points:
                    raise
        with np.errstate(divide="ignore"):
            room = np.log(np.array(points) @ C.T - self.d).sum(axis=1)
        return points[int((self.log_density(np.array(points)) + room).argmax())]


def domain_rows(functions: ModelFunctions) -> tuple[Any, Array]:
    """C and d, sparse, with the family's bounds that the signs of the coordinate bounds do not imply."""
    tables = functions.model.tables
    C, d, A = sparse.csr_array(tables["C"].floats), tables["d"].floats, sparse.csr_array(functions.A)
    low, high = np.clip(coordinate_bounds(C, d), -1e290, 1e290)  # a stored zero times infinity would give NaN
    for bound in functions.model.noise.bounds:
        rows, levels = bound.side * A, bound.side * (float(bound.level) - functions.offset)
        needed = rows.maximum(0) @ low + rows.minimum(0) @ high < levels
        C, d = sparse.vstack([C, rows[needed]], format="csr"), np.concatenate([d, levels[needed]])
    kept = (np.diff(C.indptr) > 0) | (d > 0)
    return C[kept], d[kept]


def coordinate_bounds(C: Any, d: Array) -> tuple[Array, Array]:
    """The box that the one-entry rows of Cx ≥ d give."""
    bounds = np.flatnonzero(np.diff(C.indptr) == 1)
    columns, entries = C[bounds].indices, C[bounds].data
    low, high = np.full(C.shape[1], -np.inf), np.full(C.shape[1], np.inf)
    np.maximum.at(low, columns[entries > 0], (d[bounds] / entries)[entries > 0])
    np.minimum.at(high, columns[entries < 0], (d[bounds] / entries)[entries < 0])
    return low, high
