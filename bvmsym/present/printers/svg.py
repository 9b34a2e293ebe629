"""Scenes as SVG, which takes its size and its colours from the page."""

import base64
import io
import math
import zlib
from collections.abc import Iterator, Sequence
from html import escape

import numpy as np

from bvmsym.arrays import Array
from bvmsym.present.scenes.marks import BLANK, INK, Area, Arrow, Curve, Dot, Entry, Label, Mark, Pixels, Scene

WIDTH, LEFT, RIGHT, TOP, BOTTOM = 226, 34, 6, 4, 28
SIDE = WIDTH - LEFT - RIGHT
THEMED = {INK: "currentColor", BLANK: "var(--bvm-page)"}
SHAPES = {
    "circle": "M-.5 0a.5 .5 0 1 0 1 0a.5 .5 0 1 0-1 0Z",
    "square": "M-.45-.45h.9v.9h-.9Z",
    "star": "M0-.7L.16-.22H.67L.26.08L.41.57L0 .27L-.41.57L-.26.08L-.67-.22H-.16Z",
}
FAR = 1e4  # pixels, past which a browser may not draw a path


def to_svg(scene: Scene, height: int = SIDE, attributes: str = "") -> str:
    """With its key below it. `height` is that of the axes, where their width is `SIDE`."""
    left = LEFT if scene.y_label is not None else RIGHT
    canvas = _Canvas(scene.view, np.array([left, TOP, WIDTH - left - RIGHT, height]))
    x, y, width, _ = box = canvas.box.tolist()
    inner = "".join(canvas.mark(mark) for mark in scene.marks if not isinstance(mark, Dot | Label))
    above = "".join(canvas.mark(mark) for mark in scene.marks if isinstance(mark, Dot | Label))
    described = escape(" against ".join(filter(None, (scene.y_label or "density", scene.x_label))))
    return (
        f'<svg viewBox="0 0 {WIDTH} {TOP + height + BOTTOM}" role="group" aria-label="{described}" {attributes} '
        f'data-view="{_listed(scene.view.ravel().tolist())}" data-box="{_listed(box)}">'
        f'<svg x="{x}" y="{y}" width="{width}" height="{height}" viewBox="{_listed(box)}">{inner}</svg>'
        f"{''.join(canvas.axes(scene))}{above}</svg>{_key(scene.key)}"
    )


def _listed(values: Sequence[float]) -> str:
    return " ".join(map(repr, values))


def _paint(mark: Area | Curve | Dot) -> str:
    colour = THEMED.get(mark.colour, mark.colour)
    if isinstance(mark, Area):
        return f'style="fill:{colour};fill-opacity:{mark.opacity};stroke:{colour};stroke-width:{mark.edge}"'
    if isinstance(mark, Curve):
        return f'style="fill:none;stroke:{colour};stroke-width:{mark.width}{";stroke-dasharray:4 3" * mark.is_dashed}"'
    return f'style="fill:{colour};stroke:currentColor;stroke-width:.12"'


def _dot(mark: Dot) -> str:
    return f'<path d="{SHAPES[mark.shape]}" transform="scale({mark.size})" {_paint(mark)}/>'


def _key(entries: Sequence[Entry]) -> str:
    def sample(like: Area | Curve | Dot | None) -> str:
        if like is None:
            return ""
        path = "M-8 0H8" if isinstance(like, Curve) else "M-8-4H8V4H-8Z"
        drawn = _dot(like) if isinstance(like, Dot) else f'<path d="{path}" {_paint(like)}/>'
        return f'<svg viewBox="-8 -5 16 10" aria-hidden="true">{drawn}</svg>'

    return f'<ul class="bvm-key">{"".join(f"<li>{sample(own.like)}{escape(own.text)}</li>" for own in entries)}</ul>'


def _ticks(low: float, high: float) -> Array:
    low, high = sorted((low, high))
    power = 10.0 ** math.floor(math.log10((high - low) / 2.5))
    step = power * max(k for k in (1, 2, 5) if k * power <= (high - low) / 2.5 * (1 + 1e-9))
    return np.arange(math.ceil(low / step), math.floor(high / step) + 1) * step


