"""The limit of many data, in which the prior stays fixed, against SciPy's laws and the raw posterior."""

import json
from dataclasses import replace

import numpy as np
import pytest
import sympy
from general import check_fixed_against_raw
from scipy import stats

import bvmsym as bvm
from bvmsym.limit.statements import named_marginal
from bvmsym.theory.certificate.names import NamedLaws

REALS = bvm.Reals()
SPLIT = bvm.Model([[1, 1]], "poisson", bvm.GammaPrior([2, 3], 1))
NAMED = [
    (SPLIT, [0.5, 0.5], 1, "Beta(2, 3)", stats.beta(2, 3)),
    (bvm.Model([[1, 2]], "poisson"), [1, 1], 1, "Uniform(0, 3)", stats.uniform(0, 3)),
    (bvm.Model([[1, 1, 1]], "poisson", bvm.GammaPrior([2, 3, 0.5])), [1, 1, 0], 1, "Beta", stats.beta(2, 3.5, 0, 2)),
    (bvm.Model([[1, 1]], "poisson", "-4*log(x1) - log(x1*x2^3)"), [1, 0], 2, "Beta", stats.beta(2.25, 1.75)),
    (
        bvm.Model([[1, 1]], "poisson", bvm.GaussianPrior([1, 3])), [1, 1], 2, "truncated normal",
        stats.truncnorm(0, 2**0.5, 0, 2**0.5),
    ),
    (
        bvm.Model([[1, 1]], "poisson", bvm.GaussianPrior([-28, 2])), [1, 1], 1, "truncated normal",
        stats.truncnorm(14 * 2**0.5, 16 * 2**0.5, -14, 0.5**0.5),
    ),
    (bvm.Model([[1, 1]], "poisson", "3*x1 + x2"), [1, 1], 2, "truncated exponential", stats.truncexpon(1, 0, 2)),
    (bvm.Model([[1, -1]], "gaussian", bvm.GammaPrior([1, 3], 1)), [2, 1], 2, "1 + Gamma(3", stats.gamma(3, 1, 2)),
    (bvm.Model([[1, -1]], "gaussian", bvm.GammaPrior([2, 1]) * "x1^2/2"), [0, 0], 1, "Rayleigh", stats.rayleigh()),
    (
        bvm.Model([[1, 1, 1]], "gaussian", "x1^2 + x2^2 + x3^2", domain=REALS), [3, 0, 0], 1, "Normal",
        stats.norm(1, 3**-0.5),
    ),
    (
        bvm.Model([[1, 1]], "gaussian", "3*abs(x1 - 1) + x2", domain=REALS), [2, 1], 2, "1 + asymmetric",
        stats.laplace_asymmetric(0.5**0.5, 1, 2**0.5),
    ),
]  # fmt: skip


@pytest.mark.parametrize("first", range(0, 20, 5))
def test_the_limit_is_that_of_the_raw_posterior(first):
    assert sum(check_fixed_against_raw(seed) for seed in range(first, first + 5)) >= 3


@pytest.mark.parametrize("arithmetic", ["exact", "float"])
@pytest.mark.parametrize(("model", "x_true", "gamma", "name", "true"), NAMED)
def test_named_laws(model, x_true, gamma, name, true, arithmetic, tmp_path):
    d = bvm.derive(model, x_true, gamma=gamma, arithmetic=arithmetic)
    law, t = d.functional(np.eye(model.p, dtype=int)[0]), true.ppf(0.3)
    assert law.name.startswith(name) and (law.scale, law.centre, d.paper.verdict) == (1, 0, "not applicable")
    assert [float(law.mean()), float(law.var())] == pytest.approx(true.stats(), 1e-7)
    assert [law.ppf(0.3), law.pdf(t), law.sf(t), float(law.density(t))] == pytest.approx(
        [t, true.pdf(t), 0.7, true.pdf(t)]
    )
    assert law.at(0.01).median() == pytest.approx(true.median()) and law.check() is None and "held fixed" in str(law)
    whole = d.fixed_prior_limit()
    assert [whole.mean()[0], whole.var()[0]] == pytest.approx(true.stats(), 1e-7)
    assert stats.kstest(whole.rvs(2000)[:, 0], true.cdf).statistic < 0.04
    (tmp_path / "d.json").write_text(json.dumps(d.to_json()))
    assert bvm.check_file(tmp_path / "d.json").limit.dims == d.limit.dims and "were checked" in str(d)


@pytest.mark.parametrize(("model", "x_true", "gamma", "name", "true"), NAMED)
def test_the_certificate_rejects_each_changed_parameter(model, x_true, gamma, name, true):
    d = bvm.derive(model, x_true, gamma=gamma)
    claim, u = d.certificate, d.limit.u[d.limit.dims[0]]
    named = named_marginal(d.functional(np.eye(model.p, dtype=int)[0])._marginal)
    wrong = [
        replace(claim, exponent=claim.exponent + u),
        replace(claim, weight=(*claim.weight, (u + 100, sympy.S.One))),
        replace(claim, support=(*claim.support, u - 1)),
        replace(claim, origin=claim.origin + sympy.ones(model.p, 1) + sympy.eye(model.p)[:, 0]),
    ]
    (notation,) = named.summands
    for k in (k for k, part in enumerate(notation) if not isinstance(part, str)):
        changed = replace(named, summands=((*notation[:k], notation[k] + sympy.Rational(1, 7), *notation[k + 1 :]),))
        wrong.append(replace(claim, laws=lambda changed=changed: NamedLaws(marginals=[changed])))
    for each in wrong:
        with pytest.raises(bvm.CertificateError):
            each.check()


