"""Numbers and formulas as users type them. Text is parsed here, and never executed."""

import math
import re
import unicodedata
from collections.abc import Callable

import sympy
from flint import fmpq

from bvmsym.errors import InputError, TooLargeError
from bvmsym.inputs import caps

FUNCTIONS: dict[str, Callable[[sympy.Expr], sympy.Expr]] = {
    **{name: getattr(sympy, name) for name in ("sqrt", "exp", "log", "sin", "cos", "tan", "asin", "acos", "atan")},
    **{name: getattr(sympy, name) for name in ("sinh", "cosh", "tanh", "asinh", "acosh", "atanh", "erf", "erfc")},
    "ln": sympy.log,
    "abs": sympy.Abs,
    "Abs": sympy.Abs,  # as SymPy prints it
}
EXPLOSIVE = ("exp", "sinh", "cosh")

NUMBER = r"(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?"
TOKEN = re.compile(rf"\s*(?:({NUMBER})|([^\W\d]\w*)|(\*\*|[-+*/^()]))")
PLAIN = re.compile(rf"\s*([+-]?)({NUMBER})\s*")
TYPOGRAPHY = str.maketrans({"−": "-", "×": "*", "·": "*"})
RAISED = re.compile("[⁰¹²³⁴-⁹⁻⁺ᵖ]+")
VULGAR = re.compile(r"(?<!\d)(\d*)([¼½¾⅐-⅞])")


def parse(text: str, room: int = 1) -> fmpq | sympy.Expr:
    """A rational number, read exactly, or else a SymPy expression.

    `^` is a power and `x_1` or `x₁` is `x1`. `pi` is the constant; every other name, such as `E` or `lambda`,
    is a symbol. `room` multiplies the limits on length and size, for a result, which is longer than its input.
    """
    if len(text) > room * caps.EXPRESSION_LENGTH:
        raise TooLargeError(
            f"An expression of {len(text):,} characters is past the limit of {room * caps.EXPRESSION_LENGTH:,}."
        )
    text = text if text.isascii() else on_one_line(text).translate(TYPOGRAPHY)
    if plain := PLAIN.fullmatch(text):
        return -_decimal(plain[2]) if plain[1] == "-" else _decimal(plain[2])
    value = _Parser(text, room).whole()
    return fmpq(value.p, value.q) if value.is_Rational else value


def on_one_line(text: str) -> str:
    """With powers such as x⁴, and fractions such as 1½, written out."""
    text = RAISED.sub(lambda high: f"^({upright(high[0])})", text)
    return VULGAR.sub(lambda part: f"({part[1] or 0}+{upright(part[2]).replace('⁄', '/')})", text)


def upright(text: str) -> str:
    return unicodedata.normalize("NFKC", text)


def unknown_name(name: str) -> str:
    """x1 for x_1 and x₁. Any other name stays as it is."""
    return upright(name).replace("_", "") if re.fullmatch(r"x_?[0-9₀-₉]+", name) else name


def quoted(text: str) -> str:
    """Text for a message, cut short."""
    return repr(text if len(text) <= 60 else text[:57] + "...")


def _decimal(text: str) -> fmpq:
    mantissa, _, exponent = text.lower().partition("e")
    whole, _, places = mantissa.partition(".")
    if len(mantissa) > caps.DIGITS or len(exponent) > 12 or abs(int(exponent or 0)) > caps.DIGITS:
        raise TooLargeError(f"{quoted(text)} is past the limit of {caps.DIGITS:,} digits for one number.")
    return int(whole + places) * fmpq(10) ** (int(exponent or 0) - len(places))


