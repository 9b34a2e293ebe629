"""Rewrites that keep a formula right in floats: at log cosh 712, and at a zero count with zero mean."""

from collections.abc import Collection
from functools import lru_cache

import sympy


class LogCosh(sympy.Function):
    def fdiff(self, argindex: int = 1) -> sympy.Expr:
        return Tanh(self.args[0])


class Tanh(sympy.Function):
    """tanh, whose derivative is not 1 - tanh², which loses every digit far out."""

    def fdiff(self, argindex: int = 1) -> sympy.Expr:
        return 4 * Expit(2 * self.args[0]) * Expit(-2 * self.args[0])


class Softplus(sympy.Function):
    def fdiff(self, argindex: int = 1) -> sympy.Expr:
        return Expit(self.args[0])


class Expit(sympy.Function):
    def fdiff(self, argindex: int = 1) -> sympy.Expr:
        return self * Expit(-self.args[0])


class Times(sympy.Function):
    """A product that is zero when its first factor is, even where the second is infinite."""


@lru_cache(maxsize=4096)
def stable(formula: sympy.Expr) -> sympy.Expr:
    """Replace the functions that overflow. Differentiating the result gives stable derivatives too."""

    def rewritten(part: sympy.Expr) -> sympy.Expr:
        if isinstance(part, sympy.log):
            inner = part.args[0]
            if isinstance(inner, sympy.cosh):
                return LogCosh(inner.args[0])
            if inner.is_Add and isinstance(inner - 1, sympy.exp):
                return Softplus((inner - 1).exp)
        elif part.is_Pow and part.exp.is_negative and part.base.is_Add and isinstance(part.base - 1, sympy.exp):
            return Expit(-(part.base - 1).exp) ** -part.exp
        return part

    return formula.replace(lambda part: isinstance(part, sympy.log) or part.is_Pow, rewritten)


def guarded(formula: sympy.Expr, data: Collection[sympy.Symbol]) -> sympy.Expr:
    """Let a factor made of data alone switch off the singular factor beside it, as y does in y log μ."""
    terms = []
    for term in sympy.Add.make_args(formula):
        switch = [f for f in sympy.Mul.make_args(term) if f.free_symbols and f.free_symbols <= set(data)]
        rest = sympy.Mul(*(factor for factor in sympy.Mul.make_args(term) if factor not in switch))
        singular = rest.has(sympy.log) or any(power.exp.is_negative for power in rest.atoms(sympy.Pow))
        terms.append(Times(sympy.Mul(*switch), rest) if switch and singular else term)
    return sympy.Add(*terms)
