import mpmath as mp
import numpy as np
import pytest
import sympy
from raw import GAUSSIAN, POISSON, assert_is_limit, matrix
from scipy import stats

import bvmsym as bvm

BINOMIAL = GAUSSIAN | {
    "loss": lambda y, m: -(y * mp.log(m) if y else 0) - ((1 - y) * mp.log(1 - m) if y != 1 else 0),
    "variance": lambda m: m * (1 - m),
}
GAMMA = GAUSSIAN | {"loss": lambda y, m: y / m + mp.log(m), "variance": lambda m: m**2}
INVERSE_GAUSSIAN = GAUSSIAN | {"loss": lambda y, m: y / (2 * m**2) - 1 / m, "variance": lambda m: m**3}
NEGATIVE_BINOMIAL = GAUSSIAN | {
    "loss": lambda y, m: (1 + y) * mp.log(1 + m) - (y * mp.log(m) if y else 0),
    "variance": lambda m: m + m**2,
}
A, X0 = [[1, 1, 1, 0], [0, 1, 0, 0], [1, 0, 0, 2]], [1, -2, 3, -1]
INSIDE, ON_BOUNDS = ["1/4", "1/8", "1/4", 0], [0, 0, 1, 0]


@pytest.mark.parametrize(
    ("noise", "family", "x_true"),
    [
        ("binomial", BINOMIAL, INSIDE),
        ("binomial", BINOMIAL, ON_BOUNDS),
        ("gamma", GAMMA, INSIDE),
        (bvm.BinomialNoise(link="logit"), BINOMIAL | {"mean": lambda e: 1 / (1 + mp.exp(-e))}, INSIDE),
        (
            bvm.BinomialNoise(link="1 - exp(-exp(eta))"),
            BINOMIAL | {"mean": lambda e: 1 - mp.exp(-mp.exp(e))},
            ON_BOUNDS,
        ),
        (bvm.BinomialNoise(link="(1 + erf(eta/sqrt(2)))/2"), BINOMIAL | {"mean": mp.ncdf}, ON_BOUNDS),
        (bvm.PoissonNoise(link="log"), POISSON | {"mean": mp.exp}, INSIDE),
        (bvm.PoissonNoise(link="sqrt(mu)"), POISSON | {"mean": lambda e: e**2}, ON_BOUNDS),
        (bvm.GammaNoise(link="log"), GAMMA | {"mean": mp.exp}, ON_BOUNDS),
        (bvm.GammaNoise(link="1/mu"), GAMMA | {"mean": lambda e: 1 / e}, INSIDE),
        (bvm.GaussianNoise(link="log"), GAUSSIAN | {"mean": mp.exp}, ON_BOUNDS),
        (bvm.ExponentialFamily("-1/(2*mu^2)", "-1/mu"), INVERSE_GAUSSIAN, INSIDE),
        (bvm.ExponentialFamily("log(mu) - log(1 + mu)", "log(1 + mu)"), NEGATIVE_BINOMIAL, ON_BOUNDS),
        (bvm.SubbotinNoise(2), GAUSSIAN | {"loss": lambda y, m: (y - m) ** 2, "variance": lambda m: 0.5}, INSIDE),
    ],
)
def test_each_family_and_link_against_the_raw_posterior(noise, family, x_true):
    d, x0 = bvm.derive(bvm.Model(A, noise, bvm.GaussianPrior(X0)), x_true), matrix(X0)
    C, levels = np.eye(4, dtype=int), [0] * 4
    if noise == "binomial":
        C, levels = np.vstack([C, -np.array(A)]), levels + [-1] * 3
    assert d.exact
    assert_is_limit(d, family, lambda x: sum(v**2 for v in x - x0) / 2, C, levels)
    assert d.certificate.check()
    assert d.distance(1e-9, 1e-4, xi=0.5, draws=2000).value < 0.01
    assert ("local" in d.to_markdown()) == d.local


def test_which_results_are_local():
    noises = [
        "binomial",
        "gamma",
        bvm.GammaNoise("log"),
        bvm.GaussianNoise(link="log"),
        bvm.BinomialNoise(link="logit"),
    ]
    assert [bvm.derive(bvm.Model([[1]], noise), ["1/2"]).local for noise in noises] == [False, True, False, True, False]


