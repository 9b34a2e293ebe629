"""All the mass at one value."""

import numpy as np

from bvmsym.arrays import Array
from bvmsym.laws.scalar import ScalarLaw


class Point(ScalarLaw):
    method = "closed form"

    def __init__(self, value: float) -> None:
        self.support = (value, value)

    def mean(self) -> float:
        return float(self.support[0])

    def var(self) -> float:
        return 0.0

    def _pdf(self, t: Array) -> Array:
        return np.where(t == self.support[0], np.inf, 0.0)

    def _cdf(self, t: Array) -> Array:
        return np.asarray(t >= self.support[0], dtype=float)

    def _ppf(self, q: Array) -> Array:
        return np.full(q.shape, self.support[0])

    def shortest_interval(self, level: float = 0.95) -> tuple[float, float]:
        return self.interval(level)
