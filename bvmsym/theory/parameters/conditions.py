"""Signs of factors, as a short SymPy condition."""

from collections.abc import Iterable, Mapping

import sympy

from bvmsym.algebra.fields.field import Signs
from bvmsym.algebra.fields.rationals import RATIONALS
from bvmsym.algebra.matrix import Matrix, stack
from bvmsym.algebra.programmes.optimise import minimise
from bvmsym.algebra.programmes.programme import Programme

RELATIONS = {(1,): sympy.Gt, (0, 1): sympy.Ge, (-1,): sympy.Lt, (-1, 0): sympy.Le, (0,): sympy.Eq, (-1, 1): sympy.Ne}


def condition_from(log: Mapping[sympy.Expr, Signs], replaced: Mapping[sympy.Symbol, sympy.Expr]) -> sympy.Basic:
    """Without what the symbols' assumptions, or the other linear parts, already imply."""
    kept = {factor: signs for factor, signs in log.items() if not possible_signs(factor) <= signs}
    symbols = sorted({symbol for factor in kept for symbol in factor.free_symbols}, key=str)
    known = {symbol: possible_signs(symbol) for symbol in symbols}
    for factor in sorted(kept, key=sympy.count_ops, reverse=True):
        others = [*known.items(), *((other, signs) for other, signs in kept.items() if other != factor)]
        if not any(_can_be(factor, sign, others, symbols) for sign in {-1, 0, 1} - kept[factor]):
            del kept[factor]
    equalities = (relation(symbol - value, frozenset({0})) for symbol, value in replaced.items())
    return sympy.And(*equalities, *(relation(factor, signs) for factor, signs in kept.items()))


def nonnegative_where(values: Iterable[sympy.Expr]) -> sympy.Basic:
    """Where none is negative. It is `false` if their linear parts contradict one another."""
    log: dict[sympy.Expr, Signs] = {}
    others = []
    for value in values:
        above, below = sympy.fraction(sympy.together(value))
        if value.is_number or possible_signs(below) not in ({1}, {-1}):
            others.append(sympy.Ge(value, 0))
            continue
        form = sympy.expand(above * min(possible_signs(below))).as_content_primitive()[1]
        side = -1 if form.could_extract_minus_sign() else 1
        log[side * form] = log.get(side * form, possible_signs(side * form)) & {0, side}
    symbols = sorted({symbol for form in log for symbol in form.free_symbols}, key=str)
    facts = [*log.items(), *((symbol, possible_signs(symbol)) for symbol in symbols)]
    if not all(any(_can_be(form, sign, facts, symbols) for sign in signs) for form, signs in log.items()):
        return sympy.false
    return sympy.And(condition_from(log, {}), *others)


def narrowed(condition: sympy.Basic, log: Mapping[sympy.Expr, Signs]) -> sympy.Basic:
    """The condition, with whatever further signs it does not imply."""
    kinds = {kind: frozenset(signs) for signs, kind in RELATIONS.items()}
    known = [(part.lhs - part.rhs, kinds[type(part)]) for part in sympy.And.make_args(condition) if part != sympy.true]
    further = {}
    for factor, signs in log.items():
        ratios = ((sympy.cancel(factor / other), allowed) for other, allowed in known)
        same = [{sign * sympy.sign(ratio) for sign in allowed} for ratio, allowed in ratios if ratio.is_Rational]
        symbols = sorted(factor.free_symbols | condition.free_symbols, key=str)
        facts = [*known, *((symbol, possible_signs(symbol)) for symbol in symbols)]
        if any(_can_be(factor, sign, facts, symbols) for sign in possible_signs(factor).intersection(*same) - signs):
            further[factor] = signs
    return condition_from(dict(known) | further, {}) if further else condition


def possible_signs(value: sympy.Expr) -> Signs:
    """As far as its symbols' assumptions tell, given that they are real."""
    real = value.xreplace({s: sympy.Dummy(**(s.assumptions0 | {"real": True})) for s in value.free_symbols})
    facts = ((-1, real.is_negative), (0, real.is_zero), (1, real.is_positive))
    signs = frozenset(sign for sign, fact in facts if fact is not False)
    if len(signs) > 1 and len(real.free_symbols) == 1 and real.is_polynomial():
        polynomial = sympy.Poly(real, *real.free_symbols)
        if polynomial.domain in (sympy.ZZ, sympy.QQ) and not polynomial.count_roots():
            return frozenset({int(sympy.sign(polynomial.LC()))})
    return signs


def relation(value: sympy.Expr, signs: Signs) -> sympy.Basic:
    """With the terms on the sides where they read best: a > 3, and alpha < beta."""
    value = sympy.expand(value).as_content_primitive()[1]
    constant, rest = value.as_independent(*value.free_symbols, as_Add=True)
    terms = sorted(sympy.Add.make_args(rest), key=lambda term: str(term.as_coeff_Mul()[1]))
    leading = terms[0].as_coeff_Mul()[0]
    unit = leading if len(terms) == 1 else sympy.sign(leading)
    left = sympy.Add(*(term / unit for term in terms if (term / unit).as_coeff_Mul()[0] > 0))
    right = sympy.expand(left - rest / unit - constant / unit)
    return RELATIONS[tuple(sorted(sign if unit > 0 else -sign for sign in signs))](left, right)


def _linear_form(value: sympy.Expr, symbols: list[sympy.Symbol]) -> list[sympy.Expr] | None:
    form = [*map(value.diff, symbols), value.xreplace(dict.fromkeys(symbols, sympy.S.Zero))]
    return form if all(entry.is_Rational for entry in form) else None


def _can_be(factor: sympy.Expr, sign: int, others: list[tuple[sympy.Expr, Signs]], symbols: list[sympy.Symbol]) -> bool:
    """Whether the linear facts among the others leave room for this sign. True where the factor is not linear."""
    if _linear_form(factor, symbols) is None:
        return True
    rows = []
    for value, signs in (*others, (factor, frozenset({sign}))):
        if (form := _linear_form(value, symbols)) is not None:
            # Each row is (coefficients, -margin, constant), where a strict sign needs a positive margin.
            sides = [side for side in (1, -1) if -side not in signs]
            rows += [[*(side * entry for entry in form[:-1]), -int(0 not in signs), side * form[-1]] for side in sides]
    M = Matrix.of(RATIONALS, rows)
    margin = M.identity(M.width - 1)[-1:]
    C, d = stack(M[:, :-1], -margin), stack(-M[:, -1:], -M.ones(1))
    best = minimise(Programme(None, -margin.T, C[:0], d[:0], C, d))
    return best is not None and best.x[-1:].signs().item() > 0
