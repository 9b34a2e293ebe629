"""From a model and a truth to an analysis and its certificate."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from bvmsym.algebra.field import Entries
from bvmsym.algebra.matrix import Matrix
from bvmsym.errors import InputError
from bvmsym.model.reading import Reading
from bvmsym.model.setting import Setting
from bvmsym.model.size import check_exact_size
from bvmsym.model.specification import Model
from bvmsym.model.table import Table
from bvmsym.theory.analysis import Analysis, analyse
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

    def _read(self) -> tuple[Setting, Matrix]:
        reading = Reading()
        return self.model.read(reading), reading.matrix(self.x_true)


def derive(model: Model, x_true: Any) -> Derived:
    if not isinstance(model, Model):
        raise InputError(f"The model is a {type(model).__name__}. Build one with Model(A, noise, prior).")
    truth = model.per_unknown("x_true", x_true)
    tables = [truth, *model.tables.values()]
    check_exact_size(model.p, tables)

    def attempt(instead: Mapping[str, Entries]) -> Analysis:
        reading = Reading(instead=instead)
        setting = model.read(reading) if instead.keys() & model.tables.keys() else model.rational
        return analyse(Problem(setting, reading.matrix(truth)))

    return Derived(model, truth, guarded(attempt, tables))
