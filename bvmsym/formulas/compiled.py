"""The one boundary at which a SymPy formula becomes code: for NumPy, for mpmath, and for numba.

Symbols are renamed before any code is written, so no user's text reaches it.
"""

import math
from collections.abc import Callable, Sequence
from functools import cache, lru_cache
from typing import Any

import mpmath
import numpy as np
import sympy

from bvmsym.formulas.special import IN_MPMATH, LOG_2, in_floats
from bvmsym.formulas.stable import guarded, stable
from bvmsym.inputs.backends import Backend

Function = Callable[..., Any]


@lru_cache(maxsize=4096)
def vectorised(
    formula: sympy.Expr,
    arguments: tuple[sympy.Symbol, ...],
    backend: Backend = "numpy",
    data: tuple[sympy.Symbol, ...] = (),
) -> Function:
    """The formula as a function of broadcasting arrays. A factor in the symbols `data` that is zero gives zero."""
    renamed = sympy.symbols(f"a:{len(arguments)}", real=True)
    safe = guarded(stable(formula), data).xreplace(dict(zip(arguments, renamed, strict=True)))
    if backend == "mpmath":
        # mpmath raises on 1/0, which would come before a zero factor could switch it off.
        safe = safe.replace(lambda e: e.is_Pow and e.exp.is_negative, lambda e: sympy.Function("Over")(1 / e))
        each = sympy.lambdify(renamed, safe, [IN_MPMATH, "mpmath"], docstring_limit=0)
        return np.frompyfunc(lambda *values: _real(each(*values)), len(arguments), 1)
    modules = [_NUMPY, "scipy", "numpy"] if safe.has(sympy.erf, sympy.erfc, sympy.gamma) else [_NUMPY, "numpy"]
    whole = sympy.lambdify(renamed, safe.xreplace(_long_numbers(safe)), modules, cse=True, docstring_limit=0)

    def function(*values: Any) -> Any:
        with np.errstate(all="ignore"):
            result = np.asarray(whole(*values), dtype=float)
        shape = np.broadcast_shapes(*map(np.shape, values))
        return result if result.shape == shape else np.broadcast_to(result, shape)

    return function


def jitted(
    formula: sympy.Expr, arguments: Sequence[Any], instead: dict[Any, Any], data: tuple[sympy.Symbol, ...]
) -> Function:
    """The formula as a scalar numba function of `arguments`, in which `instead` expresses its symbols."""
    import numba

    safe = guarded(stable(formula), data)
    safe = safe.xreplace(_long_numbers(safe)).xreplace(instead)
    plain = sympy.lambdify(arguments, safe, [_numba_functions(), "math"], docstring_limit=0)
    return numba.njit(plain, error_model="numpy", inline="always")


def _long_numbers(formula: sympy.Expr) -> dict[sympy.Expr, sympy.Expr]:
    """NumPy and numba have no integers past 64 bits."""
    return {r: r.evalf(20) for r in formula.atoms(sympy.Rational) if max(abs(r.p), r.q) > 2**53}


def _real(value: Any) -> Any:
    return mpmath.nan if isinstance(value, mpmath.mpc) else mpmath.mpf(value)


def _erfc(z: Any) -> Any:
    from scipy.special import erfc

    return erfc(z)


_NUMPY = in_floats(lambda function: function, np.where, _erfc)


@cache
def _numba_functions() -> dict[str, Function]:
    import numba

    compiled = numba.njit(error_model="numpy")
    functions = in_floats(compiled, compiled(lambda test, yes, no: yes if test else no), math.erfc)
    # Samplers need a logarithm's absolute accuracy alone, and spend much of their time on this one.
    return functions | {"LogCosh": compiled(lambda z: abs(z) + np.log1p(np.exp(-2 * abs(z))) - LOG_2)}
