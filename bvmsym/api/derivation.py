"""`derive`, and the object that it returns."""

from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Any

import sympy

from bvmsym.api.accuracy import Accuracy
from bvmsym.api.assumptions import Assumptions
from bvmsym.api.feedback import Feedback, Tasks
from bvmsym.api.kkt import KKT
from bvmsym.api.limit import Limit
from bvmsym.api.paper import Paper
from bvmsym.api.pictures import Pictures
from bvmsym.api.sections import Bias
from bvmsym.api.solution import Solution
from bvmsym.errors import InputError, UndecidedError
from bvmsym.formulas.piecewise import of_parameters
from bvmsym.frozen import extended, without_cached
from bvmsym.inputs.arguments import read_c
from bvmsym.inputs.given import PointLike, ScalarLike, TableLike
from bvmsym.limit.statements import certificate
from bvmsym.model.model import Model
from bvmsym.paper.sections.poisson import bias
from bvmsym.present.documents.document import Document
from bvmsym.present.shown import Shown
from bvmsym.present.stored import derivation_json
from bvmsym.teaching.marking import PARTS, Marker
from bvmsym.theory import derivation as theory
from bvmsym.theory.atlas.family import has_atlas
from bvmsym.theory.certificate.proof import Certificate
from bvmsym.theory.problem import pose
from bvmsym.theory.x_star.margins import Margins, margins


class Derivation(Shown, Pictures, Accuracy):
    """The small-noise limit of one problem. It shows as a worked solution, and computes each part on first use."""

    @property
    def x_true(self) -> sympy.ImmutableMatrix:
        """The truth, as it was read."""
        self.require_truth()
        return self.field.shown(self.geometry.truth.x_true.to_sympy())

    @property
    def y_exact(self) -> sympy.ImmutableMatrix:
        return sympy.ImmutableMatrix(self.geometry.truth.y_exact)

    @cached_property
    def x_star(self) -> sympy.ImmutableMatrix:
        """The point at which the posterior concentrates: the least of g among those that fit the exact data."""
        self.require_x_star()
        return self.field.shown(self.geometry.solution.x_star.to_sympy())

    @property
    def g(self) -> sympy.Expr:
        """The prior's penalty, in the symbols `model.x`."""
        return self.geometry.truth.model.written_g()

    @property
    def exact(self) -> bool:
        """False where x* is known only numerically."""
        return self.field.exact

    @property
    def margins(self) -> Margins:
        """In floats: the `tolerance`, the `nearest_tie`, the `rank_margin`, and whether `rank_is_ambiguous`."""
        if not self.field.rounds:
            raise InputError("Only a derivation in floats has margins. This one's decisions need no tolerance.")
        return margins(self.geometry)

    @property
    def local(self) -> bool:
        """True where f or g is not known to be convex, so that the limit rests on Assumptions P and L."""
        return self.geometry.truth.model.is_local

    def vectorise(self, result: TableLike) -> Callable[..., Any]:
        """A result such as `d.x_star` or `d.paper.V[1]` as a NumPy function of the parameters.

        It takes them in order or by name, broadcasts them, and gives NaN where `d.condition` fails.
        """
        return of_parameters([(self.condition, result)], self.parameters)

    @property
    def bias(self) -> Bias:
        """Section 6.2's split of x* - x_true: `total`, `seen` by the data, `unseen`, and `decided_by_prior`."""
        self.require_truth()
        self.require_x_star()
        return extended(Bias, bias(self.geometry), derivation=self)

    def check(
        self,
        *,
        x_star: TableLike | None = None,
        lam: TableLike | None = None,
        zeta: TableLike | None = None,
        dims: TableLike | None = None,
        true_dims: TableLike | None = None,
        U: TableLike | None = None,
        V: TableLike | None = None,
        support: TableLike | None = None,
        true_support: TableLike | None = None,
        c: ScalarLike = 0,
        scales: object = None,
        laws: object = None,
    ) -> Feedback:
        """Mark any parts of an answer. Any valid multiplier or basis passes, or the first broken condition is named.

        U and V are whole matrices or four blocks. `support` is V* for the given c, as relations or text in v0, v1, ...,
        in the answer's own U or V where it has one. `true_support` is the true cone, in that basis too, or else in
        `limit.u`. `scales` has one for each unknown, such as "gamma^2". `laws` gives linear quantities their limit
        laws, as {"x1 + x2": "Gamma(2, 1)"} does.
        """
        given = x_star, lam, zeta, dims, true_dims, U, V, support, true_support, scales, laws
        answer = {name: value for name, value in zip(PARTS, given, strict=True) if value is not None}
        return extended(Feedback, Marker(self.geometry, answer, read_c(c), self.replaced).marks())

    @property
    def tasks(self) -> Tasks:
        """What `check` can mark for this problem. `tasks.hint(part)` and `tasks.answer(part)` help with each."""
        return Tasks(self)

    @cached_property
    def assumptions(self) -> Assumptions:
        """The paper's assumptions for this problem: each proved, failing with a witness, or not established."""
        return Assumptions(self)

    @cached_property
    def kkt(self) -> KKT:
        if self.prior_is_fixed:
            raise InputError("A fixed prior minimises nothing, so there is no KKT system. Leave gamma out.")
        return KKT(self)

    @cached_property
    def paper(self) -> Paper:
        return Paper(self)

    @cached_property
    def limit(self) -> Limit:
        return Limit(self)

    @property
    def certificate(self) -> Certificate:
        """`certificate.check()` proves the limit afresh from the model and x_true, and raises if a step fails."""
        return certificate(self)

    def to_json(self) -> dict[str, Any]:
        """The problem, the conclusions and the certificate, as plain data. `check_file` proves a stored copy again."""
        return derivation_json(self)

    def solution(
        self, route: str = "both", short: bool = False, sections: str | Iterable[str] | None = None
    ) -> Solution:
        """The worked solution, as text, Markdown, LaTeX or slides.

        Parameters
        ----------
        route : "true" for the true limit, "paper" for the paper's construction, or "both".
        short : each step's result, without its working.
        sections : some of the names in `d.solution().sections`.
        """
        return Solution(self, route, short, sections)

    def to_html(self) -> str:
        """One page that needs no server and no network: the steps, one at a time, and the pictures with a σ slider."""
        return self.solution().to_html()

    def document(self) -> Document:
        return self.solution().document()

    def __getstate__(self) -> dict[str, object]:
        return without_cached(self)


