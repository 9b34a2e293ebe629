"""A model with its truth: the exact data, and the likelihood's derivatives there."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import sympy

from bvmsym.algebra.digits import precision
from bvmsym.algebra.elimination import SMALL, undecided
from bvmsym.algebra.field import Entries, Indices, Mask
from bvmsym.algebra.floats import Floats
from bvmsym.algebra.matrix import Matrix, affine
from bvmsym.algebra.quadratic import firm_rank
from bvmsym.algebra.scaling import balanced
from bvmsym.errors import OtherOrderError, OutsideDomainError
from bvmsym.model.noise import Local
from bvmsym.model.phrases import number_text
from bvmsym.model.setting import Setting


@dataclass(frozen=True, eq=False)
class Problem:
    setting: Setting
    x_true: Matrix

    def __post_init__(self) -> None:
        setting, slack = self.setting, self._own_slack
        for row in np.flatnonzero(~slack.nonnegative()):
            raise OutsideDomainError(
                f"x_true is outside the domain: {setting.slack(row)} must be at least 0, but is "
                f"{number_text(slack.to_sympy()[row])}.\nChange x_true, or give a domain that holds it."
            )
        for bound, signs in zip(setting.noise.bounds, self._sides, strict=True):
            for row in np.flatnonzero(signs < int(bound.mean is None)):
                relation = ("at least", "at most", "above", "below")[(bound.side < 0) + 2 * (bound.mean is None)]
                value = self.predictor.to_sympy()[row]
                raise OutsideDomainError(
                    f"Row {row + 1} has {'a negative' if value.is_negative else 'an impossible'} "
                    f"{setting.noise.name} mean: A x_true + offset is {number_text(value)} there, and must be "
                    f"{relation} {bound.level}.\nChange x_true, A or the offset."
                )

    @cached_property
    def _own_slack(self) -> Matrix:
        own = len(self.setting.own_rows)
        return affine(self.setting.C[:own], self.x_true, -self.setting.d[:own])

    @cached_property
    def active(self) -> Mask:
        """The rows of C that hold with equality at x_true. For the family's bounds, the predictor says so."""
        sides = np.ravel(self._sides)[self.setting.family_rows]
        return np.concatenate([~self._own_slack.nonzero_rows(), sides == 0])

    @cached_property
    def predictor(self) -> Matrix:
        """A x_true + offset, which is also A x* + offset."""
        return affine(self.setting.A, self.x_true, self.setting.offset)

    @cached_property
    def slope(self) -> Matrix:
        """∇f̃ at exact data."""
        return self._each_row("slope")

    @cached_property
    def H(self) -> Matrix:
        """The diagonal of ∇²f̃ at exact data."""
        return self._each_row("curvature")

    @cached_property
    def Z(self) -> Mask:
        """The rows in which the likelihood has a slope."""
        return self.slope.nonzero_rows()

    @cached_property
    def row_order(self) -> Indices:
        """The order in which rows of A are taken as coordinates: as given, unless a later row would swamp Ω in floats.

        They then go from the most informative down, which leaves Ω nearly diagonal.
        """
        A, H, field = self.design, self.H, self.setting.field
        if isinstance(field, Floats) and A.width <= SMALL:
            with field.unrecorded():
                curved = A[~self.Z]
                loading = curved[curved.independent_rows()].T.divide(curved.T).T
                if firm_rank(loading.T @ (loading * H[~self.Z]), 1e-6) < loading.width:
                    information = H.floats[:, 0] * np.square(A.floats * balanced(A.floats)[2]).sum(axis=1)
                    return np.argsort(-information, kind="stable")
        return np.arange(A.height)

    @cached_property
    def inward_A(self) -> Matrix:
        """A, with a row negated where its mean lies on an upper bound, as Section 3.2 asks."""
        upper = self.slope.signs() < 0
        A = self.setting.A
        return A * Matrix.of(A.field, np.where(upper, -1, 1)) if upper.any() else A

    @cached_property
    def grad_f(self) -> Matrix:
        return self.setting.A[self.Z].T @ self.slope[self.Z]

    @property
    def design(self) -> Matrix:
        return self.setting.design

    @cached_property
    def independent_predictor(self) -> Matrix:
        """The predictor, for the rows of `design`."""
        return affine(self.design, self.x_true, self.setting.design_offset)

    @cached_property
    def y_exact(self) -> tuple[sympy.Expr, ...]:
        return self._written(self.setting.noise.mean, self.predictor)

    @cached_property
    def independent_mean(self) -> tuple[sympy.Expr, ...]:
        return self._written(self.setting.noise.mean, self.independent_predictor)

    @cached_property
    def variance(self) -> tuple[sympy.Expr, ...]:
        return self._written(self.setting.noise.variance, self.independent_predictor)

    @cached_property
    def response(self) -> tuple[sympy.Expr, ...]:
        """For each row, -∇f̃_Y/σ per unit of ξ. With the identity link it is 1/√var."""
        values: dict[int, sympy.Expr] = {}
        for local, rows in self.groups:
            values |= zip(
                rows.tolist(), self.setting.per_row(local.response, self.independent_predictor, rows), strict=True
            )
        return tuple(values[j] for j in range(len(values)))

    def _written(self, formula: sympy.Expr, predictor: Matrix) -> tuple[sympy.Expr, ...]:
        return tuple(self.setting.per_row(formula, predictor, range(predictor.height)))

    @cached_property
    def _sides(self) -> list[np.ndarray]:
        """For each bound of the family, the sign of each row's room from it."""
        A, offset = self.setting.A, self.setting.offset
        return [
            bound.side * affine(A, self.x_true, offset, -Matrix.of(A.field, [bound.level] * A.height)).signs()[:, 0]
            for bound in self.setting.noise.bounds
        ]

    @cached_property
    def groups(self) -> list[tuple[Local, np.ndarray]]:
        """The rows on each bound, and then those inside, with the formulas for each."""
        noise, inside = self.setting.noise, np.ones(self.predictor.height, dtype=bool)
        groups = []
        for bound, signs in zip(noise.bounds, self._sides, strict=True):
            if not signs.all():
                groups.append((noise.local(bound), np.flatnonzero(signs == 0)))
                inside &= signs != 0
        return [*groups, (noise.local(None), np.flatnonzero(inside))]

    def _values(self, formula: sympy.Expr, rows: Indices) -> Entries:
        """In floats a link's formula may cancel or underflow, so few rows, or rows that show it, get more digits."""
        setting, predictor = self.setting, self.independent_predictor
        if not isinstance(setting.field, Floats) or formula.is_rational_function():
            return setting.in_field(formula, predictor, rows)
        values = np.zeros(len(rows))
        if len(rows) > SMALL:
            with suppress(ZeroDivisionError):
                values[:] = setting.in_field(formula, predictor, rows)
        values[values == 0] = _in_range(setting.per_row(formula, predictor, rows[values == 0]))
        return values

    def _each_row(self, derivative: str) -> Matrix:
        field = self.setting.field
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
