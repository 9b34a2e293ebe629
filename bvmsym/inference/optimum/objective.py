"""-log posterior as sums over rows, in the unknowns that are free to move, and a point from which to descend."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import TYPE_CHECKING, Any

import numpy as np
import sympy
from scipy import linalg, optimize, sparse

from bvmsym.arrays import Array, Indices, Mask
from bvmsym.errors import PrecisionError
from bvmsym.formulas.convexity import singularities
from bvmsym.formulas.terms import Terms, derivative, numeric_derivative, sparse_hessian
from bvmsym.inference.bounds import coordinate_bounds, inside_box
from bvmsym.model.noise.links import eta
from bvmsym.model.noise.noise import softness, y

if TYPE_CHECKING:
    from bvmsym.inference.posterior import RawPosterior


@dataclass(frozen=True, eq=False)
class Local:
    """The smooth part's slope, and its curvature: the prior's, and one for each row of A."""

    slope: Array
    prior: Any
    rows: Array


class Objective:
    """A smooth part + Σ |Kz - k| - Σ powers log(Cz - d), on Cz ≥ d and Ez = e."""

    def __init__(self, raw: "RawPosterior", boost: float = 1.0) -> None:
        """`boost` multiplies g."""
        self.raw, functions, self.strength = raw, raw.functions, boost * raw.data.gamma**-2
        (A, offset), (W, w, powers), data = functions.design, raw.weight, raw.likelihood.constants[y]
        K, k = sparse.csr_array(functions.kinks[0]) * self.strength, functions.kinks[1] * self.strength
        self.terms, self.smoothed = raw.likelihood.stabilised(), raw.model.noise.smoothed
        if raw.model.noise.loss == abs(y - eta):
            K = sparse.vstack([K, sparse.csr_array(A) / raw.data.sigma**2], format="csr")
            k = np.append(k, (data - offset) / raw.data.sigma**2)
            self.terms, self.smoothed = replace(self.terms, formula=sympy.S.Zero), None
        implied = sparse.eye_array(functions.p, format="csr")[_defined_above_zero(functions.g_terms)]
        C = sparse.vstack([raw.C, implied, sparse.csr_array(W)], format="csr")
        d = np.concatenate([raw.d, np.zeros(implied.shape[0]), w])
        pairs, levels = raw.equalities
        E, e = pairs[: len(levels) // 2], levels[: len(levels) // 2]
        self.box = low, high = coordinate_bounds(sparse.vstack([C, pairs], format="csr"), np.append(d, levels))
        seen = np.sqrt(np.ravel((A * A).sum(axis=0)))
        reach = (linalg.norm(data - offset) if raw.model.noise.mean == eta else 0) or len(offset) ** 0.5
        units = np.divide(reach / len(seen) ** 0.5, seen, np.ones(len(seen)), where=seen > 0)
        joined = sparse.vstack([K, E, C[np.diff(C.indptr) > 1], sparse.csr_array(W)], format="csr")
        units = _carried(units, seen > 0, joined, np.concatenate([k, e, d[np.diff(C.indptr) > 1], w]))
        self.free = ~self._unpulled((seen == 0) & (abs(joined).sum(axis=0) == 0), units) & (low < high)
        self.held = np.where(self.free, 0, np.clip(0, low, high))
        self.A, self.offset = A if self.free.all() else A[:, self.free], offset + A @ self.held
        self.K, self.k, _ = self._on_free(K, k)
        self.E, self.e, _ = self._on_free(E, e)
        self.C, self.d, kept = self._on_free(C, d)
        self.powers = np.append(np.zeros(len(d) - len(w)), powers)[kept]
        self.units = units[self.free]
        """Sizes at which the unknowns would explain the data."""

    @np.errstate(all="ignore")
    def _unpulled(self, unseen: Mask, units: Array) -> Mask:
        """Those of the unseen unknowns that the prior leaves alone too."""
        low, high = self.box
        shares = np.random.default_rng(0).uniform(-0.5, 0.5, (4, len(low)))
        trials = inside_box(low, high, units) + shares * np.minimum(units, high - low)
        return np.asarray(unseen & (numeric_derivative(self.raw.functions.g_terms, 1, trials) == 0).all(axis=0))

    def _on_free(self, rows: Any, levels: Array) -> tuple[Any, Array, Array]:
        kept = abs(rows) @ self.free > 0
        return rows[kept][:, self.free], (levels - rows @ self.held)[kept], kept

    def placed(self, z: Array) -> Array:
        x = self.held.copy()
        x[self.free] = z
        return np.clip(x, *self.box)

    def value(self, z: Array, share: float) -> tuple[float, float]:
        """The smooth part, and its rounding. A cusp is smoothed over that `share` of its width."""
        rows = self._rows(z, share, 0)
        prior = self.strength * numeric_derivative(self._prior(share), 0, self.placed(z))
        return float(rows.sum() + prior), 1e-13 * float(np.abs(rows).sum() + abs(prior))

    def local(self, z: Array, share: float) -> Local:
        """Curvature that is negative or infinite is replaced, so that a step still descends."""
        g, x = self._prior(share), self.placed(z)
        slope = self._rows(z, share, 1) @ self.A + self.strength * numeric_derivative(g, 1, x)[self.free]
        prior, rows = self.strength * sparse_hessian(g, x)[self.free][:, self.free], np.abs(self._rows(z, share, 2))
        prior.data = np.nan_to_num(prior.data, posinf=0, neginf=0)
        if not self.raw.has_one_mode:
            prior = sparse.diags_array(abs(prior).sum(axis=1))
        return Local(slope, prior, np.nan_to_num(rows, posinf=0))

    def prior_size(self, z: Array, sizes: Array) -> float:
        """How much the prior changes when one unknown moves by its size, on average."""
        g, x, K = self._prior(1.0), self.placed(z), sparse.csr_array(self.raw.functions.kinks[0])
        slopes = (np.abs(numeric_derivative(g, 1, x)) + abs(K).sum(axis=0))[self.free]
        return self.strength * float(
            np.mean((slopes + np.abs(sparse_hessian(g, x).diagonal())[self.free] * sizes) * sizes)
        )

    def _prior(self, share: float) -> list[Terms]:
        def softened(terms: Terms) -> Terms:
            width = {softness: np.full(len(terms.index), share / self.strength)}
            return replace(terms, formula=_without_cusps(terms.formula), constants={**terms.constants, **width})

        return list(map(softened, self.raw.functions.g_terms))

    def _rows(self, z: Array, share: float, order: int) -> Array:
        terms, noise, sigma = self.terms, self.raw.model.noise, self.raw.data.sigma
        if self.smoothed is not None:
            width = np.full(len(self.offset), noise.width(sigma) * share)
            terms = replace(terms, formula=self.smoothed, constants={**terms.constants, softness: width})
        formula = derivative(terms.formula, *[eta] * order)
        return np.asarray(terms.numeric(formula, [self.A @ z + self.offset])) / sigma**2

    @np.errstate(all="ignore")
    def start(self) -> Array:
        """A point that stands clear of the constraints, where the density is positive."""
        low, high = (end[self.free] for end in self.box)
        for scale in (1, 0.5, 1e-2, 1e2, 1e-4, 1e4, 1e-8, 1e8):
            z = inside_box(low, high, scale * self.units)
            if scale != 1:  # a formula may be defined for positive values alone
                z = inside_box(np.where(high > 0, np.maximum(low, 0), low), high, scale * self.units)
            if len(self.e) or not (self.C @ z > self.d).all():
                z = self._inner(scale * self.units)
            if (self.C @ z > self.d).all() and np.isfinite(self.value(z, 1.0)[0]):
                return z
        raise PrecisionError("No point inside the domain was found at which the posterior's density is positive.")

    def _inner(self, units: Array) -> Array:
        """By a linear programme, which makes the least clearance up to one unit."""
        C, E = (sparse.csr_array(rows * units) for rows in (self.C, self.E))
        lengths, sizes = (abs(rows).sum(axis=1) for rows in (C, E))
        found = optimize.linprog(
            -np.eye(1, len(units) + 1, len(units))[0],
            sparse.hstack([-C / lengths[:, None], np.ones((len(lengths), 1))]), -self.d / lengths,
            sparse.hstack([E / sizes[:, None], np.zeros((len(sizes), 1))]), self.e / sizes,
            [(None, None)] * len(units) + [(None, 1 / (1 + np.diff(C.indptr).max(initial=0)) ** 0.5)],
        )  # fmt: skip
        return np.full(len(units), np.nan) if found.x is None else np.asarray(found.x[:-1] * units)


def _carried(units: Array, is_seen: Mask, rows: Any, levels: Array) -> Array:
    """An unseen unknown takes its unit from the rows that join it to the others."""
    sizes = sparse.csr_array(abs(rows))
    sizes.eliminate_zeros()
    totals = np.repeat(sizes @ (units * is_seen) + np.abs(levels), np.diff(sizes.indptr))
    largest = np.zeros(len(units))
    np.maximum.at(largest, sizes.indices, totals / sizes.data)
    typical = np.median(units[is_seen]) if is_seen.any() else 1.0
    return np.where(is_seen, units, np.where(largest > 0, largest, np.where(sizes.sum(axis=0) > 0, typical, 1)))


def _defined_above_zero(g: Sequence[Terms]) -> Indices:
    """The unknowns whose logarithm or root the prior takes."""
    found = [
        terms.index[:, terms.variables.index(argument)]
        for terms in g
        for argument, goes_on in singularities(terms.formula)
        if argument in terms.variables and not goes_on
    ]
    return np.unique(np.concatenate([np.zeros(0, dtype=int), *found]))


@cache
def _without_cusps(formula: sympy.Expr) -> sympy.Expr:
    """Each root of a sum of squares, as in the group lasso, takes the form that a barrier gives it."""

    def is_cusp(part: sympy.Expr) -> bool:
        is_root = part.is_Pow and part.exp.is_Rational and 0 < part.exp < 1
        return bool(is_root and part.base.is_nonnegative and not part.base.is_positive)

    def rounded(part: sympy.Expr) -> sympy.Expr:
        root = (part.base + softness ** (1 / part.exp)) ** part.exp
        return root - softness * sympy.log(1 + root / softness)

    return formula.replace(is_cusp, rounded)
