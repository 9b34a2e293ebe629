"""The KKT system, solved by guessing which bounds bind.

Each guess mends what the last one broke. Of the possible mends it takes those that are right, so the search is short.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import product

import numpy as np
import sympy

from bvmsym.algebra.matrix import Matrix, affine, beside, stack
from bvmsym.arrays import Indices, Mask
from bvmsym.formulas.terms import gradient
from bvmsym.teaching.steps.checks import Forcing, forcing, require, vanishes
from bvmsym.theory.geometry import Geometry
from bvmsym.theory.parameters.conditions import nonnegative_where

Equation = tuple[sympy.Expr, sympy.Expr]
LISTED = 4  # bounds and kinks that may bind or not, up to which a problem with symbols lists every case


@dataclass(frozen=True)
class Trial:
    bound: Mask
    sides: Indices
    """For each kink, the sign that it is given, or 0 where x is put on it."""
    eliminated: list[Equation]
    """The free unknowns in the multipliers, where stationarity gives them."""
    equations: list[Equation]
    """What is then left to solve."""
    x: list[sympy.Expr] | None
    """None where they have no solution."""
    multipliers: list[Equation]
    """Those that the equations hold, with their values."""
    is_unique: bool
    last: list[tuple[sympy.Symbol, sympy.Expr, sympy.Expr]]
    """The multiplier of each bound on one unknown, as a formula in the others, and as a value."""
    broken: list[Equation]
    """Each form that should not be negative, with its value."""
    falls: list[sympy.Expr] | None
    """Where there is no solution, a direction along which g falls without end."""
    condition: sympy.Basic
    """What the symbols need for this case."""


@dataclass(frozen=True, eq=False)
class Search:
    geometry: Geometry

    @cached_property
    def forced(self) -> Mask:
        """The bounds that bind at every point that fits the data."""
        forced = self.geometry.solution.active.copy()
        forced[forced] = self.geometry.faces.F3.vanishing
        return forced

    @cached_property
    def forcing(self) -> Forcing | None:
        """Why they do. Its constraints count from among them."""
        rows = self.geometry.truth.model.C[self.forced]
        return forcing(rows, np.ones(rows.height, dtype=bool), self.geometry.truth.equations)

    @property
    def x_is_given(self) -> bool:
        """Where the data leave one point, or g is not quadratic, x* is checked and not solved for."""
        return self.geometry.truth.model.P is None or not self.geometry.faces.F3.dimension

    @cached_property
    def trials(self) -> list[Trial]:
        """The last is right."""
        solution, multipliers, model = self.geometry.solution, self.geometry.multipliers, self.geometry.truth.model
        heights = affine(model.K, solution.x_star, -model.k).signs()[:, 0].astype(int)
        bound, sides, found = self.forced, np.ones(model.K.height, dtype=int), []
        if self.x_is_given:
            return [_Guess(self, solution.active, heights, True).trial()]
        while (broken := (guess := _Guess(self, bound, sides)).broken).any():
            found.append(guess.trial())
            binds, turns = broken[: len(bound)] & solution.active, broken[len(bound) :] & (sides != heights)
            if not (binds.any() or turns.any()):
                bound, sides = solution.active, heights
                break
            bound, sides = bound | binds, np.where(turns, heights, sides)
        if multipliers.kappa is not None:
            sides = np.where((multipliers.kappa - Matrix.of(model.field, sides.tolist())).nonzero_rows(), 0, sides)
        return [*found, _Guess(self, bound | multipliers.zeta.nonzero_rows(), sides, True).trial()]

    def other_cases(self) -> Iterator[Trial]:
        """With symbols, the guesses that were not tried, and are right for some values."""
        model, free = self.geometry.truth.model, np.flatnonzero(~self.forced)
        if not model.field.has_parameters or self.x_is_given or len(free) + model.K.height > LISTED:
            return
        tried = {(*trial.bound.tolist(), *trial.sides.tolist()) for trial in self.trials}
        for choice in product(*[(False, True)] * len(free), *[(1, 0, -1)] * model.K.height):
            bound, sides = self.forced.copy(), np.array(choice[len(free) :], dtype=int)
            bound[free] = choice[: len(free)]
            guess = _Guess(self, bound, sides)
            if (*bound.tolist(), *sides.tolist()) not in tried and guess.solved is not None:
                trial = guess.trial()
                yield from [trial] * (trial.condition != sympy.false)


class _Guess:
    """Px + q = Rᵀμ and Rx = levels, once the bounds on single unknowns have fixed those."""

    def __init__(self, search: Search, bound: Mask, sides: Indices, is_right: bool = False) -> None:
        self.search, self.bound, self.sides, self.is_right = search, bound, sides, is_right
        geometry = self.geometry = search.geometry
        model, system, x_star = geometry.truth.model, geometry.system, geometry.solution.x_star
        C, K, on, p = model.C, model.K, sides == 0, x_star.height
        single = np.flatnonzero(bound & (C.pattern.sum(axis=1) == 1))
        self.fixed, first = np.unique(C.pattern[single].argmax(axis=1), return_index=True)
        self.single, self.free = single[first], np.setdiff1d(np.arange(p), self.fixed)
        self.others = np.setdiff1d(np.flatnonzero(bound), self.single)
        self.R = stack(geometry.truth.equations, C[self.others], -K[on])
        self.levels = stack(geometry.truth.equations @ x_star, model.d[self.others], -model.k[on])
        self.mu = [*system.lam, *(system.zeta[i] for i in self.others), *(system.kappa[k] for k in np.flatnonzero(on))]
        self.pivots = C.like(C.entries[self.single, self.fixed])
        self.start = (model.d[self.single] / self.pivots).scattered(self.fixed, p)
        self.P = C.zeros(p, p) if search.x_is_given or model.P is None else model.P
        slope = geometry.solution.smooth_slope(K) if search.x_is_given else gradient(model.g, C.zeros(p))
        self.q = affine(K.T, Matrix.of(K.field, sides.tolist()), slope)

    @cached_property
    def system(self) -> tuple[Matrix, Matrix]:
        """On the free unknowns and then μ."""
        P, R, free = self.P, self.R, self.free
        left = stack(beside(P[free, free], -R[:, free].T), beside(R[:, free], R.zeros(R.height, R.height)))
        return left, stack(-affine(P, self.start, self.q)[free], affine(-R, self.start, self.levels))

    @cached_property
    def solved(self) -> Matrix | None:
        left, right = self.system
        multipliers, x_star = self.geometry.multipliers, self.geometry.solution.x_star
        kappa = x_star[:0] if multipliers.kappa is None else multipliers.kappa[self.sides == 0]
        own = stack(x_star[self.free], multipliers.lam, multipliers.zeta[self.others], kappa)
        if self.is_right:
            require(vanishes(affine(left, own, -right)), left.field, "the KKT system")
            return own
        found = left.solve(right)
        return found if found is not None and vanishes(affine(left, found, -right)) else None

    @property
    def x(self) -> Matrix:
        assert self.solved is not None
        return self.start + self.solved[: len(self.free)].scattered(self.free, self.start.height)

    @cached_property
    def falls(self) -> Matrix:
        flat = stack(self.P, self.R, self.geometry.truth.model.C[self.single]).null_space
        return -flat @ (flat.T @ self.q)

    @cached_property
    def room(self) -> Matrix:
        """Of each bound, and of each kink on its side. With no solution, how fast each grows as g falls."""
        model = self.geometry.truth.model
        sides = Matrix.of(model.field, self.sides.tolist())
        rows, levels = stack(model.C, model.K * sides), stack(model.d, model.k * sides)
        return rows @ self.falls if self.solved is None else affine(rows, self.x, -levels)

    @property
    def broken(self) -> Mask:
        return ~self.room.nonnegative()[:, 0] | (self.solved is None and not (self.room.signs() < 0).any())

    def trial(self) -> Trial:
        model, n = self.geometry.truth.model, len(self.free)
        kinks = (side * form for side, form in zip(self.sides.tolist(), model.written_kinks(), strict=True))
        forms, room = [*map(model.slack, range(model.C.height)), *kinks], self.room.to_sympy()
        broken = [(forms[i], room[i]) for i in np.flatnonzero(self.room.signs()[:, 0] < 0)]
        given = self.bound, self.sides, *self._equations()
        if self.solved is None:
            return Trial(*given, None, [], False, [], broken, list(self.falls.to_sympy()), sympy.true)
        held = set().union(*(left.free_symbols for left, _ in (*given[3], *((b, a) for a, b in given[2]))))
        mu, zeta = self.solved[n:], beside(-self.R.T, affine(self.P, self.x, self.q))[self.fixed] / self.pivots
        values = affine(zeta[:, :-1], mu, zeta[:, -1:])
        if self.is_right:
            own = self.geometry.multipliers.zeta[self.single]
            require(not broken and vanishes(values - own), model.field, "the KKT system")
        names, formulas = [self.geometry.system.zeta[i] for i in self.single], zeta.times([*self.mu, sympy.S.One])
        held |= set().union(*(formula.free_symbols for formula in formulas if self.is_right))
        return Trial(
            *given,
            list(self.x.to_sympy()),
            [(name, value) for name, value in zip(self.mu, mu.to_sympy(), strict=True) if name in held],
            self._is_unique(held),
            list(zip(names, formulas, values.to_sympy(), strict=True)),
            broken,
            None,
            self._condition(zeta, values) if model.field.has_parameters else sympy.true,
        )

    def _is_unique(self, held: set[sympy.Symbol]) -> bool:
        loose = self.system[0].null_space.nonzero_rows()
        places = [not self.search.x_is_given] * len(self.free) + [name in held for name in self.mu]
        return not loose[places].any()

    def _equations(self) -> tuple[list[Equation], list[Equation]]:
        (left, right), n, one = self.system, len(self.free), sympy.S.One
        x = [self.geometry.truth.model.x[j] for j in self.free]
        eliminated: list[Equation] = []
        if self.search.x_is_given:
            rows, levels = beside(-left[:n, n:], right.zeros(n)).times([*self.mu, one]), -right[:n]
        elif left[:n, :n].rank == n:
            free = left[:n, :n].divide(beside(-left[:n, n:], right[:n]))
            eliminated = list(zip(x, free.times([*self.mu, one]), strict=True))
            whole = free.scattered(self.free, self.start.height) + beside(self.R.T - self.R.T, self.start)
            rows, levels = (self.R @ whole).times([*self.mu, one]), self.levels
        else:
            rows, levels = left.times([*x, *self.mu]), right
        unknown = {*x, *self.mu}
        pairs = ((-a, -b) if _is_negated(a) else (a, b) for a, b in zip(rows, levels.to_sympy(), strict=True))
        return eliminated, list(dict.fromkeys((a, b) for a, b in pairs if a.free_symbols & unknown or a != b))

    def _condition(self, zeta: Matrix, values: Matrix) -> sympy.Basic:
        """From the signs that no choice among the solutions can change."""
        assert self.solved is not None
        n, first = len(self.free), len(self.free) + self.geometry.truth.equations.height
        loose, kinks = self.system[0].null_space, first + len(self.others)
        sure, slopes = ~loose.nonzero_rows(), self.solved[kinks:]
        needed = [values[~(zeta[:, :-1] @ loose[n:]).nonzero_rows()], self.solved[first:kinks][sure[first:kinks]]]
        needed += [(slopes.ones(slopes.height) + side)[sure[kinks:]] for side in (slopes, -slopes)]
        return nonnegative_where(stack(self.room, *needed).to_sympy()) if sure[:n].all() else sympy.true


def _is_negated(form: sympy.Expr) -> bool:
    return all(term.could_extract_minus_sign() for term in sympy.Add.make_args(form))
