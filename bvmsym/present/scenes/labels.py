"""Places for labels, so that none covers another, or a point."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bvmsym.arrays import Array
from bvmsym.present.scenes.marks import INK, Label

LETTER, LINE, DOT = 0.036, 0.075, 0.03
"""As shares of the view's side, in the smallest picture: a letter's width, a line's height, and a dot's radius."""
TURNS = np.radians([0, 45, -45, 90, -90, 135, -135, 180])
GAPS = np.array([0.04, 0.1, 0.17, 0.25])


class Wanted(NamedTuple):
    point: Array
    text: str
    colour: str = INK
    towards: tuple[float, float] | None = (1.0, 1.0)
    """The side that it prefers. None puts it on its point, if there is room."""


def placed(view: Array, wanted: Sequence[Wanted], dots: Sequence[Array] = (), zoom: float = 1.0) -> list[Label]:
    """Each takes the nearest free place, in turn. `zoom` is how much larger than the smallest the picture is."""
    low, side = view[:, 0], view[:, 1] - view[:, 0]
    boxes = np.reshape([[*(dot - low) / side, DOT / zoom, DOT / zoom] for dot in dots], (-1, 4))
    found = []
    for point, text, colour, towards in wanted:
        half, at = np.array([LETTER * len(text) + 0.01, LINE]) / 2 / zoom, (point - low) / side
        angles = math.atan2(*(towards or (1.0, 1.0))[::-1]) + TURNS
        ways = np.column_stack([np.cos(angles), np.sin(angles)])
        reach = 1 / (np.abs(ways) / half).max(axis=1, keepdims=True)
        places = (at + ways * (reach + GAPS[:, None, None] / zoom)).reshape(-1, 2)
        places = np.clip(places if towards else np.vstack([at, places]), half, 1 - half)
        overlaps = np.maximum(half + boxes[:, 2:] - np.abs(places[:, None] - boxes[:, :2]), 0).prod(axis=2).sum(axis=1)
        best = places[overlaps.argmin()]
        boxes = np.vstack([boxes, [*best, *half]])
        is_far = bool(np.hypot(*np.maximum(np.abs(best - at) - half, 0)) > 1.5 * GAPS[0] / zoom)
        found.append(Label(low + best * side, text, point, colour, is_far))
    return found
