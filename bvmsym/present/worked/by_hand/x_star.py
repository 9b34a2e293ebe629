"""The best fit, the solution set, and the KKT system solved by trials."""

from collections.abc import Iterator, Sequence

import numpy as np
import sympy

from bvmsym.algebra.matrix import affine
from bvmsym.formulas.terms import derivative
from bvmsym.model.noise.links import eta
from bvmsym.present.documents.document import (
    Bullets,
    Content,
    Display,
    Grid,
    Math,
    Paragraph,
    equations,
    joined,
    listed,
    row,
)
from bvmsym.present.documents.sums import weighted_sum
from bvmsym.present.documents.values import condition, vector, witness
from bvmsym.present.worked import setup
from bvmsym.teaching.steps.checks import Forcing
from bvmsym.teaching.steps.fit import best_fit
from bvmsym.teaching.steps.trials import Equation, Search, Trial
from bvmsym.theory.derivation import Derivation


def fit(derivation: Derivation) -> Iterator[Content]:
    truth, found = derivation.geometry.truth, best_fit(derivation.geometry)
    model, point = truth.model, derivation.geometry.solution.x_star
    yield Paragraph(
        "A point fits best if no step that the domain allows can lower $f$. So $∇f$ must be a sum of the normals of "
        "the "
        "bounds that the point meets, with no negative weight. Try"
    )
    yield Display(vector("x", point), vector("η", affine(model.A, point, model.offset)))
    if model.mixing is None:
        slope = Math("f̃′ = ", derivative(model.noise.loss, eta))
        yield Paragraph("Each row has the slope ", slope, ", so")
        yield Display(vector("f̃′", truth.slope), vector("∇f = Aᵀf̃′", truth.grad_f))
    else:
        yield Display(vector("∇f = Aᵀ covariance⁻¹ (η − y)", truth.grad_f))
    if not any(found.weights):
        yield Paragraph("This vanishes, so no bound is needed.")
    else:
        normals = (Math("∇(", form, ")") if form.is_Add else Math("∇", form) for form in found.forms)
        free = " The weight of an equality may have either sign." * bool(model.E.height)
        yield Paragraph("This is ", weighted_sum(found.weights, normals), f", as it should be.{free}")
    rest = ", and keep $∇f·x$ as it is, since the other rows' losses are linear" * (not truth.curved.all())
    if model.noise.is_convex:
        yield Paragraph(
            f"As $f$ is convex, no point fits better. Those that fit as well keep each curved row's $η${rest}."
        )


def solution_set(derivation: Derivation) -> Iterator[Content]:
    geometry, search = derivation.geometry, Search(derivation.geometry)
    model, data = geometry.truth.model, geometry.system.data
    fits = "fit the exact data" if geometry.truth.is_fitted else "fit the data best"
    if data:
        yield Paragraph(f"The points that {fits} are those of the domain with")
        yield equations((equation.lhs, equation.rhs) for equation in data)
    if geometry.truth.equations.rank == model.A.width:
        yield Paragraph("These have just one solution, ", vector("x", geometry.solution.x_star), ".")
    elif search.forced.any():
        forms = [model.slack(i) for i in np.flatnonzero(search.forced)]
        shown = geometry.truth.equations.pattern.any(axis=1)
        why = search.forcing and Forcing(
            search.forcing.constraints, search.forcing.weights, list(np.array(search.forcing.combination)[shown])
        )
        yield Paragraph(forced(forms, why, [equation.lhs - equation.rhs for equation in data]), " at every such point.")


def who_chooses(derivation: Derivation) -> Iterator[Content]:
    yield Paragraph(setup.who_chooses(derivation))


def forced(forms: Sequence[sympy.Expr], why: Forcing | None, shown: Sequence[sympy.Expr]) -> Paragraph:
    """Why the equations just shown make some constraints vanish, with no full stop."""
    vanish = Math(joined(forms, " = "), " = 0")
    if why is None:
        return Paragraph("With the bounds, that forces ", vanish)
    used = [k for k, weight in enumerate(why.combination) if weight != 0]
    if len(why.combination) == 1:
        lead = Paragraph("That says that ")
    elif len(used) == 1:
        lead = Paragraph(f"Equation {used[0] + 1} of these says that ")
    else:
        lead = Paragraph("Adding these with the weights ", row(why.combination), " gives ")
    if len(forms) == 1:
        return Paragraph(lead, vanish)
    if list(shown) == [sympy.Add(*(w * forms[i] for w, i in zip(why.weights, why.constraints, strict=True)))]:
        return Paragraph("No term can be negative, so ", vanish)
    total = weighted_sum(why.weights, (forms[i] for i in why.constraints))
    return Paragraph(lead, Math(total, " = 0"), ". No term can be negative, so ", vanish)


def kkt(derivation: Derivation) -> Iterator[Content]:
    geometry, search = derivation.geometry, Search(derivation.geometry)
    model = geometry.truth.model
    if not (model.g or model.K.height):
        yield Paragraph("Here $g = 0$, so the multipliers $λ$ and $ζ$ of the KKT system are zero.")
        return
    yield from _system(derivation)
    if model.field.has_parameters:
        yield Paragraph("In this working, signs are read at ", witness(model.field), ".")
    if search.x_is_given:
        yield from _checked(derivation, search.trials[0])
    else:
        if model.C.height or model.K.height:
            asked = ["which bounds bind"] * bool(model.C.height) + ["where each kink lies"] * bool(model.K.height)
            yield Paragraph("Guess ", listed(asked), ". Then solve the equations, and check the signs.", general=True)
        trials = search.trials
        yield Bullets(
            [_trial(derivation, search, own, after) for own, after in zip(trials, [*trials[1:], None], strict=True)]
        )
        if others := list(search.other_cases()):
            yield Paragraph("Other values of the symbols give other cases.")
            cases = [(_guess(derivation, own), row(own.x or ()), condition(own.condition)) for own in others]
            yield Grid(("Guess", "$x$", "Needs"), cases)
    yield Paragraph("In all,")
    yield from setup.solved(derivation)


