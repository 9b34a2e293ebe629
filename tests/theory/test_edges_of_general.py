"""The general theorem at ties, in extreme units and with symbols."""

import numpy as np
import pytest
import sympy

import bvmsym as bvm

a = sympy.Symbol("a")


@pytest.mark.parametrize("gamma", [None, 1])
def test_a_best_fit_whose_predictor_is_zero_keeps_its_bound(gamma):
    model = bvm.Model([[1, 0], [1, -1]], bvm.GammaNoise("log"), domain=bvm.Box(0, 1))
    d = bvm.derive(model, y_exact=[0.1, 1], gamma=gamma)
    assert d.exact and d.limit.origin.is_zero_matrix and d.functional([0, 1]).name == "half-normal"


@pytest.mark.parametrize("x_true", [[1, 0], [0, 1]])
def test_a_cross_check_resolves_a_corner_of_the_simplex(x_true):
    d = bvm.derive(bvm.Model([[1, 0], [0, 1]], "multinomial"), x_true)
    found = d.cross_check()
    assert found.agrees and found.thresholds.max() < 0.1
    with pytest.raises(bvm.PrecisionError, match="lost in the rounding"):
        d.cross_check(sigma=1e-9)


@pytest.mark.parametrize("backend", ["numpy", "mpmath"])
def test_the_posteriors_exponent_leaves_out_the_weight(backend):
    d = bvm.derive(bvm.Model([[1]], "poisson", bvm.GammaPrior(3)), [0])
    assert float(d.lambdify(backend).posterior_exponent([2], 0.01, 0.1)) == pytest.approx(2)


@pytest.mark.parametrize("gamma", [1e5, 1e8])
@pytest.mark.parametrize("prior", [bvm.GammaPrior(1, rate=[1, 2]), bvm.GaussianPrior([0, 3])])
def test_a_vague_fixed_prior_is_uniform(prior, gamma):
    law = bvm.derive(bvm.Model([[1, 1]], "gaussian", prior), y_exact=[1], gamma=gamma).functional([1, 0])
    assert np.allclose([law.ppf(0.3), law.cdf(0.3), law.sf(0.7), 0.3 * law.pdf(0.3)], 0.3, rtol=1e-8)


@pytest.mark.parametrize(
    ("model", "given", "point"),
    [
        (bvm.Model([[1, 1]], "poisson", bvm.GammaPrior([2, 2], rate=[a, 1])), {"y_exact": [1], "gamma": 1}, 1),
        (bvm.Model([[1, 1]], "poisson", bvm.GaussianPrior([0, 1])), {"y_exact": [a], "gamma": 1}, 1),
        (bvm.Model([[a], [2]], "poisson", bvm.GammaPrior("1/2")), {"x_true": [0]}, 0),
        (bvm.Model([[a, 1], [1, 0]], "poisson", bvm.GammaPrior("1/2")), {"x_true": [0, 0]}, 0),
    ],
)
def test_a_slope_that_vanishes_at_the_point_alone_names_no_special_law(model, given, point):
    d = bvm.derive(model, **given, at={a: point})
    assert d.certificate.check() and "Beta" not in d.to_text()


@pytest.mark.parametrize(("A", "alpha"), [([[0, 1, 1]], 1), ([[0, 1]], [1, "1/2"])])
def test_a_kink_that_moves_with_c_belongs_to_one_factor_at_zero(A, alpha):
    d = bvm.derive(bvm.Model(A, "gaussian", bvm.GammaPrior(alpha) * bvm.TotalVariationPrior()), [0] * len(A[0]))
    assert d.certificate.check()
    assert all(factor.exponent.free_symbols & set(d.limit.u) <= set(factor.u) for factor in d.limit.factors(0))


def test_an_exponent_of_zero_is_stored():
    d = bvm.derive(bvm.Model([[1, 1]], "poisson", bvm.GammaPrior([2, 3]), domain=bvm.Simplex()), y_exact=[1], gamma=1)
    assert d.to_json()["certificate"]["exponent"] == [] and repr(d.limit.factors()) == "(<u1: Beta(2, 3)>,)"


def test_an_atlas_takes_a_symbol_in_any_factor_of_a_prior():
    model = bvm.Model([[1, 2]], "gaussian", bvm.LaplacePrior() * bvm.GaussianPrior([a, 0]), domain=bvm.Reals())
    assert len(bvm.atlas(model, [1, 0])) == 9


def test_a_small_kinked_limit_has_its_marginals_by_quadrature():
    model = bvm.Model([[1, 1]], "gaussian", bvm.LaplacePrior() * bvm.GaussianPrior([0, 0]), domain=bvm.Reals())
    law = bvm.derive(model, y_exact=[0]).limit.at(c=0.5)
    for i, values in enumerate(law.rvs(20_000).T):
        own = law.coordinate(i)
        assert own.method == "quadrature" and np.allclose(
            own.cdf(np.quantile(values, [0.1, 0.7])), [0.1, 0.7], atol=0.015
        )
