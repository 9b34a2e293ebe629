"""Convergence studies: the distance along a path γ(σ), and the rate that it fits."""

from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import sympy

from bvmsym.arrays import Array
from bvmsym.errors import InputError
from bvmsym.inputs.arguments import positive, read_c
from bvmsym.inputs.given import ScalarLike, TableLike
from bvmsym.inputs.table import Table, exact_scalar
from bvmsym.laws.estimate import STANDARD_ERRORS, Estimate
from bvmsym.progress import spread
from bvmsym.studies.comparison import Distance, Rescaled
from bvmsym.studies.rescaled import Coordinates
from bvmsym.symbols import sigma
from bvmsym.theory.derivation import Derivation


@dataclass(frozen=True)
class Path:
    """γ as a function of σ, and the limit c of σ/γ². c is None where γ is held fixed."""

    gamma: sympy.Expr
    c: sympy.Expr | None

    def at(self, value: float) -> float:
        return float(self.gamma.xreplace({sigma: sympy.Float(value)}))


def read_path(c: ScalarLike | None = None, gamma: ScalarLike | None = None) -> Path:
    if gamma is None:
        value = read_c(0 if c is None else c)
        if not value.is_number:
            raise InputError(f"c is {value}, and a path needs a number.")
        return Path(sympy.sqrt(sigma / value) if value != 0 else sympy.cbrt(sigma), value)
    if c is not None:
        raise InputError("Give c or gamma, and not both: a path for gamma sets c.")
    formula = exact_scalar(gamma, "gamma")
    formula = formula.xreplace({symbol: sigma for symbol in formula.free_symbols if symbol.name in ("sigma", "σ")})
    if formula.free_symbols - {sigma}:
        raise InputError(f"The path gamma = {formula} must be a number, or a formula in sigma alone.")
    if formula.is_number:
        positive("gamma", formula)
        return Path(formula, None)
    limit = sympy.limit(sigma / formula**2, sigma, 0)
    if sympy.limit(formula, sigma, 0) != 0 or not limit.is_finite:
        raise InputError(f"Along gamma = {formula}, (28) fails: gamma must tend to 0, and sigma/gamma**2 stay finite.")
    return Path(formula, limit)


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

    @property
    def rate(self) -> Estimate | None:
        return fitted_rate(self.sigmas, self.distances)

    @property
    def paper_rate(self) -> Estimate | None:
        return None if self.paper_distances is None else fitted_rate(self.sigmas, self.paper_distances)


def study(
    derivation: Derivation, sigmas: TableLike, path: Path, xi: Array, seed: int, draws: int, executor: Executor | None
) -> Study:
    if path.c is None and not derivation.prior_is_fixed:
        derivation = derivation.with_fixed_prior(path.gamma)
    points = [(value, positive("gamma", path.at(value))) for value in read_sigmas(sigmas).tolist()]
    job: Callable[[tuple[float, float]], Any] = partial(_measure, derivation, path.c, xi, seed, draws)
    true, paper = zip(*spread(job, points, "convergence study", executor), strict=True)
    return Study(path.gamma, path.c, np.array(points)[:, 0], true, None if paper[0] is None else paper)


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
