"""`map()` for large and for improper posteriors, against closed forms, KKT conditions and other solvers."""

import numpy as np
import pytest
from scipy import optimize, sparse, special

import bvmsym as bvm

REALS, LOGIT = bvm.Reals(), bvm.BinomialNoise(link="logit")


def mode(A, noise, y, prior=None, domain=None, sigma=1, gamma=1):
    return bvm.posterior(bvm.Model(A, noise, prior, domain=domain or bvm.Orthant()), y, sigma, gamma).map()


@pytest.mark.parametrize(
    ("A", "noise", "y", "domain", "expected"),
    [
        ([[1, 0]], "gaussian", [1], None, [1, 0]),
        ([[1, 1], [1, 1]], "gaussian", [1, 2], REALS, [0.75, 0.75]),
        ([[2e-21, 1e-21, 0], [1e-21, 3e-21, 0]], "gaussian", [4e-9, 7e-9], None, [1e12, 2e12, 0]),
        ([[1, 1], [1, 1]], LOGIT, [1, 0.5], REALS, [np.log(3) / 2] * 2),
        ([[1]], bvm.GaussianNoise(link="log"), [2], REALS, [np.log(2)]),
        ([[1, 0], [0, 1]], "gamma", [2, 5], None, [2, 5]),
    ],
)
def test_an_improper_posterior_has_a_mode_and_nothing_else(A, noise, y, domain, expected):
    post = bvm.posterior(bvm.Model(A, noise, domain=domain or bvm.Orthant()), y, 1)
    assert np.allclose(post.map(), expected, rtol=1e-6, atol=0)
    assert np.array_equal(post.estimate("mode"), post.map())
    for call in (post.mean, post.sample, post.summary, post.approximation, lambda: post.probability(bvm.Box(0, 1))):
        with pytest.raises(bvm.ImproperPosteriorError):
            call()


@pytest.mark.parametrize(
    ("A", "noise", "y", "prior", "direction"),
    [
        ([[1, 1], [1, -1]], LOGIT, [1, 0.3], None, [1, 1]),
        ([[1, 0], [1, 1]], bvm.PoissonNoise(link="log"), [3, 0], None, [0, -1]),
        ([[1, 0]], "gaussian", [1], "sqrt(1+x2^2)-x2", [0, 1]),
        ([[1, 0]], "gaussian", [1], "-x2", [0, 1]),
        ([[1]], bvm.GaussianNoise(link="log"), [-1], None, [-1]),
    ],
)
def test_a_density_that_keeps_rising_has_no_mode(A, noise, y, prior, direction):
    with pytest.raises(bvm.ImproperPosteriorError, match="no mode") as caught:
        mode(A, noise, y, prior, REALS)
    assert np.allclose(np.array(caught.value.direction, dtype=float).ravel(), direction)


def test_a_sparse_poisson_model_leaves_its_unseen_pixels_dark():
    seen = np.arange(300) % 2
    post = bvm.posterior(bvm.Model(sparse.diags_array(2.0 * seen), "poisson"), counts=6 * seen)
    assert np.allclose(post.map(), 3 * seen, atol=1e-4)
    for call in (post.mean, post.sample, post.running_summary, post.approximation):
        with pytest.raises(bvm.ImproperPosteriorError, match="drop_unseen"):
            call()


@pytest.fixture(scope="module")
def wide():
    rng = np.random.default_rng(0)
    A = rng.normal(size=(90, 110))
    return A, A @ (rng.random(110) < 0.2) + rng.normal(size=90)


def test_bounded_least_squares_agrees_with_scipy_and_has_exact_zeros(wide):
    A, y = wide
    expected = optimize.lsq_linear(A, y, (0, 0.9), "bvls", tol=1e-14).x
    found = mode(A, "gaussian", y, domain=bvm.Box(0, 0.9))
    assert np.allclose(found, expected, atol=1e-8) and np.array_equal(found == 0, expected < 1e-12)
    weights = np.linspace(1, 3, 90)
    expected = optimize.lsq_linear(A * weights[:, None], y * weights, (0, np.inf), "bvls", tol=1e-14).x
    assert np.allclose(mode(A, bvm.GaussianNoise(variances=weights**-2), y), expected, atol=1e-8)


def test_the_lasso_and_logistic_regression_meet_their_kkt_conditions(wide):
    A, y = wide
    x = mode(A, "gaussian", y, bvm.LaplacePrior(), REALS, gamma=0.5)
    pull = (y - A @ x) @ A / 4
    assert (x == 0).sum() > 20 and np.abs(pull).max() < 1 + 1e-8 and np.allclose(pull[x != 0], np.sign(x[x != 0]))
    x = mode(A, LOGIT, 1.0 * (y > 0), bvm.GaussianPrior(np.zeros(110)), REALS)
    assert np.allclose(((y > 0) - special.expit(A @ x)) @ A, x, atol=1e-8)


def test_projections_onto_a_simplex_and_a_monotone_cone():
    y = np.random.default_rng(1).normal(size=1100)
    level = optimize.brentq(lambda level: np.maximum(y - level, 0).sum() - 1, 0, 9, xtol=1e-14)
    unit = sparse.eye_array(1100)
    assert np.allclose(mode(unit, "gaussian", y, domain=bvm.Simplex()), np.maximum(y - level, 0), atol=1e-8)
    y += np.linspace(5, 25, 1100)
    assert np.allclose(mode(unit, "gaussian", y, domain=bvm.Monotone()), optimize.isotonic_regression(y).x, atol=1e-6)


def test_many_unknowns_and_few_rows():
    A = np.random.default_rng(2).normal(size=(8, 4100))
    found = mode(A, "gaussian", np.arange(8), bvm.GaussianPrior(np.zeros(4100)), REALS)
    assert np.allclose(found, A.T @ np.linalg.solve(A @ A.T + np.eye(8), np.arange(8)), atol=1e-10)


