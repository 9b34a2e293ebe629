"""Problems for the tests: the stored cases, and seeded random ones with many ties."""

import json
from pathlib import Path

import numpy as np

import bvmsym as bvm

CASES = {case["name"]: case for case in json.loads((Path(__file__).parents[1] / "data" / "cases.json").read_text())}


def model_of(case):
    domain = bvm.Polyhedron(case["C"], case["d"]) if "C" in case else None
    return bvm.Model(case["A"], case["noise"], bvm.GaussianPrior(case["x0"], case.get("B")), domain=domain)


def derived(name, **options):
    case = CASES[name] if isinstance(name, str) else name
    return bvm.derive(model_of(case), case["x_true"], **options)


def random_case(seed, p=None, polyhedron=False):
    """x* is planted, with zero slacks, zero multipliers and zero data all common."""
    rng = np.random.default_rng(seed)
    p = p or int(rng.integers(2, 7))
    n = int(rng.integers(1, p + 1)) if p < 8 else p // 2
    A = rng.integers(1, 4, (n, p)) * (rng.random((n, p)) < (0.55 if p < 8 else 0.3))
    x = rng.integers(1, 4, p) * (rng.random(p) < 0.45)
    C = np.eye(p, dtype=int)
    if polyhedron:
        extra = rng.integers(-1, 2, (3, p))
        C = np.vstack([C, extra * np.where(extra.sum(axis=1) < 0, -1, 1)[:, None] + np.eye(p, dtype=int)[0]])
    d = np.concatenate([np.zeros(p, dtype=int), C[p:] @ x - rng.integers(0, 2, len(C) - p)])
    zeta = rng.integers(0, 3, len(C)) * (C @ x == d)
    x0 = x - A.T @ rng.integers(-2, 3, n) - C.T @ zeta
    case = {"A": A, "noise": str(rng.choice(["poisson", "gaussian"])), "x0": x0, "x_true": x}
    return case | ({"C": C, "d": d} if polyhedron else {})
