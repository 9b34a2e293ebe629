"""The noise families. Each takes a `link`: a name, a link in mu, or an inverse link in eta."""

from functools import cached_property
from typing import Any

import numpy as np
import sympy

from bvmsym.algebra.fields.field import Entries
from bvmsym.algebra.fields.rationals import RATIONALS
from bvmsym.arrays import Array
from bvmsym.errors import InputError
from bvmsym.inputs.given import ScalarLike, TableLike
from bvmsym.inputs.infinite import finite_part, with_infinities
from bvmsym.inputs.reading import NumericReading, Reading
from bvmsym.inputs.table import Table, exact_scalar, positive_entries, symmetric
from bvmsym.model.noise.links import defined_on, eta, formula_in, mu, slope_sign, smooth
from bvmsym.model.noise.noise import REAL_LINE, Noise, dispersion, softness, y

EXACT_COUNTS = 1e15  # past this, counts fill a float's digits, and their law is normal to one part in 1e7


class GaussianNoise(Noise):
    """Y ~ N(mean, σ²Σ), with f̃ = (y - μ)²/2.

    Parameters
    ----------
    variances : the diagonal of Σ, for unequal variances. An infinite one leaves its row out.
    covariance : Σ itself, positive definite, with the identity link. ξ is then the standardised error of each row
        given the rows before it.
    """

    def __init__(
        self, variances: TableLike | None = None, covariance: TableLike | None = None, link: ScalarLike = "identity"
    ) -> None:
        if variances is not None and covariance is not None:
            raise InputError("Give variances or a covariance, and not both.")
        self._covariance = None if covariance is None else symmetric(Table("covariance", covariance, 2))
        table, present = (None, []) if variances is None else finite_part("variances", variances, np.inf, 1)
        self.positive = () if table is None else (positive_entries(table),)
        self.ignored = tuple(row for row, there in enumerate(present) if not there)
        self.tables = self.positive if self._covariance is None else (self._covariance,)
        v = dispersion if self.tables else sympy.S.One
        super().__init__("Gaussian", (y - mu) ** 2 / (2 * v), v, REAL_LINE, link)
        if table is not None and self.ignored:
            self.__dict__["arguments"] = {**self.arguments, "variances": with_infinities(table, present)}
        if covariance is not None and self.mean != eta:
            raise InputError("A covariance needs the identity link. With another link, give variances.")

    def constants(self, read: Reading, n: int) -> dict[sympy.Symbol, Entries]:
        if self._covariance is not None:
            return {dispersion: self._factors(read)[1]}
        return {dispersion: read.entries(table) for table in self.tables}

    def whitened(self, read: Reading, rows: Any) -> Any:
        if self._covariance is None:
            return rows
        inverse = self._factors(read)[0]
        if isinstance(read, NumericReading) or np.ndim(rows) != 2:
            return inverse @ rows
        return read.kind.product(inverse, rows)

    def draw(self, mean: Array, sigma: float, rng: np.random.Generator) -> Array:
        read, n = NumericReading(), mean.shape[-1]
        errors = np.sqrt(self.constants(read, n).get(dispersion, 1)) * rng.standard_normal(mean.shape)
        return mean + sigma * (errors if self._covariance is None else errors @ np.linalg.inv(self._in_floats[0]).T)

    @cached_property
    def _in_floats(self) -> tuple[Entries, Entries]:
        return self._eliminated(NumericReading())

    def _factors(self, read: Reading) -> tuple[Entries, Entries]:
        if isinstance(read, NumericReading):
            return self._in_floats if read.backend == "numpy" else self._eliminated(read)
        assert self._covariance is not None
        is_given = not (self._covariance.expressions or self._covariance.name in read.instead)
        return self._in_rationals if is_given else self._eliminated(read)

    @cached_property
    def _in_rationals(self) -> tuple[Entries, Entries]:
        return self._eliminated(Reading(RATIONALS))

    def _eliminated(self, read: Reading) -> tuple[Entries, Entries]:
        """L⁻¹ and D in Σ = LDLᵀ, which need no square root."""
        assert self._covariance is not None
        n = self._covariance.shape[0]
        rows = np.hstack(
            [read.entries(self._covariance), np.where(np.eye(n), read.constant(1, n), read.constant(0, n))]
        )
        for k in range(n):
            if not read.is_positive(rows[k, k : k + 1]).all():
                raise InputError(f"The covariance is not positive definite: its leading {k + 1} × {k + 1} part is not.")
            below, own = k + 1 + np.flatnonzero(rows[k + 1 :, k]), slice(k, n + k + 1)  # a band stays a band
            rows[below, own] -= np.outer(rows[below, k] / rows[k, k], rows[k, own])
        return rows[:, n:], rows.diagonal().copy()


