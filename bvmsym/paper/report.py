"""Run the checks."""

import difflib
import re
from dataclasses import dataclass

from bvmsym.errors import InputError
from bvmsym.paper.claim import Claim, Result, check
from bvmsym.paper.claims import all_claims


@dataclass(frozen=True)
class Report:
    results: tuple[Result, ...]
    is_whole: bool

    @property
    def passed(self) -> bool:
        """Whether every check ran and bears its label out."""
        return all(result.bears_out for result in self.results)


def select(wanted: str | None) -> list[Claim]:
    """The claim with this id, or those of a group such as example-4."""
    claims = all_claims()
    if wanted is None:
        return claims
    key = wanted.strip().lower()
    found = [claim for claim in claims if claim.id == wanted] or [
        claim for claim in claims if key in (claim.id.lower(), *_groups(claim.id))
    ]
    if not found:
        known = sorted({name for claim in claims for name in (claim.id, *_groups(claim.id))})
        close = difflib.get_close_matches(key, known, n=3, cutoff=0.5)
        hint = f"Did you mean {' or '.join(close)}? " * bool(close)
        raise InputError(f"No claim has the id {wanted!r}.\n{hint}`bvmsym verify --all` lists them.")
    return found


def run(wanted: str | None = None) -> Report:
    return Report(tuple(map(check, select(wanted))), wanted is None)


def _groups(identifier: str) -> tuple[str, str]:
    group = identifier.partition("/")[0]
    return group, re.sub(r"(?<=\d)(\.\d|[ab])$", "", group)
