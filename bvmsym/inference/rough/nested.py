"""Nested Gauss-Legendre quadrature over a whole polyhedron, in panels that widen geometrically from each anchor.

It works with logarithms, so that a peak between two nodes shows even where the density at both is next to nothing.
An arm to infinity, or into a pole, goes on until the density has settled to a power, which is then summed exactly.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from bvmsym.arrays import Array
from bvmsym.errors import ImproperPosteriorError, PrecisionError, TooLargeError
from bvmsym.inference.centre import out_of_range
from bvmsym.inference.quadrature.panels import POWER, Panels, inverted
from bvmsym.inference.rough.anchors import Arms, Arrangement
from bvmsym.inference.rough.curves import Curve, cut
from bvmsym.inference.rough.spans import (
    NOTHING,
    Measured,
    Pending,
    first_spans,
    floored_log,
    halves,
    highest_between,
    log_sums,
    rule_of,
)

TOLERANCE = {1: 1e-11, 2: 1e-8, 3: 1e-5}
ORDERS = {1: (18,), 2: (18, 18), 3: (18, 14, 14)}
WORK = 6e8
"""Values of forms, past which one integral gives up: some ten seconds."""
AT_ONCE = 400_000
ROUNDS = 70
FARTHEST = (300, 330, 345)  # the logarithm of a distance, for each coordinate
RUNGS = np.array([-2, -1, 0, 1, 2, 3, 4, 6, 8, 16, 32, 64, 128])
CLIFF = 1e7
"""A fall so deep is a cliff, such as exp(-eᶻ) has. Where all ridges have anchors, no peak is sought behind it."""


class Nested:
    """The integral of exp(-E). `value` gives E from the arrangement's forms, along the last axis."""

    def __init__(
        self,
        arrangement: Arrangement,
        curves: Sequence[Curve],
        value: Callable[[Array], Array],
        has_joint_terms: bool,
        tolerance: float | None = None,
    ) -> None:
        """A formula in several directions can change its power anywhere along a line, and so none is trusted."""
        self.has_joint_terms = has_joint_terms
        self.arrangement, self.value, self.size = arrangement, value, arrangement.size
        self.log_tolerance, self.work = np.log(tolerance or TOLERANCE[self.size]), WORK
        self.moment: tuple[int, float, float] = (0, 0.0, 1.0)
        self.farthest: list[float] = list(FARTHEST)
        self.is_lost = False
        """Whether some line may have had its mass out of range."""
        self.curves: list[list[Curve]] = [[] for _ in range(self.size)]
        """Each at the last coordinate that moves it."""
        for curve in curves:
            slopes = arrangement.forms[np.add(curve.first, curve.held), 1:]
            self.curves[np.flatnonzero(slopes.any(axis=0)).max(initial=0)].append(curve)

    def marginal(self, log_guess: float, order: int, centre: float, unit: float) -> tuple[Panels, float]:
        """The first coordinate's panels, in units of the exponential of the number that goes with them.

        They are good for the moments up to an order, for a law that lies within some units of the centre.
        """
        self.moment = order, centre, unit
        arms, found = self._line_panels(self.arrangement.origin, np.array([log_guess + self.log_tolerance]))
        level, arms = float(found.log_mass.max()), arms[found.arm]
        if level < NOTHING / 2:
            raise PrecisionError("No point of positive density could be placed in double precision. Change the units.")
        scale, origin = np.exp(found.level - level), arms.parts[:, 0, 0]
        series, error = found.series * scale[:, None], found.error * scale
        panels = Panels(found.kind, found.a, found.b, origin, arms.side, series, error)
        return panels[np.lexsort((panels.side * panels.distance(np.zeros(1)), origin))], level

    def far_out(self, floor: float) -> Iterator[tuple[float, float]]:
        """Ever farther to the right, the logarithms of the distance and of the first coordinate's density.

        It ends where double precision fails, or with a density of -inf once that is below the floor.
        """
        arms, self.work = self._arms(self.arrangement.origin), WORK / 3
        arm = arms[np.isinf(arms.length) & (arms.side > 0)]
        if not len(arm):
            yield 0.0, -np.inf
            return
        width = np.nan_to_num(arm.width[0], posinf=1)
        near, far = np.log([[width], [max(arm.reach[0], width)]]) + RUNGS
        for rung in (rungs := np.append(near[near < far[0] - 1], far))[rungs < FARTHEST[0]]:
            self.is_lost, least = False, floor - 5 * max(rung - rungs[0], 0) - rung
            try:
                level, error = np.ravel(self._sampled(arm, np.exp([[rung]]), np.array([[least - 20]])))
            except (PrecisionError, TooLargeError):
                return
            if self.is_lost if level < least else error > level - 6:
                return
            yield rung, level if level >= least else -np.inf

    def log_density(self, t: float) -> float:
        """Of the first coordinate, unnormalised, and with its relative accuracy however small it is."""
        arms, self.work = self._arms(self.arrangement.origin), WORK
        distances = arms.side * (t - arms.parts[:, 0, 0])
        best = np.where(distances >= 0, distances, np.inf).argmin(axis=0, keepdims=True)
        return float(self._sampled(arms[best], distances[None, best], np.full((1, 1), -np.inf))[0][0, 0])

    def draw(self, count: int, rng: np.random.Generator, guess: float) -> Array:
        """Independent draws, each coordinate from its law given those before. `guess` is at the mass's logarithm."""
        points = self._drawn(self.arrangement.origin, rng.random((1, count)), guess + self.log_tolerance - 5)
        for depth in range(1, self.size):
            groups = np.array_split(points, 1 + count // self._lines_at_once(depth))
            points = np.concatenate([self._drawn(some, rng.random((len(some), 1))) for some in groups if len(some)])
        return points[:, :, : self.size].sum(axis=1)

    def _drawn(self, parts: Array, chances: Array, floor: float = -np.inf) -> Array:
        """`chances` has a row for each line."""
        arms, found = self._line_panels(parts, np.full(len(parts), floor))
        found = found[np.argsort(arms.line[found.arm], kind="stable")]
        line = arms.line[found.arm]
        share = np.exp(found.log_mass - log_sums(found.log_mass, line, len(parts))[line])
        ends, first = np.cumsum(share), np.searchsorted(line, np.arange(len(parts) + 1))
        targets = (ends - share)[first[:-1], None] + chances
        which = np.clip(np.searchsorted(ends, targets), first[:-1, None], first[1:, None] - 1).ravel()
        chosen, within = found[which], 1 - (ends[which] - targets.ravel()) / np.maximum(share[which], 1e-300)
        distance = chosen.distance(inverted(chosen.series, 2 * chosen.series[:, 0] * np.clip(within, 1e-16, 1 - 1e-16)))
        distance = np.clip(distance, *np.exp([-FARTHEST[0], FARTHEST[0]]))
        return self._stepped(arms[chosen.arm], distance[None])

    def _stepped(self, arms: Arms, distances: Array) -> Array:
        """The parts of points along arms. The arms lie along the last axis of the distances."""
        steps = self._steps(arms, distances)[..., None, :]
        parts = np.concatenate([np.broadcast_to(arms.parts, (len(distances), *arms.parts.shape)), steps], axis=2)
        return parts.reshape(-1, *parts.shape[2:])

    def _steps(self, arms: Arms, distances: Array) -> Array:
        depth = arms.parts.shape[1] - 1
        rates = self.arrangement.levels[depth].rates
        steps = (arms.side * distances)[..., None] * rates
        for curve in self.curves[depth]:
            steps[..., curve.column] = curve.along(arms, rates).value(distances)
        return steps

    def _arms(self, parts: Array) -> Arms:
        depth = parts.shape[1] - 1
        level = self.arrangement.levels[depth]
        arms = level.arms(parts, merged=not self.has_joint_terms)
        if self.curves[depth]:
            arms, is_lost = cut(arms, self.curves[depth], level.rates)
            self.is_lost |= is_lost
            self.work -= len(arms) * 1000
        return arms

    def _lines_at_once(self, depth: int) -> int:
        anchors = len(self.arrangement.levels[depth].sets)
        return max(1, AT_ONCE // (anchors * (anchors + 4 * len(self.arrangement.forms))))

    def _line_panels(self, parts: Array, floors: Array) -> tuple[Arms, Measured]:
        """For the lines through some points. An error below a line's floor, a logarithm, does not matter."""
        depth, count = parts.shape[1] - 1, len(parts)
        # Where a line grazes a curve the integral along it jumps, and that may happen just inside a span's end.
        arms, rule = self._arms(parts), rule_of(ORDERS[self.size][depth], closed=any(self.curves[depth + 1 :]))
        pending, kept = first_spans(arms, self.farthest[depth]), []
        order = 0 if depth else self.moment[0]
        settled, totals = np.full((2, 2, count), NOTHING)
        guess = floors - self.log_tolerance
        for rounds in range(ROUNDS + 1):
            line, distances = arms.line[pending.arm], pending.distance(rule.nodes[:, None])
            weights = self._weights(arms, pending, distances) if order else np.zeros(distances.shape)
            stretch = np.log(pending.stretch(rule.nodes[:, None], distances))
            allowed = np.minimum(np.maximum(totals[0], guess)[line], np.maximum(totals[1], guess)[line] - weights)
            logs, inherited = self._sampled(arms[pending.arm], distances, allowed + self.log_tolerance - stretch - 1)
            logs = np.maximum(logs + stretch, NOTHING)
            level = logs.max(axis=0)
            heights = np.exp(logs - level)
            series, inherited = heights.T @ rule.to_series, rule.weights @ np.exp(inherited + stretch - level)
            error = 2 * np.abs(series[:, -2:]).sum(axis=1)
            masses = level + floored_log(
                np.array([2 * series[:, 0], rule.weights @ np.exp(logs - level + weights - weights.max(axis=0))])
            )
            masses[1] += weights.max(axis=0)
            totals = np.logaddexp(settled, [log_sums(row, line, count) for row in masses])
            guess = guess if depth else totals[0]
            total, floor = totals[0, line], guess[line] + self.log_tolerance
            allowed = np.minimum(total, totals[1, line] - weights.max(axis=0)) + self.log_tolerance
            allowed = np.maximum(allowed, floor) if depth else allowed
            # Even a line that does not count must show its level roughly, for the sake of the lines beside it.
            peak = highest_between(logs)
            hidden = (peak > level + 5) & (
                peak > np.minimum(allowed, total + (allowed - total) / 10 * np.where(allowed > total, 1, 10))
            )
            hidden &= self.has_joint_terms | (allowed - level < CLIFF)
            good = ~hidden & ((level + floored_log(error) <= allowed) | (error <= inherited))
            good |= (rounds == ROUNDS) | (pending.b - pending.a < 1e-13 * np.abs(pending.b))
            self.is_lost |= bool((good & hidden).any())
            found = Measured(**vars(pending), level=level, series=series, error=error + inherited)
            ends = good & (pending.opens != 0)
            further, remainders = self._continued(
                found[ends], logs[:, ends], rule.nodes, allowed[ends], depth, rounds == ROUNDS
            )
            kept += [found[good], remainders]
            settled = np.logaddexp(settled, [log_sums(row[good], line[good], count) for row in masses])
            pending = Pending.joined([further, *halves(pending[~good], logs[:, ~good])])
            if not len(pending):
                break
        return arms, Measured.joined(kept)

    def _weights(self, arms: Arms, spans: Pending, distances: Array) -> Array:
        """The logarithm of the factor by which an error counts in the highest moment."""
        order, centre, unit = self.moment
        t = arms.parts[spans.arm, 0, 0] + arms.side[spans.arm] * distances
        return order * np.log1p(np.abs(t - centre) / (3 * unit))

    def _sampled(self, arms: Arms, distances: Array, floors: Array) -> tuple[Array, Array]:
        """The logarithms of the integral over the remaining coordinates, and of its error, along arms."""
        depth, width = arms.parts.shape[1], len(self.arrangement.forms)
        logs, errors = np.full((2, *distances.shape), -np.inf)
        innermost = depth == self.size
        self.work -= distances.size * (width if innermost else len(self.arrangement.levels[depth].sets) ** 2)
        if self.work < 0:
            raise TooLargeError("The quadrature of this posterior would take too long.")
        step = max(1, (AT_ONCE // width if innermost else self._lines_at_once(depth)) // len(distances))
        for first in range(0, len(arms), step):
            some = slice(first, first + step)
            if innermost:
                steps = self._steps(arms[some], distances[:, some])
                logs[:, some] = -self.value(np.add(steps, arms.parts[some].sum(axis=1), out=steps))
                continue
            points = self._stepped(arms[some], distances[:, some])
            inner, found = self._line_panels(points, floors[:, some].ravel())
            for out, values in ((logs, found.log_mass), (errors, found.level + floored_log(found.error))):
                sums = log_sums(values, inner.line[found.arm], len(points))
                out[:, some] = np.where(sums > NOTHING / 2, sums, -np.inf).reshape(len(distances), -1)
        return logs, errors

    @np.errstate(over="ignore", divide="ignore")
    def _continued(
        self, ends: Measured, logs: Array, nodes: Array, allowed: Array, depth: int, last: bool
    ) -> tuple[Pending, Measured]:
        """At each open end, either the next span, or all the rest as a power of the distance."""
        half, farthest = (ends.b - ends.a) / 2, self.farthest[depth]
        logs = np.where(ends.opens > 0, logs, logs[::-1]) - np.log(half)
        near, mid = -len(nodes) // 4, len(nodes) // 2
        rate, before = ((logs[i] - logs[j]) / (half * (nodes[j] - nodes[i])) for i, j in ((near, -1), (mid, near)))
        edge = np.where(ends.opens > 0, ends.b, ends.a)
        level = logs[-1] - np.maximum(rate, 0) * half * (1 - nodes[-1])
        order = (0 if depth else self.moment[0]) * (ends.opens > 0)
        spare = np.maximum(rate - order, 1e-9)
        doubt = np.minimum(4 * np.abs(rate - before) + 1e-14 * (1 + np.abs(level)) / half, spare) / spare
        falls = rate > np.where(ends.opens > 0, 0, 0.01 + 10 * np.abs(rate - before))
        exhausted = last | (ends.opens * edge >= farthest - 1)
        # The density may yet rise towards infinity, and with a formula in several directions towards a pole too.
        may_rise = (ends.opens > 0) | self.has_joint_terms
        margin = np.where(falls | (exhausted & may_rise), 20, np.where(may_rise, np.inf, 1000))
        self.is_lost |= bool((exhausted & ~falls).any())
        negligible = (level < NOTHING / 2) | (level < allowed - margin)
        settled = (rate - order > 1e-9) & (level + np.log(doubt * np.maximum(rate, 1e-9) / spare**2) <= allowed)
        if depth and self.has_joint_terms:
            settled &= level - np.log(spare) <= allowed
        if not depth:  # the density beside a pole is wanted too, and not only its mass
            settled &= (ends.opens > 0) | (doubt < 10 * np.exp(self.log_tolerance))
        if (lost := exhausted & ~negligible & ~settled & ((doubt > 0.01) | (rate - order < 1e-7))).any():
            is_power = (np.abs(rate - before)[lost] < 1e-6).all() and not (depth and self.has_joint_terms)
            if is_power and (rate[lost] < 1e-6).all():
                raise ImproperPosteriorError(
                    "The posterior is improper: its density falls too slowly far out, or rises too fast at a pole.\n"
                    "Use a proper prior, or bound the domain."
                )
            raise out_of_range()
        done = negligible | settled | exhausted
        # A density that is level at a pole must not come out as zero or infinite there.
        rate = np.where((ends.opens < 0) & (np.abs(rate - 1) < 1e-4) & (np.abs(rate - 1) < 10 * doubt + 1e-9), 1, rate)
        is_void = negligible & ((ends.opens > 0) | ~falls)
        rate = np.clip(np.where(is_void, np.maximum(rate, order + 1), rate), 1e-9, 1e6)
        series = np.eye(1, len(nodes)) / (2 * rate[:, None])
        rest = Measured(
            np.full(len(ends), POWER),
            edge,
            ends.opens * rate,
            ends.arm,
            ends.opens,
            level,
            series,
            doubt * spare / rate**2,
        )
        beyond = np.clip(edge + ends.opens * np.maximum(3 * half, 3), -farthest, farthest)
        further = Pending(ends.kind, np.minimum(edge, beyond), np.maximum(edge, beyond), ends.arm, ends.opens)
        return further[~done], rest[done]