def derive(
    model: Model,
    x_true: TableLike | None = None,
    at: PointLike | None = None,
    *,
    arithmetic: str = "exact",
    digits: int = 30,
    tolerance: float = 1e-9,
    y_exact: TableLike | None = None,
    gamma: ScalarLike | None = None,
) -> Derivation:
    """Find x*, the paper's construction, and the true limit of the posterior as the noise vanishes.

    Parameters
    ----------
    model : a `Model`.
    x_true : the point that generates the data, in the model's domain.
    y_exact : instead, the data without their noise. The model need not be able to fit them.
    gamma : holds the prior fixed at this scale. By default it shrinks with the noise, as in the paper.
    at : a value for each symbol, such as {a: 2}. The formulas then hold around that point, under `d.condition`.
    arithmetic : "exact", or "float" for large or measured matrices.
    digits : the precision of an x* that has no exact form.
    tolerance : in floats, the relative size below which a number counts as zero.
    """
    problem = pose(model, x_true, at, arithmetic, digits, tolerance, y_exact, gamma)
    try:
        found = theory.derive(problem)
    except UndecidedError as error:
        if problem.gamma or not has_atlas(model, problem.given):
            raise
        raise UndecidedError(f"{error} Or list all the cases with bvm.atlas.", error.expression) from None
    if (restricted := found.geometry.restricted) and not restricted.is_proved_proper:
        from bvmsym.limit.restricted_law import require_proper

        require_proper(restricted)
    return extended(Derivation, found)
