import json
from dataclasses import replace
from pathlib import Path

import pytest
import sympy
from problems import derived
from varied import varied

import bvmsym as bvm
from bvmsym.cli.main import main
from bvmsym.symbols import c
from bvmsym.theory.certificate.closed_forms import ClosedForms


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


a, M, G = sympy.Symbol("a"), bvm.Model, bvm.GaussianPrior
VALID = {
    "a slope that vanishes at the point": lambda: bvm.derive(M([[1, 1]], "poisson", G([a, 1])), [1, 1], at={a: 1}),
    "exponentials in the basis": lambda: bvm.derive(
        M([[2, 2, 1], [1, 2, 1]], bvm.PoissonNoise(link="log"), G([0, 3, 0])), [1, 0, 0]
    ),
    "the root of an exponential": lambda: bvm.derive(M([[1]], bvm.PoissonNoise(link="log")), [a], at={a: 1}),
    "the root of a square": lambda: bvm.derive(M([[1]], "gamma"), [a + 1], at={a: 1}),
    "a series that leaves the rationals": lambda: bvm.derive(
        M([[1]], bvm.BinomialNoise(link="(1+eta/sqrt(1+eta^2))/2")), [1]
    ),
    "a multiplier in other functions": lambda: varied("smooth", 8),
    "a product of irrational inputs": lambda: varied("irrational", 0),
    "a power with a symbol above": lambda: varied("symbolic link", 30),
    "the fourth root of an exponential": lambda: varied("symbolic link", 36),
    "a rank that drops at the point": lambda: varied("symbols", 555),
    "an x* with no exact form": lambda: bvm.derive(M([[1, 2]], "poisson", "exp(x1) + cosh(x2 - 1)"), [1, 1]),
    "the same in small units": lambda: bvm.derive(M([[1, 2]], "poisson", "(exp(x1) + cosh(x2 - 1))/10^40"), [1, 1]),
    "floats with a link": lambda: bvm.derive(
        M([[1], [2]], bvm.BinomialNoise(link="1/2+atan(eta)/pi")), [0.3], arithmetic="float"
    ),
}


def false_claims(claim, change):
    for term in sympy.Add.make_args(claim.exponent):
        yield replace(claim, exponent=claim.exponent + change * term)
    for i in range(len(claim.support)):
        yield replace(claim, support=claim.support[:i] + claim.support[i + 1 :])
    yield replace(claim, support=(*claim.support, claim.u[0], -claim.u[0]))
    yield replace(claim, x_star=claim.x_star.applyfunc(lambda value: value + change))


@pytest.mark.parametrize("name", VALID)
def test_a_true_result_passes_and_a_slightly_false_one_does_not(name):
    d = VALID[name]()
    assert "These steps were checked" in str(d)
    change = sympy.Rational(1, 10 ** (100 if d.exact else 4 if "floats" in name else 20))
    for claim in false_claims(d.certificate, change):
        assert failing_step(claim)


def test_a_claim_that_is_true_at_the_point_alone_is_rejected():
    claim = bvm.derive(M([[1, 1]], "poisson", G([a, 1])), [1, 1], at={a: 1}).certificate
    for part in ("exponent", "x_star", "lam"):
        assert failing_step(replace(claim, **{part: getattr(claim, part).subs(a, 1)}))
    assert failing_step(replace(claim, basis=tuple(block / (a - 1) for block in claim.basis)))
    assert failing_step(replace(claim, support=((a - 1) * claim.u[0],)))
    assert failing_step(replace(claim, exponent=claim.exponent * sympy.Symbol("z"))) == "exponent"


@pytest.mark.parametrize(
    "zero",
    [
        "sqrt(exp(a)/(1 + exp(a))**2) - 1/(2*cosh(a/2))",
        "sqrt(3 + 2*sqrt(2)) - 1 - sqrt(2)",
        "sqrt(a**2 - 6*a + 9) + a - 3",
        "sqrt(a + 1)*sqrt(a + 2) - sqrt(a**2 + 3*a + 2)",
        "4**(a + 1/2) - 2*exp(a*log(2))**2",
        "exp((2*a + 2)/(2*a + 1)) - E*exp(1/(2*a + 1))",
        "tanh(a)**2 + 1/cosh(a)**2 - 1",
        "log(7 - exp(-a)) + a - log(14*exp(a) - 2) + log(2)",
        "log(1 + exp(2*a - 1/4)) - log(exp(2*a) + exp(1/4)) + 1/4",
        "log(12) - log(3) - 2*log(2)",
        "(2**(1/3) + 1)*(4**(1/3) - 2**(1/3) + 1) - 3",
        "sin(a)**2 + cos(a)**2 - 1",
        "erf((a + 1)**2) + erfc(a**2 + 2*a + 1) - 1",
    ],
)
def test_closed_forms_are_equal_whatever_their_spelling(zero):
    field, value = ClosedForms({a: sympy.S.One}), sympy.S(zero)
    assert not field.element(value)
    assert field.sign(field.element(value - sympy.exp(-400))) == -1
    assert field.element(value + (a - 1) ** 30) and field.sign(field.element(value + (a - 1) ** 30)) == 0


def test_the_other_root_is_not_taken_for_the_right_one():
    field = ClosedForms({a: sympy.S.One})
    assert field.sign(field.element(sympy.S("sqrt(a**2 - 6*a + 9) - a + 3"))) == 1


def test_a_file_of_the_first_release_still_checks(tmp_path):
    for stored in json.loads((Path(__file__).parents[1] / "data" / "format-1.json").read_text()):
        (tmp_path / "d.json").write_text(json.dumps(stored))
        assert list(bvm.check_file(tmp_path / "d.json").limit.dims) == stored["conclusions"]["dims"]


def test_edited_conclusions_are_named(tmp_path, capsys):
    stored, path = derived("example 5").to_json(), tmp_path / "d.json"
    stored["conclusions"] |= {"verdict": "holds", "exact": 1, "law": "Exp(1)"}
    del stored["conclusions"]["dims"]
    path.write_text(json.dumps(stored))
    assert main(["check", str(path)]) == 1
    message = capsys.readouterr().err
    for difference in (
        'verdict is "holds", but should be "degenerate"',
        "exact is 1, but should be true",
        "dims is absent, but should be [1, 0, 2, 1]",
        'law is "Exp(1)", but should be absent',
    ):
        assert difference in message
    stored["certificate"]["exponent"].append([1, ["u0"] * 3])
    path.write_text(json.dumps(stored))
    with pytest.raises(bvm.CertificateError, match="more than two factors") as caught:
        bvm.check_file(path)
    assert caught.value.step == "exponent"


def test_only_an_older_file_may_call_a_convex_problem_local(tmp_path):
    stored, path = derived("example 3").to_json(), tmp_path / "d.json"
    stored["conclusions"]["local"] = True
    path.write_text(json.dumps(stored))
    with pytest.raises(bvm.CertificateError, match="local is true, but should be false"):
        bvm.check_file(path)
    del stored["revision"]
    path.write_text(json.dumps(stored))
    assert not bvm.check_file(path).local
