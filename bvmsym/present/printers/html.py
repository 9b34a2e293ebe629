"""Documents as HTML. Formulas are MathML, which a browser sets by itself. `style.css` lays them out."""

import re
from functools import lru_cache
from html import escape
from importlib.resources import files

from bvmsym.present.documents.document import (
    Bullets,
    Code,
    Content,
    Document,
    Grid,
    Listing,
    Math,
    Paragraph,
    Section,
    System,
)
from bvmsym.present.printers.formulas import math_latex, tall_latex
from bvmsym.present.printers.text import broken, inline_text

PIECE = 34  # characters of a formula that stay on one line, even on a phone
COLUMNS = 4  # that fit on a phone
STOPPED = re.compile(r"<math>(?:(?!<math>).)*?</math>[.,;:]")
"""A formula, and a stop that must stay on its line."""
SPACING = {
    "<mi>(?:&#x0007E;|~)</mi>": "<mo>&#x0223C;</mo>",
    r"<mo( [^>]*)?>(&#x0002[89F];|/)<": r'<mo lspace="0" rspace="0"\1>\2<',
    r"((?:&#x0002[8C];|&#x0003D;|>,)</mo>)<mo>&#x02212;": r'\1<mo form="prefix">&#x02212;',
    r"(</mi>|</mn>)(<mi>[a-z]{2,}</mi>)": r'\1<mspace width="0.17em"></mspace>\2',
}
"""Where MathML would space an operator otherwise than TeX does."""


def style() -> str:
    return files(__package__).joinpath("style.css").read_text(encoding="utf-8")


def to_html(document: Document) -> str:
    title = f"<h3>{inline_html(Paragraph(document.title))}</h3>" * bool(document.title)
    return title + "".join(map(section_html, document.sections))


def section_html(section: Section) -> str:
    heading = f"<h4>{inline_html(Paragraph(section.heading))}</h4>" * bool(section.heading)
    return f"<section>{heading}{''.join(map(_block, section.blocks))}</section>"


def inline_html(paragraph: Paragraph) -> str:
    parts = []
    for piece in paragraph.pieces():
        if isinstance(piece, Math):
            parts.append(" ".join(_mathml(math_latex(line)) for line in broken(piece, PIECE)))
        else:
            parts.append(f"<code>{escape(piece.text)}</code>" if isinstance(piece, Code) else escape(piece.text))
    return STOPPED.sub(r'<span style="white-space:nowrap">\g<0></span>', "".join(parts))


def _table(grid: Grid) -> str:
    header, *rows = grid.cells()
    heads = [f' data-head="{escape(inline_text(cell))}"' for cell in header]
    lines = ["".join(f"<th>{inline_html(cell)}</th>" for cell in header)]
    lines += [
        "".join(f"<td{head}>{inline_html(cell)}</td>" for head, cell in zip(heads, row, strict=False)) for row in rows
    ]
    body = "".join(f"<tr>{line}</tr>" for line in lines)
    return f'<div class="bvm-wide{" bvm-cards" * (len(header) > COLUMNS)}"><table>{body}</table></div>'


@lru_cache(maxsize=8192)
def _mathml(latex: str, is_display: bool = False) -> str:
    """The style draws a matrix's brackets, since only a font made for mathematics can stretch its own."""
    from latex2mathml.converter import convert

    inside = re.sub("^<math[^>]*>", "", convert(latex.replace("{pmatrix}", "{matrix}"))) if latex else "</math>"
    for loose, tight in SPACING.items():
        inside = re.sub(loose, tight, inside)
    return f"<math{' displaystyle=true' * is_display}>{inside}"


def _displayed(formula: Math) -> str:
    pieces = (_mathml("{}" * (k > 0) + tall_latex(line), True) for k, line in enumerate(broken(formula, PIECE)))
    return f"<span>{''.join(pieces)}</span>"


def _block(block: Content) -> str:
    if isinstance(block, Paragraph):
        return f"<p>{inline_html(block)}</p>"
    if isinstance(block, Bullets):
        tag = "ol" if block.lettered else "ul"
        return f"<{tag}>" + "".join(f"<li>{inline_html(item)}</li>" for item in block.items) + f"</{tag}>"
    if isinstance(block, Listing):
        return f"<pre>{escape(block.code)}</pre>"
    if isinstance(block, Grid):
        return _table(block)
    if isinstance(block, System):
        return f'<div class="bvm-system">{"".join(_displayed(side) for row in block.rows for side in row)}</div>'
    return f'<div class="bvm-display{" bvm-stacked" * block.stacked}">{"".join(map(_displayed, block.formulas))}</div>'
