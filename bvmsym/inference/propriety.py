"""Refuse a posterior that is improper: one with a ray of the domain along which neither f nor g grows."""

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import splu

from bvmsym.algebra.cones.cone import Cone
from bvmsym.algebra.fields.floats import Floats
from bvmsym.algebra.matrix import Matrix
from bvmsym.arrays import Array
from bvmsym.errors import ImproperPosteriorError
from bvmsym.inference.centre import improper
from bvmsym.inputs.phrases import float_direction, listed
from bvmsym.model.functions import ModelFunctions
from bvmsym.model.noise.links import eta
from bvmsym.model.noise.noise import rises_without_bound

DENSE_UP_TO = 3000  # unknowns that signs alone leave in doubt


def check_proper(functions: ModelFunctions, y: Array, constraints: sparse.csr_array) -> bool:
    """For a log-concave posterior of any size. Returns whether it was shown to be proper."""
    held = functions.prior.growth(functions.read, functions.p)
    if held is None:
        return False
    A, (down, up) = sparse.csr_array(functions.design[0]), _grows(functions, y)
    cuts = sparse.vstack([A[up & down], held[0], sparse.csr_array(functions.kinks[0])], format="csr")
    cuts.eliminate_zeros()
    rows = sparse.vstack([constraints, -A[up & ~down], A[down & ~up], -sparse.csr_array(held[1][None])], format="csr")
    free = _not_forced(rows, cuts)
    # Where g falls linearly, only its size against that of f can tell.
    is_sure = not held[1].any()
    if not free.any():
        return is_sure
    rows, cuts = rows[:, free], cuts[:, free]
    unseen = np.flatnonzero(free)[(abs(cuts).sum(axis=0) == 0) & (rows.min(axis=0).toarray().ravel() >= 0)]
    if len(unseen):
        names = [str(functions.x[i]) for i in unseen]
        them = "them" if len(names) > 1 else "it"
        is_blind = not abs(A[:, unseen]).sum()
        raise ImproperPosteriorError(
            f"The posterior is improper: no datum bounds {listed(names, 40)}, and the prior does not either.\n"
            f"Leave {them} out {'with drop_unseen=True' if is_blind else 'of the model'}, bound the domain, or use "
            f"a proper prior.",
            float_direction(np.isin(np.arange(len(free)), unseen) * 1.0),
        )
    if free.sum() <= DENSE_UP_TO:
        field = Floats(1e-12)
        rows, cuts = (Matrix(field, M[abs(M).sum(axis=1) > 0].toarray()) for M in (rows, cuts))
        ray = Cone(rows, cuts).ray()
        if ray is not None:
            raise improper(ray.scattered(free, len(free)).floats[:, 0])
    return is_sure


def has_mode(functions: ModelFunctions, y: Array) -> bool:
    """Whether the formulas alone show that a log-concave posterior reaches its highest value, proper or not."""
    held = functions.prior.growth(functions.read, functions.p)
    is_reached = functions.noise.mean == eta or np.all(_grows(functions, y))
    return bool(is_reached and held is not None and not held[1].any() and not len(functions.weight[2]))


def is_semidefinite(P: sparse.csr_array) -> bool:
    """For a large sparse matrix, to within rounding: by its diagonal's dominance, or else by elimination."""
    size = np.sqrt(np.abs(P.diagonal()))
    scaling = sparse.diags_array(1 / np.where(size > 0, size, 1))
    if (2 * P.diagonal() >= (1 - 1e-12) * abs(P).sum(axis=1)).all():
        return True
    shifted = sparse.csc_array(scaling @ P @ scaling + 1e-9 * sparse.eye_array(len(size)))
    return bool((splu(shifted, "MMD_AT_PLUS_A", diag_pivot_thresh=0).U.diagonal() > 0).all())


def _not_forced(rows: sparse.csr_array, cuts: sparse.csr_array) -> Array:
    """The coordinates that may be non-zero, once one-entry cuts and cuts of one sign over bounded coordinates act."""
    bounds = rows[np.diff(rows.indptr) == 1]
    side = np.zeros(rows.shape[1])
    side[bounds.indices] = np.sign(bounds.data)
    signs = sparse.csr_array((np.sign(cuts.data).astype(np.int8), cuts.indices, cuts.indptr), shape=cuts.shape)
    counts = signs.count_nonzero(axis=1)
    forcing = (np.abs(signs @ side) == counts) | (counts == 1)
    return signs[forcing].count_nonzero(axis=0) == 0


def _grows(functions: ModelFunctions, y: Array) -> tuple[Array, Array]:
    """For each row, whether f̃ is unbounded as the predictor falls, and as it rises."""
    noise = functions.noise
    down, up = np.ones((2, len(y)), dtype=bool)
    for end in noise.closed_ends:
        down[y == float(end)], up[y == float(end)] = (rises_without_bound(noise, end, side) for side in (-1, 1))
    return down, up
