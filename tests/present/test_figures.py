"""Each curve of each figure, from the coordinates that matplotlib holds."""

import re
from itertools import combinations, product

import numpy as np
import pytest
import sympy
from drawn import covers, exponent, floats, mean_and_sd, moments, on_a_grid, slacks
from matplotlib.patches import FancyArrowPatch, PathPatch
from problems import CASES, derived, random_case
from scipy import stats

import bvmsym as bvm
from bvmsym.laws.scalar import ScalarLaw

SIGMA, GAMMA, XI = 0.15, 0.5, 0.4
SCALES = {"σ": SIGMA, "γ": GAMMA, "σ²": SIGMA**2, "γ²": GAMMA**2}
PLANAR = ["example 2.1", "example 2.2", "example 3", "example 4, equal centres", "wedge", "gaussian corner"]
UNEQUAL_CORNER = {"A": [[1, 1]], "noise": "gaussian", "x0": [2, 1], "x_true": [0, 0]}
a, b = sympy.symbols("a b")


def as_case(case):
    return CASES[case] if isinstance(case, str) else case


def legend(figure):
    return [text.get_text() for text in (figure.legends or [figure.axes[0].get_legend()])[0].get_texts()]


def outline(patch):
    return patch.get_path().vertices[:-1]


def shaded(axes):
    """The posterior's regions, which lie between the domain and the solution set."""
    return [patch for patch in axes.patches if type(patch) is PathPatch][1:-1]


def assert_draws(points, mean, sd, tolerance):
    area, drawn_mean, drawn_sd = moments(points)
    assert (area, (drawn_mean - mean) / sd, drawn_sd / sd) == pytest.approx((1, 0, 1), abs=tolerance)


@pytest.mark.parametrize(
    ("name", "law"), [("example 3", stats.halfnorm), ("example 2.2", stats.norm)], ids=["half-normal", "normal"]
)
def test_v1_is_drawn_on_its_own_scale(name, law):
    axes = derived(name).plot_comparison(1e-6, 1e-3, coordinates=[1]).axes[0]
    for points in (outline(axes.patches[0]), *(line.get_xydata() for line in axes.lines)):
        assert_draws(points, law.mean(), law.std(), 5e-3)