class PoissonNoise(Noise):
    """Y/σ² ~ Poisson(mean/σ²), with f̃ = μ - y log μ."""

    def __init__(self, link: ScalarLike = "identity") -> None:
        super().__init__("Poisson", mu - y * sympy.log(mu), mu, sympy.Interval(0, sympy.oo), link)

    def draw(self, mean: Array, sigma: float, rng: np.random.Generator) -> Array:
        rate = mean / sigma**2
        normal = mean + sigma * np.sqrt(mean) * rng.standard_normal(mean.shape)
        return np.where(rate < EXACT_COUNTS, rng.poisson(np.minimum(rate, EXACT_COUNTS)) * sigma**2, normal)


class MultinomialNoise(PoissonNoise):
    """Y holds the shares of 1/σ² trials that fall in each row. It is Poisson noise whose means sum to 1."""

    sums_to_one = True

    def __init__(self) -> None:
        super().__init__()
        self.__dict__["name"] = "multinomial"

    def draw(self, mean: Array, sigma: float, rng: np.random.Generator) -> Array:
        if abs((trials := sigma**-2) - round(trials)) > 1e-9 * trials:
            raise InputError(f"sigma = {sigma:g} means {trials:g} trials, which is not a whole number.")
        if trials < EXACT_COUNTS:
            return rng.multinomial(round(trials), mean / mean.sum(axis=-1, keepdims=True)) / round(trials)
        errors = super().draw(mean, sigma, rng) - mean
        return np.asarray(mean + errors - mean * errors.sum(axis=-1, keepdims=True))


class BinomialNoise(Noise):
    """Y is the share of successes in trials/σ² trials, with f̃ = -y log μ - (1 - y) log(1 - μ).

    `trials` has an entry for each row, and is 1 by default. A mean may lie at 0 or at 1. Besides "identity", "log" and
    "logit", the link may be named "probit", "cloglog", "loglog" or "cauchit".
    """

    def __init__(self, trials: TableLike | None = None, link: ScalarLike = "identity") -> None:
        self.positive = self.tables = () if trials is None else (positive_entries(Table("trials", trials, 1)),)
        v = dispersion if self.tables else sympy.S.One
        loss = -y * sympy.log(mu) / v - (1 - y) * sympy.log(1 - mu) / v
        super().__init__("binomial", loss, v * mu * (1 - mu), sympy.Interval(0, 1), link)

    def constants(self, read: Reading, n: int) -> dict[sympy.Symbol, Entries]:
        return {dispersion: read.constant(1, n) / read.entries(table) for table in self.tables}

    def draw(self, mean: Array, sigma: float, rng: np.random.Generator) -> Array:
        trials = np.asarray((self.tables[0].floats if self.tables else 1.0) / sigma**2)
        if (np.abs(trials - np.rint(trials)) > 1e-9 * trials).any():
            raise InputError(f"sigma = {sigma:g} means {trials.flat[0]:g} trials, which is not a whole number.")
        whole = np.rint(np.minimum(trials, EXACT_COUNTS)).astype(np.int64)
        normal = mean + np.sqrt(mean * (1 - mean) / trials) * rng.standard_normal(mean.shape)
        return np.where(trials < EXACT_COUNTS, rng.binomial(whole, mean) / whole, normal)


class GammaNoise(Noise):
    """Y is Gamma with shape 1/σ², with f̃ = y/μ + log μ. With the identity link that is not convex."""

    def __init__(self, link: ScalarLike = "identity") -> None:
        super().__init__("gamma", y / mu + sympy.log(mu), mu**2, sympy.Interval.open(0, sympy.oo), link)

    def draw(self, mean: Array, sigma: float, rng: np.random.Generator) -> Array:
        return rng.gamma(sigma**-2, mean * sigma**2)


