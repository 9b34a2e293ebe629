from fractions import Fraction

import numpy as np
import pytest
import sympy
from flint import fmpq
from problems import derived, random_case
from scipy.optimize import linprog, nnls

import bvmsym as bvm
from bvmsym.algebra.cones.cone import Cone, distinct_directions, simplicial_generators
from bvmsym.algebra.fields.rationals import PRIME, RATIONALS
from bvmsym.algebra.matrix import Matrix
from bvmsym.algebra.programmes import optimise
from bvmsym.algebra.programmes.guess import Guess
from bvmsym.algebra.programmes.programme import Programme
from bvmsym.algebra.quadratic import negative_direction


def exact(values):
    return (
        Matrix.of(RATIONALS, np.asarray(values).tolist())
        if np.size(values)
        else Matrix(RATIONALS, RATIONALS.zeros(*np.shape(values)))
    )


def sparse_integers(rng, *shape):
    return rng.integers(-2, 3, shape) * (rng.random(shape) < rng.choice([0.1, 0.5]))


@pytest.mark.parametrize("seed", range(30))
def test_rank_null_space_and_solve(seed):
    rng = np.random.default_rng(seed)
    values = sparse_integers(rng, *rng.integers(1, 30, 2))
    M = exact(values)
    assert M.rank == np.linalg.matrix_rank(values) == len(M.independent_rows())
    assert M.null_space.rank == M.null_space.width == M.width - M.rank
    assert (M @ M.null_space).is_zero()
    right = M @ exact(rng.integers(-3, 4, (M.width, 2)))
    assert (M @ M.solve(right) - right).is_zero()
    if M.rank < M.height:
        assert M.solve(M.T.null_space[:, :1]) is None


def test_an_unlucky_prime_changes_nothing():
    values = np.random.default_rng(0).integers(1, 9, (25, 25)).astype(object)
    values[3] *= PRIME
    M = exact(values)
    assert M.rank == 25
    assert (M @ M.solve(M.ones(25)) - M.ones(25)).is_zero()


@pytest.mark.parametrize("seed", range(60))
def test_linear_programmes_agree_with_highs(seed):
    rng = np.random.default_rng(seed)
    p = rng.integers(1, 9)
    A, C = rng.integers(-2, 3, (rng.integers(0, 3), p)), rng.integers(-2, 3, (rng.integers(1, 3 * p), p))
    q, b, d = rng.integers(-2, 3, p), rng.integers(-1, 2, (len(A), 1)), rng.integers(-2, 2, len(C))
    found = optimise.minimise(Programme(None, *map(exact, (q, A, b, C, d))))
    expected = linprog(q, A_ub=-C, b_ub=-d, A_eq=A, b_eq=b.ravel(), bounds=(None, None))
    assert (found is not None) == (expected.status == 0)
    if found is not None:
        assert q @ found.x.floats.ravel() == pytest.approx(expected.fun, abs=1e-8)


def test_an_infeasible_programme_that_misleads_sympy():
    parts = [0, 0], [[1, 1], [1, 2]], [1, 0], [[1, 0], [0, 1], [-1, 0], [0, -1]], [0, 0, -1, -1]
    assert optimise.minimise(Programme(None, *map(exact, parts))) is None


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("fault", ["none", "wrong"])
def test_pivoting_takes_over_from_a_missing_or_wrong_guess(monkeypatch, seed, fault):
    case, rng = random_case(seed, p=16, polyhedron=seed % 2), np.random.default_rng(seed)
    expected = derived(case).limit.scales

    def guess(programme):
        sizes = (programme.q.height, programme.A.height, programme.C.height, programme.C.height)
        return Guess(*(5 * rng.normal(size=size) for size in sizes)) if fault == "wrong" else None

    monkeypatch.setattr(optimise, "guess", guess)
    d = derived(case)
    assert (list(d.x_star), d.limit.scales) == (list(case["x_true"]), expected)


@pytest.mark.parametrize("p", [2, 20])
@pytest.mark.parametrize(("side", "scale"), [(1, "gamma**2"), (0, "gamma"), (-1, "gamma")])
def test_ties_at_1e_minus_40(p, side, scale):
    x0 = [2 + side * Fraction(1, 10**40), *[2] * (p - 2), 1]
    d = bvm.derive(bvm.Model([[1] * p], "gaussian", bvm.GaussianPrior(x0)), [p - 1, *[0] * (p - 1)])
    assert str(d.limit.scales[-1]) == scale
    assert d.x_star[-1] == (sympy.Rational(1, p * 10**40) if side < 0 else 0)
    d.certificate.check()


def test_numbers_past_the_range_of_floats():
    case = random_case(3, p=12)
    big = {key: [int(value) * 10**400 for value in case[key]] for key in ("x0", "x_true")}
    d = derived(case | big)
    assert (list(d.x_star), d.limit.dims) == (big["x_true"], derived(case).limit.dims)


@pytest.mark.parametrize("seed", range(25))
def test_vanishing_rows_agree_with_one_programme_for_each(seed):
    rng = np.random.default_rng(seed)
    p = rng.integers(2, 8)
    rows, cuts = rng.integers(-1, 2, (rng.integers(1, 2 * p), p)), rng.integers(-1, 2, (rng.integers(1, 3), p))
    most = [-linprog(-row, -rows, 0 * rows[:, 0], cuts, 0 * cuts[:, 0], (-1, 1)).fun for row in rows]
    assert Cone(exact(rows), exact(cuts)).vanishing.tolist() == [value < 1e-9 for value in most]


@pytest.mark.parametrize("seed", range(25))
def test_simplicial_cones_are_recognised(seed):
    rng = np.random.default_rng(seed)
    k = rng.integers(2, 5)
    weights = np.vstack([np.eye(k, dtype=int)[seed % 2 :], rng.integers(0, 3, (5, k))])
    values = rng.permutation(weights) @ (rng.integers(-1, 2, (k, k + 1)) + 5 * np.eye(k, k + 1, dtype=int))
    values = values[distinct_directions(exact(values))]
    edges = [i for i in range(len(values)) if nnls(np.delete(values, i, 0).T * 1.0, values[i] * 1.0)[1] > 1e-9]
    found = simplicial_generators(exact(values))
    assert (None if found is None else found.tolist()) == (
        edges if len(edges) == np.linalg.matrix_rank(values) else None
    )


@pytest.mark.parametrize("p", [3, 20])
def test_convexity_is_decided_exactly(p):
    root = np.random.default_rng(p).integers(-3, 4, (p - 1, p))
    B = exact(root.T @ root)
    assert negative_direction(B) is None
    dented = B - B.identity(p) * exact([fmpq(1, 10**40)])
    z = negative_direction(dented)
    assert (z.T @ dented @ z).signs().item() < 0
