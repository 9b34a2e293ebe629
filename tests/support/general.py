"""Random problems that mix weights, equalities, misfit data, kinks and counts, against their raw posterior."""

from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise

import mpmath
import numpy as np
import sympy
from scipy import stats

import bvmsym as bvm

ALPHAS = [Fraction(1, 2), Fraction(3, 4), Fraction(9, 10), 1, 1, Fraction(3, 2), 2, 3]
log = np.frompyfunc(mpmath.log, 1, 1)
LOSSES = {
    "gaussian": (lambda y, mean: (y - mean) ** 2 / 2, lambda y: 1 + 0 * y),
    "poisson": (lambda y, mean: mean - y * log(np.where(y == 0, 1, mean)), lambda y: y),
    "gamma": (lambda y, mean: y / mean + log(mean), lambda y: y**2),
}
REFUSALS = (
    bvm.NonUniqueSolutionError,
    bvm.OtherOrderError,
    bvm.ImproperPosteriorError,
    bvm.EmptyInteriorError,
    bvm.PrecisionError,
    bvm.ImpossibleDataError,
)


@dataclass
class General:
    A: np.ndarray
    noise: str
    offset: np.ndarray
    x0: np.ndarray
    C: np.ndarray
    E: np.ndarray
    x_true: np.ndarray
    y: np.ndarray
    is_posed_by_data: bool
    alpha: list
    counts: np.ndarray
    D: np.ndarray
    centre: np.ndarray
    """g holds Σ |D(x - centre)|."""
    curvature: int

    @property
    def model(self):
        equalities = {"E": self.E, "e": self.E @ self.x_true} if len(self.E) else {}
        prior = (bvm.BoundaryWeight(self.alpha) if self.alpha else bvm.FlatPrior()) * bvm.GaussianPrior(
            self.x0, self.curvature * np.eye(len(self.x0), dtype=int)
        )
        if len(self.D):
            prior = prior * bvm.LaplacePrior(self.centre, self.D)
        return bvm.Model(
            self.A, self.noise, prior, self.offset, bvm.Polyhedron(self.C if len(self.C) else None, **equalities)
        )

    def derived(self, **options):
        given = {"y_exact": self.y} if self.is_posed_by_data else {"x_true": self.x_true}
        return bvm.derive(self.model, **given, **options)

    def log_density(self, x, sigma, gamma, xi):
        """For mpmath numbers. A constraint that is zero on the whole domain carries no weight."""
        loss, variance = LOSSES[self.noise]
        y = self.y + sigma * np.sqrt(variance(self.y)).astype(object) * xi + sigma**2 * self.counts.astype(object)
        pairs = zip(self.alpha, self.C @ x, strict=True)
        weight = sum(float(alpha - 1) * mpmath.log(abs(room)) for alpha, room in pairs if abs(room) > 1e-100)
        f = loss(y, self.A @ x + self.offset).sum()
        g = self.curvature * ((x - self.x0) ** 2).sum() / 2 + abs(self.D @ (x - self.centre)).sum()
        return weight - f.real / sigma**2 - g / gamma**2


