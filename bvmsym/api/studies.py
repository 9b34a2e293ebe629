"""The results of `d.convergence` and `d.repeated_sampling`."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from bvmsym.present.documents.document import Document
from bvmsym.present.shown import Shown
from bvmsym.present.tomography import accuracy_document, regions_document

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from bvmsym.studies.convergence import Study
    from bvmsym.studies.repeated import Replicates


class Convergence(Shown):
    """Distances along a path. `rate` is r in distance ∝ σ^r, or None where too few stand clear of their errors."""

    def __init__(self, study: "Study", paper_name: str) -> None:
        self._study, self._paper_name = study, paper_name
        self.path, self.c, self.sigmas = study.path.gamma, study.path.c, study.sigmas
        self.distances, self.rate = study.distances, study.rate
        self.paper_distances, self.paper_rate = study.paper, study.paper_rate

    def plot(self) -> "Figure":
        from bvmsym.present.figures.studies import convergence_figure

        return convergence_figure(self._study, self._paper_name)

    def document(self) -> Document:
        from bvmsym.present.studies import convergence_document

        return convergence_document(self._study, self._paper_name)


class RepeatedSampling(Shown):
    """Arrays with a row for each replicate, on the limit's scale: of wᵀ(x - x*)/scale, or else of u."""

    def __init__(self, replicates: "Replicates") -> None:
        self._replicates = replicates
        self.estimates, self.intervals = replicates.estimates, replicates.intervals
        self.limit_estimates, self.limit_intervals = replicates.limit_estimates, replicates.limit_intervals
        self.coverage: Any = replicates.coverage()
        """The share of the posterior's intervals that hold the true value."""
        self.coverage_of_x_star: Any = replicates.coverage(of_truth=False)
        self.limit_coverage: Any = replicates.coverage(in_limit=True)

    def plot(self) -> "Figure":
        from bvmsym.present.figures.studies import sampling_figure

        return sampling_figure(self._replicates)

    def document(self) -> Document:
        from bvmsym.present.studies import sampling_document

        return sampling_document(self._replicates)


class Regions(Shown):
    """`regions[name]` has the `law` of a mean or contrast, its `shift`, `prior_share` and `decided_by_prior`."""

    def __init__(self, readings: Mapping[str, Any], level: float) -> None:
        self.readings, self.level = readings, level

    def __getitem__(self, name: str) -> Any:
        return self.readings[name]

    def document(self) -> Document:
        return regions_document(self.readings, self.level)


class Accuracy(Shown):
    """Each of `gaps` has an `exposure`, `law`, `group`, `distance` and `noise`."""

    def __init__(self, gaps: tuple[Any, ...]) -> None:
        self.gaps = gaps

    def plot(self) -> "Figure":
        from bvmsym.present.figures.tomography import accuracy_figure

        return accuracy_figure(self.gaps)

    def document(self) -> Document:
        return accuracy_document(self.gaps)
