"""Polyhedral cones: their faces, spans and facets."""

from __future__ import annotations

from functools import cached_property

import numpy as np

from bvmsym.algebra.cones.polyhedra import implied
from bvmsym.algebra.fields.field import Field
from bvmsym.algebra.fields.rationals import RATIONALS
from bvmsym.algebra.fields.scaling import balanced
from bvmsym.algebra.matrix import Matrix, beside, stack
from bvmsym.algebra.programmes.least_squares import stuck_rows
from bvmsym.algebra.programmes.optimise import optimum_of
from bvmsym.algebra.programmes.programme import Programme
from bvmsym.arrays import Indices, Mask

PRUNE_UP_TO = 40  # rows of a cone that is not simplicial, up to which each is tested by its own programme
FAINT = 1e-4  # a balanced entry, a product of a few of which is lost in rounding


class Cone:
    """{z : rows @ z ≥ 0 and cuts @ z = 0}."""

    def __init__(self, rows: Matrix, cuts: Matrix | None = None, known: Mask | None = None) -> None:
        self.rows = rows
        self.cuts = rows[:0] if cuts is None else cuts
        self._known = np.zeros(rows.height, dtype=bool) if known is None else known

    def cut(self, normals: Matrix) -> Cone:
        """The part of the cone on which the normals vanish."""
        return Cone(self.rows, stack(self.cuts, normals), self.vanishing) if normals.height else self

    def face(self, tight: Mask) -> Cone:
        """The face on which the marked rows vanish."""
        return Cone(self.rows, self.cuts, self.vanishing | tight) if (tight & ~self.vanishing).any() else self

    @property
    def vanishing(self) -> Mask:
        """The rows that are zero on the whole cone."""
        return self._hull[0]

    @property
    def equations(self) -> Matrix:
        """A matrix whose null space is the cone's span."""
        return self._hull[1]

    @cached_property
    def _hull(self) -> tuple[Mask, Matrix]:
        vanishing = _forced_by_signs(self.rows, self.cuts, self._known)
        equations, rest = stack(self.cuts, self.rows[vanishing]), self.rows[~vanishing]
        if not rest.height or equations.rank == equations.width:
            return np.ones_like(vanishing), equations
        if stack(equations, rest).rank == equations.rank + rest.height:
            return vanishing, equations
        if rest.field.rounds:
            stuck = stuck_rows(rest, equations)
            _check_faint(rest, equations, stuck, rest.field)
        else:
            stuck = ~(rest @ _inner_point(rest, equations)).nonzero_rows()
        vanishing[~vanishing] = stuck
        return vanishing, stack(equations, rest[stuck]) if stuck.any() else equations

    @property
    def span(self) -> Matrix:
        return self.equations.null_space

    @property
    def dimension(self) -> int:
        return self.rows.width - self.equations.rank

    def inner_point(self) -> Matrix:
        """A point at which every row is positive that can be."""
        return _inner_point(self.rows, self.cuts)

    def ray(self, rising: Matrix | None = None) -> Matrix | None:
        """A non-zero point of the cone, or None where it has none. `rising` is a row that must be 1 there."""
        if not self.dimension:
            return None
        if self.vanishing.all():
            line = self.span[:, :1]
            return line if line.signs()[line.nonzero_rows()][0] > 0 else -line
        rows, p = self.rows[~self.vanishing], self.rows.width
        # The shortest such point is unique, so the answer does not depend on the solver.
        equations = stack(self.equations, rows.ones(rows.height).T @ rows if rising is None else rising)
        levels = stack(rows.zeros(self.equations.height), rows.ones(1))
        return optimum_of(
            Programme(rows.identity(p), rows.zeros(p), equations, levels, rows, rows.zeros(rows.height))
        ).x


def facets(rows: Matrix) -> Indices:
    """Rows that suffice to define the solid cone {rows @ z ≥ 0}, the first among equals.

    None of them is redundant, unless the cone is not simplicial and has more than `PRUNE_UP_TO` distinct rows.
    """
    kept = distinct_directions(rows)
    simplicial = simplicial_generators(rows[kept])
    if simplicial is not None:
        return kept[simplicial]
    for row in kept[::-1] if len(kept) <= PRUNE_UP_TO else ():
        others = kept[kept != row]
        if follows_from(rows[others], rows[[row]]).all():
            kept = others
    return kept


def follows_from(rows: Matrix, claims: Matrix) -> Mask:
    """Which claims are non-negative on the cone {rows @ z ≥ 0}."""
    return implied(rows, rows.zeros(rows.height), claims, rows.zeros(claims.height))


def one_sign(rows: Matrix, forms: Matrix) -> Indices:
    """For each non-zero form, the sign that it keeps on the solid cone {rows @ z ≥ 0}, or 0 where it takes both."""
    signs = np.zeros(forms.height, dtype=int)
    bound = ~(forms @ rows.null_space).nonzero_rows()
    signs[bound] = follows_from(rows, forms[bound]).astype(int) - follows_from(rows, -forms[bound])
    return signs


def distinct_directions(rows: Matrix) -> Indices:
    """The non-zero rows that are not positive multiples of an earlier one."""
    filled = np.flatnonzero(rows.nonzero_rows())
    return filled[np.unique(first_alike(rows[filled]))]


def summed_by_direction(rows: Matrix) -> Matrix:
    """Non-zero rows with the same Σ |row @ z|, none of them a multiple of another."""
    if not rows.height:
        return rows
    signs = rows.signs()
    rows = rows * Matrix.of(rows.field, signs[np.arange(rows.height), (signs != 0).argmax(axis=1)].tolist())
    first = first_alike(rows)
    return Matrix.of(rows.field, (np.unique(first)[:, None] == first).astype(int)) @ rows


