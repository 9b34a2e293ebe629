"""With γ fixed, a term k log(Cᵢx - dᵢ) of g is a weight: it adds -k/γ² to αᵢ."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import sympy

from bvmsym.algebra.cones.cone import first_alike
from bvmsym.algebra.matrix import Matrix, beside, stack
from bvmsym.errors import ImproperPosteriorError
from bvmsym.formulas.terms import Terms, derivative, evaluate
from bvmsym.inputs.phrases import number_text
from bvmsym.model.region import Region, check_integrable


def with_log_weights(
    g: Sequence[Terms], region: Region, gamma: Matrix, x: Sequence[sympy.Symbol]
) -> tuple[tuple[Terms, ...], Region]:
    """g without those terms, and the domain with their powers. A logarithm of any other form stays in g."""
    C, kept, powers = region.C, [], region.powers
    for terms in (part for whole in g for part in _split(whole)):
        factor, rest = terms.formula.as_independent(*terms.variables, as_Add=False)
        if not (isinstance(rest, sympy.log) and _is_affine(rest.args[0], terms.variables)):
            kept.append(terms)
            continue
        rows = first_alike(stack(beside(C, -region.d), _forms(terms, rest.args[0], C)))[C.height :]
        found = rows < C.height
        sizes = C.like(evaluate(factor, terms.constants, C.field, len(rows)))[found] / (gamma * gamma)
        powers = powers - Matrix.of(C.field, (np.arange(C.height)[:, None] == rows[found]).astype(int)) @ sizes
        kept += [terms.some(~found)] if not found.all() else []
    if powers is region.powers:
        return tuple(kept), region
    for row in np.flatnonzero((alpha := powers + C.ones(C.height)).signs() <= 0):
        form = beside(C, -region.d)[[row]].times([*x, sympy.S.One])[0]
        raise ImproperPosteriorError(
            f"At this gamma, the logarithm in g gives {form} ≥ 0 the weight α = {number_text(alpha.to_sympy()[row])}, "
            "so the prior has no finite integral there.\nUse a larger gamma."
        )
    check_integrable(weighted := replace(region, powers=powers))
    return tuple(kept), weighted


def _split(terms: Terms) -> list[Terms]:
    """The logarithm of a product of the variables' powers, as a sum."""
    factor, rest = terms.formula.as_independent(*terms.variables, as_Add=False)
    if not isinstance(rest, sympy.log) or not (rest.args[0].is_Mul or rest.args[0].is_Pow):
        return [terms]
    powers = [part.as_base_exp() for part in sympy.Mul.make_args(rest.args[0]) if part.has(*terms.variables)]
    is_plain = all(base in terms.variables and power.is_Rational and power.p % 2 for base, power in powers)
    if not (is_plain and rest.args[0].as_independent(*terms.variables)[0].is_positive):
        return [terms]
    return [
        Terms(factor * power * sympy.log(z), (z,), terms.index[:, [terms.variables.index(z)]], terms.constants)
        for z, power in powers
    ]


def _is_affine(form: sympy.Expr, variables: Sequence[sympy.Symbol]) -> bool:
    return not any(derivative(form, z).has(*variables) for z in variables)


def _forms(terms: Terms, form: sympy.Expr, C: Matrix) -> Matrix:
    """For each term, the form as a row on (x, 1)."""
    count, origin = len(terms.index), C.zeros(C.width)
    rows = C.field.zeros(count, C.width + 1)
    for k, z in enumerate(terms.variables):
        rows[np.arange(count), terms.index[:, k]] = terms.at(derivative(form, z), origin)
    rows[:, -1] = terms.at(form, origin)
    return C.like(rows)
