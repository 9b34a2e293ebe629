"""The predicted error where derivatives at x* say too little, or lie outside the field."""

import numpy as np
import pytest
import sympy
from scipy import integrate, stats

import bvmsym as bvm
from bvmsym.symbols import sigma

COUNT = bvm.derive(bvm.Model([[1]], "poisson"), [1])


def test_a_fixed_prior_with_an_irrational_slope():
    d = bvm.derive(bvm.Model([[1]], "gaussian", "log(cosh(x1))", domain=bvm.Reals()), [1], gamma=1)
    # The prior shifts a unit normal by σ tanh 1.
    assert float(d.leading_error().formula / sigma) == pytest.approx(np.tanh(1) / np.sqrt(2 * np.pi))
    assert d.predicted_distance(1e-3).value == pytest.approx(1e-3 * np.tanh(1) / np.sqrt(2 * np.pi), rel=0.01)
    assert "the true limit" in d.convergence([1e-2]).to_text() and "error" in d.to_text()
    pair = bvm.derive(bvm.Model(np.eye(2, dtype=int), "gaussian", bvm.LogCoshPrior()), [1, 2], gamma=1)
    assert pair.predicted_distance(1e-3).value == pytest.approx(0.00042968, rel=0.01)


def test_a_third_derivative_outside_the_field():
    d = bvm.derive(bvm.Model([[1, 0]], "gaussian", "x2^2 + x2^3*exp(x2 + 1)", domain=bvm.Orthant()), [1, 0])
    assert d.leading_error().formula.has(sympy.E) or not d.leading_error().exact
    assert d.predicted_distance(1e-9, 1e-3).value == pytest.approx(d.distance(1e-9, 1e-3).value, rel=0.02)


def test_a_pole_at_a_far_bound_is_in_the_doubt():
    d = bvm.derive(bvm.Model([[1]], "gaussian", bvm.GammaPrior("1/1000")), [1])
    with pytest.raises(bvm.NoPredictionError, match="past a bound"):
        d.predicted_distance(0.28)
    assert d.predicted_distance(0.05).value == pytest.approx(0.05 * 0.999 / np.sqrt(2 * np.pi), rel=0.02)


@pytest.mark.parametrize(
    ("model", "scales"),
    [
        (bvm.Model([[1]], bvm.GaussianNoise(link="log"), domain=bvm.Box(-(10**6), 5)), (0.2,)),
        (bvm.Model([[1]], "gaussian", "x1^2/100 - 50*exp(-100*(x1 - 1)^2)", domain=bvm.Reals()), (0.1, 1)),
    ],
)
def test_mass_far_away_is_not_passed_over(model, scales):
    d = bvm.derive(model, [0], gamma=None if len(scales) == 1 else 1)
    assert d.distance(*scales).value > 0.1
    with pytest.raises(bvm.NoPredictionError, match="far from x"):
        d.predicted_distance(*scales)


@pytest.mark.parametrize("counts", [300, 1000])
def test_one_count_with_much_noise(counts):
    s = counts**-0.5
    true, limit = stats.gamma(counts + 2 / s + 1, scale=s**2), stats.norm(1 + 2 * s, s)
    ends = 1 - 8 * s, 1 + 12 * s
    wanted = integrate.quad(lambda x: abs(true.pdf(x) - limit.pdf(x)) / 2, *ends, limit=200)[0]
    found = COUNT.predicted_distance(s, xi=2)
    assert abs(found.value - wanted) < min(0.06 * wanted, 1.5 * found.doubt)


def test_a_probit_with_noise_gets_a_number():
    d = bvm.derive(bvm.Model([[1, 1], [1, 2]], bvm.BinomialNoise(link="probit"), domain=bvm.Reals()), [1, "-1/2"])
    assert d.leading_error(xi=[1, -1]).constant == pytest.approx(d.distance(1e-4, xi=[1, -1]).value / 1e-4, rel=0.01)


@pytest.mark.parametrize("k", [10**-30, 10**30])
def test_the_best_gamma_follows_the_units_of_g(k):
    def best(factor):
        prior = bvm.GaussianPrior([4, 2], np.eye(2) * factor)
        return bvm.derive(bvm.Model([[1, 1]], "poisson", prior), [1, 0]).best_gamma(1e-4)

    assert best(k) / k**0.5 == pytest.approx(best(1), rel=0.03)


def test_a_constant_that_vanishes_for_some_values():
    a = sympy.Symbol("a", positive=True)
    model = bvm.Model([[1]], "binomial", domain=bvm.Box(0, 1))
    assert bvm.derive(model, [a], at={a: "1/4"}).leading_error().condition.subs(a, sympy.S.Half) == sympy.false
    with pytest.raises(bvm.NoPredictionError, match="vanishes here"):
        bvm.derive(model, [a], at={a: "1/2"}).leading_error()


def test_bad_levels_and_paths():
    law = COUNT.functional([1]).at(0.01)
    assert law.corrected_ppf("1/2") == law.corrected_ppf(0.5)
    for method in (law.corrected_ppf, law.ppf, law.cdf, law.pdf):
        for bad in ("a", 1j, [0.5, "b"]):
            with pytest.raises(bvm.InputError):
                method(bad)
    with pytest.raises(bvm.InputError, match="positive"):
        COUNT.leading_error(gamma="-sigma**(1/3)")
