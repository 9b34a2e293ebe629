"""A problem file: TOML, with each matrix inline or in a file beside it."""

import tomllib
from pathlib import Path
from typing import Any

from bvmsym.errors import FileError
from bvmsym.inputs import caps
from bvmsym.inputs.files.arrays import SUFFIXES, read_array, reading
from bvmsym.inputs.floats import printed_float
from bvmsym.inputs.typed import typed_matrix, typed_vector
from bvmsym.model.description import KINDS, MODEL_KEYS, check_keys

POSED_BY = ("x_true", "y_exact")
TRUTH_KEYS = (*POSED_BY, "gamma", "at", "arithmetic", "digits", "tolerance")
DATA_KEYS = ("y", "counts", "sigma", "exposure", "gamma", "seed", "leave_out", "drop_unseen")
MATRICES = ("A", "B", "P", "C", "D", "E", "covariance")
VECTORS: tuple[str, ...] = (
    "x_true",
    "y_exact",
    "x0",
    "q",
    "d",
    "e",
    "y",
    "counts",
    "offset",
    "weights",
    "alpha",
    "beta",
    "rate",
)
VECTORS += ("sd", "exposure", "leave_out")


def read_description(path: Path) -> dict[str, Any]:
    with reading(path, caps.PROBLEM_BYTES):
        try:
            given = tomllib.loads(path.read_text("utf-8-sig"), parse_float=_exact)
        except tomllib.TOMLDecodeError as error:
            raise FileError(
                f'It is not valid TOML: {error}.\nWords and fractions need plain quotes, as in "poisson" and "1/3", '
                "and a path needs forward slashes."
            ) from None
        keys = [*MODEL_KEYS, *TRUTH_KEYS, *DATA_KEYS]
        check_keys(given, keys, "a problem file")
        for name in (name for name in KINDS if isinstance(given.get(name), dict)):
            for key in given[name].keys() & set(keys):
                raise FileError(
                    f"{key} stands under [{name}], and so belongs to it. Move it above the first [heading]."
                )
        posed = next((key for key in POSED_BY if key in given), None)
        if bool(posed) == bool(given.keys() & {"y", "counts"}):
            raise FileError("Give x_true or y_exact for a derivation, or else observed y or counts for a posterior.")
        for key in given.keys() & set(DATA_KEYS if posed else TRUTH_KEYS) - {"gamma"}:
            raise FileError(f"{key} has no use {f'with {posed}' if posed else 'without x_true'}. Remove it.")
    return {key: _resolved(key, value, path.parent) for key, value in given.items()}


def _exact(text: str) -> str | float:
    return float(text) if text.lstrip("+-") in ("inf", "nan") else printed_float(text) or text.replace("_", "")


def _resolved(key: str, value: Any, folder: Path) -> Any:
    if isinstance(value, str) and value.lower().endswith((*SUFFIXES, ".xlsx", ".xls", ".ods")):
        value = {"file": value}
    if isinstance(value, dict) and "file" in value:
        check_keys(
            value, ["file", "column", "variable", "header", "skip", "decimal", "delimiter"], f"the file for {key}"
        )
        return read_array(folder / str(value["file"]), **{name: item for name, item in value.items() if name != "file"})
    if isinstance(value, list) and key == "prior":
        return [_resolved(key, factor, folder) for factor in value]
    if isinstance(value, dict) and key in KINDS:
        return {name: _resolved(name, item, folder) for name, item in value.items()}
    if isinstance(value, str) and key in MATRICES:
        return typed_matrix(value)
    if isinstance(value, str) and key in VECTORS and len(entries := typed_vector(value)) > 1:
        return entries
    return value