@pytest.mark.parametrize("groups", [2, 40])
def test_the_group_lasso_shrinks_each_group(groups):
    y = np.random.default_rng(3).normal(size=(groups, 2))
    prior = "+".join(f"sqrt(x{2 * k + 1}^2+x{2 * k + 2}^2)" for k in range(groups))
    expected = y * np.maximum(1 - 1 / np.linalg.norm(y, axis=1, keepdims=True), 0)
    assert np.allclose(mode(np.eye(y.size), "gaussian", y.ravel(), prior, REALS), expected.ravel(), atol=1e-6)


@pytest.mark.parametrize("seed", range(4))
def test_least_absolute_deviations_with_a_lasso_agree_with_a_linear_programme(seed):
    rng = np.random.default_rng(seed)
    A, y = rng.random((4, 10)), rng.random(4)
    costs, rows = np.repeat([1, 1, 1e4, 1e4], [10, 10, 4, 4]), np.hstack([A, -A, np.eye(4), -np.eye(4)])
    x = mode(A, bvm.SubbotinNoise(1), y, bvm.LaplacePrior(), REALS, sigma=0.01)
    assert np.abs(x).sum() + 1e4 * np.abs(A @ x - y).sum() < optimize.linprog(costs, A_eq=rows, b_eq=y).fun + 1e-5


def test_a_mode_past_the_limit_is_refused():
    A = sparse.random_array((4500, 4500), density=0.02, rng=0)
    with pytest.raises(bvm.TooLargeError, match="4,000"):
        mode(A, "gaussian", np.ones(4500))


def test_a_weak_lasso_does_not_swallow_an_unknown_that_is_small_beside_its_width():
    assert np.allclose(mode([[1, -1]], "gaussian", [5], bvm.LaplacePrior(), sigma=0.1, gamma=1e4), [5, 0], atol=1e-4)
    assert mode([[1]], LOGIT, [1], bvm.LaplacePrior(), REALS, gamma=1e4)[0] == pytest.approx(np.log(1e8 - 1), 1e-4)
    assert np.allclose(mode(np.eye(2), "gaussian", [3, 0.2], domain=bvm.Box(0, 1), sigma=1e6), [1, 0.2])
    for seed in range(6):
        rng = np.random.default_rng(seed)
        A, y = rng.normal(size=(10, 20)), 5 * rng.normal(size=10)
        post = bvm.posterior(bvm.Model(A, "gaussian", bvm.LaplacePrior()), y, 0.1, 1e4)
        assert post.log_density(post.map()) > post.log_density(optimize.nnls(A, y)[0]) - 1e-6


def test_units_change_no_mode():
    domain = bvm.Polyhedron(np.eye(61), None, [[1] * 61], [4e9])
    found = mode(np.eye(60, 61) / 1e6, "poisson", np.arange(1, 61), domain=domain)
    assert np.allclose(found[:60], 1e6 * np.arange(1, 61))
    found = mode(1e-10 * np.eye(2, 3), "gaussian", [1, 2], domain=bvm.Monotone(nonnegative=True))
    assert np.allclose(found[:2], [1e10, 2e10])
    found = mode(np.eye(69, 70), "gaussian", [1] * 69, bvm.GaussianPrior([1] * 69 + [1e12]), REALS)
    assert np.allclose(found, [1] * 69 + [1e12], rtol=1e-12, atol=1e-6)
    assert np.allclose(mode(np.eye(70), "gaussian", [1e160] * 70, sigma=1e60), 1e160)
    assert mode([[1, 1]], bvm.GammaNoise("log"), [1e-30], domain=REALS).sum() == pytest.approx(np.log(1e-30))


def test_a_plateau_is_a_mode():
    found = mode([[0, 1]], "gaussian", [2], "abs(x1-3)-x1", REALS)
    assert found[0] >= 3 and found[1] == pytest.approx(2)


@pytest.mark.parametrize(("exposure", "gamma"), [(1e10, 1), (1e4, 1e3)])
def test_the_prior_chooses_along_the_null_space_of_strong_sparse_data(exposure, gamma):
    model = bvm.Model(sparse.kron(sparse.eye_array(101), [[1, 1]]), "poisson", bvm.GaussianPrior([4, 2] * 101))
    post = bvm.posterior(model, counts=[5 * exposure] * 101, exposure=exposure, gamma=gamma)
    assert np.allclose(post.map(), [3.5, 1.5] * 101, atol=1e-3)


@pytest.mark.parametrize("gamma", [1e-2, 1e-4, 1e-6])
@pytest.mark.parametrize("noise", ["poisson", "gaussian"])
def test_steep_kinks_leave_their_common_level_free(noise, gamma):
    assert np.allclose(mode(np.ones((1, 80)), noise, [80], bvm.TotalVariationPrior(), gamma=gamma), 1, atol=1e-6)
    y = np.arange(1, 82)
    assert np.allclose(mode(np.eye(81), noise, y, bvm.TotalVariationPrior((9, 9)), gamma=gamma), 41, atol=1e-5)


def test_a_very_weak_prior_still_chooses_along_the_null_space():
    assert np.allclose(mode([[1, 2]], "gaussian", [2], bvm.LaplacePrior(), REALS, 0.01, 1e5), [0, 1], atol=1e-5)
    assert np.allclose(mode([[1, 2, 0]], "poisson", [3], bvm.TotalVariationPrior(), None, 1e-4, 1e3), 1, atol=1e-5)
    assert np.allclose(mode([[1, 1]], "gaussian", [1], bvm.GaussianPrior([3, 2]), gamma=1e5), [1, 0], atol=1e-3)
