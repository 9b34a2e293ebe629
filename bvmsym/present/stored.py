"""A derivation's JSON form."""

import re
from typing import Any

import numpy as np

from bvmsym.errors import InputError
from bvmsym.inputs.table import Table
from bvmsym.limit.statements import certificate
from bvmsym.model.description import build, describe, plain
from bvmsym.theory.certificate.stored import as_data
from bvmsym.theory.derivation import Derivation
from bvmsym.theory.parameters.collisions import ROLES
from bvmsym.theory.parameters.points import symbols_of

FORMAT = 1
REVISION = 2
"""Rises when more can be proved of the same problem. A file that has none is of revision 1."""


def conclusions(derivation: Derivation) -> dict[str, Any]:
    """What depends on no choice of basis or multiplier."""
    faces, paper = derivation.geometry.faces, derivation.geometry.construction
    return {
        "exact": derivation.field.exact,
        "local": derivation.geometry.truth.model.is_local,
        "dims": list(map(int, faces.dims)),
        "scales": list(map(str, faces.scales)),
        "paper_dims": list(map(int, paper.dims)) if paper.applies else None,
        "verdict": paper.verdict(False),
        "verdict_for_positive_c": paper.verdict(True),
    }


def derivation_json(derivation: Derivation) -> dict[str, Any]:
    problem = derivation.problem
    if problem.parameters and problem.at is None:
        raise InputError("JSON does not hold assumptions on symbols. Give at, with a value for each symbol.")
    at = None if problem.at is None else {symbol.name: plain(value) for symbol, value in problem.at.items()}
    options = {"at": at, "arithmetic": problem.arithmetic, "digits": problem.digits, "tolerance": problem.tolerance}
    options |= {"gamma": plain(problem.gamma)[0]} if problem.gamma else {}
    return {
        "format": FORMAT,
        "kind": "derivation",
        "revision": REVISION,
        "problem": {**describe(derivation.model), problem.given.name: plain(problem.given)},
        "options": options,
        "condition": str(derivation.condition),
        "conclusions": conclusions(derivation),
        "certificate": as_data(certificate(derivation)),
    }


def without_scale_names(stored: dict[str, Any]) -> dict[str, Any]:
    """Revision 1 took a constant named sigma or gamma anywhere. Where that name is refused, it gains an underscore."""
    at, tables = stored["options"]["at"] or {}, build(stored["problem"]).tables.values()
    try:
        symbols_of([Table("x_true", stored["problem"]["x_true"], 1), *tables])
        return stored
    except InputError:
        names = re.compile(rf"\b({'|'.join(ROLES)})\b")

    def renamed(value: Any, key: str = "") -> Any:
        if key in ("kind", "names") or (key == "noise" and isinstance(value, str)):
            return value
        if isinstance(value, dict):
            return {name: renamed(item, name) for name, item in value.items()}
        if isinstance(value, list):
            return list(map(renamed, value))
        return names.sub(r"\1_", value) if isinstance(value, str) else value

    options = stored["options"] | {"at": {renamed(name): value for name, value in at.items()}}
    return stored | {name: renamed(stored[name]) for name in ("problem", "certificate")} | {"options": options}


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
