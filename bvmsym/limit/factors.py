"""A law on a cone as a product of independent factors, each named where it has a name."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Literal

import numpy as np
import sympy

from bvmsym.algebra.cones.cone import Cone
from bvmsym.algebra.fields.simplified import plain_number
from bvmsym.algebra.matrix import Matrix
from bvmsym.arrays import Indices, connected
from bvmsym.laws.chi import Chi
from bvmsym.laws.lasso import Lasso, laplace_notation
from bvmsym.laws.named import Notation, spelt
from bvmsym.laws.normal import Normal, TruncatedNormal
from bvmsym.limit.restricted import WRITTEN_OUT, PriorFactor, prior_factors
from bvmsym.symbols import c
from bvmsym.theory.blocks import DATA_CURVATURE, PRIOR_CURVATURE, Block
from bvmsym.theory.limit import ConeLaw, collected

Kind = Literal[
    "Normal", "half-normal", "truncated normal", "Exp", "point", "Gaussian on a cone", "exponential on a cone",
    "Gaussian-exponential on a cone", "Gamma", "chi", "weighted", "Laplace", "asymmetric Laplace", "lasso", "kinked",
]  # fmt: skip


@dataclass(frozen=True, eq=False)
class Factor:
    """The law of some coordinates, which are independent of all the others."""

    law: ConeLaw
    c: sympy.Expr
    places: Indices
    rows: Matrix
    """The constraints that bind these coordinates."""
    weighted: Indices
    """The rows of the law's weight that hold them."""
    kinks: Matrix

    def __repr__(self) -> str:
        return f"<{', '.join(map(str, self.u))}: {spelt(self.notation) or self.kind}>"

    @cached_property
    def side(self) -> int:
        """For one coordinate on a half-line, its sign."""
        return sum(self._sides)

    @cached_property
    def weighted_forms(self) -> tuple[tuple[sympy.Expr, sympy.Expr], ...]:
        return self.law.weighted_forms(self.c, self.weighted)

    @property
    def weight(self) -> sympy.Expr:
        return sympy.Mul(*(form**power for form, power in self.weighted_forms))

    @cached_property
    def shape(self) -> sympy.Expr:
        """Of one coordinate, whose weight is |u|^(shape - 1)."""
        return plain_number(1 + sum(self.law.weight.powers[self.weighted].to_sympy(), sympy.S.Zero))

    @cached_property
    def kind(self) -> Kind:
        if self.kinks.height:
            return self._kinked_kind if self.weight == 1 else "weighted"
        if self.weight == 1:
            return self._unweighted_kind
        named: dict[Kind, Kind] = {"Exp": "Gamma", "half-normal": "chi"}
        return named.get(self._unweighted_kind, "weighted")

    @property
    def _kinked_kind(self) -> Kind:
        is_gaussian = self.law.basis.block_of[self.places[0]].is_gaussian
        if len(self.places) > 1 or (self.rows.height and (is_gaussian or not self.side)):
            return "kinked"
        if self.rows.height or is_gaussian:  # on a half-line, a kink at its end is a slope
            return "lasso" if is_gaussian else "Exp"
        return "Laplace" if self.linear[0] == 0 else "asymmetric Laplace"

    @property
    def _kink_rate(self) -> sympy.Expr:
        """Of one coordinate."""
        rate = (self.kinks.T @ Matrix.of(self.kinks.field, self.kinks.signs())).to_sympy()[0]
        return rate * (self.c if self.kind == "lasso" else 1)

    @property
    def _unweighted_kind(self) -> Kind:
        size, Q = len(self.places), self.law.precision[self.places, self.places]
        gaussian = np.array([self.law.basis.block_of[i].is_gaussian for i in self.places])
        if len(self._sides) == 2 or (self.rows.height > size > 1 and not Cone(self.rows).dimension):
            return "point"
        if not self.rows.height:
            return "Normal" if Q.rank == size else "Gaussian on a cone"
        if size > 1 or gaussian[0] != Q.pattern.item():
            kinds: tuple[Kind, ...] = ("exponential on a cone", "Gaussian-exponential on a cone", "Gaussian on a cone")
            return kinds[int(gaussian.any()) + int(gaussian.all())]
        if gaussian[0]:
            return "half-normal" if self.linear[0] == 0 else "truncated normal"
        return "Exp"

    @property
    def _sides(self) -> set[int]:
        return set(self.rows.signs()[:, 0].tolist()) if len(self.places) == 1 else set()

    @property
    def u(self) -> tuple[sympy.Symbol, ...]:
        return tuple(self.law.u[i] for i in self.places)

    @cached_property
    def linear(self) -> sympy.ImmutableMatrix:
        return sympy.ImmutableMatrix([self.law.linear[i].xreplace({c: self.c}) for i in self.places])

    @property
    def rate(self) -> sympy.Expr:
        """Of an Exp or a Gamma factor."""
        return self.side * self.linear[0] + (self._kink_rate if self.kinks.height else 0)

    @cached_property
    def covariance(self) -> sympy.ImmutableMatrix:
        """Of a Gaussian factor, before any truncation."""
        inverse, factors = self._inverse.to_sympy(), self.law.basis.factors
        scale = [factors[i] for i in self.places]
        return sympy.ImmutableMatrix(*inverse.shape, lambda i, j: inverse[i, j] / (scale[i] * scale[j]))

    @cached_property
    def centre(self) -> sympy.ImmutableMatrix:
        """Of a Gaussian factor, before any truncation."""
        steps = -self._inverse.scattered(self.places, len(self.law.u))
        return sympy.ImmutableMatrix(
            [slope_along(self.law, steps[:, [j]], self.c, self.law.xi) for j in range(steps.width)]
        )

    @property
    def exponent(self) -> sympy.Expr:
        own = set(self.u)
        terms = sympy.Add.make_args(self.law.exponent.xreplace({c: self.c}))
        return sympy.Add(*(term for term in terms if term.free_symbols & own))

    @property
    def support(self) -> tuple[sympy.Expr, ...]:
        return tuple(form for form in self.law.inequalities(self.c) if form.free_symbols & set(self.u))

    @cached_property
    def notation(self) -> Notation:
        """Its name with its parameters. It is empty for a law on a cone, and for a large one."""
        if self.kind == "point":
            return ("δ₀",)
        if self.kind == "Exp":
            return "Exp(" if self.side > 0 else "−Exp(", self.rate, ")"
        if self.kind == "Gamma":
            return "−" * (self.side < 0) + "Gamma(", self.shape, ", " + "rate " * (self.rate != 1), self.rate, ")"
        if self.kind.endswith("Laplace"):
            return laplace_notation(self._kink_rate + self.linear[0], self._kink_rate - self.linear[0])
        if self.kind == "lasso":
            return Lasso(self.centre[0], self.covariance[0], self._kink_rate).notation
        if self.kind == "chi":
            return Chi(self.shape, self.side * sympy.sqrt(self.covariance[0]), self.side).notation
        if self.kind in ("half-normal", "truncated normal"):
            return TruncatedNormal(self.centre[0], self.covariance[0], self.side).notation
        if self.kind != "Normal" or len(self.places) > WRITTEN_OUT:
            return ()
        parameters = self.centre, self.covariance
        return Normal(*(parameters if len(self.places) > 1 else (value[0] for value in parameters))).notation

    @cached_property
    def _inverse(self) -> Matrix:
        return self.law.precision[self.places, self.places].inverse()


