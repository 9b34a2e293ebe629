"""A density on a polyhedron, with all that can be computed from it: by quadrature up to three dimensions, and by
sampling beyond."""

from functools import cached_property
from typing import Any

import numpy as np

from bvmsym.errors import ConvergenceError, TooLargeError
from bvmsym.numeric import sampler
from bvmsym.numeric.bridge import sampled_log_mass
from bvmsym.numeric.centre import Frame, inner_point, mode, round_frame
from bvmsym.numeric.diagnostics import ESS, R_HAT
from bvmsym.numeric.energy import Energy
from bvmsym.numeric.estimate import Array, Estimate, batch_error, batches, estimated
from bvmsym.numeric.quadrature import Integral, integrate
from bvmsym.numeric.region import LOST, MOST_WALLS, Region, enclosing
from bvmsym.numeric.scalar.base import Affine, ScalarLaw
from bvmsym.numeric.scalar.closed import Point
from bvmsym.numeric.scalar.sampled import Sampled
from bvmsym.numeric.scalar.tabulated import Tabulated

DRAWS = 20_000
"""Behind a summary that needs sampling."""
MOST_VALUES = 250_000_000


class Density:
    """exp(-E) in the coordinates w that its frame was found in."""

    def __init__(self, frame: Frame, seed: Any = 0, draws: int = DRAWS, quadrature_up_to: int = 3) -> None:
        self.quadrature_up_to = quadrature_up_to
        self.frame, self.size, self.seed, self.count = frame, frame.energy.size, seed, draws
        self.level = float(frame.energy.value(np.zeros(self.size)))

    @classmethod
    def of(cls, energy: Energy, start: Array | None = None, **options: Any) -> "Density":
        if start is None or not (energy.slack + energy.walls @ start > 0).all():
            start = inner_point(energy.walls, energy.slack)
        return cls(round_frame(energy.reframed, start), **options)

    @cached_property
    def region(self) -> Region | None:
        """Where quadrature is to be used."""
        if self.size > self.quadrature_up_to:
            return None
        region = _region(self.frame.energy)
        return region if self.size == 1 or len(region.slack) <= MOST_WALLS else None

    @property
    def method(self) -> str:
        return "sampling" if self.region is None else "quadrature"

    @cached_property
    def mode(self) -> tuple[Array, Array]:
        """The mode, and a mask of the walls that it lies on."""
        point, touching = mode(self.frame.energy.reframed, np.zeros(self.size))
        return self.placed(point), touching

    @cached_property
    def log_mass(self) -> Estimate:
        """Of exp(-frame.energy), over w."""
        if self.region is None:
            mass = sampled_log_mass(self.frame.energy, self._flat, np.random.default_rng(self.seed))
            return Estimate(mass + self.frame.log_volume, mass.error)
        integral = self._integral(self.frame.energy, self.region)
        value = np.log(integral.total[0]) - self.level + self.frame.log_volume
        return Estimate(value, integral.error[0] / integral.total[0] + LOST)

    def logpdf(self, w: Array) -> Any:
        step = np.linalg.solve(self.frame.axes, (w - self.frame.origin)[..., None])[..., 0]
        return -self.frame.energy.value(step) - self.log_mass

    @cached_property
    def moments(self) -> tuple[Any, Any]:
        """The mean and the covariance."""
        if self.region is None:
            return sample_moments(self.placed(self.draws))
        pairs = np.triu_indices(self.size)

        def weighted(v: Array) -> Array:
            height, v = np.exp(self.level - self.frame.energy.value(v)), np.moveaxis(v, -1, 0)
            return np.concatenate([height[None], height * v / 4, height * v[pairs[0]] * v[pairs[1]] / 16])

        integral = integrate(weighted, self.region)
        values = integral.total / integral.total[0]
        error = 32 * (integral.error.max() / integral.total[0] + 100 * LOST)
        mean, second = 4 * values[1 : self.size + 1], np.zeros((self.size, self.size))
        second[pairs] = second[pairs[::-1]] = 16 * values[self.size + 1 :]
        axes, reach = self.frame.axes, np.abs(self.frame.axes).sum(axis=1)
        covariance = axes @ (second - np.outer(mean, mean)) @ axes.T
        return estimated(self.placed(mean), error * reach), estimated(covariance, error * np.outer(reach, reach))

    def marginal(self, row: Array) -> ScalarLaw:
        """The law of rowᵀw."""
        along, shift = row @ self.frame.axes, float(row @ self.frame.origin)
        length = float(np.linalg.norm(along))
        if not length:
            return Point(shift)
        support = self._support(along / length)
        if self.region is None:
            return Affine(Sampled(self.draws @ along / length, support), shift, length)
        rotation = np.linalg.qr(along[:, None], mode="complete")[0]
        energy = self.frame.turned(rotation * np.sign(along @ rotation[:, 0])).energy
        law = Tabulated(self._integral(energy, _region(energy)), (False, False))
        law.support = support
        return Affine(law, shift, length)

    @cached_property
    def draws(self) -> Array:
        """In the frame's coordinates, with shape (chains, draws, size)."""
        return self.run(-(-self.count // 4), 4, np.random.default_rng(self.seed)).draws

    def run(self, draws: int, chains: int, rng: np.random.Generator, independent: bool = False) -> sampler.Run:
        if draws * chains * self.size > MOST_VALUES:
            raise TooLargeError(
                f"{chains} × {draws:,} draws of {self.size} unknowns would not fit in memory. Ask for fewer."
            )
        run = sampler.sample(self.frame.energy, draws, chains, rng, independent)
        if not run.diagnostics.converged:
            raise ConvergenceError(
                f"The sampler did not converge: its least ESS is {run.diagnostics.ess.min():.0f} ({ESS} is needed) and "
                f"its largest R-hat {run.diagnostics.r_hat.max():.3f} ({R_HAT} is allowed).\n"
                "Ask for more draws, or use a stronger prior. The draws so far are in this error's `draws`.",
                self.placed(run.draws),
            )
        return run

    def draw(self, count: int, rng: np.random.Generator) -> Array:
        """Draws of w, thinned until they are nearly independent."""
        draws = self.run(-(-count // 2), 2, rng, independent=True).draws
        return self.placed(rng.permutation(draws.reshape(-1, self.size))[:count])

    def placed(self, v: Array) -> Array:
        return self.frame.origin + v @ self.frame.axes.T

    @property
    def _flat(self) -> Array:
        return self.draws.reshape(-1, self.size)

    def _integral(self, energy: Energy, region: Region) -> Integral:
        return integrate(lambda v: np.exp(self.level - energy.value(v))[None], region)

    def _support(self, unit: Array) -> tuple[float, float]:
        """The least and greatest values of unitᵀv on the polyhedron."""
        from scipy.optimize import linprog

        energy = self.frame.energy
        lengths = np.linalg.norm(energy.walls, axis=1)
        walls, slack = (part[lengths > 0] for part in (energy.walls, energy.slack))
        walls, slack = walls / lengths[lengths > 0, None], slack / lengths[lengths > 0]
        ends = []
        for side in (1, -1):
            facing = np.abs(walls - side * unit).max(axis=1) < 1e-12
            if len(walls) <= self.size and facing.any():
                ends.append(-side * slack[facing].min())
                continue
            best = linprog(side * unit, -walls, slack, bounds=(None, None)) if len(walls) else None
            ends.append(side * best.fun if best is not None and best.status == 0 else -side * np.inf)
        return ends[0], ends[1]


def sample_moments(draws: Array) -> tuple[Any, Any]:
    """The mean and covariance of draws of shape (chains, draws, size), with their errors."""
    flat = draws.reshape(-1, draws.shape[-1])
    mean, parts = flat.mean(axis=0), batches(flat)
    products = [(part - mean).T @ (part - mean) / len(part) for part in parts]
    return estimated(mean, batch_error([part.mean(axis=0) for part in parts])), estimated(
        np.mean(products, axis=0), batch_error(products)
    )


def _region(energy: Energy) -> Region:
    return enclosing(energy.value, energy.walls, energy.slack)
