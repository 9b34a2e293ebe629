"""The working, read back from the document, against SymPy's own series of the raw posterior."""

import re
from dataclasses import replace
from itertools import product

import pytest
import sympy
from general import general
from problems import derived, random_case

import bvmsym as bvm
from bvmsym.cli.main import main
from bvmsym.present.documents.document import Grid, System
from bvmsym.present.documents.expressions import Coefficient
from bvmsym.symbols import gamma, sigma
from bvmsym.teaching.steps import taylor
from bvmsym.teaching.steps.trials import Search

a = sympy.Symbol("a")
WRITTEN = {"σ": "*sigma", "γ": "*gamma", "²": "**2", "−": "-", "…": "0"}


def value(formula):
    """What a reader makes of a printed right side."""
    names, text = {"sigma": sigma, "gamma": gamma}, ""
    for part in formula.parts:
        if not isinstance(part, str):
            names[name := f"p{len(names)}"] = part.args[0] if isinstance(part, Coefficient) else part
        text += part if isinstance(part, str) else f"*{name}"
    text = re.sub("[σγ²−…]", lambda mark: WRITTEN[mark[0]], text.rpartition("=")[2])
    text = re.sub(r"(?<=[\w)])\s*\(", "*(", text)
    return sympy.S(eval(re.sub(r"(^|[-+(/])\s*\*", r"\1", text.strip()), {}, names))


def systems(d, section):
    (own,) = d.solution(sections=[section]).document().sections
    return [[value(right) for _, right in block.rows] for block in own.blocks if isinstance(block, System)]


def words(shown):
    return " ".join(repr(shown).split())


@pytest.mark.parametrize("seed", range(14))
@pytest.mark.parametrize("route", ["true", "paper"])
def test_the_printed_series_are_those_of_the_raw_posterior(seed, route):
    case = random_case(seed, p=2 + seed % 2)
    d = derived(case)
    if route == "paper" and "paper_substitution" not in d.solution().sections:
        assert d.paper.verdict in ("holds", "no construction")
        return
    x, eta = systems(d, "substitution" if route == "true" else "paper_substitution")
    A, x0, star = sympy.Matrix(case["A"]), sympy.Matrix(case["x0"]), d.x_star
    assert (A * sympy.Matrix(x) - sympy.Matrix(eta)).expand().is_zero_matrix
    f = 0
    for moved, mean, xi in zip(eta, A * star, d.limit.xi, strict=True):
        if case["noise"] == "gaussian":
            f += ((mean + sigma * xi - moved) ** 2 - (sigma * xi) ** 2) / 2
        else:
            f += moved - mean - ((mean + sigma * xi * sympy.sqrt(mean)) * sympy.log(moved / mean) if mean else 0)
    g = ((sympy.Matrix(x) - x0).dot(sympy.Matrix(x) - x0) - (star - x0).dot(star - x0)) / 2
    shown = systems(d, "likelihood") + systems(d, "prior") if route == "true" else systems(d, "paper_exponent")
    printed = shown[0][0], shown[-2][0]
    point = {s: sympy.Rational(k + 2, 7) for k, s in enumerate(sorted((f + g).free_symbols - {sigma, gamma}, key=str))}
    point |= {gamma: sympy.Rational(1, 10**12), sigma: sympy.Rational(3, 10**24)}
    for raw, series in zip((f / sigma**2, g / gamma**2), printed, strict=True):
        assert abs((raw - series).xreplace(point).evalf(30, maxn=200)) < 1e-20
    limit = shown[-1][0].xreplace({bvm.symbols.c: 3})
    assert abs((f / sigma**2 + g / gamma**2 - limit).xreplace(point).evalf(30, maxn=200)) < 1e-8


@pytest.mark.parametrize("seed", range(30))
def test_each_trial_is_the_least_point_of_its_face_and_the_last_is_x_star(seed):
    case = random_case(seed, p=4, polyhedron=seed % 3 == 0)
    d = derived(case)
    x, slacks = sympy.Matrix(d.model.x), list(d.kkt.constraints)
    *rejected, last = Search(d.geometry).trials
    assert last.x == list(d.x_star)
    for trial in rejected:
        equations = [*(d.model.A * (x - d.x_star)), *(s for s, bound in zip(slacks, trial.bound, strict=True) if bound)]
        at, normals = dict(zip(x, trial.x, strict=True)), sympy.Matrix(equations).jacobian(x)
        slope = sympy.Matrix(trial.x) - sympy.Matrix(case["x0"])
        assert not any(e.subs(at) for e in equations) and not any(slope.dot(z) for z in normals.nullspace())
        assert trial.broken == [(s, s.subs(at)) for s in slacks if s.subs(at) < 0] != []


@pytest.mark.parametrize(
    ("name", "lines"),
    [
        ("example 2.1", ["6 + 2 λ₁ = 1", "x₂ = −1/2 is negative", "ζ₂ = −2 − λ₁ = 1", "the ray along (−1, 1)",
                         "(u₀ − ξ₁ − 3 c)²", "So u₀ ∼ N(ξ₁ + 3 c, 1)"]),
        ("example 5", ["x₁ + x₂ = σ² v₂", "Its length is √10 (σ²/γ) v₂", "Gamma(2, 1), where the paper has Exp(1)",
                       "That is t ∼ Gamma(2, 1)"]),
        ("wedge", ["V* holds points that the domain forbids"]),
        ("empty 2x2 image", ["A₃ + A₄ = A₁ + A₂", "Gamma(4, 1)"]),
    ],
)  # fmt: skip
def test_the_lines_of_the_examples(name, lines):
    text = words(derived(name))
    assert [line for line in lines if line not in text] == []


