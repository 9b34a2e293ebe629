"""The paper's assumptions (Sections 3.1 and 5.1, and Proposition 1's rank condition), decided for one problem."""

from dataclasses import dataclass
from typing import Any, Literal

import sympy

from bvmsym.algebra.cone import Cone
from bvmsym.algebra.matrix import Matrix, stack
from bvmsym.model.links import eta
from bvmsym.model.noise import rises_without_bound
from bvmsym.model.phrases import direction_of, vector_text
from bvmsym.model.terms import gradient
from bvmsym.theory.analysis import Analysis

Status = Literal["proved", "fails", "not established"]


@dataclass(frozen=True)
class Finding:
    statement: str
    status: Status
    reason: str
    witness: Any = None


def assumptions(analysis: Analysis) -> dict[str, Finding]:
    noise = analysis.problem.setting.noise
    concentrates: tuple[Status, str] = ("proved", "The variance is σ² times a finite function of the mean.")
    if not noise.is_distribution:
        concentrates = ("not established", "b and c give a likelihood, but no law of the data is known for them.")
    return {
        "1": Finding("The data tend to their mean", *concentrates),
        "2": Finding(
            "Exact data are fitted best by their own mean",
            "proved",
            "The loss's slope has the sign of the mean less the datum, and the link is strictly monotone.",
        ),
        "P": Finding("The posterior is proper for almost all data", *_proper(analysis)),
        "S": Finding("Third derivatives are bounded near x*", *_smooth(analysis)),
        "C": Finding(
            "The derivatives are continuous in the data",
            "proved",
            "The loss is a polynomial in the datum, and a datum whose mean is on a bound does not vary.",
        ),
        "L": Finding("The mass far from x* vanishes", *_localised(analysis)),
        "rank": Finding("[B : AᵀA] has rank p", *_rank(analysis)),
    }


def _proper(analysis: Analysis) -> tuple[Any, ...]:
    """Data at an end of their range have positive chance, and may leave the likelihood flat along a ray."""
    setting = analysis.problem.setting
    noise, A, C = setting.noise, setting.A, setting.C
    if setting.is_local:
        return "not established", "f or g is not known to be convex."
    flat = [(end, side) for end in noise.closed_ends for side in (-1, 1) if not rises_without_bound(noise, end, side)]
    if not flat:
        return "proved", "f and g are convex, f grows wherever Ax moves, and x* is unique."
    if setting.P is not None:
        level = Cone(stack(C, -gradient(setting.g, A.zeros(A.width)).T), setting.P)
    elif hasattr(setting.prior, "edges"):
        unit, edges = A.identity(A.width), setting.prior.edges(A.width)
        level = Cone(C, unit[edges[:, 0]] - unit[edges[:, 1]])
    else:
        return "not established", "Some data leave f flat along a ray, and g's growth there is not known."
    rows = [A * Matrix.of(A.field, [side]) for _, side in flat] if len(flat) == 1 else []
    ray = Cone(stack(level.rows, *rows), level.cuts).ray()
    if ray is None:
        return "proved", "f and g are convex, and g grows along each ray on which some data leave f flat."
    ends = {side: end for end, side in flat}
    data = [ends.get(int(sign), flat[0][0]) for sign in (A @ ray).signs()[:, 0]]
    along = vector_text(direction_of(ray))
    reason = f"The data {vector_text(data)} have positive chance, and leave the posterior flat along {along}."
    return "fails", reason, (sympy.ImmutableMatrix(data), direction_of(ray))


def _smooth(analysis: Analysis) -> tuple[Any, ...]:
    """A formula is analytic wherever no base of a root or a quotient, and no logarithm's argument, is zero."""
    problem, x = analysis.problem, analysis.solution.x_star
    setting = problem.setting
    for terms in setting.g:
        for inner in _singular_parts(terms.formula):
            if not x.field.nonzero(terms.at(inner, x)).all():
                return "not established", "g holds a root or a logarithm of something that is zero at x*."
    for local, rows in problem.groups:
        for inner in _singular_parts(local.curvature):
            if (
                inner.has(eta)
                and not x.field.nonzero(setting.in_field(inner, problem.independent_predictor, rows)).all()
            ):
                return "not established", "The link holds a root of something that is zero at x*."
    return "proved", "f and g are analytic near x*."


def _singular_parts(formula: sympy.Expr) -> list[sympy.Expr]:
    roots = [power.base for power in formula.atoms(sympy.Pow) if not (power.exp.is_Integer and power.exp > 0)]
    parts = roots + [log.args[0] for log in formula.atoms(sympy.log)]
    return [part for part in parts if not part.is_positive]


def _localised(analysis: Analysis) -> tuple[Any, ...]:
    if analysis.problem.setting.is_local:
        return "not established", "f or g is not known to be convex."
    return "proved", "The exponent is convex with its least value near x*, so the mass beyond falls exponentially."


def _rank(analysis: Analysis) -> tuple[Any, ...]:
    shared = stack(analysis.solution.B, analysis.problem.setting.A).null_space
    if not shared.width:
        return "proved", "No direction is flat for both A and B."
    direction = direction_of(shared[:, :1])
    return "fails", f"Both are flat along {vector_text(direction)}. The domain alone makes x* unique.", direction
