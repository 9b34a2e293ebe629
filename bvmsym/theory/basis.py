"""The coordinates of the limit: x = x* + σW₀u₀ + γW₁u₁ + σ²W₂u₂ + γ²W₃u₃."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import sympy

from bvmsym.algebra.cones.cone import facets, unit_leading
from bvmsym.algebra.fields.elimination import ROUNDING, Elimination, Sized
from bvmsym.algebra.fields.floats import Floats
from bvmsym.algebra.matrix import Matrix, beside, stack
from bvmsym.algebra.quadratic import gram, orthogonal
from bvmsym.arrays import Array
from bvmsym.model.truth import Truth
from bvmsym.theory.blocks import DATA_CURVATURE, NESTED, PRIOR_CURVATURE, PRIOR_SLOPE, Block, Dims
from bvmsym.theory.faces import Faces
from bvmsym.theory.solution import Solution


@dataclass(frozen=True, eq=False)
class Basis:
    """Four blocks of columns in the field. With `normalised`, each column of block 1 stands for its unit vector.

    Square roots thus enter only when a SymPy matrix is asked for.
    """

    blocks: tuple[Matrix, Matrix, Matrix, Matrix]
    normalised: bool = False
    prior_is_fixed: bool = False

    @property
    def dims(self) -> Dims:
        W0, W1, W2, W3 = self.blocks
        return W0.width, W1.width, W2.width, W3.width

    def places(self, k: int) -> slice:
        """Where block k lies among the p coordinates."""
        return slice(sum(self.dims[:k]), sum(self.dims[: k + 1]))

    @cached_property
    def block_of(self) -> tuple[Block, ...]:
        """For each coordinate, its block."""
        return tuple(block for block in Block for _ in range(self.dims[block]))

    def scale(self, block: Block) -> sympy.Expr:
        return block.scale_under(self.prior_is_fixed)

    def size(self, block: Block, sigma: float, gamma: float) -> float:
        return block.size(sigma, 1.0 if self.prior_is_fixed else gamma)

    def sizes(self, sigma: float, gamma: float) -> Array:
        """Each coordinate's scale, as a number."""
        return np.repeat([self.size(block, sigma, gamma) for block in Block], self.dims)

    @cached_property
    def whole(self) -> Matrix:
        return beside(*self.blocks)

    @cached_property
    def dual(self) -> Matrix:
        """Rows that read a step's coordinates: the inverse of `whole`, on the domain's span."""
        W = self.whole
        return W.inverse() if W.height == W.width else W.T.divide(W.identity(W.width)).T

    @cached_property
    def factors(self) -> tuple[sympy.Expr, ...]:
        """For each of the p columns, the positive number that turns it into the column of W."""
        factors = [sympy.S.One] * self.whole.width
        if self.normalised:
            W1 = self.blocks[PRIOR_CURVATURE]
            factors[self.places(PRIOR_CURVATURE)] = [
                1 / W1.field.root(square) for square in ((W1 * W1).T @ W1.ones(W1.height)).to_sympy()
            ]
        return tuple(factors)

    def to_sympy(self, k: int) -> sympy.ImmutableMatrix:
        if k not in self._written:
            self._written[k] = self._write(k)
        return self._written[k]

    @cached_property
    def _written(self) -> dict[int, sympy.ImmutableMatrix]:
        return {}

    def _write(self, k: int) -> sympy.ImmutableMatrix:
        block, factors = self.blocks[k].to_sympy(), self.factors[self.places(k)]
        if not (k == PRIOR_CURVATURE and self.normalised):
            return block
        return sympy.ImmutableMatrix(*block.shape, lambda i, j: block[i, j] * factors[j])


