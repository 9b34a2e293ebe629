import subprocess
import sys

import numpy as np
import pytest
from problems import derived
from scipy import optimize, special, stats

import bvmsym as bvm
from bvmsym.inference.chains import slicing
from bvmsym.inference.chains.diagnostics import diagnose


@pytest.mark.parametrize(("n", "b"), [(0, 0), (1, 0.1), (5, 2.5), (6, 2), (400, 0)])
def test_a_poisson_signal_over_a_background(n, b):
    law = bvm.posterior(bvm.Model([[1]], "poisson", offset=b), counts=[n]).functional([1])
    gamma = stats.gamma(n + 1, loc=-b)
    assert abs(law.ppf(0.9) - gamma.isf(0.1 * gamma.sf(0))) <= law.ppf(0.9).error < 1e-6
    low, high = law.shortest_interval(0.9)
    assert (gamma.cdf(high) - gamma.cdf(low)) / gamma.sf(0) == pytest.approx(0.9)
    assert gamma.pdf(low) == pytest.approx(gamma.pdf(high), rel=1e-5) or (low == 0 and gamma.pdf(0) > gamma.pdf(high))


@pytest.mark.parametrize("p", [1, 2, 3, 7])
def test_errors_cover_a_product_of_gammas(p):
    counts = np.array([0, 3, 40, 1, 0, 7, 2])[:p]
    post = bvm.posterior(bvm.Model(np.eye(p), "poisson"), counts=counts, exposure=100)
    true = stats.gamma(counts + 1, scale=0.01)
    assert post.map() == pytest.approx(counts / 100, abs=1e-9)
    assert post.map()[0] == 0
    assert (np.abs(post.mean() - true.mean()) <= post.mean().error).all()
    assert (np.abs(post.cov() - np.diag(true.var())) <= 1.3 * post.cov().error).all()
    assert abs(post.logpdf(true.mean()) - true.logpdf(true.mean()).sum()) <= post.logpdf(true.mean()).error < 0.03
    total = post.functional(np.ones(p))
    for end, exact in zip(total.interval(0.9), stats.gamma(counts.sum() + p, scale=0.01).interval(0.9), strict=True):
        assert abs(end - exact) <= end.error < 0.02
    assert post.method in repr(post.summary())


def test_an_unconstrained_gaussian_posterior():
    A, x0, y = np.array([[1, 2, 0, 1], [0, 1, 1, 3]]), np.array([1, 0, 2, -1]), np.array([0.5, 2])
    post = bvm.posterior(bvm.Model(A, "gaussian", bvm.GaussianPrior(x0), domain=bvm.Reals()), y=y, sigma=0.1, gamma=2)
    covariance = np.linalg.inv(A.T @ A / 0.01 + np.eye(4) / 4)
    assert post.map() == pytest.approx(covariance @ (A.T @ y / 0.01 + x0 / 4))
    assert (np.abs(post.cov() - covariance) <= post.cov().error).all()


def test_the_map_agrees_with_bounded_least_squares():
    rng = np.random.default_rng(0)
    A, y = rng.normal(size=(30, 12)), rng.normal(size=30)
    assert bvm.posterior(bvm.Model(A, "gaussian"), y=y, sigma=0.01).map() == pytest.approx(
        optimize.nnls(A, y)[0], abs=1e-9
    )


@pytest.mark.parametrize("sigma", [1e-3, 1e-9])
def test_the_sampler_mixes_however_far_apart_the_scales(sigma):
    gamma = sigma ** (1 / 3) / 10
    draws = bvm.posterior(derived("example 5").model, y=[2, 0], sigma=sigma, gamma=gamma).sample(2000, chains=2, seed=1)
    x = draws.x.reshape(-1, 4)[::4]
    assert draws.x.shape == (2, 2000, 4)
    assert draws.ess.min() > 800 and draws.r_hat.max() < 1.01
    assert stats.kstest(x[:, :2].sum(axis=1) / sigma**2, stats.gamma(2).cdf).pvalue > 1e-3
    assert stats.kstest(x[:, 3] / gamma**2, stats.expon.cdf).pvalue > 1e-3


