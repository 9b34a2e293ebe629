"""The steps that give the true limit, and its proof."""

from collections.abc import Iterator

import numpy as np

from bvmsym.errors import CertificateError
from bvmsym.limit import statements
from bvmsym.present.documents.document import Bullets, Content, Display, Grid, Math, Paragraph, Verbatim, joined
from bvmsym.present.documents.values import cut, lowered, matrix, nonnegative, witness
from bvmsym.present.laws import law_blocks
from bvmsym.present.worked.size import is_large, is_small
from bvmsym.theory.blocks import PRIOR_CURVATURE, Block
from bvmsym.theory.derivation import Derivation

PROVED = {
    "KKT": "$x*$, $λ$ and $ζ$ meet the KKT conditions.",
    "basis": "$W$ is invertible.",
    "hull": "$W$ is a basis of the steps that keep the equalities.",
    "exponent": "The raw posterior's exponent, rescaled, tends to $φ$.",
    "support": "The rescaled domain tends to the cone: each includes the other.",
    "dimension": "The cone has full dimension.",
    "properness": "$φ$ is convex and grows along each ray of the cone.",
    "weight": "The rescaled weight tends to the one shown, and stays integrable where constraints merge.",
    "laws": "The unknowns have the scales shown, and the factors of step 7 multiply to the limit's density.",
}


def directions(derivation: Derivation) -> Iterator[Content]:
    geometry = derivation.geometry
    faces, model = geometry.faces, geometry.truth.model
    yield Paragraph(
        "Ranks count directions that the domain may forbid. So take the cone $T$ of the steps $z$ that it allows at "
        "$x*$, and cut it where the likelihood's slope, the data and the prior's slope say nothing, in turn.",
        general=True,
    )
    same_data = (
        "Az = 0" if geometry.truth.is_fitted or geometry.truth.curved.all() else "Aⱼz = 0 where the loss is curved"
    )
    cuts = ("F₀ = {z ∈ T : ∇f·z = 0}", f"F₃ = {{z ∈ F₀ : {same_data}}}", "F₁ = {z ∈ F₃ : ∇g·z = 0}")
    yield Display(*cuts)
    spans = zip("₀₃₁", (faces.F0, faces.F3, faces.F1), strict=True)
    yield Display(Math("dim T = ", faces.dimension), *(Math(f"dim F{k} = ", face.dimension) for k, face in spans))
    yield Paragraph(
        "$W₁$ spans $F₁$, and $W₃$, $W₀$ and $W₂$ extend it in turn to the spans of $F₃$, $F₀$ and $T$. An active "
        "constraint belongs to block 2 if it vanishes on all of $F₀$, or else to block 0 if on all of $F₃$, to block 3 "
        "if on all of $F₁$, and otherwise to block 1.",
        general=True,
    )
    active, rows = np.flatnonzero(geometry.solution.active), []
    for k in Block:
        bound = [i if i == "…" else model.slack(i) for i in cut(active[faces.levels == k].tolist())]
        rows.append((Math(f"W{lowered(k)}"), k.scale, str(faces.dims[k]), joined(bound) if bound else "none"))
    yield Grid(("Block", "Scale", "Width", "Active constraints"), rows)
    if geometry.construction.verdict(False) == "holds":
        but = (
            ""
            if geometry.basis.normalised or not faces.dims[PRIOR_CURVATURE]
            else ", except that $W₁$ is not made orthonormal"
        )
        yield Paragraph(f"The paper's matrices have these spans, so take $W = V${but}.")
    elif len(active):
        yield Paragraph("$W$ is chosen so that, as far as they are independent, the cone's facets are coordinates.")
    else:
        yield Paragraph("No constraint is active, and any such $W$ will do.")
    if is_small(derivation):
        yield Display(*(matrix(f"W{lowered(k)}", geometry.basis.to_sympy(k)) for k in Block if faces.dims[k]))
    else:
        yield Paragraph("At this size it is not written out: it is `d.limit.basis`.")


