"""What a scene is made of. Places are in the scene's own coordinates, and widths in points."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import sympy

from bvmsym.arrays import Array
from bvmsym.present.documents.apart import clashing
from bvmsym.present.documents.expressions import expression_to_text, is_letter

# From Okabe and Ito's palette, which colour-blind readers can tell apart.
SCALE_COLOURS = ("#0072B2", "#009E73", "#D55E00", "#CC79A7")
"""For σ, γ, σ² and γ², in the order of the blocks."""
INK, BLANK = "#1a1a1a", "#ffffff"
"""A browser puts its theme's own colours in their place."""
GREY, FAINT, POSTERIOR, PAPER = "#808080", "#dcdcdc", "#6a6fd1", "#E69F00"
"""The last is for the paper's law."""
LONGEST_NAME = 48  # characters that fit along an axis


@dataclass(frozen=True, eq=False)
class Area:
    rings: Sequence[Array]
    colour: str
    opacity: float = 1.0
    edge: float = 0.0
    """The width of its outline, in the same colour."""
    clip: Array | None = None


@dataclass(frozen=True, eq=False)
class Curve:
    points: Array
    colour: str = INK
    width: float = 1.3
    is_dashed: bool = False
    clip: Array | None = None


@dataclass(frozen=True, eq=False)
class Dot:
    point: Array
    shape: Literal["circle", "square", "star"] = "circle"
    colour: str = BLANK
    size: float = 9.0
    handle: str = ""
    """The name by which a widget is told that it has been moved."""


@dataclass(frozen=True, eq=False)
class Arrow:
    start: Array
    end: Array
    colour: str


@dataclass(frozen=True, eq=False)
class Label:
    point: Array
    """Its centre."""
    text: str
    of: Array
    """What it names."""
    colour: str = INK
    is_far: bool = False
    """Whether it needs a line to that."""


@dataclass(frozen=True, eq=False)
class Pixels:
    """An image whose pixel (row, column) is centred at (column, row). Its greatest value is black."""

    values: Array


Mark = Area | Curve | Dot | Arrow | Label | Pixels


@dataclass(frozen=True)
class Entry:
    """A line of the key, with a mark of the kind that it explains."""

    text: str
    like: Area | Curve | Dot | None = None


@dataclass(frozen=True, eq=False)
class Scene:
    view: Array
    """The ends of each axis: left and right, and then bottom and top."""
    marks: Sequence[Mark]
    x_label: str = ""
    y_label: str | None = None
    """None where heights have no scale that is worth reading."""
    key: Sequence[Entry] = ()
    is_square: bool = False


def name_text(symbol: sympy.Symbol, beside: str) -> str:
    """A user's symbol, in a picture that also shows the notation `beside`."""
    name = symbol.name if len(symbol.name) <= LONGEST_NAME else symbol.name[: LONGEST_NAME - 1] + "…"
    if clashing([symbol], beside):
        return f"“{name}”"
    return expression_to_text(symbol) if is_letter(name) else name
