"""The rescaled posterior against the true limit and the paper's law, one coordinate at a time."""

from collections.abc import Sequence
from decimal import ROUND_UP, Context
from itertools import pairwise

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure, SubFigure
from matplotlib.patches import Polygon

from bvmsym.arrays import Array
from bvmsym.laws.scalar import ScalarLaw
from bvmsym.present.figures.scene import Panel, Scene
from bvmsym.present.figures.style import INK, PAPER, SCALE_COLOURS, label, new_figure, tidy
from bvmsym.present.laws import is_mended, paper_name
from bvmsym.studies.comparison import Distance

LEVELS = (1e-6, 2e-3, 0.25, 0.75, 1 - 2e-3, 1 - 1e-6)
"""A curve is drawn between the outer quantiles, and is kept in view between the next ones."""
TAIL, PEAK = 6, 3
"""A heavy tail is in view for so many interquartile ranges, and a pole up to so many times the height between them."""
MISDRAWN = 1e-4  # area, on one step of a curve
POINTS = 4000


class _PanelView:
    def __init__(self, axes: Axes) -> None:
        self.axes, self.key = tidy(axes, yticks=[]), ()
        self.posterior = Polygon(np.zeros((1, 2)), alpha=0.5, linewidth=0, label="posterior")
        axes.add_artist(self.posterior)
        (self.limit,) = axes.plot([], [], color=INK, linewidth=1.3, label="true limit")
        (self.paper,) = axes.plot([], [], color=PAPER, linewidth=2, linestyle=(0, (3, 2)))
        axes.spines["left"].set_visible(False)

    def update(self, panel: Panel) -> bool:
        """The axes hold still until the curves leave them, or shrink to a corner of them."""
        laws, quantiles = panel.laws, panel.quantiles(LEVELS)
        # A law that the paper puts on a scale of another order would dwarf the others.
        framed = 3 if panel.block == panel.own_block or {panel.block, panel.own_block} == {0, 3} else 2
        _, left, lower, upper, right, _ = quantiles[:framed].T
        spread = upper - lower
        first, last = np.maximum(left, lower - TAIL * spread).min(), np.minimum(right, upper + TAIL * spread).max()
        low, high = self.axes.get_xlim()
        key = panel.name, panel.block, panel.own_block
        reframed = key != self.key or not (low <= first and last <= high and high - low < 4 * (last - first))
        if reframed:
            low, high = first - 0.15 * (last - first), last + 0.15 * (last - first)
        curves = _curves(laws, quantiles, (low, high))
        tops = list(map(_height, curves[:framed], quantiles[:framed]))
        has_pole = tops[1] < curves[1][:, 1].max()
        top = min(max(tops), PEAK * tops[0]) if has_pole else max(tops)
        if reframed or not top < self.axes.get_ylim()[1] < 3 * top:
            self.key, reframed = key, True  # type: ignore[assignment]
            self.axes.set(xlim=(low, high), ylim=(0, 1.25 * top))
            self.axes.set_ylabel(_quantity(panel), color=SCALE_COLOURS[panel.block])
        outline = np.vstack([curves[0][0] * (1, 0), curves[0], curves[0][-1] * (1, 0)])
        self.posterior.set(xy=outline, facecolor=SCALE_COLOURS[panel.block])
        self.limit.set_data(*curves[1].T)
        if panel.is_collapsed:
            self.paper.set_data([0, 0], [0, 1.2 * top])
        elif panel.paper is None:
            self.paper.set_data([], [])
        else:
            self.paper.set_data(*curves[2].T)
        return reframed


def _height(curve: Array, quantiles: Array) -> float:
    t, heights = curve.T
    return float(min(heights.max(), PEAK * heights[(t >= quantiles[2]) & (t <= quantiles[3])].max()))


