"""`Scan`: an image's posterior, its regions, and the theorem's predictions for it."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from bvmsym.api.derivation import Derivation, derive
from bvmsym.api.posterior import posterior, simulate
from bvmsym.api.regions import Accuracy, Regions
from bvmsym.errors import InputError
from bvmsym.frozen import Frozen
from bvmsym.inputs.arguments import count, positive, probability
from bvmsym.inputs.given import ScalarLike, Seed, TableLike
from bvmsym.model.model import Model, require_model
from bvmsym.model.priors.markov import LogCoshPrior
from bvmsym.spect.phantom import phantom
from bvmsym.spect.scanner import system_matrix

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from bvmsym.inference.sparse.law import DrawnLaw
    from bvmsym.present.scenes.marks import Scene
    from bvmsym.spect.regions import Reader, Reading


class Scan(Frozen):
    """Counts of an image. Each part is computed on first use.

    Parameters
    ----------
    model : Poisson, with A ≥ 0 and a flat, quadratic or Markov prior.
    counts, gamma, exposure, seed : as for `posterior`.
    shape : the image's rows and columns. By default, that of the prior's grid.
    x_true : the truth, where it is known. The limit theorem needs it.
    regions : masks by name.
    """

    def __init__(
        self, model: Model, counts: ArrayLike, gamma: ScalarLike | None = None, *, shape: ArrayLike | None = None,
        exposure: ScalarLike = 1, x_true: ArrayLike | None = None, regions: Mapping[str, ArrayLike] | None = None,
        seed: Seed = 0,
    ) -> None:  # fmt: skip
        self.model, self.counts = require_model(model), np.ravel(counts)
        self.exposure = positive("exposure", exposure)
        if np.ma.is_masked(counts):
            raise InputError("A Scan takes no masked counts. Leave their rows out of A, or use bvm.posterior.")
        sides = np.ravel(getattr(model.prior, "shape", ()) if shape is None else shape)
        if len(sides) != 2 or count("shape", sides[0]) * count("shape", sides[1]) != model.p:
            raise InputError(f"Give the image's shape: rows and columns whose product is A's {model.p} columns.")
        self.shape, self.masks = (int(sides[0]), int(sides[1])), dict(regions or {})
        self.x_true = (
            None if x_true is None else model.per_unknown("x_true", np.ravel(x_true)).floats.reshape(self.shape)
        )
        self.posterior = posterior(model, counts=self.counts, gamma=gamma, exposure=exposure, seed=seed)
        self._sparse = self.posterior._sparse

    @cached_property
    def derivation(self) -> Derivation:
        """In floats."""
        if self.x_true is None:
            raise InputError("The limit theorem is about a known truth. Give the scan an x_true.")
        return derive(self.model, self.x_true.ravel(), arithmetic="float")

    @cached_property
    def limit(self) -> "DrawnLaw":
        """The limit's prediction of the posterior of x, for these counts."""
        from bvmsym.spect.predicted import limit_law

        return limit_law(self.derivation.geometry, self._sparse.raw, self._sparse.seed)

    @property
    def kinds(self) -> np.ndarray:
        """For each pixel: "Gaussian", "half-Gaussian", "exponential" or "set by the prior"."""
        from bvmsym.spect.predicted import KINDS, pixel_kinds

        return np.array(KINDS)[pixel_kinds(self.derivation.geometry)].reshape(self.shape)

    def weights(self, region: TableLike, against: TableLike | None = None) -> np.ndarray:
        """The w for which wᵀx is a region's mean, less another's.

        A region is a name, a mask, or (row, column) pairs.
        """
        from bvmsym.spect.regions import mean_of

        if isinstance(region, str) and region not in self.masks:
            raise InputError(f"The region {region!r} is not known. The scan has: {', '.join(self.masks) or 'none'}.")
        w = mean_of(self.masks[region] if isinstance(region, str) else region, self.shape)
        return w if against is None else w - self.weights(against)

    def region(self, region: TableLike, against: TableLike | None = None, level: float = 0.95) -> Regions:
        """One region's mean, or its contrast with another."""
        names = (part if isinstance(part, str) else "region" for part in (region, against) if part is not None)
        return self._table({" − ".join(names): self.weights(region, against)}, level)

    def regions(self, against: str | None = None, level: float = 0.95) -> Regions:
        """The mean of each named region, and its contrast with the one named by `against`."""
        weights = {name: self.weights(name) for name in self.masks}
        others = [] if against is None else [name for name in self.masks if name != against]
        return self._table(weights | {f"{name} − {against}": self.weights(name, against) for name in others}, level)

    def plot(self, pixel: TableLike | None = None) -> "Figure":
        """The paper's Figure 2, for nine pixels around (row, column). By default, where the image falls most."""
        from bvmsym.present.figures.tomography import nine_panels

        mean, width = np.reshape(self._sparse.law.mean(), self.shape), min(9, self.shape[1])
        falls = np.ptp(np.lib.stride_tricks.sliding_window_view(np.sqrt(mean), width, axis=1), axis=2)
        row, first = np.unravel_index(falls.argmax(), falls.shape)
        if pixel is not None:
            row, column = np.unravel_index(self.weights(pixel).argmax(), self.shape)
            first = np.clip(column - width // 2, 0, self.shape[1] - width)
        draws, accepted = self._sparse.law.draws.reshape(-1, *self.shape), self._sparse.walk_acceptance()
        return nine_panels(draws, accepted.reshape(self.shape), self.x_true, int(row), range(first, first + width))

    def plot_kinds(self) -> "Figure":
        from bvmsym.present.figures.tomography import kinds_figure
        from bvmsym.spect.predicted import pixel_kinds

        return kinds_figure(pixel_kinds(self.derivation.geometry).reshape(self.shape))

    def plot_region(self, region: TableLike, against: TableLike | None = None, limit: bool = False) -> "Figure":
        """A region's posterior against the finite-noise approximation, and the limit if it is asked for."""
        from bvmsym.present.figures.scenes import figure_of

        return figure_of([self._laws(self.weights(region, against), limit)], 5, 3)

    def accuracy(self, exposures: Sequence[float] = (1, 10, 100), seed: Seed = 0) -> Accuracy:
        """How far the limit and the finite-noise approximation are from the posterior, by pixel and region.

        Each exposure has its own simulated counts, and γ stays as it is. The limit is left out where the prior sets
        some pixels.
        """
        from bvmsym.spect.predicted import accuracy

        chosen, found = [positive("exposure", value) for value in exposures], []
        geometry = self.derivation.geometry
        regions = np.reshape([self.weights(name) for name in self.masks], (-1, self.model.p))
        for exposure in chosen:
            counts = simulate(self.model, np.ravel(np.asarray(self.x_true)), exposure=exposure, seed=seed)
            post = posterior(self.model, counts=counts, gamma=self.posterior.gamma, exposure=exposure, seed=seed)
            found += accuracy(geometry, post._sparse, regions, exposure)
        return Accuracy(tuple(found))

    def _laws(self, w: np.ndarray, limit: bool) -> "Scene":
        from bvmsym.present.scenes.scan import laws_scene

        laws = {"finite-noise approximation": self._sparse.approximation} | ({"limit": self.limit} if limit else {})
        truth = None if self.x_true is None else float(w @ self.x_true.ravel())
        return laws_scene(
            self._sparse.law.functional(w), {name: law.functional(w) for name, law in laws.items()}, truth
        )

    def _table(self, weights: Mapping[str, np.ndarray], level: float) -> Regions:
        level = probability("level", level)
        readings: dict[str, Reading] = {name: self._reader.read(w) for name, w in weights.items()}
        return Regions(readings, level)

    @cached_property
    def _reader(self) -> "Reader":
        from bvmsym.spect.regions import Reader

        stronger, own = None, self._sparse
        if not self.model.prior_is_flat:
            gamma = self.posterior.gamma / 2**0.5
            other = posterior(self.model, counts=self.counts, gamma=gamma, exposure=self.exposure, seed=own.seed)
            stronger = other._sparse.law.draws
        return Reader(own.raw, own.target, own.mode.x, own.law.draws, stronger)

    def __repr__(self) -> str:
        return f"<Scan of {self.shape[0]} × {self.shape[1]} pixels, with {self.counts.astype(float).sum():,.0f} counts>"


def synthetic_scan(
    size: int = 48, angles: int = 64, total: float = 63_000, gamma: float = 25, delta: float = 8, seed: Seed = 0
) -> Scan:
    """The paper's study on a synthetic pelvis, with `total` expected counts. Any size covers the same 30.72 cm."""
    body, bins = phantom(size), round(52 * size / 48)
    A = system_matrix(size, angles, bins, 0.64 * 48 / size, 0.57 * 52 / bins, body.attenuation, decay=1 / 12)
    A *= positive("total", total) / (A @ body.activity.ravel()).sum()
    model = Model(A, "poisson", LogCoshPrior((size, size), delta))
    del A  # the model has its own copy, and at 256 × 256 each takes 600 MB
    counts = simulate(model, body.activity.ravel(), exposure=1, seed=seed)
    return Scan(model, counts, gamma, x_true=body.activity, regions=body.regions, seed=seed)
