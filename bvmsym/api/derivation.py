"""`derive`, and the object that it returns."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import sympy

from bvmsym.api.assumptions import Assumptions
from bvmsym.api.kkt import KKT
from bvmsym.api.limit import Limit
from bvmsym.api.numbers import Numbers
from bvmsym.api.paper import Paper
from bvmsym.api.sections import Feedback, Presented
from bvmsym.errors import InputError, UndecidedError
from bvmsym.model.arguments import read_c
from bvmsym.model.piecewise import of_parameters
from bvmsym.model.specification import Model, require_model
from bvmsym.present.document import Document
from bvmsym.present.sections import bias_document
from bvmsym.present.stored import derivation_json
from bvmsym.present.teaching import marks_document
from bvmsym.present.worked import qualified, worked_solution
from bvmsym.theory import derive as theory
from bvmsym.theory.certificate.proof import Certificate
from bvmsym.theory.collisions import with_distinct_unknowns
from bvmsym.theory.floating import Margins, margins
from bvmsym.theory.marking import PARTS, Marker
from bvmsym.theory.sections.poisson import bias


class Derivation(Numbers):
    """The small-noise limit of one problem. It shows as a worked solution, and computes each part on first use."""

    @property
    def model(self) -> Model:
        return self._derived.model

    @property
    def x_true(self) -> sympy.ImmutableMatrix:
        """The truth, as it was read."""
        return self._out(self._analysis.problem.x_true.to_sympy())

    @property
    def y_exact(self) -> sympy.ImmutableMatrix:
        return sympy.ImmutableMatrix(self._analysis.problem.y_exact)

    @cached_property
    def x_star(self) -> sympy.ImmutableMatrix:
        """The point at which the posterior concentrates: the least of g among those that fit the exact data."""
        return self._out(self._analysis.solution.x_star.to_sympy())

    @property
    def g(self) -> sympy.Expr:
        """The prior's penalty, in the symbols `model.x`."""
        return self._analysis.problem.setting.written_g()

    @property
    def exact(self) -> bool:
        """False where x* is known only numerically."""
        return self._analysis.problem.setting.field.exact

    @property
    def margins(self) -> Margins:
        """In floats: the `tolerance`, the `nearest_tie`, the `rank_margin`, and whether `rank_is_ambiguous`."""
        if self._derived.options["arithmetic"] != "float":
            raise InputError("Only a derivation in floats has margins. This one's decisions need no tolerance.")
        return margins(self._analysis)

    @property
    def local(self) -> bool:
        """True where f or g is not known to be convex, so that the limit rests on Assumptions P and L."""
        return self._analysis.problem.setting.is_local

    @property
    def parameters(self) -> tuple[sympy.Symbol, ...]:
        """The problem's symbols, in order of name."""
        return self._derived.parameters

    @property
    def condition(self) -> sympy.Basic:
        """A condition on the parameters under which the formulas hold. It is `true` where there are none."""
        return self._derived.condition

    def at(self, values: Any) -> "Derivation":
        """The derivation with numbers in place of the symbols, which the numerical methods need."""
        return Derivation(self._derived.at(values))

    def vectorise(self, result: Any) -> Callable[..., Any]:
        """A result such as `d.x_star` or `d.paper.V[1]` as a NumPy function of the parameters.

        It takes them in order or by name, broadcasts them, and gives NaN where `d.condition` fails.
        """
        return of_parameters([(self.condition, result)], self.parameters)

    @property
    def bias(self) -> Presented:
        """Section 6.2's split of x* - x_true: `total`, `seen` by the data, `unseen`, and `decided_by_prior`."""
        return Presented(bias(self._analysis), lambda found: qualified(self._derived, bias_document(found)))

    def check(
        self,
        *,
        x_star: Any = None,
        lam: Any = None,
        zeta: Any = None,
        dims: Any = None,
        true_dims: Any = None,
        U: Any = None,
        V: Any = None,
        support: Any = None,
        true_support: Any = None,
        c: Any = 0,
    ) -> Feedback:
        """Mark any parts of an answer. Any valid multiplier or basis passes, or the first broken condition is named.

        U and V are whole matrices or four blocks. `support` is V* for the given c, as relations or text in v0, v1, ...,
        in the answer's own U or V where it has one. `true_support` is the true cone, in that basis too, or else in
        `limit.u`.
        """
        parts = zip(PARTS, (x_star, lam, zeta, dims, true_dims, U, V, support, true_support), strict=True)
        answer = {name: value for name, value in parts if value is not None}
        return Feedback(Marker(self._analysis, answer, read_c(c), self._derived.replaced).marks(), marks_document)

    @cached_property
    def assumptions(self) -> Assumptions:
        """The paper's assumptions for this problem: each proved, failing with a witness, or not established."""
        return Assumptions(self._derived)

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

    def to_json(self) -> dict[str, Any]:
        """The problem, the conclusions and the certificate, as plain data. `check_file` proves a stored copy again."""
        return derivation_json(self._derived)

    def document(self) -> Document:
        return worked_solution(self._derived)


def derive(
    model: Model, x_true: Any, at: Any = None, *, arithmetic: str = "exact", digits: int = 30, tolerance: float = 1e-9
) -> Derivation:
    """Find x*, the paper's construction, and the true limit of the posterior as the noise vanishes.

    Parameters
    ----------
    model : a `Model`.
    x_true : the point that generates the data, in the model's domain.
    at : a value for each symbol, such as {a: 2}. The formulas then hold around that point, under `d.condition`.
    arithmetic : "exact", or "float" for large or measured matrices.
    digits : the precision of an x* that has no exact form.
    tolerance : in floats, the relative size below which a number counts as zero.
    """
    truth = require_model(model).per_unknown("x_true", x_true)
    try:
        return Derivation(theory.derive(with_distinct_unknowns(model, truth), truth, at, arithmetic, digits, tolerance))
    except UndecidedError as error:
        from bvmsym.theory.atlas.family import has_atlas

        if not has_atlas(model, truth):
            raise
        raise UndecidedError(f"{error} Or list all the cases with bvm.atlas.", error.expression) from None
