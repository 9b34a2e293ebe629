"""Atlases over exact data, with equalities and with kinks, against direct derivations."""

from fractions import Fraction

import numpy as np
import pytest
import sympy

import bvmsym as bvm

a, b = sympy.symbols("a b")


def test_minimising_g_subject_to_data_needs_no_feasible_point():
    atlas = bvm.atlas(bvm.Model([[1, 1]], "gaussian", bvm.GaussianPrior([0, 1])), y_exact=[a])
    points = [atlas.at({a: value}).derivation.x_star for value in (-1, 0, "1/2", 1, 2)]
    assert len(atlas) == 5
    assert list(map(list, points)) == [[0, 0], [0, 0], [0, a], [0, 1], [a / 2 - sympy.S.Half, a / 2 + sympy.S.Half]]
    assert atlas.at({a: -1}).derivation.functional([1, 1]).name == "Gamma(2, rate -a)"


def test_data_that_only_a_curved_best_fit_can_meet_are_refused_by_name():
    atlas = bvm.atlas(bvm.Model([[1, 0], [1, 1]], "poisson"), y_exact=[a, 1])
    assert atlas.at({a: "1/2"}).derivation.x_star == sympy.Matrix([a, 1 - a])
    assert "no point fits" in atlas.at({a: 2}).reason and "range" in atlas.at({a: -1}).reason
    with pytest.raises(bvm.InputError, match="either x_true"):
        bvm.atlas(bvm.Model([[1]], "poisson"), [a], y_exact=[a])


def family(seed):
    rng = np.random.default_rng(seed)
    p, noise = int(rng.integers(2, 4)), ["gaussian", "gaussian", "poisson"][seed % 3]
    A = rng.integers(-(noise == "gaussian"), 3, (rng.integers(1, p + 1), p))
    A[~A.any(axis=1), 0] = 1

    def affine(size, moves=1):
        return (moves * rng.integers(-1, 2, (size, 2)) @ [a, b] + rng.integers(0, 3, size)).tolist()

    prior = bvm.GaussianPrior(np.add(affine(p), [3 * a] + [0] * (p - 2) + [3 * b]))
    prior = prior * bvm.LaplacePrior(D=rng.integers(-1, 2, (2, p))) if seed % 4 == 1 else prior
    model = bvm.Model(A, noise, prior, domain=bvm.Simplex() if seed % 5 < 2 else None)
    if seed % 7 < 2:
        return model, {"x_true": [a, *[0] * (p - 2), 1 - a if seed % 2 else b]}
    return model, {"y_exact": affine(len(A), int(seed % 7 > 2 or noise != "gaussian"))}


@pytest.mark.parametrize("seed", range(14))
def test_each_point_has_one_case_which_agrees_with_its_own_derivation(seed):
    (model, given), rng = family(seed), np.random.default_rng(seed)
    try:
        atlas = bvm.atlas(model, **given)
    except bvm.InputError as error:
        assert "rational" in str(error)
        return
    points = [{a: Fraction(i, 2), b: Fraction(j, 2)} for i, j in rng.integers(-4, 7, (12, 2)).tolist()]
    for point in points + [case.point for case in list(atlas)[:12]]:
        (case,) = (case for case in atlas if case.condition.subs(point))
        assert case is atlas.at(point)
        numbers = {name: [sympy.S(value).subs(point) for value in values] for name, values in given.items()}
        try:
            direct = bvm.derive(model.with_values({s: sympy.S(v) for s, v in point.items()}), **numbers)
        except bvm.BvmError:
            assert case.reason
            continue
        if case.reason:
            assert "no point fits" in case.reason and not direct.geometry.truth.is_fitted
        else:
            assert case.derivation.x_star.subs(point) == direct.x_star
            assert case.dims == case.derivation.limit.dims == direct.limit.dims
            assert case.derivation.limit.scales == direct.limit.scales
