"""A law on a cone, as numbers, assembled from its independent pieces."""

from functools import cached_property, reduce
from typing import Any

import numpy as np
import sympy

from bvmsym.algebra.matrix import Matrix, beside
from bvmsym.errors import InputError
from bvmsym.numeric.density import DRAWS
from bvmsym.numeric.energy import Energy, Part, square_root
from bvmsym.numeric.estimate import Array, Estimate, error_of, estimated, to_float
from bvmsym.numeric.piece_laws import GeneralPiece, HalfLinePiece, MixturePiece, NormalPiece, PieceLaw, logarithm
from bvmsym.numeric.scalar.base import ScalarLaw
from bvmsym.numeric.scalar.closed import Point, closed
from bvmsym.numeric.scalar.sampled import Sampled
from bvmsym.numeric.scalar.tabulated import convolved
from bvmsym.theory.functional import Marginal
from bvmsym.theory.law import ConeLaw
from bvmsym.theory.pieces import Piece, Split


class NumericLaw:
    """The law of u for numerical c and ξ."""

    def __init__(self, split: Split) -> None:
        if symbols := sorted(map(str, sympy.Tuple(split.c, *split.xi).free_symbols)):
            raise InputError(f"{symbols[0]} is a symbol, and this needs numbers. Give it a value.")
        self.split, self.size = split, len(split.law.u)

    @cached_property
    def energy(self) -> Energy:
        """φ, on the cone."""
        law = self.split.law
        factors, walls = _floats(law.basis.factors), law.rows.floats.copy()
        walls[law.levels == 3, law.basis.places(0)] *= float(self.split.c)
        root = curvature_root(law, law.rows.identity(self.size)) * factors
        linear = _floats(law.linear_at(self.split.c, self.split.xi))
        return Energy(linear, (Part.square(root),), walls * factors, np.zeros(len(walls)))

    @cached_property
    def laws(self) -> dict[Piece, PieceLaw]:
        return {piece: self._law(piece) for piece in self.split.pieces}

    @property
    def method(self) -> str:
        return max((law.method for law in self.laws.values()), key=["closed form", "quadrature", "sampling"].index)

    @property
    def is_singular(self) -> bool:
        return sum(piece.size for piece in self.split.pieces) < self.size

    @cached_property
    def log_mass(self) -> Estimate:
        basis = beside(*(piece.basis for piece in self.split.pieces))
        volume = logarithm(basis.field.to_sympy(basis.volume())) + float(np.log(self._stretch).sum())
        masses = [law.log_mass for law in self.laws.values()]
        return Estimate(volume + sum(masses), sum(map(error_of, masses)))

    @cached_property
    def moments(self) -> tuple[Any, Any]:
        mean, covariance = np.zeros((2, self.size)), np.zeros((2, self.size, self.size))
        for piece, law in self.laws.items():
            (first, second), M = law.moments, self._map(piece)
            mean += M @ first, np.abs(M) @ error_of(first)
            covariance += M @ second @ M.T, np.abs(M) @ error_of(second) @ np.abs(M).T
        return estimated(*mean), estimated(*covariance)

    @property
    def mode(self) -> Array:
        return sum((self._map(piece) @ law.mode for piece, law in self.laws.items()), np.zeros(self.size))

    def draw(self, count: int, rng: np.random.Generator) -> Array:
        parts = (law.draw(count, rng) @ self._map(piece).T for piece, law in self.laws.items())
        return sum(parts, np.zeros((count, self.size)))

    def marginal(self, marginal: Marginal) -> ScalarLaw:
        named, unnamed = marginal.parts
        laws: list[ScalarLaw] = list(map(closed, named))
        rows = [(self._law(piece), float(marginal.unit) * row.floats[0]) for piece, row in unnamed]
        if all(law.method == "quadrature" for law, _ in rows):
            laws += [law.density.marginal(row) for law, row in rows]  # type: ignore[attr-defined]
            return reduce(convolved, laws) if laws else Point(0.0)
        rng = np.random.default_rng(3)
        draws = sum(law.draw(2 * DRAWS, rng) @ row for law, row in rows) + sum(law.rvs(2 * DRAWS, rng) for law in laws)
        return Sampled(np.asarray(draws)[None])

    @cached_property
    def _stretch(self) -> Array:
        return _floats(self.split.stretch)

    def _map(self, piece: Piece) -> Array:
        return self._stretch[:, None] * piece.basis.floats

    def _law(self, piece: Piece) -> PieceLaw:
        if "laws" in self.__dict__:
            return self.laws[piece]
        kind: type[PieceLaw] = GeneralPiece
        if not piece.rows.height:
            kind = NormalPiece
        elif piece.size == 1:
            kind = HalfLinePiece
        elif piece.mixture is not None:
            kind = MixturePiece
        return kind(piece, curvature_root(self.split.law, piece.basis), _floats(self.split.linear(piece)))


def curvature_root(law: ConeLaw, basis: Matrix) -> Array:
    """Rows R with |Rb|² = (basis @ b)ᵀ∇²φ(basis @ b). The products are exact, so flat directions stay flat."""
    rows, (first, second) = [np.zeros((0, basis.width))], (basis[law.basis.places(k)] for k in (0, 1))
    if first.pattern.any():
        rows.append(np.sqrt(np.maximum(law.problem.H.floats, 0)) * (law.loading @ first).floats)
    if second.pattern.any():
        rows.append(square_root(law.solution.B.floats) @ (law.basis.blocks[1] @ second).floats)
    return np.vstack(rows)


def _floats(values: Any) -> Array:
    return np.array([to_float(sympy.S(value)) for value in values])
