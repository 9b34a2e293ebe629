"""Tables for a tomography study."""

from collections.abc import Mapping, Sequence
from typing import Any

from bvmsym.present.documents.document import Document, Grid, Paragraph, Section, Verbatim


def regions_document(readings: Mapping[str, Any], level: float) -> Document:
    rows = []
    for name, reading in readings.items():
        law = reading.law
        found = [repr(law.mean()), "{:.3g} to {:.3g}".format(*law.interval(level)), ""]
        if reading.is_contrast:
            hot = law.sf(0)
            found[2] = f"{hot:.3f} ± {hot.error:.3f}"
        sensitivity = f"{reading.shift:+.2f} ± {reading.shift.error:.2f}", f"{reading.prior_share:.0%}"
        cells = name, *(["decided by the prior", "", ""] if reading.decided_by_prior else found), *sensitivity
        rows.append(list(map(Verbatim, cells)))
    has_contrast = any(reading.is_contrast for reading in readings.values())
    note = Paragraph(
        "From draws of the true posterior. ± is a 99.9% Monte Carlo error. ",
        "P(hot) is the chance that a contrast is positive, and P(cold) is the rest. " * has_contrast,
        "Shift is the mean's move, in posterior standard deviations, if the prior's "
        "strength doubles. Share is the prior's part of the precision. A shift that may pass 1, or a share past 50%, "
        "makes a value no measurement, and it is not shown.",
    )
    header = "Region", "Mean", f"{100 * level:g}% interval", "P(hot)", "Shift", "Share"
    kept = [k for k in range(len(header)) if k != 3 or has_contrast]
    table = Grid([header[k] for k in kept], [[row[k] for k in kept] for row in rows])
    return Document("Regions", [Section("", [table, note])])


def accuracy_document(gaps: Sequence[Any]) -> Document:
    rows: dict[tuple[str, str], list[Any]] = {}
    for gap in gaps:
        row = rows.setdefault((gap.law, gap.group), [gap.law, Verbatim(gap.group)])
        row.append(f"{gap.distance:.3f} ({gap.noise:.3f})")
    header = "Law", "Pixels", *dict.fromkeys(f"exposure {gap.exposure:g}" for gap in gaps)
    note = Paragraph(
        "The mean Kolmogorov distance from the true posterior's marginals, for one simulated scan at each exposure. "
        "In brackets is the distance that Monte Carlo noise alone would give."
    )
    return Document("Accuracy by exposure", [Section("", [Grid(header, [rows[key] for key in sorted(rows)]), note])])
