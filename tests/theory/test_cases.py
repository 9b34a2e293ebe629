import pytest
import sympy
from problems import CASES, derived, random_case
from raw import GAUSSIAN, POISSON, assert_is_limit, matrix

import bvmsym as bvm
from bvmsym.symbols import c


@pytest.mark.parametrize("name", CASES)
def test_stored_case(name):
    case, d = CASES[name], derived(name)
    assert list(d.x_star) == [sympy.Rational(value) for value in case["x_star"]]
    assert list(d.limit.dims) == case["limit_dims"]
    assert [str(scale) for scale in d.limit.scales] == case["scales"]
    if "verdict" in case:
        assert (list(d.paper.dims), d.paper.verdict) == (case["paper_dims"], case["verdict"])
    assert len(d.certificate.check()) == 6


@pytest.mark.parametrize("seed", range(40))
def test_limit_is_that_of_the_raw_posterior(seed):
    case = random_case(seed, polyhedron=seed % 3 == 0)
    d, x0, p = derived(case), matrix(case["x0"]), len(case["x0"])
    assert list(d.x_star) == list(case["x_true"])
    family = POISSON if case["noise"] == "poisson" else GAUSSIAN
    C, levels = case.get("C", sympy.eye(p)), case.get("d", [0] * p)
    assert_is_limit(d, family, lambda x: sum(v**2 for v in x - x0) / 2, C, levels, seed)
    d.certificate.check()


@pytest.mark.parametrize("seed", range(60))
def test_verdict_says_whether_the_papers_law_can_be_certified(seed):
    from dataclasses import replace

    d = derived(random_case(seed))
    if d.paper.verdict == "no construction":
        with pytest.raises(bvm.NoConstructionError, match="Z₂"):
            _ = d.paper.V
        return
    U, V = sympy.Matrix.vstack(*d.paper.U), sympy.Matrix.hstack(*d.paper.V)
    assert (U * V).expand() == sympy.eye(d.model.p)
    claim = replace(
        d.certificate, basis=tuple(d.paper.V), u=d.paper.v, exponent=d.paper.law.exponent, support=d.paper.support(c)
    )
    if d.paper.verdict == "holds":
        claim.check()
        assert tuple(d.limit.basis) == tuple(d.paper.V)
    else:
        with pytest.raises(bvm.CertificateError):
            claim.check()


@pytest.mark.parametrize(("seed", "p"), [(1, 20), (2, 30), (3, 45)])
def test_larger_problems_find_the_planted_point(seed, p):
    case = random_case(seed, p, polyhedron=seed == 2)
    d = derived(case)
    assert list(d.x_star) == list(case["x_true"])
    d.certificate.check()
    assert len(d.to_markdown()) < 20_000


def test_a_case_that_is_degenerate_only_at_c_zero():
    d = derived("random 2")
    assert (d.paper.verdict, d.paper.verdict_at(0.5), d.paper.verdict_at(c)) == ("degenerate", "holds", "holds")
    assert "For c = 0 the paper's Theorem 1 is degenerate" in d.to_text()


@pytest.mark.parametrize(
    ("name", "kinds"),
    [
        ("example 3", ["Normal", "half-normal"]),
        ("example 5", ["Normal", "Exp", "Exp", "Exp"]),
        ("gaussian corner", ["Gaussian on a cone"]),
        ("cone over a square", ["Normal", "exponential on a cone"]),
    ],
)
def test_factors_are_named(name, kinds):
    assert [factor.kind for factor in derived(name).limit.factors(c=0)] == kinds


def test_a_bound_direction_is_made_independent_of_the_free_ones():
    B = [[2, 1, 0, 0], [1, 2, 1, 0], [0, 1, 2, 0], [0, 0, 0, 1]]
    model = bvm.Model([[0, 0, 0, 1]], "poisson", bvm.GaussianPrior([0, 1, 1, 0], B), domain=bvm.Box(0, 5))
    kinds = [factor.kind for factor in bvm.derive(model, [1, 1, 1, 1]).limit.factors()]
    assert kinds == ["Normal", "half-normal", "Normal"]
