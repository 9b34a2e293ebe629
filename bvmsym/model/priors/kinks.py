"""Priors with kinks: g holds a sum of absolute values of affine forms."""

import numpy as np
import sympy

from bvmsym.formulas.terms import Terms
from bvmsym.inputs.given import TableLike
from bvmsym.inputs.reading import Reading
from bvmsym.inputs.table import Table, nonnegative_entries
from bvmsym.model.priors.markov import MarkovPrior
from bvmsym.model.priors.prior import Kinks, Prior


class LaplacePrior(Prior):
    """g = Σ weightₖ |Dₖ(x - x0)|: the lasso. Times a `GaussianPrior` it is the elastic net.

    Parameters
    ----------
    x0 : the centre: one number, or one for each unknown.
    D : a matrix with a row for each kink. The identity by default.
    weights : one number, or one for each kink. A weight of 0 leaves that kink out.
    """

    def __init__(self, x0: TableLike = 0, D: TableLike | None = None, weights: TableLike = 1) -> None:
        self._x0, self._weights = Table("x0", x0, 1), nonnegative_entries(Table("weights", weights, 1))
        self._D = None if D is None else Table("D", D, 2)
        self.tables = (self._x0, self._weights) if self._D is None else (self._x0, self._D, self._weights)
        self.arguments = {"x0": self._x0, "D": self._D, "weights": self._weights}
        self.notation = "Σ wₖ |xₖ − x₀ₖ|" if D is None else "Σ wₖ |Dₖ(x − x₀)|"

    def fitted(self, x: tuple[sympy.Symbol, ...]) -> Prior:
        count, reason = len(x), f"A has {len(x)} columns, one for each unknown"
        if self._D is not None:
            count = self._D.shape[0]
            self._D.require((count, len(x)), reason)
        for table, size, why in ((self._x0, len(x), reason), (self._weights, count, "one for each kink")):
            if table.shape != (1,):
                table.require((size,), why)
        return self

    def terms(self, read: Reading, x: tuple[sympy.Symbol, ...]) -> tuple[Terms, ...]:
        return ()

    def kinks(self, read: Reading, p: int) -> tuple[Kinks, ...]:
        count = p if self._D is None else self._D.shape[0]
        entries = (np.arange(p), np.arange(p), read.constant(1, p)) if self._D is None else read.filled(self._D)
        (rows, columns, values), levels = entries, read.constant(0, count)
        np.add.at(levels, rows, values * np.broadcast_to(read.entries(self._x0), p)[columns])
        return (Kinks(rows, columns, values, levels, np.broadcast_to(read.entries(self._weights), count)),)


class TotalVariationPrior(MarkovPrior):
    """g = Σ w |xₛ - xₜ| over neighbours. The parameters are those of `GaussianMarkovPrior`."""

    notation = "Σ_{s∼t} |xₛ − xₜ|"

    def __init__(self, shape: TableLike | None = None, edges: object = None, weights: TableLike | None = None) -> None:
        super().__init__(sympy.S.Zero, shape, edges, weights)

    def terms(self, read: Reading, x: tuple[sympy.Symbol, ...]) -> tuple[Terms, ...]:
        return ()

    def kinks(self, read: Reading, p: int) -> tuple[Kinks, ...]:
        edges = self.edges(p)
        ones = read.constant(1, len(edges))
        weights = ones if self._weights is None else read.entries(self._weights)
        rows, values = np.tile(np.arange(len(edges)), 2), np.concatenate([ones, -ones])
        return (Kinks(rows, edges.T.ravel(), values, 0 * ones, weights),)

    growth = Prior.growth
