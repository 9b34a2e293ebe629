"""From a slider or a drag to the repaint, in Chromium, beside a bare ipympl heat map.

Run it alone, in an environment that also has ipympl and psutil.
"""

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
# Each side is timed to the end of the first frame that the browser paints after the new picture has arrived.
WATCH = """() => {
    window.paints = [];
    const painted = () => requestAnimationFrame(() => setTimeout(() => window.paints.push(performance.now())));
    const draw = CanvasRenderingContext2D.prototype.drawImage;
    CanvasRenderingContext2D.prototype.drawImage = function (...given) {
        if (this.canvas.isConnected) painted();
        return draw.apply(this, given);
    };
    const pictures = document.querySelector(".bvm-pictures")?.parentElement.parentElement;
    if (pictures) new MutationObserver(painted).observe(pictures, {childList: true});
    document.addEventListener("pointermove", () => { window.moved = performance.now(); window.paints = []; }, true);
}"""
MEMORY = """
import gc, psutil
def run(n):
    for k in range(n):
        w.act(sigma=-1 - k % 50 / 10, gaussian=f"{2 + k % 997 / 400}, 2")
    gc.collect()
    return psutil.Process().memory_info().rss // 2**20
print(run(100), "MB, then after 1,000 more updates", run(1000), "MB")"""


def delays(page: Page, start: tuple[float, float], step: int) -> tuple[float, float]:
    """The median milliseconds from a held mouse's move to the last repaint, and the same after a burst of moves."""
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
    return median(times[-1] for times in found), backlog


def middle(page: Page, selector: str, share: float = 0.5) -> tuple[float, float]:
    box = page.locator(selector).first.bounding_box()
    return box["x"] + share * box["width"], box["y"] + box["height"] / 2


with tempfile.TemporaryDirectory() as folder, running_lab(Path(folder), shutil.which("chromium")) as lab:
    lab.open(PEER, wait_for=".jupyter-matplotlib-canvas-div")
    lab.page.evaluate(WATCH)
    results = {"bare heat map": delays(lab.page, middle(lab.page, ".noUi-handle"), 6)}
    lab.open("import bvmsym as bvm; w = bvm.explore(); w")
    lab.page.evaluate(WATCH)
    results["slider"] = delays(lab.page, middle(lab.page, "[name=sigma]", 0.85), -6)
    lab.run("w.act(sigma=-1)")
    results["drag"] = delays(lab.page, lab.on_screen("geometry", 4, 2), -9)
    for name, (delay, backlog) in results.items():
        print(f"{name}: all views in {delay:.0f} ms ({delay / results['bare heat map'][0]:.2f} times the heat map's)")
        print(f"  the last repaint came {backlog:.0f} ms after a burst of 200 moves")
    if "--memory" in sys.argv:
        print(lab.run(MEMORY))