def orthonormal_block(basis: Basis, equations: Matrix, constraints: Matrix) -> Basis:
    """Make block 1, the null space of the equations, orthonormal, with the directions that no constraint sees first.

    A column that carries a one-sided constraint is signed so that it reads ≥ 0, and any other so that it starts
    with a positive entry.
    """
    W0, W1, W2, W3 = basis.blocks
    seen = constraints @ W1
    free = seen.null_space if seen.is_constant() else seen.zeros(W1.width, 0)
    unit = W1.identity(W1.width)
    columns = W1 @ beside(free, unit[:, unit.independent_rows(free.T)])
    columns = _orthogonal_in_floats(columns, equations) if W1.field.rounds else orthogonal(columns)
    columns = unit_leading(columns.T).T
    own, signs = columns.signs(), (constraints @ columns).signs()
    one_sided = (signs > 0).any(axis=0) != (signs < 0).any(axis=0)
    negative = np.where(one_sided, signs.sum(axis=0), own[(own != 0).argmax(axis=0), np.arange(W1.width)]) < 0
    return Basis((W0, columns * Matrix.of(W1.field, [np.where(negative, -1, 1)]), W2, W3), normalised=True)


def _orthogonal_in_floats(columns: Matrix, equations: Matrix) -> Matrix:
    """Only rounding is dropped. The small entries still lose digits, which the equations then restore."""
    found, E = orthogonal(Matrix(Floats(ROUNDING), columns.entries)).floats, equations.floats
    error = Elimination(E, columns.field.tolerance).solve(Sized.of(E @ found)).values
    return columns.like(found - error * (found != 0))


def constraint_basis(truth: Truth, solution: Solution, faces: Faces) -> Basis:
    """The basis in which the first independent facets of each block's cone are coordinates.

    Rows of A complete block 0, unknowns block 1, and kinks block 3. In blocks 0 and 1, the directions that a facet
    sees are made orthogonal to the free ones under the Gaussian's precision, which makes them independent.
    """
    A = truth.model.A
    unit = A.identity(A.width)
    extra = {
        DATA_CURVATURE: A[truth.row_order[truth.curved[truth.row_order]]],
        PRIOR_CURVATURE: unit,
        PRIOR_SLOPE: unit_leading(truth.model.K[np.flatnonzero(solution.sides == 0)]),
    }
    constraints, levels = faces.bounds
    coordinates, bound = {}, {}
    for k in NESTED:
        span, rows = faces.span(k), constraints[levels == k]
        with A.field.unrecorded():  # any choice that can be inverted is valid
            if k is PRIOR_SLOPE and rows.height > faces.dims[k]:  # a facet at c = 0 may be redundant when c > 0
                joint = facets(stack(rows, faces.rows[faces.levels == DATA_CURVATURE]) @ faces.F0.span)
                rows = rows[joint[joint < rows.height]]
            if rows.height > faces.dims[k] or (k.is_gaussian and rows.height > 1):
                rows = rows[facets(rows @ span)]
            candidates = stack(rows, extra[k] if k in extra and faces.dims[k] else A[:0])
            chosen = (candidates @ span).independent_rows()
        if len(chosen) != faces.dims[k]:
            raise A.field.contradiction(f"block {k:d} of the limit seems to have another dimension than its faces give")
        coordinates[k], bound[k] = candidates[chosen], int((chosen < rows.height).sum())

    E = truth.model.E
    inverse = stack(*(coordinates[k] for k in Block), E[E.independent_rows()]).inverse()
    ends = np.cumsum(faces.dims)
    W0, W1, W2, W3 = (inverse[:, end - width : end] for end, width in zip(ends, faces.dims, strict=True))
    if 0 < bound[DATA_CURVATURE] < W0.width:
        loading = truth.design @ W0
        W0 = _decoupled(W0, bound[DATA_CURVATURE], loading, loading * truth.H)
    if 0 < bound[PRIOR_CURVATURE] < W1.width:
        W1 = _decoupled(W1, bound[PRIOR_CURVATURE], W1, solution.B @ W1)
    return Basis((W0, W1, W2, W3), prior_is_fixed=faces.prior_is_fixed)


def _decoupled(block: Matrix, bound: int, images: Matrix, weighted: Matrix) -> Matrix:
    """The Gaussian's precision, in the block's coordinates, is imagesᵀ weighted."""
    free = block[:, bound:]
    shear = gram(images[:, bound:], weighted[:, bound:]).divide(images[:, bound:].T @ weighted[:, :bound])
    return beside(block[:, :bound] - free @ shear, free)
