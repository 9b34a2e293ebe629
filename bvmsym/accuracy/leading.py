"""The terms of the error that can lead, with their causes, and the constant that they give along a path."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, lru_cache

import sympy

from bvmsym.accuracy.closed_forms import closed_distance
from bvmsym.accuracy.path import Path
from bvmsym.algebra.fields.field import Field, OutsideFieldError
from bvmsym.algebra.matrix import Matrix
from bvmsym.errors import NoPredictionError
from bvmsym.limit.components import Factorisation
from bvmsym.theory.expansion.monomials import Monomial, unswamped
from bvmsym.theory.expansion.series import Series
from bvmsym.theory.expansion.terms import Term, grouped

Xi = tuple[sympy.Expr, ...]
FAR = 1e9  # the ratio that stands for one of two orders to the other
CORNER = "A moving bound is redundant in the limit, and cuts off more at a face of the cone than any other term moves."


@lru_cache(maxsize=32)
def leading_psi(series: Series, xi: Xi) -> dict[Monomial, list[Term]]:
    """The terms of ψ that do not cancel, and that nothing swamps on every path."""
    sure = [term.size for facet in series.bounds.facets if len(facet.moves) == 1 for term in facet.moves[0]]
    found = {}
    for size, terms in grouped(series.first_order).items():
        if unswamped([size], sure) and not series.cancel(terms, xi):
            causes = {
                cause: [term for term in terms if term.cause == cause] for cause in (term.cause for term in terms)
            }
            found[size] = [
                term for own in causes.values() if len(causes) == 1 or not series.cancel(own, xi) for term in own
            ]
            sure.append(size)
    return found


def vanishes(series: Series, xi: Xi) -> bool:
    """Whether the posterior has no term of any order beyond the limit."""
    if series.bounds.facets or leading_psi(series, xi):
        return False
    if corners := series.bounds.corners:
        raise NoPredictionError(CORNER, sympy.Add(*{corner.order for corner in corners}))
    return True


def require_not_zero(constant: sympy.Expr, field: Field) -> None:
    """Where a factor in the parameters vanishes, a later term leads. Taking its sign records the condition."""
    for part in sympy.Mul.make_args(constant):
        value = sympy.numer(sympy.together(part.args[0] if isinstance(part, sympy.Abs) else part))
        if value.free_symbols and value.is_polynomial():
            with suppress(OutsideFieldError):  # it holds ξ
                if not Matrix.of(field, [value]).nonzero_rows().all():
                    raise NoPredictionError(
                        f"The term that would lead has the factor {value}, which vanishes here. "
                        "Put in the numbers with d.at first."
                    )


@dataclass(frozen=True, eq=False)
class Leading:
    """distance ≈ constant × order along a path, for the limit with c = σ/γ² exactly."""

    series: Series
    xi: Xi
    path: Path

    @cached_property
    def terms(self) -> dict[Monomial, list[Term]]:
        """Of ψ and of the facets' moves: all that can lead on some path."""
        psi, facets = leading_psi(self.series, self.xi), self.series.bounds.facets
        sure = [*psi, *(term.size for facet in facets if len(facet.moves) == 1 for term in facet.moves[0])]
        moves = [term for facet in facets for move in facet.moves for term in move if unswamped([term.size], sure)]
        return grouped([*(term for own in psi.values() for term in own), *moves])

    @property
    def c(self) -> sympy.Expr:
        return self.path.c or sympy.S.Zero

    def tiers(self) -> Iterator[dict[Monomial, sympy.Expr]]:
        """The monomials that have one order along the path, as multiples of the first, from the largest order down."""
        left = list(self.terms)
        while left:
            top = next(a for a in left if all(self.path.ratio(b.written, a.written).is_finite for b in left))
            ratios = {size: self.path.ratio(size.written, top.written) for size in left}
            yield {size: ratio for size, ratio in ratios.items() if ratio != 0}
            left = [size for size in left if ratios[size] == 0]

    def is_contested(self, tier: Mapping[Monomial, sympy.Expr]) -> bool:
        """Whether a facet is the limit of several constraints, one of which moves at this order."""
        contested = (facet for facet in self.series.bounds.facets if len(facet.moves) > 1)
        return any(term.size in tier for facet in contested for move in facet.moves for term in move)

    def written(self, terms: Sequence[Term], ratios: Mapping[Monomial, sympy.Expr]) -> sympy.Expr:
        own = (
            ratios[term.size] * term.written(self.series.law, self.c, self.xi) for term in terms if term.size in ratios
        )
        return sympy.Add(*own)

    def closed_form(self, tier: Mapping[Monomial, sympy.Expr]) -> sympy.Expr | None:
        law, series = self.series.law, self.series
        if self.is_contested(tier) or not law.rows.field.exact:
            return None
        moves = [(facet.limit, self.written(facet.moves[0], tier)) for facet in series.bounds.facets]
        facets = [(law.written_forms(limit, self.c, [0])[0], move) for limit, move in moves if move != 0]
        if facets and self.c == 0 and law.rows.height > law.at(law, False).rank and law.moves_with_c:
            return None  # facets merge as c vanishes
        psi = self.written([term for own in leading_psi(series, self.xi).values() for term in own], tier)
        return closed_distance(Factorisation(law, self.c, self.xi), sympy.expand(psi), facets)

    def numerical(self, tier: Mapping[Monomial, sympy.Expr], above: Sequence[Monomial]) -> float:
        """The monomials `above` are of a larger order, and have been found to move nothing."""
        from bvmsym.accuracy.first_order import refined

        sizes = dict.fromkeys(above, FAR) | {size: float(ratio) for size, ratio in tier.items()}
        c = float(self.c) or self.series.law.moves_with_c * self.series.bounds.c_is_positive / FAR
        return refined(self.series, c, tuple(map(float, self.xi)), lambda size: sizes.get(size, 0.0), 1e-3).distance

    @property
    def has_symbols(self) -> bool:
        return bool(self.series.law.rows.field.has_parameters or sympy.Tuple(*self.xi).free_symbols)

    def found(self, numerically: bool = True) -> tuple[sympy.Expr, sympy.Expr | float | None]:
        """The order and the constant. That is None where it has no closed form and no number is to be had."""
        if vanishes(self.series, self.xi):
            return sympy.S.Zero, sympy.S.Zero
        above: list[Monomial] = []
        for tier in self.tiers():
            order = min(tier).written
            for corner in self.series.bounds.corners:
                if not corner.power.is_number or self.path.ratio(corner.order, order) != 0:
                    raise NoPredictionError(CORNER, corner.order)
            constant: sympy.Expr | float | None = None if above else self.closed_form(tier)
            if constant is None and numerically and not self.has_symbols:
                constant = self.numerical(tier, above)
            if constant is None or not self._is_nothing(constant, tier):
                return order, constant
            if not self.is_contested(tier):
                break
            above += tier
        raise NoPredictionError("Along this path and at this xi, the terms that would lead cancel.")

    def _is_nothing(self, constant: sympy.Expr | float, tier: Mapping[Monomial, sympy.Expr]) -> bool:
        if constant == 0 or len(tier) == 1 or not isinstance(constant, float):
            return bool(constant == 0)
        size = min(tier)
        return constant < self.numerical({size: tier[size]}, []) / FAR
