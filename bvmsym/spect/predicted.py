"""What the limit theorem predicts for an image, and how far that is from the posterior."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from bvmsym.errors import InputError
from bvmsym.numeric.diagnostics import effective_size
from bvmsym.numeric.estimate import Array
from bvmsym.numeric.posterior import RawPosterior
from bvmsym.numeric.sparse.law import DrawnLaw, gaussian_law
from bvmsym.numeric.sparse.posterior import SparsePosterior
from bvmsym.numeric.sparse.target import Target
from bvmsym.theory.analysis import Analysis

KINDS = ("Gaussian", "half-Gaussian", "exponential", "set by the prior")
FAR = 1e5  # conditional standard deviations, at which a wall stands for none
LEVELS = np.linspace(0.025, 0.975, 39)


def pixel_kinds(analysis: Analysis) -> Array:
    """Each pixel's place in `KINDS`. A half-Gaussian one is zero, on the scale σ, and is cut off there."""
    blocks, zero = analysis.faces.leading_blocks(), ~analysis.solution.x_star.nonzero_rows()
    return np.select([blocks == 2, blocks != 0, zero], [2, 3, 1], 0)


def limit_law(analysis: Analysis, raw: RawPosterior, seed: int) -> DrawnLaw:
    """The law of x* + σu₀ + σ²u₂ for the observed data, with the pixels as coordinates."""
    kinds, problem, data = pixel_kinds(analysis), analysis.problem, raw.data
    if (kinds == 3).any():
        raise InputError(
            "The data leave some pixels to the prior, and the limit is drawn at this size only where they do not.\n"
            "Use the finite-noise approximation, or more angles."
        )
    x, mean, seen = analysis.solution.x_star.floats[:, 0], problem.predictor.floats[:, 0], ~problem.Z
    A = sparse.csc_array(sparse.csr_array(raw.functions.A)[seen].multiply(kinds != 2))
    A.eliminate_zeros()
    slope = (problem.grad_f.floats[:, 0] + A.T @ (1 - data.y[seen] / mean[seen])) / data.sigma**2
    slope += (kinds != 2) * analysis.solution.grad_g.floats[:, 0] / data.gamma**2
    weights, zero = problem.H.floats[seen, 0] / data.sigma**2, 0 * x
    far = -FAR / np.sqrt(np.maximum(A.power(2).T @ weights, 1e-300)) * (x > 0)
    target = Target(A, 0 * weights, weights, slope, zero, far, sparse.csr_array((len(x),) * 2), gaussian=True)
    return gaussian_law(target, x, zero, np.where(x > 0, -np.inf, 0), tuple(map(str, raw.model.x)), seed)


@dataclass(frozen=True)
class Gap:
    """The Kolmogorov distance between marginal laws, averaged over a group, from draws of both."""

    exposure: float
    law: str
    group: str
    distance: float
    noise: float
    """What two such runs would show if their laws were the same."""


def gaps(true: Array, other: Array) -> tuple[Array, Array]:
    """For each quantity along the last axis, the distance and its noise."""
    sizes = [effective_size(draws) for draws in (true, other)]
    first, second = (draws.reshape(-1, draws.shape[-1]) for draws in (true, other))
    found = [
        np.abs((against <= mark).mean(axis=0) - level)
        for base, against in ((first, second), (second, first))
        for level, mark in zip(LEVELS, np.quantile(base, LEVELS, axis=0), strict=True)
    ]
    return np.max(found, axis=0), 0.8 * np.sqrt(1 / sizes[0] + 1 / sizes[1])


def accuracy(analysis: Analysis, post: SparsePosterior, regions: Array, exposure: float) -> list[Gap]:
    """`regions` has a row of weights for each."""
    kinds, true, found = pixel_kinds(analysis), post.law.draws, []
    laws = {} if (kinds == 3).any() else {"limit": limit_law(analysis, post.raw, post.seed + 2)}
    for name, law in (laws | {"finite-noise approximation": post.approximation}).items():
        each = np.array(gaps(true, law.draws))
        groups = {KINDS[k]: each[:, kinds == k] for k in np.unique(kinds)}
        if len(regions):
            groups["regions"] = np.array(gaps(true @ regions.T, law.draws @ regions.T))
        found += [Gap(exposure, name, group, *values.mean(axis=1).tolist()) for group, values in groups.items()]
    return found
