import numpy as np
import pytest
import sympy
from problems import derived, random_case

import bvmsym as bvm
from bvmsym.symbols import nu, sigma


@pytest.mark.parametrize("seed", range(6))
def test_the_gaussian_posterior_and_proposition_1(seed):
    rng = np.random.default_rng(seed)
    p = 2 + seed
    A, root, x0, y = (
        rng.integers(-3, 4, (p // 2 + 1, p + 1)),
        rng.integers(-3, 4, (p, p + 1)),
        rng.integers(5, size=p + 1),
        rng.integers(5, size=p // 2 + 1),
    )
    B = root.T @ root
    found = bvm.gaussian_posterior(bvm.Model(A, "gaussian", bvm.GaussianPrior(x0, B)), y)

    def numbers(matrix):
        return np.array(matrix.subs({nu: sympy.Rational(1, 3), sigma: 1}).evalf(), dtype=float)

    assert numbers(found.covariance) == pytest.approx(np.linalg.inv(A.T @ A + B / 3))
    assert numbers(found.mean).ravel() == pytest.approx(np.linalg.solve(A.T @ A + B / 3, A.T @ y + B @ x0 / 3))
    small = np.linalg.inv(A.T @ A + 1e-7 * B)
    assert 1e-7 * small == pytest.approx(numbers(found.C) + 1e-7 * numbers(found.D), abs=1e-6)
    limits = sorted([*map(float, found.sigma_eigenvalues), *(1e7 * float(value) for value in found.gamma_eigenvalues)])
    assert 1 / np.linalg.eigvalsh(A.T @ A + 1e-7 * B)[::-1] == pytest.approx(limits, rel=1e-3)
    P = numbers(found.P)
    for form in (A.T @ A, B):
        assert P.T @ form @ P == pytest.approx(
            np.diag(np.diag(P.T @ form @ P)), abs=1e-9 * np.abs(P.T @ form @ P).max()
        )
    assert "rank condition holds" in repr(found)


def test_a_failing_rank_condition():
    found = bvm.gaussian_posterior(bvm.Model([[1, -1]], "gaussian", bvm.GaussianMarkovPrior()))
    assert not found.rank_condition and "fails" in repr(found)
    with pytest.raises(bvm.ImproperPosteriorError, match=r"\(1, 1\)"):
        _ = found.C
    assert float(bvm.tail_ratio(1000, 1)) == pytest.approx(0.3678789, abs=1e-7)


@pytest.mark.parametrize("seed", range(20))
def test_formula_21_and_conditions_15(seed):
    paper = derived(random_case(seed)).paper
    if paper.verdict != "no construction":
        assert paper.formula_21() == {k: paper.V[k] for k in (0, 2, 3)}
        assert paper.dims[3] or paper.formula_21(corrected=False) == paper.formula_21()
        assert paper.check_conditions(paper.V).hold and paper.check_conditions(paper.V).invertible


def test_a_broken_condition_is_named():
    found = derived("example 2.1").paper.check_conditions({0: [1, 0], 3: [1, -1]})
    assert [name for name, met in found.met.items() if not met] == ["V₃ᵀζ > 0"]
    assert "BROKEN" in repr(found)


def test_lemma_5():
    assert bvm.lemma_5([[0, 2, 0], [3, 0, 0], [1, 1, 1]], S=[0, 1]).bijection
    assert not bvm.lemma_5([[1, 1], [0, 1]], S=[0, 1]).criterion


def test_sections_6_1_and_6_2():
    d = derived("example 5")
    assert {name for name, pair in d.paper.section_6_1().items() if pair.agrees} == {"grad_f", "a"}
    assert "divides by zero" in repr(d.paper.section_6_1())
    assert (list(d.bias.seen), list(d.bias.unseen)) == ([0] * 4, [0, 0, 1, -1])
    assert d.bias.decided_by_prior == d.model.x[2:]


SETTINGS = [(1e-5, 1e-5**0.5, 0.5), (1e-8, 1e-4, -1), (1e-9, 1e-3, 0), (1e-12, 1e-6, 2)]


@pytest.mark.parametrize("name", ["example 2.1", "example 2.2", "example 3", "classical", "random 16"])
def test_the_bound_lies_above_the_distance_and_the_envelopes_around_the_exponent(name):
    d, rng = derived(name), np.random.default_rng(0)
    for sigma_value, gamma, xi in SETTINGS:
        bound = d.bound(sigma_value, gamma, xi)
        assert bound.value >= d.distance(sigma_value, gamma, xi, draws=2000).value - 0.01 * (d.model.p > 3)
        radii = np.repeat(
            bound.constants.deltas / [sigma_value, gamma, sigma_value**2, gamma**2] / np.maximum(d.paper.dims, 1),
            d.paper.dims,
        )
        v = rng.uniform(-1, 1, (300, d.model.p)) * radii
        v = v[d.lambdify().in_support(v, c=sigma_value / gamma**2)]
        lower, upper = bound.envelopes(v)
        true = d.lambdify().posterior_exponent(v, sigma_value, gamma, xi)
        assert (lower - 1e-9 <= true).all() and (true <= upper + 1e-9).all()
    assert bound.value < 0.2
    assert sum(bound.terms.values()) == pytest.approx(2 * bound.value)


def test_side_conditions_and_refusals():
    bound = derived("example 2.1").bound(1e-8, 1e-4)
    assert [c.statement for c in bound.conditions if not c.holds] == ["δ₃ ≤ ‖U₃x*‖"]
    assert len(bound.plot().axes) == 4
    assert derived("example 2.1").bound(0.1, 1).value == np.inf
    with pytest.raises(bvm.NoConstructionError, match="degenerate"):
        derived("example 5").bound(1e-8, 1e-4)


def test_delta_0_against_a_gaussian_tail():
    from scipy import stats

    d = bvm.derive(bvm.Model([[1]], "gaussian", bvm.GaussianPrior([1])), [1])
    bound = d.bound(0.01, 1)
    precision = 1 + 1e-4
    true = 2 * stats.norm.sf(bound.constants.deltas[0] / 0.01 * precision**0.5) * (2 * np.pi / precision) ** 0.5
    assert abs(bound.Delta0 - true) <= bound.Delta0.error < 1e-6
