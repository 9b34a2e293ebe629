"""SymPy expressions as Unicode text and as LaTeX. A symbol's name is always text, never markup."""

import re
import unicodedata
from decimal import Decimal, localcontext
from typing import Any

import sympy
from sympy.printing.latex import LatexPrinter
from sympy.printing.precedence import PRECEDENCE
from sympy.printing.str import StrPrinter

from bvmsym.present.documents.notation import (
    GREEK,
    LOWERED,
    PRIME,
    RAISED,
    SIGNS,
    SUBSCRIPT,
    SUPERSCRIPT,
    notation_to_latex,
)
from bvmsym.symbols import OwnSymbol

LONGEST = 10**14
"""Past this numerator or denominator a fraction is shown rounded, and marked with an ellipsis."""

LETTERS = {name: letter for letter, name in GREEK.items()}
INDEXED = re.compile(r"([A-Za-z]+)(?:_?([0-9]+(?:_[0-9]+)?))?")
NUMERAL = re.compile(r"[-+]?[0-9.]+(?:[-/e][0-9.]+)*")
"""A name such as 2020 is shown in brackets, so that it is not read as a number."""
SPECIAL = {
    **{mark: f"\\{mark}" for mark in "_%&#{}$"},
    **{mark: f"{{{mark}}}" for mark in "<>[]()"},
    "\\": "\\backslash ", "^": "\\hat{\\ }", "~": "{\\sim}", "|": "\\vert ", "*": "{\\ast}", "`": "\\grave{\\ }",
    '"': "\\text{''}",
}  # fmt: skip
# Marks in a name that the text printer must not take for operators.
SHIELD, UNSHIELD = str.maketrans("*-", "\ue000\ue001"), str.maketrans("*-\ue000\ue001", " −*-")
RANK = {"lambda": 2, "zeta": 3, "xi": 4, "c": 5, "sigma": 6, "gamma": 6}


class Coefficient(sympy.Function):
    """A value that stands before what it multiplies. It is bracketed where the two could be misread."""


def expression_to_text(expression: sympy.Basic) -> str:
    return re.sub(r"(?<=[0-9])\*(?=[0-9])", "·", _Text().doprint(expression)).translate(UNSHIELD)


def expression_to_latex(expression: sympy.Basic) -> str:
    return str(_Latex({"mat_str": "pmatrix", "mat_delim": ""}).doprint(expression))


def ordered_terms(expression: sympy.Expr) -> list[sympy.Expr]:
    """A sum's terms as on a blackboard: by variable, squares first, with multipliers, noise and c last.

    A difference begins with its positive term.
    """

    def key(term: sympy.Expr) -> tuple[Any, ...]:
        own = {symbol for symbol in term.free_symbols if isinstance(symbol, OwnSymbol)}
        symbols = sorted(map(_symbol_key, own or term.free_symbols)) or [(1, "", ())]
        return symbols[0], not any(power.free_symbols for power in term.atoms(sympy.Pow)), symbols[1:] or [(9,)]

    terms = sorted(sympy.Add.make_args(expression), key=key)
    is_difference = [term.could_extract_minus_sign() for term in terms] == [True, False]
    return terms[::-1] if is_difference else terms


def signed(term: sympy.Expr) -> tuple[str, sympy.Expr]:
    """A term that continues a sum."""
    return (" − ", -term) if term.could_extract_minus_sign() else (" + ", term)


def typeable(character: str) -> str:
    """A character that pdflatex can set as text, or else its code point."""
    accented = character.isalpha() and unicodedata.normalize("NFD", character)[0].isascii() and ord(character) < 0x180
    is_latin = character.isascii() or 0xA0 < ord(character) < 0x100 or accented or character in "łŁœŒ"
    return character if is_latin else f"U+{ord(character):04X}"


def is_letter(name: str) -> bool:
    """Whether a name prints as one letter with any subscript, as x1 and alpha do."""
    return _indexed(name) is not None


def _symbol_key(symbol: sympy.Symbol) -> tuple[int, str, tuple[int, ...]]:
    stem = symbol.name.rstrip("0123456789_")
    numbers = tuple(int(part[:9]) for part in re.findall("[0-9]+", symbol.name))
    return RANK.get(stem, 0) if isinstance(symbol, OwnSymbol) else 0, stem, numbers


def _unprimed(name: str) -> tuple[str, int]:
    stem = name.rstrip(PRIME) or name
    return stem, len(name) - len(stem)


def _indexed(name: str) -> tuple[str, str] | None:
    """A name such as x1, alpha or u2_1 as its letter and its subscript."""
    match = INDEXED.fullmatch(name)
    if match is None or (len(match[1]) > 1 and match[1] not in LETTERS):
        return None
    return LETTERS.get(match[1], match[1]), (match[2] or "").replace("_", ",")


def _decimal(value: sympy.Rational) -> tuple[str, int] | None:
    """Digits and a power of ten, for a fraction that reads better as a decimal."""
    if value.q <= 1000 and abs(value.p) < LONGEST:
        return None
    with localcontext(prec=20) as context:
        context.clear_flags()
        spare = max(min(abs(value.p), value.q).bit_length() - 300, 0)  # Decimal is slow to read long integers
        number = Decimal(value.p >> spare) / Decimal(value.q >> spare)
        exact = not spare and not any(context.flags[flag] for flag in context.flags if flag.__name__ == "Inexact")
        if not exact and max(abs(value.p), value.q) < LONGEST:
            return None
        context.prec = 20 if exact else 7
        number = number.normalize()
        power = 0 if -5 < number.adjusted() < 7 else number.adjusted()
        return f"{number.scaleb(-power):f}" + "…" * (not exact), power


