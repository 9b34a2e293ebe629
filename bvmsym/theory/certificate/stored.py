"""A certificate as plain data.

Numbers are exact text, and a polynomial is a list of coefficients with their factors. A fixed prior's exponent, support
and weight on the solution set are formulas.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import sympy
from flint import fmpq

from bvmsym.errors import CertificateError, TooLargeError
from bvmsym.inputs import caps
from bvmsym.inputs.parser import parse
from bvmsym.inputs.table import exact_scalar, to_sympy
from bvmsym.model.description import plain
from bvmsym.symbols import OwnSymbol, c
from bvmsym.theory.certificate.kinks import without_kinks
from bvmsym.theory.certificate.names import NamedLaws
from bvmsym.theory.certificate.proof import Certificate


def as_data(claim: Certificate) -> dict[str, Any]:
    own = (*claim.u, *claim.xi, c)

    def terms(polynomial: sympy.Expr) -> list[Any]:
        found: dict[tuple[str, ...], sympy.Expr] = {}
        for term in filter(None, sympy.Add.make_args(sympy.expand(polynomial))):
            coefficient, product = term.as_independent(*(term.free_symbols & set(own)), as_Add=False)
            names = sorted(s.name for s, n in product.as_powers_dict().items() if s != 1 for _ in range(n))
            found[tuple(names)] = found.get(tuple(names), sympy.S.Zero) + coefficient
        return [[plain(value), list(names)] for names, value in sorted(found.items())]

    claim, (exponent, support, weight) = claim.apart() if claim.origin is not None else (claim, (0, (), ()))
    smooth, kinks = without_kinks(claim.exponent, claim.u)
    return {
        **{name: plain(list(getattr(claim, name))) for name in ("x_star", "lam", "zeta")},
        "basis": [plain(block.T.tolist()) for block in claim.basis],
        "u": [symbol.name for symbol in claim.u],
        "exponent": terms(smooth),
        "support": list(map(terms, claim.support)),
        **({"weight": [[terms(form), plain(power)] for form, power in claim.weight]} if claim.weight else {}),
        **({"kappa": plain(list(claim.kappa)), "kinks": list(map(terms, kinks))} if claim.kappa.rows else {}),
        **(
            {"origin": plain(list(claim.origin)), "prior": plain([exponent, support, weight])}
            if claim.origin is not None
            else {}
        ),
    }


def from_data(data: Mapping[str, Any], blank: Certificate, parameters: Sequence[sympy.Symbol]) -> Certificate:
    """Of `blank`, only the problem and the symbols ξ are used. A stored certificate names no law."""
    u, given = tuple(map(OwnSymbol, data["u"])), {symbol.name: symbol for symbol in parameters}
    own = {symbol.name: symbol for symbol in (*u, *blank.xi, c)}

    def number(value: Any) -> sympy.Expr:
        if isinstance(value, str) and re.fullmatch(r"-?[0-9]+(/[1-9][0-9]*)?", value):  # it may be of any length
            return to_sympy(fmpq(value))
        try:
            read = exact_scalar(value, "the certificate")
        except TooLargeError:
            read = to_sympy(parse(str(value), caps.STORED_ROOM))
        return read.xreplace({symbol: given.get(symbol.name, symbol) for symbol in read.free_symbols})

    def polynomial(terms: Sequence[Any]) -> sympy.Expr:
        if any(len(names) > 2 for _, names in terms):
            raise CertificateError("A term of the stored exponent or support has more than two factors.", "exponent")
        return sympy.Add(*(sympy.Mul(number(value), *(own[name] for name in names)) for value, names in terms))

    def columns(block: Sequence[Sequence[Any]], height: int) -> sympy.ImmutableMatrix:
        return sympy.ImmutableMatrix(len(block), height, [number(value) for column in block for value in column]).T

    claim = replace(
        blank,
        **{name: columns([data[name]], len(data[name])) for name in ("x_star", "lam", "zeta")},
        basis=tuple(columns(block, len(data["x_star"])) for block in data["basis"]),
        u=u,
        exponent=polynomial(data["exponent"]) + sum(abs(polynomial(form)) for form in data.get("kinks", ())),
        kappa=columns([data.get("kappa", [])], len(data.get("kappa", []))),
        support=tuple(map(polynomial, data["support"])),
        laws=NamedLaws,
        weight=tuple((polynomial(form), number(power)) for form, power in data.get("weight", ())),
        origin=columns([data["origin"]], len(data["origin"])) if "origin" in data else None,
    )
    if "prior" not in data:
        return claim
    exponent, support, weight = data["prior"]
    given |= {symbol.name: symbol for symbol in u}
    return replace(
        claim,
        exponent=claim.exponent + number(exponent),
        support=(*claim.support, *map(number, support)),
        weight=(*claim.weight, *((number(form), number(power)) for form, power in weight)),
    )
