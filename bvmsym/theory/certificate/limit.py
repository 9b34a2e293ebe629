"""A limit whose exponent and cone have been proved, as the checks of named laws see it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import sympy

from bvmsym.algebra.cones.cone import follows_from
from bvmsym.algebra.fields.field import Field
from bvmsym.algebra.matrix import Matrix
from bvmsym.errors import CertificateError
from bvmsym.theory.certificate.arithmetic import require
from bvmsym.theory.certificate.claimed import Monomial, claimed_constraints
from bvmsym.theory.certificate.rescaled import Blocks, Constraints


@dataclass(frozen=True, eq=False)
class ProvedLimit:
    """A weight times exp(-φ(u)), on a cone. `W` and `cone` act on `factors` times u, which keeps roots out of them."""

    W: Blocks
    factors: Sequence[sympy.Expr]
    u: tuple[sympy.Symbol, ...]
    xi: tuple[sympy.Symbol, ...]
    exponent: dict[Monomial, sympy.Expr]
    cone: Constraints
    support: tuple[sympy.Expr, ...]
    forms: Constraints
    powers: Matrix
    """The weight is the product of the forms, each to its power."""
    kinks: Constraints
    """φ also holds the absolute value of each."""

    @property
    def field(self) -> Field:
        return self.W[0].field

    @cached_property
    def quadratic(self) -> dict[tuple[int, int], sympy.Expr]:
        """The non-zero entries of φ's Hessian."""
        entries = {}
        for key, value in self.exponent.items():
            own = [self.place[symbol] for symbol, power in key if symbol in self.place for _ in range(power)]
            if len(own) == 2:
                i, j = own
                entries[i, j] = entries[j, i] = 2 * value if i == j else value
        return entries

    @cached_property
    def linear(self) -> list[dict[Monomial, sympy.Expr]]:
        """For each coordinate, φ's slope at the origin, by its monomials in c and ξ."""
        slopes: list[dict[Monomial, sympy.Expr]] = [{} for _ in self.u]
        for key, value in self.exponent.items():
            own = [(symbol, power) for symbol, power in key if symbol in self.place]
            if [power for _, power in own] == [1]:
                slopes[self.place[own[0][0]]][key - set(own)] = value
        return slopes

    @cached_property
    def hessian(self) -> Matrix:
        """`quadratic`, for the coordinates that `W` acts on."""
        entries = self.field.zeros(len(self.u), len(self.u))
        for (i, j), value in self.quadratic.items():
            entries[i, j] = self.field.element(value / (self.factors[i] * self.factors[j]))
        return Matrix(self.field, entries)

    @cached_property
    def rates(self) -> Matrix:
        """The part of `linear` that is free of c and ξ, likewise."""
        slopes = (slope.get(frozenset(), sympy.S.Zero) for slope in self.linear)
        return Matrix.of(self.field, [slope / factor for slope, factor in zip(slopes, self.factors, strict=True)])

    @cached_property
    def place(self) -> dict[sympy.Symbol, int]:
        return {symbol: i for i, symbol in enumerate(self.u)}


def check_support(
    limit: ProvedLimit, forms: Sequence[sympy.Expr], step: str, subject: str, only_at_zero: bool = False
) -> None:
    """The forms must be non-negative on the cone, and nowhere else."""
    true, q0 = limit.cone, limit.W[0].width
    claimed = claimed_constraints(forms, limit.u, limit.factors, limit.field, step)
    # If c weighs only block 0, in rows that hold no other part of it, then rescaling u₀ turns any c > 0 into 1.
    mixed = claimed.fixed.pattern[:, :q0].any(axis=1) & (
        claimed.at_one.pattern[:, q0:].any(axis=1) | claimed.moving.pattern.any(axis=1)
    )
    scales = only_at_zero or not (claimed.moving.pattern[:, q0:].any() or mixed.any())
    require(scales, step, f"{subject} depends on c in a way that no rescaled constraint can.")
    cases = [("c = 0", true.fixed, claimed.fixed)]
    if not only_at_zero and (true.moving.pattern.any() or claimed.moving.pattern.any()):
        cases.append(("c > 0", true.at_one, claimed.at_one))
    for when, mine, theirs in cases:
        for i in np.flatnonzero(~follows_from(mine, theirs)).tolist():
            raise CertificateError(f"{subject} is too small for {when}: the domain does not give {forms[i]} ≥ 0.", step)
        for i in np.flatnonzero(~follows_from(theirs, mine)).tolist():
            missing = mine[[i]].times([symbol * factor for symbol, factor in zip(limit.u, limit.factors, strict=True)])
            raise CertificateError(f"{subject} is too large for {when}: it lacks {missing[0]} ≥ 0.", step)
