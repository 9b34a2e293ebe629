"""The series as formulas, up to an order."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import sympy

from bvmsym.errors import TooLargeError
from bvmsym.symbols import c
from bvmsym.theory.blocks import Block
from bvmsym.theory.expansion.series import Series
from bvmsym.theory.expansion.terms import Term, grouped

MOST_PRODUCTS = 200_000  # of coordinates, in all the terms multiplied out

ByMonomial = dict[sympy.Expr, sympy.Expr]


@dataclass(frozen=True, eq=False)
class Written:
    series: Series
    order: int

    @cached_property
    def terms(self) -> list[Term]:
        """Of ψ. Each factor of x - x* adds at least 1 to the order, which starts from that of 1/γ²."""
        kept = [term for term in self.series.up_to(self.order + 2) if term.size.order <= self.order]
        if sum(term.length for term in kept) > MOST_PRODUCTS:
            raise TooLargeError(
                f"To the order {self.order}, the expansion has over {MOST_PRODUCTS:,} terms. Ask for a lower one."
            )
        return kept

    def by_monomial(self, terms: Iterable[Term]) -> ByMonomial:
        law = self.series.law
        sums = {
            size.written: sympy.Add(*(term.written(law, c, law.xi) for term in own))
            for size, own in grouped(terms).items()
        }
        return {size: value for size, value in sums.items() if value != 0}

    @cached_property
    def exponent(self) -> ByMonomial:
        law = self.series.law
        return {
            sympy.S.One: law.exponent.xreplace({c: 0} if law.basis.prior_is_fixed else {}),
            **self.by_monomial(self.terms),
        }

    @cached_property
    def constraints(self) -> list[tuple[sympy.Expr, sympy.Expr, ByMonomial]]:
        """Each that x* meets, with its scale and its series."""
        law, bounds, found = self.series.law, self.series.bounds, []
        v = [symbol * factor for symbol, factor in zip(law.u, law.basis.factors, strict=True)]
        for row, given in enumerate(np.flatnonzero(law.solution.active)):
            moves = {
                size.written: form.times(v)[0] for size, form in sorted(bounds.move(row)) if size.order <= self.order
            }
            own = {sympy.S.One: law.written_forms(bounds.limits, c, [row])[0], **moves}
            found.append((law.truth.model.slack(given), Block(bounds.levels[row]).scale, own))
        return found
