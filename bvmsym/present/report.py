"""The report on the paper: a summary, the full table, or one claim explained."""

import ast
import math
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

import sympy

from bvmsym.paper.claim import Result
from bvmsym.paper.remarks import Remark
from bvmsym.paper.report import Report
from bvmsym.paper.values import Approximately, AtLeast, AtMost, Near, Span, Support, UpToSign
from bvmsym.present.documents.document import (  # fmt: skip
    Bullets,
    Code,
    Content,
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
)
from bvmsym.present.documents.numbers import number, rounded
from bvmsym.present.documents.spelling import in_ascii
from bvmsym.present.documents.values import nonnegative
from bvmsym.present.printers.text import HARD_SPACE, inline_text

FORMAT = 1
TITLE = "Bochkina and Green's preprint, recomputed"
SCOPE = Paragraph(
    "These verdicts concern the preprint's text. Some may be slips of transcription, and the journal version was not "
    "checked."
)


def shown(value: object) -> Paragraph:
    if value is None:
        return Paragraph("none")
    if isinstance(value, bool):
        return Paragraph("yes" if value else "no")
    return Paragraph(value if isinstance(value, str) else _math(value))


def _math(value: object) -> Math:
    if isinstance(value, Approximately):
        return _measurement(value.value, 0)
    if isinstance(value, Near):
        return Math(f"{rounded(value.value)}, to within {rounded(value.tolerance)}")
    if isinstance(value, AtMost | AtLeast):
        return Math("≤ " if isinstance(value, AtMost) else "≥ ", rounded(value.value, 2))
    if isinstance(value, float):
        return _measurement(value, getattr(value, "error", 0))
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


def _measurement(value: float, error: float) -> Math:
    """To four digits, so that the pages do not depend on the machine."""
    return number(float(f"{value:.4g}"), max(error, 10.0 ** (math.floor(math.log10(abs(value) or 1)) - 3)))


def verdict(result: Result) -> Paragraph:
    claim = result.claim
    if result.failure is not None:
        return Paragraph("CHECK FAILED")
    if result.agrees_with_correction is False and not result.agrees:
        return Paragraph("WRONG: it should be ", shown(claim.corrected))
    if not result.bears_out:
        return Paragraph(f"{'AGREES' if result.agrees else 'DIFFERS'}, against the label {claim.label}")
    return Paragraph(f"if {claim.condition.text}" if claim.condition else claim.label)


def _printed(result: Result) -> Paragraph:
    return shown("not worked out" if result.printed is None else result.printed)


def _derived(result: Result) -> Paragraph:
    return shown(result.derived) if result.failure is None else Paragraph(Verbatim(result.failure))


def _cells(result: Result) -> list[Any]:
    return [result.claim.subject, _printed(result), _derived(result), verdict(result)]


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
    findings = [
        Paragraph(f"{result.claim.location}: {result.claim.finding}")
        for result in report.results
        if result.claim.finding and result.bears_out
    ]
    guide = (
        f" {len(report.remarks)} remarks stand apart. `bvmsym verify --all` lists everything, and `bvmsym verify "
        "theorem-1/a0` explains one claim."
    )
    table = Grid(("Where", "What", "Printed", "Derived", "Verdict"), rows)
    lead = Paragraph("Beyond the examples, these findings change a conclusion:")
    return Document(
        TITLE, [Section("", [table, lead, Bullets(findings), Paragraph(totals(report), guide, " ", SCOPE)])]
    )


def in_full(report: Report) -> Document:
    sections = [Section("", [SCOPE, totals(report)] if report.results else [SCOPE])]
    for location, results in groupby(report.results, lambda result: result.claim.location):
        sections.append(Section(location, list(_table(list(results)))))
    return Document(TITLE, [*sections, *_remarks(report.remarks)])


def _remarks(remarks: Sequence[Remark]) -> Iterator[Section]:
    lead = Paragraph("These are matters of reading, which no computation decides. They stand outside the count.")
    if remarks:
        yield Section(
            "Remarks", [lead, Bullets([Paragraph(f"{remark.location}: {remark.text}") for remark in remarks])]
        )


