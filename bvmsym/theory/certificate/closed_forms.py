"""The certificate's own kind of number: any real closed form, in any number of symbols, roots and functions."""

from __future__ import annotations

import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal, TypeAlias, cast

import numpy as np
import sympy
from flint import fmpq
from numpy.typing import NDArray

from bvmsym.algebra.fields.field import Entries, Field
from bvmsym.algebra.fields.rationals import RATIONALS
from bvmsym.algebra.fields.simplified import simplifies_away
from bvmsym.arrays import Mask
from bvmsym.errors import PrecisionError
from bvmsym.theory.certificate.exponents import independent_terms, logarithm, positive_factors
from bvmsym.theory.certificate.identities import Atom, Intervals, Node, Point, Polynomials

BITS = (256, 2048, 16384)
REWRITTEN = {
    **dict.fromkeys((sympy.sinh, sympy.cosh, sympy.tanh), sympy.exp),
    **dict.fromkeys((sympy.asinh, sympy.atanh), sympy.log),
    sympy.erfc: sympy.erf,
}


class Number(Node):
    """An element that is not identically zero. A rational one is a plain FLINT rational."""

    __slots__ = ("field", "varies")
    field: ClosedForms
    varies: bool

    def __add__(self, other: Element | int) -> Element:
        return self.field.sum(self, fmpq(other) if isinstance(other, int) else other)

    def __mul__(self, other: Element | int) -> Element:
        return self.field.times(self, other)

    def __neg__(self) -> Element:
        return self * -1

    def __sub__(self, other: Element) -> Element:
        return self + -other

    def __rsub__(self, other: Element) -> Element:
        return -self + other

    def __truediv__(self, other: Element | int) -> Element:
        return self * (fmpq(1) / other)

    def __rtruediv__(self, other: Element | int) -> Element:
        return self.field.inverse(self) * other

    def __pow__(self, power: int) -> Element:
        return self.field.times(*[self if power > 0 else 1 / self] * abs(power))

    __radd__, __rmul__ = __add__, __mul__


Element: TypeAlias = Number | fmpq


