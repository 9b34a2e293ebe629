"""Find every cell. Tile the space with cells of full dimension, then tile each tile's facets, and so on down."""

import random
from collections.abc import Hashable
from typing import Any

from bvmsym.algebra.cones.hull import Hull, Vector, combined, dot, negated
from bvmsym.errors import TooLargeError
from bvmsym.inputs import caps
from bvmsym.progress import bar
from bvmsym.theory.atlas.cells import Cell, Cells
from bvmsym.theory.atlas.family import Family
from bvmsym.theory.atlas.sheets import Binding


def all_cells(family: Family) -> list[Cell]:
    cells, rng = Cells(family), random.Random(0)
    seen: set[Hashable] = set()
    pending: list[tuple[Hull, Binding | None]] = [(cells.universe, None)]
    with bar("atlas: cases") as progress:
        for region, start in pending:
            key = frozenset(region.vectors)
            if key in seen or not region.has_points:
                continue
            seen.add(key)
            if any(not any(dot(form, vector) for vector in key) for form in cells.open):
                continue
            for cell, binding in _tiles(cells, region, start, rng, progress).items():
                tile = region.cut(*filter(region.crosses, cell.hull.facets))
                pending += [(facet, binding) for facet in tile.facets.values()]
    return list(cells.found.values())


def _tiles(
    cells: Cells, region: Hull, start: Binding | None, rng: random.Random, progress: Any
) -> dict[Cell, Binding | None]:
    """Take the cell at a random point of what is left, and split the rest by that cell's facets."""
    tiles, pieces = {}, [(region, start)]
    while pieces:
        piece, start = pieces.pop()
        cell, binding = cells.locate(inner_point(piece, rng), start, region is cells.universe)
        # With k parameters, a cell of full dimension brings about 2^k cases with it. That warns of the excess early.
        if max(len(cells.found), len(cells.solid) << len(cells.family.parameters)) > caps.ATLAS_CASES:
            raise TooLargeError(
                f"This atlas would pass {caps.ATLAS_CASES:,} cases. Bound the parameters, or use fewer."
            )
        progress.update(len(cells.found) - progress.n)
        if any(dot(form, vector) for form in cell.equations for vector in piece.vectors):
            pieces.append((piece, binding))  # the point fell on a thinner cell by chance
            continue
        tiles[cell] = binding
        for form in cell.hull.facets:
            if piece.crosses(form):
                pieces.append((piece.cut(negated(form)), binding))
                piece = piece.cut(form)
    return tiles


def inner_point(hull: Hull, rng: random.Random) -> Vector:
    """A point of the relative interior, with the vertices weighed about equally."""
    vectors = hull.vectors
    if len(vectors) == 1:
        return vectors[0]
    sizes = [(vector[-1] or max(map(abs, vector))).bit_length() for vector in vectors]
    return combined((rng.randrange(1 << 20, 1 << 21) << (max(sizes) - size) for size in sizes), vectors)