def test_across_the_solution_set_the_likelihood_rules():
    model = bvm.Model([[1, 1, 0], [0, 0, 1]], "poisson", bvm.GammaPrior([2, 3, "1/2"], 1))
    d = bvm.derive(model, [1, 1, 0], gamma=1)
    assert [str(scale) for scale in d.limit.scales] == ["1", "1", "sigma**2"]
    assert (d.functional([1, 1, 0]).var(), d.functional([0, 0, 1], counts=[0, 2]).name) == (2, "Gamma(5/2, 1)")
    study = d.convergence([1e-2, 1e-3, 1e-4])
    assert study.distances[-1].value < 0.02 and d.cross_check(1e-5).agrees
    functions, u = d.lambdify(), np.array([0.3, 0.5, 2])
    assert functions.to_x(u, 0.1) == pytest.approx([0.5, 1.53, 0.02]) and not functions.in_support([0, 2.1, 1])
    true = stats.norm(0, 2**0.5).pdf(0.3) * stats.beta(2, 3, 0, 2).pdf(0.5) * stats.gamma(0.5).pdf(2)
    assert [functions.limit_density(u), d.limit.at().pdf(u)] == pytest.approx([true, true])


def test_a_prior_need_only_be_continuous():
    model = bvm.Model([[1, 1, 0], [0, 0, 1]], "poisson", "x1*log(x1) + x2*log(x2) + x3*log(x3)")
    law, t = bvm.derive(model, [1, 0, 0], gamma=1).functional([1, 0, 0]), (np.arange(10**5) + 0.5) / 10**5
    assert law.var() == pytest.approx(np.average((t - 0.5) ** 2, weights=t**-t * (1 - t) ** (t - 1)), 1e-7)
    d = bvm.derive(bvm.Model([[1, 1]], "gaussian", "log(1 + x1^2)", domain=REALS), [2, 0], gamma=1)
    assert d.local and d.functional([1, 0]).var() == np.inf and d.functional([1, 0]).ppf(0.75) == pytest.approx(1)


def test_where_the_data_fix_everything_it_is_the_classical_theorem():
    d = bvm.derive(bvm.Model([[1, 0], [1, 1]], "poisson", bvm.LaplacePrior([1, 2])), [1, 2], gamma=3)
    assert list(d.x_star) == [1, 2] and d.functional([0, 1]).var() == 4 and d.limit.dims == (2, 0, 0, 0)


def test_symbols():
    a, g, t = sympy.symbols("a g t", positive=True)
    d = bvm.derive(bvm.Model([[1, 1]], "poisson", bvm.GammaPrior([a, 3], 1)), [t, 0], gamma=g)
    assert d.functional([1, 0]).mean() == a * t / (a + 3) and d.condition is sympy.true and d.certificate.check()
    assert d.at({a: 2, g: 1, t: 1}).functional([1, 0]).name == "Beta(2, 3)"


def test_a_problem_file(tmp_path):
    text = 'A = [[1, 1]]\nnoise = "poisson"\ny_exact = [1]\ngamma = 2\n[prior]\nkind = "total-variation"\n'
    (tmp_path / "p.toml").write_text(text)
    true = 2 * (1 - 1.25 * np.exp(-0.25) - np.exp(-0.25) / 32) * 16 / (1 - np.exp(-0.25))
    assert bvm.load(tmp_path / "p.toml").functional([1, -1]).var() == pytest.approx(true)


def fixed(A, prior, x_true, gamma=1, noise="gaussian", domain=None):
    return bvm.derive(bvm.Model(A, noise, prior, domain=domain), x_true, gamma=gamma)


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: fixed([[1, -1]], None, [2, 0]), r"improper.*\(1, 1\)"),
        (lambda: fixed([[1, 1]], "log(1 + x1^2)", [2, 0], 2, domain=REALS), "restricted.*improper"),
        (lambda: fixed([[1, -1]], bvm.GammaPrior("1/2", 1), [0, 0]), "restricted.*improper"),
        (lambda: fixed([[1, 1]], "2*log(x1)", [1, 1]), "α = -1"),
        (lambda: fixed([[1, 0], [0, 1]], "log(x1)^2", [0, 1], noise="poisson"), "not continuous"),
        (lambda: fixed([[1]], None, [1], 0), "positive"),
        (lambda: fixed([[1]], None, [1], [1, 2]), "one number"),
        (lambda: bvm.derive(SPLIT, [1, 1], gamma=1).x_star, "no x"),
        (lambda: bvm.derive(SPLIT, [1, 1], gamma=1).distance(0.1, 2), "fixed at 1"),
        (lambda: bvm.derive(SPLIT, [1, 1], gamma=1).functional([1, 1], c=1), "tends to 0"),
        (lambda: bvm.derive(SPLIT, [1, 1]), "gamma=1"),
    ],
)
def test_bad_input_names_its_cause(make, words):
    with pytest.raises(bvm.BvmError, match=words):
        make()
