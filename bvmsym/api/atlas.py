"""`atlas`."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import sympy

from bvmsym.api.derivation import Derivation
from bvmsym.errors import InputError
from bvmsym.formulas.piecewise import of_parameters
from bvmsym.frozen import extended
from bvmsym.model.model import Model
from bvmsym.present.documents.document import Document
from bvmsym.present.shown import Shown

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from bvmsym.theory.atlas import chart as records


class Case(Shown):
    """One case of an atlas. Its derivation is worked out on first use."""

    def __init__(self, case: "records.Case", number: int) -> None:
        self._case = case
        self.number = number
        """As the table and the map count it, from 1."""

    @property
    def condition(self) -> sympy.Basic:
        return self._case.condition

    @property
    def dimension(self) -> int:
        """0 for a point, 1 for a segment, and so on."""
        return self._case.dimension

    @property
    def point(self) -> dict[sympy.Symbol, sympy.Expr]:
        """Parameter values inside the case."""
        return dict(self._case.point)

    @cached_property
    def derivation(self) -> Derivation | None:
        """In the symbols. None where the problem is refused."""
        return None if isinstance(self._case.outcome, str) else extended(Derivation, self._case.outcome)

    @property
    def reason(self) -> str | None:
        """Why there is no derivation."""
        return self._case.outcome if isinstance(self._case.outcome, str) else None

    def document(self) -> Document:
        from bvmsym.present.atlas import cases_document

        return cases_document([self._case], self.number)


class Atlas(Shown, Sequence[Case]):
    """Disjoint cases that cover the parameter space. It shows as a table."""

    def __init__(self, chart: "records.Chart") -> None:
        self._chart, self.parameters = chart, chart.family.parameters
        self._cases = [Case(case, k + 1) for k, case in enumerate(chart.cases)]

    def __len__(self) -> int:
        return len(self._cases)

    def __getitem__(self, index: Any) -> Any:
        return self._cases[index]

    def at(self, values: Any) -> Case:
        """The case that holds a point, such as {a: 3}."""
        return self._cases[self._chart.index(values)]

    def vectorise(self, result: Callable[[Derivation], Any] = lambda d: d.x_star) -> Callable[..., Any]:
        """x*, or another result of each case, as one NumPy function of the parameters. It is NaN in refused cases."""
        cases = [(case.condition, result(case.derivation)) for case in self if case.derivation is not None]
        if len({getattr(value, "shape", ()) for _, value in cases}) != 1:
            raise InputError("That result needs one shape in every case. Use one case's derivation.vectorise.")
        return of_parameters(cases, self.parameters)

    def plot(self, point: Any = None, view: Any = None) -> "Figure":
        """A labelled map, for one or two parameters. `point` is marked, and `view` gives each axis's (low, high)."""
        from bvmsym.present.figures.atlas import atlas_figure

        return atlas_figure(self._chart, point, view)

    def document(self) -> Document:
        from bvmsym.present.atlas import cases_document

        return cases_document(self._chart.cases)


def atlas(model: Model, x_true: Any, bounds: Any = None) -> Atlas:
    """Split the parameter space exactly into cases, lower-dimensional ones included.

    Parameters
    ----------
    model : a `Model` with a quadratic prior. Symbols may enter its x0 or q affinely.
    x_true : it may hold symbols too.
    bounds : {a: (lower, upper)}, or linear SymPy inequalities. The symbols' own assumptions always apply.
    """
    from bvmsym.theory.atlas.chart import chart

    return Atlas(chart(model, x_true, bounds))
