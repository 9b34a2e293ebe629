"""Densities with a weight on their constraints, which may vanish there as a power or be infinite, or with kinks."""

from dataclasses import replace

import numpy as np
import sympy

from bvmsym.arrays import Array
from bvmsym.inference.density import Density, Effort
from bvmsym.inference.mode import Expansions
from bvmsym.inference.neg_log_density import NegLogDensity
from bvmsym.inference.rough.density import rough_density
from bvmsym.inference.rough.ridges import Formulas, Ridges
from bvmsym.symbols import OwnSymbol

z, k = OwnSymbol("z", real=True), OwnSymbol("k", real=True)


def is_rough(powers: Array, size: int, effort: Effort) -> bool:
    """Whether a log-concave density with this weight needs more than the methods for a smooth, log-concave one."""
    return bool((powers < 0).any() or (size <= effort.quadrature_up_to and (powers != np.rint(powers)).any()))


def with_weight(formulas: Formulas, rows: Array, slack: Array, powers: Array) -> Formulas:
    return replace(formulas, prior=formulas.prior + _sums(-k * sympy.log(z), rows, slack, powers))


def with_kinks(formulas: Formulas, rows: Array, shift: Array) -> Formulas:
    return replace(formulas, prior=formulas.prior + _sums(k * sympy.Abs(z), rows, shift, np.ones(len(shift))))


def quadratic_density(exponent: NegLogDensity, start: Array, effort: Effort) -> Density:
    """For squares and a slope, with any weight. `start` must lie inside the domain."""
    weight, size = exponent.weight, exponent.size
    if not is_rough(weight.powers, size, effort):
        return Density.of(exponent, start, effort)
    sums = _sums(k * z, exponent.tilt[None], np.zeros(1), np.ones(1))
    for part in exponent.squares:
        sums += _sums(k * z**2 / 2, part.maps, part.shift, np.ones(len(part.shift)))
    formulas = Formulas((), sums, np.column_stack([exponent.slack, exponent.constraints]), is_light=True)
    formulas = with_weight(formulas, weight.maps, weight.shift, weight.powers)
    return rough_density(formulas, Expansions(exponent.reframed), start, effort, np.eye(size), not exponent.has_poles)


def _sums(formula: sympy.Expr, rows: Array, shift: Array, factors: Array) -> tuple[Ridges, ...]:
    kept = (factors != 0) & rows.any(axis=1)
    forms = np.column_stack([shift, rows])[kept, None]
    return (Ridges(formula, (z,), (0,), {k: factors[kept]}, forms, 1.0),) if kept.any() else ()
