"""The paper's route: its ranks, U and V, its support, and the line at which it fails."""

from collections.abc import Iterator

import numpy as np
import sympy

from bvmsym.algebra.matrix import beside
from bvmsym.present.documents.document import Bullets, Content, Display, Math, Paragraph, System, Verbatim, listed, row
from bvmsym.present.documents.notation import SUBSCRIPT
from bvmsym.present.documents.sums import over, series, times, weighted_sum
from bvmsym.present.documents.values import counted, factored, lowered, matrix, vector
from bvmsym.present.worked import construction
from bvmsym.present.worked.by_hand import expansion
from bvmsym.present.worked.setup import has_unit_rows
from bvmsym.symbols import numbered
from bvmsym.teaching.steps.checks import require, vanishes
from bvmsym.teaching.steps.failure import Collapse, collapses, dropped, edges
from bvmsym.teaching.steps.substitution import unknowns
from bvmsym.theory.blocks import DATA_CURVATURE, DATA_SLOPE, PRIOR_CURVATURE, PRIOR_SLOPE, Block
from bvmsym.theory.derivation import Derivation


def ranks(derivation: Derivation) -> Iterator[Content]:
    geometry = derivation.geometry
    truth, (p0, p1, p2, p3) = geometry.truth, geometry.construction.dims
    A, p = truth.model.A, derivation.model.p
    yield Paragraph(
        "The paper counts the directions on each scale by ranks (16). $A_Z$ holds the rows of $A$ in $Z$.", general=True
    )
    shown = [matrix("A_Z", A[truth.Z])] * bool(truth.Z.any())
    yield Display(*shown, matrix("(Aᵀ : ∇g)", beside(A.T, geometry.solution.grad_g)))
    seen = "is not" if p3 else "is"
    yield Paragraph(
        f"$A$ has rank {p0 + p2}, and $A_Z$ " + (f"has rank {p2}" if truth.Z.any() else "is empty")
        + f". $∇g$ {seen} a combination of the rows of $A$, so $(Aᵀ : ∇g)$ has rank {p - p1}."
    )  # fmt: skip
    values = (f"{p0 + p2} − {p2} = {p0}", f"{p} − {p - p1} = {p1}", f"{p2}", f"{p - p1} − {p0 + p2} = {p3}")
    yield System(*((f"p{lowered(k)}", f" = {construction.RANKS[k]} = {values[k]}") for k in Block))


def basis(derivation: Derivation, is_known: bool) -> Iterator[Content]:
    """`is_known` says that V has been shown already, as W."""
    geometry = derivation.geometry
    transform, dims = geometry.transform, geometry.construction.dims
    yield Paragraph("The rows of $U$ (19) read a step's coordinates, block by block.", general=True)
    yield Bullets(
        [_rows_of_U(derivation, k) for k in (DATA_SLOPE, DATA_CURVATURE, PRIOR_SLOPE, PRIOR_CURVATURE) if dims[k]]
    )
    present = [k for k in Block if dims[k]]
    if dims[PRIOR_CURVATURE] > 1:
        yield Display(factored("U₁", transform.U(PRIOR_CURVATURE)))
    rows = (transform.V.blocks[k].T if k is PRIOR_CURVATURE else transform.rows[k] for k in present)
    product = beside(*(block.T for block in rows)).T @ transform.V.whole
    off_diagonal = product.like(np.where(np.eye(product.height), product.field.zero, product.entries))
    require(vanishes(off_diagonal), product.field, "the inverse of U")
    U = sympy.Matrix.vstack(*map(transform.U, present))
    order = ", ".join(f"U{lowered(k)}" for k in present)
    yield Paragraph(f"Stacking ${order}$ gives" if len(present) > 1 else "That is")
    if is_known:
        yield Display(matrix("U", U.as_immutable()))
        yield Paragraph("Its inverse $V$ has the columns $W$ above, as you can check from $UW = I$. So $v = u$.")
        return
    yield Display(matrix("U", U.as_immutable()))
    yield Paragraph("The columns of $V = U⁻¹$ fall into the same blocks:")
    yield Display(*(factored(f"V{lowered(k)}", transform.V.to_sympy(k)) for k in present))


