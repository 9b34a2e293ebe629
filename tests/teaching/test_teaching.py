import pytest
import sympy
from problems import derived, random_case

import bvmsym as bvm
from bvmsym.cli.main import main
from bvmsym.paper.problems import EXAMPLES
from bvmsym.teaching.exercises import REGIMES


def example(name):
    return bvm.derive(EXAMPLES[name].model, EXAMPLES[name].x_true)


@pytest.mark.parametrize("seed", range(25))
def test_the_derived_answer_is_accepted_and_a_changed_one_is_not(seed):
    d = derived(random_case(seed))
    answer = {"x_star": d.x_star, "lam": d.kkt.lam, "zeta": d.kkt.zeta, "true_dims": d.limit.dims}
    answer["true_support"] = d.limit.support
    if d.paper.verdict != "no construction":
        answer |= {"dims": d.paper.dims, "U": list(d.paper.U), "V": list(d.paper.V), "support": d.paper.support(0)}
    assert d.check(**{key: value for key, value in answer.items() if "support" not in key}).faults == {}
    assert d.check(c=1, true_support=answer["true_support"]).correct
    assert "support" not in answer or d.check(support=answer["support"]).correct
    assert not d.check(x_star=d.x_star + sympy.ones(d.model.p, 1)).correct


def test_any_valid_multiplier_or_basis_passes():
    d = example("example-4a")  # ∇g = (-1, -1) = λ(1, 1) + ζ
    assert d.check(lam=[-3], zeta=[2, 2]).correct and d.check(lam=[-7]).correct
    assert "(14)" in d.check(lam=[0]).faults["lam"]
    d = example("example-2.2")
    assert d.check(V=[[5, -2], [1, 2]]).correct
    assert "(15)" in d.check(V=[[1, 1], [0, 1]]).faults["V"]


@pytest.mark.parametrize(
    ("answer", "words"),
    [
        ({"x_star": [2, -1]}, "outside the domain"),
        ({"x_star": [2, 0]}, "does not fit"),
        ({"x_star": [0, 1]}, "does not minimise"),
        ({"zeta": [1, 0]}, "slackness"),
        ({"dims": [1, 1, 0, 0]}, "p₁"),
        ({"support": "v3 >= 0, v0 >= 0"}, "too small"),
        ({"support": []}, "too large"),
        ({"U": [[1, 1], [2, 2]]}, "inverse"),
    ],
)
def test_the_first_broken_condition_is_named(answer, words):
    (fault,) = example("example-2.1").check(**answer).faults.values()
    assert words in fault


@pytest.mark.parametrize("regime", REGIMES)
def test_exercises_are_in_their_regime(regime):
    for d in bvm.problem_sheet(regime, 2, seed=3).exercises:
        assert all(value.is_Integer and abs(value) < 12 for value in (*d.model.A, *d.x_star))
        failing = regime.replace("-", " ") in ("degenerate", "support too large", "no construction")
        assert d.paper.verdict == (regime.replace("-", " ") if failing else "holds")
        d.certificate.check()


def test_sheets_repeat_and_compile(pdflatex, capsys):
    sheet = bvm.problem_sheet(count=7, seed=1)
    assert main(["sheet", "--count", "7", "--seed", "1"]) == 0
    assert capsys.readouterr().out.strip() == sheet.to_latex().strip() != bvm.problem_sheet(count=7).to_latex().strip()
    assert len(sheet.to_latex(solutions=True)) > 2 * len(sheet.to_latex())
    pdflatex(sheet.to_latex())
    pdflatex(sheet.to_latex(solutions=True))
