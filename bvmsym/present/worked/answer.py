"""The answer: x*, the scales, the true limit, and the verdict on Theorem 1."""

from collections.abc import Iterator

import numpy as np
import sympy

from bvmsym.errors import PrecisionError
from bvmsym.limit.factors import factorise
from bvmsym.model.in_field import ModelInField
from bvmsym.present.documents.document import (
    Content,
    Display,
    Grid,
    Math,
    Paragraph,
    System,
    Verbatim,
    equations,
    joined,
    row,
)
from bvmsym.present.documents.sums import series
from bvmsym.present.documents.values import condition, cut, vector
from bvmsym.present.laws import is_mended, law_blocks
from bvmsym.present.worked.size import is_large, is_small
from bvmsym.teaching.steps.substitution import unknowns
from bvmsym.theory.blocks import DATA_CURVATURE, DATA_SLOPE, PRIOR_CURVATURE, PRIOR_SLOPE
from bvmsym.theory.construction import FIXED, KINKED, MISFIT, NOT_ORTHANT, WEIGHTED, Construction
from bvmsym.theory.derivation import Derivation
from bvmsym.theory.x_star.margins import margins

MEANING = {
    "no construction": "has no construction: Definition 1's $Z₂$ does not exist",
    "degenerate": "is degenerate: its support $V*$ collapses, and its law is not the limit",
    "support too large": "has a support too large: the true cone is a proper part of $V*$, so its law is wrong",
    "holds": "holds",
}
BEYOND: dict[str | None, str] = {
    NOT_ORTHANT: "the domain is not the orthant",
    WEIGHTED: "the prior puts a weight on some constraints",
    MISFIT: "the model cannot fit the exact data",
    KINKED: "the prior has kinks",
    FIXED: "the prior is held fixed",
}
ROLES = {
    PRIOR_CURVATURE: "the prior's curvature",
    PRIOR_SLOPE: "the prior's slope, at a boundary",
    DATA_CURVATURE: "the likelihood's curvature",
    DATA_SLOPE: "the likelihood's slope, at a boundary",
}


def caveats(derivation: Derivation) -> Iterator[Content]:
    """What every display of a derivation must say."""
    kind = derivation.field
    if derivation.condition != sympy.true:
        yield Paragraph("These formulas hold where ", condition(derivation.condition), ".")
    if derivation.abridges:
        yield Paragraph("The law's exact numbers are long, so it is shown here in decimals. `d.limit` holds them.")
    elif not kind.exact and not kind.rounds:
        yield Paragraph(
            "This result is numerical, not exact: no short exact form was found. "
            f"It is good to {derivation.problem.digits} digits."
        )
    elif not kind.exact:
        close = margins(derivation.geometry)
        yield Paragraph(
            f"This result is numerical, not exact: it is in floats, with a tolerance of {kind.tolerance:g}. "
            f"The nearest tie is at a relative size of {close.nearest_tie:.2g}."
        )
        if close.rank_is_ambiguous:
            yield Paragraph(
                f"A rank is numerically ambiguous: a pivot lies within a factor of {close.rank_margin:.2g} of the "
                "tolerance, so another tolerance may give other dimensions."
            )
    yield from locality(derivation.geometry.truth.model)


def locality(model: ModelInField) -> Iterator[Content]:
    if model.is_local:
        which = "$g$ is" if model.noise.is_convex else "$f$ is" if model.g_is_convex else "$f$ and $g$ are"
        rests = "a proper posterior whose mass does not escape" if model.prior_is_fixed else "Assumptions P and L"
        yield Paragraph(f"This result is local: {which} not known to be convex, so it rests on {rests}.")


