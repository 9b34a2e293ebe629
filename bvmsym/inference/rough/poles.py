"""Whether a density that is infinite on some planes still has a finite integral near them."""

import numpy as np

from bvmsym.algebra.cones.cone import Cone
from bvmsym.algebra.fields.floats import Floats
from bvmsym.algebra.matrix import Matrix
from bvmsym.arrays import Array
from bvmsym.errors import ImproperPosteriorError, PrecisionError
from bvmsym.formulas.convexity import singularities
from bvmsym.inference.rough.growth import along_rays
from bvmsym.inference.rough.landmarks import SINGULAR, Landmarks, parallel
from bvmsym.inference.rough.ridges import Formulas, exactly, flushed, product
from bvmsym.inference.rough.tails import TIE
from bvmsym.inputs.phrases import float_direction, vector_text

MOST_APEXES = 50


def check_poles(formulas: Formulas, landmarks: Landmarks, centre: Array, shown: Array, at_corners: bool) -> None:
    """Near a plane the density goes as distanceᵏ, and needs k > -1. `shown` takes a direction to the user's unknowns.

    Poles that meet can add up. Quadrature sees that for itself, and without it they must be shown not to.
    """
    _check_apexes(formulas, centre, shown)
    planes, weights = [], []
    for plane in landmarks.forms[landmarks.kinds == SINGULAR]:
        normal = plane[1:] / (plane[1:] @ plane[1:])
        foot = centre - (plane @ np.append(1, centre)) * normal
        sums = [s[(product(s.forms[:, :, 1:], normal) != 0).any(axis=1) & _on(s.forms, plane)] for s in formulas.sums]
        sides = np.array([side * normal for side in (1, -1)])
        powers = along_rays([s for s in sums if len(s)] or formulas.prior, foot, sides, inwards=True)
        for side, direction, least, power in zip((1, -1), sides, *powers[:2], strict=True):
            if power >= -TIE or not (lost := _codimension(formulas.constraints, side * plane)):
                continue
            if lost == 1 and least <= TIE - 1 and power < -0.999:
                raise _too_strong(-shown @ direction, 1)
            planes.append(plane)
            weights.append(-power)
    if at_corners and sum(weights) >= 1 - TIE:
        rows = np.array(planes)[np.unique(parallel(np.array(planes)[:, 1:])[1], return_index=True)[1]]
        if max(weights) >= 1 - TIE or Matrix(Floats(1e-12), rows).rank < len(rows):
            raise PrecisionError(
                "The posterior's density is infinite on planes that meet, and whether it is proper there was not "
                "decided.\nUse a prior with fewer or weaker poles."
            )


def _check_apexes(formulas: Formulas, centre: Array, shown: Array) -> None:
    """Where r forms of one term vanish together, as in log(x² + y²), the density needs k > -r."""
    for ridges in formulas.sums:
        for forms in ridges.forms[: MOST_APEXES * (not ridges.is_one_way and any(singularities(ridges.formula)))]:
            way, _, rank, _ = np.linalg.lstsq(forms[:, 1:], forms @ np.append(1, centre))
            apex = flushed(centre - way, np.abs(way).max())
            if (formulas.slack(apex) >= 0).all() and along_rays(
                formulas.sums, apex, way[None], True
            ).most <= TIE - rank:
                raise _too_strong(-shown @ way, rank)


def _too_strong(direction: Array, power: int) -> ImproperPosteriorError:
    way = float_direction(direction)
    return ImproperPosteriorError(
        f"The posterior is improper: along {vector_text(way)} its density rises to a pole, as fast as "
        f"1/distance{f'^{power}' * int(power > 1)} or faster.\n"
        "Use a prior that is weaker there, or keep the domain away from it.",
        way,
    )


def _on(forms: Array, plane: Array) -> Array:
    """The terms that have a variable whose form is parallel to the plane."""
    rows = np.vstack([plane[1:], forms[:, :, 1:].reshape(-1, len(plane) - 1)])
    lengths = np.linalg.norm(rows, axis=1)
    filled = rows.any(axis=1) & ~(np.abs(rows @ rows[0]) < 0.999 * lengths * lengths[0])  # which saves work
    same = np.zeros(len(rows), dtype=bool)
    groups = parallel(rows[filled])[1]
    same[filled] = groups == groups[0]
    return np.asarray(same[1:].reshape(forms.shape[:2]).any(axis=1))


def _codimension(constraints: Array, plane: Array) -> int:
    """Of the part of the plane that the domain reaches from its positive side. Zero where it reaches none."""
    if np.count_nonzero(plane[1:]) == 1 and (np.count_nonzero(constraints[:, 1:], axis=1) == 1).all():
        own = np.column_stack([constraints[:, 0], constraints[:, 1:] @ (plane[1:] != 0)])
        constraints, plane = own[own[:, 1] != 0], np.array([plane[0], plane[1:].sum()])
    rows = exactly(np.vstack([np.eye(1, len(plane)), plane, constraints]))
    whole = Cone(rows)
    face = whole.cut(rows[[1]])
    return 0 if whole.vanishing[1] or face.vanishing[0] else len(plane) - face.dimension