def test_draws_repeat_and_convert_to_arviz():
    import arviz

    post = bvm.posterior(derived("example 5").model, counts=[20, 1], exposure=10, gamma=0.5)
    draws = post.sample(500, chains=3, seed=2)
    assert np.array_equal(draws.x, post.sample(500, chains=3, seed=2).x)
    assert post.sample(5).x.shape == (1, 5, 4)
    assert arviz.ess(draws.to_arviz())["x"].values == pytest.approx(draws.ess, rel=0.05)
    assert arviz.rhat(draws.to_arviz())["x"].values == pytest.approx(draws.r_hat, abs=1e-3)


def test_diagnostics_on_a_known_autoregression():
    from scipy.signal import lfilter

    chains = lfilter([1], [1, -0.8], np.random.default_rng(0).normal(size=(4, 20000, 1)), axis=1)
    assert diagnose(chains).ess[0] == pytest.approx(80000 / 9, rel=0.1)
    assert not diagnose(chains + np.arange(4)[:, None, None]).converged


def test_an_unconverged_run_is_never_an_answer(monkeypatch):
    monkeypatch.setattr(slicing, "WORK", 1e6)
    monkeypatch.setattr(slicing, "_directions", lambda constraints, *_: 1e-3 * np.eye(constraints.shape[1]))
    post = bvm.posterior(derived("example 5").model, counts=[20, 1], gamma=0.5)
    with pytest.raises(bvm.ConvergenceError, match="R-hat") as caught:
        post.sample()
    assert "NOT CONVERGED" in repr(caught.value.draws)
    with pytest.raises(bvm.ConvergenceError):
        post.functional([1, 0, 0, 0])


def test_the_finite_noise_approximation_keeps_the_linear_term():
    zero = bvm.posterior(bvm.Model([[100]], "poisson"), counts=[0]).approximation()
    assert zero.mean()[0] == pytest.approx(0.01)
    # One count over a background of 2: slope 1/2 and curvature 1/4 at the MAP, which is 0.
    faint = bvm.posterior(bvm.Model([[1]], "poisson", offset=2), counts=[1]).approximation()
    assert faint.functional([1]).ppf(0.7) == pytest.approx(stats.truncnorm(1, np.inf, -2, 2).ppf(0.7))


def test_simulated_data():
    model = derived("example 5").model
    counts = bvm.simulate(model, [0, 0, 1, 1], exposure=50, size=4000, seed=0)
    assert counts.dtype.kind == "i" and not counts[:, 1].any()
    assert (counts[:, 0].mean(), counts[:, 0].var()) == pytest.approx((100, 100), rel=0.06)
    y = bvm.simulate(derived("example 3").model, [1, 0], sigma=0.1, size=4000)
    assert special.ndtr((y[:, 0] - 1) / 0.1).std() == pytest.approx(12**-0.5, rel=0.03)


POISSON = bvm.Model([[1, 1], [0, 0]], "poisson", bvm.GaussianPrior([1, 1]))
SLOPE = bvm.QuadraticPrior([[0]], [-3])


@pytest.mark.parametrize(
    ("model", "given", "error", "words"),
    [
        (POISSON, {"y": [1, 0], "gamma": 1}, bvm.InputError, "sigma is needed"),
        (POISSON, {"counts": [1, 0]}, bvm.InputError, "gamma is needed"),
        (POISSON, {"y": [1, 0], "sigma": 0, "gamma": 1}, bvm.InputError, "must be positive"),
        (POISSON, {"counts": [1, 0], "gamma": -1}, bvm.InputError, "must be positive"),
        (POISSON, {"counts": [1, 0], "gamma": np.nan}, bvm.InputError, "finite"),
        (POISSON, {"counts": [1], "gamma": 1}, bvm.ShapeError, "counts has 1 entry"),
        (POISSON, {"counts": [-1, 0], "gamma": 1}, bvm.ImpossibleDataError, "negative"),
        (POISSON, {"counts": [1.5, 0], "gamma": 1}, bvm.ImpossibleDataError, "whole"),
        (POISSON, {"y": [-1, 0], "sigma": 1, "gamma": 1}, bvm.ImpossibleDataError, "Poisson data lie in"),
        (POISSON, {"counts": [1, 2], "gamma": 1}, bvm.ImpossibleDataError, "row 2"),
        (bvm.Model([[1]], "gaussian"), {"counts": [1]}, bvm.InputError, "Poisson"),
        (bvm.Model([[1, 0, 0]], "poisson"), {"counts": [1]}, bvm.ImproperPosteriorError, "x2 and x3"),
        (bvm.Model([[1, -2]], "gaussian"), {"y": [1], "sigma": 1}, bvm.ImproperPosteriorError, r"\(1, 0.5"),
        (bvm.Model([[1]], "poisson", SLOPE), {"counts": [1], "gamma": 1}, bvm.ImproperPosteriorError, "fall off"),
    ],
)
def test_bad_requests(model, given, error, words):
    with pytest.raises(error, match=words):
        bvm.posterior(model, **given).mean()


