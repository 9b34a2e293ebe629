"""A density on a box, in the form that the single-site samplers read."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, cast

import numpy as np
import sympy
from scipy import sparse

from bvmsym.arrays import Array
from bvmsym.errors import InputError
from bvmsym.formulas.compiled import vectorised
from bvmsym.formulas.stable import stable
from bvmsym.formulas.terms import derivative, numeric_derivative, sparse_hessian
from bvmsym.inference.bounds import coordinate_bounds, equality_rows
from bvmsym.inference.posterior import RawPosterior
from bvmsym.model.noise.families import PoissonNoise
from bvmsym.model.noise.links import eta
from bvmsym.model.noise.noise import y
from bvmsym.model.priors.kinks import TotalVariationPrior
from bvmsym.model.priors.markov import MarkovPrior, delta, weight
from bvmsym.model.priors.prior import s, t

NEEDS = (
    "Poisson noise with the identity link, A ≥ 0, an offset ≥ 0, the orthant with any fixed unknowns, and a flat, "
    "quadratic or Markov prior"
)
COUNTED = PoissonNoise().loss - eta
"""What a row's counts add to -log posterior. The rest of its loss is linear, and is summed over the rows."""
SQUARED = y * eta**2 / 2
KINKED = sympy.sqrt((s - t) ** 2 + delta**2)
"""Total variation's potential, at a width of 0."""


class Arrays(NamedTuple):
    """A by columns, with each entry's row weight beside it, and the edges by their first end."""

    starts: Array
    rows: Array
    entries: Array
    weights: Array
    linear: Array
    square: Array
    low: Array
    fixed: Array
    edge_starts: Array
    others: Array
    edge_weights: Array
    springs: bool
    chords: Array
    top: float
    width: float
    least_weight: float
    gaussian: bool


@dataclass(frozen=True, eq=False)
class Target:
    """exp(-E) on x ≥ low, where E = Σ rows + linear·x + ½ Σ square x² + Σ_edges w ψ(xₛ, xₜ).

    Each row adds the formula `row`, with its entry of Ax + offset for η and its weight for y.
    """

    A: Any
    offset: Array
    weights: Array
    linear: Array
    square: Array
    low: Array
    fixed: Array
    """The unknowns that stay at `low`."""
    edges: Any
    """Symmetric and sparse, with an empty diagonal."""
    potential: sympy.Expr = s * t
    width: float = 1.0
    row: sympy.Expr = COUNTED

    @property
    def gaussian(self) -> bool:
        return bool(self.row == SQUARED)

    @property
    def springs(self) -> bool:
        """Whether the edges pull by their length. Otherwise they are a quadratic prior's, and linear in each end."""
        return bool(self.potential != s * t)

    def arrays(self, top: float) -> Arrays:
        """The springs are tabulated up to the length `top`."""
        from bvmsym.inference.sparse.chords import chords  # which loads numba

        A, edges = self.A, self.edges
        starts, rows, first, others = (v.astype(np.uint32) for v in (A.indptr, A.indices, edges.indptr, edges.indices))
        table = chords(self.potential, self.width, top) if self.springs else np.zeros((0, 3))
        return Arrays(
            starts, rows, A.data, self.weights[A.indices], self.linear, self.square, self.low, self.fixed,
            first, others, edges.data, self.springs, table, top, self.width, float(self.weights.min(initial=1)),
            self.gaussian,
        )  # fmt: skip

    @cached_property
    def ends(self) -> Array:
        """Each edge's first end. `edges.indices` holds the other."""
        return np.repeat(np.arange(self.edges.shape[0]), np.diff(self.edges.indptr))

    def on_edges(self, x: Array, *by: sympy.Symbol) -> Any:
        """The edges, each weighted by a derivative of ψ. A kink is rounded off over its own width."""
        formula, edges = derivative(stable(self.potential), *by), self.edges
        values = vectorised(formula, (s, t, delta))(x[self.ends], x[edges.indices], self.width or self.kink_width)
        return sparse.csr_array((edges.data * values, edges.indices, edges.indptr), shape=edges.shape)

    @cached_property
    def kink_width(self) -> float:
        """The difference over which an edge of total variation changes the density by a factor of e."""
        return float(1 / np.median(self.edges.data))

    def prior_curvature(self, x: Array) -> Any:
        return self.on_edges(x, s, t) + sparse.diags_array(self.square + self.on_edges(x, s, s).sum(axis=1))

    def prior_slope(self, x: Array) -> Array:
        """Without the prior's share of `linear`."""
        return np.asarray(self.square * x + self.on_edges(x, s).sum(axis=1))

    def on_rows(self, means: Array, order: int) -> Array:
        """A derivative of each row's term."""
        return np.asarray(vectorised(derivative(self.row, *[eta] * order), (eta, y))(means, self.weights))

    def row_curvature(self, x: Array) -> Array:
        return self.on_rows(self.A @ x + self.offset, 2)

    def slope(self, x: Array) -> Array:
        return self.linear + self.prior_slope(x) + self.A.T @ self.on_rows(self.A @ x + self.offset, 1)

    def rise(self, x: Array, new: Array) -> float:
        """E(new) - E(x), term by term, so that rounding does not hide it."""
        step, means, edges = new - x, self.A @ x + self.offset, self.edges
        moves = self.A @ step
        rows = moves * (means + moves / 2) if self.gaussian else -np.log1p(moves / means)
        potential = vectorised(stable(self.potential), (s, t, delta))
        after, before = (potential(point[self.ends], point[edges.indices], self.width) for point in (new, x))
        own = (self.linear + self.square * (x + step / 2)) @ step
        return float(own + self.weights @ rows + edges.data @ (after - before) / 2)

    def spread(self, x: Array) -> Array:
        """Roughly each unknown's standard deviation given the others."""
        curvature = self.A.power(2).T @ self.row_curvature(x) + self.prior_curvature(x).diagonal()
        bound, room = np.maximum(self.slope(x), 0), x - self.low
        # Log cosh is all but flat between two unlike neighbours, which still hold an unknown within the image's range.
        held = (np.diff(self.edges.indptr) > 0) / (room.max() or np.inf) ** 2
        return np.asarray(1 / np.sqrt(np.maximum(curvature + held + (bound / (1 + bound * room)) ** 2, 1e-300)))

    def second_order(self, x: Array) -> "Target":
        """The expansion about x, with its linear term kept, as a density of the step from x."""
        if not self.width:
            raise InputError("Total variation is not smooth at the mode, so there is no second-order expansion there.")
        square, edges = _parted(self.prior_curvature(x))
        return Target(
            self.A,
            0 * self.offset,
            self.row_curvature(x),
            self.slope(x),
            square,
            self.low - x,
            self.fixed,
            edges,
            row=SQUARED,
        )


