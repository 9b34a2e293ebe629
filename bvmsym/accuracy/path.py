"""Paths γ(σ) along which the noise vanishes."""

from dataclasses import dataclass

import sympy

from bvmsym.errors import InputError
from bvmsym.inputs.arguments import positive, read_c
from bvmsym.inputs.given import ScalarLike
from bvmsym.inputs.table import exact_scalar
from bvmsym.symbols import gamma as own_gamma
from bvmsym.symbols import sigma
from bvmsym.theory.derivation import Derivation


@dataclass(frozen=True)
class Path:
    """γ as a function of σ, and the limit c of σ/γ². c is None where γ is held fixed."""

    gamma: sympy.Expr
    c: sympy.Expr | None

    def at(self, value: float) -> float:
        return float(self.gamma.xreplace({sigma: sympy.Float(value)}))

    def ratio(self, top: sympy.Expr, bottom: sympy.Expr) -> sympy.Expr:
        """The limit of one formula in σ and γ over another."""
        return _limit((top / bottom).xreplace({own_gamma: self.gamma}))


def _limit(formula: sympy.Expr) -> sympy.Expr:
    """As σ vanishes. A plain power needs no search."""
    factor, power = formula.as_coeff_exponent(sigma)
    if factor.is_number and power.is_number:
        return factor if power == 0 else sympy.S.Zero if power > 0 else sympy.oo
    return sympy.limit(formula, sigma, 0)


def read_path(c: ScalarLike | None = None, gamma: ScalarLike | None = None) -> Path:
    if gamma is None:
        value = read_c(0 if c is None else c)
        if not value.is_number:
            raise InputError(f"c is {value}, and a path needs a number.")
        return Path(sympy.sqrt(sigma / value) if value != 0 else sympy.cbrt(sigma), value)
    if c is not None:
        raise InputError("Give c or gamma, and not both: a path for gamma sets c.")
    formula = exact_scalar(gamma, "gamma")
    formula = formula.xreplace({symbol: sigma for symbol in formula.free_symbols if symbol.name in ("sigma", "σ")})
    if formula.free_symbols - {sigma}:
        raise InputError(f"The path gamma = {formula} must be a number, or a formula in sigma alone.")
    if formula.is_number:
        positive("gamma", formula)
        return Path(formula, None)
    if not formula.xreplace({sigma: sympy.Float("1e-30")}).evalf().is_positive:
        raise InputError(f"The path gamma = {formula} must be positive for small sigma.")
    limit = _limit(sigma / formula**2)
    if _limit(formula) != 0 or not limit.is_finite:
        raise InputError(f"Along gamma = {formula}, (28) fails: gamma must tend to 0, and sigma/gamma**2 stay finite.")
    return Path(formula, limit)


def along(derivation: Derivation, c: ScalarLike | None, gamma: ScalarLike | None) -> tuple[Derivation, Path]:
    """The path that the user asks for, and the derivation whose limit it leads to."""
    if (own := derivation.geometry.truth.model.gamma) is not None:
        derivation.read_c(c or 0)
        if gamma is not None:
            derivation.prior_scale(gamma)
        return derivation, Path(own.to_sympy()[0], None)
    path = read_path(c, gamma)
    return derivation if path.c is not None else derivation.with_fixed_prior(path.gamma), path
