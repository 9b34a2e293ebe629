"""The independent factors of a fixed prior on the solution set, and the named laws of their linear functions."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import cast

import numpy as np
import sympy

from bvmsym.algebra.cones.cone import first_alike
from bvmsym.algebra.fields.simplified import plain_number
from bvmsym.algebra.matrix import Matrix, beside, stack
from bvmsym.arrays import Indices
from bvmsym.laws.chi import Chi
from bvmsym.laws.gammas import Gammas
from bvmsym.laws.interval import Beta, Truncated, shifted
from bvmsym.laws.lasso import AsymmetricLaplace, Lasso
from bvmsym.laws.named import NamedLaw, Notation, spelt
from bvmsym.laws.normal import Normal, TruncatedNormal
from bvmsym.limit.mixture import as_shape
from bvmsym.theory.blocks import PRIOR_CURVATURE
from bvmsym.theory.restricted import PriorDensity, Restricted

WRITTEN_OUT = 5  # coordinates of one factor, up to which its parameters are shown


@dataclass(frozen=True, eq=False)
class PriorFactor:
    """The law of some coordinates of block 1, which are independent of all the others."""

    restricted: Restricted
    own: Indices
    """Their places in the block."""
    density: PriorDensity

    def __repr__(self) -> str:
        return f"<{', '.join(map(str, self.u))}: {spelt(self.notation) or self.kind}>"

    @property
    def places(self) -> Indices:
        return self.own + self.restricted.basis.places(PRIOR_CURVATURE).start

    @property
    def u(self) -> tuple[sympy.Symbol, ...]:
        return self.density.u

    @property
    def size(self) -> int:
        return len(self.own)

    @cached_property
    def basis(self) -> Matrix:
        return self.density.Q.identity(self.size).scattered(self.places, self.restricted.basis.whole.width)

    @property
    def powers(self) -> Matrix:
        return self.density.powers

    @property
    def exponent(self) -> sympy.Expr:
        return self.density.exponent

    @property
    def support(self) -> tuple[sympy.Expr, ...]:
        return self.density.support

    @property
    def weighted_forms(self) -> tuple[tuple[sympy.Expr, sympy.Expr], ...]:
        return self.density.weighted_forms

    @property
    def weight(self) -> sympy.Expr:
        return sympy.Mul(*(form**power for form, power in self.weighted_forms))

    @cached_property
    def kind(self) -> str:
        """Such as "Beta", "Dirichlet" or "truncated normal". It is "prior" where the law has no name."""
        if self.size > 1:
            return "Normal" if self.is_normal else "prior" if self.vertices is None else "Dirichlet"
        law = self.law_of(self.density.Q.ones(1), self.density.Q.zeros(1))
        return "prior" if law is None else getattr(law, "law", law).name.lstrip("-").partition("(")[0]

    @cached_property
    def notation(self) -> Notation:
        """Its name with its parameters. It is empty for a law that has no name, and for a large one."""
        Q = self.density.Q
        if self.kind == "prior" or self.size > WRITTEN_OUT:
            return ()
        if self.kind == "Dirichlet":
            assert self.vertices is not None and self.shapes is not None
            shares = self.density.written(self.vertices.inverse())
            return "Dirichlet(", *_listed(self.shapes), ") for the shares ", *_listed(shares)
        if self.size > 1:
            return Normal(-Q.divide(self.density.slope).to_sympy(), Q.inverse().to_sympy()).notation
        return cast(NamedLaw, self.law_of(Q.ones(1), Q.zeros(1))).notation

    @cached_property
    def shapes(self) -> list[sympy.Expr] | None:
        """α for each bound. None where some weight is on no bound."""
        bounds, density = self.density.bounds, self.density
        first = first_alike(stack(bounds, density.forms))[bounds.height :]
        if (first >= bounds.height).any():
            return None
        return [plain_number(1 + power) for power in density.powers.scattered(first, bounds.height).to_sympy()]

    @property
    def is_normal(self) -> bool:
        density = self.density
        return not (density.curved or density.bounds.height or density.kinks.height)

    @cached_property
    def vertices(self) -> Matrix | None:
        """For a Dirichlet law: the corners (u, 1) of its simplex, each across from one bound."""
        density = self.density
        is_flat = not (density.curved or density.kinks.height) and density.Q.is_zero() and _vanishes(density.slope)
        if not (is_flat and density.bounds.height == density.bounds.rank == self.size + 1 and self.shapes):
            return None
        corners = density.bounds.inverse()
        return corners / corners[-1:] if (corners[-1:].signs() > 0).all() else None

    def law_of(self, row: Matrix, shift: Matrix, length: sympy.Expr = sympy.S.One) -> NamedLaw | None:
        """Of length (row @ u + shift), where it has a name."""
        if self.is_normal:
            return normal_law([(self, row)], shift, length)
        if self.vertices is not None:
            return self._between_faces(beside(row, shift) @ self.vertices, length)
        if self.size > 1 or self.density.curved or self.shapes is None or not self.density.Q.nonnegative().all():
            return None
        return self._on_the_line(row, shift, length)

    def _between_faces(self, values: Matrix, length: sympy.Expr) -> Beta | None:
        """The sum of some of a Dirichlet law's shares is Beta."""
        low, high, shapes = values.T.least(), (-values.T).least(), np.array(self.shapes)
        if len(low) + len(high) < values.width:
            return None
        start, stop = (length * values.to_sympy()[int(places[0])] for places in (low, high))
        return Beta(start, stop, plain_number(sum(shapes[high])), plain_number(sum(shapes[low])))

    def _on_the_line(self, row: Matrix, shift: Matrix, length: sympy.Expr) -> NamedLaw | None:
        """In t the exponent is ½Qt² + slope t, and each row is zero at one point."""
        density, shapes = self.density, cast(list[sympy.Expr], self.shapes)
        Q = density.Q / (row * row)
        slope, is_curved = density.slope / row - Q * shift, not Q.is_zero()
        rows = stack(density.bounds, density.kinks)
        points, sides = shift - rows[:, 1:] / rows[:, :1] * row, (rows[:, :1] / row).signs()[:, 0].tolist()

        def value(entry: Matrix, power: int) -> sympy.Expr:
            return entry.to_sympy()[0] * length**power

        if rows.height == density.bounds.height == 2 and shapes == [1, 1]:
            low, high = (value(points[[sides.index(side)]], 1) for side in (1, -1))
            return Truncated(low, high, value(Q, -2), value(slope, -1))
        if rows.height > 1:
            return None
        slope, law = slope + Q * points, cast(NamedLaw | None, None)
        normal = Normal(value(-slope / Q, 1), 1 / value(Q, -2)) if is_curved else None
        if density.kinks.height:
            rate = sides[0] * value(rows[:, :1] / row, -1)
            rates = rate + value(slope, -1), rate - value(slope, -1)
            law = Lasso(normal.centre, normal.variance, rate) if normal else AsymmetricLaplace.of(*rates)
        elif normal is None:
            law = Gammas.gamma(as_shape(shapes[0]), value(slope, -1), sides[0])
        elif shapes == [1]:
            law = TruncatedNormal(normal.centre, normal.variance, sides[0])
        elif _vanishes(slope):
            law = Chi(as_shape(shapes[0]), sides[0] * sympy.sqrt(normal.variance), sides[0])
        return law and shifted(law, value(points, 1))