def _curves(laws: Sequence[ScalarLaw], quantiles: Array, view: tuple[float, float]) -> list[Array]:
    """The densities on one grid, each step of which is halved until a straight line across it has the right area.

    A curve passes over a point at which its density is not finite.
    """
    knots = [np.linspace(*pair, 16) for row in quantiles for pair in pairwise(row[np.isfinite(row)])]
    beyond = quantiles[:, [0, -1]] + 1e-3 * (quantiles[:, [2, 3]] - quantiles[:, [3, 2]])  # a density may jump there
    t = np.unique(np.concatenate([*knots, beyond[np.isfinite(beyond)], view]))
    heights, rough = np.column_stack([law.pdf(t) for law in laws]), np.ones(len(t) - 1, dtype=bool)
    while 0 < rough.sum() <= POINTS - len(t):
        steps = np.flatnonzero(rough)
        middle = (t[steps] + t[steps + 1]) / 2
        found = np.column_stack([law.pdf(middle) for law in laws])
        with np.errstate(invalid="ignore"):
            misdrawn = np.abs((heights[steps] + heights[steps + 1]) / 2 - found) * np.diff(t)[steps, None]
        rough[steps] = (misdrawn > MISDRAWN).any(axis=1)
        pairs = (t, middle), (heights, found), (rough, rough[steps])
        t, heights, rough = (np.insert(old, steps + 1, new, axis=0) for old, new in pairs)
    return [np.column_stack([t, height])[np.isfinite(height)] for height in heights.T]


def _quantity(panel: Panel) -> str:
    """Where the paper gives a coordinate the wrong scale, what is drawn is a multiple of it."""
    if panel.block == panel.own_block:
        return f"{label(panel.name)}, scale {panel.block.label(panel.prior_is_fixed)}"
    return f"{panel.own_block.label()}{label(panel.name)}/{panel.block.label()}"


class ComparisonView:
    """A coordinate that the paper collapses shows its law as a spike at zero."""

    def __init__(self, figure: Figure | SubFigure, panels: int = 2) -> None:
        self.figure, self.panels = (
            figure,
            [_PanelView(axes) for axes in figure.subplots(panels, 1, squeeze=False)[:, 0]],
        )
        self.title, self.entries = self.panels[0].axes.set_title("distance\n", fontsize=9), [""]
        self.moving: list[Artist] = [self.title, *(a for p in self.panels for a in (p.posterior, p.limit, p.paper))]

    def update(self, scene: Scene, coordinates: Sequence[int] | None = None) -> bool:
        chosen = sorted(scene.telling_coordinates[: len(self.panels)]) if coordinates is None else coordinates
        panels, construction = [scene.panel(i) for i in chosen], scene.derivation.geometry.construction
        reframed = [view.update(panel) for view, panel in zip(self.panels, panels, strict=True)]
        entries = [
            name + ", from draws" * any(panel.laws[k].method == "sampling" for panel in panels)
            for k, name in enumerate(("posterior", "true limit"))
        ]
        paper = "the paper has no law here" * scene.with_paper
        if scene.paper_distance is not None:
            entries.append(paper_name(construction))
            paper = f"to the paper's{' mended' * is_mended(construction)} law: {_shown(scene.paper_distance)}"
        self.title.set_text(f"distance to the true limit: {_shown(scene.distance)}\n{paper}")
        return self._name_curves(entries) or any(reframed)

    def _name_curves(self, entries: list[str]) -> bool:
        """Returns whether the legend changed."""
        if entries == self.entries:
            return False
        self.entries, first = entries, self.panels[0]
        for view in self.panels:
            view.paper.set_label("".join(entries[2:]))
        self.figure.legends.clear()
        legend = self.figure.legend(
            [first.posterior, first.limit, first.paper][: len(entries)], entries, loc="outside lower center",
            ncols=3 if len("".join(entries)) < 36 else 2, frameon=False, fontsize=8, columnspacing=0.8,
            handlelength=1.5,
        )  # fmt: skip
        legend.get_patches()[0].set_facecolor("#888888")
        return True


def _shown(distance: Distance) -> str:
    if distance.method == "singular":
        return "1 (singular)"
    value = float(f"{distance.value:.2g}")
    error = Context(prec=1, rounding=ROUND_UP).create_decimal(distance.error + abs(distance.value - value))
    return f"{value:g} ± {float(error):g}"


def comparison_figure(scene: Scene, coordinates: Sequence[int] | None = None) -> Figure:
    panels = min(2, scene.derivation.geometry.faces.dimension) if coordinates is None else len(coordinates)
    figure = new_figure(5.2, 1.0 + 1.7 * panels)
    ComparisonView(figure, panels).update(scene, coordinates)
    return figure
