"""Vectors, matrices and sets in a formula, summarised when they are large."""

from collections.abc import Iterable, Sequence
from typing import Any

import sympy

from bvmsym.algebra.fields.field import Field
from bvmsym.algebra.matrix import Matrix
from bvmsym.present.documents.document import Math, collection, joined, row
from bvmsym.present.documents.sums import common_factor, times

SIGNS = {"==": " = ", "!=": " ≠ ", "<": " < ", "<=": " ≤ ", ">": " > ", ">=": " ≥ "}
ENTRIES = 16
"""The most entries of a vector or a set that are shown."""
SIDE = 10
"""The most rows or columns of a matrix that is shown."""


def cut(items: Sequence[Any]) -> list[Any]:
    return list(items) if len(items) <= ENTRIES else [*items[: ENTRIES // 2], "…", items[-1]]


def vector(name: str, values: Matrix | Sequence[Any]) -> Math:
    """A column, written as a row."""
    if isinstance(values, Matrix):
        places = cut(range(values.height))
        items = [i if i == "…" else values.field.to_sympy(values.entries[i, 0]) for i in places]
    else:
        items = cut(list(values))
    return Math(f"{name} = ", row(items))


def matrix(name: str, values: Matrix | sympy.MatrixBase) -> Math:
    shape = values.entries.shape if isinstance(values, Matrix) else values.shape
    if max(shape) > SIDE:
        return Math(f"{name}: a matrix of size {shape[0]} × {shape[1]}")
    values = values.to_sympy() if isinstance(values, Matrix) else values
    return Math(f"{name} = ", values[0] if shape == (1, 1) else values)


def factored(name: str, values: Matrix | sympy.MatrixBase) -> Math:
    """A matrix, with a common fraction or root drawn out of it."""
    values = values.to_sympy() if isinstance(values, Matrix) and max(values.entries.shape) <= SIDE else values
    entries = [entry for entry in values if entry != 0] if isinstance(values, sympy.MatrixBase) else []
    broken = [entry for entry in entries if not entry.is_Integer]
    if len(broken) < max(2, len(entries) / 2) or not all((entry**2).is_Rational for entry in entries):
        return matrix(name, values)
    unit = common_factor(entries) / sympy.ilcm(
        1, *((entry / common_factor(entries)).as_coeff_Mul()[0].q for entry in entries)
    )
    if not all(entry.is_Integer and abs(entry) < 1000 for entry in values / unit):
        return matrix(name, values)
    return Math(f"{name} = ", times(unit, values / unit))


def members(name: str, items: Iterable[Any]) -> Math:
    items = list(items)
    return Math(f"{name} = ", collection(cut(items)), f" with {len(items)} members" * (len(items) > ENTRIES))


def counted(name: str, indices: Iterable[int]) -> Math:
    """A set of indices, counted from 1 as the paper does."""
    return members(name, (int(i) + 1 for i in indices))


def nonnegative(forms: Iterable[sympy.Expr]) -> list[Math]:
    return [Math(form, " ≥ 0") for form in forms]


def witness(field: Field) -> Math:
    """The values of the parameters at which signs were decided. It is empty where there are none."""
    point = field.witness
    return joined(Math(symbol, " = ", value) for symbol, value in point.items())


def lowered(k: int) -> str:
    return "₀₁₂₃"[k]


def condition(value: sympy.Basic) -> Math:
    """A condition in words, with two bounds on one quantity joined as in 1 < a < 3."""
    if isinstance(value, sympy.Or):
        return joined(map(condition, sorted(value.args, key=sympy.default_sort_key)), ", or ")
    if value == sympy.true:
        return Math("always")
    relations, parts = sorted(sympy.And.make_args(value), key=lambda r: (str(r.lhs), r.rel_op[0] != ">")), []
    while relations:
        first = relations.pop(0)
        if relations and first.rel_op[0] == ">" and relations[0].rel_op[0] == "<" and relations[0].lhs == first.lhs:
            second = relations.pop(0)
            parts.append(Math(first.rhs, SIGNS[first.reversed.rel_op], first.lhs, SIGNS[second.rel_op], second.rhs))
        else:
            parts.append(Math(first.lhs, SIGNS[first.rel_op], first.rhs))
    return joined(parts, " and ")
