"""The line at which the paper's construction fails."""

from dataclasses import dataclass

import numpy as np
import sympy

from bvmsym.algebra.cones.cone import facets
from bvmsym.algebra.matrix import Matrix, beside
from bvmsym.laws.named import NamedLaw
from bvmsym.limit.components import Factorisation
from bvmsym.limit.functional import Marginal
from bvmsym.teaching.steps.checks import Forcing, forcing, require
from bvmsym.teaching.steps.substitution import Series, Substituted, substituted, unknowns
from bvmsym.theory.blocks import DATA_SLOPE, NESTED, Block
from bvmsym.theory.geometry import Geometry


@dataclass(frozen=True)
class Interval:
    """What two bounds leave a coordinate before the limit."""

    coordinate: sympy.Symbol
    ends: tuple[Series, Series]

    @property
    def length(self) -> Series:
        low, high = self.ends
        return {size: high.get(size, sympy.S.Zero) - low.get(size, sympy.S.Zero) for size in low | high}


@dataclass(frozen=True)
class Collapse:
    """A positive sum of unknowns is of a smaller scale than the paper gives some of them."""

    misjudged: list[int]
    forcing: Forcing
    """Its constraints are unknowns."""
    total: Substituted
    level: Block
    is_lost: bool
    """Whether the paper has too few directions of that scale."""
    interval: Interval | None
    laws: tuple[NamedLaw | None, NamedLaw | None]
    """Of that sum over its scale at c = 0 and ξ = 0: the paper's, and the true one."""


def collapses(geometry: Geometry) -> list[Collapse]:
    """From the smallest true scale."""
    law, unit = geometry.transform.law, geometry.solution.B.identity(geometry.solution.B.height)
    values, places, found = unknowns(law), geometry.transform.S_star, []
    true = np.array([NESTED.index(Block(k)) for k in geometry.faces.leading_blocks()[places]], dtype=int)
    papers = np.array([NESTED.index(values[i].level or Block(0)) for i in places], dtype=int)
    for rank, level in enumerate(NESTED[:-1]):
        among, wrong = places[true <= rank], ((true == rank) & (papers > rank))[true <= rank]
        larger = beside(*(law.basis.blocks[block] for block in NESTED[rank + 1 :]))
        if (why := forcing(unit[among], wrong, larger.T.null_space.T)) is None:
            continue
        held = among[why.constraints]
        w = Matrix.of(unit.field, why.weights).scattered(held, unit.height)
        (total,) = substituted(law, w.T)
        require(total.level is not None and total.level not in NESTED[rank + 1 :], unit.field, "the collapse of V*")
        xi = (sympy.S.Zero,) * len(law.xi)
        paper, right = (Marginal(Factorisation(own, sympy.S.Zero, xi), w).form for own in (law, geometry.limit))
        interval = _interval([values[i] for i in among[wrong]], law.u) if len(held) == wrong.sum() == 2 else None
        is_lost = geometry.faces.dims[level] > law.basis.dims[level]
        own = Forcing(held, why.weights, [])
        found.append(Collapse(among[wrong].tolist(), own, total, level, is_lost, interval, (paper, right)))
    return found


def _interval(pair: list[Substituted], v: tuple[sympy.Symbol, ...]) -> Interval | None:
    """Where both have their largest term in one coordinate."""
    held = set(v) & set().union(*(value.steps[value.scale].free_symbols for value in pair))
    if len(held) != 1:
        return None
    (coordinate,) = held
    ends = {}
    for value in pair:
        slope = value.steps[value.scale].coeff(coordinate)
        if not slope.is_number:
            return None
        smaller = list(value.over(value.scale).items())[1:]
        ends[bool(slope < 0)] = {size: sympy.expand(-form / slope) for size, form in smaller}
    return Interval(coordinate, (ends[False], ends[True])) if len(ends) == 2 else None


@dataclass(frozen=True)
class Dropped:
    """V* lets one coordinate of block 2 grow alone, and an unknown then turns negative."""

    unknown: int
    coordinate: sympy.Symbol
    value: Substituted
    rate: sympy.Expr


def dropped(geometry: Geometry) -> Dropped | None:
    law = geometry.transform.law
    values, V2 = unknowns(law), law.basis.blocks[DATA_SLOPE]
    for i in geometry.transform.S_star.tolist():
        for j in np.flatnonzero(V2[[i]].signs()[0] < 0) if values[i].level is DATA_SLOPE else ():
            return Dropped(i, law.u[law.basis.places(DATA_SLOPE)][j], values[i], V2[[i], [j]].to_sympy()[0])
    return None


@dataclass(frozen=True)
class Edges:
    """The rows in Z that are no non-negative combination of others. They outnumber their rank."""

    rows: list[int]
    rank: int
    relation: list[sympy.Expr]
    """Weights with which they sum to zero."""


def edges(geometry: Geometry) -> Edges:
    Z = np.flatnonzero(geometry.truth.Z)
    A = geometry.truth.inward_A
    needed = Z[facets(A[Z])]
    relations = A[needed].T.null_space
    require(relations.width, A.field, "the edges of the rows' cone")
    return Edges(needed.tolist(), A[needed].rank, list(relations[:, :1].to_sympy()))
