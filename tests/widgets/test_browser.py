"""The widgets in real JupyterLab, started by `bvmsym lab`."""

import pytest
from conftest import require
from lab import running_lab

PICTURE = "canvas => canvas.toDataURL()"


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    with running_lab(tmp_path_factory.mktemp("lab"), require("chromium")) as running:
        yield running


def test_slider_drag_and_play(lab):
    lab.open("import bvmsym as bvm; w = bvm.explore(); w")
    page, output = lab.page, lab.page.locator(".jp-OutputArea")
    assert output.bounding_box()["height"] < 640 and "q₃ = 1" in output.inner_text()

    canvas = page.locator(".jupyter-matplotlib-canvas-div canvas").nth(2)
    before = canvas.evaluate(PICTURE)
    page.locator(".noUi-handle").first.hover()
    page.mouse.down()
    page.mouse.move(0, page.locator(".noUi-handle").first.bounding_box()["y"], steps=10)
    page.mouse.up()
    lab.wait_until("w.state.sigma < 2e-7", "True")
    page.wait_for_function(f"([canvas, old]) => ({PICTURE})(canvas) !== old", arg=[canvas.element_handle(), before])

    page.mouse.move(*lab.on_screen("w.views['geometry']", 4, 2))
    end = lab.on_screen("w.views['geometry']", 3, 3)
    page.mouse.down()
    page.mouse.move(*end, steps=20)
    page.wait_for_timeout(100)
    page.mouse.move(end[0] + 1, end[1])
    page.mouse.up()
    lab.wait_until("list(w.derivation.x_star)", "[1/2, 1/2]")
    output.get_by_text("q₁ = 1").wait_for()

    output.locator("select").first.select_option(label="Example 4, α = β")
    output.get_by_text("Next step").click()
    output.get_by_text("degenerate").first.wait_for()
    lab.run("w.settings.sigma.value = 0.1")
    page.wait_for_timeout(1000)
    page.locator(".widget-play button").first.click()
    lab.wait_until("w.state.sigma < 0.02 and abs(w.state.sigma / w.state.gamma**2 - 0.5) < 0.01", "True")
    assert lab.run("print(repr(w.message.value))") == "''" and lab.outside == []
