"""Check my answer."""

from html import escape
from typing import Any

import sympy

from bvmsym.api.derivation import Derivation
from bvmsym.errors import BvmError
from bvmsym.inputs.arguments import read_c
from bvmsym.inputs.notation import plain
from bvmsym.present import worked
from bvmsym.present.documents.apart import LIMIT, apart
from bvmsym.present.documents.document import Content, Document, Paragraph, Section
from bvmsym.present.printers.html import to_html
from bvmsym.present.printers.text import to_text
from bvmsym.present.teaching.tasks import Task, quantity, tasks
from bvmsym.teaching.limits import LimitMarker
from bvmsym.teaching.marking import Marker, Marks
from bvmsym.teaching.quantities import telling
from bvmsym.widgets.controls import button, entry, row
from bvmsym.widgets.live import Live, alert

BOXES = {
    "x_star": ("x*", "1/2, 1/2"),
    "lam": ("λ", ""),
    "zeta": ("ζ", ""),
    "true_dims": ("q₀..q₃", "1, 1, 0, 0"),
    "scales": ("scales", "gamma^2, sigma"),
    "true_support": ("true cone", "u2_1 >= 0"),
    "laws": ("laws", "x1 ~ Exp(3), x2 ~ N(0, 5)"),
    "dims": ("p₀..p₃", "1, 1, 0, 0"),
    "U": ("U", "rows parted by ;"),
    "V": ("V", "rows parted by ;"),
    "support": ("V*", "v1 >= 0, v3 = 0"),
}
"""Each box's label, and an example of what it takes."""


def _html(*blocks: Content) -> str:
    return to_html(apart(Document("", [Section("", blocks)]), LIMIT))


class AnswerChecker(Live):
    """A box for each of the problem's tasks, which is marked as it is entered. A hint comes before each answer."""

    def __init__(self, derivation: Derivation) -> None:
        self._derivation, self._tasks = derivation, tasks(derivation)
        self._statement = worked.excerpt(derivation, worked.setup.statement)
        self._boxes = dict.fromkeys([*self._tasks, "c"], "")
        self._helped = dict.fromkeys(self._tasks, 0)
        self.marks = Marks({})
        super().__init__()

    def _act(self, name: str, value: Any) -> None:
        if name == "help":
            self._helped[value] += 1
            return
        self._boxes[name], self.marks = str(value), Marks({})
        answer = {part: text for part, text in self._boxes.items() if text.strip()}
        try:
            c = read_c(plain(answer.pop("c", "0")))
            if answer:
                self.marks = Marker(self._derivation.geometry, answer, c, self._derivation.replaced).partial_marks()
            if "laws" in self.marks.parts and not self.marks.parts["laws"]:
                self._require_each_law(answer["laws"], c)
        except BvmError as error:
            self.marks = Marks({}, dict.fromkeys(answer.keys() - {"c"}, error))

    def _require_each_law(self, given: str, c: sympy.Expr) -> None:
        """`d.check` takes the law of any quantity, but the task names its own."""
        geometry = self._derivation.geometry
        marker = LimitMarker(geometry, c, {symbol.name: symbol for symbol in self._derivation.parameters})
        for asked in (own for own in telling(geometry) if marker.lacks(given, own.w)):
            name = quantity(self._derivation, asked)
            self.marks.parts["laws"] = "That is right, but the law of ", name, " is still missing."

    def _regions(self) -> list[str]:
        """A box has a region to itself, so that a mark never disturbs the typing."""
        regions = [to_html(self._statement), alert(self.message)]
        for name, task in self._tasks.items():
            label, example = BOXES[name]
            regions.append(f'<div class="bvm-task">{_html(task.question)}{row(entry(name, label, 26, example))}</div>')
            regions.append(self._reply(name, task))
        is_done = self.marks.correct and self.marks.parts.keys() == self._tasks.keys()
        return [
            *regions,
            row(entry("c", "Mark at c =", 14, "0, or c for any c > 0")),
            "<p>All of it is right.</p>" * is_done,
        ]

    def _reply(self, name: str, task: Task) -> str:
        helped, mark = self._helped[name], ""
        if name in self.marks.unmarked:
            mark = f'<span role="alert">Not marked. {escape(str(self.marks.unmarked[name]))}</span>'
        elif name in self.marks.parts:
            fault = self.marks.parts[name]
            mark = _html(Paragraph("✗ ", *fault) if fault else Paragraph("✓ Right."))
        shown = [task.hint, *([task.answer()] if helped > 1 else [])] if helped else []
        return row(button("help", "Answer" if helped else "Hint", name, helped < 2), mark) + _html(*shown) * bool(shown)

    def _values(self) -> dict[str, Any]:
        return dict(self._boxes)

    def _still(self) -> str:
        return f"{to_text(self._statement, 90)}\n\n{to_text(self._derivation.tasks.document(), 90)}"
