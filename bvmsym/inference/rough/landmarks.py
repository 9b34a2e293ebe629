"""The hyperplanes about which a density's formulas change: their wells, kinks and poles, each with its width.

Whatever is narrow in a formula lies at a zero or a turning point of one of its sums. Those are found from the inside
out, each on a grid that closes in on the ones before.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import sympy

from bvmsym.arrays import Array
from bvmsym.formulas.convexity import singularities
from bvmsym.formulas.terms import derivative
from bvmsym.inference.quadrature.panels import Columns
from bvmsym.inference.rough.ridges import Formulas, Ridges, flushed

SMOOTH, KINK, SINGULAR = range(3)
POINTS = 100_000  # of one search, which sets the grid's spacing


@dataclass(frozen=True, eq=False)
class Landmarks(Columns):
    """Each is the plane form @ (1, x) = 0. Widths and reaches are in the units of its form."""

    forms: Array
    widths: Array
    """The distance at which the term has changed by 1, or has changed its shape."""
    reaches: Array
    """The distance beyond which the term has no other scale."""
    kinds: Array

    @classmethod
    def none(cls, size: int) -> Landmarks:
        return cls(np.zeros((0, size + 1)), np.zeros(0), np.zeros(0), np.zeros(0, dtype=int))

    def merged(self) -> Landmarks:
        """Each plane once, with the finest width and the roughest kind that it has."""
        if not len(self):
            return self
        scale, groups = parallel(self.forms[:, 1:], self.forms[:, :1])
        widths, reaches, kinds = np.full(groups.max() + 1, np.inf), *np.zeros((2, groups.max() + 1))
        np.minimum.at(widths, groups, self.widths / np.abs(scale))
        np.maximum.at(reaches, groups, self.reaches / np.abs(scale))
        np.maximum.at(kinds, groups, self.kinds)
        first = np.unique(groups, return_index=True)[1]
        unit = np.abs(scale[first])
        return Landmarks(self.forms[first], widths * unit, reaches * unit, kinds.astype(int))


def parallel(rows: Array, further: Array | None = None) -> tuple[Array, Array]:
    """Each row's leading entry, and a label that rows share when they are multiples, with any further columns too."""
    scale = rows[np.arange(len(rows)), (rows != 0).argmax(axis=1)]
    whole = rows if further is None else np.hstack([rows, further])
    mantissas, exponents = np.frexp(whole / scale[:, None])
    return scale, np.unique(np.ldexp(mantissas.round(13), exponents) + 0.0, axis=0, return_inverse=True)[1].ravel()


def all_landmarks(formulas: Formulas) -> Landmarks:
    found = [marks for s in formulas.sums for marks in landmarks(s, one_well=s in formulas.likelihood)]
    return Landmarks.joined([Landmarks.none(formulas.size), *found]).merged()


def landmarks(ridges: Ridges, one_well: bool = False) -> Iterator[Landmarks]:
    """`one_well` says that each term falls and then rises, as the loss of every noise family does."""
    rough = dict.fromkeys((part.args[0] for part in ridges.formula.atoms(sympy.Abs)), KINK)
    for argument, _ in singularities(ridges.formula):
        rough[argument] = SINGULAR
    for power in ridges.formula.atoms(sympy.Pow):
        if isinstance(power.base, sympy.Abs) and not power.exp.is_Integer:
            rough[power.base.args[0]] = SINGULAR
    for direction in set(ridges.directions):
        profile = _Profile(ridges, direction)
        # A part in several directions, such as log(x² + y²), is roughest where their forms vanish together.
        shared = max((kind for part, kind in rough.items() if not profile.holds(part)), default=SMOOTH)
        # A product such as x²y² has a ridge that narrows without end, about the plane of either factor.
        shared = max(shared, SMOOTH if ridges.is_radial else KINK)
        for part in profile.largest_parts(ridges.formula):
            yield profile.landmarks(part, rough, shared, one_well)


