"""The σ that a wanted distance needs, and the γ that is best for a given σ."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np
import sympy

from bvmsym.accuracy.leading import vanishes
from bvmsym.accuracy.path import Path
from bvmsym.accuracy.prediction import Predictor
from bvmsym.errors import BvmError, NoPredictionError
from bvmsym.frozen import work_out
from bvmsym.laws.estimate import Estimate, batch_error
from bvmsym.theory.blocks import DATA_CURVATURE

DECADES = 10  # to each side of a first guess, over which the best γ is sought
STEP = 0.05  # in a logarithm, for slopes


def sigma_for(start: Predictor, path: Path, wanted: float) -> Estimate:
    """By secants in the logarithms, from small σ up, as the distance is nearly a power of σ.

    The error allows for what the first-order term leaves out.
    """
    _require_terms(start, "any sigma will do")

    def at(log_sigma: float) -> Predictor:
        return replace(start, sigma=(sigma := math.exp(log_sigma)), gamma=path.at(sigma))

    def miss(log_sigma: float) -> float:
        return math.log(max(at(log_sigma).change.distance, 1e-300) / wanted)

    log_sigma = math.log(start.sigma)
    for _ in range(60):
        slope = (miss(log_sigma + STEP) - (gap := miss(log_sigma))) / STEP
        if abs(gap) < 1e-3:
            found = at(log_sigma).prediction
            return Estimate(
                sigma := math.exp(log_sigma), sigma * ((found.error + found.doubt) / wanted + abs(gap)) / abs(slope)
            )
        log_sigma = float(np.clip(log_sigma - np.clip(gap / max(slope, 0.1), -20, 5), -300, 100))
    raise NoPredictionError(f"No sigma on this path gives the first-order distance {wanted:g}.")


def best_gamma(start: Predictor) -> Estimate:
    """A coarse search finds where the first-order term is a guide, and a fine one its least value there."""
    from scipy.optimize import minimize_scalar

    _require_terms(start, "no gamma is better than another")

    def at(log_gamma: float) -> Predictor:
        return replace(start, gamma=math.exp(log_gamma), tolerance=np.inf)

    grid = _first_guess(start) + math.log(10) * np.arange(-DECADES, DECADES + 0.1, 0.5)
    rough = grid[
        np.argmin([_or_infinite(lambda own: own.change.distance + sum(own.doubts.values()), at(x)) for x in grid])
    ]
    reach = 3 * (grid[1] - grid[0])
    best = minimize_scalar(
        lambda x: math.log(_or_infinite(lambda own: own.change.distance, at(x))),
        bounds=(rough - reach, rough + reach),
        options={"xatol": 1e-3},
    ).x
    below, middle, above = (at(best + step).change.distances for step in (-STEP, 0, STEP))
    curvature = float((below + above - 2 * middle).mean()) / STEP**2
    if abs(best - rough) > reach - STEP or not curvature > 1e-9 * middle.mean():
        way = "grows" if at(rough + reach).change.distance <= at(rough - reach).change.distance else "shrinks"
        raise NoPredictionError(f"No gamma is best: as gamma {way}, the first-order distance never rises.")
    work_out(replace(at(best), tolerance=start.tolerance), "prediction")
    return Estimate(math.exp(best), math.exp(best) * (batch_error(above - below) / (2 * STEP * curvature) + 2e-3))


def _first_guess(start: Predictor) -> float:
    """The logarithm of the γ at which g/γ² changes by about 1 across the data's own spread, whatever the units."""
    law = start.law
    seen = law.basis.whole.floats[:, law.basis.places(DATA_CURVATURE)]
    precision = (law.truth.loading(law.basis.whole).floats[:, law.basis.places(DATA_CURVATURE)] ** 2).T @ np.abs(
        law.truth.H.floats[:, 0]
    )
    steps = start.sigma * seen / np.sqrt(precision)
    change = np.abs(law.solution.grad_g.floats.T @ steps).sum() + np.abs(steps * (law.solution.B.floats @ steps)).sum()
    return math.log(change if 1e-150 < change < 1e150 else start.sigma) / 2


def _or_infinite(measure: Callable[[Predictor], float], predictor: Predictor) -> float:
    try:
        return value if math.isfinite(value := measure(predictor)) and value > 0 else math.inf
    except BvmError:
        return math.inf


def _require_terms(predictor: Predictor, so: str) -> None:
    if vanishes(predictor.series, tuple(map(sympy.Rational, predictor.xi))):
        if predictor.series.far_bounds[0].height:
            raise NoPredictionError(
                "The error has no term of any order. It is the mass past bounds that x* does not meet."
            )
        raise NoPredictionError(f"The limit is exact, so {so}.")
