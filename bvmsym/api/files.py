"""Problem files, and stored results."""

import json
import os
from collections.abc import Mapping
from pathlib import Path

from bvmsym.api.derivation import Derivation, derive
from bvmsym.api.posterior import Posterior, posterior
from bvmsym.errors import CertificateError, FileError
from bvmsym.inputs import caps
from bvmsym.inputs.files.arrays import reading
from bvmsym.model.description import build
from bvmsym.model.problem_file import DATA_KEYS, POSED_BY, TRUTH_KEYS, read_description
from bvmsym.present.stored import FORMAT, REVISION, conclusions, without_scale_names
from bvmsym.theory.certificate.stored import from_data


def load(path: str | os.PathLike[str]) -> Derivation | Posterior:
    """A TOML problem file's derivation if it has x_true or y_exact, or its posterior if it has observed data."""
    given = read_description(Path(path))
    if given.keys() & set(POSED_BY):
        return derive(build(given), **{key: given[key] for key in TRUTH_KEYS if key in given})
    return posterior(build(given), **{key: given[key] for key in DATA_KEYS if key in given})


def check_file(path: str | os.PathLike[str]) -> Derivation:
    """Prove the certificate in a stored JSON derivation, and confirm its conclusions. Raises `CertificateError`."""
    with reading(Path(path), caps.TEXT_BYTES):
        stored = json.loads(Path(path).read_text("utf-8-sig"))
        if not isinstance(stored, dict) or stored.get("kind") != "derivation":
            raise FileError("It is not a derivation. Write one with bvmsym derive --format json.")
        if stored.get("format") != FORMAT:
            raise FileError(f"Its format is {stored.get('format')}, and this version reads {FORMAT}. Upgrade bvmsym.")
        if "revision" not in stored:
            stored = without_scale_names(stored)
        given = {key: stored["problem"][key] for key in POSED_BY if key in stored["problem"]}
        d = derive(build(stored["problem"]), **given, **stored["options"])
        from_data(stored["certificate"], d.certificate, d.parameters).check()
        derived = conclusions(d)
        if stored.get("revision", 1) < REVISION and stored["conclusions"].get("local") is True:
            derived["local"] = True  # it was written when less convexity could be proved, and it claims less
        _confirm(stored["conclusions"], derived)
    return d


def _confirm(stored: Mapping[str, object], derived: Mapping[str, object]) -> None:
    """As JSON text, in which 1 is not true."""

    def text(entries: Mapping[str, object], name: str) -> str:
        return json.dumps(entries[name], ensure_ascii=False)[:200] if name in entries else "absent"

    differences = [
        f"{name} is {text(stored, name)}, but should be {text(derived, name)}"
        for name in {**derived, **stored}
        if json.dumps([name in stored, stored.get(name)]) != json.dumps([name in derived, derived.get(name)])
    ]
    if differences:
        raise CertificateError(
            f"The stored conclusions do not follow from the problem: {'; '.join(differences)}.\n"
            "Write the file again with bvmsym derive.",
            "conclusions",
        )
