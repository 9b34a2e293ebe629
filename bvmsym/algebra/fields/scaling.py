"""Bring a matrix's rows and columns to a common size, so that their units decide nothing."""

import numpy as np

from bvmsym.algebra.fields.field import Entries
from bvmsym.arrays import Indices

DIRECT_UP_TO = 120  # rows and columns together, up to which the centring is solved for, and not iterated
SKEW = 12  # the logarithm of a centred entry, past which a few tiny entries may have misled the centring
SWEEPS = 8


def balanced(entries: Entries) -> tuple[Entries, Entries, Entries]:
    """The matrix with rows and columns of about unit length, and the powers of 2 that were applied to each.

    The logarithms of its entries are centred first. That step undoes any scaling of rows and columns. The tails of a
    blur mislead it, so where it leaves a wide spread, the matrix as given competes with it.
    """
    i, j = np.nonzero(entries)
    logs, shape = np.log(np.abs(entries[i, j])), entries.shape
    rows, columns = _centred(logs, i, j, shape)
    unequal, *best = _levelled(logs, i, j, rows, columns)
    if (logs + rows[i] + columns[j]).max(initial=0) > SKEW:
        as_given = _levelled(logs, i, j, 0 * rows, 0 * columns)
        best = list(as_given[1:]) if as_given[0] < unequal + 0.1 * len(rows) else best
    rows, columns = (2.0 ** np.clip(np.rint(part / np.log(2)), -1000, 1000) for part in best)
    return entries * rows[:, None] * columns, rows, columns


def _centred(logs: Entries, i: Indices, j: Indices, shape: tuple[int, ...]) -> tuple[Entries, Entries]:
    """The least squares fit of -logs by rows[i] + columns[j]."""
    n, p = shape
    in_row, in_column = np.bincount(i, minlength=n) + 1e-9, np.bincount(j, minlength=p) + 1e-9
    if n + p <= DIRECT_UP_TO:
        normal = np.diag(np.concatenate([in_row, in_column]))
        normal[i, n + j] = normal[n + j, i] = 1
        both = np.linalg.solve(normal, -np.concatenate([np.bincount(i, logs, n), np.bincount(j, logs, p)]))
        return both[:n], both[n:]
    rows, columns = np.zeros(n), np.zeros(p)
    for _ in range(200):
        last, rows = rows, -np.bincount(i, logs + columns[j], n) / in_row
        columns = -np.bincount(j, logs + rows[i], p) / in_column
        if np.abs(rows - last).max(initial=0) < 0.01:
            break
    return rows, columns


def _levelled(logs: Entries, i: Indices, j: Indices, rows: Entries, columns: Entries) -> tuple[float, Entries, Entries]:
    """Sinkhorn's sweeps on the squares, and how unequal they leave the rows."""
    n, p = len(rows), len(columns)
    rows = rows - _largest(logs + rows[i] + columns[j], i, n)
    columns = columns - _largest(logs + rows[i] + columns[j], j, p)
    squares, across = np.exp(2 * (logs + rows[i] + columns[j])), np.ones(p)
    for _ in range(SWEEPS):
        down = 1 / _sums(squares * across[j], i, n)
        across = 1 / _sums(squares * down[i], j, p)
    unequal = np.abs(np.log(_sums(squares * down[i] * across[j], i, n))).sum()
    return float(unequal), rows + np.log(down) / 2, columns + np.log(across) / 2


def _largest(values: Entries, places: Indices, count: int) -> Entries:
    largest = np.full(count, -np.inf)
    np.maximum.at(largest, places, values)
    return np.where(largest > -np.inf, largest, 0)


def _sums(values: Entries, places: Indices, count: int) -> Entries:
    sums = np.bincount(places, values, count)
    return np.where(sums > 0, sums, 1)
