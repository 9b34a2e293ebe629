"""Proposition 3's terms, with the δ's that make their sum least. docs/paper.md states the repaired reading."""

from dataclasses import dataclass
from itertools import product

import numpy as np
import sympy
from scipy import optimize, special

from bvmsym.arrays import Array
from bvmsym.errors import NoConstructionError
from bvmsym.laws.estimate import Estimate, batch_error
from bvmsym.paper.bound.constants import Constants, Setup, constants, least_eigenvalue, longest_column, norm
from bvmsym.theory.blocks import Block

DRAWS = 8000
INFLATIONS = (1.0, 2.0, 4.5)
"""The limit's draws are also spread out by these factors, to reach the tail in which Δ₀ lies."""
NAMES = ("block 0", "block 1", "block 2", "block 3", "boundary", "tail")


@dataclass(frozen=True)
class SideCondition:
    statement: str
    holds: bool
    kept: bool = True
    """False for those that the repaired reading drops."""


@dataclass(frozen=True, eq=False)
class Bound:
    """`terms` and `norm` are in the paper's norm, and `value` is half of that: a bound on `d.distance`."""

    setup: Setup
    constants: Constants
    conditions: tuple[SideCondition, ...]
    terms: dict[str, float]
    Delta0: Estimate | None
    norm: Estimate
    """Infinite where no δ's meet the conditions that are kept."""

    @property
    def value(self) -> float:
        return self.norm / 2

    @property
    def error(self) -> float:
        return self.norm.error / 2


def side_conditions(setup: Setup, k: Constants) -> list[SideCondition]:
    (p0, p1, p2, p3), d, sizes, found = setup.dims, k.deltas, setup.centre_sizes, []
    if p0:
        found += [
            SideCondition("σ‖a₀‖ < δ₀", setup.scales[0] * norm(setup.a0) < d[0]),
            SideCondition("ν‖B₀₀‖/2 < κ_Aδ₀", setup.nu * norm(setup.B[0, 0]) / 2 <= k.kappa_A * d[0] * (1 + 1e-12)),
            SideCondition("κ_Aδ₀ < λ_min(Ω₀₀)/5", k.kappa_A * d[0] < least_eigenvalue(setup.Omega) / 5),
            SideCondition("δ₀ < ‖U₀x*‖", d[0] < sizes[0]),
        ]
    if p1:
        found.append(SideCondition("κ_Bδ₁ < λ_min(B₁₁)", k.kappa_B * d[1] < least_eigenvalue(setup.B[1, 1])))
    if p2:
        largest = (k.c2 * d).max()
        found.append(
            SideCondition(
                "ν‖V₂ᵀ∇g‖/2 < max δₖc₂ₖ < a_min/15",
                setup.prior_pull / 2 < largest < setup.rates[:p2].min() / 15 or not (setup.prior_pull or largest),
            )
        )
    if p3:
        found.append(SideCondition("max δₖc₃ₖ < b/4", (k.c3 * d).max() < setup.rates[-1] / 4))
    return found + [
        SideCondition(f"δ{i} ≤ ‖U{i}x*‖", bool(d[j] <= sizes[j]), kept=False)
        for j, i in enumerate("₀₁₂₃")
        if j and setup.dims[j]
    ]


