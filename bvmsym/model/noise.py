"""Noise families. Each is one SymPy formula, f̃ of (5) for a single row; all derivatives come from it."""

from __future__ import annotations

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
import sympy

from bvmsym.algebra.field import Entries
from bvmsym.errors import InputError
from bvmsym.model.frozen import Frozen
from bvmsym.model.reading import Reading
from bvmsym.model.table import Table
from bvmsym.symbols import OwnSymbol

y, mu = OwnSymbol("y", real=True), OwnSymbol("mu", real=True)
eta = OwnSymbol("eta", real=True)
"""The linear predictor, a row of Ax + offset."""


@dataclass(frozen=True)
class Bound:
    """side * (eta - level) ≥ 0. `mean` is the mean there, or None where exact data cannot reach the bound."""

    side: int
    level: sympy.Expr
    mean: sympy.Expr | None


@dataclass(frozen=True)
class Local:
    """f̃ at exact data, as formulas in eta: its first two derivatives, and how far one unit of ξ lowers the first."""

    slope: sympy.Expr
    curvature: sympy.Expr
    response: sympy.Expr


class Noise(Frozen):
    """A family: `loss` in y and eta, the `mean` and the `variance` function in eta, and the `bounds` on eta."""

    tables: tuple[Table, ...] = ()

    def __init__(self, name: str, loss: sympy.Expr, variance: sympy.Expr, bounds: tuple[Bound, ...] = ()) -> None:
        self.name = name
        self.mean = eta
        self.loss, self.variance = loss.subs(mu, self.mean), variance.subs(mu, self.mean)
        self.bounds = bounds

    def local(self, bound: Bound | None) -> Local:
        """The derivatives for a row whose exact mean lies on the given bound, or inside the range."""
        return _local(self.loss, self.mean, self.variance, None if bound is None else bound.mean)

    def constants(self, read: Reading, n: int) -> dict[sympy.Symbol, Entries]:
        """The value, for each row, of any further symbol in the formulas."""
        return {}

    def whitened(self, read: Reading, rows: Any) -> Any:
        """Rows that stand for the data's, mixed so that their errors are independent."""
        return rows

    def data_range(self) -> sympy.Interval:
        return sympy.Interval(-sympy.oo, sympy.oo)

    def draw(self, mean: Any, sigma: float, rng: np.random.Generator) -> Any:
        """Data with the given means, in an array of the same shape."""
        raise InputError(f"The {self.name} family gives a likelihood, but no way to draw from it.")

    def __repr__(self) -> str:
        return f"{type(self).__name__}()"


class GaussianNoise(Noise):
    """Y ~ N(mean, σ²), with f̃ = (y - μ)²/2."""

    def __init__(self) -> None:
        super().__init__("Gaussian", (y - mu) ** 2 / 2, sympy.S.One)

    def draw(self, mean: Any, sigma: float, rng: np.random.Generator) -> Any:
        return mean + sigma * rng.standard_normal(mean.shape)


class PoissonNoise(Noise):
    """Y/σ² ~ Poisson(mean/σ²), with f̃ = μ - y log μ."""

    def __init__(self) -> None:
        super().__init__("Poisson", mu - y * sympy.log(mu), mu, (Bound(1, sympy.S.Zero, sympy.S.Zero),))

    def data_range(self) -> sympy.Interval:
        return sympy.Interval(0, sympy.oo)

    def draw(self, mean: Any, sigma: float, rng: np.random.Generator) -> Any:
        rate = mean / sigma**2
        # Past this rate the counts fill a float's digits, and their law is normal to one part in 1e7.
        normal = mean + sigma * np.sqrt(mean) * rng.standard_normal(mean.shape)
        return np.where(rate < 1e15, rng.poisson(np.minimum(rate, 1e15)) * sigma**2, normal)


FAMILIES = {"gaussian": GaussianNoise, "poisson": PoissonNoise}


def family(noise: Any) -> Noise:
    if isinstance(noise, Noise):
        return noise
    if isinstance(noise, str) and noise.strip().lower() in FAMILIES:
        return FAMILIES[noise.strip().lower()]()
    raise InputError(f"The noise {noise!r} is not known. Use one of {', '.join(FAMILIES)}, or a family object.")


@lru_cache(maxsize=256)
def _local(loss: sympy.Expr, mean: sympy.Expr, variance: sympy.Expr, datum: sympy.Expr | None) -> Local:
    if datum is not None:
        # The datum goes in before differentiating: a zero count with zero mean has slope 1, not 0/0.
        slope = loss.subs(y, datum).diff(eta)
        return Local(slope, slope.diff(eta), sympy.S.Zero)
    slope = loss.diff(eta)
    mixed = at_mean(-slope.diff(y), mean)
    return Local(at_mean(slope, mean), at_mean(slope.diff(eta), mean), mixed * sympy.sqrt(variance))


@lru_cache(maxsize=1024)
def at_mean(formula: sympy.Expr, mean: sympy.Expr) -> sympy.Expr:
    """The formula for exact data, in its simplest form."""
    value = formula.xreplace({y: mean})
    return value if value.is_Atom or value.has(sympy.Abs, sympy.DiracDelta, sympy.sign) else sympy.factor(value)
