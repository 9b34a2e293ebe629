"""Problem sheets. A sheet defines its own notation, and asks of each problem what its regime makes worth asking."""

from collections.abc import Iterator, Sequence

import numpy as np
import sympy

from bvmsym.laws.gammas import Gammas
from bvmsym.model.priors.quadratic import GaussianPrior
from bvmsym.present import worked
from bvmsym.present.documents.apart import LIMIT, apart
from bvmsym.present.documents.document import Bullets, Content, Display, Document, Math, Paragraph, Section, listed, row
from bvmsym.present.documents.numbers import rounded
from bvmsym.present.documents.values import condition, factored, lowered, matrix, vector
from bvmsym.present.teaching.tasks import law_of, quantity
from bvmsym.present.worked.setup import has_unit_rows
from bvmsym.teaching.marking import RANKS
from bvmsym.teaching.quantities import telling
from bvmsym.theory.blocks import DATA_CURVATURE, PRIOR_CURVATURE, Block
from bvmsym.theory.derivation import Derivation

Question = tuple[Paragraph, Paragraph]
"""With its answer."""
FAILS = ("degenerate", "support too large", "no construction")
PLAIN = {"Gaussian": "f̃ = (y − η)²/2", "Poisson": "f̃ = η − y log η"}
LEFT_OUT = ("problem", "certificate", "error", "assumptions")


def sheet_document(exercises: Sequence[Derivation], title: str, solutions: bool) -> Document:
    sections, seen = [Section("Notation", list(_notation(exercises)))], set[str]()
    for number, derivation in enumerate(exercises, 1):
        with derivation.field.recording():
            asked = list(_questions(derivation))
            given = list(_statement(derivation))
        if derivation.condition != sympy.true:
            given.append(Paragraph("Assume that ", condition(derivation.condition), "."))
        if derivation.geometry.truth.model.is_local:
            given.append(
                Paragraph("Assume that the posterior is proper, and that its mass far from the best fit vanishes.")
            )
        own = [Section(f"Exercise {number}", [*given, _lettered([question for question, _ in asked])])]
        if solutions:
            own.append(Section(f"Solution {number}", [_lettered([answer for _, answer in asked])]))
            for step in worked.steps(derivation, "both" if _fails(derivation) else "true"):
                if step.name not in LEFT_OUT:
                    heading = f"Solution {number}: {step.heading[0].lower()}{step.heading[1:]}"
                    own.append(worked.section(derivation, step, heading, step.name not in seen))
                    seen.add(step.name)
        sections += apart(Document("", own), LIMIT).sections
    return Document(title + ", with solutions" * solutions, sections)


def _lettered(items: Sequence[Paragraph]) -> Bullets:
    return Bullets(items, lettered=True)


def _fails(derivation: Derivation) -> bool:
    return derivation.geometry.construction.verdict(False) in FAILS


def _is_plain(derivation: Derivation) -> bool:
    """Whether the sheet's notation says all but its three tables."""
    truth, model = derivation.geometry.truth, derivation.geometry.truth.model
    has_others = {"B", "variances", "covariance", "sd"} & derivation.model.tables.keys() or model.offset.pattern.any()
    is_usual = (
        type(derivation.model.prior) is GaussianPrior and model.noise.name in PLAIN and model.noise.mean.is_Symbol
    )
    return bool(
        is_usual
        and has_unit_rows(model)
        and truth.is_given
        and not (has_others or model.prior_is_fixed or model.E.height)
    )


def _notation(exercises: Sequence[Derivation]) -> Iterator[Content]:
    yield Paragraph(
        "The unknowns $x$ reach the data $y$ through $η = Ax$. Each row has a loss $f̃$, and their sum is $f(x)$. The "
        "prior has the penalty $g(x)$. On its domain, the posterior density is"
    )
    yield Display("p(x | y) ∝ exp(−f(x)/σ² − g(x)/γ²)")
    if noises := dict.fromkeys(own.geometry.truth.model.noise.name for own in exercises if _is_plain(own)):
        losses = listed(Paragraph(f"{name} noise has ${PLAIN[name]}$") for name in noises)
        yield Paragraph(
            "Unless an exercise says otherwise, the domain is $x ≥ 0$, and $g(x) = ½‖x − x₀‖²$. ", losses,
            ". A datum has the mean $η$ at $x_true$, and the variance $σ²$",
            ", times that mean for Poisson noise" * ("Poisson" in noises) + ".",
        )  # fmt: skip
    yield Paragraph(
        "The exact data are the data without their noise. Let $σ → 0$ and $γ → 0$, with $σ/γ² → c$. The posterior then "
        "concentrates at a point $x*$. A linear quantity has the scale $s$ if its distance from its value at $x*$, "
        "over "
        "$s$, has a limit law that is not one point. For those laws, take $c = 0$ and the exact data. $N(m, v)$ has "
        "the "
        "variance $v$, and $Exp(r)$ and $Gamma(k, r)$ have the rate $r$.",
        " Where an exercise holds $γ$ fixed, only $σ$ tends to 0." * any(own.prior_is_fixed for own in exercises),
    )
    if any(map(_fails, exercises)):
        yield Paragraph(
            "Ranks give a tempting count of the directions that have the scales $σ$, $γ$, $σ²$ and $γ²$. With $p$ "
            "unknowns, "
            "with $A_Z$ for the rows whose mean is on the end of its range, and with $∇g$ taken at $x*$, it is"
        )
        yield Display(*(f"p{lowered(k)} = {RANKS[k]}" for k in Block))


