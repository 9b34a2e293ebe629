"""`d.limit`."""

from functools import cached_property
from typing import TYPE_CHECKING, Any

import sympy

from bvmsym.api.blocks import Blocks
from bvmsym.api.view import View
from bvmsym.model.arguments import read_c
from bvmsym.present import worked
from bvmsym.present.document import Document
from bvmsym.symbols import SCALES, blocks, numbered
from bvmsym.symbols import c as symbolic_c
from bvmsym.theory.faces import Dims
from bvmsym.theory.factors import Factor, factorise

if TYPE_CHECKING:
    from bvmsym.numeric.vector_laws import LimitLaw


class Limit(View):
    """The true limit: with x = x* + σW₀u₀ + γW₁u₁ + σ²W₂u₂ + γ²W₃u₃, u has the density exp(-φ) on a cone."""

    @property
    def dims(self) -> Dims:
        """(q₀, q₁, q₂, q₃)."""
        return self._analysis.faces.dims

    @cached_property
    def scales(self) -> tuple[sympy.Expr, ...]:
        """For each unknown, the scale on which it approaches x*: sigma**2, sigma, gamma**2 or gamma."""
        return tuple(SCALES[k] for k in self._analysis.faces.leading_blocks())

    @cached_property
    def basis(self) -> Blocks:
        """basis[k] is the p × qₖ matrix Wₖ."""
        return Blocks(lambda k: self._out(self._analysis.basis.to_sympy(k)))

    @cached_property
    def u(self) -> tuple[sympy.Symbol, ...]:
        """The p coordinates (u₀, u₁, u₂, u₃)."""
        return blocks("u", self.dims)

    @cached_property
    def xi(self) -> tuple[sympy.Symbol, ...]:
        """The standardised noise (Yⱼ - yⱼ)/(σ√varⱼ), for each row of A."""
        return numbered("xi", self._derived.model.n)

    @property
    def exponent(self) -> sympy.Expr:
        """φ, in u, ξ and c."""
        return self._out(self._analysis.limit.exponent)

    @cached_property
    def support(self) -> tuple[sympy.Expr, ...]:
        """Expressions in u and c, each non-negative on the cone."""
        return self._out(self._analysis.limit.inequalities())

    def at(self, c: Any = 0, xi: Any = 0) -> "LimitLaw":
        """The law of u, like a frozen scipy.stats one."""
        return self._frozen(self._analysis.limit, c, xi)

    def factors(self, c: Any = symbolic_c) -> tuple[Factor, ...]:
        """The independent factors, each with its `u` and its `kind`, such as "Normal", "half-normal" or "Exp"."""
        return factorise(self._analysis.limit, read_c(c))

    def document(self) -> Document:
        return worked.excerpt(self._derived, worked.limit.directions, worked.limit.law)
