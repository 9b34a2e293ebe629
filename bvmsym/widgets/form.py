"""The boxes in which the problem is typed. What has no box is kept, until the user chooses something else."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from decimal import Decimal
from fractions import Fraction
from typing import Any

from bvmsym.inputs.typed import typed_matrix, typed_vector
from bvmsym.model.description import KINDS, prior_factors
from bvmsym.model.noise.families import FAMILIES
from bvmsym.widgets.controls import choice, entry
from bvmsym.widgets.presets import Problem

GIVEN = "as given"
PRIORS = {"gaussian": "Gaussian", "laplace": "lasso", "log-cosh": "log cosh", "formula": "formula", "flat": "flat"}
DETAILS = {"gaussian": ("x₀", "x0"), "laplace": ("x₀", "x0"), "log-cosh": ("δ", "delta"), "formula": ("g", "g")}
"""The label of each kind's box, and its key in the description."""
DOMAINS = {"orthant": "x ≥ 0", "reals": "no bounds"}
DATA = {"x_true": "truth x =", "y_exact": "exact data y ="}


@dataclass(frozen=True)
class Form:
    boxes: Mapping[str, str]
    """The box of each kind of prior is under that kind's name, so that it outlasts a change of kind."""
    kept: Mapping[str, Any] = field(default_factory=dict)
    """The noise, the domain and the prior `as given`; the names; any fixed gamma; and each kind's further arguments."""

    @classmethod
    def of(cls, problem: Problem, before: Form | None = None) -> Form:
        given = "x_true" if "x_true" in problem else "y_exact"
        boxes = {name: written(problem.get(name, ())) for name in ("A", "offset", "counts")}
        boxes |= {"given": given, "data": written(problem[given])}
        kept = {name: problem.get(name) for name in ("names", "gamma")}
        prior, boxes["alpha"] = _without_weight(problem.get("prior", "flat"))
        own_domain = problem.get("domain", None if _has(prior, "beta", "dirichlet") else "orthant")
        for name, value, known in (("noise", problem["noise"], FAMILIES), ("domain", own_domain, DOMAINS)):
            is_known = isinstance(value, str) and value in known
            boxes[name] = str(value) if is_known else GIVEN
            kept |= {} if is_known else {name: value}
        kind = boxes["prior"] = _kind(prior)
        if kind == GIVEN:
            kept["prior"] = prior
        elif kind != "flat":
            arguments = {"g": prior.replace("**", "^")} if kind == "formula" else {} if prior == kind else dict(prior)
            detail = arguments.pop(DETAILS[kind][1], 1 if kind == "log-cosh" else 0)
            boxes[kind] = detail if kind == "formula" else written(detail)
            boxes |= {"B": written(arguments.pop("B", ()))} if kind == "gaussian" else {}
            kept[kind] = arguments
        return cls({**(before.boxes if before else {}), **boxes}, {**(before.kept if before else {}), **kept})

    def edited(self, name: str, text: str, size: int) -> Form:
        """`size` is the number of unknowns, for a kind of prior that is chosen for the first time."""
        boxes = {**self.boxes, name: text}
        first = {"gaussian": written([1] * size), "laplace": written([0] * size), "log-cosh": "1"}
        first["formula"] = " + ".join(f"{x}^2" for x in self.kept.get("names") or (f"x{i + 1}" for i in range(size)))
        return replace(self, boxes={**first, **boxes} if name == "prior" else boxes)

    def problem(self) -> Problem:
        boxes, A = self.boxes, typed_matrix(self.boxes["A"])
        found: Problem = {"A": A, boxes["given"]: typed_vector(boxes["data"]), "prior": self._prior()}
        found |= {name: self.kept[name] if boxes[name] == GIVEN else boxes[name] for name in ("noise", "domain")}
        found |= {name: typed_vector(boxes[name]) for name in ("offset", "counts") if boxes[name].strip()}
        if (names := self.kept.get("names")) and A:
            found["names"] = [*names, *(f"x{i + 1}" for i in range(len(names), len(A[0])))][: len(A[0])]
        return {name: value for name, value in (found | {"gamma": self.kept.get("gamma")}).items() if value is not None}

    def _prior(self) -> Any:
        kind, boxes = self.boxes["prior"], self.boxes
        prior: Any = self.kept["prior"] if kind == GIVEN else kind
        if kind == "formula":
            prior = {"g": boxes[kind]}
        elif kind in DETAILS:
            detail = boxes[kind] if kind == "log-cosh" else typed_vector(boxes[kind])
            prior = {**self.kept.get(kind, {}), "kind": kind, DETAILS[kind][1]: detail}
            prior |= {"B": typed_matrix(boxes["B"])} if kind == "gaussian" and boxes.get("B", "").strip() else {}
        if boxes["alpha"].strip() in ("", "1"):
            return prior
        weight = {"kind": "gamma", "alpha": typed_vector(boxes["alpha"])}
        return weight if prior == "flat" else [*prior_factors(prior), weight]

    def html(self) -> list[str]:
        def with_given(name: str, options: Mapping[str, str]) -> str:
            return choice(name, name, {**options, **({GIVEN: GIVEN} if name in self.kept else {})})

        kind = self.boxes["prior"]
        controls = [entry("A", "A", 8, "1, 1; 0, 1"), entry("offset", "offset", 3, "0")]
        controls += [with_given("noise", {name: name for name in FAMILIES}), with_given("domain", DOMAINS)]
        controls += [with_given("prior", PRIORS)]
        controls += [entry(kind, DETAILS[kind][0], 12 if kind == "formula" else 6)] if kind in DETAILS else []
        controls += [entry("B", "B", 4.2, "identity")] * (kind == "gaussian")
        is_weighted = kind == GIVEN and _has(self.kept["prior"], "gamma", "beta", "dirichlet", "boundary-weight")
        controls += [
            entry("alpha", "further " * is_weighted + "weight α", 2.5, "1"),
            f"<span>{choice('given', '', DATA)}{entry('data', '', 6)}</span>",
        ]
        return [*controls, entry("counts", "dark counts", 2.5, "0")]


def written(values: Any) -> str:
    """With a short decimal as one, so that a drag writes 0.62 and not 31/50."""
    if isinstance(values, list | tuple):
        return ("; " if values and isinstance(values[0], list) else ", ").join(map(written, values))
    with suppress(ValueError, ZeroDivisionError):
        if 10**6 % (number := Fraction(str(values))).denominator == 0 and abs(number) < 10**12:
            return f"{(Decimal(number.numerator) / number.denominator).normalize():f}"
    return str(values).replace(" ", "")


def _kind(prior: Any) -> str:
    if isinstance(prior, str):
        return prior if prior in PRIORS else GIVEN if prior in KINDS["prior"] else "formula"
    return prior["kind"] if isinstance(prior, dict) and prior["kind"] in DETAILS else GIVEN


def _has(prior: Any, *kinds: str) -> bool:
    return any(isinstance(own, dict) and own["kind"] in kinds for own in prior_factors(prior))


def _without_weight(prior: Any) -> tuple[Any, str]:
    """The prior without a factor that is a plain weight, and that weight's α."""
    rest = list(prior_factors(prior))
    for factor in (own for own in rest if _has(own, "gamma") and own.keys() == {"kind", "alpha"}):
        rest.remove(factor)
        return rest if len(rest) > 1 else rest[0] if rest else "flat", written(factor["alpha"])
    return prior, ""
