"""Users' names and symbols: they stay text in figures, print apart from the library's, and never pass for a scale."""

import io
import pickle
import re

import pytest
import sympy

import bvmsym as bvm
from bvmsym import GaussianPrior, Model, symbols
from bvmsym.present.printers.html import to_html

ODD = ["R&D", "µg", "50% #1", "$x$", "a_b^{c", "\\alpha", "°C m²", "доза", "flux 1"]
PRINTED = {
    "c": ("c", "c"), "gamma": ("γ", r"\gamma"), "γ": ("γ", r"{{\gamma }}"), "sigma": ("σ", r"\sigma"),
    "xi1": ("ξ₁", r"\xi_{1}"), "xi7": ("ξ₇", r"\xi_{7}"), "u0": ("u₀", "u_{0}"), "v1": ("v₁", "v_{1}"),
    "lambda1": ("λ₁", r"\lambda_{1}"), "zeta1": ("ζ₁", r"\zeta_{1}"), "x1": ("x₁", "x_{1}"), "x0": ("x₀", "x_{0}"),
    "y1": ("y₁", "y_{1}"), "A": ("A", "A"), "z1": ("z₁", "z_{1}"), "a0": ("a₀", "a_{0}"),
}  # fmt: skip


def primes(d):
    """Other than the loss's derivatives."""
    return re.sub("f̃′+", "", repr(d)).count("′")


def with_centre(name):
    return bvm.derive(Model([[1, 1]], "poisson", GaussianPrior([name, 2])), [1, 0], at={name: 2})


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", ODD)
def test_an_odd_name_is_drawn_as_it_was_typed(name):
    geometry = bvm.derive(Model([[1, 1]], "poisson", GaussianPrior([4, 2]), names=[name, "b"]), [1, 0]).plot_geometry()
    atlas = bvm.atlas(Model([[1, 1]], "poisson", GaussianPrior([sympy.Symbol(name), 2])), [1, 0]).plot()
    for figure in (geometry, atlas):
        label = figure.axes[0].xaxis.label
        assert label._preprocess_math(label.get_text()) == (name, False)
    geometry.savefig(io.BytesIO(), dpi=20)


def test_odd_names_reach_latex_whole(pdflatex):
    names = ["R&D", "µg", "°C m²", "2020", "Ωₜ½", "".join(filter(str.isprintable, map(chr, range(0xA1, 0x100))))]
    d = bvm.derive(Model([[1] * 6], "poisson", GaussianPrior([1] * 6), names=names), [1] * 6)
    assert "U+" not in d.to_latex() and "⟨2020⟩ = 1 + " in d.to_text()
    pdflatex(d.to_latex())


@pytest.mark.parametrize("name", PRINTED)
def test_a_symbol_prints_apart_in_every_format(name):
    d, (text, latex) = with_centre(name), PRINTED[name]
    plain = with_centre("m")
    answer = repr(d).split("1. The problem")[0]
    assert f"where 1 < {text}′ < 3" in answer and f"{text}′ is the problem's own {name}." in answer
    # It is primed wherever a harmless name stands, and nowhere else but in the note.
    assert primes(d) == len(re.findall(r"(?<![a-z])m(?![a-z])", repr(plain))) + 1
    for page in (d.to_markdown(), d.to_latex()):
        assert page.count(f"{{{latex}^{{\\prime }}}}") == primes(d)
    marked = [to_html(own.document()).count("&#x02032;") for own in (d, plain)]
    assert marked[0] - marked[1] == primes(d)


def test_the_three_centres_a_b_c():
    d = bvm.derive(
        Model([[1, 1, 1]], "poisson", GaussianPrior(["a", "b", "c"])), [1, 1, 1], at={"a": 1, "b": 1, "c": 2}
    )
    assert "c (a + b + c′ − 3)" in repr(d)
    assert "Exp(a)" not in repr(d) and "Exp(V₂ᵀ∇f)" in repr(d)
    assert "c′" in repr(d.functional([1, 1, 1], c=symbols.c)) and "c′" in repr(d.kkt) and "c′" in repr(d.bias)


