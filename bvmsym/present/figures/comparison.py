"""The rescaled posterior against the true limit and the paper's law, one coordinate at a time."""

from collections.abc import Sequence

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure, SubFigure
from matplotlib.patches import Polygon

from bvmsym.numeric.comparison import Distance
from bvmsym.numeric.scene import Panel, Scene
from bvmsym.present.figures.geometry import SCALES
from bvmsym.present.figures.style import INK, PAPER, SCALE_COLOURS, label, new_figure, tidy


class _PanelView:
    def __init__(self, axes: Axes) -> None:
        self.axes, self.key = tidy(axes, yticks=[]), ()
        self.posterior = Polygon(np.zeros((1, 2)), alpha=0.5, linewidth=0, label="posterior")
        axes.add_artist(self.posterior)
        (self.limit,) = axes.plot([], [], color=INK, linewidth=1.3, label="true limit")
        (self.paper,) = axes.plot([], [], color=PAPER, linewidth=2, linestyle=(0, (3, 2)), label="paper's law")
        axes.spines["left"].set_visible(False)

    def update(self, panel: Panel) -> bool:
        """The axes hold still until the limit leaves them, or shrinks to a corner of them."""
        centre, sd = float(panel.limit.mean()), float(panel.limit.std())
        wanted = np.clip([centre - 3 * sd, centre + 3.5 * sd], *panel.limit.support)
        low, high = self.axes.get_xlim()
        key = panel.name, panel.block, panel.limit.support
        reframed = key != self.key or not (low <= wanted[0] and wanted[1] <= high and high - low < 22 * sd)
        if reframed:
            low, high = np.clip(
                wanted + np.array([-2, 2]) * sd, panel.limit.support[0] - 0.8 * sd, panel.limit.support[1] + 0.8 * sd
            )
        t = np.sort(np.append(np.linspace(low, high, 160), np.clip([-1e-9 * sd, 1e-9 * sd], low, high)))
        posterior, limit = panel.posterior.pdf(t), panel.limit.pdf(t)
        paper = np.full(len(t), np.nan) if panel.paper is None else panel.paper.pdf(t)
        top = float(np.nanmax([limit, paper]))
        if reframed or not top < self.axes.get_ylim()[1] < 3 * top:
            self.key, reframed = key, True  # type: ignore[assignment]
            self.axes.set(xlim=(low, high), ylim=(0, 1.25 * top))
            self.axes.set_ylabel(f"{label(panel.name)}, scale {SCALES[panel.block]}", color=SCALE_COLOURS[panel.block])
        self.posterior.set(
            xy=np.column_stack([[low, *t, high], [0, *posterior, 0]]), facecolor=SCALE_COLOURS[panel.block]
        )
        self.limit.set_data(t, limit)
        self.paper.set_data(*(([0, 0], [0, 1.2 * top]) if panel.is_collapsed else (t, paper)))
        return reframed


class ComparisonView:
    """A coordinate that the paper collapses shows its law as a spike at zero."""

    def __init__(self, figure: Figure | SubFigure, panels: int = 2) -> None:
        self.panels = [_PanelView(axes) for axes in figure.subplots(panels, 1, squeeze=False)[:, 0]]
        first = self.panels[0]
        self.legend = figure.legend(
            handles=[first.posterior, first.limit, first.paper], loc="outside lower center", ncols=3, frameon=False,
            fontsize=8, columnspacing=1,
        )  # fmt: skip
        self.legend.get_patches()[0].set_facecolor("#888888")
        self.title = first.axes.set_title("distance\n", fontsize=9)
        self.moving: list[Artist] = [self.title, *(a for p in self.panels for a in (p.posterior, p.limit, p.paper))]

    def update(self, scene: Scene, coordinates: Sequence[int] | None = None) -> bool:
        chosen = sorted(scene.telling_coordinates[: len(self.panels)]) if coordinates is None else coordinates
        reframed = [view.update(scene.panel(i)) for view, i in zip(self.panels, chosen, strict=True)]
        self.title.set_text(
            f"distance to the true limit: {_shown(scene.distance)}\nto the paper's law: {_shown(scene.paper_distance)}"
        )
        return any(reframed)


def _shown(distance: Distance | None) -> str:
    if distance is None or distance.method == "singular":
        return "it has none" if distance is None else "1, as it is singular"
    return f"{distance.value:.2g} ± {max(distance.error, abs(distance.value - float(f'{distance.value:.2g}'))):.1g}"


def comparison_figure(scene: Scene, coordinates: Sequence[int] | None = None) -> Figure:
    panels = min(2, scene.derived.model.p) if coordinates is None else len(coordinates)
    figure = new_figure(5.2, 1.0 + 1.7 * panels)
    ComparisonView(figure, panels).update(scene, coordinates)
    return figure
