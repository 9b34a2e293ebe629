import itertools

import numpy as np
import pytest
import sympy
from problems import random_case

import bvmsym as bvm
from bvmsym.inputs import caps

a, b, t = sympy.symbols("a b t")
alpha, beta = sympy.symbols("alpha beta", positive=True)


def line_atlas(**options):
    return bvm.atlas(bvm.Model([[1, 1]], "poisson", bvm.GaussianPrior([a, 2])), [1, 0], **options)


def test_five_cases_along_a_line():
    atlas = line_atlas()
    assert [case.condition for case in atlas] == [a < 1, sympy.Eq(a, 1), (a > 1) & (a < 3), sympy.Eq(a, 3), a > 3]
    assert list(atlas.at({a: 2}).derivation.x_star) == [a / 2 - sympy.S.Half, sympy.Rational(3, 2) - a / 2]
    assert [factor.kind for factor in atlas.at({a: 3}).derivation.limit.factors()] == ["Normal", "half-normal"]
    assert atlas.at({"a": 4}).derivation.paper.dims == (1, 0, 0, 1)
    assert atlas.at({a: sympy.sqrt(2)}) is atlas[2]
    assert atlas.vectorise()([0, 1, 2.5, 9]).tolist() == [[0, 1], [0, 1], [0.75, 0.25], [1, 0]]
    assert "1 < a < 3" in repr(atlas)
    assert [text.get_text() for text in atlas.plot({a: 2}).axes[0].texts] == list("12345")


def test_example_4_in_symbols():
    atlas = bvm.atlas(bvm.Model([[1, 1]], "poisson", bvm.GaussianPrior([alpha, beta])), [0, 0])
    U3 = {case.condition: list(case.derivation.paper.U[3]) for case in atlas}
    assert U3 == {alpha < beta: [beta - alpha, 0], sympy.Eq(alpha, beta): [], alpha > beta: [0, alpha - beta]}
    assert all(case.derivation.certificate.check() for case in atlas)
    assert {case.derivation.functional([1, 1]).name for case in atlas} == {"Gamma(2, 1)"}


def test_bounds_are_respected():
    assert [case.condition for case in line_atlas(bounds={a: (1, 2)})] == [sympy.Eq(a, 1), (a > 1) & (a <= 2)]
    assert len(line_atlas(bounds=a > 1)) == 3
    with pytest.raises(bvm.InputError, match="outside"):
        line_atlas(bounds=[a > 1]).at({a: 1})
    with pytest.raises(bvm.InputError, match="no parameter values"):
        line_atlas(bounds={a: (2, 1)})


def test_refused_cases_give_their_reason():
    atlas = bvm.atlas(
        bvm.Model([[1, 1, 0]], "gaussian", bvm.QuadraticPrior(np.zeros((3, 3)), [a, 1, 1 - a / 2])), [t, 1, 0]
    )
    reasons = [atlas.at({a: x, t: y}).reason for x, y in ((0, 1), (1, 1), (2, 1), (3, 1), (0, -1))]
    assert reasons == [
        None,
        "x* is not unique",
        "x* is not unique",
        "x* does not exist",
        "x_true is outside the domain",
    ]
    assert "refused" in repr(atlas) and atlas.plot().axes[0].patches


def family(seed):
    rng, case = np.random.default_rng(seed), random_case(seed, polyhedron=seed % 4 == 0)
    p, symbols = len(case["x0"]), (a, b, t)[: 2 + (seed % 7 == 0)]
    x0 = (
        case["x0"]
        + rng.integers(-1, 2, (p, len(symbols))) @ np.array(symbols)
        + np.eye(p, dtype=int)[0] * 3 * sum(symbols)
    )
    x_true = case["x_true"] + rng.integers(-1, 2, p) * b * int(seed % 3 == 0)
    root = rng.integers(-1, 2, (p - 1, p))
    prior = bvm.QuadraticPrior(root.T @ root, -x0) if seed % 5 == 0 else bvm.GaussianPrior(x0)
    domain = bvm.Polyhedron(case["C"], case["d"]) if "C" in case else None
    return bvm.Model(case["A"], case["noise"], prior, domain=domain), x_true, symbols


REASONS = {"x* is not unique": bvm.NonUniqueSolutionError, "x* does not exist": bvm.NoSolutionError}


@pytest.mark.parametrize("seed", range(24))
def test_an_atlas_agrees_with_direct_derivations(seed):
    """At a point of each of its own cases, boundaries included, and on a lattice full of ties."""
    model, x_true, symbols = family(seed)
    atlas, rng = bvm.atlas(model, x_true), np.random.default_rng(seed)
    lattice = [
        dict(zip(symbols, map(sympy.S, point), strict=True))
        for point in itertools.product(range(-3, 4), repeat=len(symbols))
    ]
    for point in [case.point for case in atlas][:25] + [lattice[k] for k in rng.permutation(len(lattice))[:20]]:
        (case,) = [case for case in atlas if case.condition.xreplace(point) == sympy.true]
        assert atlas.at(point) is case
        problem = model.with_values(point), [sympy.S(value).xreplace(point) for value in x_true]
        if case.derivation is None:
            with pytest.raises(REASONS.get(case.reason, bvm.OutsideDomainError)):
                bvm.derive(*problem)
            continue
        d, direct = case.derivation, bvm.derive(*problem)
        assert (d.x_star.xreplace(point), d.kkt.zeta.xreplace(point)) == (direct.x_star, direct.kkt.zeta)
        assert (d.limit.dims, d.limit.scales, d.paper.verdict) == (
            direct.limit.dims,
            direct.limit.scales,
            direct.paper.verdict,
        )
        if d.paper.verdict not in ("not applicable", "no construction"):
            assert all(d.paper.V[k].xreplace(point) == direct.paper.V[k] for k in (0, 2, 3))
            assert not d.paper.V[1].xreplace(point).has(sympy.nan, sympy.zoo)


@pytest.mark.parametrize(
    ("A", "x0", "error", "words"),
    [
        ([[1, a]], [1, 1], bvm.InputError, "A holds a"),
        ([[1, 1]], [a * b, 1], bvm.InputError, "affinely"),
        ([[1, 1]], [1, 1], bvm.InputError, "has none"),
        ([[1, 1]], [sum(sympy.symbols("k:5")), 1], bvm.TooLargeError, "4 parameters"),
    ],
)
def test_what_an_atlas_refuses(A, x0, error, words):
    with pytest.raises(error, match=words):
        bvm.atlas(bvm.Model(A, "gaussian", bvm.GaussianPrior(x0)), [1, 0])


def test_too_many_cases(monkeypatch):
    monkeypatch.setattr(caps, "ATLAS_CASES", 2)
    with pytest.raises(bvm.TooLargeError, match="cases"):
        line_atlas()
