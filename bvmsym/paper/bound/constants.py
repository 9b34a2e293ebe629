"""The quantities of Section 5.2 and Lemma 2, for one problem at one σ, γ and ξ.

A matrix norm is the one that the proof of Lemma 2 uses it for. Empty blocks count as zero.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import product

import numpy as np

from bvmsym.arrays import Array
from bvmsym.formulas.terms import Terms, derivative
from bvmsym.model.noise.links import eta
from bvmsym.studies.comparison import Rescaled
from bvmsym.theory.blocks import DATA_CURVATURE, Block

GRID = 9  # points along each variable, on which a third derivative's supremum is taken


def norm(M: Array, kind: float = 2) -> float:
    return float(np.linalg.norm(M, kind)) if M.size else 0.0


def longest_column(M: Array) -> float:
    return float(np.linalg.norm(M, axis=0).max(initial=0))


def least_eigenvalue(M: Array) -> float:
    return float(np.linalg.eigvalsh(M).min(initial=np.inf))


@dataclass(frozen=True, eq=False)
class Setup:
    """`posterior` is in the paper's coordinates."""

    posterior: Rescaled

    @cached_property
    def dims(self) -> Array:
        return np.array(self.posterior.coordinates.law.basis.dims)

    @property
    def nu(self) -> float:
        return (self.posterior.sigma / self.posterior.gamma) ** 2

    @cached_property
    def scales(self) -> Array:
        sigma, gamma = self.posterior.sigma, self.posterior.gamma
        return np.array([block.size(sigma, gamma) for block in Block])

    def part(self, k: int) -> slice:
        return self.posterior.coordinates.law.basis.places(k)

    @cached_property
    def V(self) -> list[Array]:
        return [self.posterior.coordinates.W[:, self.part(k)] for k in Block]

    @cached_property
    def B(self) -> dict[tuple[int, int], Array]:
        B = self.posterior.coordinates.law.solution.B.floats
        return {(i, j): self.V[i].T @ B @ self.V[j] for i, j in product(Block, repeat=2)}

    @cached_property
    def Omega(self) -> Array:
        return self.posterior.coordinates.law.curvatures[DATA_CURVATURE].floats

    @cached_property
    def H00(self) -> Array:
        """V₀ᵀ∇²h_Y V₀."""
        root = np.vstack([part.root for part in self.posterior.exponent.parts])[:, self.part(0)]
        return root.T @ root

    @cached_property
    def slopes(self) -> Array:
        """The rescaled ∇h_Y at x*: -Ω₀₀a₀ at this σ, then 0, a_y and b."""
        return self.posterior.exponent.gradient(np.eye(self.dims.sum()))

    @cached_property
    def a0(self) -> Array:
        return -np.linalg.solve(self.Omega, self.slopes[self.part(0)])

    @cached_property
    def rates(self) -> Array:
        """a and then b."""
        return self.posterior.coordinates.law.slopes.floats[self.dims[:2].sum() :, 0]

    @cached_property
    def prior_pull(self) -> float:
        """ν‖V₂ᵀ∇g‖."""
        return self.nu * norm(self.V[2].T @ self.posterior.coordinates.law.solution.grad_g.floats)

    @cached_property
    def centre_sizes(self) -> Array:
        """‖Uₖx*‖, found exactly, so that a zero is zero."""
        coordinates = self.posterior.coordinates
        sizes = coordinates.law.basis.whole.divide(coordinates.law.solution.x_star).floats[:, 0] / coordinates.factors
        return np.array([norm(sizes[self.part(k)], 2 if k.is_gaussian else np.inf) for k in Block])

    def third_derivatives(self, deltas: Array) -> tuple[float, float]:
        """C_f3 and C_g3 of (23), over the neighbourhood."""
        coordinates, (terms, predictor, A) = self.posterior.coordinates, self._likelihood
        on_rows = _supremum(terms, derivative(terms.formula, eta, eta, eta), predictor, self._reach(A, deltas))
        on_unknowns, reach = np.zeros(len(A.T)), self._reach(np.eye(len(A.T)), deltas)
        for part in () if coordinates.derivation.model.prior_is_quadratic else coordinates.functions.g_terms:
            sizes = [
                _supremum(part, formula, coordinates.origin, reach) for _, formula in part.stabilised().derivatives(3)
            ]
            np.add.at(on_unknowns, part.index, np.max(sizes, axis=0, initial=0)[..., None])
        return float((on_rows @ np.abs(A) ** 3).max()), float(on_unknowns.max())

    @cached_property
    def _likelihood(self) -> tuple[Terms, Array, Array]:
        coordinates = self.posterior.coordinates
        terms, predictor, _ = coordinates.likelihood(self.posterior.sigma, self.posterior.xi)
        return terms.stabilised(), predictor, coordinates.law.truth.design.floats

    def _reach(self, rows: Array, deltas: Array) -> Array:
        return deltas @ np.array(
            [np.linalg.norm(rows @ V, 2 if k.is_gaussian else 1, axis=1) for k, V in zip(Block, self.V, strict=True)]
        )


