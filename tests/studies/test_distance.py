from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from multiprocessing import get_context

import mpmath as mp
import numpy as np
import pytest
from problems import CASES, derived
from scipy import stats

import bvmsym as bvm


def exponential_pair(p):
    """Zero counts and a linear prior: the posterior's rates are 1 + σ²/γ², and the limit's are 1."""
    return bvm.derive(bvm.Model(np.eye(p), "poisson", bvm.QuadraticPrior(np.zeros((p, p)), [1] * p)), [0] * p)


@pytest.mark.parametrize("p", [1, 2, 3, 5])
@pytest.mark.parametrize("ratio", [1e-4, 0.3, 30])
def test_the_error_covers_a_closed_form(p, ratio):
    t = exponential_pair(p).distance(sigma=0.01 * ratio**0.5, gamma=0.01)
    crossing = p * np.log1p(ratio) / ratio
    assert abs(t.value - (stats.gamma(p).cdf(crossing * (1 + ratio)) - stats.gamma(p).cdf(crossing))) <= t.error
    assert t.error < {1: 1e-9, 2: 1e-6, 3: 1e-3, 5: 0.02}[p]


@pytest.mark.parametrize("p", [1, 2, 3, 4])
def test_the_error_covers_two_gaussians(p):
    d = bvm.derive(bvm.Model(np.eye(p), "gaussian", bvm.GaussianPrior([1] * p), domain=bvm.Reals()), [1] * p)
    t, edge = d.distance(sigma=0.5, gamma=1), p * np.log(1.25) / 0.25
    assert abs(t.value - (stats.chi2(p).cdf(1.25 * edge) - stats.chi2(p).cdf(edge))) <= t.error


def test_against_a_grid_on_the_raw_posterior():
    sigma, gamma, xi = 0.05, 0.3, 0.7
    x1, x2 = np.meshgrid(np.linspace(-0.6, 1.8, 3000), np.linspace(-0.3, 1.5, 3001)[:-1] + 3e-4)
    total = x1 + x2
    true = np.exp(
        -((total - 1 - sigma * xi) ** 2) / (2 * sigma**2) - ((x1 - 3) ** 2 + (x2 - 2) ** 2 - 8) / (2 * gamma**2)
    )
    true *= (x1 >= 0) & (x2 >= 0)
    v0, v1 = (total - 1) / sigma, (x2 - x1 + 1) / (gamma * np.sqrt(2))
    limit = np.exp(-((v0 - xi - 2 * sigma / gamma**2) ** 2) / 2 - v1**2 / 2) * (v1 >= 0)
    grid = np.abs(true / true.sum() - limit / limit.sum()).sum() / 2
    assert derived("example 3").distance(sigma, gamma, xi).value == pytest.approx(grid, abs=1e-3)


@pytest.mark.parametrize("name", [name for name, case in CASES.items() if len(case["x0"]) != 3][::4])
def test_the_distance_vanishes_with_the_noise(name):
    t = derived(name).distance(sigma=1e-12, gamma=1e-6, xi=0.3, draws=4000)
    assert t.value < 1e-3


def test_example_4_rejects_the_papers_law():
    study = derived("example 4, equal centres").convergence([1e-2, 1e-3, 1e-4, 1e-5])
    assert study.rate == pytest.approx(4 / 3, abs=0.02)
    assert [t.value for t in study.paper_distances] == [1] * 4
    assert study.paper_distances[-1].marginals["v2"] == pytest.approx(1 / np.e, abs=1e-5)
    assert "singular" in repr(study) and "σ^(1/3)" in repr(study)
    lines = study.plot().axes[0].containers
    assert lines[0].lines[0].get_ydata().tolist() == [t.value for t in study.distances]


def test_marginals_from_draws_and_a_support_that_is_too_large():
    v2 = derived("example 5").distance(1e-6, 1e-3, law="paper").marginals["v2"]
    assert abs(v2 - 1 / np.e) <= v2.error < 0.06
    assert derived("wedge").distance(1e-6, 1e-3, law="paper").value == pytest.approx(0.5, abs=1e-5)


def test_the_rate_depends_on_the_path():
    d = derived("example 2.2")
    assert d.convergence([1e-4, 1e-5, 1e-6]).rate == pytest.approx(1 / 3, abs=0.01)
    assert d.convergence([1e-3, 1e-4, 1e-5], gamma="sqrt(sigma/2)").c == 2
    with pytest.raises(bvm.InputError, match="28"):
        d.convergence(gamma="sigma")


