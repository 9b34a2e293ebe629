"""Lemke's method in exact arithmetic: the fallback that needs no luck, and that starts from any guess."""

import random
from collections.abc import Iterator

import numpy as np

from bvmsym.algebra.matrix import Matrix, beside, stack
from bvmsym.algebra.programmes.programme import Optimum, Programme
from bvmsym.arrays import Indices


def pivot(programme: Programme, likely: Indices, others: Indices) -> Optimum | None:
    """The optimum, or None where the programme is infeasible or unbounded.

    `likely` lists the rows of C that are thought to bind, and `others` the rest, the likeliest first.
    """
    system, target = _kkt_equations(programme)
    p, m = programme.q.height, programme.C.height
    free = p + programme.A.height
    # Column free + i is row i's multiplier, and column free + m + i its slack. One of each pair is basic.
    basic = np.arange(m) + free + m
    basic[_first_basis(programme, likely, others)] -= m
    start = system[:, basic]
    artificial = system.width
    system = beside(system, -(start @ start.ones(m)))
    # A generic first perturbation settles nearly every tie, so the full lexicographic rule is seldom computed.
    jitter = start @ Matrix.of(start.field, random.Random(0).sample(range(1, 100 * m + 2), m))

    entering = artificial
    while True:
        basis = system[:, np.concatenate([np.arange(free), basic])]
        solved = basis.solve(beside(target, jitter, system[:, [entering]]))
        if solved is None:
            return None
        keys, rates = solved[free:, :2], solved[free:, 2:]
        if entering == artificial:
            if (keys[:, :1].signs() >= 0).all():
                values = solved[:, :1]
                break
            rates = -rates
        blocking = np.flatnonzero(rates.signs() > 0)
        if not len(blocking):
            return None
        row = _leaving(blocking, rates, _keys(keys, basis, start), basic == artificial)
        leaving, basic[row] = int(basic[row]), entering
        if leaving == artificial:
            values = system[:, np.concatenate([np.arange(free), basic])].divide(target)
            break
        entering = leaving + m if leaving < free + m else leaving - m

    multipliers = basic < free + m
    return Optimum(values[:p], values[p:free], values[free:][multipliers].scattered(basic[multipliers] - free, m))


def _kkt_equations(programme: Programme) -> tuple[Matrix, Matrix]:
    """Stationarity, Ax = b and Cx - slack = d, in the unknowns (x, lam, zeta, slack)."""
    A, C = programme.A, programme.C
    p, n, m = A.width, A.height, C.height
    P = A.zeros(p, p) if programme.P is None else programme.P
    system = stack(
        beside(P, -A.T, -C.T, A.zeros(p, m)),
        beside(A, A.zeros(n, n + 2 * m)),
        beside(C, A.zeros(m, n + m), -A.identity(m)),
    )
    return system, stack(-programme.q, programme.b, programme.d)


def _first_basis(programme: Programme, likely: Indices, others: Indices) -> Indices:
    """Rows that are independent modulo A, and enough to fix every direction that P leaves flat."""
    A, C = programme.A, programme.C
    chosen = likely[C[likely].independent_rows(A)]
    known = stack(A, C[chosen]) if programme.P is None else stack(programme.P, A, C[chosen])
    if known.rank == known.width:
        return chosen
    return np.concatenate([chosen, others[C[others].independent_rows(known)]])


def _keys(first: Matrix, basis: Matrix, start: Matrix) -> Iterator[Matrix]:
    yield first[:, :1]
    yield first[:, 1:]
    for column in range(start.width):
        yield basis.divide(start[:, [column]])[-start.width :]


def _leaving(rows: Indices, rates: Matrix, keys: Iterator[Matrix], is_artificial: np.ndarray) -> int:
    """The lexicographic ratio test, which rules out cycling."""
    for key in keys:
        rows = rows[(key[rows] / rates[rows]).least()]
        if is_artificial[rows].any():
            return int(is_artificial.argmax())
        if len(rows) == 1:
            break
    return int(rows[0])
