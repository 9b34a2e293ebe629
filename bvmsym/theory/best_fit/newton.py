"""The best fit to exact data, by Newton's method in the predictor. Each step is a quadratic programme in x."""

from dataclasses import dataclass

import mpmath
import numpy as np

from bvmsym.algebra.fields.digits import precision
from bvmsym.algebra.matrix import Matrix, affine
from bvmsym.algebra.programmes.optimise import minimise
from bvmsym.algebra.programmes.programme import Optimum, Programme
from bvmsym.arrays import Array
from bvmsym.errors import ImpossibleDataError, PrecisionError
from bvmsym.formulas.terms import Terms, derivative
from bvmsym.inputs.backends import numbers
from bvmsym.model.in_field import ModelInField
from bvmsym.model.noise.links import eta
from bvmsym.model.noise.noise import y
from bvmsym.model.region import inner_point_of

STEPS = 200
HALVINGS = 80


@dataclass(frozen=True, eq=False)
class Fit:
    """The last step's optimum. Its slope and multipliers meet the KKT conditions as exactly as the field can."""

    x: Matrix
    slope: Matrix
    grad_f: Matrix
    zeta: Matrix
    size: Matrix
    """Of the terms that each entry of ∇f is summed from."""
    give: Array
    """How far each row's predictor would move if its datum were doubled, were that linear."""


def newton_fit(model: ModelInField, data: Matrix, digits: int) -> Fit:
    """In an inexact field, to about three quarters of so many digits."""
    A, offset, field = model.design, model.design_offset, model.field
    constants = {y: model.whitened(data).entries[:, 0], **model.row_constants}
    with precision(2 * digits):
        terms = Terms(model.noise.loss, (eta,), np.arange(A.height)[:, None], constants).stabilised().in_mpmath()

        def each(order: int, at: Array) -> Array:
            return np.asarray(terms.numeric(derivative(terms.formula, *[eta] * order), [at], "mpmath"))

        def reached(best: Optimum) -> Array:
            return np.asarray(numbers(affine(A, best.x, offset).entries[:, 0], "mpmath"))

        start = inner_point_of(model)
        point = reached(Optimum(start, start, start))
        before = (losses := each(0, point)).sum()
        for row in np.flatnonzero([not mpmath.isfinite(value) for value in losses]):
            raise ImpossibleDataError(
                f"The model cannot give the data in row {row + 1}: its mean is fixed at an end of its range.\n"
                "Add a background offset, or leave that row out."
            )
        for _ in range(STEPS):
            slopes = each(1, point)
            here, slope, H = (Matrix(field, field.array(values)) for values in (point, slopes, each(2, point)))
            used, best = _step(model, here, slope, H)
            step = reached(best) - point
            reach = np.abs(point) + np.abs(numbers(offset.entries[:, 0], "mpmath")) + np.abs(point).max() / 10**digits
            moves = H.pattern[:, 0]
            if (np.abs(step) <= reach / mpmath.mpf(10) ** (3 * digits // 4))[moves].all() and abs(slopes @ step) <= (
                np.abs(slopes) @ reach / mpmath.mpf(10) ** (3 * digits // 4)
            ):
                slope = slope + used * (affine(A, best.x, offset) - here)
                held = model.C.T @ best.zeta + model.E.T @ best.lam
                size = A.like(np.abs(A.entries)).T @ A.like(np.abs(slope.entries) + np.abs((used * here).entries))
                pull = np.abs(terms.numeric(derivative(terms.formula, eta, y), [point], "mpmath") * terms.constants[y])
                curvature = np.abs(H.floats[:, 0])
                give = np.divide(pull.astype(float), curvature, out=0 * curvature, where=curvature > 0)
                return Fit(best.x, slope, held, best.zeta, size, give)
            for _ in range(HALVINGS):
                after = each(0, point + step).sum()
                if mpmath.isfinite(after) and after <= before + abs(before) / mpmath.mpf(10) ** (digits - 2):
                    break
                step = step / 2
            point, before = point + step, after
    raise PrecisionError(
        "The search for the best fit to y_exact does not settle.\nGive x_true, or rescale the problem."
    )


def _step(model: ModelInField, here: Matrix, slope: Matrix, H: Matrix) -> tuple[Matrix, Optimum]:
    """The curvature that was used, and the optimum. A negative one serves only on the face that its size finds."""
    size = H.like(np.abs(H.entries))
    best = minimise(quadratic_fit(model, here, slope, size))
    if best is None:
        raise PrecisionError("The search for the best fit to y_exact meets a direction with no curvature.")
    if not H.nonnegative().all():
        true = quadratic_fit(model, here, slope, H)
        found = true.stationary(best.zeta.nonzero_rows(), best)
        if found is not None and true.accepts(found):
            step = affine(model.design, found.x, model.design_offset).entries - here.entries
            if (step * step * H.entries).sum() > 0 >= (step * slope.entries).sum():
                return H, found
    return size, best


def quadratic_fit(model: ModelInField, here: Matrix, slope: Matrix, H: Matrix) -> Programme:
    """f's expansion about the predictor `here`, on the domain."""
    A = model.design
    return Programme(
        A.T @ (A * H), A.T @ (slope + H * (model.design_offset - here)), model.E, model.e, model.C, model.d
    )
