"""x* for a prior that is not quadratic: Newton's method, in which each step is an exact quadratic programme.

The constraints then hold exactly at every iterate, and the last step's multipliers show which of them bind. Each
unknown is measured against itself, so that units decide nothing.
"""

import random
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction

import mpmath
import numpy as np
import sympy
from flint import fmpq

from bvmsym.algebra.fields.approximate import Approximate
from bvmsym.algebra.fields.digits import precision
from bvmsym.algebra.fields.field import Entries
from bvmsym.algebra.matrix import Matrix, stack
from bvmsym.algebra.programmes.line_search import step_length
from bvmsym.algebra.programmes.optimise import minimise
from bvmsym.algebra.programmes.programme import Optimum, Programme
from bvmsym.errors import PrecisionError
from bvmsym.formulas.terms import Terms, gradient, hessian
from bvmsym.inputs.backends import numbers
from bvmsym.inputs.phrases import float_direction
from bvmsym.model.truth import Truth
from bvmsym.theory.solution import Solution
from bvmsym.theory.x_star.penalty import each_derivative
from bvmsym.theory.x_star.quadratic import falling_ray
from bvmsym.theory.x_star.refusals import check_convex_at, falls_for_ever, not_smooth_at, point_text
from bvmsym.theory.x_star.start import longest_step, smooth_start, solution_cone

STEPS = 300
SLOW = 20  # steps at full precision, after which a search that crawls is judged where it stands
SPARE = 10  # digits that the derivatives have beyond the point's


def search(truth: Truth, start: Matrix | None = None) -> Solution:
    """In an `Approximate` field, to nearly its working precision."""
    model, field = truth.model, truth.model.field
    x = truth.x_true if start is None else truth.x_true.like(start.entries)
    if start is None:
        x = smooth_start(truth, solution_cone(truth), lambda point: is_smooth(model.g, point))
    reach, goal, crawled = np.maximum(np.abs(x.entries), np.abs(truth.x_true.entries)), field.working * 3 // 4, 0
    digits = min(30, field.working) if start is None else field.working
    for _ in range(STEPS):
        # Early steps need few digits, and short numbers make the programme quick.
        programme = _newton(truth, x, digits)
        best = _nearest_optimum(programme, x, digits)
        best = best and replace(best, x=_shortened(truth, best.x, digits))
        step = falling_ray(programme) if best is None else best.x - x
        reach = np.maximum(reach, np.abs((x + step).entries if best is None else x.entries))
        assert programme.P is not None
        gained = min(map(_digits_below, step.entries.flat, inherited_sizes(programme.P, truth.spanning, reach[:, 0])))
        crawled += digits == field.working and gained >= goal // 4
        if best is not None and digits == field.working and (gained >= goal or crawled > SLOW):
            if is_smooth(model.g, best.x) or not is_smooth(model.g, x):
                return _solution(truth, best)
            reach = np.abs(x.entries)  # x* may lie just short of the rough point, as it does under x log x
        length = _length(truth, x, step, digits)
        if length == 0 and digits == field.working:
            break
        if length is None and digits == field.working:
            raise falls_for_ever(float_direction(step.floats[:, 0]), is_quadratic=False)
        if length:
            x = _shortened(truth, x + step * Matrix.of(field, [fmpq(length.numerator, length.denominator)]), digits)
        digits = min(field.working, max(digits + 1, 30 + 4 * gained) if length else 2 * digits)
    if best is not None and not is_smooth(model.g, best.x):
        raise not_smooth_at(best.x)
    raise PrecisionError(
        f"The search for x* does not settle near {point_text(x)}: g is too flat there, or is not smooth.\n"
        "Use a g that is smooth and strictly convex at x*, or more digits."
    )


def shaken(truth: Truth, found: Solution) -> Solution | None:
    """One more step, with each term of ∇g moved by more than its rounding. What this changes is not yet known."""
    model, field, x = truth.model, truth.model.field, found.x_star
    programme, rng = _newton(truth, x, field.working), random.Random(0)
    if not is_smooth(model.g, near := rounded(x, field.working - SPARE)):
        raise not_smooth_at(near)
    sizes = x.like(np.abs(hessian(model.g, near).entries)) @ x.like(np.abs(x.entries))
    for terms, places, formula in each_derivative(model.g, 1):
        np.add.at(sizes.entries[:, 0], places, np.abs(terms.at(formula, near)))
    noise = Matrix.of(field, [fmpq(rng.randint(-999, 999), 10 ** (field.working - SPARE)) for _ in range(x.height)])
    programme = replace(programme, q=programme.q + rounded(x.like(sizes.entries), 3) * noise)
    best = _nearest_optimum(programme, x, field.working)
    return None if best is None else _solution(truth, replace(best, x=_shortened(truth, best.x, field.working)))


