"""Equalities and misfit data, against closed forms; and all the parts mixed, against the raw posterior."""

import json

import numpy as np
import pytest
import sympy
from general import check_against_raw, distance_falls
from scipy import stats
from sympy import Rational

import bvmsym as bvm

BOTH = pytest.mark.parametrize("arithmetic", ["exact", "float"])
EYE = np.eye(3, dtype=int)


@pytest.mark.parametrize("first", range(0, 20, 5))
def test_the_limit_is_that_of_the_raw_posterior(first):
    assert sum(check_against_raw(seed) for seed in range(first, first + 5)) >= 3


def test_the_distance_falls_along_the_path():
    found = [distance_falls(seed) for seed in range(12)]
    assert False not in found and found.count(True) >= 10


@BOTH
@pytest.mark.parametrize(
    ("model", "y", "w", "scale", "law"),
    [
        (bvm.Model([[1]], "gaussian"), [-2], [1], "sigma**2", stats.expon(scale=1 / 2)),
        (bvm.Model([[1]], "poisson", offset=3), [1], [1], "sigma**2", stats.expon(scale=3 / 2)),
        (bvm.Model(EYE[:2, :2], "gaussian", domain=bvm.Monotone()), [2, 1], [-1, 1], "sigma**2", stats.expon(scale=2)),
        (bvm.Model([[1, 0], [1, 1]], "gamma"), [4, 1], [0, 1], "sigma**2", stats.expon(scale=25 / 6)),
        (bvm.Model([[1, 0], [1, 1]], "gamma"), [4, 1], [1, 0], "sigma", stats.norm(0, (25 / 8) ** 0.5)),
        (bvm.Model([[1, 0], [0, 1], [1, 1]], "poisson", "x1^2 + x2^2"), [0, 0, 1], [0, 1], "gamma", stats.norm(0, 0.5)),
        (
            bvm.Model(EYE, "multinomial", bvm.DirichletPrior(0.5)),
            [0.5, 0.5, 0],
            [0, 0, 1],
            "sigma**2",
            stats.gamma(0.5),
        ),
        (bvm.Model(EYE, "multinomial"), [0.2, 0.3, 0.5], [1, 0, 0], "sigma", stats.norm(0, 0.4)),
        (bvm.Model([[1], [1]], bvm.PoissonNoise("log"), domain=bvm.Reals()), [0, 4], [1], "sigma", stats.norm(0, 0.5)),
    ],
)
def test_laws_from_exact_data(model, y, w, scale, law, arithmetic, tmp_path):
    d = bvm.derive(model, y_exact=y, arithmetic=arithmetic)
    found = d.functional(w)
    assert str(found.scale) == scale and (float(found.mean()), float(found.var())) == pytest.approx(law.stats())
    assert (
        found.ppf(0.9) == pytest.approx(law.ppf(0.9)) and "not applicable" in str(d) and "bias here" not in str(found)
    )
    (tmp_path / "d.json").write_text(json.dumps(d.to_json()))
    assert bvm.check_file(tmp_path / "d.json").limit.dims == d.limit.dims
    far, near = (d.distance(sigma, sigma ** (1 / 3)) for sigma in (1e-2, 1e-5))
    assert near.value < 0.01 and near.value <= far.value + near.error


def test_data_that_fit_pose_the_papers_own_problem():
    model = bvm.Model([[1, 1, 1, 1], [1, 1, 0, 0]], "poisson", bvm.GaussianPrior([1, 3, 4, 1]))
    d, by_truth = bvm.derive(model, y_exact=[2, 0]), bvm.derive(model, [0, 0, 1, 1])
    assert (d.x_star, d.paper.dims, d.limit.exponent) == (by_truth.x_star, by_truth.paper.dims, by_truth.limit.exponent)
    with pytest.raises(bvm.InputError, match="y_exact"):
        _ = d.bias


def test_the_sandwich_is_the_spread_of_the_estimates():
    """One mean is fitted to Gamma data with the means 1 and 7. Its estimate is their average."""
    d = bvm.derive(bvm.Model([[1], [1]], "gamma"), y_exact=[1, 7])
    assert (d.limit.sandwich[0], d.functional([1]).var()) == (Rational(50, 4), 8)
    study = d.repeated_sampling(0.01, w=[1], replicates=60, loss="mode")
    assert 2.8 < study.estimates.std() < 4.4 and "x_true" not in str(study)


