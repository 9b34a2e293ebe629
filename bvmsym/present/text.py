"""Documents as plain text, for a terminal."""

import textwrap
import unicodedata
from typing import Any

import sympy

from bvmsym.present.document import Block, Bullets, Code, Display, Document, Grid, Listing, Math, Paragraph, Verbatim
from bvmsym.present.expressions import expression_to_text, ordered_terms, signed
from bvmsym.present.notation import notation_to_text

WIDTH = 100
GAP = 5
HARD_SPACE = "\u00a0"


def to_text(document: Document, width: int = WIDTH) -> str:
    parts = [_underlined(document.title, "=")] if document.title else []
    for section in document.sections:
        parts += [_underlined(section.heading, "-")] if section.heading else []
        parts += [_block(block, width) for block in section.blocks]
    return "\n\n".join(parts).replace(HARD_SPACE, " ")


def inline_text(paragraph: Paragraph) -> str:
    return _inline(paragraph).replace(HARD_SPACE, " ")


def packed(display: Display, width: int) -> list[list[Math]]:
    """The formulas, line by line. Every format breaks its lines by these widths."""
    lines: list[list[Math]] = []
    room = 0
    for given in display.formulas:
        formula = Math(*(_narrowed(part, width - 10) for part in given.parts))
        size = _width(_box(formula)[0])
        if size > width:
            lines += [[part] for part in _broken(formula, width)]
            room = 0
        elif size <= room and not display.stacked:
            lines[-1].append(formula)
            room -= size + GAP
        else:
            lines.append([formula])
            room = width - size - GAP
    return lines


def column_widths(grid: Grid, width: int) -> list[int]:
    """Narrow the widest columns until the table fits, but none below its longest word."""
    columns = list(zip(*([inline_text(cell) for cell in line] for line in grid.cells()), strict=True))
    widths = [max(map(_width, column)) for column in columns]
    least = [min(max(map(_width, " ".join(column).split() or [""])), 36) for column in columns]
    while sum(widths) + 2 * len(widths) > width and widths != least:
        widths[max(range(len(widths)), key=lambda k: widths[k] * (widths[k] > least[k]))] -= 1
    return widths


def _narrowed(part: Any, width: int) -> Any:
    """A matrix that is too wide for a line is rounded, and says so."""
    if not isinstance(part, sympy.MatrixBase) or _width(_matrix(part)[0]) <= width:
        return part
    for digits in (4, 2):
        if _width(_matrix(rounded := part.evalf(digits))[0]) <= width - 6:
            return Math("about ", rounded)
    return f"a matrix of size {part.rows} × {part.cols}"


def _broken(formula: Math, width: int) -> list[Math]:
    """A long formula, broken between the terms of its sums and after its commas."""
    parts: list[tuple[Any, ...]] = []
    for part in formula.parts:
        if isinstance(part, sympy.Add):
            first, *rest = ordered_terms(part)
            parts += [(first,), *map(signed, rest)]
        elif parts and (parts[-1] in ((" + ",), (" − ",)) or (isinstance(part, str) and part[:1] in ",)}")):
            parts[-1] += (part,)
        else:
            parts.append((part,))
    lines: list[list[Any]] = [[]]
    room = width
    for unit in parts:
        size = _width(_box(Math(*unit))[0])
        if size > room and room < width - 12:
            lines.append([])
            room = width
        lines[-1] += unit
        room -= size
    return [Math(*line) for line in lines]


def _underlined(heading: str, mark: str) -> str:
    text = inline_text(Paragraph(heading))
    return f"{text}\n{mark * _width(text)}"


def _block(block: Block, width: int) -> str:
    if isinstance(block, Paragraph):
        return _fill(_inline(block), width)
    if isinstance(block, Bullets):
        return "\n".join(_fill(_inline(item), width, "  - ") for item in block.items)
    if isinstance(block, Listing):
        return textwrap.indent(block.code, "    ")
    if isinstance(block, Grid):
        return _grid(block, width)
    boxes = [_box(Math(*(p for formula in line for p in (" " * GAP, formula)))) for line in packed(block, width - 10)]
    return ("\n\n" if max(map(len, boxes)) > 1 else "\n").join("\n".join(r[1:].rstrip() for r in box) for box in boxes)


def _fill(text: str, width: int, lead: str = "") -> str:
    wrap = {"break_long_words": False, "break_on_hyphens": False}
    return textwrap.fill(text, width, initial_indent=lead, subsequent_indent=" " * len(lead), **wrap)  # type: ignore[arg-type]


def _inline(paragraph: Paragraph) -> str:
    parts = []
    for piece in paragraph.pieces():
        if isinstance(piece, Math):
            text = "".join(_flat(part) for part in piece.parts)
            parts.append(text.replace(" ", HARD_SPACE) if len(text) < 45 else text)
        else:
            parts.append(f"`{piece.text}`" if isinstance(piece, Code) and paragraph.parts != (piece,) else piece.text)
    return "".join(parts)


def _flat(part: Any) -> str:
    if isinstance(part, sympy.MatrixBase):
        return "[" + "; ".join(", ".join(map(expression_to_text, line)) for line in part.tolist()) + "]"
    if isinstance(part, Verbatim):
        return part.text
    return notation_to_text(part) if isinstance(part, str) else expression_to_text(sympy.S(part))


def _box(formula: Math) -> list[str]:
    """A formula's lines, all of one width, with each part centred on the tallest matrix."""
    boxes = [_matrix(part) if isinstance(part, sympy.MatrixBase) else [_flat(part)] for part in formula.parts]
    height = max(map(len, boxes))
    columns = []
    for box in boxes:
        blank, above = [" " * _width(box[0])], (height - len(box)) // 2
        columns.append(blank * above + box + blank * (height - len(box) - above))
    return ["".join(line) for line in zip(*columns, strict=True)]


def _matrix(matrix: sympy.MatrixBase) -> list[str]:
    cells = [list(map(expression_to_text, line)) for line in matrix.tolist()]
    widths = [max(map(_width, column)) for column in zip(*cells, strict=True)]
    lines = ["  ".join(" " * (w - _width(cell)) + cell for cell, w in zip(line, widths, strict=True)) for line in cells]
    fences = ["[]"] if len(lines) == 1 else ["⎡⎤", *["⎢⎥"] * (len(lines) - 2), "⎣⎦"]
    return [fence[0] + line + fence[1] for line, fence in zip(lines, fences, strict=True)]


def _grid(grid: Grid, width: int) -> str:
    cells = [[_inline(cell) for cell in line] for line in grid.cells()]
    widths = column_widths(grid, width)
    cells.insert(1, ["─" * size for size in widths])
    lines = []
    for line in cells:
        wrapped = [
            [cell] if _width(cell) <= size else textwrap.wrap(cell.replace(HARD_SPACE, " "), size)
            for cell, size in zip(line, widths, strict=True)
        ]
        for k in range(max(map(len, wrapped))):
            texts = ["".join(cell[k : k + 1]) for cell in wrapped]
            lines.append("".join(f"  {t}{' ' * (w - _width(t))}" for t, w in zip(texts, widths, strict=True)).rstrip())
    return "\n".join(lines)


def _width(text: str) -> int:
    return sum(not unicodedata.combining(mark) for mark in text)
