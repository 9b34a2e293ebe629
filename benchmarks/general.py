"""The general theorem's parts against the plain derivation, and their posteriors against nutpie.

python benchmarks/general.py
"""

import statistics
import time
from collections.abc import Callable
from functools import partial

import numpy as np
from peers import lasso_log_density, nutpie_rate, rate
from timing import Integers, planted, report, seconds

import bvmsym as bvm
from bvmsym.inference.chains.diagnostics import diagnose


def derived(kind: str, A: Integers, x0: Integers, x_true: Integers) -> tuple[object, ...]:
    prior, given = bvm.GaussianPrior(x0), {"x_true": x_true}
    noise, domain = "gaussian" if "Gaussian" in kind else "poisson", None
    if kind.startswith("weights"):  # at α = 1/2, most of these problems would change their scale and be refused
        prior = prior * bvm.GammaPrior("9/10" if "below" in kind else "3/2")
    elif kind == "equalities":
        domain = bvm.Polyhedron(np.eye(len(x0), dtype=int), E=np.ones((1, len(x0)), dtype=int), e=[x_true.sum()])
    elif kind == "kinks":
        prior = prior * bvm.LaplacePrior(1)
    elif kind == "a fixed prior":
        given["gamma"] = 1
    elif kind == "fitted data":
        given = {"y_exact": A @ x_true}
    elif kind == "misfit Gaussian data":
        given = {"y_exact": A @ x_true * (1 - 2 * (np.arange(len(A)) % 3 == 0))}
    elif kind == "misfit Poisson data":
        given = {"y_exact": A @ x_true * (np.arange(len(A)) % 3 != 0)}
    d = bvm.derive(bvm.Model(A, noise, prior, domain=domain), **given)
    return d.limit.origin if kind == "a fixed prior" else d.x_star, d.limit.dims, d.paper.verdict, d.limit.scales


def derivations() -> None:
    for p, repeats in ((12, 9), (200, 1)):
        problems = [planted(p, seed) for seed in range(5)]

        def mean_time(kind: str, problems: list = problems, repeats: int = repeats) -> float:
            return statistics.mean(seconds(partial(derived, kind, *problem), repeats) for problem in problems)

        plain = mean_time("plain")
        for kind in (
            "weights",
            "weights below 1",
            "equalities",
            "fitted data",
            "misfit Gaussian data",
            "misfit Poisson data",
            "kinks",
            "a fixed prior",
        ):
            target = "none" if kind in ("kinks", "a fixed prior") else "2 times as long"
            report(f"p = {p}, {kind}", mean_time(kind), "the plain derivation", plain, target)


def compare(name: str, posterior: Callable[[], bvm.Posterior], peer: Callable[[np.ndarray, bool], float]) -> None:
    start = posterior().sample(1).x[0, 0]  # compilation is left out for both
    began = time.process_time()
    draws = posterior().sample(1000, chains=2).x
    ours = (time.process_time() - began) / diagnose(draws).ess.min()
    best = max(peer(start, low_rank) for low_rank in (False, True))
    report(f"CPU time per least ESS, p = 20, {name}", ours, "nutpie at its better setting", 1 / best, "2 times faster")


def samplers(seed: int) -> None:
    rng, p = np.random.default_rng(seed), 20
    x_true = rng.integers(1, 5, p) * (rng.random(p) < 0.4)
    A = rng.integers(0, 3, (15, p))
    counts = rng.poisson(10 * A @ x_true)
    model = bvm.Model(A, "poisson", bvm.GammaPrior("1/2") * bvm.GaussianPrior(np.ones(p)))
    compare(
        f"Jeffreys weights, seed {seed}",
        partial(bvm.posterior, model, counts=counts, exposure=10, gamma=3),
        lambda start, low_rank: nutpie_rate(A, counts, 10, ("gaussian", np.ones(p), 3), start, low_rank, alpha=0.5),
    )
    B = rng.normal(size=(15, p))
    y, sigma, gamma = B @ x_true + 0.5 * rng.normal(size=15), 0.5, 0.7
    for name, D in (("the lasso", np.eye(p)), ("total variation", np.diff(np.eye(p), axis=0))):
        model = bvm.Model(B, "gaussian", bvm.LaplacePrior(D=D), domain=bvm.Reals())
        terms = B.T @ B / sigma**2, B.T @ y / sigma**2, D / gamma**2
        compare(
            f"{name}, seed {seed}",
            partial(bvm.posterior, model, y, sigma, gamma),
            lambda start, low_rank, terms=terms: rate(lambda x: lasso_log_density(x, *terms), start, np.copy, low_rank),
        )


if __name__ == "__main__":
    derivations()
    for seed in range(3):
        samplers(seed)
