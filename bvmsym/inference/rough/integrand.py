"""A density of up to three unknowns, made ready for nested quadrature with any linear function of them outermost."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from bvmsym.algebra.cones.polyhedra import implied
from bvmsym.arrays import Array
from bvmsym.errors import PrecisionError, TooLargeError
from bvmsym.inference.mode import Expansions
from bvmsym.inference.neg_log_density import NegLogDensity
from bvmsym.inference.rough.anchors import Arrangement, tightest
from bvmsym.inference.rough.curves import Curve, unfolded
from bvmsym.inference.rough.landmarks import SMOOTH, Landmarks
from bvmsym.inference.rough.modes import Mode
from bvmsym.inference.rough.nested import Nested
from bvmsym.inference.rough.ridges import Formulas, Ridges, exactly, product, total

STIFF = 1e-9
"""The rounding in a plain sum of terms, past which they are taken as differences from their values at a mode."""
MOST_CONSTRAINTS = {1: 2, 2: 24, 3: 10}
MOST_ROUGH = {1: 400, 2: 60, 3: 12}
MOST_SMOOTH = {1: 200, 2: 10, 3: 6}
MOST_MODES = {1: 16, 2: 6, 3: 3}


@dataclass(eq=False)
class Integrand:
    formulas: Formulas
    expansions: Expansions
    landmarks: Landmarks
    modes: list[Mode]
    best: tuple[float, Array | None] = (np.inf, None)
    """The least value that has been met, and its place."""

    @cached_property
    def _parts(self) -> tuple[NegLogDensity | None, tuple[Ridges, ...]]:
        """What is taken as a difference, in the first mode's frame, and what is summed plainly."""
        frame, formulas = self.modes[0].frame, self.formulas
        likelihood, prior = (_doubt(sums, frame.origin) > STIFF for sums in (formulas.likelihood, formulas.prior))
        if likelihood and not prior and self.expansions.likelihood is not None:
            return self.expansions.likelihood(frame.origin).reframed(0 * frame.origin, frame.axes), formulas.prior
        return (frame.exponent, ()) if likelihood or prior else (None, formulas.sums)

    @cached_property
    def rounding(self) -> float:
        """Of the density, as a share of it."""
        main, worst = self.modes[0], 4 * _doubt(self._parts[1], self.modes[0].frame.origin)
        for other in self.modes[1:]:
            doubt = _doubt(self.formulas.sums, other.frame.origin) + _doubt(self.formulas.sums, main.frame.origin)
            worst = max(worst, 4 * doubt * np.exp(min(other.log_mass - main.log_mass + doubt + 5, 0)))
        if not worst < 0.01:
            raise PrecisionError(
                "The posterior has several modes, and double precision cannot weigh one against another.\n"
                "Use a larger sigma or gamma, or bound the domain to one of them."
            )
        return worst

    def value(self, x: Array) -> Array:
        """E, with no regard to the constraints."""
        forms = np.concatenate([np.ones((*x.shape[:-1], 1)), x], axis=-1) @ self._carried(self._parts[1]).T
        return self._from_forms(self._parts[1], forms, -np.inf)

    def _carried(self, sums: Sequence[Ridges]) -> Array:
        local = self._parts[0]
        forms = [s.forms[:, k] for s in sums for k in range(len(s.variables))]
        return np.vstack([*forms, *([_standardising(self.modes[0])] if local else [])])

    def _from_forms(self, sums: Sequence[Ridges], forms: Array, usual: float) -> Array:
        local = self._parts[0]
        ends = np.cumsum([len(s) for s in sums for _ in s.variables], dtype=int)
        columns = iter(np.split(forms, ends, axis=-1))
        rest = np.zeros(forms.shape[:-1]) if local is None else local.value(forms[..., -local.size :])
        return total(sums, [[next(columns) for _ in s.variables] for s in sums], rest, usual)

    def nested(self, row: Array, tolerance: float | None = None) -> tuple[Nested, Array]:
        """In coordinates t whose first is rowᵀx, with the matrix that takes t to x."""
        frame, size = self.modes[0].frame, len(row)
        pivot = int(np.abs(row * np.linalg.norm(frame.axes, axis=1)).argmax())
        others = np.delete(np.arange(size), pivot)
        to_x = np.eye(size)[:, [pivot, *others]]
        to_x[pivot] = np.append(1, -row[others]) / row[pivot]
        change = np.block([[np.eye(1, 1 + size)], [np.zeros((size, 1)), to_x]])
        landmarks, reach = self._chosen
        terms = list(unfolded(self._parts[1]))
        sums = [ridges for ridges, _ in terms]
        arrangement = Arrangement(
            product(self._facets, change),
            replace(landmarks, forms=product(landmarks.forms, change)),
            [_standardising(mode) @ change for mode in self._telling_modes],
            reach,
            product(self._carried(sums), change),
        )
        least = float(self.value(frame.origin))
        firsts = arrangement.planes + np.cumsum([0, *(len(s) * len(s.variables) for s in sums)])
        curves = [Curve(s, name, named, k) for (s, named), k in zip(terms, firsts, strict=False) for name in named]
        value = partial(self._noting_best, sums, arrangement.planes, least, to_x)
        return Nested(arrangement, curves, value, not all(s.is_one_way for s in self.formulas.sums), tolerance), to_x

    def _noting_best(self, sums: Sequence[Ridges], planes: int, least: float, to_x: Array, forms: Array) -> Array:
        values = self._from_forms(sums, forms[..., planes:], least)
        if (lowest := values.min()) < min(self.best[0], least):
            self.best = lowest, to_x @ forms[np.unravel_index(values.argmin(), values.shape)][: len(to_x)]
        return values

    @property
    def _telling_modes(self) -> list[Mode]:
        return [mode for mode in self.modes if mode.log_mass >= self.modes[0].log_mass - 200][
            : MOST_MODES[self.formulas.size]
        ]

    @cached_property
    def _facets(self) -> Array:
        rows, most = tightest(self.formulas.constraints), MOST_CONSTRAINTS[self.formulas.size]
        if len(rows) > 2 * self.formulas.size:
            kept = rows[:0]
            for row in rows:
                kept = kept if len(kept) and holds(kept, row[None]).item() else np.vstack([kept, row])
            for row in kept:
                others = kept[(kept != row).any(axis=1)]
                kept = others if holds(others, row[None]).item() else kept
            rows = kept
        if len(rows) > most:
            raise TooLargeError("The domain has too many faces for quadrature.")
        return rows

    @cached_property
    def _chosen(self) -> tuple[Landmarks, float]:
        """The landmarks that are worth an anchor, the narrowest first, and how far from the mode the others reach."""
        marks, frame, size = self.landmarks, self.modes[0].frame, self.formulas.size
        units = np.linalg.norm(marks.forms[:, 1:] @ frame.axes, axis=1)
        distances = np.abs(marks.forms @ np.append(1, frame.origin)) / units
        rough = marks.kinds != SMOOTH
        outside = np.zeros(len(marks), dtype=bool)
        if len(self._facets) and rough.any():
            outside[rough] = holds(self._facets, marks.forms[rough]) | holds(self._facets, -marks.forms[rough])
        cutting = np.flatnonzero(rough & ~outside)
        cutting = cutting[np.argsort(distances[cutting], kind="stable")][: MOST_ROUGH[size]]
        bounding = np.flatnonzero(outside)
        bounding = bounding[np.lexsort((distances[bounding], np.count_nonzero(marks.forms[bounding], axis=1)))][
            : 2 * size
        ]
        smooth = np.flatnonzero(~rough)
        smooth = smooth[np.argsort(marks.widths[smooth] / units[smooth], kind="stable")]
        # Among many rows the ridges of single ones are drowned, and only the prior's narrow wells may stand out.
        if len(smooth) > MOST_SMOOTH[size]:
            smooth = smooth[marks.widths[smooth] < units[smooth]][: MOST_SMOOTH[size]]
        chosen = np.concatenate([cutting, smooth, bounding])
        sizes = np.maximum(marks.reaches, np.nan_to_num(marks.widths, posinf=0))
        return marks[chosen], float(np.delete(distances + sizes / units, chosen).max(initial=0))


def holds(constraints: Array, forms: Array) -> Array:
    """Which forms are non-negative wherever the constraints are."""
    return implied(*(exactly(part) for M in (constraints, forms) for part in (M[:, 1:], -M[:, 0])))


def _standardising(mode: Mode) -> Array:
    """The forms that give a point's place in a mode's frame."""
    inverse = np.linalg.inv(mode.frame.axes)
    return np.column_stack([-inverse @ mode.frame.origin, inverse])


def _doubt(sums: tuple[Ridges, ...], x: Array) -> float:
    """How far rounding can move the plain sums at a point."""
    return sum(float(np.diff(ridges.bounds(ridges.arguments(x)), axis=0).sum()) for ridges in sums)
