"""Chains of single-site sweeps: their warm-up, and runs that keep draws or running summaries."""

import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from bvmsym.arrays import Array
from bvmsym.errors import ConvergenceError, TooLargeError
from bvmsym.inference.chains.diagnostics import ESS, Diagnostics, diagnose
from bvmsym.inference.chains.draws import Draws
from bvmsym.inference.chains.sampler import Run
from bvmsym.inference.sparse.kernel import Tuning, sweeper
from bvmsym.inference.sparse.target import Target
from bvmsym.laws.estimate import STANDARD_ERRORS, Estimates, estimated
from bvmsym.progress import bar

MOST_VALUES = 150_000_000  # kept draws times unknowns
MOST_THIN = 512
BLOCK = 100_000_000  # entries visited between chances to interrupt
WARM_UP = (10, 10, 20, 20, 40, 100, 100)
BATCHES = 32


class Chain:
    """`walk` makes it the paper's sampler."""

    def __init__(self, target: Target, mode: Array, walk: bool, rng: np.random.Generator) -> None:
        self.target, self.walk, self.rng, self.sweeps = target, walk, rng, 0
        spread = target.spread(mode)
        self.x = target.low + np.abs(mode - target.low + spread * rng.standard_normal(len(mode)))
        self.taken = np.zeros((2, len(mode)))
        step = spread / np.sqrt(mode - target.low + spread)
        every, rests = np.full(len(mode), 1 if walk else 2), np.zeros(len(mode), dtype=bool)
        self.tuning = Tuning(self.x.copy(), spread**2, step, every, rests, 1.0)

    def advance(self, draws: int, thin: int = 1) -> Array:
        target, out = self.target, np.empty((draws, len(self.x)))
        mu = target.A @ self.x + target.offset  # afresh, so that rounding does not build up
        sweeper(target.potential)(target.arrays, self.tuning, self.x, mu, out, thin, self.sweeps, self.taken, self.rng)
        self.sweeps += draws * thin
        return out

    def tune(self, sweeps: int) -> None:
        """The walk aims to accept 44%. The jitter falls as an unknown's law grows wider than its conditional law."""
        self.taken[:] = 0
        draws, old = self.advance(10, sweeps // 10), self.tuning
        walks = sweeps / old.walk_every * (not self.target.gaussian)
        step = old.step * np.exp(2 * (self.taken[1] - 0.44 * walks) / (walks + 2))
        anchor = draws.mean(axis=0)
        self.tuning = old._replace(anchor=anchor, variance=old.variance / 2 + draws.var(axis=0), step=step)
        if sweeps >= 40 and not self.walk:
            spread, poor = self.target.spread(anchor), self.taken[0] < 0.6 * (sweeps / (1 + old.rests) - walks)
            ratio = np.quantile(draws.std(axis=0) / spread, 0.99)
            rests = (anchor - self.target.low < 2 * spread) & (spread < 0.2 * spread.mean())  # pinned to the wall
            self.tuning = self.tuning._replace(
                walk_every=np.where(poor, 2, 32), rests=rests & ~poor, jitter=float(0.5 / max(ratio, 1))
            )


class Chains:
    """They run on threads, as compiled sweeps release the interpreter's lock."""

    def __init__(self, target: Target, mode: Array, walk: bool, chains: int, rng: np.random.Generator) -> None:
        self.each = [Chain(target, mode, walk, own) for own in rng.spawn(chains)]
        self.work = target.A.nnz + 20 * target.edges.nnz + 100 * len(mode)
        self.threads = min(chains, os.cpu_count() or 1)
        self.each[0].advance(0)  # compiles
        self.tune(WARM_UP)

    def tune(self, rounds: tuple[int, ...]) -> None:
        with ThreadPoolExecutor(self.threads) as pool:
            for sweeps in bar("warm-up", rounds):
                list(pool.map(Chain.tune, self.each, [sweeps] * len(self.each)))

    def blocks(self, draws: int, thin: int) -> Iterator[Array]:
        size = max(1, BLOCK // (self.work * thin))
        with ThreadPoolExecutor(self.threads) as pool, bar("sweeps", total=draws * thin) as progress:
            for done in range(0, draws, size):
                count = min(size, draws - done)
                yield np.stack(list(pool.map(Chain.advance, self.each, *([n] * len(self.each) for n in (count, thin)))))
                progress.update(count * thin)


def check_room(chains: int, draws: int, p: int) -> None:
    if chains * draws * p > MOST_VALUES:
        raise TooLargeError(
            f"{chains} × {draws:,} draws of {p:,} unknowns are past the limit of {MOST_VALUES:,} values.\n"
            "Ask for fewer, or use running_summary, which keeps none."
        )


def kept_length(draws: int, chains: int, p: int) -> int:
    """Convergence is judged on a run of this length, which may be longer than what is asked for."""
    length = max(draws, min(2000, MOST_VALUES // p) // chains, 100)
    check_room(chains, length, p)
    return length


def converged_run(chains: Chains, draws: int, names: tuple[str, ...], sweeps: int | None = None) -> Draws:
    """The run doubles, keeping every second draw, until it converges. With `sweeps` it has that length.

    It may be longer than was asked. An interruption returns the draws so far.
    """
    length = draws if sweeps else kept_length(draws, len(chains.each), len(names))
    kept, filled = np.empty((len(chains.each), length, len(names))), 0
    thin = -(-sweeps // draws) if sweeps else 1
    with suppress(KeyboardInterrupt):
        while True:
            for block in chains.blocks(length - filled, thin):
                kept[:, filled : filled + block.shape[1]] = block
                filled += block.shape[1]
            state = diagnose(kept)
            if state.converged or sweeps:
                return Draws.of(Run(kept, state, thin), names)
            if thin >= MOST_THIN:
                found = Draws.of(Run(kept, state, thin), names)
                error = ConvergenceError(
                    f"The sampler did not converge: {found}.\nUse a stronger prior, or fewer pixels."
                )
                error.draws = found
                raise error
            kept[:, : length // 2] = kept[:, length % 2 + 1 :: 2]
            filled, thin = length // 2, 2 * thin
            if state.ess.min() < ESS / 8:  # the warm-up was too short for so slow a chain
                chains.tune((length * thin // 8,))
                filled = 0
    return Draws.of(Run(kept[:, :filled], replace(diagnose(kept[:, :filled]), is_finished=False), thin), names)


@dataclass(frozen=True, eq=False)
class RunningSummary:
    """Each unknown's mean and standard deviation, with errors and diagnostics from batch means."""

    mean: Estimates
    std: Estimates
    ess: Array
    r_hat: Array
    sweeps: int

    @property
    def converged(self) -> bool:
        return Diagnostics(self.ess, self.r_hat).converged

    def __repr__(self) -> str:
        state = "converged" if self.converged else "NOT CONVERGED"
        return f"<Summary of {self.sweeps} sweeps a chain, {state}: least ESS {self.ess.min():.0f}>"


def running_summary(chains: Chains, sweeps: int) -> RunningSummary:
    """An interruption summarises the batches so far."""
    origin, size, sums = chains.each[0].tuning.anchor, -(-sweeps // BATCHES), []
    try:
        for _ in bar("batches", range(BATCHES)):
            steps = (block - origin for block in chains.blocks(size, 1))
            sums.append(sum(np.array([step.sum(axis=1), (step**2).sum(axis=1)]) for step in steps) / size)
    except KeyboardInterrupt:
        if len(sums) < 4:
            raise
    first, second = np.moveaxis(np.array(sums)[len(sums) % 2 :], 0, 2)
    mean, count = first.mean(axis=(0, 1)), first.shape[0] * first.shape[1]
    squares = second - 2 * first * mean + mean**2
    variance = squares.mean(axis=(0, 1))
    errors = [values.std(axis=(0, 1), ddof=1) / np.sqrt(count) for values in (first, squares)]
    between = first.reshape(2 * len(first), -1, len(mean)).mean(axis=1).var(axis=0, ddof=1)
    factor = STANDARD_ERRORS * (1 + 3.3 / count)  # near Student's quantile
    std = estimated(np.sqrt(variance), factor * errors[1] / (2 * np.sqrt(variance)))
    r_hat = np.sqrt(1 + between / variance)
    return RunningSummary(
        estimated(origin + mean, factor * errors[0]), std, variance / errors[0] ** 2, r_hat, first.shape[1] * size
    )
