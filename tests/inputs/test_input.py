import array
import pickle
from collections import deque
from decimal import Decimal
from fractions import Fraction

import flint
import mpmath
import numpy as np
import pytest
import sympy
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, aslinearoperator

import bvmsym as bvm
from bvmsym import symbols


def simple(A=((1, 1),), x0=(1, 1), x_true=(1, 0), noise="poisson", **options):
    return bvm.derive(bvm.Model(A, noise, bvm.GaussianPrior(x0), **options), x_true)


@pytest.mark.parametrize(
    ("value", "meant"),
    [
        (0.1, "1/10"),
        (1 / 3, "1/3"),
        (3 * 0.1, "3/10"),
        (-22 / 7, "-22/7"),
        (1 - 1e-16, "1"),
        (2.0**70, str(2**70)),
        (96.59259, "9659259/100000"),
        (1e-40, f"1/{10**40}"),
        (np.float32(0.1), "1/10"),
        (np.float32(1 / 3), "1/3"),
        (np.float32(0.0001234), "617/5000000"),
        ("1/3", "1/3"),
        (" 2.5e-3 ", "1/400"),
        (Fraction(-9072, 12245), "-9072/12245"),
        (Decimal("0.30"), "3/10"),
        (sympy.Float(0.2), "1/5"),
        (10**30 + 1, str(10**30 + 1)),
    ],
)
def test_numbers_are_read_as_meant(value, meant):
    assert bvm.Model([[value, 0.5]], "gaussian").A[0] == sympy.Rational(meant)


@pytest.mark.parametrize(
    "form",
    [
        np.array,
        np.matrix,
        sparse.csc_matrix,
        sparse.coo_array,
        sympy.Matrix,
        lambda A: np.float32(A),
        lambda A: list(np.float32(A)),
        lambda A: aslinearoperator(np.array(A)),
        lambda A: LinearOperator((2, 2), lambda x: [row[0] * x[0] + row[1] * x[1] for row in A]),
        lambda A: deque(array.array("d", row) for row in A),
        lambda _: flint.fmpq_mat([["1/10", 0], [2, "1/3"]]),
        mpmath.matrix,
        sympy.Array,
    ],
)
@pytest.mark.filterwarnings("ignore::PendingDeprecationWarning")
def test_every_container_gives_the_same_matrix(form):
    assert sympy.Matrix([["1/10", 0], [2, "1/3"]]) == bvm.Model(form([[0.1, 0], [2, 1 / 3]]), "gaussian").A


def test_a_rank_that_floats_hide():
    A = [[0.8, -0.8, -0.4], [-0.3, 0.9, -0.4], [-0.5, -0.1, 0.8]]
    assert simple(A, [1, 1, 1], [1, 1, 1], "gaussian").limit.dims == (2, 1, 0, 0)


@pytest.mark.parametrize("tiny", [0.1 + 0.2 - 0.3, 1 - 0.9 - 0.1, np.sin(np.pi)])
def test_a_rounded_zero_is_refused_by_name(tiny):
    with pytest.raises(bvm.RoundingError, match="entry 2 of x_true"):
        simple([[1, 0], [0, 1]], x_true=[1, tiny])


def test_a_rank_or_tie_that_hangs_on_rounding_is_refused():
    a, b = np.sqrt([2, 3])
    with pytest.raises(bvm.RoundingError, match="of A"):
        simple([[a, b], [3 * a, 3 * b]], x_true=[1, 1])
    with pytest.raises(bvm.RoundingError, match="of x0"):
        simple(x0=[1 + a, a])


def test_computed_floats_pass_where_nothing_hangs_on_them():
    rng = np.random.default_rng(0)
    assert simple(rng.random((4, 9)), rng.normal(size=9), rng.random(9)).certificate.check()
    assert simple(x0=[np.pi, np.pi]).limit.dims == (1, 1, 0, 0)
    assert simple(x0=[5, 0.1 + 0.2 - 0.3]).limit.dims == (1, 0, 0, 1)
    inverse = np.linalg.inv(np.cov(rng.normal(size=(3, 9))))
    assert bvm.derive(bvm.Model([[1, 1, 1]], "poisson", bvm.GaussianPrior([1, 2, 3], inverse)), [1, 1, 1]).exact


