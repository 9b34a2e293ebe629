"""Markov random field priors: sums over the edges of a chain, a grid or any graph."""

import math
from collections.abc import Sized
from typing import Any

import numpy as np
import sympy

from bvmsym.arrays import Indices
from bvmsym.errors import InputError, ShapeError
from bvmsym.formulas.convexity import is_proved_convex
from bvmsym.formulas.terms import Terms
from bvmsym.inputs.arguments import count
from bvmsym.inputs.given import ScalarLike, TableLike
from bvmsym.inputs.reading import NumericReading, Reading
from bvmsym.inputs.table import Table, positive_entries
from bvmsym.model.noise.links import by_name, smooth
from bvmsym.model.priors.prior import Prior, s, t
from bvmsym.symbols import OwnSymbol

delta, weight = OwnSymbol("delta", positive=True), OwnSymbol("w", positive=True)


class MarkovPrior(Prior):
    """Σ w ψ(xₛ - xₜ) over neighbours, each pair once."""

    def __init__(
        self, potential: sympy.Expr, shape: TableLike, edges: object, weights: TableLike, *numbers: Table
    ) -> None:
        if shape is not None and edges is not None:
            raise InputError("Give a shape or edges, and not both.")
        self.potential = smooth(by_name(potential, "The potential", s, t, delta), "The potential")
        self._numbers = numbers
        sides = shape if np.iterable(shape) and not isinstance(shape, str) else [shape]
        self.shape = None if shape is None else tuple(count("shape", side) for side in sides)
        self._edges = None if edges is None else _read_edges(edges)
        self._weights = None if weights is None else positive_entries(Table("weights", weights, 1))
        self.positive = self.tables = numbers if self._weights is None else (*numbers, self._weights)

        self.arguments = {
            "shape": self.shape,
            "edges": self._edges,
            "weights": self._weights,
            **{n.name: n for n in numbers},
        }

    def edges(self, p: int) -> Indices:
        """Pairs of unknowns, counted from 0. On a grid, a site's neighbours are one step along one axis."""
        if self._edges is not None:
            return self._edges
        sites = np.arange(p).reshape(self.shape or p)
        lines = [np.moveaxis(sites, axis, 0) for axis in range(sites.ndim)]
        return np.concatenate([np.column_stack([line[:-1].ravel(), line[1:].ravel()]) for line in lines])

    def fitted(self, x: tuple[sympy.Symbol, ...]) -> Prior:
        p = len(x)
        if self.shape is not None and math.prod(self.shape) != p:
            raise ShapeError(
                f"The prior's shape {self.shape} has {math.prod(self.shape)} sites, but A has {p} columns."
            )
        if self._edges is not None and self._edges.max(initial=0) >= p:
            raise ShapeError(f"An edge names unknown {self._edges.max()}, but they are counted from 0 to {p - 1}.")
        if self._weights is not None:
            self._weights.require((len(self.edges(p)),), "one for each edge")
        return self

    def terms(self, read: Reading, x: tuple[sympy.Symbol, ...]) -> tuple[Terms, ...]:
        edges = self.edges(len(x))
        constants = {delta: np.repeat(read.entries(table), len(edges)) for table in self._numbers}
        if self._weights is None:
            return (Terms(self.potential, (s, t), edges, constants),)
        return (Terms(weight * self.potential, (s, t), edges, constants | {weight: read.entries(self._weights)}),)

    @property
    def is_spring(self) -> bool:
        """Whether the potential is an even and convex function of the difference, which then grows both ways."""
        z = OwnSymbol("z", real=True)
        forth, back = (self.potential.xreplace({s: t + side * z}) for side in (1, -1))
        return bool(forth == back and forth.has(z) and not forth.has(t) and is_proved_convex(forth, (z,), (False,)))

    def growth(self, read: NumericReading, p: int) -> tuple[Any, Any] | None:
        from scipy import sparse

        if not self.is_spring:
            return None
        edges = self.edges(p)
        places = np.repeat(np.arange(len(edges)), 2), edges.ravel()
        return sparse.csr_array((np.tile([1.0, -1.0], len(edges)), places), shape=(len(edges), p)), np.zeros(p)


class GaussianMarkovPrior(MarkovPrior):
    """g = ½ Σ w (xₛ - xₜ)² over neighbours: Section 2.2's model, whose B is the graph's Laplacian.

    Parameters
    ----------
    shape : the sides of a grid, whose sites are the unknowns in row-major order. A chain by default.
    edges : instead, pairs of unknowns counted from 0, or a NetworkX graph on those numbers.
    weights : one for each edge. 1 by default.
    """

    notation = "½ Σ_{s∼t} (xₛ − xₜ)²"

    def __init__(self, shape: TableLike | None = None, edges: object = None, weights: TableLike | None = None) -> None:
        super().__init__((s - t) ** 2 / 2, shape, edges, weights)


class LogCoshPrior(MarkovPrior):
    """g = ½δ(1 + δ) Σ w log cosh((xₛ - xₜ)/δ) over neighbours, as in (4).

    It is quadratic for differences well below `delta`, and linear well above. The other parameters are those of
    `GaussianMarkovPrior`.
    """

    notation = "½δ(1 + δ) Σ_{s∼t} log cosh((xₛ − xₜ)/δ)"

    def __init__(
        self,
        shape: TableLike | None = None,
        delta: ScalarLike = 1,
        edges: object = None,
        weights: TableLike | None = None,
    ) -> None:
        width = positive_entries(Table("delta", delta, 1))
        width.require((1,), "it is one number")
        super().__init__(LOG_COSH, shape, edges, weights, width)


LOG_COSH = delta * (1 + delta) / 2 * sympy.log(sympy.cosh((s - t) / delta))


def _read_edges(edges: object) -> Indices:
    pairs = list(edges.edges) if hasattr(edges, "edges") else edges
    if isinstance(pairs, Sized) and not len(pairs):
        return np.zeros((0, 2), dtype=np.intp)
    table = Table("edges", pairs, 2)
    table.require((table.shape[0], 2), "each edge is a pair of unknowns")
    values = table.floats
    if (values != np.rint(values)).any() or values.min() < 0 or (values[:, 0] == values[:, 1]).any():
        raise InputError("Each edge must join two different unknowns, given as whole numbers counted from 0.")
    ordered = np.sort(values.astype(np.intp), axis=1)
    distinct, counts = np.unique(ordered, axis=0, return_counts=True)
    if counts.max() > 1:
        raise InputError(f"The edge {tuple(distinct[counts.argmax()].tolist())} is listed twice. List each pair once.")
    return ordered
