"""A proved limit as a linear image of independent parts."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from bvmsym.algebra.cones.cone import facets, follows_from
from bvmsym.algebra.matrix import Matrix, beside, stack
from bvmsym.arrays import Indices, Mask
from bvmsym.theory.certificate.arithmetic import require
from bvmsym.theory.certificate.closed_forms import Element
from bvmsym.theory.certificate.limit import ProvedLimit


@dataclass(frozen=True, eq=False)
class Part:
    """Coordinates z on {rows @ z ≥ 0}, in which φ has the Hessian Q. They add `basis @ z` to the limit's."""

    basis: Matrix
    Q: Matrix
    rows: Matrix
    forms: Matrix
    powers: Matrix
    """Its weight is ∏ (forms @ z)^powers."""

    @property
    def shape(self) -> Element:
        """The power by which the cone's weighted volume grows with its size."""
        return sum(self.powers.entries[:, 0], self.Q.field.element(self.basis.width))


def parts_seen_by(limit: ProvedLimit, form: Matrix, c_is_positive: bool) -> Iterator[Part]:
    """For c > 0, block 3 is measured in units of c. The cone is then that of c = 1."""
    rows = limit.cone.at_one if c_is_positive else limit.cone.fixed
    forms = limit.forms.at_one if c_is_positive else limit.forms.fixed
    for group in joined_groups(stack(rows, forms).pattern, limit.hessian.pattern):
        if form.pattern[0, group].any():
            parts = _parts(limit, tuple(group), c_is_positive)
            yield from (part for part in parts if not (form @ part.basis).is_zero())


@lru_cache(maxsize=32)
def _parts(limit: ProvedLimit, places: tuple[int, ...], c_is_positive: bool) -> list[Part]:
    """Take the cone's lines and its facets as coordinates, and complete the square in the lines."""
    group, rows = list(places), limit.cone.at_one if c_is_positive else limit.cone.fixed
    Q, rows = limit.hessian[group, group], rows[rows.pattern[:, group].any(axis=1), group]
    basis = lines = rows.null_space
    if rows.height:
        kept = rows[facets(rows)]
        require(follows_from(kept, rows).all(), "laws", "A constraint that was left out does not follow from the rest.")
        rows, first = kept, kept.independent_rows()
        across = rows[first].divide(Q.identity(len(first)))
        basis = beside(lines, across - lines @ (lines.T @ Q @ lines).divide(lines.T @ Q @ across))
    Q, rows, basis = basis.T @ Q @ basis, rows @ basis, basis.scattered(group, len(limit.u))
    forms = (limit.forms.at_one if c_is_positive else limit.forms.fixed) @ basis
    binds, curved, weighs = (M.field.nonzero(M.entries) for M in (rows, Q, forms))
    parts = []
    for own in joined_groups(np.vstack([binds, weighs]), curved):
        bounding, held = binds[:, own].any(axis=1), weighs[:, own].any(axis=1)
        parts.append(Part(basis[:, own], Q[own, own], rows[bounding, own], forms[held, own], limit.powers[held]))
    return parts


def joined_groups(binds: Mask, curved: Mask) -> list[Indices]:
    """The classes of coordinates that a constraint or the Hessian joins."""
    joined = binds.T @ binds | curved | np.eye(len(curved), dtype=bool)
    while ((wider := joined @ joined) != joined).any():
        joined = wider
    return [np.flatnonzero(row) for row in np.unique(joined, axis=0)]
