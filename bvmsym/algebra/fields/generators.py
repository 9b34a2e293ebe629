"""What the variables of the polynomial ring stand for: parameters, square roots of primes, and other functions."""

import operator
from collections.abc import Mapping
from functools import reduce
from typing import TypeAlias

import mpmath
import sympy
from flint import fmpq, fmpq_mpoly

from bvmsym.algebra.fields.digits import precision
from bvmsym.algebra.fields.field import OutsideFieldError
from bvmsym.algebra.fields.ratios import GENERATORS, ONE, RING, Ratio
from bvmsym.algebra.fields.simplified import simplifies_away
from bvmsym.errors import PrecisionError

OPAQUE = 10  # constants with no known relations, past which exact inverses grow too long
ROOTS = 8
DEGREE = 200
DEGREES_OF_E = (4, 40)  # while there is room for more constants, and after that
DIGITS = (40, 300, 2500)

Value: TypeAlias = fmpq | mpmath.mpf


class Generators:
    def __init__(self, witness: Mapping[sympy.Symbol, sympy.Expr]) -> None:
        self.witness = witness
        self.meanings: list[sympy.Expr] = []
        self.values: list[sympy.Expr] = []
        self.squares: dict[int, fmpq_mpoly] = {}

    def convert(self, value: sympy.Expr, create: bool = True) -> Ratio | fmpq:
        if value.is_Rational:
            return fmpq(value.p, value.q)
        if value.is_Add or value.is_Mul:
            return reduce(operator.add if value.is_Add else operator.mul, (self.convert(v, create) for v in value.args))
        base, power = value.as_base_exp()
        # In powers of e, tanh 17 + tanh 19 has 70 terms once it is in lowest terms. So steep exponentials stand apart.
        degree = DEGREES_OF_E[self._opaque >= OPAQUE - 2] if base is sympy.E else DEGREE
        for known in self.meanings if power.is_Rational and not base.free_symbols else ():
            # SymPy writes exp(1/2)**6 as exp(3), which must come back as the same element.
            known_base, known_power = known.as_base_exp()
            if known_base == base and (times := power / known_power).is_Integer and abs(times) <= degree:
                return self._generator(known, create) ** int(times)
        if power.is_Rational and power != 1 and abs(power.p) <= degree:
            if power.q == 2 and base.is_Integer and 0 < base < 10**24:
                primes = sympy.factorint(base).items()
                roots = [self._generator(sympy.sqrt(prime), create) ** count for prime, count in primes]
                return reduce(operator.mul, roots) ** power.p
            root = (
                self.convert(base, create)
                if power.q == 1
                else self._generator(base ** sympy.Rational(1, power.q), create)
            )
            return root**power.p
        return self._generator(value, create)

    def written(self, polynomial: fmpq_mpoly) -> sympy.Expr:
        terms = (
            sympy.Mul(
                sympy.Rational(int(c.p), int(c.q)),
                *(m ** int(k) for m, k in zip(self.meanings, powers, strict=False) if k),
            )
            for powers, c in polynomial.terms()
        )
        return sympy.Add(*terms)

    def varies(self, polynomial: fmpq_mpoly) -> bool:
        """Whether it depends on a parameter."""
        return any(k > 0 and m.free_symbols for m, k in zip(self.meanings, polynomial.degrees(), strict=False))

    def value(self, polynomial: fmpq_mpoly) -> Value:
        """At the witness: an exact rational, or an mpmath number good to 20 digits. It is zero only if proved so."""
        known: dict[str | int, fmpq] = {i: fmpq(v.p, v.q) for i, v in enumerate(self.values) if v.is_Rational}
        left = polynomial.subs(known) if known else polynomial
        if left.is_constant():
            return left.leading_coefficient() if left else fmpq(0)
        with precision(DIGITS[0]):
            values = [
                mpmath.mpf(v.evalf(DIGITS[0] + 10)) if k > 0 else 1
                for v, k in zip(self.values, left.degrees(), strict=False)
            ]
            terms = [
                mpmath.fprod(v ** int(k) for v, k in zip(values, powers, strict=False)) * int(c.p) / int(c.q)
                for powers, c in left.terms()
            ]
            if total := _clear_sum(terms):
                return total
        # SymPy gathers the terms that are equal, as exp(5)·exp(7) and exp(12) are, which may hide far smaller ones.
        if (gathered := sympy.expand(self.written(left).xreplace(self.witness))).is_Rational:
            return fmpq(gathered.p, gathered.q)
        for digits in DIGITS[1:]:
            with precision(digits):
                if total := _clear_sum([mpmath.mpf(term.evalf(digits + 10)) for term in sympy.Add.make_args(gathered)]):
                    return total
            if digits == DIGITS[1] and _is_zero(gathered):
                return fmpq(0)
        raise PrecisionError(
            f"Cannot tell whether {str(self.written(left))[:200]} is zero: it vanishes to {DIGITS[-1]} digits, and no "
            "proof was found.\nWrite the input in a simpler form."
        )

    @property
    def _opaque(self) -> int:
        return sum(not m.is_Symbol for m in self.meanings) - len(self.squares)

    @precision()
    def _generator(self, meaning: sympy.Expr, create: bool) -> Ratio:
        if meaning not in self.meanings:
            is_root = (
                meaning.is_Pow and meaning.exp == sympy.S.Half and meaning.base.is_Integer and meaning.base < 10**24
            )
            full = len(self.squares) >= ROOTS if is_root else not meaning.is_Symbol and self._opaque >= OPAQUE
            if not create or full or len(self.meanings) == GENERATORS or meaning.free_symbols - self.witness.keys():
                raise OutsideFieldError(meaning)
            value = meaning.xreplace(self.witness)
            if not value.evalf(20).is_real:
                raise ZeroDivisionError(meaning)
            if is_root:
                self.squares[len(self.meanings)] = RING.gen(len(self.meanings)) ** 2 - meaning.base.p
            self.meanings.append(meaning)
            self.values.append(value)
        return Ratio(RING.gen(self.meanings.index(meaning)), ONE, self.squares)


def _clear_sum(terms: list[mpmath.mpf]) -> mpmath.mpf | None:
    """The sum, where it keeps 20 digits."""
    total = mpmath.fsum(terms)
    return total if abs(total) > mpmath.fsum(terms, absolute=True) * mpmath.mpf(10) ** (22 - mpmath.mp.dps) else None


def _is_zero(value: sympy.Expr) -> bool:
    if value.is_algebraic:
        return bool(sympy.minimal_polynomial(value).is_Symbol)
    return simplifies_away(value.rewrite(sympy.exp))
