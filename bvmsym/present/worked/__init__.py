"""The worked solution: the answer first, and then the steps, for a student at a blackboard."""

from collections.abc import Callable, Iterator

from bvmsym.present.documents.apart import LIMIT, apart
from bvmsym.present.documents.document import Content, Document, Section
from bvmsym.present.worked import answer, assumptions, construction, error, fixed, limit, setup
from bvmsym.present.worked.answer import as_far_as_decided
from bvmsym.present.worked.size import is_large
from bvmsym.theory.derivation import Derivation

Step = Callable[[Derivation], Iterator[Content]]

STEPS: dict[str, Step] = {
    "The problem": setup.statement,
    "The point $x*$": setup.kkt,
    "What lies on the boundary": setup.boundary,
    "The paper's directions": construction.directions,
    "The paper's support and law": construction.law,
    "The true directions": limit.directions,
    "The true limit": limit.law,
    "The paper's assumptions": assumptions.table,
    "The certificate": limit.certificate,
    "The limit's error": error.error,
}
WITH_FIXED_PRIOR: dict[str, Step] = {
    "The problem": setup.statement,
    "The solution set": fixed.solution_set,
    "The directions": fixed.directions,
    "The limit": fixed.law,
    "The certificate": limit.certificate,
    "The limit's error": error.error,
}


def steps_of(derivation: Derivation) -> dict[str, Step]:
    return WITH_FIXED_PRIOR if derivation.prior_is_fixed else STEPS


def steps_to_the_limit(derivation: Derivation) -> tuple[Step, ...]:
    return (fixed.directions, fixed.law) if derivation.prior_is_fixed else (limit.directions, limit.law)


def step(derivation: Derivation, number: int) -> Section:
    """A step, counted from 1. Step 0 is the answer."""
    if number == 0:
        return Section("Answer", list(answer.answer(derivation)))
    heading, blocks = list(steps_of(derivation).items())[number - 1]
    return Section(f"{number}. {heading}", list(as_far_as_decided(blocks(derivation), "The rest of this step")))


def worked_solution(derivation: Derivation) -> Document:
    """A large problem in floats shows its answer and statement alone, as the other steps would not be read."""
    last = 1 if is_large(derivation) and derivation.field.rounds else len(steps_of(derivation))
    return apart(Document("Worked solution", [step(derivation, number) for number in range(last + 1)]), LIMIT)


def excerpt(derivation: Derivation, *steps: Step) -> Document:
    """Some steps, without headings."""
    return apart(Document("", [Section("", list(blocks(derivation))) for blocks in (answer.caveats, *steps)]), LIMIT)


def qualified(derivation: Derivation, document: Document) -> Document:
    """Another document about a derivation, after what every display of it must say."""
    return apart(Document(document.title, [Section("", list(answer.caveats(derivation))), *document.sections]), LIMIT)
