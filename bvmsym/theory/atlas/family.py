"""A family of problems in which q and x_true, or y_exact, are affine in the parameters, and all else is fixed."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import sympy
from flint import fmpq, fmpq_mat

from bvmsym.algebra.cones.hull import Vector, primitive
from bvmsym.algebra.fields.field import OutsideFieldError
from bvmsym.algebra.fields.rationals import RATIONALS
from bvmsym.algebra.fields.symbolic import Symbolic
from bvmsym.algebra.matrix import Matrix, beside, stack
from bvmsym.errors import BvmError, InputError, TooLargeError
from bvmsym.formulas.terms import gradient, hessian
from bvmsym.frozen import work_out
from bvmsym.inputs import caps
from bvmsym.inputs.reading import Reading
from bvmsym.inputs.size import check_exact_size
from bvmsym.inputs.table import Table, exact_scalar
from bvmsym.model.in_field import ModelInField
from bvmsym.model.model import Model
from bvmsym.model.noise.links import eta
from bvmsym.model.priors.prior import kink_entries
from bvmsym.model.truth import Truth
from bvmsym.theory.best_fit.fit import best_fit
from bvmsym.theory.kinks import lifted, lifted_model
from bvmsym.theory.parameters.conditions import possible_signs
from bvmsym.theory.parameters.points import symbols_of

MAY_VARY = ("x_true", "y_exact", "x0", "q", "the prior's parameters")
WAY_OUT = "derive(..., at={...}) gives the formulas around one point."
Limits = dict[Vector, bool]
"""Half-spaces, each with whether it is open."""


@dataclass(frozen=True, eq=False)
class Family:
    """Each affine part has a column for each parameter, and a last one for the constant."""

    parameters: tuple[sympy.Symbol, ...]
    original: ModelInField
    slope: Matrix
    """Of g's smooth part, at the origin."""
    given: Matrix
    """x_true, or else y_exact."""
    has_truth: bool
    region: Limits
    """The symbols' assumptions, and the user's bounds."""

    def constant(self, column: Matrix) -> Matrix:
        return beside(column.zeros(column.height, len(self.parameters)), column)

    @cached_property
    def model(self) -> ModelInField:
        """Without kinks: each has an unknown of its own."""
        return lifted_model(self.original)

    @cached_property
    def q(self) -> Matrix:
        return stack(self.slope, self.constant(self.slope.ones(self.original.K.height)))

    @cached_property
    def data_vary(self) -> bool:
        """Whether y_exact holds a parameter, so that the model may fit it at some points alone."""
        return not self.has_truth and not self.given[:, :-1].is_zero()

    @cached_property
    def data_may_disagree(self) -> bool:
        """Whether some rows repeat others, so that data which vary may be fitted by no x at all."""
        return self.data_vary and self.equations[0].rank < self.equations[0].height

    def truth_at(self, where: Matrix) -> Truth:
        """For the parameters' values, followed by 1."""
        given = self.given @ where
        if self.has_truth:
            return lifted(Truth(self.original, given))
        return lifted(best_fit(lambda _: (self.original, given), RATIONALS))

    @cached_property
    def equations(self) -> tuple[Matrix, Matrix]:
        """Rows, and the values that they have on the solution set, wherever the data that vary are fitted."""
        model, original = self.model, self.original
        if self.has_truth:
            return stack(model.A, model.E), stack(original.A, original.E) @ self.given
        if self.data_vary:
            return stack(model.A, model.E), stack(self.given - self.constant(model.offset), self.constant(model.e))
        truth = self.truth_at(self.given.identity(self.given.width)[:, -1:])
        return truth.equations, self.constant(truth.equations @ truth.x_true)

    @cached_property
    def rooms(self) -> Limits:
        """How far each exact mean, or each datum, lies from each bound of the noise family."""
        model = self.original
        if not (self.has_truth or self.data_vary):
            return {}
        means = model.A @ self.given + self.constant(model.offset) if self.has_truth else self.given
        limits = []
        for bound in model.noise.bounds:
            room = means - self.constant(Matrix.of(RATIONALS, [bound.level] * means.height))
            limits += [(form, bound.mean is None) for form in forms(room if bound.side > 0 else -room)]
        return _merged(limits)

    @cached_property
    def feasible(self) -> Limits:
        """Where x_true lies in the domain, or y_exact in the family's range."""
        model, given = self.original, self.given
        if self.has_truth:
            own, equal = (
                rows @ given - self.constant(levels) for rows, levels in ((model.C, model.d), (model.E, model.e))
            )
        else:
            own, equal = (
                given[:0],
                (given.ones(given.height).T @ given - self.constant(given.ones(1)))[: model.noise.sums_to_one],
            )
        return _merged([*((form, False) for form in forms(stack(own, equal, -equal))), *self.rooms.items()])


def forms(rows: Matrix) -> list[Vector]:
    """Each row, scaled by a positive number to whole numbers."""
    whole = fmpq_mat(rows.height, rows.width, rows.entries.ravel().tolist()).numer_denom()[0]
    return [primitive(list(map(int, row))) for row in whole.tolist()]


