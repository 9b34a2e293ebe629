"""One spelling for the argument of an exponential or a logarithm, so that equal ones split into the same parts."""

from collections.abc import Callable, Iterator, Sequence

import sympy


def logarithm(value: sympy.Expr) -> sympy.Expr:
    """With that of a rational number written by its primes."""
    return sympy.expand_log(sympy.log(value), factor=True)


def positive_factors(value: sympy.Expr, sign: Callable[[sympy.Expr], int]) -> list[tuple[sympy.Expr, sympy.Expr]]:
    """A positive value as a product of powers, each with its base. Sums are put over one denominator, not factored."""
    if sign(value) <= 0:
        raise ZeroDivisionError(sympy.log(value))
    powers = []
    for side, part in zip((1, -1), sympy.expand_power_exp(value).as_numer_denom(), strict=True):
        for base, power in (factor.as_base_exp() for factor in sympy.Mul.make_args(part)):
            content, rest = base.as_content_primitive()
            whole = [*sympy.factorrat(abs(content), limit=1000).items(), (sign(rest) * rest, 1)]
            powers += [(sympy.S(factor), side * power * k) for factor, k in whole if factor != 1]
    return powers


def independent_terms(value: sympy.Expr) -> Iterator[sympy.Expr]:
    """Terms that add up to the value: monomials and partial fractions in its symbols, times its other factors."""
    for term in sympy.Add.make_args(sympy.expand(value)):
        rational, other = (
            sympy.Mul(*side) for side in sympy.sift(sympy.Mul.make_args(term), _is_rational, binary=True)
        )
        yield from (part * other for part in _fractions(rational, sorted(rational.free_symbols, key=str)))


def _is_rational(value: sympy.Expr) -> bool:
    is_arithmetic = value.is_Add or value.is_Mul or (value.is_Pow and value.exp.is_Integer)
    return bool(value.is_Symbol or value.is_Rational or (is_arithmetic and all(map(_is_rational, value.args))))


def _fractions(value: sympy.Expr, symbols: Sequence[sympy.Symbol]) -> Iterator[sympy.Expr]:
    """Partial fractions in the first symbol, whose coefficients are split likewise in the others."""
    if not symbols or value.is_polynomial():
        yield from sympy.Add.make_args(sympy.expand(value))
        return
    x = symbols[0]
    for term in sympy.Add.make_args(sympy.apart(value, x) if value.has(x) else value):
        above, below = sympy.fraction(sympy.cancel(term))
        pole = sympy.Mul(*(factor**power for factor, power in sympy.factor_list(below)[1] if factor.has(x)))
        constant = sympy.cancel(below / pole)
        for (power,), coefficient in sympy.Poly(above, x).terms():
            yield from (part * x**power / pole for part in _fractions(coefficient / constant, symbols[1:]))
