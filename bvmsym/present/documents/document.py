"""The document model. Content is written once, in these records, and printed in any format.

A `str` is the project's own wording, with mathematics between $ signs in the Unicode notation of `notation.py`.
A user's text must come as `Verbatim` or inside a SymPy object, and is then escaped by every printer.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Verbatim:
    text: str


@dataclass(frozen=True)
class Code:
    text: str


class Math:
    """Strings of notation and SymPy objects, in a row."""

    def __init__(self, *parts: object) -> None:
        self.parts: tuple[Any, ...] = tuple(
            inner for part in parts for inner in (part.parts if isinstance(part, Math) else (part,))
        )


class Paragraph:
    def __init__(self, *parts: object, general: bool = False) -> None:
        """A `general` paragraph explains a step, and is the same for every problem."""
        self.parts, self.is_general = parts, general

    def pieces(self) -> Iterator[Verbatim | Code | Math]:
        for part in self.parts:
            if isinstance(part, str):
                for piece in filter(None, re.split(r"(\$.*?\$|`.*?`)", part)):
                    yield (
                        Math(piece[1:-1])
                        if piece[0] == "$"
                        else Code(piece[1:-1])
                        if piece[0] == "`"
                        else Verbatim(piece)
                    )
            elif isinstance(part, Paragraph):
                yield from part.pieces()
            else:
                yield part if isinstance(part, Verbatim | Code | Math) else Math(part)


class Display:
    """Formulas set apart. As many share a line as fit, unless each is to have its own."""

    def __init__(self, *formulas: Math | str, stacked: bool = False, general: bool = False) -> None:
        self.formulas = tuple(map(Math, formulas))
        self.stacked, self.is_general = stacked, general


class System:
    """Equations, one to a line, aligned where each right side begins with its relation. It stays on one page."""

    def __init__(self, *rows: tuple[object, object]) -> None:
        self.rows = tuple((Math(left), Math(right)) for left, right in rows)


@dataclass(frozen=True)
class Grid:
    header: Sequence[Any]
    rows: Sequence[Sequence[Any]]

    def cells(self) -> list[list[Paragraph]]:
        return [[Paragraph(cell) for cell in row] for row in (self.header, *self.rows)]


@dataclass(frozen=True)
class Bullets:
    items: Sequence[Paragraph]
    lettered: bool = False

    def marks(self, bullet: str) -> list[str]:
        return [f"({chr(97 + k)})" if self.lettered else bullet for k in range(len(self.items))]


@dataclass(frozen=True)
class Listing:
    code: str


Content = Paragraph | Display | System | Grid | Bullets | Listing


@dataclass(frozen=True)
class Section:
    heading: str
    blocks: Sequence[Content]


@dataclass(frozen=True)
class Document:
    title: str
    sections: Sequence[Section]


def equations(pairs: Iterable[tuple[object, object]]) -> System:
    return System(*((left, Math(" = ", right)) for left, right in pairs))


def listed(items: Iterable[Any], last: str = "and") -> Paragraph:
    """a, b and c."""
    *first, final = list(items) or [""]
    return Paragraph(*[part for item in first for part in (", ", item)][1:], f" {last} " * bool(first), final)


def joined(items: Iterable[Any], separator: str = ", ") -> Math:
    return Math(*[part for item in items for part in (separator, item)][1:])


def row(items: Iterable[Any]) -> Math:
    """(a, b, c), or a lone item as itself."""
    items = list(items)
    return Math(items[0]) if len(items) == 1 else Math("(", joined(items), ")")


def collection(items: Iterable[Any]) -> Math:
    items = list(items)
    return Math("{", joined(items), "}") if items else Math("∅")
