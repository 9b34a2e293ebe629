"""What a law with a name offers: exact formulas, which may hold symbols, and numbers where they hold none."""

from abc import abstractmethod
from functools import cached_property

import numpy as np
import sympy

from bvmsym.arrays import Array
from bvmsym.laws.estimate import to_float
from bvmsym.laws.scalar import ScalarLaw

Notation = tuple[str | sympy.Expr, ...]


def spelt(notation: Notation) -> str:
    """As plain text, with 15 digits of a float or of a long fraction."""

    def text(part: str | sympy.Expr) -> str:
        if isinstance(part, str):
            return part
        is_long = part.is_Rational and max(abs(part.p), part.q) > 10**30
        return f"{float(part):.15g}" if (is_long or part.is_Float) and 1e-300 < abs(part) < 1e300 else str(part)

    return "".join(map(text, notation)).replace("−", "-")


class NamedLaw(ScalarLaw):
    method = "closed form"

    @property
    @abstractmethod
    def name(self) -> str: ...

    @property
    @abstractmethod
    def notation(self) -> Notation:
        """Its name with its parameters, as text and formulas in turn."""

    @property
    @abstractmethod
    def exact_mean(self) -> sympy.Expr: ...

    @property
    @abstractmethod
    def exact_variance(self) -> sympy.Expr: ...

    @abstractmethod
    def density(self, t: sympy.Expr) -> sympy.Expr: ...

    def mean(self) -> float:
        return self._moments[0]

    def var(self) -> float:
        return self._moments[1]

    @cached_property
    def _moments(self) -> tuple[float, float]:
        return to_float(self.exact_mean), to_float(self.exact_variance)


class OneSided(NamedLaw):
    """The law of side * r, for r ≥ 0."""

    side: int

    @cached_property
    def support(self) -> tuple[float, float]:  # type: ignore[override]
        return (0.0, np.inf) if self.side > 0 else (-np.inf, 0.0)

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
