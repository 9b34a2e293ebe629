"""`posterior` and `simulate`: observed data, with no truth."""

from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from bvmsym.arrays import Array
from bvmsym.errors import InputError, TooLargeError
from bvmsym.frozen import Frozen
from bvmsym.inputs.arguments import count, flag, generator, probability
from bvmsym.inputs.given import Loss, ScalarLike, Seed, TableLike
from bvmsym.laws.estimate import Estimate, Estimates
from bvmsym.model.domains import Domain
from bvmsym.model.model import Model, require_model
from bvmsym.present.documents.document import Document
from bvmsym.present.shown import Shown
from bvmsym.present.stored import summary_json

if TYPE_CHECKING:
    from bvmsym.inference.chains.draws import Draws
    from bvmsym.inference.chains.running import RunningSummary
    from bvmsym.inference.law import DensityLaw
    from bvmsym.inference.posterior import RawPosterior
    from bvmsym.inference.sparse.law import DrawnLaw
    from bvmsym.inference.sparse.mode import Mode
    from bvmsym.inference.sparse.posterior import SparsePosterior
    from bvmsym.laws.scalar import ScalarLaw

SPARSE_FROM = 200  # unknowns


def _choice(method: str, *known: str) -> str:
    if method not in known:
        raise InputError(f"The method {method!r} is not known. Use one of {', '.join(known)}.")
    return method


class Posterior(Frozen):
    """The true posterior. Summaries use quadrature up to three unknowns, and converged draws beyond."""

    def __init__(self, raw: "RawPosterior") -> None:
        self._raw, self._seed = raw, raw.effort.seed
        self.model, self.y, self.sigma, self.gamma = raw.model, raw.data.y, raw.data.sigma, raw.data.gamma

    @property
    def method(self) -> str:
        """How summaries are computed: "quadrature" or "sampling"."""
        return self._law.method

    @property
    def caveat(self) -> str:
        """What the summaries rest on that was not proved. It is empty where there is nothing to say."""
        return self._law.caveat

    def log_density(self, x: ArrayLike) -> Any:
        """-f_y(x)/σ² - g(x)/γ² on the domain, unnormalised, at points along the last axis."""
        return self._raw.log_density(x)

    def logpdf(self, x: ArrayLike) -> Any:
        """Normalised."""
        return self._law.logpdf(x)

    def pdf(self, x: ArrayLike) -> Any:
        return self._law.pdf(x)

    def map(self) -> np.ndarray:
        """The mode. It needs no proper posterior. Where several points tie, a small model gives a central one."""
        return self.find_map().x if self._is_large else self._mode.copy()

    def find_map(self, method: str = "quasi-newton", iterations: int = 200) -> "Mode":
        """A sparse Poisson model's mode `x`, with its `kkt_residual`. "one-step-late" runs so many steps of EM."""
        from bvmsym.inference.sparse.mode import one_step_late

        if _choice(method, "quasi-newton", "one-step-late") == "quasi-newton":
            return self._sparse.mode
        return one_step_late(self._sparse.target, count("iterations", iterations))

    def mean(self) -> Estimates:
        return self._law.mean()

    def std(self) -> Estimates:
        return self._law.std()

    def cov(self) -> Estimates:
        return self._law.cov()

    def functional(self, w: TableLike) -> "ScalarLaw":
        """The law of wᵀx."""
        return self._law.functional(w)

    def probability(self, region: Domain) -> Estimate:
        """Of a `Box`, a `Polyhedron` or any other domain, with its error."""
        from bvmsym.inference.events import event_probability

        return event_probability(self._raw, self._law, region)

    def estimate(self, loss: Loss = "mean") -> Array:
        """The Bayes estimator for "mean", "median", "mode", a `QuantileLoss`, or a convex function of the error."""
        return self.map() if isinstance(loss, str) and loss == "mode" else self._law.estimate(loss, self._seed)

    def sample(
        self, draws: int = 1000, chains: int = 1, seed: Seed = 0, method: str = "auto", sweeps: int | None = None
    ) -> "Draws":
        """Draws after warm-up, thinned until the run has converged. One that does not converge raises an error.

        Parameters
        ----------
        method : "general"; or for sparse Poisson models "single-site", or the paper's "metropolis". "auto" takes
            "single-site" for such a model past 200 unknowns. Interrupting those two returns the draws so far.
        sweeps : for those two, a fixed length. The result then says whether it converged.
        """
        from bvmsym.inference.posterior import converged_draws

        sizes = count("draws", draws), count("chains", chains, most=1000)
        _choice(method, "auto", "general", "single-site", "metropolis")
        if method == "general" or (method == "auto" and not (self._is_large or sweeps)):
            if sweeps is not None:
                raise InputError("The general sampler chooses its own length. Leave sweeps out.")
            return converged_draws(self._raw, self._raw.density, *sizes, generator(seed))
        length = None if sweeps is None else count("sweeps", sweeps, least=sizes[0])
        return self._sparse.sample(*sizes, method == "metropolis", length, generator(seed))

    def running_summary(self, sweeps: int = 5000, chains: int = 2, seed: Seed = 0) -> "RunningSummary":
        """A sparse Poisson model's `mean`, `std`, `ess`, `r_hat` and `converged`, from a run that keeps no draws."""
        length = count("sweeps", sweeps, least=64)
        return self._sparse.running_summary(length, count("chains", chains, most=32), generator(seed))

    def approximation(self) -> "DensityLaw | DrawnLaw":
        """-log posterior to second order at the MAP, with its linear term kept, on the domain.

        It passes smoothly through the Gaussian, half-Gaussian and exponential regimes. It is a thing to study:
        take intervals from the posterior itself.
        """
        from bvmsym.inference.density import Density

        if self._is_large:
            return self._sparse.approximation
        mode = self._raw.mode()
        if not np.array_equal(self._raw.placed(mode), self._mode):
            mode = mode + np.linalg.lstsq(self._raw.axes, self._mode - self._raw.placed(mode))[0]
        exponent = self._raw.second_order(mode)
        start = self._raw.density.frame.origin - mode
        return self._raw.law(Density.of(exponent, start, self._raw.effort), exponent, mode)

    def summary(self, level: float = 0.95) -> "Summary":
        """A table of the MAP, mean, standard deviation and equal-tailed interval of each unknown."""
        return Summary(self, probability("level", level))

    @cached_property
    def _mode(self) -> Array:
        from bvmsym.inference.optimum.search import posterior_mode

        return posterior_mode(self._raw)

    @cached_property
    def _is_large(self) -> bool:
        from bvmsym.inference.sparse.target import is_sparse_poisson

        return self.model.p > SPARSE_FROM and is_sparse_poisson(self._raw)

    @cached_property
    def _sparse(self) -> "SparsePosterior":
        from bvmsym.inference.sparse.posterior import SparsePosterior

        return SparsePosterior(self._raw, self._seed)

    @cached_property
    def _law(self) -> "DensityLaw | DrawnLaw":
        if self._is_large:
            return self._sparse.law
        return self._raw.law(self._raw.density, self._raw.domain, np.zeros(self._raw.size))

    def __repr__(self) -> str:
        return f"<Posterior of {self.model.p} unknowns, with sigma = {self.sigma:g} and gamma = {self.gamma:g}>"


