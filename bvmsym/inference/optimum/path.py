"""A primal-dual barrier method. The barrier holds a square too, so its path exists even where no mode does."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from bvmsym.arrays import Array
from bvmsym.errors import ConvergenceError
from bvmsym.inference.optimum.objective import Objective
from bvmsym.inference.optimum.systems import System

FALL, LEVELS_APART = 10, 4
"""μ falls tenfold at each level. Points that are compared lie so many levels apart."""
PATIENCE = 60  # steps at one level
LEAST, RELATIVE = 1e-12, 1e-15  # the last μ: in units of log density, and of the first μ
WEAK = 1e-6  # the prior's share of the forces
ACCEPTED = 1e-5  # of log density, where rounding stops the path early


@dataclass(frozen=True, eq=False)
class Point:
    """The slacks and the kinks' values are carried along, since computing them afresh would lose their digits."""

    z: Array
    slack: Array
    kinks: Array

    def moved(self, step: "Point", length: float) -> "Point":
        return Point(self.z + length * step.z, self.slack + length * step.slack, self.kinks + length * step.kinks)


@dataclass(frozen=True, eq=False)
class Optimum:
    x: Array
    drift: Array | None
    """The direction in which the path still moves, unless it has come to rest."""
    reach: Array
    """The size of each free unknown, where that is so far past its unit that the square may have held it back."""
    doubt: float
    """Of the log density."""
    prior_share: float = 1.0
    """Of the forces at the start."""

    @property
    def prior_is_weak(self) -> bool:
        return 0 < self.prior_share < WEAK


