"""The paper's Figure 2, the map of pixels by kind, and the accuracy of the predicted laws."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from scipy.special import ndtri

from bvmsym.present.figures.style import new_figure, tidy
from bvmsym.present.scenes.marks import GREY, INK, SCALE_COLOURS
from bvmsym.present.scenes.scan import TRUTH
from bvmsym.spect.predicted import KINDS

KIND_COLOURS = (SCALE_COLOURS[0], "#9ccbe6", SCALE_COLOURS[2], SCALE_COLOURS[1])


def draw_image(axes: Axes, image: np.ndarray, title: str) -> None:
    axes.figure.colorbar(axes.imshow(image, cmap="gray_r"), ax=axes, shrink=0.8)
    axes.set_title(title, fontsize=10)


def nine_panels(draws: np.ndarray, accepted: np.ndarray, truth: Any, row: int, columns: Sequence[int]) -> Figure:
    """`draws` are images. The section runs through `columns`, whose highest and lowest pixels are shown."""
    figure = new_figure(10.5, 9)
    grid, section = figure.subplots(3, 3), draws[:, row, list(columns)]
    draw_image(grid[0, 0], draws[-1], "a draw from the posterior")
    grid[0, 0].plot([columns[0] - 0.5, columns[-1] + 0.5], [row, row], color=SCALE_COLOURS[2])
    figure.colorbar(grid[0, 1].contourf(accepted, 6, cmap="cividis"), ax=grid[0, 1], shrink=0.8)
    grid[0, 1].set(aspect="equal", ylim=(len(accepted) - 1, 0))
    grid[0, 1].set_title("acceptance rate of the walk in √x", fontsize=10)
    tidy(grid[0, 2], xlabel=f"column, in row {row}").boxplot(
        section, positions=columns, showfliers=False, whis=(2.5, 97.5), medianprops={"color": INK}
    )
    grid[0, 2].set_title("marginal posteriors", fontsize=10)
    if truth is not None:
        grid[0, 2].plot(columns, truth[row, list(columns)], "o", color=TRUTH, label="truth")
        grid[0, 2].legend(frameon=False)
    levels, means = (np.arange(200) + 0.5) / 200, section.mean(axis=0)
    for panels, name, k in ((grid[1], "high", means.argmax()), (grid[2], "low", means.argmin())):
        tidy(panels[0], yticks=[], xlabel=f"{name} spot: pixel ({row}, {columns[k]})").hist(
            section[:, k], 30, color=GREY
        )
        if truth is not None:
            panels[0].axvline(truth[row, columns[k]], color=TRUTH)
        for axes, law, scores in zip(
            panels[1:], ("normal", "exponential"), (ndtri(levels), -np.log1p(-levels)), strict=True
        ):
            values = np.quantile(section[:, k], levels)
            tidy(axes, xlabel=f"{law} quantiles", ylabel="posterior quantiles").plot(scores, values, ".", color=INK)
            axes.axline((scores[50], values[50]), (scores[150], values[150]), color=GREY, linewidth=0.8)
    return figure


def kinds_figure(kinds: np.ndarray) -> Figure:
    figure = new_figure(6.6, 4.2)
    figure.add_subplot(title="each pixel's kind in the limit").imshow(
        kinds, ListedColormap(KIND_COLOURS), vmin=0, vmax=3, interpolation="nearest"
    )
    counts = np.bincount(kinds.ravel(), minlength=4)
    handles = [Patch(color=KIND_COLOURS[k], label=f"{KINDS[k]}: {n}") for k, n in enumerate(counts) if n]
    figure.legend(handles=handles, loc="outside right center", frameon=False)
    return figure


def accuracy_figure(gaps: Sequence[Any]) -> Figure:
    figure, laws = new_figure(9, 3.6), list(dict.fromkeys(gap.law for gap in gaps))
    colours = dict(zip(KINDS, KIND_COLOURS, strict=True))
    for axes, law in zip(figure.subplots(1, len(laws), sharey=True, squeeze=False)[0], laws, strict=True):
        for group in dict.fromkeys(gap.group for gap in gaps):
            x, y, noise = np.array(
                [(g.exposure, g.distance, g.noise) for g in gaps if (g.law, g.group) == (law, group)]
            ).T
            axes.loglog(x, y, "o-", color=colours.get(group, INK), label=group)
            axes.fill_between(x, 0, noise, color=GREY, alpha=0.08, linewidth=0)
        tidy(axes, title=law, xlabel="exposure", ylim=(min(0.01, 0.8 * min(gap.distance for gap in gaps)), 1.1))
    figure.supylabel("Kolmogorov distance\n(shaded: Monte Carlo noise)", fontsize=10)
    figure.legend(*axes.get_legend_handles_labels(), loc="outside right center", frameon=False)
    return figure
