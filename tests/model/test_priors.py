import mpmath as mp
import numpy as np
import pytest
import sympy
from raw import POISSON, assert_is_limit

import bvmsym as bvm
from bvmsym.inputs.parser import parse
from bvmsym.model.priors.markov import MarkovPrior
from bvmsym.model.priors.prior import s, t

A = [[1, 2, 0, 1], [0, 1, 3, 1]]
SQUARE = [(0, 1), (2, 3), (0, 2), (1, 3)]


def log_cosh(edges, delta):
    return lambda x: delta * (1 + delta) / 2 * sum(mp.log(mp.cosh((x[i] - x[j]) / delta)) for i, j in edges)


@pytest.mark.parametrize(
    ("prior", "g", "x_true", "exact"),
    [
        (bvm.GaussianMarkovPrior(), lambda x: sum((x[i] - x[i + 1]) ** 2 for i in range(3)) / 2, [3, 0, 1, 0], True),
        (
            bvm.GaussianMarkovPrior(edges=[(3, 0), (1, 2)], weights=[2, 4]),
            lambda x: (x[0] - x[3]) ** 2 + 2 * (x[1] - x[2]) ** 2,
            [1, 1, 1, 5],
            True,
        ),
        (bvm.LogCoshPrior(shape=(2, 2), delta=2), log_cosh(SQUARE, 2), [1, 1, 1, 1], True),
        (bvm.LogCoshPrior(shape=(2, 2), delta=2), log_cosh(SQUARE, 2), [3, 0, 0, 0], True),
        (bvm.LogCoshPrior(shape=(2, 2), delta=2), log_cosh(SQUARE, 2), [3, 0, 1, 0], False),
        (bvm.LogCoshPrior(delta="1/2"), log_cosh([(0, 1), (1, 2), (2, 3)], mp.mpf(0.5)), [9, 0, 1, 3], False),
        (
            "exp(x_1) + exp(x2 - x3) + x3^4 + x4^2 + 9*x4",
            lambda x: mp.exp(x[0]) + mp.exp(x[1] - x[2]) + x[2] ** 4 + x[3] ** 2 + 9 * x[3],
            [1, 1, 1, 1],
            False,
        ),
        (
            "x1*log(x1) + x2*log(x2) + x3*log(x3) + x4*log(x4)",
            lambda x: sum(v * mp.log(v) for v in x),
            [3, 0, 1, 0],
            False,
        ),
        (
            "(x1 - 1)^2 + x2*x3 + x2^2 + x3^2 + x4^2",
            lambda x: (x[0] - 1) ** 2 + x[1] * x[2] + sum(v**2 for v in x[1:]),
            [3, 0, 1, 0],
            True,
        ),
    ],
)
def test_each_prior_against_the_raw_posterior(prior, g, x_true, exact):
    d = bvm.derive(bvm.Model(A, "poisson", prior), x_true, digits=110)
    assert (d.exact, d.local) == (exact, False)
    assert_is_limit(d, POISSON, g, np.eye(4, dtype=int), [0] * 4)
    assert d.certificate.check()
    assert d.distance(1e-12, 1e-6, draws=2000).value < 0.01
    assert all(
        ("not exact" in repr(shown)) != exact for shown in (d, d.kkt, d.paper, d.limit, d.functional([1, 0, 0, 0]))
    )


def test_x_star_to_the_digits_asked_for():
    d = bvm.derive(bvm.Model([[1, 1]], "gaussian", "exp(x1) + x2^2/2"), [2, 0], digits=60)
    with mp.workdps(70):
        assert abs(mp.mpf(d.x_star[1]) - mp.lambertw(mp.e**2)) < 1e-58
    assert d.x_star[0].is_Float


def test_a_near_tie_is_settled_and_a_true_one_refused():
    """x2 = W(e²) on the line x1 + x2 = 2, and x3 is pressed by the gap between that and a constant."""
    with mp.workdps(90):
        near = mp.nstr(mp.lambertw(mp.e**2), 70)
        side = mp.mpf(near) > mp.lambertw(mp.e**2)
    d = bvm.derive(bvm.Model([[1, 1, 1]], "gaussian", f"exp(x1) + x2^2/2 + x3^2/2 + {near}*x3"), [2, 0, 0])
    assert d.limit.dims == ((1, 1, 0, 1) if side else (1, 2, 0, 0))
    with pytest.raises(bvm.PrecisionError, match="x3"):
        bvm.derive(bvm.Model([[1, 1, 1]], "gaussian", "exp(x1) + (x2 + x3)^2/2 + x3^2"), [2, 0, 0])


def test_a_tie_among_exactly_known_unknowns_is_proved():
    d = bvm.derive(bvm.Model([[1, 1, 0]], "gaussian", "exp(x1) + x2^2/2 + log(cosh(x3))"), [2, 0, 0])
    assert [factor.kind for factor in d.limit.factors()] == ["Normal", "Normal", "half-normal"]


