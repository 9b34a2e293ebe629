"""What the limit theorem predicts for an image, and how far that is from the posterior."""

from dataclasses import dataclass, replace
from typing import Any, cast

import numpy as np
import sympy
from numpy.typing import ArrayLike

from bvmsym.arrays import Array
from bvmsym.errors import InputError, OutsideDomainError
from bvmsym.inference.chains.diagnostics import diagnose, effective_size
from bvmsym.inference.chains.draws import Draws
from bvmsym.inference.chains.sampled import Sampled
from bvmsym.inference.posterior import RawPosterior
from bvmsym.inference.sparse.law import DrawnLaw
from bvmsym.inference.sparse.posterior import SparsePosterior
from bvmsym.inputs.given import TableLike
from bvmsym.limit.components import Factorisation
from bvmsym.limit.law import LimitLaw
from bvmsym.theory.basis import Basis
from bvmsym.theory.blocks import DATA_CURVATURE, DATA_SLOPE
from bvmsym.theory.geometry import Geometry
from bvmsym.theory.limit import law_in

KINDS = ("Gaussian", "half-Gaussian", "exponential", "set by the prior")
GAUSSIAN, HALF_GAUSSIAN, EXPONENTIAL, SET_BY_PRIOR = range(len(KINDS))
DRAWS = 1000
LEVELS = np.linspace(0.025, 0.975, 39)


def pixel_kinds(geometry: Geometry) -> Array:
    """Each pixel's place in `KINDS`. A half-Gaussian one is zero, on the scale σ, and is cut off there."""
    blocks, zero = geometry.faces.leading_blocks(), ~geometry.solution.x_star.nonzero_rows()
    return np.select(
        [blocks == DATA_SLOPE, blocks != DATA_CURVATURE, zero], [EXPONENTIAL, SET_BY_PRIOR, HALF_GAUSSIAN], GAUSSIAN
    )


def limit_law(geometry: Geometry, raw: RawPosterior, seed: int) -> DrawnLaw:
    """The law of x* + σu₀ + σ²u₂ for the observed data, with the pixels as coordinates."""
    kinds, truth, data = pixel_kinds(geometry), geometry.truth, raw.data
    if (kinds == SET_BY_PRIOR).any():
        raise InputError(
            "The data leave some pixels to the prior, and the limit is drawn at this size only where they do not.\n"
            "Use the finite-noise approximation, or more angles."
        )
    # The data fix every pixel, so the faces are those of the orthant, and the pixels themselves are a basis.
    order, unit = np.argsort(kinds == EXPONENTIAL, kind="stable"), truth.model.A.identity(len(kinds))
    basis = Basis((unit[:, kinds != EXPONENTIAL], unit[:, :0], unit[:, kinds == EXPONENTIAL], unit[:, :0]))
    cone_law = law_in("u", basis, geometry.faces.rows, geometry.faces.levels, truth, geometry.solution)
    mean, spread = (np.array(values, dtype=float) for values in (truth.y_exact, truth.variance))
    xi = np.divide(data.y - mean, data.sigma * np.sqrt(spread), out=0 * mean, where=~truth.Z)
    c = sympy.Float(data.sigma / data.gamma**2)
    law = LimitLaw(Factorisation(replace(cone_law, is_solid=True), c, tuple(map(sympy.Float, xi))))
    x_star = geometry.solution.x_star.floats[:, 0]

    def draws() -> Draws:
        x = np.empty((2, DRAWS, len(kinds)))
        x[..., order] = x_star[order] + law.rvs((2, DRAWS), seed) * basis.sizes(data.sigma, data.gamma)
        return Draws.of(x, diagnose(x), 1)

    return _ImageLimit(draws, None, np.where(x_star > 0, -np.inf, 0))


class _ImageLimit(DrawnLaw):
    """The limit forgets the bound on each bright pixel, so at a finite exposure it can reach below zero."""

    def functional(self, w: TableLike) -> Sampled:
        law, row = super().functional(w), np.asarray(w, dtype=float)
        return _Possible(law, 0 if row.min() >= 0 else -np.inf, 0 if row.max() <= 0 else np.inf)

    def coordinate(self, i: int) -> Sampled:
        return _Possible(cast(Sampled, super().coordinate(i)), 0, np.inf)


class _Possible(Sampled):
    """It refuses a quantile that the quantity cannot take."""

    def __init__(self, law: Sampled, low: float, high: float) -> None:
        super().__init__(law.draws, law.support)
        self._possible = low, high

    def ppf(self, q: ArrayLike) -> Any:
        return self._checked(super().ppf(q))

    def shortest_interval(self, level: float = 0.95) -> tuple[Any, Any]:
        return self._checked(super().shortest_interval(level))

    def _checked(self, values: Any) -> Any:
        if np.min(values) < self._possible[0] or np.max(values) > self._possible[1]:
            raise OutsideDomainError(
                "At this exposure the limit puts that quantile on a value that needs negative pixels.\n"
                "Use the true posterior, scan.posterior.functional(w)."
            )
        return values


@dataclass(frozen=True)
class Gap:
    """The Kolmogorov distance between marginal laws, averaged over a group, from draws of both."""

    exposure: float
    law: str
    group: str
    distance: float
    noise: float
    """What two such runs would show if their laws were the same."""


def gaps(true: Array, other: Array) -> tuple[Array, Array]:
    """For each quantity along the last axis, the distance and its noise."""
    sizes = [effective_size(draws) for draws in (true, other)]
    first, second = (draws.reshape(-1, draws.shape[-1]) for draws in (true, other))
    found = [
        np.abs((against <= mark).mean(axis=0) - level)
        for base, against in ((first, second), (second, first))
        for level, mark in zip(LEVELS, np.quantile(base, LEVELS, axis=0), strict=True)
    ]
    return np.max(found, axis=0), 0.8 * np.sqrt(1 / sizes[0] + 1 / sizes[1])


def accuracy(geometry: Geometry, post: SparsePosterior, regions: Array, exposure: float) -> list[Gap]:
    """`regions` has a row of weights for each."""
    kinds, true, found = pixel_kinds(geometry), post.law.draws, []
    laws = {} if (kinds == SET_BY_PRIOR).any() else {"limit": limit_law(geometry, post.raw, post.seed + 2)}
    for name, law in (laws | {"finite-noise approximation": post.approximation}).items():
        each = np.array(gaps(true, law.draws))
        groups = {KINDS[k]: each[:, kinds == k] for k in np.unique(kinds)}
        if len(regions):
            groups["regions"] = np.array(gaps(true @ regions.T, law.draws @ regions.T))
        found += [Gap(exposure, name, group, *values.mean(axis=1).tolist()) for group, values in groups.items()]
    return found
