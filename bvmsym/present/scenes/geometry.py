"""The paper's Figure 1: the domain, the solution set, the posterior, and the directions of the four scales."""

from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any

import numpy as np

from bvmsym.arrays import Array
from bvmsym.errors import PrecisionError
from bvmsym.present.documents.values import lowered
from bvmsym.present.scenes.labels import Wanted, placed
from bvmsym.present.scenes.marks import (
    BLANK,
    INK,
    POSTERIOR,
    SCALE_COLOURS,
    Area,
    Arrow,
    Dot,
    Entry,
    Mark,
    Scene,
    name_text,
)
from bvmsym.present.scenes.plane import LEVELS, Plane, below, outline
from bvmsym.present.scenes.subject import Subject
from bvmsym.theory.blocks import Block
from bvmsym.theory.geometry import Geometry

NOTATION = "x₀ x_true σ γ V₀ V₁ V₂ V₃ W₀ W₁ W₂ W₃"
POINTS: dict[str, tuple[str, Any, str, tuple[float, float]]] = {
    "x0": ("x₀", "square", BLANK, (1, 1)),
    "x_true": ("truth", "circle", BLANK, (-1, -1)),
    "data": ("data", "circle", BLANK, (-1, -1)),
    "x_star": ("x*", "star", INK, (1, 1)),
}
HANDLES = {"x_star": "", "data": "x_true"}
"""The truth and the data are one handle, since a drag turns each into the other."""
MARGIN, ARROW, ROOM = 0.12, 0.2, 0.1
"""As shares of the view's side: the room around a point, an arrow's length, and the room around its tip."""


def geometry_scene(
    subject: Subject, before: Array | None = None, is_held: bool = False, data: Array | None = None
) -> Scene:
    """The view stays as it was `before`, if that frames the picture or `is_held`. `data` is a point with A·data = y."""
    points, arrows = marked_points(subject, data), list(_arrows(subject))
    rings, note = _posterior(subject)
    if before is None or not is_held:
        held = np.vstack([*points.values(), np.zeros(2), _in_domain(subject, rings[0])])
        reach = np.reshape([step + side * ROOM for step, _, _ in arrows for side in (-1, 1)], (-1, 2))
        fitted = _fitted(held, points["x_star"], reach)
        view = before if before is not None and _frames(before, fitted, held, points["x_star"], reach) else fitted
    else:
        view = before
    domain, solutions = _outlines(subject.derivation.geometry, subject.plane, subject.marginal, *view.ravel().tolist())
    star, side = points["x_star"], np.ptp(view[0])
    shown = {
        name: point for name, point in points.items() if name != "x_star" or not subject.derivation.geometry.restricted
    }
    tips = [star + side * step for step, _, _ in arrows]
    names = [Wanted(point, POINTS[name][0], INK, POINTS[name][3]) for name, point in shown.items()]
    names += [Wanted(tip, text, colour, tuple(step)) for tip, (step, text, colour) in zip(tips, arrows, strict=True)]
    marks: list[Mark] = [
        Area([domain], INK, 0.06, 0.5),
        *(posterior := [Area(own, POSTERIOR, 0.3, 0.4, domain) for own in rings]),
        Area([solutions], INK, 0.08, 1.4),
        *(Arrow(star, tip, colour) for tip, (_, _, colour) in zip(tips, arrows, strict=True)),
        *(Dot(point, *POINTS[name][1:3], handle=HANDLES.get(name, name)) for name, point in shown.items()),
        *placed(view, names, [*shown.values(), *tips, *((star + tip) / 2 for tip in tips)]),
    ]
    whose = "V, the paper's directions" if arrows and arrows[0][1][0] == "V" else "W, the true directions"
    key = [Entry("posterior" + note, posterior[0]), Entry(f"arrows: {whose}")]
    key += [Entry("points and arrows are projected")] * (subject.derivation.model.p > 2)
    x, y = (name_text(subject.derivation.model.x[k], NOTATION) for k in subject.plane)
    return Scene(view, marks, x, y, key, is_square=True)


def widened(view: Array, point: Array) -> Array:
    """The least square that holds the view, and the point with a little room."""
    room = 0.04 * np.ptp(view[0])
    low, high = np.minimum(view[:, 0], point - room), np.maximum(view[:, 1], point + room)
    spare = (high - low).max() - (high - low)
    return np.column_stack([low - spare / 2, high + spare / 2])


