"""The expansion and the leading error, against closed forms and the raw exponent."""

import pickle

import numpy as np
import pytest
import sympy
from sympy import E, Rational, pi, sqrt

import bvmsym as bvm
from bvmsym.paper.problems import EXAMPLES
from bvmsym.symbols import c, gamma, sigma
from tests.support.accuracy import problem


def example(name, **options):
    return bvm.derive(EXAMPLES[name].model, EXAMPLES[name].x_true, **options)


def count(prior=None):
    return bvm.derive(bvm.Model([[1]], "poisson", prior), [1])


TWO_ORDERS = bvm.Model([[1, 1, 0]], "gaussian", bvm.GaussianPrior([1, 0, -1])), [1, 0, 0]


@pytest.mark.parametrize(
    ("d", "formula"),
    [
        (count, sigma * sqrt(2 / pi) / 3),
        (lambda: example("example-2.1"), 2 * (1 + sqrt(2)) * E ** -sqrt(2) * gamma**2),
        (lambda: example("example-3"), sigma / gamma / (pi * sqrt(2))),
        (lambda: example("example-4a"), 4 * E**-2 * sigma**2 / gamma**2),
    ],
)
def test_the_closed_forms_are_exact(d, formula):
    error = d().leading_error()
    assert error.exact and sympy.simplify(error.formula - formula) == 0
    assert d().predicted_distance(1e-10, 1e-3).value == pytest.approx(
        float(formula.subs({sigma: 1e-10, gamma: 1e-3})), 2e-3, 0
    )


def test_a_moving_bound_has_a_formula_in_xi():
    xi = sympy.Symbol("xi", real=True)
    size = xi * sympy.erf(xi / sqrt(2)) + sqrt(2 / pi) * sympy.exp(-(xi**2) / 2)
    error = example("example-3").leading_error(xi=xi)
    assert sympy.simplify(error.formula - sigma / gamma * (abs(xi) + size) / (2 * sqrt(pi))) == 0
    assert error.causes == {sigma / gamma: ("a bound that is still moving",)}


def test_a_weight_has_a_slope():
    error = count(bvm.GammaPrior("1/2")).leading_error()
    assert error.exact and float(error.constant) == pytest.approx(0.1848, abs=5e-5)
    assert set(error.causes[sigma]) == {"the weight's slope", "the likelihood's skewness"}


def test_each_path_has_its_own_leading_terms():
    d = bvm.derive(*TWO_ORDERS)
    both, moving, curved = (d.leading_error(gamma=f"sigma^({power})") for power in ("1/3", "1/2", "1/4"))
    assert float(both.constant) == pytest.approx(d.distance(1e-6, 1e-2).value / 1e-4, 0.02)
    assert moving.order == sigma / gamma and curved.order == gamma**2 and set(both.causes) == {sigma / gamma, gamma**2}


def test_symbols_enter_the_constant():
    a = sympy.Symbol("a", positive=True)
    d = bvm.derive(bvm.Model([[1, 1]], "poisson", bvm.GaussianPrior([a, a])), [0, 0])
    assert sympy.simplify(d.leading_error().constant - 4 * a * E**-2) == 0


def test_floats_give_a_number_with_its_error():
    error = example("example-4a", arithmetic="float").leading_error()
    assert not error.exact and abs(error.constant - 4 * np.exp(-2)) <= error.constant.error < 1e-3


def test_a_term_of_high_degree_can_lead():
    d = bvm.derive(bvm.Model([[1, 0]], "gaussian", "x2^2/2 + x2^6", domain=bvm.Reals()), [0, 0])
    assert d.leading_error().order == gamma**4
    assert d.predicted_distance(1e-4, 0.05).value == pytest.approx(d.distance(1e-4, 0.05).value, 0.02)


