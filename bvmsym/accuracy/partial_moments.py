"""E|P(t)| in closed form, for a polynomial P and a named law."""

from collections.abc import Callable
from functools import partial

import sympy

from bvmsym.laws.chi import Chi
from bvmsym.laws.gammas import Gammas
from bvmsym.laws.named import NamedLaw
from bvmsym.laws.normal import Normal, TruncatedNormal

Moment = Callable[[int, sympy.Expr], sympy.Expr]
"""E[tᵏ; t > r], where r may be -∞."""


def mean(P: sympy.Poly, law: NamedLaw, start: sympy.Expr = -sympy.oo) -> sympy.Expr:
    """E[P(t); t > start]."""
    moment = _moments(law)
    return sympy.Add(*(coefficient * moment(k, start) for (k,), coefficient in P.terms()))


def mean_size(P: sympy.Poly, law: NamedLaw) -> sympy.Expr | None:
    """None where P's changes of sign have no short formulas, or their order rests on symbols."""
    if P.degree() < 1:
        return sympy.Abs(P.as_expr())
    monic = sympy.Poly([coefficient / P.LC() for coefficient in P.all_coeffs()], P.gen)
    if P.degree() == 1:
        changes = [-monic.TC()]
    elif not all(map(_is_short, monic.all_coeffs())):
        return None
    else:
        roots = sympy.roots(monic, cubics=False, quartics=False)
        if sum(roots.values()) < P.degree() or not all(root.is_number and root.is_real is not None for root in roots):
            return None
        changes = sorted((root for root, times in roots.items() if times % 2 and root.is_real), key=float, reverse=True)
    tails = (2 * (-1) ** k * mean(monic, law, root) for k, root in enumerate(changes))
    return sympy.Abs(P.LC()) * sympy.Add(*tails, (-1) ** len(changes) * mean(monic, law))


def _is_short(value: sympy.Expr) -> bool:
    """SymPy may never end its search for the roots of other polynomials."""
    is_plain = not value.has(sympy.Function, sympy.E) and sympy.count_ops(value) <= 12
    return is_plain and all(max(abs(part.p), part.q) < 10**12 for part in value.atoms(sympy.Rational))


def _moments(law: NamedLaw) -> Moment:
    if isinstance(law, Gammas):
        return lambda k, r: sympy.Add(
            *(
                weight * _gamma(shape, scale, -1 if scale in law.negative else 1, 1, k, r)
                for scale, shape, weight in law.terms
            )
        )
    if isinstance(law, Chi):
        return partial(_gamma, sympy.S(law.degrees) / 2, sympy.sqrt(2) * law.scale, law.side, 2)
    assert isinstance(law, Normal | TruncatedNormal)
    whole = partial(_normal, law.centre, law.variance)
    if isinstance(law, Normal):
        return whole
    zero = sympy.S.Zero
    if law.side > 0:
        return lambda k, r: whole(k, sympy.Max(r, 0)) / whole(0, zero)
    return lambda k, r: (whole(k, sympy.Min(r, 0)) - whole(k, zero)) / (1 - whole(0, zero))


def _gamma(shape: sympy.Expr, scale: sympy.Expr, side: int, root: int, k: int, r: sympy.Expr) -> sympy.Expr:
    """For t = scale G^(1/root), with G ~ Gamma(shape, 1)."""
    raised, reach = shape + sympy.Rational(k, root), sympy.Max(side * r, 0)
    beyond = 0 if reach == sympy.oo else sympy.uppergamma(raised, (reach / (side * scale)) ** root)
    beyond = sympy.gamma(raised) if reach == 0 else beyond
    return scale**k * (beyond if side > 0 else sympy.gamma(raised) - beyond) / sympy.gamma(shape)


def _normal(centre: sympy.Expr, variance: sympy.Expr, k: int, r: sympy.Expr) -> sympy.Expr:
    """By parts."""
    before, moment = sympy.S.Zero, (1 - sympy.erf((r - centre) / sympy.sqrt(2 * variance))) / 2
    if r == -sympy.oo:
        moment = sympy.S.One
    for j in range(k):
        edge = 0 if r == -sympy.oo else r**j * Normal(centre, variance).density(r)
        before, moment = moment, centre * moment + variance * (j * before + edge)
    return moment
