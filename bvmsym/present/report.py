"""The report on the paper: a summary, the full table, or one claim explained."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

import sympy

from bvmsym.paper.claim import Result
from bvmsym.paper.report import Report
from bvmsym.paper.values import Span, Support, UpToSign
from bvmsym.present.document import (
    Block,
    Code,
    Document,
    Grid,
    Listing,
    Math,
    Paragraph,
    Section,
    Verbatim,
    collection,
    joined,
    row,
)  # fmt: skip
from bvmsym.present.text import inline_text
from bvmsym.present.values import nonnegative

FORMAT = 1
TITLE = "Bochkina and Green's preprint, recomputed"
SCOPE = Paragraph(
    "These verdicts concern the preprint's text. Some may be slips of transcription, and the journal version was not "
    "checked."
)


def shown(value: Any) -> Paragraph:
    if isinstance(value, bool):
        return Paragraph("yes" if value else "no")
    return Paragraph(value if isinstance(value, str) else _math(value))


def _math(value: Any) -> Math:
    if isinstance(value, UpToSign):
        size = min(abs(entry) for entry in value.vector if entry)
        return Math("±", size, " ", row(entry / size for entry in value.vector))
    if isinstance(value, Span):
        return Math("span ", joined(map(row, value.vectors)))
    if isinstance(value, Support):
        pinned = [form for form in value.forms if -form in value.forms]
        parts = [Math(form, " = 0") for form in pinned if not form.could_extract_minus_sign()]
        parts += nonnegative(form for form in value.forms if form not in pinned)
        return joined(parts) if parts else Math("ℝᵖ")
    if isinstance(value, frozenset):
        return collection(sorted(value))
    if isinstance(value, tuple):
        return row(map(_math, value))
    return Math(*value.notation) if hasattr(value, "notation") else Math(sympy.S(value))


def verdict(result: Result) -> Paragraph:
    claim = result.claim
    if result.failure is not None:
        return Paragraph("CHECK FAILED")
    if not result.bears_out:
        return Paragraph(f"{'AGREES' if result.agrees else 'DIFFERS'}, against the label {claim.label}")
    return Paragraph(f"if {claim.condition.text}" if claim.condition else claim.label)


def _derived(result: Result) -> Paragraph:
    return shown(result.derived) if result.failure is None else Paragraph(Verbatim(result.failure))


def _cells(result: Result) -> list[Any]:
    return [result.claim.subject, shown(result.claim.printed), _derived(result), verdict(result)]


def totals(report: Report) -> Paragraph:
    counts: Counter[str] = Counter(result.claim.label for result in report.results if result.bears_out)
    words = {"holds": "hold", "conditional": "conditional", "misprint": "misprints", "false": "false"}
    parts = [f"{counts[label]} {word}" for label, word in words.items()]
    if broken := len(report.results) - counts.total():
        parts.append(f"and {broken} DID NOT BEAR OUT THE LABEL ON RECORD")
    return Paragraph(f"{len(report.results)} claims checked: {', '.join(parts)}.")


def summary(report: Report) -> Document:
    rows = [
        [result.claim.location, *_cells(result)]
        for result in report.results
        if result.claim.featured or not result.bears_out
    ]
    guide = " `bvmsym verify --all` lists every claim, and `bvmsym verify example-5/v2-law` explains one."
    table = Grid(("Where", "What", "Printed", "Derived", "Verdict"), rows)
    return Document(TITLE, [Section("", [table, Paragraph(totals(report), guide), SCOPE])])


def in_full(report: Report) -> Document:
    sections = [Section("", [SCOPE, totals(report)])]
    for location, results in groupby(report.results, lambda result: result.claim.location):
        sections.append(Section(location, list(_table(list(results)))))
    return Document(TITLE, sections)


def _table(results: Sequence[Result]) -> Iterator[Block]:
    rows = [[Code(result.claim.id), *_cells(result)] for result in results]
    yield Grid(("Id", "What", "Printed", "Derived", "Verdict"), rows)
    for result in results:
        if result.claim.note:
            yield Paragraph(Code(result.claim.id), ": ", result.claim.note)


def explained(result: Result) -> Document:
    claim = result.claim
    facts = [
        ("Printed", shown(claim.printed)),
        ("Derived", _derived(result)),
        ("Verdict", Paragraph("conditional: it holds ", verdict(result)) if claim.condition else verdict(result)),
        ("Evidence", claim.evidence),
    ]
    blocks: list[Block] = [Grid(("Claim", Code(claim.id)), facts)]
    blocks += [Paragraph(claim.note)] if claim.note else []
    blocks += [Paragraph("To see it for yourself:"), Listing(claim.witness)] if claim.witness else []
    return Document(f"{claim.location}: {claim.subject}", [Section("", [*blocks, SCOPE])])


def as_json(report: Report) -> dict[str, Any]:
    claims = [
        {
            "id": result.claim.id,
            "location": result.claim.location,
            "subject": inline_text(Paragraph(result.claim.subject)),
            "printed": inline_text(shown(result.claim.printed)),
            "derived": inline_text(_derived(result)),
            "agrees": result.agrees,
            "label": result.claim.label,
            "evidence": result.claim.evidence,
            "condition": result.claim.condition and inline_text(Paragraph(result.claim.condition.text)),
            "agrees_under_condition": result.agrees_under_condition,
            "bears_out": result.bears_out,
            "note": inline_text(Paragraph(result.claim.note)),
            "witness": result.claim.witness,
        }
        for result in report.results
    ]
    return {"format": FORMAT, "claims": claims, "remarks": []}
