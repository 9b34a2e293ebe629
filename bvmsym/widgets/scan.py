"""Click a pixel or draw a region, and see its posterior against the predicted law."""

from functools import partial
from typing import Any

import numpy as np
from matplotlib.path import Path

from bvmsym.api.tomography import Scan
from bvmsym.frozen import work_out
from bvmsym.present.figures.scenes import side_by_side
from bvmsym.present.printers.html import section_html
from bvmsym.present.printers.panels import panel
from bvmsym.present.scenes.marks import Scene
from bvmsym.present.scenes.scan import image_scene
from bvmsym.widgets.controls import row, tick
from bvmsym.widgets.live import Live, alert


class ScanViewer(Live):
    """`mask` is the chosen region."""

    def __init__(self, scan: Scan) -> None:
        self.scan, self._with_limit = scan, False
        self._mean = np.reshape(np.asarray(scan._sparse.law.mean()), scan.shape)
        self.mask = self._mean == self._mean.max()
        super().__init__()

    def _act(self, name: str, value: Any) -> None:
        if name == "limit":
            self._with_limit = False
            if value:
                work_out(self.scan, "limit")
            self._with_limit = bool(value)
            return
        if name == "loop":
            centres = np.indices(self.scan.shape)[::-1].reshape(2, -1).T
            inside = Path(value).contains_points(centres).reshape(self.scan.shape) if len(value) > 2 else np.False_
            region = inside if inside.any() else self._pixel(value[0])
        else:
            region = self._pixel(value["at"])
        self.mask = self.scan.weights(region).reshape(self.scan.shape) > 0

    def _pixel(self, point: list[float]) -> list[tuple[int, ...]]:
        return [tuple(np.clip(np.rint(point[::-1]), 0, np.array(self.scan.shape) - 1).astype(int).tolist())]

    def _scenes(self, name: str) -> list[Scene]:
        if name == "image":
            return [image_scene(self._mean, self.mask)]
        return [self.scan._laws(self.scan.weights(self.mask), self._with_limit)]

    def _regions(self) -> list[str]:
        image = panel(
            "The posterior mean: click, or draw a loop",
            partial(self._scenes, "image"),
            'data-picture="image" data-loop',
        )
        laws = panel("The region's law", partial(self._scenes, "laws"))
        return [
            row(tick("limit", "Show the limit too, which needs a derivation")) * (self.scan.x_true is not None),
            alert(self.message),
            f'<div class="bvm-pictures" style="max-width:700px">{image}{laws}</div>',
            "".join(map(section_html, self.scan.region(self.mask).document().sections)),
        ]

    def _values(self) -> dict[str, Any]:
        return {"limit": self._with_limit}

    def _still(self) -> bytes:
        return side_by_side([self._scenes("image"), self._scenes("laws")])._repr_png_()
