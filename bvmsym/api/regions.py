"""The results of `scan.regions` and `scan.accuracy`."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from bvmsym.present.documents.document import Document
from bvmsym.present.shown import Shown
from bvmsym.present.tomography import accuracy_document, regions_document

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from bvmsym.spect.predicted import Gap
    from bvmsym.spect.regions import Reading


class Regions(Shown):
    """`regions[name]` has the `law` of a mean or contrast, its `shift`, `prior_share` and `decided_by_prior`."""

    def __init__(self, readings: Mapping[str, "Reading"], level: float) -> None:
        self.readings, self.level = readings, level

    def __getitem__(self, name: str) -> "Reading":
        return self.readings[name]

    def document(self) -> Document:
        return regions_document(self.readings, self.level)


class Accuracy(Shown):
    """Each of `gaps` has an `exposure`, `law`, `group`, `distance` and `noise`."""

    def __init__(self, gaps: tuple["Gap", ...]) -> None:
        self.gaps = gaps

    def plot(self) -> "Figure":
        from bvmsym.present.figures.tomography import accuracy_figure

        return accuracy_figure(self.gaps)

    def document(self) -> Document:
        return accuracy_document(self.gaps)
