"""Real JupyterLab in Chromium, on the loopback address only. The widget benchmark uses it too."""

import os
import secrets
import socket
import subprocess
import sys
import time
from contextlib import contextmanager

import nbformat
from playwright.sync_api import sync_playwright

RUN = """async code => {
    const future = window.jupyterapp.shell.currentWidget.sessionContext.session.kernel.requestExecute({code});
    let text = "";
    future.onIOPub = m => { text += m.content.text ?? m.content.evalue ?? ""; };
    await future.done;
    return text.trim();
}"""
ON_SCREEN = """(svg, [x, y]) => {
    const [[x0, x1, y0, y1], [left, top, w, h]] = ["view", "box"].map(key => svg.dataset[key].split(" ").map(Number));
    const point = new DOMPoint(left + w * (x - x0) / (x1 - x0), top + h * (y1 - y) / (y1 - y0));
    return [point.matrixTransform(svg.getScreenCTM()).x, point.matrixTransform(svg.getScreenCTM()).y];
}"""
IDLE = "() => window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel?.status === 'idle'"


class Lab:
    def __init__(self, page, folder, address, token):
        self.page, self.folder, self.address, self.token, self.outside = page, folder, address, token, []
        self.path = "lab/tree"
        page.route(lambda url: not url.startswith((address, "blob:", "data:")), self._refuse)

    def _refuse(self, route):
        self.outside.append(route.request.url)
        route.abort()

    def open(self, *cells, wait_for=".bvm-live"):
        name = f"{secrets.token_hex(4)}.ipynb"
        notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, cells)))
        notebook.metadata.kernelspec = {"name": "python3", "display_name": "Python 3"}
        nbformat.write(notebook, self.folder / name)
        self.page.goto(f"{self.address}/{self.path}/{name}?token={self.token}&reset")
        self.page.wait_for_function(IDLE, timeout=60_000)
        self.page.evaluate("() => window.jupyterapp.commands.execute('notebook:run-all-cells')")
        self.page.wait_for_selector(f".jp-OutputArea {wait_for}", timeout=60_000)
        self.page.wait_for_timeout(500)

    def run(self, code):
        """What the code prints in the notebook's kernel."""
        return self.page.evaluate(RUN, code)

    def wait_until(self, expression, expected):
        deadline = time.monotonic() + 30
        while (found := self.run(f"print({expression})")) != expected and time.monotonic() < deadline:
            self.page.wait_for_timeout(100)
        assert found == expected

    def settle(self):
        self.page.wait_for_selector(".bvm-live[aria-busy=false]")

    def on_screen(self, picture, x, y):
        """Where a point of a picture is on the page."""
        return self.page.locator(f"svg[data-picture={picture}]").evaluate(ON_SCREEN, [x, y])


@contextmanager
def running_lab(folder, chromium, command=(sys.executable, "-m", "bvmsym"), size=(1280, 720)):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    token = secrets.token_hex(16)
    scratch = {
        f"JUPYTER{name}_DIR": str(folder / f".{name}")
        for name in ("_CONFIG", "_DATA", "_RUNTIME", "LAB_SETTINGS", "LAB_WORKSPACES")
    }
    options = [
        "--no-browser", "--allow-root", "--ip=127.0.0.1", f"--port={port}", f"--IdentityProvider.token={token}",
        "--LabApp.expose_app_in_browser=True", "--LabApp.news_url=None", "--LabApp.extension_manager=readonly",
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    ]  # fmt: skip
    quiet = folder / ".LAB_SETTINGS" / "@jupyterlab" / "apputils-extension" / "notification.jupyterlab-settings"
    quiet.parent.mkdir(parents=True, exist_ok=True)
    quiet.write_text('{"fetchNews": "false"}')
    environment = os.environ | scratch | {"IPYTHONDIR": str(folder / ".ipython")}
    with (folder / "server.log").open("w") as log:
        server = subprocess.Popen(
            [*command, "lab", str(folder), *options], env=environment, stdout=log, stderr=log, cwd=folder
        )
    try:
        deadline = time.monotonic() + 60
        while "is running at" not in (folder / "server.log").read_text():
            assert server.poll() is None and time.monotonic() < deadline, (folder / "server.log").read_text()
            time.sleep(0.2)
        with sync_playwright() as playwright:
            browser = playwright.chromium.launch(executable_path=chromium, args=["--disable-background-networking"])
            page = browser.new_page(viewport={"width": size[0], "height": size[1]})
            page.on("dialog", lambda dialog: dialog.accept())
            yield Lab(page, folder, f"http://127.0.0.1:{port}", token)
            browser.close()
    finally:
        server.terminate()  # the server shuts its kernels down
        server.wait(30)
