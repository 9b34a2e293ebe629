import numpy as np
import pytest
import sympy
from problems import derived, random_case
from scipy.optimize import linprog

import bvmsym as bvm

x1, x2, x3, x4, y1, y2 = sympy.symbols("x1:5 y1:3")


def test_example_5():
    kkt = derived("example 5").kkt
    assert (list(kkt.lam), list(kkt.zeta)) == ([-2, -1], [2, 0, 0, 1])
    assert (kkt.lam_is_unique, kkt.zeta_is_unique) == (False, False)
    assert (kkt.S, kkt.S_star, kkt.Z, kkt.Z_star) == ({x1, x4}, {x1, x2, x4}, {y2}, {y2})


@pytest.mark.parametrize("seed", range(25))
def test_multipliers_solve_the_system_and_are_least(seed):
    case = random_case(seed, p=14 if seed % 5 == 0 else None, polyhedron=seed % 2 == 0)
    d = derived(case)
    assert all(relation.xreplace(d.kkt.solution).doit() == sympy.true for relation in d.kkt)
    assert [e.lhs for e in d.kkt.equations[: d.model.p]] == [d.kkt.lagrangian.diff(x) for x in d.model.x]

    A, n = case["A"], len(case["A"])
    C = np.array(sympy.Matrix(d.kkt.constraints).jacobian(d.model.x), dtype=float)
    bounds = [(None, None)] * n + [(0, None if row in d.kkt.S_star else 0) for row in d.kkt.constraints]
    rows, values = np.hstack([A.T, C.T]), list(case["x_true"] - case["x0"])
    spread = 0
    for cost in np.eye(n + len(C))[n:]:
        low, high = (linprog(sign * cost, A_eq=rows, b_eq=values, bounds=bounds) for sign in (1, -1))
        spread += -high.fun - low.fun if high.status == 0 else np.inf
    assert d.kkt.zeta_is_unique == (spread < 1e-7)
    zeta = np.array(d.kkt.zeta, dtype=float).ravel()
    for cost in (np.r_[np.zeros(n), np.ones(len(C))], *np.eye(n + len(C))[n:]):
        least = linprog(cost, A_eq=rows, b_eq=values, bounds=bounds).fun
        assert cost[n:] @ zeta == pytest.approx(least, abs=1e-6)
        rows, values = np.vstack([rows, cost]), [*values, cost[n:] @ zeta]
    shortest = np.linalg.pinv(A.T) @ (case["x_true"] - case["x0"] - C.T @ zeta)
    assert np.array(d.kkt.lam, dtype=float).ravel() == pytest.approx(shortest, abs=1e-8)


def test_the_familys_bounds_come_last_and_only_where_needed():
    model = bvm.Model([[1, -1], [1, 1]], "poisson", bvm.GaussianPrior([0, 2]))
    d = bvm.derive(model, [1, 1])
    assert d.kkt.constraints == (x1, x2, x1 - x2)
    assert d.limit.dims == (1, 0, 1, 0)
    assert d.paper.verdict == "not applicable"
    with pytest.raises(bvm.NoConstructionError, match="orthant"):
        _ = d.paper.U


def test_the_orthant_is_recognised_as_a_set():
    domain = bvm.Polyhedron([[0, 3], [1, 1], [0, 0], [2, 0]], [0, 0, -1, 0])
    d = bvm.derive(bvm.Model([[1, 1]], "poisson", bvm.GaussianPrior([4, 2]), domain=domain), [1, 0])
    assert d.paper.verdict == "holds"
    assert list(d.paper.U[3]) == [0, 1]
    assert len(d.kkt.zeta) == 3


def test_an_offset_removes_the_zero_count():
    model = bvm.Model([[1]], "poisson", offset="1/2")
    assert bvm.derive(model, [0]).limit.factors()[0].kind == "truncated normal"
    assert bvm.derive(bvm.Model([[1]], "poisson"), [0]).limit.factors()[0].kind == "Exp"


def test_zero_rows_and_columns_are_ordinary():
    d = bvm.derive(bvm.Model([[1, 0], [0, 0]], "poisson", bvm.GaussianPrior([1, -2])), [3, 1])
    assert (list(d.x_star), d.limit.dims, d.paper.verdict) == ([3, 0], (1, 0, 0, 1), "holds")
    d.certificate.check()


@pytest.mark.parametrize(
    ("domain", "expected"),
    [
        (bvm.Reals(), [4, -1, 0]),
        (bvm.Box(0, 2), [2, 0, 1]),
        (bvm.Box([None, 0, -np.inf], None), ["7/2", 0, "-1/2"]),
        (bvm.Monotone(), [1, 1, 1]),
        (bvm.Monotone(increasing=False), [4, "-1/2", "-1/2"]),
        (bvm.Monotone(increasing=False, nonnegative=True), [3, 0, 0]),
    ],
)
def test_domain_shorthands(domain, expected):
    d = bvm.derive(bvm.Model([[1, 1, 1]], "gaussian", bvm.GaussianPrior([4, -1, 0]), domain=domain), [1, 1, 1])
    assert list(d.x_star) == [sympy.Rational(value) for value in expected]
    d.certificate.check()


def test_a_singular_prior_that_the_cone_makes_proper():
    d = bvm.derive(
        bvm.Model([[0, 0, 1]], "gaussian", bvm.GaussianPrior([0, 0, 0], [[1, 1, 0], [1, 1, 0], [0, 0, 0]])), [1, 2, 3]
    )
    assert (list(d.x_star), d.limit.dims) == ([0, 0, 3], (1, 2, 0, 0))
    d.certificate.check()
    assert "Gaussian on a cone" in d.to_text()
