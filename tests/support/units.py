"""Seeded problems with signs and ties, in any units, and the comparison of two derivations of one problem."""

from dataclasses import dataclass
from fractions import Fraction

import numpy as np
import sympy

import bvmsym as bvm

KINDS = ("plain", "units", "blocks", "sizes", "near ties", "blur")
"""As drawn; in other units; with separate, or coupled, unknowns of very different sizes; slightly off a tie; and
with entries of A that span many orders of magnitude."""
POTENTIALS = ("log(cosh(z))", "sqrt(1 + z^2)", "z^2/2 + z^4", "exp(z) + exp(-z)", "log(1 + exp(z)) + z^2/2", "z^4")


@dataclass
class Posed:
    model: bvm.Model
    x_true: list
    units: np.ndarray
    """Each unknown is a plain number times its unit."""
    functionals: list


def fractions(values):
    return np.vectorize(lambda value: Fraction(int(value)), otypes=[object])(values)


def blur(n, p, width):
    return np.exp(-0.5 * ((np.linspace(0, p - 1, n)[:, None] - np.arange(p)) / width) ** 2)


def blurred(seed, p=None):
    """A sparse image under a Gaussian blur. Its entries are cut to eight digits, so that its symmetry is exact."""
    rng = np.random.default_rng(seed)
    p = p or int(rng.choice([6, 8, 10, 13]))
    A = blur(int(rng.integers(2, p)), p, rng.choice([0.5, 0.7, 1]))
    x, x0 = rng.integers(1, 4, p) * (rng.random(p) < 0.4), rng.integers(-1, 3, p)
    rows = [[Fraction(f"{entry:.7e}") for entry in row] for row in A]
    model = bvm.Model(rows, str(rng.choice(["poisson", "gaussian"])), bvm.GaussianPrior(x0))
    return Posed(model, list(x), fractions(np.ones(p)), [list(w) for w in np.eye(3, p, dtype=int)])


