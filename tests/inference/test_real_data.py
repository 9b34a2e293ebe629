"""Problems as they come: a prior with a spread, rows to leave out, exposures by row, and a region's probability."""

import numpy as np
import pytest
import sympy
from scipy import integrate, sparse, stats

import bvmsym as bvm
from bvmsym.model.description import build, describe


def assert_covers(found, expected, tolerance):
    assert abs(found - expected) <= found.error + 1e-12 * expected and found.error <= tolerance * expected


def test_a_background_of_50_plus_or_minus_10():
    model = bvm.Model([[1, 1]], "poisson", bvm.GaussianPrior([0, 50], sd=[np.inf, 10]))

    def moment(k):
        def density(s, b):
            return s**k * stats.poisson.pmf(70, s + b) * np.exp(-((b - 50) ** 2) / 200)

        s, b = np.meshgrid(t := np.linspace(0, 150, 1501), t)
        return integrate.simpson(integrate.simpson(density(s, b), x=t), x=t)

    for own in (model, build(describe(model))):
        assert bvm.posterior(own, counts=[70]).mean()[0] == pytest.approx(moment(1) / moment(0), 1e-6)


def test_a_covariance_is_inverted_exactly_and_symbols_take_values():
    assert bvm.GaussianPrior([0, 0], covariance=[[2, 1], [1, 2]]).B * 3 == sympy.Matrix([[2, -1], [-1, 2]])
    model = bvm.Model([[1, 1]], "gaussian", bvm.GaussianPrior([0, 0], sd=["s", 1]), domain=bvm.Reals())
    d = bvm.derive(model, [1, 0], at={"s": 2})
    assert sympy.simplify(d.x_star[1] - 1 / (1 + sympy.Symbol("s") ** 2)) == 0
    assert describe(d.at({"s": 3}).model)["prior"]["sd"] == [3, 1]
    for bad in ({"sd": [1, 0]}, {"sd": [1, 2, 3]}, {"covariance": [[1, 1], [1, 1]]}, {"sd": 1, "B": np.eye(2)}):
        with pytest.raises(bvm.InputError):
            bvm.GaussianPrior([0, 0], **bad)


def test_three_ways_to_leave_a_row_out():
    y, A = np.array([1, np.nan, 3]), [[1], [1], [1]]
    model, infinite = (bvm.Model(A, bvm.GaussianNoise([1, v, 3]), domain=bvm.Reals()) for v in (1, np.inf))
    for post in (
        bvm.posterior(model, y, 1, leave_out=np.isnan(y)),
        bvm.posterior(model, np.ma.masked_invalid(y), 1),
        bvm.posterior(build(describe(infinite)), y, 1),
    ):
        assert (post.mean()[0], post.cov()[0, 0]) == pytest.approx((1.5, 0.75))
    assert bvm.derive(infinite, [1]).functional([1]).var() == sympy.Rational(3, 4)
    for mask in ([0, 1, 0], [True] * 3, [True, False]):
        with pytest.raises(bvm.InputError):
            bvm.posterior(model, [1, 2, 3], 1, leave_out=mask)


def test_unseen_unknowns_are_dropped_by_the_option_that_the_refusal_names():
    model = bvm.Model(sparse.eye_array(3), "poisson", bvm.GammaPrior([1, 2, 3]), names=list("abc"))
    data = {"counts": [4, 9, 1], "leave_out": [False, True, False]}
    with pytest.raises(bvm.ImproperPosteriorError, match="drop_unseen=True"):
        bvm.posterior(model, **data).mean()
    post = bvm.posterior(model, **data, drop_unseen=True)
    assert list(map(str, post.model.x)) == ["a", "c"] and np.allclose(post.mean(), [5, 4])
    with pytest.raises(bvm.InputError, match="ties"):
        bvm.posterior(bvm.Model([[1, 0]], "poisson", domain=bvm.Monotone()), counts=[1], drop_unseen=True)


@pytest.mark.parametrize("exposure", [[[1], [5]], [1, 1, 1, 5, 5, 5]], ids=["by angle", "by row"])
def test_a_sinogram_with_exposures(exposure):
    counts = [[1, 0, 2], [4, 7, 5]]
    post = bvm.posterior(bvm.Model([[1]] * 6, "poisson"), counts=counts, exposure=exposure)
    assert post.mean()[0] == pytest.approx(20 / 18)
    logged = bvm.Model([[1]] * 6, bvm.PoissonNoise("log"), domain=bvm.Reals())
    post = bvm.posterior(logged, counts=np.array(counts), exposure=exposure)
    assert post.mean()[0] == pytest.approx(stats.loggamma(19).mean() - np.log(18))


def test_exposures_are_simulated_and_the_advice_on_fractions_works():
    model = bvm.Model([[1], [2]], "poisson", offset=1)
    assert bvm.simulate(model, [3], exposure=[10, 1000], size=2000).mean(axis=0) == pytest.approx([40, 7000], 0.02)
    with pytest.raises(bvm.ImpossibleDataError, match="as y, with sigma=1"):
        bvm.posterior(bvm.Model([[1]], "poisson"), counts=[2.5])
    assert bvm.posterior(bvm.Model([[1]], "poisson"), y=[2.5], sigma=1).mean()[0] == pytest.approx(3.5)
    with pytest.raises(bvm.InputError, match="positive"):
        bvm.posterior(model, counts=[1, 1], exposure=[1, 0])