def _rows_of_U(derivation: Derivation, block: Block) -> Paragraph:
    geometry = derivation.geometry
    paper = geometry.construction
    if block is DATA_SLOPE:
        negated = " A row in which $f̃′ < 0$ is negated first, so that it points into the domain."
        return Paragraph(
            "$U₂$ holds independent rows in $Z$ of which all of $Z$ are non-negative combinations (Definition 1): ",
            counted("Z₂", paper.Z2), "." + negated * bool((geometry.truth.slope[paper.Z2].signs() < 0).any()),
        )  # fmt: skip
    if block is DATA_CURVATURE:
        return Paragraph("$U₀$ holds enough rows outside $Z$ to reach the rank of $A$: ", counted("Z₀", paper.Z0), ".")
    if block is PRIOR_SLOPE:
        own = "" if has_unit_rows(geometry.truth.model) else ", the multiplier of the rows $x ≥ 0$"
        return Paragraph(vector("U₃ = ζᵀ", geometry.orthant_zeta), f"{own}.")
    span = geometry.transform.V.blocks[block].T
    steps = [sympy.Matrix(own) * _whole(own) for own in span.to_sympy().tolist()]
    lengths = [span.field.root(sympy.Add(*(entry**2 for entry in step))) for step in steps]
    z = numbered("z", derivation.model.p)
    forms = [form for form in (*geometry.truth.model.A.times(z), *geometry.solution.grad_g.T.times(z)) if form != 0]
    solved: tuple[object, ...] = (
        "are the multiples of ",
        row(steps[0]),
        ", whose length is ",
        lengths[0],
        ". So ",
        Math("U₁ = ", times(1 / lengths[0], row(steps[0]))),
    )
    if len(steps) > 1:
        solved = (
            "have the orthogonal basis ",
            listed(map(row, steps)),
            ". Divide each by its length, ",
            listed(lengths),
        )
    equations = Paragraph(", that is ", listed(Math(form, " = 0") for form in forms)) if forms else Paragraph()
    return Paragraph(
        "$U₁$ is an orthonormal basis of the steps with $Az = 0$ and $∇g·z = 0$ (18)",
        equations,
        ". They ",
        *solved,
        ".",
    )


def _whole(entries: list[sympy.Expr]) -> sympy.Expr:
    """The factor that clears small denominators."""
    common = sympy.ilcm(1, *(entry.q for entry in entries)) if all(entry.is_Rational for entry in entries) else 1
    return common if common < 1000 else 1


def support(derivation: Derivation, is_known: bool) -> Iterator[Content]:
    transform = derivation.geometry.transform
    law, x, values = transform.law, derivation.model.x, unknowns(transform.law)
    yield Paragraph(
        "Each bound in $S*$ constrains the block of the largest scale that moves it. The paper collects them in $S₁$, "
        "$S₃$ and $S₀$ (22).",
        general=True,
    )
    yield Display(*(counted(f"S{lowered(k)}", transform.sets[k]) for k in (1, 3, 0)))
    if not is_known and len(transform.S_star):
        yield from expansion.table(law, [(x[i], values[i]) for i in transform.S_star])
    signs = [f"v{lowered(k)} ≥ 0" for k in (DATA_SLOPE, PRIOR_SLOPE) if law.basis.dims[k]]
    reasons = [
        why for k, why in ((DATA_SLOPE, "no mean can leave its range"), (PRIOR_SLOPE, "$ζ·x ≥ 0$")) if law.basis.dims[k]
    ]
    if signs:
        yield Paragraph("It adds ", listed(map(Math, signs)), ", as ", listed(reasons), ".")
    yield from construction.support_forms(derivation)


