"""The choice of method for a posterior's mode."""

from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
from scipy import optimize

from bvmsym.arrays import Array
from bvmsym.errors import BvmError, ConvergenceError, ImproperPosteriorError, PrecisionError
from bvmsym.formulas.terms import derivative
from bvmsym.inference.bounds import coordinate_bounds
from bvmsym.inference.centre import out_of_range
from bvmsym.inference.optimum.objective import Objective
from bvmsym.inference.optimum.path import WEAK, Optimum, Path
from bvmsym.inference.propriety import has_mode
from bvmsym.inference.rough.landmarks import all_landmarks
from bvmsym.inference.rough.modes import modes
from bvmsym.inputs.phrases import float_direction, vector_text
from bvmsym.model.functions import dense
from bvmsym.model.noise.families import GaussianNoise
from bvmsym.model.noise.links import eta
from bvmsym.model.noise.noise import y

if TYPE_CHECKING:
    from bvmsym.inference.posterior import RawPosterior

SMALL = 60  # unknowns, up to which the density's own frame is as quick
RESTARTS = 8
ACTIVE_SET_ENTRIES = 4_000_000


def posterior_mode(raw: "RawPosterior") -> Array:
    if not raw.has_one_mode:
        try:
            return raw.placed(raw.mode())
        except ImproperPosteriorError as error:
            return _highest(raw, error)
    if raw.model.p > SMALL:
        found = _non_negative_least_squares(raw)
        return lowest_point(raw).x if found is None else found
    if not raw.has_cusps:
        with suppress(ImproperPosteriorError, PrecisionError, ConvergenceError):
            return _unless_beaten(raw, raw.placed(raw.mode()))
    return lowest_point(raw).x


def _unless_beaten(raw: "RawPosterior", central: Array) -> Array:
    """The density's own search works in its widths, and so misses whatever is far smaller than they are."""
    with suppress(BvmError):
        best = lowest_point(raw)
        if best.prior_is_weak:
            return best.x if _is_as_high(raw, best.x, central) else central
        higher, level = raw.log_density(np.array([best.x, central]))
        return best.x if higher - level > min(best.doubt, 1e-8) + 1e-14 * abs(higher) else central
    return central


def lowest_point(raw: "RawPosterior") -> Optimum:
    """Of a convex -log posterior.

    A prior that rounding hides beside the data still chooses along their null space. Two stronger ones show its
    choice, by extrapolation, and are trusted unless the density shows otherwise.
    """
    best = _lowest(raw, 1.0)
    with suppress(BvmError):
        if best.prior_is_weak:
            boost = WEAK / best.prior_share
            near, far = (_lowest(raw, times * boost).x for times in (1, 2))
            other = np.clip(near + (near - far) * (1 - 1 / boost), *coordinate_bounds(raw.C, raw.d))
            return replace(best, x=other) if _is_as_high(raw, other, best.x) else best
    return best


def _is_as_high(raw: "RawPosterior", x: Array, other: Array) -> bool:
    own, level = raw.log_density(np.array([x, other]))
    return bool(own > level - 1e-8 - 1e-14 * abs(level))


def _lowest(raw: "RawPosterior", boost: float) -> Optimum:
    """The search begins again in larger units where it has outgrown its own."""
    with np.errstate(all="ignore"):
        objective = Objective(raw, boost)
        if not objective.free.any():
            return Optimum(objective.held, None, np.zeros(0), 0.0)
        for _ in range(RESTARTS):
            best = Path(objective, objective.start()).follow()
            if best.drift is not None and not has_mode(raw.functions, raw.data.y):
                try:
                    raw.require_proper()
                except ImproperPosteriorError:
                    raise _no_mode(best.drift) from None
            if not best.reach.any():
                return best
            objective.units = np.maximum(objective.units, 10 * best.reach)
    raise out_of_range()


def _non_negative_least_squares(raw: "RawPosterior") -> Array | None:
    """Where that is the problem. Its active set is hard to beat when few unknowns leave their bounds."""
    model, (A, offset), C = raw.model, raw.functions.design, raw.C
    is_plain = isinstance(model.noise, GaussianNoise) and model.noise.mean == eta and model.prior_is_flat
    is_orthant = C.nnz == C.shape[0] == len(set(C.indices)) == model.p and (C.data > 0).all() and not raw.d.any()
    if not (is_plain and is_orthant) or len(raw.equalities[1]) or len(raw.weight[2]):
        return None
    if model.n * model.p > ACTIVE_SET_ENTRIES:
        return None
    root = np.sqrt(raw.likelihood.numeric(derivative(raw.likelihood.formula, eta, eta), [offset]))
    A, data = dense(A) * root[:, None], (raw.likelihood.constants[y] - offset) * root
    sizes, level = np.abs(A).max(axis=0) + 1e-300, np.abs(data).max() or 1.0
    A, data = A / sizes, data / level
    with suppress(RuntimeError):
        x = optimize.nnls(A, data)[0]
        pull = (data - A @ x) @ A
        if np.where(x > 0, np.abs(pull), pull).max() < 1e-11 * len(A):
            return np.asarray(np.divide(x * level, sizes, x, where=x > 0))
    return None


def _highest(raw: "RawPosterior", refusal: ImproperPosteriorError) -> Array:
    """For an improper posterior that may have several modes, or a plateau that is higher than any."""
    objective, starts = Objective(raw), [raw.start]
    found: list[Optimum] = []
    if (objective.powers < 0).any() or raw.has_cusps or not objective.free.any():
        raise refusal
    with suppress(BvmError):
        starts += [
            mode.frame.origin for mode in modes(raw.formulas, all_landmarks(raw.formulas), raw.expansions, raw.start)
        ]
    for start in raw.placed(np.array(starts)):
        with suppress(BvmError):
            found.append(Path(objective, start[objective.free], is_near=len(found) > 0).follow())
    if not found:
        raise refusal
    # A search that starts far out on a plateau rests there, level with one that drifts towards it.
    best = max(found, key=lambda optimum: raw.log_density(optimum.x) + 1e-9 * (optimum.drift is not None))
    if best.drift is not None:
        raise _no_mode(best.drift)
    return best.x


def _no_mode(drift: Array) -> ImproperPosteriorError:
    shown = float_direction(np.round(drift / np.abs(drift).max(), 2))
    return ImproperPosteriorError(
        f"The posterior has no mode: it is improper, and its density keeps rising along {vector_text(shown)}.\n"
        "Use a prior that grows in that direction, or bound the domain.",
        shown,
    )
