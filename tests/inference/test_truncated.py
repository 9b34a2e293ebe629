"""Moments of Gaussians on polyhedra past three dimensions, against closed forms and one-dimensional integrals."""

import numpy as np
import pytest
import sympy
from scipy import special, stats

import bvmsym as bvm


def truncated(mean, covariance, domain):
    model = bvm.Model(np.eye(len(mean)), bvm.GaussianNoise(covariance=covariance), domain=domain)
    return bvm.posterior(model, mean, 1)


def assert_moments(law, mean, covariance, within=1e-3):
    sd = np.sqrt(covariance.diagonal())
    for found, expected, scale in ((law.mean(), mean, sd), (law.cov(), covariance, np.outer(sd, sd))):
        assert (np.abs(found - expected) <= 1.3 * found.error).all() and (found.error < within * scale).all()


def one_factor(mean, loads, low, high):
    """The mass and moments of mean + loads z + independent noise, with unit variances, on a box."""
    z, rest = np.linspace(-12, 12, 4001)[:, None], np.sqrt(1 - loads**2)
    centre = mean + loads * z
    a, b = (np.clip((end - centre) / rest, -38, 38) for end in (low, high))
    mass = np.where(a > 0, special.ndtr(-a) - special.ndtr(-b), special.ndtr(b) - special.ndtr(a)) + 1e-300
    first = (stats.norm.pdf(a) - stats.norm.pdf(b)) / mass
    variance = rest**2 * (1 + (a * stats.norm.pdf(a) - b * stats.norm.pdf(b)) / mass - first**2)
    weights, means = stats.norm.pdf(z[:, 0]) * mass.prod(axis=1), centre + rest * first
    total, weights = weights.sum() * 24 / 4000, weights / weights.sum()
    steps = means - weights @ means
    return total, weights @ means, (steps.T * weights) @ steps + np.diag(weights @ variance)


@pytest.mark.parametrize("seed", range(6))
def test_a_one_factor_normal_on_a_box_with_very_unequal_variances(seed):
    rng = np.random.default_rng(seed)
    size = (4, 7, 10)[seed % 3]
    sd, mean, loads = 10 ** rng.uniform(-4, 4, size), rng.normal(size=size), rng.uniform(-0.9, 0.9, size)
    high = np.where(rng.random(size) < 0.5 * (seed > 2), 10 ** rng.uniform(-2, 0.5, size), np.inf)
    correlation = np.outer(loads, loads) + np.diag(1 - loads**2)
    post = truncated(mean * sd, correlation * np.outer(sd, sd), bvm.Box(0, high * sd))
    mass, expected, covariance = one_factor(mean, loads, 0, high)
    assert_moments(post, expected * sd, covariance * np.outer(sd, sd))
    density = stats.multivariate_normal(mean, correlation).logpdf(expected) - np.log(sd).sum() - np.log(mass)
    assert post.logpdf(expected * sd) == pytest.approx(density, abs=3e-4)


def test_far_in_the_tail_it_is_exponential():
    post = truncated(np.full(5, -1e4), np.eye(5), bvm.Orthant())
    assert_moments(post, np.full(5, 1e-4 - 2e-12), np.eye(5) * (1e-8 - 6e-16))


def test_without_constraints_it_is_exact():
    covariance = np.eye(40) + 0.5
    assert_moments(truncated(np.arange(40), covariance, bvm.Reals()), np.arange(40), covariance, 1e-8)


def test_a_flat_gaussian_on_a_simplex_is_dirichlet():
    post = bvm.posterior(bvm.Model([[1] * 6], "gaussian", domain=bvm.Simplex()), [1], 1)
    assert_moments(post, np.full(6, 1 / 6), (np.eye(6) / 6 - 1 / 36) / 7, 2e-3)


def test_a_limit_law_on_an_orthant():
    loads = np.linspace(-0.8, 0.9, 6)
    covariance = np.outer(loads, loads) + np.diag(1 - loads**2)
    d = bvm.derive(bvm.Model(np.eye(6), bvm.GaussianNoise(covariance=covariance)), np.zeros(6), arithmetic="float")
    law, (_, mean, expected) = d.limit.at(xi=np.zeros(6)), one_factor(0, loads, 0, np.inf)
    V = np.array(sympy.Matrix.hstack(*d.limit.basis), dtype=float)
    assert_moments(law, np.linalg.solve(V, mean), np.linalg.solve(V, np.linalg.solve(V, expected).T))


@pytest.mark.parametrize("level", [0.5, 6])
def test_the_probability_of_a_box_keeps_its_digits(level):
    loads = np.linspace(0.2, 0.9, 6)
    post = truncated(np.zeros(6), np.outer(loads, loads) + np.diag(1 - loads**2), bvm.Orthant())
    found = post.probability(bvm.Box(level, None))
    expected = one_factor(0, loads, level, np.inf)[0] / one_factor(0, loads, 0, np.inf)[0]
    assert abs(found - expected) <= found.error < 1e-3 * expected
    assert post.probability(bvm.Box(None, -1)) == post.probability(bvm.Box(1, 1)) == 0
    assert post.probability(bvm.Reals()) == pytest.approx(1)
