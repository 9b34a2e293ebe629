"""The explorer's problems: the paper's examples, and one for each part of the general theorem."""

from functools import cache
from typing import Any

from bvmsym.model.description import build, describe, plain
from bvmsym.paper.problems import EXAMPLES

Problem = dict[str, Any]
"""A model's description, with x_true or y_exact, and any fixed gamma and counts."""

_LINE = {"A": [[1, 1]], "prior": {"kind": "gaussian", "x0": [1, 1]}}
GENERAL: dict[str, tuple[str, Problem]] = {
    "weight": (
        "A weight: Jeffreys's prior",
        {
            "A": [[1, 1]],
            "noise": "poisson",
            "prior": [{"kind": "gaussian", "x0": [4, 2]}, {"kind": "gamma", "alpha": ["1/2"]}],
            "x_true": [1, 0],
        },
    ),
    "misfit": ("Data out of reach", {**_LINE, "A": [[1, 0], [0, 1]], "noise": "gaussian", "y_exact": [2, -1]}),
    "lasso": (
        "The lasso",
        {
            "A": [[1, 2]],
            "noise": "gaussian",
            "prior": {"kind": "laplace", "x0": [0, 0]},
            "domain": "reals",
            "x_true": [1, "1/2"],
        },
    ),
    "fixed-prior": ("A fixed prior", {**_LINE, "noise": "poisson", "x_true": [2, 0], "gamma": "1/2"}),
    "few-counts": ("A few counts", {**_LINE, "noise": "poisson", "x_true": [0, 0], "counts": [3]}),
}
TITLES = {name: example.title for name, example in EXAMPLES.items()} | {name: own[0] for name, own in GENERAL.items()}


@cache
def preset(name: str) -> Problem:
    if name in GENERAL:
        return GENERAL[name][1] | describe(build(GENERAL[name][1]))
    example = EXAMPLES[name]
    return {**describe(example.model), "x_true": plain(example.model.per_unknown("x_true", example.x_true))}