def test_with_a_symbol_each_case_has_its_condition():
    text = words(bvm.derive(bvm.Model([[1, 1]], "poisson", bvm.GaussianPrior([a, 2])), [1, 0], at={a: 4}))
    assert "needs 1 ≤ a ≤ 3" in text and "needs a ≥ 3" in text and "x₁ = 0 (0, 1) a ≤ 1" in text


def test_a_false_line_is_caught(monkeypatch):
    rows = taylor._rows

    def wrong(*given):
        return [replace(row, derivatives=[row.derivatives[0]] * 3) for row in rows(*given)]

    monkeypatch.setattr(taylor, "_rows", wrong)
    with pytest.raises(bvm.CertificateError, match="likelihood's series"):
        derived("example 2.1").to_text()


GENERAL = {
    "lasso": (bvm.Model([[1, 2]], "gaussian", bvm.LaplacePrior(), domain=bvm.Reals()), {"y_exact": [2]}, "(−2, 1)"),
    "misfit": (bvm.Model([[1, 0], [1, 1]], "gamma"), {"y_exact": [2, 1]}, "This is (2/9) ∇x₂"),
    "fixed": (bvm.Model([[1, 1]], "poisson", bvm.GammaPrior([2, 3], 1)), {"y_exact": [1], "gamma": 1}, "u₁ (1 − u₁)²"),
    "weight": (bvm.Model([[1, 1]], "poisson", bvm.GammaPrior("1/2")), {"x_true": [0, 0]}, "t ∼ Gamma(1, 1)"),
}


@pytest.mark.parametrize(("name", "arithmetic"), list(product(GENERAL, ("exact", "float"))))
def test_the_general_theorem_has_its_steps(name, arithmetic, pdflatex):
    model, given, line = GENERAL[name]
    d = bvm.derive(model, **given, arithmetic=arithmetic)
    assert "undecided" not in words(d) and "Name the law" in words(d)
    assert arithmetic == "float" or (line in words(d) and "Overfull" not in pdflatex(d.to_latex()))


def test_routes_forms_and_sections():
    d = derived("example 5")
    true, paper, short = (words(d.solution(*how)) for how in (("true",), ("paper",), ("both", True)))
    assert "paper" not in true and "Name the law" not in paper and "Where the paper fails" in paper
    assert len(short) < 0.6 * len(words(d)) and "Try x₁" not in short
    blocks = [block for own in d.document().sections[1:] for block in own.blocks]
    assert len([block for block in blocks if isinstance(block, Grid) and "Variance" in block.header]) == 1
    assert d.solution(sections="law, x_star").sections == ("x_star", "law")
    for bad in ({"route": "ours"}, {"sections": ["nothing"]}, {"sections": []}, {"sections": 3}, {"short": "no"}):
        with pytest.raises(bvm.InputError):
            d.solution(**bad)


@pytest.mark.parametrize("name", ["example 2.1", "example 5"])
def test_a_fragment_and_slides_compile(name, pdflatex, tmp_path):
    d = derived(name)
    fragment = d.to_latex(fragment=True)
    assert "documentclass" not in fragment and "{document}" not in fragment
    own = "\\documentclass{article}" + fragment.splitlines()[0].removeprefix("% Needs")
    assert "Overfull" not in pdflatex(f"{own}\\begin{{document}}\n{fragment}\\end{{document}}")
    slides, *figures = d.solution().save_slides(tmp_path / "my talk.tex")
    assert len(figures) == 3 and "Overfull" not in pdflatex(text := slides.read_text())
    assert text.count("\\begin{frame}") == len(d.solution().sections) + 3
    slides.unlink()
    with pytest.raises(bvm.FileError):
        d.solution().save_slides(slides)
    assert not slides.exists()


def test_the_command_line_takes_the_same_choices(tmp_path, capsys):
    (file := tmp_path / "p.toml").write_text('A = [[1, 1]]\nnoise = "poisson"\nx_true = [0, 0]\n')
    assert main(["derive", str(file), "--route", "true", "--sections", "law", "--fragment"]) == 0
    assert (
        capsys.readouterr().out.strip()
        == bvm.load(file).solution("true", sections="law").to_latex(fragment=True).strip()
    )
    assert main(["derive", str(file), "--format", "beamer", "-o", str(tmp_path / "talk.tex")]) == 0
    assert (tmp_path / "talk-geometry.pdf").exists()
    assert main(["sheet", str(file), str(file), "--solutions", "--format", "text"]) == 0
    assert "Solution 2" in capsys.readouterr().out
    assert (
        main(["sheet", str(file), "-o", str(file), "--force"])
        != 0
        != main(["derive", str(file), "--format", "json", "--short"])
    )


@pytest.mark.parametrize("seed", range(40))
def test_every_general_problem_has_its_working_and_accepts_its_own_answers(seed):
    try:
        d = general(seed).derived(gamma=1 if seed % 4 == 3 else None)
    except bvm.BvmError as refusal:  # which refusals are right is tested with the theory
        assert not isinstance(refusal, bvm.CertificateError)
        return
    assert "Name the law" in words(d) and "undecided" not in words(d)
    for part in d.tasks.parts if d.exact else ():
        assert d.check(**{part: d.tasks.answer(part).to_text()}).correct


def test_kinks_with_no_bounds_and_at_the_end_of_a_half_line():
    denoised = bvm.derive(bvm.Model([[1, 0], [0, 1]], "gaussian", bvm.TotalVariationPrior()), [1, 1])
    assert "multiplied by exp(" in words(denoised)
    d = bvm.derive(bvm.Model([[1, 1]], "gaussian", bvm.GaussianPrior([0, 2]) * bvm.LaplacePrior(1)), [1, 0])
    assert "u₃ ∼ Exp(1)" in words(d) and "Any multiple" not in words(d)
