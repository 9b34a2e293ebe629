"""Problem sheets, and marked answers."""

from typing import Any

from bvmsym.api.derivation import Derivation
from bvmsym.model import arguments
from bvmsym.present.document import Document
from bvmsym.present.latex import to_latex
from bvmsym.present.markdown import to_markdown
from bvmsym.present.shown import Shown
from bvmsym.present.teaching import sheet_document
from bvmsym.present.text import to_text
from bvmsym.theory.derive import Derived
from bvmsym.theory.exercises import exercises


class Sheet(Shown):
    """`exercises` holds each one's derivation, whose `check` marks an answer."""

    def __init__(self, derived: list[Derived]) -> None:
        self._derived, self.exercises = derived, tuple(map(Derivation, derived))

    def document(self, solutions: bool = False) -> Document:
        return sheet_document(self._derived, "Small-noise limits: exercises", solutions)

    def to_text(self, solutions: bool = False) -> str:
        return to_text(self.document(solutions))

    def to_markdown(self, solutions: bool = False, *, dollars: bool = False) -> str:
        return to_markdown(self.document(solutions), level=1, dollars=dollars)

    def to_latex(self, solutions: bool = False) -> str:
        """A whole document, for pdflatex."""
        return to_latex(self.document(solutions))


def problem_sheet(regime: str = "mixed", count: int = 4, seed: Any = 0, p: int | None = None) -> Sheet:
    """Exercises with small whole numbers. The same seed gives the same sheet.

    Parameters
    ----------
    regime : "mixed", "classical", "interior", "half-normal", "prior-boundary", "zero-counts", "degenerate",
        "support-too-large" or "no-construction".
    p : the number of unknowns, from 2 to 6. By default, few that show the regime.
    """
    size = None if p is None else arguments.count("p", p, 2, 6)
    return Sheet(exercises(regime, arguments.count("count", count, most=200), size, arguments.generator(seed)))
