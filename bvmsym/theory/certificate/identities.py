"""Numbers kept as the arithmetic that made them, and the proof that one is zero.

Interval arithmetic shows that a number is not zero. To show that it is, write it as a ratio of polynomials in its
symbols, exponentials, roots and other functions, and use the relations among those. So the spelling does not matter.
"""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import reduce
from typing import Literal, TypeVar

import sympy
from flint import arb, ctx, fmpq, fmpq_mpoly, fmpq_mpoly_ctx

from bvmsym.theory.certificate.quotients import Quotient

Value = TypeVar("Value")
Point = Mapping[sympy.Symbol, sympy.Expr]


@dataclass(frozen=True, eq=False)
class Atom:
    """A number whose rational powers are leaves. A root of it obeys the relation that `equals` gives."""

    meaning: sympy.Expr
    age: int
    """An atom is made from older ones alone."""
    equals: Node | fmpq | None = None


FIRST = fmpq(1)


class Node:
    """The sum or the product of its parts, the inverse of its one part, or a power of an atom."""

    __slots__ = ("atom", "parts", "power", "rule")

    def __init__(
        self, rule: Literal["+", "*", "/", "^"], *parts: Node | fmpq, atom: Atom | None = None, power: fmpq = FIRST
    ) -> None:
        self.rule, self.parts, self.atom, self.power = rule, parts, atom, power

    def below(self, known: Mapping[Node, object]) -> Iterator[Node]:
        """The nodes that it is made from and that are not known, each after its parts. A long sum is deep."""
        pending, seen = [(self, False)], set()
        while pending:
            node, is_ready = pending.pop()
            if is_ready:
                yield node
            elif node not in seen and node not in known:
                seen.add(node)
                pending += [(node, True), *((part, False) for part in node.parts if isinstance(part, Node))]

    def fold(
        self, known: dict[Node, Value], constant: Callable[[fmpq], Value], join: Callable[[Node, list[Value]], Value]
    ) -> Value:
        for node in self.below(known):
            known[node] = join(node, [known[p] if isinstance(p, Node) else constant(p) for p in node.parts])
        return known[self]


class Intervals:
    """Enclosures of numbers at one point, to one precision."""

    def __init__(self, point: Point, bits: int) -> None:
        self.point, self.bits = point, bits
        self._known: dict[Node, arb] = {}

    def __call__(self, node: Node) -> arb:
        with ctx.workprec(self.bits):
            return node.fold(self._known, arb, self._join)

    def narrow(self, node: Node, enclosure: arb) -> None:
        """Keep a closer enclosure than the node's parts give."""
        self._known[node] = enclosure

    def power(self, atom: Atom, power: fmpq) -> arb:
        digits = self.bits * 3 // 10
        raised = sympy.Pow(atom.meaning, sympy.Rational(int(power.p), int(power.q)), evaluate=False)
        value = raised.evalf(digits + 10, subs={s: self.point[s] for s in raised.free_symbols} or None)
        if not value.is_Float:
            return arb(0) if value == 0 else arb.nan()
        negative, mantissa, exponent, _ = value._mpf_
        return (-1) ** negative * arb((int(mantissa), exponent)) * arb(1, arb(10) ** -digits)

    def _join(self, node: Node, parts: list[arb]) -> arb:
        if node.atom is not None:
            return self.power(node.atom, node.power)
        return 1 / parts[0] if node.rule == "/" else reduce(operator.add if node.rule == "+" else operator.mul, parts)


class Polynomials:
    """One number as a ratio of polynomials. Each atom has one variable, of which all its leaves are whole powers."""

    def __init__(self, number: Node, intervals: Intervals) -> None:
        self.intervals = intervals
        self.units: dict[Atom, fmpq] = {}
        self._gather(number)
        # The youngest variable leads, so that division by a relation lowers the power of its root.
        self.atoms = sorted(self.units, key=lambda atom: -atom.age)
        self.ring = fmpq_mpoly_ctx.get(("t", len(self.atoms)), "lex")
        self._known: dict[Node, Quotient] = {}
        self.variables: dict[Atom, Quotient] = {}
        self.relations: dict[int, fmpq_mpoly] = {}
        for place, atom in reversed(list(enumerate(self.atoms))):
            # For a root of N/D, the variable is D times the root, so that its relation is between polynomials.
            t, order = self.ring.gen(place), self.units[atom].q
            base = self._quotient(fmpq(1) if atom.equals is None else atom.equals)
            self.variables[atom] = Quotient(t, base.below)
            if atom.equals is not None:
                self.relations[place] = t**order - base.above * base.denominator ** (order - 1)
        self.ratio = self._quotient(number)

    def enclosure(self, intervals: Intervals) -> arb:
        """Equal terms have cancelled in the numerator, so this shows what is left of 1 − tanh(5000)."""
        with ctx.workprec(intervals.bits):
            below = (self._enclose(factor.polynomial, intervals) ** k for factor, k in self.ratio.below.items())
            return self._enclose(self.ratio.above, intervals) / math.prod(below)

    def is_zero(self, polynomial: fmpq_mpoly) -> bool:
        """Whether the relations prove it zero."""
        for place in sorted(self.relations):
            polynomial %= self.relations[place]
        roots = [place for place in sorted(self.relations) if polynomial.degrees()[place] > 0]
        if not roots:
            return bool(polynomial.is_zero())
        t, free = self.ring.gen(roots[0]), polynomial.subs({roots[0]: 0})
        rest = (polynomial - free) / t
        # One root may be a product of others. A + Bt is zero where A² − B²t² is and A − Bt is not.
        if self.units[self.atoms[roots[0]]].q == 2 and not self._enclose(free - rest * t, self.intervals).contains(0):
            return self.is_zero(free**2 - (rest * t) ** 2)
        return self.is_zero(free) and self.is_zero(rest)

    def _gather(self, number: Node | fmpq | None) -> None:
        for node in number.below({}) if isinstance(number, Node) else ():
            if (atom := node.atom) is not None:
                if atom not in self.units:
                    self.units[atom] = fmpq(0 if atom.equals is None else 1)
                    self._gather(atom.equals)
                unit, power = self.units[atom], node.power
                self.units[atom] = fmpq(math.gcd(unit.p, power.p), math.lcm(unit.q, power.q))

    def _quotient(self, number: Node | fmpq) -> Quotient:
        if isinstance(number, Node):
            return number.fold(self._known, self._quotient, self._join)
        return Quotient(self.ring.constant(number))

    def _join(self, node: Node, parts: list[Quotient]) -> Quotient:
        if node.atom is not None:
            return self.variables[node.atom] ** int((node.power / self.units[node.atom]).p)
        return (
            parts[0].inverse() if node.rule == "/" else (Quotient.sum if node.rule == "+" else Quotient.product)(parts)
        )

    def _enclose(self, polynomial: fmpq_mpoly, intervals: Intervals) -> arb:
        values: dict[int, arb] = {}

        def at_values(part: fmpq_mpoly) -> arb:
            terms = (math.prod(values[i] ** k for i, k in enumerate(ks) if k) * arb(c) for ks, c in part.terms())
            return sum(terms, arb(0))

        with ctx.workprec(intervals.bits):
            for place, atom in reversed(list(enumerate(self.atoms))):
                values[place] = intervals.power(atom, self.units[atom]) * at_values(self.variables[atom].denominator)
            return at_values(polynomial)
