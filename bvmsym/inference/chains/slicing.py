"""The general sampler: slice sampling in the round frame, along directions that follow the constraints."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy import linalg

from bvmsym.arrays import Array
from bvmsym.inference.centre import Frame
from bvmsym.inference.chains.diagnostics import ESS, Diagnostics, diagnose, effective_size
from bvmsym.inference.chains.draws import Draws
from bvmsym.inference.chains.driver import Kernel, blocks, judged_length, run
from bvmsym.inference.neg_log_density import NegLogDensity

NEAR = 2.5  # standard deviations, within which a constraint shapes the directions
WORK = 4e10
"""Entries of the state updated, past which a run that has not converged gives up: about a minute."""
CHUNK = 2e7
ALONG = 1e-9  # a slope, relative to its row, that is taken for rounding


def sample(
    frame: Frame, draws: int, chains: int, rng: np.random.Generator, independent: bool, starts: Sequence[Array]
) -> Draws:
    """Warm up, thin until the draws are nearly independent, and run on until converged or out of work.

    The run may have more chains than were asked for, so that one starts at each of `starts`, and may be longer.
    """
    chains = max(chains, len(starts) + 1)
    kernel = Slicing(frame, rng.spawn(max(chains, 4)), starts)
    thin, spent = kernel.warm_up(WORK / (200 if starts else 8))
    kernel.chains = chains
    length = max(draws, judged_length(chains, frame.exponent.size))
    affordable = WORK / (chains * length * kernel.cost)
    thin = 5 * thin if independent else min(thin, math.ceil(affordable / 4))
    return run(kernel, length, thin, affordable * (1 - spent / WORK) / 2)


class Slicing(Kernel):
    """Its states are steps from the frame's origin, which must lie inside the domain."""

    patience = 3

    def __init__(self, frame: Frame, rngs: list[np.random.Generator], starts: Sequence[Array]) -> None:
        from bvmsym.inference.chains.slice_sweeps import packed

        exponent = self.exponent = frame.exponent
        weight, plain = exponent.weight, ~_repeats(exponent)
        self.frame, self.rngs, self.chains, self.size = frame, rngs, len(rngs), exponent.size + len(weight.powers)
        squares, kinks = exponent.squares, exponent.kinks
        curved = [part for part in exponent.parts if part.remainders]
        rest = [*squares, kinks, *curved]
        self.maps = np.vstack(
            [np.eye(exponent.size), weight.maps, exponent.constraints[plain], *(p.maps for p in rest)]
        )
        self.shift = np.concatenate(
            [np.zeros(exponent.size), weight.shift, exponent.slack[plain], *(p.shift for p in rest)]
        )
        self.ends = np.cumsum(
            [exponent.size, len(weight.powers), plain.sum(), sum(len(part.shift) for part in squares), len(kinks.shift)]
        )
        firsts = np.cumsum([0] + [len(part.shift) for part in curved])
        self.compiled = packed(
            [(r, first) for part, first in zip(curved, firsts, strict=False) for r in part.remainders]
        )
        points = np.array([*starts, *(self._scattered(rng) for rng in rngs[len(starts) :])])
        self.states = (self.shift + points @ self.maps.T)[:, : self.size]
        self.aim(np.eye(exponent.size))

    def aim(self, axes: Array) -> None:
        """Choose the directions for a density whose covariance is about axes @ axes.T."""
        exponent, (point, weighted, constraints, squares, _) = self.exponent, self.ends
        directions = (axes @ _directions(exponent.constraints @ axes, exponent.slack, exponent.has_poles)).T
        self.moves, self.slopes = np.ascontiguousarray(directions @ self.maps.T), directions @ exponent.tilt
        # A slack beside a pole may be far below rounding, and must not stop a move that runs along its constraint.
        sizes = np.linalg.norm(directions, axis=1)[:, None] * np.linalg.norm(self.maps[point:weighted], axis=1)
        self.moves[:, point:weighted] *= np.abs(self.moves[:, point:weighted]) > ALONG * sizes
        self.curvatures = (self.moves[:, constraints:squares] ** 2).sum(axis=1)
        self.sweeps_at_once = CHUNK / self.cost

    @property
    def cost(self) -> float:
        """Of a sweep, in entries of the state. A large model is allowed its sweeps even where they take longer."""
        timed = 4000 + len(self.moves) * (int(self.ends[4]) + 40 * (self.moves.shape[1] - int(self.ends[4])))
        return min(timed, max(self.moves.size, WORK / 200_000))

    def advance(self, chain: int, out: Array, thin: int) -> None:
        from bvmsym.inference.chains.slice_sweeps import sweeps

        state = self.shift + self.maps @ self.states[chain, : self.exponent.size]
        state[: self.size] = self.states[chain]
        lines = self.moves, self.slopes, self.curvatures, self.ends, self.exponent.kinks.sides
        sweeps(*self.compiled, *lines, self.exponent.weight.powers, self.shift, state, thin, out, self.rngs[chain])
        self.states[chain] = out[-1]

    def judged(self, states: Array) -> tuple[Array, Diagnostics]:
        frame, weight, steps = self.frame, self.exponent.weight, states[..., : self.exponent.size]
        x = frame.origin + steps @ frame.axes.T
        # An unknown with a weighted bound is read from its slack, which keeps its digits however small it is.
        rows = np.linalg.solve(frame.axes.T, weight.maps.T).T if len(weight.powers) else weight.maps
        sizes = np.abs(rows) * np.linalg.norm(frame.axes, axis=1)
        for i in np.flatnonzero((sizes > ALONG * sizes.max(axis=1, keepdims=True)).sum(axis=1) == 1):
            j = sizes[i].argmax()
            if abs(frame.origin[j] - weight.shift[i] / rows[i, j]) <= ALONG * abs(frame.origin[j]):
                x[..., j] = states[..., self.exponent.size + i] / rows[i, j]
        found = diagnose(x)
        # A narrow direction can lag while every unknown, ruled by a wide one, looks well.
        return x, replace(found, is_finished=found.converged and effective_size(steps).min() >= ESS / 2)

    def tune(self, sweeps: int) -> bool:
        self._aim_at(*self._trial(100, -(-sweeps // 100)))
        return False

    def warm_up(self, budget: float) -> tuple[int, float]:
        """The sweeps to make between draws, and the work that it took to learn that."""
        length, thin, work = 100, 1, 0.0
        while True:
            states, ess = self._trial(length, thin)
            work += self.chains * length * thin * self.cost
            if ess > 12 * self.chains or work > budget:
                sweeps = states.shape[1] * self.chains * thin / ess
                return min(math.ceil(sweeps / 4), math.ceil(budget / (2.5 * ESS * self.cost))), work
            self._aim_at(states, ess)
            length, thin = (2 * length, thin) if length < 800 else (length, 2 * thin)

    def _trial(self, length: int, thin: int) -> tuple[Array, float]:
        states = np.concatenate(list(blocks(self, length, thin, "warming up")), axis=1)[
            :, length // 4 :, : self.exponent.size
        ]
        return states, float(np.quantile(effective_size(states), 0.02))

    def _aim_at(self, states: Array, ess: float) -> None:
        weight = ess / (ess + self.exponent.size)  # shrinks the correlations while they are poorly known
        covariance = np.atleast_2d(np.cov(states.reshape(-1, self.exponent.size).T))
        self.aim(np.linalg.cholesky(weight * covariance + (1 - weight) * np.diag(covariance.diagonal() + 1e-12)))

    def _scattered(self, rng: np.random.Generator) -> Array:
        point = 2 * rng.standard_normal(self.exponent.size)
        while not np.isfinite(self.exponent.on_domain(point)):
            point /= 1.5
        return point


def _repeats(exponent: NegLogDensity) -> Array:
    """The constraints that the weight holds too."""
    pairs = (exponent.constraints, exponent.slack), (exponent.weight.maps, exponent.weight.shift)
    plain, weighted = (rows / slack[:, None] for rows, slack in pairs)
    same = [np.abs(plain - row).max(axis=1) <= ALONG * np.abs(row).max() for row in weighted]
    return np.any(same, axis=0) if same else np.zeros(len(plain), dtype=bool)


def _directions(constraints: Array, slack: Array, every_edge: bool) -> Array:
    """Orthonormal axes that meet the nearest constraints squarely, and the edges of the corner that they make."""
    size = constraints.shape[1]
    near = np.linalg.norm(constraints, axis=1) * NEAR > slack
    if not near.any():
        return np.eye(size)
    axes, R, _ = linalg.qr((constraints[near] / slack[near, None]).T, pivoting=True)
    rank = int((np.abs(R.diagonal()) > 0.02).sum())
    edges = linalg.solve_triangular(R[:rank, :rank], np.eye(rank), trans="T")
    edges /= np.linalg.norm(edges, axis=0)
    oblique = np.count_nonzero(np.abs(edges) > ALONG, axis=0) > 1 if every_edge else np.abs(edges.diagonal()) < 0.9
    return np.hstack([axes, axes[:, :rank] @ edges[:, oblique]])
