"""What is printed is true of the problem shown, and the advice in a refusal works when it is followed."""

import numpy as np
import pytest
import sympy
from problems import derived
from scipy import stats
from scipy.optimize import linprog

import bvmsym as bvm
from bvmsym import GaussianPrior, Model

a, b = sympy.symbols("a b")
alpha, beta = sympy.symbols("alpha beta", positive=True)


def words(shown):
    return " ".join(repr(shown).split())


def varied(seed):
    rng = np.random.default_rng(seed)
    p = int(rng.integers(1, 4))
    n = int(rng.integers(1, p + 2))
    noise = ["poisson", "gaussian", bvm.BinomialNoise(), bvm.GaussianNoise(variances=[2] * n)][rng.integers(4)]
    domain = [None, None, bvm.Reals(), bvm.Box(0, 2), bvm.Polyhedron(2 * np.eye(p)[::-1])][rng.integers(5)]
    model = Model(rng.integers(0, 3, (n, p)) / 8, noise, GaussianPrior(rng.integers(-2, 4, p)), domain=domain)
    return bvm.derive(model, rng.integers(0, 2, p), arithmetic=("exact", "float")[seed % 5 == 4])


def spread(A, b, C, d, directions):
    """The widest range of any of the directions over {Az = b, Cz ≥ d}."""
    ends = [[linprog(side * w, -C, -d, A, b, (-1e3, 1e3)).fun for side in (1, -1)] for w in directions]
    return -np.sum(ends, axis=1).min(initial=0) if len(ends) else 0


@pytest.mark.parametrize("seed", range(28))
def test_each_sentence_appears_just_where_it_is_true(seed):
    d = varied(seed)
    text, A, x = words(d), np.array(d.model.A, dtype=float), np.array(d.x_star, dtype=float)[:, 0]
    (n, p), m = A.shape, len(d.kkt.constraints)
    C, levels = (np.array(part, dtype=float) for part in sympy.linear_eq_to_matrix([*d.kkt.constraints, 0], d.model.x))
    C, levels = C[:m], levels[:m, 0]
    chooses = spread(A, A @ x, C, levels, np.eye(p)) > 1e-7
    assert ("so the prior chooses" in text, "x* = x_true whatever the prior" in text) == (chooses, not chooses)
    assert ("∇g(x*) = Aᵀλ + ζ" in text) == np.array_equal(C, np.eye(p))

    active = np.isclose(C @ x, levels)
    slope = x - np.array(d.model.prior.x0, dtype=float)[:, 0]
    unit = np.eye(n + active.sum())
    multipliers = np.hstack([A.T, C[active].T]), slope, unit[n:], np.zeros(active.sum())
    assert ("λ is not unique" in text) == (spread(*multipliers, unit[:n]) > 1e-7)
    assert ("ζ is not unique" in text) == (spread(*multipliers, unit[n:]) > 1e-7)
    assert ("ζ is" in text) == bool(m)

    answer = text.split("1. The problem")[0]
    assert ("where ξ is" in answer) == bool(d.limit.exponent.free_symbols & set(d.limit.xi))
    assert ("holds, with the sign" in text) == (d.paper.verdict_at(1) == "holds" and d.paper.dims[0] > 0)
    assert ("facets are coordinates" in text) == (active.any() and d.paper.verdict != "holds")
    if d.paper.verdict not in ("not applicable", "no construction"):
        assert ("U₃ = ζᵀ" in text) == bool(d.paper.dims[3])
        V = np.array(sympy.linear_eq_to_matrix([*d.paper.support(), 0], d.paper.v)[0], dtype=float)
        V = V[V.any(axis=1)]
        is_solid = linprog(np.zeros(p), -V, -np.ones(len(V)), bounds=(None, None)).status == 0
        assert ("V* collapses" in text) == (not is_solid)


@pytest.mark.parametrize(
    ("model", "x_true", "said", "unsaid"),
    [
        (Model([[1, 0], [1, 1]], "poisson"), [1, 3], "Only one point", "cannot tell apart"),
        (Model([[1, 1]], bvm.PoissonNoise(link="log"), GaussianPrior([1, 1])), [0, 0], "η = 0 at x*", "no signal"),
        (Model([[2]], "poisson", domain=bvm.Reals()), [1], "It keeps the mean in range", "first 0"),
        (Model([[1, 1]], "gamma", GaussianPrior([4, 2])), [1, 0], "f is not known to be convex", "local minimum"),
        (Model([[1]], bvm.BinomialNoise([3])), [1], "v is one over the row's trials", "no signal"),
        (Model(np.eye(2), bvm.GaussianNoise(covariance=[[2, 1], [1, 2]])), [1, 1], "makes their errors "
        "independent", "each row of η"),
        (Model([[1, 2]], "poisson", bvm.GaussianMarkovPrior(weights=[5])), [1, 1], "wₛₜ (xₛ − xₜ)²", "∼t] (x"),
        (Model([[1, 2]] * 11, "poisson", GaussianPrior([1, 1])), [1, 1], "not written out", "are large"),
        (Model([[-1]], bvm.BinomialNoise(link="log")), [0], "is negated first", "a₀ mended"),
        (Model([[1, 1]], "poisson", GaussianPrior([4, 2]), domain=bvm.Polyhedron([[0, 2], [1, 0]])), [1, 0],
         "ζᵀ = (0, 1), the multiplier of the rows x ≥ 0", "Aᵀλ + ζ"),
    ],
)  # fmt: skip
def test_a_sentence_fits_its_problem(model, x_true, said, unsaid):
    text = words(bvm.derive(model, x_true))
    assert said in text and unsaid not in text


