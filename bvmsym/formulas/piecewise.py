"""Results with parameters, as vectorised functions of them."""

import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import sympy

from bvmsym.errors import InputError
from bvmsym.formulas.compiled import vectorised

TESTS = {"==": operator.eq, "!=": operator.ne, "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


def of_parameters(cases: Sequence[tuple[sympy.Basic, Any]], parameters: tuple[sympy.Symbol, ...]) -> Callable[..., Any]:
    """Each case is a condition and a formula or matrix. The result's own axes come last, and a column has one."""
    shape = getattr(cases[0][1], "shape", ())
    shape = shape[:1] if shape[1:] == (1,) else shape
    entries = [list(result) if shape else [sympy.S(result)] for _, result in cases]
    for symbol in sympy.Tuple(*entries[0]).free_symbols - set(parameters):
        raise InputError(f"The result holds {symbol}, which is not one of the problem's parameters.")
    names = [symbol.name for symbol in parameters]

    def function(*given: Any, **named: Any) -> Any:
        values = dict(zip(names, given, strict=False)) | named
        if values.keys() != set(names) or len(given) + len(named) != len(names):
            raise InputError(f"This function takes one value or array for each of {', '.join(names)}.")
        arrays = np.broadcast_arrays(*(np.asarray(values[name], dtype=float) for name in names))
        result = np.full((*np.broadcast_shapes(*(array.shape for array in arrays)), len(entries[0])), np.nan)
        for (condition, _), formulas in zip(cases, entries, strict=True):
            inside = np.broadcast_to(_holds(condition, parameters, arrays), result.shape[:-1])
            for k, formula in enumerate(formulas if inside.any() else ()):
                result[inside, k] = vectorised(formula, parameters)(*(array[inside] for array in arrays))
        return result.reshape(result.shape[:-1] + shape)[()]

    return function


def _holds(condition: sympy.Basic, parameters: tuple[sympy.Symbol, ...], arrays: Sequence[Any]) -> Any:
    """Two sides that agree to rounding count as equal, so that 0.1 + 0.2 lies on the boundary at 0.3."""
    if not condition.is_Relational:
        return np.all([_holds(part, parameters, arrays) for part in condition.args], axis=0)
    terms = [vectorised(term, parameters)(*arrays) for term in sympy.Add.make_args(condition.lhs - condition.rhs)]
    total = np.sum(terms, axis=0)
    return TESTS[condition.rel_op](np.where(np.abs(total) <= 1e-15 * np.abs(terms).sum(axis=0), 0, total), 0)
