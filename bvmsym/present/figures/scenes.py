"""Scenes as matplotlib figures, for print."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure, SubFigure
from matplotlib.lines import Line2D
from matplotlib.patches import FancyArrowPatch, Patch, PathPatch
from matplotlib.path import Path
from matplotlib.transforms import ScaledTranslation

from bvmsym.arrays import Array
from bvmsym.present.figures.style import Picture, new_figure, tidy
from bvmsym.present.scenes.marks import BLANK, INK, Area, Arrow, Curve, Dot, Label, Mark, Pixels, Scene

MARKERS = {"circle": "o", "square": "s", "star": "*"}
LINE = 0.19  # inches, of a line of the key


def figure_of(scenes: Sequence[Scene], width: float, height: float, title: str = "") -> Figure:
    """One above the other, each of that height, and with its key below it."""
    figure = new_figure(width, _height(scenes, height) + LINE * len(title.splitlines()))
    _draw_column(figure, scenes, title)
    return figure


def side_by_side(columns: Sequence[Sequence[Scene]], title: str = "") -> Picture:
    figure = new_figure(3.3 * len(columns), max(_height(own, 3 / len(own)) for own in columns) + 2 * LINE)
    figure.suptitle(_literal(title), fontsize=9)
    for part, scenes in zip(figure.subfigures(1, len(columns), squeeze=False)[0], columns, strict=True):
        _draw_column(part, scenes, "")
    return figure


def _height(scenes: Sequence[Scene], each: float) -> float:
    return sum(each + LINE * sum(entry.text.count("\n") + 1 for entry in scene.key) for scene in scenes)


def _draw_column(figure: Figure | SubFigure, scenes: Sequence[Scene], title: str) -> None:
    for axes, scene in zip(figure.subplots(len(scenes), 1, squeeze=False)[:, 0], scenes, strict=True):
        draw(axes, scene)
    if title:
        figure.axes[0].set_title(_literal(title), fontsize=9)


def draw(axes: Axes, scene: Scene) -> None:
    for mark in scene.marks:
        _draw(axes, mark)
    tidy(axes, xlim=scene.view[0], ylim=scene.view[1], xlabel=_literal(scene.x_label))
    axes.set(ylabel=_literal(scene.y_label or ""), aspect="equal" if scene.is_square else "auto")
    if scene.y_label is None:
        axes.set_yticks([])
        axes.spines["left"].set_visible(False)
    if scene.key:
        handles, texts = zip(*((_sample(entry.like), _literal(entry.text)) for entry in scene.key), strict=True)
        below = axes.transAxes + ScaledTranslation(0, -0.42, axes.figure.dpi_scale_trans)
        place: dict[str, Any] = {"loc": "upper left", "bbox_to_anchor": (0, 0), "bbox_transform": below}
        axes.legend(handles, texts, frameon=False, fontsize=8.5, labelspacing=0.3, **place)


def _literal(text: str) -> str:
    return text.replace("$", "\\$")


def _path(rings: Sequence[Array]) -> Path:
    closed = [Path(np.vstack([ring, ring[:1]]), closed=True) for ring in rings if len(ring)]
    return Path.make_compound_path(*closed) if closed else Path(np.zeros((0, 2)))


def _style(mark: Area | Curve | Dot) -> dict[str, Any]:
    if isinstance(mark, Area):
        return {"facecolor": to_rgba(mark.colour, mark.opacity), "edgecolor": mark.colour, "linewidth": mark.edge}
    if isinstance(mark, Curve):
        return {"color": mark.colour, "linewidth": mark.width, "linestyle": (0, (3, 2)) if mark.is_dashed else "-"}
    edge = {"markeredgecolor": INK, "markeredgewidth": mark.size / 10}
    return {"color": mark.colour, "linestyle": "", "marker": MARKERS[mark.shape], "markersize": mark.size, **edge}


def _sample(mark: Area | Curve | Dot | None) -> Any:
    if mark is None:
        return Patch(color="none")
    return Patch(**_style(mark)) if isinstance(mark, Area) else Line2D([], [], **_style(mark))


def _draw(axes: Axes, mark: Mark) -> None:
    match mark:
        case Area() | Curve():
            artist = (
                PathPatch(_path(mark.rings), **_style(mark))
                if isinstance(mark, Area)
                else Line2D(*mark.points.T, **_style(mark))
            )
            axes.add_artist(artist)
            if mark.clip is not None:
                artist.set_clip_path(_path([mark.clip]), axes.transData)
        case Dot():
            axes.plot(*mark.point[:, None], zorder=5, **_style(mark))
        case Arrow():
            style: dict[str, Any] = {"arrowstyle": "-|>", "mutation_scale": 11, "linewidth": 1.8, "shrinkA": 0}
            axes.add_artist(FancyArrowPatch(tuple(mark.start), tuple(mark.end), color=mark.colour, **style))
        case Label():
            centred: dict[str, Any] = {"ha": "center", "va": "center", "fontsize": 10, "zorder": 6}
            centred["bbox"] = {"boxstyle": "round,pad=0.08", "facecolor": BLANK, "linewidth": 0, "alpha": 0.9}
            axes.annotate(_literal(mark.text), tuple(mark.of), tuple(mark.point), color=mark.colour, **centred)
            if mark.is_far:
                axes.add_collection(LineCollection([[mark.of, mark.point]], color=INK, linewidth=0.5), autolim=False)
        case Pixels():
            axes.imshow(mark.values, cmap="gray_r", vmin=0)