def _system(derivation: Derivation) -> Iterator[Content]:
    geometry = derivation.geometry
    model, system = geometry.truth.model, geometry.system
    slack, pull = ("xᵢ", "ζ") if setup.has_unit_rows(model) else ("(Cx − d)ᵢ", "Cᵀζ")
    bounds = " Each bound has one, $ζᵢ ≥ 0$, which is zero unless that bound binds." * bool(model.C.height)
    yield Paragraph(
        f"At the least point, the constraints balance the gradient of $g$. Each equation has a multiplier "
        f"$λⱼ$.{bounds} "
        "That is the KKT system:",
        general=True,
    )
    signs = ("ζ ≥ 0", f"ζᵢ{slack} = 0") * bool(model.C.height)
    yield Display("∇g(x*) = Aᵀλ" + f" + {pull}" * bool(model.C.height), *signs, general=True)
    yield from setup.further_rows(derivation)
    yield Paragraph("Stationarity reads, entry by entry,")
    pulls = (*system.lam, *system.zeta)
    sides = (equation.lhs.as_independent(*pulls, as_Add=True) for equation in system.stationarity)
    yield equations((slope, -pulled) for slope, pulled in sides)


def _stated(pairs: Sequence[Equation]) -> Paragraph:
    return listed(Math(left, " = ", right) for left, right in pairs)


def _guess(derivation: Derivation, trial: Trial) -> Paragraph:
    model = derivation.geometry.truth.model
    parts = [Math(joined(map(model.slack, np.flatnonzero(trial.bound)), " = "), " = 0")] * bool(trial.bound.any())
    kinks = zip(model.written_kinks(), trial.sides.tolist(), strict=True)
    parts += [Math(form, (" = 0", " ≥ 0", " ≤ 0")[side]) for form, side in kinks]
    return listed(parts) if parts else Paragraph("no bound binding")


def _zeros(derivation: Derivation, trial: Trial) -> list[Math]:
    """The multipliers that the guess settles."""
    system = derivation.geometry.system
    slack = [zeta for zeta, is_bound in zip(system.zeta, trial.bound, strict=True) if not is_bound]
    known = [Math(joined(slack, " = "), " = 0")] * bool(slack)
    return known + [
        Math(kappa, " = ", side) for kappa, side in zip(system.kappa, trial.sides.tolist(), strict=True) if side
    ]


def _trial(derivation: Derivation, search: Search, trial: Trial, after: Trial | None) -> Paragraph:
    model, zeros = derivation.geometry.truth.model, _zeros(derivation, trial)
    parts: list[object] = []
    if model.C.height or model.K.height:
        parts += ["Try ", _guess(derivation, trial), *((", so that ", listed(zeros)) if zeros else ()), ". "]
    if trial.eliminated:
        parts += ["Stationarity gives ", _stated(trial.eliminated), ". "]
    if trial.equations:
        lead = "Putting that into the constraints gives " if trial.eliminated else "The equations become "
        parts += [lead, _stated(trial.equations), ". "]
    if trial.x is None:
        parts += ["These have no solution: $g$ falls without end along ", row(trial.falls or ()), "."]
        parts += [" That step lowers ", listed(form for form, _ in trial.broken), "."] * bool(trial.broken)
        return Paragraph(*parts)
    lead = (
        "So "
        if trial.is_unique
        else "One solution is "
        if after
        else "That leaves a choice, so long as no sign goes wrong. Take "
    )
    parts += [lead, *((_stated(trial.multipliers), ", and ") if trial.multipliers else ()), vector("x", trial.x), ". "]
    if after is None:
        parts += [*_last(trial), "Every sign is right"]
    else:
        wrong = listed(Math(form, " = ", value) for form, value in trial.broken)
        parts += ["But ", wrong, f" {'are' if len(trial.broken) > 1 else 'is'} negative"]
    needs = model.field.has_parameters and trial.condition != sympy.true
    if needs and trial.condition == sympy.false:
        return Paragraph(*parts, ". No values of the symbols give this case.")
    return Paragraph(*parts, *((". This case needs ", condition(trial.condition)) if needs else ()), ".")


def _last(trial: Trial) -> list[object]:
    found = [Math(zeta, " = ", formula, *(" = ", value) * (formula != value)) for zeta, formula, value in trial.last]
    return ["The other rows of stationarity give ", listed(found), ". "] if found else []


def _checked(derivation: Derivation, trial: Trial) -> Iterator[Content]:
    geometry, zeros = derivation.geometry, _zeros(derivation, trial)
    if geometry.faces.F3.dimension:
        point = vector("x", geometry.solution.x_star)
        yield Paragraph(
            "As $g$ is not quadratic, these are not linear. A search finds ", point, ", which is now checked."
        )
    parts: list[object] = ["At that point ", listed(zeros), ". "] if zeros else []
    if trial.equations:
        parts += ["Stationarity there needs ", _stated(trial.equations), ". "]
    if trial.multipliers:
        parts += [
            "So " if trial.is_unique else "There is a choice, so long as no sign goes wrong. Take ",
            _stated(trial.multipliers),
            ". ",
        ]
    yield Paragraph(*parts, *_last(trial), "Every sign is right." * bool(trial.bound.any() or len(trial.sides)))
