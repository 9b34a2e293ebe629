"""The certificate proves each law that is named, and rejects any other name or parameter."""

import re
from dataclasses import replace

import pytest
import sympy
from problems import derived, random_case
from varied import KINDS, varied

import bvmsym as bvm
from bvmsym.laws.gammas import Gammas
from bvmsym.laws.normal import Normal
from bvmsym.limit import factors, gamma_sums
from bvmsym.limit import mixture as pieces
from bvmsym.limit.statements import check_law, named_laws, named_marginal
from bvmsym.symbols import c
from bvmsym.theory.blocks import Block
from bvmsym.theory.certificate import transform
from bvmsym.theory.certificate.names import NamedFactor, NamedLaws, NamedProduct

a, k = sympy.Symbol("a"), sympy.Symbol("k", positive=True)
SQUARE = bvm.Polyhedron([[1, 0, 0], [0, 1, 0], [-1, 0, 1], [0, -1, 1]])
WEDGED = bvm.Polyhedron([[1, 0, 0], [0, 1, 0], [0, 0, 1], [-1, 1, 1]])
"""-x1 + 2 x2 + 3 x3 is positive on it, though it falls with the first facet's coordinate."""
SCALES = [block.scale for block in Block]


def problem(A, noise, x0, x_true, domain=None, **options):
    return bvm.derive(bvm.Model(A, noise, bvm.GaussianPrior(x0), domain=domain), x_true, **options)


def check(d, laws):
    return replace(d.certificate, laws=lambda: laws).check()


def assert_rejected(d, laws):
    with pytest.raises(bvm.CertificateError) as caught:
        check(d, laws)
    assert caught.value.step == "laws"


def misprints(notation):
    """Each parameter changed in turn, then each whole number in the name, and then its side."""
    for i, part in enumerate(notation):
        if isinstance(part, sympy.MatrixBase):
            others = [part + sympy.ones(*part.shape) * (1 + abs(part[0].subs(dict.fromkeys(part.free_symbols, 3))))]
        elif not isinstance(part, str):
            others = [part + 1, part * sympy.Rational(1001, 1000), -part] if part != 0 else [sympy.S.One]
        else:
            others = [re.sub(r"(?<=[a-z]\()\d+", lambda n: str(int(n[0]) + 1), part)]
            swaps = (("Exp(", "Gamma(2, rate "), ("Rayleigh(", "chi(3, scale "), ("[0, ∞)", "(−∞, 0]"), (" − ", " + "))
            others += [part.replace(old, new) for old, new in swaps]
        yield from ((*notation[:i], other, *notation[i + 1 :]) for other in others if other != part)


def wrong_products(product):
    for i, factor in enumerate(product.factors):
        others = [replace(factor, notation=notation) for notation in misprints(factor.notation)]
        others.append(replace(factor, kind="Exp" if factor.kind != "Exp" else "Normal"))
        if factor.exponent is not None:
            others += [replace(factor, exponent=factor.exponent * 2), replace(factor, support=())]
        for other in others:
            yield replace(product, factors=(*product.factors[:i], other, *product.factors[i + 1 :]))
    yield replace(product, factors=product.factors[1:])


def wrong_marginals(named):
    yield from (replace(named, scale=scale) for scale in SCALES if scale != named.scale)
    for i, summand in enumerate(named.summands):
        for other in misprints(summand):
            yield replace(named, summands=(*named.summands[:i], other, *named.summands[i + 1 :]))
    for extra in (("Exp(", sympy.S(3), ")"), ("Rayleigh(", sympy.S.One, ")")) if named.summands else ():
        yield replace(named, summands=(*named.summands, extra))
    if ("Gamma mixture",) in named.summands:
        (((scale, shape, weight), *rest),) = named.mixtures
        for term in ((2 * scale, shape, weight), (scale, shape + 1, weight), (scale, shape, weight / 2)):
            yield replace(named, mixtures=((term, *rest),))


def dark(p, **options):
    """No counts from p sources, each of which then tends to Exp(1)."""
    return problem([[1] * p], "poisson", [1] * p, [0] * p, **options)


def corner(p):
    return problem([[1] * p], "gaussian", [1] * p, [0] * p)


def pyramid(**options):
    """exp(-x3) on 0 ≤ x1, x2 ≤ x3, so x3 is Gamma(3, 1), and x1 is a uniform share of it."""
    return problem([[0, 0, 1]], "poisson", [1] * 3, [0] * 3, SQUARE, **options)


LAWS = {
    "Gamma(2, 1)": (lambda: dark(2), [1, 1]),
    "Gamma(3, rate 1/2)": (lambda: dark(3), [2, 2, 2]),
    "Laplace": (lambda: dark(2), [1, -1]),
    "Laplace(scale 3)": (lambda: dark(2), [3, -3]),
    "Exp(1/2) − Gamma(2, 1)": (lambda: dark(3), [2, -1, -1]),
    "Exp(sqrt(2)/2)": (lambda: dark(2), ["sqrt(2)", 0]),
    "Gamma(3, 1)": (pyramid, [0, 0, 1]),
    "Gamma mixture": (pyramid, [1, 0, 0]),
    "Rayleigh(1)": (lambda: corner(2), [1, 1]),
    "−chi(3, scale 2)": (lambda: corner(3), [-2, -2, -2]),
    "chi(3, scale 1)": (lambda: problem([[-1, 2, 3]], "gaussian", [0] * 3, [0] * 3, WEDGED), [-1, 2, 3]),
    "half-normal: N(0, 1/2) on [0, ∞)": (lambda: derived("example 3"), [0, 1]),
    "N(3*k + 2, 1)": (lambda: derived("example 2.1"), [1, 1], k, 2),
    "N(k*(3*k + 2), k**2) + −Exp(1)": (lambda: derived("example 2.1"), [1, 0], k, 2),
    "N(1, 1) on [0, ∞)": (lambda: problem([[1]], "gaussian", [-1], [0]), [1], 1, 2),
    "−Exp(1 - a)": (lambda: problem([[1, 1]], "poisson", [a, 2], [1, 0], at={a: -4}), [0, 1]),
}


