from contextlib import nullcontext, suppress

import numpy as np
import pytest
from problems import CASES, derived, model_of, random_case
from scipy import optimize
from units import KINDS, assert_agrees, assert_same_laws, attempt, blur, floats, posed

import bvmsym as bvm
from bvmsym.algebra.fields.floats import Floats
from bvmsym.inputs.reading import NumericReading
from bvmsym.theory.x_star import floats as floating


def answers(d):
    return d.limit.dims, d.limit.scales, d.paper.verdict, d.paper.verdict == "not applicable" or d.paper.dims


@pytest.mark.parametrize("name", [*CASES, *range(30)])
def test_floats_agree_with_exact_arithmetic(name):
    case = CASES.get(name) or random_case(name)
    exact, rough = derived(case), derived(case, arithmetic="float")
    assert answers(rough) == answers(exact) and not rough.exact and not rough.margins.rank_is_ambiguous
    assert np.allclose(np.array(rough.x_star, float), np.array(exact.x_star, float))
    assert "not exact" in rough.to_text()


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


def x_star(d):
    return floats(d.x_star)


@pytest.mark.parametrize("kind", KINDS)
def test_signed_problems_with_ties_agree_with_exact_arithmetic(kind):
    answered = undecided = 0
    for seed in range(16):
        try:
            problem = posed(seed, kind, smooth=seed % 8 == 3)
        except bvm.EmptyInteriorError:
            continue
        exact = attempt(problem)
        try:
            assert_agrees(problem, exact)
            answered += 1
        except bvm.PrecisionError:
            undecided += 1
    assert answered >= 10 and undecided <= {"plain": 0, "units": 0, "near ties": 2}.get(kind, 1)


@pytest.mark.parametrize("seed", [0, 4, 5, 7, 8, 9, 10, 11])
def test_laws_of_functionals_in_other_units(seed):
    problem = posed(seed, "units", smooth=False)
    assert_same_laws(problem, attempt(problem))


def test_rounding_in_the_null_space_is_no_constraint():
    model = bvm.Model([[0, 0, 1, 1]], "binomial", bvm.GaussianPrior([3, 0, -1, -2]))
    assert x_star(bvm.derive(model, [1, 0.5, 0.5, 0.5], arithmetic="float")).tolist() == pytest.approx([3, 0, 1, 0])


@pytest.mark.parametrize("size", [1e-9, 1e-30, 1e30])
def test_unknowns_of_very_different_sizes(size):
    model = bvm.Model([[1, 1, 0, 0], [0, 0, 1, 1]], "poisson", bvm.GaussianPrior([4, 2, 4 * size, 2 * size]))
    d = bvm.derive(model, [3, 7, 3 * size, 7 * size], arithmetic="float")
    assert np.allclose(x_star(d), [6, 4, 6 * size, 4 * size], rtol=1e-12, atol=0)


@pytest.mark.parametrize(("low", "width"), [(0, 1e-9), (0, 1e-40), (0, 1e15), (1e9, 0.5)])
def test_a_thin_domain_has_an_interior(low, width):
    low, width = low * np.pi, width * np.pi  # such floats are checked in floats, and not on construction
    box = bvm.Box(low, low + width)
    triangle = bvm.Polyhedron([[1e-12, 0], [0, 1e12], [-1, -1]], [1e-12 * low, 1e12 * low, -2 * low - width])
    for domain in (box, triangle):
        assert bvm.Model([[1, 1]], "gaussian", domain=domain).read(NumericReading(Floats())).dimension == 2
    line = bvm.Polyhedron([[4, 4], [-1, -1]], [4 * width, -width])
    assert bvm.Model([[1, 1]], "gaussian", domain=line).read(NumericReading(Floats())).dimension == 1


@pytest.mark.parametrize(
    ("A", "prior", "truth"),
    [
        ([[1, 1], [1, 1 + 1e-11]], bvm.GaussianPrior([0, 0]), [1, 1]),  # a rank
        ([[1, 1 + 1e-11], [2, 2]], bvm.GaussianPrior([0, 0]), [0, 0]),  # one that only the paper's dimensions use
        ([[1, 1]], bvm.GaussianPrior([2 + 1e-11, 1]), [1, 0]),  # a multiplier
        ([[1, 1]], bvm.GaussianPrior([2, 1]), [1, 1e-20]),  # a term that the sum loses
        ([[1, 0]], "log(cosh(x2 - 60)) + log(cosh(x2 - 10))", [1, 1]),  # slopes that round to 1
        ([[1, 1]], "log(cosh(x1)) + (x2 + 1e-9)^2/2", [1e-9, 0]),  # a tie that only tanh's cubic term breaks
    ],
)
def test_floats_say_that_they_cannot_decide(A, prior, truth):
    with pytest.raises(bvm.PrecisionError, match="exact arithmetic"):
        bvm.derive(bvm.Model(A, "gaussian", prior), truth, arithmetic="float")


def test_a_tolerance_settles_a_near_tie_either_way():
    model = bvm.Model([[1, 1]], "gaussian", bvm.GaussianPrior([2 + 1e-10, 1]))
    assert bvm.derive(model, [1, 0], arithmetic="float", tolerance=1e-8).limit.dims == (1, 1, 0, 0)
    assert bvm.derive(model, [1, 0], arithmetic="float", tolerance=1e-12).limit.dims == (1, 0, 0, 1)


