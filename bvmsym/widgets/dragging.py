"""What a moved point does to the explorer's problem, and the atlas in which it moves."""

import json
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from functools import lru_cache

import numpy as np

from bvmsym.arrays import Array
from bvmsym.errors import BvmError, InputError, OutsideDomainError
from bvmsym.inputs.table import Table
from bvmsym.present.atlas import case_law
from bvmsym.present.scenes.atlas import atlas_scene, default_view
from bvmsym.present.scenes.geometry import NOTATION, POINTS
from bvmsym.present.scenes.marks import Dot, Entry, Scene, name_text
from bvmsym.theory.atlas.chart import Chart
from bvmsym.theory.atlas.moves import entries_of, plane_chart, snapped, with_entries
from bvmsym.widgets.presets import Problem
from bvmsym.widgets.state import State

NAMES = {"x0": "x₀", "q": "q", "x_true": "the truth"}
KEY_WIDTH, KEY_LINES = 36, 6


def moved(state: State, name: str, point: Sequence[float], reach: float) -> State:
    """It snaps to the ties of its own atlas. A truth that leaves the domain stays on as the data that it would give."""
    problem = state.problem
    if name == "x_true" and name not in problem:
        problem = {key: value for key, value in problem.items() if key != "y_exact"}
        problem["x_true"] = [
            str(Fraction(value).limit_denominator(1000)) for value in np.ravel(np.asarray(state.data_point))
        ]
    chart = _chart(problem, name, state.plane)
    problem = with_entries(problem, name, state.plane, snapped(point, reach, None if isinstance(chart, str) else chart))
    try:
        return state.with_problem(problem, None if name == "x_true" else state.source)
    except OutsideDomainError:
        model = state.derivation.model
        if name != "x_true" or not model.noise.mean.is_Symbol:
            raise
    source = Table(name, problem.pop(name), 1)
    y = model.A * source.to_sympy() + model.tables["offset"].to_sympy()
    return state.with_problem({**problem, "y_exact": list(y)}, source.floats)


def _chart(problem: Problem, name: str, plane: tuple[int, int]) -> Chart | str:
    """Or the reason that there is none. It is the same wherever the point lies."""
    return _stored_chart(json.dumps(with_entries(problem, name, plane, (0, 0)), sort_keys=True), name, plane)


@lru_cache(maxsize=8)
def _stored_chart(problem: str, name: str, plane: tuple[int, int]) -> Chart | str:
    try:
        return plane_chart(json.loads(problem), name, plane)
    except BvmError as refusal:
        return str(refusal)


def varied(state: State) -> str | None:
    """What the atlas is over: the first point that has one, or else the first."""
    names = [name for name in NAMES if entries_of(state.problem, name)]
    charted = (name for name in names if not isinstance(_chart(state.problem, name, state.plane), str))
    return next(charted, names[0] if names else None)


def plane_atlas(state: State, before: Array | None, is_held: bool) -> Scene:
    """With the current point on it, and everything else as it stands."""
    if (name := varied(state)) is None:
        raise InputError("This problem has no x₀ or truth to vary.")
    if isinstance(chart := _chart(state.problem, name, state.plane), str):
        raise InputError(chart)
    point = Table(name, entries_of(state.problem, name), 1).floats[list(state.plane)]
    wanted = default_view(chart, point.tolist())
    view = wanted.mean(axis=1, keepdims=True) + np.array([-0.55, 0.55]) * np.ptp(wanted, axis=1).max()
    if before is not None:
        inside = ((before[:, 0] < point) & (point < before[:, 1])).all()
        view = before if is_held or (inside and 1 / 3 < np.ptp(before[0]) / np.ptp(view[0]) < 3) else view
    scene = _map(chart, *view.ravel().tolist())
    x, y = (f"{NAMES[name]} for {name_text(state.derivation.model.x[k], NOTATION)}" for k in state.plane)
    values = (Fraction(value).limit_denominator(10**9) for value in point)
    key = _shortened(scene.key, case_law(chart.cases[chart.index(dict(zip("ab", values, strict=True)))]))
    dot = Dot(point, POINTS.get(name, POINTS["x0"])[1], handle=name)
    return replace(scene, marks=[*scene.marks, dot], x_label=x, y_label=y, key=key, is_square=True)


def _shortened(key: Sequence[Entry], current: str) -> list[Entry]:
    """A long key would push the results off the screen. The current case always stays."""
    ranked = sorted(key, key=lambda entry: entry.text != current)
    lines = np.cumsum([-(-len(entry.text) // KEY_WIDTH) for entry in ranked])
    kept = {entry.text for entry in ranked[: max(1, (lines <= KEY_LINES).sum())]}
    rest = [Entry(f"and {len(key) - len(kept)} more")] * (len(kept) < len(key))
    return [*(entry for entry in key if entry.text in kept), *rest]


@lru_cache(maxsize=4)
def _map(chart: Chart, *ends: float) -> Scene:
    return atlas_scene(chart, np.reshape(ends, (2, 2)), numbered=False)
