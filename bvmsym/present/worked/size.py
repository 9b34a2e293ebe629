"""How much of a problem a worked solution writes out."""

from bvmsym.theory.derivation import Derivation

WRITTEN_OUT = 10  # unknowns and rows, up to which every formula is shown
COMPUTED = 30  # unknowns, up to which showing a solution computes its basis, law and certificate


def is_small(derivation: Derivation) -> bool:
    return max(derivation.model.p, derivation.model.n) <= WRITTEN_OUT


def is_large(derivation: Derivation) -> bool:
    return derivation.model.p > COMPUTED
