"""SymPy's simplifier, as the last resort in a proof that something is zero."""

import sympy

SIMPLIFY_UP_TO = 300  # operations, past which SymPy may never end
DEGREE = 50


def simplifies_away(value: sympy.Expr) -> bool:
    """For identities such as sin² + cos² = 1.

    SymPy reads exp(p/q) as a polynomial of degree p in exp(1/q), and a high degree hangs it or kills the interpreter.
    So those exponentials become unknowns: what vanishes for all their values is still zero.
    """
    powers = {part: part.exp.as_coeff_Mul(rational=True)[0] for part in value.atoms(sympy.exp)}
    steep = {part: sympy.Dummy(positive=True) for part, k in powers.items() if max(abs(k.p), k.q) > DEGREE}
    return bool(sympy.count_ops(value) <= SIMPLIFY_UP_TO and sympy.simplify(value.xreplace(steep)) == 0)


def plain_number(value: sympy.Expr) -> sympy.Expr:
    """A whole float as an integer, so that a power or a shape is known to be whole in any kind of number."""
    return sympy.Integer(value) if value.is_Float and float(value).is_integer() else value
