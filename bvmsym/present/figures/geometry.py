"""The paper's Figure 1: the domain, the solution set, the posterior, and the directions of the four scales."""

from typing import Any, NamedTuple

import numpy as np
from contourpy import contour_generator
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import FancyArrowPatch, PathPatch, Polygon
from matplotlib.path import Path

from bvmsym.arrays import Array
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
MARGIN, LABEL = 0.12, np.array([0.1, 0.04])
"""As shares of the view's side: the room around a point, and half of an arrow's label."""


class Arrow(NamedTuple):
    """Its lengths are shares of the view's side."""

    step: Array
    label: str
    colour: str

    @property
    def label_at(self) -> Array:
        return 1.25 * self.step + (0, -0.04 if self.step[1] < -0.05 else 0.04)


class GeometryView:
    """It draws on given axes once, and then only moves its artists."""

    def __init__(self, axes: Axes) -> None:
        self.axes, self.view = tidy(axes, aspect="equal"), np.zeros((2, 2))
        self.key: object = None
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
        points, arrows = marked_points(scene), _arrows(scene)
        held = np.vstack([*points.values(), np.zeros(2), self._posterior(scene)])
        reach = np.reshape([arrow.label_at + side * LABEL for arrow in arrows for side in (-1, 1)], (-1, 2))
        key, content = (scene.plane, scene.derivation.model.x), (held, points["x_star"], reach)
        reframed = key != self.key or not (hold or _frames(self.view, *content))
        if reframed:
            self.view, self.key = _fitted(*content), key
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
            is_shown = name in points and not (name == "x_star" and scene.derivation.geometry.restricted)
            self.marks[name].set_data(*np.reshape(points[name] if is_shown else [], (-1, 2)).T)
            self.labels[name].set_visible(is_shown)
            x, y = points.get(name, (0, 0))
            self.labels[name].xy = x, y
        for patch in self.contours:
            patch.set_clip_path(self.domain)
        self._directions(arrows, points["x_star"])
        return reframed or changed

    def _posterior(self, scene: Scene) -> Array:
        """Returns the points of the outer contour that lie in the domain."""
        note = (
            "marginal, from draws"
            if scene.marginal
            else "slice through the arrows' foot"
            if scene.derivation.geometry.restricted
            else "slice through x*"
        )
        try:
            grid, heights = scene.surface
            lines = contour_generator(grid[..., 0], grid[..., 1], heights, fill_type="ChunkCombinedCode")
            found: list[Any] = [lines.filled(-np.inf, level) for level in LEVELS]
        except PrecisionError:
            found, note = [([None], [None])] * len(LEVELS), "the slice misses the domain's interior"
        for patch, ((vertices,), (codes,)) in zip(self.contours, found, strict=True):
            patch.set_path(Path([(0, 0)]) if vertices is None else Path(vertices, codes))
        self.note.set_text(f"{note}\npoints and arrows are projected" * (scene.derivation.model.p > 2))
        outer = np.asarray(self.contours[0].get_path().vertices)
        if not (width := np.ptp(outer, axis=0)).all():
            return outer
        domain = scene.outline(np.column_stack([outer.min(axis=0) - width, outer.max(axis=0) + width]), solutions=False)
        return outer[Path(domain).contains_points(outer)]

    def _directions(self, arrows: list[Arrow], start: Array) -> None:
        side = np.ptp(self.view[0])
        for slot, (arrow, name) in enumerate(zip(self.arrows, self.names, strict=True)):
            arrow.set_visible(slot < len(arrows))
            name.set_visible(slot < len(arrows))
            for shown in arrows[slot : slot + 1]:
                arrow.set_positions(tuple(start), tuple(start + side * shown.step))
                arrow.set_color(shown.colour)
                name.set(position=start + side * shown.label_at, text=shown.label, color=shown.colour)


def _arrows(scene: Scene) -> list[Arrow]:
    """The paper's V where its scales are right, or else W. A block shows the columns that the plane sees best."""
    geometry = scene.derivation.geometry
    is_right = scene.with_paper and geometry.construction.verdict(False) in ("holds", "support too large")
    letter, basis = ("V", geometry.transform.V) if is_right else ("W", geometry.basis)
    columns = basis.whole.floats[list(scene.plane)] / np.linalg.norm(basis.whole.floats, axis=0)
    blocks, sizes = np.array(basis.block_of), np.linalg.norm(columns, axis=0)
    best = [sizes[i] == sizes[blocks == k].max() for i, k in enumerate(blocks)]
    shown = sorted(np.flatnonzero(sizes > 1e-9), key=lambda i: not best[i])
    units = columns / np.maximum(sizes, 1e-9)
    shown = [i for n, i in enumerate(shown) if all(units[:, i] @ units[:, j] < 0.99 for j in shown[:n])]
    chosen = [(units[:, i], basis.block_of[i]) for i in shown[: len(Block)]]
    return [
        Arrow(0.2 * unit, f"{letter}{lowered(k)}: {k.label(basis.prior_is_fixed)}", SCALE_COLOURS[k])
        for unit, k in chosen
    ]


def marked_points(scene: Scene) -> dict[str, np.ndarray]:
    geometry, tables = scene.derivation.geometry, scene.derivation.model.tables
    points = {"x_true": geometry.truth.x_true.floats[:, 0], "x_star": geometry.solution.x_star.floats[:, 0]}
    if not geometry.truth.is_given:
        del points["x_true"]
    points |= {"x0": np.broadcast_to(tables["x0"].floats, len(points["x_star"]))} if "x0" in tables else {}
    return {name: point[list(scene.plane)] for name, point in points.items()}


def _fitted(held: Array, star: Array, reach: Array) -> Array:
    """A square that holds some points with a margin, and also x* + reach times its own side."""
    side = np.ptp(held, axis=0).max() or 1
    for _ in range(30):  # what must fit grows with the side, but more slowly
        whole = np.vstack([held - MARGIN * side, held + MARGIN * side, star + reach * side])
        side = max(side, np.ptp(whole, axis=0).max())
    return whole.min(axis=0)[:, None] + np.array([-0.02, 1.02]) * side


def _frames(view: Array, held: Array, star: Array, reach: Array) -> bool:
    whole = np.vstack([held, star + reach * np.ptp(view[0])])
    inside = ((view[:, 0] < whole) & (whole < view[:, 1])).all()
    return bool(inside and np.ptp(view[0]) < 3 * np.ptp(_fitted(held, star, reach)[0]))


def geometry_figure(scene: Scene) -> Figure:
    figure = new_figure(4.8, 4.6)
    GeometryView(figure.add_subplot()).update(scene)
    return figure
