"""Run the checks."""

import difflib
import re
from dataclasses import dataclass

from bvmsym.errors import InputError
from bvmsym.paper.claim import Claim, Result, check
from bvmsym.paper.claims import all_claims
from bvmsym.paper.remarks import REMARKS, Remark


@dataclass(frozen=True)
class Report:
    results: tuple[Result, ...]
    remarks: tuple[Remark, ...]

    @property
    def passed(self) -> bool:
        """Whether every check ran and bears its label out."""
        return all(result.bears_out for result in self.results)


def run(wanted: str | None = None) -> Report:
    """The claim or the remark with this id, or those of a group such as example-4. All of them by default."""
    entries: list[Claim | Remark] = [*all_claims(), *REMARKS]
    found = entries if wanted is None else _select(entries, wanted)
    results = tuple(check(entry) for entry in found if isinstance(entry, Claim))
    return Report(results, tuple(entry for entry in found if isinstance(entry, Remark)))


def _select(entries: list[Claim | Remark], wanted: str) -> list[Claim | Remark]:
    key = wanted.strip().lower()
    found = [entry for entry in entries if entry.id == wanted] or [
        entry for entry in entries if key in (entry.id.lower(), *_groups(entry.id))
    ]
    if not found:
        known = sorted({name for entry in entries for name in (entry.id, *_groups(entry.id))})
        close = difflib.get_close_matches(key, known, n=3, cutoff=0.5)
        hint = f"Did you mean {' or '.join(close)}? " * bool(close)
        raise InputError(f"No claim has the id {wanted!r}.\n{hint}`bvmsym verify --all` lists them.")
    return found


def _groups(identifier: str) -> tuple[str, str]:
    group = identifier.partition("/")[0]
    return group, re.sub(r"(?<=\d)(\.\d|[ab])$", "", group)
