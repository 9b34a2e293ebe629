"""Check my answer."""

import ipywidgets as ipw

from bvmsym.api.derivation import Derivation
from bvmsym.inputs.arguments import read_c
from bvmsym.inputs.notation import plain
from bvmsym.present import worked
from bvmsym.present.documents.apart import LIMIT, apart
from bvmsym.present.documents.document import Content, Document, Section
from bvmsym.present.printers.html import to_html
from bvmsym.present.teaching.marks import marks_document
from bvmsym.present.teaching.tasks import Task, tasks
from bvmsym.teaching.marking import Marker
from bvmsym.widgets.parts import Message, Pictured, entry, row, sized

BOXES = {
    "x_star": ("x*", "1/2, 1/2"),
    "lam": ("λ", ""),
    "zeta": ("ζ", ""),
    "true_dims": ("q₀..q₃", "1, 1, 0, 0"),
    "scales": ("scales", "gamma^2, sigma"),
    "true_support": ("true cone", "u2_1 >= 0"),
    "laws": ("laws", "x1 + x2 ~ N(0, 1)"),
    "dims": ("p₀..p₃", "1, 1, 0, 0"),
    "U": ("U", "rows parted by ;"),
    "V": ("V", "rows parted by ;"),
    "support": ("V*", "v1 >= 0, v3 = 0"),
    "c": ("c", "0, or c for any c > 0"),
}
"""Each box's label, and an example of what it takes."""


def _html(block: Content) -> str:
    return to_html(apart(Document("", [Section("", [block])]), LIMIT))


class Help:
    """One button, which shows a task's hint, and only then its answer."""

    def __init__(self, task: Task, message: Message) -> None:
        self._task, self._message = task, message
        self.button, self.text = ipw.Button(description="Hint", layout=sized(90)), ipw.HTMLMath()
        self.button.on_click(self._reveal)

    def _reveal(self, _: object) -> None:
        with self._message.catching():
            if self.button.description == "Hint":
                self.text.value, self.button.description = _html(self._task.hint), "Answer"
            else:
                self.text.value, self.button.disabled = self.text.value + _html(self._task.answer()), True


class AnswerChecker(Pictured):
    """A box for each of the problem's tasks. Each is marked as it is entered."""

    def __init__(self, derivation: Derivation) -> None:
        self._derivation, self.message, self.marks = derivation, Message(), ipw.HTMLMath()
        self.boxes = {name: entry(label, 420, self._mark, example) for name, (label, example) in BOXES.items()}
        for box in self.boxes.values():
            box.style.description_width = "72px"
        self.help = {name: Help(task, self.message) for name, task in tasks(derivation).items()}
        listed = [
            part
            for name, task in tasks(derivation).items()
            for part in (
                ipw.HTMLMath(_html(task.question)),
                row(self.boxes[name], self.help[name].button),
                self.help[name].text,
            )
        ]
        statement = ipw.HTMLMath(to_html(worked.excerpt(derivation, worked.setup.statement)))
        super().__init__([statement, *listed, self.boxes["c"], self.message, self.marks])

    def _mark(self, _: object) -> None:
        """A box that cannot be read has its message shown, and the others keep their marks."""
        self.message.value = self.marks.value = ""
        answer = {name: box.value for name, box in self.boxes.items() if box.value.strip()}
        derivation = self._derivation
        with self.message.catching():
            c = read_c(plain(answer.pop("c", "0")))
            if answer:
                marks = Marker(derivation.geometry, answer, c, derivation.replaced).partial_marks()
                self.marks.value = to_html(marks_document(marks))
                for error in marks.unmarked.values():
                    raise error
