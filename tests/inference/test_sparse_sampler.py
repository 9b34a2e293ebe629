"""The single-site samplers, against quadrature of densities written out here."""

import numpy as np
import pytest
from scipy import optimize, sparse, stats

import bvmsym as bvm
from bvmsym.inference.chains import driver
from bvmsym.inference.chains.diagnostics import diagnose
from bvmsym.inference.sparse.single_site import SingleSite

A = np.array([[1.0, 0.5], [0.3, 1.0], [1.0, 1.0]])


def log_cosh(x, y):
    return 0.5 * 1.5 / 2 * (np.logaddexp((x - y) / 0.5, (y - x) / 0.5) - np.log(2))


PRIORS = {
    "flat": (None, lambda x, y: 0),
    "log cosh": (bvm.LogCoshPrior(delta=0.5), log_cosh),
    "gaussian": (bvm.GaussianPrior([1, 0], [[2, -1], [-1, 1]]), lambda x, y: (x - 1) ** 2 - (x - 1) * y + y**2 / 2),
}


def moments(exponent, top):
    nodes, weights = np.polynomial.legendre.leggauss(500)
    x, y = np.meshgrid(*[(nodes + 1) * top / 2] * 2)
    values = exponent(x, y)
    mass = np.outer(weights, weights) * np.exp(values.min() - values)
    return [(mass * f).sum() / mass.sum() for f in (x, y, x * y, y**2)]


def assert_agrees(draws, expected):
    x, y = draws.reshape(-1, 2).T
    means = np.array([x, y, x * y, y**2]).reshape(4, 40, -1).mean(axis=2)
    assert (np.abs(means.mean(axis=1) - expected) < 4.5 * means.std(axis=1) / 40**0.5).all()
    assert np.allclose(means.mean(axis=1), expected, rtol=0.03)


@pytest.mark.parametrize("method", ["single-site", "metropolis"])
@pytest.mark.parametrize("prior", PRIORS)
@pytest.mark.parametrize(("counts", "exposure"), [([3, 0, 1], 1), ([0, 0, 0], 2), ([260, 70, 240], 100)])
def test_both_samplers_agree_with_quadrature(method, prior, counts, exposure):
    def exponent(x, y):
        means = [exposure * (a * x + b * y + 0.1) for a, b in A]
        return sum(m - n * np.log(m) for m, n in zip(means, counts, strict=True)) + PRIORS[prior][1](x, y) / 0.7**2

    model = bvm.Model(A, "poisson", PRIORS[prior][0], offset=0.1)
    post = bvm.posterior(model, counts=counts, exposure=exposure, gamma=0.7)
    draws = post.sample(40_000, 2, method=method, sweeps=160_000)
    assert draws.converged
    assert_agrees(draws.x, moments(exponent, 20 if exposure < 100 else 4))


def test_the_sparse_approximation_is_the_truncated_second_order_expansion():
    counts = np.array([9, 0, 4])
    post = bvm.posterior(bvm.Model(A, "poisson"), counts=counts)
    mode = np.array([13 / 2.3, 0])
    slope, H = A.T @ (1 - counts / (A @ mode)), (A.T * counts / (A @ mode) ** 2) @ A

    def exponent(x, y):
        d = np.stack([x - mode[0], y], axis=-1)
        return d @ slope + np.einsum("...i,ij,...j", d, H, d) / 2

    assert np.allclose(post.find_map().x, mode, atol=1e-4)
    kernel = SingleSite(post._sparse.target.second_order(mode), 0 * mode, False, 1, np.random.default_rng(0))
    assert_agrees(driver.run(kernel, 80_000, 2, 2).x[0] + mode, moments(exponent, 25))


@pytest.fixture(scope="module")
def independent():
    """300 unknowns with Gamma(count + 1) posteriors, in units that span twelve orders of magnitude."""
    counts, rates = np.arange(300) % 7 * 10, np.geomspace(1e-6, 1e6, 300)
    post = bvm.posterior(bvm.Model(sparse.diags_array(rates), "poisson"), counts=counts)
    return post, stats.gamma(counts + 1, scale=1 / rates), counts / rates


def test_a_large_model_takes_the_sparse_route_and_states_its_errors(independent):
    post, law, mode = independent
    assert np.abs((post.map() - mode) / law.std()).max() < 1e-3
    for found in ((post.mean(), post.std()), ((run := post.running_summary(3000)).mean, run.std)):
        for value, expected in zip(found, (law.mean(), law.std()), strict=True):
            assert (np.abs(value - expected) > value.error).sum() <= 4
    assert run.converged and "converged" in str(post.summary())
    assert not post.sample(10, sweeps=10).converged


