"""From a slider or a drag to the repaint, in Chromium, beside a bare ipympl heat map. Run it alone."""

import shutil
import sys
import tempfile
from pathlib import Path
from statistics import median

from playwright.sync_api import Page

sys.path.insert(0, str(Path(__file__).parents[1] / "tests" / "support"))
from lab import running_lab

PEER = """%matplotlib widget
import ipywidgets as ipw, matplotlib.pyplot as plt, numpy as np
with plt.ioff(): figure, axes = plt.subplots()
t = np.linspace(-3, 3, 100)
image = axes.imshow(np.exp(-t**2 - t[:, None]**2))
slider = ipw.FloatSlider(1, min=0.1, max=5)
def update(change):
    image.set_data(np.exp(-(t**2 + t[:, None]**2) / change.new))
    figure.canvas.draw_idle()
slider.observe(update, "value")
ipw.VBox([slider, figure.canvas])"""
WATCH = """() => {
    window.paints = [];
    const draw = CanvasRenderingContext2D.prototype.drawImage;
    CanvasRenderingContext2D.prototype.drawImage = function (...given) {
        if (this.canvas.isConnected) window.paints.push(performance.now());
        return draw.apply(this, given);
    };
    document.addEventListener("mousemove", () => { window.moved = performance.now(); window.paints = []; }, true);
}"""
MEMORY = """
import gc, psutil
def run(n):
    for k in range(n):
        w.settings.sigma.value = 10 ** (-1 - k % 50 / 10)
        w.inputs.detail.value = f"{2 + k % 997 / 400}, 2"
        w.python()
    gc.collect()
    return psutil.Process().memory_info().rss // 2**20
print(run(100), "MB, then after 1,000 more updates", run(1000), "MB")"""


def delays(page: Page, start: tuple[float, float], step: int) -> tuple[float, float, float]:
    """The median milliseconds from a held mouse's move to the first repaint, and to the last."""
    page.mouse.move(*start)
    page.mouse.down()
    found = []
    for k in range(1, 25):
        page.mouse.move(start[0] + step * (k % 8 + 1), start[1])
        page.wait_for_timeout(450)
        found += [times] if (times := page.evaluate("() => paints.map(t => t - moved)")) else []
    page.mouse.move(start[0] + step * 8, start[1])
    for k in range(200):
        page.mouse.move(start[0] + step * (k % 8 + 1), start[1])
    page.wait_for_timeout(3000)
    backlog = page.evaluate("() => Math.max(0, ...paints.map(t => t - moved))")
    page.mouse.up()
    return median(times[0] for times in found), median(times[-1] for times in found), backlog


def handle(page: Page) -> tuple[float, float]:
    box = page.locator(".noUi-handle").first.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


with tempfile.TemporaryDirectory() as folder, running_lab(Path(folder), shutil.which("chromium")) as lab:
    lab.open(PEER)
    lab.page.evaluate(WATCH)
    results = {"bare heat map": delays(lab.page, handle(lab.page), 6)}
    lab.open("import bvmsym as bvm; w = bvm.explore(); w")
    lab.page.evaluate(WATCH)
    results["slider"] = delays(lab.page, handle(lab.page), -6)
    lab.run("w.settings.sigma.value = 0.1")
    results["drag"] = delays(lab.page, lab.on_screen("w.views['geometry']", 4, 2), -9)
    for name, (first, last, backlog) in results.items():
        peer = results["bare heat map"][0]
        print(f"{name}: first view {first:.0f} ms ({first / peer:.2f}×), all views {last:.0f} ms ({last / peer:.2f}×)")
        print(f"  the last repaint came {backlog:.0f} ms after a burst of 200 moves")
    if "--memory" in sys.argv:
        print(lab.run(MEMORY))
