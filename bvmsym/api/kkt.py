"""`d.kkt`."""

from collections.abc import Iterator

import sympy

from bvmsym.api.view import View
from bvmsym.present import worked
from bvmsym.present.documents.document import Document


class KKT(View):
    """The system (13)-(14), and its solution. Iterating over it gives every relation.

    The sets hold symbols, so that no index can be misread: `S` and `S_star` hold the unknowns' own (on another
    polyhedron, each constraint's Cᵢx - dᵢ), and `Z` and `Z_star` hold y1, y2, ... for the rows of A.
    """

    def __iter__(self) -> Iterator[sympy.Rel]:
        return iter(self.relations)

    def __len__(self) -> int:
        return len(self.relations)

    def __getitem__(self, index: int) -> sympy.Rel:
        return self.relations[index]

    @property
    def lagrangian(self) -> sympy.Expr:
        return self._geometry.system.lagrangian

    @property
    def equations(self) -> tuple[sympy.Rel, ...]:
        """Stationarity, the exact data, and complementary slackness."""
        return self._geometry.system.equations

    @property
    def inequalities(self) -> tuple[sympy.Rel, ...]:
        return self._geometry.system.inequalities

    @property
    def relations(self) -> tuple[sympy.Rel, ...]:
        return self.equations + self.inequalities

    @property
    def unknowns(self) -> tuple[sympy.Symbol, ...]:
        """The symbols for x, λ, ζ and any κ."""
        system = self._geometry.system
        return system.x + system.lam + system.zeta + system.kappa

    @property
    def solution(self) -> dict[sympy.Symbol, sympy.Expr]:
        values = (*self._out(self._geometry.solution.x_star.to_sympy()), *self.lam, *self.zeta, *self.kappa)
        return dict(zip(self.unknowns, values, strict=True))

    @property
    def lam(self) -> sympy.ImmutableMatrix:
        """λ in ∇g = Aᵀλ + Cᵀζ: the one of least norm for `zeta`."""
        return self._out(self._geometry.multipliers.lam.to_sympy())

    @property
    def zeta(self) -> sympy.ImmutableMatrix:
        """ζ, with an entry for each constraint: the one of least sum, and then the lexicographically least."""
        return self._out(self._geometry.multipliers.zeta.to_sympy())

    @property
    def kappa(self) -> sympy.ImmutableMatrix:
        """For each kink |h| of g, the slope in [-1, 1] at which it enters ∇g. It is h's sign unless x* lies on it."""
        kappa = self._geometry.multipliers.kappa
        return sympy.ImmutableMatrix(0, 1, []) if kappa is None else self._out(kappa.to_sympy())

    @property
    def lam_is_unique(self) -> bool:
        return self._geometry.multipliers.lam_is_unique

    @property
    def zeta_is_unique(self) -> bool:
        return self._geometry.multipliers.zeta_is_unique

    @property
    def constraints(self) -> tuple[sympy.Expr, ...]:
        """Cx - d, in the order of ζ: the user's non-zero rows, then the family's bounds that they do not imply."""
        model = self._geometry.truth.model
        return tuple(map(model.slack, range(model.C.height)))

    @property
    def S(self) -> frozenset[sympy.Expr]:
        """The constraints with ζᵢ > 0."""
        return frozenset(self._geometry.boundary.S)

    @property
    def S_star(self) -> frozenset[sympy.Expr]:
        """The constraints that x* meets with equality."""
        return frozenset(self._geometry.boundary.S_star)

    @property
    def Z(self) -> frozenset[sympy.Symbol]:
        """The rows in which the likelihood has a slope."""
        return frozenset(self._geometry.boundary.Z)

    @property
    def Z_star(self) -> frozenset[sympy.Symbol]:
        """The rows in which Ax* + offset is zero."""
        return frozenset(self._geometry.boundary.Z_star)

    def document(self) -> Document:
        return worked.excerpt(self._derivation, worked.setup.kkt, worked.setup.boundary)
