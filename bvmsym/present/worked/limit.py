"""The steps that give the true limit, and its proof."""

from collections.abc import Iterator

import numpy as np

from bvmsym.errors import CertificateError
from bvmsym.limit import statements
from bvmsym.model.in_field import absolute
from bvmsym.present.documents.document import Bullets, Content, Display, Grid, Math, Paragraph, Verbatim, joined
from bvmsym.present.documents.values import cut, factored, lowered, matrix, nonnegative, witness
from bvmsym.present.laws import law_blocks
from bvmsym.present.worked.size import CERTIFIED, CERTIFIED_ROWS, WRITTEN_OUT, is_coupled, is_large, is_small
from bvmsym.theory.blocks import PRIOR_CURVATURE, PRIOR_SLOPE, Block
from bvmsym.theory.derivation import Derivation

PROVED = {
    "KKT": "$x*$ and its multipliers meet the KKT conditions.",
    "basis": "$W$ is invertible.",
    "hull": "$W$ is a basis of the steps that keep the equalities.",
    "exponent": "The raw posterior's exponent, rescaled, tends to $φ$.",
    "support": "The rescaled domain tends to the cone: each includes the other.",
    "dimension": "The cone has full dimension.",
    "properness": "$φ$ is convex and grows along each ray of the cone.",
    "weight": "The rescaled weight tends to the one shown, and stays integrable where constraints merge.",
    "laws": "The unknowns have the scales shown, and the factors multiply to the limit's density.",
}
WITH_FIXED_PRIOR = {
    "KKT": "The point lies in the domain, and fits the data best.",
    "properness": "Across the solution set, $φ$ is convex and grows along each ray of the cone.",
    "restricted": "The likelihood is constant along $W₁$, $g$ is continuous there, and $u₁$ has the prior's density.",
}


def directions(derivation: Derivation) -> Iterator[Content]:
    geometry = derivation.geometry
    faces = geometry.faces
    yield Paragraph(
        "Ranks count directions that the domain may forbid. So take the cone $T$ of the steps $z$ that it allows at "
        "$x*$, and cut it where the likelihood's slope, the data and the prior's slope say nothing, in turn.",
        general=True,
    )
    same_data = (
        "Az = 0" if geometry.truth.is_fitted or geometry.truth.curved.all() else "Aⱼz = 0 where the loss is curved"
    )
    has_kinks = bool(geometry.solution.met.any())
    level = "g′(x*; z) = 0" if has_kinks else "∇g·z = 0"
    yield Display("F₀ = {z ∈ T : ∇f·z = 0}", f"F₃ = {{z ∈ F₀ : {same_data}}}", f"F₁ = {{z ∈ F₃ : {level}}}")
    if has_kinks:
        yield Paragraph(
            "Here $g′(x*; z)$ is the rate at which $g$ rises along $z$. A kink at $x*$ makes it other than linear."
        )
    spans = zip("₀₃₁", (faces.F0, faces.F3, faces.F1), strict=True)
    yield Display(Math("dim T = ", faces.dimension), *(Math(f"dim F{k} = ", face.dimension) for k, face in spans))
    yield Paragraph(
        "$W₁$ spans $F₁$, and $W₃$, $W₀$ and $W₂$ extend it in turn to the spans of $F₃$, $F₀$ and $T$. An active "
        "constraint belongs to block 2 if it vanishes on all of $F₀$, or else to block 0 if on all of $F₃$, to block 3 "
        "if on all of $F₁$, and otherwise to block 1.",
        general=True,
    )
    yield from basis(derivation)


def basis(derivation: Derivation) -> Iterator[Content]:
    geometry = derivation.geometry
    faces, model = geometry.faces, geometry.truth.model
    active, rows = np.flatnonzero(geometry.solution.active), []
    for k in (k for k in Block if k is not PRIOR_SLOPE or not faces.prior_is_fixed):
        bound = [i if i == "…" else model.slack(i) for i in cut(active[faces.levels == k].tolist())]
        rows.append(
            (
                Math(f"W{lowered(k)}"),
                k.scale_under(faces.prior_is_fixed),
                str(faces.dims[k]),
                joined(bound) if bound else "none",
            )
        )
    yield Grid(("Block", "Scale", "Width", "Active constraints"), rows)
    if geometry.construction.verdict(False) == "holds":
        is_same = not faces.dims[PRIOR_CURVATURE] or (not is_large(derivation) and geometry.basis.normalised)
        but = "" if is_same else ", except that $W₁$ is not made orthonormal"
        yield Paragraph(f"The paper's matrices have these spans, so take $W = V${but}.")
    elif geometry.solution.met.any():
        yield Paragraph(
            "$W$ is chosen so that, as far as they are independent, the facets and the kinks are coordinates."
        )
    elif len(active):
        yield Paragraph("$W$ is chosen so that, as far as they are independent, the cone's facets are coordinates.")
    else:
        yield Paragraph("No constraint is active, and any such $W$ will do.")
    if derivation.model.p <= WRITTEN_OUT:
        yield Display(*(factored(f"W{lowered(k)}", geometry.basis.to_sympy(k)) for k in Block if faces.dims[k]))
    else:
        yield Paragraph("At this size it is not written out: it is `d.limit.basis`.")


