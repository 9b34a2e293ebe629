"""Random posteriors in one and two unknowns, with their raw densities written out apart from the library.

Each formula takes a namespace, so that it runs in mpmath for one unknown and in NumPy for two.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, pairwise
from types import SimpleNamespace

import mpmath as mp
import numpy as np
from scipy import special

import bvmsym as bvm

NP = SimpleNamespace(
    exp=np.exp, log=np.log, log1p=np.log1p, expm1=np.expm1, atan2=np.arctan2, sqrt=np.sqrt, cos=np.cos, pi=np.pi,
    ncdf=special.ndtr,
)  # fmt: skip


def covers(found, true):
    return np.all(
        np.where(np.isfinite(true), np.abs(np.nan_to_num(found) - np.nan_to_num(true)) <= found.error, found == true)
    )


def prior_alone(g, p=1, domain=None, gamma=1):
    return bvm.posterior(bvm.Model([[0] * p], "gaussian", g, domain=domain), [0], 1, gamma)


def capped(m, z, most=1e20):
    """exp, which is held back where it could only crush the density further."""
    return m.exp(min(max(z, -1e20), most) if m is mp else z)


# A link's text, its mean, one less its mean, and the least predictor.
IDENTITY = "identity", lambda m, e: e, lambda m, e: 1 - e, 0
LOG = "log", capped, None, None
PROPORTIONS = [
    IDENTITY,
    ("logit", lambda m, e: 1 / (1 + capped(m, -e)), lambda m, e: 1 / (1 + capped(m, e)), None),
    ("(1 + erf(eta/sqrt(2)))/2", lambda m, e: m.ncdf(e), lambda m, e: m.ncdf(-e), None),
    ("cloglog", lambda m, e: -m.expm1(-capped(m, e, 9)), lambda m, e: capped(m, -capped(m, e)), None),
    ("-log(-log(mu))", lambda m, e: capped(m, -capped(m, -e)), lambda m, e: -m.expm1(-capped(m, -e, 9)), None),
    ("tan(pi*(mu - 1/2))", lambda m, e: m.atan2(1, -e) / m.pi, lambda m, e: m.atan2(1, e) / m.pi, None),
    ("1 - exp(-eta)", lambda m, e: -m.expm1(-e), lambda m, e: capped(m, -e), 0),
]
RATES = [IDENTITY, LOG, ("sqrt(mu)", lambda m, e: e**2, None, 0), ("1/mu", lambda m, e: 1 / e, None, 0)]


def times_log(m, k, z):
    return k * m.log(z) if k else 0


def noises(rng):
    """By name: the family, its loss in y and the predictor, a datum, and the predictor's range."""
    found = {}
    for text, mean, rest, low in PROPORTIONS:
        found[f"binomial {text}"] = (
            lambda n, text=text: bvm.BinomialNoise(link=text),
            lambda m, y, e, mean=mean, rest=rest: -times_log(m, y, mean(m, e)) - times_log(m, 1 - y, rest(m, e)),
            lambda: rng.choice([0, 0.2, 0.5, 0.7, 1]),
            (low, 1 if text == "identity" else None),
        )
    for text, mean, _, low in RATES:
        found[f"poisson {text}"] = (
            lambda n, text=text: bvm.PoissonNoise(text),
            lambda m, y, e, mean=mean: mean(m, e) - times_log(m, y, mean(m, e)),
            lambda: rng.choice([0, 0.3, 1, 4]),
            (low, None),
        )
        found[f"gamma {text}"] = (
            lambda n, text=text: bvm.GammaNoise(text),
            lambda m, y, e, mean=mean: y / mean(m, e) + m.log(mean(m, e)),
            lambda: rng.choice([0.2, 1, 3]),
            (low, None),
        )
    for text, mean, _, _ in (IDENTITY, LOG, PROPORTIONS[1]):
        found[f"gaussian {text}"] = (
            lambda n, text=text: bvm.GaussianNoise(link=text),
            lambda m, y, e, mean=mean: (y - mean(m, e)) ** 2 / 2,
            lambda: rng.choice([-0.4, 0.3, 0.8, 2]),
            (None, None),
        )
    for beta in (0.5, 1, 1.5, 4):
        found[f"subbotin {beta}"] = (
            lambda n, beta=beta: bvm.SubbotinNoise(beta),
            lambda m, y, e, beta=beta: abs(y - e) ** beta,
            lambda: rng.choice([-1, 0.3, 2, 6]),
            (None, None),
        )
    found["inverse Gaussian"] = (
        lambda n: bvm.ExponentialFamily("-1/(2*mu^2)", "-1/mu"),
        lambda m, y, e: y / (2 * e**2) - 1 / e,
        lambda: rng.choice([0.5, 2]),
        (0, None),
    )
    return found


