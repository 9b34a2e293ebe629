"""A posterior's summary, as a table."""

import math
from typing import Any

import numpy as np

from bvmsym.laws.estimate import error_of
from bvmsym.present.documents.document import Document, Grid, Math, Paragraph, Section, Verbatim
from bvmsym.present.documents.numbers import rounded

ROWS = 200


def summary_document(summary: Any) -> Document:
    mean, sd, intervals = (np.asarray(values) for values in (summary.mean, summary.sd, summary.intervals))
    # A heavy tail makes the standard deviation no measure of the law's width, or infinite.
    rows, widths = [], np.minimum(sd, intervals[:, 1] - intervals[:, 0])
    for i, name in enumerate(summary.names[:ROWS]):
        values = summary.map[i], mean[i], sd[i], *intervals[i]
        rows.append([Verbatim(name), *(Verbatim(_to_scale(value, widths[i])) for value in values)])
    tails = (f"{100 * (1 + side * summary.level) / 2:g}%" for side in (-1, 1))
    worst = [
        float((error_of(values).T / np.where(widths > 0, widths, np.inf)).max())
        for values in (summary.mean, summary.intervals)
    ]
    means, ends = (Math(rounded(error, 2)) for error in worst)
    unit = "posterior standard deviations" if (widths == sd).all() else "standard deviations or shorter intervals"
    notes: list[Any] = [f"Computed by {summary.method}. In {unit}, the errors are at most "]
    notes += [means, " for the means and ", ends, " for the intervals' ends."]
    if summary.diagnostics is not None:
        notes.append(f" The run converged: {summary.diagnostics}.")
    if summary.caveat:
        notes.append(f" {summary.caveat}")
    if not np.isfinite(sd).all():
        notes.append(" The tails are heavy. A moment shown as inf is infinite, and one shown as nan does not exist.")
    if len(summary.names) > ROWS:
        notes.append(f" The first {ROWS} of {len(summary.names)} unknowns are shown.")
    return Document(
        "Posterior summary", [Section("", [Grid(("Unknown", "MAP", "Mean", "SD", *tails), rows), Paragraph(*notes)])]
    )


def _to_scale(value: float, sd: float) -> str:
    """With digits down to a hundredth of the standard deviation, and at least three."""
    digits = (
        math.floor(math.log10(abs(value))) - math.floor(math.log10(sd)) + 3 if 0 < abs(value) < np.inf and sd else 3
    )
    return f"{value:.{min(max(digits, 3), 15)}g}"
