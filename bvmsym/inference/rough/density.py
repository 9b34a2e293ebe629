"""A density that may have several modes, heavy tails, cusps or poles."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace
from functools import cached_property, partial

import numpy as np

from bvmsym.arrays import Array
from bvmsym.errors import ConvergenceError, ImproperPosteriorError, PrecisionError, TooLargeError
from bvmsym.inference.centre import Frame, improper, round_frame
from bvmsym.inference.chains.diagnostics import Diagnostics
from bvmsym.inference.chains.draws import Draws
from bvmsym.inference.chains.driver import independent_run, judged_length
from bvmsym.inference.density import Density, Effort
from bvmsym.inference.mode import Expansions, mode
from bvmsym.inference.quadrature.tabulated import Tabulated
from bvmsym.inference.rough.cusps import highest_on_cusps, inner_poles
from bvmsym.inference.rough.growth import tail_order
from bvmsym.inference.rough.integrand import Integrand
from bvmsym.inference.rough.landmarks import SMOOTH, all_landmarks
from bvmsym.inference.rough.marginals import ByMarginals
from bvmsym.inference.rough.modes import far_starts, modes
from bvmsym.inference.rough.nested import Nested
from bvmsym.inference.rough.poles import check_poles
from bvmsym.inference.rough.ridges import UNDERFLOWS, Formulas
from bvmsym.inference.rough.tails import HIGHEST, TIE, tails
from bvmsym.laws.estimate import Estimate
from bvmsym.laws.heavy import Orders
from bvmsym.laws.scalar import ScalarLaw

UNPROVED = "The posterior was not proved to have one mode. Chains were started far apart, and they agree."
UNREAD = " Nor was it proved to be proper, since its tails may lie along curves."
BLOCKS_UP_TO = 60  # unknowns
DRAW_TOLERANCE = 1e-5


class RoughDensity(ByMarginals):
    """Up to three unknowns it is integrated over its whole domain. Past that, chains start far apart."""

    def __init__(
        self, formulas: Formulas, expansions: Expansions, start: Array, effort: Effort, shown: Array, is_concave: bool
    ) -> None:
        """`shown` takes a direction to the user's unknowns."""
        self.formulas, self.is_concave, size = formulas, is_concave, formulas.size
        self.shown, self.tails = shown, tails(formulas, start)
        self._tails: dict[bytes, tuple[float, float, float]] = {}
        self.tails.require_proper(shown, decided=not is_concave)
        self.landmarks = all_landmarks(formulas)
        check_poles(formulas, self.landmarks, formulas.generic(start), shown, at_corners=size > effort.quadrature_up_to)
        self.modes = modes(formulas, self.landmarks, expansions, start)
        super().__init__(expansions, self.modes[0].frame, effort)
        formulas.check_near(self.frame.origin, self.frame.axes)
        self.integrand = Integrand(formulas, expansions, self.landmarks, self.modes)

    @property
    def caveat(self) -> str:  # type: ignore[override]
        return "" if self.is_concave else UNPROVED + (UNREAD if self.order < 0 else "")

    def orders(self, row: Array) -> Orders:
        is_unread = self.tails.unread is not None
        if self.is_concave or not row.any() or (is_unread and np.isfinite(self.support(row)[1])):
            return np.inf, np.inf
        least, most = self.tails.order(row)
        if not is_unread or self.size > self.effort.quadrature_up_to:
            return least, most
        low, high, _ = self._tail(row)
        return min(low - TIE, most), min(high - TIE, most)

    def _tail(self, row: Array) -> tuple[float, float, float]:
        """A tail that rays cannot show is read from the marginal density itself."""
        if (key := row.tobytes()) not in self._tails:
            self._tails[key] = 0.0, np.inf, np.inf
            with suppress(TooLargeError):
                nested, to_x = self.integrand.nested(row)
                least, most, end = tail_order(nested.far_out(self._log_guess(to_x) - UNDERFLOWS))
                self._tails[key] = least, most, end if nested.work > 0 else np.inf
        if self._tails[key][1] <= 0:
            raise improper(self.shown @ row)
        return self._tails[key]

    def _log_guess(self, to_x: Array) -> float:
        """Of the whole mass, in the quadrature's coordinates."""
        return self.frame.log_volume - np.linalg.slogdet(to_x)[1] - float(self.integrand.value(self.frame.origin))

    @cached_property
    def _integrals(self) -> dict[bytes, tuple[Tabulated, Estimate] | None]:
        return {}

    def _integrated(self, row: Array) -> tuple[Tabulated, Estimate] | None:
        """The law of rowᵀw and the logarithm of the whole mass, unless quadrature would take too long."""
        if (key := row.tobytes()) not in self._integrals:
            self._integrals[key] = None
            if self.size <= self.effort.quadrature_up_to:
                with suppress(TooLargeError):
                    self._integrals[key] = self._quadrature(row)
        return self._integrals[key]

    def _quadrature(self, row: Array) -> tuple[Tabulated, Estimate]:
        frame, inherited = self.frame, 2 * self.rounding + self.integrand.rounding
        nested, to_x = self.integrand.nested(row)
        finite = sum(min(self.orders(row)[0], self.orders(-row)[0]) > order for order in (1, 2))
        for end in (self._tails.get(way.tobytes(), [np.inf])[-1] for way in (row, -row)):
            nested.farthest[0] = min(nested.farthest[0], end)
        volume, guess = np.linalg.slogdet(to_x)[1], self._log_guess(to_x)
        panels, level = nested.marginal(
            guess, finite, float(row @ frame.origin), float(np.linalg.norm(row @ frame.axes))
        )
        law = Tabulated(panels, self.support(row), inherited, partial(_log_density, nested, level))
        if not law.error < 0.01 + inherited:
            raise TooLargeError("The quadrature of this posterior did not settle.")
        return law, Estimate(np.log(panels.mass.sum()) + level + volume, law.error)

    @property
    def _whole(self) -> tuple[Tabulated, Estimate] | None:
        return self._integrated(np.eye(self.size)[0])

    @property
    def method(self) -> str:
        return "sampling" if self._whole is None else "quadrature"

    def _marginal(self, row: Array) -> ScalarLaw:
        found = self._whole and self._integrated(row)
        return found[0] if found else super()._marginal(row)

    @cached_property
    def log_mass(self) -> Estimate:
        if self._whole is None:
            return self._sampled_log_mass()
        mass = self._whole[1]
        return Estimate(mass + float(self.integrand.value(self.frame.origin)) - self.level, mass.error)

    def logpdf(self, w: Array) -> Array:
        return self.integrand.value(self.frame.origin) - self.integrand.value(w) - self.level - self.log_mass

    @cached_property
    def mode(self) -> tuple[Array, Array]:
        """The highest of the modes that the search met, that quadrature met, or that lie on cusps."""
        frames, found = [local.frame for local in self.modes], []
        rough, inside = self.landmarks[self.landmarks.kinds != SMOOTH], np.zeros(len(self.frame.exponent.slack), bool)
        if len(poles := inner_poles(self.formulas, rough, self.frame.origin)):
            return poles[0], inside
        if self._whole and (best := self.integrand.best[1]) is not None and (self.formulas.slack(best) > 0).all():
            with suppress(ConvergenceError, ImproperPosteriorError, PrecisionError):
                frames.append(round_frame(self.expansions.smooth, best, self.expansions.true, 0.01))
        for frame in frames:
            with suppress(ConvergenceError, ImproperPosteriorError, PrecisionError):
                found.append(mode(self.expansions, frame, margin=1e-10, barrier=1.0 if self.is_concave else 0.01))
        found += [(point, inside) for point in highest_on_cusps(self.formulas, rough, frames)]
        if not found:
            raise ConvergenceError("The search for the posterior's mode did not settle. Use its median or mean.")
        values = self.integrand.value(np.array([point for point, _ in found]))
        return found[int((values <= values.min() + 1e-12).argmax())]

    def _run(self, draws: int, chains: int, rng: np.random.Generator, independent: bool) -> Draws:
        """Where chains might stick or lag, draws come one by one from the quadrature's own tables."""
        is_light = self.order > HIGHEST and self.tails.unread is None  # reading every tail also refuses an improper one
        chains_serve = self.is_concave or (self.size == 3 and len(self.modes) == 1 and is_light and not self._starts())
        if not chains_serve and self._whole:
            with suppress(TooLargeError):
                nested, to_x = self.integrand.nested(np.eye(self.size)[0], DRAW_TOLERANCE)
                return independent_run(
                    lambda count: nested.draw(count, rng, self._log_guess(to_x)) @ to_x.T, draws, chains
                )
        return replace(super()._run(draws, chains, rng, independent), caveat=self.caveat)

    def _starts(self) -> list[Array]:
        return [] if self.is_concave else list(self._steps(far_starts(self.formulas, self.landmarks, self.modes)))


