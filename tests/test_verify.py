import json
import re
from dataclasses import replace
from pathlib import Path

import pytest

from bvmsym.cli.main import main
from bvmsym.paper import problems, report
from bvmsym.theory import multipliers
from bvmsym.theory.sections import transforms


def run_json(capsys, *arguments):
    status = main(["verify", "--json", *arguments])
    document = json.loads(capsys.readouterr().out)
    return status, {claim["id"]: claim for claim in document["claims"]}


def test_the_summary_fits_a_screen_and_states_its_scope(capsys):
    assert main(["verify"]) == 0
    output = capsys.readouterr().out
    assert len(output.splitlines()) <= 40
    assert "concern the preprint's text" in output


def test_the_examples_errors_are_found(capsys):
    status, claims = run_json(capsys, "example-5")
    assert status == 0
    assert (claims["example-5/v2-law"]["printed"], claims["example-5/v2-law"]["derived"]) == ("Exp(1)", "Gamma(2, 1)")
    assert claims["example-5/v0-mean"]["derived"] == "√2 ξ₁ + 4 c"
    assert all(claim["agrees"] == (claim["label"] == "holds") for claim in claims.values())
    _, claims = run_json(capsys, "example-4")
    assert {claims[f"example-4{case}/v2-law"]["derived"] for case in "ab"} == {"Gamma(2, 1)"}


def test_an_altered_printed_value_changes_the_verdict_and_the_status(capsys, monkeypatch):
    altered = [replace(c, printed=(0, 0, 1, 1)) if c.id == "example-5/x-star" else c for c in report.all_claims()]
    monkeypatch.setattr(report, "all_claims", lambda: altered)
    status, claims = run_json(capsys, "example-5")
    assert (status, claims["example-5/x-star"]["agrees"]) == (1, False)


def test_a_broken_engine_changes_the_verdict_and_the_status(capsys, monkeypatch):
    monkeypatch.setitem(problems.EXAMPLES, "example-5", replace(problems.EXAMPLES["example-5"]))
    monkeypatch.setattr(multipliers, "residual", lambda vectors, span: -vectors)
    status, claims = run_json(capsys, "example-5")
    assert (status, claims["example-5/x-star"]["agrees"]) == (1, False)
    assert "CertificateError" in claims["example-5/x-star"]["derived"]


def test_an_unknown_id_gets_a_suggestion(capsys):
    assert main(["verify", "example-5/v2law"]) == 2
    assert "example-5/v2-law" in capsys.readouterr().err


@pytest.mark.parametrize("arguments", [[], ["example-5/v2-law"]])
def test_the_report_compiles(capsys, pdflatex, arguments):
    assert main(["verify", "--format", "latex", *arguments]) == 0
    assert "Output written" in pdflatex(capsys.readouterr().out)


def test_the_whole_paper(capsys):
    assert main(["verify", "--json"]) == 0
    document = json.loads(capsys.readouterr().out)
    claims = document["claims"]
    assert len(document["remarks"]) == 11
    assert len({claim["id"] for claim in claims}) == len(claims)
    assert {claim["evidence"] for claim in claims} == {"exact identity", "exact instances", "numerical"}
    assert all((claim["error"] is not None) == (claim["evidence"] == "numerical") for claim in claims)


@pytest.mark.parametrize(
    "claim", [claim for claim in report.all_claims() if claim.label != "holds"], ids=lambda c: c.id
)
def test_each_correction_has_a_witness_that_runs(claim, capsys):
    exec(claim.witness, {})
    assert capsys.readouterr().out.strip()
    assert claim.note


def test_a_correction_that_stops_being_one_fails_the_run(capsys, monkeypatch):
    monkeypatch.setattr(transforms, "residual", lambda vectors, span: vectors)
    assert run_json(capsys, "equation-21")[0] == 1


def test_the_corrections_page_is_current(capsys):
    """Numerical digits may differ between machines, so they are left out."""
    main(["verify", "--corrections", "--format", "markdown"])
    stored = (Path(__file__).parent.parent / "docs" / "corrections.md").read_text(encoding="utf-8")
    assert re.sub(r"0\.\d+", "", capsys.readouterr().out) == re.sub(r"0\.\d+", "", stored)
