"""The independent components of a law on a cone, as numbers: constants, moments, modes and draws."""

import math
from abc import ABC, abstractmethod
from functools import cached_property
from typing import Any

import numpy as np
import sympy
from scipy import linalg, special

from bvmsym.algebra.matrix import Matrix
from bvmsym.arrays import Array
from bvmsym.errors import FloatRangeError
from bvmsym.inference.centre import inner_point
from bvmsym.inference.density import DRAWS, Density, Effort, sample_moments
from bvmsym.inference.neg_log_density import TINY, NegLogDensity, Summand
from bvmsym.inference.weighted import quadratic_density
from bvmsym.laws.estimate import STANDARD_ERRORS, Estimate
from bvmsym.laws.half_line import HalfLine
from bvmsym.limit.components import Component
from bvmsym.limit.tilting import Tilting

LEAST_ACCEPTANCE = 0.01
MILD_WEIGHT = 8  # the sum of a weight's powers, up to which points that ignore it can be weighed by it


class ComponentLaw(ABC):
    """exp(-½|root @ b|² - linearᵀb) times the component's weight, on its cone."""

    method = "closed form"
    order = np.inf
    """The moments of any lower order are finite."""

    def __init__(self, component: Component, root: Array, linear: Array) -> None:
        self.component, self.root, self.linear = component, root, linear

    @property
    @abstractmethod
    def log_mass(self) -> float: ...

    @property
    @abstractmethod
    def moments(self) -> tuple[Any, Any]: ...

    @property
    @abstractmethod
    def mode(self) -> Array: ...

    @abstractmethod
    def draw(self, count: int, rng: np.random.Generator) -> Array: ...

    def from_uniform(self, chances: Array, rng: np.random.Generator) -> tuple[Array, Array | float]:
        """Points and their log weights, from a row of uniform variables for each coordinate. By default, draws."""
        return self.draw(chances.shape[1], rng), 0.0


class OnSpace(ComponentLaw):
    @cached_property
    def axes(self) -> Array:
        axes = linalg.solve_triangular(np.linalg.qr(self.root, mode="r"), np.eye(self.component.size))
        with np.errstate(over="ignore"):
            if not np.isfinite([axes @ (self.linear @ axes), np.square(axes).sum(axis=1)]).all():
                raise FloatRangeError
        return axes

    @property
    def log_mass(self) -> float:
        pull = self.linear @ self.axes
        return float(np.log(np.abs(self.axes.diagonal()) * math.sqrt(2 * math.pi)).sum() + pull @ pull / 2)

    @property
    def moments(self) -> tuple[Any, Any]:
        return self.mode, self.axes @ self.axes.T

    @property
    def mode(self) -> Array:
        return -self.axes @ (self.linear @ self.axes)

    def draw(self, count: int, rng: np.random.Generator) -> Array:
        return self.mode + rng.standard_normal((count, self.component.size)) @ self.axes.T

    def from_uniform(self, chances: Array, rng: np.random.Generator) -> tuple[Array, Array | float]:
        return self.mode + (self.axes @ special.ndtri(chances)).T, 0.0


class OnHalfLine(ComponentLaw):
    @cached_property
    def line(self) -> HalfLine:
        return HalfLine(0.0 if self.component.is_exponential else (self.root**2).sum(), self.linear[0])

    @property
    def log_mass(self) -> float:
        return float(self.line.log_mass)

    @property
    def moments(self) -> tuple[Any, Any]:
        return np.reshape(self.line.mean, 1), np.reshape(self.line.variance, (1, 1))

    @property
    def mode(self) -> Array:
        return np.array([0.0 if self.line.slope >= 0 else -self.line.slope / self.line.curvature])

    def draw(self, count: int, rng: np.random.Generator) -> Array:
        return self.line.inverse_log_sf(-rng.standard_exponential((count, 1)))

    def from_uniform(self, chances: Array, rng: np.random.Generator) -> tuple[Array, Array | float]:
        return self.line.inverse_log_sf(np.log(chances.T)), 0.0


class OnSimplices(ComponentLaw):
    def __init__(self, component: Component, root: Array, linear: Array) -> None:
        super().__init__(component, root, linear)
        assert component.mixture is not None
        self.mixture, edges = component.mixture, component.mixture.edges.floats
        self.rate = float(linear @ edges[:, 0])  # c for a component of block 3, and otherwise 1
        self.edges, self.simplices = edges.T / self.rate, np.array(self.mixture.simplices)
        self.shapes = np.array(self.mixture.shapes, dtype=float)
        self.weights = Matrix(component.Q.field, np.array(self.mixture.weights, component.Q.field.dtype)).floats[:, 0]

    @property
    def log_mass(self) -> float:
        return logarithm(self.mixture.mass) - float(self.component.shape) * math.log(self.rate)

    @property
    def moments(self) -> tuple[Any, Any]:
        edges = self.edges[self.simplices]
        sums = np.einsum("sk,ski->si", self.shapes, edges)
        mean = self.weights @ sums
        within = np.einsum("sk,ski,skj->ij", self.weights[:, None] * self.shapes, edges, edges)
        return mean, within + ((sums - mean).T * self.weights) @ (sums - mean)

    @property
    def mode(self) -> Array:
        if len(self.weights) > 1 and self.component.forms.height:
            return OnCone(self.component, self.root, self.linear).mode
        return np.asarray(np.maximum(self.shapes[0] - 1, 0) @ self.edges[self.simplices[0]])

    def draw(self, count: int, rng: np.random.Generator) -> Array:
        weights = np.zeros((count, len(self.edges)))
        chosen = rng.choice(len(self.weights), count, p=self.weights / self.weights.sum())
        np.put_along_axis(weights, self.simplices[chosen], rng.standard_gamma(self.shapes[chosen]), axis=1)
        return weights @ self.edges

    def from_uniform(self, chances: Array, rng: np.random.Generator) -> tuple[Array, Array | float]:
        chosen = rng.choice(len(self.weights), chances.shape[1], p=self.weights / self.weights.sum())
        shapes, lengths = self.shapes[chosen], -np.log(chances.T)
        lengths[shapes != 1] = special.gammainccinv(shapes[shapes != 1], chances.T[shapes != 1])
        weights = np.zeros((chances.shape[1], len(self.edges)))
        np.put_along_axis(weights, self.simplices[chosen], lengths, axis=1)
        return weights @ self.edges, 0.0