@pytest.mark.parametrize(
    ("A", "y", "mode"),
    [
        ([[2e-21, 1e-21], [1e-21, 3e-21]], [4e-9, 7e-9], [1e12, 2e12]),
        ([[1]], [1e-6], [1e-6]),
        ([[1, 0], [1, 1]], [1e-30, -1e-30], [0, 0]),
        ([[1, 0], [0, 1e9]], [-1e-12, 1e-12], [0, 1e-21]),
    ],
)
def test_a_mode_far_inside_one_width_of_a_bound(A, y, mode):
    assert bvm.posterior(bvm.Model(A, "gaussian"), y, sigma=1).map() == pytest.approx(mode, rel=1e-9, abs=0)


def test_a_start_that_is_already_the_centre():
    for y in ([0, 0.5], [0.5, 0.5], [1, 0.5]):
        mean = bvm.posterior(bvm.Model(np.eye(2), bvm.BinomialNoise([20, 20])), y, sigma=1).mean()
        assert (np.abs(mean - (20 * np.array(y) + 1) / 22) <= mean.error).all()


def test_errors_cover_the_corners_of_a_uniform_law():
    ordered = bvm.Polyhedron([[1, 0, 0], [-1, 1, 0], [0, -1, 1], [0, 0, -1]], [0, 0, 0, -1])
    post = bvm.posterior(bvm.Model([[0, 0, 0]], "gaussian", domain=ordered), [0], sigma=1)
    for i in range(3):
        found = post.functional(np.eye(3)[i]).ppf([0.025, 0.975])
        assert (np.abs(found - stats.beta(i + 1, 3 - i).ppf([0.025, 0.975])) <= found.error).all()


@pytest.mark.parametrize("draws", [30, 1000])
def test_one_chain_is_checked_as_several(draws):
    import arviz

    found = bvm.posterior(derived("example 5").model, counts=[20, 1], exposure=10, gamma=0.5).sample(draws)
    assert found.x.shape == (1, draws, 4) and found.ess.min() >= 400 and found.r_hat.max() <= 1.01
    assert ("from a run of" in repr(found)) == (draws == 30)
    r_hat = arviz.rhat(found.to_arviz())["x"].values
    assert np.isfinite(r_hat).all() if draws == 30 else r_hat == pytest.approx(found.r_hat, abs=1e-3)


def test_the_approximation_keeps_the_sign_of_each_rows_curvature():
    """Gamma data 0.1 and 1.9 have the mode 1, where the rows' curvatures are -0.8 and 2.8."""
    post = bvm.posterior(bvm.Model([[1], [1]], "gamma"), [0.1, 1.9], sigma=0.1)
    assert post.approximation().std()[0] == pytest.approx(0.1 / 2**0.5)
    with pytest.raises(bvm.InputError, match="not smooth"):
        bvm.posterior(bvm.Model([[1]], bvm.SubbotinNoise(1)), [1], sigma=1).approximation()


def test_sampling_needs_no_folder_to_cache_in():
    script = (
        "import numba.core.caching as caching, bvmsym as bvm; caching.CacheImpl._locator_classes = []\n"
        "print(bvm.posterior(bvm.Model([[1]], 'gaussian'), [1], 1).sample())"
    )
    assert "converged" in subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout


@pytest.mark.parametrize("draws", [7, 1000, 1001])
def test_arviz_gets_every_draw(draws):
    found = bvm.posterior(bvm.Model([[1, 1], [1, 2]], "poisson"), counts=[3, 4]).sample(draws)
    assert np.array_equal(found.to_arviz().posterior["x"].values.reshape(-1, 2), found.x[0])
