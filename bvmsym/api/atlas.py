"""`atlas`."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from bvmsym.api.derivation import Derivation
from bvmsym.errors import InputError
from bvmsym.formulas.piecewise import of_parameters
from bvmsym.frozen import extended
from bvmsym.inputs.given import PointLike, TableLike
from bvmsym.inputs.table import Table
from bvmsym.model.model import Model
from bvmsym.present.atlas import case_law, cases_document
from bvmsym.present.documents.document import Document
from bvmsym.present.shown import Shown
from bvmsym.theory.atlas import chart
from bvmsym.theory.parameters.points import read_point

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Case(Shown, chart.Case):
    """One case of an atlas. Its derivation is worked out on first use."""

    number: int
    """As the table and the map count it, from 1."""

    @cached_property
    def derivation(self) -> Derivation | None:
        """In the symbols. None where the problem is refused."""
        return None if isinstance(self.outcome, str) else extended(Derivation, self.outcome)

    @property
    def reason(self) -> str | None:
        """Why there is no derivation."""
        return self.outcome if isinstance(self.outcome, str) else None

    @property
    def law(self) -> str | None:
        """The kinds of its limit's factors at c = 0, by scale, such as "γ: half-normal; σ: Normal"."""
        return None if self.reason else case_law(self)

    def document(self) -> Document:
        return cases_document([self], self.number)


class Atlas(Shown, Sequence[Case]):
    """Disjoint cases that cover the parameter space. It shows as a table."""

    def __init__(self, found: chart.Chart) -> None:
        self._cases = tuple(extended(Case, case, number=k + 1) for k, case in enumerate(found.cases))
        self._chart, self.parameters = replace(found, cases=self._cases), found.family.parameters

    def __len__(self) -> int:
        return len(self._cases)

    def __getitem__(self, index: Any) -> Any:
        return self._cases[index]

    def at(self, values: PointLike) -> Case:
        """The case that holds a point, such as {a: 3}."""
        return self._cases[self._chart.index(values)]

    def vectorise(self, result: Callable[[Derivation], Any] = lambda d: d.x_star) -> Callable[..., Any]:
        """x*, or another result of each case, as one NumPy function of the parameters. It is NaN in refused cases."""
        cases = [(case.condition, result(case.derivation)) for case in self if case.derivation is not None]
        if len({getattr(value, "shape", ()) for _, value in cases}) != 1:
            raise InputError("That result needs one shape in every case. Use one case's derivation.vectorise.")
        return of_parameters(cases, self.parameters)

    def plot(self, point: PointLike | None = None, view: TableLike | None = None) -> "Figure":
        """A labelled map, for one or two parameters. `point` is marked, and `view` gives each axis's (low, high)."""
        from bvmsym.present.figures.scenes import figure_of
        from bvmsym.present.scenes.atlas import atlas_scene, default_view
        from bvmsym.present.scenes.marks import INK, Dot

        if (size := len(self.parameters)) > 2:
            raise InputError(f"A map needs one or two parameters, and this atlas has {size}. Show it as a table.")
        marked = None if point is None else [float(value) for value in read_point(point, self.parameters).values()]
        scene = atlas_scene(
            self._chart, default_view(self._chart, marked) if view is None else Table("view", view, 2).floats
        )
        star = [] if marked is None else [Dot(np.array([*marked, 0][:2]), "star", INK, 13)]
        return figure_of([replace(scene, marks=[*scene.marks, *star])], 7.0, 2.0 if size == 1 else 5.0)

    def document(self) -> Document:
        return cases_document(self._chart.cases)


def atlas(
    model: Model, x_true: TableLike | None = None, bounds: object = None, *, y_exact: TableLike | None = None
) -> Atlas:
    """Split the parameter space exactly into cases, lower-dimensional ones included.

    Parameters
    ----------
    model : a `Model` with a quadratic prior, which may have kinks. Symbols may enter its x0 or q affinely.
    x_true : it may hold symbols too.
    y_exact : instead, the exact data. With Gaussian noise the atlas covers those that the model cannot fit too.
    bounds : {a: (lower, upper)}, or linear SymPy inequalities. The symbols' own assumptions always apply.
    """
    return Atlas(chart.chart(model, x_true, bounds, y_exact))
