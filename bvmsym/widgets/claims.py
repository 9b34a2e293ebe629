"""A browser for the paper's claims."""

import ipywidgets as ipw
from traitlets import Bunch

from bvmsym.paper.claim import check
from bvmsym.paper.claims import all_claims
from bvmsym.present.documents.document import Paragraph
from bvmsym.present.printers.html import to_html
from bvmsym.present.printers.text import inline_text
from bvmsym.present.report import explained
from bvmsym.widgets.parts import Message, Pictured, row, sized

FILTERS = {"Corrections": ("false", "conditional", "misprint"), "False": ("false",), "Holds": ("holds",), "All": ()}


class ClaimsBrowser(Pictured):
    """A claim is recomputed when it is chosen."""

    def __init__(self) -> None:
        self._claims = {claim.id: claim for claim in all_claims()}
        self.filter = ipw.ToggleButtons(options=list(FILTERS), style={"button_width": "95px"})
        self.choice = ipw.Select(rows=20, layout=sized(410))
        self.detail, self.message = ipw.HTMLMath(layout=ipw.Layout(flex="1 1 420px", padding="0 12px")), Message()
        self.filter.observe(self._list, "value")
        self.choice.observe(self._explain, "value")
        super().__init__([row(ipw.VBox([self.filter, self.choice]), self.detail), self.message])
        self._list(None)

    def _list(self, _: object) -> None:
        labels = FILTERS[self.filter.value]
        listed = [claim for claim in self._claims.values() if not labels or claim.label in labels]
        self.choice.options = [
            (f"{claim.location}: {inline_text(Paragraph(claim.subject))}", claim.id) for claim in listed
        ]
        self.choice.index = 0

    def _explain(self, change: Bunch) -> None:
        with self.message.catching():
            if change["new"] is not None:
                self.detail.value = to_html(explained(check(self._claims[change["new"]])))
