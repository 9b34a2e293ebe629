"""The rescaled posterior against the true limit and the paper's law, one coordinate at a time."""

from collections.abc import Mapping, Sequence
from decimal import ROUND_UP, Context
from itertools import pairwise

import numpy as np

from bvmsym.arrays import Array
from bvmsym.laws.scalar import ScalarLaw
from bvmsym.present.documents.expressions import expression_to_text
from bvmsym.present.laws import is_mended, paper_name
from bvmsym.present.scenes.marks import INK, PAPER, SCALE_COLOURS, Area, Curve, Entry, Scene
from bvmsym.present.scenes.subject import Panel, Subject
from bvmsym.studies.comparison import Distance

LEVELS = (1e-6, 2e-3, 0.25, 0.75, 1 - 2e-3, 1 - 1e-6)
"""A curve is drawn between the outer quantiles, and is kept in view between the next ones."""
TAIL, PEAK = 6, 3
"""A heavy tail is in view for so many interquartile ranges, and a pole up to so many times the height between them."""
MISDRAWN = 1e-4  # area, on one step of a curve
POINTS = 4000


def comparison_scenes(
    subject: Subject, coordinates: Sequence[int] | None = None, before: Mapping[str, Array] | None = None
) -> list[Scene]:
    """`before` has earlier views, by the labels of their axes. A coordinate that the paper collapses is a spike."""
    chosen = sorted(subject.telling_coordinates[:2]) if coordinates is None else coordinates
    return [_scene(subject, subject.panel(i), before or {}) for i in chosen]


def _scene(subject: Subject, panel: Panel, views: Mapping[str, Array]) -> Scene:
    """The axes hold still until the curves leave them, or shrink to a corner of them."""
    laws, quantiles, label = panel.laws, panel.quantiles(LEVELS), _quantity(panel, subject.has_paper)
    # A law that the paper puts on a scale of another order would dwarf the others.
    framed = 3 if panel.block == panel.own_block or {panel.block, panel.own_block} == {0, 3} else 2
    _, left, lower, upper, right, _ = quantiles[:framed].T
    spread = upper - lower
    first, last = np.maximum(left, lower - TAIL * spread).min(), np.minimum(right, upper + TAIL * spread).max()
    (low, high), (_, ceiling) = views.get(label, np.zeros((2, 2)))
    if not (low <= first and last <= high and high - low < 4 * (last - first)):
        low, high, ceiling = first - 0.15 * (last - first), last + 0.15 * (last - first), 0
    curves = _curves(laws, quantiles, (low, high))
    tops = list(map(_height, curves[:framed], quantiles[:framed]))
    top = min(max(tops), PEAK * tops[0]) if tops[1] < curves[1][:, 1].max() else max(tops)
    ceiling = ceiling if top < ceiling < 3 * top else 1.25 * top
    outline = np.vstack([curves[0][0] * (1, 0), curves[0], curves[0][-1] * (1, 0)])
    marks: list[Area | Curve] = [Area([outline], SCALE_COLOURS[panel.block], 0.5), Curve(curves[1], INK)]
    drawn = [", from draws" * (law.method == "sampling") for law in laws]
    names = ["posterior" + drawn[0], "true limit" + drawn[1] + f": {panel.names[0] or 'no short name'}"]
    if subject.has_paper:
        marks.append(Curve(np.array([[0, 0], [0, 1.2 * top]]) if panel.is_collapsed else curves[2], PAPER, 2, True))
        names.append(_papers(subject, panel))
    return Scene(np.array([[low, high], [0, ceiling]]), marks, label, None, list(map(Entry, names, marks)))


def _papers(subject: Subject, panel: Panel) -> str:
    whose, name = paper_name(subject.derivation.geometry.construction), panel.names[1]
    if panel.is_collapsed:
        return f"{whose}: all at 0"
    if name == panel.names[0] and panel.block == panel.own_block:
        return f"{whose.replace(' law', '')}: same" if name else whose
    return (
        whose
        + f": {name}" * bool(name)
        + f", on the scale {panel.own_block.label()}" * (panel.block != panel.own_block)
    )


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


def _quantity(panel: Panel, is_papers: bool) -> str:
    """Where the paper gives a coordinate the wrong scale, what is drawn is a multiple of it."""
    name, whose = expression_to_text(panel.name), "the paper's " * is_papers
    if panel.block == panel.own_block:
        return f"{whose}{name}, scale {panel.block.label(panel.prior_is_fixed)}"
    return f"{whose}{name} × {panel.own_block.label()}/{panel.block.label()}"


def distances(subject: Subject) -> list[str]:
    """From the posterior, in total variation."""
    predicted = subject.predicted
    expected = "no prediction" if predicted is None else f"predicted {predicted.value:.2g}"
    lines = [f"distance to the true limit: {_shown(subject.distance)}, {expected}"]
    if subject.paper_distance is not None:
        mended = " mended" * is_mended(subject.derivation.geometry.construction)
        lines.append(f"to the paper's{mended} law: {_shown(subject.paper_distance)}")
    return lines


def _shown(distance: Distance) -> str:
    if distance.method == "singular":
        return "1 (singular)"
    value = float(f"{distance.value:.2g}") if distance.value > distance.error / 100 else 0.0
    error = Context(prec=1, rounding=ROUND_UP).create_decimal(distance.error + abs(distance.value - value))
    return f"{value:g} ± {float(error):g}"
