"""Link functions: the mean as a function of the linear predictor, and the bounds that follow for the predictor."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import sympy
from sympy.calculus.util import continuous_domain

from bvmsym.errors import InputError
from bvmsym.inputs.table import exact_scalar
from bvmsym.symbols import OwnSymbol

mu = OwnSymbol("mu", real=True)
eta = OwnSymbol("eta", real=True)
"""The linear predictor, a row of Ax + offset."""

NAMED = {"identity": eta, "log": sympy.exp(eta), "logit": 1 / (1 + sympy.exp(-eta))}
FOR_PROPORTIONS = {
    "probit": (1 + sympy.erf(eta / sympy.sqrt(2))) / 2,
    "cloglog": 1 - sympy.exp(-sympy.exp(eta)),
    "loglog": sympy.exp(-sympy.exp(-eta)),
    "cauchit": sympy.S.Half + sympy.atan(eta) / sympy.pi,
}
SMOOTH = (
    sympy.exp, sympy.log, sympy.sin, sympy.cos, sympy.tan, sympy.asin, sympy.acos, sympy.atan, sympy.erf, sympy.erfc,
    sympy.sinh, sympy.cosh, sympy.tanh, sympy.asinh, sympy.acosh, sympy.atanh,
)  # fmt: skip
"""The functions that a model's formulas may hold."""


@dataclass(frozen=True)
class Bound:
    """side * (eta - level) ≥ 0. `mean` is the mean there, or None where exact data cannot reach the bound."""

    side: int
    level: sympy.Expr
    mean: sympy.Expr | None


def formula_in(value: Any, name: str, *allowed: sympy.Symbol) -> sympy.Expr:
    """A user's formula, with its one variable replaced by the library's symbol of that name."""
    formula = exact_scalar(value, name)
    known = {text: symbol for symbol in allowed for text in (symbol.name, {"mu": "μ", "eta": "η"}[symbol.name])}
    if len(formula.free_symbols) != 1 or next(iter(formula.free_symbols)).name not in known:
        raise InputError(f"{name} is {formula}, but must be a formula in {' or in '.join(map(str, allowed))} alone.")
    return formula.xreplace({symbol: known[symbol.name] for symbol in formula.free_symbols})


def read_link(link: Any, means: sympy.Interval) -> tuple[sympy.Expr, tuple[Bound, ...]]:
    """A name, the link as a formula in mu, or its inverse as a formula in eta."""
    name = link.strip().lower().replace("-", "") if isinstance(link, str) else None
    if name in FOR_PROPORTIONS and (means.start, means.end) == (0, 1):
        return FOR_PROPORTIONS[name], ()
    formula = NAMED[name] if name in NAMED else formula_in(link, "link", mu, eta)
    if formula in (eta, mu):
        return eta, _bounds(means, {end: end for end in (means.start, means.end)}, 1)
    if formula in NAMED.values() and means.start <= 0 and means.end >= (1 if formula == NAMED["logit"] else sympy.oo):
        return formula, ()
    try:
        mean, bounds = _from_link(formula, means) if formula.has(mu) else _from_inverse(formula, means)
    except (NotImplementedError, ValueError, TypeError, IndexError):
        raise InputError(
            f"The link {formula} was not found to be smooth and strictly monotone over the means {means}.\n"
            + ("Give its inverse as a formula in eta." if formula.has(mu) else "Give the link as a formula in mu.")
        ) from None
    return smooth(mean, f"The inverse of the link {formula}"), bounds


def by_name(formula: sympy.Expr | int, name: str, *own: sympy.Symbol) -> sympy.Expr:
    """A subclass's formula with exact numbers, in the library's own symbols of the same names."""
    formula, known = sympy.S(formula), {symbol.name: symbol for symbol in own}
    for stranger in sorted({symbol.name for symbol in formula.free_symbols} - known.keys()):
        raise InputError(f"{name} holds {stranger}, and must be a formula in {', '.join(known)}.")
    numbers = {value: exact_scalar(value, name) for value in formula.atoms(sympy.Float)}
    return formula.xreplace(numbers | {symbol: known[symbol.name] for symbol in formula.free_symbols})


def smooth(formula: sympy.Expr, name: str, advice: str = "") -> sympy.Expr:
    """The formula, once it is known to be made of functions whose derivatives and values can all be computed."""
    for part in sympy.preorder_traversal(formula):
        if not (part.is_Atom or part.is_Add or part.is_Mul or part.is_Pow or isinstance(part, SMOOTH)):
            raise InputError(
                f"{name} holds {type(part).__name__}, and must be a smooth formula in "
                f"{', '.join(function.__name__ for function in SMOOTH)} and powers.{advice}"
            )
    return formula


