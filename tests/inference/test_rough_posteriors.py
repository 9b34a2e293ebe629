"""Posteriors that are not log-concave, or not smooth, against closed forms and the raw density."""

import json

import mpmath as mp
import numpy as np
import pytest
from posteriors import DOMAINS, NOISES, PRIORS, Case, covers, prior_alone
from scipy import stats

import bvmsym as bvm
from bvmsym import Model, Reals, posterior
from bvmsym.inference.chains import slicing
from bvmsym.inference.rough import nested


@pytest.mark.parametrize("p", [1, 2])
@pytest.mark.parametrize("k", range(len(NOISES)))
def test_each_family_prior_and_domain_against_the_raw_density(k, p):
    case = Case(k, p, NOISES[k], PRIORS[(k + 5 * p) % len(PRIORS)], DOMAINS[(k + p) % len(DOMAINS)], (k + p) % 2 == 0)
    assert case.disagreements()[0] == []


@pytest.mark.parametrize("unit", [1, 1e-30, 1e25])
@pytest.mark.parametrize("sigma", [0.99, 0.75, 0.6, 0.577, 0.55, 0.3, 1e-4])
def test_gamma_noise_gives_an_inverse_gamma(sigma, unit):
    post = posterior(Model([[1]], "gamma"), [unit], sigma)
    true = stats.invgamma(sigma**-2 - 1, scale=unit / sigma**2)
    assert covers(post.mean(), true.mean()) and covers(post.std(), true.std())
    assert np.all(post.std().error < 1e-6 * post.std())
    for found, end in zip(post.functional([1]).interval(0.95), true.interval(0.95), strict=True):
        assert covers(found, end) and found.error < 1e-6 * end
    assert post.map()[0] == pytest.approx(unit, rel=1e-9)
    assert post.pdf([true.median()]) == pytest.approx(true.pdf(true.median()), rel=1e-6)


def test_coupled_heavy_tails_are_a_linear_image_of_inverse_gammas():
    A, y = np.array([[1, 0.5], [0.2, 1]]), np.array([1, 2])
    post, rows = posterior(Model(A, "gamma", domain=Reals()), y, 0.5), stats.invgamma(3, scale=4 * y)
    inverse = np.linalg.inv(A)
    assert covers(post.mean(), inverse @ rows.mean()) and covers(post.cov(), inverse * rows.var() @ inverse.T)
    assert covers(post.functional(A[1]).ppf(0.999), rows.ppf(0.999)[1])
    assert stats.kstest(post.sample(2000).x[0] @ A[0], stats.invgamma(3, scale=4).cdf).pvalue > 1e-3
    heavy = posterior(Model(A, "gamma", domain=Reals()), y, 0.8)
    assert np.isnan(heavy.mean()).all() and heavy.functional(-A[0]).mean() == -np.inf


def test_a_summary_shows_infinite_moments():
    summary = posterior(Model(np.eye(2), "gamma"), [1, 2], 0.5**0.5).summary()
    assert covers(summary.intervals[1], np.array(stats.invgamma(1, scale=4).interval(0.95)))
    assert "inf" in str(summary).split("x1")[1].split("x2")[0]
    assert json.loads(json.dumps(summary.to_json(), allow_nan=False))["mean"] == ["inf", "inf"]


def test_independent_unknowns_are_integrated_one_by_one():
    y = np.arange(1, 9)
    post = posterior(Model(np.eye(8), "gamma"), y, 0.5)
    assert post.method == "quadrature" and covers(post.cov(), np.diag(4.0 * y**2))
    assert covers(post.functional([1, 1, 0, 0, 0, 0, 0, 0]).mean(), 6)
    assert stats.kstest(post.sample().x[0, :, 7], stats.invgamma(3, scale=32).cdf).pvalue > 1e-3


