import numpy as np
import pytest
from scipy import stats
from scipy.optimize import linprog
from skimage.transform import radon

import bvmsym as bvm
from bvmsym.cli.main import main


@pytest.fixture(scope="module")
def scan():
    return bvm.synthetic_scan(size=16, angles=24)


def test_the_projector_agrees_with_the_radon_transform():
    down, across = np.indices((49, 49))
    image = np.exp(-((down - 18) ** 2 + (across - 29) ** 2 / 2) / 18) * (np.hypot(down - 24, across - 24) < 24)
    ours = (bvm.system_matrix(49, 20, 49, 1, 1) @ image.ravel()).reshape(20, 49)
    assert np.abs(ours - radon(image, np.arange(20) * 18).T).max() < 0.01 * ours.max()


def test_attenuation_and_decay_follow_their_closed_forms():
    A = bvm.system_matrix(21, 4, 31, 0.5, 0.5, np.full((21, 21), 0.2), decay=2)
    depths = np.array([4.5, 10.5, 16.5, 10.5]) * 0.5  # of pixel (4, 10), from above and then in turn
    seen = A[:, [4 * 21 + 10]].toarray().reshape(4, 31).sum(axis=1)
    assert np.allclose(seen, np.exp(-0.2 * depths) * 0.5 ** (np.arange(4) / 2), rtol=1e-3)


def test_the_defaults_are_the_papers():
    full = bvm.synthetic_scan()
    assert (full.model.n, full.model.p) == (64 * 52, 48 * 48) and abs(full.counts.sum() - 63_000) < 1000
    assert full.posterior.find_map().kkt_residual < 1e-4


def test_kinds_follow_from_the_rays_that_see_nothing(scan):
    A = scan.model.tables["A"].floats
    crossed = (A[A @ scan.x_true.ravel() == 0].sum(axis=0) > 0).reshape(scan.shape)
    expected = np.where(crossed, "exponential", np.where(scan.x_true == 0, "half-Gaussian", "Gaussian"))
    assert np.array_equal(scan.kinds, expected) and len(np.unique(expected)) == 3


@pytest.mark.parametrize(("size", "angles"), [(8, 3), (12, 3), (12, 6), (16, 8)])
def test_few_angles_leave_pixels_to_the_prior(size, angles):
    few = bvm.synthetic_scan(size, angles)
    d, A, truth = few.derivation, few.model.tables["A"].floats, few.x_true.ravel()
    x, lam, zeta = (np.array(values, float)[:, 0] for values in (d.x_star, d.kkt.lam, d.kkt.zeta))
    assert np.allclose(A @ x, A @ truth) and x.min() == zeta.min() == zeta @ x == 0
    assert np.allclose(A.T @ lam + zeta, few.model.lambdify().grad_g(x), atol=1e-3)
    for j in np.flatnonzero(truth == 0):
        room = -linprog(-np.eye(len(x))[j], A_eq=A, b_eq=A @ truth).fun
        assert (room > 1e-4) == (few.kinds.flat[j] == "set by the prior")
    assert "set by the prior" in few.kinds and "not exact" in d.to_text()


def test_the_predicted_laws_approach_the_posterior(scan):
    study = scan.accuracy([0.1, 1e4])
    gaps = {(gap.exposure, gap.law, gap.group): gap for gap in study.gaps}
    assert gaps[1e4, "limit", "Gaussian"].distance < gaps[0.1, "limit", "Gaussian"].distance / 2
    assert all(gap.distance < 0.05 + 2 * gap.noise for gap in study.gaps if gap.exposure > 1)


def test_regions_cover_the_truth(scan):
    table = scan.regions(against="tissue")
    for name in scan.masks:
        law = table[name].law
        assert abs(law.mean() - scan.x_true[scan.masks[name]].mean()) < 4 * law.std()
    truth = scan.plot_region("tissue", limit=True).axes[0].lines[-1]
    assert truth.get_xdata()[0] == pytest.approx(40)
    assert table["hot spot − tissue"].law.sf(0) == 1 and not table["hot spot"].decided_by_prior


def test_what_the_data_do_not_see_is_never_a_measurement():
    def table(unit):
        model = bvm.Model(np.array([[1, 1, 0, 0], [0, 0, 1, 1]]) / unit, "poisson", bvm.GaussianPrior([500 * unit] * 4))
        found = bvm.Scan(model, [1000, 1200], 100 * unit, shape=(2, 2))
        return found.region([(0, 0)], against=[(0, 1)]), found.region([(1, 0), (1, 1)])["region"]

    for unit in (1, 1e-6):
        unseen, seen = table(unit)
        assert unseen["region − region"].prior_share > 0.99 and "decided by the prior" in str(unseen)
        # The row's total has the precisions 1/1200 from the data and 1/20000 from the prior.
        share, sd = 1200 / 21200, (1 / 1200 + 1 / 20000) ** -0.5
        assert seen.prior_share == pytest.approx(share, abs=0.01) and not seen.decided_by_prior
        assert abs(seen.shift + (2400 / 22400 - share) * 200 / sd) < seen.shift.error < 0.15
        assert stats.norm(seen.law.mean(), seen.law.std()).cdf((600 - 100 * share) * unit) == pytest.approx(
            0.5, abs=0.06
        )


def test_bad_input_is_refused_before_the_work(scan):
    blind = np.flatnonzero(bvm.system_matrix(4, 2, 20).sum(axis=1) == 0)[0]
    model = bvm.Model(bvm.system_matrix(4, 2, 20), "poisson", bvm.LogCoshPrior((4, 4)))
    for words, attempt in {
        "needs": lambda: bvm.Scan(scan.model, scan.counts[1:], 25),
        "sees nothing": lambda: bvm.Scan(model, 1 * (np.arange(40) == blind), 1),
        "empty": lambda: scan.region(np.zeros(scan.shape, bool)),
        "pairs": lambda: scan.region([(99, 0)]),
        "limit": lambda: bvm.synthetic_scan(2000),
    }.items():
        with pytest.raises(bvm.BvmError, match=words):
            attempt()


def test_the_viewer_takes_a_click_and_a_loop(scan):
    viewer = bvm.explore_scan(scan)
    viewer.act(loop=[(3.2, 8.1)])
    assert np.argwhere(viewer.mask).tolist() == [[8, 3]]
    viewer.act(limit=True, loop=[(5.5, 6.5), (8.5, 6.5), (8.5, 8.5), (5.5, 8.5)])
    assert viewer.mask.sum() == viewer.mask[7:9, 6:9].sum() == 6 and viewer.message == ""
    assert "the region: 6 pixels" in "".join(viewer.frame["regions"])


def test_the_command_writes_its_figures_once(tmp_path, capsys):
    command = ["spect", str(tmp_path), "--size", "12", "--angles", "20"]
    assert main(command) == 0 and "synthetic" in capsys.readouterr().out
    assert {path.name for path in tmp_path.iterdir()} == {"figure-2.png", "kinds.png"}
    assert main(command) == 2 and "--force" in capsys.readouterr().err