def test_symbols_in_the_data():
    a = sympy.Symbol("a", positive=True)
    assert bvm.derive(bvm.Model([[1]], "gaussian"), y_exact=[-a]).functional([1]).mean() == 1 / a
    d = bvm.derive(bvm.Model([[1]], "poisson", offset=3), y_exact=[a], at={a: 1})
    assert sympy.cancel(d.functional([1]).mean() - 3 / (3 - a)) == 0 and len(d.certificate.check()) == 6
    assert [d.condition.subs(a, value) for value in (2.9, 3, 4)] == [True, False, False]
    d = bvm.derive(bvm.Model([[1, 1]], "gaussian", bvm.GaussianPrior([0, 0])), y_exact=[a])
    assert list(d.x_star) == [a / 2, a / 2] and list(d.at({a: 4}).x_star) == [2, 2]


@BOTH
def test_equal_ends_fix_an_unknown(arithmetic):
    model = bvm.Model([[1, 1, 1]], "gaussian", bvm.GaussianPrior([0, 0, 0]), domain=bvm.Box([0, 2, 0], [9, 2, 9]))
    d = bvm.derive(model, [1, 2, 3], arithmetic=arithmetic)
    assert [str(scale) for scale in d.limit.scales] == ["gamma", "0", "gamma"] and d.limit.dims == (1, 1, 0, 0)
    assert np.allclose(np.array(d.x_star, float).ravel(), 2) and len(d.certificate.check()) == 6
    assert d.cross_check(1e-6, 1e-2).agrees and "equalities" in str(d)
    post = bvm.posterior(model, y=[6], sigma=0.01, gamma=0.1)
    draws = post.sample(200, 2)
    assert post.mean()[1] == 2 and post.std()[1] == 0 and draws.converged and (draws.x[..., 1] == 2).all()
    assert post.mean()[0] == pytest.approx(4e4 / (2e4 + 100)) and "x2" in str(post.summary())


@pytest.mark.parametrize("counts", [[3, 0], [4, 0, 9], [5, 0, 2, 0, 11, 3]])
def test_a_dirichlet_posterior(counts):
    post = bvm.posterior(bvm.Model(np.eye(len(counts)), "multinomial", bvm.DirichletPrior(0.5)), counts=counts)
    law, point = stats.dirichlet(np.add(counts, 0.5)), np.full(len(counts), 1 / len(counts))
    assert (np.abs(post.mean() - law.mean()) <= post.mean().error + 1e-12).all()
    assert (np.abs(post.std() - np.sqrt(law.var())) <= post.std().error + 1e-12).all()
    by_area = law.logpdf(point) - np.log(len(counts)) / 2
    assert abs(post.logpdf(point) - by_area) <= post.logpdf(point).error + 1e-9 and post.pdf(1.1 * point) == 0
    assert np.allclose(post.sample(100).x.sum(axis=-1), 1) and post.map().sum() == pytest.approx(1)


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: bvm.derive(bvm.Model([[1]], "gaussian")), "either"),
        (lambda: bvm.derive(bvm.Model([[1]], "gaussian"), [1], y_exact=[1]), "either"),
        (lambda: bvm.derive(bvm.Model([[1]], "poisson"), y_exact=[-1]), "data lie in"),
        (lambda: bvm.derive(bvm.Model([[0], [1]], "poisson"), y_exact=[1, 1]), "row 1"),
        (lambda: bvm.derive(bvm.Model([[1]], bvm.PoissonNoise("log"), domain=bvm.Reals()), y_exact=[0]), "for ever"),
        (lambda: bvm.Model([[1, 1]], "gaussian", domain=bvm.Polyhedron(E=[[1, 1], [2, 2]], e=[1, 1])), "contradict"),
        (lambda: bvm.Model([[1]], "gaussian", domain=bvm.Simplex()), "single point"),
        (lambda: bvm.derive(bvm.Model(EYE, "gaussian", domain=bvm.Simplex()), [1, 1, 0]), "must be 1"),
        (lambda: bvm.derive(bvm.Model(EYE, "multinomial"), [1, 0, 0]).functional([1, 1, 1]), "equalities fix"),
        (lambda: bvm.posterior(bvm.Model(EYE, "multinomial"), y=[0.3, 0.3, 0.3], sigma=0.1), "sum to 1"),
    ],
)
def test_bad_input_names_its_cause(make, words):
    with pytest.raises(bvm.BvmError, match=words):
        make()
