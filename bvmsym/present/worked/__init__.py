"""The worked solution: the answer first, and then the steps, for a student at a blackboard."""

from collections.abc import Callable, Iterator

from bvmsym.present.apart import LIMIT, apart
from bvmsym.present.document import Block, Document, Section
from bvmsym.present.worked import answer, assumptions, construction, limit, problem
from bvmsym.present.worked.size import is_large
from bvmsym.theory.derive import Derived

Step = Callable[[Derived], Iterator[Block]]

STEPS: dict[str, Step] = {
    "The problem": problem.statement,
    "The point $x*$": problem.kkt,
    "What lies on the boundary": problem.boundary,
    "The paper's directions": construction.directions,
    "The paper's support and law": construction.law,
    "The true directions": limit.directions,
    "The true limit": limit.law,
    "The paper's assumptions": assumptions.table,
    "The certificate": limit.certificate,
}


def step(derived: Derived, number: int) -> Section:
    """A step, counted from 1. Step 0 is the answer."""
    if number == 0:
        return Section("Answer", list(answer.answer(derived)))
    heading, blocks = list(STEPS.items())[number - 1]
    return Section(f"{number}. {heading}", list(blocks(derived)))


def worked_solution(derived: Derived) -> Document:
    """A large problem in floats shows its answer and statement alone, as the other steps would not be read."""
    last = 1 if is_large(derived) and derived.options["arithmetic"] == "float" else len(STEPS)
    return apart(Document("Worked solution", [step(derived, number) for number in range(last + 1)]), LIMIT)


def excerpt(derived: Derived, *steps: Step) -> Document:
    """Some steps, without headings."""
    return apart(Document("", [Section("", list(blocks(derived))) for blocks in (answer.caveats, *steps)]), LIMIT)


def qualified(derived: Derived, document: Document) -> Document:
    """Another document about a derivation, after what every display of it must say."""
    return apart(Document(document.title, [Section("", list(answer.caveats(derived))), *document.sections]), LIMIT)
