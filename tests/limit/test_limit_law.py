import numpy as np
import pytest
from problems import derived, random_case
from scipy import integrate, special, stats

import bvmsym as bvm
from bvmsym.limit import component_laws


def test_example_5_is_a_product_of_named_laws():
    law = derived("example 5").limit.at(c=1, xi=[0.5, 0])
    centre = np.sqrt(0.5) + 4
    assert law.mean() == pytest.approx([centre, 1, 1, 1])
    assert np.asarray(law.cov()) == pytest.approx(np.diag([2, 1, 1, 1]))
    assert law.mode() == pytest.approx([centre, 0, 0, 0])
    assert law.logpdf([3, 1, 2, 3]) == pytest.approx(stats.norm(centre, np.sqrt(2)).logpdf(3) - 6)
    assert law.logpdf([[3, -1, 2, 3]] * 2).tolist() == [-np.inf] * 2
    assert law.rvs((3, 2), 1).shape == (3, 2, 4)
    assert np.array_equal(law.rvs(5, 1), law.rvs(5, np.random.default_rng(1)))
    assert law.estimate("median") == pytest.approx([centre, *[np.log(2)] * 3])


@pytest.mark.parametrize("p", [2, 3, 6, 12])
@pytest.mark.parametrize("tilting", [True, False])
def test_a_singular_gaussian_on_an_orthant(p, tilting, monkeypatch):
    """exp(-(Σu)²/2): the sum is chi(p), and is shared out uniformly."""
    monkeypatch.setattr(component_laws, "LEAST_ACCEPTANCE", 0.01 if tilting else 2)
    law = bvm.derive(bvm.Model([[1] * p], "gaussian"), [0] * p).limit.at()
    constant = law.log_normalising_constant
    true = (p / 2 - 1) * np.log(2) + special.gammaln(p / 2) - special.gammaln(p)
    assert abs(constant - true) <= constant.error < 0.05
    assert (np.abs(law.mean() - stats.chi(p).mean() / p) <= law.mean().error).all()
    assert stats.kstest(law.rvs(4000, 0).sum(axis=1), stats.chi(p).cdf).pvalue > 1e-3


@pytest.mark.parametrize("xi", [-2000, 40])
def test_far_in_the_tail(xi):
    law = derived("gaussian corner").limit.at(xi=xi)
    total = stats.gamma(2, scale=1 / 2000) if xi < 0 else stats.norm(40.025, 1)
    assert stats.kstest(law.rvs(4000, 0).sum(axis=1), total.cdf).pvalue > 1e-3
    assert law.mean().sum() == pytest.approx(total.mean(), rel=1e-5)


@pytest.mark.parametrize(("name", "c"), [("random 2", 1.5), ("random 31", 0), ("random 46", 0.5), ("example 3", 2)])
def test_the_density_integrates_to_one(name, c):
    law = derived(name).limit.at(c=c, xi=0.3)
    draws = law.rvs(20000, 0)
    grid = np.meshgrid(*np.linspace(draws.min(0) - draws.std(0), draws.max(0) + draws.std(0), 1201).T, indexing="ij")
    heights = np.asarray(law.pdf(np.stack(grid, axis=-1)))
    assert integrate.trapezoid(integrate.trapezoid(heights, grid[1][0]), grid[0][:, 0]) == pytest.approx(1, abs=0.01)


def test_an_exponential_on_a_cone_that_is_not_simplicial():
    d = derived("cone over a square")
    law, W3 = d.limit.at(), np.array(d.limit.basis[3], dtype=float)
    x = law.rvs(8000, 0)[:, 1:] @ W3.T
    assert law.method == "closed form"
    assert W3 @ law.mean()[1:] == pytest.approx([3 / 4] * 4)
    assert stats.kstest(x[:, 0], lambda t: 1 - (1 + t) * np.exp(-2 * t)).pvalue > 1e-3


@pytest.mark.parametrize("seed", range(8))
def test_draws_agree_with_the_raw_posterior(seed):
    assert (
        derived(random_case(seed, polyhedron=seed % 2)).cross_check(sigma=1e-6, gamma=1e-3, xi=0.5, draws=2000).agrees
    )


@pytest.mark.parametrize("p", [20, 50, 100])
def test_larger_cross_checks(p):
    d = bvm.derive(*bvm.random_problem(p, seed=1))
    assert all(d.limit.dims)
    assert d.cross_check().agrees


def test_a_cross_check_notices_noise_that_is_too_large():
    assert not derived("example 2.1").cross_check(sigma=0.5, gamma=1).agrees


def test_a_convex_loss_in_several_dimensions():
    law = derived("example 3").limit.at()
    best = law.estimate(lambda z: (z**2).sum(axis=-1))
    assert (np.abs(best - [0, np.sqrt(2 / np.pi)]) <= best.error).all()
    assert best.error.max() < 0.05


@pytest.mark.parametrize(("x0", "x_true"), [("1e400", 1), (1, "1e400"), (1, "1e200")])
def test_numbers_past_the_range_of_floats_are_never_drawn(x0, x_true):
    with pytest.raises(bvm.PrecisionError, match="range of floats"):
        bvm.derive(bvm.Model([[1]], "poisson", bvm.GaussianPrior([x0])), [x_true]).limit.at(1).rvs(2)


def test_the_roots_of_very_long_numbers():
    rng = np.random.default_rng(0)
    d = bvm.derive(bvm.Model(rng.random((5, 10)), "poisson", bvm.GaussianPrior(rng.normal(size=10))), rng.random(10))
    W1 = np.array(d.paper.V[1].evalf(), dtype=float)
    assert W1.T @ W1 == pytest.approx(np.eye(W1.shape[1]))
