"""A model with its truth: the exact data, and the likelihood's derivatives there."""

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np
import sympy

from bvmsym.algebra.fields.digits import precision
from bvmsym.algebra.fields.elimination import SMALL, undecided
from bvmsym.algebra.fields.field import Entries, OutsideFieldError
from bvmsym.algebra.fields.ratios import Ratio
from bvmsym.algebra.fields.scaling import balanced
from bvmsym.algebra.matrix import Matrix, affine, stack
from bvmsym.algebra.quadratic import clear_rank
from bvmsym.arrays import Indices, Mask
from bvmsym.errors import OtherOrderError, OutsideDomainError
from bvmsym.formulas.terms import derivative
from bvmsym.inputs.phrases import number_text
from bvmsym.model.in_field import ModelInField
from bvmsym.model.noise.links import eta
from bvmsym.model.noise.noise import Local, at_mean, y


@dataclass(frozen=True, eq=False)
class Truth:
    model: ModelInField
    x_true: Matrix
    is_given: bool = True
    """False where only exact data were given, and x_true is merely one of the points that fit them best."""
    is_fitted: ClassVar[bool] = True
    """Whether the exact data are the model's own mean."""

    def __post_init__(self) -> None:
        model, slack = self.model, self._own_slack
        for row in np.flatnonzero(~slack.nonnegative()):
            raise OutsideDomainError(
                f"x_true is outside the domain: {model.slack(row)} must be at least 0, but is "
                f"{number_text(slack.to_sympy()[row])}.\nChange x_true, or give a domain that holds it."
            )
        for row in np.flatnonzero(affine(model.E, self.x_true, -model.e).nonzero_rows()) if model.E.height else ():
            wanted, found = (number_text(M.to_sympy()[row]) for M in (model.e, model.E @ self.x_true))
            raise OutsideDomainError(
                f"x_true is outside the domain: {model.E[[row]].times(model.x)[0]} must be {wanted}, but is {found}.\n"
                "Change x_true, or give a domain that holds it."
            )
        for bound, signs in zip(model.noise.bounds, self._sides, strict=True):
            for row in np.flatnonzero(signs < int(bound.mean is None)):
                relation = ("at least", "at most", "above", "below")[(bound.side < 0) + 2 * (bound.mean is None)]
                value = self.predictor.to_sympy()[row]
                raise OutsideDomainError(
                    f"Row {row + 1} has {'a negative' if value.is_negative else 'an impossible'} "
                    f"{model.noise.name} mean: A x_true + offset is {number_text(value)} there, and must be "
                    f"{relation} {bound.level}.\nChange x_true, A or the offset."
                )

    @cached_property
    def _own_slack(self) -> Matrix:
        own = len(self.model.own_rows)
        return affine(self.model.C[:own], self.x_true, -self.model.d[:own])

    @cached_property
    def active(self) -> Mask:
        """The rows of C that hold with equality at x_true. For the family's bounds, the predictor says so."""
        sides = np.ravel(self._sides)[self.model.family_rows]
        return np.concatenate([~self._own_slack.nonzero_rows(), sides == 0])

    @cached_property
    def equations(self) -> Matrix:
        """The rows that are constant on the solution set: those of A, and then the domain's equalities."""
        return stack(self.model.A, self.model.E) if self.model.E.height else self.model.A

    @cached_property
    def spanning(self) -> Matrix:
        """Enough of `equations` to fix the same set. A tall A has far more."""
        return self.equations[self.equations.enough_rows]

    @cached_property
    def predictor(self) -> Matrix:
        """A x_true + offset, which is also A x* + offset."""
        return affine(self.model.A, self.x_true, self.model.offset)

    @cached_property
    def slope(self) -> Matrix:
        """∇f̃ at exact data."""
        return self._each_row("slope")

    @cached_property
    def H(self) -> Matrix:
        """The diagonal of ∇²f̃ at exact data."""
        return self._each_row("curvature")

    @cached_property
    def law_length(self) -> float:
        """About how many terms an exact entry of the limit's covariance would have.

        By Cauchy and Binet's formula, it has a product of curvatures for each basis among the rows. Clearing the
        denominators of the rows that are left out lengthens each.
        """
        if not self.model.field.holds_irrationals:
            return 1
        curved = self.H.pattern[:, 0]
        kinds = {own.shape if isinstance(own, Ratio) else ("", 1) for own in self.H.entries[curved, 0]}
        if len(kinds) < 2 or (rank := self.design[curved].rank) == (rows := int(curved.sum())):
            return 1
        products = min(math.comb(rows, rank), math.comb(rank + len(kinds) - 1, rank))
        length = products * max(length for _, length in kinds) ** min(rows - rank, len(kinds))
        degrees = np.array([own.degrees for own in self.H.entries[curved, 0] if isinstance(own, Ratio)])
        return min(length, math.prod(1 + int(total) for total in degrees.sum(axis=0)))

    @cached_property
    def Z(self) -> Mask:
        """The rows in which the likelihood has a slope."""
        return self.slope.nonzero_rows()

    @cached_property
    def curved(self) -> Mask:
        """The rows that fix the solution set, once the likelihood's slope has been cut away."""
        return ~self.Z

    @property
    def sloping(self) -> Matrix:
        """Rows that vanish, in the tangent cone, just where ∇f does. Here none of them is negative on it."""
        return self.model.A[self.Z]

    @property
    def slope_terms(self) -> Matrix:
        """Rows that sum to ∇f. Where sums round, each datum keeps its own, so that none hides another."""
        return self.model.A[self.Z] * self.slope[self.Z] if self.model.field.rounds else self.grad_f.T

    @cached_property
    def row_order(self) -> Indices:
        """The order in which rows of A are taken as coordinates: as given, unless a later row would swamp Ω in floats.

        They then go from the most informative down, which leaves Ω nearly diagonal.
        """
        A, H, field = self.design, self.H, self.model.field
        if field.rounds and A.width <= SMALL:
            with field.unrecorded():
                curved = A[~self.Z]
                loading = curved[curved.independent_rows()].T.divide(curved.T).T
                if clear_rank(loading.T @ (loading * H[~self.Z]), 1e-6) < loading.width:
                    information = H.floats[:, 0] * np.square(A.floats * balanced(A.floats)[2]).sum(axis=1)
                    return np.argsort(-information, kind="stable")
        return np.arange(A.height)

    @cached_property
    def inward_A(self) -> Matrix:
        """A, with a row negated where its mean lies on an upper bound, as Section 3.2 asks."""
        upper = self.slope.signs() < 0
        A = self.model.A
        return A * Matrix.of(A.field, np.where(upper, -1, 1)) if upper.any() else A

    @cached_property
    def grad_f(self) -> Matrix:
        return self.model.A[self.Z].T @ self.slope[self.Z]

    @property
    def design(self) -> Matrix:
        return self.model.design

    def loading(self, W: Matrix) -> Matrix:
        """How the rows of `design` move along some directions."""
        with W.field.unrecorded():  # no decision rests on its zeros
            return self.design @ W

    @cached_property
    def independent_predictor(self) -> Matrix:
        """The predictor, for the rows of `design`."""
        return affine(self.design, self.x_true, self.model.design_offset)

    @cached_property
    def y_exact(self) -> tuple[sympy.Expr, ...]:
        return self._written(self.model.noise.mean, self.predictor)

    @cached_property
    def independent_mean(self) -> tuple[sympy.Expr, ...]:
        return self._written(self.model.noise.mean, self.independent_predictor)

    @cached_property
    def variance(self) -> tuple[sympy.Expr, ...]:
        return self._written(self.model.noise.variance, self.independent_predictor)

    @cached_property
    def response(self) -> tuple[sympy.Expr, ...]:
        """For each row, -∇f̃_Y/σ per unit of ξ. With the identity link it is 1/√var."""
        values: dict[int, sympy.Expr] = {}
        for local, rows in self.groups:
            values |= zip(
                rows.tolist(), self.model.per_row(local.response, self.independent_predictor, rows), strict=True
            )
        field, own = self.model.field, (values[j] for j in range(len(values)))
        if not field.working:
            return tuple(own)
        return tuple(field.to_sympy(field.element(v)) if v.has(sympy.Function, sympy.E) else v for v in own)

    def derivatives(self, order: int, in_data: bool = False) -> Matrix | list[sympy.Expr] | None:
        """Of each row's f̃ in its predictor, and once in its datum if asked. None where every formula vanishes.

        They are SymPy's values where the field cannot hold them.
        """
        formulas = [(formula, rows) for formula, rows in self._formulas(order, in_data) if formula != 0 and len(rows)]
        try:
            return self.in_field(order, in_data) if formulas else None
        except OutsideFieldError:
            values = np.full(self.predictor.height, sympy.S.Zero, dtype=object)
            for formula, rows in formulas:
                values[rows] = self.model.per_row(formula, self.independent_predictor, rows)
            return list(values)

    def in_field(self, order: int, in_data: bool = False) -> Matrix:
        """The same derivatives."""
        values = self.model.field.zeros(self.predictor.height)
        for formula, rows in self._formulas(order, in_data):
            if formula != 0 and len(rows):
                values[rows] = self._values(formula, rows)
        return Matrix(self.model.field, values)

    def _formulas(self, order: int, in_data: bool) -> Iterator[tuple[sympy.Expr, Indices]]:
        """A datum on a bound has no noise."""
        noise, (*bounds, (_, inside)) = self.model.noise, self.groups
        yield at_mean(derivative(noise.loss, *[y] * in_data, *[eta] * order), noise.mean), inside
        for local, rows in () if in_data else bounds:
            yield derivative(local.slope, *[eta] * (order - 1)), rows

    def _written(self, formula: sympy.Expr, predictor: Matrix) -> tuple[sympy.Expr, ...]:
        return tuple(self.model.per_row(formula, predictor, range(predictor.height)))

    @cached_property
    def _sides(self) -> list[np.ndarray]:
        """For each bound of the family, the sign of each row's room from it."""
        A, offset = self.model.A, self.model.offset
        return [
            bound.side * affine(A, self.x_true, offset, -Matrix.of(A.field, [bound.level] * A.height)).signs()[:, 0]
            for bound in self.model.noise.bounds
        ]

    @cached_property
    def groups(self) -> list[tuple[Local, np.ndarray]]:
        """The rows on each bound, and then those inside, with the formulas for each."""
        noise, inside = self.model.noise, np.ones(self.predictor.height, dtype=bool)
        groups = []
        for bound, signs in zip(noise.bounds, self._sides, strict=True):
            if not signs.all():
                groups.append((noise.local(bound), np.flatnonzero(signs == 0)))
                inside &= signs != 0
        return [*groups, (noise.local(None), np.flatnonzero(inside))]

    def _values(self, formula: sympy.Expr, rows: Indices) -> Entries:
        """In floats a link's formula may cancel or underflow, so few rows, or rows that show it, get more digits."""
        model, predictor = self.model, self.independent_predictor
        if not model.field.rounds or formula.is_rational_function():
            return model.in_field(formula, predictor, rows)
        values = np.zeros(len(rows))
        if len(rows) > SMALL:
            with suppress(ZeroDivisionError):
                values[:] = model.in_field(formula, predictor, rows)
        values[values == 0] = _in_range(model.per_row(formula, predictor, rows[values == 0]))
        return values

    def _each_row(self, derivative: str) -> Matrix:
        field = self.model.field
        values = field.zeros(self.predictor.height)
        for local, rows in self.groups:
            formula: sympy.Expr = getattr(local, derivative)
            try:
                values[rows] = self._values(formula, rows)
            except (ZeroDivisionError, OverflowError):
                raise OtherOrderError(
                    f"The likelihood's {derivative} is not finite at the exact data, so its scale is another.\n"
                    "Use a link that is smooth there, or smaller numbers."
                ) from None
        return Matrix(field, values)


@precision()
def _in_range(values: list[sympy.Expr]) -> Entries:
    """Floats, none of which has overflowed or underflowed."""
    numbers = [value.evalf(15) for value in values]
    if not all(number.is_real for number in numbers):
        raise ZeroDivisionError
    if any(number != 0 and not 1e-300 < abs(number) < 1e300 for number in numbers):
        raise undecided("the likelihood's derivatives at the exact data are past their range")
    return np.array(numbers, dtype=float)
