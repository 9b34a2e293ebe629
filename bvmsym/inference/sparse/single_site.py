"""Chains of single-site sweeps, joined by moves of many unknowns where those are needed, and their tuning."""

import math

import numpy as np

from bvmsym.arrays import Array
from bvmsym.inference.chains.diagnostics import Diagnostics, diagnose
from bvmsym.inference.chains.driver import Kernel, blocks
from bvmsym.inference.sparse.chords import compiled_potential
from bvmsym.inference.sparse.joint import Mass
from bvmsym.inference.sparse.sweeps import REST, Tuning, sweeps
from bvmsym.inference.sparse.target import Arrays, Target
from bvmsym.progress import bar

BLOCK = 100_000_000  # entries visited between chances to interrupt
WARM_UP, JOINT_WARM_UP = (10, 10, 20, 20, 40, 100), (20, 20, 40, 60)
RIDGE = 5.5
"""Single sites crawl where some unknowns' laws are so many times wider than their conditional laws."""
ACCEPTED = 0.65  # of the joint moves
BETWEEN = 2  # sweeps, from one joint move to the next


class SingleSite(Kernel):
    """It warms up when it is made. `walk` makes it the paper's sampler, with no joint moves."""

    keeps_interrupted = True

    def __init__(self, target: Target, mode: Array, walk: bool, chains: int, rng: np.random.Generator) -> None:
        top = 4 * float(((mode - target.low + 10 * target.spread(mode)) * ~target.fixed).max())
        self.target, self.arrays, self.may_join = target, target.arrays(top), not walk
        self.members = [Chain(target, self.arrays, mode, walk, own) for own in rng.spawn(chains)]
        self.chains, self.size, self.is_joint = chains, len(mode), False
        self.growth = 2 if walk else 3  # sweeps are cheap beside their diagnostics
        self.sweeps_at_once = BLOCK / (target.A.nnz + 20 * target.edges.nnz + 100 * len(mode))
        self.advance(0, np.empty((0, self.size)), 1)  # compiles
        for count in bar("warming up", WARM_UP):
            self._tune_sites(count)
        if max(chain.ridge for chain in self.members) > RIDGE:
            self._join()

    def advance(self, chain: int, out: Array, thin: int) -> None:
        self.members[chain].advance(out, thin)

    def judged(self, states: Array) -> tuple[Array, Diagnostics]:
        return states, diagnose(states).without(self.target.fixed, states.shape[0] * states.shape[1])

    def tune(self, sweeps: int) -> bool:
        was_joint = self.is_joint
        self._join()
        if not self.is_joint:
            self._tune_sites(sweeps)
        return self.is_joint and not was_joint

    def _tune_sites(self, count: int) -> None:
        self.each(lambda chain: self.members[chain].tune(count))

    def _join(self) -> None:
        """Each stage fits the mass to the draws of the one before."""
        for count in bar("finding the free directions", JOINT_WARM_UP if self.may_join else ()):
            draws = np.concatenate(list(blocks(self, count, 1)), axis=1)[:, count // 3 :]
            if (mass := Mass.fitted(self.target, self.arrays, draws.reshape(-1, self.size))) is None:
                break
            self.is_joint, self.sweeps_at_once, self.growth, self.most_thin = True, 20, 2, 32
            for chain in self.members:
                chain.mass, chain.leaps = mass, []
        if self.is_joint:
            self._tune_sites(80)
            leap = float(np.median([np.median(chain.leaps) for chain in self.members if chain.leaps]))
            for chain in self.members:
                chain.leap, chain.leaps = leap, None


class Chain:
    def __init__(self, target: Target, arrays: Arrays, mode: Array, walk: bool, rng: np.random.Generator) -> None:
        self.arrays, self.potential = arrays, compiled_potential(target.potential).ctypes
        self.target, self.walk, self.rng, self.sweeps = target, walk, rng, 0
        spread = target.spread(mode)
        self.x = target.low + np.abs(mode - target.low + spread * rng.standard_normal(len(mode))) * ~target.fixed
        self.taken = np.zeros((2, len(mode)))
        step = spread / np.sqrt(mode - target.low + spread)
        every, rests = np.full(len(mode), 1 if walk else 2), np.zeros(len(mode), dtype=bool)
        self.tuning = Tuning(self.x.copy(), spread**2, step, every, rests, 1.0)
        self.mass: Mass | None = None
        self.ridge, self.leap = 1.0, 0.1
        self.leaps: list[float] | None = None
        """The joint moves' steps, while they are being adapted."""

    def advance(self, out: Array, thin: int) -> None:
        if self.mass is None:
            self._sweep(out, thin)
            return
        for done in range(len(out) * thin):
            if self.sweeps % BETWEEN == 0:
                chance = self.mass.move(self.target, self.arrays, self.x, self.leap, self.rng)
                if self.leaps is not None:
                    self.leap = min(self.leap * math.exp(0.4 * (chance - ACCEPTED)), 1)
                    self.leaps.append(self.leap)
            self._sweep(out[done // thin : done // thin + 1], 1)

    def _sweep(self, out: Array, thin: int) -> None:
        mu = self.target.A @ self.x + self.target.offset  # afresh, so that rounding does not build up
        sweeps(self.arrays, self.potential, self.tuning, self.x, mu, out, thin, self.sweeps, self.taken, self.rng)
        self.sweeps += len(out) * thin

    def tune(self, count: int) -> None:
        """The walk aims to accept 44%. The jitter falls as an unknown's law grows wider than its conditional law."""
        self.taken[:] = 0
        draws, old, before = np.empty((10, len(self.x))), self.tuning, self.sweeps
        self.advance(draws, count // 10)
        visits = (self.sweeps - before) / np.where(old.rests, REST, 1)
        walks = visits / old.walk_every * (not self.target.gaussian)
        step = old.step * np.exp(2 * (self.taken[1] - 0.44 * walks) / (walks + 2))
        anchor = draws.mean(axis=0)
        self.tuning = old._replace(anchor=anchor, variance=old.variance / 2 + draws.var(axis=0), step=step)
        if count >= 40 and not self.walk:
            spread, poor = self.target.spread(anchor), self.taken[0] < 0.6 * (visits - walks)
            self.ridge = float(np.quantile(draws.std(axis=0) / spread, 0.99))
            rests = (anchor - self.target.low < 2 * spread) & (spread < 0.2 * spread.mean())  # pinned to the bound
            jitter = min(2.6 / max(self.ridge, 1) ** 2, 1.0) if self.mass is None else 1.0
            self.tuning = self.tuning._replace(walk_every=np.where(poor, 2, 31), rests=rests & ~poor, jitter=jitter)
