"""Tall, long and numerical problems, which take short cuts, against the same answers found another way."""

import json

import numpy as np
import pytest
import sympy
from scipy import optimize

import bvmsym as bvm


@pytest.mark.parametrize(
    "prior", [bvm.GaussianPrior([3, -1, 0, 2, -2]), bvm.LaplacePrior(weights=[1, 3, 2, 7, 5]), bvm.LogCoshPrior()]
)
@pytest.mark.parametrize("rank", [3, 5])
def test_repeating_rows_changes_neither_x_star_nor_the_multipliers(prior, rank):
    rng = np.random.default_rng(rank)
    rows, mixing = rng.integers(0, 4, (rank, 5)), np.vstack([np.eye(rank, dtype=int), rng.integers(0, 3, (90, rank))])
    short, tall = (bvm.derive(bvm.Model(A, "gaussian", prior), [1, 0, 2, 0, 1]) for A in (rows, mixing @ rows))
    first, second = ([np.array(own, dtype=float) for own in (d.x_star, d.kkt.zeta, d.kkt.lam)] for d in (short, tall))
    assert short.exact == tall.exact and short.limit.dims == tall.limit.dims and not tall.kkt.lam_is_unique
    assert np.allclose(first[0], second[0]) and np.allclose(first[1], second[1])
    assert np.allclose(second[2], np.linalg.pinv(mixing.T) @ first[2])
    assert tall.certificate.check()


def test_maximum_entropy_with_many_unknowns_is_an_exponential_tilt():
    rng = np.random.default_rng(0)
    A, x = rng.integers(0, 4, (4, 24)), rng.integers(1, 4, 24)
    d = bvm.derive(bvm.Model(A, "poisson", "+".join(f"x{i}*log(x{i})" for i in range(1, 25))), x)
    tilt = optimize.root(lambda lam: A @ (np.exp(lam @ A - 1) - x), np.full(4, 0.2), tol=1e-14).x
    assert np.allclose(np.array(d.x_star, dtype=float)[:, 0], np.exp(tilt @ A - 1), rtol=1e-11)
    slopes = d.x_star.applyfunc(lambda value: sympy.log(value) + 1) - sympy.Matrix(A).T * d.kkt.lam
    assert max(map(abs, slopes)) < 1e-27


@pytest.mark.parametrize("power", [2, 4])
def test_a_prior_of_many_powers_is_their_sum(power):
    terms = [f"{k % 3 + 1}*(x1 - {k % 5}*x2 + {k}/7)^{power}" for k in range(30)]
    model = bvm.Model([[1, 1]], "gaussian", "+".join(terms))
    x1, x2 = model.x
    g = sum((k % 3 + 1) * (x1 - k % 5 * x2 + sympy.Rational(k, 7)) ** power for k in range(30))
    (root,) = sympy.Poly(g.subs(x1, 4 - x2).diff(x2), x2).real_roots()
    d = bvm.derive(model, [2, 2])
    assert sympy.expand(d.g - g) == 0 and abs(d.x_star[1] - root.evalf(30)) < 1e-25 and d.exact == (power == 2)
    assert model.lambdify().g([1, 2]) == pytest.approx(float(g.subs({x1: 1, x2: 2})))


def test_unknowns_that_the_data_pin_are_found_in_a_large_matrix():
    rng = np.random.default_rng(1)
    for pinned in (0, 2):
        A = rng.integers(1, 9, (60, 100))
        A[:pinned, pinned:] = 0
        d = bvm.derive(bvm.Model(A, "gaussian", bvm.GaussianPrior([0] * 100), domain=bvm.Reals()), [1] * 100)
        assert list(map(str, d.limit.scales)) == ["sigma"] * pinned + ["gamma"] * (100 - pinned)


def test_a_kink_beside_an_inexact_x_star_is_worked_by_hand():
    d = bvm.derive(bvm.Model([[1, 1]], "poisson", "abs(x1)+x1^2+x2^4"), [1, 2])
    assert float(d.x_star[0]) == pytest.approx(optimize.brentq(lambda x: 1 + 2 * x - 4 * (3 - x) ** 3, 0, 3))
    assert list(d.kkt.kappa) == [1] and "KKT" in str(d) and d.certificate.check()


@pytest.mark.parametrize(
    ("A", "link", "x"),
    [([[4, 1], [0, 1], [3, 2], [2, 2], [1, 0]], "logit", [0.2, 0.8]), ([[1, 0], [1, 1], [1, 2]], "cloglog", [1, 4])],
)
def test_a_result_with_long_numbers_is_stored_and_checked(tmp_path, A, link, x):
    d = bvm.derive(bvm.Model(A, bvm.BinomialNoise(link=link), domain=bvm.Reals()), x)
    (tmp_path / "r.json").write_text(json.dumps(d.to_json()))
    assert bvm.check_file(tmp_path / "r.json").x_star == d.x_star


def test_many_rows_print_briefly_with_their_basis():
    text = str(bvm.derive(bvm.Model([[2]] * 400, "gaussian", domain=bvm.Reals()), [1]))
    assert "N(a linear form in ξ and c, 1/400)" in text and "W₀ = " in text and len(text) < 10_000
