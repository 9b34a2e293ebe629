"""Proposition 3's bound beside the measured distance, and Lemma 2's envelopes."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure

from bvmsym.paper.bound.envelopes import envelopes
from bvmsym.paper.bound.proposition import NAMES, Bound
from bvmsym.present.figures.style import label, new_figure, tidy
from bvmsym.present.scenes.marks import GREY, INK, PAPER, SCALE_COLOURS
from bvmsym.studies.convergence import Study


def bound_figure(study: Study, bounds: Sequence[Bound]) -> Figure:
    figure = new_figure(7.2, 4.2)
    axes = tidy(figure.add_subplot(), xscale="log", yscale="log", xlabel=r"$\sigma$", ylabel="total variation")
    values = np.array([bound.value if bound.terms else np.nan for bound in bounds])
    axes.plot(study.sigmas, values, "s-", color=PAPER, label="bound, repaired reading")
    measured = [distance.value for distance in study.distances]
    axes.errorbar(
        study.sigmas, measured, [distance.error for distance in study.distances], fmt="o-", color=INK, label="measured"
    )
    for name, colour, style in zip(NAMES, (*SCALE_COLOURS, GREY, GREY), ("--",) * 5 + (":",), strict=True):
        term = np.array([bound.terms.get(name, 0) / 2 for bound in bounds])
        if (term > 1e-3 * np.array(measured)).any():
            axes.plot(
                study.sigmas, np.where(term > 0, term, np.nan), style, color=colour, linewidth=1, label=f"{name} term"
            )
    axes.set_ylim(bottom=max(min(measured), 1e-12) / 30)
    axes.invert_xaxis()
    axes.set_title("Proposition 3, along " + label("γ = ", study.path))
    figure.legend(loc="outside right center", frameon=False, fontsize=9)
    return figure


def envelope_figure(bound: Bound, as_printed: bool = False) -> Figure:
    """Along the first coordinate of each block, through the middle of the law."""
    setup, k = bound.setup, bound.constants
    exponent, blocks, names = setup.posterior.exponent, np.flatnonzero(setup.dims), setup.posterior.coordinates.law.u
    figure = new_figure(1.2 + 3.3 * len(blocks), 5.0)
    reach = k.deltas / setup.scales
    middle = np.clip(setup.posterior.density.frame.origin, *np.outer([-0.5, 0.5], np.repeat(reach, setup.dims)))
    for panel, block in enumerate(blocks.tolist(), 1):
        i = setup.part(block).start
        v = np.tile(middle, (200, 1))
        span = min(reach[block], abs(middle[i]) + 5 * float(np.linalg.norm(setup.posterior.density.frame.axes[i])))
        v[:, i] = np.linspace(-span, span, 200)
        v = v[exponent.inside(v)]
        lower, upper = envelopes(setup, k, v, as_printed)
        true, axes = (
            exponent.value(v),
            tidy(figure.add_subplot(2, len(blocks), panel), ylabel="log posterior" * (panel == 1)),
        )
        gaps = figure.add_subplot(2, len(blocks), len(blocks) + panel, sharex=axes)
        tidy(gaps, xlabel=label(names[i]), ylabel="envelopes less the truth" * (panel == 1))
        gaps.fill_between(v[:, i], true - upper, true - lower, color=SCALE_COLOURS[block], alpha=0.35)
        gaps.axhline(0, color=INK, linewidth=1.2)
        axes.fill_between(
            v[:, i],
            -upper,
            -lower,
            color=SCALE_COLOURS[block],
            alpha=0.35,
            label="Lemma 2, as printed" if as_printed else "Lemma 2, mended",
        )
        axes.plot(v[:, i], -true, color=INK, linewidth=1.2, label="true")
    figure.axes[0].legend(frameon=False, fontsize=9)
    return figure
