"""The spans of a nested integral: their first layout along an arm, their halving, and the rules that measure them."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from numpy.polynomial import chebyshev, legendre

from bvmsym.arrays import Array
from bvmsym.inference.quadrature.panels import LINEAR, LOGARITHMIC, Spans
from bvmsym.inference.rough.anchors import Arms

EDGES = np.cumsum([0, 1.5, 2, 3.5, 6, *10 * 1.5 ** np.arange(10)])
"""Of the first panels, in the logarithm of the distance over the anchor's width."""
NOTHING = -1e300


@dataclass(frozen=True, eq=False)
class Pending(Spans):
    arm: Array
    opens: Array
    """1 where the arm goes on to infinity from this span, and -1 where it goes on to a pole."""


@dataclass(frozen=True, eq=False)
class Measured(Pending):
    """The series and the error are in units of exp(level)."""

    level: Array
    series: Array
    error: Array

    @property
    def log_mass(self) -> Array:
        return self.level + floored_log(2 * self.series[:, 0])


def first_spans(arms: Arms, farthest: float) -> Pending:
    """Out to the anchor's width a span is linear, unless the anchor is singular. Past that, spans are logarithmic."""
    is_open = np.isinf(arms.length)
    width = np.where(np.isfinite(arms.width), arms.width, np.where(is_open, 1.0, arms.length))
    width = np.where(arms.length < 2.5 * width, arms.length, width)
    start = np.log(width)
    stop = np.where(is_open, np.minimum(np.log(np.maximum(arms.reach, width)) + 1.4, farthest), np.log(arms.length))
    stop = np.where(is_open, np.maximum(stop, start + 1), stop)
    edges = start[:, None] + EDGES
    edges[:, 1:] = np.where(edges[:, 1:] > stop[:, None] - 0.7, stop[:, None], edges[:, 1:])
    arm, k = np.nonzero(np.diff(edges, axis=1) > 0)
    opens = 1 * (is_open[arm] & (edges[arm, k + 1] == stop[arm]))
    outer = Pending(np.full(len(arm), LOGARITHMIC), edges[arm, k], edges[arm, k + 1], arm, opens)
    singular = arms.is_singular
    a, b = np.where(singular, start - 4, 0), np.where(singular, start, width)
    inner = Pending(np.where(singular, LOGARITHMIC, LINEAR), a, b, np.arange(len(arms)), -1 * singular)
    return Pending.joined([inner, outer])


def halves(spans: Pending, logs: Array) -> tuple[Pending, Pending]:
    """A span whose density crowds against one end is cut nearer to that end."""
    share = np.select(
        [logs[0] - logs[2:].max(axis=0, initial=-np.inf) > 2, logs[-1] - logs[:-2].max(axis=0, initial=-np.inf) > 2],
        [0.125, 0.875],
        0.5,
    )
    cut = spans.a + share * (spans.b - spans.a)
    return replace(spans, b=cut, opens=np.minimum(spans.opens, 0)), replace(
        spans, a=cut, opens=np.maximum(spans.opens, 0)
    )


def highest_between(logs: Array) -> Array:
    """How high the logarithm may rise between the nodes: at each local top, by what it falls beside it."""
    padded = np.concatenate([logs[2:3], logs, logs[-3:-2]])
    left, right = (np.where(side > NOTHING / 2, logs - side, 0) for side in (padded[:-2], padded[2:]))
    rise = 2 * np.maximum(left, right)
    rise[[0, -1]] /= 2
    return np.where((left >= 0) & (right >= 0), logs + rise, NOTHING).max(axis=0)


def floored_log(values: Array) -> Array:
    with np.errstate(divide="ignore"):
        return np.maximum(np.log(values), NOTHING)


def log_sums(logs: Array, groups: Array, count: int) -> Array:
    top = np.full(count, NOTHING)
    np.maximum.at(top, groups, logs)
    return np.maximum(top + floored_log(np.bincount(groups, np.exp(logs - top[groups]), count)), NOTHING)


@dataclass(frozen=True)
class Rule:
    nodes: Array
    weights: Array
    to_series: Array


@cache
def rule_of(order: int, closed: bool) -> Rule:
    """Gauss's, or one whose nodes all but reach the ends."""
    if closed:
        nodes = (1 - 1e-9) * chebyshev.chebpts2(order)
        to_series = np.linalg.inv(legendre.legvander(nodes, order - 1)).T
        return Rule(nodes, 2 * to_series[:, 0], to_series)
    nodes, weights = legendre.leggauss(order)
    return Rule(nodes, weights, legendre.legvander(nodes, order - 1) * weights[:, None] * (np.arange(order) + 0.5))