def slope_sign(formula: sympy.Expr, variable: sympy.Symbol, interval: sympy.Interval) -> int:
    """1 or -1, where the formula is proved to rise or to fall throughout the interval. Otherwise 0."""
    slope = sympy.factor(formula.diff(variable).subs(variable, inside(interval)))
    if slope.is_positive or slope.is_negative:
        return 1 if slope.is_positive else -1
    slope, interior = formula.diff(variable), interval.interior
    if (
        sympy.solveset(slope, variable, interior) == sympy.EmptySet
        and defined_on(slope, variable, interior) == interior
    ):
        point = inside(interval)
        return int(sympy.sign(slope.subs(variable, point.subs(dict.fromkeys(point.free_symbols, 1)))))
    return 0


def defined_on(formula: sympy.Expr, variable: sympy.Symbol, within: sympy.Set) -> sympy.Set:
    """Where the formula is continuous. SymPy does not know that of erf, which has the range of tanh."""
    known = formula.replace(sympy.erf, sympy.tanh).replace(sympy.erfc, lambda z: 1 - sympy.tanh(z))
    try:
        return continuous_domain(known, variable, within)
    except NotImplementedError:
        raise InputError(f"It was not found where {formula} is defined. Write it in a simpler form.") from None


def inside(interval: sympy.Interval) -> sympy.Expr:
    """A general inner point, in a symbol whose assumptions say all there is to know."""
    t = sympy.Dummy(positive=True)
    if interval.start.is_finite and interval.end.is_finite:
        return (interval.start + interval.end * t) / (1 + t)
    if interval.start.is_finite or interval.end.is_finite:
        return interval.start + t if interval.start.is_finite else interval.end - t
    return sympy.Dummy(real=True)


def _from_link(link: sympy.Expr, means: sympy.Interval) -> tuple[sympy.Expr, tuple[Bound, ...]]:
    domain = defined_on(link, mu, means)
    if not isinstance(domain, sympy.Interval) or not (way := slope_sign(link, mu, domain)):
        raise ValueError
    mean = _inverse(link, domain)
    levels = {
        domain.start: sympy.limit(link, mu, domain.start, "+"),
        domain.end: sympy.limit(link, mu, domain.end, "-"),
    }
    return mean, _bounds(domain, levels, way)


def _inverse(link: sympy.Expr, domain: sympy.Interval) -> sympy.Expr:
    """The branch that undoes the link on the whole domain. One can be right on a part of it alone."""
    general = inside(domain)
    (t,) = general.free_symbols
    sizes = [sympy.Rational(3, 7) * sympy.S(10) ** k for k in range(-2, 3)]
    points = [general.subs(t, size) for size in sizes + ([] if t.is_positive else [-size for size in sizes])]
    period = sympy.periodicity(link, mu) or 0
    for branch in sympy.solve(link - eta, mu, check=False):
        # SymPy's acot jumps at zero.
        branch = branch.replace(sympy.acot, lambda z: sympy.pi / 2 - sympy.atan(z))
        misses = [(point - branch.subs(eta, link.subs(mu, point))).evalf(30, chop=1e-20) for point in points]
        shift = period * round(sympy.re(misses[0]) / period) if period else 0
        if all(abs(miss - shift) < 1e-20 for miss in misses):
            return sympy.expand(branch + shift) if shift else branch
    raise ValueError


@lru_cache(maxsize=64)
def link_of(mean: sympy.Expr, predictors: sympy.Interval) -> sympy.Expr | None:
    """The predictor as a formula in mu, where SymPy finds one."""
    try:
        return mu if mean == eta else _inverse(mean.xreplace({eta: mu}), predictors).xreplace({eta: mu})
    except (NotImplementedError, ValueError, TypeError):
        return None


def _from_inverse(mean: sympy.Expr, means: sympy.Interval) -> tuple[sympy.Expr, tuple[Bound, ...]]:
    if not (way := slope_sign(mean, eta, sympy.Interval(-sympy.oo, sympy.oo))):
        return _from_link(_covering_branch(mean, means), means)
    low, high = (sympy.limit(mean, eta, side * way * sympy.oo) for side in (-1, 1))
    crossed = [end for end in (means.start, means.end) if low < end < high]
    levels = dict.fromkeys((means.start, means.end), sympy.oo)
    roots = {end: [root for root in sympy.solve(mean - end, eta) if root.is_real][0] for end in crossed}
    return mean, _bounds(means, levels | roots, way)


def _covering_branch(mean: sympy.Expr, means: sympy.Interval) -> sympy.Expr:
    """The link for a mean such as 1/η or η², on the rightmost stretch of predictors that gives every mean."""
    general = inside(means)
    if sympy.periodicity(mean, eta) or not mean.is_algebraic_expr(eta):
        raise ValueError
    branches = [link for link in sympy.solve(mean - mu, eta, check=False) if link.subs(mu, general).is_real]
    return max(branches, key=lambda link: link.subs(mu, general.subs(dict.fromkeys(general.free_symbols, 1))))


def _bounds(means: sympy.Interval, levels: dict[sympy.Expr, sympy.Expr], way: int) -> tuple[Bound, ...]:
    ends = ((1, means.start, means.left_open), (-1, means.end, means.right_open))
    return tuple(
        Bound(side * way, levels[end], None if is_open else end) for side, end, is_open in ends if levels[end].is_finite
    )
