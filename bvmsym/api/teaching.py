"""Problem sheets."""

from collections.abc import Iterable, Sequence

from bvmsym.api.derivation import Derivation
from bvmsym.errors import InputError, TooLargeError
from bvmsym.frozen import extended
from bvmsym.inputs import arguments
from bvmsym.inputs.given import Seed
from bvmsym.present.documents.document import Document
from bvmsym.present.printers.latex import to_latex
from bvmsym.present.printers.markdown import to_markdown
from bvmsym.present.printers.text import to_text
from bvmsym.present.shown import Shown
from bvmsym.present.teaching.sheet import sheet_document
from bvmsym.present.worked.size import WRITTEN_OUT, is_small
from bvmsym.teaching.exercises import exercises


class Sheet(Shown):
    """`exercises` holds each one's derivation, whose `check` marks an answer."""

    def __init__(self, exercises: Sequence[Derivation]) -> None:
        self.exercises = tuple(exercises)

    def document(self, solutions: bool = False) -> Document:
        return sheet_document(self.exercises, "Small-noise limits: exercises", solutions)

    def to_text(self, solutions: bool = False) -> str:
        return to_text(self.document(solutions))

    def to_markdown(self, solutions: bool = False, *, dollars: bool = False) -> str:
        return to_markdown(self.document(solutions), level=1, dollars=dollars)

    def to_html(self, solutions: bool = False) -> str:
        from bvmsym.present.printers.page import to_page

        return to_page(self.document(solutions))

    def to_latex(self, solutions: bool = False, *, fragment: bool = False) -> str:
        """A whole document for pdflatex, or a `fragment` with no preamble."""
        return to_latex(self.document(solutions), fragment)


def problem_sheet(
    regime: str = "mixed",
    count: int = 4,
    seed: Seed = 0,
    p: int | None = None,
    *,
    problems: Iterable[Derivation] | None = None,
) -> Sheet:
    """Exercises with small whole numbers. The same seed gives the same sheet.

    Parameters
    ----------
    regime : "mixed", "classical", "interior", "half-normal", "prior-boundary", "zero-counts", "degenerate",
        "support-too-large" or "no-construction".
    p : the number of unknowns, from 2 to 6. By default, few that show the regime.
    problems : instead, your own results of `derive`, each with at most 10 unknowns and rows.
    """
    if problems is not None:
        if (regime, count, seed, p) != ("mixed", 4, 0, None):
            raise InputError("Give problems, or a regime with its count, seed and p, and not both.")
        return Sheet(_own(problems))
    size = None if p is None else arguments.count("p", p, 2, 6)
    found = exercises(regime, arguments.count("count", count, most=200), size, arguments.generator(seed))
    return Sheet([extended(Derivation, derivation) for derivation in found])


def _own(problems: object) -> list[Derivation]:
    found = [problems] if isinstance(problems, Derivation) or not isinstance(problems, Iterable) else list(problems)
    if not found:
        raise InputError("problems is empty. Give some results of bvm.derive.")
    for number, problem in enumerate(found, 1):
        if not isinstance(problem, Derivation):
            raise InputError(f"Problem {number} is a {type(problem).__name__}, but must be a result of bvm.derive.")
        if not is_small(problem):
            raise TooLargeError(
                f"Problem {number} is too large to work by hand: the limit is {WRITTEN_OUT} unknowns and rows."
            )
    return found  # type: ignore[return-value]