@dataclass(frozen=True, eq=False)
class Constants:
    """Lemma 2's, for given δ₀..δ₃. `kappa_A` is the least valid bound that also meets Proposition 3's conditions."""

    deltas: Array
    delta_plus: float
    kappa_A: float
    kappa_B: float
    own_kappa_A: float
    """As Lemma 2 defines it, which is zero when third derivatives vanish."""
    c2: Array
    c3: Array
    """c₂ₖ and c₃ₖ of Proposition 3's proof, for k = 0..3."""

    @property
    def delta_a(self) -> float:
        return float(self.c2 @ self.deltas)

    @property
    def delta_b(self) -> float:
        return float(self.c3 @ self.deltas)


def constants(setup: Setup, deltas: Array) -> Constants:
    p, B, V = int(setup.dims.sum()), setup.B, setup.V
    delta_plus = norm(np.hstack(V), 1) * float(deltas @ np.sqrt([*setup.dims[:2], 1, 1]))
    f3, g3 = setup.third_derivatives(deltas)
    own, kappa_B = 2 * p / 3 * (f3 + 2 * setup.nu * g3), 4 * p / 3 * g3
    # The second is Lemma 3's event: the data's curvature lies within 2κδ₀ of the exact one.
    needed = max(setup.nu * norm(B[0, 0]), norm(setup.H00 - setup.nu * B[0, 0] - setup.Omega)) / 2
    kappa_A = max(own, needed / deltas[0]) if deltas[0] else own
    own_curvature = [
        (norm(B[k, k], np.inf) + delta_plus * norm(V[k], 1) ** 2 * kappa / p) / 2
        for k, kappa in ((2, kappa_A), (3, kappa_B))
    ]
    c2 = np.array([longest_column(B[0, 2]), longest_column(B[1, 2]), own_curvature[0], 0])
    c3 = np.array([longest_column(B[0, 3]), longest_column(B[1, 3]), norm(B[2, 3], np.inf), own_curvature[1]])
    return Constants(deltas, delta_plus, kappa_A, kappa_B, own, c2, c3)


def _supremum(terms: Terms, formula: object, point: Array, reach: Array) -> Array:
    """Of the formula's size for each term, on a grid over its variables' ranges."""
    size = len(terms.variables)
    steps = (
        np.array(list(product(np.linspace(-1, 1, GRID), repeat=size)))
        if size < 4
        else np.random.default_rng(0).choice([-1, 0, 1], (500, size))
    )
    columns = [
        at + steps[:, [k]] * far
        for k, (at, far) in enumerate(zip(terms.columns(point), terms.columns(reach), strict=True))
    ]
    return np.nan_to_num(np.abs(terms.numeric(formula, columns)), nan=np.inf, posinf=np.inf).max(axis=0)
