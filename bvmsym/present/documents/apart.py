"""A user's symbol that would print like one of the library's, or like another of theirs, gets a prime."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any

import sympy

from bvmsym.present.documents.document import (
    Bullets,
    Display,
    Document,
    Grid,
    Math,
    Paragraph,
    Section,
    System,
    Verbatim,
    joined,
)
from bvmsym.present.documents.expressions import expression_to_text
from bvmsym.present.documents.notation import PRIME, letters
from bvmsym.symbols import OwnSymbol

LIMIT = "σ γ c ξ λ ζ u v"
"""The letters that keep their meaning in every display of a derivation, whether or not that one shows them."""
NUMBERED = re.compile(r"([ξλζuvy])[0-9ij,]*")
"""Vectors whose entries are numbered, so that a reader takes any ξ₇ for one of them."""


def apart(document: Document, notation: str = "") -> Document:
    """The document with each such symbol primed, after a note that says so."""
    parts: list[Any] = []

    def collect(part: Any) -> Any:
        parts.append(part)
        return part

    _mapped(document, collect)
    formulas = [part for part in parts if isinstance(part, sympy.Basic | sympy.MatrixBase)]
    symbols = {symbol for formula in formulas for symbol in formula.free_symbols}
    own = {symbol for symbol in symbols if isinstance(symbol, OwnSymbol)}
    constants = [constant for constant in (sympy.E, sympy.pi) if any(formula.has(constant) for formula in formulas)]
    shown = [notation, *(part for part in parts if isinstance(part, str)), *map(expression_to_text, (*own, *constants))]
    primed = clashing(symbols - own, " ".join(shown))
    if not primed:
        return document
    first, *rest = _mapped(document, lambda part: part.xreplace(primed) if hasattr(part, "xreplace") else part).sections
    return Document(document.title, [Section(first.heading, [_note(primed), *first.blocks]), *rest])


def clashing(symbols: Iterable[sympy.Symbol], notation: str) -> dict[sympy.Symbol, sympy.Symbol]:
    """For each symbol that prints like a letter of the notation, or like an earlier symbol, one that does not."""
    ordered = sorted(symbols, key=lambda symbol: (symbol.name, len(symbol.assumptions0)))
    looks = {symbol: _look(expression_to_text(symbol)) for symbol in ordered}
    taken, primed = set(map(_look, letters(notation))), {}
    vectors = {match[1] for look in taken if (match := NUMBERED.fullmatch(look))}
    for symbol, look in looks.items():
        primes = ""
        if look in taken or (NUMBERED.fullmatch(look) and look[0] in vectors):
            while look + primes in taken or look + primes in looks.values():
                primes += PRIME
            primed[symbol] = sympy.Symbol(symbol.name + primes, **symbol.assumptions0)
        taken.add(look + primes)
    return primed


def _look(text: str) -> str:
    """The same for all that look alike in some format, such as x1 and x₁, or the two letters µ and μ."""
    return unicodedata.normalize("NFKC", text)


def _note(primed: dict[sympy.Symbol, sympy.Symbol]) -> Paragraph:
    names = Verbatim(", ".join(symbol.name for symbol in primed))
    if len(primed) == 1:
        note = Paragraph(*primed.values(), " is the problem's own ", names, ". Without its prime, that letter has")
    else:
        note = Paragraph(joined(primed.values()), " are the problem's own ", names, ". Without a prime, each has")
    return Paragraph(note, " another meaning here.")


def _mapped(item: Any, change: Callable[[Any], Any]) -> Any:
    """A copy of any part of a document, with `change` applied to each piece of each formula."""

    def each(items: Iterable[Any]) -> list[Any]:
        return [_mapped(inner, change) for inner in items]

    match item:
        case Document():
            return replace(item, sections=each(item.sections))
        case Section():
            return replace(item, blocks=each(item.blocks))
        case Grid():
            header, *rows = map(each, item.cells())
            return replace(item, header=header, rows=rows)
        case Bullets():
            return replace(item, items=each(item.items))
        case Display():
            return Display(*each(item.formulas), stacked=item.stacked, general=item.is_general)
        case System():
            return System(*((_mapped(left, change), _mapped(right, change)) for left, right in item.rows))
        case Paragraph():
            return Paragraph(*each(item.pieces()), general=item.is_general)
        case Math():
            return Math(*map(change, item.parts))
    return item
