"""A fixed prior on the solution set M: in the limit of many data, the law of x along M."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import sympy

from bvmsym.algebra.cones.cone import Cone, facets, first_alike, one_sign, summed_by_direction, unit_leading
from bvmsym.algebra.fields.simplified import plain_number
from bvmsym.algebra.matrix import Matrix, affine, beside, stack
from bvmsym.algebra.quadratic import negative_direction
from bvmsym.arrays import Indices, connected
from bvmsym.errors import ImproperPosteriorError
from bvmsym.formulas.terms import Terms, gradient, hessian, singular_parts
from bvmsym.inputs.phrases import direction_of, vector_text
from bvmsym.model.in_field import ModelInField, absolute
from bvmsym.model.region import Region, check_integrable
from bvmsym.theory.basis import Basis
from bvmsym.theory.blocks import PRIOR_CURVATURE, coordinate_symbols
from bvmsym.theory.solution import Solution


class Curved(NamedTuple):
    """One term of g that is not quadratic, over γ², and as a formula in u."""

    terms: Terms
    written: sympy.Expr


@dataclass(frozen=True, eq=False)
class PriorDensity:
    """∏ forms^powers exp(-½uᵀQu - slopeᵀu - Σ|kinks| - Σ curved) where bounds ≥ 0. Those three are rows on (u, 1)."""

    u: tuple[sympy.Symbol, ...]
    bounds: Matrix
    forms: Matrix
    powers: Matrix
    kinks: Matrix
    Q: Matrix
    slope: Matrix
    curved: tuple[Curved, ...]

    def written(self, rows: Matrix) -> list[sympy.Expr]:
        return rows.times([*self.u, sympy.S.One])

    @property
    def support(self) -> tuple[sympy.Expr, ...]:
        return tuple(self.written(self.bounds))

    @property
    def weighted_forms(self) -> tuple[tuple[sympy.Expr, sympy.Expr], ...]:
        return tuple(zip(self.written(self.forms), map(plain_number, self.powers.to_sympy()), strict=True))

    @cached_property
    def exponent(self) -> sympy.Expr:
        u, Q = self.u, self.Q.to_sympy()
        squares = (Q[i, j] * u[i] * u[j] / (2 if i == j else 1) for i, j in np.argwhere(np.triu(self.Q.pattern)))
        others = *map(absolute, self.written(self.kinks)), *(term.written for term in self.curved)
        return sympy.Add(*squares, *self.slope.T.times(u), *others)

    def independent_parts(self) -> Iterator[tuple[Indices, "PriorDensity"]]:
        """Each with the places of its coordinates."""
        held = np.reshape([[term.written.has(u) for u in self.u] for term in self.curved], (-1, len(self.u)))
        patterns = [M.pattern[:, :-1] for M in (self.bounds, self.forms, self.kinks)] + [held.astype(bool)]
        for places in connected(np.vstack([*patterns, self.Q.pattern])):
            bounds, forms, kinks, curved = (np.flatnonzero(own[:, places].any(axis=1)) for own in patterns)
            columns = np.append(places, len(self.u))
            yield (
                places,
                PriorDensity(
                    tuple(self.u[i] for i in places),
                    self.bounds[bounds, columns],
                    self.forms[forms, columns],
                    self.powers[forms],
                    self.kinks[kinks, columns],
                    self.Q[places, places],
                    self.slope[places],
                    tuple(self.curved[i] for i in curved),
                ),
            )


@dataclass(frozen=True, eq=False)
class Restricted:
    """On M, x = origin + W u. The coordinates u are some of the unknowns themselves."""

    model: ModelInField
    basis: Basis
    solution: Solution

    @property
    def W(self) -> Matrix:
        return self.basis.blocks[PRIOR_CURVATURE]

    @cached_property
    def u(self) -> tuple[sympy.Symbol, ...]:
        return coordinate_symbols("u", self.basis.dims)[self.basis.places(PRIOR_CURVATURE)]

    @cached_property
    def inner(self) -> Matrix:
        """u at a point of M's relative interior."""
        with self.W.field.unrecorded():
            chosen = self.W.independent_rows()
            return self.W[chosen].divide(self.solution.x_star[chosen])

    @cached_property
    def origin(self) -> Matrix:
        return affine(-self.W, self.inner, self.solution.x_star)

    @cached_property
    def strength(self) -> Matrix:
        """1/γ²."""
        assert self.model.gamma is not None
        return self.W.ones(1) / (self.model.gamma * self.model.gamma)

    @cached_property
    def whole(self) -> PriorDensity:
        """With the facets of M alone, each weight once, and no kink that keeps one sign on M."""
        plain, cone = self._plain, self._cone
        kinks = plain.kinks
        signs = one_sign(cone, kinks)
        slope = affine(kinks[:, :-1].T, Matrix.of(kinks.field, signs.tolist()), plain.slope)
        first = first_alike(plain.forms)
        powers = Matrix.of(kinks.field, (np.unique(first)[:, None] == first).astype(int)) @ plain.powers
        weighted, needed = powers.pattern[:, 0], facets(cone)
        return replace(
            plain,
            bounds=unit_leading(cone[needed[needed < plain.bounds.height]]),
            forms=unit_leading(plain.forms[np.unique(first)[weighted]]),
            powers=powers[weighted],
            kinks=summed_by_direction(kinks[signs == 0]),
            slope=slope,
            curved=tuple(self._curved()),
        )

    @cached_property
    def is_proved_proper(self) -> bool:
        """Raises where it is proved improper. Its tails and poles are left to numerics where neither is proved."""
        plain, others = self._plain, [terms for terms in self.model.g if not terms.is_quadratic]
        self._check_weight()
        rays = Cone(plain.bounds[:, :-1])
        if not rays.dimension:
            return not any(singular_parts(terms.formula) for terms in others)
        if others or negative_direction(plain.Q) is not None:
            return False
        if not rays.cut(plain.Q).dimension:  # no sign of the slope matters then
            return True
        K, m = plain.kinks[:, :-1], plain.kinks.height
        level = stack(
            beside(rays.rows, K.zeros(rays.rows.height, m)),
            beside(K, K.identity(m)),
            beside(-K, K.identity(m)),
            -beside(plain.slope.T, K.ones(m).T),
        )
        if (ray := Cone(level, beside(plain.Q, K.zeros(K.width, m))).ray()) is None:
            return True
        powers = plain.powers[(plain.forms[:, :-1] @ ray[: K.width]).nonzero_rows()]
        if not (stack(powers, K.ones(1)).T @ K.ones(powers.height + 1)).nonnegative().all():
            return False
        raise improper_along(direction_of(self.W @ ray[: K.width]))

    def _on_M(self, rows: Matrix, levels: Matrix) -> Matrix:
        return beside(rows @ self.W, affine(rows, self.origin, -levels))

    @cached_property
    def _plain(self) -> PriorDensity:
        """Without the terms that are not quadratic."""
        model, W, strength = self.model, self.W, self.strength
        bounds, kinks = self._on_M(model.C, model.d), self._on_M(model.K, model.k) * strength
        varies, squares = bounds[:, :-1].nonzero_rows(), [terms for terms in model.g if terms.is_quadratic]
        weighted = varies & model.weighted
        return PriorDensity(
            self.u,
            bounds[varies],
            bounds[weighted],
            model.powers[weighted],
            kinks[kinks[:, :-1].nonzero_rows()],
            W.T @ (hessian(squares, self.origin) @ W) * strength,
            W.T @ gradient(squares, self.origin) * strength,
            (),
        )

    @cached_property
    def _cone(self) -> Matrix:
        """Of the multiples of (u, 1)."""
        return stack(self._plain.bounds, self.W.identity(len(self.u) + 1)[-1:])

    def _curved(self) -> Iterator[Curved]:
        """Those that vary on M."""
        others = [terms for terms in self.model.g if not terms.is_quadratic]
        moves = np.asarray(self.W.pattern.any(axis=1))
        x = beside(self.W, self.origin).times([*self.u, sympy.S.One]) if others else []
        for terms in others:
            for r in np.flatnonzero(moves[terms.index].any(axis=1)).tolist():
                if (written := terms.written(r, x, self.W.field)).has(*self.u):
                    yield Curved(terms.some([r]), written * self.strength.to_sympy()[0])

    def _check_weight(self) -> None:
        plain = self._plain
        rows, none = stack(plain.forms, plain.bounds), np.zeros(0, dtype=int)
        powers = stack(plain.powers, rows.zeros(plain.bounds.height))
        try:
            check_integrable(
                Region(rows[:, :-1], -rows[:, -1:], rows[:0, :-1], powers[:0], np.arange(rows.height), none, powers)
            )
        except ImproperPosteriorError:
            raise ImproperPosteriorError(
                "The prior, restricted to the points that fit the data, is improper: constraints with α < 1 meet "
                "there, and their 1 - α add up to at least their rank.\nRaise some α."
            ) from None


def improper_along(direction: sympy.ImmutableMatrix) -> ImproperPosteriorError:
    return ImproperPosteriorError(
        f"The prior, restricted to the points that fit the data, is improper: it does not fall off along "
        f"{vector_text(direction)}.\nUse a prior that grows in that direction, bound the domain, or add a row to A.",
        direction,
    )
