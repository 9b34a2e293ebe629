"""A frame in which a density on a polyhedron is round, and the path from there to its mode.

Both lie on the path of the barrier problem E(w) - μ Σ log slack. At μ = 1 its minimiser and inverse Hessian are the
mean and variance of a Gaussian far from the constraints, and of an exponential against one. As μ → 0 it is the mode.
"""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import product

import numpy as np
from scipy.linalg import lapack

from bvmsym.algebra.programmes.guess import interior_point
from bvmsym.arrays import Array
from bvmsym.errors import ConvergenceError, ImproperPosteriorError, PrecisionError
from bvmsym.inference.bounds import inside_box
from bvmsym.inference.neg_log_density import NegLogDensity
from bvmsym.inputs.phrases import float_direction, vector_text

Expand = Callable[[Array], NegLogDensity]
"""The negative log density, as a function of the step from a given point."""

STEPS = 600
FAR = 1e120
ROUNDING = 1e-7  # a change in E so small that Newton's step is surer than a comparison of values
WIDTHS = 2.0 ** np.arange(-60, 60)
DISTANCES = np.geomspace(1e-12, 1e12, 120)
SWEEPS = 8
LADDER = 2.0 ** -np.arange(12)


@dataclass(frozen=True, eq=False)
class Frame:
    """The point origin + axes @ v has the negative log density `exponent.value(v)`, and v is of order 1."""

    origin: Array
    axes: Array
    exponent: NegLogDensity

    @property
    def log_volume(self) -> float:
        return float(np.linalg.slogdet(self.axes)[1])

    def turned(self, rotation: Array) -> "Frame":
        return Frame(self.origin, self.axes @ rotation, self.exponent.reframed(np.zeros(len(rotation)), rotation))


def round_frame(expand: Expand, start: Array, true: Expand | None = None, barrier: float = 1.0) -> Frame:
    """`true` is the negative log density to be framed, where `expand` is a smooth stand-in for it."""
    origin, axes = follow(expand, start, barrier, 0.1)
    frame = Frame(origin, axes, (true or expand)(origin).reframed(np.zeros(len(origin)), axes))
    if not any(part.remainders for part in frame.exponent.parts):
        return frame
    # The curvature at one point misjudges the width of a quartic, or of a narrow log cosh. Measure such axes.
    unit, level = np.eye(len(origin)), frame.exponent.value(np.zeros(len(origin))) + 2
    near, far = (frame.exponent.on_domain(reach * np.array([unit, -unit])) > level for reach in (0.4, 8))
    widths = np.ones(len(origin))
    for axis in np.flatnonzero(near.all(axis=0) | ~far.any(axis=0)):
        beyond = frame.exponent.on_domain(np.array([WIDTHS, -WIDTHS])[..., None] * unit[axis]) > level
        widths[axis] = WIDTHS[beyond.argmax(axis=1)].sum() / 4 if beyond.any(axis=1).all() else 1
    return frame.turned(np.diag(widths))


def measured_frame(value: Callable[[Array], Array], expand: Expand, start: Array) -> Frame:
    """For a density with a cusp or a pole at its mode, where Newton's method fails. It needs no derivatives.

    Each unknown in turn moves to just past its median given the others, and takes its width from their quartiles.
    """
    point, widths = start.copy(), np.ones(len(start))
    steps = np.concatenate([-DISTANCES[::-1], DISTANCES])
    for sweep, axis in product(range(SWEEPS), range(len(start))):
        points = np.tile(point, (len(steps), 1))
        points[:, axis] += widths[axis] * steps
        logs = np.log(np.abs(steps)) - value(points)
        if not np.isfinite(logs.max()) or (sweep == SWEEPS - 1 and logs.argmax() in (0, len(steps) - 1)):
            raise out_of_range()
        masses = np.cumsum(np.exp(logs - logs.max()))
        low, middle, high = np.searchsorted(masses, masses[-1] * np.array([0.25, 0.6, 0.75]))
        point, widths[axis] = points[middle], widths[axis] * max(steps[high] - steps[low], abs(steps[middle]) / 2)
    return Frame(point, np.diag(widths), expand(point).reframed(0 * point, np.diag(widths)))


