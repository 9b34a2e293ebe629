"""What can be asked of one problem: each part that is marked, with its question, a hint and an answer."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

import sympy

from bvmsym.limit.functional import Marginal
from bvmsym.present.documents.document import Content, Display, Math, Paragraph, joined, listed, row
from bvmsym.present.documents.sums import over
from bvmsym.present.documents.values import factored, lowered, nonnegative, vector
from bvmsym.teaching.marking import RANKS
from bvmsym.teaching.quantities import telling
from bvmsym.theory.blocks import Block
from bvmsym.theory.derivation import Derivation
from bvmsym.theory.limit import ConeLaw


@dataclass(frozen=True)
class Task:
    question: Paragraph
    hint: Paragraph
    answer: Callable[[], Content]


@lru_cache(maxsize=8)
def tasks(derivation: Derivation) -> dict[str, Task]:
    """In the order in which they are solved."""
    with derivation.field.recording():
        found = {} if derivation.prior_is_fixed else _point(derivation)
        found |= _limit(derivation)
        return found | (_paper(derivation) if derivation.geometry.construction.applies else {})


def quantity(derivation: Derivation, marginal: Marginal) -> sympy.Expr:
    """One that falls with every unknown is shown as a distance from its bound."""
    form = marginal.w.T.times(derivation.model.x)[0]
    return form - marginal.centre if (marginal.w.signs() <= 0).all() else form


def rescaled(derivation: Derivation, marginal: Marginal) -> Math:
    form = marginal.w.T.times(derivation.model.x)[0] - marginal.centre
    return Math(form) if marginal.scale == 1 else over(form, marginal.scale)


def law_of(derivation: Derivation, marginal: Marginal) -> Math:
    assert marginal.form is not None
    return Math(rescaled(derivation, marginal), " ∼ ", *marginal.form.notation)


def _point(derivation: Derivation) -> dict[str, Task]:
    geometry = derivation.geometry
    has_bounds, is_one_point = bool(geometry.truth.model.C.height), not geometry.faces.F3.dimension
    hint = (
        "Write down what it means to fit the data. With the bounds, only one point does."
        if is_one_point
        else "Set the gradient of $g$ equal to $Aᵀλ$, and solve that with the equations that fit the data."
        + " If a bound is broken, make it bind, and solve again." * has_bounds
    )
    found = {
        "x_star": Task(
            Paragraph("Find $x*$, which has the least $g$ among the points that fit the exact data best."),
            Paragraph(hint),
            lambda: Display(vector("x*", geometry.solution.x_star)),
        )
    }
    if geometry.solution.met.any():
        return found
    balance = "$∇g(x*) = Aᵀλ" + (" + Cᵀζ$, where the domain is $Cx ≥ d$" if has_bounds else "$")
    found["lam"] = Task(
        Paragraph(f"Find a $λ$ with {balance}."),
        Paragraph("Begin with the unknowns that are on no bound. Their rows of that equation hold $λ$ alone."),
        lambda: Display(vector("λ", geometry.multipliers.lam)),
    )
    if has_bounds:
        found["zeta"] = Task(
            Paragraph("Find its $ζ ≥ 0$, which is zero on each bound that does not bind."),
            Paragraph("Once you have $λ$, the rest of $∇g(x*)$ is the bounds' part."),
            lambda: Display(vector("ζ", geometry.multipliers.zeta)),
        )
    return found


def _limit(derivation: Derivation) -> dict[str, Task]:
    geometry, is_fixed = derivation.geometry, derivation.prior_is_fixed
    scales = listed(f"${block.label(is_fixed)}$" for block in Block if not is_fixed or block < 3)
    found = {
        "true_dims": Task(
            Paragraph(
                "Count the directions $(q₀, q₁, q₂, q₃)$ of the scales ", scales, ". $q₃$ is 0." if is_fixed else "."
            ),
            Paragraph(
                "Take the cone of the steps $z$ that the binding bounds allow. Cut it by $∇f·z = 0$, then by $Az = 0$"
                + ", then by $∇g·z = 0$" * (not is_fixed)
                + ". Count the dimensions that each cut removes. A sum of terms that cannot be negative vanishes only "
                "if each does."
            ),
            lambda: Display(Math("(q₀, q₁, q₂, q₃) = ", row(geometry.faces.dims))),
        ),
        "scales": Task(
            Paragraph("Give the scale of each unknown."),
            Paragraph(
                "Find the last cone on which that unknown still moves. It has the scale of the cut that comes next."
            ),
            lambda: Display(
                joined(Math(x, ": ", s) for x, s in zip(derivation.model.x, geometry.faces.scales, strict=True))
            ),
        ),
    }
    if not is_fixed and geometry.solution.active.any():
        found["true_support"] = Task(
            Paragraph("Give the limit's cone at $c = 0$, in the coordinates $u$ of ", _basis("W", geometry.limit), "."),
            Paragraph("Substitute into each bound that binds, and divide by the largest scale in it."),
            lambda: _cone(geometry.limit),
        )
    if chosen := list(telling(geometry)):
        forms = listed(quantity(derivation, marginal) for marginal in chosen)
        found["laws"] = Task(
            Paragraph("Name the limit law of ", forms, ", centred and over its scale, at $c = 0$ and with no noise."),
            Paragraph(
                "Expand the exponent, and keep the terms that do not vanish. A square gives a normal law, and a "
                "slope at "
                "a bound an exponential one. A sum of $k$ such exponentials with one rate is a Gamma law of shape $k$."
            ),
            lambda: Display(*(law_of(derivation, marginal) for marginal in chosen), stacked=True),
        )
    return found


def _basis(letter: str, law: ConeLaw) -> Paragraph:
    if law.origin.height > 6:
        return Paragraph(f"the worked solution's ${letter}$")
    blocks = ((k, law.basis.to_sympy(k)) for k in Block if law.basis.dims[k])
    return listed(
        Math(f"{letter}{lowered(k)} = ", joined(row(list(M[:, j])) for j in range(M.cols))) for k, M in blocks
    )


def _cone(law: ConeLaw) -> Display:
    return Display(*(nonnegative(law.inequalities(sympy.S.Zero)) or [Math("ℝᵖ")]))


def _paper(derivation: Derivation) -> dict[str, Task]:
    geometry = derivation.geometry
    ranks = listed(f"$p{lowered(k)} = {RANKS[k]}$" for k in Block)
    found = {
        "dims": Task(
            Paragraph("Count the paper's directions: ", ranks, "."),
            Paragraph(
                "$A_Z$ holds the rows whose mean is on the end of its range. $(Aᵀ : ∇g)$ has $∇g(x*)$ as its last "
                "column."
            ),
            lambda: Display(Math("(p₀, p₁, p₂, p₃) = ", row(geometry.construction.dims))),
        )
    }
    if geometry.construction.obstacle:
        return found
    transform, present = geometry.transform, [k for k in Block if geometry.construction.dims[k]]
    return found | {
        "U": Task(
            Paragraph("Build the paper's $U$."),
            Paragraph(
                "Stack independent rows of $A$ outside $Z$, a basis of the steps that neither $A$ nor $∇g$ sees, "
                "independent rows in $Z$, and $ζ$ if $p₃ = 1$."
            ),
            lambda: Display(*(factored(f"U{lowered(k)}", transform.U(k)) for k in present)),
        ),
        "V": Task(
            Paragraph("Give its inverse $V$."),
            Paragraph("Each column of $V$ is the step that changes one coordinate alone."),
            lambda: Display(*(factored(f"V{lowered(k)}", transform.V.to_sympy(k)) for k in present)),
        ),
        "support": Task(
            Paragraph("Give the paper's support $V*$ at $c = 0$."),
            Paragraph(
                "Each bound that binds constrains the block of the largest scale that moves it. Add $v₂ ≥ 0$ and "
                "$v₃ ≥ 0$."
            ),
            lambda: _cone(transform.law),
        ),
    }
