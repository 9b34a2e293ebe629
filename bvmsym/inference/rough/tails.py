"""Which moments of a density are finite, by counting powers.

The directions of the formulas cut the domain's recession cone into cells. Far out in a cell of dimension d, the
density falls as r⁻ᵏ, where k sums the exponents of the formulas that vary there. The cell's *order* is k - d. The
density is proper when every order is positive, and E|wᵀx|ᵐ is finite when each cell that moves wᵀx has an order
above m (Weinberg 1960).

That holds for formulas of one direction, or of a distance. Any other can hide a tail along a curve, as xy does where
x → 0 and y → ∞. Rays then bound the orders from above only.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations

import numpy as np
import sympy

from bvmsym.algebra.cones.cone import Cone, follows_from
from bvmsym.algebra.fields.floats import Floats
from bvmsym.algebra.fields.scaling import balanced
from bvmsym.algebra.matrix import Matrix
from bvmsym.arrays import Array
from bvmsym.errors import PrecisionError
from bvmsym.inference.centre import improper
from bvmsym.inference.rough.growth import along_rays, by_direction
from bvmsym.inference.rough.landmarks import parallel
from bvmsym.inference.rough.ridges import Formulas, Ridges, flushed, product

HIGHEST = 4
"""No moment past this is asked for. It is the one behind the error of a variance from draws."""
TIE = 1e-9
MOST_RAYS = 1_000_000
MOST_READINGS = 3000  # rays times terms, where the formulas must be read afresh along each ray
MOST_CELLS = 3000


@dataclass(frozen=True, eq=False)
class Tails:
    """Rays, each with bounds on the least order among the cells that hold it. All other orders are past `HIGHEST`."""

    rays: Array
    least: Array
    most: Array
    unread: Array | None = None
    """Axes for the directions in which a tail may lie along a curve."""

    @classmethod
    def light(cls, size: int) -> Tails:
        return cls(np.zeros((0, size)), np.zeros(0), np.zeros(0))

    def order(self, w: Array) -> tuple[float, float]:
        """Bounds on the order up to which the positive part of wᵀx has moments."""
        rising = product(self.rays, w, TIE) > 0
        is_unread = self.unread is not None and product(w, self.unread, TIE).any()
        least = self.least[rising].min(initial=0 if is_unread else np.inf)
        return least - TIE, self.most[rising].min(initial=np.inf) - TIE

    def require_proper(self, shown: Array, decided: bool = True) -> None:
        """`shown` takes a direction to the user's unknowns."""
        for ray in self.rays[self.most <= TIE]:
            raise improper(shown @ ray)
        if decided and (self.least <= TIE).any():
            raise PrecisionError(
                "The posterior has heavy tails, and whether it is proper could not be decided from them.\n"
                "Use a prior that grows at least linearly in every direction, or bound the domain."
            )


def tails(formulas: Formulas, centre: Array) -> Tails:
    """`centre` is a point of the domain. A few rows often settle it, since no row's loss falls without bound."""
    forms = [formulas.constraints, *(s.forms.reshape(-1, 1 + formulas.size) for s in formulas.sums)]
    units = 2.0 ** np.round(np.log2(balanced(np.vstack(forms)[:, 1:])[2]))
    formulas, centre = formulas.substituted(0 * centre, np.diag(units)), centre / units
    centre = formulas.generic(centre)
    rows = max(map(len, formulas.likelihood), default=0)
    for count in sorted({0, min(8 * formulas.size, rows), min(64 * formulas.size, rows), rows}):
        some = tuple(ridges[np.arange(count)] for ridges in formulas.likelihood if count)
        cells = _Cells(replace(formulas, likelihood=some), centre)
        if not cells.cone.dimension:
            return Tails.light(formulas.size)
    found = cells.orders()
    unread = None if cells.rays_suffice else units[:, None] * cells.cone.span.floats
    return replace(found, rays=found.rays * units, unread=unread)


def _cone(rows: Array) -> Cone:
    return Cone(Matrix(Floats(1e-12), rows))