def corrections(report: Report) -> Document:
    """Each claim that does not hold as printed."""
    lead = Paragraph(
        "This page is generated by `bvmsym verify --corrections --format markdown`. It lists where this project's "
        "computations differ from N. Bochkina and P. J. Green's preprint, The Bernstein–von Mises theorem for "
        "non-regular generalised linear inverse problems. Most of what it prints holds, and its central idea, four "
        "scales with Gaussian and exponential laws, is the basis of all that is here. "
    )
    guide = (
        " Each derived value must equal one worked out apart from the engine. Distances are in total variation, which "
        "is half the paper's norm. `bvmsym verify ID` gives code for each."
    )
    sections = [Section("", [Paragraph(lead, SCOPE), Paragraph(totals(report), guide)])]
    for label, heading in (
        ("false", "Statements that fail"),
        ("conditional", "Statements that need a condition"),
        ("misprint", "Misprints"),
    ):
        items = [
            Paragraph(
                f"{result.claim.location}, {result.claim.subject} (",
                Code(result.claim.id),
                "). Printed: ",
                _printed(result),
                ". Derived: ",
                _derived(result),
                ". ",
                *_finding(result),
                f"{result.claim.note} Evidence: {result.claim.evidence}.",
            )
            for result in report.results
            if result.claim.label == label
        ]
        sections += [Section(heading, [Bullets(items)])] if items else []
    return Document("Corrections to the preprint", [*sections, *_remarks(report.remarks)])


def _finding(result: Result) -> Iterator[Paragraph]:
    if not result.bears_out:
        yield Paragraph(verdict(result), ". ")
    elif result.claim.condition:
        yield Paragraph("It holds ", verdict(result), ". ")


def _table(results: Sequence[Result]) -> Iterator[Content]:
    rows = [[Code(result.claim.id), *_cells(result)] for result in results]
    yield Grid(("Id", "What", "Printed", "Derived", "Verdict"), rows)
    for result in results:
        if result.claim.note:
            yield Paragraph(Code(result.claim.id), ": ", result.claim.note)


def witness(result: Result) -> str:
    """The claim's code, which states the preprint's value and the right one, and then derives the evidence by name."""
    lines = []
    for line in result.claim.witness.splitlines():
        if not (code := line.lstrip()).startswith("print("):
            lines.append(line)
            continue
        call = next(node for node in ast.walk(ast.parse(code)) if isinstance(node, ast.Call))
        for name in map(ast.unparse, call.args):
            lines.append(f"{line.removesuffix(code)}print({f'Derived, {name}:'!r}, {name})")
    values = [("Printed", _printed(result)), *[("Corrected", _derived(result))] * (result.claim.label != "holds")]
    texts = (in_ascii(inline_text(Paragraph(whose, ", ", result.claim.subject, ": ", own))) for whose, own in values)
    stated = [f"print({text.replace(HARD_SPACE, ' ')!r})" for text in texts]
    return "\n".join([*lines[:1], *stated, *lines[1:], ""]) if lines else ""


def explained(result: Result) -> Document:
    claim = result.claim
    facts = [
        ("Printed", _printed(result)),
        ("Derived", _derived(result)),
        *([("Corrected", shown(claim.corrected))] if claim.corrected is not None else []),
        ("Verdict", Paragraph("conditional: it holds " * bool(claim.condition and result.bears_out), verdict(result))),
        ("Evidence", claim.evidence),
    ]
    blocks: list[Content] = [Grid(("Claim", Code(claim.id)), facts)]
    blocks += [Paragraph(claim.note)] if claim.note else []
    blocks += [Paragraph("To see it for yourself:"), Listing(witness(result))] if claim.witness else []
    return Document(f"{claim.location}: {claim.subject}", [Section("", [*blocks, SCOPE])])


def as_json(report: Report) -> dict[str, Any]:
    claims = [
        {
            "id": result.claim.id,
            "location": result.claim.location,
            "subject": inline_text(Paragraph(result.claim.subject)),
            "printed": inline_text(_printed(result)),
            "derived": inline_text(_derived(result)),
            "corrected": None if result.claim.corrected is None else inline_text(shown(result.claim.corrected)),
            "agrees": result.agrees,
            "agrees_with_correction": result.agrees_with_correction,
            "label": result.claim.label,
            "evidence": result.claim.evidence,
            "error": getattr(result.derived, "error", None),
            "condition": result.claim.condition and inline_text(Paragraph(result.claim.condition.text)),
            "agrees_under_condition": result.agrees_under_condition,
            "bears_out": result.bears_out,
            "note": inline_text(Paragraph(result.claim.note)),
            "witness": witness(result),
        }
        for result in report.results
    ]
    remarks = [
        {"id": remark.id, "location": remark.location, "text": inline_text(Paragraph(remark.text))}
        for remark in report.remarks
    ]
    return {"format": FORMAT, "claims": claims, "remarks": remarks}
