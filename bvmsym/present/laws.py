"""A law on a cone, as a product of named factors."""

from collections import Counter
from collections.abc import Iterator

import sympy

from bvmsym.limit.factors import Factor, factorise
from bvmsym.limit.functional import Marginal
from bvmsym.limit.restricted import WRITTEN_OUT, PriorFactor
from bvmsym.present.documents.document import Content, Display, Math, Paragraph, joined, row
from bvmsym.present.documents.numbers import rounded
from bvmsym.present.documents.values import cut, nonnegative
from bvmsym.theory.blocks import DATA_CURVATURE, NESTED, Block
from bvmsym.theory.construction import Construction
from bvmsym.theory.geometry import Geometry
from bvmsym.theory.limit import ConeLaw

NOISY = 120  # terms in ξ, past which a factor's centre is not written out
LASSO = Paragraph("A kink of rate $r$ multiplies a density by $exp(−r|t|)$, where $t$ is the distance from it.")


def law_blocks(law: ConeLaw) -> Iterator[Content]:
    """One product where c changes only its parameters; otherwise one for c = 0 and one for c > 0."""
    general, at_zero = factorise(law), factorise(law, sympy.S.Zero)
    if [(f.u, f.kind == "point") for f in general] == [(f.u, f.kind == "point") for f in at_zero]:
        yield _product(general)
    else:
        yield from (Paragraph("For $c = 0$:"), _product(at_zero), Paragraph("For $c > 0$:"), _product(general))
    if any(factor.kind == "lasso" for factor in general):
        yield LASSO


def is_mended(construction: Construction) -> bool:
    """Whether μ* differs from the printed law, as it does wherever it has an a₀."""
    return not construction.obstacle and construction.dims[DATA_CURVATURE] > 0


def paper_name(construction: Construction) -> str:
    return "paper's law" + " (sign mended)" * is_mended(construction)


def factor_law(factor: Factor | PriorFactor) -> Math:
    """The right-hand side of u ∼ …"""
    if isinstance(factor, Factor) and _noise_terms(factor) > NOISY:
        if factor.kind == "Normal" and len(factor.u) <= WRITTEN_OUT:
            covariance = factor.covariance if len(factor.u) > 1 else factor.covariance[0]
            return Math("N(a linear form in ξ and c, ", covariance, ")")
        return Math(factor.kind)
    if factor.notation:
        return Math(*factor.notation)
    if len(factor.u) > WRITTEN_OUT:
        return Math(
            {"weighted": "weighted law", "kinked": "law with kinks", "prior": "the prior"}.get(factor.kind, factor.kind)
        )
    cone = Math(" on {", joined(nonnegative(factor.support)), "}") if factor.support else ""
    if factor.kind in ("weighted", "kinked", "prior"):
        weight = () if factor.weight == 1 and factor.exponent != 0 else (factor.weight, " ")
        return Math("density ∝ ", *weight, *[decay(factor.exponent)] * (factor.exponent != 0), cone)
    return Math(f"{factor.kind}: ", decay(factor.exponent), cone)


def _noise_terms(factor: Factor) -> int:
    loading = factor.law.loading
    return int(loading.pattern[:, factor.places[factor.places < loading.width]].sum())


def decay(exponent: sympy.Expr) -> Math:
    return Math("exp(−(", exponent, "))") if exponent.is_Add else Math("exp(", -exponent, ")")


def _product(factors: tuple[Factor | PriorFactor, ...]) -> Display:
    """Runs of lone coordinates with one law are named together."""
    runs: list[tuple[list[Math], Math]] = []
    for factor in factors:
        names, law = row(cut(factor.u)), factor_law(factor)
        if runs and len(factors) > 6 and runs[-1][1].parts == law.parts:
            runs[-1][0].append(names)
        else:
            runs.append(([names], law))
    return Display(*(Math(joined(cut(names)), " ∼ ", law) for names, law in runs))


def law_name(geometry: Geometry) -> str:
    """The kinds of the limit's factors at c = 0, by scale from the largest, as in "γ: half-normal; σ: Normal"."""
    kinds: dict[Block, Counter[str]] = {block: Counter() for block in NESTED[::-1]}
    for factor in factorise(geometry.limit, sympy.S.Zero):
        is_joint = len(factor.u) > 1 and factor.kind != "Normal"
        name = f"{factor.kind} in {len(factor.u)} dimensions" if is_joint else factor.kind
        kinds[geometry.basis.block_of[factor.places[0]]][name] += 1 if is_joint else len(factor.u)
    return "; ".join(
        f"{block.label(geometry.basis.prior_is_fixed)}: "
        + ", ".join(name + f" ({count} of them)" * (count > 1) for name, count in sorted(own.items()))
        for block, own in kinds.items()
        if own
    )


def short_name(marginal: Marginal) -> str:
    """Its law with three digits of each parameter, for a picture. It is empty where there is no name."""
    named, unnamed = marginal.parts
    parts = [part for law in named for part in (" + ", *law.notation)][1:]
    return "" if unnamed else "".join(part if isinstance(part, str) else rounded(float(part), 3) for part in parts)
