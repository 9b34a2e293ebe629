"""The posterior probability of a polyhedron."""

import numpy as np
from scipy import sparse

from bvmsym.algebra.cones.cone import Cone
from bvmsym.algebra.fields.floats import Floats
from bvmsym.algebra.matrix import Matrix
from bvmsym.arrays import Array
from bvmsym.errors import InputError
from bvmsym.inference.chains.diagnostics import effective_size
from bvmsym.inference.chains.sampled import proportion_error
from bvmsym.inference.law import DensityLaw
from bvmsym.inference.neg_log_density import within
from bvmsym.inference.posterior import RawPosterior, equality_rows
from bvmsym.inference.sparse.law import DrawnLaw
from bvmsym.laws.estimate import Estimate, error_of
from bvmsym.model.domains import Domain


def event_probability(raw: RawPosterior, law: DensityLaw | DrawnLaw, region: Domain) -> Estimate:
    """Under quadrature it is a ratio of two masses, so a tiny probability keeps its digits."""
    if not isinstance(region, Domain):
        raise InputError(f"The region is a {type(region).__name__}. Give one such as Box(lower, upper).")
    C, d = region.inequalities(raw.model.p)
    E, e = equality_rows({"A": raw.model.tables["A"], **{own.name: own for own in region.equalities(raw.model.p)}})
    rows, levels = sparse.vstack([sparse.csr_array(C.floats), E], format="csr"), np.append(d.floats, e)
    if isinstance(law, DrawnLaw):
        return _share(law.draws, rows, levels)
    assert law.density is not None
    if law.method == "sampling":
        return _share(raw.placed(law.density.draws), rows, levels)
    origin = np.zeros(raw.size) if raw.hull is None else raw.hull.origin
    cutting = []
    for k, (row, level) in enumerate(zip(rows.toarray() @ raw.axes, levels - rows @ origin, strict=True)):
        size = (
            1e-13 * (abs(rows[[k]]) @ np.abs(raw.axes)).max(),
            1e-13 * (abs(levels[k]) + abs(rows[[k]]) @ np.abs(origin)),
        )
        low, high = law.density.support(row) if np.abs(row).max() > size[0] else (0.0, 0.0)
        if low < level - size[1]:
            if high <= level:
                return Estimate(0, 0)
            cutting.append(k)
    if not cutting:
        return Estimate(1, 0)
    if not _has_interior(raw, rows[cutting].toarray() @ raw.axes, levels[cutting] - rows[cutting] @ origin):
        return Estimate(0, 0)
    part = RawPosterior(raw.model, raw.data, raw.effort, (rows[cutting], levels[cutting]))
    point = part.density.frame.origin
    whole, own = law.density.logpdf(point), part.density.logpdf(point)
    value = min(float(np.exp(whole - own)), 1.0)
    error = law.density.log_mass.error + part.density.log_mass.error + error_of(whole) + 1e-15 * abs(whole)
    return Estimate(value, value * np.expm1(error))


def _share(draws: Array, rows: sparse.csr_array, levels: Array) -> Estimate:
    inside = within(draws, rows, -levels)
    is_constant = inside.all() or not inside.any()
    size = effective_size(draws if is_constant else inside[..., None])
    error = proportion_error(inside.mean(), float(size[size > 1].min(initial=inside.size)))
    return Estimate(inside.mean(), float(error))


def _has_interior(raw: RawPosterior, rows: Array, levels: Array) -> bool:
    """By Gordan's theorem it has none just when some of the constraints add up to 0 > 0."""
    forms = np.block([[rows, -levels[:, None]], [raw.domain.constraints, raw.domain.slack[:, None]]])
    forms = np.vstack([forms[forms[:, :-1].any(axis=1)], np.eye(1, raw.size + 1, raw.size)])
    field = Floats(1e-12)
    return Cone(Matrix(field, np.eye(len(forms))), Matrix(field, forms.T)).ray() is None