def answer(derivation: Derivation, with_verdict: bool = True) -> Iterator[Content]:
    geometry = derivation.geometry
    yield from caveats(derivation)
    path: tuple[str | Math, ...] = ("As $σ/γ → 0$ and $γ → 0$ with $σ/γ² → c$",)
    if (gamma := geometry.truth.model.gamma) is not None:
        path = "As $σ → 0$ with ", Math("γ = ", gamma.to_sympy()[0]), " held fixed"
    if geometry.restricted is None:
        yield Paragraph(*path, ", the posterior concentrates at")
        yield Display(vector("x*", geometry.solution.x_star))
    else:
        yield Paragraph(*path, ", the posterior spreads over the points that fit the data best, with the prior's law.")
    yield scales(derivation)
    yield from as_far_as_decided(_law(derivation), "The limit law")
    yield from [verdict(geometry.construction)] * with_verdict


def as_far_as_decided(blocks: Iterator[Content], subject: str) -> Iterator[Content]:
    """x* and the scales are settled by now, and stand even where the arithmetic cannot decide a later part."""
    try:
        yield from blocks
    except PrecisionError as error:
        yield Paragraph(f"{subject} is undecided. ", Verbatim(" ".join(str(error).split())))


def _law(derivation: Derivation) -> Iterator[Content]:
    geometry = derivation.geometry
    if is_large(derivation):
        yield Paragraph("The limit law is large, so it is worked out only when `d.limit.exponent` is asked for.")
    else:
        factors = factorise(geometry.limit)
        if is_small(derivation):
            yield Paragraph("In the coordinates $u$ given by")
            yield substitution(derivation)
        lead = "" if is_small(derivation) else "In the coordinates $u$ that are defined below, "
        law = "this product of independent laws" if len(factors) > 1 else "this law"
        noise = ", where $ξ$ is the standardised noise in the data" * bool(geometry.faces.dims[DATA_CURVATURE])
        yield Paragraph(f"{lead}the posterior tends in total variation to {law}{noise}:")
        yield from law_blocks(geometry.limit)


def scales(derivation: Derivation) -> Grid:
    faces, x = derivation.geometry.faces, derivation.model.x
    blocks = faces.leading_blocks()
    rows = []
    for k, role in ROLES.items():
        if faces.dims[k]:
            unknowns = [x[i] for i in np.flatnonzero((blocks == k) & ~faces.fixed)]
            role = "the prior itself" if (scale := k.scale_under(faces.prior_is_fixed)) == 1 else role
            role += " or a kink" * bool(k is PRIOR_SLOPE and derivation.geometry.solution.met.any())
            rows.append((scale, str(faces.dims[k]), role, joined(cut(unknowns)) if unknowns else "none"))
    if faces.fixed.any():
        rows.append(
            (sympy.S.Zero, "0", "the domain's equalities", joined(cut([x[i] for i in np.flatnonzero(faces.fixed)])))
        )
    return Grid(("Scale", "Directions", "Set by", "Unknowns of this scale"), rows)


def substitution(derivation: Derivation) -> System:
    """Each unknown in the limit's coordinates."""
    values = zip(derivation.model.x, unknowns(derivation.geometry.limit), strict=True)
    return equations((x, series(own.steps, own.start)) for x, own in values)


def verdict(construction: Construction) -> Paragraph:
    meanings = MEANING | ({"holds": "holds, with the sign of $a₀$ mended"} if is_mended(construction) else {})
    meanings["not applicable"] = f"is not applicable: {BEYOND.get(construction.outside_scope)}"
    at_zero, positive = meanings[construction.verdict(False)], meanings[construction.verdict(True)]
    dims = Math("(q₀, q₁, q₂, q₃) = ", row(construction.faces.dims))
    compared = Paragraph(" The true dimensions are ", dims, ".")
    if construction.applies:
        compared = Paragraph(" Its dimensions are ", Math("(p₀, p₁, p₂, p₃) = ", row(construction.dims)), ".", compared)
    if at_zero == positive:
        return Paragraph(f"The paper's Theorem 1 {at_zero}.", compared)
    return Paragraph(f"For $c = 0$ the paper's Theorem 1 {at_zero}. For $c > 0$ it {positive}.", compared)
