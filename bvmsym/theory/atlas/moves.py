"""Moving two entries of x0, q or x_true: the atlas of that plane, and the nearest tie in it."""

from collections.abc import Mapping
from fractions import Fraction
from typing import Any

import numpy as np
import sympy

from bvmsym.algebra.cones.hull import Hull, Vector
from bvmsym.errors import InputError
from bvmsym.model.description import build, prior_factors
from bvmsym.theory.atlas.chart import Chart, chart

Point = tuple[Fraction, Fraction]


def entries_of(problem: Mapping[str, Any], name: str) -> list[Any] | None:
    """x_true, x0 or q, from a problem's description, with one for each unknown."""
    holders = (
        part for part in (problem, *prior_factors(problem.get("prior"))) if isinstance(part, Mapping) and name in part
    )
    found = next((part[name] for part in holders), None)
    return found and found * (len(problem["A"][0]) // len(found))


def with_entries(problem: Mapping[str, Any], name: str, plane: tuple[int, int], values: Any) -> dict[str, Any]:
    moved, factors = list(entries_of(problem, name) or ()), list(prior_factors(problem.get("prior")))
    moved[plane[0]], moved[plane[1]] = values
    if name == "x_true":
        return {**problem, name: moved}
    k = next(k for k, factor in enumerate(factors) if isinstance(factor, Mapping) and name in factor)
    factors[k] = {**factors[k], name: moved}
    return {**problem, "prior": factors if len(factors) > 1 else factors[0]}


def plane_chart(problem: Mapping[str, Any], name: str, plane: tuple[int, int]) -> Chart:
    if "gamma" in problem:
        raise InputError("A fixed prior has one case wherever its centre lies, and so no atlas.")
    varied = with_entries(problem, name, plane, sympy.symbols("a b"))
    return chart(build(varied), varied.get("x_true"), None, varied.get("y_exact"))


def snapped(point: Any, reach: float, atlas: Chart | None) -> Point:
    """A vertex of the atlas within reach, or else a whole-number point, an edge, or a round decimal."""
    step = Fraction(10) ** int(np.floor(np.log10(reach))) / (1 if reach / 10 ** np.floor(np.log10(reach)) > 3 else 2)
    x, y = (round(Fraction(float(value)) / step) * step for value in point)
    hulls = [] if atlas is None else [case.cells[0].hull for case in atlas.cases if case.cells[0].reason is None]
    vertices = [_vertex(ray) for hull in hulls for ray, _ in hull.rays if ray[-1]]
    edges = [_on_edge(form, edge, (x, y)) for hull in hulls for form, edge in hull.facets.items() if any(form[:2])]

    def is_allowed(candidate: Point) -> bool:
        return (
            atlas is None or atlas.cases[atlas.index(dict(zip("ab", candidate, strict=True)))].cells[0].reason is None
        )

    def nearest(candidates: list[Any]) -> tuple[float, Point]:
        allowed = (candidate for candidate in candidates if candidate is not None and is_allowed(candidate))
        return min(
            ((float(np.hypot(*np.subtract(np.array(c, dtype=float), point))), c) for c in allowed),
            default=(np.inf, (x, y)),
        )

    whole = [(Fraction(round(x)), Fraction(round(y)))] if step < 1 else []
    for candidates in (vertices, whole, edges):
        if (found := nearest(candidates))[0] <= reach:
            return found[1]
    return x, y


def _vertex(ray: Vector) -> Point:
    return Fraction(ray[0], ray[2]), Fraction(ray[1], ray[2])


def _on_edge(form: Vector, edge: Hull, point: Point) -> Point | None:
    """The point, moved along one axis onto the edge, so that its other entry stays round."""
    a, b, c = form
    x, y = (
        (Fraction(-(b * point[1] + c), a), point[1])
        if abs(a) > abs(b)
        else (point[0], Fraction(-(a * point[0] + c), b))
    )
    return (x, y) if all(f[0] * x + f[1] * y + f[2] >= 0 for f in edge.forms) else None