def is_sparse_poisson(raw: RawPosterior) -> bool:
    model, functions = raw.model, raw.functions
    poisson = isinstance(model.noise, PoissonNoise) and model.noise.mean == eta and _orthant(raw) is not None
    pairwise = model.prior_is_quadratic or (isinstance(model.prior, MarkovPrior) and model.prior.is_spring)
    pairwise &= isinstance(model.prior, TotalVariationPrior) or not model.kink_count
    pairwise &= "alpha" not in model.tables and not model.noise.sums_to_one
    return bool(poisson and pairwise and raw.is_concave and functions.A.min() >= 0 and functions.offset.min() >= 0)


def _orthant(raw: RawPosterior) -> tuple[Array, Array] | None:
    """Where the domain is the orthant with some unknowns fixed: each one's least value, and which are fixed."""
    tables = raw.model.tables
    C, d = sparse.csr_array(tables["C"].floats), tables["d"].floats
    E, e = equality_rows(raw.model.domain, raw.model.p)
    C, d = sparse.vstack([C, E], format="csr"), np.concatenate([d, e])
    low, high = coordinate_bounds(C, d)
    fixed = (low == high) & (low >= 0)
    return (low, fixed) if (np.diff(C.indptr) == 1).all() and (fixed | (low == 0) & np.isinf(high)).all() else None


def poisson_target(raw: RawPosterior) -> Target:
    """In counts. A row with none enters only through the sums of A's columns."""
    p, exposure, strength = raw.model.p, raw.data.sigma**-2, raw.data.gamma**-2
    A, counts, zero = sparse.csr_array(raw.functions.A), raw.data.y * exposure, np.zeros(p)
    seen = counts > 0
    rows = sparse.csc_array(A[seen]), raw.functions.offset[seen] * exposure, counts[seen]
    rows[0].data *= exposure
    flat = Target(
        *rows, A.sum(axis=0) * exposure, zero, *cast(tuple[Array, Array], _orthant(raw)), sparse.csr_array((p, p))
    )
    if len(raw.functions.kinks[1]):
        ends = raw.functions.kinks[0].maximum(0).T @ -raw.functions.kinks[0].minimum(0).sign()
        return replace(flat, edges=sparse.csr_array(ends + ends.T) * strength, potential=KINKED, width=0.0)
    if raw.model.prior_is_quadratic:
        square, edges = _parted(sparse_hessian(raw.functions.g_terms, zero) * strength)
        linear = flat.linear + strength * numeric_derivative(raw.functions.g_terms, 1, zero)
        return replace(flat, linear=linear, square=square, edges=edges)
    (terms,) = raw.functions.g_terms
    if not len(terms.index):
        return flat
    weights = strength * terms.constants.get(weight, np.ones(len(terms.index)))
    half = sparse.coo_array((weights, tuple(terms.index.T)), shape=(p, p))
    potential, width = terms.formula.xreplace({weight: sympy.S.One}), float(terms.constants.get(delta, [1])[0])
    return replace(flat, edges=sparse.csr_array(half + half.T), potential=potential, width=width)


def _parted(P: Any) -> tuple[Array, Any]:
    edges = sparse.csr_array(P - sparse.diags_array(P.diagonal()))
    edges.eliminate_zeros()
    return P.diagonal(), edges
