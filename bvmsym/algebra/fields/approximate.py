"""Rationals that stand in for irrational values, rounded to many digits. The algebra on them stays exact."""

from functools import lru_cache
from typing import Any

import mpmath
import numpy as np
import sympy
from flint import fmpq

from bvmsym.algebra.fields.digits import precision
from bvmsym.algebra.fields.field import Entries
from bvmsym.algebra.fields.rationals import Rationals

SHORT = 10**12
LARGEST_BITS = 40_000


@lru_cache(maxsize=4096)
def _evaluated(value: sympy.Expr, digits: int) -> mpmath.mpf:
    """A product's factors come up again and again, so each is kept."""
    with precision(digits):
        if value.is_Mul and mpmath.isfinite(whole := mpmath.fprod(_evaluated(f, digits + 3) for f in value.args)):
            return whole
        return mpmath.mpf(number) if (number := value.evalf(digits)).is_real else mpmath.nan


class Approximate(Rationals):
    exact = False

    def __init__(self, digits: int, working: int) -> None:
        """Values are rounded to `working` digits, so that results are good to `digits`."""
        self.digits, self.working = digits, working
        self.tolerance = fmpq(1, 10**digits)

    def element(self, value: object) -> fmpq:
        if isinstance(value, sympy.Expr) and not value.is_Rational:
            value = _evaluated(value, self.working)
        if not isinstance(value, mpmath.mpf):
            return super().element(value)
        if not mpmath.isfinite(value):
            raise ZeroDivisionError("a value that is not finite")
        negative, mantissa, exponent, size = value._mpf_
        if exponent + size > LARGEST_BITS:  # such as exp(1e9), whose digits would fill the memory
            raise OverflowError("a value that is too large")
        if exponent + size < -40 * self.working:
            return self.zero
        return fmpq(-int(mantissa) if negative else int(mantissa)) * fmpq(2) ** exponent

    def shortened(self, entries: Entries) -> Entries:
        short = entries.copy()
        with precision(self.working + 10):
            for place, value in np.ndenumerate(entries):
                if value.height_bits() > 3 * self.working:
                    short[place] = self.element(mpmath.mpf(int(value.p)) / int(value.q)) or value
        return short

    def negligible(self, values: Entries, sizes: Entries) -> bool:
        return bool(max(map(abs, values.flat), default=0) <= self.tolerance * max([self.one, *map(abs, sizes.flat)]))

    def equal(self, first: sympy.Expr, second: sympy.Expr) -> bool:
        return self.negligible(self.array([first]) - self.array([second]), self.array([first]))

    def root(self, value: sympy.Expr) -> sympy.Expr:
        """SymPy would try to factorise a long fraction, which is slow, and can overflow."""
        if max(value.p, value.q) <= SHORT:
            return sympy.sqrt(value)
        return self.to_sympy(self.element(sympy.sqrt(value.evalf(self.working))))

    def shown(self, value: Any) -> Any:
        if isinstance(value, tuple):
            return tuple(map(self.shown, value))
        long = {r for r in value.atoms(sympy.Rational) if max(abs(r.p), r.q) > SHORT}
        return value.xreplace({r: r.evalf(self.digits) for r in long})

    def __reduce__(self) -> Any:
        return Approximate, (self.digits, self.working)
