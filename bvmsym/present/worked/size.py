"""How much of a problem a worked solution writes out."""

from bvmsym.theory.derive import Derived

WRITTEN_OUT = 10  # unknowns and rows, up to which every formula is shown
COMPUTED = 30  # unknowns, up to which showing a solution computes its basis, law and certificate


def is_small(derived: Derived) -> bool:
    return max(derived.model.p, derived.model.n) <= WRITTEN_OUT


def is_large(derived: Derived) -> bool:
    return derived.model.p > COMPUTED
