"""Weights on the constraints, and counts in dark rows, against closed forms and the raw posterior."""

import json
from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
import sympy
from scipy import integrate, special, stats

import bvmsym as bvm
from bvmsym.algebra import crowding
from bvmsym.algebra.fields.rationals import RATIONALS
from bvmsym.algebra.matrix import Matrix

HALF = sympy.S.Half


def derived(A, noise, alpha, x_true, x0=None, **options):
    prior = bvm.GammaPrior(alpha) if x0 is None else bvm.GammaPrior(alpha) * bvm.GaussianPrior(x0)
    return bvm.derive(bvm.Model(A, noise, prior), x_true, **options)


@pytest.mark.parametrize("arithmetic", ["exact", "float"])
@pytest.mark.parametrize(
    ("problem", "w", "counts", "law"),
    [
        (([[1]], "poisson", "1/2", [0]), [1], None, stats.gamma(0.5)),
        (([[2]], "poisson", "1/2", [0]), [1], [3], stats.gamma(3.5, scale=0.5)),
        (([[1, 1]], "poisson", ["1/2", 3], [0, 0]), [1, 1], None, stats.gamma(3.5)),
        (([[1, 1]], "poisson", 1, [0, 0], [1, 1]), [1, 1], [1000], stats.gamma(1002)),
        (([[1]], "gaussian", 2, [0]), [1], None, stats.rayleigh()),
        (([[1, 1]], "poisson", [7, "5/2"], [1, 0], [4, 2]), [0, 1], None, stats.gamma(2.5)),
        (([[1, 1]], "gaussian", [1, 2], [1, 0], [3, 2]), [0, 1], None, stats.rayleigh(scale=0.5**0.5)),
        (([[1, -1]], "gaussian", "9/10", [0, 0], [0, 0]), [1, 0], None, stats.chi(0.8, scale=0.5**0.5)),
    ],
)
def test_named_laws(problem, w, counts, law, arithmetic):
    d = derived(*problem, arithmetic=arithmetic)
    found, levels = d.functional(w, counts=counts), np.array([1e-9, 0.025, 0.5, 0.999])
    assert (float(found.mean()), float(found.var())) == pytest.approx(law.stats())
    assert found.ppf(levels) == pytest.approx(law.ppf(levels), rel=1e-8) and found.exact == (arithmetic == "exact")
    assert found.pdf(law.median()) == pytest.approx(law.pdf(law.median()))
    assert float(found.density(sympy.Float(law.median()))) == pytest.approx(law.pdf(law.median()))
    found.check()
    assert len(d.certificate.check()) == 6 and (d.paper.verdict == "not applicable") == (problem[2] != 1)


@pytest.mark.parametrize("alpha", ["1/2", "2/5"])
def test_weights_that_merge_into_too_strong_a_pole_are_refused(alpha):
    with pytest.raises(bvm.OtherOrderError, match="x1 ≥ 0 and x2 ≥ 0"):
        derived([[1, -1]], "gaussian", alpha, [0, 0], [0, 0])


@pytest.mark.parametrize("seed", range(30))
def test_packing_agrees_with_trying_every_set(seed):
    rng = np.random.default_rng(seed)
    rows, shares = rng.integers(0, 3, (9, 4)) * (rng.random((9, 4)) < 0.7), rng.integers(1, 10, 9)
    rows[:, 0] += ~rows.any(axis=1)
    sets = (list(some) for size in range(2, 10) for some in combinations(range(9), size))
    expected = any(shares[some].sum() >= 13 * np.linalg.matrix_rank(rows[some]) for some in sets)
    powers = Matrix.of(RATIONALS, [sympy.Rational(-share, 13) for share in shares.tolist()])
    assert (crowding.crowded_rows(Matrix.of(RATIONALS, rows.tolist()), powers) is not None) == expected


def test_a_symbol_for_alpha():
    a = sympy.Symbol("a", positive=True)
    d = derived([[1, 2]], "poisson", [a, HALF], [0, 0])
    total = d.functional([1, 2], counts=[2])
    assert total.name == "Gamma(a + 5/2, 1)" and sympy.expand(total.mean()) == sympy.expand(total.var()) == a + 5 * HALF
    assert sympy.cancel(d.functional([1, 0], counts=[2]).mean() - (a + 5 * HALF) * a / (a + HALF)) == 0
    assert len(d.certificate.check()) == 6 and d.at({a: 3}).functional([1, 0]).name == "Gamma(3, 1)"
    merged = derived([[1, -1]], "gaussian", ["b", HALF], [0, 0], [0, 0], at={"b": "3/4"})
    assert [merged.condition.subs(merged.parameters[0], value) for value in (HALF, 0.6)] == [False, True]


