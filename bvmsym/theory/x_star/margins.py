"""How close the decisions of a derivation in floats were."""

from dataclasses import dataclass

import numpy as np

from bvmsym.frozen import work_out
from bvmsym.theory.geometry import Geometry

CLEAR = 100  # the factor by which a pivot must clear the tolerance


@dataclass(frozen=True)
class Margins:
    tolerance: float
    nearest_tie: float
    """The least positive slack or multiplier at x*, as a share of the largest of its kind."""
    rank_margin: float
    """The least factor by which a pivot stood clear of the tolerance."""

    @property
    def rank_is_ambiguous(self) -> bool:
        return bool(self.rank_margin < CLEAR)


def margins(geometry: Geometry) -> Margins:
    geometry = geometry.lifted or geometry
    model, solution = geometry.truth.model, geometry.solution
    work_out(geometry.faces, "dims")  # so that the field has seen every rank
    if geometry.construction.applies:
        work_out(geometry.construction, "dims")
    slack = (model.C.floats @ solution.x_star.floats - model.d.floats)[~solution.active]
    lists = (np.abs(values[values != 0]) for values in (slack, solution.zeta.floats))
    tie = min((values.min() / values.max() for values in lists if len(values)), default=1)
    return Margins(model.field.tolerance, float(tie), float(model.field.rank_margin))
