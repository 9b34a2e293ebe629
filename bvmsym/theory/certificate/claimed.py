"""A claim's SymPy expressions, taken apart into coefficients."""

from collections import defaultdict
from collections.abc import Collection, Sequence

import sympy

from bvmsym.algebra.fields.field import Entries, Field
from bvmsym.algebra.matrix import Matrix
from bvmsym.errors import CertificateError
from bvmsym.symbols import c
from bvmsym.theory.certificate.arithmetic import Scalars, require
from bvmsym.theory.certificate.closed_forms import point_of
from bvmsym.theory.certificate.rescaled import Constraints

Monomial = frozenset[tuple[sympy.Symbol, int]]


def monomial(*symbols: sympy.Symbol) -> Monomial:
    return frozenset((symbol, symbols.count(symbol)) for symbol in symbols)


def coefficients(expression: sympy.Expr, symbols: Collection[sympy.Symbol], step: str) -> dict[Monomial, sympy.Expr]:
    """A polynomial's coefficients. `Poly` would spend p times as long on its dense exponents."""
    parts: dict[Monomial, list[sympy.Expr]] = defaultdict(list)
    pending = [(term, False) for term in sympy.Add.make_args(sympy.sympify(expression, strict=True))]
    while pending:
        term, expanded = pending.pop()
        powers, rest = [], []
        for factor in sympy.Mul.make_args(term):
            base, exponent = factor.as_base_exp()
            if base in symbols and exponent.is_Integer and exponent > 0:
                powers.append((base, int(exponent)))
            else:
                rest.append(factor)
        if not any(symbol in symbols for factor in rest for symbol in factor.free_symbols):
            parts[frozenset(powers)].append(sympy.Mul(*rest))
        elif expanded:
            raise CertificateError(f"The claimed term {term} is not a polynomial in the coordinates.", step)
        else:
            pending += [(part, True) for part in sympy.Add.make_args(sympy.expand(term))]
    return {key: total for key, values in parts.items() if (total := sympy.Add(*values)) != 0}


def without_roots(values: Sequence[sympy.Expr], field: Field, step: str) -> tuple[list[sympy.Expr], sympy.Expr]:
    """The values divided by a positive number that brings them into the field, and that number."""
    outside = next((value for value in values if not field.contains(value)), None)
    if outside is None:
        return list(values), sympy.S.One
    factor = sympy.Mul(*(part for part in sympy.Mul.make_args(outside) if not field.contains(part)))
    scaled = [value / factor for value in values]
    if not (all(map(field.contains, scaled)) and field.is_positive(factor)):
        raise CertificateError(f"The claim holds {outside}, which the problem's numbers cannot give.", step)
    return scaled, factor


def in_field(values: Sequence[sympy.Expr], field: Field, step: str) -> Entries:
    """Numbers from a claim. Where the field is the rationals, another number raises `OutsideFieldError`."""
    for value in (value for value in values if not value.is_Rational):
        strangers = value.free_symbols - point_of(field).keys()
        require(
            not strangers, step, f"The claim holds {min(map(str, strangers), default='')}, which the problem lacks."
        )
    try:
        return field.array(values)
    except (ZeroDivisionError, TypeError):
        raise CertificateError("The claim holds a number that is not finite and real.", step) from None


def direction(values: Sequence[sympy.Expr], field: Field, step: str) -> tuple[Entries, sympy.Expr]:
    """A vector without the square root that makes it a unit vector, and that root. The algebra is quicker so."""
    first = next((value for value in values if value != 0), sympy.S.One)
    root = sympy.Mul(*(part for part in sympy.Mul.make_args(first) if part.is_Pow and abs(part.exp) == sympy.S.Half))
    if root == 1:
        return in_field(values, field, step), root
    number = Scalars.beside(field)
    require(number.sign(in_field([root], number.field, step)[0]) > 0, step, f"{root} is not positive.")
    return in_field([value / root for value in values], field, step), root


def claimed_constraints(
    support: Sequence[sympy.Expr],
    u: Sequence[sympy.Symbol],
    factors: Sequence[sympy.Expr],
    field: Field,
    step: str,
    to_scale: bool = False,
) -> Constraints:
    """Claimed forms, as rows on the coordinates of the basis's columns: `to_scale`, or else up to a positive factor."""
    keys = [monomial(symbol) for symbol in u] + [monomial(symbol, c) for symbol in u]
    rows, symbols = field.zeros(len(support), 2 * len(u)), {*u, c}
    place = {key: j for j, key in enumerate(keys)}
    for i, form in enumerate(support):
        found = coefficients(form, symbols, step)
        if found.keys() - place.keys():
            raise CertificateError(f"The claimed constraint {form} ≥ 0 is not a linear form in u.", step)
        columns = [place[key] for key in found]
        values = [value / factors[j % len(u)] for j, value in zip(columns, found.values(), strict=True)]
        rows[i, columns] = in_field(values, field, step) if to_scale else direction(values, field, step)[0]
    return Constraints(Matrix(field, rows[:, : len(u)]), Matrix(field, rows[:, len(u) :]))