def law(derivation: Derivation) -> Iterator[Content]:
    is_correlated = "covariance" in derivation.model.tables
    yield Paragraph(
        "Put $x = x* + σW₀u₀ + γW₁u₁ + σ²W₂u₂ + γ²W₃u₃$. Each block keeps the leading term of the exponent, so the "
        "density of $u$ tends to one proportional to $exp(−φ(u))$.",
        general=True,
    )
    yield Display(
        "φ(u) = ½u₀ᵀΩu₀ − sᵀu₀ + c∇gᵀW₀u₀ + ½u₁ᵀW₁ᵀ∇²g W₁u₁ + ∇fᵀW₂u₂ + ∇gᵀW₃u₃",
        "Ω = W₀ᵀ∇²f W₀",
        "s = −W₀ᵀ∇f_Y/σ",
        "Y = y + σKξ" if is_correlated else "Yⱼ = yⱼ + σξⱼ√varⱼ",
    )
    if is_correlated:
        yield Paragraph("Here $K$ is lower triangular, and $KKᵀ$ is the covariance.")
    if derivation.geometry.truth.model.weighted.any():
        yield Paragraph(
            "The weight multiplies that density by $ℓᵢ(u)$ to the power $αᵢ − 1$, for each constraint that $x*$ meets. "
            "Here $ℓᵢ$ is the constraint's part in its own block. The other factors of $w$ tend to constants."
        )
        if is_small(derivation):
            yield Display(Math("weight = ", derivation.geometry.limit.written_weight()))
    if is_large(derivation):
        yield Paragraph("Here they are `d.limit.exponent` and `d.limit.support`.")
        return
    limit = derivation.geometry.limit
    if is_small(derivation):
        forms, is_solid = limit.inequalities(), len(limit.u) == derivation.model.p
        whole = "Here the cone is all of $ℝᵖ$, and" if is_solid else "Here no constraint binds $u$, and"
        yield Paragraph("Here the exponent and the cone are" if forms else whole)
        yield Display(Math("φ(u) = ", limit.exponent))
        if forms:
            yield Display(*nonnegative(forms))
    yield Paragraph("The law is the product of")
    yield from law_blocks(limit)
    if not limit.truth.is_fitted and is_small(derivation) and (both := limit.sandwich) is not None:
        yield Paragraph(
            "The posterior's covariance of $u₀$ is $Ω⁻¹$. As the data vary, its centre has the covariance $S$, the "
            "sandwich $Ω⁻¹ Cov(s) Ω⁻¹$. Where the two differ, credible intervals need not cover."
        )
        yield Display(matrix("Ω⁻¹", both[0]), matrix("S", both[1]))


def certificate(derivation: Derivation) -> Iterator[Content]:
    if is_large(derivation):
        yield Paragraph("`d.certificate.check()` proves this limit afresh from the model. It has not been run here.")
        return
    try:
        steps = statements.certificate(derivation).check(functionals=False)
    except CertificateError as error:
        if not derivation.field.rounds:
            raise
        yield Paragraph("In floats, the limit could not be confirmed. ", Verbatim(str(error)), " Try exact arithmetic.")
        return
    symbolic = " Their equations were checked as formulas, and their signs at ", witness(derivation.field), "."
    given = derivation.problem.given.name
    how = "exactly" if derivation.field.exact else "numerically"
    yield Paragraph(
        f"These steps were checked {how}, from the model and ${given}$ alone, for every $c ≥ 0$ and $ξ$.",
        *(symbolic if witness(derivation.field).parts else ()),
    )
    if derivation.geometry.truth.model.E.rank:
        steps = tuple("hull" if step == "basis" else step for step in steps)
    weight = ["weight"] * bool(derivation.geometry.truth.model.weighted.any())
    yield Bullets([Paragraph(PROVED[step]) for step in (*steps, *weight, "laws")])
    if derivation.geometry.truth.model.is_local:
        yield Paragraph(
            "With Assumptions P and L, which are not proved here, they give convergence in total variation."
        )
    else:
        yield Paragraph("As $f$ and $g$ are convex, they give convergence in total variation.")
