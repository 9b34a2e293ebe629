"""The paper's assumptions (Sections 3.1 and 5.1, and Proposition 1's rank condition), decided for one problem."""

from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal, TypeAlias

import numpy as np
import sympy

from bvmsym.algebra.cones.cone import Cone
from bvmsym.algebra.matrix import Matrix, stack
from bvmsym.errors import PrecisionError
from bvmsym.formulas.terms import derivative, gradient, singular_parts
from bvmsym.inputs.phrases import direction_of, vector_text
from bvmsym.model.noise.links import Bound, eta, inside
from bvmsym.model.noise.noise import at_mean, rises_without_bound, y
from bvmsym.theory.certificate.closed_forms import ClosedForms
from bvmsym.theory.construction import FIXED, KINKED, MISFIT
from bvmsym.theory.geometry import Geometry

Status = Literal["proved", "fails", "not established"]
Witness: TypeAlias = sympy.ImmutableMatrix | tuple[sympy.ImmutableMatrix, sympy.ImmutableMatrix]
"""A direction, or data with a direction."""
Ruling: TypeAlias = tuple[Status, str] | tuple[Status, str, Witness]
STATEMENTS = {
    "1": "The data tend to their mean",
    "2": "Exact data are fitted best by their own mean",
    "P": "The posterior is proper for almost all data",
    "S": "Third derivatives are bounded near x*",
    "C": "The derivatives are continuous in the data",
    "L": "The mass far from x* vanishes",
    "rank": "[B : AᵀA] has rank p",
}


@dataclass(frozen=True)
class Finding:
    statement: str
    status: Status
    reason: str
    witness: Witness | None = None


def beyond_the_paper(geometry: Geometry) -> str | None:
    """Why its assumptions cannot even be put, where that is so."""
    reason = geometry.construction.outside_scope
    return reason if reason in (MISFIT, KINKED, FIXED) else None


def assumptions(geometry: Geometry) -> dict[str, Finding]:
    noise = geometry.truth.model.noise
    concentrates: tuple[Status, str] = ("proved", "The variance is σ² times a finite function of the mean.")
    if not noise.is_distribution:
        concentrates = ("not established", "b and c give a likelihood, but no law of the data is known for them.")
    if beyond := beyond_the_paper(geometry):
        return {name: Finding(statement, "not established", beyond) for name, statement in STATEMENTS.items()}
    rulings: tuple[Ruling, ...] = (
        concentrates,
        _identifiable(geometry),
        _proper(geometry),
        _smooth(geometry),
        _continuous(geometry),
        _localised(geometry),
        _rank(geometry),
    )
    found = {name: Finding(text, *ruling) for (name, text), ruling in zip(STATEMENTS.items(), rulings, strict=True)}
    if geometry.truth.model.E.rank or geometry.truth.model.weighted.any():
        # A direction that breaks an assumption may break an equality too, and a weight may mend an integral.
        beyond = "It was judged without the equalities and the weights, which the paper lacks, and fails there."
        return {
            name: Finding(own.statement, "not established", beyond) if own.status == "fails" else own
            for name, own in found.items()
        }
    return found


def _identifiable(geometry: Geometry) -> Ruling:
    truth = geometry.truth
    noise = truth.model.noise
    if _falls_to_the_datum(noise.loss, noise.mean, noise.variance, noise.bounds):
        return "proved", "The loss's slope has the sign of the mean less the datum, and the link is strictly monotone."
    descent = Cone(stack(geometry.faces.rows, -truth.grad_f.T))
    if not descent.vanishing[-1]:
        ray = descent.ray(rising=-truth.grad_f.T)
        assert ray is not None
        return "fails", f"With exact data, f falls from x* along {vector_text(direction_of(ray))}.", direction_of(ray)
    return "not established", "The loss is not known to rise steadily as the mean leaves the datum."


@lru_cache(maxsize=256)
def _falls_to_the_datum(loss: sympy.Expr, mean: sympy.Expr, variance: sympy.Expr, bounds: tuple[Bound, ...]) -> bool:
    """Whether the loss's slope in the mean is a positive multiple of mean − y.

    In an exponential family the multiple is 1/variance. That identity is proved around one point, and so holds
    wherever the formulas are analytic.
    """
    ends = [next((bound.level for bound in bounds if bound.side == side), -side * sympy.oo) for side in (1, -1)]
    predictor, gap = inside(sympy.Interval(*ends)), (mean - y) * mean.diff(eta)
    point = dict.fromkeys(sympy.Tuple(loss, variance).free_symbols, sympy.Rational(2, 7))
    field = ClosedForms(point | {eta: predictor.xreplace(dict.fromkeys(predictor.free_symbols, sympy.Rational(3, 7)))})
    with suppress(ZeroDivisionError, PrecisionError):
        if not field.element(loss.diff(eta) * variance - gap) and field.sign(field.element(variance)) > 0:
            return True
    multiple = (loss.diff(eta) / gap).xreplace({y: mean + sympy.Dummy(real=True)})
    return bool(sympy.factor(multiple).subs(eta, predictor).is_positive)


