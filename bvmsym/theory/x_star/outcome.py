"""What a derivation decided, in a form that two derivations can be compared by."""

import random
from dataclasses import dataclass

import numpy as np
import sympy

from bvmsym.algebra.matrix import Matrix, stack
from bvmsym.errors import BvmError
from bvmsym.theory.geometry import Geometry

SWING = 0.25


@dataclass(frozen=True, eq=False)
class Outcome:
    """What a derivation decided, and solutions whose size shows how near each rank is to dropping."""

    decisions: object
    gauges: list[sympy.Expr]

    def differs(self, other: "Outcome") -> bool:
        if self.decisions != other.decisions:
            return True
        return any(abs(a - b) > SWING * a for a, b in zip(self.gauges, other.gauges, strict=True))


def outcome(geometry: Geometry | BvmError) -> Outcome:
    if isinstance(geometry, BvmError):
        return Outcome(type(geometry), [])
    geometry = geometry.lifted or geometry
    truth, faces = geometry.truth, geometry.faces
    A = truth.equations
    decisions = (
        *(
            mask.tolist()
            for mask in (geometry.solution.active, truth.Z & truth.is_fitted, faces.levels, faces.leading_blocks())
        ),
        faces.dims,
        geometry.construction.applies and geometry.construction.dims,
        geometry.construction.verdict(False),
        geometry.construction.verdict(True),
    )
    systems = [A, faces.F0.equations, faces.F3.equations, faces.F1.equations]
    if truth.model.P is not None or A.field.exact:  # otherwise `near_tie` judges the curvature
        systems.append(stack(faces.F1.equations, geometry.solution.B))
    ranks = [system.rank for system in systems]
    if not (truth.is_fitted or A.field.exact):  # an inexact ∇f is a sum of constraints, and its ties are judged apart
        systems = [truth.model.A, *systems[4:]]
    rows = [system[system.independent_rows()] for system in systems]
    gauges: list[list[sympy.Expr]] = []
    for own in rows:  # where no constraint binds, the systems are all one
        twins = (
            found for other, found in zip(rows, gauges, strict=False) if np.array_equal(own.entries, other.entries)
        )
        gauges.append(next(twins, []) or _gauges(own))
    return Outcome((decisions, ranks), [gauge for found in gauges for gauge in found])


def _gauges(rows: Matrix) -> list[sympy.Expr]:
    """Sizes that change little under a nudge, unless the rows are near a lower rank or an unknown is nearly determined.

    They come from projecting a fixed, generic vector on the rows: the weights, and each entry of what is left.
    """
    generic = Matrix.of(rows.field, random.Random(0).sample(range(10**5, 10**6), rows.width))
    weights = rows.T.divide(generic) if rows.height == rows.width else (rows @ rows.T).divide(rows @ generic)
    left = generic - rows.T @ weights
    return [abs(value.evalf(15)) for value in stack(weights.T @ weights, left).to_sympy()]
