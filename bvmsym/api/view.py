"""The base of the objects that look at one derivation."""

from bvmsym.model.frozen import Frozen
from bvmsym.present.shown import Shown
from bvmsym.theory.derive import Derived


class View(Frozen, Shown):
    def __init__(self, derived: Derived) -> None:
        self._derived = derived
        self._analysis = derived.analysis
