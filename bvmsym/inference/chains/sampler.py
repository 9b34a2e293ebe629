"""The general sampler: slice sampling in the round frame, along directions that follow the walls."""

import math
import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

import numpy as np
from scipy import linalg

from bvmsym.arrays import Array
from bvmsym.inference.centre import Frame
from bvmsym.inference.chains.diagnostics import ESS, Diagnostics, diagnose, effective_size
from bvmsym.inference.neg_log_density import NegLogDensity
from bvmsym.progress import bar

NEAR = 2.5  # standard deviations, within which a wall shapes the directions
WORK = 4e10
"""Entries of the state updated, past which a run that has not converged gives up: about a minute."""
CHUNK = 2e7
APART = 1.5  # an R-hat that, as the run doubles again and again, shows chains that will not meet


@dataclass(frozen=True, eq=False)
class Run:
    """Draws of shape (chains, draws, size), and their check."""

    draws: Array
    diagnostics: Diagnostics
    thin: int
    caveat: str = ""


class Chains:
    """Some chains on one energy, whose origin must lie inside its walls."""

    def __init__(self, exponent: NegLogDensity, rngs: list[np.random.Generator], starts: Sequence[Array]) -> None:
        from bvmsym.inference.chains.slice_kernel import packed

        self.exponent, self.rngs = exponent, rngs
        squares = [part for part in exponent.parts if not part.remainders]
        curved = [part for part in exponent.parts if part.remainders]
        self.maps = np.vstack([np.eye(exponent.size), exponent.constraints, *(part.maps for part in squares + curved)])
        self.shift = np.concatenate(
            [np.zeros(exponent.size), exponent.slack, *(part.shift for part in squares + curved)]
        )
        self.ends = np.cumsum([exponent.size, len(exponent.slack), sum(len(part.shift) for part in squares)])
        firsts = np.cumsum([0] + [len(part.shift) for part in curved])
        self.compiled = packed(
            [(r, first) for part, first in zip(curved, firsts, strict=False) for r in part.remainders]
        )
        self.points = np.array([*(self._scattered(rng) for rng in rngs[len(starts) :]), *starts])
        self.aim(np.eye(exponent.size))

    def aim(self, axes: Array) -> None:
        """Choose the directions for a density whose covariance is about axes @ axes.T."""
        directions = (axes @ _directions(self.exponent.constraints @ axes, self.exponent.slack)).T
        self.moves, self.slopes = np.ascontiguousarray(directions @ self.maps.T), directions @ self.exponent.tilt
        self.curvatures = (self.moves[:, self.ends[1] : self.ends[2]] ** 2).sum(axis=1)

    @property
    def cost(self) -> float:
        """Of a sweep, in entries of the state. A large model is allowed its sweeps even where they take longer."""
        timed = 4000 + len(self.moves) * (int(self.ends[2]) + 40 * (self.moves.shape[1] - int(self.ends[2])))
        return min(timed, max(self.moves.size, WORK / 200_000))

    def advance(self, draws: int, thin: int, label: str, chains: int | None = None) -> Array:
        from bvmsym.inference.chains.slice_kernel import run

        out = np.empty((chains or len(self.rngs), draws, self.exponent.size))
        step = max(1, int(CHUNK / (self.cost * thin)))

        def extend(chain: int, first: int) -> None:
            state, part = self.shift + self.maps @ self.points[chain], out[chain, first : first + step]
            run(
                *self.compiled, self.moves, self.slopes, self.curvatures, self.ends, state, thin, part, self.rngs[chain]
            )
            self.points[chain] = part[-1]

        with ThreadPoolExecutor(os.cpu_count()) as pool:
            for first in bar(label, range(0, draws, step)):
                list(pool.map(extend, range(len(out)), [first] * len(out)))
        return out

    def _scattered(self, rng: np.random.Generator) -> Array:
        point = 2 * rng.standard_normal(self.exponent.size)
        while not np.isfinite(self.exponent.on_domain(point)):
            point /= 1.5
        return point