class OnCone(ComponentLaw):
    """Draws are exact and independent where tilting accepts enough of them, and otherwise a thinned chain's."""

    @cached_property
    def density(self) -> Density:
        constraints = self.component.rows.floats
        exponent = NegLogDensity(self.linear, (Summand.square(self.root),), constraints, np.zeros(len(constraints)))
        forms, start = self.component.forms.floats, np.ones(self.component.size)
        if not (constraints @ start > 0).all():
            start = inner_point(constraints, exponent.slack)
        exponent = exponent.with_weight(forms, np.zeros(len(forms)), self.component.powers.floats[:, 0])
        return quadratic_density(exponent, start, Effort())

    @property
    def method(self) -> str:  # type: ignore[override]
        return self.density.method

    @property
    def tilting(self) -> tuple[Tilting, float] | None:
        return None if self.component.forms.height else self._unweighted_tilting

    @cached_property
    def _unweighted_tilting(self) -> tuple[Tilting, float] | None:
        """The proposal with its chance of acceptance, where that is high enough."""
        frame = self.density.frame
        tilting = Tilting(self.root, self.linear, frame.origin, np.linalg.norm(frame.axes, axis=1))
        chance = float(np.exp(self._propose(tilting, 2000, np.random.default_rng(0))[1] - tilting.bound).mean())
        return (tilting, chance) if chance >= LEAST_ACCEPTANCE else None

    @cached_property
    def log_mass(self) -> float:
        if self._is_integrated or self.tilting is None:
            return self.density.log_mass
        weights = self._propose(self.tilting[0], 5 * DRAWS, np.random.default_rng(1))[1]
        shares = np.exp(weights - weights.max())
        error = STANDARD_ERRORS * shares.std() / (shares.mean() * math.sqrt(len(shares)))
        return Estimate(special.logsumexp(weights) - math.log(len(weights)), error)

    @cached_property
    def moments(self) -> tuple[Any, Any]:
        unit = np.eye(self.component.size)
        return (self.density.mean(unit), self.density.cov(unit)) if self._is_integrated else sample_moments(self.draws)

    @property
    def _is_integrated(self) -> bool:
        return self.method == "quadrature" or self.density.truncated is not None

    @cached_property
    def draws(self) -> Array:
        """Behind the summaries, with shape (chains, draws, size)."""
        if self.tilting is None:
            return self.density.draws
        count = max(DRAWS, min(10 * DRAWS, int(4e6 * self.tilting[1] / self.component.size)))
        return self.draw(count, np.random.default_rng(2))[None]

    @property
    def mode(self) -> Array:
        point, touching = self.density.mode
        return np.where(touching[: len(point)], 0, point)

    def draw(self, count: int, rng: np.random.Generator) -> Array:
        if self.tilting is None:
            return self.density.rvs(count, rng)
        (tilting, chance), total = self.tilting, 0
        kept: list[Array] = []
        while total < count or not kept:
            b, weights = self._propose(tilting, min(int(1.1 * (count - total) / chance) + 20, 50_000), rng)
            kept.append(b[weights - tilting.bound > -rng.standard_exponential(len(b))])
            total += len(kept[-1])
        return np.concatenate(kept)[:count]

    def _propose(self, tilting: Tilting, count: int, rng: np.random.Generator) -> tuple[Array, Array]:
        return self._weighed(tilting, -rng.standard_exponential((self.component.size, count)))

    def from_uniform(self, chances: Array, rng: np.random.Generator) -> tuple[Array, Array | float]:
        if self.component.size == 1:
            return np.asarray(self.density.marginal(np.ones(1))._quantiles(chances[0]))[:, None], 0.0
        powers = self.component.powers.floats[:, 0]
        if np.abs(powers).sum() > MILD_WEIGHT or (powers < -0.5).any() or self._unweighted_tilting is None:
            return super().from_uniform(chances, rng)
        b, weights = self._weighed(self._unweighted_tilting[0], np.log(chances))
        return b, weights + np.log(np.maximum(b @ self.component.forms.floats.T, TINY)) @ powers

    def _weighed(self, tilting: Tilting, log_chances: Array) -> tuple[Array, Array]:
        b, weights = tilting.propose(log_chances)
        inside = (b @ self.component.rows.floats[self.component.size :].T >= 0).all(axis=1)
        return b, np.where(inside & np.isfinite(weights), weights, -np.inf)


def logarithm(value: sympy.Expr) -> float:
    """Of an exact number that may lie past the range of floats."""
    return float(sympy.log(value.evalf(20)))
