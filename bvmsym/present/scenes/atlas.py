"""The map of an atlas with one or two parameters."""

import textwrap
from collections.abc import Iterator, Sequence
from colorsys import hsv_to_rgb

import numpy as np

from bvmsym.arrays import Array
from bvmsym.errors import InputError
from bvmsym.present.atlas import case_law
from bvmsym.present.scenes.labels import Wanted, placed
from bvmsym.present.scenes.marks import INK, Area, Curve, Dot, Entry, Scene, name_text
from bvmsym.present.scenes.plane import corners as outline
from bvmsym.theory.atlas.chart import Case, Chart

LABELLED = 40  # cases, past which only those that fill a roomy share of the view are numbered
ROOMY = 0.006
SHADE = 0.45
KEYED = 150  # cases, past which the key is cut short, and ties are not told apart
PALETTE = ("#0072b2", "#009e73", "#d55e00", "#cc79a7", "#e69f00", "#7a55c0", "#56b4e9", "#8c510a", "#b2182b", "#999933")
GREYS = ("#bbbbbb", "#888888", "#555555")
NOTATION = "σ γ"


def default_view(chart: Chart, marked: Sequence[float] | None = None) -> Array:
    """Around the vertices, leaving out the farthest of a crowd."""
    rays = [ray for case in chart.cases for cell in case.cells for ray, _ in cell.hull.rays if ray[-1]]
    points = [[entry / ray[-1] for entry in ray[:-1]] for ray in rays]
    low, high = np.quantile(points, [0.1, 0.9] if len(points) > 60 else [0, 1], axis=0)
    if marked is not None:
        low, high = np.minimum(low, marked), np.maximum(high, marked)
    margin = np.where(high > low, np.maximum((high - low) * 0.4, (high - low).max() * 0.2), 3)
    return np.column_stack([low - margin, high + margin])


def atlas_scene(chart: Chart, view: Array, numbered: bool = True) -> Scene:
    """Each case has the colour of its law. The key has every case by its number, or else the laws that are in view."""
    parameters, is_keyed = chart.family.parameters, len(chart.cases) <= KEYED
    if view.shape != (len(parameters), 2) or (view[:, 0] >= view[:, 1]).any():
        raise InputError("The view needs a pair (low, high) for each parameter.")
    whole = np.vstack([view, [-1, 1]])[:2]
    colours = _colours([case for case in chart.cases if is_keyed or case.dimension == len(view)], len(view))
    marks, names, seen = list[Area | Curve | Dot](), [], set()
    for number, case in enumerate(chart.cases, 1):
        colour = colours[case_law(case)] if is_keyed or case.dimension == len(view) else INK
        for corners in _pieces(case, view):
            marks.append(_mark(corners, case.dimension, len(view), colour, len(chart.cases) > LABELLED))
            x, y = (corners / np.ptp(whole, axis=1)).T
            if numbered and (len(chart.cases) <= LABELLED or abs(x @ np.roll(y, 1) - y @ np.roll(x, 1)) / 2 > ROOMY):
                beside = None if case.dimension == len(view) else (0.0, 1.0) if len(view) == 1 else (1.0, 1.0)
                names.append(Wanted(corners.mean(axis=0), str(number), INK, beside))
            seen.add(number)
    marks.sort(key=lambda mark: [Area, Curve, Dot].index(type(mark)))
    labels = placed(
        whole, names, [mark.point for mark in marks if isinstance(mark, Dot)], zoom=2.4 if len(view) == 2 else 0.7
    )
    x_label, *others = (name_text(symbol, NOTATION) for symbol in parameters)
    y_label = others[0] if others else None
    listed = [k for k in range(1, min(len(chart.cases), KEYED) + 1) if numbered or k in seen]
    return Scene(whole, [*marks, *labels], x_label, y_label, list(_key(chart, listed, colours, numbered)))


def _pieces(case: Case, view: Array) -> Iterator[Array]:
    for cell in case.cells:
        if len(corners := outline(cell.hull, tuple(range(len(view))), view)) > min(case.dimension, 2):
            yield corners


def _mark(corners: Array, dimension: int, whole: int, colour: str, is_crowded: bool = False) -> Area | Curve | Dot:
    """A tie is a line or a dot, in the full strength of its law's colour."""
    if dimension == whole:
        band = [corners[k] + (0, height) for k, height in ((0, -0.6), (-1, -0.6), (-1, 0.6), (0, 0.6))]
        return Area([corners if whole == 2 else np.array(band)], colour, SHADE)
    if dimension:
        return Curve(corners, colour, 0.8 if is_crowded else 2.3)
    return Dot(corners[0], colour=colour, size=2.5 if is_crowded else 7)


def _key(chart: Chart, listed: Sequence[int], colours: dict[str, str], numbered: bool) -> Iterator[Entry]:
    numbers: dict[str, list[int]] = {}
    for number in listed:
        numbers.setdefault(case_law(chart.cases[number - 1]), []).append(number)
    for name, own in numbers.items():
        size, whole = max(chart.cases[number - 1].dimension for number in own), len(chart.family.parameters)
        text = textwrap.fill(f"{', '.join(map(str, own))}   {name}", 100) if numbered else name
        yield Entry(text, _mark(np.zeros((2, 2)), size, whole, colours.get(name, INK)))
    if len(chart.cases) > KEYED:
        yield Entry(f"and {len(chart.cases) - KEYED} more cases")


def _colours(cases: Sequence[Case], dimension: int) -> dict[str, str]:
    """Regions choose first. Each reason for a refusal has its own grey."""
    cases = sorted(cases, key=lambda case: case.dimension < dimension)
    reasons = dict.fromkeys(case.dims for case in cases if isinstance(case.dims, str))
    laws = dict.fromkeys(case_law(case) for case in cases if not isinstance(case.dims, str))
    found = {name: PALETTE[k] if k < len(PALETTE) else _hue(k) for k, name in enumerate(laws)}
    return found | {reason: GREYS[k % len(GREYS)] for k, reason in enumerate(reasons)}


def _hue(k: int) -> str:
    return "#" + bytes(round(255 * part) for part in hsv_to_rgb(k * 0.618 % 1, 0.9, 0.75)).hex()
