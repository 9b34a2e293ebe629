"""Predicted distances, their inverses and the corrections, against the posterior itself."""

import numpy as np
import pytest
from scipy import stats

import bvmsym as bvm
from bvmsym.symbols import gamma, sigma
from tests.support.accuracy import mean_errors, ratios

COUNT = bvm.derive(bvm.Model([[1]], "poisson"), [1])
EXAMPLE_3 = bvm.derive(bvm.Model([[1, 1]], "gaussian", bvm.GaussianPrior([3, 2])), [0.8, 0.2])
EXAMPLE_4 = bvm.derive(bvm.Model([[1, 1]], "poisson", bvm.GaussianPrior([1, 1])), [0, 0])


@pytest.mark.parametrize("seed", range(20))
def test_predicted_over_measured_tends_to_one(seed):
    ((ratio, error),) = ratios(seed, [3e-4])
    assert abs(ratio - 1) < 0.02 + error


@pytest.mark.parametrize("seed", [1, 3, 4, 8, 9, 10, 11, 13])
def test_a_corrected_mean_gains_an_order(seed):
    for size, (_, corrected, error) in zip((1e-2, 1e-3), mean_errors(seed, (1e-2, 1e-3)), strict=True):
        assert corrected < 50 * size**2 + error


def test_the_corrections_for_one_count_are_those_of_the_gamma_law():
    errors = []
    for s in (0.1, 0.01):
        law, true = COUNT.functional([1]).at(s), stats.gamma(s**-2 + 1, scale=s**2)
        assert law.corrected_mean() == pytest.approx(1 + s**2, abs=1e-4 * s**2)
        errors.append(
            [
                np.abs(np.array(ends) - true.interval(0.9)).max() / s
                for ends in (law.interval(0.9), law.corrected_interval(0.9))
            ]
        )
    (plain, corrected), (plain_later, corrected_later) = errors
    assert 8 < plain / plain_later < 12 and corrected < plain / 20 and corrected_later < plain_later / 100
    assert "Predicted total variation 0.00265" in repr(law)


def test_a_moving_bound_corrects_a_quantile():
    law, levels = EXAMPLE_3.functional([0, 1], xi=1).at(2e-3, 0.1), [0.05, 0.5, 0.95]
    true = bvm.posterior(EXAMPLE_3.model, [1.002], 2e-3, 0.1).functional([0, 1]).ppf(levels)
    assert np.abs(law.corrected_ppf(levels) - true).max() < np.abs(law.ppf(levels) - true).max() / 20
    with pytest.raises(bvm.NoPredictionError, match="too far in the tail"):
        law.corrected_ppf(1 - 1e-14)


@pytest.mark.parametrize(
    ("model", "given", "options"),
    [
        (bvm.Model([[1], [2]], "poisson", bvm.GaussianPrior([0])), {"y_exact": [3, 1]}, {"xi": [1, -1]}),
        (bvm.Model([[1, 0], [1, 1]], "gaussian", "exp(x1) + x2^2"), {"y_exact": [1, -2], "gamma": 2}, {"gamma": 2}),
        (bvm.Model([[1, 1], [0, 1]], "poisson", bvm.GaussianPrior([1, 2])), {"x_true": [0, 0]}, {"counts": [2, 1]}),
        (bvm.Model(np.eye(3, dtype=int), "multinomial", bvm.DirichletPrior(2)), {"x_true": [0.25, 0.75, 0]}, {}),
        (bvm.Model([[1]], "gaussian", bvm.LaplacePrior() * bvm.GaussianPrior([0])), {"x_true": [2]}, {}),
        (bvm.Model([[1, 1]], "poisson", bvm.GaussianPrior([4, 2])), {"x_true": [1, 0]}, {"c": 0, "gamma": 0.05}),
        (bvm.Model([[1, 1]], "poisson", bvm.GaussianPrior([4, 2])), {"x_true": [1, 0]}, {"c": 0.21, "gamma": 0.05}),
    ],
)
@pytest.mark.parametrize("arithmetic", ["exact", "float"])
def test_the_general_theorem_has_its_errors_too(model, given, options, arithmetic):
    d, options = bvm.derive(model, **given, arithmetic=arithmetic), {"gamma": 0.05} | options
    s = 5e-5 if options.get("c") == 0 else 5e-4
    assert d.predicted_distance(s, **options).value == pytest.approx(d.distance(s, **options).value, 0.04)


