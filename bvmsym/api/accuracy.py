"""The methods of a derivation that say how wrong its limit is, with no posterior computed."""

from typing import TYPE_CHECKING

from bvmsym.accuracy.path import along
from bvmsym.api.expansions import Evidence, Expansion, LeadingError
from bvmsym.errors import InputError
from bvmsym.inputs.arguments import count, positive, probability, read_xi
from bvmsym.inputs.given import ScalarLike, TableLike
from bvmsym.inputs.table import Table
from bvmsym.laws.estimate import Estimate
from bvmsym.theory.derivation import Derivation
from bvmsym.theory.expansion.series import MOST_DEGREE

if TYPE_CHECKING:
    from bvmsym.accuracy.prediction import Prediction, Predictor

SMALL = 1e-6  # the σ at which a search starts


class Accuracy(Derivation):
    """Where the first-order term does not exist, or is no guide, each raises `NoPredictionError` with the cause."""

    def expansion(self, order: int = 2) -> Expansion:
        """The rescaled exponent and constraints, by monomials in σ and γ. In `order`, γ counts once and σ twice."""
        return Expansion(self, count("order", order, 0, MOST_DEGREE))

    def leading_error(
        self, c: ScalarLike | None = None, gamma: ScalarLike | None = None, xi: TableLike = 0
    ) -> LeadingError:
        """The leading term of `distance` along a path, as in `convergence`, with its causes. xi may hold symbols."""
        return LeadingError(*along(self, c, gamma), xi)

    def predicted_distance(
        self,
        sigma: ScalarLike,
        gamma: ScalarLike | None = None,
        xi: TableLike = 0,
        c: ScalarLike | None = None,
        counts: TableLike | None = None,
        tolerance: float = 0.01,
    ) -> "Prediction":
        """`distance` to first order. `tolerance` is the relative error that its integrals aim at."""
        return self._predictor(sigma, gamma, xi, c, counts, tolerance).prediction

    def sigma_for(
        self, distance: float, c: ScalarLike | None = None, gamma: ScalarLike | None = None, xi: TableLike = 0
    ) -> Estimate:
        """The σ at which `predicted_distance` is that large, along a path as in `convergence`."""
        from bvmsym.accuracy.inverse import sigma_for

        derivation, path = along(self, c, gamma)
        start = Accuracy._predictor(derivation, SMALL, path.at(SMALL), xi)
        return sigma_for(start, path, probability("distance", distance))

    def exposure_for(
        self, distance: float, c: ScalarLike | None = None, gamma: ScalarLike | None = None, xi: TableLike = 0
    ) -> Estimate:
        """The same as 1/σ²: the exposure, or the number of trials."""
        sigma = self.sigma_for(distance, c, gamma, xi)
        return Estimate(sigma**-2, 2 * sigma.error * sigma**-3)

    def best_gamma(self, sigma: ScalarLike, xi: TableLike = 0) -> Estimate:
        """The γ at which `predicted_distance` is least."""
        from bvmsym.accuracy.inverse import best_gamma

        if self.prior_is_fixed or self.model.prior_is_flat:
            raise InputError(
                "There is no gamma to choose: this prior is " + ("held fixed." if self.prior_is_fixed else "flat.")
            )
        return best_gamma(self._predictor(sigma, 1, xi))

    def evidence(self, c: ScalarLike | None = None, xi: TableLike = 0) -> Evidence:
        """The leading term of the posterior's normalising constant. c is 0 by default. c and xi may be symbols."""
        return Evidence(self, c, xi)

    def _predictor(
        self: Derivation,
        sigma: ScalarLike,
        gamma: ScalarLike | None,
        xi: TableLike,
        c: ScalarLike | None = None,
        counts: TableLike | None = None,
        tolerance: float = 0.01,
    ) -> "Predictor":
        from bvmsym.studies.comparison import predictor

        self.require_numbers()
        errors = tuple(Table("xi", read_xi(xi, self.model.n), 1).floats.tolist())
        held = None if c is None else float(Table("c", self.read_c(c), 1).floats[0])
        scales = positive("sigma", sigma), self.prior_scale(gamma)
        return predictor(self, self.limit_law(counts), scales, errors, held, probability("tolerance", tolerance))