class ClosedForms(Field):
    """Signs are those at `point`, and so hold around it, unless the number vanishes there alone. That is a tie."""

    zero, one = RATIONALS.zero, RATIONALS.one

    def __init__(self, point: Point) -> None:
        self.point, self.has_parameters = point, bool(point)
        self.ties: list[Number] = []
        """Those that a decision rested on."""
        nearby = {s: value + sympy.Rational(1, 10**9 + 7919 * k * k + 7) for k, (s, value) in enumerate(point.items())}
        self._here, self._nearby = ([Intervals(at, bits) for bits in BITS] for at in (point, nearby))
        self._read: dict[sympy.Expr, Element] = {}
        self._written: dict[Node, sympy.Expr] = {}
        self._logarithms: list[tuple[Element, Element]] = []
        self._atoms: dict[tuple[object, Element], Atom] = {}

    def sum(self, *terms: Element) -> Element:
        total = self._node("+", sum((term for term in terms if not isinstance(term, Number)), self.zero), terms)
        if not isinstance(total, Number) or total.rule != "+" or not self._here[0](total).contains(0):
            return total
        rough, fine, _ = self._nearby if total.varies else self._here
        if not rough(total).contains(0):
            return total
        expanded = Polynomials(total, rough)
        if expanded.is_zero(expanded.ratio.above):
            return self.zero
        for intervals in (*self._here, fine):
            if (closer := expanded.enclosure(intervals)).is_finite() and not closer.contains(0):
                intervals.narrow(total, closer)
        return self.zero if fine(total).contains(0) and simplifies_away(self.to_sympy(total)) else total

    def times(self, *factors: Element | int) -> Element:
        constant = math.prod((factor for factor in factors if not isinstance(factor, Number)), start=self.one)
        return self._node("*", fmpq(constant), factors) if constant else self.zero

    def inverse(self, number: Number) -> Element:
        """It may be infinite at the point. It then has no sign, but an identity around the point can hold it."""
        if number.rule == "*":  # this keeps a denominator's factors apart
            return self.times(*(self.one / cast(Element, part) for part in number.parts))
        return self._adopt(Number("/", number), number.varies)

    def element(self, value: object) -> Element:
        if isinstance(value, Number):
            return value
        if not isinstance(value, sympy.Expr) or value.is_Rational:
            return RATIONALS.element(value)
        if value not in self._read:
            self._read[value] = self._convert(value)
        return self._read[value]

    def contains(self, value: sympy.Expr) -> bool:
        return value.free_symbols <= self.point.keys()

    def to_sympy(self, element: Element) -> sympy.Expr:
        def join(node: Node, parts: list[sympy.Expr]) -> sympy.Expr:
            if node.atom is not None:
                return node.atom.meaning ** RATIONALS.to_sympy(node.power)
            return 1 / parts[0] if node.rule == "/" else (sympy.Add if node.rule == "+" else sympy.Mul)(*parts)

        if isinstance(element, Number):
            return element.fold(self._written, RATIONALS.to_sympy, join)
        return RATIONALS.to_sympy(element)

    def to_floats(self, entries: Entries) -> NDArray[np.float64]:
        values = [self._here[0](entry) if isinstance(entry, Number) else entry for entry in entries.flat]
        return np.reshape([float(value) for value in values], entries.shape)

    def sign(self, element: Element) -> int:
        if not isinstance(element, Number):
            return int(element > 0) - int(element < 0)
        for intervals in self._here:
            if not (value := intervals(element)).contains(0):
                return 1 if value > 0 else -1
            if element.varies and not ClosedForms({}).element(self.to_sympy(element).xreplace(self.point)):
                self.ties.append(element)
                return 0
        raise PrecisionError(
            f"Cannot tell whether {str(self.to_sympy(element))[:200]} is zero.\nWrite the input in a simpler form."
        )

    def signs(self, entries: Entries) -> NDArray[np.int8]:
        signs, filled = np.zeros(entries.shape, dtype=np.int8), entries.astype(bool)
        signs[filled] = [self.sign(entry) for entry in entries[filled]]
        return signs

    def nonnegative(self, entries: Entries) -> Mask:
        """A weak inequality that is tight at the point is no tie: the point is then on the edge of where it holds."""
        with self.unrecorded():
            return super().nonnegative(entries)

    def any_nonzero(self, entries: Entries) -> Mask:
        with self.unrecorded():
            found = super().any_nonzero(entries)
        self.signs(entries[~found])
        return found

    def is_constant(self, entries: Entries) -> Mask:
        return np.reshape([not getattr(entry, "varies", False) for entry in entries.flat], entries.shape).astype(bool)

    @contextmanager
    def unrecorded(self) -> Iterator[None]:
        count = len(self.ties)
        yield
        del self.ties[count:]

    def product(self, left: Entries, right: Entries) -> Entries:
        """The rational entries go through FLINT together, and each sum is tested for zero once."""
        held = [np.vectorize(isinstance, otypes=[bool])(side, Number) for side in (left, right)]
        result = RATIONALS.product(np.where(held[0], self.zeros(), left), np.where(held[1], self.zeros(), right))
        filled = left.astype(bool), right.astype(bool)
        for i, j in np.argwhere(held[0] @ filled[1] | filled[0] @ held[1]):
            places = held[0][i] & filled[1][:, j] | filled[0][i] & held[1][:, j]
            result[i, j] = self.sum(result[i, j], *(left[i, places] * right[places, j]))
        return result

    def echelon(self, entries: Entries) -> tuple[Entries, list[int]]:
        if not any(isinstance(entry, Number) for entry in entries.flat):
            return RATIONALS.echelon(entries)
        pivots: list[int] = []
        done, left = entries[:0], entries
        for column in range(entries.shape[1]):
            with self.unrecorded():
                usable = np.flatnonzero(self.signs(left[:, column]))
            if len(usable):
                row = min(usable, key=lambda row: isinstance(left[row, column], Number))
                top, left = left[row] * (self.one / left[row, column]), np.delete(left, row, axis=0)
                top[column] = self.zero  # what cancels by design needs no proof
                done, left = (part - np.outer(part[:, column], top) for part in (done, left))
                top[column], done[:, column], left[:, column] = self.one, self.zero, self.zero
                done, pivots = np.vstack([done, top]), [*pivots, column]
        self.signs(left)  # the rank is the same around the point only if these vanish identically
        return done, pivots

    def _node(self, rule: Literal["+", "*"], constant: fmpq, parts: tuple[Element | int, ...]) -> Element:
        numbers = [part for part in parts if isinstance(part, Number)]
        kept: list[Element] = [*numbers] if numbers and constant == int(rule == "*") else [*numbers, constant]
        return kept[0] if len(kept) == 1 else self._adopt(Number(rule, *kept), any(n.varies for n in numbers))

    def _adopt(self, number: Number, varies: bool) -> Number:
        number.field, number.varies = self, varies
        return number

    def _convert(self, value: sympy.Expr) -> Element:
        if value.is_Add or value.is_Mul:
            return (self.sum if value.is_Add else self.times)(*map(self.element, value.args))
        base, power = value.as_base_exp()
        if isinstance(base, sympy.exp):
            base, power = sympy.E, base.exp * power
        if base is sympy.E or not power.is_Rational:
            terms = independent_terms(power * logarithm(base))
            return self.times(*(self._exponential(*term.as_coeff_Mul()) for term in terms))
        if power.is_Integer and power != 1:
            return self.element(base) ** int(power)
        if power != 1:
            factors = sympy.factorrat(base, limit=1000) if base.is_Rational else {base: 1}
            return self.times(*(self._leaf(sympy.Pow, sympy.S(factor), k * power) for factor, k in factors.items()))
        return self._function(value) if value.is_Function and len(value.args) == 1 else self._leaf(value, value, 1)

    def _exponential(self, times: sympy.Rational, inner: sympy.Expr) -> Element:
        if isinstance(inner, sympy.log):
            return self.element(inner.args[0] ** times)
        return self._leaf(sympy.exp, inner, times)

    def _function(self, value: sympy.Expr) -> Element:
        kind, inner = value.func, value.args[0]
        with self.unrecorded():
            if kind in (sympy.Abs, sympy.sign) and (sign := self.sign(self.element(inner))):
                return sign * (self.element(inner) if kind is sympy.Abs else self.one)
        if kind in REWRITTEN:
            return self.element(value.rewrite(REWRITTEN[kind], deep=False))
        if kind is sympy.tan:
            return self.element(sympy.sin(inner)) / self.element(sympy.cos(inner))
        if kind is sympy.log:
            return self._logarithm(inner)
        usual = kind(sympy.expand(inner))  # SymPy takes the sign out of an expanded argument
        return self._leaf(kind, usual.args[0], 1) if usual.func is kind else self.element(usual)

    def _logarithm(self, inner: sympy.Expr) -> Element:
        """The sum of its factors' logarithms. An argument that was met in another spelling keeps that split."""
        argument = self.element(inner)
        for known, value in self._logarithms:
            if not known - argument:
                return value
        with self.unrecorded():
            parts = positive_factors(inner, lambda factor: self.sign(self.element(factor)))
        terms = (self.element(k) * (1 if base is sympy.E else self._leaf(sympy.log, base, 1)) for base, k in parts)
        self._logarithms.append((argument, value := self.sum(*terms)))
        return value

    def _leaf(self, kind: type | sympy.Expr, inner: sympy.Expr, power: sympy.Rational | int) -> Element:
        """A power of kind(inner). A root's kind is Pow, and a symbol or a constant is a kind of its own."""
        argument = self.one if kind is inner else self.element(inner)
        if kind is sympy.Pow and not argument:
            return self.zero ** int(sympy.ceiling(power) if power > 0 else -1)
        if isinstance(argument, Number):
            known = (other for like, other in self._atoms if like == kind and isinstance(other, Number))
            argument = next((other for other in known if not other - argument), argument)
        meaning = inner if kind in (inner, sympy.Pow) else kind(inner)
        new = Atom(meaning, len(self._atoms), argument if kind is sympy.Pow else None)
        atom = self._atoms.setdefault((kind, argument), new)
        leaf = self._adopt(Number("^", atom=atom, power=RATIONALS.element(power)), bool(inner.free_symbols))
        if not self._here[0](leaf).is_finite():
            raise ZeroDivisionError(atom.meaning)
        return leaf


def point_of(field: Field) -> Point:
    return field.point if isinstance(field, ClosedForms) else {}


def ties_of(field: Field) -> list[Number]:
    return field.ties if isinstance(field, ClosedForms) else []
