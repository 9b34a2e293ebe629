import json
import re
from dataclasses import fields, is_dataclass, replace
from pathlib import Path

import numpy as np
import pytest
import sympy
from scipy import integrate, special

from bvmsym.cli.main import main
from bvmsym.laws.chi import Chi
from bvmsym.laws.estimate import Estimate
from bvmsym.laws.gammas import Gammas
from bvmsym.laws.normal import TruncatedNormal
from bvmsym.limit import functional, gamma_sums
from bvmsym.paper import problems, report
from bvmsym.paper.claim import check
from bvmsym.paper.sections import transforms
from bvmsym.paper.values import PointMass
from bvmsym.theory import construction, multipliers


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
    assert len(document["remarks"]) == 14
    assert len({claim["id"] for claim in claims}) == len(claims)
    assert all(claim["corrected"] == (None if claim["label"] == "holds" else claim["derived"]) for claim in claims)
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
    stored = (Path(__file__).parents[2] / "docs" / "corrections.md").read_text(encoding="utf-8")
    assert re.sub(r"0\.\d+", "", capsys.readouterr().out) == re.sub(r"0\.\d+", "", stored)


def test_a_remark_can_be_asked_for_by_its_id(capsys):
    assert main(["verify", "theorem-2/indicator"]) == 0
    assert "Assumption Q" in capsys.readouterr().out


def changed(value):
    """Values that differ from this one in one place."""
    if isinstance(value, bool | np.bool_):
        yield not value
    elif isinstance(value, float):
        yield from (Estimate(other, value.error) for other in (value * 1.001, -value, float("nan")))
        yield Estimate(value, 1.0)
    elif isinstance(value, sympy.Eq):
        yield sympy.Eq(value.lhs, value.rhs + 2)
    elif isinstance(value, int | np.integer | sympy.Expr):
        yield from (value + 1, value - 2, value + sympy.Rational(1, 10**30))
    elif isinstance(value, str):
        yield "truncated " + value
    elif isinstance(value, frozenset):
        yield value | {99}
        yield from (value - {entry} | {other} for entry in value for other in changed(entry))
    elif isinstance(value, tuple):
        yield value[1:] or (sympy.Symbol("v"),)
        for i, entry in enumerate(value):
            yield from ((*value[:i], other, *value[i + 1 :]) for other in changed(entry))
    elif not isinstance(value, PointMass):
        assert is_dataclass(value), value
        for name in (field.name for field in fields(value) if field.compare):
            yield from (replace(value, **{name: other}) for other in changed(getattr(value, name)))


def test_the_run_fails_when_any_one_derived_value_is_changed():
    for result in report.run().results:
        claim = replace(result.claim, printed=result.printed, derive=lambda value=result.derived: value)
        if claim.condition:
            value = claim.condition.derive()
            claim = replace(claim, condition=replace(claim.condition, derive=lambda value=value: value))
            assert not check(replace(claim, condition=replace(claim.condition, derive=lambda: 12345))).bears_out
        assert check(claim).bears_out
        for other in (12345, None, *changed(result.derived)):
            assert not check(replace(claim, derive=lambda other=other: other)).bears_out, (claim.id, other)
        assert claim.label == "holds" or not check(replace(claim, corrected=None)).bears_out


def shifted_shapes(mixture, poles=gamma_sums._poles):
    return {(scale, shape + 5 * (shape > 1)): weight for (scale, shape), weight in poles(mixture).items()}


@pytest.mark.parametrize(
    ("group", "change"),
    [
        ("example-4a/v2-law", (gamma_sums, "_poles", shifted_shapes)),
        ("theorem-2/limit", (Gammas, "exact_mean", 3)),
        ("theorem-2/quadratic", (TruncatedNormal, "exact_mean", sympy.S.Half)),
        ("proposition-2/collapsed", (functional, "Chi", lambda size, *rest: Chi(size + 1, *rest))),
        ("section-6.1/a0", (construction, "collected", lambda value: 2 * sympy.expand(value))),
    ],
)
def test_a_slip_in_the_engine_fails_a_correction(group, change, capsys, monkeypatch):
    for example in problems.EXAMPLES.values():
        monkeypatch.setitem(vars(example), "derivation", None)
        del vars(example)["derivation"]
    monkeypatch.setattr(*change)
    assert run_json(capsys, group)[0] == 1


@pytest.mark.parametrize(
    ("name", "sigma", "xi", "centre"), [("proposition-3/bound", 1e-6, 0, -2), ("proposition-3/rho", 1e-9, 1, 1)]
)
def test_a_corrected_distance_is_that_of_the_raw_posterior(name, sigma, xi, centre):
    """In Example 3 the raw posterior is N(mean, 1/precision) × N(0, 1) above a line, so v₁ integrates out."""
    tilt = sigma / 1e-3
    precision = 1 + tilt**2 / 2
    mean = (xi + 2 * sigma / 1e-6) / precision
    mass = special.ndtr(tilt * mean / np.sqrt(2 + tilt**2 / precision))
    v0 = np.linspace(-12, 12, 240_001)
    true = np.sqrt(precision) * np.exp(-precision * (v0 - mean) ** 2 / 2) / mass
    shared = np.minimum(true, 2 * np.exp(-((v0 - centre) ** 2) / 2)) * special.ndtr(np.minimum(tilt * v0, 0) / 2**0.5)
    (corrected,) = (claim.corrected for claim in report.all_claims() if claim.id == name)
    assert abs(1 - integrate.trapezoid(shared, v0) / np.sqrt(2 * np.pi) - corrected.value) < corrected.tolerance / 4
