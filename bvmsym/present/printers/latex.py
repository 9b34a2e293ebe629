"""Documents as LaTeX that pdflatex compiles with the standard packages alone."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from bvmsym.present.documents.document import Bullets, Code, Content, Document, Grid, Listing, Math, Paragraph
from bvmsym.present.documents.expressions import typeable
from bvmsym.present.documents.notation import LOWERED, RAISED, SIGNS, notation_to_latex
from bvmsym.present.printers.formulas import LINE, display_latex, math_latex
from bvmsym.present.printers.text import column_widths

PACKAGES = "amsmath,amssymb,array,longtable"
PREAMBLE = rf"""\documentclass[11pt]{{article}}
\usepackage[T1]{{fontenc}}
\usepackage{{lmodern,{PACKAGES}}}
\usepackage[a4paper,margin=22mm]{{geometry}}
\allowdisplaybreaks
\raggedbottom
\setlength{{\parindent}}{{0pt}}
\setlength{{\parskip}}{{0.5em}}
\setlength{{\emergencystretch}}{{3em}}
\begin{{document}}"""

UNBROKEN = 12  # lines, below which a display or a table stays on one page
SHORT = 8  # characters, up to which a column is never wrapped
ROOMY = "\\renewcommand{\\arraystretch}{1.4}"
ESCAPES = {
    **{mark: f"\\{mark}" for mark in "_%&#{}$"},
    "\\": "\\textbackslash{}", "^": "\\^{}", "~": "\\~{}", "[": "{[}", "]": "{]}", "–": "--", "\n": " ",
}  # fmt: skip
MATHEMATICAL = re.compile("([" + "".join(mark for mark in (*SIGNS, *LOWERED, *RAISED) if not mark.isascii()) + "]+)")


@dataclass(frozen=True)
class Page:
    """How many characters of plain text fill a line of a display, and of a table."""

    display: int
    table: int
    table_kind: str = "longtable"


OWN, BORROWED = Page(LINE, 84), Page(58, 66)
"""The second suits the narrow text of someone else's article."""


def to_latex(document: Document, fragment: bool = False) -> str:
    parts = [f"\\section*{{{inline(Paragraph(document.title))}}}"] if document.title and not fragment else []
    for section in document.sections:
        parts += [f"\\subsection*{{{inline(Paragraph(section.heading))}}}"] if section.heading else []
        parts += [body(section.blocks, BORROWED if fragment else OWN)]
    if fragment:
        return "\n\n".join([f"% Needs \\usepackage{{{PACKAGES}}}", *parts]) + "\n"
    return "\n\n".join([PREAMBLE, *parts, "\\end{document}\n"])


def body(blocks: Sequence[Content], page: Page) -> str:
    """A display belongs to the paragraph that leads up to it, and to the words that carry on after it."""
    text = "\n\n".join(_block(block, page) for block in blocks)
    return re.sub(r"\n\n(?=\\\[|\\begin\{align|[a-z])", "\n", text)


def _block(block: Content, page: Page) -> str:
    if isinstance(block, Paragraph):
        return inline(block)
    if isinstance(block, Bullets):
        labels = (f"[{mark}]" * bool(mark) for mark in block.marks(""))
        items = (f"\\item{label} {inline(item)}" for item, label in zip(block.items, labels, strict=True))
        return "\n".join(["\\begin{itemize}", *items, "\\end{itemize}"])
    if isinstance(block, Listing):
        return f"{{\\footnotesize\n\\begin{{verbatim}}\n{block.code}\n\\end{{verbatim}}\n}}"
    if isinstance(block, Grid):
        return _grid(block, page)
    latex = "".join(map(typeable, display_latex(block, page.display)))
    if latex.count("\\\\\n") >= UNBROKEN:
        return latex.replace("{aligned}", "{align*}")
    return f"\\[\n{latex}\n\\]"


def _grid(grid: Grid, page: Page) -> str:
    widths = column_widths(grid, page.table)
    columns = "l" * len(widths)
    if widths != column_widths(grid, 10 * page.table):
        short = [width for width in widths if width <= SHORT]
        room = f"(\\linewidth-{2 * len(widths)}\\tabcolsep-{0.68 * sum(short):.1f}em)"
        total = sum(width + 2 for width in widths if width > SHORT)
        wrapped = ">{{\\raggedright\\arraybackslash}}p{{\\dimexpr{}*{}/{}\\relax}}"
        columns = "".join("l" if width <= SHORT else wrapped.format(room, width + 2, total) for width in widths)
    small = "\\footnotesize" * (page.table_kind != "longtable" and columns != "l" * len(widths))
    header, *rows = (" & ".join(map(inline, line)) + " \\\\" for line in grid.cells())
    if len(rows) < UNBROKEN or page.table_kind != "longtable":
        ends = (
            f"\\begin{{center}}{small}{ROOMY}\\begin{{tabular}}{{{columns}}}",
            "\\hline",
            "\\end{tabular}\\end{center}",
        )
    else:
        ends = f"{{{ROOMY}\\begin{{longtable}}{{{columns}}}", "\\hline\\endhead", "\\end{longtable}}"
    return "\n".join([ends[0], header, ends[1], *rows, ends[2]])


def inline(paragraph: Paragraph) -> str:
    parts = []
    for piece in paragraph.pieces():
        if isinstance(piece, Math):
            parts.append(f"\\({''.join(map(typeable, _breakable(piece)))}\\)")
        else:
            parts.append(f"\\texttt{{{_escaped(piece.text)}}}" if isinstance(piece, Code) else _escaped(piece.text))
    return "".join(parts)


def _breakable(formula: Math) -> str:
    """TeX breaks no formula at a comma unless it is told to, and a long list would leave the page."""
    commas = [k + 1 for k, part in enumerate(formula.parts) if isinstance(part, str) and part == ", "]
    ends = [0, *(commas if len(commas) > 3 else ()), len(formula.parts)]
    return " \\allowbreak ".join(math_latex(Math(*formula.parts[start:end])) for start, end in pairwise(ends))


def _escaped(text: str) -> str:
    runs = MATHEMATICAL.split(text)
    runs[::2] = ["".join(ESCAPES.get(mark) or typeable(mark) for mark in run) for run in runs[::2]]
    runs[1::2] = ["".join(f"\\({{}}{notation_to_latex(mark)}\\)" for mark in run) for run in runs[1::2]]
    return "".join(runs)
