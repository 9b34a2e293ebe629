"""The expansion, the leading error and the normalising constant, in words."""

from collections.abc import Iterator, Sequence

import sympy

from bvmsym.accuracy.evidence import NormalisingConstant
from bvmsym.accuracy.leading import Leading
from bvmsym.errors import NoPredictionError
from bvmsym.present.documents.document import Bullets, Content, Display, Math, Paragraph, System, Verbatim
from bvmsym.present.documents.numbers import number
from bvmsym.present.documents.sums import over, series
from bvmsym.present.documents.values import cut, vector
from bvmsym.symbols import c
from bvmsym.theory.expansion.bounds import MOVING
from bvmsym.theory.expansion.terms import Term
from bvmsym.theory.expansion.written import Written

LONGEST = 12  # products of coordinates, up to which a term of the error is written out


def expansion(written: Written) -> Iterator[Content]:
    yield Paragraph(f"To the order {written.order}, where $γ$ counts once and $σ$ twice, the rescaled exponent is")
    yield System(("exponent", Math(" = ", series(written.exponent))))
    if written.constraints:
        yield Paragraph("The constraints that $x*$ meets become")
        lines = (
            (slack if scale == 1 else over(slack, scale), Math(" = ", series(own), " ≥ 0"))
            for slack, scale, own in written.constraints
        )
        yield System(*lines)


def refusal(error: NoPredictionError) -> Paragraph:
    order = () if error.order is None else (" That moves mass of order up to ", error.order, ".")
    return Paragraph(
        "The error has no first-order formula here. ", Verbatim(error.cause), *order, " `d.distance` measures it."
    )


def leading_error(leading: Leading, order: sympy.Expr, constant: sympy.Expr | float | None) -> Iterator[Content]:
    if order == 0:
        yield Paragraph(
            "The error is smaller than any power of $σ$ and $γ$. It is the mass past bounds or kinks that $x*$ "
            "does not meet."
            if leading.series.far_bounds[0].height
            else "The limit is exact: nothing was left out of the exponent, and no bound moves."
        )
        return
    yield Paragraph("Of the terms that the limit leaves out, these can be the largest", _at_xi(leading.xi), ":")
    items = [
        _cause(leading, size.written, cause, [term for term in own if term.cause == cause])
        for size, own in leading.terms.items()
        for cause in dict.fromkeys(term.cause for term in own)
    ]
    yield Bullets(items)
    fixed, path = leading.path.c is None, Math("γ = ", leading.path.gamma)
    is_alone = len(leading.terms) == 1 and leading.c == 0
    where = ("With ", path, " held fixed") if fixed else ("As ", Math("σ/γ² → 0")) if is_alone else ("Along ", path)
    if not (fixed or leading.series.law.truth.model.g):
        where = ("As ", Math("σ → 0"))
    has_c = not fixed and leading.series.depends_on_c
    own_c = (", with ", Math("c = σ/γ²"), " put into it,") if has_c else ()
    lead = Paragraph(*where, ", the total variation between the posterior and the limit", *own_c, " is")
    if constant is None:
        more = "once the symbols have values" if leading.has_symbols else "as a number"
        yield Paragraph(lead, " of order ", order, f". `d.leading_error()` gives its constant {more}.")
    elif isinstance(constant, float):
        yield Paragraph(lead, ", to leading order and with a numerical constant,")
        yield Display(Math("(", number(constant), ") ", order))
    else:
        yield Paragraph(lead, ", to leading order,")
        rough = (" ≈ ", number(float(constant)), " ", order) if constant.is_number and not constant.is_Rational else ()
        yield Display(Math(sympy.Mul(constant, order), *rough))


def _at_xi(xi: Sequence[sympy.Expr]) -> Paragraph:
    return Paragraph(" at ", vector("ξ", xi if len(set(xi)) > 1 else xi[:1]))


def _cause(leading: Leading, size: sympy.Expr, cause: str, terms: Sequence[Term]) -> Paragraph:
    law, name = leading.series.law, cause[0].upper() + cause[1:]
    if sum(term.length for term in terms) > LONGEST or law.rows.field.rounds:
        return Paragraph(name, ", of order ", size, ".")
    if cause != MOVING:
        value = sympy.Add(*(term.written(law, c, leading.xi) for term in terms))
        return Paragraph(name, " adds ", series({size: law.rows.field.shown(value)}), " to $φ$.")
    moves = [
        Paragraph(
            series({size: law.rows.field.shown(term.written(law, c, leading.xi))}),
            " to ",
            law.written_forms(facet.limit, c, [0])[0],
        )
        for facet in leading.series.bounds.facets
        for move in facet.moves
        for term in move
        if term in terms
    ]
    return Paragraph(name, " adds ", *[part for move in cut(moves) for part in (", and ", move)][1:], ".")


def evidence(own: NormalisingConstant, constant: sympy.Expr | float | None) -> Iterator[Content]:
    factorisation = own.factorisation
    is_fixed = own.law.basis.prior_is_fixed
    exponent = "(f_Y − f_Y(x*))/σ² + " + ("g/γ²" if is_fixed else "(g − g(x*))/γ²")
    settings = Paragraph(_at_xi(factorisation.xi), *(() if is_fixed else (" and ", Math("c = ", factorisation.c))))
    yield Paragraph(
        "As the noise vanishes", settings, f", the integral of $w exp(−h)$ over the domain, with $h = {exponent}$, is"
    )
    if constant is None:
        yield Display(Math("K ", own.order))
        yield Paragraph("The constant $K$ has no closed form, and needs numbers in place of the symbols.")
    else:
        yield Display(
            Math("(", number(constant), ") ", own.order) if isinstance(constant, float) else Math(constant * own.order)
        )
    yield Paragraph("With $n = 1/σ²$, the penalty that replaces the $(p/2) log n$ of BIC is ", own.penalty, ".")
