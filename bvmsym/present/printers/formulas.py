"""Formulas as LaTeX, which Markdown and LaTeX documents share."""

from typing import Any

import sympy

from bvmsym.present.documents.document import Display, Math, Verbatim
from bvmsym.present.documents.expressions import expression_to_latex
from bvmsym.present.documents.notation import notation_to_latex
from bvmsym.present.printers.text import packed

LINE = 78  # characters of plain text that fill a typeset line


def math_latex(formula: Math) -> str:
    return " ".join(filter(None, map(_part, formula.parts))).strip()


def display_latex(display: Display) -> str:
    lines = [" \\qquad ".join(map(math_latex, line)) for line in packed(display, LINE)]
    if len(lines) == 1:
        return lines[0]
    return "\\begin{aligned}\n" + " \\\\\n".join(f"& {line}" for line in lines) + "\n\\end{aligned}"


def _part(part: Any) -> str:
    if isinstance(part, str):
        return notation_to_latex(part)
    return expression_to_latex(sympy.Symbol(part.text) if isinstance(part, Verbatim) else sympy.S(part))
