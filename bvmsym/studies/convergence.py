"""Convergence studies: the distance along a path γ(σ), and the rate that it fits."""

from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import sympy

from bvmsym.accuracy.path import Path
from bvmsym.accuracy.prediction import Prediction
from bvmsym.arrays import Array
from bvmsym.errors import InputError, NoPredictionError, PrecisionError
from bvmsym.inputs.arguments import positive
from bvmsym.inputs.given import TableLike
from bvmsym.inputs.table import Table
from bvmsym.laws.estimate import STANDARD_ERRORS, Estimate
from bvmsym.progress import spread
from bvmsym.studies.comparison import Distance, Rescaled, predictor
from bvmsym.studies.rescaled import Coordinates
from bvmsym.theory.derivation import Derivation


def read_sigmas(sigmas: TableLike) -> Array:
    """From the largest down."""
    values = np.logspace(-2, -7, 6) if sigmas is None else Table("sigmas", sigmas, 1).floats
    if not len(values):
        raise InputError("sigmas is empty. Give some values, such as [1e-2, 1e-3, 1e-4].")
    return np.array(sorted((positive("sigma", value) for value in values), reverse=True))


@dataclass(frozen=True, eq=False)
class Study:
    """Distances along a path. `rate` is r in distance ∝ σ^r, or None where too few stand clear of their errors."""

    path: sympy.Expr
    c: sympy.Expr | None
    sigmas: Array
    distances: tuple[Distance, ...]
    paper_distances: tuple[Distance, ...] | None
    """To the paper's law, where it exists."""
    predicted: tuple[Prediction | None, ...] = ()
    """The first-order distance to the limit at each σ, or None where that is no guide."""
    has_x_star: bool = True

    @property
    def rate(self) -> Estimate | None:
        return fitted_rate(self.sigmas, self.distances)

    @property
    def paper_rate(self) -> Estimate | None:
        return None if self.paper_distances is None else fitted_rate(self.sigmas, self.paper_distances)


def study(
    derivation: Derivation, sigmas: TableLike, path: Path, xi: Array, seed: int, draws: int, executor: Executor | None
) -> Study:
    points = [(value, positive("gamma", path.at(value))) for value in read_sigmas(sigmas).tolist()]
    job: Callable[[tuple[float, float]], Any] = partial(_measure, derivation, path.c, xi, seed, draws)
    true, paper = zip(*spread(job, points, "convergence study", executor), strict=True)
    predicted = tuple(_predict(derivation, path, xi, point) for point in points)
    to_paper, has_x_star = None if paper[0] is None else paper, derivation.geometry.restricted is None
    return Study(path.gamma, path.c, np.array(points)[:, 0], true, to_paper, predicted, has_x_star)


def _predict(derivation: Derivation, path: Path, xi: Array, point: tuple[float, float]) -> Prediction | None:
    try:
        return predictor(
            derivation, derivation.geometry.limit, point, tuple(xi.tolist()), float(path.c or 0)
        ).prediction
    except (NoPredictionError, PrecisionError):
        return None


def _measure(
    derivation: Derivation, c: sympy.Expr | None, xi: Array, seed: int, draws: int, point: tuple[float, float]
) -> tuple[Distance, Distance | None]:
    geometry = derivation.geometry
    coordinates = Coordinates(derivation, geometry.limit)
    posterior = Rescaled(coordinates, *point, xi, seed, draws)
    true = posterior.distance(c or sympy.S.Zero)
    if c is None or geometry.construction.obstacle:
        return true, None
    if geometry.construction.verdict(False) == "holds":
        return true, true
    return true, posterior.distance_to_paper(c, Coordinates(derivation, geometry.transform.law))


def fitted_rate(sigmas: Array, distances: Sequence[Distance]) -> Estimate | None:
    """r in distance ∝ σ^r, from the four smallest σ at which the distance stands clear of its error.

    The error is how far the slopes between neighbours stray from r, with their own errors added.
    """
    values, errors = np.array([(distance.value, distance.error) for distance in distances]).T
    usable = np.flatnonzero(values > STANDARD_ERRORS * errors)[-4:]
    x, y, blur = np.log(sigmas[usable]), np.log(values[usable]), errors[usable] / values[usable]
    if len(set(x)) < max(len(x), 2):
        return None
    slope = float(np.polyfit(x, y, 1)[0])
    return Estimate(
        slope, (np.abs(np.diff(y) / np.diff(x) - slope) + (blur[1:] + blur[:-1]) / np.abs(np.diff(x))).max()
    )
