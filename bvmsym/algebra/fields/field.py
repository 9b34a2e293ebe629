"""The narrow interface behind which each kind of number stands."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from contextlib import AbstractContextManager, nullcontext
from types import MappingProxyType
from typing import Any

import numpy as np
import sympy
from flint import fmpq
from numpy.typing import NDArray

from bvmsym.algebra.fields.digits import precision
from bvmsym.algebra.fields.simplified import simplifies_away
from bvmsym.arrays import Mask

Entries = NDArray[Any]


Signs = frozenset[int]
Log = dict[sympy.Expr, Signs]
"""For each irreducible factor that a decision rested on, the signs that it may take."""


class OutsideFieldError(Exception):
    """A value that this kind of number cannot hold. The caller turns to a wider one."""


class Field(ABC):
    """A kind of number. Its elements support + - * /, and fill NumPy arrays of its `dtype`.

    Every decision passes through `signs`, `nonzero`, `echelon`, `rank` or `solve`. So a field alone says what
    "zero" means: proved, true at a witness point, or true within a tolerance.
    """

    dtype: type = object
    exact: bool = True
    rounds: bool = False
    """Whether sums round, so that a large term can hide a small one, and the order of work matters."""
    strict: bool = False
    """Whether it refuses a number that is within the tolerance, yet too large to be rounding."""
    large: bool = False
    """Whether entries are computed, and steps long. More is then put down to rounding: only ranks and x* are strict."""
    holds_irrationals: bool = False
    witness: Mapping[sympy.Symbol, sympy.Expr] = MappingProxyType({})
    """The values of the parameters, at which signs are decided."""
    has_parameters: bool = False
    tolerance: Any = 0
    working: int = 0
    """The digits to which irrational values are rounded, in a field that stands rationals in for them."""
    rank_margin: float = np.inf
    """The least factor by which a pivot has stood clear of the tolerance, above it or below."""
    zero: Any
    one: Any

    @abstractmethod
    def element(self, value: object) -> Any:
        """The element equal to an integer, a FLINT rational or a SymPy expression."""

    @abstractmethod
    def contains(self, value: sympy.Expr) -> bool:
        """Whether `element` can take this expression."""

    @abstractmethod
    def to_sympy(self, element: Any) -> sympy.Expr:
        """The SymPy expression equal to an element."""

    @abstractmethod
    def to_floats(self, entries: Entries) -> NDArray[np.float64]:
        """Approximate values, for guesses. Raises OverflowError past the range of floats."""

    @abstractmethod
    def signs(self, entries: Entries) -> NDArray[np.int8]:
        """The sign of each entry: -1, 0 or 1."""

    @abstractmethod
    def echelon(self, entries: Entries) -> tuple[Entries, list[int]]:
        """The non-zero rows of the reduced row echelon form, and its pivot columns."""

    def is_rational(self, entries: Entries) -> Mask:
        """The entries that are held as FLINT's rationals."""
        return np.fromiter((type(entry) is fmpq for entry in entries.flat), bool, entries.size).reshape(entries.shape)

    def to_rationals(self, entries: Entries) -> Entries:
        """The entries that are rational as they are, and any other as its float's exact value."""
        rationals, others = entries.astype(object), ~self.is_rational(entries)
        rationals[others] = [fmpq(*value.as_integer_ratio()) for value in self.to_floats(entries[others]).tolist()]
        return rationals

    def nonzero(self, entries: Entries) -> Mask:
        return self.signs(entries) != 0

    def nonnegative(self, entries: Entries) -> Mask:
        return self.signs(entries) >= 0

    def any_nonzero(self, entries: Entries) -> Mask:
        """For each row."""
        return np.asarray(self.nonzero(entries).any(axis=1))

    def negligible(self, values: Entries, sizes: Entries) -> bool:
        """Whether a residual is zero, to the accuracy that this kind of number has beside the given sizes."""
        return not self.nonzero(values).any()

    def is_constant(self, entries: Entries) -> Mask:
        """The entries that hold no parameter."""
        return np.ones(entries.shape, dtype=bool)

    def unrecorded(self) -> AbstractContextManager[None]:
        """A block whose decisions the answer does not rest on, such as a search whose result is proved afterwards."""
        return nullcontext()

    def record_finite(self, entries: Entries) -> None:
        """Record that the answer needs these entries' denominators not to vanish."""

    def require_digits(self, weights: Entries) -> None:
        """Refuse weights that sum to 1 only by cancelling more digits than this kind of number has."""

    def contradiction(self, cause: str) -> Exception:
        """The error for a step that cannot fail in exact arithmetic."""
        return ArithmeticError(cause)

    def recording(self) -> AbstractContextManager[Log]:
        """The signs that the work in a block rests on, apart from all earlier ones."""
        return nullcontext({})

    def afresh(self) -> "Field":
        """The same kind of number, with no memory of earlier decisions."""
        return self

    def add(self, left: Entries, right: Entries, subtract: bool = False) -> Entries:
        return left - right if subtract else left + right

    def accumulate(self, shape: tuple[int, ...], parts: Iterable[tuple[Any, Entries]]) -> Entries:
        """The sum of the parts' values, each added at its places."""
        total = self.zeros(*shape)
        for places, values in parts:
            np.add.at(total, places, values)
        return total

    def product(self, left: Entries, right: Entries) -> Entries:
        return left @ right

    def shortened(self, entries: Entries) -> Entries:
        """The entries, without the digits that mean nothing. A sum of many long fractions is far longer still."""
        return entries

    def merged(self, entries: Entries) -> Entries:
        """The entries, with one spelling for those that differ only by rounding."""
        return entries

    def rank(self, entries: Entries) -> int:
        return len(self.echelon(entries)[1])

    def some_pivots(self, entries: Entries) -> list[int]:
        """Independent columns, taken from the left. A quick method may miss some, so the caller checks the count."""
        return self.echelon(entries)[1]

    def solve(self, left: Entries, right: Entries) -> Entries | None:
        """A solution of left @ x = right with its free unknowns at zero, or None where there is none."""
        unknowns = left.shape[1]
        reduced, pivots = self.echelon(np.hstack([left, right]))
        if pivots and pivots[-1] >= unknowns:
            return None
        solution = self.zeros(unknowns, right.shape[1])
        solution[pivots] = reduced[:, unknowns:]
        return solution

    def determinant(self, entries: Entries) -> Any:
        """Of an invertible matrix, up to its sign."""
        result = self.one
        while len(entries):
            row = int(self.nonzero(entries[:, 0]).argmax())
            top, rest = entries[row], np.delete(entries, row, axis=0)
            result, entries = result * top[0], rest[:, 1:] - rest[:, :1] * (top[1:] / top[0])
        return result

    @precision()
    def equal(self, first: sympy.Expr, second: sympy.Expr) -> bool:
        """Whether two expressions are equal. Each may be an element times square roots that lie outside the field."""
        if self.contains(first) and self.contains(second):
            return self.vanishes(first - second)
        squares = sympy.expand(first**2), sympy.expand(second**2)
        if not all(map(self.contains, squares)):
            return simplifies_away(first - second)
        if self.nonzero(self.array([squares[0] - squares[1]])).item():
            return False
        return self.vanishes(squares[0]) or self.is_positive(first * second)

    def vanishes(self, value: sympy.Expr) -> bool:
        return not self.nonzero(self.array([value])).item() if self.contains(value) else bool(value.is_zero)

    @precision()
    def is_positive(self, value: sympy.Expr) -> bool:
        if self.contains(value):
            return self.signs(self.array([value])).item() > 0
        roots = [
            part for part in sympy.Mul.make_args(value) if part.is_Pow and part.exp.is_Rational and part.exp.q == 2
        ]
        rest = sympy.Mul(*(part for part in sympy.Mul.make_args(value) if part not in roots))
        return bool(value.is_positive or (roots and self.is_positive(rest)))

    def root(self, value: sympy.Expr) -> sympy.Expr:
        """The square root of a positive element's SymPy form."""
        return sympy.sqrt(value)

    def shown(self, value: Any) -> Any:
        """A SymPy result, as a user should see it."""
        return value

    def zeros(self, *shape: int) -> Entries:
        entries: Entries = np.empty(shape, dtype=self.dtype)
        entries.fill(self.zero)
        return entries

    def array(self, values: object) -> Entries:
        """`element`, applied to each entry of an array."""
        given = np.asarray(values, dtype=object)
        return np.fromiter(map(self.element, given.flat), self.dtype, given.size).reshape(given.shape)
