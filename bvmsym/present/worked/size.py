"""How much of a problem a worked solution writes out."""

import sympy

from bvmsym.theory.derivation import READ_UP_TO, Derivation

WRITTEN_OUT = 10  # unknowns and rows, up to which every formula is shown
TERMS = 200  # of g, likewise
COUPLED = 4  # unknowns in one term of g, up to which showing a solution finds its error and certificate
IN_FLOATS = 5  # unknowns, up to which a student could work with decimals
LONGEST = 20  # operations in one number, up to which a student could work with it
CERTIFIED, CERTIFIED_ROWS = 4000, 150  # entries and rows of A, up to which showing it runs the certificate


def is_small(derivation: Derivation) -> bool:
    terms = sum(len(own.index) for own in derivation.geometry.truth.model.g)
    return max(derivation.model.p, derivation.model.n) <= WRITTEN_OUT and terms <= TERMS


def is_large(derivation: Derivation) -> bool:
    return derivation.model.p > READ_UP_TO


def is_coupled(derivation: Derivation) -> bool:
    """Whether one term of g joins so many unknowns that its derivatives are hundreds of formulas."""
    return any(len(terms.variables) > COUPLED for terms in derivation.geometry.truth.model.g if not terms.is_quadratic)


def is_by_hand(derivation: Derivation) -> bool:
    """Whether every line of the working is shown. That needs few constraints, and numbers that are short to write."""
    truth, solution = derivation.geometry.truth, derivation.geometry.solution
    if not is_small(derivation) or truth.model.C.height + truth.model.K.height > 3 * WRITTEN_OUT:
        return False
    if derivation.field.rounds and derivation.model.p > IN_FLOATS:
        return False
    if not derivation.field.holds_irrationals:
        return True
    values = (truth.H, truth.slope, solution.x_star, solution.grad_g, solution.B)
    return all(sympy.count_ops(entry) <= LONGEST for matrix in values for entry in matrix.to_sympy())
