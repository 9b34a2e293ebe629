"""The first-order distance as a formula, where each of its integrals is over one linear form with a named law."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import sympy

from bvmsym.accuracy.partial_moments import mean, mean_size
from bvmsym.algebra.matrix import Matrix
from bvmsym.errors import BvmError
from bvmsym.laws.named import NamedLaw
from bvmsym.limit.components import Factorisation
from bvmsym.limit.functional import Marginal
from bvmsym.theory.blocks import DATA_CURVATURE, PRIOR_SLOPE
from bvmsym.theory.certificate.claimed import without_roots

MOST_COORDINATES = 12
MOST_OPERATIONS = 40  # in a coefficient with functions in it, past which SymPy's roots and factors may never end
t = sympy.Dummy("t", positive=True)


@dataclass(frozen=True, eq=False)
class OfOneForm:
    """A polynomial in a linear form of u."""

    polynomial: sympy.Poly
    law: NamedLaw
    components: frozenset[object]


def closed_distance(
    factorisation: Factorisation, psi: sympy.Expr, facets: Sequence[tuple[sympy.Expr, sympy.Expr]]
) -> sympy.Expr | None:
    """½(E|ψ + b| + Σ∫|m| p dS), from ψ and each moving facet's ℓ and m."""
    law = factorisation.given
    if any(map(_is_intricate, (psi, law.exponent, *law.basis.factors, *(move for _, move in facets)))):
        return None
    b, total = sympy.S.Zero, sympy.S.Zero
    for limit, move in facets:
        height, step = (_in_one_form(factorisation, form) for form in (limit, move))
        if height is None or step is None or height.components & step.components:
            return None
        slope = height.polynomial.LC()
        density = height.law.density(sympy.sign(slope) * t).xreplace({t: 0}) / sympy.Abs(slope)
        b += density * mean(step.polynomial, step.law)
        total += density * mean_size(step.polynomial, step.law)
    inside = sympy.Abs(b) if psi == 0 else _inside(factorisation, psi, b)
    return None if inside is None else sympy.factor_terms(sympy.expand((inside + total) / 2))


def _is_intricate(value: sympy.Expr) -> bool:
    return bool(value.has(sympy.Function, sympy.E) and sympy.count_ops(value) > MOST_OPERATIONS)


def _inside(factorisation: Factorisation, psi: sympy.Expr, gained: sympy.Expr) -> sympy.Expr | None:
    """E|ψ - Eψ + gained|. It splits where ψ is a product of independent parts, and the constant is zero."""
    u = factorisation.given.u
    if not psi.is_polynomial(*u) or len(psi.free_symbols & set(u)) > MOST_COORDINATES:
        return None
    if (one := _in_one_form(factorisation, psi)) is not None:
        shifted = one.polynomial.as_expr() + sympy.expand(gained - mean(one.polynomial, one.law))
        return mean_size(sympy.Poly(shifted, t), one.law)
    if sympy.Poly(psi, *u).total_degree() > 2:
        return None
    constant, rest = sympy.factor(psi).as_independent(*u, as_Add=False)
    parts = [part for factor in sympy.Mul.make_args(rest) if (part := _in_one_form(factorisation, factor))]
    if len(parts) != 2 or any(a.components & b.components for a, b in combinations(parts, 2)):
        return None
    if sympy.expand(gained - constant * sympy.Mul(*(mean(part.polynomial, part.law) for part in parts))) != 0:
        return None
    return sympy.Abs(constant) * sympy.Mul(*(mean_size(part.polynomial, part.law) for part in parts))


def _in_one_form(factorisation: Factorisation, value: sympy.Expr) -> OfOneForm | None:
    law, c = factorisation.given, factorisation.c
    u, basis = law.u, law.basis
    whole = sympy.Poly(value.xreplace({s: s / factor for s, factor in zip(u, basis.factors, strict=True)}), *u)
    held, degree = [i for i, power in enumerate(whole.degree_list()) if power], whole.total_degree()
    first = u[held[-1]]
    if not (top := whole.coeff_monomial(first**degree)):
        return None
    row = [
        sympy.cancel(whole.coeff_monomial(first ** (degree - 1) * s) / top) / (1 if s == first else degree) for s in u
    ]
    along = whole.as_expr().xreplace(dict.fromkeys(u, 0) | {first: t})
    if sympy.expand(along.xreplace({t: sum(r * s for r, s in zip(row, u, strict=True))}) - whole.as_expr()) != 0:
        return None
    blocks = {basis.block_of[i] for i in held}
    if blocks == {DATA_CURVATURE, PRIOR_SLOPE} and c != 0:  # a functional of scale γ² takes block 0 times c
        row[basis.places(DATA_CURVATURE)] = [r / c for r in row[basis.places(DATA_CURVATURE)]]
    elif len(blocks) > 1:
        return None
    try:
        values, length = without_roots(row, law.rows.field, "")
        marginal = Marginal(factorisation, basis.dual.T @ Matrix.of(law.rows.field, values), length)
        named = marginal.form
    except BvmError:
        return None
    if named is None:
        return None
    return OfOneForm(sympy.Poly(along, t), named, frozenset(component for component, _ in marginal.touched))
