"""A base for objects that show themselves in a terminal and in Jupyter, from one document."""

import sys
from abc import ABC, abstractmethod

from bvmsym.present.documents.document import Document
from bvmsym.present.documents.spelling import holds_notation
from bvmsym.present.printers.latex import to_latex
from bvmsym.present.printers.markdown import to_markdown
from bvmsym.present.printers.text import to_text


class Shown(ABC):
    @abstractmethod
    def document(self) -> Document:
        """What is shown, in the document model."""

    def to_text(self) -> str:
        return to_text(self.document())

    def to_markdown(self, *, dollars: bool = False) -> str:
        """With mathematics marked as GitHub needs it, or between plain `dollars` for Jupyter and pandoc."""
        return to_markdown(self.document(), level=1, dollars=dollars)

    def to_latex(self, *, fragment: bool = False) -> str:
        """A whole document for pdflatex, or a `fragment` with no preamble, for your own."""
        return to_latex(self.document(), fragment)

    def to_html(self) -> str:
        """One page, which needs no server and no network."""
        from bvmsym.present.printers.page import to_page

        return to_page(self.document())

    def __repr__(self) -> str:
        """In ASCII where standard output could not print the notation."""
        return to_text(self.document(), ascii=not holds_notation(sys.stdout))

    def _repr_mimebundle_(self, **_: object) -> dict[str, str]:
        document = self.document()
        return {"text/plain": to_text(document), "text/markdown": to_markdown(document, level=3, dollars=True)}
