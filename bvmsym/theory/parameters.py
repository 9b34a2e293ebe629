"""Problems with symbols: the formulas that hold around a point, and the condition under which they hold."""

import random
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import sympy

from bvmsym.algebra.field import Mask, OutsideFieldError
from bvmsym.algebra.matrix import stack
from bvmsym.algebra.programme import Programme
from bvmsym.algebra.symbolic import Symbolic
from bvmsym.errors import BvmError, InputError, TooLargeError, UndecidedError
from bvmsym.model import limits
from bvmsym.model.table import Table, exact_scalar
from bvmsym.model.terms import gradient, hessian
from bvmsym.theory.analysis import Analysis, analyse
from bvmsym.theory.collisions import check_symbols
from bvmsym.theory.conditions import condition_from
from bvmsym.theory.problem import Problem
from bvmsym.theory.solution import Solution, solve

Values = dict[sympy.Symbol, sympy.Expr]
Pose = Callable[[Symbolic, Values], Problem]
"""The problem in a field, after some symbols are replaced."""


@dataclass(frozen=True, eq=False)
class Neighbourhood:
    """Formulas in the symbols of `witness`, after `replaced` has removed the others, which hold under `condition`."""

    analysis: Analysis
    witness: Values
    replaced: Values
    condition: sympy.Basic


def symbols_of(tables: Sequence[Table]) -> tuple[tuple[sympy.Symbol, ...], Values]:
    """The parameters, in order of name, and for any that was also typed as text, the symbol that it means."""
    for table in tables:
        check_symbols(table)
    found = {symbol for table in tables for value in table.expressions for symbol in value.free_symbols}
    by_name: dict[str, sympy.Symbol] = {}
    for symbol in sorted(found, key=lambda symbol: (symbol.name, symbol == sympy.Symbol(symbol.name))):
        if by_name.setdefault(symbol.name, symbol) != symbol and symbol != sympy.Symbol(symbol.name):
            raise InputError(f"Two different symbols are named {symbol.name}. Create it once, and use it throughout.")
    if len(by_name) > limits.PARAMETERS:
        raise TooLargeError(f"There are {len(by_name)} symbols, and the limit is {limits.PARAMETERS}.")
    return tuple(by_name.values()), {symbol: by_name[symbol.name] for symbol in found - set(by_name.values())}


def read_point(values: Any, parameters: tuple[sympy.Symbol, ...]) -> Values:
    """A number for each parameter. Keys may be symbols or their names."""
    if not isinstance(values, Mapping):
        raise InputError(f"The point is {values!r}, but must give each symbol a value, as {{a: 2}} does.")
    given = {getattr(key, "name", key): value for key, value in values.items()}
    for name in sorted(map(str, given.keys() - {symbol.name for symbol in parameters})):
        raise InputError(
            f"{name} is not one of the problem's symbols ({', '.join(map(str, parameters)) or 'it has none'})."
        )
    point = {}
    for symbol in parameters:
        if symbol.name not in given:
            raise InputError(
                f"The symbol {symbol} has no value. Give one for each of {', '.join(map(str, parameters))}."
            )
        point[symbol] = exact_scalar(given[symbol.name], symbol.name)
        if not point[symbol].is_number or not _suits(symbol, point[symbol]):
            raise InputError(f"{symbol} = {point[symbol]} is not a number that meets that symbol's assumptions.")
    return point


def around(pose: Pose, point: Values, at_point: Analysis) -> Neighbourhood:
    """Repeat the derivation at the point in rational functions. An equality that it rests on removes a symbol."""
    replaced: Values = {}
    while True:
        field = Symbolic({symbol: value for symbol, value in point.items() if symbol not in replaced})
        try:
            problem = pose(field, replaced)
            analysis = _everything(problem, _like(problem, at_point), field) if not _ties(field) else None
        except OutsideFieldError as error:
            raise TooLargeError(f"{error} is one irrational function too many for exact work with symbols.") from None
        except (BvmError, ArithmeticError):
            if not _ties(field):
                raise
        if not (ties := _ties(field)):
            assert analysis is not None
            return Neighbourhood(
                analysis, dict(field.generators.witness), replaced, condition_from(field.log, replaced)
            )
        symbol, value = _eliminated(ties[0], field.generators.witness)
        replaced = {key: sympy.cancel(old.xreplace({symbol: value})) for key, old in replaced.items()} | {symbol: value}


def everywhere(pose: Pose, parameters: tuple[sympy.Symbol, ...], at: Callable[[Values], Analysis]) -> Neighbourhood:
    """The one derivation that the symbols' assumptions allow, found from a generic point."""
    rng = random.Random(0)
    point = {symbol: _generic(symbol, rng) for symbol in parameters}
    try:
        at_point = at(point)
    except BvmError:
        field = Symbolic(point)
        with suppress(BvmError, ArithmeticError, OutsideFieldError):
            problem = pose(field, {})
            if problem.setting.P is not None:
                analyse(problem, solve(problem))
        lead = "For some values this problem is refused, by steps that turn on"
        _require_settled(condition_from(field.log, {}), parameters, lead)
        raise
    found = around(pose, point, at_point)
    if found.condition != sympy.true:
        needed = found.condition if found.replaced else _limit_condition(pose, point, at_point)
        _require_settled(needed, parameters, "The derivation of x* and the true limit turns on")
        lead = "x* and the true limit have one form for all values. Only ζ or the paper's construction turns on"
        _require_settled(found.condition, parameters, lead)
    return found


