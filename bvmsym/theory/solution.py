"""x*, the least point of g on the solution set: (9) and (10)."""

from dataclasses import dataclass, field

import numpy as np

from bvmsym.algebra.matrix import Matrix, affine
from bvmsym.arrays import Indices, Mask


@dataclass(frozen=True, eq=False)
class Solution:
    """x*, with ∇g and B = ∇²g there, and one choice of the multipliers in (14)."""

    x_star: Matrix
    grad_g: Matrix
    B: Matrix
    zeta: Matrix
    active: Mask
    """The rows of C that hold with equality at x*."""
    sides: Indices = field(default_factory=lambda: np.zeros(0, dtype=int))
    """For each kink, the one sign that it has near x* on F₁, or 0 where it vanishes there. With a sign it is a linear
    term, which `grad_g` holds."""
    met: Mask = field(default_factory=lambda: np.zeros(0, dtype=bool))
    """The kinks that x* lies on."""

    def smooth_slope(self, K: Matrix) -> Matrix:
        """∇g without its kinks."""
        return affine(-K.T, Matrix.of(K.field, self.sides.tolist()), self.grad_g) if K.height else self.grad_g

    def one_sided(self, K: Matrix) -> Matrix:
        """The kinks that x* meets and F₁ leaves on one side. In the limit they are constraints."""
        own = self.met & (self.sides != 0)
        return K[own] * Matrix.of(K.field, self.sides[own].tolist())
