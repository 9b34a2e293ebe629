"""Check my answer."""

from typing import Any

import ipywidgets as ipw

from bvmsym.api.derivation import Derivation
from bvmsym.model.typed import typed_matrix, typed_vector
from bvmsym.present import worked
from bvmsym.present.html import to_html
from bvmsym.widgets.parts import Message, Pictured, entry, row

BOXES: dict[str, tuple[str, str, Any]] = {
    "x_star": ("x*", "1/2, 1/2", typed_vector),
    "lam": ("λ", "", typed_vector),
    "zeta": ("ζ", "", typed_vector),
    "dims": ("p₀..p₃", "1, 1, 0, 0", typed_vector),
    "true_dims": ("q₀..q₃", "", typed_vector),
    "U": ("U", "rows parted by ;", typed_matrix),
    "V": ("V", "rows parted by ;", typed_matrix),
    "support": ("V*", "v1 >= 0, v3 = 0", str),
    "true_support": ("true cone", "u2_1 >= 0", str),
    "c": ("c", "0", str),
}


class AnswerChecker(Pictured):
    """Fill in any of the boxes. Each is marked as it is entered."""

    def __init__(self, derivation: Derivation) -> None:
        self._derivation, self.message, self.marks = derivation, Message(), ipw.HTMLMath()
        self.boxes = {name: entry(label, 290, self._mark, example) for name, (label, example, _) in BOXES.items()}
        for box in self.boxes.values():
            box.style.description_width = "72px"
        statement = ipw.HTMLMath(to_html(worked.excerpt(derivation._derived, worked.problem.statement)))
        super().__init__([statement, row(*self.boxes.values()), self.message, self.marks])

    def _mark(self, _: Any) -> None:
        self.message.value = ""
        with self.message.catching():
            answer = {name: BOXES[name][2](box.value) for name, box in self.boxes.items() if box.value.strip()}
            self.marks.value = to_html(self._derivation.check(**answer).document()) if answer.keys() - {"c"} else ""
