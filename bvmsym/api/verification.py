"""`verify`."""

from typing import Any

from bvmsym.present.document import Document
from bvmsym.present.shown import Shown


class Verification(Shown):
    """The paper's claims, recomputed. `results` holds each claim with its derived value."""

    def __init__(self, claim: str | None, full: bool) -> None:
        from bvmsym.paper.report import run, select

        self._report = run(select(claim))
        self._full = full or claim is not None
        self.results = self._report.results

    @property
    def passed(self) -> bool:
        """Whether every check ran and bears its label out."""
        return self._report.passed

    def to_json(self) -> dict[str, Any]:
        from bvmsym.present.report import as_json

        return as_json(self._report)

    def document(self) -> Document:
        from bvmsym.present.report import explained, in_full, summary

        if len(self.results) == 1:
            return explained(self.results[0])
        return in_full(self._report) if self._full else summary(self._report)


def verify(claim: str | None = None, full: bool = False) -> Verification:
    """Derive what the paper prints, and compare.

    Parameters
    ----------
    claim : an id such as "example-5/v2-law", or a group such as "example-5". All claims by default.
    full : show every claim, rather than a summary.
    """
    return Verification(claim, full)
