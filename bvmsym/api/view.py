"""The base of the objects that look at one derivation."""

from functools import cached_property
from typing import TYPE_CHECKING, Any

from bvmsym.model.arguments import read_c, read_xi
from bvmsym.model.frozen import Frozen
from bvmsym.present.shown import Shown
from bvmsym.theory.derive import Derived
from bvmsym.theory.law import ConeLaw
from bvmsym.theory.pieces import Split

if TYPE_CHECKING:
    from bvmsym.numeric.vector_laws import LimitLaw


class View(Frozen, Shown):
    def __init__(self, derived: Derived) -> None:
        self._derived = derived
        self._analysis = derived.analysis

    def __getstate__(self) -> dict[str, Any]:
        """Parts that were computed on first use may hold compiled code, so a copy computes them again."""
        kind = type(self)
        return {
            name: part for name, part in vars(self).items() if not isinstance(getattr(kind, name, 0), cached_property)
        }

    def _out(self, value: Any) -> Any:
        """A result, with floats for the long fractions that stand in for them in an inexact derivation."""
        return self._analysis.problem.setting.field.shown(value)

    def _frozen(self, law: ConeLaw, c: Any, xi: Any) -> "LimitLaw":
        from bvmsym.numeric.limit_law import NumericLaw
        from bvmsym.numeric.vector_laws import LimitLaw

        self._derived.require_numbers()
        return LimitLaw(NumericLaw(Split(law, read_c(c), read_xi(xi, self._derived.model.n))))
