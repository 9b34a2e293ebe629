"""Documents as plain text, for a terminal."""

import textwrap
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import sympy

from bvmsym.present.documents.document import (
    Bullets,
    Code,
    Content,
    Display,
    Document,
    Grid,
    Listing,
    Math,
    Paragraph,
    Verbatim,
)
from bvmsym.present.documents.expressions import expression_to_text, ordered_terms, signed
from bvmsym.present.documents.notation import notation_to_text
from bvmsym.present.documents.spelling import in_ascii

WIDTH = 100
GAP = 5
LEADING, TRAILING = ((" + ",), (" − ",), ("about ",), (" on {",)), (",", ")", "}", " ≥ 0")
"""The parts of a formula that stay on one line with the next part, and with the one before."""
HARD_SPACE = "\u00a0"


def to_text(document: Document, width: int = WIDTH, ascii: bool = False) -> str:
    printer = _Printer(in_ascii if ascii else str)
    parts = [printer.underlined(document.title, "=")] if document.title else []
    for section in document.sections:
        parts += [printer.underlined(section.heading, "-")] if section.heading else []
        parts += [printer.block(block, width) for block in section.blocks]
    return "\n\n".join(parts).replace(HARD_SPACE, " ")


def inline_text(paragraph: Paragraph) -> str:
    return _Printer().inline(paragraph).replace(HARD_SPACE, " ")


def packed(display: Display, width: int) -> list[list[Math]]:
    """The formulas, line by line. Every format breaks its lines by these widths."""
    return _Printer().packed(display, width)


def column_widths(grid: Grid, width: int) -> list[int]:
    return _Printer().column_widths(grid, width)


