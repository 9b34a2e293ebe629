"""The answer: x*, the scales, the true limit, and the verdict on Theorem 1."""

from collections.abc import Iterator

import numpy as np
import sympy

from bvmsym.algebra.approximate import Approximate
from bvmsym.model.setting import Setting
from bvmsym.present.document import Block, Display, Grid, Math, Paragraph, joined, row
from bvmsym.present.expressions import ordered_terms, signed
from bvmsym.present.laws import is_mended, law_blocks
from bvmsym.present.values import condition, cut, vector
from bvmsym.present.worked.size import is_large, is_small
from bvmsym.symbols import SCALES
from bvmsym.theory.construction import Construction
from bvmsym.theory.derive import Derived
from bvmsym.theory.factors import factorise
from bvmsym.theory.floating import margins

MEANING = {
    "not applicable": "is not applicable: the domain is not the orthant",
    "no construction": "has no construction: Definition 1's $Z₂$ does not exist",
    "degenerate": "is degenerate: its support $V*$ collapses, and its law is not the limit",
    "support too large": "has a support too large: the true cone is a proper part of $V*$, so its law is wrong",
    "holds": "holds",
}
ROLES = {
    1: "the prior's curvature",
    3: "the prior's slope, at a boundary",
    0: "the likelihood's curvature",
    2: "the likelihood's slope, at a boundary",
}


def caveats(derived: Derived) -> Iterator[Block]:
    """What every display of a derivation must say."""
    kind = derived.kind
    if derived.condition != sympy.true:
        yield Paragraph("These formulas hold where ", condition(derived.condition), ".")
    if isinstance(kind, Approximate):
        yield Paragraph(
            f"This result is numerical, not exact: no short exact form was found. It is good to {kind.digits} digits."
        )
    elif not kind.exact:
        close = margins(derived.analysis)
        yield Paragraph(
            f"This result is numerical, not exact: it is in floats, with a tolerance of {kind.tolerance:g}. "
            f"The nearest tie is at a relative size of {close.nearest_tie:.2g}."
        )
        if close.rank_is_ambiguous:
            yield Paragraph(
                f"A rank is numerically ambiguous: a pivot lies within a factor of {close.rank_margin:.2g} of the "
                "tolerance, so another tolerance may give other dimensions."
            )
    yield from locality(derived.analysis.problem.setting)


def locality(setting: Setting) -> Iterator[Block]:
    if setting.is_local:
        which = "$g$ is" if setting.noise.is_convex else "$f$ is" if setting.g_is_convex else "$f$ and $g$ are"
        yield Paragraph(f"This result is local: {which} not known to be convex, so it rests on Assumptions P and L.")


def answer(derived: Derived) -> Iterator[Block]:
    analysis = derived.analysis
    yield from caveats(derived)
    yield Paragraph("As $σ/γ → 0$ and $γ → 0$ with $σ/γ² → c$, the posterior concentrates at")
    yield Display(vector("x*", analysis.solution.x_star))
    yield scales(derived)
    if is_large(derived):
        yield Paragraph("The limit law is large, so it is worked out only when `d.limit.exponent` is asked for.")
    else:
        if is_small(derived):
            yield Paragraph("In the coordinates $u$ given by")
            yield Display(*substitution(derived))
        lead = "" if is_small(derived) else "In the coordinates $u$ of step 6, "
        law = "this product of independent laws" if len(factorise(analysis.limit)) > 1 else "this law"
        noise = ", where $ξ$ is the standardised noise in the data" * bool(analysis.faces.dims[0])
        yield Paragraph(f"{lead}the posterior tends in total variation to {law}{noise}:")
        yield from law_blocks(analysis.limit)
    yield verdict(analysis.construction)


def scales(derived: Derived) -> Grid:
    faces, x = derived.analysis.faces, derived.model.x
    blocks = faces.leading_blocks()
    rows = []
    for k, role in ROLES.items():
        if faces.dims[k]:
            unknowns = [x[i] for i in np.flatnonzero(blocks == k)]
            rows.append((SCALES[k], str(faces.dims[k]), role, joined(cut(unknowns)) if unknowns else "none"))
    return Grid(("Scale", "Directions", "Set by", "Unknowns of this scale"), rows)


def substitution(derived: Derived) -> list[Math]:
    """Each unknown in the limit's coordinates."""
    law = derived.analysis.limit
    scaled = [SCALES[k] for k, width in enumerate(law.basis.dims) for _ in range(width)]
    steps = law.basis.whole.times([a * b * u for a, b, u in zip(scaled, law.basis.factors, law.u, strict=True)])
    start = derived.analysis.solution.x_star.to_sympy()
    return [Math(x, " = ", *_sum(at, step)) for x, at, step in zip(derived.model.x, start, steps, strict=True)]


def verdict(construction: Construction) -> Paragraph:
    meanings = MEANING | ({"holds": "holds, with the sign of $a₀$ mended"} if is_mended(construction) else {})
    at_zero, positive = meanings[construction.verdict(False)], meanings[construction.verdict(True)]
    dims = Math("(q₀, q₁, q₂, q₃) = ", row(construction.faces.dims))
    compared = Paragraph(" The true dimensions are ", dims, ".")
    if construction.applies:
        compared = Paragraph(" Its dimensions are ", Math("(p₀, p₁, p₂, p₃) = ", row(construction.dims)), ".", compared)
    if at_zero == positive:
        return Paragraph(f"The paper's Theorem 1 {at_zero}.", compared)
    return Paragraph(f"For $c = 0$ the paper's Theorem 1 {at_zero}. For $c > 0$ it {positive}.", compared)


def _sum(start: sympy.Expr, step: sympy.Expr) -> tuple[sympy.Expr | str, ...]:
    return (step,) if start == 0 else (start, *(part for term in ordered_terms(step) for part in signed(term)))
