"""The chi law, which a Gaussian density leaves along a cone that widens."""

import math
from dataclasses import dataclass

import numpy as np
import sympy

from bvmsym.arrays import Array
from bvmsym.laws.estimate import to_float
from bvmsym.laws.named import Notation, OneSided, spelt


@dataclass(frozen=True)
class Chi(OneSided):
    """`scale` times a variable whose density goes as r^(degrees - 1) exp(-r²/2). `side` is the scale's sign."""

    degrees: int | sympy.Expr
    scale: sympy.Expr
    side: int = 1

    @property
    def name(self) -> str:
        return "Rayleigh" if self.degrees == 2 else spelt(("chi(", sympy.S(self.degrees), ")"))

    @property
    def notation(self) -> Notation:
        head = "Rayleigh(" if self.degrees == 2 else "chi("
        degrees = () if self.degrees == 2 else (sympy.S(self.degrees), ", scale ")
        return "−" * (self.side < 0) + head, *degrees, self.side * self.scale, ")"

    @property
    def exact_mean(self) -> sympy.Expr:
        half = sympy.S(self.degrees) / 2
        return self.scale * sympy.sqrt(2) * sympy.gamma(half + sympy.S.Half) / sympy.gamma(half)

    @property
    def exact_variance(self) -> sympy.Expr:
        return self.degrees * self.scale**2 - self.exact_mean**2

    def density(self, t: sympy.Expr) -> sympy.Expr:
        r, half = t / self.scale, sympy.S(self.degrees) / 2
        inside = r ** (self.degrees - 1) * sympy.exp(-(r**2) / 2) / (2 ** (half - 1) * sympy.gamma(half))
        return sympy.Piecewise((inside / (self.side * self.scale), r >= 0), (0, True))

    def _radial(self, r: Array) -> tuple[Array, Array, Array]:
        from scipy import special

        scale, half = abs(to_float(self.scale)), float(self.degrees) / 2
        z = np.minimum(r / scale, 1e100) ** 2 / 2
        pdf = np.exp(special.xlogy(half - 0.5, z) - z - special.gammaln(half)) * math.sqrt(2) / scale
        return pdf, special.gammainc(half, z), special.gammaincc(half, z)

    def _ppf(self, q: Array) -> Array:
        from scipy import special

        inverse = special.gammaincinv if self.side > 0 else special.gammainccinv
        return np.asarray(to_float(self.scale) * np.sqrt(2 * inverse(float(self.degrees) / 2, q)))
