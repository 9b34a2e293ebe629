"""Independent draws from exp(-½|Rb|² - lᵀb) on b ≥ 0, by minimax tilting (Botev 2017), with R of any rank.

Each coordinate is drawn in turn from its own square, tilted by a free slope. The log weight is then concave in b, so
at the saddle point in b and the tilts it has an exact upper bound, and rejection gives exact draws.
"""

import numpy as np

from bvmsym.arrays import Array
from bvmsym.laws.half_line import HalfLine


class Tilting:
    def __init__(self, root: Array, linear: Array, centre: Array, spread: Array) -> None:
        """`centre` and `spread` are rough means and standard deviations. The most pressed coordinates go first."""
        size = len(linear)
        self.order = np.argsort(centre / spread, kind="stable")
        padded = np.vstack([root[:, self.order], np.zeros((size, size))])
        lower = np.flip(np.linalg.qr(padded[:, ::-1], mode="r"))
        self.diagonal, self.below, self.linear = lower.diagonal(), np.tril(lower, -1), linear[self.order]
        self.bound, self.tilts = self._saddle(lower, centre[self.order])

    def propose(self, log_chances: Array) -> tuple[Array, Array]:
        """From a row of uniform variables' logarithms for each coordinate: draws, and their log weights.

        The weights average to the normalising constant.
        """
        b, weight = np.empty(log_chances.shape), np.zeros(log_chances.shape[1])
        for k, (r, tilt) in enumerate(zip(self.diagonal, self.tilts, strict=True)):
            earlier = self.below[k, :k] @ b[:k]
            line = HalfLine(r**2, tilt + r * earlier)
            b[k] = line.inverse_log_sf(log_chances[k])
            weight += line.log_mass - earlier**2 / 2 + (tilt - self.linear[k]) * b[k]
        return b[np.argsort(self.order)].T, weight

    @np.errstate(all="ignore")
    def _saddle(self, lower: Array, start: Array) -> tuple[float, Array]:
        """Newton's method in the slopes whose means are b. The bound is infinite where it does not converge."""
        squares = self.diagonal**2

        def height(slopes: Array) -> float:
            line = HalfLine(squares, slopes)
            b = line.mean
            value = (line.log_mass + (slopes - self.linear + squares * b / 2) * b).sum() - ((lower @ b) ** 2).sum() / 2
            return float(value) if np.isfinite(value) else -np.inf

        slopes = 1 / start - squares * start
        for _ in range(200):
            line = HalfLine(squares, slopes)
            b, sd = line.mean, np.sqrt(line.variance)
            gradient = sd * (slopes + squares * b - lower.T @ (lower @ b) - self.linear)
            hessian = (lower * sd).T @ (lower * sd) + np.diag(np.maximum(1 - squares * sd**2, 1e-12))
            step = np.linalg.solve(hessian + 1e-14 * np.diag(hessian.diagonal()), gradient)
            if not gradient @ step >= 1e-18:
                break
            length, before = 1.0, height(slopes)
            while length > 1e-12 and not height(slopes - length * step / sd) >= before - 1e-12 * (1 + abs(before)):
                length /= 2
            slopes = slopes - length * step / sd
        settled = gradient @ step < 1e-12
        return height(slopes) if settled else np.inf, slopes - self.diagonal * (self.below @ b)
