"""A posterior's mode against SciPy's nnls, and truncated normal moments against `import sympy`."""

import subprocess
import sys
from functools import partial

import numpy as np
from scipy import optimize
from timing import process_seconds, report, seconds

import bvmsym as bvm

MOMENTS = """
import sys, time, numpy as np, bvmsym as bvm
rng = np.random.default_rng(int(sys.argv[1]))
root, sd = rng.normal(size=(10, 12)), 10 ** rng.uniform(-3, 3, 10)
root *= (sd / np.linalg.norm(root, axis=1))[:, None]
noise, domain = bvm.GaussianNoise(covariance=root @ root.T), bvm.Box(0, np.where(rng.random(10) < 0.5, 2 * sd, np.inf))
began = time.perf_counter()
post = bvm.posterior(bvm.Model(np.eye(10), noise, domain=domain), sd * rng.normal(size=10), 1)
mean, cov = post.mean(), post.cov()
sd = np.sqrt(np.diag(cov))
print(time.perf_counter() - began, max((mean.error / sd).max(), (cov.error / np.outer(sd, sd)).max()))
"""


def mode(A: np.ndarray, y: np.ndarray) -> np.ndarray:
    return bvm.posterior(bvm.Model(A, "gaussian"), y, 0.1).map()


rng = np.random.default_rng(7)
blur = np.exp(-(((np.linspace(0, 1, 1000)[:, None] - np.linspace(0, 1, 1200)) / 0.01) ** 2))
for name, A, filled in (
    ("normal", rng.normal(size=blur.shape), 0.3),
    ("uniform", rng.random(blur.shape), 0.05),
    ("blur", blur, 0.02),
):
    y = A @ (rng.random(1200) * (rng.random(1200) < filled)) + 0.1 * rng.normal(size=1000)
    peer = seconds(partial(optimize.nnls, A, y))
    report(f"map(), 1,000 × 1,200, {name}", seconds(partial(mode, A, y)), "nnls", peer, "within 1.5 times")

runs = np.array(
    [subprocess.check_output([sys.executable, "-c", MOMENTS, str(seed)]).split() for seed in range(12)], dtype=float
)
print(f"moments in 10 dimensions: errors up to {runs[:, 1].max():.2%}, with the median {np.median(runs[:, 1]):.2%}")
report(
    "the slowest of 12, each in a new process",
    runs[:, 0].max(),
    "import sympy",
    process_seconds("-c", "import sympy"),
    "within 5 times",
)
