"""Section 6.3: means of regions and contrasts between them, and how much of each is the prior's doing."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, cg

from bvmsym.arrays import Array
from bvmsym.errors import InputError, ShapeError
from bvmsym.inference.chains.sampled import Sampled
from bvmsym.inference.posterior import RawPosterior
from bvmsym.inference.sparse.target import Target
from bvmsym.inputs.given import TableLike
from bvmsym.laws.estimate import Estimate, error_of


@dataclass(frozen=True, eq=False)
class Reading:
    law: Sampled
    is_contrast: bool
    shift: Estimate
    """The mean's move, in posterior standard deviations, if the prior's strength 1/γ² doubles."""
    prior_share: float
    """The prior's share of the precision, in a Gaussian fit. It is 1 where the data see nothing."""

    @property
    def decided_by_prior(self) -> bool:
        """A value counts as a measurement only where its shift is below 1 beyond doubt."""
        return abs(self.shift) + self.shift.error > 1 or self.prior_share > 0.5


def mean_of(region: TableLike, shape: tuple[int, int]) -> Array:
    """The weights that average a mask, or a list of (row, column) pairs."""
    given = np.asarray(region)
    listed = isinstance(region, list | tuple) and all(isinstance(item, tuple) for item in region)
    if given.dtype != bool and given.size and (listed or given.shape != shape):
        pairs = given.reshape(1, 2) if given.shape == (2,) else given
        if pairs.shape[1:] != (2,) or pairs.dtype.kind not in "iu" or pairs.min() < 0 or (pairs >= shape).any():
            raise ShapeError(f"A region is a mask of shape {shape}, or (row, column) pairs within it, counted from 0.")
        given = np.zeros(shape, dtype=bool)
        given[tuple(pairs.T)] = True
    if not given.any():
        raise InputError("The region is empty. Give it at least one pixel.")
    if given.shape not in (shape, (shape[0] * shape[1],)) or not np.isin(given, (0, 1)).all():
        raise ShapeError(f"A region's mask needs the shape {shape}, and entries that are true or false.")
    return np.asarray(given.ravel() / given.sum())


@dataclass(frozen=True, eq=False)
class Reader:
    raw: RawPosterior
    target: Target
    mode: Array
    draws: Array
    stronger: Array | None
    """Draws under a prior of twice the strength, unless it is flat."""

    def read(self, w: Array) -> Reading:
        if not w.any():
            raise InputError("The two regions are the same, so their contrast is zero.")
        if not w[~self.target.fixed].any():
            raise InputError("The domain fixes every pixel of that region, so nothing about it is unknown.")
        used, contrast = np.flatnonzero(w), bool(w.min() < 0)
        law = Sampled(self.draws[..., used] @ w[used], (-np.inf if contrast else 0, np.inf))
        shift, mean, sd = Estimate(0.0), law.mean(), law.std()
        if self.stronger is not None:
            moved = Sampled(self.stronger[..., used] @ w[used]).mean()
            move = (moved - mean) / sd
            shift = Estimate(move, np.linalg.norm([error_of(moved), error_of(mean), move * error_of(sd)]) / sd)
        return Reading(law, contrast, shift, self._share(w))

    @cached_property
    def _fit(self) -> tuple[Array, Array, Any]:
        """The rows' curvatures, what the data's slope adds at the boundary, and the prior's precision."""
        target, flat = self.target, self.draws.reshape(-1, len(self.mode))
        some, variance = flat[:: max(1, len(flat) // 16)], flat.var(axis=0)
        bound = (self.mode == 0) * np.maximum(target.slope(self.mode), 0) ** 2
        by_data = bound * (2 * self.raw.functions.grad_g(self.mode) / self.raw.data.gamma**2 < np.sqrt(bound))
        # What neither a row nor a slope holds is held by the domain, which is part of the prior.
        prior = sum(map(target.prior_curvature, some)) / len(some) + sparse.diags_array(
            bound - by_data + 1e-3 / (variance + target.fixed)
        )
        return target.row_curvature(flat.mean(axis=0)), by_data, prior

    def _share(self, w: Array) -> float:
        A, (rows, bound, prior) = self.target.A, self._fit
        free, w = ~self.target.fixed, w * ~self.target.fixed
        precision = LinearOperator(
            (len(w),) * 2, lambda z: free * (A.T @ (rows * (A @ z)) + bound * z + prior @ z), dtype=float
        )
        scaling = sparse.diags_array(1 / (A.power(2).T @ rows + bound + prior.diagonal()))
        z = cg(precision, w, rtol=1e-4, M=scaling)[0]
        return float(np.clip(z @ (prior @ z) / (w @ z), 0, 1))
