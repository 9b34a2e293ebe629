"""The explorer: one state, and linked views of it."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from html import escape
from typing import Any

import ipywidgets as ipw
from matplotlib.figure import Figure

from bvmsym.api.derivation import Derivation
from bvmsym.errors import InputError
from bvmsym.frozen import extended
from bvmsym.present.documents.values import lowered
from bvmsym.present.figures.comparison import ComparisonView
from bvmsym.present.figures.geometry import GeometryView
from bvmsym.present.figures.style import SCALE_COLOURS, new_figure
from bvmsym.theory.blocks import Block
from bvmsym.widgets.inputs import Inputs
from bvmsym.widgets.pacing import Pacer
from bvmsym.widgets.parts import Message, Pictured, row, sized
from bvmsym.widgets.settings import Settings
from bvmsym.widgets.state import State
from bvmsym.widgets.views import VIEWS


class Explorer(Pictured):
    """`derivation` is that of the problem on show, and `python()` the code for it."""

    def __init__(self, state: State, views: Sequence[str]) -> None:
        if not views or set(views) - VIEWS.keys():
            raise InputError(f"The views are {list(views)}, but must be some of {', '.join(VIEWS)}.")
        self.state = self._good = state
        self.message, self.status, self._pacer = Message(), ipw.HTML(layout=ipw.Layout(flex="1 1 auto")), Pacer()
        self.inputs, self.settings = Inputs(self._propose), Settings(state, self._set)
        self.views = {name: VIEWS[name](self._propose) for name in views}
        self._jobs = {view: partial(self._show, view) for view in self.views.values()}
        self._wanted: Callable[[], dict[str, Any]] | None = None
        self.code = ipw.Textarea(rows=12, layout=sized("98%", display="none"))
        self.show_code = ipw.ToggleButton(description="Python", tooltip="The code for this state", layout=sized(80))
        self.show_code.observe(lambda _: self._describe(), "value")
        pictures = [view.box for name, view in self.views.items() if name != "solution"]
        below = [self.settings.box] * bool({"geometry", "comparison"} & set(views))
        below += [view.box for name, view in self.views.items() if name == "solution"]
        super().__init__(
            [self.inputs.box, row(self.status, self.show_code), self.message, self.code, row(*pictures), row(*below)]
        )
        self._request(None)
        self._pacer.finish()

    @property
    def derivation(self) -> Derivation:
        self._pacer.finish()
        return extended(Derivation, self.state.derivation)

    def python(self) -> str:
        self._pacer.finish()
        return self.state.python()

    def picture(self) -> Figure:
        figure, scene = new_figure(8.6, 3.9), self.state.scene
        left, right = figure.subfigures(1, 2, squeeze=False)[0]
        GeometryView(left.add_subplot()).update(scene)
        ComparisonView(right).update(scene)
        return figure

    def _set(self, **settings: Any) -> None:
        self.state, self.message.value = replace(self.state, **settings), ""
        self._request(None)

    def _propose(self, problem: Callable[[], dict[str, Any]] | None, first: Any = None) -> None:
        """The problem is read and derived only when its turn comes, so that a fast drag costs one derivation."""
        self._wanted, self.message.value = problem or self._wanted, ""
        self._request(first)

    def _request(self, first: Any) -> None:
        order = sorted(self._jobs, key=lambda view: view is not first)
        self._pacer.request([*(self._jobs[view] for view in order), self._describe])

    def _show(self, view: Any) -> None:
        wanted, self._wanted = self._wanted, None
        with self.message.catching():
            if wanted is not None:
                self.state = self.state.with_problem(wanted())
        with self.message.catching():
            try:
                view.show(self.state)
            except Exception:
                if self.state is not self._good:
                    self.state = self._good
                    self._request(view)
                raise

    def _describe(self) -> None:
        """Runs after the views, so the state is now known to be good. A bad entry stays in its box, to be mended."""
        state = self.state
        if state.problem is not self._good.problem or not self.status.value:
            self.inputs.show(state.problem)
        self._good = state
        self.settings.show(state)
        self.status.value = _status(state)
        self.code.layout.display = None if self.show_code.value else "none"
        self.code.value = state.python() if self.show_code.value else ""


def _status(state: State) -> str:
    paper = state.derivation.geometry.construction

    def counts(letter: str, dims: Sequence[int]) -> str:
        style = "border-bottom:3px solid {};padding:0 3px"
        return " ".join(
            f'<span title="scale {k.label()}" style="{style.format(SCALE_COLOURS[k])}">'
            f"{letter}{lowered(k)} = {dims[k]}</span>"
            for k in Block
        )

    verdicts = paper.verdict(False), paper.verdict(True)
    verdict = verdicts[0] if len(set(verdicts)) == 1 else f"{verdicts[0]} for c = 0, {verdicts[1]} for c > 0"
    parts = [f"Paper: {counts('p', paper.dims)}"] if paper.applies else []
    parts += [
        f"True: {counts('q', paper.faces.dims)}",
        f"Theorem 1: <b>{escape(verdict)}</b>",
        f"γ = {state.gamma:.2g}",
    ]
    parts += ["numerical, not exact"] * (not state.derivation.field.exact)
    parts += ["local"] * paper.truth.model.is_local
    return " &emsp; ".join(parts)
