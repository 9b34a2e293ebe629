"""The linear quantities whose limit laws say most about a problem."""

from collections.abc import Iterator

import numpy as np
import sympy

from bvmsym.algebra.cones.cone import distinct_directions, unit_leading
from bvmsym.algebra.matrix import stack
from bvmsym.limit.components import Factorisation
from bvmsym.limit.functional import Marginal
from bvmsym.teaching.laws import of_named
from bvmsym.theory.blocks import DATA_CURVATURE, DATA_SLOPE, PRIOR_CURVATURE, PRIOR_SLOPE
from bvmsym.theory.geometry import Geometry

MOST = 12  # unknowns, and rows, that are tried
LONGEST = 15  # operations in a number that a student is asked for


def telling(geometry: Geometry) -> Iterator[Marginal]:
    """One for each scale, at c = 0 and ξ = 0, where one has a single named law. Those on a boundary come first."""
    truth, law = geometry.truth, geometry.limit
    A, model = truth.model.A, truth.model
    total = truth.grad_f.T[: int(geometry.faces.dims[DATA_SLOPE] > 1)]
    rows = stack(total, model.C[geometry.solution.active][:MOST], A.identity(A.width)[:MOST], A[:MOST])
    rows = rows[distinct_directions(rows)]
    rows = rows[(rows @ law.basis.whole).nonzero_rows()]
    whole = Factorisation(law, sympy.S.Zero, (sympy.S.Zero,) * A.height)
    blocks = geometry.faces.leading_blocks(rows)
    for block in (DATA_SLOPE, PRIOR_SLOPE, PRIOR_CURVATURE, DATA_CURVATURE):
        for i in np.flatnonzero(blocks == block).tolist():
            is_whole = all(entry.is_Integer for entry in unit_leading(rows[[i]]).to_sympy())
            marginal = Marginal(whole, (unit_leading(rows[[i]]) if is_whole else rows[[i]]).T)
            if marginal.form is not None and of_named(marginal.form) is not None and _is_short(marginal):
                yield marginal
                break


def _is_short(marginal: Marginal) -> bool:
    assert marginal.form is not None
    values = [marginal.centre, *(part for part in marginal.form.notation if not isinstance(part, str))]
    return all(sympy.count_ops(value) <= LONGEST for value in values)
