"""The boxes in which the problem is typed."""

from collections.abc import Callable
from functools import cache
from typing import Any

import ipywidgets as ipw
from traitlets import Bunch

from bvmsym.inputs.typed import as_typed, typed_matrix, typed_vector
from bvmsym.model.description import describe, plain
from bvmsym.model.noise.families import FAMILIES
from bvmsym.paper.problems import EXAMPLES
from bvmsym.widgets.parts import FIT, entry, row, sized

OWN, GIVEN = "your own", "as given"
PRIORS = {"Gaussian, x₀ =": "gaussian", "log cosh, δ =": "log-cosh", "formula, g =": "formula", "flat": "flat"}
Truth = dict[str, Any]


class Inputs:
    """`changed` is given a function that reads the boxes, so that it can catch what reading them raises."""

    def __init__(self, changed: Callable[[Callable[[], Truth]], None]) -> None:
        self._changed, self._quiet = changed, False
        self._problem: Truth = {}
        self._given: Truth = {}
        presets = [(example.title, name) for name, example in EXAMPLES.items()]
        self.preset = ipw.Dropdown(options=[*presets, (OWN, OWN)], layout=sized(175))
        self.noise = ipw.Dropdown(options=list(FAMILIES), description="noise", style=FIT, layout=sized(135))
        self.prior = ipw.Dropdown(options=PRIORS, description="prior", style=FIT, layout=sized(175))
        self.A, self.detail = entry("A", 190, self._edited, "1, 1; 0, 1"), entry("", 130, self._edited)
        self.x_true = entry("x_true", 165, self._edited)
        self.preset.observe(self._chosen, "value")
        self.noise.observe(self._edited, "value")
        self.prior.observe(self._prior_changed, "value")
        self.box = row(self.preset, self.A, self.noise, self.prior, self.detail, self.x_true)

    def show(self, problem: Truth) -> None:
        self._problem, self._quiet = problem, True
        noise, (kind, detail) = problem["noise"], _prior_boxes(problem)
        if not isinstance(noise, str) and GIVEN not in self.noise.options:
            self.noise.options = [*FAMILIES, GIVEN]
        if kind == GIVEN and GIVEN not in self.prior.options:
            self.prior.options = {**PRIORS, GIVEN: GIVEN}
        self._given = self._given or problem
        self.noise.value, self.prior.value = noise if isinstance(noise, str) else GIVEN, kind
        self.A.value, self.x_true.value, self.detail.value = as_typed(problem["A"]), as_typed(problem["x_true"]), detail
        self.detail.disabled = kind in ("flat", GIVEN)
        self.preset.value = next((name for name in EXAMPLES if preset(name) == problem), OWN)
        self._quiet = False

    def _chosen(self, change: Bunch) -> None:
        if not self._quiet and change["new"] != OWN:
            self._changed(lambda: preset(change["new"]))

    def _prior_changed(self, change: Bunch) -> None:
        if not self._quiet:
            p, self._quiet = len(self._problem["x_true"]), True
            defaults = {
                "gaussian": as_typed([1] * p),
                "log-cosh": "1",
                "formula": " + ".join(f"x{i + 1}^2" for i in range(p)),
            }
            self.detail.value, self.detail.disabled = defaults.get(change["new"], ""), change["new"] not in defaults
            self._quiet = False
            self._edited(change)

    def _edited(self, _: object) -> None:
        if not self._quiet:
            self._changed(self._read)

    def _read(self) -> Truth:
        """What has no box, such as B, the offset or the domain, is kept for as long as the size stays."""
        A, kind, text = typed_matrix(self.A.value), self.prior.value, self.detail.value
        kept = self._problem if A and len(A[0]) == len(self._problem["x_true"]) else {}
        same = kept["prior"] if kept and _prior_boxes(kept)[0] == kind and isinstance(kept.get("prior"), dict) else {}
        priors = {
            "gaussian": {**same, "kind": kind, "x0": typed_vector(text)},
            "log-cosh": {**same, "kind": kind, "delta": text},
            "formula": {"g": text},
            GIVEN: self._given.get("prior"),
        }
        noise = self._given["noise"] if self.noise.value == GIVEN else self.noise.value
        return {
            **kept,
            "A": A,
            "noise": noise,
            "prior": priors.get(kind, kind),
            "x_true": typed_vector(self.x_true.value),
        }


@cache
def preset(name: str) -> Truth:
    example = EXAMPLES[name]
    return {**describe(example.model), "x_true": plain(example.model.per_unknown("x_true", example.x_true))}


def _prior_boxes(problem: Truth) -> tuple[str, str]:
    prior = problem.get("prior", "flat")
    if isinstance(prior, str):
        return (
            ("flat", "")
            if prior == "flat"
            else (GIVEN, "")
            if prior == "markov"
            else ("formula", prior.replace("**", "^"))
        )
    if isinstance(prior, list):
        return GIVEN, ""
    if prior["kind"] == "gaussian":
        return "gaussian", as_typed(prior["x0"])
    return ("log-cosh", str(prior["delta"])) if prior["kind"] == "log-cosh" else (GIVEN, "")
