"""Figures for convergence studies and repeated sampling."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from bvmsym.arrays import Array
from bvmsym.laws.estimate import Estimate
from bvmsym.present.figures.style import label, new_figure, tidy
from bvmsym.present.scenes.marks import GREY, INK, PAPER, SCALE_COLOURS
from bvmsym.present.studies import compared, has_predictions, loss_name, percent, quantities
from bvmsym.studies.comparison import Distance
from bvmsym.studies.convergence import Study
from bvmsym.studies.repeated import Replicates

PANELS = 4


def convergence_figure(study: Study, paper: str) -> Figure:
    """`paper` is the name of the paper's law."""
    figure = new_figure(6.4, 4.6)
    axes = tidy(figure.add_subplot(), xscale="log", yscale="log", xlabel=r"$\sigma$", ylabel="total variation")
    rate = "" if study.rate is None else rf", $\propto\sigma^{{{study.rate:.2f}}}$"
    name = "true limit" if study.has_x_star else "prior on the solution set"
    curves: list[tuple[Sequence[Distance | Estimate], str, str, str]] = [
        (study.distances, name + rate, INK, "o" if has_predictions(study) else "o-")
    ]
    if study.paper_distances is not None and study.paper_distances != study.distances:
        singular = ", singular" * (study.paper_distances[0].method == "singular")
        curves.append((study.paper_distances, paper + singular, PAPER, "s--"))
        for (key, v), style in zip(compared(study).items(), ("^:", "v:", "d:"), strict=False):
            curves.append(([d.marginals[key] for d in study.paper_distances], f"its {label(v)} alone", PAPER, style))
    bounded = [_distances(axes, study.sigmas, *curve) for curve in curves]
    if has_predictions(study):
        line = [found.value if found else np.nan for found in study.predicted]
        axes.plot(study.sigmas, line, "_-", color=SCALE_COLOURS[0], label="predicted, with nothing fitted", zorder=1)
    axes.invert_xaxis()
    low, high = axes.get_ylim()
    axes.set_ylim(min(low, high / 3), 1.1 * high)
    axes.set_title("Distance from the true posterior, along " + label("γ = ", study.path))
    hidden = "arrows are upper bounds" if any(bounded) else None
    axes.legend(frameon=False, fontsize=9, loc="upper center", bbox_to_anchor=(0.5, -0.16), ncols=2, title=hidden)
    return figure


def _distances(
    axes: Axes, sigmas: Array, distances: Sequence[Distance | Estimate], name: str, colour: str, style: str
) -> bool:
    """A distance that its error hides is drawn as an upper bound. Returns whether there is one."""
    values, errors = np.array([(distance.value, distance.error) for distance in distances]).T
    clear = values > errors
    axes.errorbar(sigmas[clear], values[clear], errors[clear], fmt=style, color=colour, label=name, markersize=5)
    bounds = (values + errors)[~clear]
    axes.errorbar(sigmas[~clear], bounds, bounds / 2, uplims=True, fmt=style[0], color=colour, markersize=5)
    return not clear.all()


def sampling_figure(replicates: Replicates) -> Figure:
    design, names = replicates.design, quantities(replicates)[:PANELS]
    total = len(replicates.estimates)
    blocks = design.derivation.geometry.basis.block_of if design.marginal is None else (design.marginal.block,)
    figure = new_figure(2.2 + 3.2 * len(names) if len(names) < 3 else 10.5, 3.4)
    true, limit = (values.reshape(total, -1) for values in (replicates.estimates, replicates.limit_estimates))
    covering = np.atleast_1d(np.asarray(replicates.coverage)) * total
    widths = np.ptp(replicates.intervals, axis=-1).reshape(total, -1).mean(axis=0)
    for i, name in enumerate(names):
        axes = tidy(figure.add_subplot(1, len(names), i + 1), xlabel=label(name), ylabel="replicates" * (i == 0))
        both = np.concatenate([true[:, i], limit[:, i]])
        margin = max(0.0, widths[i] / 8 - np.ptp(both) / 2)  # an estimator may not vary at all
        edges = np.linspace(both.min() - margin, both.max() + margin, 24).tolist()
        axes.hist(true[:, i], edges, color=SCALE_COLOURS[blocks[i]], alpha=0.55, label="from the posterior")
        axes.hist(limit[:, i], edges, histtype="step", color=INK, label="from the limit law")
        axes.set_title(f"{covering[i]:.0f} intervals cover the truth", fontsize=10, color=GREY)
    figure.axes[0].legend(frameon=False, fontsize=9)
    title = f"The {loss_name(design.loss)} over {total} data sets, with {percent(design.level)} intervals"
    figure.suptitle(title + f", for {PANELS} of the {true.shape[1]} coordinates" * (true.shape[1] > PANELS))
    return figure
