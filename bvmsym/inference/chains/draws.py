"""A sampler's output."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from bvmsym.arrays import Array
from bvmsym.errors import BvmError
from bvmsym.inference.chains.diagnostics import Diagnostics


@dataclass(frozen=True, eq=False)
class Draws:
    """`x` holds the draws, with the shape (chains, draws, p). `converged` says whether the run met the criteria.

    A lone chain cannot be checked, so a request for one joins several end to end, and `to_arviz` parts them again.
    A short request is cut from a longer run, whose `ess`, `tail_ess` and `r_hat` it keeps.
    """

    x: Array
    names: tuple[str, ...]
    thin: int
    """The sweeps made for each draw that was kept."""
    diagnostics: Diagnostics
    run_shape: tuple[int, int]
    """The chains and draws of the run that was judged."""
    joined: int = 1
    caveat: str = ""
    """What the draws rest on that was not proved."""

    @classmethod
    def of(cls, x: Array, diagnostics: Diagnostics, thin: int) -> Self:
        """A whole run, whose unknowns have no names of their own yet."""
        return cls(x, tuple(f"x{i + 1}" for i in range(x.shape[2])), thin, diagnostics, x.shape[:2])

    def last(self, draws: int, chains: int) -> "Draws":
        """So many draws from the end of so many chains."""
        joined = min(len(self.x), draws) if chains == 1 else 1
        x = self.x[: chains * joined, -draws // joined :]
        return replace(self, x=x.reshape(chains, -1, len(self.names))[:, :draws], joined=joined)

    @property
    def converged(self) -> bool:
        return self.diagnostics.converged

    @property
    def ess(self) -> Array:
        """The bulk effective sample size of each unknown."""
        return self.diagnostics.ess

    @property
    def tail_ess(self) -> Array:
        """For each unknown, the lesser effective sample size of its 5% and 95% quantiles."""
        return self.diagnostics.tail_ess

    @property
    def r_hat(self) -> Array:
        """The rank-normalised split R-hat of each unknown."""
        return self.diagnostics.r_hat

    def to_arviz(self) -> Any:
        try:
            import arviz
        except ImportError:
            raise BvmError("This needs ArviZ, which is not installed. Run: pip install arviz") from None
        labels = {"coords": {"unknown": list(self.names)}, "dims": {"x": ["unknown"]}}
        chains, length, size = self.x.shape
        parts = max(k for k in range(1, self.joined + 1) if length % k == 0)
        x = self.x.reshape(chains * parts, -1, size)
        if arviz.__version__.startswith("0."):
            return arviz.from_dict(posterior={"x": x}, **labels)
        return arviz.from_dict({"posterior": {"x": x}}, **labels)

    def __repr__(self) -> str:
        chains, draws, p = self.x.shape
        source = "" if chains * draws == np.prod(self.run_shape) else ", from a run of {} × {}".format(*self.run_shape)
        state = "converged" if self.converged else "NOT CONVERGED"
        figures = f"{self.diagnostics}{self.caveat and '. '}{self.caveat}"
        return f"<{chains} × {draws} draws of {p} unknowns{source}, {state}: {figures}>"
