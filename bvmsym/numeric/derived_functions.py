"""A derivation's formulas as numerical functions."""

from functools import cached_property, lru_cache
from typing import Any

import mpmath
import numpy as np
import sympy

from bvmsym.algebra.matrix import Matrix
from bvmsym.model.arguments import positive, read_c, read_xi
from bvmsym.model.compiled import Backend, numbers
from bvmsym.model.functions import ModelFunctions
from bvmsym.numeric.limit_law import NumericLaw
from bvmsym.numeric.rescaled import Coordinates
from bvmsym.theory.derive import Derived
from bvmsym.theory.law import ConeLaw
from bvmsym.theory.pieces import Split


class DerivedFunctions(ModelFunctions):
    """The model's functions, with those of the derivation. Each takes points along the last axis."""

    def __init__(self, derived: Derived, backend: Backend = "numpy") -> None:
        super().__init__(derived.model, backend)
        self._derived, self._analysis = derived, derived.analysis
        # An integrator calls with the same settings many times over.
        self._limit = lru_cache(8)(lambda c, xi: NumericLaw(Split(self._analysis.limit, c, xi)))
        self._posterior = lru_cache(8)(lambda s, g, xi: self._coordinates.posterior(s, g, numbers(xi, "numpy")))

    @cached_property
    def x_star(self) -> Any:
        return self._numbers(self._analysis.solution.x_star)[:, 0]

    def kkt_residual(self, x: Any, lam: Any, zeta: Any) -> Any:
        """∇g - Aᵀλ - Cᵀζ, A(x - x_true) and min(ζ, Cx - d), end to end. It is zero just where (14) holds."""
        problem = self._analysis.problem
        A, C, d, truth = map(self._numbers, (problem.setting.A, problem.setting.C, problem.setting.d, problem.x_true))
        x, lam, zeta = self._x(x), self.points(lam, len(A), "lam"), self.points(zeta, len(C), "zeta")
        parts = self.grad_g(x) - lam @ A - zeta @ C, (x - truth[:, 0]) @ A.T, np.minimum(zeta, x @ C.T - d[:, 0])
        return np.concatenate([np.broadcast_to(part, parts[0].shape[:-1] + part.shape[-1:]) for part in parts], axis=-1)

    def to_x(self, u: Any, sigma: Any, gamma: Any, paper: bool = False) -> Any:
        """x* + σW₀u₀ + γW₁u₁ + σ²W₂u₂ + γ²W₃u₃, or with `paper` the same in V and v."""
        law = self._law(paper)
        return self.x_star + (self._u(u) * self._scales(law, sigma, gamma)) @ self._numbers(law.basis.whole).T

    def to_u(self, x: Any, sigma: Any, gamma: Any, paper: bool = False) -> Any:
        """The inverse of `to_x`: with `paper`, the transform (20)."""
        law = self._law(paper)
        return (self._x(x) - self.x_star) @ self._numbers(law.basis.whole.inverse()).T / self._scales(law, sigma, gamma)

    def in_support(self, u: Any, c: Any = 0, paper: bool = False) -> Any:
        """Membership of the limit's cone, or with `paper` of V*."""
        law = self._law(paper)
        rows = self._numbers(law.rows) * numbers(law.basis.factors, self.backend)
        rows[law.levels == 3, law.basis.places(0)] *= numbers([read_c(c)], self.backend)[0]
        return (self._u(u) @ rows.T >= 0).all(axis=-1)

    def limit_exponent(self, u: Any, c: Any = 0, xi: Any = 0) -> Any:
        """φ(u)."""
        law, u = self._analysis.limit, self._u(u)
        settings = read_c(c), read_xi(xi, self.model.n)
        if self.backend == "numpy":
            return self._limit(*settings).energy.value(u)[()]
        linear = numbers(law.linear_at(*settings), self.backend)
        scaled = u * numbers(law.basis.factors, self.backend)
        return u @ linear + ((scaled @ self._numbers(law.precision)) * scaled).sum(axis=-1) / 2

    def limit_density(self, u: Any, c: Any = 0, xi: Any = 0) -> Any:
        """Normalised. The constant is a float in either backend, with the error that `d.limit.at` reports."""
        constant = self._limit(read_c(c), read_xi(xi, self.model.n)).log_mass
        exponent = np.where(self.in_support(u, c), self.limit_exponent(u, c, xi) + constant.value, np.inf)
        return (np.exp if self.backend == "numpy" else np.frompyfunc(mpmath.exp, 1, 1))(-exponent)

    def posterior_exponent(self, u: Any, sigma: Any, gamma: Any, xi: Any = 0) -> Any:
        """[h_Y(x) - h_Y(x*)]/σ² at the x that u stands for, with no digits lost however small σ is."""
        noise = read_xi(xi, self.model.n)
        scales = positive("sigma", sigma), positive("gamma", gamma)
        if self.backend == "numpy":
            return self._posterior(*scales, noise).value(self._u(u))[()]
        problem = self._analysis.problem
        with mpmath.extradps(10 + int(2 * max(0, -np.log10(min(scales))))):
            exact = DerivedFunctions(self._derived, "mpmath")
            s, g = numbers([sigma, gamma], "mpmath")
            steps = numbers([sympy.sqrt(v) * z for v, z in zip(problem.variance, noise, strict=True)], "mpmath")
            mixing = mpmath.matrix(
                self.model.noise.whitened(exact.read, numbers(np.eye(len(steps)), "mpmath")).tolist()
            )
            y = numbers(problem.y_exact, "mpmath") + s * np.array(list(mpmath.lu_solve(mixing, list(steps))))
            x = exact.to_x(u, s, g)
            return (exact.f(x, y) - exact.f(exact.x_star, y)) / s**2 + (exact.g(x) - exact.g(exact.x_star)) / g**2

    @cached_property
    def _coordinates(self) -> Coordinates:
        return Coordinates(self._derived, self._analysis.limit)

    def _law(self, paper: bool) -> ConeLaw:
        return self._analysis.transform.law if paper else self._analysis.limit

    def _u(self, u: Any) -> Any:
        return self.points(u, self.model.p, "u")

    def _numbers(self, matrix: Matrix) -> Any:
        return matrix.floats if self.backend == "numpy" else numbers(matrix.to_sympy(), "mpmath")

    def _scales(self, law: ConeLaw, sigma: Any, gamma: Any) -> Any:
        positive("sigma", sigma)
        positive("gamma", gamma)
        s, g = numbers([sigma, gamma], self.backend)
        return np.repeat(np.array([s, g, s**2, g**2]), law.basis.dims) * numbers(law.basis.factors, self.backend)
