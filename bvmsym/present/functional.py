"""The limit of one functional, in words."""

from collections.abc import Iterator
from typing import Any

import sympy

from bvmsym.laws.gammas import Gammas
from bvmsym.limit.functional import Marginal
from bvmsym.present.documents.document import Content, Display, Document, Math, Paragraph, Section, joined
from bvmsym.present.documents.numbers import number
from bvmsym.present.documents.values import vector
from bvmsym.present.laws import LASSO
from bvmsym.present.worked import qualified
from bvmsym.symbols import OwnSymbol
from bvmsym.symbols import c as own_c
from bvmsym.theory.blocks import DATA_CURVATURE
from bvmsym.theory.derivation import Derivation

TERMS = 6  # of a mixture, up to which its density is written out


def functional_document(derivation: Derivation, marginal: Marginal, moments: tuple[Any, Any] | None) -> Document:
    """`moments` are the mean and the variance, or None where they would need numbers in place of symbols."""
    blocks = [Paragraph("As the noise vanishes, with ", _settings(marginal), ","), *_law(derivation, marginal)]
    if marginal.parts[1] and moments is None:
        blocks.append(Paragraph("Its limit has no name, and its moments need numbers in place of the symbols."))
    elif marginal.parts[1]:
        blocks.append(Paragraph("Its limit has no name, so these values are numerical."))
    if moments is not None:
        blocks.append(Display(Math("mean ", number(moments[0])), Math("variance ", number(moments[1]))))
    if marginal.fixed_by_data:
        blocks.append(Paragraph("The data fix it: it is constant on the solution set, so no prior can bias it."))
    elif marginal.scale == 1:
        blocks.append(Paragraph("The prior gives its law: it varies over the solution set, so no data can fix it."))
    else:
        bias = (" Its bias here is ", marginal.bias, ".") if derivation.problem.has_truth else ()
        blocks.append(Paragraph("The prior fixes it: it varies over the solution set.", *bias))
    return qualified(derivation, Document("", [Section("", blocks)]))


def _settings(marginal: Marginal) -> Paragraph:
    """c, and ξ wherever the law depends on it. A c with symbols stands for a positive one."""
    factorisation = marginal.factorisation
    c = (
        Math("c > 0")
        if factorisation.c == own_c
        else Math("c = ", factorisation.c, " > 0" * bool(factorisation.c.free_symbols))
    )
    if (gamma := factorisation.law.truth.model.gamma) is not None:
        c = Math("γ = ", gamma.to_sympy()[0], " held fixed")
    block_0 = factorisation.law.basis.places(DATA_CURVATURE)
    if factorisation.xi == factorisation.law.xi or not any(
        component.basis[block_0].pattern.any() for component, _ in marginal.touched
    ):
        return Paragraph(c)
    return Paragraph(
        c, " and ", vector("ξ", factorisation.xi if len(set(factorisation.xi)) > 1 else factorisation.xi[:1])
    )


def _law(derivation: Derivation, marginal: Marginal) -> Iterator[Content]:
    taken = {symbol.name for symbol in (*derivation.parameters, *derivation.model.x)}
    t = OwnSymbol(next((letter for letter in "trh" if letter not in taken), "t"), real=True)
    written = marginal.length * marginal.w.T.times(derivation.model.x)[0] if marginal.w.pattern.sum() <= 8 else "wᵀx"
    step = Math(written, *(() if marginal.centre == 0 else (" − ", _bracketed(marginal.centre))))
    lone = marginal.centre == 0 and not getattr(written, "is_Add", False)
    quantity = Math(t, " = ", step if lone else Math("(", step, ")"), "/", marginal.scale)
    quantity = Math(t, " = ", written) if marginal.scale == 1 else quantity
    named, unnamed = marginal.parts
    if unnamed:
        yield Display(quantity, "converges in law")
        return
    terms = [Math(*form.notation) for form in named]
    yield Display(quantity, Math(t, " ∼ ", joined(terms if len(terms) == 1 else map(_term, terms), " + ")))
    if len(terms) > 1:
        yield Paragraph("The terms of that sum are independent.")
    if any(form.name.endswith("lasso") for form in named):
        yield LASSO
    form = marginal.form
    if isinstance(form, Gammas) and form.name == "Gamma mixture" and len(form.terms) <= TERMS:
        for side, relation in ((1, " > 0: "), (-1, " < 0: ")):
            size = sympy.Dummy(positive=True)
            if (density := form.density(side * size)) != 0:
                yield Display(Math("density for ", t, relation, sympy.factor_terms(density.xreplace({size: side * t}))))


def _term(law: Math) -> Math:
    """A summand, in brackets where it holds a sign or a range of its own."""
    text = "".join(part for part in law.parts if isinstance(part, str))
    return Math("(", law, ")") if "−" in text or " on " in text else law


def _bracketed(value: sympy.Expr) -> Math:
    return Math("(", value, ")") if value.is_Add or value.could_extract_minus_sign() else Math(value)
