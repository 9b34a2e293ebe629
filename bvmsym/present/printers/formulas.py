"""Formulas as LaTeX, which Markdown and LaTeX documents share."""

import re
from typing import Any

import sympy

from bvmsym.present.documents.document import Display, Math, System, Verbatim
from bvmsym.present.documents.expressions import expression_to_latex
from bvmsym.present.documents.notation import notation_to_latex
from bvmsym.present.printers.text import aligned, packed

LINE = 78  # characters of plain text that fill a typeset line
TALL = re.compile(r"\\frac|\\begin")


def math_latex(formula: Math) -> str:
    return " ".join(filter(None, map(_part, formula.parts))).strip()


def display_latex(display: Display | System, line: int = LINE) -> str:
    if isinstance(display, System):
        lines = [
            f"&\\qquad {{}}{tall_latex(right)}" if left is None else f"{tall_latex(left)} &{tall_latex(right)}"
            for left, right in aligned(display, line + line // 8)
        ]
        return "\\begin{aligned}\n" + " \\\\\n".join(lines) + "\n\\end{aligned}"
    lines = [", \\qquad ".join(map(tall_latex, own)) for own in packed(display, line)]
    if len(lines) == 1:
        return lines[0]
    return "\\begin{aligned}\n" + " \\\\\n".join(f"& {own}" for own in lines) + "\n\\end{aligned}"


def tall_latex(formula: Math) -> str:
    """With the notation's brackets grown to fit any fraction inside them."""
    latex, opened = "", []
    for part in formula.parts:
        for piece in re.split(r"([()\[\]])", _part(part)) if isinstance(part, str) else [_part(part)]:
            if piece in ("(", "["):
                opened.append(len(latex))
            elif piece in (")", "]") and opened:
                start = opened.pop()
                if latex[start] + piece == "()" and TALL.search(latex, start):
                    latex, piece = f"{latex[:start]}\\left{latex[start:]}", "\\right)"
            latex += piece
        latex += " "
    return re.sub(" +", " ", latex).strip()


def _part(part: Any) -> str:
    if isinstance(part, str):
        return notation_to_latex(part)
    return expression_to_latex(sympy.Symbol(part.text) if isinstance(part, Verbatim) else sympy.S(part))
