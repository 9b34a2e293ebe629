"""Sums as a mathematician writes them: by their scales, with signs and common factors drawn out."""

import math
from collections.abc import Iterable, Mapping
from typing import TypeAlias

import sympy

from bvmsym.present.documents.document import Math
from bvmsym.present.documents.expressions import Coefficient, expression_to_text, ordered_terms
from bvmsym.symbols import OwnSymbol

Size: TypeAlias = sympy.Expr
"""A monomial in σ and γ."""


def size_text(size: Size) -> str:
    """As notation, with a slash and never a built-up fraction."""
    return expression_to_text(size).replace(" ", "")


def series(terms: Mapping[Size, sympy.Expr], start: sympy.Expr = sympy.S.Zero, is_whole: bool = True) -> Math:
    """start + σ²(a + b) − ..., where the monomial 1 stands for itself."""
    parts = [(False, Math(start))] * bool(start != 0)
    for size, value in terms.items():
        if value != 0:
            parts += [_scaled(size, value)] if size != 1 else [_unsigned(term) for term in ordered_terms(value)]
    return _signed_sum(parts + [(False, Math("…"))] * (not is_whole))


def weighted_sum(weights: Iterable[sympy.Expr], forms: Iterable[sympy.Expr | Math]) -> Math:
    """With each form that is itself a sum in brackets."""
    parts = []
    pairs = [(weight, form) for weight, form in zip(weights, forms, strict=True) if weight != 0]
    for weight, form in pairs:
        is_negative, size = _unsigned(weight)
        is_plain = isinstance(form, Math) or form.is_Symbol or (len(pairs) == 1 and weight == 1)
        parts.append((is_negative, times(size.parts[0], form if is_plain else bracketed(form))))
    return _signed_sum(parts)


def bracketed(value: sympy.Expr | Math) -> Math:
    return Math("(", value, ")")


def over(value: sympy.Expr, size: Size) -> Math:
    return Math(bracketed(value) if value.is_Add or sympy.denom(value) != 1 else value, f"/{size_text(size)}")


def _unsigned(term: sympy.Expr) -> tuple[bool, Math]:
    is_negative = not term.is_Add and term.could_extract_minus_sign()
    return is_negative, Math(-term if is_negative else term)


def times(factor: sympy.Expr, *rest: object) -> Math:
    is_one = factor == 1 or (factor.is_Float and f"{float(factor):.6g}" == "1")
    return Math(*() if is_one else (Coefficient(factor, evaluate=False), " "), *rest)


def _scaled(size: Size, value: sympy.Expr) -> tuple[bool, Math]:
    text, terms = size_text(size), sympy.Add.make_args(value)
    text = f"({text})" if "/" in text else text
    is_negative = all(term.could_extract_minus_sign() for term in terms)
    own = [symbol for symbol in value.free_symbols if isinstance(symbol, OwnSymbol)]
    pairs = [(-term if is_negative else term).as_independent(*own, as_Add=False) for term in terms]
    if len(pairs) == 1:
        return is_negative, times(pairs[0][0], text, *(" ", pairs[0][1]) * (pairs[0][1] != 1))
    common = common_factor([factor for factor, _ in pairs])
    return is_negative, times(common, text + " (", sympy.Add(*(factor / common * rest for factor, rest in pairs)), ")")


def common_factor(factors: list[sympy.Expr]) -> sympy.Expr:
    """What they all hold: a whole number, a denominator, and anything irrational."""
    numbers, others = zip(*(factor.as_coeff_Mul(rational=True) for factor in factors), strict=True)
    shared = sympy.Rational(math.gcd(*(number.p for number in numbers)), math.gcd(*(number.q for number in numbers)))
    return shared * (others[0] if len(set(others)) == 1 else 1) if shared.q < 1000 else sympy.S.One


def _signed_sum(parts: list[tuple[bool, Math]]) -> Math:
    if not parts:
        return Math("0")
    signs = ["−" * parts[0][0], *(" − " if is_negative else " + " for is_negative, _ in parts[1:])]
    return Math(*(piece for sign, (_, part) in zip(signs, parts, strict=True) for piece in (sign, part) if piece != ""))