@dataclass(frozen=True, eq=False)
class _Profile:
    """The terms along one direction, as functions of t, the value of that direction's own variable."""

    ridges: Ridges
    direction: int

    @property
    def own(self) -> list[int]:
        return [k for k, direction in enumerate(self.ridges.directions) if direction == self.direction]

    def holds(self, part: sympy.Expr) -> bool:
        return part.free_symbols & set(self.ridges.variables) <= {self.ridges.variables[k] for k in self.own}

    def largest_parts(self, part: sympy.Expr) -> set[sympy.Expr]:
        """Those that vary along this direction alone."""
        if not part.has(*(self.ridges.variables[k] for k in self.own)):
            return set()
        if self.holds(part):
            return {part}
        if part.is_Add or part.is_Mul:
            own, others = sympy.sift(part.args, self.holds, binary=True)
            return self.largest_parts(part.func(*own)).union(*map(self.largest_parts, others))
        return set().union(*map(self.largest_parts, part.args))

    def landmarks(self, part: sympy.Expr, rough: dict[sympy.Expr, int], shared: int, one_well: bool) -> Landmarks:
        forms, variables = self.ridges.forms, self.ridges.variables
        every = np.flatnonzero(forms[:, self.direction, 1:].any(axis=1))
        rates, shifts = self._lines()
        found = []
        for k in (k for k in self.own if part.has(variables[k])):
            terms = every[rates[every, k] != 0]
            kind = max(shared, *(kind for z, kind in rough.items() if z.subs(variables[k], 0) == 0), SMOOTH)
            found.append((terms, -shifts[terms, k] / rates[terms, k], np.full(len(terms), kind)))
        sums = [inner for inner in sympy.postorder_traversal(part) if inner.is_Add and inner.has(*variables)]
        searches = [(inner, 0) for inner in sums if inner in rough or not one_well]
        searches += [(z, 0) for z in rough if self.holds(z) and z.has(*variables) and not z.is_Symbol]
        searches += [(inner, 1) for inner in (*([] if one_well else sums), part)]
        for inner, order in dict.fromkeys(searches):
            if not inner.has(sympy.sin, sympy.cos, sympy.tan):  # their endless wells show on any grid
                terms, levels, _ = map(np.concatenate, zip(*found, strict=True))
                terms, levels = _roots(self._function(inner, order), terms, levels)
                found.append((terms, levels, np.full(len(terms), SMOOTH if order else rough.get(inner, SMOOTH))))
        for tangent in part.atoms(sympy.tan):
            terms, levels, _ = map(np.concatenate, zip(*found, strict=True))
            terms, levels = _tangent_poles(self._function(tangent.args[0], 0), terms, levels)
            found.append((terms, levels, np.full(len(terms), SINGULAR)))
        terms, levels, kinds = map(np.concatenate, zip(*found, strict=True))
        planes = forms[terms, self.direction].copy()
        planes[:, 0] = flushed(planes[:, 0] - levels, np.abs(levels))
        weight = self.ridges.weight if part == self.ridges.formula else 1.0
        widths, reaches = _scales(self._function(part, 0), terms, levels, weight)
        return Landmarks(planes, widths, reaches, kinds)

    def _lines(self) -> tuple[Array, Array]:
        """Each variable of each term, as rate * t + shift."""
        forms = self.ridges.forms
        base = forms[:, self.direction]
        column, every = 1 + np.abs(base[:, 1:]).argmax(axis=1), np.arange(len(forms))
        with np.errstate(all="ignore"):
            rates = np.nan_to_num(forms[every, :, column] / base[every, column, None], posinf=0, neginf=0)
        return rates, flushed(forms[:, :, 0] - rates * base[:, :1], np.abs(forms[:, :, 0]))

    def _function(self, part: sympy.Expr, order: int) -> Callable[[Array, Array], Array]:
        """The part or its slope, for some terms, at values of t with those terms along the last axis."""
        rates, shifts = self._lines()

        def function(terms: Array, t: Array) -> Array:
            chosen = self.ridges[terms]
            with np.errstate(all="ignore"):
                z = [rate * t + shift for rate, shift in zip(rates[terms].T, shifts[terms].T, strict=True)]
                if not order:
                    return chosen.at(z, part)
                slopes = (rates[terms, k] * chosen.at(z, derivative(part, chosen.variables[k])) for k in self.own)
                return sum(slopes, np.zeros(1))

        return function


