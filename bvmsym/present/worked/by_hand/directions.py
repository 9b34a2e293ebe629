"""The cones and their cuts, written out, and the change of variables."""

from collections.abc import Iterator

import sympy

from bvmsym.present.documents.document import Bullets, Content, Display, Math, Paragraph, System, joined, listed, row
from bvmsym.present.documents.sums import series, weighted_sum
from bvmsym.present.documents.values import factored, lowered, nonnegative, vector
from bvmsym.present.worked.by_hand.x_star import forced
from bvmsym.symbols import numbered
from bvmsym.teaching.steps.cuts import Cut, Face, cuts
from bvmsym.teaching.steps.substitution import substituted, unknowns
from bvmsym.theory.blocks import DATA_CURVATURE, DATA_SLOPE, NESTED, PRIOR_CURVATURE, PRIOR_SLOPE
from bvmsym.theory.derivation import Derivation
from bvmsym.theory.limit import ConeLaw

NAMES = {DATA_SLOPE: "T", DATA_CURVATURE: "F₀", PRIOR_SLOPE: "F₃", PRIOR_CURVATURE: "F₁"}
"""For each block, the cone that its cut acts on."""
NUMBERS = ("No", "One", "Two", "Three", "Four", "Five", "Six", "Seven", "Eight", "Nine", "Ten")


def directions(derivation: Derivation) -> Iterator[Content]:
    geometry = derivation.geometry
    faces, (tangent, found) = geometry.faces, cuts(geometry)
    where = "At a point inside the solution set" if geometry.restricted else "At $x*$"
    yield Paragraph(
        f"{where}, the bounds that bind allow a cone $T$ of steps $z$. A slope adds a multiple of $z/σ²$ to the "
        f"exponent, "
        "and so confines $z$ to the scale $σ²$. A curvature adds $z²/σ²$, for the scale $σ$. "
        + "The prior does the same with $γ$. " * (not faces.prior_is_fixed)
        + "From the smallest scale up, cut $T$ down to the steps that each of these does not feel.",
        general=True,
    )
    yield Paragraph("Here $T$ is ", _face(tangent), ".")
    yield Bullets([_cut(derivation, cut) for cut in found if faces.cones[cut.block].dimension])
    left, scale = faces.dims[PRIOR_CURVATURE], PRIOR_CURVATURE.label(faces.prior_is_fixed)
    held = "Only the prior itself holds" if faces.prior_is_fixed else "Only the prior's curvature holds"
    rest = f"{held} what is left. {_count(left)} the scale ${scale}$. " * bool(left)
    yield Paragraph(rest, "So the dimensions are ", Math("(q₀, q₁, q₂, q₃) = ", row(faces.dims)), ".")


def _count(size: int) -> str:
    return f"{NUMBERS[size]} direction{'s have' if size > 1 else ' has'}"


def _face(face: Face) -> Paragraph:
    size = face.span.width
    if not size:
        return Paragraph(Math("{0}"))
    zeros = [z for z, form in face.solved.items() if form == 0]
    parts = [Math(joined(zeros, " = "), " = 0")] * bool(zeros)
    parts += [*(Math(z, " = ", form) for z, form in face.solved.items() if form != 0), *nonnegative(face.bounds)]
    if not parts:
        return Paragraph(f"the whole {'line' if size == 1 else 'plane' if size == 2 else 'space'}")
    written = Math("{", joined(parts), "}")
    if size > 1 or face.span.height == 1:
        return Paragraph(written, f", of dimension {size}")
    side = -1 if face.bounds and face.bounds[0].could_extract_minus_sign() else 1
    return Paragraph(written, f", the {'ray' if face.bounds else 'line'} along ", row(side * face.span.to_sympy()))


def _cut(derivation: Derivation, cut: Cut) -> Paragraph:
    geometry = derivation.geometry
    before, after = NAMES[cut.block], NAMES[NESTED[NESTED.index(cut.block) + 1]]
    lead = _lead(derivation, cut)
    if not cut.given:
        return Paragraph(lead, f"That cuts nothing here, so ${after} = {before}$.")
    parts = [lead, "That reads ", listed(Math(form, " = 0") for form in cut.given)]
    if not cut.reduced:
        return Paragraph(*parts, f", which holds on all of ${before}$. So ${after} = {before}$.")
    if cut.reduced != cut.given:
        parts += [f", which on ${before}$ is ", listed(Math(form, " = 0") for form in cut.reduced)]
    if len(cut.terms) > 1:
        total = weighted_sum([sympy.S.One] * len(cut.terms), cut.terms)
        parts += [". By stationarity, the left side is ", total, ", in which no term can be negative. So each is zero"]
    elif cut.forced:
        parts += [". ", forced(cut.forced, cut.forcing, cut.reduced)]
    lost = geometry.faces.dims[cut.block]
    scale = f"{_count(lost)} the scale ${cut.block.label()}$."
    return Paragraph(
        *parts,
        f". This leaves ${after} =$ " if not cut.left.span.width else f". So ${after}$ is ",
        _face(cut.left),
        f". {scale}",
    )


