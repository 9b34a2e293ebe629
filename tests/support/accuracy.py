"""Random problems in two or three unknowns, whose predicted error is held against the posterior's own."""

from fractions import Fraction

import numpy as np

import bvmsym as bvm

NOISES = [
    "gaussian",
    "poisson",
    "gaussian",
    "poisson",
    bvm.PoissonNoise("log"),
    "gamma",
    bvm.BinomialNoise(link="logit"),
]
EXTRAS = ["", "", "", "x1^4/4", "log(cosh(x1 - x2))", "exp(x2)/2"]


def problem(seed):
    """The derivation, ξ, and the path's c. Half of the priors are centred so that a bound is met with no slope."""
    rng = np.random.default_rng(seed)
    p, noise = int(rng.integers(2, 4)), NOISES[seed % len(NOISES)]
    A = rng.integers(-1 if noise == "gaussian" else 0, 3, (rng.integers(1, p + 1), p))
    A[~A.any(axis=1), 0] = 1
    x_true, C = rng.integers(1, 3, p) * (rng.random(p) < 0.55), np.eye(p, dtype=int)
    if (extra := rng.integers(-1, 3, p)) @ x_true >= 0 and extra.max() > 0 and rng.random() < 0.3:
        C = np.vstack([C, extra])
    pressed = (x_true == 0) * rng.integers(0, 2, p)
    x0 = x_true - (A.T @ rng.integers(-1, 2, len(A)) + pressed if rng.random() < 0.7 else rng.integers(-1, 2, p))
    prior, curved = bvm.GaussianPrior(x0), EXTRAS[rng.integers(len(EXTRAS))]
    if rng.random() < 0.25:
        prior = prior * bvm.BoundaryWeight([[1, 1, 2, 3, Fraction(5, 2)][k] for k in rng.integers(5, size=len(C))])
    model = bvm.Model(A, noise, prior * curved if curved else prior, int(noise == "gamma"), bvm.Polyhedron(C))
    xi = rng.integers(-2, 3, len(A)) * (seed % 4 > 0) / 2
    return bvm.derive(model, x_true), xi, [0, 1, 0, 0.3, 2][seed % 5]


def gamma_on(c, sigma):
    return (sigma / c) ** 0.5 if c else sigma ** (1 / 3)


def ratios(seed, wanted=(2e-2, 1e-3)):
    """Predicted over measured where the prediction has those sizes, with each ratio's own error. None for a refusal."""
    try:
        d, xi, c = problem(seed)
        found = []
        for size in wanted:
            sigma = d.sigma_for(size, c, xi=xi)
            predicted, measured = (way(sigma, gamma_on(c, sigma), xi) for way in (d.predicted_distance, d.distance))
            found.append((predicted.value / measured.value, (predicted.error + measured.error) / measured.value))
    except bvm.NoPredictionError:
        return None
    return found


def mean_errors(seed, wanted=(2e-2, 2e-3)):
    """For x1, in units of its spread: the limit's error in the mean, the corrected mean's, and their own error."""
    d, xi, c = problem(seed)
    found, w = [], np.eye(d.model.p, dtype=int)[0]
    for size in wanted:
        sigma = d.sigma_for(size, c, xi=xi)
        gamma = gamma_on(c, sigma)
        law = d.functional(w, xi=xi).at(sigma, gamma)
        y = np.array(d.y_exact, float)[:, 0] + sigma * xi * np.sqrt(np.array(d.geometry.truth.variance, float))
        true, corrected = bvm.posterior(d.model, y, sigma, gamma).functional(w).mean(), law.corrected_mean()
        found.append(
            np.array([abs(law.mean() - true), abs(corrected - true), corrected.error + true.error]) / law.std()
        )
    return found
