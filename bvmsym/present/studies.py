"""Convergence studies and repeated sampling, as tables."""

from typing import Any

import numpy as np
import sympy

from bvmsym.inputs.given import Loss
from bvmsym.laws.losses import QuantileLoss
from bvmsym.present.documents.document import Content, Document, Grid, Math, Paragraph, Section
from bvmsym.present.documents.numbers import number, rounded
from bvmsym.studies.comparison import Distance
from bvmsym.studies.convergence import Study
from bvmsym.studies.repeated import Replicates


def convergence_document(study: Study, paper: str) -> Document:
    """`paper` is the name of the paper's law."""
    target = "the true limit" if study.has_x_star else "the prior restricted to the solution set"
    lead = Paragraph(f"Total variation from the true posterior to {target}, along ", Math("γ = ", study.path))
    blocks: list[Content] = [
        Paragraph(lead, "." if study.c is None else Paragraph(", so that ", Math("c = ", study.c), "."))
    ]
    columns: list[tuple[Any, list[Any]]] = [
        ("$σ$", [Math(rounded(value)) for value in study.sigmas]),
        ("Limit", _values(study.distances)),
    ]
    if has_predictions(study):
        columns.append(("Predicted", [number(p.value, p.error) if p else "no guide" for p in study.predicted]))
    singular = study.paper_distances is not None and study.paper_distances[0].method == "singular"
    if study.paper_distances is not None and singular:
        columns += [
            (Paragraph("Paper's ", Math(v)), [number(d.marginals[name]) for d in study.paper_distances])
            for name, v in compared(study).items()
        ]
    elif study.paper_distances is not None:
        columns.append((paper.capitalize(), _values(study.paper_distances)))
    blocks.append(Grid([name for name, _ in columns], list(zip(*(values for _, values in columns), strict=True))))
    if study.rate is None:
        blocks.append(Paragraph("Too few distances stand clear of their errors to fit a rate."))
    else:
        fit = "At the smallest $σ$ at which it stands clear of its error, the distance goes as $σ$ to the power "
        blocks.append(Paragraph(fit, number(study.rate), "."))
    if singular:
        blocks.append(Paragraph(f"The {paper} is singular, so its distance is 1 at every $σ$.", _left_out(study)))
    return Document("Convergence study", [Section("", blocks)])


def has_predictions(study: Study) -> bool:
    return any(found and found.value for found in study.predicted)


def _left_out(study: Study) -> str:
    shown, total = len(compared(study)), len(compared(study, most=None))
    if not total:
        return " It fixes every coordinate at zero."
    farthest = f", and shows the farthest {shown} of {total}" * (shown < total)
    return f" The table compares one at a time the coordinates that it does not fix at zero{farthest}."


def compared(study: Study, most: int | None = 3) -> dict[str, Any]:
    """The paper's coordinates that have a density, the farthest from the posterior first, by name."""
    last = (
        {name: value for name, value in study.paper_distances[-1].marginals.items() if value.error}
        if study.paper_distances
        else {}
    )
    return {name: sympy.Symbol(name) for name in sorted(last, key=last.__getitem__, reverse=True)[:most]}


def _values(distances: tuple[Distance, ...]) -> list[Math]:
    return [number(distance.value, distance.error) for distance in distances]


def quantities(replicates: Replicates) -> list[Math]:
    design = replicates.design
    if design.marginal is None:
        return [Math(u) for u in design.derivation.geometry.limit.u]
    return [Math("wᵀx") if design.marginal.scale == 1 else Math("wᵀ(x − x*)/", design.marginal.scale)]


def loss_name(loss: Loss) -> str:
    return (
        loss if isinstance(loss, str) else f"{loss.level:g} quantile" if isinstance(loss, QuantileLoss) else "estimator"
    )


def percent(level: float) -> str:
    return f"{100 * level:.12g}%"


def sampling_document(replicates: Replicates) -> Document:
    design, total = replicates.design, len(replicates.estimates)
    true, limit = (values.reshape(total, -1) for values in (replicates.estimates, replicates.limit_estimates))
    covers = [replicates.coverage, replicates.coverage_of_x_star]
    widths, rows = np.ptp(replicates.intervals, axis=-1).reshape(total, -1).mean(axis=0), []
    for i, name in enumerate(quantities(replicates)):
        moments = [_mean_and_sd(values[:, i], widths[i]) for values in (true, limit)]
        rows.append(
            [name, *moments, *(number(cover[i] if isinstance(cover, np.ndarray) else cover) for cover in covers)]
        )
    lead = Paragraph(
        f"The posterior {loss_name(design.loss)} and the equal-tailed {percent(design.level)} interval, over {total} "
        f"simulated data sets, at $σ = {rounded(design.sigma)}$ and $γ = {rounded(design.gamma)}$."
    )
    header = ("Quantity", "Mean (SD)", "In the limit", "Covers $x_true$", "Covers $x*$")
    has_x_star = not design.derivation.geometry.restricted or (design.marginal and design.marginal.scale != 1)
    kept = np.flatnonzero([True] * 3 + [design.derivation.problem.has_truth, bool(has_x_star)])
    grid = Grid([header[k] for k in kept], [[row[k] for k in kept] for row in rows])
    return Document("Repeated sampling", [Section("", [lead, grid])])


def _mean_and_sd(estimates: np.ndarray, width: float) -> Math:
    """A spread that is mere rounding, beside the width of an interval, is shown as none."""
    sd = float(estimates.std(ddof=1))
    return Math(rounded(estimates.mean(), 3), " (", rounded(sd if sd > 1e-10 * width else 0, 3), ")")