def _require_settled(condition: sympy.Basic, parameters: tuple[sympy.Symbol, ...], lead: str) -> None:
    if condition != sympy.true:
        relation = min(sympy.And.make_args(condition), key=sympy.default_sort_key)
        example = ", ".join(f"{symbol}: ..." for symbol in parameters)
        raise UndecidedError(
            f"{lead} the sign of {relation.lhs - relation.rhs}, which the symbols' assumptions do not settle.\n"
            f"Give a point with at={{{example}}}.",
            relation.lhs - relation.rhs,
        )


def _limit_condition(pose: Pose, point: Values, known: Analysis) -> sympy.Basic:
    """Where x* and the faces keep their formulas, whatever ζ and the paper's construction do.

    A constraint that is tight on the whole solution set acts as an equation, whose multiplier may have either sign.
    """
    field, tight = Symbolic(point), known.solution.active.copy()
    tight[tight] = known.faces.F3.vanishing
    problem = pose(field, {})
    analyse(problem, _like(problem, known, tight)).faces.leading_blocks()
    return condition_from(field.log, {})


def _like(problem: Problem, known: Analysis, equations: Mask | None = None) -> Solution:
    """The solution that has the same binding constraints, and the same positive multipliers, as the known one.

    The constraints that are marked as `equations` need no multiplier.
    """
    setting, active, pressed = problem.setting, known.solution.active, known.multipliers.zeta.nonzero_rows()
    A, C, d, x = setting.A, setting.C, setting.d, None
    if setting.P is not None:
        found = Programme(setting.P, gradient(setting.g, A.zeros(A.width)), A, A @ problem.x_true, C, d).stationary(
            active
        )
        x = None if found is None else found.x
    elif stack(A, C[active]).rank == A.width:
        x = stack(A, C[active]).solve(stack(A @ problem.x_true, d[active]))
    if x is None:
        raise InputError(
            "With a prior that is not quadratic, x* solves equations that have no formula in the symbols here.\n"
            "Put numbers in their place."
        )
    (C @ x - d).signs()
    slope = gradient(setting.g, x)
    free, pressed = (A, pressed) if equations is None else (stack(A, C[equations]), pressed & ~equations)
    zeta = stack(free, C[pressed]).T.divide(slope)[free.height :]
    zeta.signs()
    return Solution(x, slope, hessian(setting.g, x), zeta.scattered(pressed, C.height), active)


def _everything(problem: Problem, solution: Solution, field: Symbolic) -> Analysis | None:
    """Work out each part now, so that the log covers all that the user may ask for. Stop early at a tie."""
    if _ties(field):
        return None
    analysis = analyse(problem, solution)
    paper = analysis.construction
    parts: list[object] = [
        analysis.faces.leading_blocks(),
        paper.verdict(False),
        paper.verdict(True),
        analysis.multipliers,
    ]
    if not paper.obstacle:
        parts += [analysis.transform.sets, analysis.transform.V]
    parts.append(analysis.limit)
    return analysis


def _ties(field: Symbolic) -> list[sympy.Expr]:
    return [factor for factor, signs in field.log.items() if signs == {0}]


def _eliminated(tie: sympy.Expr, point: Mapping[sympy.Symbol, sympy.Expr]) -> tuple[sympy.Symbol, sympy.Expr]:
    """Solve for the last symbol in which the tie is linear. Failing that, hold one symbol at its value."""
    symbols = sorted(tie.free_symbols, key=str, reverse=True)
    for symbol in symbols:
        slope = tie.diff(symbol)
        if not slope.has(symbol) and slope.xreplace(point) != 0:
            return symbol, sympy.cancel(symbol - tie / slope)
    return symbols[0], point[symbols[0]]


def _suits(symbol: sympy.Symbol, value: sympy.Expr) -> bool:
    return all(getattr(value, f"is_{fact}") in (holds, None) for fact, holds in symbol.assumptions0.items())


def _generic(symbol: sympy.Symbol, rng: random.Random) -> sympy.Expr:
    whole = 2 * rng.randint(500, 5000)
    for value in (
        sympy.Rational(whole, 1009),
        sympy.Integer(whole),
        sympy.Integer(whole + 1),
        sympy.nextprime(whole),
        0,
    ):
        for signed in map(sympy.S, (value, -value)):
            if _suits(symbol, signed):
                return signed
    raise InputError(f"No value was found that meets the assumptions on {symbol}. Give one with at=...")