class _Parser:
    """Recursive descent, which weighs each power and function before SymPy is allowed to work it out."""

    def __init__(self, text: str, room: int) -> None:
        self.text, self.depth, self.digits = text, 0, room * caps.DIGITS
        self.tokens: list[str] = []
        position, end = 0, len(text.rstrip())
        while position < end:
            match = TOKEN.match(text, position)
            if not match:
                raise self.error(f"{text[position:].lstrip()[0]!r} has no meaning here")
            self.tokens.append(match[0].strip().replace("**", "^"))
            position = match.end()
        self.tokens = ["", *reversed(self.tokens)]

    def error(self, cause: str) -> InputError:
        return InputError(f"Cannot read {quoted(self.text)}: {cause}.")

    def too_large(self, what: str) -> TooLargeError:
        return TooLargeError(f"{quoted(self.text)} is past the limit of {what}.")

    def take(self, *wanted: str) -> str:
        return self.tokens.pop() if self.tokens[-1] in wanted else ""

    def whole(self) -> sympy.Expr:
        value = self.sum()
        if self.tokens[-1]:
            extra = self.tokens[-1]
            raise self.error("a ')' has no '('" if extra == ")" else f"an operator such as * is missing before {extra}")
        return value

    def sum(self) -> sympy.Expr:
        terms = [self.product()]
        while operator := self.take("+", "-"):
            terms.append(self.product() if operator == "+" else -self.product())
        self.weigh(sum(math.log10(term.as_coeff_Mul()[0].q) for term in terms) / 10)
        return self.checked(sympy.Add(*terms))

    def product(self) -> sympy.Expr:
        factors = [self.signed()]
        while operator := self.take("*", "/"):
            factors.append(self.signed() if operator == "*" else self.checked(1 / self.signed()))
        self.weigh(sum(map(_digits, factors)) / 2)
        return self.checked(sympy.Mul(*factors))

    def signed(self) -> sympy.Expr:
        self.depth += 1
        if self.depth > caps.NESTING:
            raise self.too_large(f"{caps.NESTING} levels of nesting")
        if sign := self.take("+", "-"):
            value = self.signed() if sign == "+" else -self.signed()
        else:
            value = self.atom()
            if self.take("^"):
                value = self.power(value, self.signed())
        self.depth -= 1
        return value

    def power(self, base: sympy.Expr, exponent: sympy.Expr) -> sympy.Expr:
        size = _size(exponent)
        self.weigh(max(_digits(base), 0.1) * size)
        if exponent.is_Rational and exponent.q > caps.DEGREE:
            raise self.too_large(f"{caps.DEGREE} for the order of a root")
        return self.checked(base**exponent)

    def atom(self) -> sympy.Expr:
        token = self.tokens[-1]
        if not token or token in "*/^)":
            raise self.error(f"a number or a name is missing {f'before {token}' if token else 'at the end'}")
        self.tokens.pop()
        if token == "(":
            return self.bracket()
        if re.fullmatch(NUMBER, token):
            number = _decimal(token)
            return sympy.Rational(int(number.p), int(number.q))
        if self.take("("):
            if token not in FUNCTIONS:
                raise self.error(f"{token} is not one of the functions {', '.join(FUNCTIONS)}")
            argument = self.bracket()
            self.weigh(_exp_digits(argument) if token in EXPLOSIVE else 0)
            if token in EXPLOSIVE:  # exp(n log b) is worked out as a power
                self.weigh(_size(argument) * sum(_digits(log.args[0]) for log in argument.atoms(sympy.log)) / 10)
            return self.checked(FUNCTIONS[token](argument))
        if token.lower() in ("nan", "inf", "infinity", "oo"):
            raise self.error(f"{token} is not a finite number")
        return sympy.pi if token in ("pi", "π") else sympy.Symbol(unknown_name(token))

    def bracket(self) -> sympy.Expr:
        value = self.sum()
        if not self.take(")"):
            if self.tokens[-1]:
                raise self.error(f"an operator such as * is missing before {self.tokens[-1]}")
            raise self.error("a '(' is never closed")
        return value

    def weigh(self, digits: float) -> None:
        if not digits <= self.digits:
            raise self.too_large(f"{self.digits:,} digits for one number")

    def checked(self, value: sympy.Expr) -> sympy.Expr:
        if value.has(sympy.zoo, sympy.nan, sympy.oo, -sympy.oo):
            raise self.error("it divides by zero, or is infinite")
        if value.has(sympy.I) or (value.is_number and value.is_real is False):
            raise self.error("it is not a real number")
        if _degree(value) > caps.DEGREE:
            raise self.too_large(f"degree {caps.DEGREE}")
        return value


def _digits(value: sympy.Expr) -> float:
    """A bound on the digits that a power of this value multiplies."""
    if value.is_Rational:
        return math.log10(max(abs(value.p), value.q))
    if value.is_Pow and value.exp.is_number:
        return _digits(value.base) * _size(value.exp)
    if isinstance(value, sympy.exp):
        return _exp_digits(value.exp)
    parts = [_digits(part) for part in value.args] or [0.5 if value.is_number else 0]
    return sum(parts) if value.is_Mul else max(parts) + math.log10(len(parts))


def _exp_digits(argument: sympy.Expr) -> float:
    """A large multiple of a symbol is a choice of units, and its exponential is never worked out."""
    return _size(argument) / math.log(10) if argument.is_number else math.log10(1 + _size(argument))


def _size(value: sympy.Expr) -> float:
    """The magnitude of a number, or of the numbers that a formula adds and multiplies by."""
    if value.is_number:
        return float(abs(value.evalf(15)))
    parts = [_size(part) for part in value.args] if value.is_Add or value.is_Mul else [1.0]
    return math.prod(parts) if value.is_Mul else sum(parts)


def _degree(value: sympy.Expr) -> float:
    if value.is_number:
        return 0
    if value.is_Pow and value.exp.is_number:
        return _degree(value.base) * max(_size(value.exp), 1)
    parts = [_degree(part) for part in value.args] or [1]
    return sum(parts) if value.is_Mul else max(parts)