def test_every_display_carries_the_caveats():
    model = Model([[1, 1]], "gamma", GaussianPrior([a, 2]))
    assert "is local" in words(bvm.atlas(model, [1, 0]))
    assert "where 1 < a < 3" in words(bvm.derive(model, [1, 0], at={a: 2}).bias)


def test_a_functional_says_where_it_holds():
    model = Model([[1, a]], "gaussian", GaussianPrior([0, 0]), domain=bvm.Reals())
    for value, condition, fixed_by in ((1, sympy.Eq(a, 1), "data"), (2, sympy.Ne(a, 1), "prior")):
        d = bvm.derive(model, [1, 0], at={a: value})
        for f in (d.functional([1, 1]), d.functional([1, 1])):
            assert f.fixed_by == fixed_by and condition in sympy.And.make_args(f.condition)
        assert not f.condition.subs(a, 3 - value) and d.condition.subs(a, 3 - value)
    assert "a ≠ 1" in words(f)


def test_a_functional_names_its_data():
    d = derived("example 2.1")
    assert "with c = 0 and ξ = 2," in words(d.functional([1, 1], xi=2))
    assert "with c = 0, t" in words(d.functional([0, 1], xi=2))
    assert "with c > 0," in words(d.functional([1, 1], c=bvm.symbols.c, xi=d.limit.xi))
    corner = bvm.derive(Model([[1, 1]], "gaussian", GaussianPrior([a, a])), [0, 0], at={a: 1})
    assert "need numbers" in words(corner.functional([1, 0]))


def test_a_rate_in_symbols_keeps_its_sign():
    assert "u₂,₁ ∼ Exp(−a)" in words(bvm.derive(Model([[-a, 1]], "poisson"), [0, 0], at={a: -4}).limit)


def test_a_least_multiplier_says_where_it_is_least():
    model = Model([[0, a, 1], [2, 0, 1]], "poisson", GaussianPrior([0, 3, 4]))
    d = bvm.derive(model, [0, 0, 2], at={a: 3})
    assert d.condition.subs(a, 1.9) and sum(d.kkt.zeta).subs(a, 1.9) > sum(d.at({a: 1.9}).kkt.zeta)
    assert "That choice was made at a = 3." in words(d) and "their signs at a = 3." in words(d)


def test_a_set_that_changes_within_the_condition_says_so():
    d = bvm.derive(Model([[1]], "gaussian", domain=bvm.Reals()), [a])
    assert d.condition == sympy.true and "Z = ∅ Z* = ∅ These are the sets where a ≠ 0" in words(d.kkt)
    assert "These are the sets" not in words(bvm.derive(Model([[1]], "poisson"), [alpha]))


@pytest.mark.parametrize(
    ("model", "x_true", "only_the_paper"),
    [
        (Model([[1, 1]], "poisson", GaussianPrior([alpha, beta])), [0, 0], True),
        (Model([[1, 1, 1], [1, 1, 0]], "gaussian", GaussianPrior([a, b, 1])), [0, 0, 1], True),
        (Model([[1, 1]], "poisson", GaussianPrior([a, 2])), [1, 0], False),
        (Model([[1, a]], "poisson", GaussianPrior([1, 1])), [1, 0], False),
        (Model([[1, 1]], "poisson", GaussianPrior([a**2, 2])), [1, 0], False),
        (Model([[1, 1]], "poisson", GaussianPrior([sympy.Symbol("n", integer=True), 2])), [1, 0], False),
        (Model([[1]], "gaussian", offset=a), [b], False),
    ],
)
def test_an_undecided_sign_says_what_turns_on_it_and_its_advice_works(model, x_true, only_the_paper):
    with pytest.raises(bvm.UndecidedError) as refusal:
        bvm.derive(model, x_true)
    message = str(refusal.value)
    assert ("Only ζ or the paper's construction" in message) == only_the_paper
    names = message.split("at={")[1].split("}")[0].replace(": ...", "").split(", ")
    assert bvm.derive(model, x_true, at=dict.fromkeys(names, 2)).limit.dims
    if "atlas" not in message:
        with pytest.raises(bvm.InputError):
            bvm.atlas(model, x_true)
        return
    cases = [case.derivation for case in bvm.atlas(model, x_true)]
    assert (len({(d.x_star, d.limit.dims) for d in cases}) == 1) == only_the_paper


