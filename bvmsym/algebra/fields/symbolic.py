"""Rational functions of parameters and of irrational constants.

Signs are decided at a witness point. Each decision that depends on a parameter is logged, so the log ends as the
condition under which the formulas hold. A search is not logged, only the proof of what it found.
"""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import cast

import mpmath
import numpy as np
import sympy
from flint import fmpq, fmpq_mpoly
from numpy.typing import NDArray

from bvmsym.algebra.fields.digits import precision
from bvmsym.algebra.fields.field import Entries, Field, Log, OutsideFieldError, Signs
from bvmsym.algebra.fields.generators import Generators, Value
from bvmsym.algebra.fields.rationals import RATIONALS, SMALL
from bvmsym.algebra.fields.ratios import ONE, RING, Ratio
from bvmsym.algebra.fields.ratios import reduced as in_lowest_terms
from bvmsym.arrays import Mask

NONZERO = frozenset({-1, 1})


class Symbolic(Field):
    zero, one = RATIONALS.zero, RATIONALS.one
    holds_irrationals = True

    def __init__(self, witness: Mapping[sympy.Symbol, sympy.Expr] | None = None) -> None:
        self.generators = Generators(witness or {})
        self.witness, self.has_parameters = self.generators.witness, bool(witness)
        self.log: Log = {}
        self._recording = self.has_parameters
        self._values: dict[str, Value] = {}

    @contextmanager
    def unrecorded(self) -> Iterator[None]:
        before, self._recording = self._recording, False
        try:
            yield
        finally:
            self._recording = before

    @contextmanager
    def recording(self) -> Iterator[Log]:
        earlier, self.log = self.log, {}
        try:
            yield self.log
        finally:
            self.log = earlier

    def afresh(self) -> "Symbolic":
        return Symbolic(self.generators.witness)

    def element(self, value: object) -> Ratio | fmpq:
        if isinstance(value, sympy.Expr):
            element = self.generators.convert(value)
            self.record_finite(np.array([element], dtype=object))
            return element
        return value if isinstance(value, Ratio) else RATIONALS.element(value)

    def contains(self, value: sympy.Expr) -> bool:
        try:
            self.generators.convert(value, create=False)
        except OutsideFieldError:
            return False
        return True

    def to_sympy(self, element: Ratio | fmpq) -> sympy.Expr:
        if not isinstance(element, Ratio):
            return RATIONALS.to_sympy(element)
        above = self.generators.written(element.above)
        if element.below.is_one():
            return above
        scale, factors = element.below.factor()
        below = sympy.Mul(*(self.generators.written(factor) ** int(power) for factor, power in factors))
        return sympy.factor_terms(above / RATIONALS.to_sympy(scale)) / below

    def to_floats(self, entries: Entries) -> NDArray[np.float64]:
        if _plain(entries):
            return RATIONALS.to_floats(entries)
        with precision(20):
            values = [
                float(_mpf(self._value(e.above)) / _mpf(self._value(e.below)) if isinstance(e, Ratio) else _mpf(e))
                for e in entries.flat
            ]
        return np.reshape(values, entries.shape)

    def is_constant(self, entries: Entries) -> Mask:
        return self._each(
            entries, lambda e: not (self.generators.varies(e.above) or self.generators.varies(e.below)), True
        )

    def signs(self, entries: Entries) -> NDArray[np.int8]:
        return self._decide(entries, lambda sign: frozenset({sign}))

    def nonzero(self, entries: Entries) -> Mask:
        return self._decide(entries, lambda sign: NONZERO if sign else frozenset({0})) != 0

    def nonnegative(self, entries: Entries) -> Mask:
        return self._decide(entries, lambda sign: frozenset({0, 1} if sign >= 0 else {-1})) >= 0

    def any_nonzero(self, entries: Entries) -> Mask:
        with self.unrecorded():
            nonzero = self.nonzero(entries)
        for row in np.flatnonzero(~(nonzero & self.is_constant(entries)).any(axis=1)) if self._recording else ():
            # One entry that keeps its sign would do. The shortest is the likeliest to.
            self.nonzero(
                np.array(sorted(entries[row, nonzero[row]], key=_length)[:1]) if nonzero[row].any() else entries[row]
            )
        return np.asarray(nonzero.any(axis=1))

    def record_finite(self, entries: Entries) -> None:
        for entry in entries.flat:
            if isinstance(entry, Ratio) and not entry.below.is_one():
                if not self._value(entry.below):
                    raise ZeroDivisionError(self.generators.written(entry.below))
                self._record(entry.below, NONZERO)

    def product(self, left: Entries, right: Entries) -> Entries:
        if _plain(left) and _plain(right):
            return RATIONALS.product(left, right)
        if left.size > SMALL and _plain(left) and (image := _by_coefficients(left, right)) is not None:
            return image
        return left @ right

    def rank(self, entries: Entries) -> int:
        return RATIONALS.rank(entries) if _plain(entries) else len(self.echelon(entries)[1])

    def some_pivots(self, entries: Entries) -> list[int]:
        if _plain(entries):
            return RATIONALS.echelon(entries)[1]
        with self.unrecorded():
            return sorted(self._eliminate(entries, entries.shape[1], in_order=True)[1])

    def echelon(self, entries: Entries) -> tuple[Entries, list[int]]:
        if _plain(entries):
            return RATIONALS.echelon(entries)
        if entries.size > SMALL and (rational := self.is_rational(entries).all(axis=1)).any():
            entries = np.vstack([RATIONALS.echelon(entries[rational])[0], entries[~rational]])
        reduced, pivots = self._eliminate(entries, entries.shape[1])
        self.nonzero(reduced[len(pivots) :])
        return reduced[np.argsort(pivots).astype(int)], sorted(pivots)

    def solve(self, left: Entries, right: Entries) -> Entries | None:
        if _plain(left) and _plain(right):
            return RATIONALS.solve(left, right)
        unknowns = left.shape[1]
        if left.size > SMALL and _plain(left) and RATIONALS.rank(left) == len(left):
            inverse = RATIONALS.solve(left, RATIONALS.array(np.eye(len(left), dtype=int).tolist()))
            return self.product(cast(Entries, inverse), right)
        reduced, pivots = self._eliminate(np.hstack([left, right]), unknowns)
        if self.any_nonzero(reduced[len(pivots) :, unknowns:].reshape(1, -1)).item():
            return None
        solution = self.zeros(unknowns, right.shape[1])
        solution[pivots] = reduced[: len(pivots), unknowns:]
        return solution

    def _eliminate(self, entries: Entries, width: int, in_order: bool = False) -> tuple[Entries, list[int]]:
        """Gauss-Jordan, with pivots that are constant where possible. Only their product, a minor, is logged."""
        rows, pivots, minor = entries.copy(), [], self.one
        for k in range(min(len(rows), width)):
            with self.unrecorded():
                usable = self.nonzero(rows[k:, :width])
            if not usable.any():
                break
            steady = usable & self.is_constant(rows[k:, :width])
            chosen = steady if steady.any() and not in_order else usable
            column = int(chosen.any(axis=0).argmax())
            # The row with the fewest irrational entries spreads the fewest through the others.
            row = min(np.flatnonzero(chosen[:, column]).tolist(), key=lambda i: (~self.is_rational(rows[k + i])).sum())
            rows[[k, k + row]] = rows[[k + row, k]]
            minor, rows[k] = minor * rows[k, column], rows[k] * (self.one / rows[k, column])
            others = np.setdiff1d(np.flatnonzero(rows[:, column].astype(bool)), k)
            filled = np.flatnonzero(rows[k].astype(bool))
            rows[np.ix_(others, filled)] -= np.outer(rows[others, column], rows[k, filled])
            pivots.append(column)
        self.nonzero(np.array([minor]))
        return rows, pivots

    def _each(self, entries: Entries, function: Callable[[Ratio], object], otherwise: int) -> Entries:
        values = [function(entry) if isinstance(entry, Ratio) else otherwise for entry in entries.flat]
        return np.array(values, dtype=type(otherwise)).reshape(entries.shape)

    def _decide(self, entries: Entries, allowed: Callable[[int], Signs]) -> NDArray[np.int8]:
        def decide(entry: Ratio) -> int:
            below = _sign(self._value(entry.below))
            sign = _sign(self._value(entry.above)) * below
            self._record(entry.above, frozenset(s * below for s in allowed(sign)))
            self._record(entry.below, NONZERO if allowed(sign) in (NONZERO, {0}) else frozenset({below}))
            return sign

        varying = self._each(entries, lambda _: True, False)
        signs = self._each(entries, decide, 0).astype(np.int8)
        signs[~varying] = RATIONALS.signs(entries[~varying])
        return signs

    def _value(self, polynomial: fmpq_mpoly) -> Value:
        if (key := str(polynomial)) not in self._values:
            self._values[key] = self.generators.value(polynomial)
        return self._values[key]

    def _record(self, polynomial: fmpq_mpoly, allowed: Signs) -> None:
        """Log signs for the polynomial's factors that keep its own sign among those allowed."""
        if not (self._recording and self.generators.varies(polynomial)):
            return
        factors = [(factor, power, _sign(self._value(factor))) for factor, power in polynomial.factor()[1]]
        vanishing = [factor for factor in factors if not factor[2]]
        for factor, power, sign in vanishing[:1] if allowed == {0} else factors:
            if allowed == NONZERO or (power % 2 == 0 and 0 not in allowed):
                own = NONZERO
            elif allowed == {0} or power % 2:
                own = frozenset({sign} | (allowed & {0}))
            else:
                continue
            if len(allowed) == 2 and not sign and len(vanishing) == 1:  # a tie that may open on one side
                rest = _sign(self._value(polynomial / factor**power))
                own = frozenset(s * rest for s in allowed)
            if self.generators.varies(factor):
                key = self.generators.written(factor)
                self.log[key] = self.log.get(key, own) & own


