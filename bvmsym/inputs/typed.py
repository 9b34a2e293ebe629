"""Vectors and matrices as people type them: 1 1; 0 1, or [[1, 1], [0, 1]], or (1 0 2)ᵀ, or ½(1, 1).

The entries stay text. Commas part them where there are any, so that an entry may hold spaces.
"""

import re

import numpy as np

from bvmsym.algebra.fields.field import Entries
from bvmsym.errors import InputError, ShapeError, TooLargeError
from bvmsym.inputs import caps
from bvmsym.inputs.parser import quoted

TRANSPOSE = r"(?:\^\s*\(?\s*[Tt⊤]\s*\)?|[ᵀ⊤'′’]|\.T)"
MAKER = r"(?:(?:\w+\.)?(?:\w*Matrix|matrix|array|Array)|c(?=\())"
ENCLOSED = re.compile(rf"{MAKER}?\s*([(\[]_*[)\]])\s*({TRANSPOSE})?")
SCALED = re.compile(rf"([^()\[\]]*(?:\(_*\)[^()\[\]]*)*?)([(\[]_*[)\]]{TRANSPOSE}?)\s*([*/].*)?")
SCALED_LAST = re.compile(r"(.*)(\(_*\))()")
GAP = r"(?<![-+−*/^×·\s])\s+(?![*/^×·\s]|[-+−]\s)"
"""Spaces between entries, as in 1 -2, and not around an operator, as in 1 - 2."""


def typed_matrix(text: str) -> list[list[str]]:
    entries = typed_array(text)
    return np.atleast_2d(entries).tolist() if entries.size else []


def typed_vector(text: str) -> list[str]:
    entries = typed_array(text)
    if entries.ndim == 2 and min(entries.shape) > 1:
        raise ShapeError(f"{quoted(text)} has several rows and columns, but must be one list of numbers.")
    return entries.ravel().tolist()


def typed_array(text: str) -> Entries:
    """With no axis for a lone entry, one for a list, and two for rows or a column."""
    text = text.strip()
    if enclosed := ENCLOSED.fullmatch(outline(text)):
        inside = re.sub(r",\s*\n", ", ", text[enclosed.start(1) + 1 : enclosed.end(1) - 1])
        entries = typed_array(inside)
        if not entries.ndim and text[enclosed.start(1)] == "(":
            return entries
        return np.atleast_2d(entries).T if enclosed[2] else np.atleast_1d(entries)
    if len(rows := [row for row in parted(text, r"[;\n]") if row.strip()]) > 1:
        return _stacked(text, [np.atleast_2d(typed_array(row)) for row in rows], axis=0)
    if not (text := "".join(rows).strip()):
        return np.empty(0, dtype=object)
    if "," in outline(text):
        items = [_item(item.strip()) for item in parted(text.rstrip(","), ",")]
    elif (scaled := _scaled(text)) is not None:
        return scaled
    else:
        items = [_item(item) for item in parted(text, GAP + r"|(?<=\])(?=\[)")]
    if len(items) == 1:
        return items[0]
    if not any(item.ndim for item in items):
        return np.array([item.item() for item in items], dtype=object)
    # Lists side by side are rows, and columns side by side are columns.
    return _stacked(text, [np.atleast_2d(item) for item in items], axis=int(any(item.ndim == 2 for item in items)))


def outline(text: str) -> str:
    """The text, with an underscore for each character inside its outermost brackets."""
    parts, depth, start = [], 0, 0
    for bracket in re.finditer(r"[()\[\]]", text):
        depth += 1 if bracket[0] in "([" else -1
        if depth > caps.NESTING:
            raise TooLargeError(f"{quoted(text)} is past the limit of {caps.NESTING} levels of nesting.")
        if depth < 0:
            raise InputError(f"Cannot read {quoted(text)}: a {bracket[0]!r} closes no bracket.")
        if bracket[0] in "([" and depth == 1:
            parts.append(text[start : (start := bracket.end())])
        elif depth == 0:
            parts.append("_" * (bracket.start() - start))
            start = bracket.start()
    if depth:
        raise InputError(f"Cannot read {quoted(text)}: a {text[start - 1]!r} is never closed.")
    return "".join(parts) + text[start:]


def parted(text: str, separator: str) -> list[str]:
    """The pieces between the matches of a pattern that stand outside all brackets."""
    ends = [0, *(end for match in re.finditer(separator, outline(text)) for end in match.span()), len(text)]
    return [text[start:end] for start, end in zip(ends[::2], ends[1::2], strict=True)]


def _item(text: str) -> Entries:
    """One of several, which is a lone entry unless it has brackets around several."""
    if ")" in text or "]" in text:
        if ENCLOSED.fullmatch(outline(text)):
            return typed_array(text)
        if (scaled := _scaled(text)) is not None:
            return scaled
    return np.array(text, dtype=object)


def _scaled(text: str) -> Entries | None:
    """A list with a factor before or after it, as in 0.5(1, 1) and (1, -1)/sqrt(2)."""
    # The list is in the last brackets if those hold a comma, and otherwise in the first that can hold it.
    pattern = SCALED_LAST if re.search(r",[^()\[\]]*\)$", text) else SCALED
    match = pattern.fullmatch(outline(text)) if len(text) <= caps.EXPRESSION_LENGTH else None
    if match is None:
        return None
    before, group, after = (text[slice(*match.span(k))].strip() for k in (1, 2, 3))
    several = re.search(r"[,;\[]", group) or re.fullmatch(
        rf"\([-+−\d./\s]*\d\s+[-−]?\d[-+−\d./\s]*\){TRANSPOSE}?", group
    )
    if not several or re.search(r"[\]'ᵀ]$|[,;]", before) or re.fullmatch(r"[(\[].*\d\s+-?\d.*", before):
        return None
    factor = {"": "", "-": "-", "−": "-"}.get(before, f"({before.rstrip('*·×')})*")
    return np.array(np.frompyfunc(lambda entry: f"{factor}({entry}){after}", 1, 1)(typed_array(group)), dtype=object)


def _stacked(text: str, parts: list[Entries], axis: int) -> Entries:
    sizes = [part.shape[1 - axis] for part in parts]
    for k, size in enumerate(sizes):
        if size != sizes[0]:
            line = "column" if axis else "row"
            raise ShapeError(f"In {quoted(text)}, {line} {k + 1} has length {size}, but {line} 1 has {sizes[0]}.")
    return np.concatenate(parts, axis=axis)