class _Terms:
    """The integrals are importance sums over one set of the limit's draws, so each choice of δ costs little."""

    def __init__(self, setup: Setup, rng: np.random.Generator) -> None:
        self.setup, posterior = setup, setup.posterior
        law = posterior.limit(sympy.Float(posterior.sigma / posterior.gamma**2))
        self.v, mean, self.log_mass = law.rvs(DRAWS, rng), np.asarray(law.mean()), float(law.log_mass)
        self.exponent, self.peak = (
            law.exponent.value(self.v),
            float(np.exp(-law.exponent.value(law.mode()) - self.log_mass)),
        )
        spread = mean + np.resize(INFLATIONS, DRAWS)[:, None] * (self.v - mean)
        log_q = [-law.exponent.on_domain(mean + (spread - mean) / s) - len(mean) * np.log(s) for s in INFLATIONS]
        self.weights = np.exp(
            -posterior.exponent.on_domain(spread) - special.logsumexp(log_q, axis=0) + np.log(len(INFLATIONS))
        )
        self.radii, self.far_radii = self._radii(self.v), self._radii(spread)
        self.volume = abs(np.linalg.det(posterior.coordinates.W))
        self.sets = posterior.coordinates.derivation.geometry.transform.sets

    def _radii(self, v: Array) -> Array:
        blocks = (np.abs(v[:, self.setup.part(k)]) for k in Block)
        return np.column_stack(
            [np.linalg.norm(b, axis=1) if k < 2 else b.max(axis=1, initial=0) for k, b in enumerate(blocks)]
        )

    def _measure(self, k: Constants, side: int, rows: slice) -> tuple[Array, Array]:
        """Σ, and the density over μ*'s at the draws, for the upper measure (side -1) or the lower (side 1)."""
        s, (p0, p1, p2, _) = self.setup, self.setup.dims
        shift = side * 3 * k.kappa_A * k.deltas[0] + s.nu * (
            norm(s.B[0, 0]) if side > 0 else min(least_eigenvalue(s.B[0, 0]), 1e300)
        )
        cross = np.sqrt(s.nu) * s.B[0, 1]
        Sigma = np.block(
            [[s.Omega + shift * np.eye(p0), cross], [cross.T, s.B[1, 1] + side * k.deltas[1] * k.kappa_B * np.eye(p1)]]
        )
        rates = s.rates + side * np.where(np.arange(len(s.rates)) < p2, 3 * k.delta_a + s.prior_pull, k.delta_b)
        curved, flat = self.v[rows, : p0 + p1], self.v[rows, p0 + p1 :]
        exponent = ((curved @ Sigma) * curved).sum(axis=1) / 2 + curved[:, :p0] @ s.slopes[:p0] + flat @ rates
        return Sigma, np.exp(np.minimum(self.exponent[rows] - exponent, 300))

    def at(self, k: Constants, rows: slice = slice(None)) -> tuple[Array, float]:
        """The six terms, and Δ₀. All masses are in units of μ*'s own."""
        s, d, B, V = self.setup, k.deltas, self.setup.B, self.setup.V
        (p0, p1, p2, p3), R = s.dims, k.deltas / s.scales
        (Sigma, upper), lower = self._measure(k, -1, rows), self._measure(k, 1, rows)[1]
        within = (lower * (self.radii[rows] <= R).all(axis=1)).mean()
        a = s.rates[:p2].min(initial=np.inf) - 5 * k.delta_a
        b = s.rates[p2:].min(initial=np.inf) - k.delta_b
        if not (within > 0 and a > 0 and b > 0 and least_eigenvalue(Sigma) > 0):
            return np.full(6, np.inf), np.inf
        inverse, alpha = np.linalg.inv(Sigma), np.append(-s.slopes[:p0], np.zeros(p1))
        exact = np.block([[s.Omega, 0 * B[0, 1]], [0 * B[1, 0], B[1, 1]]])
        K = (norm(inverse @ exact) * norm(s.a0)) ** 2 + inverse.trace()
        C = (upper.mean() / within) * np.array(
            [
                5 * k.kappa_A * K + 10 * p2 * k.c2[0] / a + 2 * p3 * k.c3[0] / b,
                k.kappa_B * K + 10 * p2 * k.c2[1] / a + 2 * p3 * k.c3[1] / b,
                10 * k.c2[2] / a + p3 * k.c3[2] / max(p2, 1) / b,
                2 * k.c3[3] / b,
            ]
        )
        tails = [
            special.gammaincc(p0 / 2, least_eigenvalue(s.Omega) * (R[0] - norm(s.a0)) ** 2 / 2) if p0 else 0,
            special.gammaincc(p1 / 2, least_eigenvalue(B[1, 1]) * R[1] ** 2 / 2) if p1 else 0,
            np.exp(-s.rates[:p2].min() * R[2]) if p2 else 0,
            np.exp(-s.rates[-1] * R[3]) if p3 else 0,
        ]
        gamma, S1, m5 = s.scales[1], len(self.sets[1]), len(self.sets[0]) + len(self.sets[3])
        widest = max(longest_column(V[0].T), norm(V[2], np.inf), norm(V[3], np.inf))
        sliver = (
            bool(S1) * (widest * (d[0] + d[2] + d[3]) / gamma) ** S1
            + bool(m5) * (norm(V[2], np.inf) * d[2] / gamma**2) ** m5
        )
        C_B = 2 * (self.peak + np.exp(alpha @ inverse @ alpha / 2 - self.log_mass) / within) / self.volume
        outside = self.volume * (self.weights[rows] * (self.far_radii[rows] > R).any(axis=1)).mean()
        terms = [*(2 * s.dims * np.maximum(C * d, tails)), C_B * sliver, 2 * self.volume * outside / within]
        return np.array(terms), outside * np.exp(min(self.log_mass, 700))


def proposition_3(setup: Setup, rng: np.random.Generator) -> Bound:
    verdict = setup.posterior.coordinates.derivation.geometry.construction.verdict(False)
    if verdict != "holds":
        raise NoConstructionError(
            f"Proposition 3 bounds the distance to the paper's law, whose verdict here is: {verdict}."
        )
    terms, present = _Terms(setup, rng), np.flatnonzero(setup.dims)
    typical = np.quantile(terms.radii, 0.99, axis=0) * setup.scales

    def chosen(logs: Array) -> Constants:
        deltas = np.zeros(4)
        deltas[present] = typical[present] * np.exp(np.clip(logs, -30, 60))
        return constants(setup, deltas)

    def cost(logs: Array) -> float:
        k = chosen(logs)
        if not all(condition.holds for condition in side_conditions(setup, k) if condition.kept):
            return 1e300
        return float(np.log(np.clip(terms.at(k)[0].sum(), 1e-300, 1e299)))

    start = min((np.array(logs) for logs in product((-0.3, 0.7, 2), repeat=len(present))), key=cost)
    if (least := cost(start)) < 1e300:
        simplex = start + np.vstack([np.zeros(len(start)), 0.3 * np.eye(len(start))])
        found = optimize.minimize(
            cost, start, method="Nelder-Mead", options={"xatol": 5e-3, "fatol": 1e-3, "initial_simplex": simplex}
        )
        start = found.x
    k = chosen(start)
    conditions = tuple(side_conditions(setup, k))
    if least == 1e300:
        return Bound(setup, k, conditions, {}, None, Estimate(np.inf))
    values, Delta0 = terms.at(k)
    each = [terms.at(k, slice(first, None, 8)) for first in range(8)]
    errors = (
        batch_error([(part.sum(), tail) for part, tail in each])
        if np.isfinite([part for part, _ in each]).all()
        else (np.inf,) * 2
    )
    unseen = (
        terms.volume * terms.weights[terms.weights > 0].min() * np.exp(min(terms.log_mass, 700))
    )  # past the last draw
    used = [*setup.dims, values[4] > 0, True]
    named = {name: float(value) for name, value, there in zip(NAMES, values, used, strict=True) if there}
    return Bound(setup, k, conditions, named, Estimate(Delta0, errors[1] + unseen), Estimate(values.sum(), errors[0]))
