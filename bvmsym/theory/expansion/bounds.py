"""The constraints that x* meets, rescaled: each is its limit ℓ plus a small move m."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import sympy

from bvmsym.algebra.cones.cone import PRUNE_UP_TO, Cone, facets, first_alike, one_sign
from bvmsym.algebra.crowding import crowded_rows
from bvmsym.algebra.matrix import Matrix, stack
from bvmsym.arrays import Indices, Mask
from bvmsym.errors import NoPredictionError
from bvmsym.theory.blocks import NESTED, Block
from bvmsym.theory.expansion.exponent import log_derivatives
from bvmsym.theory.expansion.monomials import ONE, SCALES, C, unswamped
from bvmsym.theory.expansion.terms import Pieces, Term, pieces, taylor
from bvmsym.theory.limit import ConeLaw, Forms, limits_of

MOVING = "a bound that is still moving"


@dataclass(frozen=True, eq=False)
class Facet:
    """It moves by the least m among the constraints whose limit it is."""

    limit: Forms
    moves: tuple[tuple[Term, ...], ...]


@dataclass(frozen=True, eq=False)
class Corner:
    """A constraint that is redundant in the limit, and cuts off mass of order mᵏ at the face that it touches."""

    limit: Forms
    move: tuple[Term, ...]
    power: sympy.Expr
    is_weighted: bool

    @property
    def order(self) -> sympy.Expr:
        return order_of(self.move) ** self.power


def order_of(terms: tuple[Term, ...]) -> sympy.Expr:
    sizes = [term.size for term in terms]
    return sympy.Add(*(size.written for size in unswamped(sizes, sizes)))


@dataclass(frozen=True, eq=False)
class Bounds:
    law: ConeLaw
    c_is_positive: bool
    c_lags: bool
    """Whether the limit's c may differ from σ/γ². The difference then moves the constraints of block 3."""

    @cached_property
    def _given(self) -> tuple[Matrix, Matrix]:
        """The rows on the basis's coordinates, and their powers. Counts in a dark row are a weight on that row."""
        law, model = self.law, self.law.truth.model
        active, seen = law.solution.active, np.flatnonzero(law.counts)
        counts = Matrix.of(model.field, [law.counts[j] for j in seen])
        return stack(model.C[active], model.A[seen]) @ law.basis.whole, stack(model.powers[active], counts)

    @cached_property
    def levels(self) -> Indices:
        rows, basis = self._given[0], self.law.basis
        moves = [rows[:, basis.places(block)].nonzero_rows() for block in NESTED[:0:-1]]
        return np.select(moves, NESTED[:0:-1], default=NESTED[0])

    @cached_property
    def limits(self) -> Forms:
        return Forms(limits_of(self.law.basis, self._given[0], self.levels), self.levels)

    def move(self, row: int) -> Pieces:
        """Of a constraint as it was given."""
        block = Block(self.levels[row])
        found = pieces(self._given[0][[row]], self.law.basis, NESTED[: NESTED.index(block)], SCALES[block])
        return [(size, form) for size, form in found if size != C or self.c_lags]

    def limit(self, row: int) -> Forms:
        return Forms(self.limits.rows[[row]], self.levels[[row]])

    def weight(self, degree: int) -> Iterator[Term]:
        """Of -(α - 1) log(1 + m/ℓ)."""
        powers, cause = self._given[1], "a weight whose bound is still moving"
        for row in np.flatnonzero(self._weighted & self._moving).tolist():
            derivatives = log_derivatives(powers[[row]], degree)
            yield from taylor(cause, ONE, derivatives, [(self.move(row), degree)], divisor=self.limit(row))

    @cached_property
    def facets(self) -> tuple[Facet, ...]:
        """Those that move."""
        found = []
        for members in self._alike[0]:
            if not self._moving[members].any():
                continue
            moves = tuple(map(self._terms, members))
            if self._weighted[members].any():
                alpha = 1 + sum(self._given[1][members].to_sympy())
                order = order_of(sum(moves, ())) ** sympy.Min(alpha, 1)
                raise NoPredictionError("A facet that carries a weight is still moving.", order)
            if self._weighted.any():
                forms, powers = self._rows[self._weighted], self._given[1][self._weighted]
                if crowded_rows(forms @ self._rows[members[:1]].null_space, powers) is not None:
                    raise NoPredictionError("The weight is too heavy to integrate over a facet that is still moving.")
            first = self.limit(members[0])
            found.append(Facet(Forms(first.rows / self._length(members[0]), first.levels), moves))
        return tuple(found)

    @cached_property
    def corners(self) -> tuple[Corner, ...]:
        found, rows = [], self._rows
        for row in (row for members in self._alike[1] for row in members[self._moving[members]].tolist()):
            cone = rows[[members[0] for members in self._alike[0]]]
            move = tuple(
                term for term in self._terms(row) if self._weighted[row] or one_sign(cone, term.factors[0]).item() <= 0
            )
            face = Cone(rows, rows[[row]])
            power = rows.width - face.dimension + sum(self._given[1][face.vanishing].to_sympy(), sympy.S.Zero)
            limit = Forms(self.limits.rows[[row]] / self._length(row), self.levels[[row]])
            corner = Corner(limit, move, power, bool(self._weighted[row]))
            if corner.is_weighted and (power - 1).is_positive is not True:
                raise NoPredictionError(
                    "A weighted bound is still moving at a face where its pole matters.", corner.order
                )
            found += [corner] * bool(move)
        return tuple(found)

    @cached_property
    def _rows(self) -> Matrix:
        return self.law.at(self.limits, self.c_is_positive)

    @cached_property
    def _weighted(self) -> Mask:
        return self._given[1].pattern[:, 0]

    @cached_property
    def _moving(self) -> Mask:
        return np.array([bool(self.move(row)) for row in range(len(self.levels))], dtype=bool)

    @cached_property
    def _alike(self) -> tuple[list[Indices], list[Indices]]:
        """The constraints that share each limit: for the cone's facets, and for the limits that are redundant."""
        if not self._moving.any():
            return [], []
        kept = np.union1d(facets(self._given[0]), np.flatnonzero(self._weighted))
        rows = self._rows[kept]
        first, needed = first_alike(rows), facets(rows)
        if len(needed) > max(PRUNE_UP_TO, rows.rank):
            raise NoPredictionError(f"The cone has more than {PRUNE_UP_TO} facets that depend on one another.")
        redundant = np.setdiff1d(first, needed)
        return [kept[first == row] for row in needed], [kept[first == row] for row in redundant]

    def _length(self, row: int) -> Matrix:
        """The size of the limit's last entry. Dividing by it gives constraints that are alike the same limit."""
        last = self._rows[[row], [np.flatnonzero(self._rows.pattern[row])[-1]]]
        return last * Matrix.of(last.field, last.signs())

    def _terms(self, row: int) -> tuple[Term, ...]:
        length = self._length(row)
        return tuple(Term(MOVING, size, length.ones(1), (form / length,)) for size, form in self.move(row))
