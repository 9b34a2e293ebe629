"""The cell of a parameter point: all the points at which the same constraints bind and the same multipliers act.

Those two sets, with the means that lie on a bound, fix x*, ζ, the paper's objects and the limit as formulas. Each
cell is a polyhedron, since it is a projection of the KKT system's solutions.
"""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate

import numpy as np
from flint import fmpq

from bvmsym.algebra.cones.hull import Hull, Vector, dot
from bvmsym.algebra.fields.rationals import RATIONALS
from bvmsym.algebra.matrix import Matrix, beside, stack
from bvmsym.algebra.programmes.optimise import minimise
from bvmsym.algebra.programmes.programme import Programme
from bvmsym.arrays import Mask
from bvmsym.errors import NonUniqueSolutionError, NoSolutionError
from bvmsym.theory.atlas.family import Family, forms
from bvmsym.theory.atlas.sheets import Binding, Sheets
from bvmsym.theory.best_fit.fit import has_quadratic_loss, least_squares
from bvmsym.theory.geometry import Geometry
from bvmsym.theory.x_star.quadratic import solve

NOT_UNIQUE, NO_SOLUTION, OUTSIDE = "x* is not unique", "x* does not exist", "x_true is outside the domain"
IMPOSSIBLE, UNFITTED = (
    "y_exact is outside the family's range",
    "no point fits y_exact, and only Gaussian misfit is charted",
)
FREEDOM = 6  # dimensions of a set of minimisers, past which projecting it takes too long


@dataclass(frozen=True, eq=False)
class Cell:
    """The points of `hull` at which the strict forms are positive."""

    hull: Hull
    strict: frozenset[Vector]
    equations: tuple[Vector, ...]
    reason: str | None = None

    def holds(self, point: Vector) -> bool:
        if any(dot(form, point) for form in self.equations):
            return False
        return all(dot(form, point) >= (form in self.strict) for form in reversed(self.hull.forms))


