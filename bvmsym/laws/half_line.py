"""The density exp(-slope t - curvature t²/2) on t ≥ 0, from the exponential to the far Gaussian tail."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import special

from bvmsym.arrays import Array

TAIL = 6.0  # standard deviations, past which the textbook formulas cancel and a continued fraction is quick


@dataclass(frozen=True, eq=False)
class HalfLine:
    """Its two parameters broadcast."""

    curvature: Any
    slope: Any

    @cached_property
    def _moments(self) -> tuple[Array, Array, Array]:
        with np.errstate(all="ignore"):
            root, slope = np.sqrt(self.curvature), np.asarray(self.slope, dtype=float)
            a = slope / root
            log_mills = np.where(a > 0, np.log(special.erfcx(a / np.sqrt(2)) / 2), a**2 / 2 + special.log_ndtr(-a))
            log_mills += np.log(2 * np.pi) / 2
            hazard = np.exp(-log_mills)
            moments = log_mills - np.log(root), (hazard - a) / root, (1 - hazard * (hazard - a)) / self.curvature
            if (far := a > TAIL).any():
                q, second = 1 / a**2, np.zeros_like(a)
                for k in range(30, 1, -1):
                    second = k / (1 + q * second)
                first = 1 / (1 + q * second)
                tail = -np.log(slope * (1 + q * first)), first / slope, first * (second - first) / slope**2
                return tuple(np.where(far, *pair) for pair in zip(tail, moments, strict=True))
        return moments

    @property
    def log_mass(self) -> Array:
        return self._moments[0]

    @property
    def mean(self) -> Array:
        return self._moments[1]

    @property
    def variance(self) -> Array:
        return self._moments[2]

    def log_pdf(self, t: float | Array) -> Array:
        with np.errstate(all="ignore"):
            a, z = self._standard(t)
            inside = -((a + z) ** 2) / 2 - special.log_ndtr(-a) + np.log(self.curvature / (2 * np.pi)) / 2
            return np.where(a < 0, inside, -t * (self.slope + self.curvature * t / 2) - self.log_mass)

    def log_sf(self, t: float | Array) -> Array:
        with np.errstate(all="ignore"):
            a, z = self._standard(t)
            beyond = HalfLine(self.curvature, self.slope + self.curvature * t)
            return np.where(
                a < TAIL, special.log_ndtr(-a - z) - special.log_ndtr(-a), self.log_pdf(t) + beyond.log_mass
            )

    def inverse_log_sf(self, log_chance: float | Array) -> Array:
        if not np.any(self.curvature):
            return np.asarray(-log_chance / self.slope)
        with np.errstate(all="ignore"):
            root = np.sqrt(self.curvature)
            a = self.slope / root
            near = np.maximum(-special.ndtri_exp(log_chance + special.log_ndtr(-a)) - a, 0) / root
            if not (far := np.asarray(a > TAIL)).any():
                return near
            t = -2 * log_chance / (self.slope + np.sqrt(self.slope**2 - 2 * self.curvature * log_chance))
            for _ in range(4):  # Newton's method, from within a few per cent
                beyond = HalfLine(self.curvature, self.slope + self.curvature * t).log_mass
                t = t + (self.log_pdf(t) + beyond - log_chance) * np.exp(beyond)
            return np.where(far, np.maximum(t, 0), near)

    def _standard(self, t: float | Array) -> tuple[Any, Any]:
        root = np.sqrt(self.curvature)
        return self.slope / root, t * root
