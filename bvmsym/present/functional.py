"""The limit of one functional, in words."""

from typing import Any

import sympy

from bvmsym.present.document import Block, Display, Document, Math, Paragraph, Section, joined
from bvmsym.present.numbers import number
from bvmsym.present.worked.answer import caveats
from bvmsym.theory.derive import Derived
from bvmsym.theory.functional import Marginal


def functional_document(derived: Derived, marginal: Marginal, mean: Any, variance: Any) -> Document:
    x, (named, unnamed) = derived.model.x, marginal.parts
    written = marginal.length * marginal.w.T.times(x)[0] if marginal.w.pattern.sum() <= 8 else "wᵀx"
    step = Math(written, *(() if marginal.centre == 0 else (" − ", _bracketed(marginal.centre))))
    lone = marginal.centre == 0 and not getattr(written, "is_Add", False)
    quantity = Math("t = ", step if lone else Math("(", step, ")"), "/", marginal.scale)
    blocks: list[Block] = []
    if unnamed:
        blocks.append(Paragraph("The limit of ", quantity, " has no name, so these values are numerical."))
    else:
        law = joined((Math(*form.notation) for form in named), " + ")
        blocks += [
            Paragraph("As the noise vanishes, with ", Math("c = ", marginal.split.c), ","),
            Display(quantity, Math("t ∼ ", law)),
        ]
        if marginal.form is not None and marginal.form.name == "Gamma mixture" and len(marginal.form.terms) <= 6:  # type: ignore[union-attr]
            density = marginal.form.density(sympy.Symbol("t", positive=True))
            blocks.append(Display(Math("density for t > 0: ", sympy.factor_terms(density))))
    blocks.append(Display(Math("mean ", number(mean)), Math("variance ", number(variance))))
    if marginal.fixed_by_data:
        blocks.append(Paragraph("The data fix it: it is constant on the solution set, so no prior can bias it."))
    else:
        blocks.append(
            Paragraph("The prior fixes it: it varies over the solution set. Its bias here is ", marginal.bias, ".")
        )
    return Document("", [Section("", [*caveats(derived), *blocks])])


def _bracketed(value: sympy.Expr) -> Math:
    return Math("(", value, ")") if value.is_Add or value.could_extract_minus_sign() else Math(value)
