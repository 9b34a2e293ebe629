"""Refuse a derivation in which a rank or a sign hangs on the last digits of a float.

Short decimals and simple fractions are what the user typed. Floats with many digits are computed, and carry
rounding. The problem is derived again with those nudged each way, and with specks read as zero. A sign that
rounding decides then flips, and a rank that it decides shows as a system whose solution swings.
"""

import random
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from flint import fmpq

from bvmsym.algebra.field import Entries
from bvmsym.algebra.matrix import Matrix, stack
from bvmsym.errors import BvmError, RoundingError
from bvmsym.model.floats import rounding_reach
from bvmsym.model.table import Table
from bvmsym.theory.analysis import Analysis

SAME_UNITS = ("x_true", "x0")
SWING = 0.25

Derive = Callable[[Mapping[str, Entries]], Analysis]


@dataclass(frozen=True)
class Suspect:
    table: Table
    place: tuple[int, ...]
    value: Any
    is_speck: bool
    """Whether it is no larger than the rounding of the entries beside it."""


@dataclass(frozen=True, eq=False)
class Outcome:
    """What a derivation decided, and solutions whose size shows how near each rank is to dropping."""

    result: Analysis | BvmError
    decisions: object
    gauges: list[Any]

    def differs(self, other: "Outcome") -> bool:
        if self.decisions != other.decisions:
            return True
        return any(abs(a - b) > SWING * a for a, b in zip(self.gauges, other.gauges, strict=True))


def guarded(derive: Derive, tables: list[Table]) -> Analysis:
    """`derive({})`, unless other readings of the floats, given to `derive` by table, would change a decision."""
    suspects = _suspects(tables)
    if not suspects:
        return derive({})
    given = _outcome(derive, {})

    def hangs(values: set[float]) -> bool:
        some = [suspect for suspect in suspects if abs(suspect.value) in values]
        return any(given.differs(_outcome(derive, _nudged(some, way))) for way in (1, -1))

    values = list(dict.fromkeys(abs(suspect.value) for suspect in suspects))
    if hangs(set(values)):
        while len(values) > 1:
            halves = values[: len(values) // 2], values[len(values) // 2 :]
            values = halves[0] if hangs(set(halves[0])) else halves[1]
        culprit = next(suspect for suspect in suspects if abs(suspect.value) == values[0])
        fault = "may be a rounded zero" if culprit.is_speck else "carries rounding in its last digits"
        raise RoundingError(
            f"A rank or a sign hangs on a float's rounding: {culprit.table.label(culprit.place)} is "
            f"{culprit.value!s}, which {fault}.\n"
            'Give the exact value, as an integer, a Fraction or a string such as "1/3" or "1e-17".'
        )
    if isinstance(given.result, BvmError):
        raise given.result
    return given.result


def _suspects(tables: list[Table]) -> list[Suspect]:
    """The computed floats, specks first."""
    suspects = []
    for table in filter(lambda table: table.noisy, tables):
        beside = [other for other in tables if other is table or {table.name, other.name} <= set(SAME_UNITS)]
        size = max(abs(value) for other in beside for value in other.exact.flat if isinstance(value, fmpq))
        for place, value in table.noisy:
            suspects.append(
                Suspect(table, place, value, float(abs(table.exact[place]) / size) <= rounding_reach(value))
            )
    return sorted(suspects, key=lambda suspect: not suspect.is_speck)


def _nudged(suspects: list[Suspect], way: int) -> dict[str, Entries]:
    """Floats of equal size move alike, so that ties and symmetries between copies of one float survive."""
    tables: dict[str, Entries] = {}
    for suspect in suspects:
        if suspect.table.name not in tables:
            tables[suspect.table.name] = suspect.table.exact.copy()
        entries, size = tables[suspect.table.name], abs(suspect.value)
        places = 10 ** (2 - int(np.log10(rounding_reach(size))))
        step = fmpq(random.Random(float(size).hex()).randint(30, 300) * (1 if hash(size) % 7 % 2 else -1), places)
        entries[suspect.place] *= 0 if suspect.is_speck and way > 0 else 1 + way * step
    return tables


def _outcome(derive: Derive, instead: Mapping[str, Entries]) -> Outcome:
    try:
        return outcome(derive(instead))
    except BvmError as error:
        return Outcome(error, type(error), [])


def outcome(analysis: Analysis) -> Outcome:
    problem, faces = analysis.problem, analysis.faces
    A = problem.setting.A
    decisions = (
        *(mask.tolist() for mask in (analysis.solution.active, problem.Z, faces.levels, faces.leading_blocks())),
        faces.dims,
        analysis.construction.applies and analysis.construction.dims,
        analysis.construction.verdict(False),
        analysis.construction.verdict(True),
    )
    systems = [A, faces.F0.equations, faces.F3.equations, faces.F1.equations]
    if problem.setting.P is not None or A.field.exact:  # otherwise `near_tie` judges the curvature
        systems.append(stack(faces.F1.equations, analysis.solution.B))
    ranks = [system.rank for system in systems]
    return Outcome(analysis, (decisions, ranks), [gauge for system in systems for gauge in _gauges(system)])


def _gauges(M: Matrix) -> list[Any]:
    """Sizes that change little under a nudge, unless M is near a lower rank or an unknown is nearly determined.

    They come from projecting a fixed, generic vector on the rows: the weights, and each entry of what is left.
    """
    rows = M[M.independent_rows()]
    generic = Matrix.of(M.field, random.Random(0).sample(range(10**5, 10**6), M.width))
    weights = rows.T.divide(generic) if rows.height == rows.width else (rows @ rows.T).divide(rows @ generic)
    left = generic - rows.T @ weights
    return [abs(value.evalf(15)) for value in stack(weights.T @ weights, left).to_sympy()]
