"""The tomography study, on one core. `--large` adds 128 × 128 and 256 × 256, and `--nutpie` adds that peer."""

import os

os.environ |= dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")

import resource
import sys
import time

import numpy as np
from timing import report, seconds

import bvmsym as bvm
from bvmsym.inference.chains.diagnostics import diagnose


def rate(post: bvm.Posterior, method: str, seed: int) -> float:
    """The least bulk or tail ESS of the draws that `sample()` returns, per CPU second. Only compilation is left out."""
    began = time.process_time()
    draws = post.sample(750, chains=2, seed=seed, method=method).x
    taken = time.process_time() - began
    return diagnose(draws).least_ess / taken


def blobs(seed: int) -> bvm.Posterior:
    """A disc with eight random spots, hot or cold, in place of the pelvis to which the sampler was tuned."""
    rng, places = np.random.default_rng(seed), np.indices((48, 48)) - 23.5
    image = 40.0 * (np.hypot(*places) < rng.uniform(15, 23))
    A = bvm.system_matrix(attenuation=0.15 * (image > 0))
    for centre in rng.uniform(-11, 11, (8, 2, 1, 1)):
        image[np.hypot(*(places - centre) / rng.uniform(2, 6, (2, 1, 1))) < 1] = rng.choice([0, 15, 100, 250])
    model = bvm.Model(A * 63_000 / (A @ image.ravel()).sum(), "poisson", bvm.LogCoshPrior((48, 48), 8))
    return bvm.posterior(model, counts=bvm.simulate(model, image.ravel(), exposure=1, seed=seed), gamma=25)


scan = bvm.synthetic_scan()
post, A = scan.posterior, scan.model.tables["A"].floats
start = post.sample(10, sweeps=10).x[0, -1]
others = [blobs(seed) for seed in (11, 12, 13)]
ours, paper = (np.median([rate(own, name, k) for k, own in enumerate(others)]) for name in ("auto", "metropolis"))
print(f"least ESS per second: {ours:.0f}; the paper's sampler: {paper:.0f}; {ours / paper:.1f} times (target: 5)")
few = bvm.synthetic_scan(angles=6)
counts = bvm.simulate(few.model, few.x_true.ravel(), exposure=100)
strong = bvm.posterior(few.model, counts=counts, exposure=100, gamma=25)
print(f"six angles at 100 times the exposure: {rate(strong, 'auto', 0):.0f} a second")
if "--nutpie" in sys.argv:
    from peers import nutpie_rate

    prior = "logcosh", scan.model.prior.edges(scan.model.p), 25, 8
    print(f"nutpie: {nutpie_rate(A, scan.counts, 1, prior, start, low_rank=False, chains=1):.1f}")


def derived() -> object:
    d = bvm.derive(scan.model, scan.x_true.ravel(), arithmetic="float")
    return d.limit.dims, d.paper.dims, d.limit.scales, d.margins


svd = seconds(lambda: np.linalg.svd(A.toarray(), full_matrices=False), 1)
report("derivation in floats", seconds(derived, 1), "one dense SVD", svd, "within 3 times")

for size in (48, 128, 256) * ("--large" in sys.argv):
    large = bvm.synthetic_scan(size, round(64 * size / 48), 63_000 * (size / 48) ** 2)
    entries, began = large.model.tables["A"].floats.nnz, time.perf_counter()
    mode = large.posterior.find_map()
    found = time.perf_counter()
    large.posterior.running_summary(64, chains=1)  # after 200 sweeps of warm-up
    each = (found - began) / mode.iterations, (time.perf_counter() - found) / 264
    print(
        f"{size} × {size}: {entries:,} entries; the MAP in {found - began:.2f} s; ns per entry: "
        f"{1e9 * each[0] / entries:.1f} a MAP iteration, {1e9 * each[1] / entries:.1f} a sweep; "
        f"peak {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20:.1f} GB",
        flush=True,
    )
    del large
