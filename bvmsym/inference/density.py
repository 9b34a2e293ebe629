"""A log-concave density on a polyhedron, with all that can be computed from it: by quadrature up to three dimensions,
and by sampling beyond."""

from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from bvmsym.arrays import Array
from bvmsym.errors import ConvergenceError
from bvmsym.inference.centre import Frame, inner_point, round_frame, rounding
from bvmsym.inference.chains import slicing
from bvmsym.inference.chains.bridge import sampled_log_mass
from bvmsym.inference.chains.diagnostics import ESS, R_HAT
from bvmsym.inference.chains.draws import Draws
from bvmsym.inference.chains.driver import check_room
from bvmsym.inference.chains.sampled import Sampled
from bvmsym.inference.mode import Expansions, mode
from bvmsym.inference.neg_log_density import NegLogDensity
from bvmsym.inference.quadrature.region import LOST, Region, enclosing
from bvmsym.inference.quadrature.rule import Integral, integrate
from bvmsym.inference.quadrature.tabulated import Tabulated
from bvmsym.inference.truncated import Moments, truncated_moments
from bvmsym.laws.estimate import Estimate, Estimates, batch_error, batches, error_of, estimated
from bvmsym.laws.point import Point
from bvmsym.laws.scalar import Affine, ScalarLaw

DRAWS = 20_000
"""Behind a summary that needs sampling."""


@dataclass(frozen=True)
class Effort:
    seed: int = 0
    draws: int = DRAWS
    quadrature_up_to: int = 3
    tolerance: float | None = None
    """For each panel of a mass or a marginal, where less than the usual accuracy will do."""


