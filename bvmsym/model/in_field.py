"""A model's numbers in one field, with the checks that need arithmetic."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
import sympy

from bvmsym.algebra.fields.digits import precision
from bvmsym.algebra.fields.field import Entries, Field
from bvmsym.algebra.fields.floats import SPARE_DIGITS
from bvmsym.algebra.matrix import Matrix, beside, stack
from bvmsym.algebra.quadratic import negative_direction
from bvmsym.errors import InputError, NotConvexError
from bvmsym.formulas.convexity import is_convex
from bvmsym.formulas.terms import Terms, evaluate, hessian
from bvmsym.inputs.phrases import direction_of, vector_text
from bvmsym.inputs.reading import Reading
from bvmsym.inputs.table import Table
from bvmsym.model.log_weights import with_log_weights
from bvmsym.model.noise.links import eta
from bvmsym.model.noise.noise import Noise
from bvmsym.model.priors.prior import Prior, kink_entries
from bvmsym.model.region import Region, read_region


@dataclass(frozen=True, eq=False)
class ModelInField(Region):
    x: tuple[sympy.Symbol, ...]
    A: Matrix
    offset: Matrix
    noise: Noise
    prior: Prior
    g: tuple[Terms, ...]
    """Its smooth part."""
    K: Matrix
    k: Matrix
    """g also holds Σ |Kx - k|."""
    P: Matrix | None
    """∇²g, where the smooth part is quadratic."""
    design: Matrix
    design_offset: Matrix
    """A and the offset, for rows whose errors are independent. They differ only under a covariance."""
    mixing: Matrix | None
    """Under a covariance, what takes A to `design`."""
    row_constants: Mapping[sympy.Symbol, Entries]
    g_is_convex: bool
    """False where that is undecided."""
    gamma: Matrix | None
    """Where the prior is held fixed, its scale."""

    @property
    def is_local(self) -> bool:
        """Whether a limit rests on Assumptions P and L, as f or g is not known to be convex."""
        return not (self.g_is_convex and self.noise.is_convex)

    @property
    def prior_is_fixed(self) -> bool:
        return self.gamma is not None

    def written_weight(self) -> sympy.Expr:
        powers = self.powers.to_sympy()
        return sympy.Mul(*(self.slack(row) ** powers[row] for row in np.flatnonzero(self.weighted).tolist()))

    @property
    def field(self) -> Field:
        return self.A.field

    def slack(self, row: int | np.integer) -> sympy.Expr:
        """Cᵢx - dᵢ as an expression. On the orthant it is the variable's own symbol."""
        return self.C[[row]].times(self.x)[0] - self.field.to_sympy(self.d.entries[row, 0])

    @precision()
    def per_row(self, formula: sympy.Expr, predictor: Matrix, rows: Iterable[int]) -> list[sympy.Expr]:
        """A formula of the noise family, in SymPy, for some rows."""
        columns = {eta: predictor.entries[:, 0], **self.row_constants}
        if not self.field.rounds or formula.is_Atom:
            exactly = self.field.to_sympy
            return [formula.xreplace({key: exactly(column[j]) for key, column in columns.items()}) for j in rows]
        # A link's formula may cancel, as 1 - exp(-eta) does near 0, so floats go into it with digits to spare.
        values = (formula.xreplace({key: _lengthened(column[j]) for key, column in columns.items()}) for j in rows)
        return [value.evalf(15) if value.has(sympy.Float) else value for value in values]

    def in_field(self, formula: sympy.Expr, predictor: Matrix, rows: Any) -> Entries:
        """The same, in the field."""
        columns = {eta: predictor.entries[:, 0], **self.row_constants}
        return evaluate(formula, {key: column[rows] for key, column in columns.items()}, self.field, len(rows))

    def whitened(self, data: Matrix) -> Matrix:
        """For the rows of `design`."""
        return data if self.mixing is None else self.mixing @ data

    def written_g(self) -> sympy.Expr:
        return self.written_smooth_part() + sympy.Add(*map(absolute, self.written_kinks()))

    def written_smooth_part(self) -> sympy.Expr:
        return sympy.Add(*(terms.written_out(self.x, self.field) for terms in self.g))

    def written_kinks(self) -> list[sympy.Expr]:
        """Kx - k."""
        return beside(self.K, -self.k).times([*self.x, sympy.S.One])


def absolute(form: sympy.Expr) -> sympy.Expr:
    """With any common factor drawn out."""
    return sympy.Abs(sympy.factor_terms(form))


def _read_kinks(prior: Prior, read: Reading, A: Matrix) -> tuple[Matrix, Matrix]:
    """Those that are not constant."""
    rows, columns, values, levels, weights = kink_entries(prior.kinks(read, A.width), A.field.zeros(0))
    if not A.field.nonnegative(weights).all():
        raise NotConvexError("The prior is not convex: at this point, an absolute value in g has a negative weight.")
    K = A.field.zeros(len(levels), A.width)
    K[rows, columns] = values
    varies = A.like(K).nonzero_rows() if len(K) else np.zeros(0, dtype=bool)
    return A.like(K[varies]), A.like(levels[varies])


def _lengthened(value: float) -> sympy.Expr:
    return sympy.Integer(int(value)) if value in (-1, 0, 1) else sympy.Float(value, SPARE_DIGITS)


def _is_convex(g: Sequence[Terms], P: Matrix | None, region: Region) -> bool:
    if P is not None and (z := negative_direction(P)) is not None:
        raise NotConvexError(
            f"The prior is not convex: g curves downwards along {vector_text(direction_of(z))}.\n"
            "Give a positive semi-definite matrix.",
            direction_of(z),
        )
    return P is not None or is_convex(g, stack(region.C, region.E, -region.E), stack(region.d, region.e, -region.e))


def read_model(
    tables: Mapping[str, Table],
    noise: Noise,
    prior: Prior,
    x: tuple[sympy.Symbol, ...],
    read: Reading,
    gamma: Matrix | None = None,
) -> ModelInField:
    A, offset = read.matrix(tables["A"]), read.matrix(tables["offset"])
    region = read_region(tables, noise, A, offset, read)
    for table in (*prior.positive, *noise.positive):
        if not read.is_positive(read.entries(table)).all():
            raise InputError(f"Every entry of {table.name} must be positive, and at this point one is not.")
    g, (K, k) = prior.terms(read, x), _read_kinks(prior, read, A)
    if gamma is not None:
        if gamma.signs().item() <= 0:
            raise InputError(f"gamma is {gamma.to_sympy()[0]}, but must be positive.")
        g, region = with_log_weights(g, region, gamma, x)
    P = hessian(g, A.zeros(A.width)) if all(terms.is_quadratic for terms in g) else None
    convex = False
    with suppress(*[NotConvexError] * (gamma is not None)):  # a fixed prior need only be continuous
        convex = _is_convex(g, P, region)
    constants = noise.constants(read, A.height)
    design, design_offset = (M.like(noise.whitened(read, M.entries)) for M in (A, offset))
    mixing = A.like(noise.whitened(read, A.identity(A.height).entries)) if "covariance" in tables else None
    return ModelInField(
        **vars(region),
        x=x,
        A=A,
        offset=offset,
        noise=noise,
        prior=prior,
        g=g,
        K=K,
        k=k,
        P=P,
        design=design,
        design_offset=design_offset,
        mixing=mixing,
        row_constants=constants,
        g_is_convex=convex,
        gamma=gamma,
    )