class Path:
    def __init__(self, objective: Objective, z: Array, is_near: bool = False) -> None:
        """`is_near` keeps the path by its start, which is then near one mode of several."""
        self.objective, self.system = objective, System([objective.A, objective.C, objective.K], objective.E)
        self.point, self.origin = self._image(z, 1), np.clip(0, *(end[objective.free] for end in objective.box))
        local = objective.local(z, 1.0)
        self.sizes = np.maximum(np.abs(z - self.origin), objective.units)
        curvature = self.system.diagonal(0, local.rows) + local.prior.diagonal()
        pulls = np.abs(local.slope) + abs(objective.K).sum(axis=0) + curvature * self.sizes
        self.mu = self.first = float(np.mean(pulls * self.sizes)) or 1.0
        self.prior_share = objective.prior_size(z, self.sizes) / self.first
        if is_near:
            self.mu, self.origin = min(self.mu, 0.01), z
        self.sizes = np.maximum(self.sizes, np.divide(1, np.sqrt(curvature), 0 * z, where=curvature > 0))
        self.duals, self.sides = (self.mu + objective.powers) / self.point.slack, 0 * self.point.kinks
        self.ridge = 1e-8
        """Of the curvature's diagonal. It keeps rounding from pushing the point along a flat direction."""

    @np.errstate(all="ignore")
    def follow(self) -> Optimum:
        points, last = [self.point], min(LEAST, RELATIVE * self.first)
        closeness = 0.01 / self._count if self.objective.raw.has_cusps else 1
        while self._centre(closeness if self.mu > last else 1e-4):
            points.append(self.point)
            if self.mu <= last:
                break
            self.mu /= FALL
        else:
            if self.mu * self._count > max(ACCEPTED, 1e-11 * self.first) and self._drift(points) is None:
                raise ConvergenceError(
                    "The search for the posterior's mode did not settle.\n"
                    "Use a smooth prior, or units in which the unknowns are of like size."
                )
        reach = np.abs(points[-1].z - self.origin)
        x = self._snapped(points[-1], points[max(-1 - LEVELS_APART, -len(points))])
        return Optimum(x, self._drift(points), reach * (reach > 100 * self.sizes), 1e-13 * self.first, self.prior_share)

    @property
    def _count(self) -> int:
        return 1 + len(self.duals) + len(self.sides)

    @property
    def _share(self) -> float:
        return min(max(self.mu, 1e-10), 1e12)

    def _image(self, z: Array, levels: int) -> Point:
        own = self.objective
        return Point(z, own.C @ z - levels * own.d, own.K @ z - levels * own.k)

    def _centre(self, closeness: float) -> bool:
        """Newton's method at one μ. Returns whether it came near the path."""
        own, mu = self.objective, self.mu
        for done in range(PATIENCE):
            at, weights = self.point, mu + own.powers
            local, root = own.local(at.z, self._share), np.hypot(mu, at.kinks)
            pulls, bends = at.kinks / (mu + root), (1 - self.sides * at.kinks / root) / (mu + root)
            slope = (
                local.slope + pulls @ own.K - (weights / at.slack) @ own.C + mu * (at.z - self.origin) / self.sizes**2
            )
            ridge = self.ridge * (self.system.diagonal(0, local.rows) + local.prior.diagonal())
            G = local.prior + sparse.diags_array(mu / self.sizes**2 + ridge)
            solve = self.system.factored(G, [local.rows, self.duals / at.slack, bends], mu * self._count)
            step = self._image(solve(-slope, own.e - own.E @ at.z), 0)
            decrement = (
                step.z @ (G @ step.z) + local.rows @ (own.A @ step.z) ** 2
                + (self.duals / at.slack) @ step.slack**2 + bends @ step.kinks**2
            )  # fmt: skip
            if not np.isfinite(decrement):
                return False
            length = self._length(step, decrement)
            self.point = at.moved(step, length)
            self._move_duals((weights - self.duals * step.slack) / at.slack, pulls + bends * step.kinks)
            if ridge @ step.z**2 > 0.1 * decrement and decrement > 1e-3 * mu:
                self.ridge /= 100
            if decrement < closeness * mu * self._count and (length > 0.5 or done > 10):
                return True
        return False

    def _move_duals(self, duals: Array, sides: Array) -> None:
        centred = (self.mu + self.objective.powers) / self.point.slack
        self.duals = np.clip(np.maximum(duals, self.duals / 100), 1e-3 * centred, 1e3 * centred)
        self.sides = np.clip(sides, (self.sides - 99) / 100, (self.sides + 99) / 100)

    def _length(self, step: Point, decrement: float) -> float:
        length = min(1.0, 0.99 / max((-step.slack / self.point.slack).max(initial=0), 1e-300))
        before, rounding = self._merit(self.point)
        for _ in range(60):
            if self._merit(self.point.moved(step, length))[0] <= before + rounding - 1e-4 * length * decrement:
                return length
            length /= 2 if length > 1e-3 else 16
        return 0.0

    def _merit(self, at: Point) -> tuple[float, float]:
        mu, (smooth, rounding) = self.mu, self.objective.value(at.z, self._share)
        root, logs = np.hypot(mu, at.kinks), (mu + self.objective.powers) * np.log(at.slack)
        square = mu * np.square((at.z - self.origin) / self.sizes).sum() / 2
        total = smooth + (root - mu * np.log(mu + root)).sum() - logs.sum() + square
        return total, rounding + 1e-13 * (root.sum() + np.abs(logs).sum() + square) + 1e-15 * self.first

    def _drift(self, points: list[Point]) -> Array | None:
        """A path that has an end takes ever shorter strides."""
        if len(points) <= 2 * LEVELS_APART:
            return None
        marks = np.array([points[-1 - k * LEVELS_APART].z for k in (2, 1, 0)]) - self.origin
        strides = np.diff(marks, axis=0)
        shares = np.abs(strides) / np.maximum(np.abs(marks[1:]), self.objective.units)
        first, second = strides / self.sizes
        if np.linalg.norm(second) < 0.3 * np.linalg.norm(first) or shares.max(axis=1).min() < 1e-2:
            return None
        drift = np.zeros(len(self.objective.free))
        drift[self.objective.free] = second * self.sizes * (np.abs(second) > 0.01 * np.abs(second).max())
        return drift

    def _snapped(self, end: Point, earlier: Point) -> Array:
        """An unknown whose own slack or kink shrinks with μ is put exactly there."""
        own, z = self.objective, end.z.copy()
        for rows, levels, now, before in (
            (own.C, own.d, end.slack, earlier.slack),
            (own.K, own.k, end.kinks, earlier.kinks),
        ):
            met = (np.diff(rows.indptr) == 1) & (np.abs(now) < 0.03 * np.abs(before))
            met &= np.abs(now) < 1e-5 * (abs(rows) @ self.sizes)
            z[rows[met].indices] = levels[met] / rows[met].data + 0.0
        if len(own.e):
            room = np.where(z == end.z, np.abs(z - self.origin), 0)
            z += room * np.linalg.lstsq((own.E * room).toarray(), own.e - own.E @ z)[0]
        kept = np.isfinite(self.objective.raw.log_density(own.placed(z)))
        return own.placed(z if kept else end.z)
