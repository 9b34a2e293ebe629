"""The widgets in real JupyterLab, started by `bvmsym lab`, and the page that needs none."""

import nbformat
import pytest
from conftest import require
from lab import running_lab
from nbconvert import HTMLExporter

import bvmsym as bvm
from bvmsym.cli.main import main

FRESH = """html => {
    const fresh = Object.assign(document.createElement("div"), { innerHTML: html });
    for (const point of fresh.querySelectorAll("[data-handle]")) point.setAttribute("tabindex", "0");
    return fresh.innerHTML;
}"""
REDRAW = "fresh = type(w)(w.state.with_problem(w.state.problem), w._names); fresh._seen = dict(w._seen)"
WIDTH = "() => document.documentElement.scrollWidth"


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    with running_lab(tmp_path_factory.mktemp("lab"), require("chromium")) as running:
        yield running


def assert_is_fresh(lab):
    """The pictures and numbers are those of a new explorer of the kernel's problem, with the same axes."""
    lab.settle()
    for k in (2, 3):
        expected = lab.page.evaluate(FRESH, lab.run(f"{REDRAW}; print(fresh._regions()[{k}])"))
        assert lab.page.locator(".bvm-live > div").nth(k).inner_html() == expected
    assert lab.page.input_value("[name=gaussian]") == lab.run("print(fresh.frame['values']['gaussian'])")


def test_gestures_leave_a_fresh_drawing(lab):
    lab.open("import bvmsym as bvm; w = bvm.explore(); w")
    page, mouse = lab.page, lab.page.mouse
    status = page.locator(".bvm-live > div").nth(3).bounding_box()
    assert status["y"] + status["height"] < 720 - 24 and "q₃ = 1" in page.inner_text(".bvm-live")
    browser = page.context.new_cdp_session(page)
    for slowdown, end, x_star in ((1, (2, 2), "[1/2, 1/2]"), (4, (3, 2), "[1, 0]")):
        browser.send("Emulation.setCPUThrottlingRate", {"rate": slowdown})
        mouse.move(*lab.on_screen("geometry", *map(float, page.input_value("[name=gaussian]").split(","))))
        far, target = lab.on_screen("geometry", 0.5, 3), lab.on_screen("geometry", *end)
        mouse.down()
        mouse.move(*far, steps=15)
        mouse.move(*target, steps=15)
        mouse.up()
        assert_is_fresh(lab)
        assert lab.run("print(list(w.derivation.x_star))") == x_star

    mouse.move(*lab.on_screen("geometry", 3, 2))
    mouse.down()
    mouse.move(1270, 20, steps=5)
    mouse.up()
    lab.settle()
    released = page.input_value("[name=gaussian]")
    mouse.move(*lab.on_screen("geometry", 1, 1), steps=3)
    assert_is_fresh(lab)
    assert page.input_value("[name=gaussian]") == released and float(released.split(",")[0]) > 10

    page.locator("[data-picture=geometry] [data-handle=x0]").focus()
    for _ in range(3):
        page.keyboard.press("ArrowLeft")
    assert_is_fresh(lab)
    assert float(page.input_value("[name=gaussian]").split(",")[0]) < float(released.split(",")[0]) - 1

    page.locator("[data-play]").click()
    lab.wait_until("w.state.sigma < 0.03", "True")
    page.locator("[data-play]").click()
    assert_is_fresh(lab)
    browser.send("Emulation.setCPUThrottlingRate", {"rate": 1})

    page.select_option("[name=preset]", "example-2.1")
    lab.settle()
    mouse.click(*lab.on_screen("geometry", 1, 0))  # the truth, under x*
    for _ in range(3):
        page.keyboard.press("ArrowDown")
        lab.settle()
    assert lab.run("print(w.state.source[1] < -0.4)") == "True"

    page.select_option("[name=preset]", "example-4a")
    page.get_by_text("Next step").click()
    page.locator(".bvm-live").get_by_text("degenerate").first.wait_for()
    assert lab.run("print(repr(w.message))") == "''" and lab.outside == []


def test_a_saved_notebook_shows_a_picture(lab):
    lab.open("import bvmsym as bvm; bvm.explore()")
    page, still = lab.page, lab.page.locator(".jp-OutputArea img")
    assert not still.is_visible()
    page.evaluate("() => window.jupyterapp.commands.execute('docmanager:save')")
    page.evaluate("() => window.jupyterapp.shell.currentWidget.sessionContext.shutdown()")
    page.reload()
    still.wait_for()
    page.wait_for_timeout(2000)
    assert still.bounding_box()["width"] > 600 and "not found" not in page.inner_text(".jp-Notebook")
    saved = nbformat.read(max(lab.folder.glob("*.ipynb"), key=lambda file: file.stat().st_mtime), 4)
    assert "data:image/png" in HTMLExporter().from_notebook_node(saved)[0]


def test_the_other_widgets_take_a_loop_and_typing(lab):
    lab.open("import bvmsym as bvm; w = bvm.explore_scan(bvm.synthetic_scan(size=12, angles=16)); w")
    page = lab.page
    page.mouse.move(*lab.on_screen("image", 3.5, 4.5))
    page.mouse.down()
    for corner in ((6.5, 4.5), (6.5, 6.5), (3.5, 6.5)):
        page.mouse.move(*lab.on_screen("image", *corner))
    page.mouse.up()
    lab.wait_until("w.mask.sum(), w.mask[5:7, 4:7].sum()", "6 6")
    lab.open("import bvmsym as bvm; bvm.check_my_answer(bvm.explore().derivation)")
    page.locator("[name=x_star]").press_sequentially("1, 0\n")
    page.get_by_text("✓ Right.").wait_for()


def test_the_page_works_alone_on_a_phone_and_keeps_names_as_text(lab, tmp_path):
    name = "<img src=x onerror=alert(1)>"
    d = bvm.derive(bvm.Model([[1, 1]], "poisson", bvm.GaussianPrior([4, 2]), names=[name, "</script>"]), [1, 0])
    (tmp_path / "d.html").write_text(d.to_html(), encoding="utf-8")
    assert main(["verify", "--format", "html", "-o", str(tmp_path / "verify.html")]) == 0
    page, requests = lab.page.context.browser.new_page(viewport={"width": 375, "height": 700}), []
    page.on("request", lambda request: requests.append(request.url))
    page.goto((tmp_path / "d.html").as_uri())
    steps = page.locator("[data-step]:visible")
    assert steps.count() == 1
    page.get_by_text("Next step").click()
    assert steps.count() == 2
    page.get_by_text("Show all").click()
    assert steps.count() == len(d.solution().sections) and page.evaluate(WIDTH) == 375
    assert name in page.inner_text("main").replace("\xa0", " ") and page.locator("img").count() == 0
    page.locator("[name=sigma]").fill("0")
    distance = d.distance(1e-4, 2e-4**0.5)
    assert f"limit: {distance.value:.2g} ±" in page.inner_text("[data-frame]")
    page.goto((tmp_path / "verify.html").as_uri())
    assert page.evaluate(WIDTH) == 375 and "Theorem 1" in page.inner_text("main") and len(requests) == 2
