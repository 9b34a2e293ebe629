"""A law on a cone as a linear image of independent components: its factors, split further by a change of basis."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
import sympy

from bvmsym.algebra.cones.cone import Cone, facets
from bvmsym.algebra.cones.triangulation import triangulate
from bvmsym.algebra.matrix import Matrix
from bvmsym.algebra.quadratic import residual
from bvmsym.limit.factors import Factor, connected, factorise
from bvmsym.theory.blocks import PRIOR_SLOPE
from bvmsym.theory.limit import ConeLaw


@dataclass(frozen=True, eq=False)
class Mixture:
    """An exponential density on a cone: with chance `weights[k]`, Exp(1) multiples of `simplices[k]`'s edges."""

    edges: Matrix
    simplices: list[list[int]]
    weights: list[Any]
    mass: Any


@dataclass(frozen=True, eq=False)
class Component:
    """Coordinates b with the density exp(-½bᵀQb - linearᵀb) on {rows @ b ≥ 0}. They add `basis @ b` to the law's.

    A component is either Normal, with no rows, or lies on a pointed cone whose first rows are b ≥ 0.
    """

    basis: Matrix
    Q: Matrix
    rows: Matrix
    rate_terms: Matrix
    """Rows that sum to the linear term at c = 1 and ξ = 0."""

    @property
    def size(self) -> int:
        return self.basis.width

    @cached_property
    def rates(self) -> Matrix:
        return self.rate_terms.T @ self.rows.ones(self.rate_terms.height)

    @cached_property
    def is_exponential(self) -> bool:
        return self.Q.is_zero()

    @cached_property
    def mixture(self) -> Mixture | None:
        """For an exponential component whose cone is small enough to triangulate."""
        parts = triangulate(self.rows) if self.is_exponential else None
        if parts is None:
            return None
        rates = self.rows.ones(self.rate_terms.height).T @ (self.rate_terms @ parts[0])
        if not rates.pattern.all():
            raise rates.field.contradiction("an exponential's rate is lost in rounding")
        edges = parts[0] / rates
        masses = [edges[:, simplex].volume() for simplex in parts[1]]
        mass = sum(masses[1:], masses[0])
        return Mixture(edges, parts[1], [part / mass for part in masses], mass)


@dataclass(frozen=True, eq=False)
class Factorisation:
    """u is `stretch` times the sum of the components' `basis @ b`.

    For c > 0, block 3 is measured in units of c. The cone is then that of c = 1, so all c > 0 share their components.
    """

    law: ConeLaw
    c: sympy.Expr
    xi: tuple[sympy.Expr, ...]

    @cached_property
    def components(self) -> tuple[Component, ...]:
        return _components(self.law, self.c != 0)

    @cached_property
    def stretch(self) -> list[sympy.Expr]:
        stretch = [1 / factor for factor in self.law.basis.factors]
        if self.c != 0:
            stretch[self.law.basis.places(PRIOR_SLOPE)] = [self.c] * self.law.basis.dims[PRIOR_SLOPE]
        return stretch

    def linear(self, component: Component) -> list[sympy.Expr]:
        return [sympy.expand(value) for value in component.basis.T.times(self._linear)]

    @cached_property
    def _linear(self) -> list[sympy.Expr]:
        return [a * b for a, b in zip(self.law.linear_at(self.c, self.xi), self.stretch, strict=True)]


@lru_cache(maxsize=16)
def _components(law: ConeLaw, c_is_positive: bool) -> tuple[Component, ...]:
    factors = factorise(law) if c_is_positive else factorise(law, sympy.S.Zero)
    return tuple(component for factor in factors for component in _within(factor))


def _within(factor: Factor) -> Iterator[Component]:
    law, places = factor.law, factor.places
    rows, Q = factor.rows, law.precision[places, places]
    span = None if law.is_solid else Cone(rows).span  # the paper's law may lie in a subspace
    if span is not None:
        rows, Q = rows @ span, span.T @ Q @ span
    for part, curvature, constraints in _separated(Q, rows[rows.nonzero_rows()]):
        basis = part if span is None else span @ part
        yield Component(basis.scattered(places, len(law.u)), curvature, constraints, law.slope_terms[:, places] @ basis)


def _separated(Q: Matrix, rows: Matrix) -> list[tuple[Matrix, Matrix, Matrix]]:
    """The lines in the cone carry a Normal law. Beside them, take facets as coordinates and split what is left."""
    if rows.height == rows.width == 1:  # an image has thousands of these
        unit = rows.ones(1)
        return [(unit / rows, Q / (rows * rows), unit)]
    lines = rows.null_space
    parts = [(lines, lines.T @ Q @ lines, lines.zeros(0, lines.width))] if lines.width else []
    if rows.height:
        rows = rows[facets(rows)]
        first = rows.independent_rows()
        basis = residual(rows[first].divide(Q.identity(len(first))), lines, Q)
        constraints = rows[np.concatenate([first, np.setdiff1d(np.arange(rows.height), first)])] @ basis
        form = basis.T @ Q @ basis
        for places in connected(np.vstack([constraints.pattern, form.pattern])):
            parts.append(
                (basis[:, places], form[places, places], constraints[constraints[:, places].nonzero_rows(), places])
            )
    return parts
