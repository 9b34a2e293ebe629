"""Documents as HTML with TeX for MathJax, for widgets."""

from html import escape

from bvmsym.present.documents.document import Bullets, Code, Content, Document, Grid, Listing, Math, Paragraph
from bvmsym.present.printers.formulas import display_latex, math_latex

CELL = "padding:1px 12px 1px 0;text-align:left;vertical-align:top"


def to_html(document: Document) -> str:
    parts = [f"<p><b>{inline_html(Paragraph(document.title))}</b></p>"] if document.title else []
    for section in document.sections:
        parts += [f"<p><b>{inline_html(Paragraph(section.heading))}</b></p>"] if section.heading else []
        parts += map(_block, section.blocks)
    return f'<div style="line-height:1.45">{"".join(parts)}</div>'


def plain_html(text: str) -> str:
    """Text that neither the browser nor MathJax will act on."""
    return (
        f'<span class="tex2jax_ignore mathjax_ignore">{escape(text)}</span>'
        if {"$", "\\"} & set(text)
        else escape(text)
    )


def inline_html(paragraph: Paragraph) -> str:
    parts = []
    for piece in paragraph.pieces():
        if isinstance(piece, Math):
            parts.append(f"\\({escape(math_latex(piece))}\\)")
        else:
            parts.append(f"<code>{escape(piece.text)}</code>" if isinstance(piece, Code) else plain_html(piece.text))
    return "".join(parts)


def _block(block: Content) -> str:
    if isinstance(block, Paragraph):
        return f'<p style="margin:4px 0">{inline_html(block)}</p>'
    if isinstance(block, Bullets):
        return "<ul>" + "".join(f"<li>{inline_html(item)}</li>" for item in block.items) + "</ul>"
    if isinstance(block, Listing):
        return f'<pre style="font-size:12px;line-height:1.3;white-space:pre-wrap">{escape(block.code)}</pre>'
    if isinstance(block, Grid):
        tags = ["th"] + ["td"] * len(block.rows)
        rows = (
            "".join(f'<{tag} style="{CELL}">{inline_html(cell)}</{tag}>' for cell in line)
            for tag, line in zip(tags, block.cells(), strict=True)
        )
        return "<table>" + "".join(f"<tr>{row}</tr>" for row in rows) + "</table>"
    return f"\\[{escape(display_latex(block))}\\]"
