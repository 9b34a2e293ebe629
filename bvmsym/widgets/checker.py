"""Check my answer."""

import ipywidgets as ipw

from bvmsym.api.derivation import Derivation
from bvmsym.inputs.arguments import read_c
from bvmsym.inputs.notation import plain
from bvmsym.present import worked
from bvmsym.present.printers.html import to_html
from bvmsym.present.teaching import marks_document
from bvmsym.teaching.marking import Marker
from bvmsym.widgets.parts import Message, Pictured, entry, row

BOXES = {
    "x_star": ("x*", "1/2, 1/2"),
    "lam": ("λ", ""),
    "zeta": ("ζ", ""),
    "dims": ("p₀..p₃", "1, 1, 0, 0"),
    "true_dims": ("q₀..q₃", ""),
    "U": ("U", "rows parted by ;"),
    "V": ("V", "rows parted by ;"),
    "support": ("V*", "v1 >= 0, v3 = 0"),
    "true_support": ("true cone", "u2_1 >= 0"),
    "c": ("c", "0, or c for any c > 0"),
}
"""Each box's label, and an example of what it takes."""


class AnswerChecker(Pictured):
    """Fill in any of the boxes. Each is marked as it is entered."""

    def __init__(self, derivation: Derivation) -> None:
        self._derivation, self.message, self.marks = derivation, Message(), ipw.HTMLMath()
        self.boxes = {name: entry(label, 290, self._mark, example) for name, (label, example) in BOXES.items()}
        for box in self.boxes.values():
            box.style.description_width = "72px"
        statement = ipw.HTMLMath(to_html(worked.excerpt(derivation, worked.setup.statement)))
        super().__init__([statement, row(*self.boxes.values()), self.message, self.marks])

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