def factorise(law: ConeLaw, c_value: sympy.Expr = c) -> tuple[Factor | PriorFactor, ...]:
    """The finest product in the law's own coordinates. A symbolic c gives one that is valid for every c."""
    both: list[Factor | PriorFactor] = [*cone_factors(law, c_value), *prior_factors(law.restricted)]
    return tuple(sorted(both, key=lambda factor: factor.places[0]) if law.restricted else both)


@lru_cache(maxsize=8)  # a worked solution shows the factors twice, and then proves them
def cone_factors(law: ConeLaw, c_value: sympy.Expr) -> tuple[Factor, ...]:
    rows, weight, kinks = (law.at(part, c_value != 0) for part in (law, law.weight, law.kinks))

    def holding(forms: Matrix, places: Indices) -> Indices:
        return np.flatnonzero(forms.pattern[:, places].any(axis=1))

    return tuple(
        Factor(
            law,
            c_value,
            places,
            rows[holding(rows, places), places],
            holding(weight, places),
            kinks[holding(kinks, places), places],
        )
        for places in connected(np.vstack([rows.pattern, weight.pattern, kinks.pattern, law.precision.pattern]))
        if not (law.restricted and law.basis.block_of[places[0]] is PRIOR_CURVATURE)
    )


def slope_along(
    law: ConeLaw, step: Matrix, c_value: sympy.Expr, xi: Sequence[sympy.Expr], stretch: sympy.Expr = sympy.S.One
) -> sympy.Expr:
    """φ's slope at the origin along a step, whose block 3 is multiplied by `stretch`.

    Each coefficient is summed in the field, as SymPy is slow to add long fractions.
    """
    blocks = [law.basis.places(k) for k in Block]
    pull, _, rate_2, rate_3 = ((law.slopes[own].T @ step[own]).to_sympy()[0] for own in blocks)
    loads = zip((law.loading @ step[blocks[DATA_CURVATURE]]).to_sympy(), law.truth.response, xi, strict=True)
    noise = (-load * unit * value for load, unit, value in loads if load != 0 and value != 0)
    return tidied(
        sympy.Add(c_value * pull, rate_2, stretch * rate_3, *(n.evalf(30) if n.has(sympy.Float) else n for n in noise))
    )


def tidied(value: sympy.Expr) -> sympy.Expr:
    """Collected, unless expanding it would only lengthen it."""
    nested = [term for term in sympy.Add.make_args(value) if term.has(sympy.Add)]
    is_worth_it = nested and not any(term.has(sympy.Function) or sympy.count_ops(term) > 30 for term in nested)
    return collected(value) if is_worth_it else value
