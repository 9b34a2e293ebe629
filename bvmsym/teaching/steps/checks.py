"""The checks on a step's identities, and the argument that several steps share."""

from dataclasses import dataclass

import numpy as np
import sympy

from bvmsym.algebra.fields.field import Field
from bvmsym.algebra.matrix import Matrix
from bvmsym.algebra.programmes.optimise import minimise
from bvmsym.algebra.programmes.programme import Programme
from bvmsym.arrays import Indices, Mask
from bvmsym.errors import CertificateError, PrecisionError

CLOSE = 1e-7  # of the sum of the terms' sizes, within which two values in floats agree


def require(holds: object, field: Field, what: str) -> None:
    if holds:
        return
    if field.rounds:
        raise PrecisionError(f"In floats, {what} could not be confirmed. Try exact arithmetic.")
    raise CertificateError(f"The check of {what} has failed.", "working")


def vanishes(M: Matrix) -> bool:
    """For all values of any symbols."""
    return not M.pattern.any() if M.field.has_parameters else M.is_zero()


def number(value: sympy.Expr, field: Field) -> sympy.Expr:
    """At the symbols' point, with an arbitrary but fixed value for each other symbol. It cannot overflow."""
    free = {s: 0.5 + np.random.default_rng(list(s.name.encode())).random() for s in value.free_symbols}
    return sympy.S(value.xreplace({**free, **field.witness})).evalf(15)


def require_equal(left: sympy.Expr, right: sympy.Expr, field: Field, what: str) -> None:
    """By expanding, or where that leaves irrational or rounded numbers, at a point."""
    gap = left - right
    if gap != 0 and not (field.exact and not field.holds_irrationals and sympy.expand(gap) == 0):
        terms = [number(term, field) for side in (left, -right) for term in sympy.Add.make_args(side)]
        require(abs(sum(terms)) <= CLOSE * sum(map(abs, terms)), field, what)


@dataclass(frozen=True)
class Forcing:
    """A combination of some equations is a positive sum of some constraints. So each of those vanishes."""

    constraints: Indices
    weights: list[sympy.Expr]
    combination: list[sympy.Expr]
    """For each equation."""


def forcing(rows: Matrix, wanted: Mask, equations: Matrix) -> Forcing | None:
    """The sum holds each of the `wanted` rows. None where there are none, or it holds at the symbols' point alone."""
    if not wanted.any():
        return None
    left, m = (rows @ equations.null_space).T, rows.height
    least = Matrix.of(rows.field, wanted.astype(int))
    best = minimise(Programme(None, rows.ones(m), left, rows.zeros(left.height), rows.identity(m), least))
    if best is None or (combination := equations.T.solve(total := rows.T @ best.x)) is None:
        return None
    if rows.field.has_parameters and not vanishes(equations.T @ combination - total):
        return None
    used = np.flatnonzero(best.x.nonzero_rows())
    return Forcing(used, list(best.x[used].to_sympy()), list(combination.to_sympy()))
