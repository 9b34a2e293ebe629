"""The KKT system (13)-(14), differentiated by SymPy from the Lagrangian."""

from dataclasses import dataclass

import numpy as np
import sympy

from bvmsym.algebra.matrix import Matrix
from bvmsym.arrays import Indices, Mask
from bvmsym.model.in_field import absolute
from bvmsym.model.truth import Truth
from bvmsym.symbols import numbered


@dataclass(frozen=True)
class System:
    lagrangian: sympy.Expr
    x: tuple[sympy.Symbol, ...]
    lam: tuple[sympy.Symbol, ...]
    zeta: tuple[sympy.Symbol, ...]
    kappa: tuple[sympy.Symbol, ...]
    stationarity: tuple[sympy.Rel, ...]
    data: tuple[sympy.Rel, ...]
    complementarity: tuple[sympy.Rel, ...]
    inequalities: tuple[sympy.Rel, ...]

    @property
    def equations(self) -> tuple[sympy.Rel, ...]:
        return self.stationarity + self.data + self.complementarity


@dataclass(frozen=True)
class Boundary:
    """The sets of Section 4.3. A constraint stands as its slack Cᵢx - dᵢ, and a row of A as its datum's symbol."""

    S: tuple[sympy.Expr, ...]
    S_star: tuple[sympy.Expr, ...]
    Z: tuple[sympy.Symbol, ...]
    Z_star: tuple[sympy.Symbol, ...]


def boundary_rows(truth: Truth, active: Mask, zeta: Matrix) -> list[Indices]:
    """S, S*, Z and Z*."""
    # A mean on an upper bound counts as zero, since Section 3.2 would reflect that row.
    silent = ~truth.predictor.nonzero_rows() | (truth.Z & truth.is_fitted)
    return [np.flatnonzero(rows) for rows in (zeta.nonzero_rows(), active, truth.Z, silent)]


def boundary_sets(truth: Truth, active: Mask, zeta: Matrix) -> Boundary:
    S, S_star, Z, Z_star = boundary_rows(truth, active, zeta)
    slacks = (tuple(map(truth.model.slack, rows)) for rows in (S, S_star))
    return Boundary(next(slacks), next(slacks), data_symbols(Z), data_symbols(Z_star))


def data_symbols(rows: Indices) -> tuple[sympy.Symbol, ...]:
    return tuple(sympy.Symbol(f"y{j + 1}") for j in rows)


def kkt_system(truth: Truth) -> System:
    """L = g - λᵀ(Ax - A x_true) - ζᵀ(Cx - d), so that ∇L = 0 is (14). Any equalities of the domain join A.

    A kink |h| enters as κh, with -1 ≤ κ ≤ 1 and κh = |h|.
    """
    model = truth.model
    x, lam, zeta = model.x, numbered("lambda", truth.equations.height), numbered("zeta", model.C.height)
    fitted = list(zip(truth.equations.times(x), (truth.equations @ truth.x_true).to_sympy(), strict=True))
    slacks = [model.slack(i) for i in range(model.C.height)]
    constraints = zip(lam + zeta, [row - value for row, value in fitted] + slacks, strict=True)
    kappa = numbered("kappa", model.K.height)
    kinks = list(zip(kappa, model.written_kinks(), strict=True))
    lagrangian = model.written_smooth_part() + sympy.Add(
        *(slope * form for slope, form in kinks), *(-(multiplier * row) for multiplier, row in constraints)
    )
    return System(
        lagrangian,
        x,
        lam,
        zeta,
        kappa,
        tuple(_equal(slope, 0) for slope in _gradient(lagrangian, x)),
        tuple(_equal(row, value) for row, value in fitted if row != 0),
        tuple(_equal(multiplier * slack, 0) for multiplier, slack in zip(zeta, slacks, strict=True))
        + tuple(_equal(slope * form, absolute(form)) for slope, form in kinks),
        tuple(
            sympy.Ge(value, 0, evaluate=False)
            for value in (*slacks, *zeta, *(1 + s * k for k in kappa for s in (1, -1)))
        ),
    )


def _equal(left: sympy.Expr, right: sympy.Expr) -> sympy.Rel:
    return sympy.Eq(left, right, evaluate=False)


def _gradient(total: sympy.Expr, x: tuple[sympy.Symbol, ...]) -> list[sympy.Expr]:
    """Term by term, and each in its own variables only: `diff` on the whole sum costs p times as much."""
    parts: dict[sympy.Symbol, list[sympy.Expr]] = {symbol: [] for symbol in x}
    for term in sympy.Add.make_args(total):
        for symbol in term.free_symbols & parts.keys():
            constant, factor = term.as_independent(symbol, as_Add=False)
            parts[symbol].append(constant * factor.as_independent(symbol, as_Add=True)[1].diff(symbol))
    return [sympy.Add(*parts[symbol]) for symbol in x]