def rounding(exponent: NegLogDensity, frame: Frame) -> float:
    """How far double precision can misplace a density, in its own widths. E is expanded about the frame's origin."""
    # Each part's slope is huge where they balance one another.
    noise = sum(np.abs(part.slope) @ np.abs(part.maps) for part in exponent.parts) @ np.abs(frame.axes)
    blur = np.abs(np.linalg.inv(frame.axes)) @ np.abs(frame.origin)
    found = float(np.finfo(float).eps * max(noise.max(), blur.max()))
    if not found < 0.02:
        raise PrecisionError(
            "The posterior is narrower than double precision can place.\n"
            "Use a larger sigma, or work in the limit's coordinates with d.posterior."
        )
    return found


def inner_point(constraints: Array, slack: Array, unit: float = 1.0) -> Array:
    """A point that stands clear of each constraint, by about `unit` where there is room."""
    size = constraints.shape[1]
    lengths = np.linalg.norm(constraints, axis=1)
    rows, room = constraints[lengths > 0] / lengths[lengths > 0, None], slack[lengths > 0] / lengths[lengths > 0]
    if (np.count_nonzero(rows, axis=1) == 1).all():
        low = np.where(rows > 0, -room[:, None], -np.inf).max(axis=0, initial=-np.inf)
        high = np.where(rows < 0, room[:, None], np.inf).min(axis=0, initial=np.inf)
        point = inside_box(low, high, unit)
    else:
        unit = max(unit, -room.min())
        limits = np.append(-np.minimum(room / unit, 1e3), -1)
        lifted = np.block([[rows, -np.ones((len(rows), 1))], [np.zeros(size), -1]])
        P, q = np.diag([1e-8] * size + [0]), -np.eye(size + 1)[-1]
        found = interior_point(P, q, lifted[:0], limits[:0], lifted, limits)
        point = np.zeros(size) if found is None else found.x[:size] * unit
    if not (room + rows @ point > 0).all():
        raise PrecisionError("No point inside the domain could be found in floating point. Is it empty, or very thin?")
    return point


@np.errstate(all="ignore")
def follow(
    expand: Expand, point: Array, target: float, accuracy: float, first: float | None = None
) -> tuple[Array, Array]:
    """A primal-dual Newton method, which lowers μ to the target whenever the point is near the path."""
    exponent = expand(point)
    mu = first or target
    if first is None and len(exponent.slack):
        # Start where the constraints alone would balance the slope, so that a tiny σ does not jam the point on them.
        axes = _whitening(exponent, 1 / exponent.slack**2, point, ridge=True)
        pull = np.linalg.norm(exponent.gradient(axes))
        barrier = _whitening(
            NegLogDensity(exponent.linear, (), exponent.constraints, exponent.slack),
            1 / exponent.slack**2,
            point,
            ridge=True,
        )
        mu = max(target, min(pull**2, np.linalg.norm(exponent.gradient(barrier))) / len(exponent.slack))
    if first is None:
        mu = max(mu, np.abs(exponent.kinks.shift).max(initial=0))
    dual, has_kinks = mu / exponent.slack, len(exponent.kinks.shift)
    polished = 0
    for _ in range(STEPS):
        exponent, softness = exponent.softened(mu), mu
        axes = _whitening(exponent, dual / exponent.slack, point)
        slope, constraints = exponent.gradient(axes), exponent.constraints @ axes
        while True:
            step = (mu / exponent.slack) @ constraints - slope
            decrement = float(step @ step)
            centred = np.abs(dual * exponent.slack / mu - 1).max(initial=0) < 0.5
            if mu == target or not (centred and decrement < mu * max(1, len(dual) / 4)):
                break
            mu = max(target, mu / (8 if has_kinks else 30))
            if has_kinks:
                break
        if has_kinks and mu != softness:  # their softness goes with μ
            dual *= mu / softness
            continue
        polished += mu < ROUNDING
        if polished > (150 if has_kinks else 40) or (mu == target and centred and decrement < accuracy**2 * mu):
            return point, axes
        if not centred and decrement < ROUNDING * mu:  # the point is on the path already, and only the duals lag
            dual = mu / exponent.slack
            continue
        length = _line_search(exponent.reframed(np.zeros(len(step)), (axes @ step)[:, None]), mu, decrement)
        moved = point + length * (axes @ step)
        if np.abs(moved).max() > FAR:
            raise out_of_range()
        after = expand(moved)
        if not length or (after.slack <= 0).any() or np.array_equal(moved, point):
            if (
                mu < 1e-2 or (mu == target and decrement < 1) or first
            ):  # rounding has the last word, within the law's own width
                return point, axes
            raise PrecisionError(
                "The posterior is narrower than double precision can place at this point, or a formula overflows.\n"
                "Use a larger sigma, or shift and scale the unknowns."
            )
        dual = np.maximum((mu - dual * (constraints @ step)) / exponent.slack, dual / 100)
        point, exponent = moved, after
        dual = np.clip(dual, 1e-3 * mu / exponent.slack, 1e3 * mu / exponent.slack)
    raise ConvergenceError(f"The search for the posterior's centre did not settle in {STEPS} steps. Is it proper?")


