"""The explorer's state: a problem as plain data, and the settings. It always holds the last one that was good."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from bvmsym.errors import InputError, TooLargeError
from bvmsym.inputs.given import TableLike
from bvmsym.model.description import as_python, build, describe, plain
from bvmsym.model.model import Model
from bvmsym.present.figures.scene import Scene
from bvmsym.theory.blocks import NESTED
from bvmsym.theory.derivation import Derivation, derive
from bvmsym.theory.problem import pose

MOST_UNKNOWNS = 10
PATHS = {"γ = √(σ/c)": "c", "γ = σ^(1/3)": "cube", "γ fixed": "fixed"}


@dataclass(frozen=True, eq=False)
class State:
    problem: dict[str, Any]
    derivation: Derivation
    sigma: float = 0.1
    path: str = "c"
    c: float = 0.5
    fixed_gamma: float = 0.5
    xi: float = 0.0
    plane: tuple[int, int] = (0, 1)
    marginal: bool = False

    @property
    def gamma(self) -> float:
        return {"c": (self.sigma / self.c) ** 0.5, "cube": self.sigma ** (1 / 3), "fixed": self.fixed_gamma}[self.path]

    @cached_property
    def scene(self) -> Scene:
        return Scene(
            self.derivation,
            self.sigma,
            self.gamma,
            np.full(self.derivation.model.n, self.xi),
            self.plane,
            self.marginal,
        )

    def with_problem(self, problem: dict[str, Any]) -> "State":
        other = initial(build(problem), problem["x_true"])
        plane = self.plane if self.derivation.model.p == other.derivation.model.p else other.plane
        return replace(self, problem=other.problem, derivation=other.derivation, plane=plane)

    def python(self) -> str:
        settings = f"sigma={self.sigma:.6g}, gamma={self.gamma:.6g}, xi={self.xi:g}"
        plane = f", plane={self.plane}, marginal={self.marginal}" * (self.derivation.model.p > 2)
        return (
            f"import bvmsym as bvm\n\nmodel = {as_python(self.problem)}\n"
            f"d = bvm.derive(model, x_true={self.problem['x_true']!r})\n"
            f"print(d.distance({settings}))\n"
            f"geometry = d.plot_geometry({settings}{plane})\n"
            f"comparison = d.plot_comparison({settings})\n"
        )


def initial(model: Model, x_true: TableLike) -> State:
    if model.p > MOST_UNKNOWNS or model.n > 10 * MOST_UNKNOWNS:
        raise TooLargeError(
            f"The explorer is for up to {MOST_UNKNOWNS} unknowns and {10 * MOST_UNKNOWNS} rows. Use bvm.derive."
        )
    if model.p < 2:
        raise InputError("The explorer draws a plane, and so needs at least two unknowns.")
    tables = [model.per_unknown("x_true", x_true), *model.tables.values()]
    if any(value.free_symbols for table in tables for value in table.expressions):
        raise InputError("The explorer needs numbers, not symbols. It draws the atlas itself.")
    derivation = derive(pose(model, x_true))
    if derivation.geometry.faces.dimension < model.p:
        raise InputError("The explorer draws a domain that has no equalities. Use d.plot_comparison.")
    widest = np.argsort([-NESTED.index(block) for block in derivation.geometry.faces.leading_blocks()], kind="stable")
    first, second = sorted(widest[:2].tolist())
    return State({**describe(model), "x_true": plain(derivation.problem.given)}, derivation, plane=(first, second))