def posed(seed, kind, smooth=None, p=None):
    """One seed gives the same problem as "plain" and as "units". Raises where the model itself is refused."""
    if kind == "blur":
        return blurred(seed, p)
    rng, scaling = np.random.default_rng(seed), np.random.default_rng([seed, 1])

    def factors(count, used):
        drawn = [
            Fraction(int(scaling.integers(1, 100)), 10) * Fraction(10) ** int(k)
            for k in scaling.integers(-12, 12, count)
        ]
        return np.array(drawn if used else [Fraction(1)] * count, dtype=object)

    def small(low, high, *shape, filled=1.0):
        return fractions(rng.integers(low, high + 1, shape) * (rng.random(shape) < filled))

    p = p or int(rng.integers(1, 7))
    smooth = rng.random() < 0.3 if smooth is None else smooth
    n, filled = (int(rng.integers(1, p + 2)), 0.6) if p < 8 else (p // 2, 4 / p)
    family = rng.choice(["gaussian", "variances", "covariance", "poisson", "poisson", "binomial", "gamma", "link"])
    A, x = small(-2 * (rng.random() < 0.5), 3, n, p, filled=filled), small(1, 3, p, filled=0.55)
    if n > 1 and rng.random() < 0.3:
        A[-1] = A[0] * int(rng.integers(1, 3)) + A[1] * int(rng.integers(0, 2))

    sizes, shape = fractions(np.ones(p)), rng.choice(["orthant", "orthant", "box", "monotone", "reals", "polyhedron"])
    C = {"reals": np.zeros((0, p)), "box": np.vstack([np.eye(p), -np.eye(p)])}.get(shape, np.eye(p))
    if shape == "monotone":
        C, x = np.eye(p) - np.eye(p, k=-1), np.sort(x)
    if shape == "polyhedron":
        C = np.vstack([C[rng.random(p) < 0.7], small(-2, 2, 3, p, filled=filled)])
    C = fractions(C) if len(C) else C.astype(object)
    if kind in ("blocks", "sizes"):
        sizes = np.where(rng.random(p) < 0.5, sizes, Fraction(1, 10 ** int(rng.integers(3, 13))))
    if kind == "blocks":
        for M in (A, C):
            M *= (sizes == sizes[rng.integers(p, size=(len(M), 1))]).astype(int)
    x = x * sizes * (1 if shape != "reals" else small(-1, 1, p))
    reach = np.array(
        [max((size for size, entry in zip(sizes, row, strict=True) if entry), default=1) for row in (*A, *C)]
    )
    if shape == "monotone":
        x = np.sort(x) if kind == "sizes" else x
    d = fractions(np.zeros(len(C))) if len(C) else np.zeros(0)
    if shape in ("box", "polyhedron"):
        d = C @ x - small(1, 2, len(C), filled=0.5) * reach[n:]

    predictor, offset = A @ x, fractions(np.zeros(n))
    if family in ("poisson", "gamma"):
        offset = np.maximum(-predictor, 0) + small(int(family == "gamma"), 1, n) * reach[:n] * (
            family == "gamma" or rng.random() < 0.3
        )
    if family == "binomial":
        A, offset = A / 2, small(0, 2, n) / 2 - predictor / 2
    link = rng.choice(["log", "logit", "binomial logit", "gamma log", "sqrt(mu)"])
    if family == "link" and link == "sqrt(mu)":
        offset = np.maximum(-predictor, 0) + 1

    pressed = small(1, 2, len(C), filled=0.5) * (C @ x == d) * reach[n:] if len(C) else d
    push = (A.T @ (small(-2, 2, n) * reach[:n]) + C.T @ pressed) if rng.random() < 0.5 else small(-3, 3, p) * sizes
    root = small(-1, 1, p, p, filled=filled) * (sizes == sizes[:, None]).astype(int)
    B = root.T @ root + fractions(np.eye(p)) * int(rng.random() < 0.6) if rng.random() < 0.5 else fractions(np.eye(p))
    if kind == "near ties":
        nudged = (push, A.reshape(-1), x)[rng.integers(3)]
        nudged[rng.integers(len(nudged))] *= 1 + Fraction(int(rng.choice([-1, 1])), 10 ** int(rng.integers(5, 13)))

    moved = kind == "units" or (kind != "plain" and scaling.random() < 0.5)
    prior_kind = rng.choice(
        ["formula", "formula", "log cosh", "entropy"]
        if smooth
        else ["centre", "centre", "slope", "slope", "markov", "flat"]
    )
    units, rows, heights = (
        factors(p, moved),
        factors(n, moved and family not in ("binomial", "link")),
        factors(len(C), moved),
    )
    weight, spreads = factors(1, moved)[0], rows if scaling.random() < 0.5 else rows / rows
    if prior_kind in ("log cosh", "markov"):
        units[:] = units[0]

    noise = {
        "variances": lambda: bvm.GaussianNoise(list(small(1, 3, n) * spreads**2)),
        "covariance": lambda: bvm.GaussianNoise(covariance=(fractions(np.eye(n) + 1) * np.outer(rows, rows)).tolist()),
        "binomial": lambda: bvm.BinomialNoise(list(small(1, 9, n))),
        "link": lambda: {
            "log": bvm.PoissonNoise,
            "logit": bvm.GaussianNoise,
            "sqrt(mu)": bvm.PoissonNoise,
            "binomial": bvm.BinomialNoise,
            "gamma": bvm.GammaNoise,
        }[link.split()[0]](link=str(link.split()[-1])),
    }.get(family, lambda: str(family))()

    z = [sympy.Symbol(f"x{j + 1}") / sympy.Rational(unit) for j, unit in enumerate(units)]
    chain, P = small(1, 3, p - 1) * weight, (weight * B / np.outer(units, units)).tolist()
    potentials = [sympy.sympify(text) for text in rng.choice(POTENTIALS, p)]
    forms = [z[j] - x[j] + push[j] - (z[j - 1] if j and rng.random() < 0.2 else 0) for j in range(p)]
    prior = {
        "centre": lambda: bvm.GaussianPrior(list((x - push) * units), P),
        "slope": lambda: bvm.QuadraticPrior(P, list(weight * (push - B @ x) / units)),
        "markov": lambda: bvm.GaussianMarkovPrior(weights=list(chain / units[0] ** 2) or None),
        "flat": lambda: None,
        "log cosh": lambda: bvm.LogCoshPrior(delta=units[0], weights=list(chain) or None),
        "formula": lambda: (
            weight * sum(f.xreplace({sympy.Symbol("z"): form}) for f, form in zip(potentials, forms, strict=True))
        ),
        "entropy": lambda: (
            weight
            * sum(
                v * sympy.log(v / size) if shape == "orthant" else sympy.cosh(v)
                for v, size in zip(z, sizes, strict=True)
            )
        ),
    }[prior_kind]()
    domain = bvm.Polyhedron((heights[:, None] * C / units).tolist(), list(heights * d)) if len(C) else bvm.Reals()
    model = bvm.Model((rows[:, None] * A / units).tolist(), noise, prior, list(rows * offset), domain)
    functionals = [w / units for w in (*fractions(np.eye(p)[:3]), A[0], small(-1, 2, p)) if w.any()]
    return Posed(model, list(x * units), units, [list(w) for w in functionals])


def floats(values):
    return np.array(values, dtype=float).ravel()


def conclusions(d):
    """All that is discrete, and that no unit can change."""
    slack_is_zero = [constraint in d.kkt.S_star for constraint in d.kkt.constraints]
    paper = d.paper.verdict, d.paper.verdict_at(1), d.paper.verdict == "not applicable" or d.paper.dims
    return d.limit.dims, d.limit.scales, *paper, slack_is_zero, d.kkt.Z, d.kkt.zeta_is_unique, d.kkt.lam_is_unique


def attempt(problem, **options):
    """The derivation, or the refusal."""
    try:
        return bvm.derive(problem.model, problem.x_true, **options)
    except bvm.BvmError as error:
        return error


def assert_same_answer(d, exact):
    assert isinstance(d, bvm.BvmError) == isinstance(exact, bvm.BvmError), (d, exact)
    if isinstance(exact, bvm.BvmError):
        assert type(d) is type(exact)
    else:
        assert conclusions(d) == conclusions(exact)


def assert_agrees(problem, exact):
    """Floats against a derivation of the same problem. Raises `PrecisionError` where they cannot decide."""
    d = attempt(problem, arithmetic="float")
    if isinstance(d, bvm.PrecisionError):
        raise d
    assert_same_answer(d, exact)
    if isinstance(exact, bvm.BvmError):
        return
    x, units = floats(exact.x_star), floats(problem.units)
    # An entry that is the difference of far larger ones keeps fewer digits.
    error, size = np.abs(floats(d.x_star) - x) / units, np.abs(x / units)
    assert (error <= np.minimum(1e-6 * size + 1e-14, 1e-3 * size) + (not exact.exact) * 1e-25).all()

    # The multipliers are checked against the other derivation's gradient, entry by entry.
    model, solution = exact.geometry.truth.model, exact.geometry.solution
    rows, zeta = np.vstack([d.geometry.truth.equations.floats, model.C.floats]), floats(d.kkt.zeta)
    both, slope = np.concatenate([floats(d.kkt.lam), zeta]), solution.grad_g.floats[:, 0]
    noise = np.abs(solution.B.floats) @ (1e-13 * np.abs(x) + 1e-15 * units * (size > 0))
    if model.P is None:  # such a slope may cancel within its formula, as exp(z) - exp(-z) does at 0
        noise += 1e-15 * np.abs(solution.B.floats) @ units + 1e-50 * np.abs(slope * units).max() / units
    assert (np.abs(slope - both @ rows) <= 1e-6 * (np.abs(both) @ np.abs(rows)) + noise).all()
    assert (zeta >= 0).all() and not zeta[~solution.active].any()


def assert_same_laws(problem, exact):
    d = attempt(problem, arithmetic="float")
    for w in problem.functionals:
        ours, theirs = d.functional(w), exact.functional(w)
        assert (ours.scale, ours.fixed_by) == (theirs.scale, theirs.fixed_by)
        assert ours.name or not theirs.name
        if ours.name:
            near = 1e-5 if theirs.name else 0.05  # a correlation below the tolerance may be all that forbids a name
            mean, variance = float(theirs.mean()), float(theirs.var())
            assert abs(float(ours.mean()) - mean) <= near * variance**0.5
            assert abs(float(ours.var()) - variance) <= near * variance
