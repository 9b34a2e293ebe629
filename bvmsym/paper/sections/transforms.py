"""Checks on any V: conditions (15) with Lemma 1, formula (21), and Lemma 5."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any, cast

import numpy as np
import sympy

from bvmsym.algebra.cones.cone import follows_from
from bvmsym.algebra.fields.field import Field, OutsideFieldError
from bvmsym.algebra.fields.symbolic import Symbolic
from bvmsym.algebra.matrix import Matrix, beside
from bvmsym.algebra.quadratic import residual
from bvmsym.errors import InputError, ShapeError
from bvmsym.inputs.given import TableLike
from bvmsym.inputs.table import Table
from bvmsym.theory.blocks import Block
from bvmsym.theory.geometry import Geometry


@dataclass(frozen=True)
class Conditions:
    """Each of (15) by its statement, with whether it is met. Lemma 1 says that they make V invertible."""

    met: dict[str, bool]
    rank: int
    p: int

    @property
    def hold(self) -> bool:
        return all(self.met.values())

    @property
    def invertible(self) -> bool:
        return self.rank == self.p


def user_field(geometry: Geometry) -> Symbolic:
    """A field that holds the problem's numbers, and the square roots in a user's answer too."""
    field = geometry.truth.model.field
    if not field.exact:
        raise InputError("An answer can be checked only against an exact derivation.")
    return cast(Symbolic, field) if field.holds_irrationals else Symbolic()


def read_columns(name: str, values: TableLike, p: int, field: Field, by_rows: bool = False) -> Matrix:
    """A p × k matrix, given as such or `by_rows`. A lone vector is one column, and None or an empty list is none."""
    if values is None or 0 in getattr(values, "shape", (len(values) if isinstance(values, list | tuple) else 1,)):
        return Matrix(field, field.zeros(p, 0))
    table = Table(name, values, 2)
    turned = table.shape[1] == p if by_rows else table.shape == (1, p)
    if not turned and table.shape != (p, 1 if by_rows else table.shape[1]):
        lines = "rows" if by_rows else "columns"
        raise ShapeError(f"{name} has shape {table.shape[0]} × {table.shape[1]}, but its {lines} need {p} entries.")
    try:
        matrix = Matrix.of(field, table.exact)
    except OutsideFieldError as error:
        raise InputError(f"{name} holds {error}, which is not among the problem's numbers and symbols.") from None
    return matrix.T if turned else matrix


def read_blocks(name: str, blocks: Any, p: int, field: Field, by_rows: bool = False) -> list[Matrix]:
    """Four blocks, as a sequence or by their numbers."""
    given = [blocks.get(k) for k in Block] if isinstance(blocks, dict) and blocks.keys() <= set(Block) else blocks
    if not isinstance(given, Sequence) or len(given) != 4:
        raise ShapeError(
            f"{name} must be four blocks, such as [{name}0, {name}1, None, {name}3] or {{0: ..., 1: ...}}."
        )
    return [read_columns(f"{name}{k}", block, p, field, by_rows) for k, block in enumerate(given)]


def conditions_15(geometry: Geometry, V: Sequence[Matrix]) -> Conditions:
    dims = geometry.construction.dims
    truth, (V0, V1, V2, V3) = geometry.truth, V
    A, zeta, grad_f = (V0.like(M.entries) for M in (truth.model.A, geometry.orthant_zeta, truth.grad_f))
    met = {
        "the widths are those of (16)": tuple(block.width for block in V) == dims,
        "A_Z V₀ = 0": (A[truth.Z] @ V0).is_zero(),
        "AV₁ = 0": (A @ V1).is_zero(),
        "AV₃ = 0": (A @ V3).is_zero(),
        "AV₀ has independent columns": (A[~truth.Z] @ V0).rank == V0.width,
        "V₁ has independent columns": V1.rank == V1.width,
        "V₁ᵀζ = 0": (V1.T @ zeta).is_zero(),
        "V₃ᵀζ > 0": bool(((V3.T @ zeta).signs() > 0).all()),
        "V₂ᵀ∇f > 0": bool(((V2.T @ grad_f).signs() > 0).all()),
    }
    return Conditions(met, beside(*V).rank, A.width)


def formula_21(geometry: Geometry, corrected: bool) -> dict[int, sympy.ImmutableMatrix]:
    """V₀, V₂ and V₃ by projections. As printed, V₀ and V₂ lack the projection off ζ, and are wrong when p₃ = 1."""
    U0, _, U2, U3 = (rows.T for rows in geometry.transform.rows)

    def dual(own: Matrix, *others: Matrix) -> sympy.ImmutableMatrix:
        left = residual(own, beside(*others))
        return (left @ (own.T @ left).inverse()).to_sympy()

    # The printed P̃ projects on the other block's rows after ζ is taken out of them, and leaves ζ itself in.
    rest = [(other, U3) if corrected else (residual(other, U3),) for other in (U2, U0)]
    return {0: dual(U0, *rest[0]), 2: dual(U2, *rest[1]), 3: dual(U3, U0, U2)}


@dataclass(frozen=True)
class Lemma5:
    """For the map x → Vx of {x : xᵢ ≥ 0 for i in S} to itself."""

    criterion: bool
    """Lemma 5's: the rows of V in S are positive multiples of a permutation of those coordinates."""
    invertible: bool
    bijection: bool
    """Decided from the cones themselves. The criterion gives it only together with invertibility."""


def lemma_5(V: TableLike, S: Collection[int]) -> Lemma5:
    """`S` lists coordinates counted from 0."""
    table = Table("V", V, 2)
    table.require(table.shape[:1] * 2, "it must be square")
    M, p = read_columns("V", table, table.shape[0], Symbolic()), table.shape[0]
    chosen = np.isin(np.arange(p), list(S))
    if not chosen.any() or chosen.sum() != len(set(S)):
        raise InputError(f"S is {S}, but must list some coordinates, counted from 0 to {p - 1}.")
    signs, unit = M[chosen].signs(), M.identity(p)[chosen]
    permutes = (signs >= 0).all() and (signs.sum(axis=1) == 1).all() and (signs.sum(axis=0) == chosen).all()
    onto = M.rank == p and follows_from(unit, M[chosen]).all() and follows_from(M[chosen], unit).all()
    return Lemma5(bool(permutes), M.rank == p, bool(onto))
