"""The edges of a pointed cone, and its division into simplicial cones."""

from collections.abc import Iterator
from itertools import islice, product

import numpy as np

from bvmsym.algebra.cones.cone import unit_leading
from bvmsym.algebra.matrix import Matrix, beside

MOST_EDGES = 150
MOST_SIMPLICES = 600


def triangulate(rows: Matrix) -> tuple[Matrix, list[list[int]]] | None:
    """The edges of the solid pointed cone {rows @ z ≥ 0}, as columns, and the edges of each simplicial part.

    None where there are more than `MOST_EDGES` or `MOST_SIMPLICES`.
    """
    edges = extreme_rays(rows, MOST_EDGES)
    if edges is None:
        return None
    constraints = [frozenset(np.flatnonzero(row == 0).tolist()) for row in (rows @ edges).signs()]
    simplices = list(islice(_pulled(frozenset(range(edges.width)), rows.width, constraints), MOST_SIMPLICES + 1))
    return (edges, simplices) if len(simplices) <= MOST_SIMPLICES else None


def extreme_rays(rows: Matrix, most: int) -> Matrix | None:
    """The double description method: start from a simplicial cone, and cut it by one row at a time."""
    done = rows.independent_rows().tolist()
    rays = rows[done].inverse()
    for row in sorted(set(range(rows.height)) - set(done)):
        values = rows[[row]] @ rays
        signs, tight = values.signs()[0], (rows[done] @ rays).signs() == 0
        kept = [rays[:, signs >= 0]]
        for i, j in product(np.flatnonzero(signs > 0), np.flatnonzero(signs < 0)):
            shared = tight[:, i] & tight[:, j]
            if shared.sum() >= rows.width - 2 and tight[shared].all(axis=0).sum() == 2:  # the two are neighbours
                kept.append(rays[:, [j]] * values[:, [i]] - rays[:, [i]] * values[:, [j]])
        rays = unit_leading(beside(*kept).T).T
        done.append(row)
        if rays.width > most:
            return None
    return rays


def _pulled(face: frozenset[int], dimension: int, constraints: list[frozenset[int]]) -> Iterator[list[int]]:
    """Join the face's first edge to each part of each facet that misses it."""
    if len(face) == dimension:
        yield sorted(face)
        return
    apex = min(face)
    smaller = {face & bound for bound in constraints} - {face}
    for facet in sorted(smaller, key=sorted):
        if apex not in facet and not any(facet < other for other in smaller):
            for simplex in _pulled(facet, dimension - 1, constraints):
                yield [apex, *simplex]
