"""`d.solution`."""

import re
from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from bvmsym.api.numbers import PICTURED
from bvmsym.api.pictures import Pictures
from bvmsym.errors import BvmError, InputError
from bvmsym.inputs.arguments import flag
from bvmsym.inputs.files.saving import check_free, save
from bvmsym.present import worked
from bvmsym.present.documents.document import Document
from bvmsym.present.printers.beamer import to_beamer
from bvmsym.present.shown import Shown
from bvmsym.present.worked.routes import ROUTES

if TYPE_CHECKING:
    from matplotlib.figure import Figure

SIGMA = 0.1  # of the figures


class Solution(Shown):
    """A worked solution, by one route and with some of its sections."""

    def __init__(self, derivation: Pictures, route: str, short: bool, sections: str | Iterable[str] | None) -> None:
        if route not in ROUTES:
            raise InputError(f'The route {route!r} is not known. Use "true", "paper" or "both".')
        self._derivation, self._route, self._short = derivation, route, flag("short", short)
        self._names = None if sections is None else _read_names(sections)
        known = [step.name for step in self._all()]
        for name in (name for name in self._names or () if name not in known):
            raise InputError(f"This solution has no section {name!r}. Its sections are {', '.join(known)}.")
        self.sections: tuple[str, ...] = tuple(name for name in known if self._names is None or name in self._names)
        """The names of those that it holds, in order."""

    def _all(self) -> list[worked.Step]:
        return [worked.answer_step(self._route), *worked.steps(self._derivation.readable, self._route, self._short)]

    def document(self) -> Document:
        chosen = [step for step in self._all() if step.name in self.sections]
        return worked.worked_solution(self._derivation.readable, chosen)

    def to_html(self) -> str:
        """One page: the steps, revealed one at a time, and the pictures with a σ slider."""
        from bvmsym.present.printers.page import to_page

        return to_page(self.document(), list(self._derivation._frames(self._route != "true"))[::-1], stepwise=True)

    def to_beamer(self) -> str:
        """Slides for pdflatex, with one step to a frame. `save_slides` adds the figures."""
        return to_beamer(self.document())

    def save_slides(self, path: str | PathLike[str], force: bool = False) -> list[Path]:
        """Write the slides, with their figures as PDF files beside them. Returns all the files.

        Nothing is written if one of them exists, unless with `force`. A figure that this problem has not is left out.
        """
        if not isinstance(path, str | PathLike) or not (target := Path(path)).name:
            raise InputError(f'The path is {path!r}, but must name a file, such as "talk.tex".')
        check_free(target, force)
        stem = re.sub(r"[^A-Za-z0-9-]+", "-", target.stem)  # TeX reads the name
        figures = {title: (target.with_name(f"{stem}-{name}.pdf"), figure) for name, title, figure in self._figures()}
        for file, _ in figures.values():
            check_free(file, force)
        text = to_beamer(self.document(), {title: file.name for title, (file, _) in figures.items()})
        for file, figure in figures.values():
            save(file, figure.savefig, force)
        save(target, lambda draft: draft.write_text(text, encoding="utf-8"), force)
        return [target, *(file for file, _ in figures.values())]

    def _figures(self) -> Iterable[tuple[str, str, "Figure"]]:
        d, paper = self._derivation, self._route != "true"
        for name, title, draw in (
            ("geometry", "The posterior", partial(d.plot_geometry, paper=paper)),
            ("magnified", "The posterior, magnified", d.plot_magnified),
            ("comparison", "The rescaled posterior", partial(d.plot_comparison, paper=paper)),
        ):
            with suppress(BvmError):
                gamma = d.prior_scale(None if d.prior_is_fixed else PICTURED)
                yield name, f"{title}, at $σ = {SIGMA:g}$ and $γ = {gamma:g}$", draw(SIGMA)


def _read_names(sections: object) -> list[str]:
    names = sections.replace(",", " ").split() if isinstance(sections, str) else sections
    if not isinstance(names, Iterable) or not (listed := list(names)):
        raise InputError(f'sections is {sections!r}, but must name some, as ["x_star", "law"] does.')
    return listed
