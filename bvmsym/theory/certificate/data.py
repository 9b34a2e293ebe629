"""What the exact data say at a claimed x*, whether a truth gives them or they were given themselves."""

from typing import Literal

import numpy as np

from bvmsym.algebra.matrix import Matrix, stack
from bvmsym.errors import CertificateError
from bvmsym.formulas.terms import evaluate
from bvmsym.model.in_field import ModelInField
from bvmsym.model.noise.links import eta
from bvmsym.theory.certificate.arithmetic import magnitudes, negligible, require
from bvmsym.theory.certificate.series import RowExpansion, expand_likelihood, expand_misfit

Posed = Literal["truth", "fitted data", "misfit data"]


def likelihood_at(model: ModelInField, given: Matrix, x_star: Matrix, posed: Posed) -> tuple[RowExpansion, Matrix]:
    """f's series, and the rows that λ multiplies.

    That x* fits misfit data best is not checked here. It follows once the rescaled exponent is proved to grow.
    """
    A, field = model.A, model.field
    if posed == "misfit data":
        try:
            f = expand_misfit(model, model.design @ x_star + model.design_offset, model.whitened(given))
        except ZeroDivisionError:
            raise CertificateError("The likelihood has no series at x*.", "KKT") from None
        slope = model.design.T @ f.slope
        if f.slope_size is not None:
            sizes = (magnitudes(model.design).T @ f.slope_size).entries
            slope = slope.like(np.where(negligible(slope.entries, sizes, field), field.zero, slope.entries))
        return f, stack(A[f.curved], slope.T[: int(not f.curved.all())], model.E)
    if posed == "truth":
        fits, x = (A @ x_star - A @ given).is_zero(), given
    else:
        mean = evaluate(model.noise.mean, {eta: (A @ x_star + model.offset).entries[:, 0]}, field, A.height)
        fits, x = field.negligible((given.like(mean) - given).entries, given.entries), x_star
    require(fits, "KKT", "x* does not fit the exact data.")
    return expand_likelihood(model, model.design @ x + model.design_offset), stack(A, model.E)