class Density:
    """exp(-E) in the coordinates w that its frame was found in."""

    caveat = ""
    """What its numbers rest on that was not proved."""

    order = np.inf
    """The moments of any lower order are finite."""

    def __init__(self, expansions: Expansions, frame: Frame, effort: Effort) -> None:
        self.expansions, self.frame, self.effort, self.size = expansions, frame, effort, frame.exponent.size
        self.level = float(frame.exponent.value(np.zeros(self.size)))
        self.rounding = rounding(expansions.smooth(frame.origin), frame)

    @staticmethod
    def of(exponent: NegLogDensity, start: Array | None = None, effort: Effort | None = None) -> "Density":
        if start is None or not (exponent.slack + exponent.constraints @ start > 0).all():
            start = inner_point(exponent.constraints, exponent.slack)
        return Density(Expansions(exponent.reframed), round_frame(exponent.reframed, start), effort or Effort())

    @cached_property
    def _region(self) -> Region | None:
        """Where quadrature is to be used."""
        if self.size > self.effort.quadrature_up_to:
            return None
        region = _enclosing(self.frame.exponent)
        return region if region.is_simple else None

    @cached_property
    def truncated(self) -> Moments | None:
        """Past quadrature, a Gaussian's mass and moments have a better way than chains."""
        if self._region is not None:
            return None
        return truncated_moments(self.frame.exponent, self.frame.axes, self.effort.seed)

    @property
    def _blur(self) -> float:
        """What rounding may add to `truncated`, in the density's widths."""
        return 1e-10 + 32 * self.rounding

    @property
    def method(self) -> str:
        return "sampling" if self._region is None else "quadrature"

    @cached_property
    def mode(self) -> tuple[Array, Array]:
        """The mode, and a mask of the constraints that it lies on."""
        return mode(self.expansions, self.frame)

    @cached_property
    def log_mass(self) -> Estimate:
        """Of exp(-frame.exponent), over w."""
        if (found := self.truncated) is not None:
            return Estimate(found.log_mass.mean() + self.frame.log_volume, batch_error(found.log_mass) + self._blur)
        if self._region is None:
            return self._sampled_log_mass()
        integral = self._integral(self.frame.exponent, self._region)
        value = np.log(integral.total[0]) - self.level + self.frame.log_volume
        return Estimate(value, integral.error[0] / integral.total[0] + LOST + 10 * self.rounding)

    def _sampled_log_mass(self) -> Estimate:
        steps = self._steps(self.draws.reshape(-1, self.size))
        mass = sampled_log_mass(self.frame.exponent, steps, np.random.default_rng(self.effort.seed))
        return Estimate(mass + self.frame.log_volume, mass.error)

    def logpdf(self, w: Array) -> Array:
        return -self.frame.exponent.value(self._steps(w)) - self.log_mass

    def mean(self, M: Array) -> Estimates:
        """Of M @ w."""
        if self.truncated is not None:
            means = self.truncated.mean @ M.T
            error = batch_error(means) + self._blur * np.linalg.norm(M @ self.frame.axes, axis=1)
            return estimated(M @ self.frame.origin + means.mean(axis=0), error)
        mean = self._moments[0]
        return estimated(M @ np.asarray(mean), np.abs(M) @ (error_of(mean) + 4e-16 * np.abs(mean)))

    def cov(self, M: Array) -> Estimates:
        if self.truncated is not None:
            each, reach = M @ self.truncated.covariance @ M.T, np.abs(M) @ np.linalg.norm(self.frame.axes, axis=1)
            error = batch_error(each) + 1e-15 * np.outer(reach, reach) + self._blur * np.abs(each[0])
            return estimated(each.mean(axis=0), error)
        covariance = self._moments[1]
        return estimated(M @ np.asarray(covariance) @ M.T, np.abs(M) @ covariance.error @ np.abs(M).T)

    def var(self, M: Array) -> Estimates:
        return self.cov(M)[np.diag_indices(len(M))]

    @cached_property
    def _moments(self) -> tuple[Estimates, Estimates]:
        if self._region is None:
            return sample_moments(self.draws)
        pairs = np.triu_indices(self.size)

        def weighted(v: Array) -> Array:
            height, v = np.exp(self.level - self.frame.exponent.value(v)), np.moveaxis(v, -1, 0)
            return np.concatenate([height[None], height * v / 4, height * v[pairs[0]] * v[pairs[1]] / 16])

        integral = integrate(weighted, self._region)
        values = integral.total / integral.total[0]
        error = 32 * (integral.error.max() / integral.total[0] + 100 * LOST + self.rounding)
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
        if self._region is None:
            return Sampled(self.draws @ row, self.support(row))
        rotation = np.linalg.qr(along[:, None], mode="complete")[0]
        exponent = self.frame.turned(rotation * np.sign(along @ rotation[:, 0])).exponent
        panels = self._integral(exponent, _enclosing(exponent)).panels
        low, high = (np.array(support := self.support(row)) - shift) / length
        law = Tabulated(panels, (low, high), 2 * self.rounding, partial(_log_slice, exponent, -self.level))
        return Affine(law, shift, length, support)

    @cached_property
    def summary_run(self) -> Draws:
        return self.run(-(-self.effort.draws // 4), 4, np.random.default_rng(self.effort.seed))

    @property
    def draws(self) -> Array:
        """Behind the summaries, with shape (chains, draws, size)."""
        return self.summary_run.x

    def run(self, draws: int, chains: int, rng: np.random.Generator, independent: bool = False) -> Draws:
        """It has converged, and may be longer than was asked."""
        check_room(chains, draws, self.size)
        run = self._run(draws, chains, rng, independent)
        if not run.diagnostics.converged:
            advice = "Ask for more draws"
            if run.caveat:
                advice = "The posterior may have several modes, or a plateau. Bound the domain to one of them"
            raise ConvergenceError(
                f"The sampler did not converge: {run.diagnostics}. It needs an ESS of {ESS} and an R-hat of {R_HAT}.\n"
                f"{advice}, or use a stronger prior. "
                "The draws so far are in this error's `draws`.",
                run,
            )
        return run

    def _run(self, draws: int, chains: int, rng: np.random.Generator, independent: bool) -> Draws:
        return slicing.sample(self.frame, draws, chains, rng, independent, self._starts())

    def _starts(self) -> list[Array]:
        """In the frame's coordinates, the points far from its origin at which chains must start."""
        return []

    def rvs(self, count: int, rng: np.random.Generator) -> Array:
        """Draws of w, thinned until they are nearly independent."""
        draws = self.run(-(-count // 2), 2, rng, independent=True).x
        return rng.permutation(draws.reshape(-1, self.size))[:count]

    def placed(self, v: Array) -> Array:
        return self.frame.origin + v @ self.frame.axes.T

    def _steps(self, w: Array) -> Array:
        return (w - self.frame.origin) @ np.linalg.inv(self.frame.axes).T

    def _integral(self, exponent: NegLogDensity, region: Region) -> Integral:
        return integrate(lambda v: np.exp(self.level - exponent.value(v))[None], region, self.effort.tolerance)

    def support(self, row: Array) -> tuple[float, float]:
        """The least and greatest values of rowᵀw on the polyhedron."""
        from scipy.optimize import linprog

        domain, along = self.frame.exponent, row @ self.frame.axes
        length, constraints = np.linalg.norm(along), domain.constraints
        kept = constraints.any(axis=1)
        lengths = np.linalg.norm(constraints[kept], axis=1)
        constraints, slack, ends = constraints[kept] / lengths[:, None], domain.slack[kept] / lengths, []
        for side in (1, -1):
            facing = np.abs(constraints - side * along / length).max(axis=1) < 1e-12
            if len(constraints) <= self.size and facing.any():
                end = -side * slack[facing].min() * length
            elif self.size == 2 and len(constraints) <= 12:
                end = side * _least_in_plane(side * along / length, constraints, slack) * length
            else:
                best = (
                    linprog(side * along / length, -constraints, slack, bounds=(None, None))
                    if len(constraints)
                    else None
                )
                end = side * best.fun * length if best is not None and best.status == 0 else -side * np.inf
            centre = row @ self.frame.origin
            ends.append(0.0 if abs(centre + end) <= 1e-14 * np.abs(row) @ np.abs(self.frame.origin) else centre + end)
        return ends[0], ends[1]


def _least_in_plane(unit: Array, rows: Array, slack: Array) -> float:
    """Of unit @ v where rows @ v + slack ≥ 0. By duality, it is the best bound that one or two of the rows give."""
    first, second = np.triu_indices(len(rows), 1)
    turns, areas = rows @ (unit[1], -unit[0]), (rows[first] * rows[second, ::-1]) @ (1, -1)
    with np.errstate(all="ignore"):
        a, b = -turns[second] / areas, turns[first] / areas
        pairs = -(a * slack[first] + b * slack[second])[(a >= 0) & (b >= 0) & (np.abs(areas) > 1e-12)]
    return float(np.concatenate([pairs, -slack[np.abs(rows - unit).max(axis=1) < 1e-12], [-np.inf]]).max())


def sample_moments(draws: Array) -> tuple[Estimates, Estimates]:
    """The mean and covariance of draws of shape (chains, draws, size), with their errors."""
    flat = draws.reshape(-1, draws.shape[-1])
    mean, parts = flat.mean(axis=0), batches(flat)
    products = [(part - mean).T @ (part - mean) / len(part) for part in parts]
    return estimated(mean, batch_error([part.mean(axis=0) for part in parts])), estimated(
        np.mean(products, axis=0), batch_error(products)
    )


def _log_slice(exponent: NegLogDensity, level: float, t: float) -> float:
    """The logarithm of the integral over all coordinates but the first, which is t, less a level."""
    unit = np.eye(exponent.size)
    if exponent.size == 1:
        return -float(exponent.value(t * unit[0])) - level
    rest = exponent.reframed(t * unit[0], unit[:, 1:])
    moving = np.abs(rest.constraints).max(axis=1) > 1e-13 * np.abs(exponent.constraints[:, 0])
    return Density.of(replace(rest, constraints=rest.constraints[moving], slack=rest.slack[moving])).log_mass - level


def _enclosing(exponent: NegLogDensity) -> Region:
    region = enclosing(exponent.value, exponent.constraints, exponent.slack)
    return region.with_kinks(exponent.kinks.maps, exponent.kinks.shift)
