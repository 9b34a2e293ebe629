"""The quantities that the examples print, each read from any derivation."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import sympy

from bvmsym.algebra.matrix import Matrix
from bvmsym.model.links import eta
from bvmsym.model.noise import y
from bvmsym.paper.values import PointMass, Span, Support, UpToSign
from bvmsym.symbols import c, sigma
from bvmsym.theory.analysis import Analysis
from bvmsym.theory.forms import Form
from bvmsym.theory.functional import Marginal
from bvmsym.theory.pieces import Split

LARGEST_FIRST = (1, 3, 0, 2)


@dataclass(frozen=True)
class Quantity:
    subject: str
    read: Callable[[Analysis], Any]
    code: str = ""
    """Python that prints it, given the derivation `d`."""


def entries(matrix: Matrix | sympy.MatrixBase) -> Any:
    """A vector's entries as a tuple, or its lone entry."""
    values = tuple(matrix.to_sympy() if isinstance(matrix, Matrix) else matrix)
    return values[0] if len(values) == 1 else values


def true_law(analysis: Analysis, k: int, c_value: sympy.Expr = c, xi: Any = None) -> Form | PointMass | None:
    """The true limit of the paper's first coordinate in block k, whatever Theorem 1 says of it."""
    limit, transform = analysis.limit, analysis.transform
    w = transform.V.blocks[1][:, :1] if k == 1 else transform.rows[k][:1].T
    marginal = Marginal(Split(limit, c_value, xi or limit.xi), w, transform.V.factors[transform.V.places(k)][0])
    return PointMass() if LARGEST_FIRST.index(marginal.block) > LARGEST_FIRST.index(k) else marginal.form


def _counted(indices: Any) -> frozenset[int]:
    return frozenset(int(i) + 1 for i in indices)


def _regular(analysis: Analysis) -> bool:
    """The conditions of Proposition 2(3)."""
    sets, dims = analysis.boundary, analysis.construction.dims
    return sets.Z == sets.Z_star and sets.S == sets.S_star and len(sets.S) == dims[2] + dims[3]


def _data_equation(analysis: Analysis) -> sympy.Rel:
    return analysis.system.data[0]


def _slope_formula(analysis: Analysis) -> sympy.Expr:
    return sympy.expand(analysis.problem.setting.noise.loss.diff(eta))


def _law(k: int) -> Quantity:
    code = f"print(d.functional(d.paper.U[{k}], c=1, xi=0))"
    return Quantity(f"law of $v{'₀₁₂₃'[k]}$", lambda analysis: true_law(analysis, k), code)


def _standardised(analysis: Analysis) -> sympy.Expr:
    """The ξ₁ for which the limit's score in the first row is that of the raw likelihood at a datum Y₁."""
    problem = analysis.problem
    slope = problem.setting.noise.loss.diff(eta).xreplace({eta: problem.predictor.to_sympy()[0], y: sympy.Symbol("Y1")})
    return sympy.factor(-slope / (sigma * problem.response[0]))


QUANTITIES = {
    "y": Quantity("$y*$", lambda a: entries(sympy.Matrix(a.problem.y_exact))),
    "equation": Quantity("$Ax = y*$", _data_equation, "print(d.kkt)"),
    "x-star": Quantity("$x*$", lambda a: entries(a.solution.x_star)),
    "slope": Quantity("$∇f̃$", lambda a: entries(a.problem.slope)),
    "slope-formula": Quantity("formula for $∇f̃$", _slope_formula, "print(model.noise.loss)"),
    "null-space": Quantity(
        "null space of $A$", lambda a: Span(tuple(map(tuple, a.problem.setting.A.null_space.T.to_sympy().tolist())))
    ),
    "gradient": Quantity("$∇g(x*)$", lambda a: entries(a.solution.grad_g)),
    "lambda": Quantity("$λ$", lambda a: entries(a.multipliers.lam)),
    "zeta": Quantity("$ζ$", lambda a: entries(a.multipliers.zeta)),
    "S": Quantity("$S$", lambda a: _counted(np.flatnonzero(a.multipliers.zeta.nonzero_rows())), "print(d.kkt.S)"),
    "S-star": Quantity("$S*$", lambda a: _counted(a.transform.S_star)),
    "S1": Quantity("$S₁$", lambda a: _counted(a.transform.sets[1])),
    "s": Quantity("$s$", lambda a: len(a.transform.S_star) - sum(a.construction.dims[2:])),
    "Z": Quantity("$Z$", lambda a: _counted(np.flatnonzero(a.problem.Z))),
    "dims": Quantity("$(p₀, p₁, p₂, p₃)$", lambda a: a.construction.dims),
    "regular": Quantity("Proposition 2(3) applies", _regular),
    **{f"U{k}": Quantity(f"$U{'₀₁₂₃'[k]}$", lambda a, k=k: entries(a.transform.U(k))) for k in (0, 2, 3)},  # type: ignore[misc]
    **{f"V{k}": Quantity(f"$V{'₀₁₂₃'[k]}$", lambda a, k=k: entries(a.transform.V.to_sympy(k))) for k in (0, 2, 3)},  # type: ignore[misc]
    "V1": Quantity("$V₁ = U₁ᵀ$", lambda a: UpToSign(entries(a.transform.V.to_sympy(1)))),
    "support": Quantity("$V*$", lambda a: Support(a.transform.law.inequalities(sympy.S.Zero))),
    **{f"v{k}-law": _law(k) for k in range(4)},
    "v0-mean": Quantity("mean of $v₀$", lambda a: true_law(a, 0).mean, _law(0).code),  # type: ignore[union-attr]
    "v0-variance": Quantity("variance of $v₀$", lambda a: true_law(a, 0).variance),  # type: ignore[union-attr]
    "datum": Quantity("standardised datum $Z$", _standardised, "print(d.y_exact, model.noise.variance)"),
}
