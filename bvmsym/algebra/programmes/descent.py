"""Minimise a convex function over a polyhedron in floats: Newton's method on one face after another.

No step compares one unknown with another, or with a constant. Each number is judged beside its own size.
"""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np

from bvmsym.algebra.fields.elimination import ROUNDING, Elimination, Sized, undecided
from bvmsym.algebra.fields.field import Entries
from bvmsym.algebra.programmes.line_search import step_length
from bvmsym.arrays import Indices

WORK = 2e11  # the cube of the system's side, summed over the steps
VISITS = 12  # to one face, past which a quadratic's search is going round in a circle


class Objective(Protocol):
    @property
    def is_quadratic(self) -> bool: ...

    def slope(self, x: Entries) -> Sized:
        """The gradient. It is not finite where the function is not smooth."""

    def curvature(self, x: Entries) -> Entries: ...


@dataclass(frozen=True)
class Quadratic:
    """½xᵀPx + qᵀx."""

    P: Entries
    q: Sized
    is_quadratic: bool = True

    def slope(self, x: Entries) -> Sized:
        return self.q - Sized.of(-x).mapped(self.P)

    def curvature(self, x: Entries) -> Entries:
        return self.P


@dataclass(frozen=True)
class Region:
    """Ax = b and Cx ≥ d, where the rows of A are independent."""

    A: Entries
    b: Sized
    C: Entries
    d: Sized

    def slack(self, x: Sized) -> Sized:
        return x.mapped(self.C) - self.d


@dataclass(frozen=True, eq=False)
class Face:
    """The KKT equations at x, with the `binding` rows of C as equalities, which are independent of each other and A."""

    objective: Objective
    region: Region
    x: Entries
    binding: Indices
    tolerance: float
    known: Elimination | None = None

    @cached_property
    def rows(self) -> Entries:
        return np.vstack([self.region.A, self.region.C[self.binding]])

    @cached_property
    def slope(self) -> Sized:
        return self.objective.slope(self.x)

    @cached_property
    def system(self) -> Elimination:
        if self.known is not None:
            return self.known
        # Any curvature gives a direction of descent, so one that is not finite is left to the search along it.
        B, R = np.nan_to_num(self.objective.curvature(self.x), nan=0, posinf=0, neginf=0), self.rows
        # The system squares the rows' condition, so its pivots are kept down to rounding.
        return Elimination(np.block([[B, -R.T], [R, np.zeros((len(R), len(R)))]]), 10 * ROUNDING)

    @cached_property
    def flat(self) -> Entries:
        """Columns that span the face's directions of no curvature."""
        return self.system.kernel.flushed(self.tolerance)[: len(self.x)]

    @cached_property
    def _solved(self) -> Sized:
        region, at = self.region, Sized.of(self.x)
        parts = self.slope, at.mapped(region.A) - region.b, region.slack(at)[self.binding]
        whole = np.concatenate([(-part.values, part.sizes, part.scales) for part in parts], axis=1)
        return self.system.solve(Sized(*whole[:, :, None]))[:, 0]

    @property
    def step(self) -> Sized:
        return self._solved[: len(self.x)]

    @property
    def point(self) -> Sized:
        """The end of the step."""
        return self.step - Sized.of(-self.x)

    @property
    def multipliers(self) -> Sized:
        """For `rows`."""
        return self._solved[len(self.x) :]

    @property
    def zeta(self) -> Sized:
        return self.multipliers[len(self.region.A) :]


@dataclass(frozen=True)
class Ray:
    """A direction that the region allows, and along which the function falls for ever."""

    direction: Entries


