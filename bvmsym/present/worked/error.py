"""The step that says how wrong the limit is."""

from collections.abc import Iterator

import sympy

from bvmsym.accuracy.leading import Leading
from bvmsym.accuracy.path import along
from bvmsym.errors import NoPredictionError
from bvmsym.present import accuracy
from bvmsym.present.documents.document import Content, Paragraph
from bvmsym.present.worked.size import is_coupled, is_small
from bvmsym.theory.derivation import Derivation
from bvmsym.theory.expansion.series import series_of


def error(derivation: Derivation) -> Iterator[Content]:
    """With symbols the terms may rest on further signs, and with irrationals they are long. So they are left out."""
    is_long = derivation.parameters or derivation.field.holds_irrationals or is_coupled(derivation)
    if is_long or not is_small(derivation):
        yield Paragraph("`d.leading_error()` gives the leading term of the distance from the posterior to this limit.")
        return
    law, path = derivation.geometry.limit, along(derivation, None, None)[1]
    try:
        leading = Leading(series_of(law), (sympy.S.Zero,) * derivation.model.n, path)
        found = leading.found(numerically=False)
    except NoPredictionError as refusal:
        yield accuracy.refusal(refusal)
    else:
        yield from accuracy.leading_error(leading, *found)
