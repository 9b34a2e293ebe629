"""Bayes estimators (Theorem 2): the point of the support whose expected loss is least."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy import special

from bvmsym.errors import ConvergenceError, InputError
from bvmsym.model.losses import QuantileLoss
from bvmsym.numeric.estimate import Array, batch_error, error_of, estimated
from bvmsym.numeric.quadrature import NODES, WEIGHTS

if TYPE_CHECKING:
    from bvmsym.numeric.scalar.base import ScalarLaw
    from bvmsym.numeric.vector_laws import VectorLaw

Function = Callable[[Array], Array]
DRAWS = 20_000


def read_loss(loss: Any) -> str | Function:
    if isinstance(loss, str) and loss in ("mean", "median", "mode"):
        return QuantileLoss(0.5) if loss == "median" else loss
    if not callable(loss):
        raise InputError(f'The loss {loss!r} is not known. Use "mean", "median", "mode", a QuantileLoss or a function.')
    return loss


def estimate(law: VectorLaw, loss: Any, seed: Any = 0) -> Any:
    """A function as the loss takes errors, estimate less truth, along the last axis of an array."""
    loss = read_loss(loss)
    if isinstance(loss, str):
        return law.mean() if loss == "mean" else law.mode()
    walls, slack = law.constraints()
    if isinstance(loss, QuantileLoss):
        each = [law.coordinate(i).ppf(loss.level) for i in range(walls.shape[1])]
        if (slack + walls @ np.array(each) >= 0).all():
            return estimated(each, list(map(error_of, each)))
    draws = np.reshape(law.rvs(DRAWS, seed), (DRAWS, -1))
    _check_growth(loss, np.subtract(*np.quantile(draws, [0.75, 0.25], axis=0)), law.order / 2)
    _check_loss(loss, draws - draws.mean(axis=0))
    best = _least_risk(loss, draws, walls, slack, draws.mean(axis=0))
    return estimated(
        best, batch_error([_least_risk(loss, part, walls, slack, best) for part in np.array_split(draws, 8)])
    )


def estimate_scalar(law: ScalarLaw, loss: Any) -> Any:
    from scipy.optimize import minimize_scalar

    loss = read_loss(loss)
    if isinstance(loss, QuantileLoss):
        return law.ppf(loss.level)
    if loss == "mean":
        return law.mean()
    if isinstance(loss, str):
        wide, narrow = (
            law.shortest_interval(level) for level in ((0.2, 0.1) if law.method == "sampling" else (1e-4, 1e-6))
        )
        ends = [end for end in narrow if end in law.support]
        return estimated(
            ends[0] if ends else sum(narrow) / 2, abs(sum(wide) - sum(narrow)) + max(map(error_of, narrow))
        )
    centre, unit, found = float(law.median()), law.spread(), []
    _check_growth(loss, np.array([unit]), law.order / (1 + (law.method == "sampling")))
    for panels, reach in ((150, 6), (400, 7)):  # a fixed rule in the normal score; the two of them give the error
        half = reach / panels
        scores = (np.linspace(half - reach, reach - half, panels)[:, None] + half * NODES).ravel()
        weights = np.tile(WEIGHTS, panels) * np.exp(-(scores**2) / 2)
        values = law._quantiles(special.ndtr(scores))[:, None]
        _check_loss(loss, values[:: len(values) // 200] - centre)
        risk = minimize_scalar(lambda t, v=values, w=weights: w @ loss(centre + unit * t - v), (-1, 1), tol=1e-9)
        found.append(np.clip(centre + unit * risk.x, *law.support))
    error = (
        4 * abs(found[1] - found[0])
        + 1e-7 * max(unit, abs(found[1] - centre))
        + error_of(law.ppf(np.clip(float(law.cdf(found[1])), 0.01, 0.99)))
    )
    return estimated(found[1], error)


def _check_growth(loss: Function, widths: Array, order: float) -> None:
    """The estimator sets the mean of the loss's slope to zero, so that slope must grow as a power below `order`."""
    if np.isinf(order):
        return
    far = 1e6 * np.vstack([np.diag(widths), -np.diag(widths)])
    with np.errstate(all="ignore"):
        degree = np.log2(np.asarray(loss(2 * far)) / loss(far)).max() - 1
    if not degree < order - 0.3 * bool(degree > 0.01):
        raise InputError(
            "The law's tails are too heavy for this loss: its expected value is infinite, or cannot be found.\n"
            'Use a loss that grows more slowly, such as "median".'
        )


def _check_loss(loss: Function, errors: Array) -> None:
    """Assumption Q, at some of the errors that matter."""
    first, second = errors[np.random.default_rng(0).integers(len(errors), size=(2, 501))]
    values = [np.asarray(loss(z), dtype=float) for z in (first, second, (first + second) / 2)]
    if values[0].shape != (len(first),):
        raise InputError(
            f"The loss turned errors of shape {first.shape} into shape {values[0].shape}, and not one value for each.\n"
            "Sum over the last axis, as in lambda z: (z**4).sum(axis=-1)."
        )
    if not np.isfinite(values).all() or (2 * values[2] > values[0] + values[1] + 1e-9 * np.abs(values).max()).any():
        raise InputError("The loss is not finite and convex, as Assumption Q needs.")


def _least_risk(loss: Function, draws: Array, walls: Array, slack: Array, start: Array) -> Array:
    from scipy.optimize import minimize

    spread = draws.std(axis=0)
    unit = float(np.std(loss(start - draws))) or 1.0
    rows = walls * spread
    sizes = np.maximum(np.linalg.norm(rows, axis=1), 1e-300)
    room = (slack + walls @ start) / sizes
    near = room < 100
    rows, room = (rows / sizes[:, None])[near], room[near]
    inside = [{"type": "ineq", "fun": lambda t: room + rows @ t, "jac": lambda t: rows}] if near.any() else []
    # A wide central difference smooths the kinks that a loss such as |z| leaves at each draw.
    steps = 1e-3 * np.diag(spread)
    found = minimize(
        lambda t: np.mean(loss(start + spread * t - draws)) / unit,
        np.zeros(len(start)),
        jac=lambda t: (
            np.array(
                [np.mean(loss(start + spread * t + h - draws) - loss(start + spread * t - h - draws)) for h in steps]
            )
            / (2e-3 * unit)
        ),
        method="SLSQP",
        constraints=inside,
        options={"ftol": 1e-9, "maxiter": 300},
    )
    if not np.isfinite(found.x).all() or np.abs(found.x).max() > 1e3:
        raise ConvergenceError("The expected loss has no least point. A loss must grow in every direction.")
    return start + spread * found.x