def _steps(count: int) -> Array:
    """Distances over the range of floats, as closely spaced as so many centres allow."""
    return np.geomspace(1e-120, 1e120, int(np.clip(POINTS / max(count, 1), 120, 1600)))[:, None]


def _roots(function: Callable[[Array, Array], Array], terms: Array, centres: Array) -> tuple[Array, Array]:
    """Where each term's function changes sign, apart from the centres themselves."""
    steps = _steps(len(terms))
    grid = centres + np.vstack([-steps, steps])
    signs = np.sign(function(terms, grid))
    known = np.abs(signs) == 1
    owner, t, signs = np.broadcast_to(np.arange(len(terms)), grid.shape)[known], grid[known], signs[known]
    order = np.lexsort((t, terms[owner]))
    owner, t, signs = owner[order], t[order], signs[order]
    (i,) = np.nonzero((terms[owner[:-1]] == terms[owner[1:]]) & (signs[:-1] != signs[1:]))
    i = i[(owner[i] != owner[i + 1]) | (t[i] > centres[owner[i]]) | (t[i + 1] < centres[owner[i]])][: POINTS // 50]
    low, high, fractions = t[i], t[i + 1], np.linspace(0, 1, 18)[:, None]
    for _ in range(15 if len(i) else 0):
        inner = low + (high - low) * fractions
        same = (np.sign(function(terms[owner[i]], inner[1:-1])) == signs[i]).cumprod(axis=0).sum(axis=0)
        low, high = inner[same, np.arange(len(i))], inner[same + 1, np.arange(len(i))]
    return terms[owner[i]], high


def _tangent_poles(angle: Callable[[Array, Array], Array], terms: Array, centres: Array) -> tuple[Array, Array]:
    """The first few, which stand for all."""

    def at(pole: float) -> tuple[Array, Array]:
        return _roots(lambda which, t: angle(which, t) - pole, terms, centres)

    found = [at((k + 0.5) * np.pi) for k in range(-3, 3)]
    return np.concatenate([terms for terms, _ in found]), np.concatenate([levels for _, levels in found])


def _scales(
    function: Callable[[Array, Array], Array], terms: Array, levels: Array, weight: float
) -> tuple[Array, Array]:
    """The width and the reach about each level, from how the function's change grows with the distance."""
    steps = _steps(4 * len(terms))
    ratio = np.log(steps[1, 0] / steps[0, 0])
    with np.errstate(all="ignore"):
        values = weight * np.array([function(terms, levels + side * steps) for side in (1, -1)])
        change = np.abs(values - weight * function(terms, levels))
        clear = np.isfinite(change) & (change > 1e-9 * np.abs(values)) & (steps > 1e-12 * np.abs(levels))
        order = np.diff(np.log(np.where(clear, change, np.nan)), axis=1) / ratio
        first = np.take_along_axis(order, np.isfinite(order).argmax(axis=1)[:, None], axis=1)
        done = (clear & (change >= 1))[:, :-1] | (order < first / 2)
        widths = np.where(done, steps[:-1], np.inf).min(axis=(0, 1))
        # Against the logarithm of the distance, a power tail is straight. Past a change of 1,000 nothing is left.
        rise = np.diff(values, axis=1)
        bent = np.abs(np.diff(rise, axis=1)) > 0.01 * ratio + 1e-9 * np.abs(values[:, 1:-1])
        bent &= np.abs(rise[:, :-1]) < 1000 * ratio
    return widths, np.where(bent, steps[2:], 0).max(axis=(0, 1))
