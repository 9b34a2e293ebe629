"""Posteriors with kinks, against quadrature of the raw density and the lasso's own conditions."""

import numpy as np
import pytest
from posteriors import covers
from scipy import integrate, sparse, stats

import bvmsym as bvm


@pytest.mark.parametrize("y, unit", [(0.3, 1), (2.5, 1), (-0.9, 1e-7), (1, 1e6)])
def test_the_lasso_in_one_unknown(y, unit):
    model = bvm.Model([[1 / unit]], "gaussian", bvm.LaplacePrior(weights=1 / unit), domain=bvm.Reals())
    post = bvm.posterior(model, [y], 1, 1)

    def moment(k):
        return sum(
            integrate.quad(lambda x: x**k * np.exp(-((x - y) ** 2) / 2 - abs(x)), 0, end)[0] * np.sign(end)
            for end in (-40, 40)
        )

    assert np.isclose(post.mean()[0], unit * moment(1) / moment(0), 1e-9) and post.mean().error < 1e-7 * unit
    assert np.isclose(post.map()[0], unit * np.sign(y) * max(abs(y) - 1, 0), 1e-9, 0)
    assert np.isclose(post.pdf([0.0]), np.exp(-(y**2) / 2) / moment(0) / unit, 1e-8)


@pytest.mark.parametrize(
    "prior, g",
    [
        (bvm.TotalVariationPrior(weights=[2]), lambda a, b: 2 * abs(a - b)),
        (
            bvm.LaplacePrior([1, 2]) * bvm.GaussianPrior([0, 0]),
            lambda a, b: abs(a - 1) + abs(b - 2) + (a * a + b * b) / 2,
        ),
        ("abs(x1 - x2) + log(1 + x1^2)", lambda a, b: abs(a - b) + np.log1p(a * a)),
        (bvm.TotalVariationPrior() * bvm.GammaPrior("1/2"), lambda a, b: abs(a - b) + np.log(a * b) / 2),
    ],
)
def test_two_unknowns_against_a_fine_grid(prior, g):
    post = bvm.posterior(bvm.Model([[1, 2]], "poisson", prior), counts=[4], gamma=1)
    root = (np.arange(2500) + 0.5) / 2500 * 6
    a, b = np.meshgrid(root**2, root**2, indexing="ij")
    mass = (a + 2 * b) ** 4 * np.exp(-a - 2 * b - g(a, b)) * np.sqrt(a * b)
    true = np.array([(mass * a).sum(), (mass * b).sum()]) / mass.sum()
    assert np.allclose(post.mean(), true, 2e-5) and post.method == "quadrature"
    assert np.allclose(post.sample(4000).x.mean(axis=(0, 1)), true, 0.1)


def test_a_lasso_of_twelve_unknowns_has_exact_zeros_and_the_right_draws():
    rng = np.random.default_rng(0)
    A, y = rng.normal(size=(8, 12)), rng.normal(size=8)
    x = bvm.posterior(bvm.Model(A, "gaussian", bvm.LaplacePrior(), domain=bvm.Reals()), y, 1, 1).map()
    pull = A.T @ (y - A @ x)
    assert 4 <= (x == 0).sum() < 12 and np.allclose(pull[x != 0], np.sign(x[x != 0])) and (abs(pull) < 1 + 1e-9).all()
    # With no data, the differences of total variation are independent Laplace variables.
    model = bvm.Model([[1] + [0] * 11], "gaussian", bvm.TotalVariationPrior(), domain=bvm.Reals())
    steps = np.diff(bvm.posterior(model, [0], 1, 2).sample(3000).x[0], axis=1)
    assert stats.kstest(steps[:, 7], stats.laplace(scale=4).cdf).statistic < 0.05


def test_kinks_are_refused_where_they_hold_nothing_or_leave_no_expansion():
    model = bvm.Model([[1, -1]], "gaussian", bvm.TotalVariationPrior(), domain=bvm.Reals())
    with pytest.raises(bvm.ImproperPosteriorError, match=r"\(1, 1\)"):
        bvm.posterior(model, [0], 1, 1).mean()
    lasso = bvm.Model([[1]], "gaussian", bvm.LaplacePrior(), domain=bvm.Reals())
    with pytest.raises(bvm.InputError, match="not smooth at its mode"):
        bvm.posterior(lasso, [0.5], 1, 1).approximation()
    law = bvm.posterior(lasso, [3], 1, 1).approximation()
    assert np.allclose([law.mean()[0], law.var()[0]], [2, 1])


@pytest.mark.parametrize("prior", [bvm.TotalVariationPrior((2, 3)), bvm.LogCoshPrior((2, 3))])
def test_the_sparse_sampler_takes_total_variation_and_fixed_pixels(prior):
    rng, ends = np.random.default_rng(1), [0, 0, 2, 0, 0, 0]
    A = sparse.csr_array(rng.integers(0, 3, (7, 6)) * 1.0)
    model = bvm.Model(A, "poisson", prior, domain=bvm.Box(ends, [None, None, 2, None, 0, None]))
    post = bvm.posterior(model, counts=rng.poisson(A @ [3, 3, 2, 1, 0, 5]), gamma=1)
    draws, summary = post.sample(4000, 2, method="single-site"), post.running_summary()
    assert draws.converged and summary.converged and (draws.x[..., [2, 4]] == [2, 0]).all()
    assert (np.abs(draws.x.mean(axis=(0, 1)) - post.mean()) <= 0.08 * post.std() + 1e-12).all()
    assert np.allclose(draws.x.std(axis=(0, 1)), post.std(), 0.08, 1e-12)
    assert covers(summary.mean[0], post.mean()[0]) or abs(summary.mean[0] - post.mean()[0]) < post.mean().error[0]
    assert np.allclose(post.find_map().x, post.map(), atol=5e-3)
