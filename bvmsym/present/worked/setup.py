"""The first steps: the problem, its KKT system, and the boundary sets."""

from collections.abc import Iterator

import sympy

from bvmsym.algebra.matrix import Matrix, affine
from bvmsym.inputs.reading import BlankReading
from bvmsym.model.in_field import ModelInField
from bvmsym.present.documents.document import Content, Display, Math, Paragraph, equations, joined, row
from bvmsym.present.documents.values import SIDE, condition, counted, cut, matrix, nonnegative, vector, witness
from bvmsym.present.worked.size import is_large, is_small
from bvmsym.theory.derivation import Derivation
from bvmsym.theory.kkt import boundary_rows
from bvmsym.theory.multipliers import LEAST_UP_TO
from bvmsym.theory.parameters.conditions import narrowed

LETTERS = {"x0": "x₀", "delta": "δ", "the prior's parameters": "parameters"}
DISPERSIONS = {"variances": "the row's variance", "trials": "one over the row's trials"}
"""What v stands for in the loss, by the table that gives it."""


def statement(derivation: Derivation) -> Iterator[Content]:
    truth, tables = derivation.geometry.truth, derivation.model.tables
    model = truth.model
    predictor = "η = Ax" + " + offset" * bool(model.offset.pattern.any())
    if "covariance" in tables:
        fit, loss = "a quadratic form in", Math("f(x) = ½(y − η)ᵀ covariance⁻¹ (y − η)")
    else:
        fit, loss = "which sums one term $f̃$ for each row of", Math("f̃(η) = ", model.noise.loss)
    yield Paragraph(
        f"The noise is {model.noise.name}. The posterior weighs the fit $f(x)$, {fit} ${predictor}$, against the "
        f"prior's "
        "penalty $g(x)$. The noise has the scale $σ$, and the prior the scale $γ$.",
        *(f" Here $v$ is {meaning}." for name, meaning in DISPERSIONS.items() if name in tables),
    )
    notation = model.prior.notation.replace("∼t} ", "∼t} wₛₜ " if "weights" in tables else "∼t} ")
    is_weighted = bool(model.weighted.any())
    density = f"p(x | y) ∝ {'w(x) ' * is_weighted}exp(−f(x)/σ² − g(x)/γ²)"
    if model.prior_is_fixed and len(model.g) != len(model.prior.terms(BlankReading(), model.x)):
        notation = ""
        yield Paragraph("As $γ$ is fixed, the logarithms of constraints in $g$ are written as the weight $w$.")
    yield Display(density, loss, Math("g(x) = ", notation or model.written_g()))
    if is_weighted:
        say = "" if model.prior_is_fixed else ", so it has no say in $x*$"
        yield Paragraph(
            f"The prior's weight $w$ is not raised to the power $1/γ²$, and does not grow with the data{say}."
        )
        written = model.written_weight() if model.weighted.sum() <= SIDE else "∏ (Cᵢx − dᵢ)^{αᵢ − 1}"
        yield Display(Math("w(x) = ", written), vector("α", model.powers + model.C.ones(model.C.height)))
    given = [matrix("A", model.A)] + ([] if model.offset.is_zero() else [vector("offset", model.offset)])
    for table in (*model.prior.tables, *model.noise.tables):
        stem, _, place = table.name.partition(" (")
        name = LETTERS.get(stem, stem) + f" of factor {place[:-1]}" * bool(place)
        if len(table.shape) == 1:
            given.append(vector(name, _as_posed(derivation, table.to_sympy())))
        elif max(table.shape) <= SIDE:
            given.append(matrix(name, _as_posed(derivation, table.to_sympy())))
        else:
            given.append(matrix(name, sympy.SparseMatrix(*table.shape, {})))
    yield Display(*given)
    yield Display(*[vector("x_true", truth.x_true)] * truth.is_given, vector("y_exact", truth.y_exact))
    if not truth.is_fitted:
        yield Paragraph("No point of the domain gives these data exactly.")
    yield from _domain(derivation)
    if is_small(derivation) and notation and sympy.count_ops(g := model.written_g()) < 120 and g != 0:
        yield Paragraph("Written out,")
        yield equations([("g(x)", g)])


def _as_posed(derivation: Derivation, values: sympy.ImmutableMatrix) -> sympy.ImmutableMatrix:
    """A name that was typed as text means the parameter of that name, and so must not print apart from it."""
    return values.xreplace({sympy.Symbol(symbol.name): symbol for symbol in derivation.parameters})


