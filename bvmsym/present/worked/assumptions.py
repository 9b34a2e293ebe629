"""The table of the paper's assumptions."""

from collections.abc import Iterator

from bvmsym.present.document import Block, Grid, Paragraph, Verbatim
from bvmsym.present.worked.size import is_large
from bvmsym.theory.assumptions import assumptions
from bvmsym.theory.derive import Derived


def table(derived: Derived) -> Iterator[Block]:
    if is_large(derived):
        yield Paragraph("They are checked when `d.assumptions` is asked for.")
    else:
        yield from full_table(derived)


def full_table(derived: Derived) -> Iterator[Block]:
    proved = "proved" if derived.kind.exact else "holds numerically"
    rows = [
        (name, Verbatim(found.statement), proved if found.status == "proved" else found.status, Verbatim(found.reason))
        for name, found in assumptions(derived.analysis).items()
    ]
    yield Grid(("Name", "Assumption", "Status", "Why"), rows)
