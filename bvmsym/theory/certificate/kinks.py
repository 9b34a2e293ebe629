"""The limits of the prior's kinks, and the proof that the absolute values in a claimed exponent are those limits."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import sympy

from bvmsym.algebra.cones.cone import one_sign
from bvmsym.algebra.matrix import Matrix, affine, beside, diagonal, stack
from bvmsym.arrays import Mask
from bvmsym.model.in_field import ModelInField
from bvmsym.symbols import c, gamma
from bvmsym.theory.blocks import Block
from bvmsym.theory.certificate.arithmetic import require
from bvmsym.theory.certificate.claimed import monomial
from bvmsym.theory.certificate.limit import ProvedLimit
from bvmsym.theory.certificate.rescaled import Blocks, Constraints, Exponent, places
from bvmsym.theory.certificate.series import tends_to
from bvmsym.theory.certificate.weight import is_multiple


def kinks_at(model: ModelInField, x_star: Matrix, kappa: Matrix) -> Mask:
    """Those that x* meets, once each κ is proved to be a slope of its kink there."""
    signs, ones = affine(model.K, x_star, -model.k).signs()[:, 0], kappa.ones(kappa.height)
    room = stack(ones - kappa, ones + kappa)
    gaps = stack((kappa - Matrix.of(kappa.field, signs.tolist()))[signs != 0], room[room.signs()[:, 0] < 0])
    require(_is_none(gaps), "KKT", "κ is not a slope of the kinks at x*.")
    return np.asarray(signs == 0)


def one_sided(K: Matrix, kappa: Matrix) -> Matrix:
    """Kinks that move on the scale γ. With κ = ±1, what |h| adds to κh is 0 on one side, and diverges on the other."""
    is_sign = _is_none(kappa * kappa - kappa.ones(kappa.height))
    require(is_sign, "exponent", "The rescaled exponent has no limit: a kink moves on the scale gamma.")
    return K * kappa


def _is_none(gaps: Matrix) -> bool:
    return gaps.field.negligible(gaps.entries, gaps.ones(1).entries)


def limit_of_kinks(K: Matrix, W: Blocks) -> Constraints:
    """Each form over γ², for kinks that x* meets and that vanish on block 1."""
    fixed, moving = (K.field.zeros(K.height, places(W)[-1].stop) for _ in range(2))
    for block, own in zip(Block, places(W), strict=True):
        if (factor := tends_to(block.scale / gamma**2)) in (1, c):
            (moving if factor == c else fixed)[:, own] = (K @ W[block]).entries
    return Constraints(K.like(fixed), K.like(moving))


def kept_kinks(K: Matrix, kappa: Matrix, W: Blocks, cone: Constraints, slope: Matrix) -> tuple[Constraints, Matrix]:
    """Those that take both signs on the cone, and g's slope with each of the others' signs in place of its κ."""
    limits = limit_of_kinks(K, W)
    if not K.height:
        return limits, slope
    signs = np.zeros(K.height, dtype=int)
    moving = limits.at_one.nonzero_rows()
    signs[moving] = one_sign(cone.at_one, limits.at_one[moving])
    rows, size = merged(beside(limits.fixed, limits.moving)[signs == 0]), limits.fixed.width
    return Constraints(rows[:, :size], rows[:, size:]), affine(K.T, Matrix.of(K.field, signs.tolist()) - kappa, slope)


def without_kinks(exponent: sympy.Expr, u: Sequence[sympy.Symbol]) -> tuple[sympy.Expr, list[sympy.Expr]]:
    """A claimed exponent's other terms, and the forms whose absolute values it holds."""
    rest, forms, own = [], [], set(u)
    for term in sympy.Add.make_args(exponent):
        bent = [f for f in sympy.Mul.make_args(term) if isinstance(f, sympy.Abs) and f.free_symbols & own]
        if len(bent) == 1 and (factor := term / bent[0]).is_nonnegative:
            forms.append(factor.replace(sympy.Abs, sympy.Id) * bent[0].args[0])
        else:
            rest.append(term)
    return (sympy.Add(*rest) if forms else exponent), forms


def merged(rows: Matrix) -> Matrix:
    """The same Σ |row @ z|, in rows of which none is a multiple of another."""
    kept: list[Matrix] = []
    for row in (rows[[i]] for i in np.flatnonzero(rows.pattern.any(axis=1))):
        for k, other in enumerate(kept):
            if (row.pattern == other.pattern).all() and (way := _way(row, other)):
                kept[k] = other + row if way > 0 else other - row
                break
        else:
            kept.append(row)
    return stack(rows[:0], *kept)


def check_same_kinks(true: Matrix, claimed: Matrix, step: str) -> None:
    true, claimed = merged(true), merged(claimed)
    require(true.height == claimed.height, step, "The exponent has another number of kinks than the posterior's limit.")
    for row in (true[[i]] for i in range(true.height)):
        alike = [claimed[[j]] for j in np.flatnonzero((claimed.pattern == row.pattern).all(axis=1))]
        is_there = any(not (other + side).pattern.any() for other in alike for side in (row, -row))
        require(is_there, step, "The exponent lacks a kink that the posterior's limit has.")


def _way(first: Matrix, second: Matrix) -> int:
    return is_multiple(first, second) - is_multiple(-first, second)


def lifted_cone(cone: Constraints, kinks: Constraints) -> Constraints:
    """With a further coordinate r ≥ |kink| for each. The integral of exp(-r) over it is exp(-|kink|)."""
    unit = kinks.fixed.identity(kinks.fixed.height)
    fixed, moving = (
        stack(padded(rows, unit.height), beside(forms, r), beside(-forms, r))
        for rows, forms, r in ((cone.fixed, kinks.fixed, unit), (cone.moving, kinks.moving, unit - unit))
    )
    return Constraints(fixed, moving)


def lifted_exponent(exponent: Exponent, count: int) -> Exponent:
    half, slope = exponent.half, exponent.slope
    return Exponent(
        diagonal(half, half.zeros(count, count)),
        stack(slope, slope.ones(count)),
        stack(exponent.pull, slope.zeros(count)),
        padded(exponent.loading, count),
        exponent.mixed,
    )


def lifted_limit(limit: ProvedLimit) -> ProvedLimit:
    """A law without kinks, of which the limit is the marginal."""
    if not (m := limit.kinks.fixed.height):
        return limit
    r, none = sympy.symbols(f"r:{m}", cls=sympy.Dummy), limit.kinks.fixed.zeros(0, len(limit.u) + m)
    return replace(
        limit,
        W=(*limit.W[:-1], padded(limit.W[-1], m)),
        factors=[*limit.factors, *[sympy.S.One] * m],
        u=limit.u + r,
        exponent=limit.exponent | {monomial(symbol): sympy.S.One for symbol in r},
        cone=lifted_cone(limit.cone, limit.kinks),
        forms=Constraints(padded(limit.forms.fixed, m), padded(limit.forms.moving, m)),
        kinks=Constraints(none, none),
    )


def padded(rows: Matrix, count: int) -> Matrix:
    return beside(rows, rows.zeros(rows.height, count))