def _statement(derivation: Derivation) -> Iterator[Content]:
    if not _is_plain(derivation):
        yield from worked.setup.statement(derivation)
        if (gamma := derivation.geometry.truth.model.gamma) is not None:
            yield Paragraph("Hold ", Math("γ = ", gamma.to_sympy()[0]), " fixed.")
        return
    truth, x0 = derivation.geometry.truth, derivation.model.tables["x0"].to_sympy()
    yield Paragraph(f"The noise is {truth.model.noise.name}, and")
    centre = list(x0) * (derivation.model.p // len(x0))
    yield Display(matrix("A", truth.model.A), vector("x₀", centre), vector("x_true", truth.x_true))


def _questions(derivation: Derivation) -> Iterator[Question]:
    geometry, x = derivation.geometry, derivation.model.x
    faces, solution, truth = geometry.faces, geometry.solution, geometry.truth
    if geometry.restricted is None:
        yield Paragraph("Find $x*$."), Paragraph(vector("x*", solution.x_star), ".")
        if truth.is_given and not (bias := solution.x_star - truth.x_true).is_zero():
            yield (
                Paragraph("What error does no amount of data remove? Why can the data not see it?"),
                Paragraph(vector("x* − x_true", bias), ". $A$ sends it to 0, so both points give the same data."),
            )
    scales = listed(Paragraph(symbol, " has the scale ", scale) for symbol, scale in zip(x, faces.scales, strict=True))
    yield Paragraph("Find the scale of each unknown."), Paragraph(scales, ".")
    yield from _about_laws(derivation)
    if _fails(derivation):
        yield _about_ranks(derivation)


def _about_laws(derivation: Derivation) -> Iterator[Question]:
    geometry = derivation.geometry
    faces, model = geometry.faces, geometry.truth.model
    if faces.dims[DATA_CURVATURE] == derivation.model.p and not geometry.solution.active.any():
        W, Omega = geometry.basis.whole, geometry.limit.curvatures[DATA_CURVATURE]
        yield (
            Paragraph("Show that $(x − x*)/σ$ has a normal limit, and find its covariance. Does the prior affect it?"),
            Paragraph(
                factored("Cov", W @ Omega.divide(W.T)),
                ", the inverse of the curvature of $f$. The prior does not affect it.",
            ),
        )
        return
    chosen = list(telling(geometry))
    if chosen:
        forms = listed(quantity(derivation, marginal) for marginal in chosen)
        yield (
            Paragraph("Find the limit law of ", forms, "."),
            Paragraph(listed(law_of(derivation, own) for own in chosen), "."),
        )
    else:
        yield (
            Paragraph("Choose coordinates, and find the limit's density."),
            Paragraph("It is named in the last step below."),
        )
    ties = np.flatnonzero(geometry.solution.active)[faces.levels == PRIOR_CURVATURE]
    if len(ties) and not derivation.prior_is_fixed:
        yield (
            Paragraph(
                "The bound ", Math(model.slack(ties[0]), " ≥ 0"), " binds. Why has it the scale $γ$, and not $γ²$?"
            ),
            Paragraph(
                "Its multiplier is 0: some step leaves it with no slope in $f$ or $g$. Only the prior's curvature "
                "holds that step."
            ),
        )
    for marginal in chosen[:1] if not derivation.parameters else ():
        if (
            isinstance(law := marginal.form, Gammas)
            and not law.negative
            and marginal.scale != 1
            and quantity(derivation, marginal).xreplace(
                dict(zip(model.x, geometry.solution.x_star.to_sympy(), strict=True))
            )
            == 0
        ):
            form, limit = quantity(derivation, marginal), Math(rounded(law.ppf(0.95), 3), " ", marginal.scale)
            yield (
                Paragraph("Give a 95% upper credible limit for ", form, ", for small noise."),
                Paragraph("About ", limit, "."),
            )


def _about_ranks(derivation: Derivation) -> Question:
    geometry = derivation.geometry
    paper, true = geometry.construction.dims, geometry.faces.dims
    verdict, counted = geometry.construction.verdict(False), Paragraph("The ranks give ", row(paper))
    if verdict == "degenerate":
        return (
            Paragraph("Count the directions by ranks, and compare with the true numbers. What do the ranks miss?"),
            Paragraph(
                counted,
                ", and the truth is ",
                row(true),
                ". Ranks count steps that the bounds forbid, in either sense.",
            ),
        )
    if verdict == "support too large":
        return (
            Paragraph("Do ranks give the right counts? Is it enough, in the limit, that no mean leaves its range?"),
            Paragraph(
                counted, ", which is right. It is not enough: some steps keep every mean in range, and break a bound."
            ),
        )
    rank = sympy.S(paper[2])
    return (
        Paragraph(
            "Can ", rank, " rows of $A_Z$ be chosen so that every row of it is a non-negative combination of them?"
        ),
        Paragraph("No. So the means that are on their bound cannot serve as coordinates."),
    )
