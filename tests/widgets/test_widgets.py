"""The widgets without a browser: their events, and the frames that answer them."""

import re

import numpy as np
import pytest
import sympy
from matplotlib.figure import Figure
from scipy import stats

import bvmsym as bvm
from bvmsym.paper.problems import EXAMPLES
from bvmsym.widgets.presets import TITLES


def shown(widget):
    return "".join(widget.frame["regions"])


def drag(explorer, handle, *points, picture="geometry"):
    for k, point in enumerate(points, 1):
        explorer.act(move={"picture": picture, "handle": handle, "at": point, "reach": 0.15, "done": k == len(points)})


def attribute(explorer, pattern):
    return np.array(re.search(pattern + '="([^"]*)"', shown(explorer))[1].split(), dtype=float)


@pytest.fixture(scope="module")
def shared():
    return bvm.explore()


@pytest.mark.parametrize("name", TITLES)
def test_each_preset_shows_and_its_code_derives_the_same(shared, name, capsys):
    shared.act(preset=name, step="law")
    assert shared.message == "" and shared.frame["values"]["preset"] == name and "Unexpected" not in shown(shared)
    exec(shared.python(), space := {})
    assert space["d"].limit.exponent == shared.derivation.limit.exponent
    assert all(isinstance(space[name], Figure) for name in ("geometry", "magnified", "comparison"))
    assert space["comparison"].axes[0].get_title().splitlines()[0][1:] in shown(shared)


def test_dragging_x0_snaps_to_the_tie_and_crosses_it():
    explorer = bvm.explore()
    drag(explorer, "x0", (3.04, 1.98))
    assert list(explorer.derivation.x_star) == [1, 0] and explorer.derivation.limit.dims == (1, 1, 0, 0)
    assert list(explorer.derivation.kkt.zeta) == [0, 0]
    drag(explorer, "x0", (3, 3))
    assert list(explorer.derivation.x_star) == [sympy.S.Half] * 2 and explorer.frame["values"]["gaussian"] == "3, 3"


def test_the_view_widens_to_follow_a_held_point():
    explorer = bvm.explore(views="geometry")
    explorer.act(move={"picture": "geometry", "handle": "x0", "at": (30, -7), "reach": 0.1, "done": False})
    _, right, bottom, _ = attribute(explorer, 'data-picture="geometry"[^>]*data-view')
    assert right > 30 and bottom < -7 and list(attribute(explorer, 'data-handle="x0" data-at')) == [30, -7]


def test_the_truth_goes_to_the_origin_and_then_out_of_the_models_reach():
    explorer = bvm.explore("example-2.2", views="geometry")
    drag(explorer, "x_true", (0.03, 0.02))
    assert explorer.derivation.paper.verdict == "degenerate" and "degenerate" in shown(explorer)
    explorer = bvm.explore(bvm.Model(np.eye(2, dtype=int), "gaussian"), [2, 1])
    drag(explorer, "x_true", (2, -1))
    assert explorer.frame["values"]["given"] == "y_exact" and explorer.derivation.functional([0, 1]).name == "Exp(1)"
    drag(explorer, "x_true", (2, 1), (1, -2), (2, -3))
    assert explorer.derivation.functional([0, 1]).name == "Exp(3)" and explorer.message == ""
    drag(explorer, "x_true", (1, 1), (3, 2))
    assert explorer.state.problem["x_true"] == [3, 2] and explorer.message == ""


def test_a_click_on_the_atlas_moves_x0():
    explorer = bvm.explore(views="atlas")
    drag(explorer, "x0", (0, 4), picture="atlas")
    assert list(explorer.derivation.x_star) == [0, 1]


@pytest.mark.parametrize(
    ("box", "text"),
    [("A", "1, 1; 2"), ("A", "<img src=x>"), ("data", "-1, 0"), ("data", ""), ("gaussian", "a, 2"), ("alpha", "0")],
)
def test_a_bad_entry_stays_with_its_message_until_it_is_undone(box, text):
    explorer = bvm.explore(views="solution")
    before = explorer.frame["values"]
    explorer.act(**{box: text}, sigma=-1)
    drag(explorer, "x0", (3, 3))
    assert 'role="alert"' in shown(explorer) and "Unexpected" not in shown(explorer) and "<img" not in shown(explorer)
    assert explorer.frame["values"][box] == text and list(explorer.derivation.x_star) == [1, 0]
    explorer.act(revert="")
    assert explorer.frame["values"] == before and 'role="alert"' not in shown(explorer)


