"""What all figures share."""

import io
from typing import Any

import sympy
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from bvmsym.present.documents.apart import clashing
from bvmsym.present.documents.document import Math
from bvmsym.present.documents.expressions import is_letter, typeable
from bvmsym.present.printers.formulas import math_latex

# From Okabe and Ito's palette, which colour-blind readers can tell apart.
SCALE_COLOURS = ("#0072B2", "#009E73", "#D55E00", "#CC79A7")
"""For σ, γ, σ² and γ², in the order of the blocks."""
INK, GREY, FAINT, PAPER = "#1a1a1a", "#707070", "#dcdcdc", "#E69F00"
"""The last is for the paper's law."""
LONGEST_NAME = 48  # characters that fit along an axis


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


def name_label(symbol: sympy.Symbol, beside: str) -> str:
    """A user's symbol, in a figure that also shows the notation `beside`. Only a letter is set as mathematics."""
    name = symbol.name if len(symbol.name) <= LONGEST_NAME else symbol.name[: LONGEST_NAME - 1] + "…"
    if clashing([symbol], beside):
        return f"“{name}”"
    return label(symbol) if is_letter(name) else name.replace("$", "\\$")
