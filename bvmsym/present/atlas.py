"""An atlas as a table."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from bvmsym.errors import OtherOrderError
from bvmsym.present.documents.apart import apart
from bvmsym.present.documents.document import Content, Document, Grid, Paragraph, Section, Verbatim, row
from bvmsym.present.documents.values import condition
from bvmsym.present.laws import is_mended, law_name
from bvmsym.present.worked.answer import locality
from bvmsym.theory.atlas.chart import OTHER_ORDER, Case

ROWS = 40
WRITTEN_OUT = 5  # unknowns, up to which the table shows x*


@lru_cache(maxsize=4096)
def case_law(case: Case) -> str:
    """Its law's name, or the reason that it has none."""
    geometry = case.at_point
    if isinstance(geometry, str):
        return geometry
    try:
        geometry.require_four_scales()
    except OtherOrderError:
        return OTHER_ORDER
    return law_name(geometry)


def cases_document(cases: Sequence[Case], first: int = 1) -> Document:
    small, rows, is_any_mended = cases[0].model.p <= WRITTEN_OUT, [], False
    for number, case in enumerate(cases[:ROWS], first):
        cells: list[Any] = [str(number), condition(case.condition)]
        if isinstance(case.outcome, str):
            cells += [*[""] * (3 + small), Verbatim(f"refused: {case.outcome}")]
        else:
            geometry = case.outcome.geometry
            paper = geometry.construction
            is_any_mended |= is_mended(paper)
            cells += [row(geometry.solution.x_star.to_sympy())] * small
            verdicts = paper.verdict(False), paper.verdict(True)
            verdict = verdicts[0] if len(set(verdicts)) == 1 else f"{verdicts[0]}; for $c > 0$, {verdicts[1]}"
            cells += [
                Verbatim(case_law(case)),
                row(geometry.faces.dims),
                row(paper.dims) if paper.applies else "",
                verdict,
            ]
        rows.append(cells)
    header = ("Case", "Condition", *["$x*$"] * small, "Law at $c = 0$", "True $qₖ$", "Paper's $pₖ$", "Theorem 1")
    blocks: list[Content] = [*locality(cases[0].family.model), Grid(header, rows)]
    if is_any_mended:
        blocks.append(Paragraph("The verdicts are on Theorem 1 with the sign of $a₀$ mended."))
    if len(cases) > ROWS:
        blocks.append(Paragraph(f"These are the first {ROWS} of {len(cases)} cases."))
    return apart(Document("Atlas" if len(cases) > 1 else "", [Section("", blocks)]), "σ γ")
