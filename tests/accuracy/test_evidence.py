"""The normalising constant, against closed forms and the raw posterior."""

import mpmath
import numpy as np
import pytest
import sympy

import bvmsym as bvm
from bvmsym.accuracy.evidence import n
from bvmsym.symbols import sigma
from tests.support.general import REFUSALS, general


def test_one_count_gives_stirlings_formula_and_bic():
    evidence = bvm.derive(bvm.Model([[1]], "poisson"), [4]).evidence()
    assert evidence.formula == sympy.sqrt(8 * sympy.pi) * sigma and evidence.penalty == sympy.log(n) / 2


def test_a_weight_at_a_bound_changes_the_penalty():
    alpha = sympy.Symbol("alpha", positive=True)
    evidence = bvm.derive(bvm.Model([[3]], "poisson", bvm.GammaPrior(alpha)), [0]).evidence()
    assert sympy.simplify(evidence.formula - sympy.gamma(alpha) * (sigma**2 / 3) ** alpha) == 0
    assert sympy.expand(evidence.penalty - alpha * sympy.log(n)) == 0


@pytest.mark.parametrize("seed", range(48))
@mpmath.workdps(150)
def test_it_is_the_raw_density_over_the_normalised_one(seed):
    case, rng, is_fixed = general(seed), np.random.default_rng(seed), seed % 4 == 3
    case.counts[:], c = 0, 0 if is_fixed else seed // 5 % 2 * 2
    try:
        d, xi = case.derived(digits=60, gamma=2 if is_fixed else None), rng.integers(-1, 2, len(case.A))
        law = d.limit.at(c, xi)
    except REFUSALS:
        return
    gamma = mpmath.mpf(2 if is_fixed else "1e-12")
    s = mpmath.mpf("1e-12") if is_fixed else gamma**2 * (c or mpmath.mpf("1e-7"))
    exact = (
        sympy.Matrix.hstack(*map(d.geometry.basis.to_sympy, range(4))),
        d.geometry.limit.origin.to_sympy(),
        d.geometry.solution.x_star.to_sympy(),
    )
    W, origin, x_star = (np.frompyfunc(mpmath.mpf, 1, 1)(M.evalf(150).tolist()) for M in exact)
    scales, u = np.repeat([s, 1 if is_fixed else gamma, s**2, gamma**2], d.limit.dims), law.rvs(9, seed)
    case.alpha = [alpha if (abs(row @ W) > 1e-40).any() else 1 for alpha, row in zip(case.alpha, case.C, strict=True)]
    raw = np.array([case.log_density(origin[:, 0] + W * scales @ point, s, gamma, xi) for point in u])
    case.alpha = [1] * len(case.C)
    level = case.log_density(x_star[:, 0], s, mpmath.inf if is_fixed else gamma, xi)
    volume = np.linalg.slogdet((W.T @ W).astype(float))[1] / 2 + sum(map(mpmath.log, scales))
    expected = np.median((raw - level + volume).astype(float) - np.asarray(law.logpdf(u)))
    found = d.evidence(None if is_fixed else c, xi).log_at(float(s), float(gamma))
    assert abs(found - expected) < 1e-4 + law.log_normalising_constant.error
