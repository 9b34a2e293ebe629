"""The raw posterior in mpmath, written from its definition, to compare a derived limit with."""

import mpmath as mp
import numpy as np
import sympy

from bvmsym.symbols import c

GAUSSIAN = {"loss": lambda y, m: (y - m) ** 2 / 2, "variance": lambda m: 1, "mean": lambda eta: eta}
POISSON = GAUSSIAN | {"loss": lambda y, m: m - (y * mp.log(m) if y else 0), "variance": lambda m: m}
DIGITS = 160


def matrix(values):
    rows = sympy.Matrix(np.array(values, dtype=object).tolist()).applyfunc(sympy.S).evalf(DIGITS).tolist()
    return mp.matrix(rows)


def assert_is_limit(d, family, g, C, levels, seed=0, tolerance=1e-8):
    """At random u, far along each path: the same points lie inside, and the exponents agree there."""
    rng = np.random.default_rng(seed)
    limit, p = d.limit, d.model.p
    with mp.workdps(DIGITS):
        A, x_star, C, levels = matrix(d.model.A), matrix(d.x_star), matrix(C), matrix(levels)
        predictor = A * x_star + matrix(d.model.offset)
        W = matrix(sympy.Matrix.hstack(*limit.basis))
        claimed = sympy.lambdify([limit.u, limit.xi, c], [limit.exponent, *limit.support], "mpmath")
        for c_value in (0, mp.mpf(3) / 2):
            sigma = mp.mpf(10) ** -36
            gamma = mp.sqrt(sigma / c_value) if c_value else mp.cbrt(sigma)
            scales = np.repeat([sigma, gamma, sigma**2, gamma**2], limit.dims)
            xi = rng.normal(size=d.model.n)
            means = [family["mean"](mp.chop(value, 1e-100)) for value in predictor]
            Y = [m + sigma * mp.sqrt(family["variance"](m)) * z for m, z in zip(means, xi, strict=True)]
            inside = 0
            for trial in range(3000):
                u = [mp.mpf(value) for value in (abs if trial % 2 else np.array)(rng.normal(size=p))]
                exponent, *forms = claimed(u, [mp.mpf(z) for z in xi], c_value)
                within = all(form >= 0 for form in forms)
                if trial >= 16 and not within:
                    continue
                step = W * mp.matrix([a * b for a, b in zip(scales, u, strict=True)])
                assert within == all(slack > -1e-100 for slack in C * (x_star + step) - levels)
                if within:
                    moved = [family["mean"](value) for value in predictor + A * step]
                    f = sum(
                        family["loss"](y, a) - family["loss"](y, b) for y, a, b in zip(Y, moved, means, strict=True)
                    )
                    true = f / sigma**2 + (g(x_star + step) - g(x_star)) / gamma**2
                    assert abs(true - exponent) < tolerance * (1 + abs(exponent))
                    inside += 1
                if inside >= 3 and trial >= 16:
                    break
            assert inside
