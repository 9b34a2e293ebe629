"""Whether a prior given as a formula is convex on the domain: proved, refuted with a point, or undecided."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import combinations

import numpy as np
import sympy

from bvmsym.algebra.cones.polyhedra import implied
from bvmsym.algebra.fields.digits import precision
from bvmsym.algebra.matrix import Matrix
from bvmsym.algebra.quadratic import negative_direction
from bvmsym.errors import NotConvexError
from bvmsym.formulas.special import LogExponentialCdf, Special
from bvmsym.formulas.stable import stable
from bvmsym.formulas.terms import Terms, derivative, hessian, numeric_derivative
from bvmsym.inputs.backends import numbers
from bvmsym.inputs.phrases import float_direction, vector_text

SMALL = 120  # operations in a formula, up to which SymPy is asked for its sign
TRIES = 400


def is_convex(g: Sequence[Terms], C: Matrix, d: Matrix) -> bool:
    """True where that is proved, and False where it is undecided. Raises where g is shown not to be convex."""
    if is_convex_by_form(g):
        return True
    p = C.width
    nonnegative = implied(C, d, C.identity(p), C.zeros(p))
    squares = [terms for terms in g if _has_constant_hessian(terms)]
    with C.field.unrecorded():
        proved = negative_direction(hessian(squares, C.zeros(p))) is None
    others = (terms for terms in g if terms not in squares)
    if proved and all(
        is_proved_convex(t.formula, t.variables, tuple(nonnegative[column].all() for column in t.index.T))
        for t in others
    ):
        return True
    _search([terms.in_floats(C.field) for terms in g], C.floats, d.floats[:, 0])
    return False


def is_convex_by_form(g: Sequence[Terms]) -> bool:
    """Whether each term is proved convex everywhere, whatever its constants are."""
    return all(is_proved_convex(t.formula, t.variables, (False,) * len(t.variables)) for t in g)


def not_convex(point: np.ndarray, direction: np.ndarray) -> NotConvexError:
    where = vector_text([sympy.Float(value, 4) if value else sympy.S.Zero for value in point])
    return NotConvexError(
        f"The prior is not convex: at {where}, g curves downwards along {vector_text(float_direction(direction))}.\n"
        "Use a convex g, or a domain on which it is convex.",
        float_direction(direction),
    )


def _has_constant_hessian(terms: Terms) -> bool:
    return not any(formula.has(*terms.variables) for _, formula in terms.derivatives(2))


@lru_cache(maxsize=1024)
def is_proved_convex(formula: sympy.Expr, variables: tuple[sympy.Symbol, ...], nonnegative: tuple[bool, ...]) -> bool:
    """`nonnegative` marks the variables that the domain keeps so."""
    signed = {v: sympy.Dummy(positive=True) for v, is_bounded in zip(variables, nonnegative, strict=True) if is_bounded}
    formula, variables = formula.xreplace(signed), tuple(signed.get(v, v) for v in variables)
    # 1/x² and -log x² curve upwards wherever they are defined, and still have a well on each side.
    for argument, is_pole in singularities(formula):
        if is_pole or not _is_affine(argument, variables):
            return False
    return _by_rules(formula, variables) or _by_rules(stable(formula), variables) or _by_minors(formula, variables)


def singularities(formula: sympy.Expr) -> Iterator[tuple[sympy.Expr, bool]]:
    """Each part at whose zero the formula is not smooth, and whether the formula goes on past that zero."""
    for part in sympy.preorder_traversal(formula):
        if part.is_Pow and not (part.exp.is_Integer and part.exp > 0):
            argument, goes_on = part.base, bool(part.exp.is_Integer)
        elif isinstance(part, sympy.log | LogExponentialCdf):
            argument, goes_on = part.args[0], False
        elif isinstance(part, sympy.tan | sympy.atanh):
            argument, goes_on = sympy.cos(part.args[0]) if part.func == sympy.tan else 1 - part.args[0] ** 2, True
        elif isinstance(part, sympy.asin | sympy.acos | sympy.acosh):
            argument, goes_on = part.args[0] - 1 if part.func == sympy.acosh else 1 - part.args[0] ** 2, False
        else:
            continue
        if not (argument.is_number or argument.is_positive or argument.is_negative):
            yield argument, goes_on


def is_convex_in(formula: sympy.Expr, variable: sympy.Symbol) -> bool:
    """Whether the rules show it, whatever the other symbols are within their assumptions."""
    return _by_rules(stable(formula), (variable,))


def _by_rules(f: sympy.Expr, variables: tuple[sympy.Symbol, ...]) -> bool:
    """Sums, multiples, rising convex functions of convex ones, log-sum-exp, and functions of one linear form."""
    if _is_affine(f, variables):
        return True
    factor, rest = f.as_independent(*variables, as_Add=False)
    if factor != 1 and sympy.factor(factor).is_nonnegative:
        return _by_rules(rest, variables)
    if isinstance(rest, Special) and sympy.factor(factor * rest.bend).is_positive:
        return all(_is_affine(argument, variables) for argument in rest.args)
    if isinstance(f, sympy.Abs):
        return _is_affine(f.args[0], variables)
    if f.is_Add and all(_by_rules(term, variables) for term in f.args):
        return True
    if isinstance(f, sympy.exp) and _by_rules(f.exp, variables):
        return True
    if f.is_Pow and f.exp.is_number and f.exp >= 1 and f.base.is_nonnegative and _by_rules(f.base, variables):
        return True
    parts = [term.as_independent(*variables, as_Add=False) for term in sympy.Add.make_args(f.args[0])]
    if all(weight.is_nonnegative for weight, _ in parts):
        if isinstance(f, sympy.log) and all(
            e == 1 or (e.func == sympy.exp and _by_rules(e.exp, variables)) for _, e in parts
        ):
            return True
        if is_norm(f, variables):
            return True
    for form in (part for part in sympy.preorder_traversal(f) if part.has(*variables) and _is_affine(part, variables)):
        t = sympy.Dummy(positive=True) if form.is_positive else sympy.Dummy(real=True)
        if not (line := f.xreplace({form: t})).has(*variables):
            return _never_negative(line.diff(t, 2))
    return False


def is_norm(f: sympy.Expr, variables: tuple[sympy.Symbol, ...]) -> bool:
    """Whether it is a multiple of a length, or of a higher power of one. That is convex, though it may have a cusp."""
    factor, rest = f.as_independent(*variables, as_Add=False)
    if not (factor.is_nonnegative and rest.is_Pow and rest.exp.is_number and rest.exp >= sympy.S.Half):
        return False
    parts = [term.as_independent(*variables, as_Add=False) for term in sympy.Add.make_args(rest.base)]
    return all(
        weight.is_nonnegative and (e == 1 or (e.is_Pow and e.exp == 2 and _is_affine(e.base, variables)))
        for weight, e in parts
    )


def _by_minors(f: sympy.Expr, variables: tuple[sympy.Symbol, ...]) -> bool:
    if len(variables) > 3 or sympy.count_ops(f) > SMALL / 4:
        return False
    H = sympy.Matrix([[derivative(f, a, b) for a in variables] for b in variables])
    subsets = (list(rows) for size in range(len(variables)) for rows in combinations(range(len(variables)), size + 1))
    return all(_never_negative(H[rows, rows].det(method="berkowitz")) for rows in subsets)


def _is_affine(f: sympy.Expr, variables: tuple[sympy.Symbol, ...]) -> bool:
    return not any(f.diff(v).has(*variables) for v in f.free_symbols & set(variables))


def _never_negative(value: sympy.Expr) -> bool:
    if value.is_nonnegative:
        return True
    if sympy.count_ops(value) > SMALL or any(
        abs(power.exp) > 12 for power in value.atoms(sympy.Pow) if power.exp.is_number
    ):
        return False
    # SymPy takes exp(kx) and cos(kx) for polynomials of degree k, so with a large k they must stay whole.
    calls = value.atoms(sympy.Function)
    if all(max(abs(number.p), number.q) <= 4 for call in calls for number in call.atoms(sympy.Rational)):
        return bool(sympy.factor(value).is_nonnegative or sympy.simplify(value).is_nonnegative)
    whole = {call: sympy.Dummy(real=True, positive=call.is_positive or None) for call in calls}
    return bool(sympy.factor(value.xreplace(whole)).is_nonnegative)


def _search(g: Sequence[Terms], C: np.ndarray, d: np.ndarray) -> None:
    """Look in floats for a point of the domain with negative curvature, and confirm it in mpmath."""
    rng, p = np.random.default_rng(0), C.shape[1]
    x = rng.standard_normal((TRIES, p)) * 10.0 ** rng.uniform(-3, 2, (TRIES, 1))
    x[::2] = np.abs(x[::2])
    for _ in range(60):  # reflect in the most violated constraint
        excess = np.maximum(d - x @ C.T, 0) / np.square(C).sum(axis=1)
        if not excess.any():
            break
        x += 1.7 * excess.max(axis=1)[:, None] * C[excess.argmax(axis=1)]
    x = x[(x @ C.T > d).all(axis=1)]
    for point in x[np.argsort(np.abs(np.log(np.abs(x).max(axis=1))))][: max(20, 4_000_000 // p**3)]:
        H = numeric_derivative(g, 2, point)
        if np.isfinite(H).all() and (lowest := np.linalg.eigh(H))[0][0] < -1e-9 * np.abs(H).max():
            with precision(60):
                z = numbers(lowest[1][:, 0], "mpmath")
                if z @ numeric_derivative(g, 2, numbers(point, "mpmath"), "mpmath") @ z < lowest[0][0] / 2:
                    raise not_convex(point, lowest[1][:, 0])
