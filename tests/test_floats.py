import numpy as np
import pytest
from problems import CASES, derived, model_of, random_case

import bvmsym as bvm


def answers(d):
    return d.limit.dims, d.limit.scales, d.paper.verdict, d.paper.verdict == "not applicable" or d.paper.dims


@pytest.mark.parametrize("name", [*CASES, *range(30)])
def test_floats_agree_with_exact_arithmetic(name):
    case = CASES.get(name) or random_case(name)
    exact, floats = derived(case), derived(case, arithmetic="float")
    assert answers(floats) == answers(exact) and not floats.exact and not floats.margins.rank_is_ambiguous
    assert np.allclose(np.array(floats.x_star, float), np.array(exact.x_star, float))
    assert "not exact" in floats.to_text()


@pytest.mark.parametrize("seed", range(30))
def test_a_change_of_units_changes_no_answer(seed):
    case, rng = random_case(seed), np.random.default_rng(seed)
    rows, columns = (10 ** rng.uniform(-6, 6, size) for size in case["A"].shape)
    prior = bvm.GaussianPrior(case["x0"] / columns, np.diag(columns**2) * 10 ** rng.uniform(-6, 6))
    model = bvm.Model(rows[:, None] * case["A"] * columns, case["noise"], prior)
    d, exact = bvm.derive(model, case["x_true"] / columns, arithmetic="float"), derived(case)
    assert answers(d) == answers(exact)
    assert np.allclose(np.array(d.x_star, float)[:, 0] * columns, np.array(exact.x_star, float)[:, 0])


@pytest.mark.parametrize("seed", range(6))
def test_larger_problems_and_smooth_priors(seed):
    case = random_case(seed, p=70)
    moved = bvm.Model(case["A"], case["noise"], bvm.GaussianPrior(case["x0"] + seed % 2 * np.arange(70) % 3))
    small = random_case(seed, p=5)
    smooth = bvm.Model(small["A"] + np.eye(1, 5, dtype=int), "poisson", bvm.LogCoshPrior())
    for model, truth in ((model_of(case), case["x_true"]), (moved, case["x_true"]), (smooth, small["x_true"])):
        d, exact = bvm.derive(model, truth, arithmetic="float"), bvm.derive(model, truth)
        assert (d.limit.dims, d.limit.scales, d.paper.dims) == (exact.limit.dims, exact.limit.scales, exact.paper.dims)
        assert np.allclose(np.array(d.x_star, float), np.array(exact.x_star, float), atol=1e-6)


def test_a_close_call_is_reported():
    model = bvm.Model([[1, 1], [1, 1 + 1e-8]], "gaussian", bvm.GaussianPrior([0, 0]))
    d = bvm.derive(model, [1, 1e-4], arithmetic="float")
    assert d.margins.rank_is_ambiguous and "ambiguous" in d.to_text() and d.margins.nearest_tie == pytest.approx(1e-4)


def test_a_tiny_truth_and_a_slight_curvature():
    model = bvm.Model([[1, 1]], "gaussian", bvm.GaussianPrior([1, 1]))
    assert np.allclose(np.array(bvm.derive(model, [1e-10, 0], arithmetic="float").x_star, float), 5e-11, 1e-4, 0)
    with pytest.raises(bvm.PrecisionError):
        bvm.derive(model, [1e-20, 0], arithmetic="float")
    prior = bvm.GaussianPrior([1, 2, 3], [[1, 0, 0], [0, 1, 1], [0, 1, 1.000001]])
    d = bvm.derive(bvm.Model([[1, 0, 0]], "gaussian", prior), [1, 1, 1], arithmetic="float")
    assert np.allclose(np.array(d.x_star, float)[:, 0], [1, 2, 3], rtol=1e-7)
