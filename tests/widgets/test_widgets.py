"""The widgets without a browser. Mouse events go to their canvases."""

import numpy as np
import pytest
import sympy
from gestures import drag
from matplotlib.figure import Figure
from scipy import stats

import bvmsym as bvm
from bvmsym.paper.problems import EXAMPLES


@pytest.fixture(scope="module")
def shared():
    return bvm.explore()


@pytest.mark.parametrize("name", EXAMPLES)
def test_each_preset_shows_and_its_code_derives_the_same(shared, name):
    shared.inputs.preset.value = name
    shared.views["solution"].step.index = list(EXAMPLES).index(name) % len(shared.views["solution"].step.options)
    assert shared.message.value == "" and shared.inputs.preset.value == name
    space = {}
    exec(shared.python(), space)
    assert space["d"].limit.exponent == shared.derivation.limit.exponent
    assert isinstance(space["geometry"], Figure) and isinstance(space["comparison"], Figure)


def test_dragging_x0_snaps_to_the_tie_and_crosses_it():
    explorer = bvm.explore()
    view = explorer.views["geometry"]
    drag(view, (4, 2), (3.04, 1.98))
    assert list(explorer.derivation.x_star) == [1, 0] and explorer.derivation.limit.dims == (1, 1, 0, 0)
    assert list(explorer.derivation.kkt.zeta) == [0, 0]
    drag(view, (3, 2), (3, 3))
    assert list(explorer.derivation.x_star) == [sympy.S.Half] * 2 and explorer.inputs.preset.value == "example-2.2"


def test_dragging_the_truth_to_the_origin_makes_the_theorem_fail():
    explorer = bvm.explore("example-2.2", views="geometry")
    drag(explorer.views["geometry"], (1, 0), (-0.03, 0.02))
    assert explorer.derivation.paper.verdict == "degenerate" and "degenerate" in explorer.status.value


def test_a_click_on_the_atlas_moves_x0():
    explorer = bvm.explore(views="atlas")
    drag(explorer.views["atlas"], (0, 4))
    assert list(explorer.derivation.x_star) == [0, 1]


@pytest.mark.parametrize(
    ("box", "text"),
    [
        ("A", "1, 1; 2"),
        ("A", "<img src=x>"),
        ("x_true", "-1, 0"),
        ("x_true", ""),
        ("detail", "a, 2"),
        ("A", "9^9^9, 1"),
    ],
)
def test_a_bad_entry_shows_its_message_and_keeps_the_state(box, text):
    explorer = bvm.explore(views="solution")
    getattr(explorer.inputs, box).value = text
    assert "alert" in explorer.message.value and "Unexpected" not in explorer.message.value
    assert "<img" not in explorer.message.value and getattr(explorer.inputs, box).value == text
    assert list(explorer.derivation.x_star) == [1, 0]


def test_other_priors_planes_and_paths():
    explorer = bvm.explore("two-exponentials")
    explorer.settings.plane.value, explorer.settings.marginal.value = (1, 2), True
    assert "marginal" in explorer.views["geometry"].view.note.get_text()
    explorer.inputs.prior.value = "log-cosh"
    assert explorer.message.value == "" and list(explorer.derivation.x_star) == [sympy.Rational(1, 3)] * 3
    explorer.settings.play.value = 37
    assert (explorer.state.sigma, explorer.state.gamma) == pytest.approx((1e-4, 2e-4**0.5))


def test_the_comparison_draws_the_gamma_law_beside_the_papers_exponential():
    figure = bvm.derive(EXAMPLES["example-4a"].model, [0, 0]).plot_comparison(0.01, 0.2, coordinates=[1])
    true, printed = figure.axes[0].lines
    t = true.get_xdata()
    assert np.allclose(true.get_ydata(), stats.gamma(2).pdf(t)) and np.allclose(printed.get_ydata(), stats.expon.pdf(t))


def test_claims_browser_explains_every_correction():
    browser = bvm.browse_claims()
    seen = set()
    for index in range(len(browser.choice.options)):
        browser.choice.index = index
        seen.add(browser.detail.value)
    assert browser.message.value == "" and len(seen) == len(browser.choice.options) > 20


def test_answer_checker():
    checker = bvm.check_my_answer(bvm.derive(EXAMPLES["example-2.2"].model, [1, 0]))
    checker.boxes["x_star"].value = "1, 0"
    assert "does not minimise" in checker.marks.value
    checker.boxes["x_star"].value = "1/2, 0.5"
    assert "does not" not in checker.marks.value and checker.message.value == ""
    checker.boxes["V"].value = "1, oops("
    assert "alert" in checker.message.value and "Unexpected" not in checker.message.value
