"""Posteriors with weights, whose density may be infinite on the boundary, against closed forms."""

import mpmath
import numpy as np
import pytest
from scipy import stats

import bvmsym as bvm


def covers(found, expected):
    return (np.abs(found - expected) <= found.error + 1e-13).all()


@pytest.mark.parametrize("alpha", [0.01, 0.5, 2.5])
def test_conjugate_posteriors(alpha):
    counts = np.array([0, 1, 7, 0])
    post = bvm.posterior(bvm.Model(np.eye(4), "poisson", bvm.GammaPrior(alpha, 2)), counts=counts, gamma=1)
    law = stats.gamma(counts + alpha, scale=1 / 3)
    assert covers(post.mean(), law.mean()) and covers(post.std(), law.std())
    assert post.map() == pytest.approx(np.maximum(counts + alpha - 1, 0) / 3)
    assert covers(post.logpdf([0.1, 1, 2, 0.3]), law.logpdf([0.1, 1, 2, 0.3]).sum())
    share = bvm.posterior(bvm.Model([[1]], "binomial", bvm.BetaPrior(alpha, 0.5)), y=[0], sigma=0.5).functional([1])
    assert covers(share.ppf([0.3, 0.975]), stats.beta(alpha, 4.5).ppf([0.3, 0.975]))


@pytest.mark.parametrize(("p", "alpha"), [(2, 0.05), (5, 0.05), (6, 0.5), (5, 2.5)])
def test_a_total_is_split_by_a_dirichlet_law(p, alpha):
    post, total = (
        bvm.posterior(bvm.Model([[1] * p], "poisson", bvm.GammaPrior(alpha)), counts=[0]),
        stats.gamma(p * alpha),
    )
    assert covers(post.mean(), alpha) and covers(post.std(), alpha**0.5)
    assert covers(post.functional([1] * p).median(), total.median())
    assert covers(post.functional(np.eye(p)[0]).ppf([0.1, 0.9]), stats.gamma(alpha).ppf([0.1, 0.9]))


def test_chains_weigh_a_spike_at_zero_against_the_datas_own_mode():
    """Each of x₁ to x₄ is seen once, and a fifth row sees their sum too weakly to matter."""
    A = np.vstack([np.eye(4), np.full(4, 1e-9)])
    post = bvm.posterior(bvm.Model(A, "gaussian", bvm.GammaPrior(0.002)), y=[4, 4, 4, 4, 0], sigma=1)
    masses = [float(mpmath.gamma(a) * mpmath.pcfd(-a, -4)) for a in (0.002, 1.002)]
    assert post.method == "sampling" and covers(post.mean(), masses[1] / masses[0])
