"""From a factor's exponent to its name: completed squares, and the total of several exponential coordinates."""

from dataclasses import dataclass

import sympy

from bvmsym.limit.factors import Factor
from bvmsym.limit.restricted import PriorFactor
from bvmsym.teaching.steps.checks import require_equal
from bvmsym.theory.blocks import DATA_SLOPE
from bvmsym.theory.limit import ConeLaw


@dataclass(frozen=True)
class Square:
    """½uᵀQu - bᵀu = ½(u - m)ᵀQ(u - m) - ½bᵀm, where m = Q⁻¹b."""

    Q: sympy.ImmutableMatrix
    b: list[sympy.Expr]
    covariance: sympy.ImmutableMatrix
    m: list[sympy.Expr]
    smooth: sympy.Expr
    """The left side. The factor's exponent may hold kinks as well."""


def kinks_in(factor: Factor | PriorFactor) -> sympy.Expr:
    terms = sympy.Add.make_args(factor.exponent)
    return sympy.Add(*(term for term in terms if any(size.has(*factor.u) for size in term.atoms(sympy.Abs))))


def square(factor: Factor) -> Square | None:
    """None unless the exponent is curved in every direction."""
    law, places = factor.law, factor.places
    form = law.precision[places, places]
    if form.rank < len(places):
        return None
    scale, given = [law.basis.factors[i] for i in places], form.to_sympy()
    Q = sympy.ImmutableMatrix(*given.shape, lambda i, j: given[i, j] * scale[i] * scale[j])
    b, m = [-value for value in factor.linear], list(factor.centre)
    smooth = factor.exponent - kinks_in(factor)
    gap = sympy.Matrix(factor.u) - factor.centre
    constant = sympy.Add(*(first * second for first, second in zip(b, m, strict=True))) / 2
    require_equal(smooth + constant, (gap.T * Q * gap)[0] / 2, form.field, "a completed square")
    return Square(Q, b, factor.covariance, m, smooth)


@dataclass(frozen=True)
class Total:
    """Block 2's exponent t is ∇f·(x - x*)/σ². The cone's slice at t is t times that at 1, so t ∼ Gamma(shape, 1)."""

    in_x: sympy.Expr
    in_u: sympy.Expr
    size: int
    shape: sympy.Expr


def total(law: ConeLaw) -> Total | None:
    """Where that block has several coordinates."""
    own, slope = law.basis.places(DATA_SLOPE), law.truth.grad_f.T
    if (size := own.stop - own.start) < 2:
        return None
    in_x = slope.times(law.truth.model.x)[0] - (slope @ law.origin).to_sympy()[0]
    powers = law.weight.powers[law.weight.levels == DATA_SLOPE].to_sympy()
    return Total(in_x, law.slopes[own].T.times(law.u[own])[0], size, size + sum(powers, sympy.S.Zero))