def has_unit_rows(model: ModelInField) -> bool:
    """Whether the constraints are x ≥ 0 themselves, in that order, so that ζ has an entry for each unknown."""
    C = model.C
    return C.height == C.width and C.is_constant() and (C - C.identity(C.width)).is_zero() and model.d.is_zero()


def _domain(derivation: Derivation) -> Iterator[Content]:
    model = derivation.geometry.truth.model
    total, own = model.C.height, len(model.own_rows)
    if model.E.height:
        yield Paragraph(f"The domain has {model.dimension} dimension{'s' * (model.dimension > 1)}. It is the set where")
        equal = (
            Math(left, " = ", right) for left, right in zip(model.E.times(model.x), model.e.to_sympy(), strict=True)
        )
        written = (*equal, *nonnegative(map(model.slack, range(total))))
        yield Display(*(written if is_small(derivation) and total <= 3 * SIDE else ("Ex = e", "Cx ≥ d")))
    elif has_unit_rows(model):
        yield Paragraph("The domain is the orthant, $x ≥ 0$.")
    elif not total:
        yield Paragraph("The domain is all of $ℝᵖ$.")
    else:
        shape = "the orthant, written as" if derivation.geometry.construction.is_orthant else "the polyhedron"
        count, added = f"{total} constraint{'s' * (total > 1)}", total - own
        ranged = f" The last {added} keep the mean in range." if added > 1 else " The last keeps the mean in range."
        if not own:
            ranged = f" {'They keep' if added > 1 else 'It keeps'} the mean in range."
        yield Paragraph(f"The domain is {shape} $Cx ≥ d$, with {count}.{ranged * bool(added)}")
        if is_small(derivation) and total <= 3 * SIDE:
            yield Display(*nonnegative(map(model.slack, range(total))))


def further_rows(derivation: Derivation) -> Iterator[Content]:
    truth, model = derivation.geometry.truth, derivation.geometry.truth.model
    if not truth.curved.all() and not truth.is_fitted:
        yield Paragraph("In it the rows of $A$ whose loss is linear give way to the one row $∇f$, which comes last.")
    if model.E.height:
        yield Paragraph("In it the domain's equalities count as further rows of $A$, each with its own entry of $λ$.")
    if model.K.height:
        yield Paragraph(
            "A kink $|h|$ of $g$ has no gradient where $h = 0$. It enters as $κh$, for a slope $κ$ in $[−1, 1]$ with "
            "$κh = |h|$. So $κ$ is the sign of $h$, unless $x*$ lies on the kink."
        )


def kkt(derivation: Derivation) -> Iterator[Content]:
    geometry = derivation.geometry
    model, multipliers = geometry.truth.model, geometry.multipliers
    yield Paragraph(who_chooses(derivation), " Setting the Lagrangian's gradient to zero gives the KKT system (14).")
    yield from further_rows(derivation)
    fitted = "x_true" if geometry.truth.is_given else "x*"
    if model.C.height:
        slack, pull = ("x", "ζ") if has_unit_rows(model) else ("(Cx − d)", "Cᵀζ")
        yield Display(f"L = g(x) − λᵀA(x − {fitted}) − ζᵀ{slack}", f"∇g(x*) = Aᵀλ + {pull}", "ζ ≥ 0", f"ζᵀ{slack} = 0")
    else:
        yield Display(f"L = g(x) − λᵀA(x − {fitted})", "∇g(x*) = Aᵀλ")
    if is_small(derivation):
        system = geometry.system
        yield Paragraph("Here the equations are")
        for group in filter(None, (system.stationarity, system.data, system.complementarity)):
            yield Display(*(Math(equation.lhs, " = ", equation.rhs) for equation in group))
    article = (
        "the"
        if not geometry.solution.met.any()
        and multipliers.lam_is_unique
        and multipliers.zeta_is_unique
        and not model.is_local
        else "one"
    )
    yield Paragraph(f"and {article} solution is" if is_small(derivation) else f"{article.capitalize()} solution is")
    yield from solved(derivation)


