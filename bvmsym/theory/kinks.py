"""A prior with kinks, as the marginal of a smooth one.

As ∫exp(-r/γ²) dr over r ≥ |a| is γ² exp(-|a|/γ²), the posterior is exactly that of x in a problem with the unknowns
(x, r), the penalty g₀ + Σrₖ and the constraints rₖ ≥ ±(Kₖx - kₖ). x* is sought there.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from bvmsym.algebra.matrix import Matrix, affine, beside, diagonal, stack
from bvmsym.errors import DirectionError
from bvmsym.formulas.terms import Terms
from bvmsym.inputs.phrases import hiding
from bvmsym.model.in_field import ModelInField
from bvmsym.model.misfit import Misfit
from bvmsym.model.model import Model
from bvmsym.model.priors.prior import s
from bvmsym.model.truth import Truth
from bvmsym.symbols import numbered
from bvmsym.theory.geometry import Geometry
from bvmsym.theory.solution import Solution


@dataclass(frozen=True, eq=False)
class LiftedModel(ModelInField):
    """Its first constraints are r ≥ Kx - k, and then r ≥ k - Kx."""

    original: ModelInField


def lifted(truth: Truth) -> Truth:
    """The truth itself, where the prior has no kinks, or is fixed and so has no say in x*."""
    model, m = truth.model, truth.model.K.height
    if not m or model.prior_is_fixed:
        return truth
    heights = affine(model.K, truth.x_true, -model.k)
    with model.field.unrecorded():  # any point that fits the data will do
        r = heights * Matrix.of(model.field, heights.signs())
    return _moved(truth, lifted_model(model), lambda column: stack(column, r.zeros(m)), stack(truth.x_true, r))


def unlifted(geometry: Geometry) -> Geometry:
    """In the user's unknowns."""
    model, solution = geometry.truth.model, geometry.solution
    if not isinstance(model, LiftedModel):
        return geometry
    K, (m, p) = model.original.K, model.original.K.entries.shape
    held = solution.active.copy()
    held[held] = geometry.faces.F1.vanishing
    sides, met = held[:m].astype(int) - held[m : 2 * m], solution.active[:m] & solution.active[m : 2 * m]
    signs = Matrix.of(K.field, sides.tolist())
    # A search to many digits leaves each kink's own slope a trace away from 1, and (14) holds with that trace.
    slope = affine(K.T, signs * solution.grad_g[p:] if K.field.working else signs, solution.grad_g[:p])
    own = Solution(
        solution.x_star[:p], slope, solution.B[:p, :p], solution.zeta[2 * m :], solution.active[2 * m :], sides, met
    )
    truth = _moved(geometry.truth, model.original, lambda column: column[:p], geometry.truth.x_true[:p])
    return Geometry(truth, own, geometry)


@contextmanager
def in_own_unknowns(model: Model) -> Iterator[None]:
    """A refusal from the lifted problem speaks of x alone."""
    if not model.kink_count:
        yield
        return
    try:
        with hiding(model.p):
            yield
    except DirectionError as error:
        error.direction = None if error.direction is None else error.direction[: model.p, :]
        raise


def lifted_model(model: ModelInField) -> ModelInField:
    K, (m, p) = model.K, model.K.entries.shape
    if not m:
        return model
    A, design, C, E = (beside(M, K.zeros(M.height, m)) for M in (model.A, model.design, model.C, model.E))
    changes: dict[str, Any] = {
        "x": model.x + numbered("kink", m),
        "A": A,
        "design": design,
        "C": stack(beside(-K, K.identity(m)), beside(K, K.identity(m)), C),
        "d": stack(-model.k, model.k, model.d),
        "E": E,
        "own_rows": np.concatenate([np.full(2 * m, -1), model.own_rows]),
        "powers": stack(K.zeros(2 * m), model.powers),
        "g": (*model.g, Terms(s, (s,), p + np.arange(m)[:, None], {})),
        "K": K.zeros(0, p + m),
        "k": K.zeros(0),
        "P": model.P and diagonal(model.P, K.zeros(m, m)),
    }
    return LiftedModel(**(vars(model) | changes), original=model)


def _moved(truth: Truth, model: ModelInField, resized: Callable[[Matrix], Matrix], x_true: Matrix) -> Truth:
    with model.field.unrecorded():  # the truth has been checked
        if isinstance(truth, Misfit) and truth.found is not None:
            return replace(truth, model=model, x_true=x_true, found=(truth.found[0], resized(truth.found[1])))
        return replace(truth, model=model, x_true=x_true)