def read_family(model: Model, given: Table, bounds: object) -> Family:
    tables = [given, *model.tables.values()]
    parameters, aliases = symbols_of(tables)
    if not parameters:
        raise InputError(
            "An atlas needs symbols in x0, q, x_true or y_exact, and this problem has none. Use bvm.derive."
        )
    if len(parameters) > caps.ATLAS_PARAMETERS:
        raise TooLargeError(
            f"An atlas is limited to {caps.ATLAS_PARAMETERS} parameters, and this has {len(parameters)}.\n{WAY_OUT}"
        )
    if not model.prior_is_quadratic:
        raise InputError("An atlas needs a quadratic prior.\nPut numbers in place of the symbols, and use bvm.derive.")
    for symbol in parameters:
        if symbol.is_rational or symbol.is_irrational:
            raise InputError(
                f"An atlas ranges over intervals, and the assumptions on {symbol} leave out some numbers in each.\n"
                "Create it with at most a sign, as in sympy.Symbol(name, positive=True)."
            )
    for table in tables:
        if table.expressions and not table.name.startswith(MAY_VARY):
            raise InputError(
                f"An atlas takes symbols only in x0, q, x_true and y_exact, and rationals elsewhere, but "
                f"{table.name} holds {min(table.expressions, key=str)}.\n{WAY_OUT}"
            )
    check_exact_size(model.p, tables)

    reading = Reading(
        Symbolic({symbol: sympy.Rational(1009, 997 + k) for k, symbol in enumerate(parameters)}), values=aliases
    )
    try:
        g, origin = model.prior.terms(reading, model.x), Matrix(reading.kind, reading.kind.zeros(model.p))
        q, truth = (_affine(column.to_sympy(), parameters) for column in (gradient(g, origin), reading.matrix(given)))
        if any(name.startswith(MAY_VARY[-1]) for name in model.tables) and not hessian(g, origin).is_constant():
            raise OutsideFieldError("a symbol in the prior's curvature")
        kinks = kink_entries(model.prior.kinks(reading, model.p), origin.entries[:0, 0])
        if not origin.like(np.append(kinks.values, kinks.levels)).is_constant():
            raise OutsideFieldError("a symbol in a kink")
    except OutsideFieldError as error:
        raise InputError(
            f"An atlas needs symbols that enter affinely with rational weights, not {error}.\n{WAY_OUT}"
        ) from None
    at_zero = model.read(Reading(values=dict.fromkeys((*parameters, *aliases), sympy.S.Zero)))
    family = Family(parameters, at_zero, q, truth, given.name == "x_true", _region(parameters, bounds))
    if family.data_vary and model.noise.mean != eta:
        raise InputError(f"An atlas takes symbols in y_exact only with the identity link.\n{WAY_OUT}")
    try:
        work_out(family, "equations")
    except OutsideFieldError:
        raise InputError(f"An atlas needs a best fit to y_exact that is rational.\n{WAY_OUT}") from None
    return family


def has_atlas(model: Model, given: Table) -> bool:
    try:
        read_family(model, given, None)
    except BvmError:
        return False
    return True


def _affine(values: Iterable[sympy.Expr], parameters: tuple[sympy.Symbol, ...]) -> Matrix:
    places, rows = {key: j for j, key in enumerate((*parameters, sympy.S.One))}, []
    for value in values:
        rows.append([fmpq(0)] * len(places))
        for term, weight in (value if value.is_Atom else sympy.expand(value)).as_coefficients_dict().items():
            if term not in places:
                raise OutsideFieldError(value)
            rows[-1][places[term]] = weight
    return Matrix.of(RATIONALS, rows)


def _region(parameters: tuple[sympy.Symbol, ...], bounds: object) -> Limits:
    parts = []
    for symbol in parameters:
        signs = possible_signs(symbol)
        parts += [(side * symbol, 0 not in signs) for side in (1, -1) if -side not in signs]
    named = {symbol.name: symbol for symbol in parameters}
    parts += [
        (value.xreplace({s: named.get(s.name, s) for s in value.free_symbols}), is_open)
        for value, is_open in _bounds(bounds)
    ]
    try:
        rows = forms(_affine([value for value, _ in parts], parameters)) if parts else []
    except OutsideFieldError as error:
        raise InputError(f"The bound on {error} is not linear in the parameters {', '.join(named)}.") from None
    return _merged(zip(rows, (is_open for _, is_open in parts), strict=True))


def _bounds(bounds: object) -> Iterable[tuple[sympy.Expr, bool]]:
    """Expressions that must not be negative, each with whether it must be positive."""
    if isinstance(bounds, Mapping):
        for key, ends in bounds.items():
            if np.shape(ends) != (2,):
                raise InputError(f"The bounds on {key} must be a pair (lower, upper), with None for no bound.")
            for side, end in zip((1, -1), ends, strict=True):
                if end is not None and end != -side * np.inf:
                    yield side * (sympy.Symbol(str(key)) - exact_scalar(end, f"the bound on {key}")), False
    elif isinstance(bounds, list | tuple | sympy.And):
        for part in getattr(bounds, "args", bounds):
            yield from _bounds(part)
    elif isinstance(bounds, sympy.Eq):
        yield from _bounds([bounds.lhs >= bounds.rhs, bounds.lhs <= bounds.rhs])
    elif isinstance(bounds, sympy.Ge | sympy.Gt | sympy.Le | sympy.Lt):
        yield exact_scalar(bounds.gts - bounds.lts, "a bound"), isinstance(bounds, sympy.Gt | sympy.Lt)
    elif bounds is not None and bounds != sympy.true:
        raise InputError(f"The bounds are {bounds}. Give {{a: (lower, upper)}}, or linear inequalities that can hold.")


def _merged(limits: Iterable[tuple[Vector, bool]]) -> Limits:
    merged: Limits = {}
    for form, is_open in limits:
        merged[form] = merged.get(form, False) or is_open
    return merged