class _Cells:
    def __init__(self, formulas: Formulas, centre: Array) -> None:
        self.formulas, self.centre, self.domain = formulas, centre, formulas.constraints[:, 1:]
        self.joint = [ridges for ridges in formulas.sums if not ridges.is_one_way]
        self.directions, self.growth = by_direction([s for s in formulas.sums if s.is_one_way], formulas.size)
        falling = np.flatnonzero(self.growth.least < -TIE)
        barred = falling[follows_from(_cone(self.domain).rows, _cone(-self.directions[falling]).rows)]
        for values in self.growth:
            values[barred] = np.inf
        # The fastest fall of any formula, as a power of r, which only a faster rise is sure to outweigh.
        falls = [self.growth, *(along_rays([s], centre, _generic(_cone(self.domain), 20)) for s in self.joint)]
        self.fall = max(found.degree[found.most == -np.inf].max(initial=-1) for found in falls)
        self.gains = -sum(np.minimum(f.least[np.isfinite(f.least)], 0).sum() for f in falls)
        self.enough = formulas.size + HIGHEST + self.gains + 1
        self.is_steep = (self.growth.least > self.enough) & ((self.fall < 0) | (self.growth.degree > self.fall + 0.01))
        self.cone = _cone(np.vstack([self.domain, -self.directions[self.is_steep]]))

    @property
    def rays_suffice(self) -> bool:
        """They also do beside products of two unknowns, where the whole grows at least as fast as those."""
        others = [s for s in self.joint if not s.is_radial]
        if not others or not all(s.formula.is_polynomial() and sympy.total_degree(s.formula) == 2 for s in others):
            return not others
        axes = np.vstack([np.eye(self.formulas.size), -np.eye(self.formulas.size)])
        rays = np.vstack([axes[(axes @ self.domain.T >= 0).all(axis=1)], _generic(self.cone, 20)])
        return bool((along_rays(self.formulas.sums, self.centre, rays).degree > 1.99).all())

    @cached_property
    def span(self) -> Array:
        """Axes for the cone, in which the planes are of one size."""
        basis = self.cone.span.floats
        forms = [s.forms[:, :, 1:].reshape(-1, len(basis)) for s in self.joint]
        return basis * balanced(product(np.vstack([self.cone.rows.floats, self.directions, *forms]), basis, TIE))[2]

    def _within(self, rows: Array) -> Array:
        """Unit rows, in the cone's own axes."""
        rows = product(rows, self.span, TIE)
        return rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-300)

    @cached_property
    def planes(self) -> Array:
        """Those that bound the cone, or pass through it."""
        facets = self._within(self.cone.rows.floats)
        forms = [s.forms[:, :, 1:].reshape(-1, self.formulas.size) for s in self.joint]
        others = self._within(np.vstack([self.directions, *forms]))
        if facets.any() and np.linalg.matrix_rank(facets) == facets.any(axis=1).sum():
            sides = [follows_from(_cone(facets).rows, _cone(side * others).rows) for side in (1, -1)]
            others = others[~(sides[0] | sides[1])]
        planes = np.vstack([facets, others])
        planes = planes[planes.any(axis=1)]
        return planes[np.unique(parallel(planes)[1], return_index=True)[1]] if len(planes) else planes

    def orders(self) -> Tails:
        size = self.span.shape[1]
        if np.linalg.matrix_rank(np.vstack([self.planes, np.zeros(size)]), tol=TIE) < size:
            unseen = self._placed(np.linalg.svd(np.vstack([self.planes, np.zeros(size)]))[2][-1:])
            return Tails(unseen, -np.ones(1), -np.ones(1))
        read = self._read_afresh
        count, found = math.comb(len(self.planes), size - 1), Tails.light(self.formulas.size)
        if not read and count > MOST_RAYS / 50:
            rays, least = np.vstack([self.span.T, -self.span.T]), self._blocked() - size
            if least > HIGHEST or count > MOST_RAYS:
                return Tails(rays, np.full(len(rays), least), np.full(len(rays), np.inf))
        if not read or count <= MOST_READINGS / sum(map(len, read)):
            found = self._counted(self._edges())
        # A formula in several directions can differ within a cell, so some rays in general position are read too.
        rays = _generic(self.cone, 20 * bool(read))
        least, most = self._exponents(rays)
        return Tails(
            np.vstack([found.rays, rays]), np.append(found.least, least - size), np.append(found.most, most - size)
        )

    @cached_property
    def _read_afresh(self) -> Sequence[Ridges]:
        return self.formulas.sums if self.fall >= 0 else self.joint

    def _placed(self, rays: Array) -> Array:
        return product(flushed(rays, np.abs(rays).max(axis=1, keepdims=True), TIE), self.span.T, TIE)

    def _exponents(self, rays: Array) -> Array:
        """Bounds on k along rays that are given in x."""
        total = np.zeros((2, len(rays)))
        if self.fall < 0:
            rising = product(rays, self.directions.T, TIE) > 0
            total += np.clip(self.growth[:2], -1e100, 1e100) @ rising.T
        if self._read_afresh and len(rays):
            total += along_rays(self._read_afresh, self.centre, rays)[:2]
        return total

    def _edges(self) -> Array:
        """The cells of dimension 1 whose exponent is low enough to matter."""
        size, facets, found = self.span.shape[1], self._within(self.cone.rows.floats), []
        sets = np.array(list(combinations(range(len(self.planes)), size - 1)), dtype=int)
        for some in np.array_split(sets, 1 + len(sets) // 5000):
            values, vectors = np.linalg.svd(np.concatenate([self.planes[some], np.zeros((len(some), 1, size))], 1))[1:]
            lines = vectors[(values > TIE).sum(axis=1) == size - 1, -1]
            rays = np.vstack([lines, -lines])
            rays = rays[(rays @ facets.T > -TIE).all(axis=1)]
            found.append(rays[self._exponents(self._placed(rays))[0] <= self.enough] if len(rays) else rays)
        rays = np.vstack(found)
        return rays[np.unique(self._signs(rays), axis=0, return_index=True)[1]]

    def _signs(self, rays: Array) -> Array:
        return np.sign(flushed(rays @ self.planes.T, np.ones(1), TIE)).astype(np.int8)

    def _counted(self, edges: Array) -> Tails:
        """Each larger cell is the sum of a smaller one and an edge that lies on the same side of every plane."""
        size, sides = self.span.shape[1], self._signs(edges)
        orders, seen, rays = np.full((2, len(edges)), np.inf), set(map(bytes, sides)), edges
        weights = np.random.default_rng(0).uniform(1, 2, len(edges))
        while len(rays) and len(seen) <= MOST_CELLS + len(edges):
            larger = []
            for ray, signs, exponent in zip(
                rays, self._signs(rays), self._exponents(self._placed(rays)).T, strict=True
            ):
                if exponent[0] > self.enough:
                    continue
                held = ((sides == signs) | (sides == 0)).all(axis=1)
                dimension = np.linalg.matrix_rank(edges[held], tol=TIE)
                orders[:, held] = np.minimum(orders[:, held], exponent[:, None] - dimension)
                for k in np.flatnonzero((sides * signs >= 0).all(axis=1) & ~held):
                    if (key := bytes(np.where(signs, signs, sides[k]))) not in seen:
                        seen.add(key)
                        larger.append(ray + weights[k] * edges[k])
            rays = np.reshape(larger, (-1, size))
        if len(rays):
            orders[0] = np.minimum(orders[0], self._exponents(self._placed(edges))[0] - self.gains - size)
        return Tails(self._placed(edges) if len(edges) else np.zeros((0, self.formulas.size)), *orders)

    def _blocked(self) -> float:
        """A lower bound on every k, from disjoint groups of formulas of which one or another grows along each ray."""
        exponents = np.where(self.is_steep, 0, self.growth.least)
        left, total = np.argsort(-exponents, kind="stable")[: (exponents > TIE).sum()].tolist(), -self.gains

        def blocks(group: list[int]) -> bool:
            return not _cone(np.vstack([self.cone.rows.floats, -self.directions[group]])).dimension

        while total < self.enough and blocks(left):
            group = next(left[:count] for count in 2 ** np.arange(1, 40) if blocks(left[:count]))
            for member in group[::-1]:
                fewer = [other for other in group if other != member]
                group = fewer if blocks(fewer) else group
            total, left = total + exponents[group].min(), [other for other in left if other not in group]
        return float(total)


def _generic(cone: Cone, count: int) -> Array:
    """Random rays inside a cone."""
    if not (count and cone.dimension):
        return np.zeros((0, cone.rows.width))
    span, rows = cone.span.floats, cone.rows.floats[~cone.vanishing]
    rays = np.random.default_rng(0).standard_normal((count, span.shape[1])) @ span.T
    if not len(rows):
        return rays
    inner = cone.inner_point().floats[:, 0]
    return rays + 1.5 * np.maximum(-(rays @ rows.T) / (rows @ inner), 0).max(axis=1, keepdims=True) * inner