def test_other_displays_print_apart():
    line = Model([[1, 1]], "gaussian", GaussianPrior([1, 1]), names=["t", "gamma"])
    d = bvm.derive(line, [1, 0])
    assert "r = (t − 1/2)/γ" in repr(d.functional([1, 0])) and "(γ′ − 1/2)/γ" in repr(d.functional([0, 1]))
    assert d.plot_geometry().axes[0].get_ylabel() == "“gamma”"
    assert "ν′" in repr(bvm.gaussian_posterior(line, ["nu"]))
    assert "γ′ > 3" in repr(bvm.atlas(Model([[1, 1]], "poisson", GaussianPrior(["gamma", 2])), [1, 0]))
    twins = bvm.derive(Model([[1, 1]], "gaussian", GaussianPrior([1, 1]), names=["alpha", "α"]), [1, 0])
    assert "α + α′ = 1" in repr(twins)
    typed = Model([[1, 1]], "poisson", GaussianPrior(["m", 2]))
    assert not primes(bvm.derive(typed, [sympy.Symbol("m", positive=True), 0], at={"m": 2}))


def test_a_parameter_named_as_an_unknown_is_another_symbol():
    x1, x2 = sympy.symbols("x1 x2")
    d = bvm.derive(Model([[1, 1]], "poisson", GaussianPrior([x1, 2])), [x2, 0], at={x1: 2, x2: 1})
    assert (
        sympy.solve(d.kkt.equations[:3], d.kkt.unknowns[:3])[d.model.x[0]].subs(dict.fromkeys(d.kkt.unknowns[3:], 0))
        == sympy.expand(d.x_star[0])
        == (x1 + x2 - 2) / 2
    )
    assert list(d.at({x1: 2, x2: 1}).x_star) == [sympy.S.Half] * 2
    assert pickle.loads(pickle.dumps(d.model)).x == d.model.x


@pytest.mark.parametrize("scale", ["sigma", "gamma", "σ", sympy.Symbol("γ", positive=True), symbols.sigma])
def test_a_truth_or_a_boundary_that_moves_with_a_scale_is_refused(scale, tmp_path):
    at, prior = {str(scale): 1}, GaussianPrior([1])
    for ask in (
        lambda: bvm.derive(Model([[1]], "poisson"), [scale], at),
        lambda: bvm.derive(Model([[1]], "poisson", offset=scale), [0], at),
        lambda: bvm.derive(Model([[1]], "poisson", domain=bvm.Box(0, scale)), [0], at),
        lambda: bvm.atlas(Model([[1]], "poisson", prior), [scale]),
    ):
        with pytest.raises(bvm.InputError, match=f"holds {scale}, which reads as the .* scale"):
            ask()
    (tmp_path / "p.toml").write_text(f'A = [[1]]\nnoise = "poisson"\nx_true = ["3*{scale}^2"]\n', "utf-8")
    with pytest.raises(bvm.InputError, match="reads as"):
        bvm.load(tmp_path / "p.toml")


@pytest.mark.parametrize(
    "ask",
    [
        lambda: bvm.derive(Model([["sigma^2"]], "poisson"), [1], {"sigma": 1}),
        lambda: bvm.derive(Model([[1]], bvm.GaussianNoise(variances=["sigma^2"])), [1], {"sigma": 1}),
        lambda: bvm.derive(Model([[1]], bvm.BinomialNoise(["1/sigma^2"])), [1], {"sigma": 1}),
        lambda: bvm.derive(Model([[1]], "poisson", GaussianPrior([symbols.gamma])), [1]),
        lambda: bvm.derive(Model([[1]], "poisson", GaussianPrior([symbols.c])), [1]),
        lambda: bvm.derive(Model([[1]], "poisson"), [1]).functional([1], xi="1/sigma"),
        lambda: bvm.derive(Model([[1]], "poisson"), [1]).functional([1 / symbols.sigma]),
    ],
)
def test_other_symbols_that_would_pass_for_the_librarys_are_refused(ask):
    with pytest.raises(bvm.InputError, match=r"reads as|library's own"):
        ask()