def test_skewness_that_cancels_between_rows_does_not_lead():
    d = bvm.derive(bvm.Model(np.eye(2, dtype=int), "multinomial"), ["1/2", "1/2"])
    assert d.leading_error().causes == {sigma**2: ("the likelihood's kurtosis",)}
    assert d.predicted_distance(0.02).value == pytest.approx(d.distance(0.02).value, 0.01)


def test_a_facet_moves_by_the_least_of_its_constraints():
    domain = bvm.Polyhedron([[1, 1], [1, -2]])
    d = bvm.derive(bvm.Model([[0, 1]], "gaussian", bvm.GaussianPrior([0, 0]), domain=domain), [0, 0])
    error = d.leading_error(xi=1)
    assert error.order == sigma / gamma and error.constant == pytest.approx(
        d.distance(1e-5, 1e-2, 1).value / 1e-3, 0.01
    )


@pytest.mark.parametrize("seed", range(14))
def test_the_expansion_is_the_series_of_the_raw_exponent(seed):
    d, xi, _ = problem(seed)
    expansion, model, rng = d.expansion(3), d.geometry.truth.model, np.random.default_rng(seed)
    u = [Rational(value).limit_denominator(10**6) for value in d.limit.at(2).rvs(1, rng)[0]]
    small, x_star = Rational(1, 10**8), d.geometry.solution.x_star.to_sympy()
    at = {gamma: small, sigma: 2 * small**2, c: 2, **dict(zip(d.limit.u, u, strict=True))}
    at |= dict(zip(d.limit.xi, map(Rational, xi), strict=True))
    scales = np.repeat([sigma, gamma, sigma**2, gamma**2], d.limit.dims)

    def placed(u):
        return x_star + (
            sympy.Matrix.hstack(*map(d.geometry.basis.to_sympy, range(4))) * sympy.Matrix(scales * u)
        ).subs(at)

    def raw(point):
        values = dict(zip(d.model.x, point, strict=True))
        data = zip(
            d.y_exact, xi, d.geometry.truth.variance, model.A.to_sympy() * point + model.offset.to_sympy(), strict=True
        )
        loss = model.noise.loss
        symbols = {symbol.name: symbol for symbol in loss.free_symbols}
        f = sum(
            loss.subs(symbols["y"], y + at[sigma] * Rational(e) * sqrt(v)).subs(symbols["eta"], eta)
            for y, e, v, eta in data
        )
        return f / at[sigma] ** 2 + d.g.subs(values) / small**2

    def gap(u):
        """It is constant in u, up to terms of order 4."""
        there = at | dict(zip(d.limit.u, u, strict=True))
        weight = model.written_weight().subs(dict(zip(d.model.x, placed(u), strict=True))) / d.limit.weight.subs(there)
        found = sum(size * value for size, value in expansion.exponent.items()).subs(there)
        return (raw(placed(u)) - raw(x_star) - sympy.log(weight) - found).evalf(60, maxn=400)

    tiny = 1e-24 if d.exact else 1e-13
    assert abs(gap(u) - gap([2 * value for value in u])) < tiny and (model.weighted.any() or abs(gap(u)) < tiny)
    for slack, series in expansion.constraints.items():
        room = slack.subs(dict(zip(d.model.x, placed(u), strict=True))) / sum(s * v for s, v in series.items()).subs(at)
        assert any(abs(room / scale.subs(at) - 1) < 1e-15 for scale in (sigma, gamma, sigma**2, gamma**2))


def test_the_worked_solution_has_the_error():
    text = example("example-4a").to_text()
    assert (
        "The limit's error" in text
        and "The prior's slope adds −(σ²/γ²) (u₂,₁ + u₂,₂) to φ." in text
        and "0.541341" in text
    )


def test_results_can_be_pickled():
    d = example("example-3")
    assert pickle.loads(pickle.dumps(d.leading_error())).formula == d.leading_error().formula
    assert pickle.loads(pickle.dumps(bvm.NoPredictionError("Cause.", gamma))).order == gamma
