"""Why a point fits misfit data best."""

from dataclasses import dataclass

import numpy as np
import sympy

from bvmsym.teaching.steps.checks import require, vanishes
from bvmsym.theory.geometry import Geometry
from bvmsym.theory.multipliers import least_multipliers


@dataclass(frozen=True)
class Fit:
    """∇f is the sum of these constraints' gradients, with these weights. Any equalities come last."""

    forms: list[sympy.Expr]
    weights: list[sympy.Expr]


def best_fit(geometry: Geometry) -> Fit:
    model, pressed, slope = geometry.truth.model, geometry.solution.active.copy(), geometry.truth.grad_f
    pressed[pressed] = geometry.faces.F0.vanishing
    found = least_multipliers(model.E, model.C, slope, pressed)
    require(vanishes(model.E.T @ found.lam + model.C.T @ found.zeta - slope), model.field, "the best fit")
    forms = [*map(model.slack, np.flatnonzero(pressed)), *model.E.times(model.x)]
    return Fit(forms, [*found.zeta[pressed].to_sympy(), *found.lam.to_sympy()])