@pytest.mark.parametrize(
    ("make", "error", "words"),
    [
        (lambda: simple([[1, 1], [1]]), bvm.ShapeError, "Row 2 of A has 1 entry"),
        (lambda: simple(aslinearoperator(sparse.eye_array(10**5))), bvm.TooLargeError, "sparse matrix"),
        (lambda: simple(LinearOperator((1, 2), np.sqrt, dtype=float)), bvm.InputError, "fails on a unit vector"),
        (lambda: simple(np.array([[1, 2]], "datetime64[ns]")), bvm.InputError, "datetime64"),
        (lambda: simple(len), bvm.ShapeError, "must be a matrix"),
        (lambda: simple([]), bvm.ShapeError, "A has"),
        (lambda: simple([[[1, 1]]]), bvm.InputError, "of A"),
        (lambda: simple(x0=[1, 1, 1]), bvm.ShapeError, "x0 has 3 entries, but needs 2"),
        (lambda: simple(x_true=[1]), bvm.ShapeError, "x_true has 1 entry"),
        (lambda: simple(offset=[1, 2]), bvm.ShapeError, "offset"),
        (lambda: simple(np.array([[1, np.nan]])), bvm.InputError, "Row 1, column 2 of A is nan"),
        (lambda: simple(x0=[1, float("inf")]), bvm.InputError, "Entry 2 of x0 is inf"),
        (lambda: simple(x0=[1, None]), bvm.InputError, "Entry 2 of x0"),
        (lambda: simple(x0=[1, 1j]), bvm.InputError, "not a real number"),
        (lambda: simple(x0=[1, "1/0"]), bvm.InputError, "divides by zero"),
        (lambda: simple(noise="cauchy"), bvm.InputError, "cauchy"),
        (lambda: simple(names=["a", "a"]), bvm.InputError, "repeated"),
        (lambda: simple(x_true=[2, -1]), bvm.OutsideDomainError, "x2 must be at least 0, but is -1"),
        (lambda: simple([[1, -2]], x_true=[1, 1]), bvm.OutsideDomainError, "negative Poisson mean"),
        (lambda: bvm.QuadraticPrior([[1, 2], [0, 1]]), bvm.NotSymmetricError, "row 1, column 2 is 2"),
        (
            lambda: bvm.Model([[1, 1]], "gaussian", bvm.QuadraticPrior([[1, 2], [2, 1]])),
            bvm.NotConvexError,
            r"\(-2, 1\)",
        ),
        (lambda: simple(domain=bvm.Box(2, 1)), bvm.EmptyInteriorError, "empty"),
        (lambda: simple(domain=bvm.Polyhedron([[0, 0]], [1])), bvm.EmptyInteriorError, "row 1 of C can never hold"),
        (lambda: simple([[-1, 0], [0, -1]], x_true=[0, 0]), bvm.EmptyInteriorError, "single point"),
        (lambda: simple(np.ones((1, 401)), np.ones(401), np.ones(401)), bvm.TooLargeError, '"float"'),
        (lambda: simple([[10**1500] * 20], [0] * 20, [0] * 20), bvm.TooLargeError, "digits"),
    ],
)
def test_bad_input_is_named(make, error, words):
    with pytest.raises(error, match=words):
        make()


def test_a_missing_or_repeated_minimum_gives_its_direction():
    with pytest.raises(bvm.NonUniqueSolutionError, match=r"\(1, -1, 0\)") as caught:
        bvm.derive(bvm.Model([[1, 1, 0], [0, 0, 1]], "poisson"), [1, 1, 1])
    assert list(caught.value.direction) == [1, -1, 0]
    with pytest.raises(bvm.NoSolutionError, match=r"\(1, 1\)"):
        bvm.derive(bvm.Model([[1, -1]], "gaussian", bvm.QuadraticPrior([[0, 0], [0, 0]], [-1, 0])), [1, 1])


def test_a_model_is_immutable_and_keeps_its_own_copy():
    A = np.array([[1, 1]])
    model = bvm.Model(A, "poisson", bvm.GaussianPrior([4, 2]))
    A[0, 0] = 7
    for name in ("A", "noise", "prior"):
        with pytest.raises(AttributeError):
            setattr(model, name, None)
    assert list(bvm.derive(pickle.loads(pickle.dumps(model)), [1, 0]).x_star) == [1, 0]