def _continuous(geometry: Geometry) -> Ruling:
    """(24), for the rows whose datum varies. One whose mean is at an end of its range is always that mean."""
    truth = geometry.truth
    model, noise, rows = truth.model, truth.model.noise, np.ones(truth.predictor.height, dtype=bool)
    for bound in (bound for bound in noise.bounds if bound.mean in noise.closed_ends):
        rows &= (truth.predictor - Matrix.of(model.field, [bound.level])).nonzero_rows()
    formulas = sympy.Tuple(*(derivative(noise.loss, *[eta] * order) for order in range(3)))
    if all(formula.is_polynomial(y) for formula in formulas):
        return "proved", "The loss is a polynomial in the datum, and a datum whose mean is on a bound does not vary."
    jumps = [part.args[0] for part in formulas.atoms(sympy.sign, sympy.Heaviside, sympy.DiracDelta)]
    for inner in (inner for inner in (*singular_parts(formulas), *jumps) if inner.has(y)):
        values = model.in_field(at_mean(inner, noise.mean), truth.independent_predictor, np.flatnonzero(rows))
        if not model.field.nonzero(values).all():
            return "not established", "The loss or a derivative has a kink, a root or a pole at the exact data."
    if any(part.has(y) for part in formulas.atoms(sympy.Piecewise, sympy.floor, sympy.ceiling)):
        return "not established", "The loss is given in pieces, which may not join."
    return "proved", "The loss is analytic in the datum near the exact data."


def _proper(geometry: Geometry) -> Ruling:
    """Data at an end of their range have positive chance, and may keep f from rising along a ray."""
    model = geometry.truth.model
    noise, A, C = model.noise, model.A, model.C
    if model.is_local:
        return "not established", "f or g is not known to be convex."
    flat = [(end, side) for end in noise.closed_ends for side in (-1, 1) if not rises_without_bound(noise, end, side)]
    if not flat:
        return "proved", "f and g are convex, f grows wherever Ax moves, and x* is unique."
    if model.P is not None:
        level = Cone(stack(C, -gradient(model.g, A.zeros(A.width)).T), model.P)
    elif hasattr(model.prior, "edges"):
        unit, edges = A.identity(A.width), model.prior.edges(A.width)
        level = Cone(C, unit[edges[:, 0]] - unit[edges[:, 1]])
    else:
        return "not established", "Some data keep f from rising along a ray, and g's growth there is not known."
    rows = [A * Matrix.of(A.field, [side]) for _, side in flat] if len(flat) == 1 else []
    ray = Cone(stack(level.rows, *rows), level.cuts).ray()
    if ray is None:
        return "proved", "f and g are convex, and g grows along each ray on which some data keep f from rising."
    ends = {side: end for end, side in flat}
    data = [ends.get(int(sign), flat[0][0]) for sign in (A @ ray).signs()[:, 0]]
    along = vector_text(direction_of(ray))
    reason = f"The data {vector_text(data)} have positive chance, and their posterior never falls along {along}."
    return "fails", reason, (sympy.ImmutableMatrix(data), direction_of(ray))


def _smooth(geometry: Geometry) -> Ruling:
    truth, x = geometry.truth, geometry.solution.x_star
    model = truth.model
    for terms in model.g:
        for inner in singular_parts(terms.formula):
            if not x.field.nonzero(terms.at(inner, x)).all():
                return "not established", "g holds a root or a logarithm of something that is zero at x*."
    for local, rows in truth.groups:
        for inner in singular_parts(local.curvature):
            if inner.has(eta) and not x.field.nonzero(model.in_field(inner, truth.independent_predictor, rows)).all():
                return "not established", "The link holds a root of something that is zero at x*."
    return "proved", "f and g are analytic near x*."


def _localised(geometry: Geometry) -> Ruling:
    if geometry.truth.model.is_local:
        return "not established", "f or g is not known to be convex."
    return "proved", "The exponent is convex with its least value near x*, so the mass beyond falls exponentially."


def _rank(geometry: Geometry) -> Ruling:
    shared = stack(geometry.solution.B, geometry.truth.model.A).null_space
    if not shared.width:
        return "proved", "No direction is flat for both A and B."
    direction = direction_of(shared[:, :1])
    return "fails", f"Both are flat along {vector_text(direction)}. The domain alone makes x* unique.", direction
