"""Small pieces that the widgets share."""

import base64
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import ipywidgets as ipw
from matplotlib.figure import Figure

from bvmsym.errors import BvmError
from bvmsym.present.figures.style import Picture
from bvmsym.present.printers.html import plain_html

FIT = {"description_width": "initial"}


def sized(width: int | str, **more: Any) -> ipw.Layout:
    return ipw.Layout(width=f"{width}px" if isinstance(width, int) else width, **more)


def row(*children: ipw.Widget) -> ipw.HBox:
    return ipw.HBox(children, layout=ipw.Layout(flex_flow="row wrap", align_items="flex-start"))


def entry(description: str, width: int, changed: Callable[[Any], None], placeholder: str = "") -> ipw.Text:
    box = ipw.Text(
        description=description, placeholder=placeholder, continuous_update=False, style=FIT, layout=sized(width)
    )
    box.observe(changed, "value")
    return box


class Message(ipw.HTML):
    """Where a callback's error is shown, since Jupyter would show nothing."""

    @contextmanager
    def catching(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            text = str(error) if isinstance(error, BvmError) else f"Unexpected {type(error).__name__}: {error}"
            style = "color:var(--jp-error-color1,#b00020);line-height:1.3"
            self.value = f'<div role="alert" style="{style}">{plain_html(text)}</div>'


class Pictured(ipw.VBox):
    """A box that saves a picture of itself, so that a notebook reads well without a kernel."""

    def picture(self) -> Figure | None:
        return None

    def _repr_mimebundle_(self, **options: Any) -> dict[str, Any]:
        bundle = {
            **super()._repr_mimebundle_(**options),
            "text/plain": f"<{type(self).__name__} widget: run the cell to use it>",
        }
        if isinstance(figure := self.picture(), Picture):
            bundle["image/png"] = base64.b64encode(figure._repr_png_()).decode()
        return bundle
