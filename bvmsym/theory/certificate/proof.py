"""The certificate's six steps."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import sympy

from bvmsym.algebra.cone import Cone, follows_from
from bvmsym.algebra.matrix import Matrix, beside, stack
from bvmsym.algebra.quadratic import negative_direction
from bvmsym.errors import CertificateError
from bvmsym.model.setting import Setting, family_bounds
from bvmsym.symbols import c
from bvmsym.theory.certificate.claimed import claimed_constraints, coefficients, monomial, without_roots
from bvmsym.theory.certificate.rescaled import Constraints, Exponent, limit_constraints, limit_exponent
from bvmsym.theory.certificate.series import Expansion, expand_likelihood, expand_prior

STEPS = ("KKT", "basis", "exponent", "support", "dimension", "properness")


@dataclass(frozen=True)
class Certificate:
    """A claimed limit, and the problem that it is claimed for. `dataclasses.replace` makes another claim to check."""

    read: Callable[[], tuple[Setting, Matrix]]
    """Reads the model and x_true afresh."""
    x_star: sympy.ImmutableMatrix
    lam: sympy.ImmutableMatrix
    zeta: sympy.ImmutableMatrix
    basis: tuple[sympy.ImmutableMatrix, ...]
    u: tuple[sympy.Symbol, ...]
    xi: tuple[sympy.Symbol, ...]
    exponent: sympy.Expr
    support: tuple[sympy.Expr, ...]

    def check(self) -> tuple[str, ...]:
        """Prove the claim for every c ≥ 0 and every ξ, and return the steps' names. Raises `CertificateError`."""
        setting, x_true = self.read()
        x_star = _column(self.x_star, "x*", x_true.height, setting)
        g = expand_prior(setting, x_star)
        g = Expansion(self._check_kkt(setting, x_true, x_star, g), g.half)
        W, factors = self._check_basis(setting)

        f = expand_likelihood(setting, setting.design @ x_true + setting.design_offset)
        exponent = limit_exponent(setting.design, f, g, W)
        self._check_exponent(exponent, factors)

        C, d = map(stack, (setting.C, setting.d), family_bounds(setting.noise, setting.A, setting.offset))
        cone = limit_constraints(C[~(C @ x_star - d).nonzero_rows()], W)
        self._check_support(cone, factors, W[0].width)
        _require(not Cone(cone.fixed).vanishing.any(), "dimension", "The cone has no interior at c = 0.")
        _require(not Cone(cone.at_one).vanishing.any(), "dimension", "The cone has no interior for c > 0.")

        convex = f.half[~f.slope.nonzero_rows()].nonnegative().all()
        _require(convex, "properness", "The likelihood is not convex at x*.")
        B, field = g.half + g.half.T, setting.field
        if field.tolerance:
            B = B + B.identity(B.height) * Matrix.of(field, [field.tolerance * np.abs(B.entries).max() * B.height])
        _require(negative_direction(B) is None, "properness", "The prior is not convex at x*.")
        _check_proper(exponent, cone)
        for tie in (factor for factor, signs in getattr(field, "log", {}).items() if signs == {0}):
            raise CertificateError(f"The claim holds only where {tie} = 0.", "KKT")
        return STEPS

    def _check_kkt(self, setting: Setting, x_true: Matrix, x_star: Matrix, g: Expansion) -> Matrix:
        """Returns Aᵀλ + Cᵀζ, which is ∇g: exactly, or to the accuracy of an inexact derivation."""
        A, C = setting.A, setting.C
        lam, zeta = _column(self.lam, "λ", A.height, setting), _column(self.zeta, "ζ", C.height, setting)
        slack = C @ x_star - setting.d
        _require((A @ (x_star - x_true)).is_zero(), "KKT", "x* does not fit the exact data.")
        _require((slack.signs() >= 0).all(), "KKT", "x* is outside the domain.")
        _require((zeta.signs() >= 0).all(), "KKT", "ζ has a negative entry.")
        _require(not (zeta.nonzero_rows() & slack.nonzero_rows()).any(), "KKT", "ζ is positive on a slack constraint.")
        slope = A.T @ lam + C.T @ zeta
        sizes = stack(slope, zeta, g.half @ x_star).entries
        _require(A.field.negligible((g.slope - slope).entries, sizes), "KKT", "∇g(x*) is not Aᵀλ + Cᵀζ.")
        return slope

    def _check_basis(self, setting: Setting) -> tuple[tuple[Matrix, ...], list[sympy.Expr]]:
        """W's blocks in the field, and the positive factor that was taken out of each column."""
        p, field = setting.A.width, setting.field
        shaped = len(self.basis) == 4 and all(block.rows == p for block in self.basis)
        _require(shaped and sum(block.cols for block in self.basis) == p, "basis", "W is not p × p in four blocks.")
        distinct = len({*self.u, *self.xi, c}) == p + setting.A.height + 1 == len(self.u) + len(self.xi) + 1
        _require(distinct and len(self.u) == p, "basis", "u and ξ are not p and n distinct symbols.")
        W, factors = [], []
        for block in self.basis:
            columns = [without_roots(column, field, "basis") for column in block.T.tolist()]
            W.append(Matrix(field, field.array([values for values, _ in columns]).reshape(-1, p).T))
            factors += [factor for _, factor in columns]
        _require(beside(*W).rank == p, "basis", "W is not invertible.")
        return tuple(W), factors

    def _check_exponent(self, true: Exponent, factors: Sequence[sympy.Expr]) -> None:
        field, u = true.half.field, self.u
        both = true.half + true.half.T
        expected = {
            monomial(u[i], u[j]): field.to_sympy(both.entries[i, j]) * factors[i] * factors[j] / (2 if i == j else 1)
            for i, j in np.argwhere(np.triu(both.pattern))
        }
        for extra, column in (((), true.slope), ((c,), true.pull)):
            expected |= {monomial(u[i], *extra): v * factors[i] for i, v in enumerate(column.to_sympy()) if v != 0}
        for j, i in np.argwhere(true.loading.pattern):
            expected[monomial(u[i], self.xi[j])] = (
                field.to_sympy(true.loading.entries[j, i]) * factors[i] * true.mixed[j]
            )
        claimed = coefficients(self.exponent, {*u, *self.xi, c}, "exponent")
        for key in expected.keys() | claimed.keys():
            want, got = expected.get(key, sympy.S.Zero), claimed.get(key, sympy.S.Zero)
            if want != got and not field.equal(want, got):
                term = sympy.Mul(*(symbol**power for symbol, power in key))
                raise CertificateError(
                    f"The exponent is not the posterior's limit: the coefficient of {term} is {want}, not {got}.",
                    "exponent",
                )

    def _check_support(self, true: Constraints, factors: Sequence[sympy.Expr], q0: int) -> None:
        claimed = claimed_constraints(self.support, self.u, factors, true.fixed.field)
        # If c weighs only block 0, in rows that hold no other part of it, then rescaling u₀ turns any c > 0 into 1.
        mixed = claimed.fixed[:, :q0].nonzero_rows() & (
            claimed.at_one[:, q0:].nonzero_rows() | claimed.moving.nonzero_rows()
        )
        scales = claimed.moving[:, q0:].is_zero() and not mixed.any()
        _require(scales, "support", "The claimed support depends on c in a way that no rescaled constraint can.")
        for when, mine, theirs in (("c = 0", true.fixed, claimed.fixed), ("c > 0", true.at_one, claimed.at_one)):
            for i in np.flatnonzero(~follows_from(mine, theirs)):
                message = (
                    f"The claimed support is too small for {when}: the domain does not give {self.support[i]} ≥ 0."
                )
                raise CertificateError(message, "support")
            for i in np.flatnonzero(~follows_from(theirs, mine)):
                missing = mine[[i]].times([symbol * factor for symbol, factor in zip(self.u, factors, strict=True)])[0]
                raise CertificateError(
                    f"The claimed support is too large for {when}: it lacks {missing} ≥ 0.", "support"
                )


def _check_proper(exponent: Exponent, cone: Constraints) -> None:
    """φ must grow along each ray of the cone: by its curvature, or else by a slope that neither c nor ξ can undo."""
    curvature = exponent.half + exponent.half.T
    for rows in (cone.fixed,) if cone.moving.is_zero() else (cone.fixed, cone.at_one):
        flat = Cone(rows, curvature)
        drifts = not (stack(exponent.pull.T, exponent.loading) @ flat.span).is_zero()
        level = Cone(stack(rows, -exponent.slope.T), flat.equations)
        _require(
            not drifts and not level.dimension, "properness", "The exponent does not grow along some ray of the cone."
        )


def _column(values: sympy.ImmutableMatrix, name: str, height: int, setting: Setting) -> Matrix:
    _require(len(values) == height, "KKT", f"{name} has {len(values)} entries, but needs {height}.")
    _require(all(map(setting.field.contains, values)), "KKT", f"{name} holds a number that the problem cannot give.")
    return Matrix.of(setting.field, list(values))


def _require(holds: object, step: str, otherwise: str) -> None:
    if not holds:
        raise CertificateError(otherwise, step)
