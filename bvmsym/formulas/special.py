"""Functions that stand for formulas which overflow or cancel in floats. Their derivatives are of the same kind."""

import math
from collections.abc import Callable
from typing import Any

import mpmath
import numpy as np
import sympy

Function = Callable[..., Any]

LOG_2 = math.log(2)
FAR_TAIL = 35.0  # standard deviations, past which the normal tail's asymptotic series is right to rounding


class Special(sympy.Function):
    is_real = True
    bend = 0
    """1 for a convex function, and -1 for a concave one."""


class LogCosh(Special):
    bend = 1

    def fdiff(self, argindex: int = 1) -> sympy.Expr:
        return Tanh(self.args[0])


class Tanh(Special):
    """tanh, whose derivative is not 1 - tanh², which loses every digit far out."""

    def fdiff(self, argindex: int = 1) -> sympy.Expr:
        return 4 * Expit(2 * self.args[0]) * Expit(-2 * self.args[0])


class Softplus(Special):
    """log(1 + eᶻ)."""

    bend = 1

    def fdiff(self, argindex: int = 1) -> sympy.Expr:
        return Expit(self.args[0])


class LogSoftplus(Special):
    bend = -1

    def fdiff(self, argindex: int = 1) -> sympy.Expr:
        return sympy.exp(-Softplus(-self.args[0]) - self)


class LogAddExp(Special):
    bend = 1

    def fdiff(self, argindex: int = 1) -> sympy.Expr:
        return Expit(self.args[argindex - 1] - self.args[2 - argindex])


class Expit(Special):
    """1/(1 + e⁻ᶻ)."""

    is_positive = True

    def fdiff(self, argindex: int = 1) -> sympy.Expr:
        return self * Expit(-self.args[0])


class Expm1(Special):
    def fdiff(self, argindex: int = 1) -> sympy.Expr:
        return sympy.exp(self.args[0])


class Log1p(Special):
    bend = -1

    def fdiff(self, argindex: int = 1) -> sympy.Expr:
        return 1 / (1 + self.args[0])


class LogExponentialCdf(Special):
    """log(1 - e⁻ᶻ)."""

    bend = -1

    def fdiff(self, argindex: int = 1) -> sympy.Expr:
        return OverExpm1(self.args[0])


class OverExpm1(Special):
    def fdiff(self, argindex: int = 1) -> sympy.Expr:
        return -self * (1 + self)


class LogGumbelCdf(Special):
    """log(1 - exp(-eᶻ)), of the complementary log-log link."""

    bend = -1

    def fdiff(self, argindex: int = 1) -> sympy.Expr:
        return GumbelHazard(self.args[0], 1)


class GumbelHazard(Special):
    """eᵏᶻ/(exp(eᶻ) - 1), of z and a whole number k."""

    def fdiff(self, argindex: int = 1) -> sympy.Expr:
        z, k = self.args
        return self * (k - GumbelHazard(z, 1)) - GumbelHazard(z, k + 1)


class LogNormalCdf(Special):
    bend = -1

    def fdiff(self, argindex: int = 1) -> sympy.Expr:
        return NormalHazard(self.args[0])


class NormalHazard(Special):
    """φ(z)/Φ(z)."""

    def fdiff(self, argindex: int = 1) -> sympy.Expr:
        return -self * (self.args[0] + self)


class Acot(Special):
    """π/2 - atan z."""

    is_positive = True

    def fdiff(self, argindex: int = 1) -> sympy.Expr:
        return -1 / (1 + self.args[0] ** 2)


class Times(sympy.Function):
    """A product that is zero when its first factor is, even where the second is infinite."""


