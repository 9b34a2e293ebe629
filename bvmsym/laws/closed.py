"""The named laws, as numbers."""

import math
from abc import abstractmethod
from typing import Any

import mpmath
import numpy as np
import sympy
from scipy import special

from bvmsym.algebra.fields.digits import precision
from bvmsym.arrays import Array
from bvmsym.laws import forms
from bvmsym.laws.estimate import to_float
from bvmsym.laws.half_line import HalfLine
from bvmsym.laws.scalar import ScalarLaw


class Closed(ScalarLaw):
    method = "closed form"

    def __init__(self, form: Any) -> None:
        self.form = form

    def mean(self) -> Any:
        return to_float(self.form.mean)

    def var(self) -> Any:
        return to_float(self.form.variance)


class Point(Closed):
    """All the mass at one value."""

    def __init__(self, value: float) -> None:
        super().__init__(forms.Normal(sympy.Float(value), sympy.S.Zero))
        self.support = (value, value)

    def _pdf(self, t: Array) -> Array:
        return np.where(t == self.support[0], np.inf, 0.0)

    def _cdf(self, t: Array) -> Array:
        return np.asarray(t >= self.support[0], dtype=float)

    def _ppf(self, q: Array) -> Array:
        return np.full(q.shape, self.support[0])

    def shortest_interval(self, level: float = 0.95) -> tuple[Any, Any]:
        return self.interval(level)


class Normal(Closed):
    def __init__(self, form: forms.Normal) -> None:
        super().__init__(form)
        self.centre, self.sd = self.mean(), self.std()

    def _pdf(self, t: Array) -> Array:
        return np.exp(-(((t - self.centre) / self.sd) ** 2) / 2) / (self.sd * math.sqrt(2 * math.pi))

    def _cdf(self, t: Array) -> Array:
        return special.ndtr((t - self.centre) / self.sd)

    def _sf(self, t: Array) -> Array:
        return special.ndtr((self.centre - t) / self.sd)

    def _ppf(self, q: Array) -> Array:
        return self.centre + self.sd * special.ndtri(q)


class OneSided(Closed):
    """The law of side * r, for r ≥ 0."""

    def __init__(self, form: Any, side: int) -> None:
        super().__init__(form)
        self.side = side
        self.support = (0.0, np.inf) if side > 0 else (-np.inf, 0.0)

    @abstractmethod
    def _radial(self, r: Array) -> tuple[Array, Array, Array]:
        """The density of r, and the chances below and above it."""

    def _at(self, t: Array, which: int) -> Array:
        return self._radial(np.clip(self.side * t, 0, 1e150))[which]

    def _pdf(self, t: Array) -> Array:
        return np.where(self.side * t >= 0, self._at(t, 0), 0.0)

    def _cdf(self, t: Array) -> Array:
        return self._at(t, self.side)

    def _sf(self, t: Array) -> Array:
        return self._at(t, -self.side)


class TruncatedNormal(OneSided):
    def __init__(self, form: forms.TruncatedNormal) -> None:
        super().__init__(form, form.side)
        self.line = HalfLine(to_float(1 / form.spread), to_float(-form.side * form.centre / form.spread))

    def mean(self) -> Any:
        return self.side * float(self.line.mean)

    def var(self) -> Any:
        return float(self.line.variance)

    def _radial(self, r: Array) -> tuple[Array, Array, Array]:
        log_sf = np.minimum(self.line.log_sf(r), 0)
        return np.exp(self.line.log_pdf(r)), 0.0 - np.expm1(log_sf), np.exp(log_sf)

    def _ppf(self, q: Array) -> Array:
        return self.side * self.line.inverse_log_sf(np.log1p(-q) if self.side > 0 else np.log(q))


class Chi(OneSided):
    def __init__(self, form: forms.Chi) -> None:
        super().__init__(form, 1 if form.scale > 0 else -1)
        self.scale, self.half = abs(to_float(form.scale)), form.degrees / 2

    def _radial(self, r: Array) -> tuple[Array, Array, Array]:
        z = np.minimum(r / self.scale, 1e100) ** 2 / 2
        pdf = np.exp(special.xlogy(self.half - 0.5, z) - z - special.gammaln(self.half)) * math.sqrt(2) / self.scale
        return pdf, special.gammainc(self.half, z), special.gammaincc(self.half, z)


class Gammas(Closed):
    """Close scales give huge weights of both signs. Their sum is then taken in mpmath, with digits to spare."""

    def __init__(self, form: forms.Gammas) -> None:
        super().__init__(form)
        largest = max(abs(weight.evalf(5)) for _, _, weight in form.terms)
        self.digits = 0 if largest < 1000 else 25 + int(mpmath.log10(mpmath.mpf(largest)))
        with precision(self.digits or 17):
            number = mpmath.mpf if self.digits else float
            self.terms = [(number(s.evalf(mpmath.mp.dps)), m, number(w.evalf(mpmath.mp.dps))) for s, m, w in form.terms]
        self.terms.sort()
        self.support = (-np.inf if self.terms[0][0] < 0 else 0.0, np.inf if self.terms[-1][0] > 0 else 0.0)
        self._moments = to_float(form.mean.evalf(self.digits + 17)), to_float(form.variance.evalf(self.digits + 17))

    def mean(self) -> Any:
        return self._moments[0]

    def var(self) -> Any:
        return self._moments[1]

    def _pdf(self, t: Array) -> Array:
        return np.maximum(self._sum(t, density=True), 0)

    def _cdf(self, t: Array) -> Array:
        return np.clip(np.where(self._right(t), 1 - self._sum(t), self._sum(t)), 0, 1)

    def _sf(self, t: Array) -> Array:
        return np.clip(np.where(self._right(t), self._sum(t), 1 - self._sum(t)), 0, 1)

    def _right(self, t: Array) -> Any:
        return t >= 0 if self.support[1] else t > 0

    def _sum(self, t: Array, density: bool = False) -> Array:
        """The density at t, or the mass beyond t on its own side of zero."""
        total, right = np.zeros(t.shape, dtype=object if self.digits else float), self._right(t)
        with precision(self.digits or 15):
            for scale, shape, weight in self.terms:
                own = right == (scale > 0)
                r = np.clip(t[own], -1e300 * min(1, float(abs(scale))), 1e300 * min(1, float(abs(scale)))) / scale
                if self.digits:
                    powers = [r**k / math.factorial(k) for k in range(shape - 1 if density else 0, shape)]
                    value = sum(powers) * np.frompyfunc(mpmath.exp, 1, 1)(-r)
                elif density:
                    value = np.exp(special.xlogy(shape - 1, r) - r - special.gammaln(shape))
                else:
                    value = special.gammaincc(shape, r)
                total[own] += value * (weight / abs(scale) if density else weight)
        return total.astype(float)


@precision()
def closed(form: forms.Form) -> Closed:
    laws = {forms.Normal: Normal, forms.TruncatedNormal: TruncatedNormal, forms.Chi: Chi, forms.Gammas: Gammas}
    return laws[type(form)](form)