class Cells:
    """The cells found so far."""

    def __init__(self, family: Family) -> None:
        self.family, self.sheets = family, Sheets(family)
        size = len(family.parameters) + 1
        limits = [*family.region.items(), *family.feasible.items()]
        self.open = frozenset(form for form, is_open in limits if is_open)
        self.universe = Hull.space(size).cut((0,) * (size - 1) + (1,), *(form for form, _ in limits if any(form)))
        self.rooms = [form for form in family.rooms if any(form[:-1])]
        self.found: dict[Hashable, Cell] = {}
        self.solid: list[Cell] = []
        """The cells that no equation of their own confines."""
        self._closures: dict[Binding, Hull] = {}

    def locate(self, point: Vector, start: Binding | None, solid: bool) -> tuple[Cell, Binding | None]:
        """The cell, and a binding set to start the next search from. `solid` says that it may well be a known one."""
        empty = frozenset(form for form in self.rooms if not dot(form, point))
        reached = None if start is None else self.sheets.walk(start, point)
        if reached is not None:
            binding, sheet, ties = reached
            active, pressed = binding | ties, binding - ties
            if not ties or (self.sheets.is_independent(active) and self.sheets.fixes_x(pressed)):
                if (key := (empty, active, pressed)) not in self.found:
                    if binding not in self._closures:
                        self._closures[binding] = self.universe.cut(*filter(any, sheet))
                    strict = (form for row, form in enumerate(sheet) if row not in ties)
                    self.found[key] = self._cell(self._closures[binding], [sheet[row] for row in ties], strict, empty)
                return self.found[key], binding
        known = next((cell for cell in reversed(self.solid) if cell.holds(point)), None) if solid else None
        return (known, start) if known is not None else self._derivation(point, empty)

    def _derivation(self, point: Vector, empty: frozenset[Vector]) -> tuple[Cell, Binding | None]:
        """By the general engine, where multipliers or minimisers may not be unique."""
        family, where = self.family, Matrix.of(RATIONALS, [fmpq(entry, point[-1]) for entry in point])
        if family.data_vary and not has_quadratic_loss(family.model) and (form := self._separating(where)):
            return self.found.setdefault(form, Cell(self.universe.cut(form), self.open | {form}, (), UNFITTED)), None
        truth = family.truth_at(where)
        try:
            geometry = Geometry(truth, solve(truth, family.q @ where))
        except NoSolutionError as error:
            falling = forms(-Matrix.of(RATIONALS, [list(error.direction)]) @ family.q)[0]
            return self.found.setdefault(
                falling, Cell(self.universe.cut(falling), self.open | {falling}, (), NO_SOLUTION)
            ), None
        minimisers, active = geometry.faces.F1.cut(geometry.solution.B), geometry.solution.active.copy()
        active[active] = minimisers.vanishing
        if minimisers.dimension > FREEDOM:
            raise NonUniqueSolutionError(
                f"At some parameter values x* is not unique, and ranges over {minimisers.dimension} dimensions. "
                f"An atlas can chart up to {FREEDOM}.\nUse a prior that is strictly convex, or add rows to A."
            )
        pressed = geometry.multipliers.zeta.nonzero_rows()
        binding = frozenset(np.flatnonzero(pressed).tolist())
        key: tuple[Hashable, ...] = empty, frozenset(np.flatnonzero(active).tolist()), binding
        held = None
        if family.data_vary and has_quadratic_loss(family.model) and (family.data_may_disagree or not truth.is_fitted):
            held = geometry.solution.active.copy()
            held[held] = geometry.faces.F0.vanishing
            key += (held.tobytes(),)
        if key not in self.found:
            equations, strict = self._projected(active, pressed, held)
            reason = NOT_UNIQUE if minimisers.dimension else None
            self.found[key] = self._cell(self.universe.cut(*strict), equations, strict, empty, reason)
        return self.found[key], None if minimisers.dimension else binding

    def _separating(self, where: Matrix) -> Vector | None:
        """By Farkas's lemma, a form that is positive here, and only where no point of the domain fits the data."""
        (A, b), C, d = self.family.equations, self.family.model.C, self.family.constant(self.family.model.d)
        levels, signs = stack(b, d), beside(A.zeros(C.height, A.height), C.identity(C.height))
        equations = stack(beside(A.T, C.T), (levels @ where).T)
        cost = stack(A.zeros(A.height), A.ones(C.height))
        found = minimise(Programme(None, cost, equations, stack(A.zeros(A.width), A.ones(1)), signs, A.zeros(C.height)))
        return None if found is None else forms(found.x.T @ levels)[0]

    def _projected(self, active: Mask, pressed: Mask, held: Mask | None) -> tuple[list[Vector], list[Vector]]:
        """The equations and facets, in the parameters, of the solutions (x, λ, ζ, θ) of the KKT system.

        With misfit data, the system of the best fit stands in for Ax = b. `held` marks the constraints that it presses.
        """
        family, A, model = self.family, self.sheets.data[0], self.family.model
        assert model.P is not None
        rows, d, size = stack(A, model.C[pressed]), family.constant(model.d), family.q.width
        pushes = A[:0] if held is None else stack(model.E[model.E.independent_rows()], model.C[held])
        A, b = family.equations if held is None else (model.E, family.constant(model.e))
        bound, others = stack(A, model.C[active]), rows.height + pushes.height
        system = stack(
            beside(model.P, -rows.T, A.zeros(A.width, pushes.height), family.q),
            beside(bound, A.zeros(bound.height, others), -stack(b, d[active])),
        )
        if held is not None:
            curvature, slope = self._fit
            system = stack(system, beside(curvature, A.zeros(A.width, rows.height), -pushes.T, slope))
        x, zeta, pressure, theta = map(
            system.null_space.__getitem__, _slices(A.width, rows.height, pushes.height, size)
        )
        signed = zeta[zeta.height - pressed.sum() :], pressure[pressure.height - (0 if held is None else held.sum()) :]
        lifted = Hull.space(x.width).cut(*forms(stack(theta[-1:], *signed, (model.C @ x - d @ theta)[~active])))
        lines, rays = (
            forms(Matrix.of(RATIONALS, vectors) @ theta.T) if vectors else []
            for vectors in (list(lifted.lines), [ray for ray, _ in lifted.rays])
        )
        return Hull.generated(lines, rays, size)

    @cached_property
    def _fit(self) -> tuple[Matrix, Matrix]:
        """A quadratic f's Hessian, and its slope at the origin."""
        model, given = self.family.model, self.family.given
        fits = [least_squares(model, given[:, [k]]) for k in range(given.width)]
        level = least_squares(model, given.zeros(given.height))
        assert level.P is not None
        return level.P, beside(*(fit.q - level.q for fit in fits)) + self.family.constant(level.q)

    def _cell(
        self,
        closure: Hull,
        equations: list[Vector],
        strict: Iterable[Vector],
        empty: frozenset[Vector],
        reason: str | None = None,
    ) -> Cell:
        equations = [*filter(any, equations), *empty]
        cell = Cell(
            closure.meet(*equations), self.open.union(strict, set(self.rooms) - empty), tuple(equations), reason
        )
        if not equations:
            self.solid.append(cell)
        return cell


def _slices(*lengths: int) -> list[slice]:
    return [slice(end - length, end) for end, length in zip(accumulate(lengths), lengths, strict=True)]
