"""Documents as Markdown, for Jupyter and for files."""

import re

from bvmsym.present.document import Block, Bullets, Code, Document, Grid, Listing, Math, Paragraph
from bvmsym.present.formulas import display_latex, math_latex


def to_markdown(document: Document, level: int = 2) -> str:
    """`level` is that of the title's heading."""
    parts = [f"{'#' * level} {_inline(Paragraph(document.title))}"] if document.title else []
    for section in document.sections:
        parts += [f"{'#' * (level + 1)} {_inline(Paragraph(section.heading))}"] if section.heading else []
        parts += map(_block, section.blocks)
    return "\n\n".join(parts) + "\n"


def _block(block: Block) -> str:
    if isinstance(block, Paragraph):
        return _inline(block)
    if isinstance(block, Bullets):
        return "\n".join(f"- {_inline(item)}" for item in block.items)
    if isinstance(block, Listing):
        return f"```python\n{block.code}\n```"
    if isinstance(block, Grid):
        lines = [list(map(_inline, line)) for line in block.cells()]
        lines.insert(1, [":--"] * len(block.header))
        return "\n".join(f"| {' | '.join(line)} |" for line in lines)
    return f"$$\n{display_latex(block)}\n$$"


def _inline(paragraph: Paragraph) -> str:
    parts = []
    for piece in paragraph.pieces():
        if isinstance(piece, Math):
            parts.append(f"${math_latex(piece)}$")
        elif isinstance(piece, Code):
            parts.append(f"`{piece.text}`")
        else:
            parts.append(re.sub(r"[\\`*_\[\]<>&|$]", _escaped, piece.text).replace("\n", " "))
    return "".join(parts)


def _escaped(mark: re.Match[str]) -> str:
    return {"<": "&lt;", ">": "&gt;", "&": "&amp;", "$": "<span>&#36;</span>"}.get(mark[0], f"\\{mark[0]}")
