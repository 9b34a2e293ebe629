"""The limits of the raw posterior's exponent and constraints under x = x* + Σ scaleₖ Wₖuₖ."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import sympy

from bvmsym.algebra.matrix import Matrix
from bvmsym.symbols import c, gamma, sigma
from bvmsym.theory.blocks import Block
from bvmsym.theory.certificate.arithmetic import magnitudes, negligible, require
from bvmsym.theory.certificate.series import Expansion, RowExpansion, tends_to

Blocks = tuple[Matrix, ...]


@dataclass(frozen=True, eq=False)
class Exponent:
    """uᵀ half u + (slope + c pull)ᵀu + Σⱼ mixedⱼ ξⱼ (loading u)ⱼ."""

    half: Matrix
    slope: Matrix
    pull: Matrix
    loading: Matrix
    mixed: list[sympy.Expr]


@dataclass(frozen=True, eq=False)
class Constraints:
    """(fixed + c moving) u ≥ 0."""

    fixed: Matrix
    moving: Matrix

    @property
    def at_one(self) -> Matrix:
        return self.fixed + self.moving


def limit_exponent(
    A: Matrix, f: RowExpansion, g: Expansion, W: Blocks, g_sizes: Expansion
) -> tuple[Exponent, Exponent]:
    """The limit of [f_Y(x) - f_Y(x*)]/σ² + [g(x) - g(x*)]/γ², term by term.

    With it come, for an inexact field, the sizes of the terms that each coefficient was summed from.
    """
    field, p = A.field, sum(block.width for block in W)
    shapes = {"half": (p, p), "slope": (p, 1), "pull": (p, 1), "loading": (A.height, p)}
    limit, sizes = ({part: field.zeros(*shape) for part, shape in shapes.items()} for _ in range(2))
    terms = bounds = list(_terms(A, f, g, W))
    if not field.exact:
        f_sizes = replace(
            f, slope=magnitudes(f.slope if f.slope_size is None else f.slope_size), half=magnitudes(f.half)
        )
        bounds = list(_terms(magnitudes(A), f_sizes, g_sizes, tuple(map(magnitudes, W))))
    for term, bound in zip(terms, bounds, strict=True):
        values, size, factor = term.coefficient.entries, bound.coefficient.entries, tends_to(term.order)
        if part := {1: term.part, c: "pull" if term.part == "slope" else ""}.get(factor):
            limit[part][term.place] += values
            sizes[part][term.place] += field.zero if field.exact else size
        else:
            vanishes = not term.coefficient.pattern.any() if field.exact else negligible(values, size, field).all()
            require(vanishes, "exponent", f"The rescaled exponent has no limit: {term.source} has order {term.order}.")
    found, scales = ({part: A.like(values) for part, values in parts.items()} for parts in (limit, sizes))
    return Exponent(**found, mixed=f.mixed), Exponent(**scales, mixed=f.mixed)


class Term(NamedTuple):
    """`order` times `coefficient` belongs at `place` in that `part` of the exponent."""

    part: str
    place: slice | tuple[slice, slice]
    order: sympy.Expr
    coefficient: Matrix
    source: str


def _terms(A: Matrix, f: RowExpansion, g: Expansion, W: Blocks) -> Iterator[Term]:
    """The terms of the Taylor series whose order does not tend to zero."""
    at, AW = places(W), [A @ block for block in W]
    noisy = Matrix.of(A.field, [int(weight != 0) for weight in f.mixed])
    for k in (k for k in Block if W[k].width):
        scale = k.scale
        linear = (
            Term("slope", at[k], scale / sigma**2, AW[k].T @ f.slope, f"the likelihood's slope in block {k}"),
            Term("slope", at[k], scale / gamma**2, W[k].T @ g.slope, f"the prior's slope in block {k}"),
            Term("loading", (slice(None), at[k]), scale / sigma, AW[k] * noisy, f"the noise in block {k}"),
        )
        yield from (term for term in linear if tends_to(term.order) != 0)
        # The remainder is of third order in the step and the data's error. The prior's vanishes on every scale.
        if tends_to(scale**3 / sigma**2) != 0:
            yield Term("", at[k], scale**3 / sigma**2, AW[k][f.curved], f"the likelihood's remainder in block {k}")
        for m in (m for m in Block if W[m].width):
            source = f"the product of blocks {k} and {m}"
            if tends_to(order := scale * m.scale / sigma**2) != 0:
                yield Term("half", (at[k], at[m]), order, AW[k].T @ (AW[m] * f.half), source)
            if tends_to(order := scale * m.scale / gamma**2) != 0:
                yield Term("half", (at[k], at[m]), order, W[k].T @ (g.half @ W[m]), source)


def limit_constraints(active: Matrix, W: Blocks) -> Constraints:
    """Each active constraint, divided by its own largest scale. An inactive one holds in the limit."""
    parts, at = [active @ block for block in W], places(W)
    present = np.column_stack([part.pattern.any(axis=1) for part in parts])
    fixed, moving = (active.field.zeros(active.height, at[-1].stop) for _ in range(2))
    for pattern in {tuple(row) for row in present.tolist() if any(row)}:
        rows, blocks = (present == pattern).all(axis=1), [block for block in Block if pattern[block]]
        ratios = ([tends_to(k.scale / lead.scale) for k in blocks] for lead in blocks)
        for k, value in zip(blocks, next(values for values in ratios if None not in values), strict=True):
            if value == 1:  # with symbols, the leading part must not vanish at the point
                parts[k][rows].nonzero_rows()
            if value != 0:
                (moving if value == c else fixed)[rows, at[k]] = parts[k].entries[rows]
    kept = present.any(axis=1)
    return Constraints(active.like(fixed[kept]), active.like(moving[kept]))


def places(W: Blocks) -> list[slice]:
    """Where each block lies among the p coordinates."""
    ends = np.cumsum([block.width for block in W]).tolist()
    return [slice(end - block.width, end) for end, block in zip(ends, W, strict=True)]
