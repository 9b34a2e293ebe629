"""The kernel's half of every widget. It takes the user's events, and answers with one whole frame of HTML."""

import base64
import secrets
from html import escape
from importlib.resources import files
from typing import Any

import anywidget
import traitlets
from IPython.display import display

from bvmsym.errors import BvmError
from bvmsym.present.printers.html import style

# The still is a second output. It hides while the widget is live, and otherwise hides the host's complaint.
STILL = """<style>
:root:has(.bvm-TAG) .bvm-still-TAG, .jp-OutputArea:has(.bvm-TAG) > :has(.bvm-still-TAG),
.jp-OutputArea-child:has(+ * .bvm-still-TAG):not(:has(.bvm-TAG)) { display: none; }
</style><div class="bvm-still-TAG">"""


class Live(anywidget.AnyWidget):
    _esm = files(__package__).joinpath("live.js").read_text(encoding="utf-8")
    _css = style()
    _tag = traitlets.Unicode().tag(sync=True)
    frame = traitlets.Dict().tag(sync=True)
    """The `regions` of the page, in order, and the `values` of its controls."""

    def __init__(self) -> None:
        self.message = ""
        """Why the last event was refused."""
        super().__init__(_tag=secrets.token_hex(6), frame=self._drawn(""))
        self.on_msg(lambda _, request, __: self._answer(request["events"], request["token"]))

    def _act(self, name: str, value: Any) -> None:
        raise NotImplementedError

    def _regions(self) -> list[str]:
        raise NotImplementedError

    def _values(self) -> dict[str, Any]:
        raise NotImplementedError

    def _still(self) -> bytes | str:
        """A PNG or some text, for a notebook that is read without its kernel."""
        raise NotImplementedError

    def act(self, **events: Any) -> None:
        """Do what a user does with the controls of those names, in order."""
        self._answer([{"name": name, "value": value} for name, value in events.items()], secrets.token_hex(4))

    def _answer(self, events: list[dict[str, Any]], token: str) -> None:
        """Jupyter would show nothing of an exception here, and the page would wait for ever."""
        self.message = ""
        for event in events:
            try:
                self._act(event["name"], event["value"])
            except Exception as error:
                self.message = described(error)
        try:
            self.frame = self._drawn(token)
        except Exception as error:
            self.message = described(error)
            blank = [""] * (len(self.frame["regions"]) - 2)
            self.frame = {
                **self.frame,
                "token": token,
                "regions": [self.frame["regions"][0], alert(self.message), *blank],
            }

    def _drawn(self, token: str) -> dict[str, Any]:
        return {"token": token, "regions": self._regions(), "values": self._values()}

    def _ipython_display_(self) -> None:
        bundle = self._repr_mimebundle_()
        data, metadata = bundle if isinstance(bundle, tuple) else (bundle or {}, {})
        display({**data, "text/plain": "Run this cell to use the widget."}, metadata=metadata, raw=True)
        if isinstance(still := self._still(), bytes):
            picture = base64.b64encode(still).decode()
            html = f'<img alt="A picture of the widget" style="max-width:100%" src="data:image/png;base64,{picture}">'
            others = {"image/png": picture}
        else:
            html, others = f"<pre>{escape(still)}</pre>", {"text/plain": still}
        display({"text/html": f"{STILL.replace('TAG', self._tag)}{html}</div>", **others}, raw=True)


def described(error: Exception) -> str:
    return str(error) if isinstance(error, BvmError) else f"Unexpected {type(error).__name__}: {error}"


def alert(message: str, more: str = "") -> str:
    return f'<div role="alert">{escape(message)} {more}</div>' if message else ""
