"""The paper's other statements, as features for any model."""

from collections.abc import Callable, Iterator, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from bvmsym.model.model import Model
from bvmsym.paper.sections import gaussian
from bvmsym.paper.sections.poisson import Pair
from bvmsym.present.documents.document import Document, Paragraph
from bvmsym.present.printers.text import inline_text
from bvmsym.present.sections import bound_document, formulas_document, gaussian_document
from bvmsym.present.shown import Shown

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from bvmsym.paper.bound.proposition import Bound


class Presented(Shown):
    """A record's own attributes, with a display."""

    def __init__(self, record: Any, render: Callable[[Any], Document]) -> None:
        self._record, self._render = record, render

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(self._record, name)

    def __dir__(self) -> list[str]:
        return [name for name in {*dir(self._record), *super().__dir__()} if not name.startswith("_")]

    def document(self) -> Document:
        return self._render(self._record)


class Formulas(Presented, Mapping[str, Pair]):
    """By name, each with `printed`, `derived` and `agrees`."""

    def __init__(self, pairs: dict[str, Pair]) -> None:
        super().__init__(pairs, formulas_document)

    def __getitem__(self, name: str) -> Pair:
        return self._record[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._record)

    def __len__(self) -> int:
        return len(self._record)


class Feedback(Presented):
    """It is true, as `correct` is, when every part is right."""

    def __bool__(self) -> bool:
        return bool(self._record.correct)

    @property
    def faults(self) -> dict[str, str]:
        """For each part that is wrong, the first condition that it breaks."""
        return {name: inline_text(Paragraph(*fault)) for name, fault in self._record.faults.items() if fault}


class Proposition3(Presented):
    """It has `value` and `error` in total variation, and `conditions`, `terms`, `constants` and `Delta0`."""

    def __init__(self, bound: "Bound") -> None:
        super().__init__(bound, bound_document)

    def envelopes(self, v: Any, as_printed: bool = False) -> tuple[np.ndarray, np.ndarray]:
        """Lemma 2's lower and upper bounds on the rescaled exponent, at points v of the neighbourhood."""
        from bvmsym.paper.bound.envelopes import envelopes

        return envelopes(self._record.setup, self._record.constants, np.asarray(v, dtype=float), as_printed)

    def plot(self, as_printed: bool = False) -> "Figure":
        """Those envelopes, around the true log posterior."""
        from bvmsym.present.figures.bound import envelope_figure

        return envelope_figure(self._record, as_printed)


def gaussian_posterior(model: Model, y: Any = None) -> Presented:
    """Section 4.1's posterior (8) in the symbol ν, with Proposition 1. It ignores the domain. y may be left out.

    It has `mean`, `covariance`, `rank_condition`, `q`, `P`, `C`, `D`, `sigma_eigenvalues` and `gamma_eigenvalues`.
    """
    return Presented(gaussian.gaussian_posterior(model, y), gaussian_document)
