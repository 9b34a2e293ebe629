"""Moves of many unknowns at once, along the directions that strong data leave free.

They are Hamiltonian trajectories that bounce off the bounds. The mass is the density's mean curvature, so that a
direction which A sees and one in its null space each move at their own scale, as in the limit theorem.
"""

import math
from dataclasses import dataclass
from typing import Any, Self

import numba
import numpy as np
from scipy import linalg, sparse

from bvmsym.arrays import Array
from bvmsym.inference.chains.caching import CAN_CACHE
from bvmsym.inference.sparse.chords import cell
from bvmsym.inference.sparse.target import Arrays, Target

MOST = 4000  # unknowns that move together, as the mass is dense
DURATION = 2.6  # on average. A Gaussian's trajectory forgets its start at π/2, and bounces slow that
MOST_STEPS, MOST_BOUNCES = 300, 100  # in one trajectory, and for each unknown in it

compiled = numba.njit(error_model="numpy", nogil=True, cache=CAN_CACHE, fastmath={"reassoc", "contract"})


@dataclass(frozen=True, eq=False)
class Mass:
    moving: Array
    """The unknowns that it covers."""
    root: Array
    inverse: Array

    @classmethod
    def fitted(cls, target: Target, arrays: Arrays, draws: Array) -> Self | None:
        """From draws along the first axis. It is None where too many unknowns would move, or too few."""
        mean = draws.mean(axis=0)
        room, rows = mean - target.low, sparse.diags_array(np.sqrt(target.row_curvature(mean))) @ target.A
        prior = _mean_curvature(target, arrays, draws)
        # One that is held so close to its bound that it cannot disturb the others is left to the single sites.
        moving = np.flatnonzero(~target.fixed & (room**2 * (rows.power(2).sum(axis=0) + prior.diagonal()) > 0.1))
        if not 1 < len(moving) <= MOST:
            return None
        rows = sparse.csc_array(rows)[:, moving]
        mass = (rows.T @ rows + prior[moving][:, moving]).toarray()
        mass[np.diag_indices_from(mass)] += 1 / room[moving] ** 2 + 1e-12 * mass.diagonal()
        root = linalg.cholesky(mass, lower=True)
        inverse = np.tril(linalg.lapack.dpotri(root, lower=True)[0])
        return cls(moving, np.asfortranarray(root), np.ascontiguousarray(inverse + np.tril(inverse, -1).T))

    def move(self, target: Target, arrays: Arrays, x: Array, step: float, rng: np.random.Generator) -> float:
        """One Metropolis move of x, in place. Returns the chance that it had of being accepted."""
        noise, new = rng.standard_normal(len(self.moving)), x.copy()
        momentum = linalg.blas.dtrmv(self.root, noise, lower=True)
        step *= rng.uniform(0.7, 1.3)
        steps = min(math.ceil(DURATION * rng.uniform(0.6, 1.4) / step), MOST_STEPS)
        with np.errstate(all="ignore"):
            kinetic = _trajectory(arrays, target.offset, self.moving, self.inverse, new, momentum, step, steps)
            gain = noise @ noise / 2 - kinetic - target.rise(x, new)
        chance = math.exp(min(gain, 0)) if math.isfinite(gain) and (new > target.low)[self.moving].all() else 0.0
        if rng.random() < chance:
            x[:] = new
        return chance


def _mean_curvature(target: Target, arrays: Arrays, draws: Array) -> Any:
    """The prior's. A spring's is its pull over its length, at its usual length, which serves for a kink too."""
    edges = target.edges
    if not target.springs:
        return sparse.csr_array(edges + sparse.diags_array(target.square))
    lengths = np.sqrt(np.square(draws[:, target.ends] - draws[:, edges.indices]).mean(axis=0)) + 1e-300
    pulls = np.interp(np.sqrt(lengths / arrays.top), np.linspace(0, 1, len(arrays.chords)), arrays.chords[:, 1])
    springs = sparse.csr_array((edges.data * pulls / lengths, edges.indices, edges.indptr), shape=edges.shape)
    return sparse.csr_array(sparse.diags_array(springs.sum(axis=1) + target.square) - springs)


@compiled
def _trajectory(
    T: Any, offset: Array, moving: Array, inverse: Array, x: Array, momentum: Array, step: float, steps: int
) -> float:
    """Leapfrog steps, in place. Returns the kinetic energy at the end, which is NaN for a path that is given up."""
    room, rest, bounces = x[moving] - T.low[moving], offset.copy(), MOST_BOUNCES * len(moving)
    x[moving] = 0
    for j in np.flatnonzero(x):
        _add_column(T, j, x[j], rest)
    for done in range(steps + 1):
        x[moving] = room + T.low[moving]
        momentum -= (step if 0 < done < steps else step / 2) * _slope(T, moving, x, rest.copy())
        if done < steps:
            bounces = _drift(room, _times(inverse, momentum), momentum, inverse, step, bounces)
    return momentum @ _times(inverse, momentum) / 2 if bounces >= 0 else math.nan


@compiled
def _times(symmetric: Array, vector: Array) -> Array:
    """It reads one triangle, as reading the matrix is most of a trajectory's cost."""
    product = np.zeros(len(vector))
    for i in range(len(vector)):
        row, own, total = symmetric[i], vector[i], 0.0
        for k in range(i):
            total += row[k] * vector[k]
            product[k] += row[k] * own
        product[i] = total + row[i] * own
    return product


@compiled
def _add_column(T: Any, j: int, value: float, mu: Array) -> None:
    for k in range(T.starts[j], T.starts[j + 1]):
        mu[T.rows[k]] += T.entries[k] * value


@compiled
def _slope(T: Any, moving: Array, x: Array, mu: Array) -> Array:
    """With the springs read from their chords. Any force that depends on x alone keeps the move exact."""
    for j in moving:
        _add_column(T, j, x[j], mu)
    pull, slopes = mu if T.gaussian else -1 / mu, np.empty(len(moving))
    for i, j in enumerate(moving):
        slope = T.linear[j] + T.square[j] * x[j]
        for k in range(T.starts[j], T.starts[j + 1]):
            slope += T.weights[k] * T.entries[k] * pull[T.rows[k]]
        for k in range(T.edge_starts[j], T.edge_starts[j + 1]):
            other = x[T.others[k]]
            force = math.copysign(T.chords[cell(abs(x[j] - other), T.top), 1], x[j] - other) if T.springs else other
            slope += T.edge_weights[k] * force
        slopes[i] = slope
    return slopes


@compiled
def _drift(room: Array, velocity: Array, momentum: Array, inverse: Array, time: float, bounces: int) -> int:
    """A straight path, reflected at each bound in the mass's own geometry. Returns the bounces that are left."""
    while bounces >= 0:
        first, until = -1, time
        for i in range(len(room)):
            if room[i] + until * velocity[i] < 0 and velocity[i] < 0:
                first, until = i, max(-room[i] / velocity[i], 0.0)
        if first < 0:
            room += time * velocity
            break
        push, column = -2 * velocity[first] / inverse[first, first], inverse[first]
        for i in range(len(room)):
            room[i] += until * velocity[i]
            velocity[i] += push * column[i]
        momentum[first] += push
        time, bounces = time - until, bounces - 1
    return bounces
