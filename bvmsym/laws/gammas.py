"""Gamma laws and their sums: Exp, Gamma, Laplace, and the mixtures that a cone's simplices give."""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self, TypeAlias

import mpmath
import numpy as np
import sympy

from bvmsym.algebra.fields.digits import precision
from bvmsym.arrays import Array, Mask
from bvmsym.laws.estimate import to_float
from bvmsym.laws.named import NamedLaw, Notation, spelt

Poles = dict[tuple[Any, int], Any]
Shape: TypeAlias = int | sympy.Expr
"""An `int` wherever it is whole."""


@dataclass(frozen=True)
class Gammas(NamedLaw):
    """A density that is a weighted sum of Gamma densities, as any sum of exponentials has. A weight may be negative.

    Each term is (scale, shape, weight), and a negative scale reflects its density. The form is unique.
    """

    terms: frozenset[tuple[sympy.Expr, Shape, sympy.Expr]]
    negative: frozenset[sympy.Expr] = field(default=frozenset(), compare=False)
    """The negative scales. A formula in symbols does not show its sign."""

    @classmethod
    def gamma(cls, shape: Shape, rate: sympy.Expr | int, side: int | None = None) -> Self:
        """A negative rate reflects it. `side` is the sign of a rate that does not show its own."""
        scale = 1 / sympy.S(rate)
        return cls(
            frozenset({(scale, shape, sympy.S.One)}),
            frozenset({scale} if (scale.is_negative if side is None else side < 0) else ()),
        )

    @property
    def name(self) -> str:
        return spelt(self.notation)

    @cached_property
    def summed(self) -> dict[sympy.Expr, Shape] | None:
        """The shape for each scale, where it is a sum of independent Gamma variables."""
        if len(self.terms) == 1:
            return {scale: shape for scale, shape, _ in self.terms}
        if not all(isinstance(shape, int) for _, shape, _ in self.terms):
            return None
        shapes: dict[sympy.Expr, Shape] = defaultdict(int)
        for scale, shape, _ in self.terms:
            shapes[scale] = max(shapes[scale], shape)
        weights = {(scale, shape): weight for scale, shape, weight in self.terms}
        is_sum = all(sympy.cancel(weights.get(key, 0) - value) == 0 for key, value in partial_fractions(shapes).items())
        return dict(shapes) if is_sum else None

    @property
    def notation(self) -> Notation:
        if (shapes := self.summed) is None:
            return ("Gamma mixture",)
        if list(shapes.values()) == [1, 1] and sum(shapes) == 0:
            size = self._size(next(iter(shapes)))
            return ("Laplace",) if size == 1 else ("Laplace(scale ", size, ")")
        parts: list[str | sympy.Expr] = []
        for scale in sorted(shapes, key=lambda s: (s in self.negative, sympy.default_sort_key(1 / self._size(s)))):
            negative, rate = scale in self.negative, 1 / self._size(scale)
            parts.append((" − " if negative else " + ") if parts else "−" * negative)
            head = ["Exp("] if shapes[scale] == 1 else ["Gamma(", sympy.S(shapes[scale]), ", " + "rate " * (rate != 1)]
            parts += [*head, rate, ")"]
        return tuple(parts)

    @property
    def exact_mean(self) -> sympy.Expr:
        return sympy.Add(*(weight * shape * scale for scale, shape, weight in self.terms))

    @property
    def exact_variance(self) -> sympy.Expr:
        return (
            sympy.Add(*(weight * shape * (shape + 1) * scale**2 for scale, shape, weight in self.terms))
            - self.exact_mean**2
        )

    def density(self, t: sympy.Expr) -> sympy.Expr:
        sides = [sympy.S.Zero, sympy.S.Zero]
        for scale, shape, weight in self.terms:
            height = weight * (t / scale) ** (shape - 1) * sympy.exp(-t / scale) / sympy.gamma(shape)
            sides[scale in self.negative] += height / self._size(scale)
        return sympy.Piecewise((sides[0], t >= 0), (sides[1], True))

    def _size(self, scale: sympy.Expr) -> sympy.Expr:
        return -scale if scale in self.negative else scale

    @cached_property
    @precision()
    def _digits(self) -> int:
        """Close scales give huge weights of both signs. Their sum is then taken in mpmath, with digits to spare."""
        largest = max(abs(weight.evalf(5)) for _, _, weight in self.terms)
        return 0 if largest < 1000 else 25 + int(mpmath.log10(mpmath.mpf(largest)))

    @property
    def is_slow(self) -> bool:  # type: ignore[override]
        return bool(self._digits)

    @cached_property
    def _numbers(self) -> list[tuple[Any, Any, Any]]:
        digits, number = self._digits or 17, mpmath.mpf if self._digits else float
        with precision(digits):
            return sorted(
                (number(s.evalf(digits)), m if isinstance(m, int) else float(m), number(w.evalf(digits)))
                for s, m, w in self.terms
            )

    @cached_property
    def support(self) -> tuple[float, float]:  # type: ignore[override]
        return -np.inf if self._numbers[0][0] < 0 else 0.0, np.inf if self._numbers[-1][0] > 0 else 0.0

    @cached_property
    def _moments(self) -> tuple[float, float]:
        digits = self._digits + 17
        return to_float(self.exact_mean.evalf(digits)), to_float(self.exact_variance.evalf(digits))

    def _pdf(self, t: Array) -> Array:
        return np.maximum(self._sum(t, density=True), 0)

    def _cdf(self, t: Array) -> Array:
        return np.clip(np.where(self._right(t), 1 - self._sum(t), self._sum(t)), 0, 1)

    def _sf(self, t: Array) -> Array:
        return np.clip(np.where(self._right(t), self._sum(t), 1 - self._sum(t)), 0, 1)

    def _ppf(self, q: Array) -> Array:
        from scipy import special

        if len(self.terms) > 1:
            return super()._ppf(q)
        ((scale, shape, _),) = self._numbers
        return np.asarray(scale * (special.gammaincinv if scale > 0 else special.gammainccinv)(shape, q))

    def _right(self, t: Array) -> Mask:
        return t >= 0 if self.support[1] else t > 0

    def _sum(self, t: Array, density: bool = False) -> Array:
        """The density at t, or the mass beyond t on its own side of zero."""
        from scipy import special

        total, right = np.zeros(t.shape, dtype=object if self._digits else float), self._right(t)
        with precision(self._digits or 15):
            for scale, shape, weight in self._numbers:
                own = right == (scale > 0)
                r = np.clip(t[own], -1e300 * min(1, float(abs(scale))), 1e300 * min(1, float(abs(scale)))) / scale
                if self._digits:
                    powers = [r**k / math.factorial(k) for k in range(shape - 1 if density else 0, shape)]
                    value = sum(powers) * np.frompyfunc(mpmath.exp, 1, 1)(-r)
                elif density:
                    value = np.exp(special.xlogy(shape - 1, r) - r - special.gammaln(shape))
                else:
                    value = special.gammaincc(shape, r)
                total[own] += value * (weight / abs(scale) if density else weight)
        return total.astype(float)


def partial_fractions(shapes: Mapping[Any, int]) -> Poles:
    """Π (1 - θs)^-m as Σ weight (1 - θs)^-k: the law of a sum of Gamma(m) variables with the scales θ."""
    poles: Poles = {}
    for scale, shape in shapes.items():
        # With r = 1 - θs, another factor is 1/((1 - θ'/θ) + (θ'/θ) r). Expand their product in r.
        series = [scale / scale] + [scale - scale] * (shape - 1)
        for other in Counter({other: m for other, m in shapes.items() if other != scale}).elements():
            ratio = other / scale
            for k in range(shape):
                series[k] = (series[k] - ratio * series[k - 1] if k else series[k]) * scale / (scale - other)
        poles |= {(scale, shape - k): weight for k, weight in enumerate(series)}
    return poles
