"""The first steps: the problem, its KKT system, and the boundary sets."""

from collections.abc import Iterator

import sympy

from bvmsym.algebra.floats import Floats
from bvmsym.present.document import Block, Display, Math, Paragraph, row
from bvmsym.present.values import SIDE, cut, matrix, members, nonnegative, vector
from bvmsym.present.worked.size import is_large, is_small
from bvmsym.theory.derive import Derived
from bvmsym.theory.multipliers import LEAST_UP_TO


def statement(derived: Derived) -> Iterator[Block]:
    problem, model = derived.analysis.problem, derived.model
    setting = problem.setting
    yield Paragraph(
        f"The noise is {model.noise.name}. The posterior (7) weighs the fit $f(x)$, which sums one term for each row "
        "of $η = Ax + offset$, against the prior's penalty $g(x)$."
    )
    written = Math(model.prior.notation) if model.prior.notation else setting.written_g()
    yield Display("p(x | y) ∝ exp(−f(x)/σ² − g(x)/γ²)", Math("f̃(η) = ", model.noise.loss), Math("g(x) = ", written))
    given = [matrix("A", setting.A)] + ([] if setting.offset.is_zero() else [vector("offset", setting.offset)])
    for table in (*model.prior.tables, *model.noise.tables):
        name = {"x0": "x₀", "delta": "δ", "the prior's parameters": "parameters"}.get(table.name, table.name)
        if len(table.shape) == 1:
            given.append(vector(name, table.to_sympy()))
        else:
            given.append(
                matrix(name, table.to_sympy() if max(table.shape) <= SIDE else sympy.SparseMatrix(*table.shape, {}))
            )
    yield Display(*given)
    yield Display(vector("x_true", problem.x_true), vector("y_exact", problem.y_exact))
    if derived.analysis.construction.applies:
        yield Paragraph("The domain is the orthant, $x ≥ 0$.")
    elif not setting.C.height:
        yield Paragraph("The domain is all of $ℝᵖ$.")
    else:
        total, own = setting.C.height, len(setting.own_rows)
        added = f" Those after the first {own} keep the mean in range." if total > own else ""
        yield Paragraph(f"The domain is the polyhedron $Cx ≥ d$, with {total} constraint{'s' * (total > 1)}.{added}")
        if is_small(derived) and setting.C.height <= 3 * SIDE:
            yield Display(*nonnegative(map(setting.slack, range(setting.C.height))))


def kkt(derived: Derived) -> Iterator[Block]:
    analysis = derived.analysis
    plain = analysis.construction.applies and analysis.problem.setting.C.height == derived.model.p
    slack, pull = ("x", "ζ") if plain else ("(Cx − d)", "Cᵀζ")
    yield Paragraph(
        "The data cannot tell apart the points that fit them exactly, so the prior chooses: $x*$ minimises $g$ among "
        "those points. Setting the Lagrangian's gradient to zero gives the KKT system (14).",
        general=True,
    )
    yield Display(f"L = g(x) − λᵀA(x − x_true) − ζᵀ{slack}", f"∇g(x*) = Aᵀλ + {pull}", "ζ ≥ 0", f"ζᵀ{slack} = 0")
    if is_small(derived):
        system = analysis.system
        yield Paragraph("Here the equations are")
        for group in filter(None, (system.stationarity, system.data, system.complementarity)):
            yield Display(*(Math(equation.lhs, " = ", equation.rhs) for equation in group))
    solved = [vector("x*", analysis.solution.x_star), vector("∇g(x*)", analysis.solution.grad_g)]
    multipliers = analysis.multipliers
    solved += [vector("λ", multipliers.lam)] + [vector("ζ", multipliers.zeta)] * bool(multipliers.zeta.height)
    yield Paragraph("and the solution is" if is_small(derived) else "The solution is")
    yield Display(*solved)
    if multipliers.zeta_is_unique:
        choice = "$ζ$ is unique, and so is $λ$." if multipliers.lam_is_unique else "$ζ$ is unique."
    elif isinstance(derived.kind, Floats) and derived.model.p > LEAST_UP_TO:
        choice = "$ζ$ is not unique."
    else:
        choice = "$ζ$ is not unique: this one has the least sum, and is the lexicographically least of those."
    if not multipliers.lam_is_unique:
        choice += " $λ$ is not unique: this one has the least norm for that $ζ$."
    yield Paragraph(choice)
    if multipliers.zeta_moves.width == 1 and not is_large(derived):
        step = row(cut(list(multipliers.zeta_moves.to_sympy())))
        yield Paragraph("Any multiple of ", step, " may be added to $ζ$, so long as it stays non-negative.")


def boundary(derived: Derived) -> Iterator[Block]:
    analysis = derived.analysis
    problem, sets = analysis.problem, analysis.boundary
    yield Paragraph(
        "At a boundary a slope need not vanish, and a slope gives an exponential law where curvature gives a Gaussian "
        "one. $S*$ holds the constraints that $x*$ meets, and $S$ those that the prior presses on ($ζᵢ > 0$). $Z*$ "
        "holds the rows with no signal, and $Z$ those in which the likelihood has a slope, as in (13).",
        general=True,
    )
    yield Display(vector("∇f̃", problem.slope), vector("∇f(x*)", problem.grad_f))
    yield Display(members("S*", sets.S_star), members("S", sets.S), members("Z*", sets.Z_star), members("Z", sets.Z))
