import mpmath as mp
import numpy as np
import pytest
import sympy
from problems import CASES, derived
from scipy import integrate, stats

import bvmsym as bvm
from bvmsym.symbols import c

STORED = [(name, entry) for name, case in CASES.items() for entry in case.get("functionals", [])]


def zero_counts(rates):
    """x/σ² tends to independent exponentials with these rates."""
    return bvm.derive(bvm.Model([rates], "poisson"), [0] * len(rates))


@pytest.mark.parametrize(("name", "entry"), STORED)
def test_stored_functional(name, entry):
    f = derived(name).functional(entry["w"], c=0, xi=0)
    assert str(f.scale) == entry["scale"]
    assert f.name == entry["law"] or entry["law"].startswith("density")
    assert f.exact
    assert (
        sympy.simplify(f.mean() - sympy.S(entry["mean"])) == 0 == sympy.simplify(f.var() - sympy.S(entry["variance"]))
    )
    t = sympy.Symbol("t", real=True)
    density = sympy.lambdify(t, f.density(t), "math")
    low, high = f.interval(0.8)
    assert integrate.quad(density, low, high, points=[np.clip(0, low, high)])[0] == pytest.approx(0.8)
    assert f.pdf(high) == pytest.approx(density(high))
    assert f.name in repr(f) or f.name == "Normal"


def test_the_papers_upper_bound_holds_80_per_cent():
    f = derived("example 4, equal centres").functional([1, 1])
    assert f.cdf(stats.expon.ppf(0.95)) == pytest.approx(0.8002, abs=1e-4)
    assert f.at(1e-3, 0.1).interval(0.9) == pytest.approx(stats.gamma(2, scale=1e-6).interval(0.9))


def test_who_fixes_a_functional():
    d = derived("example 5")
    assert (d.functional([1, 1, 1, 1]).fixed_by, d.functional([1, 1, 1, 1]).bias) == ("data", 0)
    assert (d.functional([0, 0, 1, 0]).fixed_by, d.functional([0, 0, 1, 0]).bias) == ("prior", 1)


def test_c_and_xi_may_be_symbols_or_come_from_the_scales():
    d = derived("example 5")
    assert d.functional([1, 1, 1, 1], c=c, xi=d.limit.xi).mean() == sympy.sqrt(2) * d.limit.xi[0] + 4 * c
    assert d.functional([1, 1, 1, 1]).at(1e-4, 1e-2).mean() == pytest.approx(2 + 4e-4, abs=1e-12)
    assert d.functional([1, 1, 1, 1], c=0).at(1e-4, 1e-2).mean() == 2
    assert d.functional(d.paper.U[1]).scale == d.limit.scales[3]


def test_a_normal_plus_an_exponential():
    f = derived("example 2.1").functional([1, 0], c=2, xi=0)  # 2 N(6, 1) - Exp(1)
    reference = stats.exponnorm(1 / 2, -12, 2)
    assert (f.mean(), f.var()) == (11, 5)
    for t in (5.0, 11.0, 15.0):
        assert abs(f.cdf(t) - reference.sf(-t)) <= f.cdf(t).error < 1e-5


def test_nearly_equal_rates_do_not_cancel():
    f = zero_counts([1, "1.000000000001", "1.000000000002"]).functional([1, 1, 1])
    assert f.cdf([0.5, 3, 9]) == pytest.approx(stats.gamma(3).cdf([0.5, 3, 9]), abs=1e-10)
    assert f.ppf(0.4) == pytest.approx(stats.gamma(3).ppf(0.4))


def test_negative_and_mixed_signs():
    d = zero_counts([1, 2])
    assert d.functional([-1, 0]).interval(0.5) == pytest.approx((np.log(0.25), np.log(0.75)))
    assert d.functional([-1, 0]).shortest_interval(0.5) == pytest.approx((np.log(0.5), 0))
    assert d.functional([1, -1]).cdf(0) == pytest.approx(1 / 3)
    assert d.functional([1, -1]).name == "Exp(1) - Exp(2)"


@pytest.mark.parametrize("depth", [-30, 0.5, 7, 1000, 10**6])
def test_a_truncated_normal_far_in_the_tail(depth):
    f = bvm.derive(bvm.Model([[1]], "gaussian"), [0]).functional([1], xi=-depth)
    with mp.workdps(60):
        hazard = mp.npdf(depth) / mp.ncdf(-depth)
        law = f.at(1)
        assert law.mean() == pytest.approx(float(hazard - depth), rel=1e-10)
        assert law.var() == pytest.approx(float(1 - hazard * (hazard - depth)), rel=1e-9)
        assert float(f.var()) == pytest.approx(law.var(), rel=1e-9)
        assert float(mp.ncdf(-depth - mp.mpf(law.ppf(0.9))) / mp.ncdf(-depth)) == pytest.approx(0.1, rel=1e-9)


def test_a_law_with_no_name_carries_an_error_that_covers_the_truth():
    f = derived("gaussian corner").functional([1, 0])  # uniform share of a Rayleigh
    assert f.name is None and not f.exact
    assert abs(f.mean() - np.sqrt(np.pi / 8)) <= f.mean().error < 1e-5
    assert abs(f.var() - (2 / 3 - np.pi / 8)) <= f.var().error < 1e-4
    assert "numerical" in repr(f)


def test_sampled_errors_cover_the_truth():
    f = bvm.derive(bvm.Model([[1] * 5], "gaussian"), [0] * 5).functional([1, 0, 0, 0, 0])
    assert abs(f.mean() - stats.chi(5).mean() / 5) <= f.mean().error < 0.02
    true = integrate.quad(lambda r: stats.chi(5).pdf(r) * stats.beta(1, 4).cdf(0.3 / r), 0, 20, points=[0.3])[0]
    assert abs(f.cdf(0.3) - true) <= f.cdf(0.3).error < 0.02


def test_estimators_of_a_scalar():
    f = derived("example 4, equal centres").functional([1, 1])
    assert f.estimate("median") == pytest.approx(stats.gamma(2).median())
    assert f.estimate(bvm.QuantileLoss(0.9)) == pytest.approx(stats.gamma(2).ppf(0.9))
    assert f.estimate("mode") == pytest.approx(1, abs=1e-5)
    linex = f.estimate(lambda z: (np.exp(z) - z - 1).sum(axis=-1))  # -log E exp(-t)
    assert abs(linex - np.log(4)) <= linex.error < 1e-4


@pytest.mark.parametrize(
    "ask",
    [
        lambda d: d.functional([0, 0]),
        lambda d: d.functional([1]),
        lambda d: d.functional([1, 1], c=-1),
        lambda d: d.functional([1, 1], xi=[1, 2]),
        lambda d: d.functional([1, 1]).interval(95),
        lambda d: d.functional([1, 1]).at(0, 1),
        lambda d: d.functional([1, 1], c=c).cdf(0),
        lambda d: d.functional([1, 1]).estimate(lambda z: -(z**2).sum(axis=-1)),
    ],
)
def test_bad_requests(ask):
    with pytest.raises(bvm.InputError):
        ask(derived("example 3"))
