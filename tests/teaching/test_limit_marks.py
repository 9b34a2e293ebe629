"""Marks for scales and laws, against closed forms; tasks and hints; sheets from one's own problems."""

import pytest
import sympy
from problems import derived, random_case

import bvmsym as bvm

FIVE = derived("example 5")
HALF = derived("example 3")
CORNER = bvm.derive(bvm.Model([[1, 1]], "gaussian", bvm.GaussianPrior([0, 0])), [0, 0])
SPLIT = bvm.derive(bvm.Model([[1, 1]], "poisson", bvm.GammaPrior([2, 3], rate=1)), y_exact=[1], gamma=1)
LASSO = bvm.derive(bvm.Model([[1, 2]], "gaussian", bvm.LaplacePrior(), domain=bvm.Reals()), y_exact=[2])


@pytest.mark.parametrize(
    "scales",
    [
        ["sigma^2", "σ²", "gamma**2", r"\gamma^{2}"], "σ² σ² γ² γ²", "(σ², σ², γ², γ²)", "x1, x2: σ²; x3, x4: γ²",
        {"x4": "γ²", "x3": "γ²", "x2": "σ²", "x1": "σ²"}, FIVE.limit.scales,
    ],
)  # fmt: skip
def test_scales_in_any_notation(scales):
    assert FIVE.check(scales=scales).correct


def test_a_wrong_scale_says_which_way_it_errs():
    assert "x₃ is larger" in FIVE.check(scales="σ², σ², σ, γ²").faults["scales"]
    assert "x₁ is smaller" in FIVE.check(scales="γ, σ², γ², γ²").faults["scales"]
    assert FIVE.check(scales="σ², σ², σ, γ²", c=1).correct and SPLIT.check(scales=[1, 1]).correct


@pytest.mark.parametrize(
    ("d", "name", "right", "wrong"),
    [
        (FIVE, "x1 + x2", ["Gamma(2, 1)", "Exp(1) + Exp(1)", "Γ(2, scale 1)", "Gamma(2, rate 2)*2"],
         ["Exp(1)", "2 Exp(1)"]),
        (FIVE, "2x1", ["Exp(1/2)", "2 Exp(1)", "Exp(mean 2)", r"\text{Exp}(\frac{1}{2})"], ["Exp(2)", "-Exp(1/2)"]),
        (FIVE, "x1 - x2", ["Laplace", "Laplace(0, 1)", "Exp(1) − Exp(1)"], ["Laplace(2)", "N(0, 2)"]),
        (FIVE, "(x3 - 2)/γ²", ["-Exp(1)", "−Gamma(1, 1)"], ["Exp(1)", "1 - Exp(1)"]),
        (FIVE, "u0", ["N(0, 2)", "N(4c + √2 ξ₁, 2)", "N(4c, sd √2)", "√2 N(0, 1)"],
         ["N(-4c, 2)", "N(0, √2)", "N(ξ1, 2)"]),
        (HALF, "x2", ["|N(0, 1/2)|", "N(0, 1/2) on [0, ∞)", "half-normal(variance 1/2)"], ["N(0, 1/2)", "|N(0, 1)|"]),
        (CORNER, "x1 + x2", ["Rayleigh(1)", "chi(2)"], ["|N(0, 1)|"]),
        (SPLIT, "x2", ["Beta(3, 2)", "1 - Beta(2, 3)"], ["Beta(2, 3)", "Uniform(0, 1)"]),
        (LASSO, "x1", ["Exp(1/2) - Exp(3/2)", LASSO.functional([1, 0]).name], ["Exp(3/2) - Exp(1/2)"]),
    ],
)  # fmt: skip
def test_a_law_is_marked_by_what_it_is(d, name, right, wrong):
    assert [law for law in right if not d.check(laws={name: law}).correct] == []
    assert [law for law in wrong if d.check(laws=f"{name} ~ {law}").correct] == []