def outcome(derivation: Derivation) -> Iterator[Content]:
    geometry = derivation.geometry
    verdict = geometry.construction.verdict(False)
    if verdict == "no construction":
        yield from _no_construction(derivation)
    elif verdict == "holds":
        yield Paragraph(
            "The bounds leave room in every direction that the ranks counted, and $V*$ keeps all that are needed. "
            "So this "
            "is the true limit."
        )
    else:
        for collapse in collapses(geometry) if verdict == "degenerate" else ():
            yield from _collapse(derivation, collapse)
        if verdict != "holds" and (found := dropped(geometry)) is not None:
            x = derivation.model.x[found.unknown]
            yield Paragraph(
                "The paper leaves out the bound ", Math(x, " ≥ 0"), ", as only $v₂$ moves it, and keeps $v₂ ≥ 0$ in "
                "its place. But ",
                Math(x, " = ", series(found.value.steps)), ". Where ", Math(found.coordinate, " = 1"),
                " and the rest of $v₂$ is 0, that is negative. So $V*$ holds points that the domain forbids.",
            )  # fmt: skip
        if (later := geometry.construction.verdict(True)) != verdict:
            mended = "this does no harm, and Theorem 1 holds" if later == "holds" else "nothing collapses"
            yield Paragraph(f"That is for $c = 0$. For $c > 0$, $σ$ and $γ²$ are of one order, so {mended}.")


def _collapse(derivation: Derivation, found: Collapse) -> Iterator[Content]:
    x, values = derivation.model.x, unknowns(derivation.geometry.transform.law)
    held, scale = found.forcing.constraints.tolist(), found.total.scale
    total = weighted_sum(found.forcing.weights, (x[i] for i in held))
    given = listed(Paragraph(x[i], " the scale ", values[i].scale) for i in found.misjudged)
    yield Paragraph("The paper gives ", given, ". But add some bounds, with weights that cancel the larger scales:")
    yield Display(Math(total, " = ", series(found.total.steps)))
    yield Paragraph(f"No term on the left is negative, so each is at most of order ${found.level.label()}$.")
    if not found.is_lost:
        return
    yield Paragraph(
        "The line that fails is the limit of those bounds. It drops the small terms that kept them apart, and leaves "
        "a set of no volume."
    )
    if (interval := found.interval) is not None:
        v, (low, high) = interval.coordinate, map(series, interval.ends)
        yield Paragraph("Before the limit, they leave ", v, " an interval:")
        yield System((v, Math(" ≥ ", low)), (v, Math(" ≤ ", high)))
        yield Paragraph(
            "Its length is ", series(interval.length), ". Integrating over ", v, " multiplies the density of the other "
            "coordinates by that length, however short it is. A point mass loses this factor.",
        )  # fmt: skip
    else:
        yield Paragraph(
            "Before the limit, the room that they leave varies with the right side. Integrating over that room "
            "multiplies the density of the other coordinates by its size. The paper loses this factor."
        )
    paper, true = found.laws
    if paper is not None and true is not None and paper.notation != true.notation:
        form = over(sympy.Add(*(w * x[i] for w, i in zip(found.forcing.weights, held, strict=True))), scale)
        at = "At $c = 0$ and $ξ = 0$, the" if found.level is not DATA_SLOPE else "The"
        yield Paragraph(
            f"{at} limit of ",
            form,
            " is thus ",
            Math(*true.notation),
            ", where the paper has ",
            Math(*paper.notation),
            ".",
        )


def _no_construction(derivation: Derivation) -> Iterator[Content]:
    found = edges(derivation.geometry)
    names = [Math("A" + str(j + 1).translate(SUBSCRIPT)) for j in found.rows]
    sides = ([side * w if (side * w).is_positive else sympy.S.Zero for w in found.relation] for side in (1, -1))
    left, right = (weighted_sum(weights, names) for weights in sides)
    yield Paragraph(
        f"Definition 1 asks for {found.rank} independent rows in $Z$ of which all the others are non-negative "
        f"combinations. "
        f"But none of the {len(found.rows)} rows ", listed(names), " is such a combination of the others, so all "
        "are needed. "
        "And they are not independent",
        *((": ", Math(left, " = ", right)) if all(w.is_number for w in found.relation) else ()), ".",
    )  # fmt: skip
    yield Paragraph(Verbatim("So Z₂ does not exist, and U cannot be built."))
