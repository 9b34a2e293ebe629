"""Numerical measurements on an example, for the claims that need them."""

from dataclasses import replace

import numpy as np
import sympy

from bvmsym.numeric.bound.constants import Setup
from bvmsym.numeric.bound.proposition import Bound, proposition_3
from bvmsym.numeric.comparison import Rescaled, between
from bvmsym.numeric.density import Density
from bvmsym.numeric.estimate import Estimate
from bvmsym.numeric.rescaled import Coordinates
from bvmsym.paper.problems import Example


def posterior(example: Example, sigma: float, gamma: float, xi: float) -> Rescaled:
    """In the paper's coordinates."""
    return Rescaled(
        Coordinates(example.derived, example.analysis.transform.law), sigma, gamma, np.full(example.model.n, float(xi))
    )


def distance(
    example: Example, sigma: float, gamma: float, xi: float, c: float | None = None, as_printed: bool = False
) -> Estimate:
    """To μ*, with the mended a₀ or the printed one."""
    true = posterior(example, sigma, gamma, xi)
    energy = true.limit(sympy.Float(sigma / gamma**2 if c is None else c)).energy
    if as_printed:
        energy = replace(
            energy, linear=np.where(np.arange(energy.size) < example.analysis.faces.dims[0], -1, 1) * energy.linear
        )
    found = between(true.energy, true.density, energy, Density.of(energy))
    return Estimate(found.value, found.error)


def bound(example: Example, sigma: float, gamma: float, xi: float) -> Bound:
    return proposition_3(Setup(posterior(example, sigma, gamma, xi)), np.random.default_rng(0))
