"""Linear forms in x, rewritten in a law's coordinates: the unknowns, the predictors, the bounds and the kinks."""

from dataclasses import dataclass

import numpy as np
import sympy

from bvmsym.algebra.cones.cone import first_alike
from bvmsym.algebra.matrix import Matrix, affine, stack
from bvmsym.symbols import c
from bvmsym.teaching.steps.checks import require
from bvmsym.theory.blocks import DATA_CURVATURE, NESTED, PRIOR_SLOPE, Block
from bvmsym.theory.expansion.terms import pieces
from bvmsym.theory.limit import ConeLaw, limits_of

Series = dict[sympy.Expr, sympy.Expr]
"""Each monomial in σ and γ with its coefficient, from the largest."""


@dataclass(frozen=True)
class Substituted:
    start: sympy.Expr
    """Its value at u = 0."""
    steps: Series
    level: Block | None
    """The block of the largest scale that moves it."""

    @property
    def scale(self) -> sympy.Expr:
        return next(iter(self.steps))

    def over(self, scale: sympy.Expr) -> Series:
        return {size / scale: form for size, form in self.steps.items()}

    def limit(self, block: Block) -> sympy.Expr:
        """Of its steps over that block's scale, where no larger block moves it."""
        moved = self.steps.get(DATA_CURVATURE.scale, 0) if block is PRIOR_SLOPE else 0
        return self.steps.get(block.scale, sympy.S.Zero) + sympy.expand(c * moved)


def substituted(law: ConeLaw, rows: Matrix, constants: Matrix | None = None) -> list[Substituted]:
    """rows @ x + constants."""
    basis, found = law.basis, []
    v = [symbol * factor for symbol, factor in zip(law.u, basis.factors, strict=True)]
    starts = affine(rows, law.origin, constants or rows.zeros(rows.height)).to_sympy()
    moves = rows @ basis.whole
    for i, start in enumerate(starts):
        own = {block: form for block in NESTED[::-1] for _, form in pieces(moves[[i]], basis, [block])}
        steps = {basis.scale(block): form.times(v)[0] for block, form in own.items()}
        found.append(Substituted(start, steps, next(iter(own), None)))
    return found


def unknowns(law: ConeLaw) -> list[Substituted]:
    return substituted(law, law.origin.identity(law.origin.height))


@dataclass(frozen=True)
class Bound:
    form: sympy.Expr
    """Cᵢx - dᵢ."""
    value: Substituted
    is_tight: bool
    power: sympy.Expr
    """αᵢ - 1."""
    limit: sympy.Expr
    """Of a tight one over its scale, and of any other as it is."""
    is_kept: bool
    """Whether a tight one's limit is among the law's own constraints."""


def bounds(law: ConeLaw) -> list[Bound]:
    model, active = law.truth.model, law.solution.active
    values, powers = substituted(law, model.C, -model.d), model.powers.to_sympy()
    levels = np.array([values[i].level for i in np.flatnonzero(active)], dtype=int)
    first = first_alike(stack(law.rows, limits_of(law.basis, model.C[active] @ law.basis.whole, levels)))
    kept = np.zeros(len(values), dtype=bool)
    kept[active] = first[law.rows.height :] < law.rows.height
    if law.is_solid and not law.solution.met.any():
        require(set(range(law.rows.height)) <= set(first[law.rows.height :]), model.field, "the limit's cone")
    found = []
    for i, value in enumerate(values):
        is_tight = bool(active[i]) and value.level is not None
        limit = value.limit(value.level) if is_tight else value.start + value.steps.get(sympy.S.One, 0)  # type: ignore[arg-type]
        found.append(Bound(model.slack(i), value, is_tight, powers[i], limit, bool(kept[i])))
    return found
