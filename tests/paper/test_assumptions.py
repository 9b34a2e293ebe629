"""Assumptions 2 and C are decided from the family's formulas."""

import pytest
import sympy

import bvmsym as bvm
from bvmsym.model.noise.links import mu
from bvmsym.model.noise.noise import REAL_LINE, Noise, y


def findings(noise, x_true=1, domain=None):
    return bvm.derive(bvm.Model([[1]], noise, domain=domain), [x_true]).assumptions


def family(loss):
    return Noise("made-up", loss, sympy.S.One, REAL_LINE, "identity")


@pytest.mark.parametrize(
    "noise",
    [
        "poisson",
        bvm.BinomialNoise([3], link="logit"),
        bvm.GammaNoise(link="log"),
        bvm.SubbotinNoise(2),
        bvm.ExponentialFamily("atan(mu)", "log(1+mu^2)/2"),
        family(sympy.log(1 + (y - mu) ** 2)),
    ],
)
def test_they_are_proved_for_smooth_families(noise):
    found = findings(noise)
    assert (found["2"].status, found["C"].status) == ("proved", "proved")


def test_a_biased_loss_fails_assumption_2_with_a_direction():
    found = findings(family((y + 1 - mu) ** 2 / 2 + (y - mu) ** 4), 0)["2"]
    assert (found.status, list(found.witness)) == ("fails", [1])


def test_a_loss_with_a_second_minimum_does_not_pass_assumption_2():
    assert findings(family((y - mu) ** 2 * (y + 3 - mu) ** 2))["2"].status == "not established"


def test_a_jump_at_the_exact_datum_does_not_pass_assumption_c():
    noise = family((y - mu) ** 2 / 2 + (y - mu) ** 2 * sympy.sign(y) / 4)
    assert [findings(noise, x, bvm.Reals())["C"].status for x in (0, 1)] == ["not established", "proved"]


@pytest.mark.parametrize("g", ["x2^2", "x2^2 - x1"])
def test_assumption_p_is_true_of_a_posterior_that_levels_off_or_grows(g):
    model = bvm.Model([[1, 0]], bvm.BinomialNoise(link="logit"), g, domain=bvm.Reals())
    found = bvm.derive(model, [1, 1]).assumptions["P"]
    data, direction = found.witness
    assert found.status == "fails" and "never falls" in found.reason and direction[1] == 0
    assert data[0] == (1 + direction[0]) / 2 and (direction[0] == 1 or "x1" not in g)
