"""The distance against dblquad, and the general sampler against nutpie.  python benchmarks/numeric.py"""

import math
import time
import warnings
from functools import partial

import numpy as np
import sympy
from peers import nutpie_rate
from scipy import integrate
from timing import report, seconds

import bvmsym as bvm
from bvmsym.inference.chains.diagnostics import diagnose
from bvmsym.symbols import c

SIGMA, GAMMA, XI = 1e-2, 0.1, 0.5


def with_dblquad(d: bvm.Derivation, poisson: bool, tolerance: float) -> float:
    """On scalar functions from lambdify, in the limit's coordinates, with each integral over its exact support."""
    u0, u1 = u = d.limit.u
    scales = np.repeat([SIGMA, GAMMA, SIGMA**2, GAMMA**2], d.limit.dims)
    x = d.x_star + sympy.Matrix.hstack(*d.limit.basis) * sympy.Matrix(scales * np.array(u))
    mean, Y = sympy.expand(x[0] + x[1]), 1 + SIGMA * XI
    f = mean - 1 - Y * sympy.log(mean) if poisson else (mean - Y) ** 2 / 2
    g = d.g.xreplace(dict(zip(d.model.x, x, strict=True))) - d.g.xreplace(dict(zip(d.model.x, d.x_star, strict=True)))
    phi = d.limit.exponent.subs({c: SIGMA / GAMMA**2, d.limit.xi[0]: XI})
    p, q = (
        sympy.lambdify((u1, u0), sympy.exp(-e.evalf(), evaluate=False), "math")
        for e in (f / SIGMA**2 + sympy.expand(g) / GAMMA**2, phi)
    )
    ends = sorted((sympy.solve(entry, u1)[0] for entry in x), key=lambda end: end.subs(u0, 0))
    low, high = (sympy.lambdify(u0, end, "math") for end in ends)
    floor, far, centre = (
        (0 if d.limit.support else -9),
        (30 if d.limit.dims[3] else 9),
        float(d.limit.at(1, XI).mean()[0]),
    )
    over = partial(integrate.dblquad, a=centre - 8, b=centre + 8, epsrel=tolerance, epsabs=tolerance)
    P = over(p, gfun=lambda t: max(low(t), -9), hfun=lambda t: min(high(t), far))[0]
    Q = over(q, gfun=floor, hfun=far)[0]
    both = {"gfun": lambda t: max(low(t), floor), "hfun": lambda t: min(high(t), far)}
    return 1 - over(lambda a, b: min(p(a, b) / P, q(a, b) / Q), **both)[0]


def with_plain_dblquad(d: bvm.Derivation, tolerance: float) -> float:
    """On the densities that d.lambdify() gives, which is what a user would write. The limits are again exact."""
    F, centre = d.lambdify(), float(d.limit.at(1, XI).mean()[0])
    origin, along, across = F.to_x(np.array([[0, 0], [1, 0], [0, 1]]), SIGMA, GAMMA)
    floor, far = (0 if d.limit.support else -9), (30 if d.limit.dims[3] else 9)

    def ends(t: float) -> np.ndarray:
        return np.clip(np.sort(-(origin + t * (along - origin)) / (across - origin)), -9, far)

    def p(b: float, a: float) -> float:
        return math.exp(-F.posterior_exponent([a, b], SIGMA, GAMMA, XI))

    over = partial(integrate.dblquad, a=centre - 8, b=centre + 8, epsrel=tolerance, epsabs=tolerance)
    P = over(p, gfun=lambda t: ends(t)[0], hfun=lambda t: ends(t)[1])[0]
    both = {"gfun": lambda t: max(ends(t)[0], floor), "hfun": lambda t: ends(t)[1]}
    return 1 - over(lambda b, a: min(p(b, a) / P, F.limit_density([a, b], 1, XI)), **both)[0]


def distances() -> None:
    for name, noise, x0 in (("2.1", "poisson", [4, 2]), ("2.2", "poisson", [3, 3]), ("3", "gaussian", [3, 2])):
        d = bvm.derive(bvm.Model([[1, 1]], noise, bvm.GaussianPrior(x0)), [1, 0])
        ours = d.distance(SIGMA, GAMMA, XI)
        mine = seconds(partial(d.distance, SIGMA, GAMMA, XI), 15)
        peers = {
            "dblquad on d.lambdify()": partial(with_plain_dblquad, d),
            "dblquad on scalar formulas made for this problem": partial(with_dblquad, d, noise == "poisson"),
        }
        for peer_name, peer in peers.items():
            # The peer gets the loosest tolerance at which it comes within our stated error.
            for tolerance in 10.0 ** -np.arange(4, 11):
                with warnings.catch_warnings(action="ignore"):
                    start = time.perf_counter()
                    miss, taken = abs(peer(tolerance) - ours.value), time.perf_counter() - start
                if miss <= ours.error:
                    break
            report(f"Example {name} to {ours.error:.0e}", mine, peer_name, taken, "100 times faster")


def samplers() -> None:
    sigma, gamma = 1e-4, 1e-2
    for seed in range(3):
        model, x_true = bvm.random_problem(50, seed)
        y = bvm.simulate(model, x_true, sigma, seed=seed)
        bvm.posterior(model, y, sigma, gamma).sample(10)  # compilation is left out for both
        start = time.process_time()
        draws = bvm.posterior(model, y, sigma, gamma).sample(1000, chains=2).x
        ours = (time.process_time() - start) / diagnose(draws).ess.min()
        A, x0 = (np.array(values, dtype=float) for values in (model.A, model.prior.x0))
        start_at = bvm.posterior(model, y, sigma, gamma).sample(1).x[0, 0]
        for low_rank in (False, True):
            rate = nutpie_rate(A, y / sigma**2, sigma**-2, ("gaussian", x0.ravel(), gamma), start_at, low_rank)
            name = f"nutpie, {'low-rank' if low_rank else 'diagonal'} mass matrix"
            report(
                f"CPU time per least ESS, p = 50, seed {seed}",
                ours,
                name,
                1 / rate if rate else math.inf,
                "10 times faster",
            )


if __name__ == "__main__":
    distances()
    samplers()