class _Canvas:
    def __init__(self, view: Array, box: Array) -> None:
        self.view, self.box = view, box
        self.gain = box[2:] * (1, -1) / (view[:, 1] - view[:, 0])

    def at(self, points: Array) -> Array:
        return np.asarray((points - self.view[:, 0]) * self.gain + (self.box[0], self.box[1] + self.box[3]))

    def path(self, rings: Sequence[Array], end: str = "Z") -> str:
        parts = []
        for ring in (np.clip(self.at(ring), -FAR, FAR).round(1) for ring in rings if len(ring)):
            kept = ring[np.append(True, (ring[1:] != ring[:-1]).any(axis=1))]
            parts.append("M" + "%g %g " * len(kept) % tuple(kept.ravel().tolist()) + end)
        return "".join(parts)

    def mark(self, mark: Mark) -> str:
        match mark:
            case Area() | Curve():
                path = self.path(mark.rings) if isinstance(mark, Area) else self.path([mark.points], "")
                return self.clipped(f'<path d="{path}" fill-rule="evenodd" {_paint(mark)}/>', mark.clip)
            case Dot():
                x, y = self.at(mark.point)
                moves = f'data-handle="{mark.handle}" data-at="{_listed(mark.point.tolist())}"' * bool(mark.handle)
                reach = '<circle r="11" fill="transparent"/>' * bool(mark.handle)
                return f'<g transform="translate({x:.1f} {y:.1f})" {moves}>{reach}{_dot(mark)}</g>'
            case Arrow():
                (x, y), (dx, dy) = self.at(mark.end), self.at(mark.end) - self.at(mark.start)
                turn = f"translate({x:.1f} {y:.1f}) rotate({math.degrees(math.atan2(dy, dx)):.1f})"
                shape = f"M0 0L-7-3.2V-.9H{-math.hypot(dx, dy):.1f}V.9H-7V3.2Z"
                return f'<path d="{shape}" transform="{turn}" fill="{mark.colour}"/>'
            case Label():
                (x, y), half = self.at(mark.point), 2.6 * len(mark.text)
                ground = f'<path class="bvm-ground" d="M{x - half:.1f} {y:.1f}h{2 * half:.1f}"/>'
                paint = f'class="bvm-label" style="--bvm-own:{THEMED.get(mark.colour, mark.colour)}"'
                line = f'<path class="bvm-leader" d="{self.path([np.array([mark.of, mark.point])], "")}"/>'
                return line * mark.is_far + ground + _text(x, y, mark.text, paint)
            case Pixels():
                return self.image(mark.values)

    def clipped(self, drawn: str, polygon: Array | None) -> str:
        """A clip is named by its own shape, so that two with one name on a page are the same."""
        if polygon is None:
            return drawn
        name = f"bvm-{zlib.crc32((path := self.path([polygon])).encode()):x}"
        return f'<clipPath id="{name}"><path d="{path}"/></clipPath><g clip-path="url(#{name})">{drawn}</g>'

    def image(self, values: Array) -> str:
        from matplotlib.image import imsave

        imsave(file := io.BytesIO(), values, vmin=0, cmap="gray_r", format="png")
        (x, y), (width, height) = self.at(np.array([-0.5, -0.5])), np.abs(self.gain) * values.shape[::-1]
        return (
            f'<image x="{x:.2f}" y="{y:.2f}" width="{width:.2f}" height="{height:.2f}" preserveAspectRatio="none" '
            f'href="data:image/png;base64,{base64.b64encode(file.getvalue()).decode()}"/>'
        )

    def axes(self, scene: Scene) -> Iterator[str]:
        left, top, width, height = self.box.tolist()
        foot, lines = top + height, f"M{left} {top + height}h{width}"
        yield '<g class="bvm-ticks">'
        for tick in _ticks(*self.view[0]).tolist():
            lines += f"M{(x := left + (tick - self.view[0, 0]) * self.gain[0]):.1f} {foot}v3"
            yield _text(x, foot + 9, _number(tick))
        for tick in _ticks(*self.view[1]).tolist() if scene.y_label is not None else ():
            lines += f"M{left} {(y := foot + (tick - self.view[1, 0]) * self.gain[1]):.1f}h-3"
            yield _text(left - 5, y, _number(tick), 'text-anchor="end"')
        yield f'<path d="{lines}{f"M{left} {top}v{height}" * (scene.y_label is not None)}"/></g>'
        yield _text(left + width / 2, foot + 22, scene.x_label)
        if scene.y_label:
            yield _text(-top - height / 2, 5, scene.y_label, 'transform="rotate(-90)"')


def _number(value: float) -> str:
    plain, short = f"{value + 0.0:.6g}", np.format_float_scientific(value, 5, trim="-", exp_digits=1).replace("+", "")
    return (short if len(plain) > max(4, len(short)) else plain).replace("-", "−")


def _text(x: float, y: float, text: str, attributes: str = "") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" {attributes}>{escape(text)}</text>'