@pytest.mark.parametrize(
    ("g", "error", "words"),
    [
        ("(x1 - x2)^4", bvm.OtherOrderError, r"\(1, -1\)"),
        ("x1^2 - x2^2", bvm.NotConvexError, "downwards"),
        ("log(1 + x1^2) + x2^2", bvm.NotConvexError, "downwards"),
        ("x1^2*x2^2", bvm.NotConvexError, "downwards"),
        ("abs(x1^3) + x2^2", bvm.InputError, "smooth"),
        ("x1^2 + x3^2", bvm.ShapeError, "x3"),
        ("gaussian", bvm.InputError, "none of the unknowns"),
    ],
)
def test_priors_that_are_refused(g, error, words):
    with pytest.raises(error, match=words):
        bvm.derive(bvm.Model([[1, 1]], "gaussian", g), [1, 0])


def test_a_minimum_that_is_never_reached():
    with pytest.raises(bvm.NoSolutionError):
        bvm.derive(bvm.Model([[1, 0]], "gaussian", "exp(-x2) + x1^2"), [1, 0])


def test_undecided_convexity_makes_the_result_local():
    d = bvm.derive(bvm.Model([[1, 1]], "gaussian", "x1^2 + x2^2 + sin(x1)*sin(x2)/2"), [1, 0])
    assert d.local and list(d.x_star) == [sympy.S.Half] * 2
    assert "Assumptions P and L" in repr(d)


def test_log_cosh_is_right_far_out():
    model = bvm.Model([[1, 1]], "gaussian", bvm.LogCoshPrior(delta=1))
    for backend in ("numpy", "mpmath"):
        F = model.lambdify(backend)
        assert float(F.g([712, 0])) == pytest.approx(712 - np.log(2))
        assert F.grad_g([712, 0]).tolist() == [1, -1]
        assert float(F.hess_g([300, 0])[0, 0]) == pytest.approx(4 * np.exp(-600), rel=1e-9, abs=0)


def test_a_posterior_under_a_flat_bottomed_or_narrow_prior():
    from scipy import stats

    quartic = bvm.posterior(bvm.Model([[1, 0]], "gaussian", "x2^4", domain=bvm.Reals()), [1], 1, 1e-4)
    assert quartic.functional([0, 1]).ppf(0.9) == pytest.approx(stats.gennorm(4, scale=0.01).ppf(0.9))
    narrow = bvm.posterior(bvm.Model([[1, 0]], "gaussian", bvm.LogCoshPrior(delta=1e-4), domain=bvm.Reals()), [1], 1, 1)
    assert narrow.functional([-1, 1]).ppf(0.9) == pytest.approx(stats.laplace(scale=2).ppf(0.9), rel=1e-3)


def test_strings_are_parsed():
    E, gamma, beta, lam, x1 = sympy.symbols("E gamma beta lambda x1")
    assert parse("E*gamma - beta/lambda + x_1^2^3") == E * gamma - beta / lam + x1**8
    assert parse("-x1**2 + 0.1*sqrt(2)") == -(x1**2) + sympy.sqrt(2) / 10
    for text in (
        "__import__('os').system('true')",
        "x1.real",
        "open(1)",
        "2x1",
        "(1",
        "1)",
        "",
        "1 +",
        "sqrt(-1)",
        "[1]",
    ):
        with pytest.raises(bvm.InputError):
            parse(text)


class Hyperbolic(MarkovPrior):
    def __init__(self):
        super().__init__(sympy.sqrt(1 + (s - t) ** 2), None, None, None)


class Concave(MarkovPrior):
    def __init__(self):
        super().__init__(sympy.log(1 + (s - t) ** 2), None, None, None)


def test_a_new_priors_properties_are_read_from_its_formula():
    model = bvm.Model([[1, 0, 0], [0, 1, 2]], "gaussian", Hyperbolic(), domain=bvm.Reals())
    d = bvm.derive(model, [0, 9, 0])
    best = mp.findroot(
        lambda z: mp.diff(lambda z: mp.sqrt(1 + (9 - 2 * z) ** 2) + mp.sqrt(1 + (9 - 3 * z) ** 2), z), 3.3
    )
    assert not d.exact and not d.local and float(d.x_star[2]) == pytest.approx(float(best))
    with pytest.raises(bvm.NotConvexError):
        bvm.derive(bvm.Model([[1, 0]], "gaussian", Concave(), domain=bvm.Reals()), [0, 0])
    law = bvm.posterior(bvm.Model([[1, 0]], "gaussian", Concave(), domain=bvm.Reals()), [0], 1, 1).functional([-1, 1])
    assert law.ppf(0.75) == pytest.approx(1)


def test_a_pole_inside_the_domain_is_no_proof_of_convexity():
    assert bvm.derive(bvm.Model([[1]], "gaussian", "1/x1^2", domain=bvm.Reals()), [1]).local
    assert not bvm.derive(bvm.Model([[1]], "gaussian", "1/x1^2"), [1]).local


def test_a_large_matrix_that_is_not_semidefinite_is_not_sampled_as_if_it_were():
    from scipy import sparse

    P = sparse.diags_array([1.0, 0.7, 0.7], offsets=[0, 1, -1], shape=(1200, 1200))
    with pytest.raises(bvm.BvmError):
        bvm.posterior(
            bvm.Model(sparse.eye_array(1200), "poisson", bvm.QuadraticPrior(P)), counts=[1] * 1200, gamma=1
        ).map()