def _shortened(truth: Truth, x: Matrix, digits: int) -> Matrix:
    """A point with short fractions, on the same face of the solution set, and the same to well past those digits.

    An exact step lengthens each fraction by the number of unknowns, though only its first digits mean anything.
    """
    C, d, near = truth.model.C, truth.model.d, rounded(x, digits + 2 * SPARE)
    if near.entries.tolist() == x.entries.tolist():
        return x
    slack = C @ x - d
    active = ~slack.nonzero_rows()
    rows = stack(truth.spanning, C[active])
    short = rows.solve(stack(truth.spanning @ truth.x_true, d[active]), near=near)
    assert short is not None
    before, after = (
        rounded(stack(point, own), digits + 2 * SPARE).entries for point, own in ((x, slack), (short, C @ short - d))
    )
    return short if (np.abs(after - before) * 10 ** (digits + SPARE // 2) <= np.abs(before)).all() else x


def _newton(truth: Truth, x: Matrix, digits: int) -> Programme:
    """g's quadratic model near x. A ridge in each unknown's own units keeps rounding from bending it down."""
    model = truth.model
    near = Matrix(Approximate(digits, digits), rounded(x, digits - SPARE).entries)
    try:
        slope = x.like(gradient(model.g, near).entries)
    except (ZeroDivisionError, OverflowError):
        raise not_smooth_at(x) from None
    # Any curvature gives a direction of descent, so one that is not finite is left to the search along it.
    parts = [(places, _finite_values(terms, formula, near)) for terms, places, formula in each_derivative(model.g, 2)]
    B = x.like(x.field.accumulate((x.height, x.height), parts))
    ridge = rounded(x.like(np.abs(B.entries.diagonal()) / 10 ** (digits - SPARE // 2)), 3)
    P = B + B.identity(B.height) * ridge
    check_convex_at(model, x, P)
    return Programme(
        P, slope - P @ x.like(near.entries), truth.spanning, truth.spanning @ truth.x_true, model.C, model.d
    )


def _nearest_optimum(programme: Programme, x: Matrix, digits: int) -> Optimum | None:
    """Unknowns that have no curvature here, as at the bottom of a quartic, stay put unless they gain by moving."""
    best, P = minimise(programme), programme.P
    assert P is not None
    if best is None:
        return None
    step = np.abs((best.x - x).entries[:, 0])
    adrift = step.astype(bool) & ~P.pattern.diagonal()
    if not adrift.any():
        return best
    gain, ridge = np.abs((P @ x + programme.q).entries[:, 0]) @ step or x.field.one, x.field.zeros(x.height)
    ridge[adrift] = gain / step[adrift] ** 2 / 10**digits
    pull = rounded(x.like(ridge), 3)
    return minimise(replace(programme, P=P + P.identity(P.height) * pull, q=programme.q - pull * x))


def _finite_values(terms: Terms, formula: sympy.Expr, x: Matrix) -> Entries:
    try:
        return terms.at(formula, x)
    except (ZeroDivisionError, OverflowError):
        if len(terms.index) == 1:
            return x.field.zeros(1)
        return np.concatenate([_finite_values(terms.some([r]), formula, x) for r in range(len(terms.index))])


def _solution(truth: Truth, best: Optimum) -> Solution:
    model = truth.model
    if not is_smooth(model.g, best.x):
        raise not_smooth_at(best.x)
    active = ~(model.C @ best.x - model.d).nonzero_rows()
    lam, zeta = best.lam, best.zeta
    slope = truth.spanning.T @ lam + model.C.T @ zeta
    if min(value.height_bits() for value in slope.entries.flat) > 8 * model.field.working:  # none of it is exact
        lam, zeta = (rounded(part, 2 * model.field.working) if part.height else part for part in (lam, zeta))
        slope = truth.spanning.T @ lam + model.C.T @ zeta
    return Solution(best.x, slope, hessian(model.g, best.x), zeta, active)


def is_smooth(g: Sequence[Terms], x: Matrix, orders: int = 3) -> bool:
    try:
        for order in range(orders):
            for terms, formula in dict.fromkeys((terms, formula) for terms, _, formula in each_derivative(g, order)):
                terms.at(formula, x)
    except (ZeroDivisionError, OverflowError):
        return False
    return True


def _length(truth: Truth, x: Matrix, step: Matrix, digits: int) -> Fraction | None:
    """How far to go along the step. None where g falls for ever."""
    model = truth.model
    room = longest_step(truth, x, step)
    longest = None if room is None else Fraction(int(room.entries.item().p), int(room.entries.item().q))
    with precision(digits):
        z, g = numbers(step.entries[:, 0], "mpmath"), [terms.in_mpmath() for terms in model.g]

        def slope(length: Fraction) -> mpmath.mpf:
            exact = x + step * Matrix.of(x.field, [fmpq(length.numerator, length.denominator)])
            point = numbers(exact.entries[:, 0], "mpmath")
            parts = [
                part
                for terms, (places,), formula in each_derivative(g, 1)
                for part in terms.numeric(formula, terms.columns(point), "mpmath") * z[places]
            ]
            total = mpmath.fsum(parts)
            if not mpmath.isfinite(total):
                return mpmath.inf
            return total if abs(total) * 10 ** (digits - 3) > mpmath.fsum(parts, absolute=True) else mpmath.mpf(0)

        start = slope(Fraction(0))
        if not start < 0:
            return min(Fraction(1), longest or Fraction(1))
        return step_length(lambda length: float(slope(length) / -start), Fraction(1), longest, 3 * digits)


def rounded(x: Matrix, digits: int) -> Matrix:
    with precision(digits):
        short = x.field.array(numbers(x.entries, "mpmath"))
    return x.like(np.where(np.vectorize(fmpq.height_bits)(x.entries) <= 3 * digits, x.entries, short))


def inherited_sizes(B: Matrix, A: Matrix, reach: Entries) -> list[fmpq]:
    """Each unknown's size, or that of those tied to it by g or by A, whose rounding it inherits."""
    P, A = (M.like(np.abs(M.entries)) for M in (B, A))
    reach = rounded(B.like(reach), 20).entries[:, 0]
    curved, seen = ((M @ M.like(reach)).entries[:, 0] for M in (P, A))
    return [
        max(size, curved[j] / (P.entries[j, j] or 1), min(seen[rows] / A.entries[rows, j], default=size))
        for j, (size, rows) in enumerate(zip(reach, A.pattern.T, strict=True))
    ]


def _digits_below(change: fmpq, size: fmpq) -> int:
    """About how many digits smaller the change is than the size."""
    if not change:
        return 10**6
    ratio = abs(size / change)
    return max(0, (ratio.p.bit_length() - ratio.q.bit_length()) * 3 // 10)
