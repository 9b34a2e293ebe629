"""`d.assumptions`."""

from collections.abc import Iterator, Mapping
from functools import cached_property

from bvmsym.api.view import View
from bvmsym.paper.assumptions import Finding, assumptions
from bvmsym.present import worked
from bvmsym.present.documents.document import Document


class Assumptions(View, Mapping[str, Finding]):
    """By name: "1", "2", "P", "S", "C", "L" and "rank". Each has a `status`, a `reason` and any `witness`."""

    @cached_property
    def _findings(self) -> dict[str, Finding]:
        return assumptions(self._geometry)

    def __getitem__(self, name: str) -> Finding:
        return self._findings[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._findings)

    def __len__(self) -> int:
        return len(self._findings)

    def document(self) -> Document:
        return worked.excerpt(self._derivation, worked.assumptions.full_table)
