"""The kinds of value that a claim can print, and when two of them agree."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import sympy

from bvmsym.algebra.cone import follows_from
from bvmsym.algebra.matrix import Matrix
from bvmsym.algebra.rationals import RATIONALS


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


def agree(printed: Any, derived: Any) -> bool:
    """Exact equality, of whatever the two values stand for."""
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
        if not (printed.forms and derived.forms):
            return not symbols
        first, second = (_rows([[form.diff(s) for s in symbols] for form in side.forms]) for side in (printed, derived))
        return bool(follows_from(first, second).all() and follows_from(second, first).all())
    if isinstance(printed, tuple | list | sympy.MatrixBase):
        return len(printed) == len(derived) and all(agree(a, b) for a, b in zip(printed, derived, strict=True))
    if printed == derived:
        return True
    if isinstance(printed, sympy.Expr) and isinstance(derived, sympy.Expr):
        difference = sympy.expand(printed - derived)
        return bool(difference == 0 or (not difference.is_polynomial() and sympy.simplify(difference) == 0))
    return False


def _rows(vectors: Sequence[Sequence[Any]]) -> Matrix:
    return Matrix.of(RATIONALS, [list(vector) for vector in vectors])
