"""Anchors on curved ridges: where a sum in several directions, such as y - x² or x² + y² - 9, vanishes or turns.

They are found afresh on each line. Beside its zero a sum is taken from its slope, so that it keeps its relative
accuracy on a ridge that is narrower than the spacing of floats.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import sympy

from bvmsym.arrays import Array
from bvmsym.formulas.convexity import singularities
from bvmsym.formulas.special import LogAddExp
from bvmsym.formulas.terms import derivative
from bvmsym.inference.rough.anchors import Arms
from bvmsym.inference.rough.ridges import Ridges
from bvmsym.symbols import OwnSymbol

GRID = np.exp(340 * np.sinh(np.linspace(-5.5, 5.5, 21)) / np.sinh(5.5))[:, None]
FINE = np.geomspace(0.02, 20, 60)[:, None]  # in widths
MOST_ZEROS = 8
PERIODIC = (sympy.sin, sympy.cos, sympy.tan)
CANCELS = 1e-5
OFF_CENTRE = 0.0269
"""Two arms share out the zeros between their anchors at a place that no symmetry can put a zero on."""


def unfolded(sums: Sequence[Ridges]) -> Iterator[tuple[Ridges, dict[sympy.Symbol, sympy.Expr]]]:
    """The same terms, with a further variable for each sum that can cancel, and the sums that those stand for."""
    for ridges in sums:
        found = dict.fromkeys(_cancelling(ridges, ridges.formula))
        names = {part: OwnSymbol(f"curve{k}", real=True) for k, part in enumerate(found)}
        if not names:
            yield ridges, {}
            continue
        whole = replace(
            ridges,
            formula=ridges.formula.xreplace(names),
            variables=(*ridges.variables, *names.values()),
            forms=np.pad(ridges.forms, ((0, 0), (0, len(names)), (0, 0))),
        )
        yield from ((whole[np.array([r])], {name: part for part, name in names.items()}) for r in range(len(whole)))


def _cancelling(ridges: Ridges, outer: sympy.Expr, is_inner: bool = False) -> Iterator[sympy.Expr]:
    """Sums, and inside other functions those that vanish away from the origin, such as log xy."""
    is_inner |= not (outer.is_Add or outer.is_Mul)
    for part in outer.args:
        if len(ridges.directions_in(part)) > 1:
            # Nothing happens at the zero of an exponent.
            may_vanish = part.is_Add or (is_inner and isinstance(part, (sympy.log, *PERIODIC)))
            if may_vanish and not (isinstance(outer, sympy.exp | LogAddExp) or part.is_nonnegative):
                yield part
            yield from _cancelling(ridges, part, is_inner)


@dataclass(frozen=True, eq=False)
class Curve:
    """One sum of one unfolded term, whose variables are the forms from `first` on."""

    term: Ridges
    name: sympy.Symbol
    sums: dict[sympy.Symbol, sympy.Expr]
    first: int

    @cached_property
    def column(self) -> int:
        return self.first + self.term.variables.index(self.name)

    @cached_property
    def held(self) -> list[int]:
        """The variables in the sum."""
        return [k for k, variable in enumerate(self.term.variables) if self.sums[self.name].has(variable)]

    @cached_property
    def is_singular(self) -> bool:
        return any(part.xreplace({self.name: 0}) == 0 for part, _ in singularities(self.term.formula))

    @cached_property
    def turns_once(self) -> bool:
        part = self.sums[self.name]
        return bool(part.is_polynomial() and sympy.total_degree(part) <= 2)

    @cached_property
    def size(self) -> sympy.Expr:
        return sympy.Add(*(sympy.Abs(part, evaluate=False) for part in self.sums[self.name].args))

    def along(self, arms: Arms, rates: Array) -> _Along:
        own = slice(self.first, self.first + len(self.term.variables))
        return _Along(self, arms.parts[:, :, own].sum(axis=1).T, rates[own, None] * arms.side, arms.zero == self.column)


@dataclass(frozen=True, eq=False)
class _Along:
    """A sum as a function of the distance along some arms, which lie along the last axis."""

    curve: Curve
    starts: Array
    rates: Array
    is_zero: Array
    """Whether it vanishes at the arm's anchor."""

    def __getitem__(self, arms: Array) -> _Along:
        return _Along(self.curve, self.starts[:, arms], self.rates[:, arms], self.is_zero[arms])

    def _at(self, distances: Array, formula: sympy.Expr) -> Array:
        z = [start + rate * distances for start, rate in zip(self.starts, self.rates, strict=True)]
        return self.curve.term.at(z, formula)

    def plain(self, distances: Array) -> Array:
        return self._at(distances, self.curve.sums[self.curve.name])

    def slope(self, distances: Array) -> Array:
        part, variables = self.curve.sums[self.curve.name], self.curve.term.variables
        moving = (k for k in self.curve.held if self.rates[k].any())
        return sum((self.rates[k] * self._at(distances, derivative(part, variables[k])) for k in moving), 0 * distances)

    @np.errstate(all="ignore")
    def value(self, distances: Array) -> Array:
        values, on = np.array(self.plain(distances)), self[self.is_zero]
        steps, plain = distances[..., self.is_zero], values[..., self.is_zero]
        near = np.abs(plain) < CANCELS * on._at(np.zeros(1), self.curve.size)
        values[..., self.is_zero] = np.where(near, steps * on.slope(steps / 2), plain)
        return values

    def widths(self, lengths: Array) -> Array:
        """The distance at which the sum has visibly changed its term, or infinity."""
        term, sums = self.curve.term, self.curve.sums
        there = [*self.starts[: -len(sums)], *(self._at(np.zeros(1), part) for part in sums.values())]

        def height(distances: Array) -> Array:
            there[self.curve.column - self.curve.first] = self.value(distances)
            return term.weight * term.at(there)

        ends = np.minimum(lengths, GRID[-1])
        base = height(0 * ends)
        enough = 0.05 * np.maximum(np.abs(base), np.fmin(np.abs(height(ends) - base), 1))
        found = _bisected(lambda d: ~(np.abs(height(d) - base) <= enough), GRID[0] + 0 * ends, ends, 11)
        return np.where(np.isfinite(base), found, np.inf)