def judged_length(chains: int, size: int) -> int:
    """The fewest draws in each chain that can be judged. Among many unknowns, a short run fails by chance."""
    return max(100, math.ceil((2.5 if size <= 100 else 4) * ESS / chains))


def sample(
    frame: Frame, draws: int, chains: int, rng: np.random.Generator, independent: bool, starts: Sequence[Array]
) -> Run:
    """Warm up, thin until the draws are nearly independent, and run on until converged or out of work.

    The run may have more chains than were asked for, so that one starts at each of `starts`, and may be longer.
    """
    chains = max(chains, len(starts) + 1)
    team = Chains(frame.exponent, rng.spawn(max(chains, 4)), starts)
    team.points = np.roll(team.points, len(starts), axis=0)
    thin, work = _warm_up(team, WORK / (200 if starts else 8))
    length, apart = max(draws, judged_length(chains, frame.exponent.size)), 0
    thin = 5 * thin if independent else min(thin, math.ceil(WORK / (4 * chains * length * team.cost)))
    while True:
        steps = team.advance(length, thin, "sampling", chains)
        out = frame.origin + steps @ frame.axes.T
        work += chains * length * thin * team.cost
        diagnostics = diagnose(out)
        apart += diagnostics.r_hat.max() > APART
        # A narrow direction can lag while every unknown, ruled by a wide one, looks well.
        mixed = diagnostics.converged and effective_size(steps).min() >= ESS / 2
        if mixed or apart > 3 or work + 2 * chains * length * thin * team.cost > WORK:
            return Run(out, replace(diagnostics, is_finished=mixed), thin)
        thin *= 2


def independent_run(draw: Callable[[int], Array], draws: int, chains: int) -> Run:
    """From a source of independent draws. Those fail the check only by chance, and are then drawn again."""
    length = max(draws, judged_length(chains, 1))
    for _ in range(5):
        out = draw(chains * length).reshape(chains, length, -1)
        if (diagnostics := diagnose(out)).converged:
            break
    return Run(out, diagnostics, 1)


def _warm_up(team: Chains, budget: float) -> tuple[int, float]:
    """The sweeps to make between draws, and the work that it took to learn that."""
    size, chains = team.exponent.size, len(team.rngs)
    length, thin, work = 100, 1, 0.0
    while True:
        out = team.advance(length, thin, "warming up")[:, length // 4 :]
        work += chains * length * thin * team.cost
        ess = np.quantile(effective_size(out), 0.02)
        sweeps = out.shape[1] * chains * thin / ess
        if ess > 12 * chains or work > budget:
            return min(math.ceil(sweeps / 4), math.ceil(budget / (2.5 * ESS * team.cost))), work
        flat = out.reshape(-1, size)
        weight = ess / (ess + size)  # shrinks the correlations while they are poorly known
        covariance = np.atleast_2d(np.cov(flat.T))
        team.aim(np.linalg.cholesky(weight * covariance + (1 - weight) * np.diag(covariance.diagonal() + 1e-12)))
        length, thin = (2 * length, thin) if length < 800 else (length, 2 * thin)


def _directions(constraints: Array, slack: Array) -> Array:
    """Orthonormal axes that meet the nearest walls squarely, and the edges of the corner that those walls make."""
    size = constraints.shape[1]
    near = np.linalg.norm(constraints, axis=1) * NEAR > slack
    if not near.any():
        return np.eye(size)
    axes, R, _ = linalg.qr((constraints[near] / slack[near, None]).T, pivoting=True)
    rank = int((np.abs(R.diagonal()) > 0.02).sum())
    edges = linalg.solve_triangular(R[:rank, :rank], np.eye(rank), trans="T")
    edges /= np.linalg.norm(edges, axis=0)
    oblique = np.abs(edges.diagonal()) < 0.9
    return np.hstack([axes, axes[:, :rank] @ edges[:, oblique]])
