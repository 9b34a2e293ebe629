"""A sampler's output."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from bvmsym.errors import BvmError, ConvergenceError
from bvmsym.numeric.density import Density
from bvmsym.numeric.diagnostics import Diagnostics, diagnose
from bvmsym.numeric.estimate import Array
from bvmsym.numeric.posterior import RawPosterior


@dataclass(frozen=True, eq=False)
class Draws:
    """`x` holds the draws, with the shape (chains, draws, p). `converged` says whether the run met the criteria."""

    x: Array
    names: tuple[str, ...]
    thin: int
    """The sweeps made for each draw that was kept."""
    converged: bool
    """Judged on the whole run, which is longer than `x` where few draws were asked for."""

    @cached_property
    def _diagnostics(self) -> Diagnostics:
        return diagnose(self.x)

    @property
    def ess(self) -> Array:
        """The bulk effective sample size of each unknown."""
        return self._diagnostics.ess

    @property
    def r_hat(self) -> Array:
        """The rank-normalised split R-hat of each unknown."""
        return self._diagnostics.r_hat

    def to_arviz(self) -> Any:
        try:
            import arviz
        except ImportError:
            raise BvmError("This needs ArviZ, which is not installed. Run: pip install arviz") from None
        labels = {"coords": {"unknown": list(self.names)}, "dims": {"x": ["unknown"]}}
        if arviz.__version__.startswith("0."):
            return arviz.from_dict(posterior={"x": self.x}, **labels)
        return arviz.from_dict({"posterior": {"x": self.x}}, **labels)

    def __repr__(self) -> str:
        chains, draws, p = self.x.shape
        state = "converged" if self.converged else "NOT CONVERGED"
        figures = f"least ESS {np.min(self.ess):.0f}, largest R-hat {np.max(self.r_hat):.3f}"
        return f"<{chains} × {draws} draws of {p} unknowns, {state}: {figures}>"


def converged_draws(raw: RawPosterior, density: Density, draws: int, chains: int, rng: np.random.Generator) -> Draws:
    names = tuple(map(str, raw.model.x))
    try:
        run = density.run(draws, chains, rng)
    except ConvergenceError as error:
        error.draws = Draws(error.draws, names, 0, converged=False)
        raise
    return Draws(raw.clipped(density.placed(run.draws[:, -draws:])), names, run.thin, converged=True)