def general(seed, most=3):
    rng = np.random.default_rng(seed)
    p, noise = int(rng.integers(1, most + 1)), ["gaussian", "poisson", "gaussian", "poisson", "gamma"][seed % 5]
    A = rng.integers(-1 if noise == "gaussian" else 0, 3, (rng.integers(1, p + 2), p))
    A[~A.any(axis=1), 0] = 1
    x_true, C = rng.integers(0, 3, p) * (rng.random(p) < 0.6), np.eye(p, dtype=int)
    if (extra := rng.integers(-1, 3, p)) @ x_true >= 0 and extra.max() > 0 and rng.random() < 0.3:
        C = np.vstack([C, extra])
    E = rng.integers(-1, 3, (int(p > 1 and rng.random() < 0.4), p))
    offset = rng.integers(0, 2, len(A)) * (rng.random() < 0.3) + (noise == "gamma")
    y, is_posed_by_data = A @ x_true + offset, rng.random() < 0.6
    if is_posed_by_data:
        y = np.maximum(y + rng.integers(-2, 3, len(A)), {"gaussian": -9, "poisson": 0, "gamma": 1}[noise])
    counts = rng.integers(0, 4, len(A)) * (y == 0) * (noise == "poisson" and not is_posed_by_data)
    alpha = [ALPHAS[k] for k in rng.integers(len(ALPHAS), size=len(C))] if rng.random() < 0.5 else [1] * len(C)
    x0, D, centre = x_true + rng.integers(-1, 2, p), rng.integers(-1, 3, (rng.integers(4) * (seed % 3 > 0), p)), x_true
    D = D if rng.random() < 0.6 else np.eye(p, dtype=int)[: len(D) * p]
    if len(D) and noise == "gaussian" and not isinstance(max(alpha), Fraction) and rng.random() < 0.6:
        C, alpha = C[:0], []
    centre, curvature = centre * (rng.random() < 0.5), int(not len(D) or rng.random() < 0.6)
    return General(A, noise, offset, x0, C, E, x_true, y, is_posed_by_data, alpha, counts, D, centre, curvature)


@mpmath.workdps(150)
def check_against_raw(seed, most=3):
    """Where the limit is right, its log density differs from the raw posterior's by a constant."""
    case, rng, c = general(seed, most), np.random.default_rng(seed), seed // 5 % 2 * 2
    try:
        d, xi = case.derived(digits=60), rng.integers(-1, 2, len(case.A))
        law = d.limit.at(c, xi, case.counts)
    except REFUSALS:
        return False
    d.certificate.check()
    rough = case.derived(arithmetic="float")
    assert rough.limit.dims == d.limit.dims and np.allclose(*(np.array(e.x_star, float) for e in (rough, d)))
    rough.certificate.check()

    gamma = mpmath.mpf("1e-12")
    sigma, exact = gamma**2 * (c or mpmath.mpf("1e-7")), (d.geometry.basis, d.geometry.solution.x_star.to_sympy())
    W, x_star = (
        np.frompyfunc(mpmath.mpf, 1, 1)(M.evalf(150).tolist())
        for M in (sympy.Matrix.hstack(*map(exact[0].to_sympy, range(4))), exact[1])
    )
    axes, u = W * np.repeat([sigma, gamma, sigma**2, gamma**2], d.limit.dims), law.rvs(4000, seed)
    raw = np.array([case.log_density(x_star[:, 0] + axes @ point, sigma, gamma, xi) for point in u[:20]])
    assert np.median(np.abs(np.diff((raw - raw[0]).astype(float) - np.asarray(law.logpdf(u[:20]))))) < 1e-4
    assert (np.abs(u.mean(axis=0) - law.mean()) < 0.08 * law.std()).all()
    sizes = {"sigma": sigma, "gamma": gamma, "sigma**2": sigma**2, "gamma**2": gamma**2}
    for w in (
        w for w in (np.eye(len(W), dtype=int)[0], case.A[0], rng.integers(1, 4, len(W))) if (abs(w @ W) > 1e-40).any()
    ):
        found = d.functional(w, c, xi, case.counts)
        found.check()
        values = u @ (w @ axes / sizes[str(found.scale)]).astype(float)
        assert np.abs(found.cdf(np.quantile(values, [0.1, 0.5, 0.9])) - [0.1, 0.5, 0.9]).max() < 0.04
        assert abs(float(found.mean()) - values.mean()) < 0.08 * float(found.std())
    assert u.shape[1] > 2 or abs(total_mass(law, u, rng) - 1) < 0.12
    return True


def distance_falls(seed, most=2):
    """Along σ = γ³, or with γ held fixed. Past sampling error, each step must shrink it. None for a refusal."""
    case, is_fixed = general(seed, most), seed % 2
    try:
        d = case.derived(gamma=1) if is_fixed else case.derived()
        found = [d.distance(s, None if is_fixed else s ** (1 / 3), counts=case.counts) for s in (1e-3, 1e-6, 1e-12)]
    except REFUSALS:
        return None
    steps = [later.value <= earlier.value / 1.5 + earlier.error + later.error for earlier, later in pairwise(found)]
    return all(steps) and found[-1].value < 0.02 + found[-1].error


