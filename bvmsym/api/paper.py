"""`d.paper`."""

from functools import cached_property
from typing import TYPE_CHECKING

import sympy

from bvmsym.api.blocks import Blocks
from bvmsym.api.sections import Conditions, Formulas
from bvmsym.api.view import View
from bvmsym.frozen import extended
from bvmsym.inputs.arguments import read_c
from bvmsym.inputs.given import ScalarLike, TableLike
from bvmsym.limit.factors import Factor, cone_factors
from bvmsym.paper.sections.poisson import section_6_1
from bvmsym.paper.sections.transforms import conditions_15, formula_21, read_blocks, user_field
from bvmsym.present import worked
from bvmsym.present.documents.document import Document
from bvmsym.symbols import c as symbolic_c
from bvmsym.theory.blocks import DATA_CURVATURE, PRIOR_CURVATURE, PRIOR_SLOPE, Block, Dims
from bvmsym.theory.construction import Verdict
from bvmsym.theory.kkt import data_symbols

if TYPE_CHECKING:
    from bvmsym.limit.law import LimitLaw


class Paper(View):
    """The paper's construction, reproduced whether or not its theorem holds.

    Where it does not exist or does not apply, each part raises `NoConstructionError`, which says why.
    """

    @property
    def verdict(self) -> Verdict:
        """On Theorem 1 for c = 0, with the sign of a₀ mended."""
        return self.verdict_at(0)

    def verdict_at(self, c: ScalarLike) -> Verdict:
        """One of "not applicable", "no construction", "degenerate", "support too large" and "holds"."""
        return self._geometry.construction.verdict(read_c(c) != 0)

    @property
    def dims(self) -> Dims:
        """(p₀, p₁, p₂, p₃) of (16)."""
        return self._geometry.construction.dims

    @property
    def Z0(self) -> frozenset[sympy.Symbol]:
        return frozenset(data_symbols(self._geometry.construction.Z0))

    @property
    def Z2(self) -> frozenset[sympy.Symbol]:
        return frozenset(data_symbols(self._geometry.construction.Z2))

    @cached_property
    def U(self) -> Blocks:
        """U[k] is the pₖ × p matrix of (19)."""
        transform = self._geometry.transform
        return Blocks(lambda k: self._out(transform.U(k)))

    @cached_property
    def V(self) -> Blocks:
        """V[k] is the p × pₖ block of U⁻¹."""
        transform = self._geometry.transform
        return Blocks(lambda k: self._out((transform.V if k is PRIOR_CURVATURE else transform.rational_V).to_sympy(k)))

    @property
    def v(self) -> tuple[sympy.Symbol, ...]:
        """The p coordinates (v₀, v₁, v₂, v₃)."""
        return self._geometry.transform.law.u

    @property
    def S0(self) -> frozenset[sympy.Symbol]:
        return self._set(DATA_CURVATURE)

    @property
    def S1(self) -> frozenset[sympy.Symbol]:
        return self._set(PRIOR_CURVATURE)

    @property
    def S3(self) -> frozenset[sympy.Symbol]:
        return self._set(PRIOR_SLOPE)

    def support(self, c: ScalarLike = 0) -> tuple[sympy.Expr, ...]:
        """V* of Proposition 2(4), as expressions in `v` that are non-negative on it. A symbol stands for c > 0."""
        return self._out(self._geometry.transform.law.inequalities(read_c(c)))

    @cached_property
    def law(self) -> "PaperLaw":
        """μ* of Theorem 1. It is the limit only where its verdict is "holds"."""
        self._geometry.construction.require()
        return PaperLaw(self._derivation)

    def formula_21(self, corrected: bool = True) -> dict[int, sympy.ImmutableMatrix]:
        """V₀, V₂ and V₃ by the projections of (21), corrected or as printed."""
        return {k: self._out(block) for k, block in formula_21(self._geometry, corrected).items()}

    def check_conditions(self, V: TableLike) -> Conditions:
        """Conditions (15) and Lemma 1, on any four blocks. It has `met`, `hold`, `rank` and `invertible`."""
        blocks = read_blocks("V", V, self._derivation.model.p, user_field(self._geometry))
        return extended(Conditions, conditions_15(self._geometry, blocks))

    def section_6_1(self) -> Formulas:
        """Section 6.1's formulas for Poisson noise, each as printed and as the model gives it."""
        return Formulas(section_6_1(self._geometry))

    def document(self) -> Document:
        return worked.excerpt(
            self._derivation, worked.construction.directions, worked.construction.law, worked.construction.conclusion
        )

    def _set(self, k: Block) -> frozenset[sympy.Symbol]:
        return frozenset(self._derivation.model.x[i] for i in self._geometry.transform.sets[k])


class PaperLaw(View):
    """N(a₀, Ω₀₀⁻¹) × N(0, B₁₁⁻¹) × Exp(a) × Exp(b) on V*, with the sign of a₀ mended. It shows with its verdict."""

    @property
    def verdict(self) -> Verdict:
        return self._geometry.construction.verdict(False)

    @property
    def Omega00(self) -> sympy.ImmutableMatrix:
        return self._out(self._geometry.transform.parameters.Omega00)

    @property
    def B11(self) -> sympy.ImmutableMatrix:
        return self._out(self._geometry.transform.parameters.B11)

    @property
    def a(self) -> sympy.ImmutableMatrix:
        return self._out(self._geometry.transform.parameters.a)

    @property
    def b(self) -> sympy.ImmutableMatrix:
        return self._out(self._geometry.transform.parameters.b)

    @property
    def a0(self) -> sympy.ImmutableMatrix:
        """In c and ξ."""
        return self._out(self._geometry.transform.parameters.a0)

    @property
    def exponent(self) -> sympy.Expr:
        return self._out(self._geometry.transform.law.exponent)

    def at(self, c: ScalarLike = 0, xi: TableLike = 0) -> "LimitLaw":
        """The law of v, like a frozen scipy.stats one."""
        return self._frozen(self._geometry.transform.law, c, xi)

    def factors(self, c: ScalarLike = symbolic_c) -> tuple[Factor, ...]:
        """The independent factors, each with its `u` and its `kind`."""
        return cone_factors(self._geometry.transform.law, read_c(c))

    def document(self) -> Document:
        return worked.excerpt(self._derivation, worked.construction.law, worked.construction.conclusion)
