"""Click a pixel or draw a region, and see its posterior against the predicted law."""

from typing import Any

import ipywidgets as ipw
import numpy as np
from matplotlib.backend_bases import MouseEvent
from matplotlib.figure import Figure
from matplotlib.path import Path

from bvmsym.api.tomography import Scan
from bvmsym.inputs.given import TableLike
from bvmsym.present.figures.style import SCALE_COLOURS, new_figure
from bvmsym.present.figures.tomography import draw_image
from bvmsym.present.printers.html import to_html
from bvmsym.widgets.canvas import Live
from bvmsym.widgets.parts import Message, Pictured


class ScanViewer(Pictured):
    """`mask` is the chosen region."""

    def __init__(self, scan: Scan) -> None:
        self.scan, self.live, self.message, self.table = scan, Live(820, 340), Message(), ipw.HTMLMath()
        self.limit = ipw.Checkbox(description="Show the limit too, which needs a derivation", indent=False)
        self.limit.disabled, self.limit.layout.width = scan.x_true is None, "auto"
        self._mean = np.reshape(np.asarray(scan._sparse.law.mean()), scan.shape)
        self.axes, self._laws = self._panels(self.live.figure)
        (self._trace,) = self.axes.plot([], [], color=SCALE_COLOURS[2])
        self._points: list[tuple[float, float]] = []
        self._outline: Any = None
        self.mask = self._mean == self._mean.max()
        for name, handler in (
            ("button_press", self._press),
            ("motion_notify", self._move),
            ("button_release", self._release),
        ):
            self.live.canvas.mpl_connect(f"{name}_event", handler)
        self.limit.observe(lambda _: self.choose(self.mask), "value")
        super().__init__([self.live.canvas, self.limit, self.message, self.table])
        self.choose(self.mask)

    def choose(self, region: TableLike) -> None:
        self.message.value = ""
        with self.message.catching():
            w = self.scan.weights(region)
            self.scan._draw(self._laws, w, self.limit.value)
            self.table.value, self.mask = to_html(self.scan.region(region).document()), w.reshape(self.scan.shape) > 0
            if self._outline is not None:
                self._outline.remove()
            self._outline = self._mark(self.axes)
        self.live.repaint([self._trace], True)

    def picture(self) -> Figure:
        figure = new_figure(8.5, 3.5)
        image, laws = self._panels(figure)
        self._mark(image)
        self.scan._draw(laws, self.scan.weights(self.mask), self.limit.value)
        return figure

    def _panels(self, figure: Figure) -> tuple[Any, Any]:
        image, laws = figure.subplots(1, 2)
        draw_image(image, self._mean, "posterior mean: click, or draw a loop")
        image.set_autoscale_on(False)
        return image, laws

    def _mark(self, axes: Any) -> Any:
        return axes.imshow(np.where(self.mask, 1, np.nan), cmap="Oranges", vmin=0, vmax=1.5, alpha=0.75)

    def _where(self, event: MouseEvent) -> tuple[float, float]:
        return event.xdata or 0.0, event.ydata or 0.0

    def _press(self, event: MouseEvent) -> None:
        self._points = [self._where(event)] if event.inaxes is self.axes else []

    def _move(self, event: MouseEvent) -> None:
        if self._points and event.inaxes is self.axes:
            self._points.append(self._where(event))
            self._trace.set_data(*np.transpose(self._points))
            self.live.repaint([self._trace], False)

    def _release(self, _: object) -> None:
        points, self._points = self._points, []
        if points:
            centres = np.indices(self.scan.shape)[::-1].reshape(2, -1).T
            inside = Path(points).contains_points(centres).reshape(self.scan.shape)
            self._trace.set_data([], [])
            self.choose(inside if inside.any() else np.rint(points[0][::-1]).astype(int))