def first_alike(rows: Matrix) -> Indices:
    """For each row, the first of which it is a positive multiple."""
    units, first = unit_leading(rows), dict[tuple[object, ...], int]()
    entries = units.entries.copy()
    entries[units.pattern] = rows.field.merged(entries[units.pattern])
    return np.array([first.setdefault(tuple(row), i) for i, row in enumerate(entries.tolist())], dtype=np.intp)


def unit_leading(rows: Matrix) -> Matrix:
    """Non-zero rows, each scaled by a positive number so that its first entry is 1 or -1.

    With parameters it is the first constant entry, or the only one: a choice that holds for all their values.
    """
    if not rows.height:
        return rows
    usable = rows.pattern & (rows.field.is_constant(rows.entries) | (rows.pattern.sum(axis=1) == 1)[:, None])
    usable[usable] = rows.field.nonzero(rows.entries[usable])
    leading = rows.like(
        np.where(usable.any(axis=1), rows.entries[np.arange(rows.height), usable.argmax(axis=1)], rows.field.one)
    )
    return rows / (leading * Matrix.of(rows.field, leading.signs()))


def simplicial_generators(rows: Matrix) -> Indices | None:
    """Independent rows of which every row is a non-negative combination, or None where there are none.

    The rows must be distinct directions that generate a pointed cone. Scaled to lie in one hyperplane they then
    fill a simplex, if they can; the longest is a vertex of it, and stays one when other vertices are eliminated.
    """
    if rows.rank == rows.height:
        return np.arange(rows.height)
    with rows.field.unrecorded():
        generators = _vertices(rows)
    if rows[generators].T.divide(rows.T).nonnegative().all():
        return generators
    if rows.field.has_parameters:  # a failure rests on the search as well
        _vertices(rows)
    return None


def _vertices(rows: Matrix) -> Indices:
    if rows.field.rounds:  # lengths need common units
        rows = rows.like(balanced(rows.floats)[0])
    inside = rows.ones(rows.width) if rows.nonnegative().all() else _inner_point(rows, rows[:0])
    if not (heights := rows @ inside).pattern.all():
        raise rows.field.contradiction("a cone that has an interior seems to have none")
    left, chosen = rows / heights, []
    for _ in range(rows.rank):
        if not left.pattern.any():
            raise rows.field.contradiction("a cone's rank is in doubt")
        longest = int((-(left * left) @ left.ones(left.width)).least()[0])
        usable = np.abs(left.floats[longest]) if rows.field.rounds else left.field.nonzero(left.entries[longest])
        column = int(usable.argmax())
        left = left - left[:, [column]] @ (left[[longest]] / left[[longest], [column]])
        chosen.append(longest)
    return np.sort(chosen)


def _check_faint(rows: Matrix, equations: Matrix, stuck: Mask, field: Field) -> None:
    """Entries as faint as a blur's tails are lost in sums, where they may break a tie. Rationals keep them."""
    scaled = np.abs(balanced(stack(rows, equations).floats)[0])
    if field.strict and not field.large and (scaled[scaled > 0] < FAINT).any():
        cuts = equations[equations.independent_rows()]
        rows, cuts = (Matrix(RATIONALS, field.to_rationals(M.entries)) for M in (rows, cuts))
        if (Cone(rows, cuts).vanishing != stuck).any():
            raise field.contradiction("a cone's dimension rests on a term that is lost in the rounding of larger ones")


def _forced_by_signs(rows: Matrix, cuts: Matrix, known: Mask) -> Mask:
    """Rows that are known to vanish, with the bounds that a cut of one sign over bounded coordinates forces."""
    vanishing = known.copy()
    bounds = np.flatnonzero(rows.pattern.sum(axis=1) == 1)
    if not (len(bounds) and cuts.height):
        return vanishing
    columns = rows.pattern[bounds].argmax(axis=1)
    side = np.zeros(rows.width, dtype=np.int8)
    side[columns] = rows.field.signs(rows.entries[bounds, columns])
    bounded = cuts[~(cuts.pattern & (side == 0)).any(axis=1)]
    terms = bounded[rows.field.is_constant(bounded.entries).all(axis=1)].signs() * side
    one_sign = (terms >= 0).all(axis=1) | (terms <= 0).all(axis=1)
    vanishing[bounds] |= terms[one_sign][:, columns].any(axis=0)
    return vanishing


def _inner_point(rows: Matrix, cuts: Matrix) -> Matrix:
    """A point of the cone at which every row is positive that can be: maximise Σt with rows @ z ≥ t, 0 ≤ t ≤ 1."""
    m, p = rows.height, rows.width
    t = beside(rows.zeros(m, p), rows.identity(m))
    programme = Programme(
        None,
        stack(rows.zeros(p), -rows.ones(m)),
        beside(cuts, rows.zeros(cuts.height, m)),
        rows.zeros(cuts.height),
        stack(beside(rows, -rows.identity(m)), t, -t),
        stack(rows.zeros(2 * m), -rows.ones(m)),
    )
    with rows.field.unrecorded():
        optimum = optimum_of(programme)
    if rows.field.has_parameters:  # only the signs matter, and not the programme's unit margins
        programme.record_equations(optimum)
        stack(rows @ optimum.x[:p], optimum.zeta[:m]).record_signs()
    return optimum.x[:p]
