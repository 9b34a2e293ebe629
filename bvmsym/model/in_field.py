"""A model's numbers in one field, with the checks that need arithmetic."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import sympy

from bvmsym.algebra.cones.cone import Cone
from bvmsym.algebra.cones.polyhedra import implied
from bvmsym.algebra.crowding import crowded_rows
from bvmsym.algebra.fields.digits import precision
from bvmsym.algebra.fields.elimination import ROUNDING
from bvmsym.algebra.fields.field import Entries, Field
from bvmsym.algebra.fields.floats import SPARE_DIGITS, Floats
from bvmsym.algebra.matrix import Matrix, beside, stack
from bvmsym.algebra.quadratic import negative_direction
from bvmsym.arrays import Indices, Mask
from bvmsym.errors import EmptyInteriorError, ImproperPosteriorError, InputError, NotConvexError
from bvmsym.formulas.convexity import is_convex
from bvmsym.formulas.terms import Terms, evaluate, hessian
from bvmsym.inputs.phrases import direction_of, listed, vector_text
from bvmsym.inputs.reading import Reading
from bvmsym.inputs.table import Table
from bvmsym.model.noise.links import eta
from bvmsym.model.noise.noise import Noise
from bvmsym.model.priors.prior import Prior


@dataclass(frozen=True, eq=False)
class ModelInField:
    """The domain is Cx ≥ d: the user's non-zero rows, then the family's bounds that those do not imply."""

    x: tuple[sympy.Symbol, ...]
    A: Matrix
    offset: Matrix
    C: Matrix
    d: Matrix
    own_rows: Indices
    """For each of the first rows of C, its place among the rows that the user gave."""
    family_rows: Indices
    """For each of the others, its place in `family_bounds`."""
    powers: Matrix
    """αᵢ - 1 for each row of C, so that the prior's weight is ∏ (Cᵢx - dᵢ)^(αᵢ - 1)."""
    noise: Noise
    prior: Prior
    g: tuple[Terms, ...]
    P: Matrix | None
    """∇²g, where g is quadratic."""
    design: Matrix
    design_offset: Matrix
    """A and the offset, for rows whose errors are independent. They differ only under a covariance."""
    row_constants: Mapping[sympy.Symbol, Entries]
    g_is_convex: bool
    """False where that is undecided."""

    @property
    def is_local(self) -> bool:
        """Whether a limit rests on Assumptions P and L, as f or g is not known to be convex."""
        return not (self.g_is_convex and self.noise.is_convex)

    @property
    def weighted(self) -> Mask:
        """The rows of C that carry a power."""
        return self.powers.pattern[:, 0]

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

    def written_g(self) -> sympy.Expr:
        return sympy.Add(*(terms.written_out(self.x, self.field) for terms in self.g))


def _lengthened(value: float) -> sympy.Expr:
    return sympy.Integer(int(value)) if value in (-1, 0, 1) else sympy.Float(value, SPARE_DIGITS)


