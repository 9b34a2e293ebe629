"""A model's domain in one field, with the equalities that its inequalities imply set apart."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from bvmsym.algebra.cones.cone import Cone
from bvmsym.algebra.cones.polyhedra import implied
from bvmsym.algebra.crowding import crowded_rows
from bvmsym.algebra.fields.elimination import ROUNDING
from bvmsym.algebra.fields.floats import Floats
from bvmsym.algebra.matrix import Matrix, beside, stack
from bvmsym.arrays import Indices, Mask
from bvmsym.errors import EmptyInteriorError, ImproperPosteriorError, InputError
from bvmsym.inputs.phrases import listed
from bvmsym.inputs.reading import Reading
from bvmsym.inputs.table import Table
from bvmsym.model.noise.noise import Noise


@dataclass(frozen=True, eq=False)
class Region:
    """Cx ≥ d and Ex = e, with a point at which every row of C is slack.

    C holds the user's rows that are not constant on the domain, and then the family's bounds that those do not imply.
    E holds the user's equalities, then the family's, and then the inequalities that can only hold with equality.
    """

    C: Matrix
    d: Matrix
    E: Matrix
    e: Matrix
    own_rows: Indices
    """For each of the first rows of C, its place among the rows that the user gave."""
    family_rows: Indices
    """For each of the others, its place in `family_bounds`."""
    powers: Matrix
    """αᵢ - 1 for each row of C, so that the prior's weight is ∏ (Cᵢx - dᵢ)^(αᵢ - 1)."""

    @property
    def weighted(self) -> Mask:
        """The rows of C that carry a power."""
        return self.powers.pattern[:, 0]

    @property
    def dimension(self) -> int:
        return self.E.width - self.E.rank


def read_region(tables: Mapping[str, Table], noise: Noise, A: Matrix, offset: Matrix, read: Reading) -> Region:
    C, d = read.matrix(tables["C"]), read.matrix(tables["d"])
    E, e = (read.matrix(tables["E"]), read.matrix(tables["e"])) if "E" in tables else (C[:0], d[:0])
    if noise.sums_to_one:
        total = beside(A.ones(A.height).T @ A, A.ones(1) - A.ones(A.height).T @ offset)
        total = total[total.independent_rows(beside(E, e))]  # a simplex may say it already
        E, e = stack(E, total[:, :-1]), stack(e, total[:, -1:])
    if E.height and E.solve(e) is None:
        sums = " The multinomial means must sum to 1, and that is one of them." * noise.sums_to_one
        raise EmptyInteriorError(f"The domain is empty: its equalities contradict one another.{sums}")

    own_rows = np.flatnonzero(C.nonzero_rows() | (d.signs()[:, 0] > 0))
    C, d, names = C[own_rows], d[own_rows], [f"row {i + 1} of C" for i in own_rows]
    stuck = _stuck(C, d, E, e, names)
    rows, levels = _bounds_as_read(tables, noise, A, offset)
    needed = ~implied(C, d, rows, levels)
    if E.height and needed.any():
        needed[needed] = ~implied(stack(C, E, -E), stack(d, e, -e), rows[needed], levels[needed])
    family_rows, own = np.flatnonzero(needed), len(own_rows)
    if needed.any():
        names += [f"the {noise.name} mean's bound in row {i % A.height + 1} of A" for i in family_rows]
        C, d = stack(C, rows[needed]), stack(d, levels[needed])
        stuck = _stuck(C, d, E, e, names)
    if stuck.any():
        implicit = C[stuck].independent_rows(E)
        E, e = stack(E, C[stuck][implicit]), stack(e, d[stuck][implicit])
    if E.height and E.rank == E.width:
        raise EmptyInteriorError("The domain is a single point, so nothing is unknown.\nRelax a constraint.")

    varies = (C @ E.null_space).nonzero_rows() if E.height else ~stuck
    C, d, own_rows, family_rows = C[varies], d[varies], own_rows[varies[:own]], family_rows[varies[own:]]
    powers = C.zeros(C.height)
    if "alpha" in tables:
        if not read.is_positive(read.entries(tables["alpha"])).all():
            raise InputError("Every entry of alpha must be positive, and at this point one is not.")
        powers = (read.matrix(tables["alpha"])[own_rows] - C.ones(len(own_rows))).scattered(
            slice(len(own_rows)), C.height
        )
    region = Region(C, d, E, e, own_rows, family_rows, powers)
    check_integrable(region)
    return region


