"""The pictures of a derivation."""

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from bvmsym.api.numbers import DRAWS, PICTURED, Numbers
from bvmsym.errors import InputError
from bvmsym.inputs.arguments import flag
from bvmsym.inputs.given import ScalarLike, TableLike
from bvmsym.inputs.table import Table

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from bvmsym.present.scenes.subject import Subject

MOST_DRAWN = 12  # unknowns
SLIDER = (np.geomspace(0.3, 1e-4, 15), np.geomspace(0.1, 1e-4, 4))
"""The σ that a page offers: for two unknowns, and for more, whose posterior must be sampled."""
PAGE_C = 0.5


class Pictures(Numbers):
    """The limit has c = σ/γ² unless `c` is given. Without `paper`, nothing of the paper's is shown."""

    def plot_geometry(
        self,
        sigma: ScalarLike = 0.1,
        gamma: ScalarLike = PICTURED,
        xi: TableLike = 0,
        plane: TableLike = (0, 1),
        marginal: bool = False,
        *,
        paper: bool = True,
        counts: TableLike | None = None,
    ) -> "Figure":
        """The paper's Figure 1. `plane` names two unknowns, and any others are held at x* or integrated out.

        The arrows are the paper's V where its scales are right, and otherwise W.
        """
        from bvmsym.present.figures.scenes import figure_of
        from bvmsym.present.scenes.geometry import geometry_scene

        chosen, is_marginal = self._plane(plane, marginal)
        subject = replace(self._subject(sigma, gamma, xi, paper, None, counts), plane=chosen, marginal=is_marginal)
        return figure_of([geometry_scene(subject)], 4.8, 4.5)

    def plot_magnified(
        self,
        sigma: ScalarLike = 0.1,
        gamma: ScalarLike = PICTURED,
        xi: TableLike = 0,
        *,
        c: ScalarLike | None = None,
        counts: TableLike | None = None,
    ) -> "Figure":
        """The posterior and the limit in two of the coordinates u, on the true cone. Any others are at their mean."""
        from bvmsym.present.figures.scenes import figure_of
        from bvmsym.present.scenes.magnified import magnified_scene

        return figure_of([magnified_scene(self._subject(sigma, gamma, xi, False, c, counts))], 4.8, 4.2)

    def plot_comparison(
        self,
        sigma: ScalarLike = 0.1,
        gamma: ScalarLike = PICTURED,
        xi: TableLike = 0,
        coordinates: TableLike | None = None,
        *,
        paper: bool = True,
        c: ScalarLike | None = None,
        counts: TableLike | None = None,
    ) -> "Figure":
        """The rescaled posterior against the limit and the paper's law, in some of the paper's coordinates, or of u."""
        from bvmsym.present.figures.scenes import figure_of
        from bvmsym.present.scenes.comparison import comparison_scenes, distances

        size, subject = self.geometry.faces.dimension, self._subject(sigma, gamma, xi, paper, c, counts)
        chosen = None if coordinates is None else _positions("coordinates", coordinates, size)
        return figure_of(comparison_scenes(subject, chosen), 5.2, 1.9, "\n".join(distances(subject)))

    def _plane(self, plane: TableLike, marginal: bool) -> tuple[tuple[int, int], bool]:
        if not 2 <= self.model.p <= MOST_DRAWN:
            raise InputError(
                f"The picture needs 2 to {MOST_DRAWN} unknowns, and this problem has {self.model.p}. Use "
                f"plot_comparison."
            )
        if len(chosen := _positions("plane", plane, self.model.p)) != 2:
            raise InputError(f"plane is {plane}, but must hold two different positions, as (0, 1) does.")
        is_flat = self.geometry.faces.dimension < self.model.p  # a slice would break the equalities, so it is a shadow
        if is_flat and self.geometry.basis.whole[chosen].rank < 2:
            raise InputError("The domain's equalities tie those two unknowns to a line. Use plot_comparison.")
        return (chosen[0], chosen[1]), marginal or is_flat

    def _subject(
        self,
        sigma: ScalarLike,
        gamma: ScalarLike,
        xi: TableLike,
        paper: bool,
        c: ScalarLike | None = None,
        counts: TableLike | None = None,
    ) -> "Subject":
        from bvmsym.present.scenes.subject import Subject

        own = self._rescaled(sigma, self._asked(gamma), xi, 0, DRAWS)
        held = None if c is None else float(Table("c", self.read_c(c), 1).floats[0])
        seen = self.limit_law(counts).counts
        return Subject(self, own.sigma, own.gamma, own.xi, with_paper=flag("paper", paper), held_c=held, counts=seen)

    def _frames(self, paper: bool) -> Iterator[str]:
        """A page's pictures, from the largest σ down. A problem with symbols, or a large one, has none."""
        from bvmsym.present.printers.panels import frames

        if self.parameters or self.model.p > MOST_DRAWN:
            return iter(())
        try:
            (plane, marginal), has_plane = self._plane((0, 1), False), True
        except InputError:
            plane, marginal, has_plane = (0, 1), False, False
        paths = ((s, PICTURED if self.prior_is_fixed else (s / PAGE_C) ** 0.5) for s in SLIDER[self.model.p > 2])
        subjects = (replace(self._subject(*scales, 0, paper), plane=plane, marginal=marginal) for scales in paths)
        return frames(subjects, has_plane)


def _positions(name: str, values: TableLike, size: int) -> list[int]:
    chosen = Table(name, values, 1).floats
    if not (len(chosen) and set(chosen) <= set(range(size))):
        raise InputError(f"{name} is {values}, but must hold positions from 0 to {size - 1}.")
    return list(dict.fromkeys(map(int, chosen)))