@pytest.mark.parametrize(
    ("model", "y", "sigma", "gamma", "breaks", "exponent"),
    [
        (
            Model([[1], [1]], bvm.SubbotinNoise("1/2"), domain=Reals()), [0, 100], 0.3, 1,
            [-mp.inf, 0, 50, 100, mp.inf], lambda x: (mp.sqrt(abs(x)) + mp.sqrt(abs(x - 100))) / 0.09,
        ),
        (
            Model([[1]], "gamma", bvm.GaussianPrior([100])), [0.01], 0.3, 7.5, [0, 0.01, 0.05, 1, 50, 100, 150, 300],
            lambda x: (0.01 / x + mp.log(x)) / 0.09 + (x - 100) ** 2 / 112.5,
        ),
        (
            Model([[1]], "gaussian", "(x1-300)^2*(x1-320)^2"), [305], 10, 1, [299, 300, 301, 319, 320, 321],
            lambda x: (x - 305) ** 2 / 200 + (x - 300) ** 2 * (x - 320) ** 2,
        ),
        (
            Model([[1]], bvm.BinomialNoise([25], "cloglog"), bvm.GaussianPrior([0]), domain=Reals()), [0.6], 1, 1,
            [-9, -1, 0, 1, 4], lambda x: -15 * mp.log(-mp.expm1(-mp.exp(x))) + 10 * mp.exp(x) + x**2 / 2,
        ),
        (
            Model([[1]], "gaussian", "log(2*cosh(x1))", domain=Reals()), [700], 10, 10, [600, 700, 800],
            lambda x: (x - 700) ** 2 / 200 + mp.log(2 * mp.cosh(x)) / 100,
        ),
        (
            Model([[1]], "gaussian", "1/x1^2", domain=Reals()), [0.2], 1, 1, [-12, -1, 0, 1, 12],
            lambda x: (x - 0.2) ** 2 / 2 + 1 / x**2,
        ),
        (  # nearly all the mass lies on a plateau of height exp(-22)
            Model([[1]], bvm.GaussianNoise(link="log"), bvm.GaussianPrior([0]), domain=Reals()), [1], 0.15, 1e12,
            [-2e13, -3e12, -1e12, -1e3, -40, -1, 0, 1, 4], lambda x: (1 - mp.exp(x)) ** 2 / 0.045 + (x / 1e12) ** 2 / 2,
        ),
    ],
)  # fmt: skip
def test_every_mode_is_found(model, y, sigma, gamma, breaks, exponent):
    post, least = posterior(model, y, sigma, gamma), min(exponent(mp.mpf(x) + 1e-9) for x in breaks[1:-1])
    with mp.workdps(25):
        mass, first, second = (mp.quad(lambda x, k=k: x**k * mp.exp(least - exponent(x)), breaks) for k in range(3))
        mean, sd = float(first / mass), float(mp.sqrt(second / mass - (first / mass) ** 2))
    assert covers(post.mean(), mean) and covers(post.std(), sd) and post.mean().error < 1e-7 * sd
    assert abs(post.sample(4000).x.mean() - mean) < 0.1 * sd


@pytest.mark.parametrize(
    ("post", "true"),
    [
        (lambda: posterior(Model([[1]], "poisson", "log(x1)/2"), counts=[0], gamma=1), stats.gamma(0.5)),
        (lambda: posterior(Model([[1]], "binomial", "log(x1)/2 + log(1-x1)/2"), [1], 1, 1), stats.beta(1.5, 0.5)),
        (lambda: prior_alone("99/100*log(x1) + x1"), stats.gamma(0.01)),
        (lambda: prior_alone("log(x1)^2/50 + log(x1)"), stats.lognorm(5)),
        (lambda: prior_alone("5/2*log(1 + x1^2 + x2^2)", 2, Reals()), stats.t(3, scale=3**-0.5)),
        (lambda: prior_alone("x1^2/2 + 100*(x2 - x1^2)^2", 2, Reals()), stats.norm()),
        (lambda: prior_alone("x1^2/2 + x2^2 - log(1 - x1^2) - x1^2/2", 2, Reals()), stats.beta(2, 2, -1, 2)),
    ],
)
def test_poles_and_priors_that_are_not_convex(post, true):
    law = (found := post()).functional(np.eye(found.model.p)[0])
    assert covers(law.mean(), true.mean()) and covers(law.std(), true.std())
    assert covers(law.cdf(true.ppf([0.1, 0.5, 0.99])), np.array([0.1, 0.5, 0.99])) and law.cdf(0.3).error < 1e-6


def test_a_pole_at_a_corner():
    """The total is Gamma(1/2), and is shared evenly."""
    assert covers(prior_alone("3/2*log(x1 + x2) + x1 + x2", 2).mean(), 0.25)


def test_a_narrow_ridge_keeps_its_heavy_tail():
    law = posterior(Model([[1, 1]], "gaussian", "log(1 + x1^2)", domain=Reals()), [2], 1e-4, 1).functional([1, 0])
    assert np.isnan(law.mean()) and law.var() == np.inf and covers(law.ppf(0.9999), stats.cauchy.ppf(0.9999))
    with pytest.raises(bvm.InputError, match="too heavy"):
        law.estimate(lambda z: (z**2).sum(axis=-1))


