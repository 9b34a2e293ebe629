"""A sparse Poisson posterior's mode, draws and finite-noise approximation."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from bvmsym.arrays import Array
from bvmsym.errors import InputError
from bvmsym.inference.chains.draws import Draws
from bvmsym.inference.posterior import RawPosterior
from bvmsym.inference.sparse.chains import Chains, check_room, converged_run, kept_length
from bvmsym.inference.sparse.law import DrawnLaw
from bvmsym.inference.sparse.mode import Mode, quasi_newton
from bvmsym.inference.sparse.target import NEEDS, is_sparse_poisson, poisson_target


class SparsePosterior:
    def __init__(self, raw: RawPosterior, seed: int) -> None:
        if not is_sparse_poisson(raw):
            raise InputError(f"This needs {NEEDS}.")
        self.raw, self.seed, self.target, self.names = raw, seed, poisson_target(raw), tuple(map(str, raw.model.x))

    @cached_property
    def mode(self) -> Mode:
        return quasi_newton(self.target)

    def chains(self, count: int, walk: bool, rng: np.random.Generator) -> Chains:
        check_room(count, 20, len(self.names))
        return Chains(self.target, self.mode.x, walk, count, rng)

    def sample(self, draws: int, chains: int, walk: bool, sweeps: int | None, rng: np.random.Generator) -> Draws:
        check_room(chains, draws, len(self.names))
        joined = 2 if chains == 1 and not sweeps else 1
        whole = converged_run(self.chains(chains * joined, walk, rng), -(-draws // joined), self.names, sweeps)
        return whole.last(draws, chains)

    @cached_property
    def law(self) -> DrawnLaw:
        length, rng = kept_length(1, 2, len(self.names)), np.random.default_rng(self.seed)
        return DrawnLaw(lambda: self.sample(length, 2, False, None, rng), self.mode.x, self.target.low)

    @cached_property
    def approximation(self) -> DrawnLaw:
        x = self.mode.x

        def run() -> Draws:
            chains = Chains(self.target.second_order(x), 0 * x, False, 2, np.random.default_rng(self.seed + 1))
            found = converged_run(chains, kept_length(1, 2, len(x)), self.names)
            return replace(found, x=np.maximum(found.x + x, 0))

        return DrawnLaw(run, x, self.target.low)

    def walk_acceptance(self, sweeps: int = 300) -> Array:
        """Each unknown's, with one step for all of them, as in the paper."""
        (chain,) = self.chains(1, True, np.random.default_rng(self.seed)).each
        chain.tuning.step[:], chain.taken[:] = np.median(chain.tuning.step), 0
        chain.advance(1, sweeps)
        return np.asarray(chain.taken[1] / sweeps)