@pytest.mark.parametrize("covariance", [[[2, 0, 0], [0, 1, 0], [0, 0, 5]], [[2, 1, 0], [1, 3, -1], [0, -1, 1]]])
def test_generalised_least_squares(covariance):
    design, S = sympy.Matrix([[1, 0], [1, 1], [1, 2]]), sympy.Matrix(covariance)
    noise = bvm.GaussianNoise(variances=S.diagonal()) if S.is_diagonal() else bvm.GaussianNoise(covariance=S)
    model, expected = (
        bvm.Model(design, noise, offset=[1, 0, 2], domain=bvm.Reals()),
        (design.T * S.inv() * design).inv(),
    )
    d = bvm.derive(model, [1, 1])
    assert d.functional([0, 1]).var() == expected[1, 1]
    assert d.certificate.check() and d.distance(0.1, xi=[1, -1, 0.5]).value < 1e-6
    assert d.cross_check(1e-3, 1, xi=1).agrees
    y = bvm.simulate(model, [1, 1], sigma=1, size=20000)
    assert np.cov(y.T) == pytest.approx(np.array(covariance), abs=0.15)
    best = expected * design.T * S.inv() * sympy.Matrix(y[0] - [1, 0, 2])
    assert bvm.posterior(model, y[0], sigma=1).map() == pytest.approx(np.array(best, dtype=float).ravel())


@pytest.mark.parametrize(
    ("noise", "y", "sigma", "law"),
    [
        ("binomial", 0.3, 10**-0.5, stats.beta(4, 8)),
        (bvm.BinomialNoise(trials=[20]), 1, 1, stats.beta(21, 1)),
        ("gamma", 2, 5**-0.5, stats.invgamma(4, scale=10)),
        (bvm.PoissonNoise("log"), 3, 1, stats.loggamma(3)),
        (bvm.SubbotinNoise(1), 2, 1e-3, stats.laplace(2, 1e-6)),
        (bvm.SubbotinNoise(1.5), 0, 0.5, stats.gennorm(1.5, 0, 0.25 ** (2 / 3))),
        (bvm.SubbotinNoise(4), 2, 1e-4, stats.gennorm(4, 2, 0.01)),
    ],
)
def test_posteriors_in_closed_form(noise, y, sigma, law):
    post = bvm.posterior(bvm.Model([[1]], noise, domain=bvm.Reals()), [y], sigma)
    assert post.functional([1]).interval(0.9) == pytest.approx(law.interval(0.9), abs=1e-6 * law.std())
    assert law.pdf(post.map()[0]) >= 0.9999 * law.pdf(law.ppf(np.linspace(0.001, 0.999, 99))).max()
    assert stats.kstest(post.sample(3000).x[0, ::4, 0], law.cdf).pvalue > 1e-3


def test_laplace_noise_gives_the_median():
    post = bvm.posterior(bvm.Model([[1]] * 5, bvm.SubbotinNoise(1)), [1, 2, 4, 30, 500], sigma=0.1)
    assert post.map()[0] == pytest.approx(4, abs=1e-6)


@pytest.mark.parametrize(
    ("noise", "variance"),
    [("binomial", 0.21), ("gamma", 0.09), (bvm.SubbotinNoise(2), 0.5), (bvm.BinomialNoise([3]), 0.07)],
)
def test_simulated_variance(noise, variance):
    assert bvm.simulate(bvm.Model([[1]], noise), [0.3], sigma=0.1, size=20000).var() == pytest.approx(
        variance / 100, rel=0.05
    )


