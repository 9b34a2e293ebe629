"""What all figures share."""

import io
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from bvmsym.present.documents.document import Math
from bvmsym.present.documents.expressions import typeable
from bvmsym.present.printers.formulas import math_latex


class Picture(Figure):
    """A Figure that shows itself in Jupyter, whatever backend is in use."""

    def _repr_png_(self) -> bytes:
        buffer = io.BytesIO()
        self.savefig(buffer, format="png", dpi=100)
        return buffer.getvalue()


def new_figure(width: float = 6.4, height: float = 4.0) -> Picture:
    return Picture(figsize=(width, height), layout="constrained")


def tidy(axes: Axes, **labels: Any) -> Axes:
    axes.spines[["top", "right"]].set_visible(False)
    axes.set(**labels)
    return axes


def label(*parts: Any) -> str:
    """Notation and SymPy objects, for matplotlib's own mathematics."""
    latex = "".join(map(typeable, math_latex(Math(*parts))))
    return "$" + latex.replace("\\tfrac12", "\\frac{1}{2}").replace("\\vert ", "|") + "$"
