"""A derivation's JSON form."""

from typing import Any

import numpy as np

from bvmsym.errors import InputError
from bvmsym.model.description import describe, plain
from bvmsym.symbols import SCALES
from bvmsym.theory.certificate.stored import as_data
from bvmsym.theory.derive import Derived
from bvmsym.theory.parameters import read_point

FORMAT = 1
REVISION = 2
"""Rises when more can be proved of the same problem. A file that has none is of revision 1."""


def conclusions(derived: Derived) -> dict[str, Any]:
    """What depends on no choice of basis or multiplier."""
    faces, paper = derived.analysis.faces, derived.analysis.construction
    return {
        "exact": derived.kind.exact,
        "local": derived.analysis.problem.setting.is_local,
        "dims": list(map(int, faces.dims)),
        "scales": [str(SCALES[k]) for k in faces.leading_blocks()],
        "paper_dims": list(map(int, paper.dims)) if paper.applies else None,
        "verdict": paper.verdict(False),
        "verdict_for_positive_c": paper.verdict(True),
    }


def derivation_json(derived: Derived) -> dict[str, Any]:
    options = dict(derived.options)
    if derived.parameters and options["at"] is None:
        raise InputError("JSON does not hold assumptions on symbols. Give at, with a value for each symbol.")
    if options["at"] is not None:
        options["at"] = {key.name: plain(value) for key, value in read_point(options["at"], derived.parameters).items()}
    return {
        "format": FORMAT,
        "kind": "derivation",
        "revision": REVISION,
        "problem": {**describe(derived.model), "x_true": plain(derived.x_true)},
        "options": options,
        "condition": str(derived.condition),
        "conclusions": conclusions(derived),
        "certificate": as_data(derived.certificate),
    }


def summary_json(summary: Any) -> dict[str, Any]:
    values = {name: getattr(summary, name) for name in ("map", "mean", "sd", "intervals")}
    return {
        "format": FORMAT,
        "kind": "posterior",
        "exact": False,
        **{name: getattr(summary, name) for name in ("method", "level", "names", "caveat")},
        **{
            name: np.where(np.isfinite(value), value.astype(object), value.astype(str)).tolist()
            for name, value in values.items()
        },
        "errors": {name: value.error.tolist() for name, value in values.items() if name != "map"},
    }
