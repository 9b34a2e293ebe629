"""Bayes estimators (Theorem 2): the point of the support whose expected loss is least."""

from collections.abc import Callable

import numpy as np

from bvmsym.arrays import Array
from bvmsym.errors import ConvergenceError, InputError
from bvmsym.inputs.given import Loss
from bvmsym.laws.estimate import Estimates, batch_error, estimated
from bvmsym.laws.losses import QuantileLoss

Function = Callable[[Array], Array]


def read_loss(loss: Loss) -> str | Function:
    if isinstance(loss, str) and loss in ("mean", "median", "mode"):
        return QuantileLoss(0.5) if loss == "median" else loss
    if not callable(loss):
        raise InputError(f'The loss {loss!r} is not known. Use "mean", "median", "mode", a QuantileLoss or a function.')
    return loss


def on_draws(loss: Function, draws: Array, constraints: Array, slack: Array, order: float) -> Estimates:
    """The least mean loss over draws, on {slack + constraints @ point ≥ 0}. Moments below `order` are finite."""
    _check_growth(loss, np.subtract(*np.quantile(draws, [0.75, 0.25], axis=0)), order / 2)
    _check_loss(loss, draws - draws.mean(axis=0))
    best = _least_risk(loss, draws, constraints, slack, draws.mean(axis=0))
    return estimated(
        best, batch_error([_least_risk(loss, part, constraints, slack, best) for part in np.array_split(draws, 8)])
    )


def on_quantiles(loss: Function, quantiles: Function, centre: float, unit: float, order: float) -> tuple[float, float]:
    """The least expected loss on the line, and its error, for a law about `centre` whose width is `unit`."""
    from scipy.optimize import minimize_scalar
    from scipy.special import ndtr

    _check_growth(loss, np.array([unit]), order)
    (nodes, node_weights), found = np.polynomial.legendre.leggauss(18), []
    for panels, reach in ((150, 6), (400, 7)):  # a fixed rule in the normal score; the two of them give the error
        half = reach / panels
        scores = (np.linspace(half - reach, reach - half, panels)[:, None] + half * nodes).ravel()
        weights = np.tile(node_weights, panels) * np.exp(-(scores**2) / 2)
        values = quantiles(ndtr(scores))[:, None]
        _check_loss(loss, values[:: len(values) // 200] - centre)
        risk = minimize_scalar(lambda t, v=values, w=weights: w @ loss(centre + unit * t - v), (-1, 1), tol=1e-9)
        found.append(centre + unit * risk.x)
    return found[1], 4 * abs(found[1] - found[0]) + 1e-7 * max(unit, abs(found[1] - centre))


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


def _least_risk(loss: Function, draws: Array, constraints: Array, slack: Array, start: Array) -> Array:
    from scipy.optimize import minimize

    spread = draws.std(axis=0)
    unit = float(np.std(loss(start - draws))) or 1.0
    rows = constraints * spread
    sizes = np.maximum(np.linalg.norm(rows, axis=1), 1e-300)
    room = (slack + constraints @ start) / sizes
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