@pytest.mark.parametrize("arithmetic", ["exact", "float"])
@pytest.mark.parametrize("unit", [1, 10**9, sympy.Rational(1, 10**9)])
def test_a_scaled_limit_stays_in_the_domain(unit, arithmetic):
    model = Model([[1 / sympy.S(unit)] * 2], "poisson", GaussianPrior([4 * unit, 2 * unit]))
    d = bvm.derive(model, [unit, 0], arithmetic=arithmetic)
    for w in ([1, 0], [-3, 0], [0, 1]):  # the last stays positive, but runs past x₂ = 1, where x₁ would be negative
        with pytest.raises(bvm.OutsideDomainError, match=r"puts 36.8% of its mass.*\n.*bvm.posterior"):
            d.functional(w).at(1e-3, unit)
    assert d.functional([1, 1]).at(1e-3, unit).std() == pytest.approx(1e-3 * float(unit))
    assert d.functional([0, 1]).at(1e-5, unit / 10).median() == pytest.approx(np.log(2) * float(unit) / 100)


def test_a_refusal_says_which_set_each_bound_comes_from():
    d = derived("example 2.1")
    with pytest.raises(bvm.OutsideDomainError, match="at least 0 in the domain and at most 1 on the solution set"):
        d.functional([0, 1]).at(1e-3, 1)
    with pytest.raises(bvm.OutsideDomainError, match=r"which is at least -1 on the solution set\."):
        d.functional([1, -1]).at(1e-3, 1)


def test_the_posterior_that_a_refusal_points_to_answers():
    d = derived("example 2.1")
    low, high = bvm.posterior(d.model, d.y_exact, 1e-3, 1).functional([1, 0]).interval(0.95)
    assert (low, high) == pytest.approx(
        stats.truncnorm(-1.5 * 2**0.5, -(0.5**0.5), 1.5, 0.5**0.5).interval(0.95), abs=2e-3
    )


def test_no_quantile_of_a_scaled_limit_leaves_the_domain():
    law = bvm.derive(Model([[1]], "binomial"), [0.5]).functional([1]).at(0.25)  # the ends are 4 sd away
    assert law.interval(0.99) == pytest.approx(stats.norm(0.5, 0.125).interval(0.99))
    for ask in (law.interval, law.shortest_interval, law.ppf):
        with pytest.raises(bvm.OutsideDomainError, match="at least 0 in the domain and at most 1 in the domain"):
            ask(0.99999)


def test_a_logistic_regression_with_many_rows_prints_its_least_multiplier():
    A = np.random.default_rng(0).integers(-3, 4, (30, 3))
    d = bvm.derive(Model(A, bvm.BinomialNoise(link="logit"), GaussianPrior([0, 0, 0]), domain=bvm.Reals()), [1, -1, 2])
    assert "The limit law is large" not in words(d) and not d.exact and list(d.x_star) == [1, -1, 2]
    chance, W = 1 / (1 + np.exp(-A @ [1, -1, 2])), np.array(d.limit.basis[0], dtype=float)
    assert np.allclose(W @ d.limit.at().cov() @ W.T, np.linalg.inv((A.T * chance * (1 - chance)) @ A))
    assert np.allclose(np.array(d.kkt.lam, dtype=float)[:, 0], np.linalg.pinv(A.T) @ [1, -1, 2])


@pytest.mark.parametrize(("rows", "is_abridged"), [(3, False), (4, True), (6, True)])
def test_a_long_exact_law_is_printed_in_decimals(rows, is_abridged):
    A = np.array([[1, 0, 0], [0, 1, 1], [2, -1, 1], [1, 1, -3], [3, 1, 0], [-1, 2, 1]])[:rows]
    d = bvm.derive(Model(A, bvm.BinomialNoise(link="logit"), domain=bvm.Reals()), [1, -1, 3])
    assert d.exact and ("shown here in decimals" in words(d)) == is_abridged and len(str(d)) < 20_000
    assert d.functional([1, 0, 0]).exact


def test_huge_numbers_and_high_powers_print():
    d = bvm.derive(Model([[1, 1, 2]], "poisson", GaussianPrior([1, "1e2000", 1])), [1, 1, 1])
    assert d.exact and list(d.x_star) == [0, 4, 0] and "shown here in decimals" in words(d)
    d = bvm.derive(Model([[1, 1]], "gaussian", "(x1 + 2*x2 + 1)^64 + x1^2"), [1, 1])
    assert list(d.x_star) == [2, 0] and d.kkt.zeta[1] == 64 * 3**63 - 4 and "were checked exactly" in words(d)
