"""Seeded exercises with small whole numbers, in a requested regime."""

from collections.abc import Callable

import numpy as np

from bvmsym.errors import InputError
from bvmsym.model.model import Model
from bvmsym.model.priors.quadratic import GaussianPrior
from bvmsym.theory.blocks import DATA_CURVATURE, DATA_SLOPE, PRIOR_CURVATURE, PRIOR_SLOPE
from bvmsym.theory.derivation import Derivation, derive
from bvmsym.theory.geometry import Geometry
from bvmsym.theory.problem import pose

TRIES = 4000  # in a row without a new exercise


def _holds(geometry: Geometry) -> bool:
    return geometry.construction.verdict(False) == "holds"


def _verdict(verdict: str) -> Callable[[Geometry], bool]:
    return lambda geometry: geometry.construction.verdict(False) == verdict


REGIMES: dict[str, tuple[int, Callable[[Geometry], bool]]] = {
    "classical": (2, lambda a: a.faces.dims[DATA_CURVATURE] == sum(a.faces.dims) and not a.solution.active.any()),
    "interior": (3, lambda a: a.faces.dims[PRIOR_CURVATURE] > 0 and not a.solution.active.any()),
    "half-normal": (3, lambda a: a.faces.levels.tolist() == [PRIOR_CURVATURE] and _holds(a)),
    "prior-boundary": (3, lambda a: a.faces.dims[PRIOR_SLOPE] > 0 and _holds(a)),
    "zero-counts": (3, lambda a: a.faces.dims[DATA_SLOPE] > 0 and _holds(a)),
    "degenerate": (3, _verdict("degenerate")),
    "support-too-large": (3, _verdict("support too large")),
    "no-construction": (4, _verdict("no construction")),
}
"""Each regime's usual number of unknowns, and its test."""
MIXED = ("interior", "prior-boundary", "half-normal", "zero-counts", "degenerate", "classical", "support-too-large")


def exercises(regime: str, count: int, p: int | None, rng: np.random.Generator) -> list[Derivation]:
    """Candidates are drawn at random, and the general engine says which regime each is in."""
    name = str(regime).strip().lower().replace(" ", "-").replace("_", "-")
    if name != "mixed" and name not in REGIMES:
        raise InputError(f"The regime {regime!r} is not known. Use mixed, {', '.join(REGIMES)}.")
    found: dict[bytes, Derivation] = {}
    while len(found) < count:
        wanted = MIXED[len(found) % len(MIXED)] if name == "mixed" else name
        size, test = p or REGIMES[wanted][0], REGIMES[wanted][1]
        for _ in range(TRIES):
            A, noise, x0, x_true = _candidate(size, wanted, rng)
            key = np.concatenate([A.ravel(), x0]).tobytes()
            if key not in found and A.any(axis=0).all() and A.any(axis=1).all() and len(np.unique(A, axis=0)) == len(A):
                derivation = derive(pose(Model(A, noise, GaussianPrior(x0)), x_true))
                if test(derivation.geometry):
                    found[key] = derivation
                    break
        else:
            raise InputError(
                f"No further {wanted} exercise was found with {size} unknowns. Ask for fewer, or for another size."
            )
    return list(found.values())


def _candidate(p: int, regime: str, rng: np.random.Generator) -> tuple[np.ndarray, str, np.ndarray, np.ndarray]:
    """x* is planted, with whole multipliers, and x_true is another whole point of the solution set if one is near."""
    rows = {"classical": p, "no-construction": 4, "support-too-large": int(rng.integers(2, p + 1))}
    n = int(rows.get(regime, rng.integers(1, max(2, min(p, 4)))))
    zeros = {"classical": 0, "interior": 0, "no-construction": 1, "support-too-large": 0.7}.get(regime, 0.4)
    A, x = rng.choice([0, 0, 1, 1, 1, 2], (n, p)), rng.integers(1, 4, p) * (rng.random(p) >= zeros)
    x0 = x - A.T @ rng.integers(-1, 2, n) - rng.integers(0, 3, p) * (x == 0)
    near = x + rng.integers(-2, 3, (200, p))
    others = near[(near @ A.T == A @ x).all(axis=1) & (near >= 0).all(axis=1) & (near != x).any(axis=1)]
    return A, "poisson" if zeros > 0.5 or rng.random() < 0.6 else "gaussian", x0, others[0] if len(others) else x
