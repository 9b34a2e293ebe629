"""Figures for convergence studies and repeated sampling."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from bvmsym.numeric.repeated import Replicates
from bvmsym.numeric.study import Study
from bvmsym.present.figures.style import GREY, INK, PAPER, SCALE_COLOURS, label, new_figure, tidy
from bvmsym.present.studies import compared, loss_name, quantities


def convergence_figure(study: Study) -> Figure:
    figure = new_figure()
    axes = tidy(figure.add_subplot(), xscale="log", yscale="log", xlabel=r"$\sigma$", ylabel="total variation")
    rate = "" if study.rate is None else rf", $\propto\sigma^{{{study.rate:.2f}}}$"
    name = "prior on the solution set" if study.path.c is None else "true limit"
    _distances(axes, study.sigmas, study.distances, name + rate, INK, "o-")
    if study.paper is not None and study.paper != study.distances:
        singular = " (singular)" * (study.paper[0].method == "singular")
        _distances(axes, study.sigmas, study.paper, f"paper's law{singular}", PAPER, "s--")
        for (key, v), style in zip(compared(study).items(), ("^:", "v:", "d:"), strict=False):
            _distances(
                axes, study.sigmas, [d.marginals[key] for d in study.paper], f"paper's {label(v)} alone", PAPER, style
            )
    axes.invert_xaxis()
    axes.set_title("Distance from the true posterior, along " + label("γ = ", study.path.gamma))
    axes.legend(frameon=False)
    return figure


def _distances(axes: Axes, sigmas: Any, distances: Sequence[Any], name: str, colour: str, style: str) -> None:
    """A distance that its error hides is drawn as an upper bound."""
    values, errors = np.array([(distance.value, distance.error) for distance in distances]).T
    clear = values > errors
    axes.errorbar(sigmas[clear], values[clear], errors[clear], fmt=style, color=colour, label=name, markersize=5)
    bounds = (values + errors)[~clear]
    axes.errorbar(sigmas[~clear], bounds, bounds / 2, uplims=True, fmt="_", color=colour)


def sampling_figure(replicates: Replicates) -> Figure:
    design, names = replicates.design, quantities(replicates)[:4]
    total = len(replicates.estimates)
    blocks = (
        np.repeat(range(4), design.derived.analysis.faces.dims) if design.marginal is None else [design.marginal.block]
    )
    figure = new_figure(2.2 + 3.2 * len(names) if len(names) < 3 else 10.5, 3.4)
    true, limit = (values.reshape(total, -1) for values in (replicates.estimates, replicates.limit_estimates))
    coverage = np.atleast_1d(np.asarray(replicates.coverage()))
    for i, name in enumerate(names):
        axes = tidy(figure.add_subplot(1, len(names), i + 1), xlabel=label(name), ylabel="replicates" * (i == 0))
        both = np.concatenate([true[:, i], limit[:, i]])
        margin = max(0.0, 0.5 - np.ptp(both) / 2)
        edges = np.linspace(both.min() - margin, both.max() + margin, 24).tolist()
        axes.hist(true[:, i], edges, color=SCALE_COLOURS[blocks[i]], alpha=0.55, label="posterior")
        axes.hist(limit[:, i], edges, histtype="step", color=INK, label="limit law")
        axes.set_title(f"covers the truth: {coverage[i]:.0%}", fontsize=10, color=GREY)
    figure.axes[0].legend(frameon=False, fontsize=9)
    figure.suptitle(f"The {loss_name(design.loss)} over {total} data sets, with {design.level:.0%} intervals")
    return figure