@dataclass(frozen=True)
class _Printer:
    spelled: Callable[[str], str] = str
    """Applied to each piece before it is measured, so that columns stay aligned."""

    def underlined(self, heading: str, mark: str) -> str:
        text = self.inline(Paragraph(heading))
        return f"{text}\n{mark * _width(text)}"

    def block(self, block: Content, width: int) -> str:
        if isinstance(block, Paragraph):
            return _fill(self.inline(block), width)
        if isinstance(block, Bullets):
            return "\n".join(_fill(self.inline(item), width, "  - ") for item in block.items)
        if isinstance(block, Listing):
            return textwrap.indent(self.spelled(block.code), "    ")
        if isinstance(block, Grid):
            return self.grid(block, width)
        lines = self.packed(block, width - 10)
        boxes = [self.box(Math(*(part for formula in line for part in (" " * GAP, formula)))) for line in lines]
        between = "\n\n" if max(map(len, boxes)) > 1 else "\n"
        return between.join("\n".join(row[1:].rstrip() for row in box) for box in boxes)

    def inline(self, paragraph: Paragraph) -> str:
        parts = []
        for piece in paragraph.pieces():
            if isinstance(piece, Math):
                text = "".join(map(self.flat, piece.parts))
                parts.append(text.replace(" ", HARD_SPACE) if len(text) < 45 else text)
            else:
                is_quoted = isinstance(piece, Code) and paragraph.parts != (piece,)
                parts.append(self.spelled(f"`{piece.text}`" if is_quoted else piece.text))
        return "".join(parts)

    def packed(self, display: Display, width: int) -> list[list[Math]]:
        lines: list[list[Math]] = []
        room = 0
        for given in display.formulas:
            formula = Math(*(self.narrowed(part, width - 10) for part in given.parts))
            size = self.size(formula)
            if size > width:
                lines += [[part] for part in self.broken(formula, width)]
                room = 0
            elif size <= room and not display.stacked:
                lines[-1].append(formula)
                room -= size + GAP
            else:
                lines.append([formula])
                room = width - size - GAP
        return lines

    def narrowed(self, part: Any, width: int) -> Any:
        """A matrix that is too wide for a line is rounded, and says so."""
        if not isinstance(part, sympy.MatrixBase) or self.size(part) <= width:
            return part
        for digits in (4, 2):
            if self.size(rounded := part.evalf(digits)) <= width - 6:
                return Math("about ", rounded)
        return f"a matrix of size {part.rows} × {part.cols}"

    def broken(self, formula: Math, width: int) -> list[Math]:
        """A long formula, broken between the terms of its sums and after its commas."""
        parts: list[tuple[Any, ...]] = []
        for part in formula.parts:
            if isinstance(part, sympy.Add):
                first, *rest = ordered_terms(part)
                parts += [(first,), *map(signed, rest)]
            elif parts and (parts[-1] in LEADING or (isinstance(part, str) and part.startswith(TRAILING))):
                parts[-1] += (part,)
            else:
                parts.append((part,))
        lines: list[list[Any]] = [[]]
        room = width
        for unit in parts:
            size = self.size(Math(*unit))
            if size > room and room < width - 12:
                lines.append([])
                room = width
            lines[-1] += unit
            room -= size
        return [Math(*line) for line in lines]

    def size(self, formula: Math | sympy.MatrixBase) -> int:
        return _width(self.box(Math(formula))[0])

    def flat(self, part: Any) -> str:
        if isinstance(part, sympy.MatrixBase):
            return "[" + "; ".join(", ".join(map(self.flat, line)) for line in part.tolist()) + "]"
        if isinstance(part, Verbatim):
            return self.spelled(part.text)
        return self.spelled(notation_to_text(part) if isinstance(part, str) else expression_to_text(sympy.S(part)))

    def box(self, formula: Math) -> list[str]:
        """A formula's lines, all of one width, with each part centred on the tallest matrix."""
        boxes = [self.matrix(p) if isinstance(p, sympy.MatrixBase) else [self.flat(p)] for p in formula.parts]
        height = max(map(len, boxes))
        columns = []
        for box in boxes:
            blank, above = [" " * _width(box[0])], (height - len(box)) // 2
            columns.append(blank * above + box + blank * (height - len(box) - above))
        return ["".join(line) for line in zip(*columns, strict=True)]

    def matrix(self, matrix: sympy.MatrixBase) -> list[str]:
        cells = [list(map(self.flat, line)) for line in matrix.tolist()]
        widths = [max(map(_width, column)) for column in zip(*cells, strict=True)]
        lines = ["  ".join(" " * (w - _width(c)) + c for c, w in zip(line, widths, strict=True)) for line in cells]
        fences = ["[]"] if len(lines) == 1 else ["⎡⎤", *["⎢⎥"] * (len(lines) - 2), "⎣⎦"]
        return [line.join(self.spelled(fence)) for line, fence in zip(lines, fences, strict=True)]

    def column_widths(self, grid: Grid, width: int) -> list[int]:
        """Narrow the widest columns until the table fits, but none below its longest word."""
        columns = list(zip(*(map(self.inline, line) for line in grid.cells()), strict=True))
        widths = [max(map(_width, column)) for column in columns]
        least = [min(max(map(_width, " ".join(column).split() or [""])), 36) for column in columns]
        while sum(widths) + 2 * len(widths) > width and widths != least:
            widths[max(range(len(widths)), key=lambda k: widths[k] * (widths[k] > least[k]))] -= 1
        return widths

    def grid(self, grid: Grid, width: int) -> str:
        cells = [list(map(self.inline, line)) for line in grid.cells()]
        widths = self.column_widths(grid, width)
        cells.insert(1, [self.spelled("─") * size for size in widths])
        lines = []
        for line in cells:
            wrapped = [
                [cell] if _width(cell) <= size else textwrap.wrap(cell.replace(HARD_SPACE, " "), size)
                for cell, size in zip(line, widths, strict=True)
            ]
            for k in range(max(map(len, wrapped))):
                texts = ["".join(cell[k : k + 1]) for cell in wrapped]
                lines.append("".join(f"  {t}{' ' * (w - _width(t))}" for t, w in zip(texts, widths, strict=True)))
        return "\n".join(map(str.rstrip, lines))


def _fill(text: str, width: int, lead: str = "") -> str:
    wrap = {"break_long_words": False, "break_on_hyphens": False}
    return textwrap.fill(text, width, initial_indent=lead, subsequent_indent=" " * len(lead), **wrap)  # type: ignore[arg-type]


def _width(text: str) -> int:
    return sum(not unicodedata.combining(mark) for mark in text)
