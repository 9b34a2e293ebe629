"""Quadratic priors."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import sympy
from flint import fmpq_mat

from bvmsym.algebra.fields.field import Entries
from bvmsym.errors import InputError
from bvmsym.formulas.terms import Terms
from bvmsym.frozen import with_values
from bvmsym.inputs.caps import EXACT_UNKNOWNS
from bvmsym.inputs.given import TableLike
from bvmsym.inputs.infinite import finite_part, with_infinities
from bvmsym.inputs.reading import NumericReading, Reading
from bvmsym.inputs.table import Table, positive_entries, symmetric
from bvmsym.model.priors.prior import Prior, s, s0, t, t0, weight


class GaussianPrior(Prior):
    """g = ½(x - x0)ᵀB(x - x0), as in Section 2.2.

    Parameters
    ----------
    x0 : the centre, with one entry for each unknown.
    B : a symmetric positive semi-definite matrix, which may be singular. The identity by default.
    covariance, sd : in place of B, its inverse, or each unknown's standard deviation. An infinite `sd` leaves that
        unknown flat. With either, `gamma` is 1 unless it is given.
    """

    def __init__(
        self,
        x0: TableLike,
        B: TableLike | None = None,
        covariance: TableLike | None = None,
        sd: TableLike | None = None,
    ) -> None:
        if sum(given is not None for given in (B, covariance, sd)) > 1:
            raise InputError("Give only one of B, covariance and sd.")
        self._x0 = Table("x0", x0, 1)
        size, spread = self._x0.shape[0], dict[str, Any]()
        if covariance is not None:
            table = spread["covariance"] = symmetric(Table("covariance", covariance, 2))
            table.require((size, size), f"x0 has {size} entries")
            B = _inverse(table)
        elif sd is not None:
            table, present = finite_part("sd", sd, np.inf, 1)
            if positive_entries(table).shape != (1,):
                table.require((size,), "one for each entry of x0")
            spread["sd"], B = with_infinities(table, present), _precisions(table, present, size)
        self._B = None if B is None else symmetric(Table("B", B, 2))
        self.positive = (table,) if sd is not None and table.expressions else ()
        self.tables = (self._x0,) if self._B is None else (self._x0, self._B, *self.positive)
        if self._B is not None and spread:
            self._B.source = f"The precision from {next(iter(spread))}"
        self.arguments, self.has_scale = {"x0": self._x0, **(spread or {"B": self._B})}, bool(spread)
        self.notation = "½‖x − x₀‖²" if B is None else "½(x − x₀)ᵀB(x − x₀)"
        if self._B is not None:
            self._B.require(self._x0.shape * 2, f"x0 has {self._x0.shape[0]} entries")

    def with_values(self, values: Mapping[sympy.Symbol, sympy.Expr]) -> Prior:
        given = with_values(dict(self.arguments), values)
        if "sd" in given:
            given["sd"] = [own.xreplace(values) if isinstance(own, sympy.Expr) else own for own in given["sd"]]
        return GaussianPrior(**given)

    @property
    def x0(self) -> sympy.ImmutableMatrix:
        return self._x0.to_sympy()

    @property
    def B(self) -> sympy.ImmutableMatrix:
        return sympy.ImmutableMatrix.eye(self._x0.shape[0]) if self._B is None else self._B.to_sympy()

    def terms(self, read: Reading, x: tuple[sympy.Symbol, ...]) -> tuple[Terms, ...]:
        centre = read.entries(self._x0)
        if self._B is None:
            return (Terms((s - s0) ** 2 / 2, (s,), np.arange(len(x))[:, None], {s0: centre}),)
        return _quadratic_form(read, self._B, centre)

    def growth(self, read: NumericReading, p: int) -> tuple[Any, Any] | None:
        """Its slope vanishes wherever B does, whatever rounding makes of Bx₀."""
        held = super().growth(read, p)
        return held and (held[0], np.zeros(p))


class QuadraticPrior(Prior):
    """g = ½xᵀPx + qᵀx, with P symmetric and positive semi-definite. q is zero by default."""

    notation = "½xᵀPx + qᵀx"

    def __init__(self, P: TableLike, q: TableLike | None = None) -> None:
        self._P = symmetric(Table("P", P, 2))
        self._q = Table("q", np.zeros(self._P.shape[0], dtype=int) if q is None else q, 1)
        self._q.require(self._P.shape[:1], f"P has {self._P.shape[0]} rows")
        self.tables, self.arguments = (self._P, self._q), {"P": self._P, "q": self._q}

    @property
    def P(self) -> sympy.ImmutableMatrix:
        return self._P.to_sympy()

    @property
    def q(self) -> sympy.ImmutableMatrix:
        return self._q.to_sympy()

    def terms(self, read: Reading, x: tuple[sympy.Symbol, ...]) -> tuple[Terms, ...]:
        linear = Terms(weight * s, (s,), np.arange(len(x))[:, None], {weight: read.entries(self._q)})
        return (*_quadratic_form(read, self._P, read.constant(0, len(x))), linear)


def _precisions(sd: Table, present: list[bool], size: int) -> Any:
    """A diagonal matrix: exact, unless the entries are rounded floats or too many."""
    if (sd.noisy or size > EXACT_UNKNOWNS) and not sd.expressions:
        from scipy import sparse

        return sparse.diags_array(np.broadcast_to(np.where(present, sd.floats**-2, 0), size))
    return np.diag(np.broadcast_to(np.where(present, 1 / sd.exact**2, 0), size))


def _inverse(covariance: Table) -> Any:
    refusal = InputError("The prior's covariance is not positive definite. To fix an unknown, use the domain.")
    if any(value.free_symbols for value in covariance.expressions):
        if (matrix := covariance.to_sympy()).det().simplify() == 0:
            raise refusal
        return matrix.inv().applyfunc(sympy.factor)
    values = covariance.floats.toarray() if covariance.is_sparse else covariance.floats
    try:
        root = np.linalg.inv(np.linalg.cholesky(values))
        if covariance.noisy or len(values) > EXACT_UNKNOWNS:
            return root.T @ root
        if covariance.expressions:
            return covariance.to_sympy().inv().applyfunc(sympy.radsimp)
        return np.array(fmpq_mat(covariance.exact.tolist()).inv().tolist(), dtype=object)
    except (np.linalg.LinAlgError, ZeroDivisionError, ValueError):
        raise refusal from None


def _quadratic_form(read: Reading, matrix: Table, centre: Entries) -> tuple[Terms, ...]:
    """Only the upper triangle is read, so that floats which differ by rounding still give one symmetric matrix."""
    i, j, values = read.filled(matrix)
    on, above = i == j, i < j
    squares = Terms(weight * (s - s0) ** 2 / 2, (s,), i[on, None], {weight: values[on], s0: centre[i[on]]})
    constants = {weight: values[above], s0: centre[i[above]], t0: centre[j[above]]}
    return squares, Terms(weight * (s - s0) * (t - t0), (s, t), np.column_stack([i, j])[above], constants)
