"""The modes of a density that need not have just one, from starts that lie far apart."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from bvmsym.arrays import Array
from bvmsym.errors import ConvergenceError, ImproperPosteriorError, PrecisionError
from bvmsym.inference.centre import Expand, Frame, measured_frame, round_frame, rounding
from bvmsym.inference.mode import Expansions
from bvmsym.inference.rough.curves import zeros_on_line
from bvmsym.inference.rough.landmarks import SINGULAR, Landmarks
from bvmsym.inference.rough.ridges import Formulas

SEARCHES = 16
MOST_STARTS = 7
VERTICES = 600
WORK = 4e6  # terms at points, in one set of trials
SEGMENT = np.concatenate([np.geomspace(1e-6, 0.03, 8), np.linspace(0.05, 0.95, 19), 1 - np.geomspace(0.03, 1e-6, 8)])


@dataclass(frozen=True, eq=False)
class Mode:
    frame: Frame
    value: float
    """The negative log density at the frame's origin."""

    @property
    def log_mass(self) -> float:
        """Roughly."""
        return self.frame.log_volume - self.value


def modes(formulas: Formulas, landmarks: Landmarks, expansions: Expansions, start: Array) -> list[Mode]:
    """The heaviest first. A search begins at each trial point that a ridge parts from the modes so far."""
    found: list[Mode] = []
    trials = np.vstack([start, vertices(formulas, landmarks), _scattered(formulas, landmarks, start)])
    if np.isinf(formulas.rough_value(trials)).all():  # the formulas may be defined in one corner alone
        rng = np.random.default_rng(0)
        trials = rng.choice(trials, min(2000, _room(formulas)))
        trials += rng.normal(size=trials.shape) * 10 ** rng.uniform(-6, 1, (len(trials), 1)) * (1 + np.abs(trials))
    failure: Exception = PrecisionError(
        "No point of the domain was found at which the posterior's density is positive."
    )
    may_measure = (landmarks.kinds == SINGULAR).any() or not all(s.is_one_way for s in formulas.sums)
    for _ in range(SEARCHES):
        trials = _inside(formulas, trials, found[0].frame.origin if found else start)
        values = formulas.rough_value(trials)
        trials = trials[np.argsort(values)[: np.isfinite(values).sum()]][: max(8, _room(formulas) // len(SEGMENT))]
        if not len(trials):
            break
        first, trials = trials[0], trials[1:]
        try:
            frame = _centred(formulas, expansions, first, may_measure)
        except (ConvergenceError, ImproperPosteriorError, PrecisionError) as error:
            failure = error
            trials = (
                trials[_parted(formulas, trials, first)] if found else np.vstack([start, trials[len(trials) // 2 :]])
            )
            continue
        if all(np.linalg.norm(np.linalg.solve(m.frame.axes, frame.origin - m.frame.origin)) > 1 for m in found):
            found.append(Mode(frame, float(formulas.rough_value(frame.origin))))
            trials = np.vstack([trials, *_dips(formulas, frame)])
        for point in (first, *(mode.frame.origin for mode in found)):
            trials = trials[_parted(formulas, trials, point)]
    if not found:
        raise failure
    return sorted(found, key=lambda mode: -mode.log_mass)


def far_starts(formulas: Formulas, landmarks: Landmarks, found: list[Mode]) -> Array:
    """The other modes, and any far and level places, that might hold enough mass to move a variance."""
    main = found[0]
    level = _inside(formulas, _scattered(formulas, landmarks, main.frame.origin), main.frame.origin)
    points = np.vstack([*(mode.frame.origin for mode in found[1:]), level])
    distances = np.linalg.norm((points - main.frame.origin) @ np.linalg.inv(main.frame.axes).T, axis=1)
    masses = np.append([mode.log_mass - main.log_mass for mode in found[1:]], main.value - formulas.rough_value(level))
    is_level = np.arange(len(points)) >= len(found) - 1
    weights = masses + (2 + is_level) * np.log1p(distances)
    worthy = np.flatnonzero((weights > np.log(1e-3)) & (~is_level | (distances > 30)))
    return points[worthy[np.argsort(-weights[worthy])][:MOST_STARTS]]


def vertices(formulas: Formulas, landmarks: Landmarks) -> Array:
    """Points at which as many landmarks and constraints meet as there are unknowns: all, or a random choice."""
    p, planes = formulas.size, np.vstack([landmarks.forms, formulas.constraints])
    most, rng = min(VERTICES, _room(formulas), 1 + 10**8 // p**3), np.random.default_rng(0)
    if len(planes) < p:
        return np.zeros((0, p))
    if p <= 3 and len(planes) ** p <= 6 * most:
        sets = np.array(list(combinations(range(len(planes)), p)))
    else:
        sets = np.array([_independent(planes[:, 1:], rng) for _ in range(most if p <= 3 else most // 10 + 1)])
    blocks = planes[sets] / np.abs(planes[sets][:, :, 1:]).max(axis=2, keepdims=True)
    blocks = blocks[np.linalg.slogdet(blocks[:, :, 1:])[0] != 0]
    points = -np.linalg.solve(blocks[:, :, 1:], blocks[:, :, :1])[:, :, 0]
    return points[(np.abs(points) < 1e100).all(axis=1)]


def _independent(rows: Array, rng: np.random.Generator) -> Array:
    """A random choice of rows, as many as they are long, that leans to independent ones."""
    if rows.shape[1] <= 3:
        return rng.permutation(len(rows))[: rows.shape[1]]
    from scipy.linalg import qr

    weights = 10 ** rng.uniform(-4, 0, len(rows)) / np.linalg.norm(rows, axis=1)
    return qr(rows.T * weights, mode="r", pivoting=True)[1][: rows.shape[1]]


def _scattered(formulas: Formulas, landmarks: Landmarks, start: Array) -> Array:
    """Points one width to each side of a landmark, where a wide prior may meet a level likelihood.

    A pole has no width, and the formula may be defined on its far side alone.
    """
    marks = landmarks[np.flatnonzero(np.isfinite(landmarks.widths) | (landmarks.kinds == SINGULAR))]
    marks = marks[-_room(formulas) // 2 :]
    normals, there = marks.forms[:, 1:], marks.forms @ np.append(1, start)
    widths = np.where(np.isfinite(marks.widths), marks.widths, np.where(there, np.abs(there) / 8, 1))
    normals = normals / np.square(normals).sum(axis=1, keepdims=True)
    return np.vstack([start + (side * widths - there)[:, None] * normals for side in (1, -1)])


def _room(formulas: Formulas) -> int:
    return int(WORK / (1 + formulas.size + sum(map(len, formulas.sums))))


def _inside(formulas: Formulas, points: Array, centre: Array) -> Array:
    """The points, drawn towards an inner one until they stand clear of the constraints."""
    room, slack = formulas.slack(centre), formulas.slack(points)
    outside = slack <= 0
    share = np.divide(room, room - slack, out=np.full(slack.shape, np.inf), where=outside).min(axis=1, initial=np.inf)
    return np.where(np.isinf(share)[:, None], points, centre + np.minimum(share, 1)[:, None] * 0.99 * (points - centre))


def _centred(formulas: Formulas, expansions: Expansions, start: Array, may_measure: bool) -> Frame:
    """The barrier of many constraints can outweigh a heavy tail, and is then weakened."""
    smooth, true, constraints = expansions.smooth, expansions.true, len(formulas.constraints)
    for weight in (1.0, 0.9 * len(start) / max(constraints, 2 * len(start)))[: 2 * bool(constraints)]:
        with suppress(ConvergenceError, ImproperPosteriorError, PrecisionError):
            return _placeable(smooth, round_frame(smooth, start, true, weight))
    try:
        return _placeable(smooth, round_frame(smooth, start, true, 0.02 if constraints else 1.0))
    except (ConvergenceError, PrecisionError):
        if not may_measure:
            raise
    return measured_frame(formulas.rough_value, true, start)


def _placeable(smooth: Expand, frame: Frame) -> Frame:
    """Newton's method can also settle on a cusp, where the curvature says nothing of the width."""
    rounding(smooth(frame.origin), frame)
    return frame


def _dips(formulas: Formulas, frame: Frame) -> Iterator[Array]:
    """Each local least point and curved ridge on the lines through a mode, along the unknowns and its own axes."""
    p, spread = formulas.size, np.linalg.norm(frame.axes, axis=1)
    lines = np.vstack([np.diag(spread), frame.axes.T])[: 2 * p if p > 1 else 1]
    steps = np.geomspace(0.3, 1e30, int(np.clip(_room(formulas) / (4 * len(lines)), 30, 1500)))
    joint = [s[np.arange(min(len(s), 1 + 100 // len(lines)))] for s in formulas.sums if not s.is_one_way]
    for line in lines:
        yield from zeros_on_line(joint, frame.origin, line, steps)
        points = frame.origin + np.concatenate([-steps[::-1], [0], steps])[:, None] * line
        values = formulas.rough_value(points)
        with np.errstate(invalid="ignore"):
            below = values[1:-1] + 1e-12 * np.abs(values[1:-1])
            yield points[1:-1][(below < values[:-2]) & (below < values[2:])]


def _parted(formulas: Formulas, points: Array, other: Array) -> Array:
    """Whether the density dips on the way from each point to another, or ends up far lower."""
    path = formulas.rough_value(points + np.concatenate([[0], SEGMENT, [1]])[:, None, None] * (other - points))
    before, after = np.minimum.accumulate(path), np.minimum.accumulate(path[::-1])[::-1]
    with np.errstate(invalid="ignore"):
        dips = (path - np.maximum(before, after) > 0.1 + 1e-12 * np.abs(before)).any(axis=0)
        return dips | (path[0] < path[-1] - 1 - len(other) - 1e-12 * np.abs(path[0]))
