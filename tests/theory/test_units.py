"""An x* with no exact form, in any units, and priors that are not smooth everywhere."""

import mpmath
import pytest
import sympy
from units import assert_same_answer, attempt, posed

import bvmsym as bvm

BOTH = pytest.mark.parametrize("arithmetic", ["exact", "float"])


@pytest.mark.parametrize("seed", [0, 4, 5, 95, 154, 172, 220, 386, 457])
def test_a_change_of_units_changes_only_the_units(seed):
    plain, moved = posed(seed, "plain", smooth=True), posed(seed, "units", smooth=True)
    first, second = attempt(plain), attempt(moved)
    assert_same_answer(second, first)
    if not isinstance(first, bvm.BvmError):
        for old, new, unit in zip(first.x_star, second.x_star, moved.units, strict=True):
            assert abs(new / sympy.Rational(unit) - old) < 1e-27


@BOTH
@pytest.mark.parametrize("power", [-60, -12, 12, 60])
def test_lamberts_w_in_any_unit(arithmetic, power):
    unit, (x1, x2) = sympy.Integer(10) ** power, sympy.symbols("x1 x2")
    model = bvm.Model([[1 / unit, unit]], "gaussian", unit * (sympy.exp(x1 / unit) + (x2 * unit) ** 2 / 2))
    d = bvm.derive(model, [2 * unit, 0], arithmetic=arithmetic)
    assert abs(d.x_star[1] * unit - sympy.LambertW(sympy.E**2)).evalf(40) < (1e-28 if arithmetic == "exact" else 1e-13)


@BOTH
@pytest.mark.parametrize("start", [0, 1])
@pytest.mark.parametrize(
    ("g", "answer"),
    [
        ("x2^(3/2) - x2", 4 / 9),
        ("x2 - sqrt(x2)", 1 / 4),
        ("x2*log(x2) + 200*x2", float(mpmath.exp(-201))),
        ("1/x2 + x2", 1),
        ("x2^(5/2) + x2", 0),
        ("x2^(3/2)", bvm.OtherOrderError),
        ("x2^(5/2)", bvm.OtherOrderError),
        ("-log(x2)", bvm.NoSolutionError),
        ("sqrt(1 + x2^2) - x2", bvm.NoSolutionError),
        ("(x1 - 1)^(3/2) + x2^2", bvm.InputError),
    ],
)
def test_priors_that_are_rough_at_zero(arithmetic, start, g, answer):
    model = bvm.Model([[1, 0]], "gaussian", g)
    if isinstance(answer, type):
        with pytest.raises(answer):
            bvm.derive(model, [1, start], arithmetic=arithmetic)
    else:
        found = bvm.derive(model, [1, start], arithmetic=arithmetic).x_star[1]
        assert float(found) == pytest.approx(answer, rel=1e-10, abs=0)