def test_the_shortest_interval_chooses_among_modes():
    g = "-log(exp(-x1^2/2) + 20*exp(-200*(x1 - 30)^2))"
    low, high = prior_alone(g, domain=Reals()).functional([1]).shortest_interval(0.4)
    assert covers(low, stats.norm(30, 0.05).ppf(0.1)) and covers(high, stats.norm(30, 0.05).ppf(0.9))


CHAIN = np.eye(5) + 0.2 * np.eye(5, k=1)


@pytest.mark.parametrize(
    "make",
    [
        lambda: posterior(Model([[1]], "gamma"), [1], 1),
        lambda: posterior(Model([[1, 1]], "gamma"), [1], 0.75),
        lambda: posterior(Model([[1]], bvm.GaussianNoise(link="log"), domain=Reals()), [1], 0.001),
        lambda: posterior(Model(CHAIN, bvm.GaussianNoise(link="log"), domain=Reals()), [1] * 5, 0.1),
        lambda: posterior(Model([[1]], bvm.BinomialNoise([2], "cauchit"), domain=Reals()), [0.5], 1),
        lambda: posterior(Model([[1, 0]], "gaussian", "sqrt(1 + x2^2) - x2"), [1], 1, 1),
        lambda: posterior(Model([[1]], "gaussian", "log(x1)"), [40], 1, 1),
        lambda: posterior(Model(CHAIN, "gaussian", "log(x3)"), [40] * 5, 1, 1),
        lambda: posterior(Model(np.eye(2), "gaussian", "-x1*x2", domain=Reals()), [1, 0], 1.1, 1),
        lambda: prior_alone("2*log(x1 + x2) + x1 + x2", 2),
        lambda: prior_alone("x1^2*x2^2", 2, Reals()),
        lambda: prior_alone("x1^2 - x1^4/10^30", 1, Reals()),
        lambda: bvm.derive(Model([[1]], bvm.GaussianNoise(link="log"), domain=Reals()), [1]).posterior(0.01),
    ],
)
def test_improper_posteriors_are_refused(make):
    with pytest.raises(bvm.ImproperPosteriorError):
        make().mean()


def test_chains_say_what_was_not_proved():
    post = posterior(Model(CHAIN, "gamma", domain=Reals()), [1] * 5, 0.3)
    assert covers(post.mean(), np.linalg.solve(CHAIN, [stats.invgamma(1 / 0.09 - 1, scale=1 / 0.09).mean()] * 5))
    assert all(
        "not proved to have one mode" in " ".join(str(shown).split()) for shown in (post.summary(), post.sample())
    )
    assert not posterior(Model(CHAIN, bvm.BinomialNoise(link="probit"), domain=Reals()), [0.5] * 5, 0.3).caveat


def test_chains_leave_a_moment_alone_that_they_cannot_estimate():
    post = posterior(Model(CHAIN, "gamma", domain=Reals()), [1] * 5, 0.6)
    assert post.std()[4] == np.inf
    with pytest.raises(bvm.ConvergenceError, match="too heavy"):
        post.mean()


def test_chains_that_disagree_are_refused(monkeypatch):
    monkeypatch.setattr(slicing, "WORK", 1e9)
    post = posterior(Model(CHAIN, "gaussian", "x1^2*(x1 - 200)^2", domain=Reals()), [100, 0, 0, 0, 0], 50, 1)
    with pytest.raises(bvm.ConvergenceError, match="several modes"):
        post.mean()


def test_quadrature_has_a_budget(monkeypatch):
    monkeypatch.setattr(nested, "WORK", 1e4)
    post = posterior(Model([[1, 0.2], [0, 1]], "gamma", domain=Reals()), [1, 1], 0.2)
    assert post.method == "sampling" and post.caveat and covers(post.mean()[1], 25 / 23)


def test_a_formula_that_overflows_is_refused():
    model = Model([[1]], "gaussian", "log(1 + sinh(x1)^2)/2", domain=Reals())
    for y in (350, 700):
        with pytest.raises(bvm.PrecisionError, match="overflows"):
            posterior(model, [y], 10, 10).mean()


def test_a_derivations_posterior_has_the_same_tails():
    law = bvm.derive(Model([[1]], "gamma"), [1]).posterior(0.6)
    assert law.std()[0] == np.inf and covers(
        law.mean(), (stats.invgamma(1 / 0.36 - 1, scale=1 / 0.36).mean() - 1) / 0.6
    )
