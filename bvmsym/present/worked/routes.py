"""Which steps a worked solution takes, by its route, its form and its problem."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from bvmsym.present.documents.document import Content, Paragraph, Verbatim
from bvmsym.present.worked import assumptions, construction, error, fixed, limit, setup
from bvmsym.present.worked.by_hand import directions, expansion, naming, paper, x_star
from bvmsym.present.worked.size import is_by_hand, is_large
from bvmsym.theory.derivation import Derivation
from bvmsym.theory.limit import ConeLaw

Blocks = Callable[[Derivation], Iterator[Content]]
LawBlocks = Callable[[ConeLaw], Iterator[Content]]
ROUTES = ("both", "true", "paper")


@dataclass(frozen=True)
class Step:
    name: str
    heading: str
    blocks: Blocks


def steps(derivation: Derivation, route: str = "both", short: bool = False) -> list[Step]:
    """A large problem in floats has its statement alone, as the other steps would not be read."""
    found = [Step("problem", "The problem", setup.statement)]
    if is_large(derivation) and derivation.field.rounds:
        return found
    in_full, has_paper = is_by_hand(derivation) and not short, derivation.geometry.construction.applies
    found += _point(derivation, in_full)
    if route != "paper":
        found += _true() if in_full else _true_in_brief(derivation)
        if not short:
            found += [Step("certificate", "The certificate", limit.certificate)]
            found += [Step("error", "The limit's error", error.error)]
    if route == "paper" and not has_paper:
        found += [Step("verdict", "The paper's route", _obstacle)]
    elif route != "true" and has_paper:
        found += _paper(derivation, route == "both") if in_full else _paper_in_brief(derivation)
    if route != "true" and not short and not derivation.prior_is_fixed:
        found += [Step("assumptions", "The paper's assumptions", assumptions.table)]
    return found


def _chained(*parts: Blocks) -> Blocks:
    return lambda derivation: (block for part in parts for block in part(derivation))


def _of_limit(*parts: LawBlocks) -> Blocks:
    """The law is found only when the step is written, since floats may leave it undecided."""
    return lambda derivation: (block for part in parts for block in part(derivation.geometry.limit))


def _of_papers(*parts: LawBlocks) -> Blocks:
    return lambda derivation: (block for part in parts for block in part(derivation.geometry.transform.law))


def _point(derivation: Derivation, in_full: bool) -> list[Step]:
    found = [Step("fit", "The best fit", x_star.fit)] * (in_full and not derivation.geometry.truth.is_fitted)
    if derivation.prior_is_fixed:
        blocks = _chained(x_star.solution_set, fixed.extent) if in_full else fixed.solution_set
        return [*found, Step("solutions", "The solution set", blocks)]
    if in_full:
        found += [Step("solutions", "The solution set", _chained(x_star.solution_set, x_star.who_chooses))]
    return [*found, Step("x_star", "Find $x*$", x_star.kkt if in_full else setup.kkt)]


def _true() -> list[Step]:
    return [
        Step("directions", "Find the directions", directions.directions),
        Step("substitution", "Substitute", directions.substitution),
        Step("likelihood", "Expand the likelihood", _of_limit(expansion.likelihood)),
        Step("prior", "Add the prior", _of_limit(expansion.prior)),
        Step("bounds", "Rescale the bounds", _of_limit(expansion.constraints, expansion.cone)),
        Step("law", "Name the law", _chained(_of_limit(naming.names, naming.of_the_total), limit.sandwich)),
    ]


def _true_in_brief(derivation: Derivation) -> list[Step]:
    module = fixed if derivation.prior_is_fixed else limit
    return [Step("directions", "The true directions", module.directions), Step("law", "The true limit", module.law)]


def _paper_in_brief(derivation: Derivation) -> list[Step]:
    found = [Step("paper_dims", "The paper's directions", _chained(setup.boundary, construction.directions))]
    if derivation.geometry.construction.obstacle or is_large(derivation):
        return found
    return [*found, Step("paper_law", "The paper's support and law", construction.law)]


def _paper(derivation: Derivation, follows_true: bool) -> list[Step]:
    """Where the paper is right and the true route came first, what the two share is not repeated."""
    geometry = derivation.geometry
    holds = geometry.construction.verdict(False) == "holds"
    found = [Step("paper_dims", "The paper's dimensions", _chained(setup.boundary, paper.ranks))]
    last = Step("verdict", "Why the paper is right here" if holds else "Where the paper fails", paper.outcome)
    if geometry.construction.obstacle:
        return [*found, last]
    is_known = holds and follows_true
    found += [Step("paper_basis", "The paper's coordinates", lambda own: paper.basis(own, is_known))]
    if not is_known:
        exponent = _of_papers(
            lambda law: expansion.likelihood(law, not follows_true), lambda law: expansion.prior(law, not follows_true)
        )
        substitution = _of_papers(lambda law: directions.change_of_variables(law, "V"))
        found += [Step("paper_substitution", "The paper's substitution", substitution)]
        found += [Step("paper_exponent", "The paper's exponent", exponent)]
    worked_out = construction.product if follows_true else _of_papers(naming.names)
    named = construction.parameters if is_known else _chained(construction.parameters, worked_out)
    return [
        *found,
        Step("paper_support", "The paper's support", lambda own: paper.support(own, is_known)),
        Step("paper_law", "The paper's law", named),
        last,
    ]


def _obstacle(derivation: Derivation) -> Iterator[Content]:
    yield Paragraph(Verbatim(derivation.geometry.construction.obstacle or ""))