def total_mass(law, u, rng):
    """By importance sampling from a law with a pole at zero and heavy tails."""
    proposal, widths = stats.dgamma(0.4, scale=4), np.sqrt((u**2).mean(axis=0))
    points = proposal.rvs((100_000, len(widths)), random_state=rng)
    return np.mean(np.asarray(law.pdf(points * widths)) / proposal.pdf(points).prod(axis=1)) * widths.prod()


CURVED = {
    "": lambda x: 0,
    "x1^4/4": lambda x: x[0] ** 4 / 4,
    "log(1 + x1^2)": lambda x: mpmath.log(1 + x[0] ** 2),
    "-x1^2/4 + x1^4/9": lambda x: -(x[0] ** 2) / 4 + x[0] ** 4 / 9,
}


@mpmath.workdps(150)
def check_fixed_against_raw(seed, most=3):
    """With γ held fixed. A further term, which need not be convex, joins some of the priors."""
    case, rng, curved = general(seed, most), np.random.default_rng(seed), [*CURVED, "", "", ""][seed % 7]
    gamma = [1, 2, Fraction(1, 2)][seed % 3]
    given = {"y_exact": case.y} if case.is_posed_by_data else {"x_true": case.x_true}
    try:
        own = case.model
        model = bvm.Model(own.A, own.noise, own.prior * curved if curved else own.prior, case.offset, own.domain)
        d, xi = bvm.derive(model, **given, gamma=gamma, digits=60), rng.integers(-1, 2, len(case.A))
        law = d.limit.at(0, xi, case.counts)
    except REFUSALS:
        return False
    d.certificate.check()
    rough = bvm.derive(model, **given, gamma=gamma, arithmetic="float")
    assert rough.limit.dims == d.limit.dims and rough.limit.scales == d.limit.scales and rough.certificate.check()

    sigma, gamma, basis = mpmath.mpf("1e-12"), mpmath.mpf(float(gamma)), d.geometry.basis
    exact = sympy.Matrix.hstack(*map(basis.to_sympy, range(4))), d.geometry.limit.origin.to_sympy()
    W, origin = (np.frompyfunc(mpmath.mpf, 1, 1)(M.evalf(150).tolist()) for M in exact)
    axes, u = W * np.repeat([sigma, 1, sigma**2, 0], d.limit.dims), law.rvs(4000, seed)
    x = origin[:, 0] + u[:20] @ axes.T
    raw = np.array([case.log_density(point, sigma, gamma, xi) - CURVED[curved](point) / gamma**2 for point in x])
    assert np.median(np.abs(np.diff((raw - raw[0]).astype(float) - np.asarray(law.logpdf(u[:20]))))) < 1e-4
    assert (x @ case.C.T > -1e-15).all() and (np.abs(u.mean(axis=0) - law.mean()) < 0.08 * law.std()).all()
    for w in (np.eye(len(W), dtype=int)[0], case.A[0], rng.integers(1, 4, len(W))):
        if (abs(w @ W) > 1e-40).any():
            found, other = (each.functional(w, xi=xi, counts=case.counts) for each in (d, rough))
            found.check(), other.check()
            size = float(found.scale.xreplace(dict.fromkeys(found.scale.free_symbols, sympy.Float(sigma))))
            values = u @ (w @ axes / size).astype(float) + float(w @ origin[:, 0]) * (found.scale == 1)
            assert np.abs(found.cdf(np.quantile(values, [0.1, 0.5, 0.9])) - [0.1, 0.5, 0.9]).max() < 0.04
            assert all(abs(float(each.mean()) - values.mean()) < 0.08 * float(found.std()) for each in (found, other))
            assert abs(float(found.std()) / values.std() - 1) < 0.2
    assert u.shape[1] > 2 or abs(total_mass(law, u, rng) - 1) < 0.12
    return True
