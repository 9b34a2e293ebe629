"""The result of `d.check`."""

from bvmsym.present.documents.document import Document, Paragraph
from bvmsym.present.printers.text import inline_text
from bvmsym.present.shown import Shown
from bvmsym.present.teaching import marks_document
from bvmsym.teaching.marking import Marks


class Feedback(Shown, Marks):
    """It is true, as `correct` is, when every part is right."""

    def __bool__(self) -> bool:
        return self.correct

    @property
    def faults(self) -> dict[str, str]:
        """For each part that is wrong, the first condition that it breaks."""
        return {name: inline_text(Paragraph(*fault)) for name, fault in self.parts.items() if fault}

    def document(self) -> Document:
        return marks_document(self)
