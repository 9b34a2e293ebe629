"""A problem as it was posed: a model, its truth, and the options. It can be read into any kind of number."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Literal, Self

import sympy

from bvmsym.algebra.fields.elimination import TOLERANCE
from bvmsym.algebra.fields.field import Entries, Field
from bvmsym.algebra.fields.rationals import RATIONALS
from bvmsym.algebra.matrix import Matrix
from bvmsym.errors import InputError, OtherOrderError
from bvmsym.inputs import caps
from bvmsym.inputs.arguments import count, positive
from bvmsym.inputs.given import ScalarLike, TableLike
from bvmsym.inputs.reading import NumericReading, Reading
from bvmsym.inputs.size import check_exact_size, check_float_size
from bvmsym.inputs.table import Table
from bvmsym.model.in_field import ModelInField
from bvmsym.model.model import Model, require_model
from bvmsym.model.truth import Truth
from bvmsym.theory.best_fit.fit import best_fit
from bvmsym.theory.parameters.collisions import with_distinct_unknowns
from bvmsym.theory.parameters.points import Values, read_point, symbols_of


@dataclass(frozen=True, eq=False)
class Problem:
    model: Model
    given: Table
    """x_true, or else y_exact."""
    arithmetic: Literal["exact", "float"]
    digits: int
    tolerance: float
    parameters: tuple[sympy.Symbol, ...]
    aliases: Values
    """For a symbol that was also typed as text, the parameter that it means."""
    at: Values | None
    """The point around which the formulas are to hold, where one was given."""
    values: Values = field(default_factory=dict)
    """What stands for some of the parameters."""
    instead: Mapping[str, Entries] = field(default_factory=dict)
    """Other entries for some tables, by name."""
    gamma: Table | None = None
    """Where the prior is held fixed, its scale."""
    longest: float = caps.LAW_LENGTH
    """The `law_length` past which irrational curvatures are rounded to `digits`."""

    @property
    def tables(self) -> list[Table]:
        return [self.given, *self.model.tables.values(), *filter(None, [self.gamma])]

    def with_values(self, values: Values) -> Self:
        """With something in place of some parameters, under each of their spellings."""
        return replace(
            self, values={alias: values.get(symbol, symbol) for alias, symbol in self.aliases.items()} | values
        )

    def read(self, kind: Field) -> tuple[ModelInField, Matrix]:
        """The model and what was given, afresh."""
        reading = NumericReading(kind) if kind.rounds else Reading(kind, self.instead, self.values)
        return self.model.read(reading, self.gamma), reading.matrix(self.given)

    @property
    def has_truth(self) -> bool:
        return self.given.name == "x_true"

    def truth(self, kind: Field) -> Truth:
        if not self.has_truth:
            return best_fit(self.read, kind)
        if kind is RATIONALS and not (self.values or self.gamma or self.instead.keys() & self.model.tables.keys()):
            return Truth(self.model.rational, Reading(kind, self.instead).matrix(self.given))
        return Truth(*self.read(kind))


def read_given(model: Model, x_true: object, y_exact: TableLike | None) -> Table:
    if (x_true is None) == (y_exact is None):
        raise InputError("Give either x_true, or else the exact data y_exact.")
    require_model(model)
    return model.per_unknown("x_true", x_true) if y_exact is None else model.per_row("y_exact", y_exact)


def pose(
    model: Model,
    x_true: object,
    at: object = None,
    arithmetic: str = "exact",
    digits: object = 30,
    tolerance: object = TOLERANCE,
    y_exact: TableLike | None = None,
    gamma: ScalarLike | None = None,
) -> Problem:
    """Check what a user gave, and refuse a problem that is too large for its arithmetic."""
    truth = read_given(model, x_true, y_exact)
    model = with_distinct_unknowns(model, truth)
    if arithmetic not in ("exact", "float"):
        raise InputError(f'The arithmetic {arithmetic!r} is not known. Use "exact" or "float".')
    if model.noise.no_limit:
        raise OtherOrderError(model.noise.no_limit)
    scale = None if gamma is None else Table("gamma", gamma, 1)
    if scale:
        scale.require((1,), "it is one number")
    parameters, aliases = symbols_of([truth, *model.tables.values(), *filter(None, [scale])])
    point = None if at is None else read_point(at, parameters)
    precision = count("digits", digits, 10, caps.PRECISION), positive("tolerance", tolerance)
    problem = Problem(
        model, truth, "float" if arithmetic == "float" else "exact", *precision, parameters, aliases, point, gamma=scale
    )
    kinks = model.kink_count * (not scale)
    if problem.arithmetic == "exact":
        check_exact_size(model.p, problem.tables, kinks)
    elif parameters:
        raise InputError("Floats take no symbols. Put numbers in their place, or use exact arithmetic.")
    else:
        check_float_size(model.n, model.p, kinks)
    return problem