@lru_cache(maxsize=4)
def _outlines(geometry: Geometry, plane: Plane, marginal: bool, *ends: float) -> tuple[Array, Array]:
    view = np.reshape(ends, (2, 2))
    wider = view + 0.05 * np.ptp(view[0]) * np.array([-1, 1])  # or the view's edge would look like a bound
    return outline(geometry, plane, wider, False, marginal), outline(geometry, plane, wider, True, marginal)


def _posterior(subject: Subject) -> tuple[list[list[Array]], str]:
    """Its contours, and what they are of."""
    foot = "the arrows' foot" if subject.derivation.geometry.restricted else "x*"
    note = ": marginal, from draws" if subject.marginal else f": slice through {foot}"
    try:
        rings = below(subject.surface, LEVELS)
    except PrecisionError:
        return [[] for _ in LEVELS], ": the slice misses the domain's interior"
    return rings, note * (subject.derivation.model.p > 2)


def _in_domain(subject: Subject, rings: list[Array]) -> Array:
    outer = np.vstack([np.zeros((0, 2)), *rings])
    if not len(outer) or not (width := np.ptp(outer, axis=0)).all():
        return outer
    domain = subject.outline(np.column_stack([outer.min(axis=0) - width, outer.max(axis=0) + width]), solutions=False)
    edges, steps = np.roll(domain, -1, axis=0) - domain, outer[:, None] - domain
    return outer[(edges[:, 0] * steps[..., 1] >= edges[:, 1] * steps[..., 0]).all(axis=1)]


def _arrows(subject: Subject) -> Iterator[tuple[Array, str, str]]:
    """The paper's V where its scales are right, or else W. A block shows the columns that the plane sees best."""
    geometry = subject.derivation.geometry
    is_right = subject.with_paper and geometry.construction.verdict(False) in ("holds", "support too large")
    letter, basis = ("V", geometry.transform.V) if is_right else ("W", geometry.basis)
    columns = basis.whole.floats[list(subject.plane)] / np.linalg.norm(basis.whole.floats, axis=0)
    blocks, sizes = np.array(basis.block_of), np.linalg.norm(columns, axis=0)
    best = [sizes[i] == sizes[blocks == k].max() for i, k in enumerate(blocks)]
    shown = sorted(np.flatnonzero(sizes > 1e-9), key=lambda i: not best[i])
    units = columns / np.maximum(sizes, 1e-9)
    shown = [i for n, i in enumerate(shown) if all(units[:, i] @ units[:, j] < 0.99 for j in shown[:n])]
    for i in shown[: len(Block)]:
        k = basis.block_of[i]
        yield ARROW * units[:, i], f"{letter}{lowered(k)}: {k.label(basis.prior_is_fixed)}", SCALE_COLOURS[k]


def marked_points(subject: Subject, data: Array | None = None) -> Mapping[str, Array]:
    geometry, tables = subject.derivation.geometry, subject.derivation.model.tables
    star = geometry.solution.x_star.floats[:, 0]
    points = {"x0": np.broadcast_to(tables["x0"].floats, len(star))} if "x0" in tables else {}
    points |= {"x_true": geometry.truth.x_true.floats[:, 0]} if geometry.truth.is_given else {}
    points |= {} if data is None else {"data": data}
    return {name: point[list(subject.plane)] for name, point in (points | {"x_star": star}).items()}


def _fitted(held: Array, star: Array, reach: Array) -> Array:
    """A square that holds some points with a margin, and also x* + reach times its own side."""
    held = np.array([held.min(axis=0), held.max(axis=0)])
    side = np.ptp(held, axis=0).max() or 1
    for _ in range(12):  # what must fit grows with the side, but more slowly
        whole = np.vstack([held - MARGIN * side, held + MARGIN * side, star + reach * side])
        side = max(side, np.ptp(whole, axis=0).max())
    return whole.min(axis=0)[:, None] + np.array([-0.02, 1.02]) * side


def _frames(view: Array, fitted: Array, held: Array, star: Array, reach: Array) -> bool:
    whole = np.vstack([held, star + reach * np.ptp(view[0])])
    return bool(((view[:, 0] < whole) & (whole < view[:, 1])).all() and np.ptp(view[0]) < 3 * np.ptp(fitted[0]))
