"""A scan's image with a chosen region, and the laws of that region's mean."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from bvmsym.arrays import Array, Mask
from bvmsym.present.scenes.marks import GREY, INK, SCALE_COLOURS, Area, Curve, Dot, Entry, Mark, Pixels, Scene

TRUTH, CHOSEN = SCALE_COLOURS[0], SCALE_COLOURS[2]
SQUARE = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]]) / 2


def image_scene(image: Array, mask: Mask) -> Scene:
    places, count = np.argwhere(mask)[:, ::-1], int(mask.sum())
    region = Area([place + SQUARE for place in places], CHOSEN, 0.7)
    marks: list[Mark] = [
        Pixels(image),
        region,
        Dot(np.rint(places.mean(axis=0)), colour=CHOSEN, size=3, handle="pixel"),
    ]
    key = [
        Entry(f"the region: {count} pixel{'s' * (count > 1)}", region),
        Entry(f"white is 0, and black {image.max():.3g}"),
    ]
    return Scene(np.array([[0, image.shape[1]], [image.shape[0], 0]]) - 0.5, marks, "column", "row", key, True)


def laws_scene(true: Any, predicted: Mapping[str, Any], truth: float | None) -> Scene:
    heights, edges = np.histogram(true.sorted, 30, density=True)
    steps = np.column_stack([np.repeat(edges, 2), [0, *np.repeat(heights, 2), 0]])
    key, drawn = [Entry("posterior, from draws", Area([steps], GREY, 0.4))], [steps]
    for k, (name, law) in enumerate(predicted.items()):
        t = np.linspace(law.sorted[0], law.sorted[-1], 300)
        outside = np.mean((law.sorted < true.support[0]) | (law.sorted > true.support[1]))
        drawn.append(np.column_stack([[t[0], *t, t[-1]], [0, *law.pdf(t), 0]]))
        note = f", {outside:.0%} outside the domain" * bool(outside >= 0.01)
        key.append(Entry(name + note, Curve(drawn[-1], INK, is_dashed=k > 0)))
    points = np.vstack(drawn)
    top, ends = 1.1 * points[:, 1].max(), np.append(points[:, 0], [] if truth is None else truth)
    if truth is not None:
        key.append(Entry("truth", Curve(np.array([[truth, 0], [truth, top]]), TRUTH)))
    view = np.array([[ends.min(), ends.max()] + np.ptp(ends) * np.array([-0.04, 0.04]), [0, top]])
    return Scene(view, [entry.like for entry in key if entry.like], "the region's mean", None, key)
