"""The steps of the limit of many data, in which the prior stays as it is."""

from collections.abc import Iterator

import sympy

from bvmsym.algebra.matrix import beside
from bvmsym.present.documents.document import Content, Display, Math, Paragraph
from bvmsym.present.documents.values import nonnegative, vector
from bvmsym.present.worked import limit
from bvmsym.present.worked.size import is_large, is_small
from bvmsym.theory.blocks import PRIOR_CURVATURE
from bvmsym.theory.derivation import Derivation


def solution_set(derivation: Derivation) -> Iterator[Content]:
    yield Paragraph(
        "As $σ → 0$ the likelihood confines $x$ to the set $M$ of the points that fit the exact data best. It cannot "
        "tell those points apart, and a prior that stays fixed favours none of them without bound.",
        general=True,
    )
    yield from extent(derivation)


def extent(derivation: Derivation) -> Iterator[Content]:
    geometry, size = derivation.geometry, derivation.geometry.faces.dims[PRIOR_CURVATURE]
    if geometry.restricted is None:
        yield Paragraph("Here the set $M$ of those points is one point, so the prior's $g$ has no part in the limit.")
        yield Display(vector("x*", geometry.solution.x_star))
        return
    yield Paragraph(
        f"Here the set $M$ of those points has {size} dimension{'s' * (size > 1)}.",
        " It is the set where" * is_small(derivation),
    )
    if is_small(derivation):
        restricted = geometry.restricted
        point = beside(restricted.W, restricted.origin).times([*restricted.u, sympy.S.One])
        yield Display(*(Math(x, " = ", value) for x, value in zip(derivation.model.x, point, strict=True)))
        if restricted.whole.support:
            yield Display(*nonnegative(restricted.whole.support))


def directions(derivation: Derivation) -> Iterator[Content]:
    faces = derivation.geometry.faces
    yield Paragraph(
        "At a point inside $M$, take the cone $T$ of the steps that the domain allows, and its face $F₀$ on which the "
        "likelihood has no slope. $W₁$ spans the steps along $M$, and $W₀$ and $W₂$ extend it to the spans of $F₀$ and "
        "$T$. The active constraints are those that vanish on all of $M$.",
        general=True,
    )
    yield Display(
        Math("dim T = ", faces.dimension), Math("dim F₀ = ", faces.F0.dimension), Math("dim M = ", faces.F3.dimension)
    )
    yield from limit.basis(derivation)


def law(derivation: Derivation) -> Iterator[Content]:
    geometry = derivation.geometry
    yield Paragraph(
        "Put $x = o + W₁u₁ + σW₀u₀ + σ²W₂u₂$, where $o$ is the origin of the coordinates. Across $M$ each block keeps "
        "the likelihood's leading term, and along $M$ the prior keeps all of its own. So the density of $u$ tends to "
        "one proportional to $exp(−φ(u))$.",
        general=True,
    )
    yield Display(
        "φ(u) = ½u₀ᵀΩu₀ − sᵀu₀ + ∇fᵀW₂u₂" + " + g(o + W₁u₁)/γ²" * bool(geometry.restricted),
        *limit.score(derivation),
        vector("o", geometry.limit.origin) if not is_large(derivation) else "o = x at u = 0",
    )
    if geometry.truth.model.weighted.any():
        yield Paragraph(
            "The weight multiplies that density. A constraint that vanishes on all of $M$ leaves the power $αᵢ − 1$ of "
            "its part in its own block, and any other leaves that power of its value on $M$."
        )
        if is_small(derivation):
            yield Display(Math("weight = ", geometry.limit.written_weight()))
    yield from limit.product(derivation)
