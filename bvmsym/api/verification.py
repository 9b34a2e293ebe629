"""`verify`."""

from typing import Any, Literal

from bvmsym.errors import InputError
from bvmsym.present.documents.document import Document
from bvmsym.present.shown import Shown


class Verification(Shown):
    """The paper's claims, recomputed. `results` holds each claim with its derived value."""

    def __init__(self, claim: str | None, view: str) -> None:
        from bvmsym.paper.report import run

        self._report = run(claim)
        self._view = "all" if view == "summary" and claim is not None else view
        self.results = self._report.results

    @property
    def passed(self) -> bool:
        """Whether every check ran and bears its label out, with the corrected value where there is one."""
        return self._report.passed

    def to_json(self) -> dict[str, Any]:
        from bvmsym.present.report import as_json

        return as_json(self._report)

    def document(self) -> Document:
        from bvmsym.present.report import corrections, explained, in_full, summary

        if len(self.results) == 1 and not self._report.remarks:
            return explained(self.results[0])
        return {"summary": summary, "all": in_full, "corrections": corrections}[self._view](self._report)


def verify(claim: str | None = None, view: Literal["summary", "all", "corrections"] = "summary") -> Verification:
    """Derive what the paper prints, and compare.

    Parameters
    ----------
    claim : an id such as "example-5/v2-law", or a group such as "example-5". All claims by default.
    view : what is shown.
    """
    if view not in ("summary", "all", "corrections"):
        raise InputError(f'The view {view!r} is not known. Use "summary", "all" or "corrections".')
    return Verification(claim, view)
