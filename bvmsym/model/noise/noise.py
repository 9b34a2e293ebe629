"""A noise family: one SymPy formula, f̃ of (5) for a single row. All derivatives come from it."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
import sympy

from bvmsym.algebra.fields.field import Entries
from bvmsym.arrays import Array
from bvmsym.errors import InputError
from bvmsym.formulas.convexity import is_convex_in
from bvmsym.formulas.terms import derivative
from bvmsym.frozen import Frozen
from bvmsym.inputs.given import ScalarLike
from bvmsym.inputs.reading import Reading
from bvmsym.inputs.table import Table
from bvmsym.model.noise.links import Bound, by_name, eta, inside, mu, read_link
from bvmsym.symbols import OwnSymbol

y = OwnSymbol("y", real=True)
dispersion = OwnSymbol("v", positive=True)
"""A row's own multiple of σ²."""
softness = OwnSymbol("softness", positive=True)

REAL_LINE = sympy.Interval(-sympy.oo, sympy.oo)


@dataclass(frozen=True)
class Local:
    """f̃ at exact data, as formulas in eta: its first two derivatives, and how far one unit of ξ lowers the first."""

    slope: sympy.Expr
    curvature: sympy.Expr
    response: sympy.Expr


class Noise(Frozen):
    """A family has its `loss` in y and eta, its `mean` and `variance` in eta, and `bounds` on eta."""

    is_distribution = True
    """Whether the loss is known to come from a probability law."""
    no_limit: str | None = None
    """Why the posterior has no limit on the four scales, where that is so."""
    sums_to_one = False
    """Whether the means must, and so the data do."""
    smoothed: sympy.Expr | None = None
    """Where the loss has a kink or a flat bottom, a loss to search on that has neither within `softness` of it."""
    ignored: tuple[int, ...] = ()
    """The rows that tell nothing. A model sets theirs of A to zero."""
    tables: tuple[Table, ...] = ()
    positive: tuple[Table, ...] = ()
    """The tables whose entries must be positive."""

    def __init__(
        self,
        name: str,
        loss: sympy.Expr,
        variance: sympy.Expr,
        data_range: sympy.Interval,
        link: ScalarLike,
        **given: Any,
    ) -> None:
        """The formulas are in y and mu, and may hold `dispersion`."""
        self.name, self.data_range = name, data_range
        self.arguments = {
            **given,
            **{table.name: table for table in self.tables},
            "link": None if link == "identity" else link,
        }
        self.mean, self.bounds = read_link(link, data_range)
        loss, variance = (
            by_name(formula, f"The {name} {role}", y, mu, dispersion)
            for formula, role in ((loss, "loss"), (variance, "variance"))
        )
        self.variance_in_mean = variance
        self.loss, self.variance = loss.subs(mu, self.mean), variance.subs(mu, self.mean)
        if self.mean != eta:
            self.__dict__["loss"] = self.loss.replace(sympy.log, lambda z: sympy.expand_log(sympy.log(sympy.factor(z))))

    def local(self, bound: Bound | None) -> Local:
        """The derivatives for a row whose exact mean lies on the given bound, or inside the range."""
        return _local(self.loss, self.mean, self.variance, None if bound is None else bound.mean)

    @cached_property
    def is_convex(self) -> bool:
        """Whether f̃ is proved convex in the predictor, for all data."""
        return _is_convex(self.loss, self.predictors, self.data_range)

    @property
    def predictors(self) -> sympy.Interval:
        """Those that give a mean."""
        ends = [next((b.level for b in self.bounds if b.side == side), -side * sympy.oo) for side in (1, -1)]
        return sympy.Interval(*ends)

    @property
    def closed_ends(self) -> list[sympy.Expr]:
        """The ends of the range that a datum can take."""
        span = self.data_range
        return [end for end, is_open in ((span.start, span.left_open), (span.end, span.right_open)) if not is_open]

    @property
    def has_kink(self) -> bool:
        return bool(self.loss.has(sympy.Abs))

    def width(self, sigma: float) -> float:
        """How far a mean must move to change the likelihood by a factor of about e."""
        return sigma

    def constants(self, read: Reading, n: int) -> dict[sympy.Symbol, Entries]:
        """The value, for each row, of any further symbol in the formulas."""
        return {}

    def whitened(self, read: Reading, rows: Any) -> Any:
        """Rows that stand for the data's, mixed so that their errors are independent."""
        return rows

    def draw(self, mean: Array, sigma: float, rng: np.random.Generator) -> Array:
        """Data with the given means, in an array of the same shape."""
        raise InputError(f"The {self.name} family gives a likelihood, but no way to draw from it.")

    def __repr__(self) -> str:
        return f"<{self.name} noise, with the loss {self.loss}>"


@lru_cache(maxsize=256)
def _local(loss: sympy.Expr, mean: sympy.Expr, variance: sympy.Expr, datum: sympy.Expr | None) -> Local:
    if datum is not None:
        # The datum goes in before differentiating: a zero count with zero mean has slope 1, not 0/0.
        slope = loss.subs(y, datum).diff(eta)
        return Local(slope, slope.diff(eta), sympy.S.Zero)
    slope, curvature, mixed = (at_mean(derivative(loss, *by), mean) for by in ([eta], [eta, eta], [y, eta]))
    return Local(slope, curvature, -mixed * sympy.sqrt(sympy.factor(variance)))


@lru_cache(maxsize=1024)
def at_mean(formula: sympy.Expr, mean: sympy.Expr) -> sympy.Expr:
    """The formula for exact data, in its simplest form."""
    value = formula.xreplace({y: mean})
    return value if value.is_Pow or not value.has(sympy.Add, sympy.Function) else sympy.factor(value)


@lru_cache(maxsize=256)
def _is_convex(loss: sympy.Expr, predictors: sympy.Interval, data: sympy.Interval) -> bool:
    def curvature() -> sympy.Expr:
        return derivative(loss, eta, eta).xreplace({eta: inside(predictors), y: inside(data)})

    is_plain = loss.atoms(sympy.Function) <= {sympy.log(eta)}  # the sign is then quicker to read than the rules
    if (is_plain and curvature().is_nonnegative) or is_convex_in(loss.xreplace({y: inside(data)}), eta):
        return True
    return bool(curvature().is_nonnegative or sympy.factor(curvature()).is_nonnegative)


def rises_without_bound(noise: Noise, datum: sympy.Expr, side: int) -> bool:
    """Whether, for a datum at an end of the range, a bound or the loss stops the predictor going far to one side."""
    if any(bound.side == -side for bound in noise.bounds):
        return True
    return _is_unbounded(noise.loss.subs({y: datum, dispersion: 1}), side)


@lru_cache(maxsize=64)
def _is_unbounded(loss: sympy.Expr, side: int) -> bool:
    """A loss is bounded below, so the sign of an infinity does not matter. SymPy's limits are slow, and come last."""
    if (end := loss.subs(eta, side * sympy.oo)) in (sympy.oo, sympy.zoo) or end.is_Rational:
        return not end.is_finite
    return bool(sympy.limit(loss, eta, side * sympy.oo) == sympy.oo)