def marginal_of(name):
    make, *given = LAWS[name]
    d = make()
    return d, d.functional(*given)._marginal


@pytest.mark.parametrize("name", LAWS)
def test_a_functionals_law_is_proved_and_no_other_is(name):
    d, marginal = marginal_of(name)
    named = named_marginal(marginal)
    assert " + ".join("".join(map(str, notation)) for notation in named.summands) == name
    check_law(d, marginal)
    for wrong in wrong_marginals(named):
        assert_rejected(d, NamedLaws(marginals=[wrong]))


def test_equal_scales_are_one_scale_in_floats_and_on_a_tie():
    rough = problem([[0.1 + 0.2, 0.3]], "poisson", [1, 1], [0, 0], arithmetic="float")
    tied = problem([[1, 0], [0, a]], "poisson", [1, 1], [0, 0], at={a: 1})
    for d, w in ((rough, [0.3, 0.3]), (tied, [1, 1])):
        assert d.functional(w).name.startswith("Gamma(2, ")
        check_law(d, d.functional(w)._marginal)


def assert_only_its_own_factors_pass(d):
    laws = replace(named_laws(d.geometry), marginals=())
    check(d, laws)
    for wrong in (wrong for product in laws.products for wrong in wrong_products(product)):
        assert_rejected(d, replace(laws, products=(wrong,)))
    assert_rejected(d, replace(laws, scales=(*laws.scales[:-1], SCALES[laws.scales[-1] == SCALES[0]])))


@pytest.mark.parametrize("name", ["example 3", "example 5", "classical", "gaussian corner", "empty 2x2 image"])
def test_the_factors_are_proved_and_no_others_are(name):
    assert_only_its_own_factors_pass(derived(name))


def test_coordinates_that_depend_on_each_other_cannot_be_split():
    d = problem([[1, 0], [0, 1], [1, 1]], "gaussian", [0, 0], [0, 0], bvm.Reals())
    laws, (joint,) = named_laws(d.geometry), d.limit.factors()
    apart = (
        NamedFactor((u,), "Normal", ("N(", joint.centre[i], ", ", joint.covariance[i, i], ")"))
        for i, u in enumerate(joint.u)
    )
    assert_rejected(d, replace(laws, products=(NamedProduct(tuple(apart)),)))


def test_a_product_for_c_zero_is_not_one_for_every_c():
    moving = (d for d in map(derived, map(random_case, range(200))) if any(form.has(c) for form in d.limit.support))
    d = next(moving)
    laws = named_laws(d.geometry)
    check(d, laws)
    assert_rejected(d, replace(laws, products=(replace(laws.products[1], only_at_zero=False),), marginals=()))


def shifted_shapes(mixture, poles=gamma_sums._poles):
    return {(scale, shape + 5): weight for (scale, shape), weight in poles(mixture).items()}


def one_part_short(rows, search=pieces.triangulate):
    edges, simplices = search(rows)
    return edges, simplices[:1]


BREAKS = {
    "Gamma's shape": [(gamma_sums, "_poles", shifted_shapes)],
    "Gamma's notation": [(Gammas, "notation", ("Gamma(7, ", sympy.S.One, ")"))],
    "an Exp's rate": [(factors.Factor, "rate", property(lambda factor: 2 * factor.linear[0]))],
    "a centre's sign": [(factors, "tidied", lambda value: -value)],
    "a Normal's notation": [(Normal, "notation", property(lambda n: ("N(", n.centre, ", ", 2 * n.variance, ")")))],
    "the triangulation": [(pieces, "triangulate", one_part_short), (transform, "triangulate", one_part_short)],
}


@pytest.mark.parametrize("broken", BREAKS)
def test_a_slip_in_the_code_that_names_laws_is_caught(broken, monkeypatch):
    for change in BREAKS[broken]:
        monkeypatch.setattr(*change)
    d = pyramid() if broken == "the triangulation" else derived("example 5")
    assert_rejected(d, named_laws(d.geometry))


@pytest.mark.parametrize("kind", KINDS)
def test_no_true_result_is_rejected(kind):
    found = [d for seed in range(4) if (d := varied(kind, seed)) is not None]
    assert len(found) >= 2
    for d in found:
        check(d, named_laws(d.geometry))


def test_a_wrong_name_stops_the_worked_solution_and_the_certificate(monkeypatch):
    monkeypatch.setattr(*BREAKS["an Exp's rate"][0])
    with pytest.raises(bvm.CertificateError, match="rate"):
        str(derived("example 5"))
    monkeypatch.undo()
    monkeypatch.setattr(*BREAKS["Gamma's notation"][0])
    for claim in (dark(2).certificate, dark(2).functional([1, 1])):
        with pytest.raises(bvm.CertificateError, match=r"Gamma\(7, 1\)"):
            claim.check()


def test_multipliers_that_hold_only_where_a_rank_drops_narrow_the_condition():
    assert varied("symbolic link", 79).certificate.check()
