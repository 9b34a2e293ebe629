"""Derivations in other processes and in threads."""

import pickle
import sys
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import mpmath
import numpy as np
import pytest
import sympy

import bvmsym as bvm

a = sympy.Symbol("a")
MOVING = bvm.Model([[1, 1]], "poisson", bvm.GaussianPrior([a, 2]))
LAMBERT = bvm.Model([[1, 1]], "gaussian", "exp(x1) + x2^2/2")
DERIVATIONS = {
    "radical": lambda: bvm.derive(bvm.Model([["sqrt(2)"]], "poisson"), [1]),
    "link": lambda: bvm.derive(bvm.Model([[1]], bvm.PoissonNoise(link="log")), [1]),
    "log cosh": lambda: bvm.derive(bvm.Model([[1, 0], [0, 1]], "gaussian", bvm.LogCoshPrior()), [1, 2]),
    "symbols": lambda: bvm.derive(MOVING, [1, 0], at={a: 2}),
    "digits": lambda: bvm.derive(LAMBERT, [2, 0]),
    "floats": lambda: bvm.derive(LAMBERT, [2, 0], arithmetic="float"),
}


def copied(value):
    return pickle.loads(pickle.dumps(value))


@pytest.mark.parametrize("name", DERIVATIONS)
def test_a_derivation_survives_pickling(name):
    d = DERIVATIONS[name]()
    w, basis = d.functional([1] * d.model.p), d.limit.basis
    again = copied(d)
    assert (again.x_star, again.limit.exponent, again.condition) == (d.x_star, d.limit.exponent, d.condition)
    assert copied(w).var() == w.var() and list(copied(basis)) == list(basis) and copied(d.model).A == d.model.A
    assert again.certificate.check()


def test_an_atlas_survives_pickling():
    cases = bvm.atlas(MOVING, [1, 0])
    answers = [(case.condition, case.derivation.x_star) for case in cases]
    assert [(case.condition, case.derivation.x_star) for case in copied(cases)] == answers


def test_worker_processes_repeat_a_serial_run():
    with ProcessPoolExecutor(1) as pool:
        for name in ("radical", "link", "log cosh"):
            d = DERIVATIONS[name]()
            options = {"w": [1] * d.model.p, "replicates": 2}
            runs = [d.repeated_sampling(0.1, 0.5, executor=executor, **options) for executor in (None, pool)]
            assert np.array_equal(runs[0].estimates, runs[1].estimates)
            studies = [d.convergence([0.01], executor=executor) for executor in (None, pool)]
            assert str(studies[0]) == str(studies[1])


def test_threads_keep_their_own_precision():
    before, interval = mpmath.mp.dps, sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(4) as pool:
            wanted = [15, 120] * 4
            found = list(pool.map(lambda digits: bvm.derive(LAMBERT, [2, 0], digits=digits).x_star[1], wanted))
    finally:
        sys.setswitchinterval(interval)
    truth = sympy.LambertW(sympy.E**2).evalf(150)
    assert mpmath.mp.dps == before
    assert all(abs(value - truth) < 10.0 ** (2 - digits) for value, digits in zip(found, wanted, strict=True))
