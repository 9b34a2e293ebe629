"""Observed data: checked against the model, or drawn from it."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from bvmsym.arrays import Array, Mask
from bvmsym.errors import ImpossibleDataError, InputError, OutsideDomainError, ShapeError
from bvmsym.inputs.arguments import positive
from bvmsym.inputs.containers import gather
from bvmsym.inputs.given import ScalarLike, TableLike
from bvmsym.inputs.phrases import listed
from bvmsym.inputs.table import Table, positive_entries
from bvmsym.model.functions import ModelFunctions
from bvmsym.model.model import Model
from bvmsym.model.noise.families import PoissonNoise
from bvmsym.model.selection import by_row, left_out, with_exposures, with_rows

SUBTRACTED = "Put a background in the model's offset, and do not subtract it."
CORRECTED = (
    "Give the raw counts, with any correction as an exposure for each row. Or, to use these numbers as they are, give "
    "them as y, with sigma=1."
)


@dataclass(frozen=True, eq=False)
class Observation:
    y: Array
    sigma: float
    gamma: float


def observe(
    model: Model,
    y: TableLike,
    counts: TableLike,
    sigma: ScalarLike,
    exposure: TableLike,
    gamma: ScalarLike,
    leave_out: TableLike | None = None,
) -> tuple[Model, Observation]:
    """The model is that of the rows that are kept, with any exposures of their own."""
    if (y is None) == (counts is None):
        raise InputError("Give either y with sigma, or counts.")
    name = "y" if counts is None else "counts"
    given: Any = y if counts is None else counts
    if not hasattr(given, "shape"):
        if _is_table(given) and any(np.ndim(cell) for row in given if np.iterable(row) for cell in row):
            raise ShapeError(f"{name} is nested too deeply. Give a list, a table, or one NumPy array.")
        given = gather(name, given, 2 if _is_table(given) else 1)
    entries, kept = by_row(model, name, given), ~left_out(model, given, leave_out)
    filler = entries[kept][0]  # so that a message counts the rows as they were given
    values = Table(name, np.where(kept, entries, filler), 1).floats
    if counts is None and exposure is not None:
        raise InputError("exposure goes with counts. With y, give sigma.")
    if counts is not None:
        for row in np.flatnonzero((values < 0) | (values != np.round(values))):
            fault, cure = ("negative", SUBTRACTED) if values[row] < 0 else ("not a whole number", CORRECTED)
            raise ImpossibleDataError(f"Entry {row + 1} of counts is {values[row]:g}, which is {fault}.\n{cure}")
    if model.noise.sums_to_one and counts is not None:
        if exposure is not None or not values.any():
            raise InputError(
                "Multinomial counts take no exposure. Their total is the number of trials, and must not be 0."
            )
        exposure = values.sum()
    exposures = row_exposures(model, exposure, np.shape(given), kept)
    scale = noise_scale(model, sigma, exposure if exposures is None else 1, counts is not None)
    values = values if counts is None else values * scale**2
    check_range(model, values, name)
    if model.noise.sums_to_one and abs(values.sum() - 1) > 1e-9:
        raise ImpossibleDataError(f"Multinomial shares sum to 1, and y sums to {values.sum():.10g}. Give the counts.")
    own = with_rows(model if exposures is None else with_exposures(model, exposures), kept)
    return own, Observation(values[kept], scale, prior_scale(model, gamma))


def _is_table(given: Any) -> bool:
    return isinstance(given, list | tuple) and any(isinstance(row, list | tuple | np.ndarray) for row in given)


def row_exposures(model: Model, exposure: TableLike, shape: tuple[int, ...], kept: Mask) -> Array | None:
    """None where one number serves all rows."""
    if isinstance(exposure, str) or not np.iterable(exposure):
        return None
    masked = np.ma.getmaskarray(exposure) if isinstance(exposure, np.ma.MaskedArray) else None
    if masked is not None and (by_row(model, "exposure", masked, shape) & kept).any():
        raise InputError("exposure has masked entries. Fill them in, or leave their rows out.")
    entries = np.where(kept, by_row(model, "exposure", exposure, shape), 1)
    return np.asarray(positive_entries(Table("exposure", entries, 1)).floats)


def noise_scale(model: Model, sigma: ScalarLike, exposure: ScalarLike, counted: bool) -> float:
    if not counted:
        return positive("sigma", sigma)
    if not isinstance(model.noise, PoissonNoise):
        raise InputError(f"Counts need Poisson noise, and this model's is {model.noise.name}. Give y and sigma.")
    if sigma is not None:
        raise InputError("Counts set their own noise, sigma = 1/sqrt(exposure). Give exposure, and not sigma.")
    return positive("exposure", 1 if exposure is None else exposure) ** -0.5


def prior_scale(model: Model, gamma: ScalarLike) -> float:
    return 1.0 if gamma is None and (model.prior_is_flat or model.prior.has_scale) else positive("gamma", gamma)


def check_range(model: Model, y: Array, name: str) -> None:
    allowed = model.noise.data_range
    low, high = float(allowed.start), float(allowed.end)
    outside = (y < low) | (y > high) | ((y == low) & bool(allowed.left_open)) | ((y == high) & bool(allowed.right_open))
    for row in np.flatnonzero(outside):
        ends = f"{'(['[not allowed.left_open]}{low:g}, {high:g}{')]'[not allowed.right_open]}"
        raise ImpossibleDataError(
            f"Entry {row + 1} of {name} is {y[row]:g}, but {model.noise.name} data lie in {ends}."
        )


def check_possible(functions: ModelFunctions, y: Array, hull: tuple[Array, Array] | None = None) -> None:
    """A row of A that is zero has a fixed mean, which may rule out its datum. So may one on x = origin + axes @ z."""
    terms = functions.likelihood(y).stabilised()
    A, offset = functions.design
    if hull is not None:
        A, offset = A @ hull[1], offset + A @ hull[0]
    blind = np.asarray(abs(A).sum(axis=1)).ravel() == 0
    rows = np.flatnonzero(blind & ~np.isfinite(terms.numeric(terms.formula, [offset])))
    if len(rows):
        raise ImpossibleDataError(
            f"The model cannot give the data in row {listed([str(row + 1) for row in rows])}: its mean is fixed, as it "
            "sees nothing, and the offset does not explain them.\nAdd a background offset, or leave those rows out."
        )


def simulate(model: Model, x_true: TableLike, sigma: float, shape: tuple[int, ...], rng: np.random.Generator) -> Array:
    functions, x = model.lambdify(), model.per_unknown("x_true", x_true).floats
    C, d = model.tables["C"].floats, model.tables["d"].floats
    for row in np.flatnonzero(C @ x - d < -1e-12 * (abs(C) @ np.abs(x) + np.abs(d))):
        raise OutsideDomainError(f"x_true is outside the domain: it breaks constraint {row + 1}.")
    if "E" in model.tables:
        E, e = model.tables["E"].floats, model.tables["e"].floats
        for row in np.flatnonzero(np.abs(E @ x - e) > 1e-12 * (abs(E) @ np.abs(x) + np.abs(e))):
            raise OutsideDomainError(f"x_true is outside the domain: it breaks equality {row + 1}.")
    mean = functions.mean(x)
    if model.noise.sums_to_one and abs(mean.sum() - 1) > 1e-9:
        raise OutsideDomainError(f"Multinomial means sum to 1, and those of x_true sum to {mean.sum():.10g}.")
    check_range(model, mean, "the mean of x_true")
    return model.noise.draw(np.broadcast_to(mean, (*shape, model.n)), sigma, rng)