def test_an_edit_drops_nothing_of_the_model():
    prior = bvm.GaussianPrior([1, 3], [[2, 1], [1, 2]]) * bvm.LaplacePrior("1/3")
    own = {"domain": bvm.Box([0, 0], [5, 5]), "offset": [1], "names": ["signal", "background"]}
    noise = bvm.GaussianNoise([4])
    explorer = bvm.explore(bvm.Model([[1, 1]], noise, prior, **own), [1, 1])
    explorer.act(A="1, 2")
    drag(explorer, "x_true", (2, 1))
    assert explorer.derivation.to_json() == bvm.derive(bvm.Model([[1, 2]], noise, prior, **own), [2, 1]).to_json()


def test_the_general_controls():
    explorer = bvm.explore("example-4a")
    explorer.act(alpha="1/2")
    assert explorer.derivation.functional([1, 1]).name == "Exp(1)"  # two Gamma(½, 1)
    explorer.act(preset="example-2.2", c=0, sigma=-3)
    assert explorer.state.gamma == pytest.approx(0.1) and "c = 0" in shown(explorer)
    explorer.act(fixed=True)
    explorer.act(sigma=-5)
    assert explorer.state.gamma == pytest.approx(0.1) and explorer.derivation.prior_is_fixed


def test_other_priors_and_planes():
    explorer = bvm.explore("two-exponentials")
    explorer.act(plane="1,2", marginal=True, prior="log-cosh")
    assert "marginal" in explorer.frame["regions"][2] and explorer.message == ""
    assert list(explorer.derivation.x_star) == [sympy.Rational(1, 3)] * 3


def test_the_comparison_draws_the_gamma_law_beside_the_papers_exponential():
    figure = bvm.derive(EXAMPLES["example-4a"].model, [0, 0]).plot_comparison(0.01, 0.2, coordinates=[1])
    true, printed = figure.axes[0].lines
    t = true.get_xdata()
    assert np.allclose(true.get_ydata(), stats.gamma(2).pdf(t)) and np.allclose(printed.get_ydata(), stats.expon.pdf(t))


def test_claims_browser_explains_every_correction_and_searches():
    browser = bvm.browse_claims()

    def listed():
        return re.findall('<option value="([^"]*)"', browser.frame["regions"][2])

    seen, corrections = set(), listed()
    for name in corrections:
        browser.act(claim=name)
        seen.add(browser.frame["regions"][3])
    assert browser.message == "" and len(seen) == len(corrections) > 20
    browser.act(search="EXAMPLE 4")
    assert 0 < len(listed()) < len(corrections) / 2 and browser.frame["values"]["claim"] in listed()
    browser.act(search="walrus")
    assert not listed() and "No claim" in shown(browser)


def test_answer_checker():
    checker = bvm.check_my_answer(bvm.derive(EXAMPLES["example-2.2"].model, [1, 0]))
    checker.act(x_star="1, 0")
    assert "does not minimise" in shown(checker)
    checker.act(x_star="1/2, 0.5")
    assert "does not minimise" not in shown(checker) and checker.marks.correct
    checker.act(V="1, oops(")
    assert "Not marked" in shown(checker) and "Unexpected" not in shown(checker)


def test_the_checker_wants_each_law_that_it_asks_for():
    checker = bvm.check_my_answer(bvm.explore().derivation)
    checker.act(laws="x1 + x2 ~ N(0, 1)")
    assert "✓" not in shown(checker) and "still missing" in shown(checker)
    checker.act(laws="x1 + x2 ~ N(0, 1), 2 x2 ~ Exp(1/2)")
    assert "✓" in shown(checker)


def test_the_boxes_state_the_weight_and_keep_the_truth():
    model = bvm.Model([[1, 2]], "poisson", bvm.GammaPrior([2, "1/2"]) * bvm.GaussianPrior([3, -1]))
    explorer = bvm.explore(model, [1, 1])
    assert [explorer.frame["values"][name] for name in ("alpha", "domain")] == ["2, 0.5", "orthant"]
    explorer.act(alpha="3", given="y_exact")
    explorer.act(given="x_true")
    assert list(explorer.derivation.model.tables["alpha"].floats) == [3, 3]
    assert explorer.state.problem["x_true"] == [1, 1]
