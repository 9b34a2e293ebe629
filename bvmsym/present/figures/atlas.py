"""The map of an atlas with one or two parameters."""

import textwrap
from collections.abc import Mapping, Sequence
from colorsys import hsv_to_rgb
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_hex, to_rgb
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from bvmsym.errors import InputError
from bvmsym.inputs.table import Table
from bvmsym.present.atlas import case_law
from bvmsym.present.figures.plane import corners as outline
from bvmsym.present.figures.style import FAINT, GREY, INK, name_label, new_figure, tidy
from bvmsym.theory.atlas.chart import Case, Chart
from bvmsym.theory.parameters.points import read_point

LABELLED = 40  # cases, past which only those that fill a roomy share of the view are numbered
ROOMY = 0.006
SHADE = 0.45
KEYED = 150  # cases, past which the key is cut short, and ties are not told apart
PALETTE = ("#0072b2", "#009e73", "#d55e00", "#cc79a7", "#e69f00", "#5d3a9b", "#56b4e9", "#8c510a", "#b2182b", "#999933")
NOTATION = "σ γ q₀ q₁ q₂ q₃"


def atlas_figure(chart: Chart, point: Any = None, view: Any = None) -> Figure:
    parameters = chart.family.parameters
    if len(parameters) > 2:
        raise InputError(
            f"A map needs one or two parameters, and this atlas has {len(parameters)}. Show it as a table."
        )
    marked = None if point is None else [float(value) for value in read_point(point, parameters).values()]
    figure = new_figure(7.0, 2.0 if len(parameters) == 1 else 5.0)
    axes = figure.add_subplot()
    shown = draw_atlas(axes, chart, default_view(chart, marked) if view is None else Table("view", view, 2).floats)
    if marked is not None:
        axes.plot(*(*marked, 0)[:2], "*", color=INK, markersize=13, markeredgecolor="white", zorder=6)
    handles = _key(chart, shown)
    figure.set_figheight(figure.get_figheight() + 0.19 * sum(own.get_label().count("\n") + 1.3 for own in handles))
    figure.legend(handles=handles, loc="outside lower left", frameon=False, fontsize=9)
    return figure


def _key(chart: Chart, colours: Mapping[str, Any]) -> list[Any]:
    """An entry for each law, with the numbers of its cases. A law that only ties have is shown as they are drawn."""
    numbers: dict[str, list[int]] = {}
    for number, case in enumerate(chart.cases[:KEYED], 1):
        numbers.setdefault(case_law(case), []).append(number)
    handles: list[Any] = []
    for name, own in numbers.items():
        label = textwrap.fill(f"{', '.join(map(str, own))}   {name}", 100)
        size, colour = max(chart.cases[number - 1].dimension for number in own), colours.get(name, "none")
        if size == len(chart.family.parameters):
            handles.append(Patch(color=colour, label=label))
        else:
            handles.append(Line2D([], [], color=colour, label=label, **_thin(size, 7)))
    if len(chart.cases) > KEYED:
        handles.append(Patch(color="none", label=f"and {len(chart.cases) - KEYED} more cases"))
    return handles


def _thin(dimension: int, size: float) -> dict[str, Any]:
    """A tie is a line or a dot, in a strong shade of its law's colour."""
    if dimension:
        return {"linewidth": size / 3, "solid_capstyle": "butt"}
    return {"linestyle": "", "marker": "o", "markersize": size, "markeredgecolor": INK, "markeredgewidth": size / 12}


def default_view(chart: Chart, marked: Sequence[float] | None = None) -> np.ndarray:
    """Around the vertices, leaving out the farthest of a crowd."""
    points = [_point(ray) for case in chart.cases for cell in case.cells for ray, _ in cell.hull.rays if ray[-1]]
    low, high = np.quantile(points, [0.1, 0.9] if len(points) > 60 else [0, 1], axis=0)
    if marked is not None:
        low, high = np.minimum(low, marked), np.maximum(high, marked)
    margin = np.where(high > low, np.maximum((high - low) * 0.4, (high - low).max() * 0.2), 3)
    return np.column_stack([low - margin, high + margin])


