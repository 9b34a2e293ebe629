"""x*, the least point of g on the solution set: (9) and (10)."""

from dataclasses import dataclass

from bvmsym.algebra.matrix import Matrix
from bvmsym.arrays import Mask


@dataclass(frozen=True, eq=False)
class Solution:
    """x*, with ∇g and B = ∇²g there, and one choice of the multipliers in (14)."""

    x_star: Matrix
    grad_g: Matrix
    B: Matrix
    zeta: Matrix
    active: Mask
    """The rows of C that hold with equality at x*."""
