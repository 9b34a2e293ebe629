"""Section 6.1's formulas for Poisson noise, and Section 6.2's split of the error."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import sympy

from bvmsym.algebra.matrix import Matrix
from bvmsym.algebra.quadratic import residual
from bvmsym.errors import InputError
from bvmsym.formulas.terms import gradient
from bvmsym.model.noise.families import PoissonNoise
from bvmsym.model.noise.links import eta
from bvmsym.model.priors.markov import LogCoshPrior, delta
from bvmsym.symbols import c, nu
from bvmsym.theory.blocks import DATA_CURVATURE
from bvmsym.theory.geometry import Geometry


@dataclass(frozen=True)
class Pair:
    """A formula of the paper on this problem, and what the model gives."""

    printed: Any
    derived: Any

    @property
    def agrees(self) -> bool:
        difference = self.printed - self.derived
        entries = difference if isinstance(difference, sympy.MatrixBase) else [difference]
        return all(
            abs(entry) < 1e-9 if entry.has(sympy.Float) and entry.is_number else sympy.simplify(entry) == 0
            for entry in entries
        )


def section_6_1(geometry: Geometry) -> dict[str, Pair]:
    """By name: grad_f, a, a_y, Omega00 and a0, and for a log cosh prior B."""
    truth, transform = geometry.truth, geometry.transform
    model, derived, Z = truth.model, transform.parameters, truth.Z
    if not (isinstance(model.noise, PoissonNoise) and model.noise.mean == eta):
        raise InputError("Section 6.1 needs Poisson noise with the identity link.")
    (V0, _, V2, _), A, grad_g = transform.V.blocks, model.A, geometry.solution.grad_g
    total = A[Z].T @ A.ones(int(Z.sum()))
    loading, a = (A @ V0).to_sympy(), (V2.T @ total).to_sympy()
    # The printed Ω₀₀ sums over the rows in Z, and divides each by its mean.
    weights = {j: 1 / truth.y_exact[j] for j in np.flatnonzero(Z).tolist()}
    Omega = sympy.ImmutableMatrix(
        V0.width, V0.width, lambda i, k: sum(loading[j, i] * weight * loading[j, k] for j, weight in weights.items())
    )
    noise = sympy.Matrix([0 if zero else xi for zero, xi in zip(Z, transform.law.xi, strict=True)])
    a0 = transform.law.curvatures[DATA_CURVATURE].inverse().to_sympy() * (
        loading.T * noise + c * (V0.T @ grad_g).to_sympy()
    )
    pairs = {
        "grad_f": Pair(total.to_sympy(), truth.grad_f.to_sympy()),
        "a": Pair(a, derived.a),
        "a_y": Pair(
            a,
            (V2.T @ _grad_f(geometry)).to_sympy()
            + nu * (V2.T @ gradient(model.g, geometry.solution.x_star)).to_sympy(),
        ),
        "Omega00": Pair(Omega, derived.Omega00),
        "a0": Pair(a0.expand(), derived.a0),
    }
    if isinstance(model.prior, LogCoshPrior):
        pairs["B"] = Pair(_printed_hessian(geometry), model.field.shown(geometry.solution.B.to_sympy()))
    return pairs


def _grad_f(geometry: Geometry) -> Matrix:
    """Of Σ Aⱼx − yⱼ log Aⱼx at x*, in which a row with no counts keeps its first term alone."""
    truth = geometry.truth
    A, counts = truth.model.A, truth.predictor
    lit = counts.nonzero_rows()
    means = A[lit] @ geometry.solution.x_star + truth.model.offset[lit]
    return A.T @ A.ones(A.height) - A[lit].T @ (counts[lit] / means)


def _printed_hessian(geometry: Geometry) -> sympy.ImmutableMatrix:
    field, (terms,) = geometry.truth.model.field, geometry.truth.model.g
    x = field.shown(geometry.solution.x_star.to_sympy())
    B = sympy.zeros(len(x))
    for (first, second), width in zip(terms.index.tolist(), map(field.to_sympy, terms.constants[delta]), strict=True):
        for s, t in ((first, second), (second, first)):
            weight = 2 * (1 + width) / width / (1 + sympy.exp(2 * (x[s] - x[t]) / width)) ** 2
            B[s, s], B[s, t] = B[s, s] + weight, -weight
    return B.as_immutable()


@dataclass(frozen=True)
class Bias:
    """x* - x_true, split by the projection on the rows of A."""

    total: sympy.ImmutableMatrix
    seen: sympy.ImmutableMatrix
    """The part in the row space of A, which the data remove."""
    unseen: sympy.ImmutableMatrix
    """The part in the null space, which the prior decides."""
    decided_by_prior: tuple[sympy.Symbol, ...]
    """The unknowns that vary over the solution set. The domain may fix others that A alone does not."""


def bias(geometry: Geometry) -> Bias:
    model = geometry.truth.model
    total: Matrix = geometry.solution.x_star - geometry.truth.x_true
    unseen = residual(total, model.A[model.A.independent_rows()].T)
    free = np.flatnonzero(geometry.faces.F3.span.nonzero_rows())
    whole, seen, left = (model.field.shown(part.to_sympy()) for part in (total, total - unseen, unseen))
    return Bias(whole, seen, left, tuple(model.x[i] for i in free))
