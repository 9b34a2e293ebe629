"""Problems with symbols: the formulas that hold around a point, and the condition under which they hold."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace

import sympy

from bvmsym.algebra.fields.field import OutsideFieldError
from bvmsym.algebra.fields.symbolic import Symbolic
from bvmsym.errors import BvmError, TooLargeError, UndecidedError
from bvmsym.model.truth import Truth
from bvmsym.theory.best_fit.fit import same_fit
from bvmsym.theory.geometry import Geometry
from bvmsym.theory.kinks import lifted, unlifted
from bvmsym.theory.parameters.conditions import condition_from
from bvmsym.theory.parameters.points import Values
from bvmsym.theory.problem import Problem
from bvmsym.theory.solution import Solution
from bvmsym.theory.x_star.quadratic import solve
from bvmsym.theory.x_star.start import inner_solution
from bvmsym.theory.x_star.symbolic import with_same_constraints


@dataclass(frozen=True, eq=False)
class Neighbourhood:
    """Formulas in the symbols that `replaced` has not removed, which hold under `condition`."""

    geometry: Geometry
    replaced: Values
    condition: sympy.Basic


def around(problem: Problem, point: Values, at_point: Geometry) -> Neighbourhood:
    """Repeat the derivation at the point in rational functions. An equality that it rests on removes a symbol."""
    replaced: Values = {}
    while True:
        field = Symbolic({symbol: value for symbol, value in point.items() if symbol not in replaced})
        try:
            truth = _truth(problem.with_values(replaced), field, at_point)
            geometry = (
                _everything(truth, with_same_constraints(truth, at_point.lifted or at_point), field)
                if not _ties(field)
                else None
            )
        except OutsideFieldError as error:
            raise TooLargeError(f"{error} is one irrational function too many for exact work with symbols.") from None
        except (BvmError, ArithmeticError):
            if not _ties(field):
                raise
        if not (ties := _ties(field)):
            assert geometry is not None
            return Neighbourhood(geometry, replaced, condition_from(field.log, replaced))
        symbol, value = _eliminated(ties[0], field.witness)
        replaced = {key: sympy.cancel(old.xreplace({symbol: value})) for key, old in replaced.items()} | {symbol: value}


def _truth(problem: Problem, field: Symbolic, known: Geometry) -> Truth:
    if problem.has_truth:
        return lifted(problem.truth(field))
    pressed = known.solution.active.copy()
    pressed[pressed] = known.faces.F0.vanishing
    return lifted(same_fit(*problem.read(field), known.truth, known.solution.x_star, pressed))


def _geometry(truth: Truth, solution: Solution) -> Geometry:
    """Of the points that fit exact data best, x* is the one whose place in the domain counts."""
    return unlifted(Geometry(truth if truth.is_given else replace(truth, x_true=solution.x_star), solution))


def require_refusal_everywhere(problem: Problem, point: Values, refusal: BvmError) -> None:
    """A refusal at a generic point stands only if the symbols' assumptions settle every step that led to it."""
    if not problem.has_truth:
        _ask_for_point(f"For some values this problem is refused: {refusal}", problem.parameters, None)
    field = Symbolic(point)
    with suppress(BvmError, ArithmeticError, OutsideFieldError):
        truth = lifted(problem.with_values({}).truth(field))
        if truth.model.prior_is_fixed:
            Geometry(truth, inner_solution(truth)).require_four_scales()
        elif truth.model.P is not None:
            Geometry(truth, solve(truth)).require_four_scales()
    lead = "For some values this problem is refused, by steps that turn on"
    _require_settled(condition_from(field.log, {}), problem.parameters, lead)


def require_one_form(problem: Problem, point: Values, at_point: Geometry, near: Neighbourhood) -> None:
    """With no point given, the formulas must hold for all values that the symbols' assumptions allow."""
    if near.condition != sympy.true:
        needed = near.condition if near.replaced else _limit_condition(problem, point, at_point)
        _require_settled(needed, problem.parameters, "The derivation of x* and the true limit turns on")
        lead = "x* and the true limit have one form for all values. Only ζ or the paper's construction turns on"
        _require_settled(near.condition, problem.parameters, lead)


def _require_settled(condition: sympy.Basic, parameters: tuple[sympy.Symbol, ...], lead: str) -> None:
    if condition != sympy.true:
        relation = min(sympy.And.make_args(condition), key=sympy.default_sort_key)
        doubt = relation.lhs - relation.rhs
        _ask_for_point(f"{lead} the sign of {doubt}, which the symbols' assumptions do not settle.", parameters, doubt)


def _ask_for_point(cause: str, parameters: tuple[sympy.Symbol, ...], doubt: sympy.Expr | None) -> None:
    example = ", ".join(f"{symbol}: ..." for symbol in parameters)
    raise UndecidedError(f"{cause}\nGive a point with at={{{example}}}.", doubt)


def _limit_condition(problem: Problem, point: Values, known: Geometry) -> sympy.Basic:
    """Where x* and the faces keep their formulas, whatever ζ and the paper's construction do.

    A constraint that is tight on the whole solution set acts as an equation, whose multiplier may have either sign.
    """
    field, smooth = Symbolic(point), known.lifted or known
    tight = smooth.solution.active.copy()
    tight[tight] = smooth.faces.F3.vanishing
    truth = _truth(problem.with_values({}), field, known)
    geometry = _geometry(truth, with_same_constraints(truth, smooth, tight))
    geometry.require_four_scales()
    geometry.faces.leading_blocks()
    return condition_from(field.log, {})


def _everything(truth: Truth, solution: Solution, field: Symbolic) -> Geometry | None:
    """Work out each part now, so that the log covers all that the user may ask for. Stop early at a tie."""
    if _ties(field):
        return None
    geometry = _geometry(truth, solution)
    geometry.require_four_scales()
    geometry.decide_all()
    return geometry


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