def _lead(derivation: Derivation, cut: Cut) -> Paragraph:
    truth, solution = derivation.geometry.truth, derivation.geometry.solution
    if cut.block is DATA_SLOPE:
        if not truth.Z.any():
            return Paragraph("The likelihood's slope cuts by $∇f·z = 0$. Each row's loss is least there, so $∇f = 0$. ")
        slopes = (
            vector("f̃′", truth.slope),
            ", so ",
            vector("∇f = Aᵀf̃′" if truth.model.mixing is None else "∇f", truth.grad_f),
        )
        found = ("The rows' losses have the slopes ", *slopes, ". ") if truth.is_fitted else ()
        return Paragraph("The likelihood's slope cuts by $∇f·z = 0$. ", *found)
    if cut.block is DATA_CURVATURE:
        rows = "row whose loss is curved" if not truth.is_fitted else "other row" if truth.Z.any() else "row"
        return Paragraph(f"Its curvature cuts by $Aⱼz = 0$, for each {rows}. ")
    if solution.met.any():
        return Paragraph(
            "The prior's slope cuts by $g′(x*; z) = 0$, where $g′(x*; z)$ is the rate at which $g$ rises along $z$. "
        )
    return Paragraph("The prior's slope cuts by $∇g·z = 0$. ")


def substitution(derivation: Derivation) -> Iterator[Content]:
    geometry = derivation.geometry
    law, is_fixed = geometry.limit, geometry.faces.prior_is_fixed
    present = [k for k in NESTED[::-1] if geometry.faces.dims[k]]
    spans = "$W₁$ spans $F₃$, and $W₀$ and $W₂$ extend it to the spans of $F₀$ and $T$"
    if not is_fixed:
        spans = "$W₁$ spans $F₁$, and $W₃$, $W₀$ and $W₂$ extend it in turn to the spans of $F₃$, $F₀$ and $T$"
    yield Paragraph(f"Take a column for each direction: {spans}. Any such columns serve.", general=True)
    if geometry.construction.verdict(False) == "holds":
        yield Paragraph("These are the ones that the paper's construction gives too:")
    elif len(geometry.faces.F1.rows.entries):
        yield Paragraph("These are chosen so that, as far as they are independent, the cone's facets are coordinates:")
    yield Display(*(factored(f"W{lowered(k)}", geometry.basis.to_sympy(k)) for k in present))
    yield from change_of_variables(law, "W")


def change_of_variables(law: ConeLaw, letter: str) -> Iterator[Content]:
    model, is_fixed = law.truth.model, law.basis.prior_is_fixed
    scales = {k: k.label(is_fixed).replace("1", "") for k in NESTED[::-1] if law.basis.dims[k]}
    whole = " + ".join(f"{scale}{letter}{lowered(k)}{law.stem}{lowered(k)}" for k, scale in scales.items())
    if law.restricted:
        yield Paragraph("With ", vector("o", law.origin), f", put $x = o + {whole}$:")
    else:
        yield Paragraph(f"Put $x = x* + {whole}$:")
    yield System(
        *((x, Math(" = ", series(own.steps, own.start))) for x, own in zip(model.x, unknowns(law), strict=True))
    )
    if model.mixing is None:
        yield Paragraph("The rows of $η$ are then")
    else:
        yield Paragraph(
            "Write the covariance as $LDLᵀ$, with $L$ unit lower triangular and $D$ diagonal. Multiplying $η$ and the "
            "data by $L⁻¹$ makes their errors independent, with the variances in $D$. Keep their names."
        )
        yield Display(factored("L⁻¹", model.mixing))
    predictors = zip(numbered("eta", model.A.height), substituted(law, model.design, model.design_offset), strict=True)
    yield System(*((name, Math(" = ", series(own.steps, own.start))) for name, own in predictors))
