"""Priors whose formulas tie unknowns together, or are not smooth at the mode, against closed forms."""

import numpy as np
import pytest
from posteriors import covers, prior_alone
from scipy import integrate, special, stats

import bvmsym as bvm
from bvmsym import Box, Model, Orthant, Reals, posterior
from bvmsym.inference.chains.sampled import Sampled

SCALE = Box([0, None], None)


def student(df, scale):
    return stats.t(df, scale=scale), 0 if df > 1 else np.nan, scale * np.sqrt(df / (df - 2)) if df > 2 else np.inf


@pytest.mark.parametrize(
    ("g", "domain", "w", "true"),
    [
        ("x1 - log(x1) + x1*x2", Orthant(), [0, 1], (stats.lomax(1), np.inf, np.inf)),
        ("x1 - 2*log(x1) + x1*x2", Orthant(), [0, 1], (stats.lomax(2), 1, np.inf)),
        ("x1 - 3*log(x1) + x1*x2", Orthant(), [0, 1], (stats.lomax(3), 0.5, 0.75**0.5)),
        ("x1/10^20 - 2*log(x1) + x1*x2*10^10", Orthant(), [0, 1e30], (stats.lomax(2), 1, np.inf)),
        ("x1 - 3*log(x1) + x1*(x2 + x3)", Orthant(), [0, 1, 0], (stats.lomax(2), 1, np.inf)),
        ("x1 + x1*x2^2/2", SCALE, [0, 1], student(1, 2**0.5)),
        ("x1 - log(x1) + x1*x2^2/2", SCALE, [0, 1], student(3, 1.5**-0.5)),
        ("x1 - log(x1)/4 + x1*x2^2/2", SCALE, [0, 1], student(1.5, 0.75**-0.5)),
        ("exp(x1) - 5/2*x1 + exp(x1)*(x2 - x1)^2/2", Reals(), [-1, 1], student(4, 0.5**0.5)),
        ("(x2 - x1^2)^2 + log(1 + x1^2)", Reals(), [1, 0], student(1, 1)),
        ("(x2 - x1^3)^2*10^6 + 3/2*log(1 + x1^2)", Reals(), [1, 0], student(2, 0.5**0.5)),
        ("x2 - log(x2 - x1^2)", Reals(), [0, 1], (stats.gamma(2.5), 2.5, 2.5**0.5)),
        ("log(x1)^2/2 + x1*x2", Orthant(), [1, 0], (stats.lognorm(1), np.e**0.5, (np.e**2 - np.e) ** 0.5)),
    ],
)
def test_tails_along_curves(g, domain, w, true):
    law, (known, mean, sd) = prior_alone(g, len(w), domain).functional(w), true
    assert np.isnan(law.mean()) if np.isnan(mean) else covers(law.mean(), mean)
    assert covers(law.std(), sd) and law.std().error < 1e-4
    assert covers(law.cdf(known.ppf([0.1, 0.975, 0.9999])), np.array([0.1, 0.975, 0.9999]))


def test_a_bound_far_out_ends_a_curved_tail():
    end = 10**6
    mass = 1 - (1 + end) ** -2
    first, second = (end / (1 + end)) ** 2, 2 * np.log1p(end) + 4 / (1 + end) - (1 + end) ** -2 - 3
    post = prior_alone("x1 - 2*log(x1) + x1*x2", 2, Box([0, 0], [None, end]))
    assert covers(post.mean()[1], first / mass) and covers(post.std()[1], (second / mass - (first / mass) ** 2) ** 0.5)


def test_moments_along_a_curved_ridge():
    law = prior_alone("(x2 - x1^2)^2 + 2*log(1 + x1^2)", 2, Reals()).functional([0, 1])
    assert covers(law.mean(), 1) and law.std() == np.inf
    with pytest.raises(bvm.PrecisionError, match="whether the mean is finite"):
        prior_alone("(x2 - exp(x1))^2 + sqrt(1 + x1^2)", 2, Reals()).functional([0, 1]).mean()


@pytest.mark.parametrize(("depth", "sharpness"), [(10, 10**4), (30, 10**6)])
def test_a_thin_ring(depth, sharpness):
    def excess(s, k):
        return (9 + s) ** k * np.exp(-(9 + s) / 2) * np.expm1(depth * np.exp(-sharpness * s**2))

    reach = 7 / sharpness**0.5
    mass, square = (integrate.quad(excess, -reach, reach, (k,), points=[0], epsrel=1e-12)[0] for k in (0, 1))
    post = prior_alone(f"(x1^2 + x2^2)/2 - {depth}*exp(-{sharpness}*(x1^2 + x2^2 - 9)^2)", 2, Reals())
    assert covers(post.std(), ((4 + square) / (2 + mass) / 2) ** 0.5) and post.std().error.max() < 1e-5


