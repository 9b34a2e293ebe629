"""The results of `d.convergence` and `d.repeated_sampling`."""

from typing import TYPE_CHECKING

from bvmsym.present.documents.document import Document
from bvmsym.present.shown import Shown
from bvmsym.present.studies import convergence_document, sampling_document
from bvmsym.studies.convergence import Study
from bvmsym.studies.repeated import Replicates

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Convergence(Shown, Study):
    paper_name: str

    def plot(self) -> "Figure":
        from bvmsym.present.figures.studies import convergence_figure

        return convergence_figure(self, self.paper_name)

    def document(self) -> Document:
        return convergence_document(self, self.paper_name)


class RepeatedSampling(Shown, Replicates):
    def plot(self) -> "Figure":
        from bvmsym.present.figures.studies import sampling_figure

        return sampling_figure(self)

    def document(self) -> Document:
        return sampling_document(self)
