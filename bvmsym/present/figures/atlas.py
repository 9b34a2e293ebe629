"""The map of an atlas with one or two parameters."""

import textwrap
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from bvmsym.errors import InputError
from bvmsym.inputs.table import Table
from bvmsym.present.figures.plane import corners as outline
from bvmsym.present.figures.style import FAINT, GREY, INK, SCALE_COLOURS, name_label, new_figure, tidy
from bvmsym.theory.atlas.chart import Case, Chart
from bvmsym.theory.parameters.points import read_point

LABELLED = 40  # cases, past which only those that fill a roomy share of the view are numbered
ROOMY = 0.006
SHADE = 0.45
LISTED = 14  # kinds of case in the legend
NOTATION = "σ γ q₀ q₁ q₂ q₃"


def atlas_figure(chart: Chart, point: Any = None, view: Any = None) -> Figure:
    parameters = chart.family.parameters
    if len(parameters) > 2:
        raise InputError(
            f"A map needs one or two parameters, and this atlas has {len(parameters)}. Show it as a table."
        )
    marked = None if point is None else [float(value) for value in read_point(point, parameters).values()]
    figure = new_figure(7.0, 2.4 if len(parameters) == 1 else 5.0)
    axes = figure.add_subplot()
    handles = draw_atlas(axes, chart, default_view(chart, marked) if view is None else Table("view", view, 2).floats)
    if marked is not None:
        axes.plot(*(*marked, 0)[:2], "*", color=INK, markersize=13, markeredgecolor="white", zorder=6)
    figure.legend(
        handles=handles, loc="outside right center", frameon=False, title="$(q_0, q_1, q_2, q_3)$", fontsize=9
    )
    return figure


def default_view(chart: Chart, marked: Sequence[float] | None = None) -> np.ndarray:
    """Around the vertices, leaving out the farthest of a crowd."""
    points = [_point(ray) for case in chart.cases for cell in case.cells for ray, _ in cell.hull.rays if ray[-1]]
    low, high = np.quantile(points, [0.1, 0.9] if len(points) > 60 else [0, 1], axis=0)
    if marked is not None:
        low, high = np.minimum(low, marked), np.maximum(high, marked)
    margin = np.where(high > low, np.maximum((high - low) * 0.4, (high - low).max() * 0.2), 3)
    return np.column_stack([low - margin, high + margin])


def draw_atlas(axes: Axes, chart: Chart, view: np.ndarray, numbered: bool = True) -> list[Patch]:
    """Each case is numbered, and mixes the colours of the scales that set it apart. Returns the legend's entries."""
    parameters, kinds, shown = chart.family.parameters, {}, []
    if view.shape != (len(parameters), 2) or (view[:, 0] >= view[:, 1]).any():
        raise InputError("The view needs a pair (low, high) for each parameter.")
    solid = [case.dims for case in chart.cases if case.dimension == len(parameters) and not isinstance(case.dims, str)]
    common = np.min(solid, axis=0) if len(set(solid)) > 1 else 0
    reasons = list(
        dict.fromkeys(
            case.dims for case in chart.cases if isinstance(case.dims, str) and case.dimension == len(parameters)
        )
    )
    for number, case in enumerate(chart.cases, 1):
        for cell in case.cells:
            corners = outline(cell.hull, tuple(range(len(view))), view)
            if len(corners) < min(case.dimension, 2) + 1:
                continue
            name, colour = _kind(case, common, reasons) if case.dimension == len(parameters) else ("", FAINT)
            if len(parameters) == 1 and len(corners) == 2:
                axes.axvspan(corners[0, 0], corners[1, 0], 0.2, 0.8, color=colour, linewidth=0)
            elif len(corners) > 2:
                axes.fill(*corners.T, color=colour, linewidth=0)
            elif case.dimension < len(parameters):
                style: dict[str, Any] = {
                    "color": INK if cell.reason is None else GREY,
                    "markersize": 5 if len(chart.cases) <= LABELLED else 1.5,
                }
                axes.plot(*corners.T, "o" if len(corners) == 1 else "-", linewidth=1, **style)
            if case.dimension == len(parameters):
                kinds[name] = colour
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
    entries = [Patch(color=colour, label=name) for name, colour in sorted(kinds.items())]
    return entries[:LISTED] + [Patch(color="none", label=f"and {len(entries) - LISTED} more")] * (len(entries) > LISTED)


def _kind(case: Case, common: Any, reasons: Sequence[str]) -> tuple[str, Any]:
    """Each reason for a refusal has its own grey."""
    if isinstance(case.dims, str):
        return case.dims, np.array(to_rgb(FAINT)) * 0.85 ** reasons.index(case.dims)
    weights = (np.array(case.dims) - common) / (np.array(case.dims) - common).sum()
    return str(case.dims), 1 - SHADE * (1 - weights @ np.array([to_rgb(colour) for colour in SCALE_COLOURS]))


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