def test_with_gamma_fixed_the_prior_remains():
    d = derived("example 3")
    x2 = d.fixed_prior_limit(gamma=2).functional([0, 1])
    assert x2.ppf(0.3) == pytest.approx(stats.truncnorm(0, 2**-0.5, 0, 2**0.5).ppf(0.3))
    assert d.fixed_prior_limit(gamma=2).functional([1, 1]).interval() == (1, 1)
    assert d.convergence([1e-2, 1e-3, 1e-4], gamma=2).rate == pytest.approx(1, abs=0.02)
    assert derived("classical").fixed_prior_limit(1).mean().tolist() == [1, 3]


def test_data_outside_the_familys_range_are_refused():
    with pytest.raises(bvm.ImpossibleDataError, match="smaller sigma"):
        derived("example 2.1").distance(sigma=0.5, gamma=1, xi=-3)


def test_executors_give_the_same_study():
    d, sigmas = derived("example 3"), [1e-2, 1e-3]
    alone = d.convergence(sigmas, c=1).distances
    for executor in (ThreadPoolExecutor(2), ProcessPoolExecutor(1, get_context("spawn"))):
        with executor:
            assert d.convergence(sigmas, c=1, executor=executor).distances == alone


def test_coverage_is_nominal_only_without_the_priors_pull():
    d = derived("example 2.2")
    fair = d.repeated_sampling(1e-4, 0.5, w=[1, 1], level=0.8, replicates=120)
    assert abs(fair.coverage - 0.8) <= fair.coverage.error
    assert np.abs(fair.estimates - fair.limit_estimates).max() < 0.01
    pulled = d.repeated_sampling(1e-4, 0.01, w=[1, 1], level=0.8, replicates=60)  # c = 1 shifts the centre by 5/2
    assert (
        abs(pulled.coverage - (stats.norm.cdf(1.2816 - 2.5) - stats.norm.cdf(-1.2816 - 2.5))) <= pulled.coverage.error
    )
    assert "Covers" in repr(fair)


def test_theorem_2_for_every_coordinate():
    runs = derived("example 3").repeated_sampling(1e-6, 0.01, loss="median", replicates=6)
    assert runs.estimates[:, 1] == pytest.approx([stats.halfnorm.median()] * 6, abs=1e-3)
    assert len(runs.plot().axes) == 2


def test_lambdified_functions():
    d = derived("example 5")
    F = d.lambdify()
    assert F.f([0, 0, 2, 0], [2, 0]) == pytest.approx(2 - 2 * np.log(2))
    assert F.grad_f([0, 0, 2, 0], [2, 0]).tolist() == [1, 1, 0, 0]
    assert F.hess_f(np.ones((3, 4)), [2, 0]).shape == (3, 4, 4)
    assert not F.kkt_residual(d.x_star, d.kkt.lam, d.kkt.zeta).any()
    assert F.kkt_residual([0, 0, 1, 1], d.kkt.lam, d.kkt.zeta).any()
    u = np.array([[0.3, 1, 2, 0.5], [0, -1, 0, 0]])
    assert F.to_u(F.to_x(u, 0.1, 0.3), 0.1, 0.3) == pytest.approx(u)
    assert F.in_support(u).tolist() == [True, False]
    assert F.in_support([[1, 0, 1, 1], [1, 0.1, 1, 1]], paper=True).tolist() == [True, False]
    assert F.limit_density(u) == pytest.approx([stats.norm(0, 2**0.5).pdf(0.3) * np.exp(-3.5), 0])


def test_both_backends_keep_every_digit_at_tiny_sigma():
    d, u = derived("example 2.1"), [0.7, 1.3]
    with mp.workdps(60):
        s, g = mp.mpf("1e-9"), mp.mpf("1e-4")
        x2, total = g**2 * u[1], 1 + s * u[0]
        raw = (total - 1 - (1 + s / 2) * mp.log(total)) / s**2 + ((total - x2 - 4) ** 2 + (x2 - 2) ** 2 - 13) / (
            2 * g**2
        )
        assert abs(d.lambdify("mpmath").posterior_exponent(u, s, g, xi=0.5) - raw) < 1e-50
        assert d.lambdify("mpmath").grad_f([0, 0], [0]).tolist() == [1, 1]
    assert d.lambdify().posterior_exponent(u, 1e-9, 1e-4, xi=0.5) == pytest.approx(float(raw), abs=1e-12)
