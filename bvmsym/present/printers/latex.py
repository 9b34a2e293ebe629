"""Documents as LaTeX that pdflatex compiles with the standard packages alone."""

import re
from itertools import pairwise

from bvmsym.present.documents.document import Bullets, Code, Content, Document, Grid, Listing, Math, Paragraph
from bvmsym.present.documents.expressions import typeable
from bvmsym.present.documents.notation import LOWERED, RAISED, SIGNS, notation_to_latex
from bvmsym.present.printers.formulas import display_latex, math_latex
from bvmsym.present.printers.text import column_widths

PREAMBLE = r"""\documentclass[11pt]{article}
\usepackage[T1]{fontenc}
\usepackage{lmodern,amsmath,amssymb,array,longtable}
\usepackage[a4paper,margin=22mm]{geometry}
\allowdisplaybreaks
\setcounter{MaxMatrixCols}{20}
\setlength{\parindent}{0pt}
\setlength{\parskip}{0.5em}
\setlength{\emergencystretch}{3em}
\renewcommand{\arraystretch}{1.25}
\begin{document}"""

LINE = 84  # characters in a line of a table
ESCAPES = {
    **{mark: f"\\{mark}" for mark in "_%&#{}$"},
    "\\": "\\textbackslash{}", "^": "\\^{}", "~": "\\~{}", "[": "{[}", "]": "{]}", "–": "--", "\n": " ",
}  # fmt: skip
MATHEMATICAL = re.compile("([" + "".join(mark for mark in (*SIGNS, *LOWERED, *RAISED) if not mark.isascii()) + "]+)")


def to_latex(document: Document) -> str:
    parts = [PREAMBLE]
    parts += [f"\\section*{{{_inline(Paragraph(document.title))}}}"] if document.title else []
    for section in document.sections:
        parts += [f"\\subsection*{{{_inline(Paragraph(section.heading))}}}"] if section.heading else []
        parts += map(_block, section.blocks)
    return re.sub(r"\n\n(?=\\\[|\\begin\{align)", "\n", "\n\n".join([*parts, "\\end{document}\n"]))


def _block(block: Content) -> str:
    if isinstance(block, Paragraph):
        return _inline(block)
    if isinstance(block, Bullets):
        return "\n".join(["\\begin{itemize}", *(f"\\item {_inline(item)}" for item in block.items), "\\end{itemize}"])
    if isinstance(block, Listing):
        return f"{{\\footnotesize\n\\begin{{verbatim}}\n{block.code}\n\\end{{verbatim}}\n}}"
    if isinstance(block, Grid):
        return _grid(block)
    latex = "".join(map(typeable, display_latex(block)))
    if latex.startswith("\\begin{aligned}"):  # which could not go on to the next page
        return latex.replace("{aligned}", "{align*}")
    return f"\\[\n{latex}\n\\]"


def _grid(grid: Grid) -> str:
    cells = grid.cells()
    widths = column_widths(grid, LINE)
    columns = "l" * len(widths)
    if widths != column_widths(grid, 10 * LINE):
        share = (1 - 0.026 * len(widths)) / (sum(widths) + 1.5 * len(widths))
        columns = "".join(f">{{\\raggedright\\arraybackslash}}p{{{(w + 1.5) * share:.3f}\\linewidth}}" for w in widths)
    header, *rows = (" & ".join(map(_inline, line)) + " \\\\" for line in cells)
    return "\n".join([f"\\begin{{longtable}}{{{columns}}}", header, "\\hline\\endhead", *rows, "\\end{longtable}"])


def _inline(paragraph: Paragraph) -> str:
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
