"""The exact engine against SymPy and FLINT.  python benchmarks/exact.py"""

import resource
import statistics
import sys
from functools import partial
from itertools import product

import numpy as np
import sympy
from flint import fmpq_mat
from timing import Integers, planted, process_seconds, report, seconds, sparse_matrix

import bvmsym as bvm


def geometry(A: Integers, x0: Integers, x_true: Integers) -> tuple[object, ...]:
    d = bvm.derive(bvm.Model(A, "poisson", bvm.GaussianPrior(x0)), x_true)
    return d.x_star, d.paper.dims, d.limit.dims, d.paper.verdict, d.limit.scales


def all_active_sets(A: Integers, x0: Integers, x_true: Integers) -> set[tuple[sympy.Expr, ...]]:
    """x* alone, stopping at the first set that gives it. Each set's system is the smallest: the one for λ."""
    lam = sympy.symbols(f"lam:{len(A)}")
    for free in sorted(product((0, 1), repeat=len(x0)), key=sum, reverse=True):
        kept = A * np.array(free)
        system = sympy.Matrix(kept @ A.T), sympy.Matrix(A @ x_true - kept @ x0)
        for solution in sympy.linsolve(system, *lam):
            pulled = x0 + A.T @ np.array([value.xreplace(dict.fromkeys(lam, 0)) for value in solution])
            if all(value >= 0 if is_free else value <= 0 for value, is_free in zip(pulled, free, strict=True)):
                return {tuple(pulled * free)}
    return set()


def example_5() -> bvm.Derivation:
    model = bvm.Model([[1, 1, 1, 1], [1, 1, 0, 0]], "poisson", bvm.GaussianPrior([1, 3, 4, 1]))
    return bvm.derive(model, [0, 0, 1, 1])


def whole_example() -> None:
    d = example_5()
    d.certificate.check()
    d.to_markdown()


def forget() -> None:
    """Empty SymPy's cache and bvmsym's, so that neither side replays an earlier run."""
    sympy.core.cache.clear_cache()
    for name, module in list(sys.modules.items()):
        for value in vars(module).values() if name.startswith("bvmsym") else ():
            getattr(value, "cache_clear", lambda: None)()


def main() -> None:
    problems = [planted(12, seed) for seed in range(5)]
    assert all(all_active_sets(*problem) <= {tuple(geometry(*problem)[0])} for problem in problems[:1])
    ours = statistics.mean(seconds(partial(geometry, *problem), 9) for problem in problems)
    peer = statistics.mean(seconds(partial(all_active_sets, *problem), 1) for problem in problems)
    report("p = 12", ours, "linsolve over active sets", peer, "300 times faster")

    times = [seconds(partial(geometry, *planted(200, seed)), 3) for seed in range(8)]
    square = fmpq_mat(sparse_matrix(np.random.default_rng(0), 200, 200).tolist())
    inverse = seconds(square.inv, 3)
    report("p = 200, mean of 8", statistics.mean(times), "one FLINT inverse", inverse, "no slower")
    report("p = 200, worst of 8", max(times), "one FLINT inverse", inverse, "no slower")
    print(f"peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MB (target: under 1 GB)")

    kkt = example_5().kkt
    solve = partial(sympy.solve, kkt.equations, kkt.unknowns, dict=True)
    report("Example 5 whole", seconds(whole_example, 9, forget), "sympy.solve", seconds(solve, 9, forget), "no slower")

    baseline = process_seconds("-c", "import sympy")
    report("import bvmsym", process_seconds("-c", "import bvmsym"), "import sympy", baseline, "2 times as long")
    report("bvmsym verify", process_seconds("-m", "bvmsym", "verify"), "import sympy", baseline, "20 times as long")


if __name__ == "__main__":
    main()