def test_the_probability_of_a_region_by_quadrature():
    post, first, second = bvm.posterior(bvm.Model(np.eye(2), "poisson"), counts=[2, 0]), stats.gamma(3), stats.expon
    assert_covers(post.probability(bvm.Box(None, [1, 2])), first.cdf(1) * second.cdf(2), 1e-5)
    assert_covers(post.probability(bvm.Box([60, 0], None)), first.sf(60), 1e-5)
    assert_covers(post.probability(bvm.Polyhedron([[-1, 1]])), 1 / 8, 1e-5)
    empty = bvm.Box(None, -1), bvm.Box([1, 0], [1, 5]), bvm.Simplex(), bvm.Polyhedron([[1, 1], [-1, -1]], [3, -2])
    assert [post.probability(region) for region in (bvm.Reals(), bvm.Orthant(), *empty)] == [1, 1, 0, 0, 0, 0]
    with pytest.raises(bvm.InputError):
        post.probability([1, 2])


def test_the_probability_of_a_region_on_a_simplex_with_poles_and_with_a_heavy_tail():
    post = bvm.posterior(bvm.Model(np.eye(3), "multinomial", bvm.DirichletPrior(0.5)), counts=[3, 0, 1])
    assert_covers(post.probability(bvm.Box(None, [1, 0.1, 1])), stats.beta(0.5, 5).cdf(0.1), 1e-3)
    assert post.probability(bvm.Simplex()) == 1
    heavy = bvm.posterior(bvm.Model([[1]], "gamma"), y=[1], sigma=0.75)
    assert_covers(heavy.probability(bvm.Box(5, None)), stats.invgamma(0.75**-2 - 1, scale=0.75**-2).sf(5), 1e-3)


def test_the_probability_of_a_region_from_draws():
    post = bvm.posterior(bvm.Model(np.eye(5), "poisson"), counts=[0] * 5)
    assert_covers(post.probability(bvm.Box(None, 2)), stats.expon.cdf(2) ** 5, 0.1)
    rare = post.probability(bvm.Box(5, None))
    assert rare == 0 and 0 < rare.error < 0.01


def test_a_probability_near_the_limits_of_floats_is_right_or_owns_its_error():
    post, law = bvm.posterior(bvm.Model([[1]], "binomial", bvm.BetaPrior(0.1, 0.1)), [1], 0.5), stats.beta(0.1, 4.1)
    assert post.probability(bvm.Box(0, 1)).error == 0
    for k in (9, 12, 13):
        assert_covers(post.probability(bvm.Box(f"1 - 1/10^{k}", 1)), law.cdf(10.0**-k), 0.01)
        assert_covers(post.probability(bvm.Box(0, f"1 - 1/10^{k}")), law.sf(10.0**-k), 0.01)

    def normal(p, y, sigma):
        return bvm.posterior(bvm.Model(np.eye(p), "gaussian", domain=bvm.Reals()), [y] * p, sigma)

    assert_covers(normal(1, 1, 1e-10).probability(bvm.Box(1, "1 + 1/10^12")), 0.0039894, 1e3)
    assert_covers(normal(4, 1, 1e-13).probability(bvm.Box(1, None)), 1 / 16, 1)
    assert_covers(normal(2, 0, 1).probability(bvm.Box(-1e160, 1e160)), 1, 1e-6)
    assert normal(1, 0, 1).probability(bvm.Box(1e7, None)) == 0


def test_tables_that_do_not_fit_are_refused():
    model, counts = bvm.Model([[1]] * 6, "poisson"), np.arange(6).reshape(2, 3)
    hidden = np.ma.array(np.ones(6), mask=np.eye(6)[0])
    for bad in ({"exposure": counts.T + 1}, {"leave_out": counts.T == 1}, {"exposure": hidden}):
        with pytest.raises(bvm.InputError):
            bvm.posterior(model, counts=counts, **bad)
    assert bvm.posterior(model, counts=sparse.csr_matrix(counts).todense()).mean()[0] == pytest.approx(16 / 6)
    assert np.isnan(bvm.simulate(bvm.Model([[1], [1]], bvm.GaussianNoise([1, np.inf])), [9], 1)).tolist() == [0, 1]


def test_refusals_name_sd_and_the_box():
    s = sympy.Symbol("s", real=True)
    model = bvm.Model([[1, 1]], "gaussian", bvm.GaussianPrior([1, 2], sd=[s, 1]))
    assert list(bvm.derive(model, [1, 1], at={s: 2}).at({s: 2}).x_star * 5) == [1, 9]
    with pytest.raises(bvm.InputError, match="sd must be positive"):
        bvm.derive(model, [1, 1], at={s: -1})
    with pytest.raises(bvm.InputError, match="sd holds the symbol s"):
        bvm.posterior(model, [1], 1).mean()
    with pytest.raises(bvm.InputError, match="The box holds the symbol a"):
        bvm.posterior(bvm.Model([[1]], "gaussian"), [1], 1).probability(bvm.Box("a", 1))
