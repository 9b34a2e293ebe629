"""The result of `d.bound`."""

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from bvmsym.paper.bound.envelopes import envelopes
from bvmsym.paper.bound.proposition import Bound
from bvmsym.present.documents.document import Document
from bvmsym.present.sections import bound_document
from bvmsym.present.shown import Shown

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Proposition3(Shown, Bound):
    """It has `value` and `error` in total variation, and `conditions`, `terms`, `constants` and `Delta0`."""

    def envelopes(self, v: ArrayLike, as_printed: bool = False) -> tuple[np.ndarray, np.ndarray]:
        """Lemma 2's lower and upper bounds on the rescaled exponent, at points v of the neighbourhood."""
        return envelopes(self.setup, self.constants, np.asarray(v, dtype=float), as_printed)

    def plot(self, as_printed: bool = False) -> "Figure":
        """Those envelopes, around the true log posterior."""
        from bvmsym.present.figures.bound import envelope_figure

        return envelope_figure(self, as_printed)

    def document(self) -> Document:
        return bound_document(self)
