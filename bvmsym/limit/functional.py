"""The limit of wᵀ(x - x*): its scale, and its law in closed form where it has one."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import sympy

from bvmsym.algebra.cones.cone import Cone, one_sign
from bvmsym.algebra.matrix import Matrix
from bvmsym.arrays import Array
from bvmsym.errors import InputError
from bvmsym.laws.chi import Chi
from bvmsym.laws.gammas import Gammas
from bvmsym.laws.lasso import AsymmetricLaplace, Lasso
from bvmsym.laws.named import NamedLaw
from bvmsym.laws.normal import Normal, TruncatedNormal
from bvmsym.limit.components import Component, Factorisation
from bvmsym.limit.factors import slope_along, tidied
from bvmsym.limit.gamma_sums import Scales, gamma_summands, is_whole, scales_of, summed
from bvmsym.limit.mixture import as_shape
from bvmsym.limit.restricted import PriorFactor, summands_of
from bvmsym.theory.blocks import DATA_CURVATURE, NESTED, PRIOR_SLOPE, Block
from bvmsym.theory.limit import collected


@dataclass(frozen=True, eq=False)
class Marginal:
    """wᵀ(x - x*)/scale tends to `unit` times the sum, over `touched`, of each row times its component's coordinates."""

    factorisation: Factorisation
    w: Matrix
    length: sympy.Expr = sympy.S.One
    """A positive factor of w that lies outside the field, as that of a row of U₁ does."""

    @cached_property
    def _row(self) -> Matrix:
        return self.w.T @ self.factorisation.law.basis.whole

    @cached_property
    def block(self) -> Block:
        for k in reversed(NESTED):
            if not self._row[:, self.factorisation.law.basis.places(k)].is_zero():
                return k
        if not self.w.is_zero():
            raise InputError("The domain's equalities fix wᵀx, so it has no law. Give another w.")
        raise InputError("w is zero, so wᵀx has no law. Give a w with a non-zero entry.")

    @property
    def scale(self) -> sympy.Expr:
        return self.factorisation.law.basis.scale(self.block)

    def size(self, sigma: float, gamma: float) -> float:
        """The scale, as a number."""
        return self.factorisation.law.basis.size(self.block, sigma, gamma)

    @property
    def offset(self) -> Matrix:
        """With the scale 1 the law is that of wᵀx itself, and this is its value at u = 0. Otherwise it is 0."""
        return self.w.T @ self.factorisation.law.origin if self.scale == 1 else self.w.zeros(1)

    @property
    def fixed_by_data(self) -> bool:
        """Whether w is constant on the solution set, so that wᵀx* = wᵀx_true for every prior."""
        return self.block.is_set_by_data

    @property
    def _moves_with_c(self) -> bool:
        """Where σ and γ² have one order, the data's curvature moves a functional of scale γ² too."""
        return self.block is PRIOR_SLOPE and self.factorisation.c != 0

    @property
    def unit(self) -> sympy.Expr:
        return self.length * (self.factorisation.c if self._moves_with_c else 1)

    @property
    def centre(self) -> sympy.Expr:
        return self.length * (self.w.T @ self.factorisation.law.origin - self.offset).to_sympy()[0]

    @property
    def bias(self) -> sympy.Expr:
        return self.centre - self.length * (self.w.T @ self.factorisation.law.truth.x_true).to_sympy()[0]

    @property
    def mean(self) -> sympy.Expr:
        """Where every part has a name."""
        return _total(law.exact_mean for law in self.parts[0])

    @property
    def variance(self) -> sympy.Expr:
        return _total(law.exact_variance for law in self.parts[0])

    @property
    def on_u(self) -> Array:
        """The limit, as a row on the law's coordinates."""
        basis = self.factorisation.given.basis
        shares = {DATA_CURVATURE: float(self.factorisation.c) * self._moves_with_c, self.block: 1.0}
        factors = [
            shares.get(block, 0) * float(factor) for block, factor in zip(basis.block_of, basis.factors, strict=True)
        ]
        return np.asarray(float(self.length) * self._row.floats[0, : len(factors)] * factors)

    @cached_property
    def touched(self) -> list[tuple[Any, Matrix]]:
        row, basis = self._row.entries.copy(), self.factorisation.law.basis
        for k in set(Block) - {self.block, DATA_CURVATURE if self._moves_with_c else self.block}:
            row[:, basis.places(k)] = self.w.field.zero
        rows = ((component, self.w.like(row) @ component.basis) for component in self.factorisation.pieces)
        return [(component, row) for component, row in rows if not row.is_zero()]

    @cached_property
    def parts(self) -> tuple[tuple[NamedLaw, ...], tuple[tuple[Component | PriorFactor, Matrix], ...]]:
        """Independent summands of the limit: those with a named law, and the components that have none."""
        if self.scale == 1:
            laws, others = summands_of(self.touched, self.offset, self.length)
            return tuple(laws), tuple(others)
        normals, mixtures, named, unnamed = [], [], [], []
        known: list[Any] = []
        for component, row in self.touched:
            if not component.rows.height:
                normals.append(self._normal(component, row))
            elif (scales := self._scales(component, row, known)) is not None:
                mixtures.append(scales)
            elif (form := self._on_cone(component, row)) is not None:
                named.append(form)
            else:
                unnamed.append((component, row))
        if normals:
            named.insert(0, Normal(sum(form.centre for form in normals), sum(form.variance for form in normals)))
        gammas = gamma_summands(mixtures, self.w.field, self.length)
        return (*named, *(map(_by_its_kink, gammas) if self.factorisation.law.extra else gammas)), tuple(unnamed)

    def _scales(self, component: Component, row: Matrix, known: list[Any]) -> Scales | None:
        """For an exponential component. Where a shape is not whole, a mixture has a name only with a single scale."""
        field = self.w.field
        if not component.is_exponential:
            return None
        if component.forms.height and (ratio := component.rates.solve(row.T)) is not None:
            return [(field.one, {self._among(known, ratio.entries.item()): as_shape(component.shape)})]
        if (mixture := component.mixture) is None:
            return None
        scales = [self._among(known, scale) for scale in (row @ mixture.edges).entries[0]]
        moved, found = field.nonzero(field.array(scales)), []
        for chance, simplex, shapes in zip(mixture.weights, mixture.simplices, mixture.shapes, strict=True):
            found.append(
                (chance, summed((scales[i], shape) for i, shape in zip(simplex, shapes, strict=True) if moved[i]))
            )
        if len(found) > 1 and all(own == found[0][1] for _, own in found):
            return [(field.one, found[0][1])]
        return found if len(found) == 1 or is_whole(found) or len(scales_of(found)) == 1 else None

    @property
    def form(self) -> NamedLaw | None:
        """The limit itself, where it has a name."""
        named, unnamed = self.parts
        return named[0] if len(named) == 1 and not unnamed else None

    def _among(self, known: list[Any], scale: Any) -> Any:
        """One spelling for equal scales, as partial fractions divide by their differences."""
        field = self.w.field
        differs = field.nonzero(field.add(field.array(known), field.array([scale] * len(known)), subtract=True))
        if differs.all():
            known.append(scale)
            return scale
        return known[differs.argmin()]

    def _normal(self, component: Component, row: Matrix) -> Normal:
        weights = component.Q.divide(row.T)
        factorisation = self.factorisation
        mean = slope_along(
            factorisation.law,
            -component.basis @ weights,
            factorisation.c,
            factorisation.xi,
            factorisation.c if factorisation.c != 0 else sympy.S.One,
        )
        return Normal(
            mean if self.unit == 1 else tidied(self.unit * mean), self.unit**2 * (row @ weights).to_sympy()[0]
        )

    def _lasso(self, component: Component, row: Matrix) -> Lasso | None:
        """On a wedge whose edges go opposite ways in t, the exponent's slope along each is that on its side of 0."""
        signs = row.signs()[0].tolist()
        if component.rows.height != 2 or sorted(signs) != [-1, 1] or component.forms.height:
            return None
        edges, factorisation = component.basis / row, self.factorisation
        above, below = (
            slope_along(
                factorisation.law, edges[:, [signs.index(side)]], factorisation.c, factorisation.xi, factorisation.c
            )
            for side in (1, -1)
        )
        variance = (row[:, [0]] * row[:, [0]] / component.Q[[0], [0]]).to_sympy()[0]
        centre, rate = -variance * (above + below) / 2, (above - below) / 2
        return Lasso(tidied(self.unit * centre), self.unit**2 * variance, tidied(rate / self.unit))

    def _on_cone(self, component: Component, row: Matrix) -> NamedLaw | None:
        weights = None if component.is_exponential or component.Q.rank > 1 else component.Q.solve(row.T)
        if weights is None:
            return None
        if self.factorisation.law.extra and (lasso := self._lasso(component, row)) is not None:
            return lasso
        if not one_sign(component.rows, row).item():
            return None
        side = int((row @ Cone(component.rows).inner_point()).signs().item())
        normal = self._normal(component, row)
        if component.size == 1 == component.shape:
            return TruncatedNormal(normal.centre, normal.variance, side)
        # The exponent is a square in this functional alone, and the cone's weighted width grows as its power shape - 1.
        return (
            None
            if any(self.factorisation.linear(component))
            else Chi(as_shape(component.shape), side * sympy.sqrt(normal.variance), side)
        )


def _by_its_kink(law: Gammas) -> Gammas:
    is_laplace = law.summed and list(law.summed.values()) == [1, 1] and len(law.negative & law.summed.keys()) == 1
    return AsymmetricLaplace(law.terms, law.negative) if is_laplace else law


def _total(terms: Iterable[sympy.Expr]) -> sympy.Expr:
    total = sympy.Add(*terms)
    if total.is_number and total.has(sympy.Float) and not total.has(sympy.erfc, sympy.erf):
        return total.evalf()
    return collected(total) if sympy.count_ops(total) < 40 and not total.has(sympy.erfc, sympy.erf) else total