@pytest.mark.parametrize(
    ("make", "error", "words"),
    [
        (lambda: bvm.derive(bvm.Model([[1]], bvm.SubbotinNoise(1.5)), [1]), bvm.OtherOrderError, "beta = 3/2"),
        (lambda: bvm.derive(bvm.Model([[1]], bvm.PoissonNoise("mu^(1/3)")), [0]), bvm.OtherOrderError, "neither slope"),
        (lambda: bvm.derive(bvm.Model([[1]], "gamma"), [0]), bvm.OutsideDomainError, "above 0"),
        (lambda: bvm.derive(bvm.Model([[1]], "binomial"), [2]), bvm.OutsideDomainError, "at most 1"),
        (lambda: bvm.ExponentialFamily("log(mu)", "mu^2"), bvm.InputError, "must be mu"),
        (lambda: bvm.GaussianNoise(link="eta^2"), bvm.InputError, "monotone"),
        (lambda: bvm.PoissonNoise("probit"), bvm.InputError, "formula in mu"),
        (lambda: bvm.GaussianNoise([1, 0]), bvm.InputError, "positive"),
        (lambda: bvm.Model([[1], [1]], bvm.GaussianNoise(covariance=[[1, 2], [2, 1]])), bvm.InputError, "definite"),
        (lambda: bvm.Model([[1]], bvm.GaussianNoise([1, 2])), bvm.ShapeError, "variances"),
    ],
)
def test_refusals(make, error, words):
    with pytest.raises(error, match=words):
        make()


def test_the_table_of_assumptions():
    def statuses(model, x_true):
        return {
            name: found.status
            for name, found in bvm.derive(model, x_true).assumptions.items()
            if found.status != "proved"
        }

    assert statuses(bvm.Model(A, "poisson", bvm.GaussianPrior(X0)), ON_BOUNDS) == {}
    assert statuses(bvm.Model([[1, 1]], "poisson"), [0, 0]) == {"rank": "fails"}
    assert statuses(bvm.Model([[1]], "gamma"), [1]) == {"P": "not established", "L": "not established"}
    assert statuses(bvm.Model([[1]], bvm.ExponentialFamily("log(mu)", "mu")), [1]) == {"1": "not established"}
    model = bvm.Model([[1]], bvm.PoissonNoise("log"), domain=bvm.Reals())
    found = bvm.derive(model, [1]).assumptions["P"]
    assert found.status == "fails"
    with pytest.raises(bvm.ImproperPosteriorError):
        bvm.posterior(model, y=found.witness[0], sigma=1).mean()


LINKS = {
    "tan(pi*(mu - 1/2))": lambda e: 0.5 + mp.atan(e) / mp.pi,
    "cauchit": lambda e: 0.5 + mp.atan(e) / mp.pi,
    "log(-log(1 - mu))": lambda e: 1 - mp.exp(-mp.exp(e)),
    "log-log": lambda e: mp.exp(-mp.exp(-e)),
    "probit": mp.ncdf,
    "exp(eta)/(1 + exp(eta))": lambda e: 1 / (1 + mp.exp(-e)),
    "(1 + tanh(eta))/2": lambda e: (1 + mp.tanh(e)) / 2,
    "(1 + eta/sqrt(1 + eta^2))/2": lambda e: (1 + e / mp.sqrt(1 + e**2)) / 2,
    "1/4 + 3/4/(1 + exp(-eta))": lambda e: 0.25 + 0.75 / (1 + mp.exp(-e)),
}


@pytest.mark.parametrize("link", LINKS)
def test_a_link_is_right_in_floats_far_into_its_tails(link):
    F, mean = bvm.Model([[1]], bvm.BinomialNoise(link=link), domain=bvm.Reals()).lambdify(), LINKS[link]
    for eta in (-50, -7, -1, 0.3, 1, 7, 50):
        eta = np.clip(eta, -7, 7) if "log" in link else np.clip(eta, -15, 15) if link == "probit" else eta
        with mp.workdps(120 if link == "probit" else 700):
            loss = lambda e: -0.3 * mp.log(mean(e)) - (1 - mp.mpf(0.3)) * mp.log(1 - mean(e))  # noqa: E731
            true = [float(value) for value in (mean(mp.mpf(float(eta))), *mp.diffs(loss, mp.mpf(float(eta)), 2))]
        found = F.mean([eta])[0], F.f([eta], [0.3]), F.grad_f([eta], [0.3])[0], F.hess_f([eta], [0.3])[0, 0]
        assert found == pytest.approx(true, rel=1e-9, abs=1e-15)


def test_formulas_past_the_librarys_reach_are_named():
    with pytest.raises(bvm.InputError, match="LambertW"):
        bvm.PoissonNoise("mu + log(mu)")
    assert bvm.ExponentialFamily("erf(mu)", "-exp(-mu^2)/sqrt(pi)").data_range == sympy.Reals
