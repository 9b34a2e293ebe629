"""A law on a cone as a linear image of independent components: its factors, split further by a change of basis."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
import sympy

from bvmsym.algebra.cones.cone import Cone, facets
from bvmsym.algebra.fields.simplified import plain_number
from bvmsym.algebra.matrix import Matrix, stack
from bvmsym.algebra.quadratic import residual
from bvmsym.arrays import connected
from bvmsym.limit.factors import Factor, cone_factors
from bvmsym.limit.mixture import Mixture, mixture
from bvmsym.limit.restricted import PriorFactor, prior_factors
from bvmsym.symbols import c
from bvmsym.theory.blocks import PRIOR_SLOPE
from bvmsym.theory.limit import ConeLaw


@dataclass(frozen=True, eq=False)
class Component:
    """Coordinates b with the density ∏ (forms @ b)^powers exp(-½bᵀQb - linearᵀb) on {rows @ b ≥ 0}.

    They add `basis @ b` to the law's. A component is either Normal, with no rows, or lies on a pointed cone whose
    first rows are b ≥ 0.
    """

    basis: Matrix
    Q: Matrix
    rows: Matrix
    rate_terms: Matrix
    """Rows that sum to the linear term at c = 1 and ξ = 0."""
    forms: Matrix
    powers: Matrix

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
        return mixture(self.rows, self.rate_terms, self.forms, self.powers) if self.is_exponential else None

    @property
    def shape(self) -> sympy.Expr:
        """The power by which the cone's weighted volume grows with its size."""
        return plain_number(self.size + sum(self.powers.to_sympy(), sympy.S.Zero))


@dataclass(frozen=True, eq=False)
class Factorisation:
    """u is `stretch` times the sum of the components' `basis @ b`.

    For c > 0, block 3 is measured in units of c. The cone is then that of c = 1, so all c > 0 share their components.
    """

    given: ConeLaw
    c: sympy.Expr
    xi: tuple[sympy.Expr, ...]

    @property
    def law(self) -> ConeLaw:
        """Without kinks. Its first coordinates are those of the given one."""
        return self.given.lifted

    @cached_property
    def components(self) -> tuple[Component, ...]:
        return _components(self.law, self.c != 0)

    @property
    def pieces(self) -> tuple[Component | PriorFactor, ...]:
        """The components, and the factors of a fixed prior."""
        return *self.components, *prior_factors(self.law.restricted)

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
    factors = cone_factors(law, c if c_is_positive else sympy.S.Zero)
    return tuple(component for factor in factors for component in _within(factor))


def _within(factor: Factor) -> Iterator[Component]:
    law, places = factor.law, factor.places
    rows, Q = factor.rows, law.precision[places, places]
    span = None if law.is_solid else Cone(rows).span  # the paper's law may lie in a subspace
    if span is not None:
        rows, Q = rows @ span, span.T @ Q @ span
    forms, powers = law.weight.rows[factor.weighted, places], law.weight.powers[factor.weighted]
    if factor.c == 0 and forms.height:
        forms = law.at(law.weight, False)[factor.weighted, places]
    for part, curvature, constraints in _separated(Q, rows[rows.nonzero_rows()], forms):
        basis = part if span is None else span @ part
        own = forms @ basis if forms.height else forms[:, : basis.width]
        held = own.pattern.any(axis=1)
        rate_terms = law.slope_terms[:, places] @ basis
        yield Component(
            basis.scattered(places, len(law.u)), curvature, constraints, rate_terms, own[held], powers[held]
        )


def _separated(Q: Matrix, rows: Matrix, forms: Matrix) -> list[tuple[Matrix, Matrix, Matrix]]:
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
        joined = stack(constraints, form, forms @ basis) if forms.height else stack(constraints, form)
        for places in connected(joined.pattern):
            parts.append(
                (basis[:, places], form[places, places], constraints[constraints[:, places].nonzero_rows(), places])
            )
    return parts
