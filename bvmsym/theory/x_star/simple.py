"""Simple fractions that a high-precision x* may equal, and the proof that it does."""

from dataclasses import replace

import numpy as np
from flint import fmpq

from bvmsym.algebra.fields.rationals import simplest
from bvmsym.algebra.matrix import Matrix
from bvmsym.algebra.programmes.optimise import minimise
from bvmsym.algebra.programmes.programme import Programme
from bvmsym.arrays import Mask
from bvmsym.formulas.terms import gradient, hessian
from bvmsym.model.truth import Truth
from bvmsym.theory.solution import Solution
from bvmsym.theory.x_star.refusals import not_smooth_at
from bvmsym.theory.x_star.smooth import inherited_sizes, is_smooth


def simple_entries(truth: Truth, found: Solution, other: Solution | None) -> tuple[Mask, Matrix]:
    """The entries of x* that a simple fraction matches as far as they are known, and x* with those fractions.

    `other` shows how far each is known.
    """
    x, field = found.x_star, found.x_star.field
    values, simple = x.entries[:, 0].copy(), np.zeros(x.height, dtype=bool)
    sizes = inherited_sizes(found.B, truth.spanning, np.maximum(np.abs(x.entries), np.abs(truth.x_true.entries))[:, 0])
    for j, (value, again) in enumerate(zip(x.entries.flat, (other or found).x_star.entries.flat, strict=True)):
        doubt = 100 * abs(value - again) + abs(value) / 10 ** (field.working * 2 // 3)
        fraction = simplest(abs(value) - doubt, abs(value) + doubt)
        # Any interval holds a fraction whose denominator is about the root of its inverse width.
        simple[j] = doubt * 10 ** (field.working // 8) <= (fmpq(1, fraction.q**2) if fraction else sizes[j])
        if simple[j]:
            values[j] = fraction if value > 0 else -fraction
    return simple, x.like(values)


def bold_guess(truth: Truth, found: Solution) -> Matrix | None:
    """Simple fractions for all of x*, with its tiny entries taken as zero. It serves only if it is then proved."""
    x, field = found.x_star, found.x_star.field
    tiny = np.abs(x.entries).max(initial=field.one) / 10 ** (field.working * 2 // 3)
    simple, guess = simple_entries(truth, replace(found, x_star=x.like(x.entries * (np.abs(x.entries) > tiny))), None)
    return guess if simple.all() else None


def with_curvature_at(truth: Truth, found: Solution, simple: Mask, guess: Matrix) -> Solution:
    """The solution, with B taken at the simple entries. At the bottom of a quartic it is then exactly zero."""
    point = guess.like(np.where(simple[:, None], guess.entries, found.x_star.entries))
    if is_smooth(truth.model.g, point):
        return replace(found, B=hessian(truth.model.g, point))
    if is_smooth(truth.model.g, point, orders=1):
        raise not_smooth_at(point)
    return found


def proved_at(truth: Truth, x: Matrix) -> Solution | None:
    """The solution, where x meets the KKT conditions exactly."""
    model = truth.model
    slope, B, slack = gradient(model.g, x), hessian(model.g, x), model.C @ x - model.d
    if not ((truth.spanning @ (x - truth.x_true)).is_zero() and (slack.signs() >= 0).all()):
        return None
    active = ~slack.nonzero_rows()
    steps = Programme(
        None, slope, truth.spanning, x.zeros(truth.spanning.height), model.C[active], x.zeros(int(active.sum()))
    )
    best = minimise(steps)
    return None if best is None else Solution(x, slope, B, best.zeta.scattered(active, len(active)), active)