# A term's text in z, its formula, where it changes, and whether it needs z > 0.
TERMS = {
    "square": ("(z - 1)^2/2", lambda m, z: (z - 1) ** 2 / 2, [1], False),
    "log cosh": ("log(2*cosh(z - 1))", lambda m, z: abs(z - 1) + m.log1p(capped(m, -2 * abs(z - 1))), [1], False),
    "cauchy": ("log(1 + z^2)", lambda m, z: m.log1p(z**2), [0], False),
    "student": ("5/2*log(1 + (z - 4)^2/4)", lambda m, z: 2.5 * m.log1p((z - 4) ** 2 / 4), [4], False),
    "two wells": ("z^4/4 - 2*z^2", lambda m, z: z**4 / 4 - 2 * z**2, [-2, 2], False),
    "spike": (
        "-log(exp(-z^2/8) + 50*exp(-2000*(z - 3/4)^2))",
        lambda m, z: z**2 / 8 - m.log1p(50 * capped(m, z**2 / 8 - 2000 * (z - 0.75) ** 2)),
        [0.7, 0.75, 0.8],
        False,
    ),
    "ripples": ("z^2/2 + cos(3*z)", lambda m, z: z**2 / 2 + m.cos(3 * z), [-3, -1, 1, 3], False),
    "log-normal": ("log(z)^2/2 + log(z)", lambda m, z: m.log(z) ** 2 / 2 + m.log(z), [1], True),
    "entropy": ("z*log(z)", lambda m, z: z * m.log(z), [1], True),
    "jeffreys": ("log(z)/4", lambda m, z: m.log(z) / 4, [], True),
}
NOISES = list(noises(None))
PRIORS = ["flat", "gaussian", "markov", *TERMS]
DOMAINS = ["orthant", "reals", "box", "monotone", "polyhedron"]


