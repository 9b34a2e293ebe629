"""The rough size of all that the first-order distance leaves out."""

from functools import lru_cache

import numpy as np

from bvmsym.accuracy.first_order import Change, Sizes, Table, summed
from bvmsym.arrays import Array
from bvmsym.inference.neg_log_density import Summand
from bvmsym.theory.expansion.monomials import Monomial

AT_CORNERS = "a moving bound that is redundant in the limit"
SOME = 2  # batches, which are enough for a rough size
ROUNDING = 1e-13  # of a prior's value, less its series


def doubts(change: Change, sizes: Sizes, sigma: float, gamma: float) -> dict[str, float]:
    """By cause."""
    table, value = change.table, float(change.distance)
    scales = table.series.law.basis.sizes(sigma, gamma)
    with np.errstate(over="ignore", invalid="ignore"):
        slides = zip(table.facets, change.moves, strict=True)
        bending = sum((facet.weights * facet.steepness * move**2)[:SOME].sum() for facet, move in slides) / SOME / 2
        found = {
            "terms of higher order": _in_the_bulk(change, sizes, scales, gamma) + bending + value * value,
            "the mass past a bound or a kink that x* does not meet": _past_far_bounds(table, scales),
            AT_CORNERS: _at_corners(table, sizes),
        }
    return {cause: float(size) if np.isfinite(size) else np.inf for cause, size in found.items()}


def _in_the_bulk(change: Change, sizes: Sizes, scales: Array, gamma: float) -> float:
    """How much the distance changes with the next terms of ψ, and with the square in exp(-ψ)."""
    table = change.table
    weights, psi = table.nodes.weights[:SOME], change.psi[:SOME]

    def centred(values: Array) -> Array:
        return np.asarray(values - (weights * values).sum(axis=1, keepdims=True))

    later = summed(_later(table), sizes, psi.shape) + _rest_of_prior(table, sizes, scales, gamma).reshape(psi.shape)
    second = weights * centred(centred(psi) ** 2 / 2 - later)
    first = change.inside[:SOME]
    # The square may leave the distance as it was by symmetry, so a part of its own size counts too.
    return float(abs((np.abs(first + second) - np.abs(first)).sum()) + np.abs(second).sum() / 4) / SOME / 2


@lru_cache(maxsize=6)
def _later(table: Table) -> dict[Monomial, Array]:
    series = table.series
    return table.at(SOME).by_size(series.terms(series.degree + 1, False) or series.terms(series.degree + 2, False))


def _rest_of_prior(table: Table, sizes: Sizes, scales: Array, gamma: float) -> Array:
    """From g itself, as it may bend sharply where no derivative at x* shows it."""
    law, exponent, u = table.series.law, table.series.exponent, table.nodes.u[:, : SOME * table.count]
    if law.truth.model.P is not None:
        return np.zeros(u.shape[1])
    steps = law.basis.whole.floats * table.factors * scales
    sums = [terms.in_floats(law.rows.field) for terms in exponent.smooth_part]
    whole = Summand.beyond_linear(sums, law.origin.floats[:, 0], steps, gamma**-2).curved(u.T)
    z = steps @ u / gamma
    rest = whole - (z * (exponent.curvature.floats @ z)).sum(axis=0) / 2 - summed(_known(table), sizes, whole.shape)
    return np.where(np.abs(rest) > ROUNDING * np.abs(whole), rest, 0)


@lru_cache(maxsize=6)
def _known(table: Table) -> dict[Monomial, Array]:
    series = table.series
    return table.at(SOME).by_size(term for k in range(2, series.degree + 1) for term in series.exponent.curved(k))


def _past_far_bounds(table: Table, scales: Array) -> float:
    """Counted on the nodes. Past the farthest, a log-concave tail falls at least as fast as it did up to there."""
    forms, slacks, powers = table.series.far_bounds
    rows, room = forms.floats * table.factors * scales, slacks.floats[:, 0]
    near = np.abs(rows) @ _reach(table) > room / 100
    if not near.any():
        return 0.0
    weights = table.nodes.weights.ravel() / len(table.nodes.weights)
    steps, room = -rows[near] @ table.nodes.u, room[near]
    past = steps > room[:, None]
    middle, farthest = steps @ weights, steps.max(axis=1)
    last = 3 * np.maximum(weights[steps.argmax(axis=1)], len(weights) ** -2.0)
    unseen = last ** np.maximum((room - middle) / np.maximum(farthest - middle, 1e-300 * room), 1)
    alpha = np.array([float(1 + power) for power in powers[near].to_sympy()])
    return float(weights @ past.any(axis=0) + unseen.sum() + _at_poles(past @ weights + unseen, alpha))


def _at_poles(tails: Array, alpha: Array) -> float:
    """A weight with α < 1 gathers mass at its bound. The limit's density there grows by a factor e over `width`."""
    width = 1 / (1 - 2 * np.log(np.clip(tails, 1e-300, 1)))  # as a share of the room
    return float((tails * width ** (np.minimum(alpha, 1) - 1) / alpha) @ (alpha < 1))


@lru_cache(maxsize=6)
def _reach(table: Table) -> Array:
    return np.asarray(np.abs(table.nodes.u).max(axis=1))


def _at_corners(table: Table, sizes: Sizes) -> float:
    u, weights, total = table.nodes.u[:, : table.count], table.nodes.weights[0], 0.0
    for corner in table.series.bounds.corners:
        move = np.abs(np.sum([sizes(term.size) * table.row(term) for term in corner.move], axis=0) @ u)
        height = weights @ (table.series.law.floats_at(corner.limit, table.c)[0] @ u)
        total += weights @ (move / height) ** float(corner.power)
    return total
