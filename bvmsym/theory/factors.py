"""A law on a cone as a product of independent factors, each named where it has a name."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import sympy

from bvmsym.algebra.cone import Cone
from bvmsym.algebra.field import Indices, Mask
from bvmsym.symbols import c
from bvmsym.theory.law import ConeLaw, collected

Kind = Literal[
    "Normal", "half-normal", "truncated normal", "Exp", "point", "Gaussian on a cone", "exponential on a cone",
    "Gaussian-exponential on a cone",
]  # fmt: skip


@dataclass(frozen=True, eq=False)
class Factor:
    """The law of some coordinates, which are independent of all the others."""

    law: ConeLaw
    c: sympy.Expr
    places: Indices
    rows: Indices
    """The constraints that bind these coordinates."""
    kind: Kind
    side: int = 0
    """For one coordinate on a half-line, its sign."""

    @property
    def u(self) -> tuple[sympy.Symbol, ...]:
        return tuple(self.law.u[i] for i in self.places)

    @property
    def linear(self) -> sympy.ImmutableMatrix:
        return sympy.ImmutableMatrix([self.law.linear[i].xreplace({c: self.c}) for i in self.places])

    @property
    def rate(self) -> sympy.Expr:
        """Of an Exp factor."""
        return self.side * self.linear[0]

    @property
    def covariance(self) -> sympy.ImmutableMatrix:
        """Of a Gaussian factor, before any truncation."""
        inverse, factors = self.law.precision[self.places, self.places].inverse().to_sympy(), self.law.basis.factors
        scale = [factors[i] for i in self.places]
        return sympy.ImmutableMatrix(*inverse.shape, lambda i, j: inverse[i, j] / (scale[i] * scale[j]))

    @property
    def centre(self) -> sympy.ImmutableMatrix:
        """Of a Gaussian factor, before any truncation."""
        if not any(self.linear):
            return self.linear
        inverse = self.law.precision[self.places, self.places].inverse()
        return sympy.ImmutableMatrix([collected(-entry) for entry in inverse.times(list(self.linear))])

    @property
    def exponent(self) -> sympy.Expr:
        own = set(self.u)
        terms = sympy.Add.make_args(self.law.exponent)
        return sympy.Add(*(term for term in terms if term.free_symbols & own)).xreplace({c: self.c})

    @property
    def support(self) -> tuple[sympy.Expr, ...]:
        return tuple(form for form in self.law.inequalities(self.c) if form.free_symbols & set(self.u))


def factorise(law: ConeLaw, c_value: sympy.Expr = c) -> tuple[Factor, ...]:
    """The finest product in the law's own coordinates. A symbolic c gives one that is valid for every c."""
    rows = law.rows_at(law.rows.field.zero) if c_value == 0 else law.rows
    binds, curved = rows.pattern, law.precision.pattern
    factors = []
    for places in components(np.vstack([binds, curved])):
        own = np.flatnonzero(binds[:, places].any(axis=1))
        gaussian = places < sum(law.basis.dims[:2])
        sides = set(rows[own, places].signs()[:, 0].tolist()) if len(places) == 1 else set()
        side = sum(sides)
        kind: Kind
        if len(sides) == 2 or (len(places) > 1 and len(own) > len(places) and not Cone(rows[own, places]).dimension):
            kind = "point"
        elif not len(own):
            kind = "Normal"
        elif len(places) > 1 or gaussian[0] != curved[places[0], places[0]]:
            kinds: tuple[Kind, ...] = ("exponential on a cone", "Gaussian-exponential on a cone", "Gaussian on a cone")
            kind = kinds[int(gaussian.any()) + int(gaussian.all())]
        elif gaussian[0]:
            kind = "half-normal" if law.linear[places[0]].xreplace({c: c_value}) == 0 else "truncated normal"
        else:
            kind = "Exp"
        if kind == "Normal" and law.precision[places, places].rank < len(places):
            kind = "Gaussian on a cone"
        factors.append(Factor(law, c_value, places, own, kind, side))
    return tuple(factors)


def components(links: Mask) -> list[Indices]:
    """The classes of columns that rows join, in the order of their first members."""
    label = np.arange(links.shape[1])
    for row in links[links.sum(axis=1) > 1]:
        joined = label[row]
        label[np.isin(label, joined)] = joined.min()
    return [np.flatnonzero(label == first) for first in np.unique(label)]
