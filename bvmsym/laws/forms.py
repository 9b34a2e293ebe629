"""Named laws on the line, with their exact moments and densities."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import sympy

Notation = tuple[str | sympy.Expr, ...]
Poles = dict[tuple[Any, int], Any]


@dataclass(frozen=True)
class Normal:
    mean: sympy.Expr
    variance: sympy.Expr
    name = "Normal"

    @property
    def notation(self) -> Notation:
        return "N(", self.mean, ", ", self.variance, ")"

    def density(self, t: sympy.Expr) -> sympy.Expr:
        return sympy.exp(-((t - self.mean) ** 2) / (2 * self.variance)) / sympy.sqrt(2 * sympy.pi * self.variance)


@dataclass(frozen=True)
class TruncatedNormal:
    """N(centre, spread), restricted to the half-line on which side * t ≥ 0."""

    centre: sympy.Expr
    spread: sympy.Expr
    side: int = 1

    @property
    def name(self) -> str:
        return "half-normal" if self.centre == 0 else "truncated normal"

    @property
    def notation(self) -> Notation:
        line = "[0, ∞)" if self.side > 0 else "(−∞, 0]"
        return "half-normal: " * (self.centre == 0), *Normal(self.centre, self.spread).notation, f" on {line}"

    @property
    def mean(self) -> sympy.Expr:
        return self.centre + self.side * self.spread * self._inside(sympy.S.Zero)

    @property
    def variance(self) -> sympy.Expr:
        return self.spread - self.mean * (self.mean - self.centre)

    def density(self, t: sympy.Expr) -> sympy.Expr:
        return sympy.Piecewise((self._inside(t), self.side * t >= 0), (0, True))

    def _inside(self, t: sympy.Expr) -> sympy.Expr:
        mass = sympy.erfc(-self.side * self.centre / sympy.sqrt(2 * self.spread)) / 2
        return Normal(self.centre, self.spread).density(t) / mass


@dataclass(frozen=True)
class Chi:
    """`scale` times the length of a standard normal vector with `degrees` entries. `side` is the scale's sign."""

    degrees: int
    scale: sympy.Expr
    side: int = 1

    @property
    def name(self) -> str:
        return "Rayleigh" if self.degrees == 2 else f"chi({self.degrees})"

    @property
    def notation(self) -> Notation:
        head = "Rayleigh(" if self.degrees == 2 else f"chi({self.degrees}, scale "
        return "−" * (self.side < 0) + head, self.side * self.scale, ")"

    @property
    def mean(self) -> sympy.Expr:
        half = sympy.Rational(self.degrees, 2)
        return self.scale * sympy.sqrt(2) * sympy.gamma(half + sympy.S.Half) / sympy.gamma(half)

    @property
    def variance(self) -> sympy.Expr:
        return self.degrees * self.scale**2 - self.mean**2

    def density(self, t: sympy.Expr) -> sympy.Expr:
        r, half = t / self.scale, sympy.Rational(self.degrees, 2)
        inside = r ** (self.degrees - 1) * sympy.exp(-(r**2) / 2) / (2 ** (half - 1) * sympy.gamma(half))
        return sympy.Piecewise((inside / (self.side * self.scale), r >= 0), (0, True))


@dataclass(frozen=True)
class Gammas:
    """A density that is a weighted sum of Gamma densities, as any sum of exponentials has. A weight may be negative.

    Each term is (scale, shape, weight), and a negative scale reflects its density. The form is unique.
    """

    terms: frozenset[tuple[sympy.Expr, int, sympy.Expr]]
    negative: frozenset[sympy.Expr] = field(default=frozenset(), compare=False)
    """The negative scales. A formula in symbols does not show its sign."""

    @classmethod
    def gamma(cls, shape: int, rate: Any) -> Gammas:
        """A negative rate reflects it."""
        scale = 1 / sympy.S(rate)
        return cls(frozenset({(scale, shape, sympy.S.One)}), frozenset({scale} if scale.is_negative else ()))

    @property
    def name(self) -> str:
        return "".join(map(str, self.notation)).replace("−", "-")

    @property
    def notation(self) -> Notation:
        shapes: dict[sympy.Expr, int] = defaultdict(int)
        for scale, shape, _ in self.terms:
            shapes[scale] = max(shapes[scale], shape)
        weights = {(scale, shape): weight for scale, shape, weight in self.terms}
        if any(sympy.cancel(weights.get(key, 0) - value) != 0 for key, value in partial_fractions(shapes).items()):
            return ("Gamma mixture",)
        if list(shapes.values()) == [1, 1] and sum(shapes) == 0:
            size = self._size(next(iter(shapes)))
            return ("Laplace",) if size == 1 else ("Laplace(scale ", size, ")")
        parts: list[str | sympy.Expr] = []
        for scale in sorted(shapes, key=lambda s: (s in self.negative, sympy.default_sort_key(1 / self._size(s)))):
            negative, rate = scale in self.negative, 1 / self._size(scale)
            parts.append((" − " if negative else " + ") if parts else "−" * negative)
            head = "Exp(" if shapes[scale] == 1 else f"Gamma({shapes[scale]}, {'' if rate == 1 else 'rate '}"
            parts += [head, rate, ")"]
        return tuple(parts)

    @property
    def mean(self) -> sympy.Expr:
        return sympy.Add(*(weight * shape * scale for scale, shape, weight in self.terms))

    @property
    def variance(self) -> sympy.Expr:
        return (
            sympy.Add(*(weight * shape * (shape + 1) * scale**2 for scale, shape, weight in self.terms)) - self.mean**2
        )

    def density(self, t: sympy.Expr) -> sympy.Expr:
        sides = [sympy.S.Zero, sympy.S.Zero]
        for scale, shape, weight in self.terms:
            height = weight * (t / scale) ** (shape - 1) * sympy.exp(-t / scale) / math.factorial(shape - 1)
            sides[scale in self.negative] += height / self._size(scale)
        return sympy.Piecewise((sides[0], t >= 0), (sides[1], True))

    def _size(self, scale: sympy.Expr) -> sympy.Expr:
        return -scale if scale in self.negative else scale


Form = Normal | TruncatedNormal | Chi | Gammas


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