def test_sums_of_gamma_laws_of_any_shapes():
    d = derived(np.eye(3, dtype=int), "poisson", ["1/2", "1/2", "3/2"], [0, 0, 0])
    difference, t = d.functional([1, -1, 0]), np.array([-3, 1e-6, 0.5, 9])
    assert difference.pdf(t) == pytest.approx(special.k0(np.abs(t)) / np.pi, rel=1e-8)
    for value in (1e-4, 2.0, 40.0):
        found = d.functional([1, 0, 3]).cdf(value)
        below = integrate.quad(
            lambda r, at=value: 2 * np.exp(-r * r) * special.gammainc(1.5, (at - r * r) / 3),
            0,
            value**0.5,
            epsabs=1e-13,
            epsrel=1e-12,
        )
        assert abs(found - below[0] / np.pi**0.5) < found.error + 1e-11 < 1e-8
    assert difference.cdf(difference.ppf([0.001, 0.4, 0.9])) == pytest.approx([0.001, 0.4, 0.9])


def test_the_certificate_rejects_another_weight(tmp_path):
    d = derived([[1, 1]], "poisson", [7, "5/2"], [1, 0], [4, 2])
    ((form, power),) = d.certificate.weight
    for wrong in ((), ((form, power + 1),), ((-form, power),), ((form + d.limit.u[0], power),)):
        with pytest.raises(bvm.CertificateError, match="weight"):
            replace(d.certificate, weight=wrong).check()
    (tmp_path / "d.json").write_text(json.dumps(d.to_json()))
    assert bvm.check_file(tmp_path / "d.json").limit.weight == d.limit.u[1] ** (3 * HALF)


@pytest.mark.parametrize(("alpha", "counts"), [("1/2", None), (3, [2])])
def test_the_distance_falls_along_the_path(alpha, counts):
    d = derived([[1, 1]], "poisson", alpha, [0, 0], [2, -1])
    far, near = (d.distance(sigma, sigma ** (1 / 3), counts=counts) for sigma in (0.3, 0.003))
    assert near.value < 0.01 < far.value - far.error and d.cross_check(1e-4, 1e-1).agrees


def test_lambdified_code_holds_the_weight():
    d, u = derived([[2]], "poisson", "5/2", [0]), np.array([[0.3], [2.0]])
    for backend in ("numpy", "mpmath"):
        found = d.lambdify(backend).limit_density(u).astype(float)
        assert found == pytest.approx(stats.gamma(2.5, scale=1 / float(2 * d.limit.basis[2][0])).pdf(u[:, 0]))


def test_a_fixed_prior_keeps_its_weight():
    law = bvm.derive(bvm.Model([[1, 1]], "poisson", bvm.GammaPrior(["1/2", 3], [2, 1])), [1, 0]).fixed_prior_limit(1)
    assert law.mean()[0] == pytest.approx(special.hyp1f1(1.5, 4.5, -1) / special.hyp1f1(0.5, 3.5, -1) / 7)


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: bvm.GammaPrior(0), "positive"),
        (lambda: bvm.GammaPrior(1, -1), "at least 0"),
        (lambda: bvm.Model([[1]], "gaussian", bvm.GammaPrior(2), domain=bvm.Reals()), "no such constraint"),
        (lambda: bvm.Model([[1]], "gaussian", bvm.BetaPrior(1, 2), domain=bvm.Orthant()), "≤ 1"),
        (lambda: bvm.Model([[1]], "gaussian", bvm.BoundaryWeight([1, 2])), "each constraint"),
        (lambda: bvm.Model([[1]], "poisson", bvm.GammaPrior(0.5) * bvm.GammaPrior(0.5)), "α = 0"),
        (lambda: bvm.Model([[1]], "poisson", bvm.BoundaryWeight(0.4), domain=bvm.Polyhedron([[1], [2]])), "integral"),
        (lambda: derived([[1]], "poisson", 1, [1]).functional([1], counts=[1]), "not dark"),
        (lambda: derived([[1]], "poisson", 1, [0]).functional([1], counts=[0.5]), "whole"),
        (lambda: derived([[1]], "gaussian", 1, [0]).limit.at(counts=[1]), "Poisson"),
    ],
)
def test_bad_input_names_its_cause(make, words):
    with pytest.raises(bvm.BvmError, match=words):
        make()


def test_products_in_a_file(tmp_path):
    text = 'A = [[1, 1]]\nnoise = "poisson"\nx_true = [1, 0]\n'
    text += 'prior = [{kind = "gamma", alpha = [7, 2.5]}, {x0 = [2, 1]}, {x0 = [2, 1]}, "-(x1^2 + x2^2)/2"]'
    (tmp_path / "p.toml").write_text(text)
    d = bvm.load(tmp_path / "p.toml")  # g is ½‖x - (4, 2)‖², but for a constant
    (tmp_path / "d.json").write_text(json.dumps(d.to_json()))
    assert bvm.check_file(tmp_path / "d.json").functional([0, 1]).name == "Gamma(5/2, 1)"
