"""The worked solution: the answer first, and then the steps, for a student at a blackboard."""

from collections.abc import Sequence

from bvmsym.present.documents.apart import LIMIT, apart
from bvmsym.present.documents.document import Document, Section
from bvmsym.present.worked import answer, assumptions, construction, fixed, limit, setup
from bvmsym.present.worked.answer import as_far_as_decided
from bvmsym.present.worked.routes import Blocks, Step, steps
from bvmsym.theory.derivation import Derivation

__all__ = ["Step", "answer", "assumptions", "construction", "setup", "steps"]


def steps_to_the_limit(derivation: Derivation) -> tuple[Blocks, ...]:
    return (fixed.directions, fixed.law) if derivation.prior_is_fixed else (limit.directions, limit.law)


def answer_step(route: str = "both") -> Step:
    return Step("answer", "Answer", lambda derivation: answer.answer(derivation, route != "true"))


def section(derivation: Derivation, step: Step, heading: str, general: bool = True) -> Section:
    """Without `general`, what would be the same for every problem is left out."""
    with derivation.field.recording():  # what the working decides is no condition on the result
        blocks = list(as_far_as_decided(step.blocks(derivation), "The rest of this step"))
    return Section(heading, [block for block in blocks if general or not getattr(block, "is_general", False)])


def worked_solution(derivation: Derivation, chosen: Sequence[Step], general: bool = True) -> Document:
    """The steps are numbered, unless there is only one. Where the answer is left out, its caveats come first."""
    numbered = [step for step in chosen if step.name != "answer"]
    sections = [
        section(
            derivation,
            step,
            f"{numbered.index(step) + 1}. {step.heading}" if step in numbered and len(chosen) > 1 else step.heading,
            general,
        )
        for step in chosen
    ]
    if len(numbered) == len(chosen) and (caveats := list(answer.caveats(derivation))):
        sections[0] = Section(sections[0].heading, [*caveats, *sections[0].blocks])
    return apart(Document("Worked solution", sections), LIMIT)


def excerpt(derivation: Derivation, *parts: Blocks) -> Document:
    """Some steps, without headings."""
    derivation = derivation.readable
    return apart(Document("", [Section("", list(blocks(derivation))) for blocks in (answer.caveats, *parts)]), LIMIT)


def qualified(derivation: Derivation, document: Document) -> Document:
    """Another document about a derivation, after what every display of it must say."""
    return apart(Document(document.title, [Section("", list(answer.caveats(derivation))), *document.sections]), LIMIT)
