"""The base of the objects that look at one derivation."""

from typing import TYPE_CHECKING, TypeVar

from bvmsym.frozen import Frozen, without_cached
from bvmsym.inputs.arguments import read_xi
from bvmsym.inputs.given import ScalarLike, TableLike
from bvmsym.limit.components import Factorisation
from bvmsym.present.shown import Shown
from bvmsym.theory.derivation import Derivation
from bvmsym.theory.limit import ConeLaw

if TYPE_CHECKING:
    from bvmsym.limit.law import LimitLaw

Value = TypeVar("Value")


class View(Frozen, Shown):
    def __init__(self, derivation: Derivation) -> None:
        self._derivation = derivation
        self._geometry = derivation.geometry

    def __getstate__(self) -> dict[str, object]:
        return without_cached(self)

    def _out(self, value: Value) -> Value:
        """A result, with floats for the long fractions that stand in for them in an inexact derivation."""
        return self._derivation.field.shown(value)

    def _frozen(self, law: ConeLaw, c: ScalarLike, xi: TableLike) -> "LimitLaw":
        from bvmsym.limit.law import LimitLaw

        self._derivation.require_numbers()
        return LimitLaw(Factorisation(law, self._derivation.read_c(c), read_xi(xi, self._derivation.model.n)))