@np.errstate(all="ignore")
def cut(arms: Arms, curves: Sequence[Curve], rates: Array) -> tuple[Arms, bool]:
    """The arms, with an anchor wherever a sum vanishes or turns. Also says whether a zero may be out of range."""
    grid, is_lost = GRID + 0 * arms.side, False
    if not all(curve.turns_once for curve in curves):
        grid = np.sort(np.vstack([grid, FINE * np.nan_to_num(arms.width, posinf=1)]), axis=0)
    grid = np.minimum(grid, shares := arms.length * (1 + OFF_CENTRE * arms.side))
    marks = [(np.arange(len(arms)), np.zeros(len(arms)), arms.zero)]
    for curve in curves[::-1]:  # from the inside out, each on a grid that holds what was found before
        along = curve.along(arms, rates)
        is_lost |= bool((np.abs(along.plain(grid[0])) > 1e140).any())
        for function, column in ((_Along.slope, -1), (_Along.plain, curve.column)):
            found = _crossings(function, along, grid)
            cell, arm = np.nonzero(found < shares)
            marks.append((arm, found[cell, arm], np.full(len(arm), column)))
            grid = np.sort(np.vstack([grid, found]), axis=0)[: len(grid) + np.bincount(arm).max(initial=0)]
    arm, distance, zero = map(np.concatenate, zip(*marks, strict=True))
    order = np.lexsort((distance, arm))
    old, distance, zero = arms[arm[order]], distance[order], zero[order]
    is_last, gap = np.diff(arm[order], append=-1) != 0, np.unique(old.gap, return_inverse=True)[1]
    between = 2 * old.length - np.bincount(gap, distance * is_last)[gap]
    ahead = np.where(is_last, between, np.diff(distance, append=0)) / 2
    behind = np.roll(np.where(is_last, 0, ahead), 1)
    old.parts[:, -1] += (old.side * distance)[:, None] * rates
    singular = np.where(distance > 0, np.isin(zero, [c.column for c in curves if c.is_singular]), old.is_singular)
    width, reach = old.width + distance, old.reach + distance
    forth = replace(old, length=ahead, width=width, reach=reach, is_singular=singular, zero=zero)
    both = Arms.joined([forth, replace(forth, side=-old.side, length=behind)])
    both = both[both.length > 0]
    widths = [np.where(both.is_singular, np.inf, c.along(both, rates).widths(both.length)) for c in curves]
    return replace(both, width=np.min([both.width, *widths], axis=0)), is_lost


@np.errstate(all="ignore")
def zeros_on_line(sums: Sequence[Ridges], origin: Array, line: Array, steps: Array) -> Iterator[Array]:
    """The points origin ± t line at which a sum vanishes, for t among some rising steps."""
    sides = np.array([1.0, -1.0])
    for term, named in unfolded(sums):
        starts, rates = term.forms[0] @ np.append(1, origin), term.forms[0, :, 1:] @ line
        for name in named:
            along = _Along(Curve(term, name, named, 0), np.outer(starts, sides**2), np.outer(rates, sides), sides == 0)
            found = sides * _crossings(_Along.plain, along, np.outer(steps, sides**2))
            yield origin + found[np.isfinite(found)][:MOST_ZEROS, None] * line


def _crossings(function: Callable[[_Along, Array], Array], along: _Along, grid: Array) -> Array:
    """Where the function changes sign in each cell of a grid, or NaN."""
    values = function(along, grid)
    above, known = values > 0, ~np.isnan(values)
    cell, arm = np.nonzero((above[:-1] != above[1:]) & known[:-1] & known[1:])
    found, some, start = np.full(grid[1:].shape, np.nan), along[arm], above[cell, arm]
    if len(arm):
        found[cell, arm] = _bisected(
            lambda d: (function(some, d) > 0) != start, grid[cell, arm], grid[cell + 1, arm], 60
        )
    return found


def _bisected(is_past: Callable[[Array], Array], low: Array, high: Array, steps: int) -> Array:
    """Among positive floats, which are ordered as their bits are."""
    low, high = low.view(np.int64), high.view(np.int64)
    for _ in range(steps):
        middle = low + (high - low) // 2
        past = is_past(middle.view(float))
        low, high = np.where(past, low, middle), np.where(past, middle, high)
    return high.view(float)
