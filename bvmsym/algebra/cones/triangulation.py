"""The edges of a pointed cone, and its division into simplicial cones."""

from collections.abc import Iterator
from functools import partial
from itertools import islice

import numpy as np

from bvmsym.algebra.cones.cone import unit_leading
from bvmsym.algebra.cones.double_description import cut_rays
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
    """Start from a simplicial cone, and cut it by one row at a time."""
    first = rows.independent_rows().tolist()
    start, every = rows[first].inverse(), sum(1 << row for row in first)
    rays = [(start[:, [k]], every ^ (1 << row)) for k, row in enumerate(first)]
    for row in sorted(set(range(rows.height)) - set(first)):
        edges = beside(*(ray for ray, _ in rays))
        values = rows[[row]] @ edges
        rays = cut_rays(rays, values.signs()[0].tolist(), 1 << row, rows.width, partial(_crossing, edges, values))
        if len(rays) > most:
            return None
    edges = beside(*(ray for ray, _ in rays))
    return edges if rows.height == rows.width else unit_leading(edges.T).T


def _crossing(edges: Matrix, values: Matrix, i: int, j: int) -> Matrix:
    return unit_leading((edges[:, [j]] * values[:, [i]] - edges[:, [i]] * values[:, [j]]).T).T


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
