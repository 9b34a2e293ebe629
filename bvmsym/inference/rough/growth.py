"""How fast a sum of formulas grows along a ray, read from bounds on it out to the end of double precision."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from bvmsym.arrays import Array
from bvmsym.formulas.enclosure import Enclosure
from bvmsym.inference.rough.landmarks import parallel
from bvmsym.inference.rough.ridges import Ridges, product

STEP = 1.5
RUNGS = np.exp(np.arange(-230, 690, STEP))
"""Distances along the ray."""
AT_ONCE = 400  # terms
SETTLED = 2e-6


class Growth(NamedTuple):
    """The sum grows as k log t, where k lies between `least` and `most`. Each has an entry for each ray."""

    least: Array
    most: Array
    degree: Array
    """Where k is infinite, the power of t that the sum grows as. Otherwise -1."""


def by_direction(sums: Sequence[Ridges], size: int) -> tuple[Array, Growth]:
    """For terms of one direction each: every direction and then its opposite, and the growth of its terms that way."""
    if not sums:
        return np.zeros((0, size)), Growth(*np.zeros((3, 0)))
    rows = np.vstack(
        [s.forms[np.arange(len(s)), np.abs(s.forms[:, :, 1:]).max(axis=2).argmax(axis=1), 1:] for s in sums]
    )
    scale, groups = parallel(rows)
    directions = (rows / scale[:, None])[np.unique(groups, return_index=True)[1]]
    total, ends = np.zeros((2, len(RUNGS), 2 * len(directions))), np.cumsum([len(s) for s in sums])
    for ridges, own in zip(sums, np.split(groups, ends[:-1]), strict=True):
        rates = ridges.forms[np.arange(len(ridges)), :, 1 + (directions[own] != 0).argmax(axis=1)]
        for side in (0, 1):
            _add(total, 2 * own + side, ridges, ridges.forms[:, :, 0], (-1) ** side * rates, RUNGS)
    return np.stack([directions, -directions], axis=1).reshape(-1, size), _growth(Enclosure(*total))


def along_rays(sums: Sequence[Ridges], start: Array, rays: Array, inwards: bool = False) -> Growth:
    """Of all the terms together, at start + t ray. `inwards` reads them at start + ray/t instead."""
    total = np.zeros((2, len(RUNGS), len(rays)))
    for ridges in sums:
        starts = product(ridges.forms, np.append(1, start))
        rates = product(ridges.forms[:, :, 1:], rays.T, 1e-9).transpose(2, 0, 1)
        which, terms = np.nonzero(rates.any(axis=2))
        _add(total, which, ridges[terms], starts[terms], rates[which, terms], 1 / RUNGS if inwards else RUNGS)
    return _growth(Enclosure(*total))


def tail_order(readings: Iterable[tuple[float, float]]) -> tuple[float, float, float]:
    """Bounds on a tail's order from points (log t, log density), and the last log t if they ended too soon."""
    rungs, levels = [], []
    for rung, level in readings:
        if level == -np.inf:
            return np.inf, np.inf, np.inf
        rungs.append(rung)
        levels.append(level)
    if len(rungs) < 3:
        return 0.0, np.inf, rungs[-1] if rungs else np.inf
    orders = -1 - np.diff(levels) / np.diff(rungs)
    order, drift, span = orders[-1], orders[-1] - orders[-2], rungs[-1] - rungs[0]
    if abs(drift) < SETTLED and span > 10:
        order = round(order) if abs(order - round(order)) < SETTLED else order
        return order, order, rungs[-1]
    # An order that still drifts, as beside a factor log t, may yet go that far again, and one that climbs has no end.
    climbs = drift > 0.1 * abs(order) or span < 30
    return order + min(3 * drift, 0), np.inf if climbs else order + max(3 * drift, 0), rungs[-1]


def _add(total: Array, groups: Array, ridges: Ridges, starts: Array, rates: Array, rungs: Array) -> None:
    """Add bounds on each term to those of its group, where its variables are starts + rates * rung."""
    for first in range(0, len(ridges), AT_ONCE):
        some = np.arange(first, min(first + AT_ONCE, len(ridges)))
        with np.errstate(all="ignore"):
            z = [start + rate * rungs[:, None] for start, rate in zip(starts[some].T, rates[some].T, strict=True)]
            lost = ~(np.abs(z) < 1e300).all(axis=0)
            low, high = ridges[some].bounds(z)
            np.add.at(total.T, groups[some], np.transpose([np.where(lost, -np.inf, low), np.where(lost, np.inf, high)]))


def _growth(bounds: Enclosure) -> Growth:
    """From the last rungs at which rounding leaves the sum in no doubt."""
    low, high = bounds
    every = np.arange(low.shape[1])
    with np.errstate(all="ignore"):
        doubt = high - low
        clear = np.isfinite(doubt) & (doubt <= 1e-7 + 1e-10 * np.abs(low))
        # A bounded doubt, such as a sine leaves, fades beside the logarithm.
        clear[8:] |= np.isfinite(doubt[8:]) & (np.abs(doubt[8:] - doubt[:-8]) <= 0.01 * doubt[:-8])
        last = len(low) - 1 - clear[::-1].argmax(axis=0)
        far = np.maximum(np.log(RUNGS[last]), 20)
        span = np.where(far > 100, far // (4 * STEP), 1).astype(int)
        (a, b, c), (A, B, C) = ([end[np.maximum(last - k * span, 0), every] for k in range(3)] for end in bounds)
        length = span * STEP
        least, most, earlier = (a - B) / length, (A - b) / length, (b + B - c - C) / (2 * length)
        slope, noise = (least + most) / 2, (most - least) + (C - c) / length
        drift = np.where(np.abs(slope - earlier) > noise, slope - earlier, 0) * far / length
        endless = (drift * slope > 0) & (np.abs(drift) > 0.1 * np.abs(slope))
        degree = np.nan_to_num(np.log(np.abs(slope / earlier)) / length, nan=np.inf)
        # A slope that still drifts, as that of log log t does, may yet go that far again.
        least, most = least + np.minimum(2 * drift, 0), most + np.maximum(2 * drift, 0)
    beyond = np.arange(len(low))[:, None] > last
    # A fall that ends where the formula stops being defined is no tail.
    way = np.where(endless & ~np.isnan(low[np.minimum(last + 1, len(low) - 1), every]), np.sign(slope), 0)
    way[(beyond & (high < -1e200)).any(axis=0)] = -1
    way[(beyond & ((low > 1e200) | np.isnan(low))).any(axis=0) & (way >= 0) | np.isnan(low[-100])] = 1
    way[(low[-100] > 1e200)] = 1
    unread = ~(np.isfinite(least) & np.isfinite(most))
    least, most = np.where(unread, -np.inf, least), np.where(unread, np.inf, most)
    infinite = np.where(way > 0, np.inf, -np.inf)
    degree = np.where(endless & (way == np.sign(slope)), degree, np.inf)
    return Growth(np.where(way, infinite, least), np.where(way, infinite, most), np.where(way, degree, -1))