class _Shared:
    def _as_ordered_terms(self, expression: sympy.Expr, order: Any = None) -> list[sympy.Expr]:
        return ordered_terms(expression)

    def _print_Mul(self, product: sympy.Expr) -> str:
        number, rest = product.as_coeff_Mul()
        if number.is_Float and f"{abs(float(number)):.6g}" == "1":
            return self._print(rest if number > 0 else -rest)  # type: ignore[attr-defined]
        if number.is_Rational and _decimal(number):
            return self.scaled(number, rest)  # type: ignore[attr-defined]
        return super()._print_Mul(product)  # type: ignore[misc]

    def _print_Integer(self, value: sympy.Integer) -> str:
        return self._print_Rational(value)  # type: ignore[attr-defined]

    def _print_Float(self, value: sympy.Float) -> str:
        digits, _, power = f"{Decimal(str(value)):.6g}".partition("e")
        return self.scientific(digits.rstrip("0").rstrip(".") if "." in digits else digits, int(power or 0))  # type: ignore[attr-defined]


class _Text(_Shared, StrPrinter):
    def scientific(self, digits: str, power: int) -> str:
        return f"{digits}e{power}".replace("e-", "e\ue001") if power else digits

    def scaled(self, number: sympy.Rational, rest: sympy.Expr) -> str:
        return f"{self._print(number)}*{self.parenthesize(rest, PRECEDENCE['Mul'], strict=True)}"

    def _print_Rational(self, value: sympy.Rational) -> str:
        decimal = _decimal(value)
        return self.scientific(*decimal) if decimal else f"{value.p}/{value.q}" if value.q > 1 else str(value.p)

    def _print_Symbol(self, symbol: sympy.Symbol) -> str:
        name, primes = _unprimed(symbol.name)
        if indexed := _indexed(name):
            return indexed[0] + indexed[1].translate(SUBSCRIPT) + PRIME * primes
        return (f"⟨{name}⟩" if NUMERAL.fullmatch(name) else name).translate(SHIELD) + PRIME * primes

    def _print_Pow(self, power: sympy.Pow, rational: bool = False) -> str:
        base = self.parenthesize(power.base, PRECEDENCE["Pow"])
        if abs(power.exp) == sympy.S.Half:
            return f"{'1/' * (power.exp.p < 0)}√{base}"
        if power.exp.is_Integer and power.exp != -1:
            return f"{base}{str(power.exp).translate(SUPERSCRIPT)}"
        return str(super()._print_Pow(power, rational)).replace("**", "^")

    def _print_Relational(self, relation: sympy.Rel) -> str:
        sign = {"==": "=", ">=": "≥", "<=": "≤", "!=": "≠"}.get(relation.rel_op, relation.rel_op)
        return f"{self._print(relation.lhs)} {sign} {self._print(relation.rhs)}"

    def _print_Abs(self, value: sympy.Abs) -> str:
        return f"|{self._print(value.args[0])}|"

    def _print_Coefficient(self, value: Coefficient) -> str:
        text = self._print(value.args[0])
        return f"({text})" if value.args[0].is_Add or "/" in text else text

    def _print_Pi(self, _: sympy.Expr) -> str:
        return "π"

    def _print_Exp1(self, _: sympy.Expr) -> str:
        return "e"


class _Latex(_Shared, LatexPrinter):
    def scientific(self, digits: str, power: int) -> str:
        return digits.replace("…", "\\ldots ") + (f" \\cdot 10^{{{power}}}" if power else "")

    def scaled(self, number: sympy.Rational, rest: sympy.Expr) -> str:
        return f"{self._print(number)} \\, {self.parenthesize(rest, PRECEDENCE['Mul'], strict=True)}"

    def _print_Rational(self, value: sympy.Rational) -> str:
        decimal = _decimal(value)
        return self.scientific(*decimal) if decimal else str(LatexPrinter._print_Rational(self, value))

    def _print_Coefficient(self, value: Coefficient) -> str:
        return str(self.parenthesize(value.args[0], PRECEDENCE["Mul"], strict=True))

    def _print_Symbol(self, symbol: sympy.Symbol, style: str = "plain") -> str:
        name, primes = _unprimed(symbol.name)
        return "{" + _name_latex(name) + "^{" + "\\prime " * primes + "}}" if primes else _name_latex(name)


def _name_latex(name: str) -> str:
    if indexed := _indexed(name):
        return SIGNS.get(indexed[0], indexed[0]).strip() + (f"_{{{indexed[1]}}}" if indexed[1] else "")
    marks = "".join(map(_mark_latex, unicodedata.normalize("NFC", name)))
    text = re.sub(r"(\\text\{[^{}]*)\}((?:\\text\{[^{}]*\})+)", _merged, marks)
    return f"{{\\langle {text}\\rangle}}" if NUMERAL.fullmatch(name) else f"{{{text}}}"


def _mark_latex(mark: str) -> str:
    if mark in SPECIAL:
        return SPECIAL[mark]
    if not mark.isascii() and (mark in SIGNS or mark in LOWERED or mark in RAISED):
        return "{" + notation_to_latex(mark) + "}"
    return f"\\text{{{mark}}}"


def _merged(run: re.Match[str]) -> str:
    return run[1] + run[2].replace("\\text{", "").replace("}", "") + "}"
