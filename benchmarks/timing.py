"""Side-by-side timing, shared by the benchmarks."""

import compileall
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

import bvmsym as bvm

Integers = NDArray[np.int64]


def seconds(job: Callable[[], object], repeats: int = 5, before: Callable[[], object] = lambda: None) -> float:
    """The median wall time."""
    times = []
    for _ in range(repeats):
        before()
        start = time.perf_counter()
        job()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def process_seconds(*arguments: str, repeats: int = 7) -> float:
    """With the package compiled to bytecode, as an install leaves it."""
    compileall.compile_dir(Path(bvm.__file__).parent, quiet=1)
    return seconds(lambda: subprocess.run([sys.executable, *arguments], check=True, capture_output=True), repeats)


def report(job: str, ours: float, peer_name: str, peer: float, target: str) -> None:
    ratio = f"{peer / ours:.1f} times faster" if peer >= ours else f"{ours / peer:.2f} times as long"
    print(f"{job}: {ours:.4g} s; {peer_name}: {peer:.4g} s; {ratio} (target: {target})", flush=True)


def sparse_matrix(rng: np.random.Generator, n: int, p: int) -> Integers:
    """30% of the entries in 1..3."""
    return rng.integers(1, 4, (n, p)) * (rng.random((n, p)) < 0.3)


def planted(p: int, seed: int) -> tuple[Integers, Integers, Integers]:
    """A, x0 and x_true, where half of x* is zero and a third of those zeros are exact ties."""
    rng = np.random.default_rng(seed)
    A = sparse_matrix(rng, p // 2, p)
    x_star = rng.integers(1, 5, p) * (rng.permutation(p) < p // 2)
    zeta = rng.integers(0, 3, p) * (x_star == 0)
    return A, x_star - A.T @ rng.integers(-2, 3, p // 2) - zeta, x_star