def test_a_law_over_the_wrong_scale_and_bad_input():
    assert "another scale" in FIVE.check(laws="x1/σ ~ Exp(1)").faults["laws"]
    assert FIVE.check(laws=["Exp(1)", "Exp(1)", "-Exp(1)", "Exp(1)"]).correct
    for bad in (
        {"x1": "Poisson(1)"},
        {"x1^2": "Exp(1)"},
        {"x1": "Exp(-1)"},
        {"x1": 3},
        {},
        "Exp(1)",
        5,
        {"x1": "N(0)"},
    ):
        with pytest.raises(bvm.InputError):
            FIVE.check(laws=bad)


@pytest.mark.parametrize("seed", range(16))
def test_each_tasks_answer_passes_and_its_hint_is_not_the_answer(seed):
    d = [SPLIT, LASSO, FIVE][seed] if seed < 3 else derived(random_case(seed, p=2 + seed % 3, polyhedron=seed % 5 == 0))
    assert {"true_dims", "scales"} <= set(d.tasks.parts)
    for part in d.tasks.parts:
        answer = d.tasks.answer(part)
        assert d.check(**{part: answer.to_text()}).correct and d.check(**{part: answer.to_markdown()}).correct
        assert answer.to_text().strip() not in d.tasks.hint(part).to_text()


def test_a_law_with_a_symbol():
    a = sympy.Symbol("a", positive=True)
    d = bvm.derive(bvm.Model([[a]], "poisson"), [0])
    assert d.check(laws="x1 ~ Exp(a)").correct and d.check(laws="x1 ~ Exp(1)/a").correct
    assert not d.check(laws="x1 ~ Exp(1/a)").correct


def test_the_checker_gives_a_hint_before_the_answer():
    checker = bvm.check_my_answer(FIVE)
    checker.act(help="laws")
    assert "<mtext>Gamma" not in (shown := "".join(checker.frame["regions"])) and "Expand the exponent" in shown
    checker.act(help="laws")
    assert "<mtext>Gamma" in "".join(checker.frame["regions"])


def test_a_sheet_of_ones_own_problems(pdflatex):
    sheet = bvm.problem_sheet(problems=[FIVE, SPLIT, LASSO])
    assert not any(word in sheet.to_text() for word in ("paper", "preprint", "Theorem", "(14)"))
    assert "Beta(2, 3)" in sheet.to_text(solutions=True) and "Beta" not in sheet.to_text()
    assert "About 4.74 σ²" in sheet.to_text(solutions=True)  # the 95% point of Gamma(2, 1)
    assert "Overfull" not in pdflatex(sheet.to_latex(solutions=True))
    for bad in ([], [FIVE.model], "five"):
        with pytest.raises(bvm.InputError):
            bvm.problem_sheet(problems=bad)


def test_a_kink_that_acts_as_a_bound_belongs_to_the_cone():
    prior = bvm.GaussianPrior([0, 1]) * bvm.LaplacePrior()
    d = bvm.derive(bvm.Model([[1, 0]], "gaussian", prior, domain=bvm.Reals()), [3, 0])
    assert d.check(true_support="u1 >= 0").correct and not d.check(true_support="R^2").correct


def test_further_notations():
    for law in ("Gamma(rate=1, shape=2)", "Ga(2, 1)", "chi2(4)/2", "χ²(4)/2", "Exp(λ=1) + Exp(1)"):
        assert FIVE.check(laws={"x1 + x2": law}, scales="O(σ²), O(σ²), O(γ²), O(γ²)").correct
    assert HALF.check(laws={"u0": "standard normal", "x2": "N+(0, 1/2)"}).correct
    assert derived("example 2.2").check(laws="u1 ~ N(0, 1)").correct
    assert LASSO.check(laws={"x1": "asymmetric Laplace(rate 3/2 below 0, rate 1/2 above)"}).correct
    assert not LASSO.check(laws={"x1": "asymmetric Laplace(rate 1/2 below 0, rate 3/2 above)"}).correct
