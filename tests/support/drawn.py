"""What a figure really draws, and the raw posterior of a stored or random case on a grid, to compare it with."""

import numpy as np
import sympy
from scipy import integrate, special


def moments(points):
    """The area under a drawn curve, and the mean and standard deviation of that shape."""
    t, height = np.asarray(points, dtype=float).T
    area = integrate.trapezoid(height, t)
    mean = integrate.trapezoid(t * height, t) / area
    return area, mean, np.sqrt(integrate.trapezoid((t - mean) ** 2 * height, t) / area)


def floats(values):
    return np.array(sympy.Matrix(np.array(values, dtype=object).tolist()).applyfunc(sympy.S), dtype=float)


def slacks(case, x):
    C, d = (floats(case["C"]), floats(case["d"])[:, 0]) if "C" in case else (np.eye(x.shape[-1]), 0)
    return x @ C.T - d


def exponent(case, x, sigma, gamma, xi):
    """f/σ² + g/γ² from their definitions, and infinite outside the domain."""
    A, x0, x_true = floats(case["A"]), floats(case["x0"])[:, 0], floats(case["x_true"])[:, 0]
    mean, exact = x @ A.T, A @ x_true
    if case["noise"] == "poisson":
        f = mean - special.xlogy(exact + sigma * np.sqrt(exact) * xi, np.maximum(mean, 1e-300))
    else:
        f = (exact + sigma * xi - mean) ** 2 / 2
    total = f.sum(axis=-1) / sigma**2 + ((x - x0) ** 2).sum(axis=-1) / (2 * gamma**2)
    return np.where((slacks(case, x) >= 0).all(axis=-1), total, np.inf)


def on_a_grid(neg_log_density, centre, side):
    """Midpoints of a box that closes in on the mass, and the fall in log density at each."""
    low, high = np.maximum(centre - 6, 0), centre + 6
    for count in (side // 2, side // 2, side):
        steps = (high - low) / count
        axes = [start + step * (np.arange(count) + 0.5) for start, step in zip(low, steps, strict=True)]
        x = np.stack(np.meshgrid(*axes), axis=-1).reshape(-1, len(centre))
        falls = neg_log_density(x)
        falls -= falls.min()
        held = x[falls < 12]
        low, high = np.maximum(held.min(axis=0) - 1.5 * steps, 0), held.max(axis=0) + 1.5 * steps
    return x, falls


def mean_and_sd(values, falls):
    weights = np.exp(-falls) / np.exp(-falls).sum()
    return weights @ values, np.sqrt(weights @ (values - weights @ values) ** 2)


def covers(patch, points):
    """Whether a filled patch holds each point."""
    return patch.get_path().contains_points(points)
