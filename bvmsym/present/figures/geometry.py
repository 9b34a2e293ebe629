"""The paper's Figure 1: the domain, the solution set, the posterior, and the directions of the four scales."""

from typing import Any

import numpy as np
from contourpy import contour_generator
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import FancyArrowPatch, PathPatch, Polygon
from matplotlib.path import Path

from bvmsym.errors import PrecisionError
from bvmsym.present.documents.values import lowered
from bvmsym.present.figures.scene import Scene
from bvmsym.present.figures.style import GREY, INK, SCALE_COLOURS, name_label, new_figure, tidy
from bvmsym.theory.blocks import Block

LEVELS = (4.5, 2.0, 0.5)
"""Falls in log density: three, two and one standard deviations of a Gaussian."""
NOTATION = "x₀ x_true σ γ V₀ V₁ V₂ V₃ W₀ W₁ W₂ W₃"
POINTS = {
    "x0": ("$x_0$", "s", "white", (7, 5)),
    "x_true": (r"$x_\mathrm{true}$", "o", "white", (-8, -13)),
    "x_star": (r"$x^\star$", "*", INK, (7, 6)),
}


class GeometryView:
    """It draws on given axes once, and then only moves its artists."""

    def __init__(self, axes: Axes) -> None:
        self.axes, self.view, self.key = tidy(axes, aspect="equal"), np.zeros((2, 2)), None
        self.domain = Polygon(np.zeros((1, 2)), facecolor="#f3f3f3", edgecolor=GREY, linewidth=0.8)
        self.solutions = Polygon(np.zeros((1, 2)), facecolor="#00000012", edgecolor=INK, linewidth=1.4)
        self.contours = [
            PathPatch(Path([(0, 0)]), facecolor="#3b3b5840", edgecolor="#3b3b58", linewidth=0.4) for _ in LEVELS
        ]
        self.arrows = [
            FancyArrowPatch((0, 0), (0, 0), arrowstyle="-|>", mutation_scale=11, linewidth=1.8, shrinkA=0)
            for _ in Block
        ]
        for patch in (self.domain, *self.contours, self.solutions, *self.arrows):
            axes.add_artist(patch)
        self.names = [axes.text(0, 0, "", ha="center", va="center", fontsize=9, fontweight="bold") for _ in self.arrows]
        self.marks, self.labels = {}, {}
        for name, (text, marker, colour, offset) in POINTS.items():
            (self.marks[name],) = axes.plot([], [], marker, color=colour, markeredgecolor=INK, markersize=9, zorder=5)
            self.labels[name] = axes.annotate(text, (0, 0), offset, textcoords="offset points", zorder=6)
        self.note = axes.text(0.98, 0.98, "", transform=axes.transAxes, ha="right", va="top", fontsize=8, color=GREY)
        self.moving: list[Artist] = [*self.contours, self.solutions, *self.arrows, *self.names, self.note]
        self.moving += [*self.marks.values(), *self.labels.values()]

    def update(self, scene: Scene, hold: bool = False) -> bool:
        """Returns whether the axes or the domain changed too. With `hold`, the view stays as it is."""
        points = marked_points(scene)
        key: Any = scene.plane, scene.derivation.model.x
        reframed = key != self.key or not (hold or _frames(self.view, points))
        if reframed:
            self.view, self.key = _fitted(points), key
            names = (name_label(scene.derivation.model.x[k], NOTATION) for k in scene.plane)
            self.axes.set(xlim=self.view[0], ylim=self.view[1], xlabel=next(names), ylabel=next(names))
        wider = self.view + 0.05 * np.ptp(self.view[0]) * np.array(
            [-1, 1]
        )  # or the view's edge would look like a bound
        domain = scene.outline(wider, solutions=False)
        changed = not np.array_equal(domain, self.domain.get_xy()[:-1])
        self.domain.set_xy(domain)
        self.solutions.set_xy(scene.outline(wider, solutions=True))
        for name in POINTS:
            self.marks[name].set_data(*np.reshape(points.get(name, []), (-1, 2)).T)
            self.labels[name].set_visible(name in points)
            x, y = points.get(name, (0, 0))
            self.labels[name].xy = x, y
        self._directions(scene, points["x_star"])
        self._posterior(scene)
        return reframed or changed

    def _posterior(self, scene: Scene) -> None:
        note = "marginal, from draws" if scene.marginal else "slice through x*"
        try:
            grid, heights = scene.surface
            lines = contour_generator(grid[..., 0], grid[..., 1], heights, fill_type="ChunkCombinedCode")
            found: list[Any] = [lines.filled(-np.inf, level) for level in LEVELS]
        except PrecisionError:
            found, note = [([None], [None])] * len(LEVELS), "the slice misses the domain's interior"
        for patch, ((vertices,), (codes,)) in zip(self.contours, found, strict=True):
            patch.set_path(Path([(0, 0)]) if vertices is None else Path(vertices, codes))
            patch.set_clip_path(self.domain)
        self.note.set_text(f"{note}\npoints and arrows are projected" * (scene.derivation.model.p > 2))

    def _directions(self, scene: Scene, start: np.ndarray) -> None:
        """The paper's V where its scales are right, or else W. A block shows the columns that the plane sees best."""
        geometry, length = scene.derivation.geometry, 0.2 * np.ptp(self.view[0])
        is_right = geometry.construction.verdict(False) in ("holds", "support too large")
        letter, basis = ("V", geometry.transform.V) if is_right else ("W", geometry.basis)
        columns = basis.whole.floats[list(scene.plane)] / np.linalg.norm(basis.whole.floats, axis=0)
        blocks, sizes = np.array(basis.block_of), np.linalg.norm(columns, axis=0)
        best = [sizes[i] == sizes[blocks == k].max() for i, k in enumerate(blocks)]
        shown = sorted(np.flatnonzero(sizes > 1e-9), key=lambda i: not best[i])
        units = columns / np.maximum(sizes, 1e-9)
        shown = [i for n, i in enumerate(shown) if all(units[:, i] @ units[:, j] < 0.99 for j in shown[:n])]
        for slot, (arrow, name) in enumerate(zip(self.arrows, self.names, strict=True)):
            arrow.set_visible(slot < len(shown))
            name.set_visible(slot < len(shown))
            for i in shown[slot : slot + 1]:
                step, k = columns[:, i] / sizes[i] * length, basis.block_of[i]
                arrow.set_positions(tuple(start), tuple(start + step))
                arrow.set_color(SCALE_COLOURS[k])
                name.set(
                    position=start + 1.25 * step + (0, 0.2 * length),
                    text=f"{letter}{lowered(k)}: {k.label}",
                    color=SCALE_COLOURS[k],
                )


def marked_points(scene: Scene) -> dict[str, np.ndarray]:
    geometry, tables = scene.derivation.geometry, scene.derivation.model.tables
    points = {"x_true": geometry.truth.x_true.floats[:, 0], "x_star": geometry.solution.x_star.floats[:, 0]}
    points |= {"x0": tables["x0"].floats} if "x0" in tables else {}
    return {name: point[list(scene.plane)] for name, point in points.items()}


def _fitted(points: dict[str, np.ndarray]) -> np.ndarray:
    """A square that holds the points and the origin, with room for the arrows."""
    held = np.array([*points.values(), np.zeros(2)])
    low, high = held.min(axis=0), held.max(axis=0)
    side = (high - low).max() or 1
    return np.column_stack([low - 0.32 * side, low + 1.25 * side])


def _frames(view: np.ndarray, points: dict[str, np.ndarray]) -> bool:
    inside = all(((view[:, 0] < point) & (point < view[:, 1])).all() for point in points.values())
    return inside and np.ptp(view[0]) < 3 * np.ptp(_fitted(points)[0])


def geometry_figure(scene: Scene) -> Figure:
    figure = new_figure(4.8, 4.6)
    GeometryView(figure.add_subplot()).update(scene)
    return figure
