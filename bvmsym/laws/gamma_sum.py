"""The sum of a Normal variable and Gamma variables of any shapes, whose densities may be infinite at zero.

Its generating function M(s) is known. The density is (1/π) Im ∫ M(s) exp(-st) ds along a ray that leaves the real line
near the saddle point, and with a further 1/s that gives a tail. The ray leans to the side on which exp(-st) falls.
"""

import numpy as np

from bvmsym.arrays import Array
from bvmsym.laws.scalar import ScalarLaw

ANGLE = 3 * np.pi / 8  # half way between those at which the Normal's factor, and exp(-st), would stop falling
STEP = 0.05
LENGTHS = np.exp(np.arange(-36, 60, STEP))
AT_ONCE = 64


class GammaSum(ScalarLaw):
    method = "quadrature"

    def __init__(self, scales: Array, shapes: Array, centre: float = 0.0, variance: float = 0.0) -> None:
        """A negative scale reflects its variable."""
        self._moments = centre + float(shapes @ scales), variance + float(shapes @ scales**2)
        self._unit = self._moments[1] ** 0.5
        self._scales, self._shapes = scales / self._unit, shapes
        self._centre, self._variance = centre, variance / self._moments[1]
        low, high = (centre if not variance and (side * scales < 0).all() else side * np.inf for side in (-1, 1))
        self.support = low, high

    def mean(self) -> float:
        return self._moments[0]

    def var(self) -> float:
        return self._moments[1]

    def _pdf(self, t: Array) -> Array:
        at_pole = (t == self._centre) & (not self._variance and self._shapes.sum() < 1)
        return np.where(at_pole, np.inf, np.maximum(self._inverted(t)[0], 0) / self._unit)

    def _cdf(self, t: Array) -> Array:
        return np.clip(self._inverted(t)[1], 0, 1)

    def _sf(self, t: Array) -> Array:
        return np.clip(self._inverted(t)[2], 0, 1)

    def _cdf_error(self, t: Array) -> Array:
        return self._inverted(t)[3]

    def _inverted(self, t: Array) -> Array:
        """The density in standard units, the chances below and above, and the error of those chances."""
        flat, found = np.ravel(t), np.zeros((4, np.size(t)))
        found[1], found[2] = flat >= self.support[1], flat <= self.support[0]
        inside = np.flatnonzero((flat > self.support[0]) & (flat < self.support[1]))
        for first in range(0, len(inside), AT_ONCE):
            some = inside[first : first + AT_ONCE]
            found[:, some] = self._along_rays((flat[some] - self._centre) / self._unit)
        return found.reshape(4, *np.shape(t))

    @np.errstate(all="ignore")
    def _along_rays(self, z: Array) -> Array:
        start = self._start(z)[:, None]
        steps = np.abs(start) * LENGTHS * np.exp(1j * np.where(z < 0, np.pi - ANGLE, ANGLE))[:, None]
        s = start + steps
        logs = (self._variance * s**2 / 2 if self._variance else 0) - s * z[:, None]
        for scale, shape in zip(self._scales, self._shapes, strict=True):
            logs = logs - shape * np.log(1 - scale * s)
        terms = np.nan_to_num(np.exp(logs) * steps) * (STEP / np.pi)
        parts = (terms / s).imag
        tail, is_upper = parts.sum(axis=1), start[:, 0] > 0
        # Far out the terms fall as a power, by the sum of the shapes.
        error = np.abs(tail - 2 * parts[:, ::2].sum(axis=1)) + 2 * np.abs(parts[:, -1]) / (STEP * self._shapes.sum())
        error += 1e-14 * (1 + self._shapes.sum()) * np.abs(parts).sum(axis=1) + 1e-15
        return np.array([terms.imag.sum(axis=1), is_upper - tail, ~is_upper + tail, error])

    def _start(self, z: Array) -> Array:
        """The saddle point, kept away from the pole at zero."""
        side = np.where(z < self._shapes @ self._scales, -1.0, 1.0)
        reach = np.minimum(1 / np.maximum((side[:, None] * self._scales).max(axis=1), 1e-280), 1e280)
        low, high = np.log(np.minimum(0.3, reach / 2)), np.log(reach)
        for _ in range(40):
            s = side * np.exp(middle := (low + high) / 2)
            slope = self._variance * s + (self._shapes * self._scales / (1 - s[:, None] * self._scales)).sum(axis=1)
            low, high = np.where(side * (slope - z) < 0, (middle, high), (low, middle))
        return np.asarray(side * np.exp(low))
