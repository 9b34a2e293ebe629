import numpy as np
import pytest
import sympy
from problems import random_case

import bvmsym as bvm
from bvmsym import symbols

a, t = sympy.symbols("a t")
s = sympy.Symbol("s", positive=True)
LINE = bvm.Model([[1, 1]], "poisson", bvm.GaussianPrior([a, 2]))


def test_formulas_around_a_point():
    d = bvm.derive(LINE, [1, 0], at={a: 2})
    assert d.condition == (a > 1) & (a < 3)
    assert sympy.expand(d.x_star[0]) == (a - 1) / 2
    assert "1 < a < 3" in repr(d) and "1 < a < 3" in repr(d.limit)
    assert d.functional([1, 1], c=symbols.c).mean() == (a + 1) * symbols.c / 2
    assert np.array_equal(d.vectorise(d.x_star)(a=[2, 5]), [[0.5, 0.5], [np.nan] * 2], equal_nan=True)
    assert d.at({a: 2.5}).distance(1e-4, 0.01).value < 1e-3
    with pytest.raises(bvm.InputError, match=r"d.at"):
        d.limit.at()


def test_a_point_on_a_boundary_gives_an_equality():
    d = bvm.derive(LINE, [1, 0], at={"a": 3})
    assert (d.condition, list(d.kkt.zeta)) == (sympy.Eq(a, 3), [0, 0])


def test_the_special_case_that_sympys_rank_drops():
    model = bvm.Model([[1, 1], [1, t]], "gaussian", bvm.GaussianPrior([1, 1]), domain=bvm.Reals())
    generic, special = (bvm.derive(model, [1, 2], at={t: value}) for value in (2, 1))
    assert (generic.condition, generic.limit.dims) == (sympy.Ne(t, 1), (2, 0, 0, 0))
    assert (special.condition, special.limit.dims) == (sympy.Eq(t, 1), (1, 1, 0, 0))
    with pytest.raises(bvm.UndecidedError, match="t - 1"):
        bvm.derive(model, [1, 2])


def test_assumptions_can_settle_the_case():
    d = bvm.derive(bvm.Model([[1, 1]], "poisson", bvm.GaussianPrior([0, 0], [[1, 0], [0, s]])), [s, 0])
    assert d.condition == sympy.true
    assert sympy.simplify(d.x_star - sympy.Matrix([s**2, s]) / (1 + s)) == sympy.zeros(2, 1)
    assert d.certificate.check()
    assert d.vectorise(d.paper.V[1])(np.ones((3, 2))).shape == (3, 2, 2)
    with pytest.raises(bvm.UndecidedError, match="sign of a"):
        bvm.derive(LINE, [1, 0])
    with pytest.raises(bvm.OutsideDomainError):
        bvm.derive(bvm.Model([[1]], "gaussian"), [-s])


def test_a_users_c_and_gamma_are_their_own():
    d = bvm.derive(
        bvm.Model([[1, 1]], "gaussian", bvm.GaussianPrior(["c", "gamma"])), [1, 0], at={"c": 1, "gamma": 1.5}
    )
    assert {symbols.c, sympy.Symbol("c")} <= d.limit.exponent.free_symbols
    assert d.certificate.check()


@pytest.mark.parametrize("seed", range(30))
def test_the_formulas_hold_wherever_the_condition_does(seed):
    rng, case = np.random.default_rng(seed), random_case(seed, p=2 + seed % 3)
    A, x0, B = case["A"].astype(object), case["x0"].astype(object), np.eye(len(case["x0"]), dtype=object)
    A[0, rng.integers(len(x0))] += t
    x0[rng.integers(len(x0))] += a
    B[0, 0] += a * (seed % 2)
    model = bvm.Model(A, case["noise"], bvm.GaussianPrior(x0, B))
    start = {a: sympy.Rational(seed % 3, 3), t: sympy.Rational(seed % 4, 5)}
    d = bvm.derive(model, case["x_true"], at=start)
    assert d.condition.xreplace(start) == sympy.true
    d.certificate.check()
    grid = [sympy.Rational(k, 2) for k in range(-6, 9)]
    points = [{a: x, t: y} for x in [start[a], *grid] for y in [start[t], *grid]]
    inside = [point for point in points if d.condition.xreplace(point) == sympy.true]
    for k in rng.permutation(len(inside))[:12]:
        direct = d.at(inside[k])
        assert d.x_star.xreplace(inside[k]) == direct.x_star
        assert (d.limit.dims, d.limit.scales, d.paper.verdict) == (
            direct.limit.dims,
            direct.limit.scales,
            direct.paper.verdict,
        )
        assert not d.limit.exponent.xreplace(inside[k]).has(sympy.nan, sympy.zoo)


def test_exact_irrational_input():
    half = sympy.sqrt(2) / 2
    d = bvm.derive(bvm.Model([[half, half], [1, 1]], "poisson", bvm.GaussianPrior(["1 + sqrt(2)", "sqrt(2)"])), [1, 0])
    assert d.exact and list(d.x_star) == [1, 0]
    assert [factor.kind for factor in d.limit.factors()] == ["Normal", "half-normal"]
    assert d.certificate.check() and d.distance(1e-8, 1e-4).value < 1e-3
    d = bvm.derive(bvm.Model([[1, "2^(1/3)"], ["2^(2/3)", 2]], "gaussian", bvm.GaussianPrior(["pi", 3])), [5, 5])
    assert d.limit.dims == (1, 1, 0, 0) and d.certificate.check()


@pytest.mark.parametrize(
    ("at", "words"), [({}, "no value"), ({a: 1, t: 2}, "t is not one"), ({a: t}, "not a number"), ([2], "each symbol")]
)
def test_a_bad_point(at, words):
    with pytest.raises(bvm.InputError, match=words):
        bvm.derive(LINE, [1, 0], at=at)
