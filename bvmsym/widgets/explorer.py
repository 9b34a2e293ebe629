"""The explorer: one state, and linked views of it."""

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache, partial
from html import escape
from itertools import combinations
from typing import Any

import numpy as np

from bvmsym.api.derivation import Derivation
from bvmsym.arrays import Array
from bvmsym.errors import BvmError, InputError
from bvmsym.frozen import extended
from bvmsym.present import worked
from bvmsym.present.documents.apart import LIMIT, apart
from bvmsym.present.documents.document import Document
from bvmsym.present.documents.numbers import rounded
from bvmsym.present.documents.values import lowered
from bvmsym.present.printers.html import to_html
from bvmsym.present.printers.panels import CAPTIONS, distance_line, panel
from bvmsym.present.scenes.comparison import comparison_scenes
from bvmsym.present.scenes.geometry import geometry_scene, widened
from bvmsym.present.scenes.magnified import magnified_scene
from bvmsym.present.scenes.marks import SCALE_COLOURS, Scene
from bvmsym.theory import derivation as theory
from bvmsym.theory.blocks import Block
from bvmsym.widgets.controls import button, choice, row, slider, tick
from bvmsym.widgets.dragging import moved, plane_atlas, varied
from bvmsym.widgets.form import Form
from bvmsym.widgets.live import Live, alert, described
from bvmsym.widgets.presets import TITLES, preset
from bvmsym.widgets.state import State

PICTURES = {**CAPTIONS, "atlas": "Every case, at c = 0"}
VIEWS = (*PICTURES, "solution")
OWN = "your own"
STALE = "Until that is mended, the results below are those of the last problem that could be read."


