"""The atlas against PPOPT, which installs a proprietary solver and so belongs in an environment of its own.

python -m venv .venv-ppopt && .venv-ppopt/bin/pip install . ppopt quadprog cvxopt
.venv-ppopt/bin/python benchmarks/atlas.py
"""

import io
import statistics
from contextlib import redirect_stdout
from functools import partial

import numpy as np
import sympy
from ppopt.mp_solvers.solve_mpqp import mpqp_algorithm, solve_mpqp
from ppopt.mpqp_program import MPQP_Program
from ppopt.solver import Solver
from timing import Integers, report, seconds, sparse_matrix

import bvmsym as bvm

a, b = sympy.symbols("a b")
REACH = 5


def problem(p: int, seed: int) -> tuple[Integers, Integers, Integers, Integers]:
    """x0 moves in a random plane. x_true is interior, as PPOPT cannot take a zero row of data."""
    rng = np.random.default_rng(seed)
    while np.linalg.matrix_rank(A := sparse_matrix(rng, p // 2, p)) < p // 2:
        pass
    return A, rng.integers(-4, 5, p), rng.integers(-2, 3, (p, 2)), rng.integers(1, 4, p)


def ours(A: Integers, x0: Integers, plane: Integers, x_true: Integers) -> bvm.Atlas:
    model = bvm.Model(A, "gaussian", bvm.GaussianPrior(x0 + plane @ np.array([a, b])))
    return bvm.atlas(model, x_true, bounds={a: (-REACH, REACH), b: (-REACH, REACH)})


def theirs(A: Integers, x0: Integers, plane: Integers, x_true: Integers, *algorithm: mpqp_algorithm) -> int:
    n, p = A.shape
    rows, levels = np.vstack([A, -np.eye(p)]), np.append(A @ x_true, np.zeros(p))[:, None]
    box = np.vstack([np.eye(2), -np.eye(2)]), np.full((4, 1), float(REACH))
    programme = MPQP_Program(
        rows, levels, -1.0 * x0[:, None], -1.0 * plane, np.eye(p), *box, np.zeros((n + p, 2)),
        equality_indices=list(range(n)), solver=Solver({"lp": "glpk", "qp": "quadprog"}),
    )  # fmt: skip
    with redirect_stdout(io.StringIO()):
        return len(solve_mpqp(programme, *algorithm).critical_regions)


def main() -> None:
    for p, algorithm, target in (
        (12, (), "2 times faster"),
        (12, (mpqp_algorithm.geometric,), "none"),
        (50, (mpqp_algorithm.geometric,), "none"),
    ):
        problems = [problem(p, seed) for seed in range(5)]
        for given in problems:
            atlas = ours(*given)
            regions = sum(case.dimension == 2 for case in atlas)
            print(f"  {len(atlas)} cases, {regions} of full dimension; PPOPT finds {theirs(*given, *algorithm)}")
        mine = statistics.mean(seconds(partial(ours, *given), 3) for given in problems)
        peer = statistics.mean(seconds(partial(theirs, *given, *algorithm), 3 if p < 50 else 1) for given in problems)
        report(f"p = {p}", mine, f"PPOPT, {'geometric' if algorithm else 'default'}", peer, target)


if __name__ == "__main__":
    main()
