"""From a model and a truth to an analysis and its certificate."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any

import sympy

from bvmsym.algebra.digits import precision
from bvmsym.algebra.field import Entries, Field
from bvmsym.algebra.floats import TOLERANCE, Floats
from bvmsym.algebra.matrix import Matrix
from bvmsym.algebra.rationals import RATIONALS
from bvmsym.errors import CertificateError, InputError, OtherOrderError
from bvmsym.model import limits
from bvmsym.model.arguments import count, positive
from bvmsym.model.reading import NumericReading, Reading
from bvmsym.model.setting import Setting
from bvmsym.model.size import check_exact_size, check_float_size
from bvmsym.model.specification import Model, require_model
from bvmsym.model.table import Table
from bvmsym.theory.analysis import Analysis
from bvmsym.theory.certificate.claimed import without_roots
from bvmsym.theory.certificate.proof import Certificate
from bvmsym.theory.floating import float_field, in_floats
from bvmsym.theory.parameters import Values, around, everywhere, read_point, symbols_of
from bvmsym.theory.precision import settled
from bvmsym.theory.problem import Problem
from bvmsym.theory.rounding import guarded
from bvmsym.theory.statements import named_laws


@dataclass(frozen=True, eq=False)
class Derived:
    model: Model
    x_true: Table
    analysis: Analysis
    options: Mapping[str, Any]
    parameters: tuple[sympy.Symbol, ...] = ()
    replaced: Values = field(default_factory=dict)
    """The symbols that do not appear in the formulas, with what stands for them."""
    condition: sympy.Basic = sympy.true

    @property
    def kind(self) -> Field:
        return self.analysis.problem.setting.field

    @cached_property
    def certificate(self) -> Certificate:
        analysis, law = self.analysis, self.analysis.limit
        return Certificate(
            self._read,
            analysis.solution.x_star.to_sympy(),
            analysis.multipliers.lam.to_sympy(),
            analysis.multipliers.zeta.to_sympy(),
            tuple(map(law.basis.to_sympy, range(4))),
            law.u,
            law.xi,
            law.exponent,
            law.inequalities(),
            partial(named_laws, analysis),
        )

    def functional_row(self, w: Any) -> tuple[Matrix, sympy.Expr]:
        """w in the field, and any common irrational factor that it had."""
        table = self.model.per_unknown("w", w)
        if isinstance(self.kind, Floats):
            return Matrix(self.kind, table.floats), sympy.S.One
        try:
            values, length = without_roots(list(table.to_sympy().xreplace(self.replaced)), self.kind, "")
        except CertificateError:
            raise InputError("w must be rational, or a multiple of a rational vector.") from None
        return Matrix.of(self.kind, values), length

    def require_numbers(self) -> None:
        if self.parameters:
            example = ", ".join(f"{symbol}: ..." for symbol in self.parameters)
            raise InputError(f"This needs numbers, and the derivation has symbols. Use d.at({{{example}}}) first.")

    def at(self, values: Any) -> "Derived":
        """The derivation with numbers in place of the symbols."""
        point = read_point(values, self.parameters)
        point |= {
            alias: point[symbol] for alias, symbol in symbols_of([self.x_true, *self.model.tables.values()])[1].items()
        }
        return derive(self.model.with_values(point), self.x_true.with_values(point), digits=self.options["digits"])

    def _read(self) -> tuple[Setting, Matrix]:
        kind = self.kind.afresh()
        reading = NumericReading(kind) if isinstance(kind, Floats) else Reading(kind, values=self.replaced)
        return self.model.read(reading), reading.matrix(self.x_true)


def derive(
    model: Model, x_true: Any, at: Any = None, arithmetic: str = "exact", digits: int = 30, tolerance: float = TOLERANCE
) -> Derived:
    truth = require_model(model).per_unknown("x_true", x_true)
    options = {"at": at, "arithmetic": arithmetic, "digits": digits, "tolerance": tolerance}
    if arithmetic not in ("exact", "float"):
        raise InputError(f'The arithmetic {arithmetic!r} is not known. Use "exact" or "float".')
    if model.noise.no_limit:
        raise OtherOrderError(model.noise.no_limit)
    tables = [truth, *model.tables.values()]
    parameters, aliases = symbols_of(tables)
    point = None if at is None else read_point(at, parameters)
    if arithmetic == "float":
        if parameters:
            raise InputError("Floats take no symbols. Put numbers in their place, or use exact arithmetic.")
        check_float_size(model.n, model.p)
        reading = NumericReading(float_field(positive("tolerance", tolerance), model.p))
        return Derived(model, truth, in_floats(model.read(reading), reading.matrix(truth)), options)
    check_exact_size(model.p, tables)
    digits = count("digits", digits, 10, limits.PRECISION)

    def pose(kind: Field, values: Values, instead: Mapping[str, Entries] | None = None) -> Problem:
        values = {alias: values.get(symbol, symbol) for alias, symbol in aliases.items()} | values
        reading = Reading(kind, instead or {}, values)
        plain = kind is RATIONALS and not values and not reading.instead.keys() & model.tables.keys()
        return Problem(model.rational if plain else model.read(reading), reading.matrix(truth))

    def at_point(values: Values) -> Analysis:
        quadratic = model.prior_is_quadratic
        return guarded(lambda instead: settled(lambda kind: pose(kind, values, instead), quadratic, digits), tables)

    with precision():
        if not parameters:
            return Derived(model, truth, at_point({}), options)
        found = everywhere(pose, parameters, at_point) if point is None else around(pose, point, at_point(point))
    replaced = {alias: found.replaced.get(symbol, symbol) for alias, symbol in aliases.items()} | found.replaced
    return Derived(model, truth, found.analysis, options, parameters, replaced, found.condition)
