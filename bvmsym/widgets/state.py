"""The explorer's state: a problem that could be derived, and the settings."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from bvmsym.arrays import Array
from bvmsym.errors import InputError, TooLargeError
from bvmsym.inputs.given import ScalarLike, TableLike
from bvmsym.inputs.table import Table
from bvmsym.model.description import as_python, build, describe, plain
from bvmsym.model.model import Model
from bvmsym.present.scenes.subject import Subject
from bvmsym.theory.blocks import NESTED
from bvmsym.theory.derivation import Derivation, derive
from bvmsym.theory.problem import pose
from bvmsym.widgets.presets import Problem

MOST_UNKNOWNS = 10


@dataclass(frozen=True, eq=False)
class State:
    problem: Problem
    derivation: Derivation
    sigma: float = 0.1
    c: float = 0.5
    xi: float = 0.0
    plane: tuple[int, int] = (0, 1)
    marginal: bool = False
    source: Array | None = None
    """Where exact data were dragged to: a point whose mean they are, and which may lie outside the domain."""

    @property
    def gamma(self) -> float:
        if self.derivation.prior_is_fixed:
            return self.derivation.prior_scale(None)
        return float((self.sigma / self.c) ** 0.5 if self.c else self.sigma ** (1 / 3))

    @property
    def held_c(self) -> float | None:
        return None if self.c or self.derivation.prior_is_fixed else 0.0

    @cached_property
    def subject(self) -> Subject:
        xi, counts = np.full(self.derivation.model.n, self.xi), tuple(self.problem.get("counts", ()))
        own = self.sigma, self.gamma, xi, self.plane, self.marginal
        return Subject(self.derivation, *own, held_c=self.held_c, counts=counts)

    @cached_property
    def data_point(self) -> Array | None:
        """For exact data under the identity link: their `source`, or else the nearest point to x* that has them."""
        truth = self.derivation.geometry.truth
        if truth.is_given or not truth.model.noise.mean.is_Symbol or self.source is not None:
            return self.source
        A, star = truth.model.A.floats, self.derivation.geometry.solution.x_star.floats[:, 0]
        gap = np.array(truth.y_exact, dtype=float) - truth.predictor.floats[:, 0]
        step = np.linalg.lstsq(A, gap)[0]
        return star + step if np.allclose(A @ step, gap) else None

    def with_problem(self, problem: Problem, source: Array | None = None) -> "State":
        other = from_description(problem)
        plane = self.plane if self.derivation.model.p == other.derivation.model.p else other.plane
        return replace(self, problem=other.problem, derivation=other.derivation, plane=plane, source=source)

    def python(self) -> str:
        problem = self.problem
        given = ", ".join(f"{name}={problem[name]!r}" for name in ("x_true", "y_exact", "gamma") if name in problem)
        settings = f"sigma={self.sigma:.6g}, gamma={self.gamma:.12g}, xi={self.xi:g}"
        settings += f", counts={problem['counts']!r}" if "counts" in problem else ""
        plane = f", plane={self.plane}, marginal={self.marginal}" * (self.derivation.model.p > 2)
        c = ", c=0" * (self.held_c is not None)
        return (
            f"from IPython.display import display\n\nimport bvmsym as bvm\n\nmodel = {as_python(problem)}\n"
            f"d = bvm.derive(model, {given})\nsettings = dict({settings})\nprint(d.distance(**settings{c}))\n"
            f"geometry = d.plot_geometry(**settings{plane})\nmagnified = d.plot_magnified(**settings{c})\n"
            f"comparison = d.plot_comparison(**settings{c})\ndisplay(geometry, magnified, comparison)\n"
        )


def from_description(problem: Problem) -> State:
    return initial(build(problem), *map(problem.get, ("x_true", "y_exact", "gamma", "counts")))


def initial(
    model: Model,
    x_true: TableLike | None,
    y_exact: TableLike | None,
    gamma: ScalarLike | None,
    counts: TableLike | None,
) -> State:
    if model.p > MOST_UNKNOWNS or model.n > 10 * MOST_UNKNOWNS:
        raise TooLargeError(
            f"The explorer is for up to {MOST_UNKNOWNS} unknowns and {10 * MOST_UNKNOWNS} rows. Use bvm.derive."
        )
    if model.p < 2:
        raise InputError("The explorer draws a plane, and so needs at least two unknowns.")
    given = [
        Table(name, value, 1)
        for name, value in (("x_true", x_true), ("y_exact", y_exact), ("gamma", gamma))
        if value is not None
    ]
    if any(value.free_symbols for table in (*given, *model.tables.values()) for value in table.expressions):
        raise InputError("The explorer needs numbers, not symbols. It draws the atlas itself.")
    derivation = derive(posed := pose(model, x_true, y_exact=y_exact, gamma=gamma))
    if derivation.geometry.faces.dimension < model.p:
        raise InputError("The explorer draws a domain that has no equalities. Use d.plot_comparison.")
    problem = {**describe(model), "x_true" if posed.has_truth else "y_exact": plain(posed.given)}
    problem |= {} if posed.gamma is None else {"gamma": plain(posed.gamma)[0]}
    problem |= {"counts": list(seen)} if any(seen := derivation.limit_law(counts).counts) else {}
    widest = np.argsort([-NESTED.index(block) for block in derivation.geometry.faces.leading_blocks()], kind="stable")
    first, second = sorted(widest[:2].tolist())
    return State(problem, derivation, plane=(first, second))
