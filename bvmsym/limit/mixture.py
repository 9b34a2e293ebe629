"""An exponential density on a cone, with a weight, as a mixture of sums of independent Gamma variables."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import sympy

from bvmsym.algebra.cones.triangulation import triangulate
from bvmsym.algebra.matrix import Matrix
from bvmsym.laws.gammas import Shape

MOST_DEGREE = 60
MOST_PARTS = 3000

Polynomial = dict[tuple[int, ...], Any]


@dataclass(frozen=True, eq=False)
class Mixture:
    """With chance `weights[k]`, the sum of `simplices[k]`'s edges times Gamma(`shapes[k]`, 1) variables."""

    edges: Matrix
    simplices: list[list[int]]
    shapes: list[tuple[Shape, ...]]
    weights: list[Any]
    mass: sympy.Expr


def as_shape(value: sympy.Expr) -> Shape:
    return int(value) if value.is_Number and float(value).is_integer() else value


def mixture(rows: Matrix, rate_terms: Matrix, forms: Matrix, powers: Matrix) -> Mixture | None:
    """For ∏ (forms @ b)^powers exp(-rates·b) on {rows @ b ≥ 0}. None where the cone or the weight has too many parts.

    In a simplex's own coordinates, a whole power of a form is a polynomial, and each monomial gives Gamma variables.
    Any power of a coordinate does too, which serves where the cone is a single simplex.
    """
    if (found := triangulate(rows)) is None:
        return None
    rates, field = rows.ones(rate_terms.height).T @ (rate_terms @ found[0]), rows.field
    if not rates.pattern.all():
        raise field.contradiction("an exponential's rate is lost in rounding")
    edges, simplices = found[0] / rates, found[1]
    heights, written = forms @ edges, list(powers.to_sympy())
    alone = (heights.pattern.sum(axis=1) == 1) & (len(simplices) == 1)
    degrees = [as_shape(written[i]) for i in np.flatnonzero(~alone)]
    if not all(isinstance(degree, int) and degree >= 0 for degree in degrees) or sum(degrees) > MOST_DEGREE:
        return None
    if degrees and len(simplices) * math.comb(sum(degrees) + rows.width - 1, rows.width - 1) > MOST_PARTS:
        return None
    base = rows.ones(edges.width) + Matrix.of(field, heights.pattern[alone].T.astype(int)) @ powers[alone]
    parts = [part for simplex in simplices for part in _parts(simplex, edges, heights[~alone], degrees, base)]
    total, alpha = sum((mass for *_, mass in parts), field.zero), base.to_sympy()
    constant = sympy.Mul(*(sum(heights[[i]].to_sympy()) ** written[i] for i in np.flatnonzero(alone)))
    return Mixture(
        edges,
        [simplex for simplex, _, _ in parts],
        [tuple(as_shape(alpha[i] + k) for i, k in zip(simplex, own, strict=True)) for simplex, own, _ in parts],
        [mass / total for *_, mass in parts],
        field.to_sympy(total)
        * constant
        * sympy.Mul(*(sympy.gamma(shape, evaluate=False) for shape in alpha if shape != 1)),
    )


def _parts(
    simplex: list[int], edges: Matrix, heights: Matrix, degrees: Sequence[int], base: Matrix
) -> Iterator[tuple[list[int], tuple[int, ...], Any]]:
    """Each monomial's powers and its mass, but for the Gamma functions of the base shapes."""
    polynomial: Polynomial = {(0,) * len(simplex): edges[:, simplex].volume()}
    for form, degree in zip(heights.entries[:, simplex], degrees, strict=True):
        for _ in range(degree):
            polynomial = _times(polynomial, form)
    for own, coefficient in polynomial.items():
        rising = (base.entries[i, 0] + j for i, k in zip(simplex, own, strict=True) for j in range(k))
        yield simplex, own, math.prod(rising, start=coefficient)


def _times(polynomial: Polynomial, form: Sequence[Any]) -> Polynomial:
    product: Polynomial = defaultdict(int)
    for own, coefficient in polynomial.items():
        for k, entry in enumerate(form):
            if entry:
                key = (*own[:k], own[k] + 1, *own[k + 1 :])
                product[key] = coefficient * entry + product[key]
    return product
