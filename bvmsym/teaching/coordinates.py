"""Cones in anyone's basis, and whether two of them are the same."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import sympy

from bvmsym.algebra.cones.cone import follows_from
from bvmsym.algebra.fields.field import Field, OutsideFieldError
from bvmsym.algebra.matrix import Matrix, stack
from bvmsym.arrays import Indices, Mask
from bvmsym.errors import InputError
from bvmsym.symbols import c
from bvmsym.theory.basis import Basis
from bvmsym.theory.blocks import Block
from bvmsym.theory.faces import Faces

Fault = tuple[Any, ...]
"""Words, with mathematics between $ signs, and SymPy values."""
TRIED = (sympy.S.One, sympy.Rational(7, 3), sympy.Rational(1, 10**6), sympy.Integer(10**6))


@dataclass(frozen=True, eq=False)
class Coordinates:
    """A basis whose columns are those of `columns` times positive `factors`, which keeps roots out of the field."""

    columns: Matrix
    dims: tuple[int, ...]
    factors: tuple[sympy.Expr, ...]

    @classmethod
    def of(cls, basis: Basis, field: Field) -> "Coordinates":
        return cls(Matrix(field, basis.whole.entries), basis.dims, basis.factors)

    @property
    def block(self) -> Indices:
        """The block of each coordinate."""
        return np.repeat(list(Block), self.dims)

    @property
    def blocks(self) -> list[Matrix]:
        return [self.columns[:, self.block == k] for k in Block]

    def to_sympy(self) -> sympy.ImmutableMatrix:
        return sympy.ImmutableMatrix(self.columns.to_sympy() * sympy.diag(*self.factors))

    def equals(self, other: "Coordinates") -> bool:
        try:
            ratios = Matrix.of(self.columns.field, [[a / b for a, b in zip(self.factors, other.factors, strict=True)]])
        except OutsideFieldError:
            return False
        return (self.columns * ratios - other.columns).is_zero()

    def suits(self, faces: Faces) -> bool:
        """Whether its blocks span the true faces, so that the true limit can be written in it."""
        spans = {0: faces.F0, 1: faces.F1, 3: faces.F3}
        return self.dims == faces.dims and all(
            (self.columns.like(face.equations.entries) @ self.blocks[k]).is_zero() for k, face in spans.items()
        )


@dataclass(frozen=True, eq=False)
class RightCone:
    """Each row binds the block of its level. One of level 3 binds block 0 too, with the weight c."""

    V: Coordinates
    rows: Matrix
    levels: Sequence[int]

    @classmethod
    def papers(cls, V: Coordinates, bound: Mask) -> "RightCone":
        """V* by (22), with v₂ ≥ 0 and v₃ ≥ 0. `bound` marks the unknowns in S*."""
        bounds, slopes = V.columns[bound], V.block >= 2
        moves = {k: bounds[:, V.block == k].nonzero_rows() for k in (1, 3, 0)}
        levels = np.select(list(moves.values()), list(moves), default=-1)
        return cls(V, stack(bounds.identity(bounds.width)[slopes], bounds), [*V.block[slopes], *levels])

    @classmethod
    def true(cls, V: Coordinates, faces: Faces) -> "RightCone":
        rows, levels = faces.bounds
        return cls(V, V.columns.like(rows.entries) @ V.columns, levels.tolist())

    def at(self, c_value: sympy.Expr) -> Matrix:
        weights = [
            [c_value if (k, level) == (0, 3) else int(k == level) for k in self.V.block] for level in self.levels
        ]
        return self.rows * Matrix.of(self.rows.field, weights) if self.levels else self.rows

    def faults(self, forms: list[sympy.Expr], symbols: Sequence[sympy.Symbol], c_value: sympy.Expr) -> Iterator[Fault]:
        """How the cone on which the forms are non-negative differs from this one. A symbol for c is any c > 0."""
        claimed = [self._coefficients(form, symbols) for form in forms]
        for form in forms:
            if sympy.expand(form.xreplace(dict.fromkeys(symbols, sympy.S.Zero))) != 0:
                yield "It is not a cone: ", sympy.Ge(form, 0, evaluate=False), " has a constant term."
        if c_value.is_number:
            yield from self._differences(forms, claimed, symbols, c_value)
        elif not self._is_same_for_every_c(claimed):
            for value in TRIED:
                for fault in self._differences(forms, claimed, symbols, value):
                    yield "Take $c =$ ", value, ". ", *fault
            raise InputError("This cone cannot be marked for every c at once. Give c a number.")

    def _coefficients(self, form: sympy.Expr, symbols: Sequence[sympy.Symbol]) -> list[sympy.Expr]:
        row = [form.diff(symbol) if symbol in form.free_symbols else sympy.S.Zero for symbol in symbols]
        row = [sympy.expand(entry) if entry.has(*symbols) else entry for entry in row]
        if any(entry.has(*symbols) for entry in row):
            raise InputError(f"{form} is not a linear form in {', '.join(map(str, symbols))}.")
        return [entry / factor for entry, factor in zip(row, self.V.factors, strict=True)]

    def _matrix(self, rows: list[list[sympy.Expr]]) -> Matrix:
        entries = np.array([without_root(row)[0] for row in rows], dtype=object)
        return Matrix.of(self.rows.field, entries.reshape(-1, self.rows.width))

    def _differences(
        self, forms: list[sympy.Expr], claimed: list[list[sympy.Expr]], symbols: Sequence[sympy.Symbol], at: sympy.Expr
    ) -> Iterator[Fault]:
        right, given = self.at(at), self._matrix([[entry.xreplace({c: at}) for entry in row] for row in claimed])
        for i in np.flatnonzero(~follows_from(right, given)):
            yield "It is too small: nothing forces ", sympy.Ge(forms[i], 0, evaluate=False), "."
        scaled = [symbol * factor for symbol, factor in zip(symbols, self.V.factors, strict=True)]
        for i in np.flatnonzero(~follows_from(given, right)):
            yield "It is too large: it lacks ", sympy.Ge(right[[i]].times(scaled)[0], 0, evaluate=False), "."

    def _is_same_for_every_c(self, claimed: list[list[sympy.Expr]]) -> bool:
        """With c times block 0 as coordinates, this cone is free of c. So part each claim by its powers of c."""
        lone: list[list[sympy.Expr]] = []
        every: list[list[sympy.Expr]] = []
        for row in claimed:
            powers: dict[sympy.Expr, list[sympy.Expr]] = {}
            for j, entry in enumerate(row):
                for term in sympy.Add.make_args(sympy.expand(entry / c ** int(self.V.block[j] == 0))) if entry else ():
                    coefficient, power = term.as_coeff_exponent(c)
                    if coefficient.has(c):
                        return False
                    powers.setdefault(power, [sympy.S.Zero] * len(row))[j] += coefficient
            every += powers.values()
            lone += powers.values() if len(powers) == 1 else ()
        right = self.at(sympy.S.One)
        return bool(follows_from(right, self._matrix(every)).all() and follows_from(self._matrix(lone), right).all())


def without_root(values: Sequence[sympy.Expr]) -> tuple[list[sympy.Expr], sympy.Expr]:
    """The values divided by a square root that they share, as those of a unit vector do, and that root."""

    def root(value: sympy.Expr) -> sympy.Expr:
        parts = sympy.Mul.make_args(sympy.factor_terms(value) if value.is_Add else value)
        return sympy.Mul(*(part for part in parts if part.is_Pow and abs(part.exp) == sympy.S.Half))

    shared = root(next((value for value in values if value != 0), sympy.S.One))
    divided = [value / shared for value in values]
    return (divided, shared) if all(root(value) == 1 for value in divided) else (list(values), sympy.S.One)