@pytest.mark.parametrize(
    "case", [*PLANAR, UNEQUAL_CORNER, *(random_case(seed, 2 + seed // 5, seed % 3 == 2) for seed in range(7))]
)
def test_each_curve_of_a_comparison_has_its_laws_moments(case):
    d, case = derived(case), as_case(case)
    p, c, x_star = d.model.p, SIGMA / GAMMA**2, floats(d.x_star)[:, 0]
    figure = d.plot_comparison(SIGMA, GAMMA, XI, range(p))
    x, falls = on_a_grid(lambda x: exponent(case, x, SIGMA, GAMMA, XI), x_star, 400 if p == 2 else 70)
    has_paper = d.paper.verdict not in ("not applicable", "no construction")
    W, own = (
        floats(sympy.Matrix.hstack(*basis)) for basis in (d.limit.basis, d.paper.V if has_paper else d.limit.basis)
    )
    blocks, limit = np.repeat(list(SCALES), d.limit.dims), d.limit.at(c, XI)
    for i, (axes, row) in enumerate(zip(figure.axes, np.linalg.inv(own), strict=True)):
        scale = re.search("[σγ]²?$", axes.get_xlabel())[0]
        assert_draws(
            outline(axes.patches[0]), *mean_and_sd((x - x_star) @ row / SCALES[scale], falls), 0.01 if p == 2 else 0.1
        )
        leading = row @ W * ((blocks == scale) + c * (scale == "γ²") * (blocks == "σ"))
        true, *papers = (line.get_xydata() for line in axes.lines)
        assert_draws(true, leading @ limit.mean(), np.sqrt(leading @ np.asarray(limit.cov()) @ leading), 0.01)
        low, high = axes.get_xlim()
        for t, height in (outline(axes.patches[0]).T, true.T):
            assert moments(np.column_stack([t, height * (low <= t) * (t <= high)]))[0] > 0.97
            assert height.max() < axes.get_ylim()[1]
        if not has_paper:
            assert not papers and len(legend(figure)) == 2
            continue
        law, ratio = d.paper.law.at(c, XI), SCALES[np.repeat(list(SCALES), d.paper.dims)[i]] / SCALES[scale]
        (paper,) = papers
        if law.std()[i]:
            assert_draws(paper, ratio * law.mean()[i], ratio * law.std()[i], 0.01)
        else:
            assert list(paper[:, 0]) == [0, 0]


def test_a_coordinate_on_another_scale_is_labelled_as_what_is_drawn():
    axes = derived("example 4, equal centres").plot_comparison(0.01, 0.2, coordinates=[0]).axes[0]
    assert axes.get_xlabel() == "the paper's v₁ × γ/σ²"
    assert_draws(axes.lines[0].get_xydata(), 0, 1, 5e-3)  # (Exp(1) - Exp(1))/√2


def test_the_papers_law_is_called_mended_just_where_it_is():
    d = derived("example 3")
    study, comparison = d.convergence([1e-2, 1e-3], c=1), d.plot_comparison()
    assert "mended" in legend(comparison)[2] and "mended" in comparison.axes[0].get_title()
    assert "mended" in repr(study)
    assert any(
        "mended" in name
        for name in derived(UNEQUAL_CORNER).convergence([0.1, 0.01]).plot().axes[0].get_legend_handles_labels()[1]
    )
    assert "mended" not in legend(derived("wedge").plot_comparison())[2]


@pytest.mark.parametrize("case", [*PLANAR, *(random_case(seed, 2 + seed % 2, seed % 3 == 2) for seed in range(10, 18))])
def test_the_geometry_agrees_with_the_raw_posterior(case):
    d, case = derived(case), as_case(case)
    axes, x_star = d.plot_geometry(SIGMA, GAMMA, XI).axes[0], floats(d.x_star)[:, 0]

    def lifted(points):
        return np.column_stack([points, np.tile(x_star[2:], (len(points), 1))])

    domain, *_, solutions = [patch for patch in axes.patches if not isinstance(patch, FancyArrowPatch)]
    scattered = np.random.default_rng(0).uniform(*np.transpose([axes.get_xlim(), axes.get_ylim()]), (500, 2))
    assert (covers(domain, scattered) == (slacks(case, lifted(scattered)) >= 0).all(axis=1)).all()
    corners = lifted(outline(solutions))
    assert np.allclose((corners - x_star) @ floats(case["A"]).T, 0) and (slacks(case, corners) > -1e-9).all()
    marks = [line.get_xydata()[0] for line in axes.lines]
    assert np.allclose(marks, [floats(point)[:2, 0] for point in (case["x0"], case["x_true"], d.x_star)])
    if not covers(domain, scattered).any():
        assert "misses" in legend(axes.figure)[0]
        return
    points, falls = on_a_grid(lambda x: exponent(case, lifted(x), SIGMA, GAMMA, XI), x_star[:2], 300)
    points, falls = points[np.isfinite(falls)][::7], falls[np.isfinite(falls)][::7]
    for patch, level in zip(shaded(axes), (4.5, 2, 0.5), strict=True):
        assert np.abs(falls - level)[covers(patch, points) != (falls < level)].max(initial=0) < 0.1 + 0.03 * level


def test_a_marginal_keeps_its_mode_on_the_boundary():
    d = bvm.derive(bvm.Model(np.eye(3), "poisson"), [0, 0, 0])  # x/σ² is three independent Exp(1)
    patches = shaded(d.plot_geometry(0.3, marginal=True).axes[0])
    for patch, level in zip(patches, (4.5, 2, 0.5), strict=True):
        rays = 0.3**2 * np.array([[0.1, 0.9], [0.5, 0.5], [0.9, 0.1]])
        assert covers(patch, 0.7 * level * rays).all() and not covers(patch, (1.2 * level + 0.6) * rays).any()


@pytest.mark.parametrize("arithmetic", ["exact", "float"])
def test_the_solution_set_survives_rounding(arithmetic):
    model = bvm.Model([["sqrt(2)", "sqrt(6)"], ["sqrt(3)", 3]], "gaussian", bvm.GaussianPrior([3, 1]))
    solutions = bvm.derive(model, [1, 0], arithmetic=arithmetic).plot_geometry().axes[0].patches[4]
    assert np.allclose(np.unique(outline(solutions).round(9), axis=0), [[0, 3**-0.5], [1, 0]])


@pytest.mark.parametrize("name", PLANAR)
def test_an_arrow_is_labelled_with_the_scale_that_it_has(name):
    d = derived(name)
    axes = d.plot_geometry().axes[0]
    arrows = [patch for patch in axes.patches if isinstance(patch, FancyArrowPatch)]
    shown = list(zip(arrows, (text.get_text() for text in axes.texts[3:]), strict=True))
    assert [text[4:] for _, text in shown] == list(np.repeat(list(SCALES), d.limit.dims))
    for arrow, text in shown:
        block = floats((d.paper.V if text[0] == "V" else d.limit.basis)["₀₁₂₃".index(text[1])])
        step = np.subtract(*arrow._posA_posB[::-1])
        assert np.isclose(step @ block / np.linalg.norm(block, axis=0), np.linalg.norm(step)).any()


@pytest.mark.parametrize("seed", range(3))
def test_an_atlas_colours_and_numbers_each_point_as_its_own_derivation(seed):
    case = random_case(seed, p=3)
    x0 = case["x0"] + np.array([a, b, a - b])
    atlas = bvm.atlas(bvm.Model(case["A"], case["noise"], bvm.GaussianPrior(x0)), case["x_true"] + [1, 0, 1])
    figure = atlas.plot()
    axes, key = figure.axes[0], {}
    for label, handle in zip(legend(figure), axes.get_legend().legend_handles, strict=True):
        key |= dict.fromkeys(map(int, " ".join(label.split("\n")).split("   ")[0].split(",")), handle)
    assert sorted(key) == [case.number for case in atlas]
    for point in np.random.default_rng(seed).uniform(*np.transpose([axes.get_xlim(), axes.get_ylim()]), (12, 2)):
        values = {a: point[0].round(6), b: point[1].round(6)}
        prior = bvm.GaussianPrior([value.subs(values) for value in x0])
        d = bvm.derive(bvm.Model(case["A"], case["noise"], prior), case["x_true"] + [1, 0, 1])
        (patch,) = (patch for patch in axes.patches if covers(patch, [point])[0])
        assert patch.get_facecolor() == key[atlas.at(values).number].get_facecolor()
        assert all(factor.kind in atlas.at(values).law for factor in d.limit.factors(0))
    for text in axes.texts:
        near = {
            symbol: sympy.nsimplify(round(float(value), 12), rational=True).limit_denominator(10**5)
            for symbol, value in zip((a, b), text.xy, strict=True)
        }
        assert atlas.at(near).number == int(text.get_text())


def test_a_convergence_plot_draws_the_closed_form_distances():
    d, sigmas = bvm.derive(bvm.Model([[1]], "poisson", bvm.GaussianPrior([-1], [[1]])), [0]), [1e-2, 1e-3, 1e-4]
    t = np.linspace(0, 40, 400_001)
    expected = []
    for sigma in sigmas:  # along γ² = σ, x/σ² has the exponent t + σt + σ³t²/2, against Exp(1)
        density = np.exp(-t - sigma * t - sigma**3 * t**2 / 2)
        expected.append(
            moments(np.column_stack([t, abs(density / moments(np.column_stack([t, density]))[0] - np.exp(-t))]))[0] / 2
        )
    axes = d.convergence(sigmas, c=1).plot().axes[0]
    assert np.allclose(axes.containers[0].lines[0].get_xydata(), np.column_stack([sigmas, expected]), rtol=1e-3)
    assert "sigma^{1.00}" in axes.containers[0].get_label()
    alone = derived("example 4, equal centres").convergence([1e-4, 1e-5]).plot().axes[0].containers[-2]
    assert "v_{2}" in alone.get_label() and alone.lines[0].get_ydata()[0] == pytest.approx(1 / np.e, abs=1e-4)


def test_repeated_sampling_draws_its_estimates_and_counts_its_intervals():
    d = bvm.derive(bvm.Model([[10**6]], "gaussian", domain=bvm.Reals()), [1])
    runs = d.repeated_sampling(0.1, w=[1], level=0.999, replicates=40)
    figure = runs.plot()
    bars = figure.axes[0].containers[0]
    edges = [*(bar.get_x() for bar in bars), np.inf]
    assert list(np.histogram(runs.estimates, [-np.inf, *edges[1:]])[0]) == [bar.get_height() for bar in bars]
    assert sum(bar.get_height() > 0 for bar in bars) > 8
    covering = (abs(runs.estimates) * 10**6 < stats.norm.ppf(0.9995)).sum()
    assert "99.9% intervals" in figure.get_suptitle() and figure.axes[0].get_title().startswith(f"{covering} ")


def test_the_bound_and_its_envelopes_lie_about_the_raw_posterior():
    d, case = derived("example 2.1"), CASES["example 2.1"]
    sigma, gamma, x_star = 1e-4, 1e-2, np.array([1.0, 0.0])
    bound, V = d.bound(sigma, gamma), floats(sympy.Matrix.hstack(*d.paper.V)) * [sigma, gamma**2]
    for i, axes in enumerate(bound.plot().axes[::2]):
        t, height = axes.lines[0].get_xydata().T
        raw = -exponent(case, x_star + np.outer(t, V[:, i]) + V[:, 1 - i], sigma, gamma, 0)
        assert np.ptp(height - raw) < 1e-2 * np.ptp(raw)
        band = axes.collections[0].get_paths()[0].vertices
        assert all(
            band[band[:, 0] == s, 1].min() <= h <= band[band[:, 0] == s, 1].max()
            for s, h in zip(t, height, strict=True)
        )
    axes = d.plot_bound([sigma, sigma / 2]).axes[0]
    top, measured = axes.lines[0].get_ydata()[0], axes.containers[0].lines[0].get_ydata()[0]
    terms = sum(line.get_ydata()[0] for line in axes.lines if line.get_label().endswith("term"))
    assert (top, terms, measured) == pytest.approx((bound.value, bound.value, d.distance(sigma, gamma).value), rel=1e-2)


@pytest.fixture(scope="module")
def scan():
    """Each pixel is seen alone under a flat prior, so its posterior is Gamma(count + 1, 1)."""
    truth = np.array([[40, 30, 20, 0], [0, 1, 60, 0], [5, 0, 9, 25]])
    return bvm.Scan(bvm.Model(np.eye(12), "poisson"), truth + np.eye(3, 4, dtype=int) * 2, shape=(3, 4), x_true=truth)


def test_the_panels_of_a_scan_show_the_pixels_that_they_name(scan):
    laws, figure = stats.gamma(scan.counts.reshape(3, 4)[1] + 1), scan.plot([(1, 1)])
    boxes = figure.axes[2]
    medians = [line.get_xydata() for line in boxes.lines[5:24:6]]
    assert np.allclose(np.mean(medians, axis=1), np.column_stack([range(4), laws.median()]), rtol=0.1, atol=0.1)
    assert np.array_equal(boxes.lines[-1].get_ydata(), scan.x_true[1])
    for histogram, plots in ((figure.axes[3], figure.axes[4:6]), (figure.axes[6], figure.axes[7:9])):
        row, column = map(int, re.findall(r"\d+", histogram.get_xlabel()))
        law = stats.gamma(scan.counts.reshape(3, 4)[row, column] + 1)
        bars = [(bar.get_center()[0], bar.get_height()) for bar in histogram.patches]
        assert np.average(*np.transpose(bars)[:1], weights=np.transpose(bars)[1]) == pytest.approx(
            law.mean(), abs=0.15 * law.std()
        )
        for axes, reference in zip(plots, (stats.norm, stats.expon), strict=True):
            scores, values = axes.lines[0].get_xydata().T
            assert abs(reference.cdf(scores) - law.cdf(values)).max() < 0.06


def test_the_map_of_kinds_matches_its_legend(scan):
    figure = scan.plot_kinds()
    image, colours = figure.axes[0].images[0], [patch.get_facecolor() for patch in figure.legends[0].get_patches()]
    assert legend(figure) == ["Gaussian: 8", "exponential: 4"]
    for place in product(range(3), range(4)):
        assert tuple(image.to_rgba(image.get_array())[place]) == colours[int(scan.x_true[place] == 0)]


def test_a_regions_laws_are_drawn_whole_and_the_limit_owns_up_to_negative_activity(scan):
    axes = scan.plot_region([(1, 1)], limit=True).axes[0]
    limit = axes.lines[1]
    assert_draws(limit.get_xydata(), 3, 1, 0.12)  # x* + (Y - x*) with the variance x*
    assert axes.get_xlim()[0] <= limit.get_xdata().min() and limit.get_ydata().max() < axes.get_ylim()[1]
    low = bvm.Scan(scan.model, scan.x_true, shape=(3, 4), x_true=scan.x_true).plot_region([(1, 1)], limit=True)
    share = re.fullmatch(r"limit, (\d+)% outside the domain", legend(low)[2])
    assert int(share[1]) == pytest.approx(100 * stats.norm.cdf(-1), abs=3)


def test_the_accuracy_plot_draws_every_distance_in_view(scan):
    study = scan.accuracy([1, 50])
    drawn = {
        (axes.get_title(), line.get_label(), x): y
        for axes in study.plot().axes
        for line in axes.lines
        for x, y in line.get_xydata()
        if axes.get_ylim()[0] < y < axes.get_ylim()[1]
    }
    assert drawn == {(gap.law, gap.group, gap.exposure): gap.distance for gap in study.gaps}


@pytest.mark.parametrize(
    ("model", "x_true", "scales"),
    [
        (bvm.Model([[1, 1]], "gaussian", bvm.GaussianPrior([3, 2])), [0.8, 0.2], (1e-8, 1e-3)),
        (bvm.Model([[1000, 1]], "gaussian", bvm.GaussianPrior([1001, 1])), [1, 0], ()),
        (bvm.Model([[1]], "gamma"), [1], (0.95,)),
    ],
)
def test_a_posterior_with_a_cliff_or_a_heavy_tail_has_area_one(model, x_true, scales):
    for axes in bvm.derive(model, x_true).plot_comparison(*scales).axes:
        assert np.trapezoid(*outline(axes.patches[0]).T[::-1]) == pytest.approx(1, abs=3e-3)


def test_a_heavy_tail_is_drawn_right_and_does_not_hide_the_bulk():
    axes = bvm.derive(bvm.Model([[1]], "gamma"), [1]).plot_comparison(0.75, xi=0).axes[0]
    t, height = outline(axes.patches[0]).T
    law = stats.invgamma(0.75**-2 - 1, loc=-1 / 0.75, scale=0.75**-3)
    assert np.allclose(height, law.pdf(t), atol=1e-3) and np.trapezoid(height, t) == pytest.approx(1, abs=2e-3)
    assert law.ppf(0.75) < axes.get_xlim()[1] < law.ppf(0.99)


def test_a_density_that_is_not_finite_at_a_point_is_still_drawn(monkeypatch):
    real = ScalarLaw.pdf
    monkeypatch.setattr(ScalarLaw, "pdf", lambda law, t: np.where(np.arange(len(t)) == 3, np.inf, real(law, t)))
    axes = derived("example 2.2").plot_comparison().axes[0]
    assert np.isfinite(axes.get_ylim()).all() and moments(outline(axes.patches[0]))[0] == pytest.approx(1, abs=2e-3)


@pytest.mark.parametrize(("x0", "x_true"), [([1, 3], [100, 100]), ([0.1, 0.1], [0.1, 0.1]), ([-5, 2], [-9, 0])])
def test_the_geometry_holds_its_arrows_labels_and_posterior(x0, x_true):
    model = bvm.Model([[1, 1]], "gaussian", bvm.GaussianPrior(x0), domain=bvm.Reals())
    figure = bvm.derive(model, x_true).plot_geometry()
    figure.draw_without_rendering()
    axes = figure.axes[0]
    drawn = [*(patch for patch in axes.patches if isinstance(patch, FancyArrowPatch)), *shaded(axes), *axes.texts]
    for artist in drawn:
        assert axes.bbox.count_contains(artist.get_window_extent().corners()) == 4
    assert not any(s.get_window_extent().overlaps(t.get_window_extent()) for s, t in combinations(axes.texts, 2))


@pytest.mark.parametrize("case", PLANAR)
def test_the_magnified_view_agrees_with_the_raw_posterior_and_settles_onto_the_limit(case):
    d, case = derived(case), as_case(case)
    W, x_star = floats(sympy.Matrix.hstack(*d.limit.basis)), floats(d.x_star)[:, 0]
    axes = d.plot_magnified(SIGMA, GAMMA, XI).axes[0]
    scales = [SCALES[label.split()[-1]] for label in (axes.get_xlabel(), axes.get_ylabel())]
    u = np.random.default_rng(0).uniform(*np.transpose([axes.get_xlim(), axes.get_ylim()]), (4000, 2))
    falls = exponent(case, x_star + u * scales @ W.T, SIGMA, GAMMA, XI)
    u, falls = u[np.isfinite(falls)], falls[np.isfinite(falls)] - falls.min()
    for patch, level in zip(axes.patches[1:], (4.5, 2, 0.5), strict=True):
        assert np.abs(falls - level)[covers(patch, u) != (falls < level)].max(initial=0) < 0.25
    axes = d.plot_magnified(1e-9, 1e-9**0.5, XI).axes[0]
    cone, *regions = axes.patches
    limit = np.vstack([line.get_xydata() for line in axes.lines[1:]])
    posterior = np.vstack([patch.get_path().vertices for patch in regions])
    gaps = np.abs(limit[covers(cone, limit)][:, None] - posterior).sum(axis=2).min(axis=1)
    assert len(gaps) > 20 and gaps.max() < 0.01
