"""The law of x itself as σ → 0 with γ held fixed: Section 4.2's limit."""

from functools import cached_property

import numpy as np
import sympy

from bvmsym.arrays import Array
from bvmsym.errors import InputError
from bvmsym.inputs.given import TableLike
from bvmsym.laws.estimate import Estimates, estimated
from bvmsym.laws.point import Point
from bvmsym.laws.scalar import ScalarLaw
from bvmsym.limit.component_laws import ComponentLaw
from bvmsym.limit.components import Factorisation
from bvmsym.limit.functional import Marginal
from bvmsym.limit.law import LimitLaw, Piece
from bvmsym.limit.restricted import prior_factors
from bvmsym.theory.derivation import Derivation


class SolutionSetLaw(LimitLaw):
    """The fixed prior, restricted to the solution set."""

    def __init__(self, derivation: Derivation) -> None:
        super().__init__(Factorisation(derivation.geometry.limit, sympy.S.Zero, (sympy.S.Zero,) * derivation.model.n))
        self._derivation, self.size = derivation, derivation.model.p
        self._origin = derivation.geometry.limit.origin.floats[:, 0]

    @cached_property
    def _laws(self) -> dict[Piece, ComponentLaw]:
        return {factor: self._law(factor) for factor in prior_factors(self.factorisation.law.restricted)}

    def _map(self, component: Piece) -> Array:
        return (self.factorisation.law.basis.whole @ component.basis).floats

    def mean(self) -> Estimates:
        steps = super().mean()
        return estimated(self._origin + steps, steps.error)

    def mode(self) -> Array:
        return self._origin + super().mode()

    def _draw(self, count: int, rng: np.random.Generator) -> Array:
        return self._origin + super()._draw(count, rng)

    def _logpdf(self, points: Array) -> tuple[Array, float]:
        raise InputError("This law lies on a set of no volume, so it has no density. Ask for a functional's.")

    def functional(self, w: TableLike) -> ScalarLaw:
        """The law of wᵀx."""
        row, length = self._derivation.functional_row(w)
        if row.is_zero() or (row.T @ self._derivation.geometry.faces.F3.span).nonzero_rows().item():
            return self.marginal(Marginal(self.factorisation, row, length))
        return Point(float(length) * (row.T @ self.factorisation.law.origin).floats.item())

    def coordinate(self, i: int) -> ScalarLaw:
        return self.functional(np.eye(self.size, dtype=int)[i])

    def constraints(self) -> tuple[Array, Array]:
        truth = self.factorisation.law.truth
        A, data = truth.equations.floats, (truth.equations @ truth.x_true).floats[:, 0]
        return np.vstack([truth.model.C.floats, A, -A]), np.concatenate([-truth.model.d.floats[:, 0], -data, data])