def _by_coefficients(left: Entries, right: Entries) -> Entries | None:
    """A rational matrix acts on the coefficients of ratios over one denominator, unless that would be long."""
    ratios, common = [entry for entry in right.flat if isinstance(entry, Ratio)], ONE
    for entry in ratios:
        if len(common := common * (entry.below / common.gcd(entry.below))) > SMALL:
            return None
    above = [dict((e.above * (common / e.below) if isinstance(e, Ratio) else common * e).terms()) for e in right.flat]
    powers = list({power for terms in above for power in terms})
    table = np.array([[terms.get(power, RATIONALS.zero) for power in powers] for terms in above], dtype=object)
    image = RATIONALS.product(left, table.reshape(len(right), -1)).reshape(-1, len(powers))
    entries = (
        in_lowest_terms(RING.from_dict(dict(zip(powers, row, strict=True))), common, ratios[0].squares) for row in image
    )
    return np.fromiter(entries, object, len(image)).reshape(len(left), -1)


def _plain(entries: Entries) -> bool:
    return Ratio not in set(map(type, entries.flat))


def _length(entry: Ratio) -> int:
    return len(entry.above)


def _sign(value: Value) -> int:
    return (value > 0) - (value < 0)


def _mpf(value: Value) -> mpmath.mpf:
    return mpmath.mpf(int(value.p)) / int(value.q) if isinstance(value, fmpq) else value
