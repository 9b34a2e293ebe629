"""The quantities that the examples print, each read from any derivation."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import sympy

from bvmsym.algebra.matrix import Matrix
from bvmsym.laws.named import NamedLaw
from bvmsym.limit.components import Factorisation
from bvmsym.limit.functional import Marginal
from bvmsym.model.noise.links import eta
from bvmsym.model.noise.noise import y
from bvmsym.paper.values import PointMass, Span, Support, UpToSign
from bvmsym.symbols import c, sigma
from bvmsym.theory.blocks import NESTED, PRIOR_CURVATURE, Block
from bvmsym.theory.construction import Transform
from bvmsym.theory.geometry import Geometry


@dataclass(frozen=True)
class Quantity:
    subject: str
    read: Callable[[Geometry], Any]
    code: str = ""
    """Python that prints it, given the derivation `d`."""


def entries(matrix: Matrix | sympy.MatrixBase) -> Any:
    """A vector's entries as a tuple, or its lone entry."""
    values = tuple(matrix.to_sympy() if isinstance(matrix, Matrix) else matrix)
    return values[0] if len(values) == 1 else values


def true_law(
    geometry: Geometry, k: int, c_value: sympy.Expr = c, xi: tuple[sympy.Expr, ...] | None = None
) -> NamedLaw | PointMass | None:
    """The true limit of the paper's first coordinate in block k, whatever Theorem 1 says of it."""
    limit, transform = geometry.limit, geometry.transform
    w = transform.V.blocks[k][:, :1] if k == PRIOR_CURVATURE else transform.rows[k][:1].T
    marginal = Marginal(Factorisation(limit, c_value, xi or limit.xi), w, transform.V.factors[transform.V.places(k)][0])
    return PointMass() if NESTED.index(marginal.block) < NESTED.index(k) else marginal.form


def _block(letter: str, k: int, read: Callable[[Transform, int], sympy.MatrixBase]) -> Quantity:
    return Quantity(f"${letter}{'₀₁₂₃'[k]}$", lambda geometry: entries(read(geometry.transform, k)))


def _counted(indices: Iterable[int]) -> frozenset[int]:
    return frozenset(int(i) + 1 for i in indices)


def _regular(geometry: Geometry) -> bool:
    """The conditions of Proposition 2(3)."""
    sets, dims = geometry.boundary, geometry.construction.dims
    return sets.Z == sets.Z_star and sets.S == sets.S_star and len(sets.S) == dims[2] + dims[3]


def _data_equation(geometry: Geometry) -> sympy.Rel:
    return geometry.system.data[0]


def _slope_formula(geometry: Geometry) -> sympy.Expr:
    return sympy.expand(geometry.truth.model.noise.loss.diff(eta))


def _law(k: int) -> Quantity:
    code = f"print(d.functional(d.paper.U[{k}], c=1, xi=0))"
    return Quantity(f"law of $v{'₀₁₂₃'[k]}$", lambda geometry: true_law(geometry, k), code)


def _standardised(geometry: Geometry) -> sympy.Expr:
    """The ξ₁ for which the limit's score in the first row is that of the raw likelihood at a datum Y₁."""
    truth = geometry.truth
    slope = truth.model.noise.loss.diff(eta).xreplace({eta: truth.predictor.to_sympy()[0], y: sympy.Symbol("Y1")})
    return sympy.factor(-slope / (sigma * truth.response[0]))


QUANTITIES = {
    "y": Quantity("$y*$", lambda a: entries(sympy.Matrix(a.truth.y_exact))),
    "equation": Quantity("$Ax = y*$", _data_equation, "print(d.kkt)"),
    "x-star": Quantity("$x*$", lambda a: entries(a.solution.x_star)),
    "slope": Quantity("$∇f̃$", lambda a: entries(a.truth.slope)),
    "slope-formula": Quantity("formula for $∇f̃$", _slope_formula, "print(model.noise.loss)"),
    "null-space": Quantity(
        "null space of $A$", lambda a: Span(tuple(map(tuple, a.truth.model.A.null_space.T.to_sympy().tolist())))
    ),
    "gradient": Quantity("$∇g(x*)$", lambda a: entries(a.solution.grad_g)),
    "lambda": Quantity("$λ$", lambda a: entries(a.multipliers.lam)),
    "zeta": Quantity("$ζ$", lambda a: entries(a.multipliers.zeta)),
    "S": Quantity("$S$", lambda a: _counted(np.flatnonzero(a.multipliers.zeta.nonzero_rows())), "print(d.kkt.S)"),
    "S-star": Quantity("$S*$", lambda a: _counted(a.transform.S_star)),
    "S1": Quantity("$S₁$", lambda a: _counted(a.transform.sets[1])),
    "s": Quantity("$s$", lambda a: len(a.transform.S_star) - sum(a.construction.dims[2:])),
    "Z": Quantity("$Z$", lambda a: _counted(np.flatnonzero(a.truth.Z))),
    "dims": Quantity("$(p₀, p₁, p₂, p₃)$", lambda a: a.construction.dims),
    "regular": Quantity("Proposition 2(3) applies", _regular),
    **{f"U{k}": _block("U", k, Transform.U) for k in (0, 2, 3)},
    **{f"V{k}": _block("V", k, lambda transform, k: transform.V.to_sympy(k)) for k in (0, 2, 3)},
    "V1": Quantity("$V₁ = U₁ᵀ$", lambda a: UpToSign(entries(a.transform.V.to_sympy(PRIOR_CURVATURE)))),
    "support": Quantity("$V*$", lambda a: Support(a.transform.law.inequalities(sympy.S.Zero))),
    **{f"v{k}-law": _law(k) for k in Block},
    "v0-mean": Quantity("mean of $v₀$", lambda a: true_law(a, 0).exact_mean, _law(0).code),  # type: ignore[union-attr]
    "v0-variance": Quantity("variance of $v₀$", lambda a: true_law(a, 0).exact_variance),  # type: ignore[union-attr]
    "datum": Quantity("standardised datum $Z$", _standardised, "print(d.y_exact, model.noise.variance)"),
}
