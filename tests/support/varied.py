"""Seeded random problems over every family, link, prior and domain, with symbols on and off their ties."""

import random
import re

import sympy

import bvmsym as bvm

NOISES = {
    "plain": [
        "'gaussian'", "'poisson'", "'poisson'", "'binomial'", "'gamma'", "GaussianNoise(variances={weights})",
        "BinomialNoise({weights})", "SubbotinNoise(2)", "GaussianNoise(covariance={covariance})",
        "ExponentialFamily('-1/(2*mu^2)', '-1/mu')", "ExponentialFamily('log(mu/(1+mu))', 'log(1+mu)')",
        "ExponentialFamily('atan(mu)', 'log(1+mu^2)/2')", "ExponentialFamily('-2/sqrt(mu)', '2*sqrt(mu)')",
    ],
    "link": [
        *(f"{family}Noise(link='log')" for family in ("Poisson", "Poisson", "Gaussian", "Gamma", "Binomial")),
        *(f"PoissonNoise(link='{link}')" for link in ("sqrt(mu)", "log(1+exp(eta))", "1/mu", "mu^2", "exp(eta)-1")),
        *(f"GammaNoise(link='{link}')" for link in ("1/mu", "sqrt(mu)", "mu^(1/3)")),
        *(f"GaussianNoise(link='{link}')" for link in ("sinh(eta)", "eta+eta^3", "tanh(eta)", "2^eta", "asinh(eta)")),
        *(f"BinomialNoise({{weights}}, link='{link}')" for link in (
            "logit", "logit", "1-exp(-exp(eta))", "exp(-exp(-eta))", "1/2+atan(eta)/pi", "(1+erf(eta/sqrt(2)))/2",
            "(1+tanh(eta))/2", "1-exp(-eta)", "(1+eta/sqrt(1+eta^2))/2",
        )),
    ],
}  # fmt: skip
CONVEX = (
    "exp({z})", "exp(-({z})/2)", "cosh({z})", "log(cosh({z}))", "sqrt(1+({z})^2)", "({z})^4", "log(1+exp({z}))",
    "(7+{z})*log(7+{z})", "-log(9+{z})", "(8+{z})^(3/2)", "1/(9+{z})", "2^({z})", "({z})^2+sin({z})",
    "({z})*atan({z})", "({z})^2+erf({z})", "({z})*asinh({z})", "exp(({z})^2/9)", "(({z})^2)^2/4+({z})^2",
)  # fmt: skip
KINDS = ("plain", "link", "smooth", "symbols", "symbolic link", "irrational")


def source(kind, seed):
    """The call that derives the problem, as text, so that a failure can be repeated."""
    rng = random.Random(f"{kind} {seed}")
    p = rng.randint(1, 4 if kind in ("plain", "symbols") else 3) + (kind == "plain" and seed % 3 == 0)
    n, point = rng.randint(1, min(p + 1, 3)), {}

    def entry(*choices):
        """A number, or something that equals it at the point."""
        value = rng.choice(choices)
        if kind == "irrational" and value and rng.random() < 0.2:
            return f"{value}*{rng.choice(['sqrt(2)', 'sqrt(3)/2', 'pi/3', 'log(2)', 'exp(-1)', '2^(1/3)'])}"
        if kind.startswith("symbol") and rng.random() < 0.2:
            name = rng.choice("ab")
            return str(sympy.Symbol(name) - point.setdefault(name, rng.randint(0, 2)) + sympy.Rational(value))
        return value

    noise = rng.choice(NOISES["link" if "link" in kind or (kind != "plain" and rng.random() < 0.15) else "plain"])
    noise = noise.format(
        weights=[rng.randint(1, 5) for _ in range(n)],
        covariance=[[2 + i if i == j else 1 for j in range(n)] for i in range(n)],
    )
    A = [[entry(0, 0, 1, 1, 1, 2, *[-1] * (seed % 4 == 0)) for _ in range(p)] for _ in range(n)]
    x_true = [entry(0, 0, 0, "1/4", "1/2", 1) for _ in range(p)]
    offset = [entry(0, "1/8", "1/2") for _ in range(n)] if rng.random() < 0.3 else None
    x0 = [entry(-1, 0, 0, 1, 1, 2, 3) for _ in range(p)]
    root = sympy.Matrix(p, p, lambda *_: rng.randint(-1, 1))
    priors = [f"GaussianPrior({x0})"] * 5 + [f"GaussianPrior({x0}, {(root.T * root).tolist()})"]
    priors += [f"QuadraticPrior({(root.T * root).tolist()}, {x0})", "GaussianMarkovPrior()", "None"]
    if kind == "smooth" or rng.random() < 0.1:
        parts = [rng.choice(CONVEX).format(z=f"x{i + 1}-({x0[i]})") for i in range(p)]
        parts += [rng.choice(CONVEX).format(z=f"x1-x{p}")] * (p > 1) * rng.randint(0, 1)
        priors = [repr(" + ".join(parts))] * 3 + [f"LogCoshPrior(delta={entry(1, 2, '1/2')!r})"]
    rows = [[entry(-1, 0, 1, 1) for _ in range(p)] for _ in range(rng.randint(1, 3))]
    rows = sympy.eye(p).tolist() + rows
    levels = [0] * p + [
        str(sum(sympy.S(a) * sympy.S(x) for a, x in zip(row, x_true, strict=True)) - rng.randint(0, 1))
        for row in rows[p:]
    ]
    domain = rng.choice(["None"] * 4 + ["Reals()", "Box(0, 1)", "Monotone()", *[f"Polyhedron({rows}, {levels})"] * 2])
    if domain == "Monotone()":
        x_true.sort(key=lambda value: sympy.S(value).subs(point))
    call = f"Model({A}, {noise}, {rng.choice(priors)}, domain={domain}, offset={offset}), {x_true}"
    used = {name: value for name, value in point.items() if re.search(rf"\b{name}\b", call)}
    return f"derive({call}, at={used or None})"


def varied(kind, seed):
    """The derivation, or None where the problem is refused."""
    try:
        return eval(source(kind, seed), dict(vars(bvm)))
    except bvm.BvmError:
        return None