class ExponentialFamily(Noise):
    """Example 1's family, with f̃ = c(μ) - y b(μ).

    Parameters
    ----------
    b, c : formulas in mu, with c'/b' = mu and b' > 0.
    means : (lower, upper), the range of the mean. By default, where b and c are defined.
    """

    is_distribution = False

    def __init__(
        self, b: ScalarLike, c: ScalarLike, means: tuple[Any, Any] | None = None, link: ScalarLike = "identity"
    ) -> None:
        b, c = (smooth(formula_in(value, name, mu), name) for name, value in (("b", b), ("c", c)))
        if sympy.simplify(c.diff(mu) - mu * b.diff(mu)) != 0:
            raise InputError(
                f"The mean c'/b' must be mu, but is {sympy.simplify(c.diff(mu) / b.diff(mu))}. Check b and c."
            )
        interior = _natural_range(b, c) if means is None else sympy.Interval.open(*map(_end, means, (-1, 1)))
        if not isinstance(interior, sympy.Interval) or slope_sign(b, mu, interior) != 1:
            raise InputError(f"b' must be positive on one interval of means, and {interior} is not one. Give `means`.")
        loss = c - y * b
        ends = ((interior.start, "+"), (interior.end, "-"))
        reached = [
            end.is_finite and sympy.limit(loss.subs(y, end).diff(mu), mu, end, side).is_finite for end, side in ends
        ]
        data_range = sympy.Interval(interior.start, interior.end, not reached[0], not reached[1])
        super().__init__(
            "exponential-family", loss, sympy.factor(1 / b.diff(mu)), data_range, link, b=b, c=c, means=means
        )


class SubbotinNoise(Noise):
    """The power exponential law of Section 3.1, with f̃ = |y - μ|^β, and σ² as its τ. It has a limit only for β = 2."""

    def __init__(self, beta: ScalarLike, link: ScalarLike = "identity") -> None:
        self.beta = exact_scalar(beta, "beta")
        if not (self.beta.is_Rational and 0 < self.beta <= 20):
            raise InputError(f"beta is {self.beta}, but must be a rational number above 0, and at most 20.")
        super().__init__("Subbotin", sympy.Abs(y - mu) ** self.beta, sympy.S.Half, REAL_LINE, link, beta=self.beta)
        if self.beta != 2:
            self.no_limit = (
                f"Subbotin noise with beta = {self.beta} has no limit of this kind: the data fix Ax to within "
                f"sigma^({2 / self.beta}), which is none of the four scales.\nUse bvm.posterior, or beta = 2."
            )
            self.smoothed = ((y - self.mean) ** 2 + softness**2) ** (self.beta / 2)

    def width(self, sigma: float) -> float:
        return sigma ** float(2 / self.beta)

    def draw(self, mean: Array, sigma: float, rng: np.random.Generator) -> Array:
        size = (sigma**2 * rng.gamma(float(1 / self.beta), size=mean.shape)) ** float(1 / self.beta)
        return mean + size * rng.choice([-1, 1], mean.shape)


FAMILIES = {
    "gaussian": GaussianNoise,
    "poisson": PoissonNoise,
    "binomial": BinomialNoise,
    "gamma": GammaNoise,
    "multinomial": MultinomialNoise,
}


def family(noise: object, n: int) -> Noise:
    if isinstance(noise, str) and noise.strip().lower() in FAMILIES:
        return FAMILIES[noise.strip().lower()]()
    if not isinstance(noise, Noise):
        raise InputError(f"The noise {noise!r} is not known. Use one of {', '.join(FAMILIES)}, or a family object.")
    for table in noise.tables:
        table.require((n,) * len(table.shape), f"A has {n} rows")
    return noise


def _end(value: ScalarLike, side: int) -> sympy.Expr:
    return side * sympy.oo if value is None or value == side * np.inf else exact_scalar(value, "means")


def _natural_range(b: sympy.Expr, c: sympy.Expr) -> sympy.Set:
    """Where b and c are defined. Of several intervals, the positive one."""
    defined = defined_on(c, mu, defined_on(b, mu, REAL_LINE)).interior
    return defined if isinstance(defined, sympy.Interval) else defined & sympy.Interval.open(0, sympy.oo)