def rule(start, stop, step):
    """Tanh-sinh nodes and weights along a new last axis. A range that is infinite reaches out to 1e13."""
    t = np.arange(-3.6 // step, 3.6 // step + 1) * step
    s, rate = np.pi / 2 * np.sinh(t), np.pi / 2 * np.cosh(t) * step
    start, stop = np.asarray(start, dtype=float)[..., None], np.asarray(stop, dtype=float)[..., None]
    with np.errstate(invalid="ignore"):
        length = stop - start
        near = np.where(t < 0, start + length * special.expit(2 * s), stop - length * special.expit(-2 * s))
        far = np.where(np.isinf(stop), start + np.exp(s), stop - np.exp(s))
        weights = np.where(np.isinf(length), np.exp(s), length / (2 * np.cosh(s) ** 2)) * rate
    return np.where(np.isinf(length), far, near), weights


@dataclass
class Case:
    """The model's unknowns are `units` times the raw density's."""

    seed: int
    p: int
    noise: str
    prior: str
    domain: str
    extreme: bool

    @classmethod
    def random(cls, seed, p):
        rng = np.random.default_rng([seed, 1])
        return cls(seed, p, *(str(rng.choice(names)) for names in (NOISES, PRIORS, DOMAINS)), bool(rng.random() < 0.4))

    def __post_init__(self):
        rng, p = np.random.default_rng(self.seed), self.p
        self.family, self.loss, datum, (low, high) = noises(rng)[self.noise]
        n = p + int(rng.integers(0, 3))
        self.A = rng.choice([0, 0.5, 1, 2] if low == 0 else [-1, 0, 0.5, 1, 2], (n, p))
        self.A[np.arange(n), np.arange(n) % p] += ~self.A.any(axis=1)
        self.y = np.array([datum() for _ in range(n)], dtype=float)
        self.sigma, self.gamma = float(rng.choice([0.2, 0.35, 0.55, 0.8])), float(rng.choice([0.6, 1, 2]))
        self.units = 10.0 ** rng.integers(-12, 13, p) if self.extreme else np.ones(p)
        unit = np.eye(p)
        self.C, self.d = {
            "orthant": (unit, np.zeros(p)),
            "reals": (unit[:0], np.zeros(0)),
            "box": (np.vstack([unit, -unit]), np.repeat([0.0, -5.0], p)),
            "monotone": (unit - np.eye(p, k=-1), np.zeros(p)),
            "polyhedron": (np.vstack([unit + 0.5 * np.eye(p, k=1), -np.ones(p)]), np.append(-np.ones(p), -7)),
        }[self.domain]
        if self.prior in TERMS and TERMS[self.prior][3] and self.domain in ("reals", "polyhedron"):
            self.C, self.d = np.vstack([self.C, unit]), np.append(self.d, np.zeros(p))
        bounds = [(side * self.A, np.full(n, side * end)) for side, end in ((1, low), (-1, high)) if end is not None]
        self.constraints = np.vstack([np.column_stack([-levels, rows]) for rows, levels in [(self.C, self.d), *bounds]])

    def posterior(self):
        p, units = self.p, self.units
        scaled = [f"(x{i + 1}/{unit:.0e})" for i, unit in enumerate(units)]
        if self.prior in TERMS:
            prior = " + ".join(f"({TERMS[self.prior][0].replace('z', name)})" for name in scaled)
        elif self.prior == "gaussian":
            prior = bvm.GaussianPrior(units, (np.eye(p) + 1) / np.outer(units, units))
        elif self.prior == "markov" and p > 1:
            prior = f"3*log(cosh(({scaled[0]} - {scaled[1]})/2))" if self.extreme else bvm.LogCoshPrior(delta=2)
        else:
            prior = None
        domain = bvm.Polyhedron(self.C / units, self.d) if len(self.C) else bvm.Reals()
        model = bvm.Model(self.A / units, self.family(len(self.y)), prior, domain=domain)
        return bvm.posterior(model, self.y, self.sigma, self.gamma)

    def g(self, m, x):
        if self.prior in TERMS:
            return sum(TERMS[self.prior][1](m, z) for z in x)
        if self.prior == "gaussian":
            return (sum((z - 1) ** 2 for z in x) + sum(z - 1 for z in x) ** 2) / 2
        if self.prior == "markov" and self.p > 1:
            return 3 * (abs(x[0] - x[1]) / 2 + m.log1p(m.exp(-abs(x[0] - x[1]))))
        return 0

    def log_density(self, *x):
        def raw(m, x):
            rows = (sum(a * z for a, z in zip(row, x, strict=True)) for row in self.A.tolist())
            f = sum(self.loss(m, y, e) for y, e in zip(self.y.tolist(), rows, strict=True))
            return -f / self.sigma**2 - self.g(m, x) / self.gamma**2

        def one(z):
            try:
                return float(mp.re(raw(mp, [mp.mpf(z)])))
            except ZeroDivisionError:
                return -np.inf

        with np.errstate(all="ignore"):
            values = np.vectorize(one)(x[0]) if self.p == 1 else raw(NP, x)
        return np.where(np.isfinite(values), values, -np.inf)

    @cached_property
    def planes(self):
        """Where to break the lines: the constraints, where each row fits its datum, and where the prior changes."""
        grid, fits = np.linspace(-8, 8, 1601).round(2), []
        with np.errstate(all="ignore"):
            for row, y in zip(self.A, self.y, strict=True):
                best = grid[np.nanargmin(np.where(np.isinf(loss := self.loss(NP, y, grid)), np.nan, loss))]
                fits.append(np.append(-best * (abs(best) < 8), row))
        levels = TERMS[self.prior][2] if self.prior in TERMS else [1]
        return np.vstack([self.constraints, fits, *(np.append(-z, row) for z in levels for row in np.eye(self.p))])

    def nodes(self, step, cut=None):
        """Points and the logarithms of their masses. `cut` is a further break in the first unknown."""
        planes, constraints = self.planes, self.constraints
        marks = [-a / b for a, b, *rest in planes if b and not any(rest)] + [0.0 if cut is None else cut]
        for pair in combinations(planes, 2) if self.p == 2 else ():
            if abs(np.linalg.det(np.array(pair)[:, 1:])) > 1e-9:
                corner = np.linalg.solve(np.array(pair)[:, 1:], -np.array(pair)[:, 0])
                marks += [corner[0].round(14)] * bool((constraints @ np.append(1, corner) > -1e-9).all())
        marks = np.array([-np.inf, *sorted(set(marks)), np.inf])
        first, weights = (part.ravel() for part in rule(marks[:-1], marks[1:], step))
        alone = constraints[~constraints[:, 2:].any(axis=1)]
        inside = (alone[:, :1] + alone[:, 1:2] * first > 0).all(axis=0)
        points, weights = [first[inside]], weights[inside]
        if self.p == 2:
            across = planes[planes[:, 2] != 0]
            roots = -(across[:, 0] + np.outer(points[0], across[:, 1])) / across[:, 2]
            side = np.sign(across[:, 2]) * (np.arange(len(across)) < (constraints[:, 2] != 0).sum())
            low, high = np.where(side > 0, roots, -np.inf).max(axis=1), np.where(side < 0, roots, np.inf).min(axis=1)
            ends = np.sort(np.clip(np.pad(roots, ((0, 0), (1, 1)), constant_values=(-np.inf, np.inf)).T, low, high), 0)
            parts = [(np.flatnonzero(b > a), a, b) for a, b in pairwise(ends)]
            lines = np.concatenate([kept for kept, _, _ in parts])
            second, inner = map(np.concatenate, zip(*(rule(a[k], b[k], step) for k, a, b in parts), strict=True))
            points = [np.repeat(points[0][lines], second.shape[1]), second.ravel()]
            weights = (weights[lines, None] * inner).ravel()
        with np.errstate(divide="ignore"):
            return np.array(points), self.log_density(*points) + np.log(weights)

    def diverges(self, nodes, weight):
        """Whether a far shell holds as much as the one before it, however little that is."""
        logs, radius = nodes[1], np.abs(nodes[0]).max(axis=0)
        shells = [(radius > low) & (radius < 1e3 * low) & (weight > 0) for low in (1e4, 1e7)]
        near, far = (special.logsumexp(np.append(logs[kept] + np.log(weight[kept]), -np.inf)) for kept in shells)
        return far > -1e5 and far - near

    def disagreements(self, steps=(1 / 8, 1 / 16)):
        """What the library gets wrong, and how many of its numbers the raw density could check."""
        coarse, fine = (self.nodes(step) for step in steps)
        first, unit = fine[0][0], self.units[0]
        mass, *tails = (self.diverges(fine, weight) for weight in (1 + 0 * first, first, -first, first**2))
        try:
            post = self.posterior()
            law = post.functional(np.eye(self.p)[0])
            found = {"mean": post.mean()[0], "variance": law.var(), "quantile": law.ppf(0.9), "mode": post.map()}
        except bvm.ImproperPosteriorError:
            return ([] if mass is not False and mass > -1.2 else ["refused as improper"]), 1
        faults = ["improper, yet answered"] * bool(mass is not False and mass > 0.8)
        for name, growths in (("mean", tails[:2]), ("variance", tails[2:])):
            growth = max((value for value in growths if value is not False), default=-np.inf)
            if growth > 0.8 if np.isfinite(found[name]) else growth < -1.2:
                faults.append(f"the {name} is {found[name]}, and grows by {growth:.1f}")
        cut, truths = found["quantile"] / unit, []
        # A break at the mode changes no integral, and lets the rule resolve a narrow peak.
        self.planes = np.vstack([self.planes, np.column_stack([-found["mode"] / self.units, np.eye(self.p)])])
        for points, logs in (self.nodes(step, cut if cut < 1e6 else 0) for step in steps):
            for reach in (1e8, np.inf):
                kept = (np.abs(points).max(axis=0) < reach) & (np.abs(points).min(axis=0) >= reach**-2)
                shares = special.softmax(np.where(kept, logs, -np.inf))
                mean = shares @ points[0]
                truths.append((mean, shares @ (points[0] - mean) ** 2, shares @ (points[0] < cut)))
        claims = found["mean"], found["variance"], law.cdf(found["quantile"])
        spread, checked = law.spread() / unit, 0
        for name, claim, scale, size, values in zip(
            ("mean", "variance", "chance"), claims, (unit, unit**2, 1), (spread, spread**2, 1), np.transpose(truths),
            strict=True,
        ):  # fmt: skip
            doubt = 2 * np.ptp(values) + 1e-11 * (size + abs(values[-1]))
            if np.isfinite(claim) and doubt < 1e-3 * size and cut < 1e6:
                checked += 1
                if not abs(claim / scale - values[-1]) <= claim.error / scale + doubt:
                    faults.append(f"the {name} is {claim / scale} ± {claim.error / scale:.1g}, for {values[-1]}")
                if not claim.error / scale < 1e-4 * max(size, abs(values[-1])):
                    faults.append(f"the {name} has the error {claim.error / scale:.1g}")
        if self.prior != "jeffreys":
            mode = found["mode"] / self.units
            nearby = mode[:, None] + 1e-9 * np.random.default_rng(0).normal(size=(self.p, 30))
            nearby = np.column_stack(
                [
                    mode,
                    mode + 1e-30,
                    nearby[:, (self.constraints[:, :1] + self.constraints[:, 1:] @ nearby > 0).all(axis=0)],
                ]
            )
            if self.log_density(*nearby).max() < self.log_density(*coarse[0]).max() - 1e-5:
                faults.append(
                    f"the mode is {mode}, and {coarse[0][:, self.log_density(*coarse[0]).argmax()]} is higher"
                )
        return faults, checked
