"""`derive`, and the object that it returns."""

from functools import cached_property
from typing import Any

import sympy

from bvmsym.api.kkt import KKT
from bvmsym.api.limit import Limit
from bvmsym.api.numbers import Numbers
from bvmsym.api.paper import Paper
from bvmsym.model.specification import Model
from bvmsym.present.document import Document
from bvmsym.present.worked import worked_solution
from bvmsym.theory import derive as theory
from bvmsym.theory.certificate.proof import Certificate


class Derivation(Numbers):
    """The small-noise limit of one problem. It shows as a worked solution, and computes each part on first use."""

    @property
    def model(self) -> Model:
        return self._derived.model

    @property
    def x_true(self) -> sympy.ImmutableMatrix:
        """The truth, as it was read."""
        return self._analysis.problem.x_true.to_sympy()

    @property
    def y_exact(self) -> sympy.ImmutableMatrix:
        return sympy.ImmutableMatrix(self._analysis.problem.y_exact)

    @cached_property
    def x_star(self) -> sympy.ImmutableMatrix:
        """The point at which the posterior concentrates: the least of g among those that fit the exact data."""
        return self._analysis.solution.x_star.to_sympy()

    @property
    def g(self) -> sympy.Expr:
        """The prior's penalty, in the symbols `model.x`."""
        return self._analysis.problem.setting.written_g()

    @property
    def exact(self) -> bool:
        """False where x* is known only numerically."""
        return self._analysis.problem.setting.field.exact

    @cached_property
    def kkt(self) -> KKT:
        return KKT(self._derived)

    @cached_property
    def paper(self) -> Paper:
        return Paper(self._derived)

    @cached_property
    def limit(self) -> Limit:
        return Limit(self._derived)

    @property
    def certificate(self) -> Certificate:
        """`certificate.check()` proves the limit afresh from the model and x_true, and raises if a step fails."""
        return self._derived.certificate

    def document(self) -> Document:
        return worked_solution(self._derived)


def derive(model: Model, x_true: Any) -> Derivation:
    """Find x*, the paper's construction, and the true limit of the posterior as the noise vanishes.

    Parameters
    ----------
    model : a `Model`.
    x_true : the point that generates the data, in the model's domain.
    """
    return Derivation(theory.derive(model, x_true))
