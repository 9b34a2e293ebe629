"""Whether g is continuous at the points that fit the data, as a fixed prior must be."""

from collections.abc import Sequence

import sympy

from bvmsym.algebra.matrix import Matrix, beside
from bvmsym.errors import OtherOrderError
from bvmsym.formulas.terms import Terms, singular_parts
from bvmsym.model.in_field import ModelInField
from bvmsym.symbols import numbered

NOT_FINITE = sympy.nan, sympy.zoo, sympy.oo, -sympy.oo


def check_continuous(model: ModelInField, x: Matrix, span: Matrix) -> None:
    """g near M, which is x + span. Only a term with a root, a quotient or a logarithm is in doubt."""
    point: list[sympy.Expr] = []
    for terms in model.g:
        for r in range(len(terms.index)) if singular_parts(terms.formula) else ():
            point = point or beside(span, x).times([*numbered("z", span.width), sympy.S.One])
            if terms.written(r, point, x.field).has(*NOT_FINITE) and not _has_a_limit(terms, r, point, model):
                raise OtherOrderError(
                    f"g holds {terms.written(r, model.x, x.field)}, which is not continuous at the points that fit the "
                    "data, so the scale across them may be another.\nUse bvm.posterior, which needs no limit."
                )


def _has_a_limit(terms: Terms, r: int, point: Sequence[sympy.Expr], model: ModelInField) -> bool:
    """For a term in one unknown, such as x log x: from each side on which it is real."""
    if len(terms.variables) > 1:
        return False
    step, limits = sympy.Dummy(positive=True), set()
    for side in (1, -1):
        moved = terms.written(r, [value + side * step for value in point], model.field)
        if moved.xreplace({step: sympy.Rational(1, 10**9)}).is_real is not False:
            limits.add(sympy.limit(moved, step, 0))
    return len(limits) == 1 and not isinstance(found := limits.pop(), sympy.AccumBounds) and bool(found.is_finite)
