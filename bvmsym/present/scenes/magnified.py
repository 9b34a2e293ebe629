"""The posterior and its limit in two of the rescaled coordinates, on the true cone."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from bvmsym.arrays import Array
from bvmsym.errors import InputError
from bvmsym.inference.neg_log_density import NegLogDensity
from bvmsym.limit.law import LimitLaw
from bvmsym.present.documents.expressions import expression_to_text
from bvmsym.present.scenes.marks import GREY, INK, POSTERIOR, Area, Curve, Entry, Scene
from bvmsym.present.scenes.plane import LEVELS, Surface, below, clipped
from bvmsym.present.scenes.subject import Subject, most_telling

SIDE = 49  # points along each axis
DRAWS = 400  # of the limit, which frame the view
SHADE = 0.07


@dataclass(frozen=True, eq=False)
class Slice:
    """A grid in two coordinates, with any others at the limit's mean."""

    chosen: list[int]
    centre: Array
    view: Array
    grid: Array

    def polygon(self, exponent: NegLogDensity) -> Array:
        """Where its constraints hold, in a little more than the view."""
        rows, wider = exponent.constraints, self.view + 0.05 * np.ptp(self.view, axis=1)[:, None] * np.array([-1, 1])
        others = rows @ self.centre - rows[:, self.chosen] @ self.centre[self.chosen]
        return clipped(wider, rows[:, self.chosen], exponent.slack + others)

    def rings(self, exponent: NegLogDensity) -> list[list[Array]]:
        """About its own mode. A pole has none, so the density at the centre then stands for a fall of 1."""
        values, inside = exponent.value(self.grid), exponent.inside(self.grid)
        least = exponent.value(self.centre) - 1 if exponent.has_poles else values[inside].min(initial=np.inf)
        if not np.isfinite(least):
            return [[] for _ in LEVELS]
        return below(Surface(self.grid[..., self.chosen], np.minimum(values - least, 1e3)), LEVELS)


def magnified_scene(subject: Subject) -> Scene:
    if subject.limit.size < 2:
        raise InputError("A magnified view needs two directions. Use plot_comparison.")
    own, cone, rings = _of_limit(subject.limit)
    exponent, law = subject.posterior.exponent, subject.coordinates.law
    domain = own.polygon(exponent)
    posterior = [Area(level, POSTERIOR, 0.3, 0.0, domain) for level in own.rings(exponent)]
    limit = [Curve(ring, INK, 1.0, clip=cone) for level in rings for ring in level]
    edge = Curve(np.vstack([domain, domain[:1]]), GREY, 1.0, is_dashed=True)
    shaded, sliced = Area([cone], INK, SHADE, 0.6), ", as slices at the limit's mean" * (subject.limit.size > 2)
    key = [Entry("posterior", posterior[0]), Entry("true limit" + sliced, Curve(cone))]
    key += [Entry("true cone", shaded), Entry("the domain at this σ", edge)]
    x, y = (
        f"{expression_to_text(law.u[i])}, scale {law.basis.block_of[i].label(law.basis.prior_is_fixed)}"
        for i in own.chosen
    )
    return Scene(own.view, [shaded, *posterior, edge, *limit], x, y, key)


@lru_cache(maxsize=4)
def _of_limit(limit: LimitLaw) -> tuple[Slice, Array, list[list[Array]]]:
    chosen, draws = sorted(most_telling(limit)[:2]), np.asarray(limit.rvs(DRAWS, 0))
    ends = np.quantile(draws[:, chosen], [0.005, 0.995], axis=0).T
    view = _rounded(ends + 0.22 * np.ptp(ends, axis=1)[:, None] * np.array([-1, 1]))
    grid = np.tile(centre := draws.mean(axis=0), (SIDE, SIDE, 1))
    # Each axis has a line just beside 0, where a bound most often lies.
    steps = np.ptp(view, axis=1) / (SIDE - 3)
    lines = (
        (np.floor(low / step) - 1 + np.arange(SIDE) + 1e-6) * step for (low, _), step in zip(view, steps, strict=True)
    )
    grid[..., chosen] = np.stack(np.meshgrid(*lines), axis=-1)
    own = Slice(chosen, centre, view, grid)
    return own, own.polygon(limit.exponent), own.rings(limit.exponent)


def _rounded(view: Array) -> Array:
    """Outwards, so that it holds still while the limit changes a little."""
    unit = 2 ** np.floor(np.log2(np.ptp(view, axis=1) / 8))[:, None]
    return np.column_stack([np.floor(view[:, :1] / unit), np.ceil(view[:, 1:] / unit)]) * unit
