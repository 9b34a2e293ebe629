"""The paper's other statements on a user's model, as documents."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import sympy

from bvmsym.paper.sections.gaussian import Gaussian
from bvmsym.paper.sections.poisson import Bias, Pair
from bvmsym.paper.sections.transforms import Conditions
from bvmsym.present.documents.apart import LIMIT, apart
from bvmsym.present.documents.document import Content, Display, Document, Grid, Math, Paragraph, Section, joined, row
from bvmsym.present.documents.numbers import number, rounded
from bvmsym.present.documents.values import SIDE, cut, matrix, vector

if TYPE_CHECKING:
    from bvmsym.paper.bound.proposition import Bound

NAMES = {"grad_f": "∇f(x*)", "a": "a", "a_y": "a_y", "Omega00": "Ω₀₀", "a0": "a₀", "B": "B"}


def _document(title: str, *blocks: Content) -> Document:
    return Document(title, [Section("", blocks)])


def gaussian_document(posterior: Gaussian) -> Document:
    title, p = "The Gaussian posterior, without constraints", posterior.model.p
    if not posterior.rank_condition:
        return _document(
            title, Paragraph("The rank condition fails: $[B : AᵀA]$ has rank below $p$, so (8) does not exist.")
        )
    blocks: list[Content] = [Paragraph(f"The rank condition holds, and $A$ has rank $q = {posterior.q}$.")]
    if posterior.model.noise.tables:
        blocks.append(Paragraph("The rows have their own covariance $Σ$, so $AᵀA$ stands here for $AᵀΣ⁻¹A$."))
    if p <= 3:
        blocks += [
            Paragraph("With $ν = σ²/γ²$, the posterior (8) has"),
            Display(matrix("mean", posterior.mean), matrix("covariance", posterior.covariance)),
        ]
    if p <= SIDE:
        blocks.append(
            Paragraph("Proposition 1's $P$ makes $AᵀA$ and $B$ diagonal, and $ν(AᵀA + νB)⁻¹ = C + Dν + o(ν)$.")
        )
        blocks.append(Display(matrix("P", posterior.P), matrix("C", posterior.C), matrix("D", posterior.D)))
    sides = (("σ²", posterior.sigma_eigenvalues), ("γ²", posterior.gamma_eigenvalues))
    shown = (
        Math(f"{scale} × ", row(cut([v.evalf(6) if v.has(sympy.CRootOf) else v for v in values])))
        for scale, values in sides
        if values
    )
    blocks += [Paragraph("As $ν → 0$ the covariance's eigenvalues approach"), Display(*shown)]
    return apart(_document(title, *blocks))


def conditions_document(conditions: Conditions) -> Document:
    rows = [(Math(statement), "met" if met else "BROKEN") for statement, met in conditions.met.items()]
    outcome = f"$V$ has rank {conditions.rank} of {conditions.p}."
    if conditions.hold and not conditions.invertible:
        outcome += " So it meets (15) and is singular, against Lemma 1, which also needs $A_Z V₂$ to have rank $p₂$."
    return _document("Conditions (15)", Grid(("Condition", "Status"), rows), Paragraph(outcome))


def formulas_document(pairs: Mapping[str, Pair]) -> Document:
    def shown(name: str, value: sympy.MatrixBase) -> Math:
        if value.has(sympy.nan):
            return Math(f"{name} divides by zero")
        return vector(name, list(value)) if value.cols == 1 else matrix(name, value)

    blocks: list[Content] = []
    for key, pair in pairs.items():
        if len(pair.derived) and pair.agrees:
            blocks.append(Display(Math("as printed: ", shown(NAMES[key], pair.derived))))
        elif len(pair.derived):
            blocks.append(
                Display(
                    Math("printed: ", shown(NAMES[key], pair.printed)),
                    Math("derived: ", shown(NAMES[key], pair.derived)),
                )
            )
    return apart(_document("Section 6.1's formulas", *blocks), LIMIT)


def bias_document(bias: Bias) -> Document:
    free = (
        Paragraph("The prior decides ", joined(cut(bias.decided_by_prior)), ".")
        if bias.decided_by_prior
        else Paragraph("The data and the domain fix every unknown.")
    )
    return _document(
        "What the data see, and what the prior decides",
        Display(
            vector("x* − x_true", bias.total),
            vector("in the row space of A", bias.seen),
            vector("in its null space", bias.unseen),
            stacked=True,
        ),
        free,
    )


def bound_document(bound: "Bound") -> Document:
    def status(condition: Any) -> str:
        return ("holds" if condition.holds else "fails") + ", and is dropped" * (not condition.kept)

    k, posterior = bound.constants, bound.setup.posterior
    deltas = [Math(f"δ{i} = {rounded(value, 3)}") for i, value in zip("₀₁₂₃", k.deltas, strict=True) if value]
    blocks: list[Content] = [
        Paragraph(
            f"At $σ = {rounded(posterior.sigma)}$ and $γ = {rounded(posterior.gamma)}$. As printed, the side "
            "conditions "
            "often cannot be met, so this is a repaired reading. It is numerical evidence, not a proved bound."
        ),
        Display(*deltas, f"κ_A = {rounded(k.kappa_A, 3)}", f"κ_B = {rounded(k.kappa_B, 3)}"),
        Grid(
            ("Side condition", "Status"),
            [(Math(condition.statement), status(condition)) for condition in bound.conditions],
        ),
    ]
    if not bound.terms:
        return _document(
            "Proposition 3",
            *blocks,
            Paragraph("No $δ$ was found that meets the conditions kept, so there is no bound."),
        )
    blocks.append(
        Grid(("Term", "In the paper's norm"), [(name, Math(rounded(value, 3))) for name, value in bound.terms.items()])
    )
    total = Paragraph(
        "With ",
        Math("Δ₀ = ", number(bound.Delta0)),
        ", the sum is ",
        number(bound.norm),
        ". So the bound on the total variation is ",
        Math(rounded(bound.value, 3)),
    )
    return _document("Proposition 3", *blocks, Paragraph(total, "." if bound.value < 1 else ", which says nothing."))
