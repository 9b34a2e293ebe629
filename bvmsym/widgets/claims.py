"""A browser for the paper's claims."""

from functools import cache
from typing import Any

from bvmsym.paper.claim import Claim, check
from bvmsym.paper.claims import all_claims
from bvmsym.present.documents.document import Document, Paragraph
from bvmsym.present.documents.spelling import in_ascii
from bvmsym.present.printers.html import to_html
from bvmsym.present.printers.text import inline_text, to_text
from bvmsym.present.report import explained
from bvmsym.widgets.controls import choice, entry, row
from bvmsym.widgets.live import Live, alert

FILTERS = {"Corrections": ("false", "conditional", "misprint"), "False": ("false",), "Holds": ("holds",), "All": ()}


class ClaimsBrowser(Live):
    """A claim is recomputed when it is first chosen."""

    def __init__(self) -> None:
        self._claims = {claim.id: claim for claim in all_claims()}
        self._chosen = {"filter": "Corrections", "search": "", "claim": ""}
        self._explained = cache(self._explain)
        super().__init__()

    def _act(self, name: str, value: Any) -> None:
        self._chosen[name] = str(value)

    def _explain(self, name: str) -> Document:
        return explained(check(self._claims[name]))

    def _listed(self) -> dict[str, str]:
        labels, words = FILTERS[self._chosen["filter"]], self._chosen["search"].casefold().split()
        claims = (claim for claim in self._claims.values() if not labels or claim.label in labels)
        return {claim.id: _title(claim) for claim in claims if all(word in _words(claim) for word in words)}

    def _regions(self) -> list[str]:
        listed = self._listed()
        name = self._chosen["claim"] = (
            self._chosen["claim"] if self._chosen["claim"] in listed else next(iter(listed), "")
        )
        detail = to_html(self._explained(name)) if name else "<p>No claim here has all those words.</p>"
        search = entry("search", "search", 18, "theorem 1, Exp, zeta", "search")
        return [
            row(choice("filter", "show", {own: own for own in FILTERS}), search),
            alert(self.message),
            choice("claim", "", listed, lines=7),
            detail,
        ]

    def _values(self) -> dict[str, Any]:
        return dict(self._chosen)

    def _still(self) -> str:
        return to_text(self._explained(self._chosen["claim"]), 90) if self._chosen["claim"] else ""


def _title(claim: Claim) -> str:
    return f"{claim.location}: {inline_text(Paragraph(claim.subject))}"


def _words(claim: Claim) -> str:
    """With each symbol both as it is printed and as it is typed."""
    text = f"{claim.id} {claim.label} {_title(claim)} {inline_text(Paragraph(claim.note, ' ', claim.finding))}"
    return f"{text} {in_ascii(text)}".casefold()
