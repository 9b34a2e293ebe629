"""Refuse a derivation in which a rank or a sign hangs on the last digits of a float.

Short decimals and simple fractions are what the user typed. Floats with many digits are computed, and carry
rounding. The problem is derived again with those nudged each way, and with the tiniest read as zero. A sign that
rounding decides then flips, and a rank that it decides shows as a system whose solution swings.
"""

import random
from dataclasses import dataclass, replace

import numpy as np
from flint import fmpq

from bvmsym.algebra.fields.field import Entries
from bvmsym.errors import BvmError, RoundingError
from bvmsym.inputs.floats import rounding_reach
from bvmsym.inputs.table import Table
from bvmsym.theory.geometry import Geometry
from bvmsym.theory.problem import Problem
from bvmsym.theory.x_star.find import find_x_star
from bvmsym.theory.x_star.outcome import Outcome, outcome

SAME_UNITS = ("x_true", "x0")


@dataclass(frozen=True)
class Suspect:
    table: Table
    place: tuple[int, ...]
    value: float
    may_be_zero: bool
    """Whether it is no larger than the rounding of the entries beside it."""


def check_rounding(problem: Problem, result: Geometry | BvmError) -> None:
    """Refuse the problem's result, or its refusal, where another reading of its floats would change a decision."""
    suspects = _suspects(problem.tables) if problem.arithmetic == "exact" else []
    if not suspects:
        return
    given = outcome(result)

    def hangs(values: set[float]) -> bool:
        some = [suspect for suspect in suspects if abs(suspect.value) in values]
        return any(given.differs(_outcome(replace(problem, instead=_nudged(some, way)))) for way in (1, -1))

    values = list(dict.fromkeys(abs(suspect.value) for suspect in suspects))
    if hangs(set(values)):
        while len(values) > 1:
            halves = values[: len(values) // 2], values[len(values) // 2 :]
            values = halves[0] if hangs(set(halves[0])) else halves[1]
        culprit = next(suspect for suspect in suspects if abs(suspect.value) == values[0])
        fault = "may be a rounded zero" if culprit.may_be_zero else "carries rounding in its last digits"
        raise RoundingError(
            f"A rank or a sign hangs on a float's rounding: {culprit.table.label(culprit.place)} is "
            f"{culprit.value!s}, which {fault}.\n"
            'Give the exact value, as an integer, a Fraction or a string such as "1/3" or "1e-17".'
        )


def _suspects(tables: list[Table]) -> list[Suspect]:
    """The computed floats, with those that may be zero first."""
    suspects = []
    for table in filter(lambda table: table.noisy, tables):
        beside = [other for other in tables if other is table or {table.name, other.name} <= set(SAME_UNITS)]
        size = max(abs(value) for other in beside for value in other.exact.flat if isinstance(value, fmpq))
        for place, value in table.noisy:
            suspects.append(
                Suspect(table, place, value, float(abs(table.exact[place]) / size) <= rounding_reach(value))
            )
    return sorted(suspects, key=lambda suspect: not suspect.may_be_zero)


def _nudged(suspects: list[Suspect], way: int) -> dict[str, Entries]:
    """Floats of equal size move alike, so that ties and symmetries between copies of one float survive."""
    tables: dict[str, Entries] = {}
    for suspect in suspects:
        if suspect.table.name not in tables:
            tables[suspect.table.name] = suspect.table.exact.copy()
        entries, size = tables[suspect.table.name], abs(suspect.value)
        places = 10 ** (2 - int(np.log10(rounding_reach(size))))
        step = fmpq(random.Random(float(size).hex()).randint(30, 300) * (1 if hash(size) % 7 % 2 else -1), places)
        entries[suspect.place] *= 0 if suspect.may_be_zero and way > 0 else 1 + way * step
    return tables


def _outcome(problem: Problem) -> Outcome:
    try:
        geometry = find_x_star(problem)
        geometry.require_four_scales()
        return outcome(geometry)
    except BvmError as refusal:
        return outcome(refusal)
