"""Summaries of a run that keeps no draws."""

from dataclasses import dataclass

import numpy as np

from bvmsym.arrays import Array
from bvmsym.inference.chains.diagnostics import Diagnostics, split_r_hat
from bvmsym.inference.chains.driver import Kernel, blocks
from bvmsym.laws.estimate import Estimates, batch_error, estimated
from bvmsym.progress import bar

BATCHES = 32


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
        return Diagnostics(self.ess, self.ess, self.r_hat).converged

    def __repr__(self) -> str:
        state = "converged" if self.converged else "NOT CONVERGED"
        return f"<Summary of {self.sweeps} sweeps a chain, {state}: least ESS {self.ess.min():.0f}>"


def running_summary(kernel: Kernel, origin: Array, sweeps: int, fixed: Array) -> RunningSummary:
    """Sums are taken about `origin`, so that they do not cancel. An interruption summarises the batches so far."""
    size, sums = -(-sweeps // BATCHES), []
    try:
        for _ in bar("batches", range(BATCHES)):
            steps = (block - origin for block in blocks(kernel, size, 1))
            sums.append(sum(np.array([step.sum(axis=1), (step**2).sum(axis=1)]) for step in steps) / size)
    except KeyboardInterrupt:
        if len(sums) < 4:
            raise
    moments = np.moveaxis(np.array(sums)[len(sums) % 2 :], 0, 2)  # by order, chain, batch and unknown
    length = moments.shape[2] * size
    means, squares = moments.reshape(2, 2 * kernel.chains, -1, kernel.size).mean(axis=2)
    r_hat = split_r_hat(means.T, (squares - means**2).T * length / (length - 2), length // 2)
    first, second = moments.reshape(2, -1, kernel.size)
    mean = first.mean(axis=0)
    about_mean = second - 2 * first * mean + mean**2
    variance = about_mean.mean(axis=0)
    std = estimated(np.sqrt(variance), batch_error(about_mean) / (2 * np.sqrt(variance + fixed)))
    ess = len(first) * variance / (first.var(axis=0, ddof=1) + fixed)
    found = Diagnostics(ess, ess, r_hat).without(fixed, kernel.chains * length)  # the tails need draws
    return RunningSummary(estimated(origin + mean, batch_error(first)), std, found.ess, found.r_hat, length)