def _line_search(line: NegLogDensity, mu: float, decrement: float) -> float:
    rates = line.constraints[:, 0] / line.slack
    reach = 0.99 / max(-rates.min(initial=0), 1e-300)
    if max(mu, decrement) < ROUNDING:
        return min(1.0, reach)
    lengths = np.minimum(np.concatenate([[0, 64, 8, 2], LADDER]), reach * np.concatenate([[0, 1, 1, 1], LADDER]))
    for _ in range(30):
        values = line.value(lengths[:, None])
        change = values - values[0] - mu * np.log1p(np.outer(lengths, rates)).sum(axis=1)
        best = int(change.argmin())
        if change[best] < -1e-4 * lengths[best] * decrement:
            return float(lengths[best])
        lengths = lengths * LADDER[-1]
    return 0.0


def _whitening(exponent: NegLogDensity, stiffness: Array, point: Array, ridge: bool = False) -> Array:
    """Axes D with DᵀHD = I. Sorted rows and pivoted columns keep each row's accuracy, however unequal their sizes."""
    rows = np.vstack([np.sqrt(stiffness)[:, None] * exponent.constraints, *(part.root for part in exponent.parts)])
    size = exponent.size
    if ridge or len(rows) < size or not rows.any(axis=0).all():
        rows = np.vstack([rows, np.diag((1.0 if ridge else 1e-8) / np.maximum(np.abs(point), 1))])
    if not np.isfinite(rows).all():
        raise PrecisionError("The posterior's curvature overflows double precision. Change the units.")
    factor, order = lapack.dgeqp3(rows[np.argsort(-np.abs(rows).max(axis=1))])[:2]
    inverse, singular = lapack.dtrtri(np.triu(factor[:size]))
    if singular:
        return _whitening(exponent, stiffness, point, ridge=True)
    axes = np.empty((size, size))
    axes[order - 1] = inverse
    return axes


def out_of_range() -> PrecisionError:
    return PrecisionError(
        "The posterior spreads past the range that double precision can follow, if it is proper.\n"
        "Change the units, use a narrower prior, or bound the domain."
    )


def improper(direction: Array) -> ImproperPosteriorError:
    shown = float_direction(direction)
    return ImproperPosteriorError(
        f"The posterior is improper: its density does not fall off along {vector_text(shown)}.\n"
        "Use a prior that grows in that direction, bound the domain, or add a row to A.",
        shown,
    )