def _log_density(nested: Nested, level: float, t: float) -> float:
    return nested.log_density(t) - level


class Product(ByMarginals):
    """Independent groups of unknowns, each with its own density."""

    def __init__(
        self, formulas: Formulas, expansions: Expansions, start: Array, effort: Effort, shown: Array, is_concave: bool
    ) -> None:
        self._part, self.blocks = (
            partial(_part, formulas, expansions, start, effort, shown, is_concave),
            formulas.blocks,
        )
        self.formulas = formulas
        self.parts = [self._part(columns) for columns in self.blocks]
        origin, axes = np.zeros(len(start)), np.zeros((len(start),) * 2)
        for columns, density in zip(self.blocks, self.parts, strict=True):
            origin[columns], axes[np.ix_(columns, columns)] = density.frame.origin, density.frame.axes
        super().__init__(expansions, Frame(origin, axes, expansions.true(origin).reframed(0 * origin, axes)), effort)

    @property
    def method(self) -> str:
        return max(part.method for part in self.parts)

    def _touched(self, row: Array) -> list[int]:
        return [k for k, columns in enumerate(self.blocks) if row[columns].any()]

    def _independent(self, first: Array, second: Array) -> bool:
        return not set(self._touched(first)) & set(self._touched(second))

    def orders(self, row: Array) -> Orders:
        least, most = np.min([part.orders(row[own]) for own, part in zip(self.blocks, self.parts, strict=True)], axis=0)
        return least, most

    def marginal(self, row: Array) -> ScalarLaw:
        touched = self._touched(row)
        return (
            self.parts[touched[0]].marginal(row[self.blocks[touched[0]]])
            if len(touched) == 1
            else super().marginal(row)
        )

    def _marginal(self, row: Array) -> ScalarLaw:
        columns = np.concatenate([self.blocks[k] for k in self._touched(row)])
        found = len(columns) <= self.effort.quadrature_up_to and self._part(columns)._integrated(row[columns])
        return found[0] if found else super()._marginal(row)

    @property
    def caveat(self) -> str:  # type: ignore[override]
        return max(part.caveat if part.method == "sampling" else "" for part in self.parts)

    @cached_property
    def log_mass(self) -> Estimate:
        masses = [part.log_mass for part in self.parts]
        return Estimate(
            sum(masses) + sum(part.level for part in self.parts) - self.level, sum(mass.error for mass in masses)
        )

    def logpdf(self, w: Array) -> Array:
        return np.sum([part.logpdf(w[..., own]) for own, part in zip(self.blocks, self.parts, strict=True)], axis=0)

    @cached_property
    def mode(self) -> tuple[Array, Array]:
        points, touching = zip(*(part.mode for part in self.parts), strict=True)
        return np.concatenate(points)[np.argsort(np.concatenate(self.blocks))], np.any(touching, axis=0)

    def _run(self, draws: int, chains: int, rng: np.random.Generator, independent: bool) -> Draws:
        runs = [
            part._run(max(draws, judged_length(chains, self.size)), chains, rng, independent) for part in self.parts
        ]
        order = np.argsort(np.concatenate(self.blocks))
        ess, tail_ess, r_hat = np.concatenate([[run.ess, run.tail_ess, run.r_hat] for run in runs], axis=1)[:, order]
        whole = Draws.of(
            np.concatenate([run.x[:chains] for run in runs], axis=2)[..., order],
            Diagnostics(ess, tail_ess, r_hat, all(run.diagnostics.converged for run in runs)),
            max(run.thin for run in runs),
        )
        return replace(whole, caveat=max(run.caveat for run in runs))


def _part(
    formulas: Formulas,
    expansions: Expansions,
    start: Array,
    effort: Effort,
    shown: Array,
    is_concave: bool,
    columns: Array,
) -> RoughDensity:
    """Of some unknowns that are independent of the rest."""
    origin, axes = start.copy(), np.eye(len(start))[:, columns]
    origin[columns] = 0
    own = formulas.substituted(origin, axes), expansions.restricted(start, columns)
    return RoughDensity(*own, start[columns], effort, shown @ axes, is_concave)


def rough_density(
    formulas: Formulas, expansions: Expansions, start: Array, effort: Effort, shown: Array, is_concave: bool = False
) -> Density:
    kind = Product if formulas.size <= BLOCKS_UP_TO and len(formulas.blocks) > 1 else RoughDensity
    return kind(formulas, expansions, start, effort, shown, is_concave)
