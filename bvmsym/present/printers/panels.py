"""One problem's pictures as HTML, for the explorer and for a page."""

from collections.abc import Callable, Iterable, Iterator
from html import escape

from bvmsym.errors import BvmError
from bvmsym.present.documents.numbers import rounded
from bvmsym.present.printers.svg import SIDE, to_svg
from bvmsym.present.scenes.comparison import comparison_scenes, distances
from bvmsym.present.scenes.geometry import geometry_scene
from bvmsym.present.scenes.magnified import magnified_scene
from bvmsym.present.scenes.marks import Scene
from bvmsym.present.scenes.subject import Subject

CAPTIONS = {"geometry": "The unknowns", "magnified": "Magnified", "comparison": "One at a time"}
STRIP = 52  # the height of one of two densities


def panel(caption: str, draw: Callable[[], list[Scene]], attributes: str = "") -> str:
    """A picture that cannot be drawn says why."""
    try:
        scenes = draw()
    except BvmError as refusal:
        inside = f"<p>{escape(str(refusal).partition(chr(10))[0])}</p>"
    else:
        inside = "".join(to_svg(scene, SIDE if len(scenes) == 1 else STRIP, attributes) for scene in scenes)
    return f"<figure><figcaption>{escape(caption)}</figcaption>{inside}</figure>"


def distance_line(subject: Subject) -> str:
    try:
        text = "; ".join(distances(subject))
    except BvmError as refusal:
        text = str(refusal).partition("\n")[0]
    return escape(text[0].upper() + text[1:])


def frames(subjects: Iterable[Subject], has_plane: bool) -> Iterator[str]:
    """The axes hold still from each to the next, where they can."""
    views: dict = {}

    def kept(scenes: list[Scene]) -> list[Scene]:
        views.update((scene.x_label, scene.view) for scene in scenes)
        views.update(("geometry", scene.view) for scene in scenes if scene.is_square)
        return scenes

    for subject in subjects:
        draws = {
            "geometry": lambda own=subject: kept([geometry_scene(own, views.get("geometry"))]),
            "magnified": lambda own=subject: [magnified_scene(own)],
            "comparison": lambda own=subject: kept(comparison_scenes(own, before=views)),
        }
        shown = ["geometry"] * has_plane + ["magnified"] * (subject.derivation.geometry.faces.dimension > 1)
        pictures = "".join(panel(CAPTIONS[name], draws[name]) for name in (*shown, "comparison"))
        scales = f"σ = {rounded(subject.sigma, 2)} and γ = {rounded(subject.gamma, 2)}, with exact data."
        yield f'<p>{scales} {distance_line(subject)}.</p><div class="bvm-pictures">{pictures}</div>'
