"""The kinds of value that a claim can print, and when two of them agree."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import sympy

from bvmsym.algebra.cones.cone import follows_from
from bvmsym.algebra.fields.rationals import RATIONALS
from bvmsym.algebra.matrix import Matrix
from bvmsym.laws.gammas import Gammas


@dataclass(frozen=True)
class UpToSign:
    """A unit vector whose sign the paper leaves open."""

    vector: tuple[sympy.Expr, ...]


@dataclass(frozen=True)
class Span:
    vectors: tuple[tuple[Any, ...], ...]


@dataclass(frozen=True)
class Support:
    """The set on which each linear form is non-negative."""

    forms: tuple[sympy.Expr, ...]


@dataclass(frozen=True)
class PointMass:
    """The law of a coordinate that tends to zero."""

    notation = ("δ₀",)


@dataclass(frozen=True)
class Tally:
    """In how many of some instances a statement is true."""

    true: int
    total: int

    @classmethod
    def of(cls, outcomes: Iterable[Any]) -> "Tally":
        values = list(map(bool, outcomes))
        return cls(sum(values), len(values))

    @property
    def notation(self) -> tuple[str]:
        return (f"{self.true} of {self.total}",)


@dataclass(frozen=True)
class Near:
    """A limit, of which a measurement at small noise should lie within `tolerance`."""

    value: float
    tolerance: float


@dataclass(frozen=True)
class Approximately(Near):
    """The value of a closed form for a measurement, which leaves out terms well below `tolerance`."""


@dataclass(frozen=True)
class AtMost:
    value: float


@dataclass(frozen=True)
class AtLeast:
    value: float


def gamma_law(shape: int) -> Gammas:
    """Gamma(shape, 1), written out, as a value on record must not pass through the code that it checks."""
    return Gammas(frozenset({(sympy.S.One, shape, sympy.S.One)}))


def agree(printed: Any, derived: Any) -> bool:
    """Exact equality, of whatever the two values stand for.

    A measurement breaks a bound only by more than its error, and meets a number only if its error is small too.
    """
    error = getattr(derived, "error", 0)
    if isinstance(printed, Near):
        return bool(abs(derived - printed.value) <= printed.tolerance and error <= printed.tolerance)
    if isinstance(printed, AtMost | AtLeast):
        return bool(
            derived - error <= printed.value if isinstance(printed, AtMost) else derived + error >= printed.value
        )
    if isinstance(printed, UpToSign):
        return agree(printed.vector, derived.vector) or agree([-entry for entry in printed.vector], derived.vector)
    if isinstance(printed, Span):
        return (
            len(
                {
                    _rows(vectors).rank
                    for vectors in (printed.vectors, derived.vectors, printed.vectors + derived.vectors)
                }
            )
            == 1
        )
    if isinstance(printed, Support):
        symbols = sorted(sympy.Tuple(*printed.forms, *derived.forms).free_symbols, key=str)
        if any(sympy.expand(form - sum(s * form.diff(s) for s in symbols)) != 0 for form in derived.forms):
            return False
        if not (printed.forms and derived.forms):
            return not symbols
        first, second = (_rows([[form.diff(s) for s in symbols] for form in side.forms]) for side in (printed, derived))
        return bool(follows_from(first, second).all() and follows_from(second, first).all())
    if isinstance(printed, tuple | list | sympy.MatrixBase):
        return len(printed) == len(derived) and all(agree(a, b) for a, b in zip(printed, derived, strict=True))
    if printed == derived:
        return isinstance(printed, bool) == isinstance(derived, bool)
    if isinstance(printed, sympy.Expr) and isinstance(derived, sympy.Expr):
        difference = sympy.expand(printed - derived)
        return bool(difference == 0 or (not difference.is_polynomial() and sympy.cancel(difference) == 0))
    return False


def _rows(vectors: Sequence[Sequence[Any]]) -> Matrix:
    return Matrix.of(RATIONALS, [list(vector) for vector in vectors])
