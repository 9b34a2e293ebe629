"""Exponentials of large numbers, as where neighbours differ by thousands of δ under the log cosh prior."""

import numpy as np
import pytest
import sympy

import bvmsym as bvm
from bvmsym.algebra.fields.simplified import simplifies_away
from bvmsym.algebra.fields.symbolic import Symbolic
from bvmsym.theory.certificate.closed_forms import ClosedForms

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


@pytest.mark.parametrize("arithmetic", ["exact", "float"])
@pytest.mark.parametrize(
    ("delta", "x"), [(1, [1, 200, 3]), (0.01, [0, 10, 3, 60]), (1, np.random.default_rng(0).random(4) * 5000)]
)
def test_the_worked_solution_is_short_and_certified(arithmetic, delta, x):
    d = bvm.derive(bvm.Model(np.eye(len(x)), "poisson", bvm.LogCoshPrior(delta=delta)), x, arithmetic=arithmetic)
    slope = -np.diff((1 + delta) / 2 * np.tanh(np.diff(x) / delta), prepend=0, append=0)
    assert np.allclose(np.array(d.kkt.lam + d.kkt.zeta, dtype=float)[:, 0], slope)
    assert d.exact == (arithmetic == "exact") and "These steps were checked" in str(d) and len(str(d)) < 15_000


def test_a_link_far_in_its_tail_is_certified_in_floats():
    model = bvm.Model([[1, 1]], bvm.BinomialNoise(link="logit"), bvm.GaussianPrior([1, 1]))
    assert "exponent" in bvm.derive(model, [150, 230], arithmetic="float").certificate.check()


def test_a_sign_is_found_beneath_thousands_of_digits_that_cancel():
    closed = ClosedForms({})
    assert closed.sign(closed.element(sympy.tanh(60_000) - sympy.tanh(sympy.Rational(599_999, 10)))) == 1
    field = Symbolic()
    a, b, c, tiny = field.array([sympy.exp(k) for k in (5, 7, 12, -90_000)])
    assert field.signs(np.array([a * b - c, a * b - c - tiny])).tolist() == [0, -1]


def test_the_simplifier_is_kept_from_steep_exponentials():
    steep = sympy.exp(sympy.Rational(10**16 + 1, 10**13))
    assert simplifies_away(steep * sympy.sin(1) ** 2 + steep * sympy.cos(1) ** 2 - steep)
    assert not simplifies_away(1 - (steep - 1 / steep) ** 2 / (steep + 1 / steep) ** 2)