def in_floats(compiled: Callable[[Function], Function], where: Function, erfc: Function) -> dict[str, Function]:
    """The functions by name, from NumPy's ufuncs, which serve for arrays and for numba's scalars alike."""

    @compiled
    def log_cosh(z: Any) -> Any:
        size = np.minimum(np.abs(z), 20.0)
        rise = np.expm1(size)
        return np.log1p(rise * rise / (2 + 2 * rise)) + (np.abs(z) - size)

    @compiled
    def log_exponential_cdf(z: Any) -> Any:
        return where(z < LOG_2, np.log(-np.expm1(-z)), np.log1p(-np.exp(-z)))

    @compiled
    def log_gumbel_cdf(z: Any) -> Any:
        return log_exponential_cdf(np.exp(np.maximum(z, -40.0))) + np.minimum(z + 40.0, 0.0)

    @compiled
    def softplus(z: Any) -> Any:
        return np.maximum(z, 0.0) + np.log1p(np.exp(-np.abs(z)))

    @compiled
    def tail_series(z: Any) -> Any:
        """|z| Φ(z)/φ(z), far to the left."""
        q = 1 / (z * z)
        return 1 - q * (1 - 3 * q * (1 - 5 * q * (1 - 7 * q * (1 - 9 * q * (1 - 11 * q)))))

    @compiled
    def log_normal_cdf(z: Any) -> Any:
        tail = erfc(np.abs(z) / math.sqrt(2)) / 2
        far = np.log(tail_series(z) / (-z * math.sqrt(2 * math.pi))) - z * z / 2
        return where(z > 0, np.log1p(-tail), where(z > -FAR_TAIL, np.log(tail), far))

    @compiled
    def normal_hazard(z: Any) -> Any:
        near = math.sqrt(2 / math.pi) * np.exp(-z * z / 2) / erfc(-z / math.sqrt(2))
        return where(z > -FAR_TAIL, near, -z / tail_series(z))

    return {
        "LogCosh": log_cosh,
        "Tanh": compiled(lambda z: np.tanh(z)),
        "Softplus": softplus,
        "LogSoftplus": compiled(lambda z: np.log(softplus(np.maximum(z, -40.0))) + np.minimum(z + 40.0, 0.0)),
        "LogAddExp": compiled(lambda a, b: np.logaddexp(a, b)),
        "Expit": compiled(lambda z: 1 / (1 + np.exp(-z))),
        "Expm1": compiled(lambda z: np.expm1(z)),
        "Log1p": compiled(lambda z: np.log1p(z)),
        "LogExponentialCdf": log_exponential_cdf,
        "OverExpm1": compiled(lambda z: 1 / np.expm1(z)),
        "LogGumbelCdf": log_gumbel_cdf,
        "GumbelHazard": compiled(lambda z, k: np.exp(k * z - log_gumbel_cdf(z) - np.exp(z))),
        "LogNormalCdf": log_normal_cdf,
        "NormalHazard": normal_hazard,
        "Acot": compiled(lambda z: np.arctan2(1.0, z)),
        "Times": compiled(lambda switch, value: where(switch == 0, 0.0, switch * value)),
        "DiracDelta": compiled(lambda z, order=0: 0.0 * z),
    }


def _log_exponential_cdf(z: Any) -> Any:
    return mpmath.log(-mpmath.expm1(-z)) if z < 1 else mpmath.log1p(-mpmath.exp(-z))


IN_MPMATH: dict[str, Function] = {
    "LogCosh": lambda z: mpmath.log1p(2 * mpmath.sinh(z / 2) ** 2),
    "Tanh": mpmath.tanh,
    "Softplus": lambda z: mpmath.log1p(mpmath.exp(z)),
    "LogSoftplus": lambda z: mpmath.log(mpmath.log1p(mpmath.exp(z))),
    "LogAddExp": lambda a, b: max(a, b) + mpmath.log1p(mpmath.exp(-abs(a - b))),
    "Expit": lambda z: 1 / (1 + mpmath.exp(-z)),
    "Expm1": mpmath.expm1,
    "Log1p": mpmath.log1p,
    "LogExponentialCdf": _log_exponential_cdf,
    "OverExpm1": lambda z: 1 / mpmath.expm1(z) if z else mpmath.inf,
    "LogGumbelCdf": lambda z: _log_exponential_cdf(mpmath.exp(z)),
    "GumbelHazard": lambda z, k: mpmath.exp(k * z) / mpmath.expm1(mpmath.exp(z)),
    "LogNormalCdf": lambda z: mpmath.log(mpmath.ncdf(z)) if z < 0 else mpmath.log1p(-mpmath.ncdf(-z)),
    "NormalHazard": lambda z: mpmath.npdf(z) / mpmath.ncdf(z),
    "Acot": lambda z: mpmath.atan2(1, z),
    "Times": lambda switch, value: switch * value if switch else switch,
    "Over": lambda value: 1 / value if value else mpmath.inf,
    "DiracDelta": lambda z, *order: 0,
}