def family_bounds(noise: Noise, A: Matrix, offset: Matrix) -> tuple[Matrix, Matrix]:
    """The family's bounds on Ax + offset, as rows @ x ≥ levels: all rows for one bound, then all for the next."""
    rows, levels = A[:0], offset[:0]
    for bound in noise.bounds:
        level = Matrix.of(A.field, [bound.level]) - offset
        rows, levels = stack(rows, A if bound.side > 0 else -A), stack(levels, level if bound.side > 0 else -level)
    return rows, levels


def _bounds_as_read(tables: Mapping[str, Table], noise: Noise, A: Matrix, offset: Matrix) -> tuple[Matrix, Matrix]:
    """In floats, an offset next to its bound would leave a level with few digits, so it is subtracted exactly."""
    rows, levels = family_bounds(
        noise, A, offset if not A.field.rounds or not any(b.level for b in noise.bounds) else A.zeros(A.height)
    )
    if A.field.rounds and any(bound.level for bound in noise.bounds):
        offsets = tables["offset"].to_sympy()
        levels = Matrix.of(A.field, [bound.side * (bound.level - value) for bound in noise.bounds for value in offsets])
    return rows, levels


def _stuck(C: Matrix, d: Matrix, E: Matrix, e: Matrix, names: list[str]) -> Mask:
    """The rows of C that hold with equality on the whole domain. It refuses an empty one."""
    if C.field.rounds:  # a domain is thin by choice, so only rounding is forgiven
        C, d, E, e = (Matrix(Floats(ROUNDING), M.entries) for M in (C, d, E, e))
    if not E.height and (closed := _closed_sides(C, d)) is not None:
        return closed
    if stack(E, C).rank == E.rank + C.height:
        return np.zeros(C.height, dtype=bool)
    if (
        E.height and E.is_constant() and ((C @ E.T @ (E @ E.T).divide(e) - d).signs() > 0).all()
    ):  # as a simplex's centre is
        return np.zeros(C.height, dtype=bool)
    stuck = _homogeneous(C, d, E, e).vanishing
    if stuck[-1]:
        impossible = [names[i] for i in np.flatnonzero(~C.nonzero_rows())]
        cause = f"{listed(impossible)} can never hold" if impossible else "no x meets all of its constraints"
        raise EmptyInteriorError(f"The domain is empty: {cause}.\nCheck the signs: the domain is Cx ≥ d.")
    return stuck[:-1]


def _homogeneous(C: Matrix, d: Matrix, E: Matrix, e: Matrix) -> Cone:
    """The multiples of (x, 1) for x in the polyhedron. Its last row is the multiple."""
    return Cone(stack(beside(C, -d), beside(C.zeros(1, C.width), C.ones(1))), beside(E, -e))


def inner_point_of(region: Region) -> Matrix:
    lifted = _homogeneous(region.C, region.d, region.E, region.e).inner_point()
    return lifted[:-1] / lifted[-1:]


def _closed_sides(C: Matrix, d: Matrix) -> Mask | None:
    """For a box that is not empty, the bounds that meet their opposites."""
    if C.field.has_parameters or (C.pattern.sum(axis=1) != 1).any():
        return None
    unknowns = C.pattern.argmax(axis=1)
    weights = C.like(C.entries[np.arange(C.height), unknowns])
    bounds, sides = d / weights, weights.signs()
    lower, upper = np.nonzero((unknowns[:, None] == unknowns) & (sides > 0) & (sides.T < 0))
    widths = (bounds[upper] - bounds[lower]).signs()[:, 0]
    return None if (widths < 0).any() else np.isin(np.arange(C.height), [lower[widths == 0], upper[widths == 0]])


def check_integrable(region: Region) -> None:
    C, d, E, e = region.C, region.d, region.E, region.e
    with C.field.unrecorded():
        if not region.weighted.any() or (region.powers.is_constant() and region.powers.nonnegative().all()):
            return

    def meet(rows: Indices) -> bool:
        both, levels = stack(E, C[rows]), stack(e, d[rows])
        return both.solve(levels) is not None and not _homogeneous(C, d, both, levels).vanishing[-1]

    # Constraints that meet have the same rank as forms in (x, 1), and a simplex's are then independent.
    along = beside(C, -d) @ beside(E, -e).null_space if E.height else beside(C, -d)
    if (rows := crowded_rows(along, region.powers, meet)) is not None:
        names = listed([str(i + 1) for i in region.own_rows[rows]])
        raise ImproperPosteriorError(
            f"The prior's weight has no finite integral where rows {names} of C meet: their 1 - α add up to at least "
            f"their rank, {along[rows].rank}.\nRaise some α."
        )