@np.errstate(all="ignore")  # a trial point may lie where the function overflows
def descend(objective: Objective, region: Region, x: Entries, binding: Indices, tolerance: float) -> Face | Ray:
    """From a point of the region. Bland's rule, which takes the first row among equals, keeps it from cycling."""
    face = Face(objective, region, x, binding, tolerance)
    side, visits = len(x) + len(face.rows), Counter[bytes]()
    for _ in range(min(300 + 20 * len(region.C), 12 + int(WORK / side**3))):
        x, binding = face.x, face.binding
        visits[binding.tobytes()] += 1
        if objective.is_quadratic and visits[binding.tobytes()] > VISITS:
            break
        falling = face.slope.mapped(face.flat.T).flushed(tolerance)
        if falling.any():
            first = int(np.flatnonzero(falling)[0])
            step, reach = Sized.of(-np.sign(falling[first]) * face.flat[:, first]), np.inf
        else:
            step, reach = face.step.with_values(face.step.values * ~face.step.is_noise()), 1.0

        if not np.isfinite(step.sizes).all():
            break
        if step.values.any():
            longest, blocking = _room(face, step)
            length = min(reach, longest) if objective.is_quadratic else _length(face, step.values, reach, longest)
            if length == np.inf:
                if objective.is_quadratic and step.mapped(objective.curvature(x)).flushed(tolerance).any():
                    break
                return Ray(step.values)
            x = _moved(x, length * step.values)
            binding = np.union1d(binding, [blocking]) if length == longest else binding
            if length < longest and (x == face.x).all():
                break
        elif (pulling := face.zeta.flushed(tolerance) < 0).any():
            binding = np.delete(binding, pulling.argmax())
        elif (broken := np.setdiff1d(np.flatnonzero(region.slack(face.point).flushed(tolerance) < 0), binding)).size:
            binding = np.union1d(binding, broken[:1])
        else:
            return face
        same = objective.is_quadratic and len(binding) == len(face.binding)
        face = Face(objective, region, x, binding, tolerance, face.system if same else None)
    cause = "the equations of a face are nearly dependent" if objective.is_quadratic else "g is very flat or not smooth"
    raise undecided(f"the search for a minimum does not settle, as happens where {cause}")


def _moved(x: Entries, step: Entries) -> Entries:
    return Sized.of(x + step, np.abs(x)).flushed(0)


def _room(face: Face, step: Sized) -> tuple[float, int]:
    """The longest multiple of the step that stays in the region, and the row that stops it."""
    change = Sized(step.values, step.sizes, np.abs(step.values)).mapped(face.region.C)
    rates = change.flushed(face.tolerance) * ~change.is_noise()
    rates[face.binding] = 0
    slack = np.maximum(face.region.slack(Sized.of(face.x)).flushed(0), 0)
    lengths = np.append(np.divide(slack, -rates, out=np.full(len(slack), np.inf), where=rates < 0), np.inf)
    return float(lengths.min()), int(lengths.argmin())


def _length(face: Face, step: Entries, reach: float, longest: float) -> float:
    """On the Lagrangian, so that rounding in the equalities adds no slope."""
    held = Sized.of(face.multipliers.values).mapped(face.rows.T)

    def slope(length: float) -> float:
        total = (face.objective.slope(_moved(face.x, length * step)) - held).mapped(step[None])
        if not np.isfinite(total.values[0]):
            return np.inf
        return float(total.values[0]) if abs(total.values[0]) > ROUNDING / 50 * total.sizes[0] else 0

    start = slope(0)
    if not start < 0:
        return min(1.0, longest)
    length = step_length(lambda length: slope(length) / -start, 1.0, None if longest == np.inf else longest, 120)
    return np.inf if length is None else length


def feasible(region: Region, x: Entries, tolerance: float) -> Entries | None:
    """From a solution of Ax = b, a point of the region, or None. Each broken row is raised in turn."""
    C, d, none = region.C, region.d, np.zeros((len(x), len(x)))
    kept = np.zeros(len(C), dtype=bool)
    while not (kept := kept | (region.slack(Sized.of(x)).flushed(tolerance) >= 0)).all():
        row = int(kept.argmin())
        levels = Sized.of(np.append(-d.values[row], d.values[kept]))
        part = Region(region.A, region.b, np.vstack([-C[row], C[kept]]), levels)
        best = descend(Quadratic(none, Sized.of(-C[row])), part, x, np.arange(0), tolerance)
        if isinstance(best, Ray):
            raise undecided("a bounded programme seems to have no bound")
        if region.slack(best.point).flushed(tolerance)[row] < 0:
            return None
        x, kept[row] = best.point.flushed(0), True
    return x
