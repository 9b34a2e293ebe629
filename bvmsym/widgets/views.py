"""The explorer's views. Each has a `box`, and a `show` that brings it up to a state."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import ipywidgets as ipw
import numpy as np
from matplotlib.backend_bases import MouseEvent

from bvmsym.errors import BvmError
from bvmsym.inputs.table import Table
from bvmsym.present import worked
from bvmsym.present.documents.apart import LIMIT, apart
from bvmsym.present.documents.document import Document
from bvmsym.present.figures.atlas import PlaneAtlasView
from bvmsym.present.figures.comparison import ComparisonView
from bvmsym.present.figures.geometry import GeometryView, marked_points
from bvmsym.present.printers.html import to_html
from bvmsym.theory.atlas.chart import Chart
from bvmsym.theory.atlas.moves import entries_of, plane_chart, snapped, with_entries
from bvmsym.widgets.canvas import Live
from bvmsym.widgets.parts import row, sized
from bvmsym.widgets.state import State

SIDE = 310
GRAB, SNAP = 14, 7  # pixels
Propose = Callable[[Callable[[], dict[str, Any]] | None, Any], None]
"""Takes a function that gives a new problem, if there is one, and the view to repaint first."""


class Dragging:
    """Moves x0, q or x_true with the mouse, snapping to the ties of that point's own atlas."""

    live: Live
    state: State

    def __init__(self, propose: Propose) -> None:
        self.live, self._propose = Live(SIDE + 10, SIDE), propose
        self.axes, self.box = self.live.figure.add_subplot(), self.live.canvas
        self.held: str | None = None
        self._ties: Chart | None = None
        for name, handler in (
            ("button_press", self._press),
            ("motion_notify", self._move),
            ("button_release", self._release),
        ):
            self.live.canvas.mpl_connect(f"{name}_event", handler)

    def grabbed(self, event: MouseEvent) -> str | None:
        raise NotImplementedError

    def _press(self, event: MouseEvent) -> None:
        self.held, self._ties = self.grabbed(event) if event.inaxes is self.axes else None, None
        if self.held is not None:
            with suppress(BvmError):  # without an atlas there are only round numbers to snap to
                self._ties = plane_chart(self.state.problem, self.held, self.state.plane)

    def _move(self, event: MouseEvent) -> None:
        name = self.held
        if name is not None and event.inaxes is self.axes:
            reach = SNAP * self.live.canvas.device_pixel_ratio * np.ptp(self.axes.get_xlim()) / self.axes.bbox.width
            problem, plane = self.state.problem, self.state.plane
            self._propose(
                lambda: with_entries(problem, name, plane, snapped((event.xdata, event.ydata), reach, self._ties)), self
            )

    def _release(self, _: object) -> None:
        self.held = None


class Geometry(Dragging):
    def __init__(self, propose: Propose) -> None:
        super().__init__(propose)
        self.view = GeometryView(self.axes)

    def show(self, state: State) -> None:
        self.state = state
        self.live.repaint(self.view.moving, self.view.update(state.scene, hold=self.held is not None))

    def grabbed(self, event: MouseEvent) -> str | None:
        points = marked_points(self.state.scene)
        gaps = {
            name: np.hypot(*(self.axes.transData.transform(points[name]) - (event.x, event.y)))
            for name in ("x0", "x_true")
            if name in points
        }
        name = min(gaps, key=gaps.__getitem__)
        return name if gaps[name] <= GRAB * self.live.canvas.device_pixel_ratio else None


class Atlas(Dragging):
    """Over x0, or q, or else x_true, with everything else as it stands."""

    def __init__(self, propose: Propose) -> None:
        super().__init__(propose)
        self.view, self._key = PlaneAtlasView(self.axes), ()
        self.varied: str | None = None

    def show(self, state: State) -> None:
        self.state, problem = state, state.problem
        name = next(name for name in ("x0", "q", "x_true") if entries_of(problem, name))
        point = Table(name, entries_of(problem, name), 1).floats[list(state.plane)]
        key: Any = with_entries(problem, name, state.plane, "ab"), state.plane
        redrawn = key != self._key or not (self.held or self.view.holds(point))
        if redrawn:
            self._key, self.varied = key, name
            try:
                self.view.draw(plane_chart(problem, name, state.plane), name, state.plane, point)
            except BvmError as error:
                self.view.explain(str(error).partition("\n")[0])
                self.varied = None
        if redrawn or not np.array_equal(self.view.point.get_xydata(), [point]):
            self.view.point.set_data(*point[:, None])
            self.live.repaint([self.view.point], redrawn)

    def grabbed(self, event: MouseEvent) -> str | None:
        return self.varied

    def _press(self, event: MouseEvent) -> None:
        super()._press(event)
        self._move(event)


class Comparison:
    def __init__(self, propose: Propose) -> None:
        self.live = Live(SIDE + 30, SIDE)
        self.view, self.box = ComparisonView(self.live.figure), self.live.canvas

    def show(self, state: State) -> None:
        self.live.repaint(self.view.moving, self.view.update(state.scene))


class Solution:
    """The worked solution, one step at a time. The answer comes last here, so that a class can work towards it."""

    def __init__(self, propose: Propose) -> None:
        self.step = ipw.Dropdown(options=[("1. The problem", "problem")], layout=sized(250))
        self.back, self.next = (ipw.Button(description=text, layout=sized(90)) for text in ("Back", "Next step"))
        self.text = ipw.HTMLMath(layout=ipw.Layout(max_height="175px", overflow="auto"))
        self.box = ipw.VBox(
            [row(self.back, self.next, self.step), self.text], layout=ipw.Layout(flex="1 1 560px", min_width="0")
        )
        self.back.on_click(lambda _: setattr(self.step, "index", max(self.step.index - 1, 0)))
        self.next.on_click(lambda _: setattr(self.step, "index", min(self.step.index + 1, len(self.step.options) - 1)))
        self._moved = lambda _: propose(None, self)
        self.step.observe(self._moved, "value")
        self._shown: tuple[Any, ...] = ()

    def show(self, state: State) -> None:
        if self._shown == (state.derivation, self.step.value):
            return
        steps = {step.name: step for step in (*worked.steps(state.derivation), worked.answer_step())}
        names = [(f"{k}. {step.heading}".replace("$", ""), name) for k, (name, step) in enumerate(steps.items(), 1)]
        name = self.step.value if self.step.value in steps else "problem"
        self._shown = state.derivation, name
        self.step.unobserve(self._moved, "value")
        self.step.options = [*names[:-1], ("Answer", "answer")]
        self.step.value = name
        self.step.observe(self._moved, "value")
        section = worked.section(state.derivation, steps[name], "")
        self.text.value = to_html(apart(Document("", [section]), LIMIT))


VIEWS: dict[str, Any] = {"geometry": Geometry, "comparison": Comparison, "atlas": Atlas, "solution": Solution}
