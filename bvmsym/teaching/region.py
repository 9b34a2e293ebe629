"""Where in a derivation's region of parameters an answer is to be marked."""

import random
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import pairwise

import sympy

from bvmsym.algebra.fields.field import Signs
from bvmsym.algebra.fields.symbolic import Symbolic
from bvmsym.errors import InputError
from bvmsym.theory.parameters.points import Values, read_point

SCATTERED = 40  # points at random, for conditions that no line through the witness meets


def moved(field: Symbolic, point: Mapping[sympy.Symbol, sympy.Expr]) -> Symbolic:
    """A field that has the same elements, but decides signs at another point and keeps its own log."""
    other = Symbolic(point)
    for meaning in field.generators.meanings:
        other.generators.convert(meaning)
    return other


def elsewhere(field: Symbolic, decisions: Mapping[sympy.Expr, Signs]) -> Iterator[Values]:
    """Points at which the derivation in `field` holds, one for each way in which they overturn the decisions.

    With one parameter and polynomial conditions, every interval and root is visited. Other conditions are tried on
    a geometric grid.
    """
    doubts = {factor: signs for factor, signs in decisions.items() if not field.log.get(factor, {-1, 0, 1}) <= signs}
    seen = set()
    for point in _candidates(dict(field.generators.witness), [*field.log, *doubts]) if doubts else ():
        with suppress(InputError, TypeError):  # against a symbol's assumptions, or where a factor is not real
            if all(_sign(factor, point) in signs for factor, signs in field.log.items()):
                found = tuple(_sign(factor, point) for factor in doubts)
                if found not in seen and any(s not in signs for s, signs in zip(found, doubts.values(), strict=True)):
                    yield read_point(point, tuple(point))
                    seen.add(found)


def _sign(factor: sympy.Expr, point: Values) -> int:
    value = factor.xreplace(point)
    if not value.is_Rational and value.is_algebraic and sympy.minimal_polynomial(value).is_Symbol:
        return 0
    return bool(value > 0) - bool(value < 0)


def _candidates(witness: Values, factors: list[sympy.Expr]) -> Iterator[Values]:
    for symbol, here in witness.items():
        others = {other: value for other, value in witness.items() if other != symbol}
        cuts = {here, sympy.S.Zero}
        for factor in (factor.xreplace(others) for factor in factors):
            if factor.has(symbol) and factor.is_polynomial(symbol):
                line = sympy.Poly(factor, symbol)
                exact = line.domain.is_ZZ or line.domain.is_QQ
                cuts |= set(line.real_roots() if exact else (root for root in line.nroots() if root.is_real))
        yield from (others | {symbol: cut} for cut in cuts if not (cut.is_Rational or cut.has(sympy.Float)))
        ends = sorted(cut if cut.is_Rational else sympy.Rational(str(cut.evalf(20))) for cut in cuts)
        between = [(low + high) / 2 for low, high in pairwise(ends)]
        whole = [end.floor() + step for end in ends for step in (-1, 1, 2)]
        yield from (others | {symbol: value} for value in (*whole, *between, *ends))
        if not all(factor.is_polynomial(symbol) for factor in factors):
            steps = [sympy.Rational(3, 2) ** k for k in range(-20, 50)]
            yield from (others | {symbol: end + way * step} for end in ends for way in (1, -1) for step in steps)
    rng = random.Random(0)
    for _ in range(SCATTERED):
        reach = sympy.Integer(10) ** rng.randint(-4, 1)
        yield {symbol: here + rng.randint(-99, 99) * reach for symbol, here in witness.items()}
