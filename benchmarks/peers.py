"""nutpie, with a log density and gradient compiled by numba. A Poisson posterior is sampled in log x."""

import time
from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from scipy import sparse

from bvmsym.inference.chains.diagnostics import diagnose


@numba.njit(fastmath=True, error_model="numpy", nogil=True)
def _log_density(z: Any, rows: Any, counts: Any, centre: Any, totals: Any, prior: Any) -> tuple[float, Any]:
    """Measured from the start's means, so that huge counts lose no digits."""
    starts, columns, values = rows
    x0, edges, precision, delta, alpha = prior
    x = np.exp(z)
    value, gradient = alpha * z.sum() - totals @ x, -totals.copy()
    for j in range(len(counts)):
        mean = 0.0
        for k in range(starts[j], starts[j + 1]):
            mean += values[k] * x[columns[k]]
        value += counts[j] * np.log(mean / centre[j]) - (mean - centre[j])
        for k in range(starts[j], starts[j + 1]):
            gradient[columns[k]] += values[k] * (counts[j] / mean - 1)
    for i in range(len(x0)):
        value -= precision * (x[i] - x0[i]) ** 2 / 2
        gradient[i] -= precision * (x[i] - x0[i])
    for a, b in edges:
        size, weight = abs(x[a] - x[b]) / delta, precision * delta * (1 + delta) / 2
        fall = np.exp(-2 * size)
        value -= weight * (size + np.log1p(fall))
        slope = weight / delta * np.sign(x[a] - x[b]) * (1 - fall) / (1 + fall)
        gradient[a] -= slope
        gradient[b] += slope
    return value, gradient * x + alpha


def nutpie_rate(
    A: Any,
    counts: Any,
    exposure: float,
    prior: tuple[Any, ...],
    start: Any,
    low_rank: bool,
    chains: int = 2,
    alpha: float = 1.0,
) -> float:
    A = sparse.csr_array(A * float(exposure))
    seen = A[counts > 0]
    none = np.zeros((0, 2), dtype=np.int64)
    terms = (
        (prior[1], none, prior[2] ** -2.0, 1.0, alpha)
        if prior[0] == "gaussian"
        else (np.zeros(0), prior[1], prior[2] ** -2.0, float(prior[3]), alpha)
    )
    data = (
        (seen.indptr, seen.indices, seen.data),
        counts[counts > 0] * 1.0,
        seen @ start,
        A[counts == 0].sum(axis=0),
        terms,
    )
    return rate(lambda z: _log_density(z, *data), np.log(start), np.exp, low_rank, chains)


@numba.njit(fastmath=True, error_model="numpy", nogil=True)
def lasso_log_density(x: Any, P: Any, pull: Any, D: Any) -> tuple[float, Any]:
    """-½xᵀPx + pullᵀx - Σ|Dx|."""
    curved, kinks = P @ x, D @ x
    return x @ (pull - curved / 2) - np.abs(kinks).sum(), pull - curved - D.T @ np.sign(kinks)


def rate(
    log_density: Callable[[Any], Any], start: Any, to_x: Callable[[Any], Any], low_rank: bool, chains: int = 2
) -> float:
    """The least bulk ESS per CPU second, with warm-up, from a point of the posterior and without compilation."""
    import nutpie
    from nutpie.compiled_pyfunc import from_pyfunc

    p = len(start)
    log_density(start)
    model = from_pyfunc(
        p,
        lambda: log_density,
        lambda *_: lambda z: {"x": to_x(z)},
        [np.dtype(float)],
        [(p,)],
        ["x"],
        make_initial_point_fn=lambda seed: start,
    )
    began = time.process_time()
    options = {"low_rank_modified_mass_matrix": True} if low_rank else {}
    trace = nutpie.sample(model, draws=1000, chains=chains, cores=1, seed=0, progress_bar=False, **options)
    return float(diagnose(trace.posterior["x"].values).ess.min()) / (time.process_time() - began)
