"""The one driver of Markov chains: it runs any kernel on threads, and lengthens the run until it has converged."""

import math
import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np

from bvmsym.arrays import Array
from bvmsym.errors import TooLargeError
from bvmsym.inference.chains.diagnostics import ESS, Diagnostics, diagnose
from bvmsym.inference.chains.draws import Draws
from bvmsym.inputs.caps import DRAWN_VALUES
from bvmsym.progress import bar

APART = 1.5  # an R-hat that, as the run grows again and again, shows chains that will not meet


class Kernel(ABC):
    """Some chains on one density, each with its own state and its own generator."""

    chains: int
    size: int
    sweeps_at_once: float
    """So many make one call of compiled code, which nothing can interrupt."""
    patience = math.inf
    """How often a run may grow while its chains stay apart."""
    growth = 2
    """The factor by which a run and its thinning grow."""
    most_thin = math.inf
    """Where sweeps are so dear that a run must give up sooner than others do."""
    keeps_interrupted = False
    """Whether an interruption returns the draws so far."""

    @abstractmethod
    def advance(self, chain: int, out: Array, thin: int) -> None:
        """Fill `out` with every `thin`-th state. It releases the interpreter's lock."""

    @abstractmethod
    def tune(self, sweeps: int) -> bool:
        """Adapt the moves to what so many further sweeps show. Returns whether they have changed in kind."""

    def judged(self, states: Array) -> tuple[Array, Diagnostics]:
        """The unknowns that some states stand for, and their diagnostics."""
        return states, diagnose(states)

    def each(self, action: Callable[[int], None]) -> None:
        """For all chains at once."""
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            list(pool.map(action, range(self.chains)))


def blocks(kernel: Kernel, draws: int, thin: int, label: str = "sampling") -> Iterator[Array]:
    """Consecutive parts of a run, each of shape (chains, draws, size)."""
    size = max(1, int(kernel.sweeps_at_once / thin))

    def block(length: int) -> Array:
        out = np.empty((kernel.chains, length, kernel.size))
        kernel.each(lambda chain: kernel.advance(chain, out[chain], thin))
        return out

    return (block(min(size, draws - done)) for done in bar(label, range(0, draws, size)))


def run(kernel: Kernel, length: int, thin: int, most_thin: float) -> Draws:
    """The run grows, and is thinned to the same length, until it has converged or would pass `most_thin`."""
    check_room(kernel.chains, length, kernel.size)
    kept, filled, apart, first_thin = np.empty((kernel.chains, length, kernel.size)), 0, 0, thin
    try:
        while True:
            for block in blocks(kernel, length - filled, thin):
                kept[:, filled : filled + block.shape[1]] = block
                filled += block.shape[1]
            x, found = kernel.judged(kept)
            apart += found.r_hat.max() > APART
            if found.converged or kernel.growth * thin > min(most_thin, kernel.most_thin) or apart > kernel.patience:
                return Draws.of(x, found, thin)
            filled, thin = length // kernel.growth, kernel.growth * thin
            kept[:, :filled] = kept[:, :: -kernel.growth][:, :filled][:, ::-1]
            if found.least_ess < ESS / 8:  # the warm-up was too short for so slow a chain
                filled, thin = 0, first_thin if kernel.tune(length * thin // 8) else thin
    except KeyboardInterrupt:
        if not kernel.keeps_interrupted:
            raise
        x, found = kernel.judged(kept[:, :filled])
        return Draws.of(x, replace(found, is_finished=False), thin)


def independent_run(draw: Callable[[int], Array], draws: int, chains: int) -> Draws:
    """From a source of independent draws. Those fail the check only by chance, and are then drawn again."""
    length = max(draws, judged_length(chains, 1))
    for _ in range(5):
        out = draw(chains * length).reshape(chains, length, -1)
        if (diagnostics := diagnose(out)).converged:
            break
    return Draws.of(out, diagnostics, 1)


def judged_length(chains: int, size: int) -> int:
    """The fewest draws in each chain that can be judged. Among many unknowns, a short run fails by chance."""
    return max(100, math.ceil((2.5 if size <= 100 else 4) * ESS / chains))


def check_room(chains: int, draws: int, size: int) -> None:
    if chains * draws * size > DRAWN_VALUES:
        raise TooLargeError(
            f"{chains} × {draws:,} draws of {size:,} unknowns are past the limit of {DRAWN_VALUES:,} values.\n"
            "Ask for fewer. A sparse Poisson model also has running_summary, which keeps none."
        )
