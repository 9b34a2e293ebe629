"""A live canvas that repaints only what moves."""

from collections.abc import Sequence
from typing import Any

from ipympl.backend_nbagg import Canvas, FigureManager
from matplotlib.artist import Artist
from matplotlib.figure import Figure

DPI = 96


class Live:
    """A figure on an ipympl canvas, with no pyplot and no magic."""

    def __init__(self, width: int, height: int) -> None:
        """In pixels."""
        self.figure = Figure(figsize=(width / DPI, height / DPI), dpi=DPI, layout="constrained")
        self.canvas = Canvas(self.figure)
        FigureManager(self.canvas, 0)
        self.canvas.toolbar_visible = self.canvas.header_visible = self.canvas.footer_visible = False
        self.canvas.resizable = self.canvas.capture_scroll = False
        self.canvas.layout.margin = "0"
        self.canvas.syncing_data_url = False  # the browser cannot read a picture stored before the canvas is shown
        self._moving: Sequence[Artist] = ()
        self._background: Any = None
        self.canvas.mpl_connect("draw_event", self._after_draw)

    def repaint(self, moving: Sequence[Artist], everything: bool) -> None:
        """Send the picture at once. Asking the browser to ask for it would cost a round trip."""
        self._moving = moving
        for artist in moving:
            artist.set_animated(True)
        if everything or self._background is None:
            self.canvas.draw()
        else:
            self.canvas.restore_region(self._background)
            self._paint()
            self.canvas.blit()

    def _after_draw(self, event: object) -> None:
        if not self.canvas.is_saving():
            self._background = self.canvas.copy_from_bbox(self.figure.bbox)
            self._paint()

    def _paint(self) -> None:
        for artist in self._moving:
            self.figure.draw_artist(artist)
