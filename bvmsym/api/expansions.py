"""The results of `d.expansion`, `d.leading_error` and `d.evidence`."""

import math
from dataclasses import replace
from functools import cached_property

import sympy

from bvmsym.accuracy.evidence import NormalisingConstant
from bvmsym.accuracy.leading import Leading, require_not_zero
from bvmsym.accuracy.path import Path
from bvmsym.api.view import View
from bvmsym.errors import FloatRangeError
from bvmsym.frozen import work_out
from bvmsym.inputs.arguments import positive, read_xi
from bvmsym.inputs.given import ScalarLike, TableLike
from bvmsym.laws.estimate import Estimate
from bvmsym.limit.components import Factorisation
from bvmsym.present import accuracy, worked
from bvmsym.present.documents.document import Document, Section
from bvmsym.theory.derivation import Derivation
from bvmsym.theory.expansion.series import series_of
from bvmsym.theory.expansion.written import Written
from bvmsym.theory.parameters.collisions import refuse_scales
from bvmsym.theory.parameters.conditions import narrowed


class Expansion(View):
    """Each series maps its monomials in σ and γ to their coefficients, in u, ξ and c. That of 1 is the limit."""

    def __init__(self, derivation: Derivation, order: int) -> None:
        super().__init__(derivation)
        self._written = Written(series_of(self._geometry.limit), order)

    @cached_property
    def exponent(self) -> dict[sympy.Expr, sympy.Expr]:
        """Minus the logarithm of the posterior's density over `limit.weight`, up to a constant."""
        return {size: self._out(value) for size, value in self._written.exponent.items()}

    @cached_property
    def constraints(self) -> dict[sympy.Expr, dict[sympy.Expr, sympy.Expr]]:
        """For each Cᵢx - dᵢ that vanishes at x*, its series over its own scale."""
        return {
            slack: {size: self._out(value) for size, value in own.items()}
            for slack, _, own in self._written.constraints
        }

    def document(self) -> Document:
        return worked.qualified(self._derivation, Document("", [Section("", list(accuracy.expansion(self._written)))]))


class LeadingError(View):
    """distance ≈ constant × order, as the noise vanishes along a path. The limit has c = σ/γ² exactly."""

    def __init__(self, derivation: Derivation, path: Path, xi: TableLike) -> None:
        super().__init__(derivation)
        refuse_scales("xi", errors := read_xi(xi, derivation.model.n))
        with derivation.field.recording() as decisions:
            law = replace(self._geometry.limit) if derivation.parameters else self._geometry.limit
            self._leading = Leading(series_of(law), errors, path)
            order, constant = self._leading.found()
            if derivation.parameters and isinstance(constant, sympy.Expr):
                require_not_zero(constant, derivation.field)
        self.order: sympy.Expr = order
        """A monomial in σ and γ. It is 0 where the limit is exact, or its error is smaller than any power."""
        self.constant: sympy.Expr | float | None = constant
        """Exact, or a number with its `error`. With symbols and no closed form it is None."""
        self.condition: sympy.Basic = narrowed(derivation.condition, decisions)
        """Where these results hold, for a problem with symbols."""

    @property
    def exact(self) -> bool:
        """Whether `constant` is."""
        return isinstance(self.constant, sympy.Expr)

    @property
    def formula(self) -> sympy.Expr | None:
        """constant × order."""
        return None if self.constant is None else sympy.S(self.constant) * self.order

    @property
    def causes(self) -> dict[sympy.Expr, tuple[str, ...]]:
        """For each monomial that can lead on some path, what gives rise to it."""
        return {
            size.written: tuple(dict.fromkeys(term.cause for term in own)) for size, own in self._leading.terms.items()
        }

    def document(self) -> Document:
        blocks = list(accuracy.leading_error(self._leading, self.order, self.constant))
        return worked.qualified(
            replace(self._derivation, condition=self.condition), Document("", [Section("", blocks)])
        )


class Evidence(View):
    """∫ w exp(-(f_Y - f_Y(x*))/σ² - (g - g(x*))/γ²) dx ~ constant × order. A fixed prior keeps g(x*)."""

    def __init__(self, derivation: Derivation, c: ScalarLike | None, xi: TableLike) -> None:
        super().__init__(derivation)
        self._c, self._xi = c, read_xi(xi, derivation.model.n)
        refuse_scales("xi", self._xi)
        with derivation.field.recording() as decisions:
            law = replace(self._geometry.limit) if derivation.parameters else self._geometry.limit
            self._own = NormalisingConstant(Factorisation(law, derivation.read_c(0 if c is None else c), self._xi))
            if derivation.parameters:
                work_out(self._own, "closed_form")
        self.condition: sympy.Basic = narrowed(derivation.condition, decisions)
        """Where these results hold, for a problem with symbols."""

    @property
    def order(self) -> sympy.Expr:
        """A product of powers of σ and γ."""
        return self._own.order

    @property
    def penalty(self) -> sympy.Expr:
        """-log of the order, in n = 1/σ². It replaces the (p/2) log n of BIC."""
        return self._own.penalty

    @cached_property
    def constant(self) -> sympy.Expr | Estimate | None:
        """Exact, or a number with its `error`. With symbols and no closed form it is None."""
        if (
            self._own.closed_form is not None
            or self._derivation.parameters
            or sympy.Tuple(self._own.factorisation.c, *self._xi).free_symbols
        ):
            return self._own.closed_form
        if abs(log := self._own.log_constant) > 700:
            raise FloatRangeError
        return Estimate(math.exp(log), math.exp(log) * math.expm1(log.error))

    @property
    def formula(self) -> sympy.Expr | None:
        """constant × order."""
        return None if self.constant is None else sympy.S(self.constant) * self.order

    def log_at(self, sigma: ScalarLike, gamma: ScalarLike | None = None) -> Estimate:
        """Its logarithm. Where c was not given, it is taken as sigma/gamma**2 here."""
        derivation = self._derivation
        derivation.require_numbers()
        s, g = positive("sigma", sigma), derivation.prior_scale(gamma)
        own = self if self._c is not None or derivation.prior_is_fixed else Evidence(derivation, s / g**2, self._xi)
        return own._own.log_at(s, g)

    def document(self) -> Document:
        blocks = list(accuracy.evidence(self._own, self.constant))
        return worked.qualified(
            replace(self._derivation, condition=self.condition), Document("", [Section("", blocks)])
        )