def solved(derivation: Derivation) -> Iterator[Content]:
    geometry = derivation.geometry
    multipliers = geometry.multipliers
    values = [vector("x*", geometry.solution.x_star), vector("∇g(x*)", _slope_of_g(derivation))]
    values += [vector("λ", multipliers.lam)] + [vector("ζ", multipliers.zeta)] * bool(multipliers.zeta.height)
    values += [vector("κ", multipliers.kappa)] if multipliers.kappa is not None else []
    yield Display(*values)
    yield Paragraph(_uniqueness(derivation))
    if not multipliers.zeta_moves.is_constant():
        yield Paragraph(
            "That choice was made at ", witness(derivation.field), ". Elsewhere it is valid, if not the least."
        )
    if multipliers.zeta_moves.width == 1 and not (is_large(derivation) or geometry.solution.met.any()):
        step = row(cut(list(multipliers.zeta_moves.to_sympy())))
        matched = "" if multipliers.lam_is_unique else ", and $λ$ is changed to match"
        yield Paragraph("Any multiple of ", step, f" may be added to $ζ$, so long as it stays non-negative{matched}.")


def _slope_of_g(derivation: Derivation) -> Matrix:
    """With κ for the kinks' slopes."""
    geometry = derivation.geometry
    kappa, K = geometry.multipliers.kappa, geometry.truth.model.K
    return geometry.solution.grad_g if kappa is None else affine(K.T, kappa, geometry.solution.smooth_slope(K))


def who_chooses(derivation: Derivation) -> str:
    model = derivation.geometry.truth.model
    if not derivation.geometry.truth.is_fitted:
        if not derivation.geometry.faces.F3.dimension:
            return "Only one point of the domain fits the data best, so it is $x*$ whatever the prior."
        return "Many points fit the data best, so the prior chooses: $x*$ minimises $g$ among them."
    if not derivation.geometry.faces.F3.dimension:
        point = "$x* = x_true$" if derivation.geometry.truth.is_given else "it is $x*$"
        return f"Only one point of the domain fits the exact data, so {point} whatever the prior."
    least = "minimises $g$" if model.g_is_convex else "is a local minimum of $g$"
    return (
        f"The data cannot tell apart the points that fit them exactly, so the prior chooses: $x*$ {least} among those "
        "points."
    )


def _uniqueness(derivation: Derivation) -> str:
    multipliers = derivation.geometry.multipliers
    is_least = not (derivation.field.rounds and derivation.model.p > LEAST_UP_TO)
    lam = "$λ$ is unique." if multipliers.lam_is_unique else "$λ$ is not unique"
    if not multipliers.lam_is_unique and multipliers.kappa is not None:
        return "The multipliers are not unique. Any valid ones give the same limit."
    if not multipliers.lam_is_unique:
        lam += (": this one has the least norm" + " for that $ζ$" * (not multipliers.zeta_is_unique)) * is_least + "."
    if not multipliers.zeta.height:
        return lam
    if multipliers.zeta_is_unique:
        return "$ζ$ is unique, and so is $λ$." if multipliers.lam_is_unique else f"$ζ$ is unique. {lam}"
    least = ": this one has the least sum, and is the lexicographically least of those" * is_least
    return f"$ζ$ is not unique{least}. {lam}"


def boundary(derivation: Derivation) -> Iterator[Content]:
    geometry = derivation.geometry
    truth = geometry.truth
    with derivation.field.recording() as decisions:
        sets = boundary_rows(truth, geometry.solution.active, geometry.multipliers.zeta)
        is_bounded = truth.predictor[truth.Z].nonzero_rows().any()
    yield Paragraph(
        "$S*$ holds the constraints that $x*$ meets, and $S$ those with $ζᵢ > 0$. $Z*$ holds the rows in which $η = 0$ "
        "at $x*$, and $Z$ those in which the loss has a slope $f̃′$, as in (13).",
        general=True,
    )
    if is_bounded and truth.is_fitted:
        yield Paragraph("A row whose mean lies on another end of its range counts in $Z*$ too.")
    if geometry.solution.met.any():
        met = [form for form, on in zip(truth.model.written_kinks(), geometry.solution.met, strict=True) if on]
        yield Paragraph(
            "$x*$ also lies on ",
            "a kink of $g$, at " if len(met) == 1 else "kinks of $g$, at ",
            joined(cut([Math(form, " = 0") for form in met])),
            ".",
        )
    yield Display(vector("f̃′", truth.slope), vector("∇f(x*)", truth.grad_f))
    if truth.model.C.height and not has_unit_rows(truth.model):
        yield Paragraph("The constraints are numbered as the rows of $C$.")
    yield Display(*(counted(name, rows) for name, rows in zip(("S", "S*", "Z", "Z*"), sets, strict=True)))
    if (narrower := narrowed(derivation.condition, decisions)) != derivation.condition:
        yield Paragraph("These are the sets where ", condition(narrower), ". The limit does not depend on $Z*$.")