def test_the_librarys_symbols_are_its_own():
    assert symbols.c not in (sympy.Symbol("c"), sympy.Symbol("c", nonnegative=True))
    assert pickle.loads(pickle.dumps(symbols.gamma)) == symbols.gamma != sympy.Symbol("gamma", positive=True)


@pytest.mark.parametrize("form", [np.array, np.ndarray.tolist, sparse.csr_array])
@pytest.mark.parametrize("condition", [1e6, 1e12])
def test_an_inverse_of_a_covariance_is_one_symmetric_matrix(form, condition):
    rng = np.random.default_rng(1)
    Q, units = np.linalg.qr(rng.normal(size=(6, 6)))[0], 10.0 ** rng.integers(-3, 4, 6)
    B = np.linalg.inv(Q * np.geomspace(1, condition, 6) @ Q.T * np.outer(units, units))
    assert (B != B.T).any()
    prior = bvm.GaussianPrior(np.ones(6), form(B))
    assert prior.B == prior.B.T and np.allclose(np.array(prior.B, float), (B + B.T) / 2, rtol=1e-14, atol=0)
    B[0, 1] *= 1.01
    with pytest.raises(bvm.NotSymmetricError, match="row 1, column 2"):
        bvm.GaussianPrior(np.ones(6), form(B))


def test_both_arithmetics_see_the_same_symmetric_matrix():
    B = np.array([[2, 1 + 2e-11], [1, 3]])
    model = bvm.Model([[1, 1]], bvm.GaussianNoise(), bvm.GaussianPrior([0, 0], B))
    first = (2 - 1e-11) / (3 - 2e-11)  # where the mean of B and its transpose is least on x1 + x2 = 1
    for arithmetic in ("exact", "float"):
        assert float(bvm.derive(model, [1, 0], arithmetic=arithmetic).x_star[0]) == pytest.approx(first, abs=1e-14)


@pytest.mark.parametrize(
    "B",
    [[[2, 1.000001], [1, 2]], [[1, -1.0], [-1.000001, 1.000001]], [[2, "1.00000000001"], [1, 2]], [[2, "a"], [1.0, 2]]],
)
def test_real_asymmetry_is_refused(B):
    with pytest.raises(bvm.NotSymmetricError):
        bvm.QuadraticPrior(B)


@pytest.mark.parametrize("A", [[[0.1, 1], [0.3, 3]], [[0.1, 0.3], [0.3, 0.9]], [[0.7, 0.1], [2.1, 0.3]]])
def test_a_rank_does_not_hang_on_the_rounding_of_a_widened_float32(A):
    model = bvm.Model(np.float32(A).astype(float), "gaussian", bvm.GaussianPrior([0, 0]))
    with pytest.raises(bvm.RoundingError):
        bvm.derive(model, [1, 1])


@pytest.mark.parametrize("k", [20, 22, 24])
def test_a_double_that_is_a_short_sum_of_powers_of_two_is_itself(k):
    model = bvm.Model([[1, 1], [1, 1 - 2**-k]], "gaussian", bvm.GaussianPrior([3, 0]), domain=bvm.Reals())
    assert list(bvm.derive(model, [1, 1]).x_star) == [1, 1]
    assert bvm.derive(bvm.Model([[1]], "binomial"), [1 - 2**-k]).limit.dims == (1, 0, 0, 0)


@pytest.mark.parametrize("g", ["x1^2+x₂^2", "½·x₁²·2+x_2²", "(x1⁴+x2⁴)"])
def test_typeset_unknowns_and_powers_are_no_new_symbols(g):
    assert list(bvm.derive(bvm.Model([[1, 1]], "gaussian", g), [2, 0]).x_star) == [1, 1]


def test_a_quoted_flag_and_counts_that_overflow_are_refused():
    with pytest.raises(bvm.InputError, match="quotes"):
        bvm.Monotone(increasing="false")
    with pytest.raises(bvm.TooLargeError):
        bvm.simulate(bvm.Model([[1]], "poisson"), [1e19], exposure=1)
