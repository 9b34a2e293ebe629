"""The predicted distance against the measured one, each to 5%, at p = 10.  python benchmarks/error.py"""

import statistics
from functools import partial

import numpy as np
from exact import forget
from timing import planted, report, seconds

import bvmsym as bvm

WANTED = 0.02  # the distance at which they are compared


def derived(seed: int) -> bvm.Derivation:
    A, x0, x_true = planted(10, seed)
    return bvm.derive(bvm.Model(A, "poisson", bvm.GaussianPrior(x0)), x_true)


def compare(seed: int) -> tuple[float, float, float]:
    sigma = float(derived(seed).sigma_for(WANTED, c=1))
    scales, draws = (sigma, sigma**0.5), 500
    while (measured := derived(seed).distance(*scales, draws=draws)).error > 0.05 * measured.value:
        draws *= 2
    fresh: list[bvm.Derivation] = []

    def start() -> None:
        forget()
        fresh[:] = [derived(seed)]

    peer = seconds(lambda: fresh[0].distance(*scales, draws=draws), 3, start)
    ours = seconds(lambda: fresh[0].predicted_distance(*scales, tolerance=0.05), 5, start)
    predicted = fresh[0].predicted_distance(*scales, tolerance=0.05)
    assert predicted.error <= 0.05 * predicted.value
    later = [partial(fresh[0].predicted_distance, s, s**0.5, tolerance=0.05) for s in sigma * np.logspace(-0.1, -2, 9)]
    further = statistics.median(seconds(job, 1) for job in later)
    print(f"seed {seed}: predicted {predicted.value:.4f}, measured {measured.value:.4f} with {draws} draws")
    report(f"seed {seed}", ours, "d.distance", peer, "20 times faster")
    return ours, further, peer


if __name__ == "__main__":
    first, further, measured = np.median([compare(seed) for seed in range(8)], axis=0)
    report("median", first, "d.distance", measured, "20 times faster")
    report("each further sigma", further, "d.distance", measured, "next to nothing")
