"""The lasso, total variation and the elastic net, against closed forms."""

import json
from dataclasses import replace

import mpmath
import numpy as np
import pytest
import sympy
from scipy import integrate
from sympy import Rational

import bvmsym as bvm

BOTH = pytest.mark.parametrize("arithmetic", ["exact", "float"])


def on_reals(A, prior):
    return bvm.Model(A, "gaussian", prior, domain=bvm.Reals())


@BOTH
@pytest.mark.parametrize("prior", [bvm.LaplacePrior(), "abs(x1) + abs(x2)", "(abs(2*x1) + 2*abs(-x2))/2"])
def test_basis_pursuit_has_an_asymmetric_laplace_law(prior, arithmetic, tmp_path):
    """Along the solution set g rises at the rate 1 - 1/2 above x1 = 0, and 1 + 1/2 below."""
    d = bvm.derive(on_reals([[1, 2]], prior), [0, 1], arithmetic=arithmetic)
    law = d.functional([1, 0])
    assert law.name.startswith("asymmetric Laplace") and str(law.scale) == "gamma**2" and len(d.limit.u) == 2
    assert [float(law.mean()), float(law.var()), law.sf(0)] == pytest.approx([4 / 3, 40 / 9, 3 / 4])
    assert np.allclose(np.array(d.kkt.kappa, float).ravel(), [0.5, 1]) and law.check() is None
    assert not d.lambdify().kkt_residual(d.x_star, d.kkt.lam, [], d.kkt.kappa).any()
    (tmp_path / "d.json").write_text(json.dumps(d.to_json()))
    assert bvm.check_file(tmp_path / "d.json").limit.dims == (1, 0, 0, 1)


@pytest.mark.parametrize(("c", "xi"), [(1, 0), (2, 1), (Rational(1, 2), -40)])
def test_the_lasso_at_zero(c, xi):
    d = bvm.derive(on_reals([[1]], bvm.LaplacePrior()), [0])
    law = d.functional([1], c, xi)

    def moment(k, end=60):
        return mpmath.quad(
            lambda u: u**k * mpmath.exp(-((u - xi) ** 2) / 2 - float(c) * abs(u)), sorted({-60, xi, 0, end})
        )

    mean = moment(1) / moment(0)
    assert law.name == "lasso" and law.exact and law.check() is None
    assert [float(law.mean()), float(law.var())] == pytest.approx([mean, moment(2) / moment(0) - mean**2], abs=1e-9)
    assert law.cdf(law.ppf(0.3)) == pytest.approx(0.3) and float(law.density(Rational(xi))) == pytest.approx(
        law.pdf(xi)
    )
    assert d.limit.at(c, xi).var()[0] == pytest.approx(float(law.var()), 1e-6) and d.functional([1]).name == "Normal"


@BOTH
def test_a_kink_that_the_prior_leans_on_is_a_constraint(arithmetic):
    d = bvm.derive(on_reals([[1, 1]], bvm.LaplacePrior() * bvm.GaussianPrior([1, 0])), [1, 0], arithmetic=arithmetic)
    law = d.functional([0, 1])
    assert (law.name, str(law.scale), float(law.mean())) == ("half-normal", "gamma", pytest.approx(np.pi**-0.5))
    assert "leaves the cone u₁ ≥ 0" in " ".join(str(d).split()) and len(d.certificate.check()) == 6


def test_on_the_orthant_the_lasso_is_an_exponential_prior():
    kinked, linear = (bvm.derive(bvm.Model([[1, 2]], "poisson", g), [1, 0]) for g in (bvm.LaplacePrior(), "x1 + x2"))
    assert not kinked.limit.exponent.has(sympy.Abs) and {d.functional([1, 0]).name for d in (kinked, linear)} == {
        "Exp(1/2)"
    }


def test_total_variation_flattens_what_the_data_do_not_see():
    d = bvm.derive(bvm.Model([[1, 1, 1]], "poisson", bvm.TotalVariationPrior(weights=[1, 2])), [3, 0, 0])
    assert list(d.x_star) == [1, 1, 1] and d.paper.verdict == "not applicable"
    assert [d.functional(w).name for w in ([1, -1, 0], [0, 1, -1])] == ["Laplace", "Laplace(scale 1/2)"]


def test_a_symbolic_weight():
    a, t = sympy.symbols("a t", positive=True)
    d = bvm.derive(on_reals([[1, a]], bvm.LaplacePrior(weights=t)), [0, 1], at={a: 2, t: 1})
    assert d.condition == (a > 1) and sympy.cancel(d.functional([1, 0]).mean() - 2 * a / (t * (a**2 - 1))) == 0
    assert len(d.certificate.check()) == 6 and d.at({a: 2, t: 1}).functional([1, 0]).mean() == Rational(4, 3)


def test_a_kink_beside_a_prior_that_has_no_exact_minimum():
    d = bvm.derive(on_reals([[1, 2, 1]], bvm.LaplacePrior() * bvm.LogCoshPrior()), [1, 0, 3])
    assert not d.exact and len(d.certificate.check()) == 6 and d.distance(1e-8, 1e-3).value < 0.01


def test_the_lambdified_density_has_mass_one():
    functions = bvm.derive(on_reals([[1, 2]], bvm.LaplacePrior()), [0, 1]).lambdify()
    u = np.stack(np.meshgrid(np.linspace(-9, 9, 201), np.linspace(-40, 60, 4001)), axis=-1)
    assert integrate.trapezoid(
        integrate.trapezoid(functions.limit_density(u, c=1), dx=0.09), dx=0.025
    ) == pytest.approx(1, 1e-3)
    assert functions.g([1, -2]) == 3 and functions.grad_g([0, -2]).tolist() == [0, -1]


def test_the_certificate_rejects_each_wrong_kink():
    d = bvm.derive(on_reals([[1, 2]], bvm.LaplacePrior()), [0, 1])
    true, (u0, u3) = d.certificate, d.limit.u
    wrong = [replace(true, exponent=true.exponent + change) for change in (abs(u3), -abs(u3), abs(u0), u3)]
    for claim in (*wrong, replace(true, kappa=sympy.ImmutableMatrix([2, 1])), replace(true, support=(u3,))):
        with pytest.raises(bvm.CertificateError):
            claim.check()


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: bvm.LaplacePrior(weights=[1, -1]), "at least 0"),
        (lambda: on_reals([[1, 1]], bvm.LaplacePrior(D=[[1, 2, 3]])), "2 columns"),
        (lambda: on_reals([[1, 1]], bvm.LaplacePrior(weights=[1, 2, 3])), "each kink"),
        (lambda: on_reals([[1, 1]], "abs(x1^2 - 1)"), "affine form"),
        (lambda: on_reals([[1, 1]], "x1^2 - abs(x1)"), "positive weight"),
        (lambda: bvm.derive(on_reals([[1, 1]], bvm.LaplacePrior()), [1, 0]), r"(?s)along \(1, -1\),.*gamma=1"),
        (
            lambda: bvm.derive(on_reals([[1, 1]], bvm.LaplacePrior()), [1, 0], arithmetic="float"),
            r"\([-.\d]+, [-.\d]+\),",
        ),
        (lambda: bvm.derive(on_reals([[1, 1]], "abs(x1) + 3*x2"), [1, 0]), r"along \(1, -1\),"),
        (lambda: bvm.derive(on_reals(np.ones((1, 300)), bvm.LaplacePrior()), [0] * 300), "300 kinks"),
    ],
)
def test_bad_input_names_its_cause(make, words):
    with pytest.raises(bvm.BvmError, match=words):
        make()
