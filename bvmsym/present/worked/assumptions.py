"""The table of the paper's assumptions."""

from collections.abc import Iterator

from bvmsym.paper.assumptions import assumptions, beyond_the_paper
from bvmsym.present.documents.document import Content, Grid, Paragraph, Verbatim
from bvmsym.present.worked.size import is_large
from bvmsym.theory.derivation import Derivation


def table(derivation: Derivation) -> Iterator[Content]:
    if is_large(derivation):
        yield Paragraph("They are checked when `d.assumptions` is asked for.")
    else:
        yield from full_table(derivation)


def full_table(derivation: Derivation) -> Iterator[Content]:
    if reason := beyond_the_paper(derivation.geometry):
        yield Paragraph(Verbatim(f"{reason} So none of its assumptions is established."))
        return
    proved = "proved" if derivation.field.exact else "holds numerically"
    rows = [
        (name, Verbatim(found.statement), proved if found.status == "proved" else found.status, Verbatim(found.reason))
        for name, found in assumptions(derivation.geometry).items()
    ]
    yield Grid(("Name", "Assumption", "Status", "Why"), rows)