def test_the_tails_of_a_blur_do_not_hide_its_rank():
    sites = np.arange(100)
    A = np.exp(-((sites[::2, None] - sites) ** 2) / 18)
    d = bvm.derive(
        bvm.Model(A, "gaussian", bvm.GaussianPrior(0 * sites), domain=bvm.Reals()), sites % 7, arithmetic="float"
    )
    assert d.limit.dims == (50, 50, 0, 0) and np.allclose(x_star(d), np.linalg.pinv(A) @ A @ (sites % 7))


def test_a_point_that_fails_its_kkt_conditions_is_not_returned(monkeypatch):
    real = floating._decided

    def astray(face, field):
        point, zeta, active = real(face, field)
        return point.with_values(point.values + np.array([1e-4, -1e-4])), zeta, active

    monkeypatch.setattr(floating, "_decided", astray)
    with pytest.raises(bvm.PrecisionError, match="not stationary"):
        bvm.derive(bvm.Model([[1, 1]], "gaussian", bvm.GaussianPrior([1, 1])), [1, 0], arithmetic="float")


def test_a_faulty_least_squares_solver_changes_nothing(monkeypatch):
    case = random_case(1, p=60)
    exact = derived(case)
    monkeypatch.setattr(optimize, "nnls", lambda system, target, maxiter: (np.ones(system.shape[1]), 0))
    d = derived(case, arithmetic="float")
    assert answers(d) == answers(exact) and np.allclose(x_star(d), x_star(exact))


def test_a_constraint_whose_large_terms_cancel_is_met():
    domain = bvm.Polyhedron([["3/5", "-6/5", "-6/5"]], ["-6e-9"])
    d = bvm.derive(bvm.Model(np.eye(3), "gaussian", domain=domain), ["2.2", "1.1", "5e-9"], arithmetic="float")
    assert len(d.kkt.S_star) == 1


def test_a_slight_row_keeps_its_rate_beside_a_heavy_one():
    """x2 - x1 and x1 are independent exponentials, with the rates 1e12 and 1e-12."""
    model = bvm.Model([[-1e12, 1e12], [1e-12, 0]], "poisson", domain=bvm.Reals())
    assert float(bvm.derive(model, [0, 0], arithmetic="float").functional([1, 0]).mean()) == pytest.approx(1e12)


def test_a_faint_direction_of_a_blurs_solution_set_is_not_lost():
    model = bvm.Model(blur(8, 13, 0.5), "poisson", bvm.GaussianPrior([-1, 2, -1, 0, -1, -1, -1, 2, 1, 2, 0, 2, 1]))
    with suppress(bvm.PrecisionError):
        d = bvm.derive(model, [0, 1, 2, 1, 2, 1, 0, 0, 0, 0, 3, 0, 0], arithmetic="float")
        assert d.limit.dims == (8, 0, 0, 5)


@pytest.mark.parametrize("seed", [39, 161, 411, 432, 1862, 2019, 2089, 5927])
def test_blurs_with_ties_that_only_their_tails_break(seed):
    problem = posed(seed, "blur")
    with nullcontext() if seed in (39, 161, 2089, 5927) else suppress(bvm.PrecisionError):
        assert_agrees(problem, attempt(problem))


def test_the_papers_v_is_orthonormal_under_a_blur():
    A = blur(4, 10, 1)
    model = bvm.Model(A, "gaussian", bvm.GaussianPrior([1, 1, 2, -1, 0, 1, -1, 1, 1, 1]))
    d = bvm.derive(model, [3, 0, 0, 1, 0, 2, 2, 0, 0, 0], arithmetic="float")
    V1 = np.array(d.paper.V[1], dtype=float)
    assert np.allclose(V1.T @ V1, np.eye(d.paper.dims[1]), atol=1e-9) and np.allclose(A @ V1, 0, atol=1e-12)
    assert "undecided" not in str(d)


@pytest.mark.parametrize("seed", [8, 80, 279])
def test_the_certificate_accepts_a_blur(seed):
    assert "properness" in attempt(posed(seed, "blur"), arithmetic="float").certificate.check(functionals=False)


@pytest.mark.parametrize("seed", [20, 48, 100])
def test_a_worked_solution_says_which_part_floats_leave_undecided(seed):
    text = " ".join(str(attempt(posed(seed, "blur"), arithmetic="float")).split())
    assert "is undecided. Floats cannot decide" in text and "The true dimensions are" in text


def test_a_large_narrow_blur_is_derived_or_refused_for_its_true_cause():
    rng = np.random.default_rng(0)
    model = bvm.Model(blur(42, 80, 0.5), "gaussian", bvm.GaussianPrior(rng.normal(size=80)))
    x_true = rng.random(80) * (rng.random(80) < 0.3)
    try:
        assert np.allclose(blur(42, 80, 0.5) @ (x_star(bvm.derive(model, x_true, arithmetic="float")) - x_true), 0)
    except bvm.PrecisionError as refusal:
        assert "smooth" not in str(refusal)


@pytest.mark.parametrize("size", [1e-170, 1e155, 1e170])
def test_a_curvature_past_the_range_of_floats_is_not_another_order(size):
    with pytest.raises(bvm.PrecisionError, match="past their range"):
        bvm.derive(bvm.Model([[1]], "gamma"), [size], arithmetic="float")
