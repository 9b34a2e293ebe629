"""The numbers in which a proof is carried out, and what "equal" means in them."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
import sympy

from bvmsym.algebra.fields.field import Entries, Field
from bvmsym.algebra.fields.floats import Floats
from bvmsym.algebra.matrix import Matrix
from bvmsym.errors import CertificateError
from bvmsym.model.in_field import ModelInField
from bvmsym.theory.certificate.closed_forms import ClosedForms, Element, point_of
from bvmsym.theory.certificate.identities import Point

SLACK = 100  # times an inexact derivation's tolerance, which its own errors may add up to


def require(holds: object, step: str, otherwise: str) -> None:
    if not holds:
        raise CertificateError(otherwise, step)


def magnitudes(M: Matrix) -> Matrix:
    """The sizes of an inexact matrix's entries. An exact proof has no use for them."""
    return M if M.field.exact else M.like(np.abs(M.entries))


def negligible(values: Entries, sizes: Entries, field: Field) -> Entries:
    """Which values of an inexact field are zero, beside the sizes of the terms that they were summed from."""
    return np.asarray(np.abs(values) <= SLACK * field.tolerance * sizes, dtype=bool)


@dataclass(frozen=True)
class Scalars:
    """Numbers for a claim's parameters, which hold square roots that the problem's own field may lack."""

    field: Field
    values: Point | None = None
    """For the symbols that are not kept."""

    @classmethod
    def beside(cls, field: Field) -> "Scalars":
        return cls(ClosedForms({}) if field.exact and not isinstance(field, ClosedForms) else field)

    @classmethod
    def given(cls, field: Field, values: Iterable[sympy.Expr], at_point: bool) -> "Scalars":
        """For a claim that also holds these values of c and ξ. Their symbols get a point, at which to read signs."""
        given, point = sympy.Tuple(*values), point_of(field)
        others = sorted(given.free_symbols - point.keys(), key=str)
        whole = {**point, **{symbol: sympy.Rational(1009 + 37 * k * k, 997) for k, symbol in enumerate(others)}}
        if given.has(sympy.Float) and not field.rounds:
            return cls(Floats(), whole)
        if not field.exact:
            return cls(field, whole)
        return cls(ClosedForms(whole), point if at_point else None)

    def __call__(self, value: sympy.Expr | int) -> Element:
        return self.field.element(sympy.S(value).xreplace(self.values) if self.values else value)

    def cancel(self, terms: Iterable[Element], size: Element | int = 0) -> bool:
        """Whether they sum to zero: identically in any symbols, or to rounding beside the terms and `size`."""
        values = self.field.array(list(terms))
        if isinstance(self.field, ClosedForms):
            return not self.field.sum(*values)
        return bool(negligible(values.sum(), np.abs(self.field.array([*values, size])).sum(), self.field))

    def sign(self, value: Element) -> int:
        return int(self.field.signs(self.field.array([value]))[0])


def in_closed_forms(model: ModelInField, x_true: Matrix, field: ClosedForms) -> tuple[ModelInField, Matrix]:
    """The problem, with its numbers carried over from another exact field."""

    def carried(entries: Entries) -> Entries:
        return field.array([model.field.to_sympy(entry) for entry in entries.flat]).reshape(entries.shape)

    parts = {name: Matrix(field, carried(M.entries)) if isinstance(M, Matrix) else M for name, M in vars(model).items()}
    parts["g"] = tuple(replace(g, constants={k: carried(v) for k, v in g.constants.items()}) for g in model.g)
    parts["row_constants"] = {symbol: carried(values) for symbol, values in model.row_constants.items()}
    return ModelInField(**parts), Matrix(field, carried(x_true.entries))  # type: ignore[arg-type]