def draw_atlas(axes: Axes, chart: Chart, view: np.ndarray, numbered: bool = True) -> dict[str, Any]:
    """Each case is numbered, and has the colour of its law. Returns each law's colour."""
    parameters, shown = chart.family.parameters, []
    if view.shape != (len(parameters), 2) or (view[:, 0] >= view[:, 1]).any():
        raise InputError("The view needs a pair (low, high) for each parameter.")
    is_keyed = len(chart.cases) <= KEYED
    colours = _colours([case for case in chart.cases if is_keyed or case.dimension == len(parameters)], len(parameters))
    for number, case in enumerate(chart.cases, 1):
        for cell in case.cells:
            corners = outline(cell.hull, tuple(range(len(view))), view)
            if len(corners) < min(case.dimension, 2) + 1:
                continue
            is_solid = case.dimension == len(parameters)
            name, colour = str(case.dims) if is_solid else "", colours[case_law(case)] if is_solid or is_keyed else INK
            if len(parameters) == 1 and len(corners) == 2:
                axes.axvspan(corners[0, 0], corners[1, 0], 0.2, 0.8, color=colour, linewidth=0)
            elif len(corners) > 2:
                axes.fill(*corners.T, color=colour, linewidth=0)
            elif not is_solid:
                style = _thin(len(corners) - 1, 7 if len(chart.cases) <= LABELLED else 2.5)
                axes.plot(*corners.T, color=_strong(colour), zorder=4 - len(corners), **style)
            x, y = (corners[:, : len(view)] / np.ptp(view, axis=1)).T[[0, -1]]
            area = abs(x @ np.roll(y, 1) - y @ np.roll(x, 1)) / 2
            if (numbered and len(chart.cases) <= LABELLED) or area > ROOMY * (1 if numbered else 8):
                shown.append((number if numbered else name, case.dimension, corners.mean(axis=0)))
    for text, dimension, centre in shown:
        thin = dimension < len(parameters)
        offset = (0, 0) if dimension else (0, 11) if len(parameters) == 1 else (8, 8)
        box = (
            {"boxstyle": "round,pad=0.15", "facecolor": "white", "edgecolor": GREY, "linewidth": 0.5} if thin else None
        )
        axes.annotate(
            str(text), centre, offset, textcoords="offset points", ha="center", va="center", fontsize=9, bbox=box
        )
    tidy(axes, xlim=view[0], xlabel=name_label(parameters[0], NOTATION))
    if len(parameters) == 1:
        axes.set(ylim=(-1, 1), yticks=[])
        axes.spines["left"].set_visible(False)
    else:
        axes.set(ylim=view[1], ylabel=name_label(parameters[1], NOTATION))
    solid = {case_law(case) for case in chart.cases if case.dimension == len(parameters)}
    return {name: colour if name in solid else _strong(colour) for name, colour in colours.items()}


def _colours(cases: Sequence[Case], dimension: int) -> dict[str, Any]:
    """Pale ones, for regions first. Each reason for a refusal has its own grey."""
    cases = sorted(cases, key=lambda case: case.dimension < dimension)
    reasons = dict.fromkeys(case.dims for case in cases if isinstance(case.dims, str))
    laws = dict.fromkeys(case_law(case) for case in cases if not isinstance(case.dims, str))
    hues = (PALETTE[k] if k < len(PALETTE) else to_hex(hsv_to_rgb(k * 0.618 % 1, 0.9, 0.75)) for k in range(len(laws)))
    found = {name: 1 - SHADE * (1 - np.array(to_rgb(hue))) for name, hue in zip(laws, hues, strict=True)}
    return found | {reason: np.array(to_rgb(FAINT)) * 0.85**k for k, reason in enumerate(reasons)}


def _strong(colour: Any) -> Any:
    return np.clip(1 - (1 - np.array(to_rgb(colour))) / SHADE, 0, 1)


def _point(ray: tuple[int, ...]) -> list[float]:
    return [entry / ray[-1] for entry in ray[:-1]]


class PlaneAtlasView:
    """The atlas of two entries of x0, q or x_true, with the current point on it. It is labelled by dimensions."""

    def __init__(self, axes: Axes) -> None:
        self.axes = axes
        self.explain("")

    def holds(self, point: np.ndarray) -> bool:
        ends = np.array([self.axes.get_xlim(), self.axes.get_ylim()])
        return not self.axes.axison or bool(((ends[:, 0] < point) & (point < ends[:, 1])).all())

    def draw(self, chart: Chart, name: str, plane: tuple[int, int], point: np.ndarray) -> None:
        self._clear(True)
        view = default_view(chart, point.tolist())
        view = view.mean(axis=1, keepdims=True) + np.array([-0.55, 0.55]) * np.ptp(view, axis=1).max()
        draw_atlas(self.axes, chart, view, numbered=False)
        stem = {"x0": "x_0", "x_true": r"x_\mathrm{true}"}.get(name, name)
        self.axes.set(xlabel=f"entry {plane[0] + 1} of ${stem}$", ylabel=f"entry {plane[1] + 1} of ${stem}$")
        self.axes.set_title("atlas, by $(q_0, q_1, q_2, q_3)$", fontsize=9)

    def explain(self, why: str) -> None:
        self._clear(False)
        self.axes.text(
            0.5, 0.5, textwrap.fill(why, 36), ha="center", color=GREY, transform=self.axes.transAxes, parse_math=False
        )

    def _clear(self, shown: bool) -> None:
        """Without `Axes.clear`, which would rebuild every tick."""
        for artist in (*self.axes.lines, *self.axes.patches, *self.axes.texts):
            artist.remove()
        self.axes.axison = shown
        self.axes.set_title("")
        (self.point,) = self.axes.plot(
            [], [], "s", color="white", markeredgecolor=INK, markersize=9, zorder=6, visible=shown
        )