def test_a_thin_well_that_turns_back():
    """Half a turn about the origin leaves it as it is."""
    law = prior_alone("(x1^2 + x2^2)/2 - log(1 + 10^4*exp(-10^8*(x2 - x1^3 + x1)^2))", 2, Reals()).functional([0, 1])
    assert covers(law.mean(), 0) and law.mean().error < 1e-6


def test_a_thin_well_along_a_hyperbola():
    """With u = log(x1 x2), the normal factor integrates to Bessel functions."""

    def excess(u, k):
        return np.exp(u * (1 + k / 2)) * special.kv(k / 2, np.exp(u)) * np.expm1(10 * np.exp(-1e6 * u**2))

    mass, first = (integrate.quad(excess, -0.007, 0.007, (k,), points=[0], epsrel=1e-12)[0] for k in (0, 1))
    law = prior_alone("(x1^2 + x2^2)/2 - 10*exp(-10^6*log(x1*x2)^2)", 2).functional([1, 0])
    assert covers(law.mean(), (first + (np.pi / 2) ** 0.5) / (mass + np.pi / 2))


@pytest.mark.parametrize(
    ("g", "p", "mean", "sd"),
    [
        ("x1^2 + x2^2 + log(x1^2 + x2^2)/2", 2, 0, 0.5),
        ("sqrt(x1^2 + x2^2)", 2, 0, 3**0.5),
        ("sqrt(x1^2 + x2^2) + sqrt(x3^2 + x4^2)", 4, 0, 3**0.5),
        ("x1^2 + log(x1^2)/4", 1, 0, 0.5),
        ("x1 - log(x1 - 1000) + x2 - log(x2 - 1000)", 2, 1002, 2**0.5),
        ("-log(1 - x1^2 - x1*x2 - x2^2)", 2, 0, 2**0.5 / 3),
        ("x1^2 - log(erfc(x1))", 1, -((2 * np.pi) ** -0.5), (0.5 - 0.5 / np.pi) ** 0.5),
        ("sqrt(x1^2 + x2^2)/10^20", 2, 0, 3**0.5 * 1e20),
        ("4*acosh(x1)", 1, 1.25, (13 / 7 - 1.25**2) ** 0.5),
    ],
)
def test_cusps_poles_and_edges(g, p, mean, sd):
    post = prior_alone(g, p, Reals())
    assert covers(post.mean(), mean) and covers(post.std(), sd) and post.std().error.max() < 1e-6 * sd


def test_two_far_normal_components():
    g = "-log(exp(-(x1^2 + x2^2)/2) + 10^4*exp(-10^4*((x1 - 40)^2 + (x2 + 70)^2)/2))"
    assert covers(prior_alone(g, 2, Reals()).mean(), np.array([20, -35]))


def test_modes_where_the_density_is_not_smooth():
    assert prior_alone("x1^2 + log((x1 - 1)^2)/4", 1, Reals()).map() == 1
    lasso = Model(np.eye(2), "gaussian", "sqrt(x1^2 + x2^2)", domain=Reals())
    for y, shrunk in (([0.1, 0.2], [0, 0]), ([3, 4], [2.4, 3.2])):
        assert posterior(lasso, y, 1, 1).map() == pytest.approx(shrunk, abs=1e-8)
    noise = bvm.SubbotinNoise("1/2", link="log(1 + exp(eta))")
    model = Model([[3, 3], [3, -2], [2, 0], [2, 2]], noise, bvm.GaussianPrior([-1, 1]), domain=Box(-1, 2))
    post, first = posterior(model, [0.3, 0, 4, 1], 2, 1), np.linspace(-1, 1, 20001)
    cusp = np.column_stack([first, np.log(np.e - 1) / 2 - first])
    assert post.logpdf(post.map()) > post.logpdf(cusp).max() - 1e-7


