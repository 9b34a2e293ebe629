"""Exact data that the model cannot fit, with the likelihood's derivatives at a point that fits them best."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import sympy

from bvmsym.algebra.fields.digits import precision
from bvmsym.algebra.matrix import Matrix, stack
from bvmsym.arrays import Indices, Mask
from bvmsym.errors import ImpossibleDataError
from bvmsym.formulas.stable import stable
from bvmsym.formulas.terms import derivative, evaluate
from bvmsym.inputs.phrases import number_text
from bvmsym.model.in_field import ModelInField
from bvmsym.model.noise.links import eta, mu
from bvmsym.model.noise.noise import y
from bvmsym.model.truth import Truth


def check_data(model: ModelInField, data: Matrix) -> None:
    span = model.noise.data_range
    for end, side, is_open in ((span.start, 1, span.left_open), (span.end, -1, span.right_open)):
        room = side * (data - Matrix.of(data.field, [end] * data.height)).signs()[:, 0] if end.is_finite else np.ones(1)
        for row in np.flatnonzero(room < int(bool(is_open))):
            ends = f"{'(['[not span.left_open]}{span.start}, {span.end}{')]'[not span.right_open]}".replace("oo", "inf")
            raise ImpossibleDataError(
                f"Entry {row + 1} of y_exact is {number_text(data.to_sympy()[row])}, but {model.noise.name} data lie "
                f"in {ends}."
            )
    if model.noise.sums_to_one and not (stack(data, -data.ones(1)).T @ data.ones(data.height + 1)).is_zero():
        raise ImpossibleDataError(f"Multinomial shares sum to 1, and y_exact sums to {sum(data.to_sympy())}.")


def losses(model: ModelInField, data: Matrix) -> Iterator[tuple[sympy.Expr | None, sympy.Expr, Indices]]:
    """The rows whose datum is each end of its range, and then the others, with that end and their loss."""
    inside = np.ones(data.height, dtype=bool)
    for end in model.noise.closed_ends:
        there = ~(data - Matrix.of(data.field, [end] * data.height)).nonzero_rows()
        inside &= ~there
        if there.any():
            yield end, model.noise.loss.xreplace({y: end}), np.flatnonzero(there)
    if inside.any():
        yield None, model.noise.loss, np.flatnonzero(inside)


def curved_rows(model: ModelInField, data: Matrix) -> Mask:
    """Those whose loss is not linear, as that of a Poisson zero is."""
    curved = np.zeros(data.height, dtype=bool)
    for _, loss, rows in losses(model, data):
        curved[rows] = derivative(loss, eta, eta) != 0
    return curved


@dataclass(frozen=True, eq=False)
class Misfit(Truth):
    """x_true minimises f, and ∇f need not vanish there."""

    data: Matrix = field(kw_only=True)
    found: tuple[Matrix, Matrix] | None = field(default=None, kw_only=True)
    """Where x_true is not exact: ∇f̃, and ∇f as a sum of the constraints that hold it, so that its zeros are exact."""
    is_fitted = False

    @cached_property
    def slope(self) -> Matrix:
        return self.in_field(1) if self.found is None else self.found[0]

    @cached_property
    def grad_f(self) -> Matrix:
        return self.design.T @ self.slope if self.found is None else self.found[1]

    @cached_property
    def H(self) -> Matrix:
        """An entry may be negative."""
        return self.in_field(2)

    @cached_property
    def curved(self) -> Mask:
        return curved_rows(self.model, self.data)

    @property
    def sloping(self) -> Matrix:
        return self.grad_f.T

    @property
    def slope_terms(self) -> Matrix:
        return self.grad_f.T

    @cached_property
    def equations(self) -> Matrix:
        """The curved rows of A; ∇f, if any row is linear; and the domain's equalities."""
        return stack(self.model.A[self.curved], self.grad_f.T[: int(not self.curved.all())], self.model.E)

    @cached_property
    def row_order(self) -> Indices:
        return np.arange(self.data.height)

    @cached_property
    def y_exact(self) -> tuple[sympy.Expr, ...]:
        return tuple(self.data.to_sympy())

    @cached_property
    def independent_mean(self) -> tuple[sympy.Expr, ...]:
        return tuple(self.model.whitened(self.data).to_sympy())

    @cached_property
    def variance(self) -> tuple[sympy.Expr, ...]:
        """Of data whose mean is y_exact."""
        return self._at_data(self.model.noise.variance_in_mean.xreplace({mu: y}), np.arange(self.data.height))

    @cached_property
    @precision()
    def response(self) -> tuple[sympy.Expr, ...]:
        rows = np.flatnonzero([variance != 0 for variance in self.variance])
        mixed = dict(zip(rows.tolist(), self._at_data(derivative(self.model.noise.loss, eta, y), rows), strict=True))
        return tuple(-mixed.get(j, 0) * self.model.field.root(variance) for j, variance in enumerate(self.variance))

    def _at_data(self, formula: sympy.Expr, rows: Indices) -> tuple[sympy.Expr, ...]:
        return tuple(map(self.model.field.to_sympy, self._values(formula, rows)))

    def _values(self, formula: sympy.Expr, rows: Indices) -> np.ndarray:
        model = self.model
        known = {eta: self.independent_predictor, y: model.whitened(self.data)}
        columns = {symbol: M.entries[:, 0] for symbol, M in known.items()} | dict(model.row_constants)
        values = {symbol: model.field.shortened(column[rows]) for symbol, column in columns.items()}
        return model.field.shortened(evaluate(formula, values, model.field, len(rows)))

    def _formulas(self, order: int, in_data: bool) -> Iterator[tuple[sympy.Expr, Indices]]:
        for _, loss, rows in losses(self.model, self.data):
            yield derivative(loss if self.model.field.exact else stable(loss), *[y] * in_data, *[eta] * order), rows
