"""Numerical measurements on an example, for the claims that need them."""

from dataclasses import replace

import numpy as np
import sympy

from bvmsym.inference.density import Density
from bvmsym.laws.estimate import Estimate
from bvmsym.paper.bound.constants import Setup
from bvmsym.paper.bound.proposition import Bound, proposition_3
from bvmsym.paper.problems import Example
from bvmsym.studies.comparison import Rescaled, between
from bvmsym.studies.rescaled import Coordinates


def posterior(example: Example, sigma: float, gamma: float, xi: float) -> Rescaled:
    """In the paper's coordinates."""
    return Rescaled(
        Coordinates(example.derivation, example.geometry.transform.law),
        sigma,
        gamma,
        np.full(example.model.n, float(xi)),
    )


def distance(
    example: Example, sigma: float, gamma: float, xi: float, c: float | None = None, as_printed: bool = False
) -> Estimate:
    """To μ*, with the mended a₀ or the printed one."""
    true = posterior(example, sigma, gamma, xi)
    exponent = true.limit(sympy.Float(sigma / gamma**2 if c is None else c)).exponent
    if as_printed:
        exponent = replace(
            exponent,
            linear=np.where(np.arange(exponent.size) < example.geometry.faces.dims[0], -1, 1) * exponent.linear,
        )
    found = between(true.exponent, true.density, exponent, Density.of(exponent))
    return Estimate(found.value, found.error)


def bound(example: Example, sigma: float, gamma: float, xi: float) -> Bound:
    return proposition_3(Setup(posterior(example, sigma, gamma, xi)), np.random.default_rng(0))
