"""The whole expansion, and how far it must go to hold every term that can lead."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache

import numpy as np
import sympy

from bvmsym.algebra.matrix import Matrix, affine, stack
from bvmsym.errors import NoPredictionError
from bvmsym.symbols import c, gamma
from bvmsym.theory.blocks import DATA_CURVATURE
from bvmsym.theory.expansion.bounds import Bounds
from bvmsym.theory.expansion.exponent import Exponent
from bvmsym.theory.expansion.monomials import C, unswamped
from bvmsym.theory.expansion.terms import AtPoints, Term, grouped
from bvmsym.theory.limit import ConeLaw

MOST_DEGREE = 12
CANCELLED = 1e-9  # of the sum of a term's sizes, below which floats cannot tell it from zero


@dataclass(frozen=True, eq=False)
class Series:
    """The rescaled exponent is φ + ψ, and a rescaled constraint ℓ + m. Here are the terms of ψ and of m."""

    law: ConeLaw
    exponent: Exponent
    bounds: Bounds
    _found: dict[tuple[int, bool], list[Term]] = field(default_factory=dict)

    def possible(self, degree: int, with_prior: bool = True) -> list[Term]:
        """The terms of ψ of one degree in x - x*, with those whose coefficients merely happen to vanish."""
        if (degree, with_prior) not in self._found:
            if with_prior:
                found = [*self.possible(degree, False), *self.exponent.prior(degree)]
            else:
                found = [*self.exponent.likelihood(degree), *self.exponent.weight(degree), *self.bounds.weight(degree)]
            lags = self.bounds.c_lags
            self._found[degree, with_prior] = [
                term for term in found if term.size.order > 0 or (lags and term.size == C)
            ]
        return self._found[degree, with_prior]

    def terms(self, degree: int, with_prior: bool = True) -> list[Term]:
        return [term for term in self.possible(degree, with_prior) if term.coefficients.pattern.any()]

    def up_to(self, degree: int) -> list[Term]:
        return [term for k in range(1, degree + 1) for term in self.terms(k)]

    @cached_property
    def degree(self) -> int:
        """The least, from 3 up, past which every term is swamped by an earlier one that no noise can cancel."""
        sure = [term.size for facet in self.bounds.facets if len(facet.moves) == 1 for term in facet.moves[0]]
        for degree in range(1, MOST_DEGREE + 1):
            quiet = grouped(term for term in self.terms(degree) if term.noisy is None)
            sure += [size for size in unswamped(quiet, sure) if not self.cancel(quiet[size], self.law.xi)]
            if degree >= 3 and not unswamped((term.size for term in self.possible(degree + 1)), sure):
                return degree
        raise NoPredictionError(f"The terms that would lead cancel, up to the degree {MOST_DEGREE}.")

    @cached_property
    def first_order(self) -> list[Term]:
        """The terms of ψ up to that degree."""
        return self.up_to(self.degree)

    @cached_property
    def far_bounds(self) -> tuple[Matrix, Matrix, Matrix]:
        """The constraints and the kinks that x* does not meet: rows on the coordinates, the room to each, and α - 1."""
        model, slack, kinks = self.law.truth.model, ~self.law.solution.active, self.exponent.kinks
        sides = Matrix.of(model.field, kinks.signs())
        rows = stack(model.C[slack], model.K * sides) @ self.law.basis.whole
        room = stack(affine(model.C[slack], self.law.origin, -model.d[slack]), kinks * sides)
        moving = rows.pattern.any(axis=1)
        return rows[moving], room[moving], stack(model.powers[slack], kinks - kinks)[moving]

    @cached_property
    def depends_on_c(self) -> bool:
        """Whether the limit does."""
        law, limits = self.law, self.bounds.limits
        moves = (limits.rows.pattern != law.at(limits, False).pattern).any()
        return bool(moves or law.slopes.pattern[law.basis.places(DATA_CURVATURE)].any())

    def cancel(self, terms: Sequence[Term], xi: Sequence[sympy.Expr]) -> bool:
        """Whether some terms sum to zero. One value that is clearly not zero settles it, and otherwise algebra does."""
        law, rng = self.law, np.random.default_rng(0)
        if not law.rows.field.has_parameters:
            errors = np.array([float(value) if value.is_number else rng.normal() for value in xi])
            at = AtPoints(law, 1.0, errors, rng.normal(size=(len(law.u), 3)))
            total, sizes = (np.sum([at.value(term, absolute) for term in terms], axis=0) for absolute in (False, True))
            if (is_clear := (np.abs(total) > CANCELLED * sizes).any()) or not law.rows.field.exact:
                return not is_clear
        return bool(sympy.cancel(sympy.Add(*(term.written(law, c, xi) for term in terms))) == 0)


@lru_cache(maxsize=16)
def series_of(law: ConeLaw, held_c_is_positive: bool | None = None) -> Series:
    """By default the limit has c = σ/γ² exactly. Otherwise it holds another c, which is positive or zero."""
    exponent = Exponent(law)
    if law.restricted is not None:
        raise NoPredictionError("The fixed prior spreads over a set of solutions, about which there is no expansion.")
    if exponent.met.any():
        is_wall = not law.basis.prior_is_fixed and (law.solution.sides[exponent.met] != 0).any()
        raise NoPredictionError(
            "x* lies on a kink of the prior, where g has no power series.", gamma if is_wall else None
        )
    lags = held_c_is_positive is not None and not law.basis.prior_is_fixed
    return Series(law, exponent, Bounds(law, held_c_is_positive is not False, lags))
