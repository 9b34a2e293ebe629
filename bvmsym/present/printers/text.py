"""Documents as plain text, for a terminal."""

import re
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
    System,
    Verbatim,
)
from bvmsym.present.documents.expressions import expression_to_text, ordered_terms, signed
from bvmsym.present.documents.notation import notation_to_text
from bvmsym.present.documents.spelling import in_ascii

WIDTH = 100
GAP = 5
LEADING, TRAILING = ("(", "{", "−", "+ ", "− ", "= ", "about ", "² ", "σ ", "γ ", ") "), (",", ")", "}", " ≥ 0")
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


def aligned(system: System, width: int) -> list[tuple[Math | None, Math]]:
    """The two sides, line by line. A line that carries on a long right side has no left one."""
    return _Printer().aligned(system, width)


def broken(formula: Math, width: int) -> list[Math]:
    printer = _Printer()
    return printer.broken(formula, width) if printer.size(formula) > width else [formula]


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
            return "\n".join(
                _fill(self.inline(item), width, f"  {mark} ")
                for item, mark in zip(block.items, block.marks("-"), strict=True)
            )
        if isinstance(block, Listing):
            return textwrap.indent(self.spelled(block.code), "    ")
        if isinstance(block, Grid):
            return self.grid(block, width)
        if isinstance(block, System):
            return self.system(block, width)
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

    def aligned(self, system: System, width: int) -> list[tuple[Math | None, Math]]:
        rows: list[tuple[Math | None, Math]] = []
        for left, right in system.rows:
            *starts, last = self.broken(left, width // 2) if self.size(left) > width // 2 else [left]
            rows += [*((start, Math()) for start in starts), (last, right)]
        room = width - max(self.size(left) for left, _ in rows if left is not None) - 3
        parted = ((left, self.broken(right, room) if self.size(right) > room else [right]) for left, right in rows)
        return [(None if k else left, line) for left, lines in parted for k, line in enumerate(lines)]

    def system(self, system: System, width: int) -> str:
        rows = self.aligned(system, width - 10)
        lefts = [(" " * 2, "") if left is None else ("", "".join(map(self.flat, left.parts))) for left, _ in rows]
        most = max(_width(text) for _, text in lefts)
        return "\n".join(
            f"    {' ' * (most - _width(text))}{text}{indent}{''.join(map(self.flat, right.parts))}".rstrip()
            for (indent, text), (_, right) in zip(lefts, rows, strict=True)
        )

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
            is_bracketed = bool(parts) and _leads(parts[-1]) and parts[-1][-1].endswith("(")
            if isinstance(part, sympy.Add) and not (is_bracketed and self.size(Math(*parts[-1], part)) < width - 8):
                first, *rest = ordered_terms(part)
                parts += [(*(parts.pop() if parts and _leads(parts[-1]) else ()), first), *map(signed, rest)]
            elif parts and (
                _leads(parts[-1]) or (isinstance(part, str) and (part == " " or part.startswith(TRAILING)))
            ):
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
        return _width(self.box(Math(formula))[0]) if Math(formula).parts else 0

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
        for space in (" ", f"[ {HARD_SPACE}]"):  # formulas are broken last
            least = [min(max(map(_width, re.split(space, " ".join(column)))), 36) for column in columns]
            while sum(widths) + 2 * len(widths) > width and any(map(int.__gt__, widths, least)):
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


def _leads(unit: tuple[Any, ...]) -> bool:
    return isinstance(unit[-1], str) and (unit[-1] == " " or unit[-1].endswith(LEADING))


def _fill(text: str, width: int, lead: str = "") -> str:
    wrap = {"break_long_words": False, "break_on_hyphens": False}
    return textwrap.fill(text, width, initial_indent=lead, subsequent_indent=" " * len(lead), **wrap)  # type: ignore[arg-type]


def _width(text: str) -> int:
    return sum(not unicodedata.combining(mark) for mark in text)