def _vanishes(slope: Matrix) -> bool:
    """For all values of any symbols, as the name of a law must hold around their point."""
    return not slope.pattern.any() if slope.field.has_parameters else slope.is_zero()


def prior_factors(restricted: Restricted | None) -> tuple[PriorFactor, ...]:
    return () if restricted is None else _prior_factors(restricted)


@lru_cache(maxsize=8)
def _prior_factors(restricted: Restricted) -> tuple[PriorFactor, ...]:
    return tuple(PriorFactor(restricted, *part) for part in restricted.whole.independent_parts())


def normal_law(rows: Sequence[tuple[PriorFactor, Matrix]], shift: Matrix, length: sympy.Expr) -> Normal:
    mean, variance = shift, shift.zeros(1)
    for factor, row in rows:
        weights = factor.density.Q.divide(row.T)
        mean, variance = mean - weights.T @ factor.density.slope, variance + row @ weights
    return Normal(length * mean.to_sympy()[0], length**2 * variance.to_sympy()[0])


def summands_of(
    rows: Sequence[tuple[PriorFactor, Matrix]], shift: Matrix, length: sympy.Expr
) -> tuple[list[NamedLaw], list[tuple[PriorFactor, Matrix]]]:
    """Of length (Σ row @ u + shift): those with a name, the first of which holds the shift, and the others."""
    normals = [pair for pair in rows if pair[0].is_normal]
    named: list[NamedLaw] = [normal_law(normals, shift, length)] if normals else []
    unnamed = []
    for factor, row in (pair for pair in rows if not pair[0].is_normal):
        if (law := factor.law_of(row, shift.zeros(1) if named else shift, length)) is None:
            unnamed.append((factor, row))
        else:
            named.append(law)
    return named, unnamed


def _listed(values: Sequence[sympy.Expr]) -> list[str | sympy.Expr]:
    return [part for value in values for part in (", ", value)][1:]