def law(derivation: Derivation) -> Iterator[Content]:
    yield Paragraph(
        "Put $x = x* + σW₀u₀ + γW₁u₁ + σ²W₂u₂ + γ²W₃u₃$. Each block keeps the leading term of the exponent, so the "
        "density of $u$ tends to one proportional to $exp(−φ(u))$.",
        general=True,
    )
    yield Display(
        "φ(u) = ½u₀ᵀΩu₀ − sᵀu₀ + c∇gᵀW₀u₀ + ½u₁ᵀW₁ᵀ∇²g W₁u₁ + ∇fᵀW₂u₂ + ∇gᵀW₃u₃",
        *score(derivation),
    )
    if derivation.geometry.truth.model.K.height:
        yield from _kinks(derivation)
    if derivation.geometry.truth.model.weighted.any():
        yield Paragraph(
            "The weight multiplies that density by $ℓᵢ(u)$ to the power $αᵢ − 1$, for each constraint that $x*$ meets. "
            "Here $ℓᵢ$ is the constraint's part in its own block. The other factors of $w$ tend to constants."
        )
        if is_small(derivation):
            yield Display(Math("weight = ", derivation.geometry.limit.written_weight()))
    yield from product(derivation)


def score(derivation: Derivation) -> tuple[str, ...]:
    """What Ω, s and ξ stand for."""
    is_correlated = "covariance" in derivation.model.tables
    data = ("Y = y + σKξ", "KKᵀ = covariance, with K lower triangular") if is_correlated else ("Yⱼ = yⱼ + σξⱼ√varⱼ",)
    return "Ω = W₀ᵀ∇²f W₀", "s = −W₀ᵀ∇f_Y/σ", *data


def _kinks(derivation: Derivation) -> Iterator[Content]:
    solution, model = derivation.geometry.solution, derivation.geometry.truth.model
    kinds = (
        (~solution.met, "A kink that $x*$ misses is a linear term, which $∇g$ holds"),
        (
            solution.met & (solution.sides != 0),
            "A kink that keeps one sign on $F₁$ is a linear term there, and a constraint on $u₁$",
        ),
        (
            solution.sides == 0,
            "A kink $|h|$ that vanishes on $F₁$ is left out of $∇g$, and adds $|∇h·(W₃u₃ + cW₀u₀)|$ to $φ$",
        ),
    )
    for own, meaning in kinds:
        if own.any():
            forms = (
                [absolute(form) for form, held in zip(model.written_kinks(), own, strict=True) if held]
                if is_small(derivation)
                else []
            )
            yield Paragraph(meaning, *(": ", joined(cut(forms))) * bool(forms), ".")


def product(derivation: Derivation) -> Iterator[Content]:
    if is_large(derivation):
        yield Paragraph("Here they are `d.limit.exponent` and `d.limit.support`.")
        return
    limit = derivation.geometry.limit
    if is_small(derivation):
        forms, is_solid = limit.inequalities(), len(limit.u) == derivation.model.p
        whole = "Here the cone is all of $ℝᵖ$, and" if is_solid else "Here no constraint binds $u$, and"
        yield Paragraph(
            f"Here the exponent and the {'support' if limit.restricted else 'cone'} are" if forms else whole
        )
        yield Display(Math("φ(u) = ", limit.exponent))
        if forms:
            yield Display(*nonnegative(forms))
    yield Paragraph("The law is the product of")
    yield from law_blocks(limit)
    yield from sandwich(derivation)


def sandwich(derivation: Derivation) -> Iterator[Content]:
    limit = derivation.geometry.limit
    if not limit.truth.is_fitted and is_small(derivation) and (both := limit.sandwich) is not None:
        yield Paragraph(
            "The posterior's covariance of $u₀$ is $Ω⁻¹$, where $Ω$ is its curvature in $φ$. As the data vary, its "
            "centre "
            "has the covariance $S$, the sandwich. Where the two differ, credible intervals need not cover."
        )
        yield Display(matrix("Ω⁻¹", both[0]), matrix("S", both[1]))


def certificate(derivation: Derivation) -> Iterator[Content]:
    is_tall = derivation.model.n > min(CERTIFIED / derivation.model.p, CERTIFIED_ROWS)
    if is_large(derivation) or is_tall or is_coupled(derivation):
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
    settings = "$ξ$" if derivation.prior_is_fixed else "$c ≥ 0$ and $ξ$"
    how = "exactly" if derivation.field.exact else "numerically"
    yield Paragraph(
        f"These steps were checked {how}, from the model and ${given}$ alone, for every {settings}.",
        *(symbolic if witness(derivation.field).parts else ()),
    )
    if derivation.geometry.truth.model.E.rank:
        steps = tuple("hull" if step == "basis" else step for step in steps)
    weight = ["weight"] * bool(derivation.geometry.truth.model.weighted.any())
    proved, restricted = (
        PROVED | (WITH_FIXED_PRIOR if derivation.prior_is_fixed else {}),
        derivation.geometry.restricted,
    )
    along = ["restricted"] * bool(restricted)
    yield Bullets([Paragraph(proved[step]) for step in (*steps, *weight, *along, "laws")])
    if restricted and not restricted.is_proved_proper:
        yield Paragraph("That the restricted prior is proper was read from its tails in floats, and is not proved.")
    if derivation.geometry.truth.model.is_local:
        rests = "If no mass escapes, which is" if derivation.prior_is_fixed else "With Assumptions P and L, which are"
        yield Paragraph(f"{rests} not proved here, they give convergence in total variation.")
    else:
        yield Paragraph("As $f$ and $g$ are convex, they give convergence in total variation.")
