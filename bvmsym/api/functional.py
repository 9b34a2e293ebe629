"""`d.functional(w)`."""

from dataclasses import replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import sympy
from numpy.typing import ArrayLike

from bvmsym.api.view import View
from bvmsym.frozen import work_out
from bvmsym.inputs.arguments import positive, read_xi
from bvmsym.inputs.given import Loss, ScalarLike, Seed, TableLike
from bvmsym.limit.components import Factorisation
from bvmsym.limit.functional import Marginal
from bvmsym.limit.statements import check_law
from bvmsym.present.documents.document import Document
from bvmsym.present.functional import functional_document
from bvmsym.theory.derivation import Derivation
from bvmsym.theory.parameters.collisions import refuse_scales
from bvmsym.theory.parameters.conditions import narrowed

if TYPE_CHECKING:
    from bvmsym.laws.scalar import ScalarLaw


class Functional(View):
    """The limit law of wᵀ(x - x*)/scale. Its moments are exact SymPy values where it has a closed form."""

    def __init__(
        self, derivation: Derivation, w: TableLike, c: ScalarLike, xi: TableLike, counts: TableLike | None
    ) -> None:
        super().__init__(derivation)
        self._given = w, c, xi, counts
        settings = derivation.read_c(0 if c is None else c), read_xi(xi, derivation.model.n)
        refuse_scales("w", derivation.model.per_unknown("w", w).expressions)
        refuse_scales("xi", settings[1])
        # With symbols, the scale and the law may rest on further signs. A fresh copy of the limit decides them afresh.
        with derivation.field.recording() as decisions:
            law = replace(derivation.limit_law(counts)) if derivation.parameters else derivation.limit_law(counts)
            self._marginal = Marginal(Factorisation(law, *settings), *derivation.functional_row(w))
            self.scale: sympy.Expr = self._marginal.scale
            """sigma**2, sigma, gamma**2 or gamma. With a fixed prior it may be 1: the law is then that of wᵀx."""
            if derivation.parameters:
                work_out(self._marginal, "parts")
        self.condition: sympy.Basic = narrowed(derivation.condition, decisions)
        """Where these results hold, for a problem with symbols. It may be narrower than the derivation's."""

    @property
    def centre(self) -> sympy.Expr:
        """wᵀx*, or 0 where the scale is 1."""
        return self._out(self._marginal.centre)

    @property
    def bias(self) -> sympy.Expr:
        """wᵀ(x* - x_true), which no amount of data removes."""
        self._derivation.require_truth()
        if self.scale == 1:
            self._derivation.require_x_star()
        return self._out(self._marginal.bias)

    @property
    def fixed_by(self) -> str:
        """It is "data" where w is constant on the solution set, so that no prior can bias it. Otherwise "prior"."""
        return "data" if self._marginal.fixed_by_data else "prior"

    @property
    def name(self) -> str | None:
        """Such as "Normal", "half-normal", "Gamma(2, 1)" or "Exp(1) + Exp(2)". None where the law has no name."""
        named, unnamed = self._marginal.parts
        return None if unnamed else " + ".join(form.name for form in named)

    @property
    def exact(self) -> bool:
        """Whether `mean` and `var` are exact."""
        factorisation = self._marginal.factorisation
        return (
            self.name is not None
            and factorisation.law.rows.field.exact
            and not sympy.Tuple(factorisation.c, *factorisation.xi).has(sympy.Float)
        )

    def density(self, t: sympy.Expr) -> sympy.Expr | None:
        """As a formula, where the law is a single named one."""
        return None if self._marginal.form is None else self._out(self._marginal.form.density(t))

    def check(self) -> None:
        """Prove the scale, and any named law, from the model alone. Raises `CertificateError`."""
        check_law(self._derivation, self._marginal)

    def mean(self) -> float | sympy.Expr:
        return self._law.mean() if self.name is None else self._out(self._marginal.mean)

    def var(self) -> float | sympy.Expr:
        return self._law.var() if self.name is None else self._out(self._marginal.variance)

    def std(self) -> float | sympy.Expr:
        return self._law.std() if self.name is None else sympy.sqrt(self.var())

    def pdf(self, t: ArrayLike) -> Any:
        return self._law.pdf(t)

    def logpdf(self, t: ArrayLike) -> Any:
        return self._law.logpdf(t)

    def cdf(self, t: ArrayLike) -> Any:
        return self._law.cdf(t)

    def sf(self, t: ArrayLike) -> Any:
        return self._law.sf(t)

    def ppf(self, q: ArrayLike) -> Any:
        return self._law.ppf(q)

    def median(self) -> float:
        return self._law.median()

    def interval(self, level: float = 0.95) -> tuple[float, float]:
        """With equal tails."""
        return self._law.interval(level)

    def shortest_interval(self, level: float = 0.95) -> tuple[float, float]:
        return self._law.shortest_interval(level)

    def rvs(self, size: int | tuple[int, ...] | None = None, random_state: Seed = 0) -> Any:
        return self._law.rvs(size, random_state)

    def estimate(self, loss: Loss = "mean") -> float:
        """The Bayes estimator for "mean", "median", "mode", a `QuantileLoss`, or a convex function of the error."""
        return self._law.estimate(loss)

    def at(self, sigma: ScalarLike, gamma: ScalarLike | None = None) -> "ScalarLaw":
        """The same law, as one of wᵀx itself. Where c was not given, it is taken as sigma/gamma**2 here.

        It is refused where it would put more than 0.1% of its mass on values that the domain does not allow.
        It shows its `predicted_distance`, and has a `corrected_mean`, `corrected_ppf` and `corrected_interval`.
        """
        from bvmsym.accuracy.corrections import Corrected
        from bvmsym.studies.comparison import predictor

        s, g = positive("sigma", sigma), self._derivation.prior_scale(gamma)
        w, c, xi, counts = self._given
        if self.scale == 1:
            return self._law
        own = self if self._derivation.prior_is_fixed else Functional(self._derivation, w, s / g**2, xi, counts)
        law, given = (own if c is None else self)._law, self._marginal.factorisation
        held = None if c is None else float(given.c)
        error = predictor(self._derivation, given.given, (s, g), tuple(map(float, given.xi)), held)
        return Corrected(law, self._marginal, error, partial(getattr, own, "_law"))

    @cached_property
    def _law(self) -> "ScalarLaw":
        from bvmsym.limit.law import LimitLaw

        self._derivation.require_numbers()
        return LimitLaw(self._marginal.factorisation).marginal(self._marginal)

    def document(self) -> Document:
        factorisation = self._marginal.factorisation
        has_symbols = self._derivation.parameters or sympy.Tuple(factorisation.c, *factorisation.xi).free_symbols
        moments = None if self.name is None and has_symbols else (self.mean(), self.var())
        return functional_document(replace(self._derivation, condition=self.condition), self._marginal, moments)