@pytest.mark.parametrize(
    ("g", "p", "domain"),
    [
        ("x1^2/50 + tan(x1)", 1, Reals()),
        ("(x1*x2 - 1)^2", 2, Orthant()),
        ("x1^2 + x2^2 + log(x1^2 + x2^2)", 2, Reals()),
        ("x1^2 + x2^2 + x3^2 + x4^2 + 2*log(x1^2 + x2^2 + x3^2 + x4^2)", 4, Reals()),
    ],
)
def test_improper_ones_are_refused(g, p, domain):
    with pytest.raises(bvm.ImproperPosteriorError):
        prior_alone(g, p, domain).mean()


@pytest.mark.parametrize(("A", "noise", "y"), [(1e-150, "poisson", 3), (1, "gamma", 1e150)])
def test_a_posterior_out_of_range_is_not_called_improper(A, noise, y):
    with pytest.raises(bvm.PrecisionError, match="Change the units"):
        posterior(Model([[A]], noise), [y], 0.5).mean()


def test_draws_give_no_moment_of_a_tail_that_was_not_read():
    post = prior_alone("x1^2/18 + 3*x1/2 + (x2^2 + x3^2 + x4^2)*exp(-x1)/2", 4, Reals())
    assert "proved to be proper" in post.caveat
    with pytest.raises(bvm.PrecisionError, match="could not be read"):
        post.functional([0, 1, 0, 0]).std()


def test_draws_give_no_variance_that_lies_beyond_their_reach():
    A = np.eye(4) + np.eye(4, k=1)
    with pytest.raises(bvm.ConvergenceError, match="too heavy"):
        posterior(Model(A, bvm.SubbotinNoise("1/4"), domain=Reals()), [0] * 4, 0.7).std()


def test_errors_from_skewed_draws_cover():
    """Without the allowance for skewness, over 1% of these intervals miss."""
    draws = np.random.default_rng(0).exponential(size=(1500, 2, 200))
    assert sum(not covers(Sampled(some).var(), 1) for some in draws) <= 7


def test_a_marginal_density_through_a_singular_corner():
    """The total s has the density exp(-E(s)) on the line where the unknowns are equal, and |x1 - x2| < s."""

    def total(s):
        return np.exp(-(2 / s + np.log(s) - 1 - np.log(2)) / 0.01 - (s - 2) ** 2 / (4 * 0.45**2))

    difference = stats.norm(0, 0.45 * 2**0.5)
    mass = integrate.quad(lambda s: total(s) * (2 * difference.cdf(s) - 1), 0.3, 9, points=[2])[0]
    true = difference.pdf(0) * integrate.quad(total, 0.3, 9, points=[2])[0] / mass
    law = posterior(Model([[1, 1]], "gamma", bvm.GaussianPrior([1, 1])), [2], 0.1, 0.45).functional([1, -1])
    assert law.pdf([0, 1e-12, -1e-6]) == pytest.approx(true, rel=1e-7)


def test_far_tails_of_a_marginal():
    for counts, shape in (([3], 4), ([3, 1], 6)):
        law = posterior(Model(np.eye(len(counts)), "poisson"), counts=counts).functional([1] * len(counts))
        assert law.logpdf([-1, 1e-4, 3, 1000]) == pytest.approx(stats.gamma(shape).logpdf([-1, 1e-4, 3, 1000]))
        assert (np.diff(law.ppf([1e-300, 1e-30, 1e-12, 1e-6])) >= 0).all()
    law = posterior(Model([[1]], "gamma"), [1], 0.5).functional([1])
    assert law.logpdf([1e-3, 1e9]) == pytest.approx(stats.invgamma(3, scale=4).logpdf([1e-3, 1e9]))


def test_links_given_by_their_inverse():
    assert covers(posterior(Model([[1]], bvm.GammaNoise("1/eta")), [2], 0.5).mean(), 5 / 8)
    assert covers(
        posterior(Model([[1]], bvm.PoissonNoise("eta^2"), domain=Reals()), [2], 1).mean(), stats.chi(5).mean() / 2**0.5
    )
    softplus = Model([[1]], bvm.PoissonNoise("log(1 + exp(eta))"), bvm.GaussianPrior([-1000]), domain=Reals())
    assert covers(posterior(softplus, [1], 1, 1).mean(), -999)
    with pytest.raises(bvm.InputError, match="in mu"):
        bvm.GaussianNoise(link="eta^2")


def test_the_distance_for_many_independent_unknowns():
    found = bvm.derive(Model(np.eye(4), "gamma"), [1] * 4).distance(0.7)
    assert abs(found.value - 0.931) < found.error < 0.02
