"""Section 4.1 and Proposition 1: the unconstrained Gaussian posterior (8). And Section 4.2's tail."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import sympy

from bvmsym.algebra.fields.symbolic import Symbolic
from bvmsym.algebra.matrix import Matrix, beside, stack
from bvmsym.algebra.quadratic import residual
from bvmsym.errors import ImproperPosteriorError, InputError, TooLargeError
from bvmsym.formulas.terms import gradient
from bvmsym.frozen import work_out
from bvmsym.inputs.given import ScalarLike, TableLike
from bvmsym.inputs.phrases import direction_of, vector_text
from bvmsym.inputs.reading import Reading
from bvmsym.model.model import Model, require_model
from bvmsym.model.noise.families import GaussianNoise
from bvmsym.model.noise.links import eta
from bvmsym.model.noise.noise import dispersion
from bvmsym.symbols import nu, sigma

SYMBOLIC_UP_TO = 16  # unknowns, for formulas in ν and for exact eigenvalues


@dataclass(frozen=True, eq=False)
class Gaussian:
    """With G = AᵀA, weighted by any variances, the posterior is N(mean, σ²(G + νB)⁻¹). The domain is ignored."""

    model: Model
    y: sympy.ImmutableMatrix

    @cached_property
    def _parts(self) -> tuple[Matrix, Matrix, Matrix]:
        """AᵀΣ⁻¹, G and B."""
        model = self.model.rational
        mixing = model.A.like(model.noise.whitened(Reading(), model.A.identity(self.model.n).entries))
        weighted = model.design / model.A.like(model.row_constants.get(dispersion, model.A.ones(self.model.n).entries))
        assert model.P is not None
        return weighted.T @ mixing, weighted.T @ model.design, model.P

    @property
    def q(self) -> int:
        """The rank of A."""
        return self._parts[1].rank

    @property
    def rank_condition(self) -> bool:
        """Whether [B : AᵀA] has rank p."""
        return stack(*self._parts[1:]).rank == self.model.p

    @cached_property
    def covariance(self) -> sympy.ImmutableMatrix:
        return sigma**2 * self._inverse.to_sympy()

    @cached_property
    def mean(self) -> sympy.ImmutableMatrix:
        """(AᵀA + νB)⁻¹(Aᵀy + νBx₀)."""
        model, inverse = self.model.rational, self._inverse
        pull = gradient(model.g, model.A.zeros(self.model.p))
        weights = inverse @ inverse.like(beside(self._parts[0], -pull).entries)
        return sympy.ImmutableMatrix(list(map(sympy.factor, weights.times([*(self.y - model.offset.to_sympy()), nu]))))

    @property
    def C(self) -> sympy.ImmutableMatrix:
        """In ν(AᵀA + νB)⁻¹ = C + Dν + o(ν)."""
        return self.expansion[0].to_sympy()

    @property
    def D(self) -> sympy.ImmutableMatrix:
        return self.expansion[1].to_sympy()

    @cached_property
    def expansion(self) -> tuple[Matrix, Matrix]:
        (_, G, B), (seen, unseen) = self._parts, self._bases
        C, D = (basis @ (basis.T @ form @ basis).divide(basis.T) for basis, form in ((unseen, B), (seen, G)))
        return C, D

    @cached_property
    def P(self) -> sympy.ImmutableMatrix:
        """It makes both PᵀAᵀAP and PᵀBP diagonal.

        Its entries are floats where they would need roots past the square.
        """
        (_, G, B), (seen, unseen) = self._parts, self._bases
        return sympy.ImmutableMatrix.hstack(_diagonalising(seen, G, B), _conjugate(unseen, B).to_sympy())

    @cached_property
    def sigma_eigenvalues(self) -> tuple[sympy.Expr, ...]:
        """The limits of the covariance's q smallest eigenvalues over σ²: one over each of AᵀA's."""
        return tuple(sympy.radsimp(1 / value) for value in _eigenvalues(self._parts[1]))

    @cached_property
    def gamma_eigenvalues(self) -> tuple[sympy.Expr, ...]:
        """The limits of the other p - q over γ²: those of C."""
        return _eigenvalues(self.expansion[0])

    @cached_property
    def _bases(self) -> tuple[Matrix, Matrix]:
        """The null space of A comes second, after a complement that is conjugate to it under B."""
        _, G, B = self._parts
        if not self.rank_condition:
            direction = direction_of(stack(G, B).null_space[:, :1])
            raise ImproperPosteriorError(
                f"The rank condition fails: A and B are both flat along {vector_text(direction)}, so (8) does not "
                "exist.",
                direction,
            )
        return residual(G.identity(G.height)[:, G.independent_rows()], G.null_space, B), G.null_space

    @cached_property
    def _inverse(self) -> Matrix:
        work_out(self, "_bases")
        if self.model.p > SYMBOLIC_UP_TO:
            raise TooLargeError(f"Formulas in nu are limited to {SYMBOLIC_UP_TO} unknowns. C and D have no such limit.")
        field = Symbolic({nu: sympy.S.One})
        G, B = (Matrix(field, part.entries) for part in self._parts[1:])
        with field.unrecorded():
            return (G + B * Matrix.of(field, [nu])).inverse()


def gaussian_posterior(model: Model, y: TableLike | None = None) -> Gaussian:
    if not (
        isinstance(require_model(model).noise, GaussianNoise)
        and model.noise.mean == eta
        and model.prior_is_quadratic
        and not ("alpha" in model.tables or model.kink_count)
    ):
        raise InputError(
            "Section 4.1 needs Gaussian noise with the identity link, and a quadratic prior with no weights or kinks."
        )
    for table in filter(lambda table: table.expressions, model.tables.values()):
        raise InputError(f"This needs rational numbers, and {table.name} holds {min(table.expressions, key=str)}.")
    return Gaussian(model, model.per_row("y", sympy.symbols(f"y1:{model.n + 1}") if y is None else y).to_sympy())


def tail_ratio(t: ScalarLike, x: ScalarLike) -> sympy.Expr:
    """P(ξ > t + x/t | ξ > t) for a standard normal ξ, which tends to exp(-x) as t grows (Section 4.2)."""
    t, x = (sympy.sympify(value, strict=True) for value in (t, x))
    return sympy.erfc((t + x / t) / sympy.sqrt(2)) / sympy.erfc(t / sympy.sqrt(2))


def _conjugate(basis: Matrix, form: Matrix) -> Matrix:
    return beside(basis[:, :0], *(residual(basis[:, [k]], basis[:, :k], form) for k in range(basis.width)))


def _eigenvalues(M: Matrix) -> tuple[sympy.Expr, ...]:
    """The non-zero ones, of a symmetric matrix."""
    if M.height > SYMBOLIC_UP_TO:
        return tuple(map(sympy.Float, np.linalg.eigvalsh(M.floats)[M.height - M.rank :]))
    return tuple(root for root in M.to_sympy().charpoly().real_roots() if root != 0)


def _diagonalising(basis: Matrix, G: Matrix, B: Matrix) -> sympy.MatrixBase:
    """Eigenvectors of G⁻¹B on the basis's span, where G is definite."""
    first, second = basis.T @ G @ basis, basis.T @ B @ basis
    pencil, columns = first.divide(second), [sympy.zeros(basis.height, 0)]
    roots = set(pencil.to_sympy().charpoly().real_roots()) if 0 < basis.width <= SYMBOLIC_UP_TO else set()
    if basis.width and (not roots or any(root.has(sympy.CRootOf) for root in roots)):
        from scipy.linalg import eigh

        return sympy.Matrix(basis.floats @ eigh(second.floats, first.floats)[1])
    for root in sorted(roots):
        field = Symbolic()
        M, form, span = (Matrix(field, part.entries) for part in (pencil, first, basis))
        space = (M - M.identity(M.height) * Matrix.of(field, [root])).null_space
        columns.append((span @ _conjugate(space, form)).to_sympy())
    return sympy.Matrix.hstack(*columns)
