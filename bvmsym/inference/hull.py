"""The affine hull of a domain with equalities, in which some of the unknowns serve as coordinates."""

from dataclasses import dataclass

from bvmsym.algebra.fields.floats import Floats
from bvmsym.arrays import Array
from bvmsym.inputs.reading import NumericReading
from bvmsym.model.model import Model
from bvmsym.model.region import Region, read_region


@dataclass(frozen=True, eq=False)
class AffineHull:
    """x = origin + axes @ z."""

    origin: Array
    axes: Array
    region: Region

    def placed(self, z: Array) -> Array:
        return self.origin + z @ self.axes.T


def affine_hull(model: Model) -> AffineHull | None:
    """None where the domain has an interior."""
    if (region := vars(model).get("rational")) is None:
        read = NumericReading(Floats())
        A, offset = read.matrix(model.tables["A"]), read.matrix(model.tables["offset"])
        region = read_region(model.tables, model.noise, A, offset, read)
    E = region.E
    return AffineHull(E.divide(region.e).floats[:, 0], E.null_space.floats, region) if E.rank else None
