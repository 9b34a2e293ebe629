"""One spelling for the argument of an exponential, so that equal exponentials split into the same factors."""

from collections.abc import Iterator, Sequence

import sympy


def logarithm(value: sympy.Expr) -> sympy.Expr:
    """With that of a rational number written by its primes."""
    return sympy.expand_log(sympy.log(value), factor=True)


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
