"""A domain's constraints as sparse rows, and the box that its simple bounds make."""

import numpy as np
from scipy import sparse

from bvmsym.arrays import Array, Mask
from bvmsym.model.domains import Domain
from bvmsym.model.functions import ModelFunctions


def domain_rows(functions: ModelFunctions) -> tuple[sparse.csr_array, Array]:
    """C and d, sparse, with the family's bounds that the signs of the coordinate bounds do not imply."""
    tables = functions.tables
    C, d = sparse.csr_array(tables["C"].floats), tables["d"].floats
    box = coordinate_bounds(C, d)
    for bound in functions.noise.bounds:
        rows, levels = bound.side * sparse.csr_array(functions.A), bound.side * (float(bound.level) - functions.offset)
        needed = cut_the_box(rows, levels, box)
        C, d = sparse.vstack([C, rows[needed]], format="csr"), np.concatenate([d, levels[needed]])
    kept = (np.diff(C.indptr) > 0) | (d > 0)
    return C[kept], d[kept]


def cut_the_box(rows: sparse.csr_array, levels: Array, box: tuple[Array, Array]) -> Mask:
    """Which of rows @ x ≥ levels fail somewhere between the box's two ends."""
    low, high = np.clip(box, -1e290, 1e290)  # a stored zero times infinity would give NaN
    return np.asarray(rows.maximum(0) @ low + rows.minimum(0) @ high < levels)


def equality_rows(domain: Domain, p: int) -> tuple[sparse.csr_array, Array]:
    """Ex = e, as pairs of inequalities."""
    if not (tables := domain.equalities(p)):
        return sparse.csr_array((0, p)), np.zeros(0)
    E, e = sparse.csr_array(tables[0].floats), tables[1].floats
    return sparse.vstack([E, -E], format="csr"), np.concatenate([e, -e])


def coordinate_bounds(C: sparse.csr_array, d: Array) -> tuple[Array, Array]:
    """The box that the one-entry rows of Cx ≥ d give."""
    bounds = np.flatnonzero(np.diff(C.indptr) == 1)
    columns, entries = C[bounds].indices, C[bounds].data
    low, high = np.full(C.shape[1], -np.inf), np.full(C.shape[1], np.inf)
    np.maximum.at(low, columns[entries > 0], (d[bounds] / entries)[entries > 0])
    np.minimum.at(high, columns[entries < 0], (d[bounds] / entries)[entries < 0])
    return low, high


def inside_box(low: Array, high: Array, unit: Array | float) -> Array:
    """The point nearest zero that stands clear of each end, by `unit` where there is room."""
    ends = np.nan_to_num([low, high], posinf=0, neginf=0)
    margin = np.minimum(np.maximum(unit, 1e-6 * np.abs(ends).min(axis=0)), (high - low) / 2)
    return np.asarray(np.clip(0, low + margin, high - margin))
