"""The steps of the paper's own construction."""

from collections.abc import Iterator

import sympy

from bvmsym.present.documents.document import Content, Display, Math, Paragraph, Verbatim, row
from bvmsym.present.documents.values import counted, factored, lowered, matrix, nonnegative, vector
from bvmsym.present.laws import is_mended, law_blocks
from bvmsym.present.worked.answer import verdict
from bvmsym.present.worked.setup import has_unit_rows
from bvmsym.present.worked.size import is_large, is_small
from bvmsym.symbols import c
from bvmsym.teaching.marking import RANKS
from bvmsym.theory.blocks import PRIOR_SLOPE, Block
from bvmsym.theory.derivation import Derivation

ROWS_OF_U = ("U₀ = A_{Z₀}", "U₁ = V₁ᵀ", "U₂ = A_{Z₂}", "U₃ = ζᵀ")


def directions(derivation: Derivation) -> Iterator[Content]:
    paper = derivation.geometry.construction
    if paper.applies:
        yield Paragraph("The paper counts the directions on each scale by the ranks (16).")
        yield Display(*(Math(f"p{lowered(k)} = {RANKS[k]} = ", paper.dims[k]) for k in Block))
    if paper.obstacle:
        yield Paragraph(Verbatim(paper.obstacle))
        return
    yield Paragraph(
        "The rows of $U$ (19) are independent rows of $A$ by Definition 1, an orthonormal basis $V₁$ of any directions "
        "that neither $A$ nor $∇g$ sees (18), and $ζ$ if $p₃ = 1$. Then $V = U⁻¹$.",
        general=True,
    )
    truth, present = derivation.geometry.truth, [k for k in Block if paper.dims[k]]
    yield Display(*(ROWS_OF_U[k] for k in present), counted("Z₀", paper.Z0), counted("Z₂", paper.Z2))
    if (truth.slope[paper.Z2].signs() < 0).any():
        yield Paragraph("A row of $A$ in which $f̃′ < 0$ is negated first, so that it points into the domain.")
    if paper.dims[PRIOR_SLOPE] and not has_unit_rows(truth.model):
        yield Paragraph(
            "Here ", vector("ζ", derivation.geometry.orthant_zeta), " is the multiplier of the rows $x ≥ 0$."
        )
    if not is_small(derivation):
        yield Paragraph("At this size the matrices are not written out: they are `d.paper.U` and `d.paper.V`.")
        return
    transform = derivation.geometry.transform
    yield Display(*(factored(f"U{lowered(k)}", transform.U(k)) for k in present))
    yield Display(*(factored(f"V{lowered(k)}", transform.V.to_sympy(k)) for k in present))


def law(derivation: Derivation) -> Iterator[Content]:
    paper = derivation.geometry.construction
    if not paper.obstacle and not is_large(derivation):
        yield from _support(derivation)
        yield from parameters(derivation)
        yield from product(derivation) if is_small(derivation) else ()


def product(derivation: Derivation) -> Iterator[Content]:
    mended = ", with that sign mended," * is_mended(derivation.geometry.construction)
    yield Paragraph(f"So the paper's law{mended} is the product of")
    yield from law_blocks(derivation.geometry.transform.law)


def conclusion(derivation: Derivation) -> Iterator[Content]:
    yield verdict(derivation.geometry.construction)


def _support(derivation: Derivation) -> Iterator[Content]:
    transform = derivation.geometry.transform
    yield Paragraph(
        "With $x = x* + σV₀v₀ + γV₁v₁ + σ²V₂v₂ + γ²V₃v₃$, each bound in $S*$ constrains the block of the largest "
        "scale that moves it (22). With $v₂ ≥ 0$ and $v₃ ≥ 0$ these give the support $V*$ of Proposition 2.",
        general=True,
    )
    yield Display(*(counted(f"S{lowered(k)}", transform.sets[k]) for k in (0, 1, 3)))
    if is_small(derivation):
        yield from support_forms(derivation)


def support_forms(derivation: Derivation) -> Iterator[Content]:
    transform = derivation.geometry.transform
    at_zero, general = transform.law.inequalities(sympy.S.Zero), transform.law.inequalities(c)
    cases = {"For $c = 0$": at_zero, "For $c > 0$": general} if at_zero != general else {"For every $c$": general}
    for when, forms in cases.items():
        yield Paragraph(f"{when}, $V*$ is ", "given by" if forms else "all of $ℝᵖ$.")
        if forms:
            yield Display(*nonnegative(forms))


def parameters(derivation: Derivation) -> Iterator[Content]:
    transform = derivation.geometry.transform
    p0, p1, p2, p3 = transform.construction.dims
    yield Paragraph(
        "Theorem 1 restricts a product of Gaussian and exponential laws to $V*$. The preprint gives $a₀$ the opposite "
        "sign, which is mended here. $f_Y$ is $f$ at the noisy data.",
        general=True,
    )
    # The paper's a and b are among the commonest names for a user's own symbols, and are easily done without.
    is_free = not {"a", "b"} & {symbol.name for symbol in (*derivation.parameters, *derivation.model.x)}
    a, b = ("a", "b") if is_free else ("V₂ᵀ∇f", "V₃ᵀ∇g")
    yield Display(f"μ* = N(a₀, Ω₀₀⁻¹) × N(0, B₁₁⁻¹) × Exp({a}) × Exp({b}) on V*", "a₀ = −Ω₀₀⁻¹V₀ᵀ(∇f_Y/σ + c∇g)")
    if not is_small(derivation):
        yield Paragraph("At this size its parameters are not written out: they are in `d.paper.law`.")
        return
    values = transform.parameters
    shown = [
        (p0, lambda: matrix("Ω₀₀ = V₀ᵀ∇²f V₀", values.Omega00)),
        (p1, lambda: matrix("B₁₁ = V₁ᵀ∇²g V₁", values.B11)),
        (p2, lambda: vector("a = " * is_free + "V₂ᵀ∇f", values.a)),
        (p3, lambda: vector("b = " * is_free + "V₃ᵀ∇g", values.b)),
        (p0, lambda: Math("a₀ = ", row(values.a0))),
    ]
    yield Display(*(formula() for width, formula in shown if width))
