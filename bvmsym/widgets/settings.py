"""The sliders for σ, γ or c and the data, the play button, and the choice of plane."""

import math
from collections.abc import Callable
from itertools import combinations

import ipywidgets as ipw
from traitlets import Bunch

from bvmsym.widgets.parts import FIT, row, sized
from bvmsym.widgets.state import PATHS, State

STEP = 0.1  # decades of σ
LARGEST, SMALLEST = -0.3, -7


class Settings:
    def __init__(self, state: State, changed: Callable[..., None]) -> None:
        self._changed, self._quiet = changed, False

        def slider(name: str, value: float, low: float, high: float) -> ipw.FloatLogSlider:
            return ipw.FloatLogSlider(
                value,
                min=low,
                max=high,
                step=STEP,
                description=name,
                readout_format=".2g",
                style=FIT,
                layout=sized(250),
            )

        self.sigma = slider("σ", state.sigma, SMALLEST, LARGEST)
        self.c, self.gamma = slider("c", state.c, -2, 1), slider("γ", state.fixed_gamma, -2, 1)
        self.xi = ipw.FloatSlider(
            state.xi, min=-3, max=3, step=0.1, description="data ξ", readout_format=".1f", style=FIT, layout=sized(250)
        )
        self.path = ipw.Dropdown(options=PATHS, value=state.path, layout=sized(115))
        self.play = ipw.Play(
            _frame(state.sigma), min=0, max=_frame(10**SMALLEST), interval=160, show_repeat=False, tooltip="Send σ to 0"
        )
        self.plane = ipw.Dropdown(description="plane", style=FIT, layout=sized(130))
        self.marginal = ipw.Dropdown(options={"slice": False, "marginal": True}, layout=sized(90))
        fields = {
            "sigma": self.sigma,
            "c": self.c,
            "fixed_gamma": self.gamma,
            "xi": self.xi,
            "path": self.path,
            "plane": self.plane,
            "marginal": self.marginal,
        }
        for name, widget in fields.items():
            widget.observe(lambda change, name=name: None if self._quiet else changed(**{name: change["new"]}), "value")
        self.play.observe(self._played, "value")
        self._fields = fields
        self.box = ipw.VBox(
            [
                row(self.sigma, self.play),
                row(self.c, self.gamma, self.path),
                row(self.xi),
                row(self.plane, self.marginal),
            ]
        )

    def show(self, state: State) -> None:
        self._quiet, x = True, state.derivation.model.x
        planes = tuple((f"{x[i]}, {x[j]}", (i, j)) for i, j in combinations(range(len(x)), 2))
        if self.plane.options != planes:
            self.plane.options = planes
        for name, widget in self._fields.items():
            widget.value = getattr(state, name)
        if not self.play.playing:
            self.play.value = _frame(state.sigma)
        for widget, shown in (
            (self.c, state.path == "c"),
            (self.gamma, state.path == "fixed"),
            (self.plane, len(x) > 2),
            (self.marginal, len(x) > 2),
        ):
            widget.layout.display = None if shown else "none"
        self._quiet = False

    def _played(self, change: Bunch) -> None:
        if not self._quiet:
            self.sigma.value = 10 ** (LARGEST - STEP * change["new"])


def _frame(sigma: float) -> int:
    return round((LARGEST - math.log10(sigma)) / STEP)
