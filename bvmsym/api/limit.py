"""`d.limit`."""

from functools import cached_property
from typing import TYPE_CHECKING

import sympy

from bvmsym.api.blocks import Blocks
from bvmsym.api.view import View
from bvmsym.inputs.given import ScalarLike, TableLike
from bvmsym.limit.factors import Factor, factorise
from bvmsym.limit.restricted import PriorFactor
from bvmsym.present import worked
from bvmsym.present.documents.document import Document
from bvmsym.symbols import c as symbolic_c
from bvmsym.symbols import numbered
from bvmsym.theory.blocks import Dims, coordinate_symbols

if TYPE_CHECKING:
    from bvmsym.limit.law import LimitLaw


class Limit(View):
    """With x = x* + σW₀u₀ + γW₁u₁ + σ²W₂u₂ + γ²W₃u₃, u has the density weight·exp(-φ) on a cone.

    With a fixed prior, x = origin + σW₀u₀ + W₁u₁ + σ²W₂u₂, and u₁ lies in a polyhedron.
    """

    @property
    def origin(self) -> sympy.ImmutableMatrix:
        """x at u = 0. It is x*, unless a fixed prior spreads the posterior over the solution set."""
        return self._out(self._geometry.limit.origin.to_sympy())

    @property
    def dims(self) -> Dims:
        """(q₀, q₁, q₂, q₃)."""
        return self._geometry.faces.dims

    @cached_property
    def scales(self) -> tuple[sympy.Expr, ...]:
        """For each unknown, the scale on which it approaches x*: sigma**2, sigma, gamma**2 or gamma; or 1."""
        return self._geometry.faces.scales

    @cached_property
    def basis(self) -> Blocks:
        """basis[k] is the p × qₖ matrix Wₖ."""
        return Blocks(lambda k: self._out(self._geometry.basis.to_sympy(k)))

    @cached_property
    def u(self) -> tuple[sympy.Symbol, ...]:
        """The p coordinates (u₀, u₁, u₂, u₃)."""
        return coordinate_symbols("u", self.dims)

    @cached_property
    def xi(self) -> tuple[sympy.Symbol, ...]:
        """The standardised noise (Yⱼ - yⱼ)/(σ√varⱼ), for each row of A."""
        return numbered("xi", self._derivation.model.n)

    @property
    def exponent(self) -> sympy.Expr:
        """φ, in u, ξ and c."""
        return self._out(self._geometry.limit.exponent)

    @property
    def weight(self) -> sympy.Expr:
        """∏ ℓᵢ(u)^(αᵢ - 1) over the constraints that x* meets, in u and c. It is 1 where the prior has no weights."""
        return self._out(self._geometry.limit.written_weight())

    @property
    def sandwich(self) -> sympy.ImmutableMatrix | None:
        """Ω⁻¹ Cov(s) Ω⁻¹: how u₀'s centre varies with the data. None where u₀ is absent or constrained.

        It equals u₀'s own covariance Ω⁻¹ where the model fits. Where it does not, credible intervals need not cover.
        """
        both = self._geometry.limit.sandwich
        return None if both is None else self._out(both[1])

    @cached_property
    def support(self) -> tuple[sympy.Expr, ...]:
        """Expressions in u and c, each non-negative on the cone."""
        return self._out(self._geometry.limit.inequalities())

    def at(self, c: ScalarLike = 0, xi: TableLike = 0, counts: TableLike | None = None) -> "LimitLaw":
        """The law of u, like a frozen scipy.stats one."""
        return self._frozen(self._derivation.limit_law(counts), c, xi)

    def factors(self, c: ScalarLike = symbolic_c) -> tuple[Factor | PriorFactor, ...]:
        """Independent factors, each with its `u` and its `kind`, such as "Normal", "half-normal", "Exp" or "Gamma"."""
        return factorise(self._geometry.limit, self._derivation.read_c(c))

    def document(self) -> Document:
        return worked.excerpt(self._derivation, *worked.steps_to_the_limit(self._derivation))
