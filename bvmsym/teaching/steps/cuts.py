"""The tangent cone and its faces, written out, with what each cut removes and why."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import sympy

from bvmsym.algebra.cones.cone import Cone, distinct_directions, facets, unit_leading
from bvmsym.algebra.matrix import Matrix, stack
from bvmsym.model.in_field import absolute
from bvmsym.symbols import numbered
from bvmsym.teaching.steps.checks import Forcing, forcing, require, vanishes
from bvmsym.theory.blocks import DATA_CURVATURE, DATA_SLOPE, NESTED, PRIOR_SLOPE, Block
from bvmsym.theory.geometry import Geometry


@dataclass(frozen=True)
class Face:
    """Some steps z are free, but for the `bounds`. The others are `solved` in them."""

    solved: dict[sympy.Symbol, sympy.Expr]
    bounds: list[sympy.Expr]
    span: Matrix
    free: list[sympy.Symbol]


@dataclass(frozen=True)
class Cut:
    block: Block
    given: list[sympy.Expr]
    """The forms that must vanish."""
    reduced: list[sympy.Expr]
    """The same on the face that is cut, without those that vanish there anyway."""
    forced: list[sympy.Expr]
    """The constraints that then vanish because of their signs."""
    forcing: Forcing | None
    """Why. Its constraints count from among those."""
    terms: list[sympy.Expr]
    """At a kink: terms that are never negative, and whose sum on the face is the form."""
    left: Face


def cuts(geometry: Geometry) -> tuple[Face, list[Cut]]:
    """The tangent cone, and its cuts in turn."""
    truth, solution, faces = geometry.truth, geometry.solution, geometry.faces
    normals = {
        DATA_SLOPE: truth.grad_f.T,
        DATA_CURVATURE: truth.model.A[truth.curved],
        PRIOR_SLOPE: solution.grad_g.T,
    }
    z = numbered("z", faces.rows.width)
    tangent = before = _face(faces.cones[NESTED[0]], z)
    found = []
    for block, following in pairwise(NESTED[: 3 if faces.prior_is_fixed else 4]):
        cone, after = faces.cones[following], _face(faces.cones[following], z)
        if block is PRIOR_SLOPE and solution.met.any():
            found.append(_at_kinks(geometry, before, after, z))
        else:
            found.append(_cut(block, normals[block], cone, before, after, z))
        before = after
    return tangent, found


def _face(cone: Cone, z: tuple[sympy.Symbol, ...]) -> Face:
    """The steps that have a bound of their own stay free, where they can."""
    rows = cone.rows[~cone.vanishing]
    order = np.argsort(rows.pattern[rows.pattern.sum(axis=1) == 1].any(axis=0), kind="stable")
    span = cone.equations[:, order].null_space
    places = [order[np.flatnonzero(column)[-1]] for column in span.pattern.T]
    span = span[np.argsort(order), np.argsort(places)]
    span, free = span @ span[sorted(places)].inverse(), [z[i] for i in sorted(places)]
    bounds = rows @ span
    solved = {step: form for step, form in zip(z, span.times(free), strict=True) if step not in free}
    return Face(solved, unit_leading(bounds[facets(bounds)]).times(free) if bounds.height else [], span, free)


def _cut(block: Block, normals: Matrix, cone: Cone, before: Face, after: Face, z: tuple[sympy.Symbol, ...]) -> Cut:
    normals = normals[distinct_directions(normals)]
    reduced = normals @ before.span
    reduced = reduced[distinct_directions(reduced)]
    rows = cone.rows[cone.vanishing]
    rows = rows[(rows @ before.span @ reduced.null_space).nonzero_rows()]
    why = forcing(rows @ before.span, np.ones(rows.height, dtype=bool), reduced)
    width = stack(reduced, rows @ before.span).null_space.width
    require(width == after.span.width and (normals @ after.span).is_zero(), rows.field, "a cut of the cone")
    return Cut(block, normals.times(z), reduced.times(before.free), rows.times(z), why, [], after)


def _at_kinks(geometry: Geometry, before: Face, after: Face, z: tuple[sympy.Symbol, ...]) -> Cut:
    """By stationarity, g′(x*; z) = Σ ζᵢCᵢz + Σ (|Kₖz| - κₖKₖz) wherever the data stay as they are."""
    model, met, multipliers = geometry.truth.model, geometry.solution.met, geometry.multipliers
    K, kappa, zeta = model.K, multipliers.kappa, multipliers.zeta
    assert kappa is not None
    slope = geometry.solution.smooth_slope(K) + K[~met].T @ kappa[~met]
    pressed, tilts = (model.C * zeta)[zeta.nonzero_rows()], K[met] * kappa[met]
    parts = stack(slope.T, -pressed, tilts) @ before.span
    require(vanishes(parts.T @ K.ones(parts.height)), K.field, "the prior's slope at a kink")

    def rate(span: Matrix, free: list[sympy.Symbol]) -> list[sympy.Expr]:
        return [(slope.T @ span).times(free)[0] + sympy.Add(*map(absolute, (K[met] @ span).times(free)))]

    bends = zip((K[met] @ before.span).times(before.free), (tilts @ before.span).times(before.free), strict=True)
    terms = [*(pressed @ before.span).times(before.free), *(absolute(form) - tilt for form, tilt in bends)]
    given, reduced = rate(K.identity(len(z)), list(z)), rate(before.span, before.free)
    return Cut(PRIOR_SLOPE, given, [r for r in reduced if r != 0], [], None, [t for t in terms if t != 0], after)
