"""Priors that put a power on some constraints: w(x) = ∏ (Cᵢx - dᵢ)^(αᵢ - 1), which γ does not temper."""

import numpy as np
import sympy

from bvmsym.errors import InputError
from bvmsym.formulas.terms import Terms
from bvmsym.inputs.given import TableLike
from bvmsym.inputs.reading import Reading
from bvmsym.inputs.table import Table, capital, exact_scalar, nonnegative_entries, positive_entries
from bvmsym.model.domains import Box, Simplex
from bvmsym.model.priors.prior import FlatPrior, Powers, Prior, s, weight


class BoundaryWeight(FlatPrior):
    """∏ (Cᵢx - dᵢ)^(αᵢ - 1) over the rows of the domain's C. `alpha` is one positive number, or one for each row.

    A `Box` lists its lower bounds and then its upper ones.
    """

    def __init__(self, alpha: TableLike) -> None:
        self._alpha = positive_entries(Table("alpha", alpha, 1))
        self.arguments = {"alpha": self._alpha}

    def powers(self, C: Table, d: Table) -> Powers:
        if not C.shape[0]:
            raise InputError("A BoundaryWeight weighs the domain's constraints, and this domain has none.")
        return dict(enumerate(_less_one(self._alpha, C.shape[0], "one for each constraint of the domain")))


class GammaPrior(Prior):
    """∏ xᵢ^(αᵢ - 1) exp(-rateᵢ xᵢ/γ²). With `alpha=1/2` it is Jeffreys's prior for Poisson means.

    Parameters
    ----------
    alpha : one positive number, or one for each unknown. Unless it is 1, the domain must have the bound xᵢ ≥ 0.
    rate : likewise, and at least 0. With no rate the prior needs no `gamma`.
    """

    def __init__(self, alpha: TableLike, rate: TableLike = 0) -> None:
        self._alpha = positive_entries(Table("alpha", alpha, 1))
        self._rate = nonnegative_entries(Table("rate", rate, 1))
        self.tables = (self._rate,) if self._rate.filled()[-1].size else ()
        self.notation = "rateᵀx" if self.tables else "0"
        self.arguments = {"alpha": self._alpha, "rate": self._rate if self.tables else None}

    def fitted(self, x: tuple[sympy.Symbol, ...]) -> Prior:
        if self._rate.shape != (1,):
            self._rate.require((len(x),), f"A has {len(x)} columns, one for each unknown")
        return self

    def terms(self, read: Reading, x: tuple[sympy.Symbol, ...]) -> tuple[Terms, ...]:
        rates = np.broadcast_to(read.entries(self._rate), len(x)).copy()
        return (Terms(weight * s, (s,), np.arange(len(x))[:, None], {weight: rates}),) if self.tables else ()

    def powers(self, C: Table, d: Table) -> Powers:
        return _on_bounds(self._alpha, C, d, 0, 1)


class BetaPrior(FlatPrior):
    """∏ xᵢ^(αᵢ - 1) (1 - xᵢ)^(βᵢ - 1), on the unit box by default. Each is one number, or one for each unknown."""

    def __init__(self, alpha: TableLike, beta: TableLike) -> None:
        self._alpha, self._beta = positive_entries(Table("alpha", alpha, 1)), positive_entries(Table("beta", beta, 1))
        self.arguments, self.domain = {"alpha": self._alpha, "beta": self._beta}, Box(0, 1)

    def powers(self, C: Table, d: Table) -> Powers:
        return _on_bounds(self._alpha, C, d, 0, 1) | _on_bounds(self._beta, C, d, 1, -1)


class DirichletPrior(FlatPrior):
    """∏ xᵢ^(αᵢ - 1), on the simplex by default. `alpha` is one positive number, or one for each unknown."""

    def __init__(self, alpha: TableLike) -> None:
        self._alpha = positive_entries(Table("alpha", alpha, 1))
        self.arguments, self.domain = {"alpha": self._alpha}, Simplex()

    def powers(self, C: Table, d: Table) -> Powers:
        return _on_bounds(self._alpha, C, d, 0, 1)


def _less_one(alpha: Table, count: int, reason: str) -> list[sympy.Expr]:
    if alpha.shape != (1,):
        alpha.require((count,), reason)
    return [value - 1 for value in alpha.to_sympy()] * (count if alpha.shape == (1,) else 1)


def _on_bounds(alpha: Table, C: Table, d: Table, level: int, side: int) -> Powers:
    """Each unknown's power, on the first row of Cx ≥ d that says side (x - level) ≥ 0."""
    rows, columns, values = C.filled()
    alone, row_of = np.bincount(rows, minlength=C.shape[0])[rows] == 1, dict[int, int]()
    for row, column, value in zip(rows[alone].tolist(), columns[alone].tolist(), values[alone].tolist(), strict=True):
        entry = exact_scalar(value, "C")
        if (side * entry).is_positive and exact_scalar(d.given[row], "d") == level * entry:
            row_of.setdefault(column, row)
    powers = _less_one(alpha, C.shape[1], f"A has {C.shape[1]} columns, one for each unknown")
    for i in (i for i, power in enumerate(powers) if power != 0 and i not in row_of):
        raise InputError(
            f"{capital(alpha.label((i,)))} weighs the bound {'≥' if side > 0 else '≤'} {level} on unknown {i + 1}, "
            "and the domain has no such constraint.\nAdd that bound to the domain, or set the entry to 1."
        )
    return {row_of[i]: power for i, power in enumerate(powers) if power != 0}