def test_a_change_of_units_changes_nothing():
    scaled = bvm.derive(bvm.Model([[1000, 1000]], "gaussian", bvm.GaussianPrior([3e-3, 2e-3])), [8e-4, 2e-4])
    assert scaled.predicted_distance(1e-3, 1e-4, 1).value == pytest.approx(
        EXAMPLE_3.predicted_distance(1e-3, 0.1, 1).value, 1e-3
    )


def test_the_inverse_questions():
    assert COUNT.sigma_for(0.001) == pytest.approx(0.003 / np.sqrt(2 / np.pi), 2e-3)
    assert EXAMPLE_4.exposure_for(0.001, gamma=2) == pytest.approx(1000 * np.exp(-2), 0.02)
    d = bvm.derive(bvm.Model([[1, 1, 0]], "gaussian", bvm.GaussianPrior([1, 0, -1])), [1, 0, 0])
    best = d.best_gamma(1e-4)
    below, there, above = (d.distance(1e-4, best * step).value for step in (0.85, 1, 1 / 0.85))
    assert there < min(below, above) and best.error < 0.01 * best
    with pytest.raises(bvm.NoPredictionError, match="as gamma grows"):
        EXAMPLE_4.best_gamma(0.01)


@pytest.mark.parametrize(
    ("d", "scales", "cause"),
    [
        (COUNT, (3,), "no guide"),
        (EXAMPLE_4, (1, 0.1), "higher order"),
        (EXAMPLE_3, (1e-4, 1), "past a bound"),
        (
            bvm.derive(
                bvm.Model([[1, 0]], "gaussian", "x2^2 + x1^2 + log(cosh(30*x2 - 15))/30 + x2", domain=bvm.Reals()),
                [0, 0],
            ),
            (1e-3, 0.5),
            "higher",
        ),
    ],
)
def test_where_the_first_order_is_no_guide_it_says_so(d, scales, cause):
    with pytest.raises(bvm.NoPredictionError, match=cause):
        d.predicted_distance(*scales)


def test_an_exact_limit_is_called_so():
    free, bounded = (bvm.derive(bvm.Model([[1]], "gaussian", domain=own), [1]) for own in (bvm.Reals(), None))
    assert free.predicted_distance(5).method == "exact" and free.leading_error().formula == 0
    assert bounded.predicted_distance(0.05).method == "beyond all orders" and "any power" in str(
        bounded.leading_error()
    )
    with pytest.raises(bvm.NoPredictionError, match="past a bound"):
        bounded.predicted_distance(0.4)


@pytest.mark.parametrize(
    ("model", "options", "order"),
    [
        (
            bvm.Model(
                [[0, 1]],
                "gaussian",
                bvm.GaussianPrior([0, 0]) * bvm.BoundaryWeight([1, "1/2"]),
                domain=bvm.Polyhedron([[1, 1], [1, -2]]),
            ),
            {"x_true": [0, 0]},
            (sigma / gamma) ** 0.5,
        ),
        (
            bvm.Model(
                [[0, 0, 1]],
                "gaussian",
                bvm.GaussianPrior([0] * 3),
                domain=bvm.Polyhedron([[1, 0, 0], [0, 1, 0], [1, 1, -1]]),
            ),
            {"x_true": [0, 0, 0]},
            (sigma / gamma) ** 2,
        ),
        (bvm.Model([[1, 0]], "gaussian", "abs(x2) + (x2 - 1)^2/2", domain=bvm.Reals()), {"x_true": [0, 0]}, gamma),
        (bvm.Model([[1, 1]], "gaussian", bvm.GaussianPrior([0, 0])), {"x_true": [1, 0], "gamma": 1}, None),
        (bvm.Model([[1]], "poisson", "x1^(5/2)"), {"x_true": [0]}, None),
    ],
)
def test_where_the_formulas_do_not_apply_the_order_is_given(model, options, order):
    d, at = bvm.derive(model, **options), {sigma: 0.01, gamma: 0.2}
    for call in (d.leading_error, lambda: d.predicted_distance(1e-6, options.get("gamma", 0.01))):
        with pytest.raises(bvm.NoPredictionError) as refusal:
            call()
        assert (
            refusal.value.order is None
            if order is None
            else float(refusal.value.order.subs(at)) == pytest.approx(order.subs(at))
        )
    assert "no first-order formula" in d.to_text()


def test_the_study_draws_the_prediction():
    study = EXAMPLE_3.convergence([1e-3, 1e-5, 1e-7])
    (line,) = (line for line in study.plot().axes[0].lines if line.get_label().startswith("predicted"))
    assert np.allclose(line.get_ydata(), [distance.value for distance in study.distances], rtol=0.01)
    assert "Predicted" in str(study)
