"""The posterior probability of a polyhedron."""

from contextlib import suppress
from typing import NamedTuple

import numpy as np
from scipy import sparse

from bvmsym.algebra.cones.cone import Cone
from bvmsym.algebra.fields.floats import Floats
from bvmsym.algebra.matrix import Matrix
from bvmsym.arrays import Array
from bvmsym.errors import BvmError, InputError, PrecisionError
from bvmsym.inference.bounds import coordinate_bounds, cut_the_box, equality_rows
from bvmsym.inference.chains.diagnostics import effective_size
from bvmsym.inference.chains.sampled import proportion_error
from bvmsym.inference.density import Density
from bvmsym.inference.law import DensityLaw
from bvmsym.inference.posterior import RawPosterior
from bvmsym.inference.sparse.law import DrawnLaw
from bvmsym.laws.estimate import Estimate, error_of
from bvmsym.laws.point import Point
from bvmsym.laws.scalar import ScalarLaw
from bvmsym.model.domains import Domain

ROUNDING, THIN = 4e-16, 1e-12
"""Relative to a level: its own error, and the width below which a region counts as flat."""
SHARP = 1e-7  # the relative error at which the bounds from single constraints are answer enough


def event_probability(raw: RawPosterior, law: DensityLaw | DrawnLaw, region: Domain) -> Estimate:
    """Under quadrature, and for a truncated normal, it is a ratio of two masses, so a tiny one keeps its digits."""
    if not isinstance(region, Domain):
        raise InputError(f"The region is a {type(region).__name__}. Give one such as Box(lower, upper).")
    C, d = region.inequalities(raw.model.p)
    E, e = equality_rows(region, raw.model.p)
    rows, levels = sparse.vstack([sparse.csr_array(C.floats), E], format="csr"), np.append(d.floats, e)
    if isinstance(law, DrawnLaw):
        return _share(law.draws, rows, levels)
    assert law.density is not None
    if law.method == "sampling":
        with suppress(BvmError):  # the region may be empty or flat
            if law.density.truncated is not None and (part := _part(raw, rows, levels)).truncated is not None:
                return _ratio(part, law.density, 0.0)
        return _share(raw.placed(law.density.draws), rows, levels)
    needed = np.flatnonzero(cut_the_box(rows, levels, coordinate_bounds(raw.C, raw.d)))
    sides = [
        Side(law.functional(row) if row.any() else Point(0.0), levels[k])
        for k, row in zip(needed, rows[needed].toarray(), strict=True)
    ]
    if any(side.is_never for side in sides):
        return Estimate(0, 0)
    cutting = needed[[not side.is_always for side in sides]]
    sides = [side for side in sides if not side.is_always]
    shares = [side.law.sf(side.level) for side in sides]
    most, least = min(shares, default=1.0), max(0.0, 1 - sum(1 - share for share in shares))
    doubt = sum(side.near(ROUNDING) for side in sides)
    bracket = Estimate((most + least) / 2, abs(most - least) / 2 + float(sum(map(error_of, shares))) + doubt)
    if bracket.error <= SHARP * bracket:
        return bracket
    origin = np.zeros(raw.size) if raw.hull is None else raw.hull.origin
    rows, levels = rows[cutting], levels[cutting]
    if not _has_interior(raw, rows.toarray() @ raw.axes, levels - rows @ origin):
        return min(bracket, Estimate(0, sum(side.near(100 * THIN) for side in sides)), key=lambda own: own.error)
    try:
        part = _part(raw, rows, levels)
    except PrecisionError:  # too far out, or too thin, to be placed
        return bracket
    return _ratio(part, law.density, doubt)


def _part(raw: RawPosterior, rows: sparse.csr_array, levels: Array) -> Density:
    return RawPosterior(raw.model, raw.data, raw.effort, (rows, levels)).density


def _ratio(part: Density, total: Density, doubt: float) -> Estimate:
    whole, own = (density.logpdf(part.frame.origin) for density in (total, part))
    value = min(float(np.exp(whole - own)), 1.0)
    error = total.log_mass.error + part.log_mass.error + 1e-15 * abs(float(whole))
    return Estimate(value, value and value * np.expm1(error) + doubt)


class Side(NamedTuple):
    """The event that a linear form, with this law, is at least a level."""

    law: ScalarLaw
    level: float

    @property
    def is_always(self) -> bool:
        low, high = self.law.support
        return bool(low >= self.level - (low == high) * THIN * abs(self.level))

    @property
    def is_never(self) -> bool:
        return not self.is_always and bool(self.law.support[1] < self.level or self.law.support[1] == self.level == 0)

    def near(self, share: float) -> float:
        """The mass within that share of the level."""
        below, above = self.law.cdf(self.level + share * abs(self.level) * np.array([-1, 1]))
        return abs(float(above - below))


def _share(draws: Array, rows: sparse.csr_array, levels: Array) -> Estimate:
    """A draw within rounding of a face adds to the error, unless all of them lie on it."""
    flat = draws.reshape(-1, draws.shape[-1]).T
    room, rounding = rows @ flat - levels[:, None], 4 * ROUNDING * (abs(rows) @ np.abs(flat))
    is_near = np.abs(room) <= rounding
    room[(np.abs(room) <= 10 * rounding).all(axis=1)] = 0
    inside = (room >= 0).all(axis=0).reshape(draws.shape[:2])
    size = effective_size(draws if inside.all() or not inside.any() else inside[..., None])
    error = proportion_error(inside.mean(), float(size[size > 1].min(initial=inside.size)))
    return Estimate(inside.mean(), float(error + is_near[room.any(axis=1)].any(axis=0).mean()))


def _has_interior(raw: RawPosterior, rows: Array, levels: Array) -> bool:
    """By Gordan's theorem it has none just when some of the constraints add up to 0 > 0."""
    forms = np.block([[rows, -levels[:, None]], [raw.domain.constraints, raw.domain.slack[:, None]]])
    forms = np.vstack([forms[forms[:, :-1].any(axis=1)], np.eye(1, raw.size + 1, raw.size)])
    field = Floats(THIN)
    return Cone(Matrix(field, np.eye(len(forms))), Matrix(field, forms.T)).ray() is None
