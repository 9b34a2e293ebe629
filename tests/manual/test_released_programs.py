"""What programs could do with the first release, beyond its manual's own examples."""

import json
import pickle
from pathlib import Path

import numpy as np
import pytest
import sympy

import bvmsym as bvm
from bvmsym.model.noise.noise import Noise
from bvmsym.model.priors.markov import MarkovPrior

STORED = Path(__file__).parents[1] / "data" / "released"


@pytest.mark.parametrize("name", ["gamma-in-offset", "sigma-in-A"])
def test_a_stored_constant_that_is_named_like_a_scale_is_renamed(name, tmp_path):
    d = bvm.check_file(STORED / f"{name}.json")
    assert [symbol.name for symbol in d.parameters] == [name.split("-")[0] + "_"]
    stored = json.loads((STORED / f"{name}.json").read_text())
    stored["certificate"]["exponent"][0][0] = "7"
    (tmp_path / "wrong.json").write_text(json.dumps(stored))
    with pytest.raises(bvm.CertificateError):
        bvm.check_file(tmp_path / "wrong.json")


@pytest.mark.parametrize("noise", ["gaussian", "gamma", bvm.GaussianNoise(link="log"), bvm.SubbotinNoise(1)])
@pytest.mark.parametrize("A", [[[1]], [[1, 0], [0, 1]], [[1, 0], [1, 1]]])
def test_a_posterior_that_has_been_used_can_be_pickled(noise, A):
    post = bvm.posterior(bvm.Model(A, noise), [2, 3][: len(A)], 0.3)
    mean, law = post.mean(), post.functional(A[0])
    assert np.array_equal(pickle.loads(pickle.dumps(post)).mean(), mean)
    assert pickle.loads(pickle.dumps(law)).logpdf(2.5) == law.logpdf(2.5)


@pytest.mark.parametrize("beta", [1.5, 2.5, 3])
def test_an_approximation_between_the_kinks_of_a_loss(beta):
    model = bvm.Model([[1], [1]], bvm.SubbotinNoise(beta), bvm.GaussianPrior([1.6]), domain=bvm.Reals())
    post = bvm.posterior(model, [1, 2], 1, 1)
    (x,), law = post.map(), post.approximation()
    curvature = 1 + beta * (beta - 1) * ((x - 1) ** (beta - 2) + (2 - x) ** (beta - 2))
    assert np.allclose([law.mean()[0], law.var()[0]], [x, 1 / curvature], 1e-5)


def test_a_recipe_reads_its_formulas_by_name_and_refuses_a_kink():
    s, t, y, mu = sympy.symbols("s t y mu")
    noise = Noise("own", (y - mu) ** 2 / 2, 1, sympy.Reals, "identity")
    d = bvm.derive(bvm.Model([[1, 2]], noise, MarkovPrior(0.3 * (s - t) ** 2, None, None, None)), [1, 1])
    assert d.functional([1, -1]).var() == sympy.Rational(5, 3) and d.certificate.check()
    for potential in (abs(s - t), sympy.Piecewise((s - t, s > t), (0, True)), (s - y) ** 2):
        with pytest.raises(bvm.InputError, match="potential"):
            MarkovPrior(potential, None, None, None)
