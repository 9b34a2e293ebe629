"""From a problem to its limit, step by step."""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
import sympy

from bvmsym.algebra.fields.digits import precision
from bvmsym.algebra.fields.field import Field
from bvmsym.algebra.matrix import Matrix
from bvmsym.errors import BvmError, CertificateError, InputError, NonUniqueSolutionError
from bvmsym.frozen import extended
from bvmsym.inputs.arguments import positive, read_c
from bvmsym.inputs.given import ScalarLike, TableLike
from bvmsym.inputs.table import Table
from bvmsym.model.data import prior_scale
from bvmsym.model.in_field import ModelInField
from bvmsym.model.model import Model
from bvmsym.theory.certificate.claimed import without_roots
from bvmsym.theory.geometry import Geometry
from bvmsym.theory.limit import ConeLaw
from bvmsym.theory.neighbourhood import around, require_one_form, require_refusal_everywhere
from bvmsym.theory.parameters.points import Values, generic_point, read_point
from bvmsym.theory.problem import Problem, pose
from bvmsym.theory.weights import with_counts
from bvmsym.theory.x_star.find import find_x_star
from bvmsym.theory.x_star.rounding import check_rounding

READABLE, READABLE_BITS = 9, 1000  # terms in one number, and its size, past which SymPy is slow to take its root
READ_UP_TO = 30  # unknowns, up to which a worked solution shows its basis, law and certificate


@precision()
def derive(problem: Problem) -> "Derivation":
    # Symbols first take numbers, at the user's point or at a generic one.
    point = generic_point(problem.parameters) if problem.at is None else problem.at
    numbers = problem.with_values(point)
    try:
        # x* minimises g among the points that fit the exact data. The faces of its tangent cone then fix the scales.
        geometry = find_x_star(numbers)
        geometry.require_four_scales()
    except BvmError as refusal:
        check_rounding(numbers, refusal)
        if problem.parameters and problem.at is None:
            require_refusal_everywhere(problem, point, refusal)
        raise
    check_rounding(numbers, geometry)
    if not problem.parameters:
        return Derivation(problem, geometry)

    # The same constraints bind nearby. Repeating the steps in the symbols gives formulas, and records where they hold.
    near = around(problem, point, geometry)
    if problem.at is None:
        require_one_form(problem, point, geometry, near)
    return Derivation(problem, near.geometry, problem.with_values(near.replaced).values, near.condition)


@dataclass(frozen=True, eq=False, repr=False)
class Derivation:
    problem: Problem
    geometry: Geometry
    replaced: Values = field(default_factory=dict)
    """The symbols that do not appear in the formulas, with what stands for them."""
    condition: sympy.Basic = sympy.true
    """A condition on the parameters under which the formulas hold. It is `true` where there are none."""
    abridges: bool = False
    """Whether it stands in, on the page, for an exact derivation."""

    @property
    def model(self) -> Model:
        return self.problem.model

    @property
    def parameters(self) -> tuple[sympy.Symbol, ...]:
        """The problem's symbols, in order of name."""
        return self.problem.parameters

    @property
    def field(self) -> Field:
        return self.geometry.truth.model.field

    @cached_property
    def readable(self) -> "Derivation":
        """Itself, or the same in decimals where its law's exact numbers would be too long to read."""
        truth = self.geometry.truth
        if self.parameters or self.model.p > READ_UP_TO or not self.field.exact:
            return self
        numbers = np.concatenate([M.entries.ravel() for M in (truth.model.A, truth.H, self.geometry.solution.grad_g)])
        bits = max((own.height_bits() for own in numbers[self.field.is_rational(numbers)]), default=0)
        if truth.law_length <= READABLE and bits <= READABLE_BITS:
            return self
        twin = derive(replace(self.problem, longest=0))
        is_faithful = not twin.field.exact and twin.geometry.faces.dims == self.geometry.faces.dims
        return replace(twin, abridges=True) if is_faithful else self

    def functional_row(self, w: object) -> tuple[Matrix, sympy.Expr]:
        """w in the field, and any common irrational factor that it had."""
        table = self.model.per_unknown("w", w)
        if self.field.rounds:
            return Matrix(self.field, table.floats), sympy.S.One
        try:
            values, length = without_roots(list(table.to_sympy().xreplace(self.replaced)), self.field, "")
        except CertificateError:
            raise InputError("w must be rational, or a multiple of a rational vector.") from None
        return Matrix.of(self.field, values), length

    def limit_law(self, counts: TableLike | None = None) -> ConeLaw:
        """The limit, given any counts in dark rows."""
        law = self.geometry.limit
        return law if counts is None else with_counts(law, self.model.per_row("counts", counts))

    def require_truth(self) -> None:
        if not self.problem.has_truth:
            raise InputError("This needs a truth, and the problem was posed by y_exact. Use x_star, or give x_true.")

    def require_numbers(self) -> None:
        if self.parameters:
            example = ", ".join(f"{symbol}: ..." for symbol in self.parameters)
            raise InputError(f"This needs numbers, and the derivation has symbols. Use d.at({{{example}}}) first.")

    def at(self, values: object) -> Self:
        """The derivation with numbers in place of the symbols, which the numerical methods need."""
        point = self.problem.with_values(read_point(values, self.parameters)).values
        model, given = self.model.with_values(point), self.problem.given.with_values(point)
        gamma = self.problem.gamma and self.problem.gamma.with_values(point)
        x_true, y_exact = (given, None) if self.problem.has_truth else (None, given)
        return extended(
            type(self), derive(pose(model, x_true, digits=self.problem.digits, y_exact=y_exact, gamma=gamma))
        )

    @property
    def prior_is_fixed(self) -> bool:
        return self.problem.gamma is not None

    def prior_scale(self, gamma: ScalarLike | None) -> float:
        """γ for a numerical method. A fixed prior has its own."""
        if self.problem.gamma is None:
            return prior_scale(self.model, gamma)
        own = float(self.problem.gamma.floats[0])
        if gamma is not None and not math.isclose(positive("gamma", gamma), own):
            raise InputError(f"gamma is {gamma}, but this derivation holds it fixed at {own:g}. Leave it out.")
        return own

    def read_c(self, c: ScalarLike) -> sympy.Expr:
        if (value := read_c(c)) != 0 and value.is_number and self.prior_is_fixed:
            raise InputError(f"c is {c}, but with a fixed prior sigma/gamma**2 tends to 0. Leave c out.")
        return sympy.S.Zero if self.prior_is_fixed else value

    def with_fixed_prior(self, gamma: ScalarLike) -> "Derivation":
        """Of the same problem."""
        return derive(replace(self.problem, gamma=Table("gamma", gamma, 1)))

    def require_x_star(self) -> None:
        if self.geometry.restricted is not None:
            raise NonUniqueSolutionError(
                "With a fixed prior there is no x*: the posterior spreads over all the points that fit the data.\n"
                "Use d.functional(w) for the law of wᵀx, or leave gamma out to let the prior choose a point."
            )

    def read_afresh(self) -> tuple[ModelInField, Matrix]:
        """The model and x_true or y_exact, in a field that remembers none of this derivation's decisions."""
        return self.problem.with_values(self.replaced).read(self.field.afresh())