def test_an_interruption_keeps_the_draws(independent, monkeypatch):
    blocks = driver.blocks

    def interrupted(kernel, draws, thin):
        yield from blocks(kernel, 50, thin)
        raise KeyboardInterrupt

    monkeypatch.setattr(driver, "blocks", interrupted)
    draws = independent[0].sample(1000, 2)
    assert draws.x.shape == (2, 50, 300) and not draws.converged and draws.x.min() > 0


def test_runs_repeat_and_one_too_large_is_refused(independent):
    post = independent[0]
    assert np.array_equal(*(post.sample(20, 2, seed=5, sweeps=20).x for _ in range(2)))
    with pytest.raises(bvm.TooLargeError, match="running_summary"):
        post.sample(10**6, 4)
    with pytest.raises(bvm.InputError, match="Poisson"):
        bvm.posterior(bvm.Model(A, "gaussian"), [1, 1, 1], 0.1).sample(method="metropolis")


def test_both_maps_agree_with_a_direct_search():
    counts = np.array([30, 9, 21])
    post = bvm.posterior(bvm.Model(A, "poisson", PRIORS["log cosh"][0]), counts=counts, gamma=2)
    best = optimize.minimize(
        lambda x: (A @ x - counts * np.log(A @ x)).sum() + log_cosh(*x) / 4, [5, 5], method="Nelder-Mead",
        bounds=[(0, None)] * 2, tol=1e-12,
    )  # fmt: skip
    for found in (post.find_map(), post.find_map("one-step-late", 3000)):
        assert np.allclose(found.x, best.x, atol=1e-3) and found.kkt_residual < 1e-4


RIDGE = np.array([[1.0, 2.0]])


@pytest.mark.parametrize("prior", [*PRIORS, "total variation"])
def test_joint_moves_cross_a_thin_ridge_to_its_bounds(prior):
    given, g = PRIORS.get(prior, (bvm.TotalVariationPrior(), lambda x, y: abs(x - y)))
    post = bvm.posterior(bvm.Model(RIDGE, "poisson", given), counts=[3 * 10**6], exposure=10**6, gamma=1)
    kernel = post._sparse.kernel(1, False, np.random.default_rng(0))
    y = (np.arange(3000) + 0.5) / 2000  # x + 2y = 3, to within 0.002
    mass = np.exp(-g(3 - 2 * y, y) + 0 * y)
    kernel.tune(100)
    assert kernel.is_joint
    assert_agrees(
        driver.run(kernel, 6000, 2, 2).x,
        [f @ mass / mass.sum() for f in (3 - 2 * y, y, (3 - 2 * y) * y, y**2)],
    )


def test_strong_data_with_a_null_space_converge_to_dirichlet_laws():
    """Each row sums ten unknowns, whose shares of that sum are then uniform on the simplex."""
    A = sparse.kron(sparse.eye_array(25), np.ones((1, 10)), format="csr")
    draws = bvm.posterior(bvm.Model(A, "poisson"), counts=np.full(25, 10**7)).sample()
    assert draws.converged and draws.thin <= 8
    x = draws.x[0].reshape(-1, 25, 10)
    assert stats.kstest((x / x.sum(axis=2, keepdims=True))[::5, :, 0].ravel(), stats.beta(1, 9).cdf).pvalue > 1e-3
    assert stats.kstest(x.sum(axis=2)[::5].ravel(), stats.gamma(10**7 + 10).cdf).pvalue > 1e-3


@pytest.mark.parametrize("top", [1e-3, 1e8])
def test_a_useless_table_of_chords_leaves_the_moves_exact(top):
    post = bvm.posterior(bvm.Model(A, "poisson", PRIORS["log cosh"][0]), counts=[3, 0, 1], gamma=0.7)
    kernel = post._sparse.kernel(1, False, np.random.default_rng(0))
    kernel.members[0].arrays = kernel.target.arrays(top)

    def exponent(x, y):
        means = [a * x + b * y for a, b in A]
        return sum(m - n * np.log(m) for m, n in zip(means, [3, 0, 1], strict=True)) + log_cosh(x, y) / 0.7**2

    assert_agrees(driver.run(kernel, 80_000, 4, 4).x, moments(exponent, 20))


def test_a_chain_that_sticks_in_one_tail_has_not_converged():
    x = np.random.default_rng(0).standard_normal((2, 4000, 1))
    assert diagnose(x).converged and 6500 < diagnose(x).tail_ess[0] < 9500
    for chain in x[..., 0]:  # the same values, with the largest 5% gathered into eight visits
        high, visits = chain > np.quantile(chain, 0.95), np.arange(4000) % 500 < 25
        chain[visits], chain[~visits] = chain[high], chain[~high]
    found = diagnose(x)
    assert found.ess[0] > 400 > found.tail_ess[0] and found.r_hat[0] < 1.01 and not found.converged
    assert f"{found.tail_ess[0]:.0f} in the tails" in str(found)