class Explorer(Live):
    """`derivation` is that of the problem on show, and `python()` the code for it."""

    def __init__(self, state: State, views: Sequence[str]) -> None:
        if not views or set(views) - set(VIEWS):
            raise InputError(f"The views are {list(views)}, but must be some of {', '.join(VIEWS)}.")
        self.state, self._form = state, Form.of(state.problem)
        self._names = [name for name in VIEWS if name in views or (name == "magnified" and "geometry" in views)]
        self._refusal = ""
        """Why the boxes, as they stand, are no problem."""
        self._seen: dict[str, Array] = {}
        """Each picture's last view, which it keeps for as long as it can."""
        self._held: dict[str, Array] | None = None
        """Those at the start of a drag."""
        self._switch: tuple[Mapping[str, str], Mapping[str, str]] | None = None
        """The boxes before and after the last change between a truth and its data."""
        self._step, self._shows_code = "problem", False
        super().__init__()

    @property
    def derivation(self) -> Derivation:
        return extended(Derivation, self.state.derivation)

    def python(self) -> str:
        return self.state.python()

    def _act(self, name: str, value: Any) -> None:
        state = self.state
        if self._refusal and name in ("move", "fixed", "gamma"):
            raise InputError("Mend or undo that entry first.")
        match name:
            case "sigma":
                self.state = replace(state, sigma=10 ** float(value))
            case "c":
                self.state = replace(state, c=float(value))
            case "xi":
                self.state = replace(state, xi=float(value))
            case "plane":
                self.state, self._seen = replace(state, plane=self._planes()[value]), {}
            case "marginal":
                self.state = replace(state, marginal=bool(value))
            case "fixed" | "gamma":
                gamma = f"{10 ** float(value) if name == 'gamma' else state.gamma:.2g}" if value is not False else None
                self._settle(state.with_problem({**state.problem, "gamma": gamma}, state.source))
            case "preset" if value != OWN:
                self._form, self._seen = Form({}), {}
                self._settle(state.with_problem(preset(value)))
            case "move":
                self._move(**value)
            case "revert":
                self._settle(state)
            case "step":
                self._step = value
            case "code":
                self._shows_code = not self._shows_code
            case _ if name != "preset":
                self._edit(name, str(value))

    def _settle(self, state: State) -> None:
        self.state, self._form, self._refusal = state, Form.of(state.problem, self._form), ""

    def _edit(self, name: str, text: str) -> None:
        """A bad entry stays in its box, to be mended, and so does its message."""
        before, self._form = self._form, self._form.edited(name, text, self.state.derivation.model.p)
        if name == "given" and not self._refusal:
            geometry = self.state.derivation.geometry
            same = geometry.truth.y_exact if text == "y_exact" else geometry.solution.x_star.to_sympy()
            self._form = self._form.edited("data", ", ".join(map(str, same)), 0)
            left, self._switch = self._switch, (before.boxes, self._form.boxes)
            if left and left[1] == before.boxes:  # straight back, to the truth that gave these data
                self._form = replace(self._form, boxes=left[0])
        try:
            self.state, self._refusal = self.state.with_problem(self._form.problem()), ""
        except Exception as error:
            self._refusal = described(error)

    def _move(self, picture: str, handle: str, at: Sequence[float], reach: float, done: bool) -> None:
        """While a point is held, its picture is the one that the drag began in, widened to hold it."""
        start = self._held or dict(self._seen)
        self._held = None if done else start
        self._settle(moved(self.state, handle, at, reach))
        self._seen |= {picture: widened(start[picture], np.array(at))} if picture in start else {}

    def _planes(self) -> dict[str, tuple[int, int]]:
        return {f"{i},{j}": (i, j) for i, j in combinations(range(self.state.derivation.model.p), 2)}

    def _scenes(self, name: str) -> list[Scene]:
        state, before, is_held = self.state, self._seen.get(name), self._held is not None
        if name == "comparison":
            scenes = comparison_scenes(state.subject, before=self._seen)
            self._seen |= {scene.x_label: scene.view for scene in scenes}
            return scenes
        if name == "magnified":
            return [magnified_scene(state.subject)]
        if name == "atlas":
            scene = plane_atlas(state, before, is_held)
        else:
            scene = geometry_scene(state.subject, before, is_held, state.data_point)
        self._seen[name] = scene.view
        return [scene]

    def _regions(self) -> list[str]:
        stale = ' class="bvm-stale"' * bool(self._refusal)
        refusal = alert(f"{self._refusal}\n{STALE}", button("revert", "Undo")) if self._refusal else ""
        names = [name for name in self._names if name in PICTURES]
        has_posterior = bool(set(names) & CAPTIONS.keys())
        moves = {"atlas": f' data-moves="{varied(self.state)}"'} if "atlas" in names else {}
        captions = PICTURES | {"atlas": PICTURES["atlas"] + ", no counts" * ("counts" in self.state.problem)}
        pictures = (
            panel(captions[name], partial(self._scenes, name), f'data-picture="{name}"{moves.get(name, "")}')
            for name in names
        )
        return [
            row(choice("preset", "", {**TITLES, OWN: OWN}), *self._form.html()),
            self._settings() if has_posterior else "",
            f'<div{stale}><div class="bvm-pictures">{"".join(pictures)}</div></div>',
            f"<div{stale}>{self._status(has_posterior)}</div>",
            refusal + alert(self.message),
            self._steps(),
            f"<pre>{escape(self.python())}</pre>" if self._shows_code else "",
            f"<div{stale}>{_step_html(self.state.derivation, self._step)}</div>" if "solution" in self._names else "",
        ]

    def _settings(self) -> str:
        derivation = self.state.derivation
        x, play = derivation.model.x, '<button data-play="sigma" title="Send σ to 0">Play</button>'
        strength = slider("gamma", "γ", -1.5, 1, 0.1) if derivation.prior_is_fixed else slider("c", "c", 0, 3, 0.05)
        controls = [slider("sigma", "σ", -7, -0.3, 0.1), play, strength, tick("fixed", "hold γ fixed")]
        controls.append(slider("xi", "noise ξ", -3, 3, 0.1))
        if len(x) > 2:
            planes = {name: f"{x[i]}, {x[j]}" for name, (i, j) in self._planes().items()}
            controls += [choice("plane", "plane", planes), tick("marginal", "marginal")]
        return row(*controls)

    def _status(self, has_posterior: bool) -> str:
        state = self.state
        paper = state.derivation.geometry.construction
        at_zero, positive = paper.verdict(False), paper.verdict(True)
        verdict = at_zero if at_zero == positive else f"{at_zero} for c = 0, {positive} for c > 0"
        parts = [f"True: {_counts('q', paper.faces.dims)}"]
        parts += [f"The paper's: {_counts('p', paper.dims)}"] if paper.applies else []
        parts += [f"Its Theorem 1: <b>{verdict}</b>"]
        parts += ["numerical, not exact"] * (not state.derivation.field.exact) + ["local"] * paper.truth.model.is_local
        path = "held fixed" if state.derivation.prior_is_fixed else "= √(σ/c)" if state.c else "= ∛σ, so that c = 0"
        measured = [f"γ = {rounded(state.gamma, 2)} {path}", distance_line(state.subject)] if has_posterior else []
        return "".join(row(*(f"<span>{part}</span>" for part in own)) for own in (measured, parts))

    def _steps(self) -> str:
        """The answer comes last here, so that a class can work towards it."""
        code = button("code", "Hide the Python" if self._shows_code else "Python")
        if "solution" not in self._names:
            return row(code)
        steps = _steps_of(self.state.derivation)
        names = list(steps)
        self._step = self._step if self._step in steps else "problem"
        k = names.index(self._step)
        titles = {name: f"{j}. {step.heading}".replace("$", "") for j, (name, step) in enumerate(steps.items(), 1)}
        back, forward = names[max(k - 1, 0)], names[min(k + 1, len(names) - 1)]
        turns = button("step", "Back", back, k > 0) + button("step", "Next step", forward, forward != self._step)
        return row(turns, choice("step", "", titles | {"answer": "Answer"}), code)

    def _values(self) -> dict[str, Any]:
        state = self.state
        chosen = OWN if self._refusal else next((name for name in TITLES if preset(name) == state.problem), OWN)
        sliders = {"sigma": math.log10(state.sigma), "gamma": math.log10(state.gamma), "c": state.c, "xi": state.xi}
        readouts = {f"{name}:text": rounded(getattr(state, name), 3 if name == "c" else 2) for name in sliders}
        others = {"fixed": state.derivation.prior_is_fixed, "marginal": state.marginal, "step": self._step}
        return {
            **self._form.boxes,
            **sliders,
            **readouts,
            **others,
            "preset": chosen,
            "plane": "{},{}".format(*state.plane),
        }

    def _still(self) -> bytes | str:
        from bvmsym.present.figures.scenes import side_by_side

        columns = []
        for name in (name for name in self._names if name in PICTURES):
            with suppress(BvmError):
                columns.append(self._scenes(name))
        title = f"σ = {rounded(self.state.sigma, 2)}, γ = {rounded(self.state.gamma, 2)}"
        return side_by_side(columns, title)._repr_png_() if columns else self.derivation.to_text()


def _counts(letter: str, dims: Sequence[int]) -> str:
    return " ".join(
        f'<span title="scale {k.label()}" style="border-bottom:3px solid {SCALE_COLOURS[k]}">'
        f"{letter}{lowered(k)} = {dims[k]}</span>"
        for k in Block
    )


@lru_cache(maxsize=2)
def _steps_of(derivation: theory.Derivation) -> dict[str, worked.Step]:
    return {step.name: step for step in (*worked.steps(derivation), worked.answer_step())}


@lru_cache(maxsize=2)
def _step_html(derivation: theory.Derivation, name: str) -> str:
    return to_html(apart(Document("", [worked.section(derivation, _steps_of(derivation)[name], "")]), LIMIT))