class Summary(Shown):
    """Each attribute has an entry for each unknown, and `intervals` has two."""

    def __init__(self, post: Posterior, level: float) -> None:
        self.names, self.level, self.method = [str(x) for x in post.model.x], level, post.method
        self.map, self.mean, self.sd = post.map(), post.mean(), post.std()
        self.intervals = post._law.intervals(level)
        self.diagnostics, self.caveat = post._law.diagnostics, post.caveat

    def to_json(self) -> dict[str, Any]:
        return summary_json(self)

    def document(self) -> Document:
        from bvmsym.present.posterior import summary_document

        return summary_document(self)


def posterior(
    model: Model,
    y: TableLike | None = None,
    sigma: ScalarLike | None = None,
    gamma: ScalarLike | None = None,
    *,
    counts: TableLike | None = None,
    exposure: TableLike | None = None,
    leave_out: TableLike | None = None,
    drop_unseen: bool = False,
    seed: Seed = 0,
    draws: int = 20_000,
) -> Posterior:
    """The posterior w(x) exp(-f_y(x)/σ² - g(x)/γ²) for observed data.

    Parameters
    ----------
    y, sigma : the data, on the scale of their mean, and the noise's scale.
    counts, exposure : instead, for Poisson noise: counts ~ Poisson(exposure * (Ax + offset)). exposure is 1 by default.
        It may differ by row. Multinomial counts take none.
    gamma : the prior's scale. A flat prior does without it, as does one given by `sd` or `covariance`.
    leave_out : True for each row to leave out. A NumPy masked array's own mask does the same.
    drop_unseen : leave out the unknowns that no row sees. The result's `model.x` names the others.
    seed, draws : for the draws behind the summaries, where they need sampling.
    """
    from bvmsym.inference.density import Effort
    from bvmsym.inference.posterior import RawPosterior
    from bvmsym.model.data import observe
    from bvmsym.model.selection import without_unseen

    own, data = observe(require_model(model), y, counts, sigma, exposure, gamma, leave_out)
    own = without_unseen(own) if flag("drop_unseen", drop_unseen) else own
    effort = Effort(int(generator(seed).integers(2**62)), count("draws", draws, least=100))
    return Posterior(RawPosterior(own, data, effort))


def simulate(
    model: Model,
    x_true: TableLike,
    sigma: ScalarLike | None = None,
    *,
    exposure: TableLike | None = None,
    size: int | None = None,
    seed: Seed = 0,
) -> np.ndarray:
    """Data from the model: y for a given sigma, or whole counts for a given exposure. `size` stacks replicates.

    A row of infinite variance is NaN.
    """
    from bvmsym.model import data
    from bvmsym.model.selection import with_exposures

    exposures = data.row_exposures(require_model(model), exposure, (), np.ones(model.n, dtype=bool))
    if exposures is not None:
        model, exposure = with_exposures(model, exposures), 1
    scale = data.noise_scale(model, sigma, exposure, exposure is not None)
    shape = () if size is None else (count("size", size, most=10**9 // (4 * model.n)),)
    y = data.simulate(model, x_true, scale, shape, generator(seed))
    if exposure is None:
        y[..., list(model.noise.ignored)] = np.nan
        return y
    if not (y < 2.0**63 * scale**2).all():
        raise TooLargeError(
            "The counts would pass 2**63, the limit of a whole number. Give sigma in place of exposure."
        )
    return np.rint(y / scale**2).astype(np.int64)
