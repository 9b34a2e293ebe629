"""Seeded random problems with small whole numbers, in which x* is planted and ties are common."""

import numpy as np

from bvmsym.inputs import caps
from bvmsym.inputs.arguments import count, generator
from bvmsym.inputs.given import Seed
from bvmsym.model.model import Model
from bvmsym.model.priors.quadratic import GaussianPrior


def random_problem(p: int, seed: Seed = 0, noise: str = "poisson", n: int | None = None) -> tuple[Model, list[int]]:
    """A model and an x_true with p unknowns and p/2 rows, whose limit usually has all four scales.

    30% of A's entries are 1, 2 or 3. About a third of x* is zero, and the last row sees only zeros.
    """
    p, rng = count("p", p, 2, caps.EXACT_UNKNOWNS), generator(seed)
    n = max(1, p // 2) if n is None else count("n", n, 1, caps.EXACT_ROWS)
    A = rng.integers(1, 4, (n, p)) * (rng.random((n, p)) < 0.3)
    A[rng.integers(n, size=p), np.arange(p)] |= 1
    x = rng.integers(1, 5, p) * (rng.permutation(p) >= p // 3)
    if n > 1:
        A[-1] *= x == 0
    zeta = rng.integers(0, 3, p) * (x == 0)
    return Model(A, noise, GaussianPrior(x - A.T @ rng.integers(-2, 3, n) - zeta)), x.tolist()
