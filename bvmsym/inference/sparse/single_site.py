"""Chains of single-site sweeps, and their tuning."""

import numpy as np

from bvmsym.arrays import Array
from bvmsym.inference.chains.diagnostics import Diagnostics, diagnose
from bvmsym.inference.chains.driver import Kernel
from bvmsym.inference.sparse.sweeps import Tuning, sweeper
from bvmsym.inference.sparse.target import Target
from bvmsym.progress import bar

BLOCK = 100_000_000  # entries visited between chances to interrupt
WARM_UP = (10, 10, 20, 20, 40, 100, 100)


class SingleSite(Kernel):
    """It warms up when it is made. `walk` makes it the paper's sampler."""

    keeps_interrupted = True

    def __init__(self, target: Target, mode: Array, walk: bool, chains: int, rng: np.random.Generator) -> None:
        self.members = [Chain(target, mode, walk, own) for own in rng.spawn(chains)]
        self.chains, self.size = chains, len(mode)
        self.growth = 2 if walk else 3  # an over-relaxed chain alternates, so an even thinning would see one side
        self.sweeps_at_once = BLOCK / (target.A.nnz + 20 * target.edges.nnz + 100 * len(mode))
        self.advance(0, np.empty((0, self.size)), 1)  # compiles
        for sweeps in bar("warming up", WARM_UP):
            self.tune(sweeps)

    def advance(self, chain: int, out: Array, thin: int) -> None:
        self.members[chain].advance(out, thin)

    def judged(self, states: Array) -> tuple[Array, Diagnostics]:
        return states, diagnose(states).without(self.members[0].target.fixed, states.shape[0] * states.shape[1])

    def tune(self, sweeps: int) -> None:
        self.each(lambda chain: self.members[chain].tune(sweeps))


class Chain:
    def __init__(self, target: Target, mode: Array, walk: bool, rng: np.random.Generator) -> None:
        self.target, self.walk, self.rng, self.sweeps = target, walk, rng, 0
        spread = target.spread(mode)
        self.x = target.low + np.abs(mode - target.low + spread * rng.standard_normal(len(mode))) * ~target.fixed
        self.taken = np.zeros((2, len(mode)))
        step = spread / np.sqrt(mode - target.low + spread)
        every, rests = np.full(len(mode), 1 if walk else 2), np.zeros(len(mode), dtype=bool)
        self.tuning = Tuning(self.x.copy(), spread**2, step, every, rests, 1.0)

    def advance(self, out: Array, thin: int) -> None:
        target = self.target
        mu = target.A @ self.x + target.offset  # afresh, so that rounding does not build up
        sweeper(target.row, target.potential)(
            target.arrays, self.tuning, self.x, mu, out, thin, self.sweeps, self.taken, self.rng
        )
        self.sweeps += len(out) * thin

    def tune(self, sweeps: int) -> None:
        """The walk aims to accept 44%. The jitter falls as an unknown's law grows wider than its conditional law."""
        self.taken[:] = 0
        draws, old = np.empty((10, len(self.x))), self.tuning
        self.advance(draws, sweeps // 10)
        walks = sweeps / old.walk_every * (not self.target.gaussian)
        step = old.step * np.exp(2 * (self.taken[1] - 0.44 * walks) / (walks + 2))
        anchor = draws.mean(axis=0)
        self.tuning = old._replace(anchor=anchor, variance=old.variance / 2 + draws.var(axis=0), step=step)
        if sweeps >= 40 and not self.walk:
            spread, poor = self.target.spread(anchor), self.taken[0] < 0.6 * (sweeps / (1 + old.rests) - walks)
            ratio = np.quantile(draws.std(axis=0) / spread, 0.99)
            rests = (anchor - self.target.low < 2 * spread) & (spread < 0.2 * spread.mean())  # pinned to the bound
            self.tuning = self.tuning._replace(
                walk_every=np.where(poor, 2, 32), rests=rests & ~poor, jitter=float(0.9 / max(ratio, 1))
            )
