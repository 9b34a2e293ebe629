from dataclasses import replace

import pytest
import sympy
from problems import derived

import bvmsym as bvm
from bvmsym.symbols import c


def failing_step(claim):
    with pytest.raises(bvm.CertificateError) as caught:
        claim.check()
    return caught.value.step


@pytest.fixture(scope="module")
def five():
    return derived("example 5").certificate


def test_a_changed_exponent_is_rejected(five):
    u0, u21, _, _ = five.u
    for change in (u21 / 1000, u0**2, u0**3, 4 * c * u0, five.xi[1] * u0, sympy.exp(u0), 1):
        assert failing_step(replace(five, exponent=five.exponent + change)) == "exponent"
    assert failing_step(replace(five, exponent=five.exponent.subs(five.xi[0], -five.xi[0]))) == "exponent"


def test_an_added_constraint_is_rejected(five):
    u0, u21, u22, u3 = five.u
    for extra in (u0, u21 - u22, u3 + c * u0, u3 + c * (c - 1) * u0, u3 - 1):
        assert failing_step(replace(five, support=(*five.support, extra))) == "support"


def test_a_dropped_constraint_is_rejected(five):
    for i in range(3):
        assert failing_step(replace(five, support=five.support[:i] + five.support[i + 1 :])) == "support"


def test_another_spelling_of_the_same_claim_is_accepted(five):
    _, u21, u22, _ = five.u
    assert replace(five, exponent=sympy.factor(five.exponent), support=(*five.support, u21 + 2 * u22)).check()


def test_a_wrong_point_multiplier_or_basis_is_rejected(five):
    assert failing_step(replace(five, x_star=sympy.ImmutableMatrix([0, 0, 1, 1]))) == "KKT"
    assert (
        failing_step(replace(five, zeta=sympy.ImmutableMatrix([1, -1, 0, 1]), lam=sympy.ImmutableMatrix([-2, 0])))
        == "KKT"
    )
    W0, W1, W2, W3 = five.basis
    assert failing_step(replace(five, basis=(W3, W1, W2, W3))) == "basis"
    assert failing_step(replace(five, basis=(W3, W1, W2, W0))) == "exponent"


@pytest.mark.parametrize(("name", "step"), [("wedge", "support"), ("gaussian corner", "dimension")])
def test_the_papers_false_laws_are_rejected(name, step):
    d = derived(name)
    paper = {"basis": tuple(d.paper.V), "u": d.paper.v, "exponent": d.paper.law.exponent, "support": d.paper.support(c)}
    assert failing_step(replace(d.certificate, **paper)) == step


def test_too_fine_a_scale_is_rejected_as_improper():
    d = derived("classical")
    W0, empty = d.limit.basis[0], d.limit.basis[1]
    assert failing_step(replace(d.certificate, basis=(empty, empty, W0, empty), exponent=sympy.S.Zero)) == "properness"


def test_the_exponent_is_sympys_limit_of_the_whole_raw_posterior():
    d = derived("example 2.1")
    t, (u0, u3), xi = sympy.Symbol("t", positive=True), d.limit.u, d.limit.xi[0]
    x = d.x_star + 2 * t**2 * d.limit.basis[0] * u0 + t**2 * d.limit.basis[3] * u3
    Y, total = 1 + 2 * t**2 * xi, sympy.expand(x[0] + x[1])
    raw = (total - 1 - Y * sympy.log(total)) / (2 * t**2) ** 2 + ((x[0] - 4) ** 2 + (x[1] - 2) ** 2 - 13) / (2 * t**2)
    assert sympy.expand(sympy.limit(raw, t, 0) - d.limit.exponent.subs(c, 2)) == 0
