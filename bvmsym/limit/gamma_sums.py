"""Independent mixtures of sums of Gamma variables, gathered into as few named laws as their shapes allow."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import product
from typing import Any

import sympy

from bvmsym.algebra.fields.field import Field
from bvmsym.laws.gammas import Gammas, Shape, partial_fractions
from bvmsym.limit.mixture import as_shape

Scales = list[tuple[Any, dict[Any, Shape]]]
"""A mixture. Each part is a chance, and for each scale the shape of a Gamma variable that the part sums."""
Terms = dict[tuple[Any, Shape], Any]
"""The weight of each Gamma density, by its scale and its shape."""


def summed(variables: Iterable[tuple[Any, Shape]]) -> dict[Any, Shape]:
    """Gamma variables of one scale add up to another."""
    shapes: dict[Any, Shape] = {}
    for scale, shape in variables:
        total = shapes.get(scale, 0) + shape
        shapes[scale] = total if isinstance(total, int) else as_shape(total)
    return shapes


def is_whole(mixture: Scales) -> bool:
    return all(isinstance(shape, int) for _, shapes in mixture for shape in shapes.values())


def scales_of(mixture: Scales) -> list[Any]:
    return list(dict.fromkeys(scale for _, shapes in mixture for scale in shapes))


def gamma_summands(mixtures: Sequence[Scales], field: Field, length: sympy.Expr) -> Iterator[Gammas]:
    """Those with whole shapes make one law, by partial fractions. Each scale with other shapes makes its own."""
    by_scale: dict[Any, list[Scales]] = defaultdict(list)
    whole: list[Scales] = []
    for mixture in mixtures:
        for part in [[(field.one, {s: k})] for s, k in mixture[0][1].items()] if len(mixture) == 1 else [mixture]:
            (by_scale[scales[0]] if len(scales := scales_of(part)) == 1 else whole).append(part)
    for parts in by_scale.values():
        total = parts if all(map(is_whole, parts)) else [_as_mixture(_sum(parts, field))]
        if all(map(is_whole, total)):
            whole += total
        else:
            yield _written(_sum(total, field), field, length)
    if whole:
        yield _written(_sum(whole, field), field, length)


def _sum(mixtures: Sequence[Scales], field: Field) -> Terms:
    total: Scales = [(field.one, {})]
    for mixture in sorted(mixtures, key=len):
        total = [(a * b, summed([*one.items(), *other.items()])) for (a, one), (b, other) in product(total, mixture)]
        if len(total) > 1:
            total = _as_mixture(_poles(total))
    return _poles(total)


def _as_mixture(terms: Terms) -> Scales:
    return [(weight, {scale: shape}) for (scale, shape), weight in terms.items()]


def _poles(mixture: Scales) -> Terms:
    poles: Terms = defaultdict(int)
    for chance, shapes in mixture:
        fractions = dict.fromkeys(shapes.items(), 1) if len(shapes) == 1 else partial_fractions(shapes)
        for key, weight in fractions.items():
            poles[key] = chance * weight + poles[key]
    return poles


def _written(poles: Terms, field: Field, length: sympy.Expr) -> Gammas:
    field.require_digits(field.array(list(poles.values())))
    written = {scale: length * field.to_sympy(scale) for scale, _ in poles}
    terms = ((written[scale], shape, field.to_sympy(weight)) for (scale, shape), weight in poles.items())
    signs = field.signs(field.array(list(written)))
    negative = (scale for scale, sign in zip(written.values(), signs, strict=True) if sign < 0)
    return Gammas(frozenset(term for term in terms if term[2] != 0), frozenset(negative))
