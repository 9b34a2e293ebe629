import io
import re
import subprocess
import sys

import pytest
from problems import CASES, derived, random_case

import bvmsym as bvm
from bvmsym.cli.main import main

HOSTILE = ["\\input{/etc/passwd}", "<img src=x onerror=alert(1)>", "a_b^$#%&|*`", "flux 中 é"]


def test_the_answer_comes_first_in_every_format():
    d = derived("example 5")
    assert "u₀ ∼ N(√2 ξ₁ + 4 c, 2)" in repr(d).split("1. The problem")[0]
    assert r"\sqrt{2} \xi_{1} + 4 c" in d.to_markdown().split("1. The problem")[0]
    assert d.to_latex().startswith("\\documentclass")
    assert set(d._repr_mimebundle_()) == {"text/plain", "text/markdown"}
    assert "is degenerate" in repr(d.paper.law)


@pytest.mark.parametrize("name", CASES)
def test_every_case_fits_a_terminal(name):
    assert max(map(len, derived(name).to_text().splitlines())) <= 104


@pytest.mark.parametrize("case", ["example 5", "empty 2x2 image", "random 12", "random 26", random_case(1, p=40)])
def test_latex_compiles(pdflatex, case):
    assert "Overfull \\hbox" not in pdflatex(derived(case).to_latex())


def test_a_missing_construction_is_said_not_raised():
    assert "Z₂ does not exist" in repr(derived("empty 2x2 image").paper)
    assert "is for the orthant" in repr(derived("random 0").paper)


def test_floats_are_shown_as_read():
    text = bvm.derive(bvm.Model([[3 * 0.1, 96.59259]], "poisson", bvm.GaussianPrior([1 / 3, 0])), [1, 0]).to_text()
    assert "[3/10  96.59259]" in text
    assert "x₀ = (1/3, 0)" in text


def test_names_stay_text(pdflatex):
    d = bvm.derive(bvm.Model([[1, 1, 1, 1]], "poisson", bvm.GaussianPrior([9, 0, 0, 0]), names=HOSTILE), [1, 0, 0, 0])
    assert all(name in d.to_text() for name in HOSTILE)
    assert "<img" not in d.to_markdown()
    assert "\\input" not in d.to_markdown() + d.to_latex()
    pdflatex(d.to_latex())


def test_import_loads_no_heavy_library():
    code = "import sys, bvmsym; print(*{'scipy', 'matplotlib', 'numba', 'ipywidgets', 'clarabel'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.strip() == ""


def test_a_long_list_in_a_table_stays_on_the_page(pdflatex):
    assert "Overfull" not in pdflatex(bvm.derive(*bvm.random_problem(20, 1)).to_latex())


def test_markdowns_escapes_cannot_reach_a_formula():
    from markdown_it import MarkdownIt

    d = derived("example 5")
    tokens = MarkdownIt("commonmark").enable("table").parse(d.to_markdown())
    inline = [child for token in tokens for child in token.children or ()]
    found = [t.content.strip() for t in tokens if t.info == "math"] + [
        t.content for t in inline if t.type == "code_inline"
    ]
    written = re.findall(r"\$\$\n(.*?)\n\$\$|\$(.*?)\$", d._repr_mimebundle_()["text/markdown"], re.DOTALL)
    assert set(map("".join, written)) == set(found) and any(r"\\" in formula for formula in found)
    assert not any("\\" in token.content for token in inline if token.type == "text")
    assert "`" not in d.to_markdown(dollars=True)


@pytest.mark.parametrize("encoding", ["cp1252", "cp437", "ascii"])
def test_a_stream_without_greek_gets_ascii(monkeypatch, encoding):
    monkeypatch.setattr(sys, "stdout", stream := io.TextIOWrapper(io.BytesIO(), encoding))
    print(derived("example 5"), bvm.derive(bvm.Model([[1]], "poisson", names=["débit"]), [1]))
    assert main(["verify", "example-5"]) == main(["sheet", "--format", "text", "--solutions"]) == 0
    text = stream.buffer.getvalue().decode("ascii")
    assert "u0 ~ N(sqrt(2) xi1 + 4 c, 2)" in text and "debit" in text and "U+" not in text
    head, rule, row = re.search(r"  Scale .*\n.*\n.*", text)[0].splitlines()
    assert head.index("Set by") == rule.index("-", head.index("Set by") - 2) == row.index("the ")


@pytest.mark.parametrize(
    ("words", "folder"),
    [("--port 8890", "bvmsym-notebooks"), ("--no-browser here --port 8890", "here"), ("--port=8890 here", "here")],
)
def test_labs_options_keep_their_values(tmp_path, monkeypatch, words, folder):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", "")
    monkeypatch.setattr("jupyterlab.labapp.main", (passed := []).extend)
    assert main(["lab", *words.split()]) == 0
    assert [path.name for path in tmp_path.iterdir()] == [folder] and "--port=8890" in passed
