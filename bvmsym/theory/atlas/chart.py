"""The cells as cases, each with a short condition and its own derivation."""

import random
from dataclasses import dataclass, replace
from functools import cached_property

import sympy

from bvmsym.algebra.cones.hull import Hull, dot, negated
from bvmsym.algebra.fields.rationals import RATIONALS
from bvmsym.algebra.matrix import Matrix
from bvmsym.errors import InputError, OtherOrderError
from bvmsym.inputs.given import PointLike, TableLike
from bvmsym.inputs.table import Table
from bvmsym.model.model import Model
from bvmsym.theory.atlas.cells import IMPOSSIBLE, OUTSIDE, Cell
from bvmsym.theory.atlas.cover import all_cells, inner_point
from bvmsym.theory.atlas.family import Family, read_family
from bvmsym.theory.blocks import Dims
from bvmsym.theory.derivation import Derivation, derive
from bvmsym.theory.geometry import Geometry
from bvmsym.theory.kinks import unlifted
from bvmsym.theory.parameters.collisions import with_distinct_unknowns
from bvmsym.theory.parameters.conditions import condition_from
from bvmsym.theory.parameters.points import Values, read_point
from bvmsym.theory.problem import pose, read_given
from bvmsym.theory.x_star.quadratic import solve

OTHER_ORDER = "a scale is of another order"


@dataclass(frozen=True, eq=False)
class Case:
    """One cell, or all the cells that are refused for one reason."""

    model: Model
    given: Table
    family: Family
    cells: tuple[Cell, ...]

    @cached_property
    def condition(self) -> sympy.Basic:
        return sympy.Or(*(_condition(cell, self.family.parameters) for cell in self.cells))

    @cached_property
    def dimension(self) -> int:
        """0 for a point, 1 for a segment, and so on."""
        return max(Matrix.of(RATIONALS, cell.hull.vectors).rank for cell in self.cells) - 1

    @cached_property
    def point(self) -> Values:
        """Parameter values inside the case, on no further tie."""
        *entries, scale = inner_point(self.cells[0].hull, random.Random(0))
        return {
            symbol: sympy.Rational(entry, scale) for symbol, entry in zip(self.family.parameters, entries, strict=True)
        }

    @cached_property
    def at_point(self) -> Geometry | str:
        """At `point`, which needs no symbols. Or the reason that there is no limit."""
        if self.cells[0].reason is not None:
            return self.cells[0].reason
        where = Matrix.of(RATIONALS, [*self.point.values(), 1])
        truth = self.family.truth_at(where)
        return unlifted(Geometry(truth, solve(truth, self.family.q @ where)))

    @property
    def dims(self) -> Dims | str:
        """The true dimensions, or that reason."""
        return self.at_point if isinstance(self.at_point, str) else self.at_point.faces.dims

    @cached_property
    def outcome(self) -> Derivation | str:
        """The derivation, or the reason that there is none."""
        if self.cells[0].reason is not None:
            return self.cells[0].reason
        try:
            x_true, y_exact = (self.given, None) if self.family.has_truth else (None, self.given)
            return replace(derive(pose(self.model, x_true, self.point, y_exact=y_exact)), condition=self.condition)
        except OtherOrderError:
            return OTHER_ORDER


@dataclass(frozen=True, eq=False)
class Chart:
    family: Family
    cases: tuple[Case, ...]

    def index(self, values: PointLike) -> int:
        point = read_point(values, self.family.parameters)
        if not all(value.is_Rational for value in point.values()):
            found = [case.condition.subs(point) == sympy.true for case in self.cases]
        else:
            scale = sympy.ilcm(1, *(value.q for value in point.values()))
            whole = (*(int(value * scale) for value in point.values()), int(scale))
            found = [any(cell.holds(whole) for cell in case.cells) for case in self.cases]
        if True not in found:
            raise InputError(f"The point {point} lies outside this atlas's bounds.")
        return found.index(True)


def chart(model: Model, x_true: TableLike | None, bounds: object, y_exact: TableLike | None = None) -> Chart:
    truth = read_given(model, x_true, y_exact)
    if model.noise.no_limit:
        raise OtherOrderError(model.noise.no_limit)
    model = with_distinct_unknowns(model, truth)
    family = read_family(model, truth, bounds)
    cells = sorted(all_cells(family), key=_position) + _outside(family)
    if not cells:
        raise InputError("The bounds and the symbols' assumptions leave no parameter values.")
    groups: list[tuple[Cell, ...]] = [(cell,) for cell in cells if cell.reason is None]
    for reason in dict.fromkeys(cell.reason for cell in cells if cell.reason):
        groups.append(tuple(cell for cell in cells if cell.reason == reason))
    return Chart(family, tuple(Case(model, truth, family, group) for group in groups))


def _outside(family: Family) -> list[Cell]:
    """For each constraint on x_true or y_exact, the part of the region that breaks it."""
    size = len(family.parameters) + 1
    left = Hull.space(size).cut((0,) * (size - 1) + (1,), *family.region)
    strict, cells = frozenset(form for form, is_open in family.region.items() if is_open), []
    for form, is_open in family.feasible.items():
        if is_open or left.crosses(form):
            beyond, needed = left.cut(negated(form)), strict if is_open else strict | {negated(form)}
            if beyond.has_points and all(any(dot(f, vector) for vector in beyond.vectors) for f in needed):
                cells.append(Cell(beyond, needed, (), OUTSIDE if family.has_truth else IMPOSSIBLE))
    return cells


def _position(cell: Cell) -> tuple[int, ...]:
    """The mean of the vertices, moved along the rays. It orders the cases."""
    rays = [ray for ray, _ in cell.hull.rays]
    weight = sum(1 for ray in rays if ray[-1])
    scales = [ray[-1] * weight or max(map(abs, ray)) for ray in rays]
    return tuple(
        sum((entry << 64) // scale for entry, scale in zip(axis, scales, strict=True))
        for axis in zip(*rays, strict=True)
    )


def _condition(cell: Cell, parameters: tuple[sympy.Symbol, ...]) -> sympy.Basic:
    """Equations solved for the last symbols, and then the inequalities in the rest."""
    order = [*range(len(parameters) - 1, -1, -1), len(parameters)]
    names = [(*parameters, sympy.S.One)[k] for k in order]
    equations = Matrix.of(RATIONALS, cell.hull.vectors).null_space.T[:, order]
    rows, pivots = RATIONALS.echelon(equations.entries)
    replaced = {names[k]: names[k] - value for k, value in zip(pivots, equations.like(rows).times(names), strict=True)}
    log: dict[sympy.Expr, frozenset[int]] = {}
    for form in cell.hull.forms:
        value = sympy.expand(
            sum((form[k] * name for k, name in zip(order, names, strict=True)), sympy.S.Zero).xreplace(replaced)
        )
        if value.free_symbols:
            value = value.as_content_primitive()[1]
            log[value] = log.get(value, frozenset({0, 1})) - ({0} if form in cell.strict else set())
    return condition_from(log, replaced)
