"""Vectors and matrices as people type them on one line: 1 1; 0 1, or [[1, 1], [0, 1]], or (1/2, 1/2)."""

import re
from typing import Any


def typed_matrix(text: str) -> list[list[str]]:
    rows = re.split(r"[;\n]", re.sub(r"[\[\]]", "", re.sub(r"\]\s*,?\s*\[", ";", text)))
    return [typed_vector(row) for row in rows if row.strip()]


def typed_vector(text: str) -> list[str]:
    """Commas part the entries where there are any, so that an entry may hold spaces."""
    text = text.strip().strip("[]").strip().rstrip(",;")
    if text.startswith("(") and text.endswith(")") and "," in text and _encloses(text):
        text = text[1:-1]
    return [entry.strip() for entry in re.split("[,;]", text)] if re.search("[,;]", text) else text.split()


def as_typed(values: Any) -> str:
    if values and isinstance(values[0], list):
        return "; ".join(map(as_typed, values))
    return ", ".join(str(value).replace(" ", "") for value in values)


def _encloses(text: str) -> bool:
    """Whether the first bracket closes only at the end."""
    depth = 0
    for mark in text[:-1]:
        depth += (mark == "(") - (mark == ")")
        if not depth:
            return False
    return True
