"""Rewrites that keep a formula right in floats: at log cosh 712, far in a link's tail, and at a zero count.

Sums that cancel become single functions, and a logarithm is taken before its argument can overflow.
"""

from collections.abc import Collection
from functools import lru_cache, reduce

import sympy
from sympy import Add, Expr, Mul, exp, log

from bvmsym.formulas.special import (
    Acot,
    Expit,
    Expm1,
    Log1p,
    LogAddExp,
    LogCosh,
    LogExponentialCdf,
    LogGumbelCdf,
    LogNormalCdf,
    LogSoftplus,
    Softplus,
    Times,
)

EXPONENTIAL = (exp, sympy.cosh, sympy.sinh, sympy.erfc, Expit, Expm1, Softplus)
"""The functions that can overflow or underflow at a moderate argument."""


@lru_cache(maxsize=4096)
def stable(formula: Expr) -> Expr:
    """The same function. Differentiating the result gives stable derivatives too."""
    if formula.is_Atom:
        return formula
    parts = tuple(map(stable, formula.args))
    if isinstance(formula, log):
        return _log(parts[0])
    value = formula if parts == formula.args else formula.func(*parts)
    if value.is_number:
        return value
    if value.is_Add and len(value.args) == 2:
        return _uncancelled(*value.args) or _uncancelled(*value.args[::-1]) or value
    if value.is_Pow and value.exp.is_negative:
        return _logistic(value)
    return _bounded_product(value) if value.is_Mul else value


def guarded(formula: Expr, data: Collection[sympy.Symbol]) -> Expr:
    """Let a factor made of data alone switch off the infinite factor beside it, as y does in y log μ."""
    terms = []
    for term in Add.make_args(formula):
        switch = [f for f in Mul.make_args(term) if f.free_symbols and f.free_symbols <= set(data)]
        rest = Mul(*(factor for factor in Mul.make_args(term) if factor not in switch))
        singular = rest.has(sympy.Function) or any(power.exp.is_negative for power in rest.atoms(sympy.Pow))
        terms.append(Times(Mul(*switch), rest) if switch and singular else term)
    return Add(*terms)


def _scaled(term: Expr) -> tuple[Expr, Expr]:
    """The term's numerical factor, and the rest."""
    return term.as_independent(*term.free_symbols, as_Add=False) if term.free_symbols else (term, sympy.S.One)


def _uncancelled(first: Expr, second: Expr) -> Expr | None:
    """first + second in one piece, where the two can cancel."""
    (a, f), (b, g) = _scaled(first), _scaled(second)
    ratio = b / a
    if isinstance(g, exp) and (f == 1 or isinstance(f, exp)) and ratio.is_negative:
        return -first * Expm1(g.exp + log(-ratio) - (0 if f == 1 else f.exp))
    if isinstance(g, Softplus) and first + b * g.args[0] == 0:
        return b * Softplus(-g.args[0])
    if f != 1:
        angle = _hyperbolic_angle(f, ratio * g)
        return None if angle is None else a * angle[0] * exp(angle[1])
    if isinstance(g, sympy.atan) and abs(ratio) == 2 / sympy.pi:
        return 2 * a / sympy.pi * Acot(-sympy.sign(ratio) * g.args[0])
    if isinstance(g, Expit) and ratio == -1:
        return a * Expit(-g.args[0])
    if isinstance(g, sympy.erfc) and ratio == -sympy.S.Half:
        return a / 2 * sympy.erfc(-g.args[0], evaluate=False)
    if isinstance(g, sympy.erf) and abs(ratio) == 1:
        return a * sympy.erfc(-ratio * g.args[0], evaluate=False)
    if isinstance(g, sympy.tanh) and abs(ratio) == 1:
        return 2 * a * Expit(2 * ratio * g.args[0])
    above, below = sympy.fraction(g)
    angle = _hyperbolic_angle(below, ratio * above)
    return None if angle is None else 2 * a * Expit(2 * angle[1])


def _hyperbolic_angle(root: Expr, leg: Expr) -> tuple[Expr, Expr] | None:
    """r and θ, where the root is r cosh θ and the leg is r sinh θ."""
    if not (root.is_Pow and root.exp == sympy.S.Half and sympy.count_ops(root) < 20):
        return None
    square = root.base - leg**2
    square = square if square.is_number or not square.is_polynomial() else sympy.expand(square)
    if not (square.is_number and square.is_positive):
        return None
    return sympy.sqrt(square), sympy.asinh(leg / sympy.sqrt(square))


def _logistic(power: Expr) -> Expr:
    """(a + b eᶻ)⁻ᵏ."""
    a, rest = power.base.as_independent(*power.free_symbols, as_Add=True)
    b, rising = _scaled(rest)
    if isinstance(rising, exp) and a.is_positive and b.is_positive:
        return (Expit(-rising.exp - log(b / a)) / a) ** -power.exp
    return power


def _bounded_product(product: Expr) -> Expr:
    """eᶻ beside a power of Expit, which would be infinity times zero."""
    rising = [factor for factor in product.args if isinstance(factor, exp)]
    falling = [factor for factor in product.args if isinstance(factor.as_base_exp()[0], Expit)]
    if len(rising) != 1 or len(falling) != 1:
        return product
    (base, power), rest = falling[0].as_base_exp(), product / rising[0] / falling[0]
    if rising[0].exp + base.args[0] == 0:
        return rest * Expit(-base.args[0]) * base ** (power - 1)
    return rest * exp(rising[0].exp + _log(falling[0]))


def _log(z: Expr) -> Expr:
    """Of a value that is positive."""
    if isinstance(z, Softplus):
        return LogSoftplus(z.args[0])
    if not z.has(*EXPONENTIAL) or z.is_number:
        excess = z - 1
        return Log1p(excess) if z.is_Add and 1 in z.args and excess.is_nonnegative and not excess.is_Atom else log(z)
    if isinstance(z, exp):
        return z.exp
    if isinstance(z, sympy.cosh):
        return LogCosh(z.args[0])
    if isinstance(z, sympy.sinh):
        return z.args[0] - log(2) + LogExponentialCdf(2 * z.args[0])
    if isinstance(z, Expit):
        return -Softplus(-z.args[0])
    if isinstance(z, sympy.erfc):
        return log(2) + LogNormalCdf(-sympy.sqrt(2) * z.args[0])
    if isinstance(z, Expm1):
        return z.args[0] + _log_exponential_cdf(z.args[0])
    if isinstance(-z, Expm1):
        return _log_exponential_cdf(-(-z).args[0])
    if z.is_Pow and (z.base.is_positive or z.exp.is_even is False):
        return z.exp * _log(z.base)
    if z.is_Mul:
        number, rest = _scaled(z)
        factors = [factor for factor in (abs(number), number / abs(number), *Mul.make_args(rest)) if factor != 1]
        positive, others = sympy.sift(factors, lambda factor: bool(factor.is_positive), binary=True)
        if positive:
            return Add(*map(_log, positive), _log(Mul(*others)))
    if z.is_Add and all(term.is_positive for term in z.args):
        return reduce(_log_add, map(_log, z.args))
    return log(z)


def _log_exponential_cdf(z: Expr) -> Expr:
    number, rest = _scaled(z)
    return LogGumbelCdf(rest.exp + log(number)) if isinstance(rest, exp) and number > 0 else LogExponentialCdf(z)


def _log_add(a: Expr, b: Expr) -> Expr:
    return a + Softplus(b - a) if a.is_number else LogAddExp(a, b)