def read_model(
    tables: Mapping[str, Table], noise: Noise, prior: Prior, x: tuple[sympy.Symbol, ...], read: Reading
) -> ModelInField:
    A, offset, C, d = (read.matrix(tables[name]) for name in ("A", "offset", "C", "d"))
    own_rows = np.flatnonzero(C.nonzero_rows() | (d.signs()[:, 0] > 0))
    C, d = C[own_rows], d[own_rows]
    _check_interior(C, d, [f"row {i + 1} of C" for i in own_rows])

    is_rounded = A.field.rounds and any(bound.level for bound in noise.bounds)
    rows, levels = family_bounds(noise, A, A.zeros(A.height) if is_rounded else offset)
    if is_rounded:  # an offset next to its bound would leave a level with few digits, so it is subtracted exactly
        offsets = tables["offset"].to_sympy()
        levels = Matrix.of(A.field, [bound.side * (bound.level - value) for bound in noise.bounds for value in offsets])
    needed = ~implied(C, d, rows, levels)
    if needed.any():
        names = [f"row {i + 1} of C" for i in own_rows]
        names += [f"the {noise.name} mean's bound in row {i % A.height + 1} of A" for i in np.flatnonzero(needed)]
        C, d = stack(C, rows[needed]), stack(d, levels[needed])
        _check_interior(C, d, names)

    for table in (*prior.positive, *noise.positive, *([tables["alpha"]] if "alpha" in tables else ())):
        if not read.is_positive(read.entries(table)).all():
            raise InputError(f"Every entry of {table.name} must be positive, and at this point one is not.")
    powers = C.zeros(C.height)
    if "alpha" in tables:
        powers = (read.matrix(tables["alpha"])[own_rows] - C.ones(len(own_rows))).scattered(
            slice(len(own_rows)), C.height
        )
        _check_integrable(C, d, powers, own_rows)
    g = prior.terms(read, x)
    P = hessian(g, A.zeros(A.width)) if all(terms.is_quadratic for terms in g) else None
    if P is not None and (z := negative_direction(P)) is not None:
        raise NotConvexError(
            f"The prior is not convex: g curves downwards along {vector_text(direction_of(z))}.\n"
            "Give a positive semi-definite matrix.",
            direction_of(z),
        )
    convex = P is not None or is_convex(g, C, d)
    constants = noise.constants(read, A.height)
    design, design_offset = (M.like(noise.whitened(read, M.entries)) for M in (A, offset))
    return ModelInField(
        x,
        A,
        offset,
        C,
        d,
        own_rows,
        np.flatnonzero(needed),
        powers,
        noise,
        prior,
        g,
        P,
        design,
        design_offset,
        constants,
        convex,
    )


def family_bounds(noise: Noise, A: Matrix, offset: Matrix) -> tuple[Matrix, Matrix]:
    """The family's bounds on Ax + offset, as rows @ x ≥ levels: all rows for one bound, then all for the next."""
    rows, levels = A[:0], offset[:0]
    for bound in noise.bounds:
        level = Matrix.of(A.field, [bound.level]) - offset
        rows, levels = stack(rows, A if bound.side > 0 else -A), stack(levels, level if bound.side > 0 else -level)
    return rows, levels


def _check_interior(C: Matrix, d: Matrix, names: list[str]) -> None:
    if C.field.rounds:  # a domain is thin by choice, so only rounding is forgiven
        C, d = (Matrix(Floats(ROUNDING), M.entries) for M in (C, d))
    if _is_solid_box(C, d) or C.rank == C.height:
        return
    scale = beside(C.zeros(1, C.width), C.ones(1))
    stuck = Cone(stack(beside(C, -d), scale)).vanishing
    if stuck[-1]:
        impossible = [names[i] for i in np.flatnonzero(~C.nonzero_rows())]
        cause = f"{listed(impossible)} can never hold" if impossible else "no x meets all of its constraints"
        raise EmptyInteriorError(f"The domain is empty: {cause}.\nCheck the signs: the domain is Cx ≥ d.")
    if stuck.any():
        raise EmptyInteriorError(
            f"The domain has no interior: it forces equality in {listed([names[i] for i in np.flatnonzero(stuck)])}.\n"
            "Use the equality to eliminate an unknown."
        )


def _check_integrable(C: Matrix, d: Matrix, powers: Matrix, own_rows: Indices) -> None:
    def meet(rows: Indices) -> bool:
        whole = beside(C, -d)
        scale = beside(C.zeros(1, C.width), C.ones(1))
        return whole[rows].rank == C[rows].rank and not Cone(stack(whole, scale), whole[rows]).vanishing[-1]

    if (rows := crowded_rows(C, powers, meet)) is not None:
        raise ImproperPosteriorError(
            f"The prior's weight has no finite integral where rows {listed([str(i + 1) for i in own_rows[rows]])} of C "
            f"meet: their 1 - α add up to at least their rank, {C[rows].rank}.\nRaise some α."
        )


def _is_solid_box(C: Matrix, d: Matrix) -> bool:
    """Whether each row bounds one unknown, and each lower bound is below each upper one."""
    if C.field.has_parameters or (C.pattern.sum(axis=1) != 1).any():
        return False
    unknowns = C.pattern.argmax(axis=1)
    weights = C.like(C.entries[np.arange(C.height), unknowns])
    bounds, sides = d / weights, weights.signs()
    lower, upper = np.nonzero((unknowns[:, None] == unknowns) & (sides > 0) & (sides.T < 0))
    return bool(((bounds[upper] - bounds[lower]).signs() > 0).all())
