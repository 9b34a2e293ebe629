"""A derivation's formulas as numerical functions."""

from functools import cached_property, lru_cache
from typing import Any, Literal

import mpmath
import numpy as np
import sympy

from bvmsym.algebra.matrix import Matrix
from bvmsym.arrays import Array
from bvmsym.formulas.compiled import vectorised
from bvmsym.formulas.terms import numeric_derivative
from bvmsym.inputs.arguments import positive, read_c, read_xi
from bvmsym.inputs.backends import Backend, numbers
from bvmsym.inputs.given import ScalarLike, TableLike
from bvmsym.limit.components import Factorisation
from bvmsym.limit.law import LimitLaw
from bvmsym.model.functions import ModelFunctions
from bvmsym.studies.rescaled import Coordinates
from bvmsym.theory.blocks import PRIOR_CURVATURE
from bvmsym.theory.derivation import Derivation
from bvmsym.theory.limit import ConeLaw, Forms


class DerivedFunctions(ModelFunctions):
    """The model's functions, with those of the derivation. Each takes points along the last axis."""

    def __init__(self, derivation: Derivation, backend: Backend = "numpy") -> None:
        model = derivation.model
        super().__init__(model.tables, model.noise, model.prior, model.x, backend)
        self._derivation, self._geometry = derivation, derivation.geometry
        # An integrator calls with the same settings many times over.
        self._limit = lru_cache(8)(lambda c, xi: LimitLaw(Factorisation(self._geometry.limit, c, xi)))
        self._posterior = lru_cache(8)(
            lambda s, g, xi: self._coordinates.posterior(s, g, numbers(xi, "numpy")).unweighted()
        )

    @cached_property
    def x_star(self) -> Array:
        self._derivation.require_x_star()
        return self._origin

    @cached_property
    def _origin(self) -> Array:
        return self._numbers(self._geometry.limit.origin)[:, 0]

    def kkt_residual(self, x: TableLike, lam: TableLike, zeta: TableLike, kappa: TableLike = ()) -> Array:
        """∇g - Aᵀλ - Cᵀζ, A(x - x_true) and min(ζ, Cx - d), end to end. It is zero just where (14) holds.

        With kinks, ∇g takes κ for their slopes, and κ - clip(κ + Kx - k, -1, 1) comes last.
        """
        truth = self._geometry.truth
        A, C, d, x_true = map(self._numbers, (truth.equations, truth.model.C, truth.model.d, truth.x_true))
        x, lam, zeta = self._x(x), self.points(lam, len(A), "lam"), self.points(zeta, len(C), "zeta")
        K, k = self._numbers(truth.model.K), self._numbers(truth.model.k)[:, 0]
        kappa = self.points(kappa, len(K), "kappa")
        parts = (
            numeric_derivative(self.g_terms, 1, x, self.backend) + kappa @ K - lam @ A - zeta @ C,
            (x - x_true[:, 0]) @ A.T,
            np.minimum(zeta, x @ C.T - d[:, 0]),
            kappa - np.clip(kappa + x @ K.T - k, -1, 1),
        )
        return np.concatenate([np.broadcast_to(part, parts[0].shape[:-1] + part.shape[-1:]) for part in parts], axis=-1)

    def to_x(self, u: TableLike, sigma: ScalarLike, gamma: ScalarLike | None = None, paper: bool = False) -> Array:
        """x* + σW₀u₀ + γW₁u₁ + σ²W₂u₂ + γ²W₃u₃, or with `paper` the same in V and v."""
        law = self._law(paper)
        return self._origin + (self._u(u) * self._scales(law, sigma, gamma)) @ self._numbers(law.basis.whole).T

    def to_u(self, x: TableLike, sigma: ScalarLike, gamma: ScalarLike | None = None, paper: bool = False) -> Array:
        """The inverse of `to_x`: with `paper`, the transform (20)."""
        law = self._law(paper)
        return (self._x(x) - self._origin) @ self._numbers(law.basis.dual).T / self._scales(law, sigma, gamma)

    def in_support(self, u: TableLike, c: ScalarLike = 0, paper: bool = False) -> Any:
        """Membership of the limit's cone, or with `paper` of V*."""
        law = self._law(paper)
        return (self._forms(law, law, u, c) >= 0).all(axis=-1) & (self._along(law, "bounds", u) >= 0).all(axis=-1)

    def limit_weight(self, u: TableLike, c: ScalarLike = 0) -> Any:
        """`d.limit.weight`, on the cone."""
        law = self._geometry.limit
        with np.errstate(all="ignore"):
            weight = (abs(self._forms(law, law.weight, u, c)) ** self._numbers(law.weight.powers)[:, 0]).prod(axis=-1)
            powers = self._numbers(law.restricted.whole.powers)[:, 0] if law.restricted else 0
            return weight * (abs(self._along(law, "forms", u)) ** powers).prod(axis=-1)

    def _along(self, law: ConeLaw, rows: Literal["bounds", "forms"], u: TableLike) -> Array:
        """Some affine forms of a fixed prior on the solution set."""
        if law.restricted is None:
            return self._u(u)[..., :0]
        forms = self._numbers(getattr(law.restricted.whole, rows))
        return np.asarray(self._u(u)[..., law.basis.places(PRIOR_CURVATURE)] @ forms[:, :-1].T + forms[:, -1])

    def _forms(self, law: ConeLaw, part: ConeLaw | Forms, u: TableLike, c: ScalarLike) -> Array:
        fixed, whole = (self._numbers(law.at(part, c_is_positive)) for c_is_positive in (False, True))
        rows = fixed + (whole - fixed) * numbers([read_c(c)], self.backend)[0]
        return np.asarray(self._u(u) * numbers(law.basis.factors, self.backend) @ rows.T)

    def limit_exponent(self, u: TableLike, c: ScalarLike = 0, xi: TableLike = 0) -> Any:
        """φ(u)."""
        law, u = self._geometry.limit, self._u(u)
        settings = read_c(c), read_xi(xi, self.n)
        if self.backend == "numpy":
            return self._limit(*settings).phi.value(u)[()]
        linear = numbers(law.linear_at(*settings), self.backend)
        scaled = u * numbers(law.basis.factors, self.backend)
        kinks = abs(self._forms(law, law.kinks, u, c)).sum(axis=-1)
        if law.restricted:
            own = np.moveaxis(u[..., law.basis.places(PRIOR_CURVATURE)], -1, 0)
            kinks = kinks + vectorised(law.restricted.whole.exponent, law.restricted.u, self.backend)(*own)
        return u @ linear + ((scaled @ self._numbers(law.precision)) * scaled).sum(axis=-1) / 2 + kinks

    def limit_density(self, u: TableLike, c: ScalarLike = 0, xi: TableLike = 0) -> Any:
        """Normalised. The constant is a float in either backend, with the error that `d.limit.at` reports."""
        constant = self._limit(read_c(c), read_xi(xi, self.n)).log_mass
        exp = np.exp if self.backend == "numpy" else np.frompyfunc(mpmath.exp, 1, 1)
        inside = self.in_support(u, c)
        exponent = np.where(inside, self.limit_exponent(u, c, xi) + constant.value, np.inf)
        return exp(-exponent) * np.where(inside, self.limit_weight(u, c), 1)

    def posterior_exponent(
        self, u: TableLike, sigma: ScalarLike, gamma: ScalarLike | None = None, xi: TableLike = 0
    ) -> Any:
        """[h_Y(x) - h_Y(x*)]/σ² at the x that u stands for, with no digits lost however small σ is.

        It leaves out the weight. With a fixed prior it is this up to a constant.
        """
        noise = read_xi(xi, self.n)
        scales = positive("sigma", sigma), self._derivation.prior_scale(gamma)
        if self.backend == "numpy":
            return self._posterior(*scales, noise).value(self._u(u))[()]
        truth = self._geometry.truth
        with mpmath.extradps(10 + int(2 * max(0, -np.log10(min(scales))))):
            exact = DerivedFunctions(self._derivation, "mpmath")
            s, g = numbers([sigma, scales[1] if gamma is None else gamma], "mpmath")
            steps = numbers([sympy.sqrt(v) * z for v, z in zip(truth.variance, noise, strict=True)], "mpmath")
            mixing = mpmath.matrix(self.noise.whitened(exact.read, numbers(np.eye(len(steps)), "mpmath")).tolist())
            y = numbers(truth.y_exact, "mpmath") + s * np.array(list(mpmath.lu_solve(mixing, list(steps))))
            x = exact.to_x(u, s, g)
            centre = exact._numbers(self._geometry.solution.x_star)[:, 0]
            level = 0 if self._derivation.prior_is_fixed else exact.g(centre)
            return (exact.f(x, y) - exact.f(centre, y)) / s**2 + (exact.g(x) - level) / g**2

    @cached_property
    def _coordinates(self) -> Coordinates:
        return Coordinates(self._derivation, self._geometry.limit)

    def _law(self, paper: bool) -> ConeLaw:
        return self._geometry.transform.law if paper else self._geometry.limit

    def _u(self, u: TableLike) -> Array:
        return self.points(u, self._geometry.faces.dimension, "u")

    def _numbers(self, matrix: Matrix) -> Any:
        return (
            matrix.floats
            if self.backend == "numpy"
            else numbers(list(matrix.to_sympy()), "mpmath").reshape(matrix.entries.shape)
        )

    def _scales(self, law: ConeLaw, sigma: ScalarLike, gamma: ScalarLike) -> Any:
        positive("sigma", sigma)
        scale = self._derivation.prior_scale(gamma)
        s, g = numbers([sigma, scale if gamma is None else gamma], self.backend)
        return law.basis.sizes(s, g) * numbers(law.basis.factors, self.backend)
