"""A sparse Poisson posterior's mode, draws and finite-noise approximation."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from bvmsym.arrays import Array
from bvmsym.errors import ConvergenceError, InputError, TooLargeError
from bvmsym.inference.chains.draws import Draws
from bvmsym.inference.chains.driver import check_room, run
from bvmsym.inference.chains.running import RunningSummary, running_summary
from bvmsym.inference.optimum.search import lowest_point
from bvmsym.inference.posterior import RawPosterior
from bvmsym.inference.sparse.joint import MOST
from bvmsym.inference.sparse.law import DrawnLaw
from bvmsym.inference.sparse.mode import SURE, TOLERATED, Mode, quasi_newton, residual
from bvmsym.inference.sparse.single_site import SingleSite
from bvmsym.inference.sparse.target import NEEDS, is_sparse_poisson, poisson_target
from bvmsym.inputs.caps import DRAWN_VALUES

JUDGED = 1500  # draws in all
FIRST_THIN, MOST_THIN = 2, 768


class SparsePosterior:
    def __init__(self, raw: RawPosterior, seed: int) -> None:
        if not is_sparse_poisson(raw):
            raise InputError(f"This needs {NEEDS}.")
        self.raw, self.seed, self.target, self.names = raw, seed, poisson_target(raw), tuple(map(str, raw.model.x))

    @cached_property
    def start(self) -> Mode:
        return quasi_newton(self.target)

    @cached_property
    def mode(self) -> Mode:
        """Where strong data hide the prior's pull along a null space, Newton's method takes over."""
        if self.start.doubt <= SURE:
            return self.start
        try:
            x = lowest_point(self.raw).x
        except TooLargeError:
            if self.start.doubt <= TOLERATED:
                return self.start
            raise ConvergenceError(
                "The MAP was not found: the data are so strong that they hide the prior's pull.\nUse fewer pixels."
            ) from None
        return replace(self.start, x=x, kkt_residual=min(self.start.kkt_residual, residual(self.target, x)), doubt=0.0)

    def kernel(self, chains: int, walk: bool, rng: np.random.Generator) -> SingleSite:
        self.raw.require_proper()
        check_room(chains, 20, len(self.names))
        return SingleSite(self.target, self.start.x, walk, chains, rng)

    def sample(self, draws: int, chains: int, walk: bool, sweeps: int | None, rng: np.random.Generator) -> Draws:
        """With `sweeps` the run has that length, whether or not it converges."""
        check_room(chains, draws, len(self.names))
        if sweeps:
            thin = -(-sweeps // draws)
            return replace(run(self.kernel(chains, walk, rng), draws, thin, thin), names=self.names)
        joined = 2 if chains == 1 else 1
        return self._converged(self.kernel(chains * joined, walk, rng), -(-draws // joined)).last(draws, chains)

    def running_summary(self, sweeps: int, chains: int, rng: np.random.Generator) -> RunningSummary:
        return running_summary(self.kernel(chains, False, rng), self.start.x, sweeps, self.target.fixed)

    @cached_property
    def law(self) -> DrawnLaw:
        self.raw.require_proper()
        rng = np.random.default_rng(self.seed)
        return DrawnLaw(lambda: self._converged(self.kernel(2, False, rng)), None, self.target.low, self.target.fixed)

    @cached_property
    def approximation(self) -> DrawnLaw:
        self.raw.require_proper()
        x, rng = self.mode.x, np.random.default_rng(self.seed + 1)
        target = self.target.second_order(x)

        def draws() -> Draws:
            steps = self._converged(SingleSite(target, 0 * x, False, 2, rng))
            return replace(steps, x=np.maximum(steps.x + x, 0))

        return DrawnLaw(draws, x, self.target.low, self.target.fixed)

    def walk_acceptance(self, sweeps: int = 300) -> Array:
        """Each unknown's, with one step for all of them, as in the paper."""
        (chain,) = self.kernel(1, True, np.random.default_rng(self.seed)).members
        chain.tuning.step[:], chain.taken[:] = np.median(chain.tuning.step), 0
        chain.advance(np.empty((1, len(self.names))), sweeps)
        return np.asarray(chain.taken[1] / sweeps)

    def _converged(self, kernel: SingleSite, draws: int = 1) -> Draws:
        """Convergence is judged on a run that may be longer than what is asked for."""
        length = max(draws, min(JUDGED, DRAWN_VALUES // kernel.size) // kernel.chains, 100)
        found = replace(run(kernel, length, FIRST_THIN, MOST_THIN), names=self.names)
        if found.diagnostics.is_finished and not found.converged:
            advice = "Use a stronger prior, or fewer pixels"
            if not kernel.may_join:
                advice = 'Use method="single-site"'
            elif kernel.size > MOST and not kernel.is_joint:
                advice += f": the moves that strong data need are limited to {MOST:,} unknowns off their bounds"
            raise ConvergenceError(f"The sampler did not converge: {found.diagnostics}.\n{advice}.", found)
        return found
