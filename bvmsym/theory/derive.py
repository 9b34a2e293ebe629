"""From a model and a truth to an analysis and its certificate."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import sympy

from bvmsym.algebra.field import Entries
from bvmsym.algebra.matrix import Matrix
from bvmsym.errors import CertificateError, InputError
from bvmsym.model.reading import Reading
from bvmsym.model.setting import Setting
from bvmsym.model.size import check_exact_size
from bvmsym.model.specification import Model, require_model
from bvmsym.model.table import Table
from bvmsym.theory.analysis import Analysis, analyse
from bvmsym.theory.certificate.claimed import without_roots
from bvmsym.theory.certificate.proof import Certificate
from bvmsym.theory.problem import Problem
from bvmsym.theory.rounding import guarded


@dataclass(frozen=True, eq=False)
class Derived:
    model: Model
    x_true: Table
    analysis: Analysis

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
        )

    def functional_row(self, w: Any) -> tuple[Matrix, sympy.Expr]:
        """w in the field, and any common irrational factor that it had."""
        field = self.analysis.problem.setting.field
        try:
            values, length = without_roots(list(self.model.per_unknown("w", w).to_sympy()), field, "")
        except CertificateError:
            raise InputError("w must be rational, or a multiple of a rational vector.") from None
        return Matrix.of(field, values), length

    def require_numbers(self) -> None:
        for table in (self.x_true, *self.model.tables.values()):
            _ = table.expressions and table.floats

    def _read(self) -> tuple[Setting, Matrix]:
        reading = Reading()
        return self.model.read(reading), reading.matrix(self.x_true)


def derive(model: Model, x_true: Any) -> Derived:
    truth = require_model(model).per_unknown("x_true", x_true)
    tables = [truth, *model.tables.values()]
    check_exact_size(model.p, tables)

    def attempt(instead: Mapping[str, Entries]) -> Analysis:
        reading = Reading(instead=instead)
        setting = model.read(reading) if instead.keys() & model.tables.keys() else model.rational
        return analyse(Problem(setting, reading.matrix(truth)))

    return Derived(model, truth, guarded(attempt, tables))
