"""Documents as Markdown.

GitHub applies Markdown's escapes between plain dollars, so that a matrix loses its rows. It leaves a `math` fence and
$`...`$ alone. Jupyter knows only the dollars.
"""

import re
from itertools import groupby

from bvmsym.present.documents.document import Bullets, Code, Content, Document, Grid, Listing, Math, Paragraph, Verbatim
from bvmsym.present.printers.formulas import display_latex, math_latex


def to_markdown(document: Document, level: int = 2, dollars: bool = False) -> str:
    """`level` is that of the title's heading."""
    parts = [f"{'#' * level} {_inline(Paragraph(document.title), dollars)}"] if document.title else []
    for section in document.sections:
        parts += [f"{'#' * (level + 1)} {_inline(Paragraph(section.heading), dollars)}"] if section.heading else []
        parts += (_block(block, dollars) for block in section.blocks)
    return "\n\n".join(parts) + "\n"


def _block(block: Content, dollars: bool) -> str:
    if isinstance(block, Paragraph):
        return _inline(block, dollars)
    if isinstance(block, Bullets):
        return "\n".join(
            f"- {mark} {_inline(item, dollars)}".replace("-  ", "- ", 1)
            for item, mark in zip(block.items, block.marks(""), strict=True)
        )
    if isinstance(block, Listing):
        return f"```python\n{block.code}\n```"
    if isinstance(block, Grid):
        lines = [[_inline(cell, dollars) for cell in line] for line in block.cells()]
        lines.insert(1, [":--"] * len(block.header))
        return "\n".join(f"| {' | '.join(line)} |" for line in lines)
    return f"$$\n{display_latex(block)}\n$$" if dollars else f"```math\n{display_latex(block)}\n```"


def _inline(paragraph: Paragraph, dollars: bool) -> str:
    parts = []
    for is_math, pieces in groupby(paragraph.pieces(), lambda piece: isinstance(piece, Math)):
        if is_math:  # as one formula, since $$ would open a display; and with no bar, which would end a table's cell
            latex = math_latex(Math(*pieces)).replace("\\|", "\\Vert ").replace("|", "\\vert ").strip()
            parts.append((f"${latex}$" if dollars else f"$`{latex}`$") * bool(latex))
        else:
            parts += (_words(piece) for piece in pieces if not isinstance(piece, Math))
    return "".join(parts)


def _words(piece: Code | Verbatim) -> str:
    if isinstance(piece, Code):
        return f"`{piece.text}`"
    return re.sub(r"[\\`*_\[\]<>&|$]", _escaped, piece.text).replace("\n", " ")


def _escaped(mark: re.Match[str]) -> str:
    return {"<": "&lt;", ">": "&gt;", "&": "&amp;", "$": "<span>&#36;</span>"}.get(mark[0], f"\\{mark[0]}")
