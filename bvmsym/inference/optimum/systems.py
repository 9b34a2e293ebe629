"""Newton's equations for a sum of weighted squares of rows, under equalities: dense, or sparse where that is large."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from scipy import linalg, sparse
from scipy.sparse.linalg import splu

from bvmsym.arrays import Array
from bvmsym.errors import PrecisionError, TooLargeError
from bvmsym.model.functions import dense

DENSE_UP_TO = 4000  # unknowns, or rows
SPARSE_ENTRIES = 5_000_000
STIFF = 1e11  # times the curvature around a row
SETTLED, TOLERATED = 1e-8, 1e-2  # of log density
Solve = Callable[[Array], Array]


class System:
    """G + Σ Rᵀ diag(w) R, for fixed blocks of rows R, on {E step = residual}."""

    def __init__(self, blocks: Sequence[Any], E: Any) -> None:
        self.size, self.E = E.shape[1], E
        rows = [sparse.csr_array(block) for block in blocks if not isinstance(block, np.ndarray)]
        entries = sum(np.square(np.diff(R.indptr), dtype=float).sum() for R in rows)
        self.is_sparse = len(rows) == len(blocks) and entries < min(SPARSE_ENTRIES, self.size**2 / 20)
        self.is_single = [np.asarray((block != 0).sum(axis=1) <= 1) for block in blocks]
        if not self.is_sparse and min(self.size, sum((~single).sum() for single in self.is_single)) > DENSE_UP_TO:
            raise _too_large(self.size)
        self.blocks = [_densified(block) for block in blocks]
        self.squares = [block * block for block in self.blocks]
        self.joint = [block[~single] for block, single in zip(self.blocks, self.is_single, strict=True)]
        self._kept: list[tuple[Array, Any]] = [(np.zeros(0), None)] * len(blocks)

    def diagonal(self, block: int, weights: Array) -> Array:
        return np.asarray(weights @ self.squares[block])

    def factored(self, G: Any, weights: Sequence[Array], gap: float) -> Callable[[Array, Array], Array]:
        """The step, as a function of the pull and the equalities' residual. G is sparse.

        `gap` is the log density that may still be gained.
        """
        own = sum(self.diagonal(k, w * self.is_single[k]) for k, w in enumerate(weights))
        G, joint = G + sparse.diags_array(own), [w[~single] for w, single in zip(weights, self.is_single, strict=True)]
        rows, give = self._set_apart(G.diagonal() + self.diagonal(0, weights[0]), joint, gap)
        solve = self._by_rows(G, joint) if self.size > DENSE_UP_TO and not self.is_sparse else self._whole(G, joint)
        if not len(give):
            return lambda pull, _: solve(pull)
        across = solve(rows.toarray().T)
        inverse = _factored(rows @ across + np.diag(give), 1e-13)  # an equality may repeat others

        def constrained(pull: Array, residual: Array) -> Array:
            step, forces, wanted = solve(pull), 0 * give, np.append(residual, give[len(residual) :] * 0)
            for _ in range(3):  # each pass mends the rounding of the one before
                change = inverse(wanted - rows @ step - give * forces)
                step, forces = step + across @ change, forces + change
            return step

        return constrained

    def _set_apart(self, curvature: Array, weights: list[Array], gap: float) -> tuple[Any, Array]:
        """The equalities, and rows so stiff that their rounding would freeze the directions which they leave free.

        Those keep a part of their weight, in place. The inverse of the rest is how much each gives.
        """
        rows, give = [self.E], [np.zeros(self.E.shape[0])]
        for k in range(1, len(weights)) if gap > SETTLED else ():
            stiffness = weights[k] * ((self.joint[k] * self.joint[k]) @ (1 / curvature))
            stiff = stiffness > STIFF
            if stiff.sum() * self.size > 5 * SPARSE_ENTRIES:
                if gap > TOLERATED and stiffness.max() > 1e3 * STIFF:
                    raise PrecisionError(
                        "The prior's kinks are too steep for a mode of this size.\nUse a larger gamma."
                    )
            elif stiff.any():
                kept = np.where(stiff, weights[k] * (1e5 / np.maximum(stiffness, 1)), weights[k])
                rows.append(sparse.csr_array(self.joint[k][stiff]))
                give.append(1 / (weights[k] - kept)[stiff])
                weights[k] = kept
        return sparse.vstack(rows, format="csr"), np.concatenate(give)

    def _whole(self, G: Any, weights: list[Array]) -> Solve:
        M = G if self.is_sparse else G.toarray()
        for k, (R, w) in enumerate(zip(self.joint, weights, strict=True)):
            if len(w):
                if not np.array_equal(w, self._kept[k][0]):
                    root = R * np.sqrt(w)[:, None]
                    self._kept[k] = w, root.T @ root
                M = M + self._kept[k][1]
        return _factored(M)

    def _by_rows(self, G: Any, weights: list[Array]) -> Solve:
        """For many unknowns and few rows that join them (Woodbury's identity)."""
        R = np.vstack([dense(R) * np.sqrt(w)[:, None] for R, w in zip(self.joint, weights, strict=True)])
        if G.nnz > SPARSE_ENTRIES or R.size > 20 * SPARSE_ENTRIES:
            raise _too_large(self.size)
        G = G + sparse.diags_array(1e-13 * np.einsum("ij,ij->j", R, R))
        plain = _factored(G)
        across = plain(R.T)
        inner = _factored(np.eye(len(R)) + R @ across)

        def solve(pull: Array) -> Array:
            step = np.zeros_like(pull)
            for _ in range(3):  # the identity cancels, and each pass mends the one before
                first = plain(pull - G @ step - R.T @ (R @ step))
                step = step + first - across @ inner(R @ first)
            return step

        return solve


def _densified(block: Any) -> Any:
    is_full = sparse.issparse(block) and block.nnz > 0.1 * np.prod(block.shape)
    return block.toarray() if is_full else block


def _factored(M: Any, least: float = 1e-15) -> Solve:
    """Its diagonal is raised by as little as rounding allows."""
    diagonal = M.diagonal().copy()
    if sparse.issparse(M):
        raised = sparse.csc_array(M + sparse.diags_array(1e-15 * diagonal))
        return splu(raised, "MMD_AT_PLUS_A", diag_pivot_thresh=0, options={"SymmetricMode": True}).solve
    for share in least * 10.0 ** np.arange(16):
        M[np.diag_indices_from(M)] = diagonal * (1 + share)
        factor, failed = linalg.lapack.dpotrf(M.T, clean=False)
        if not failed:
            return lambda pull: linalg.cho_solve((factor, False), pull, check_finite=False)
    raise PrecisionError("The posterior's curvature overflows double precision. Change the units.")


def _too_large(size: int) -> TooLargeError:
    return TooLargeError(
        f"The mode of {size:,} unknowns is past the limit. It needs at most {DENSE_UP_TO:,} unknowns or rows, or a "
        f"sparse A whose rows' squared counts of entries sum to at most {SPARSE_ENTRIES:,}.\n"
        "Poisson noise with a non-negative A on the orthant has no such limit."
    )
